"""Joining, merging and counting by station name, as users run them."""

import numpy as np
import pandas as pd
import pytest
from qgis.core import QgsProcessingException

from stationlens.tests.support import Log, make_layer, numbers, opened, run, values


def stations(*names):
    return make_layer([(10 + n / 50, 50) for n in range(len(names))], columns={"name": names})


def joined(tmp_path, names, text, log=None, **options):
    (tmp_path / "table.csv").write_text(text, encoding="utf-8")
    result = run(
        "jointable", log, INPUT=stations(*names), NAME_FIELD="name",
        TABLE=str(tmp_path / "table.csv"), TABLE_NAME_FIELD="station", FIELDS="riders", **options,
    )  # fmt: skip
    return values(result["OUTPUT"], "riders")


@pytest.mark.parametrize(
    ("text", "repeats", "expected"),
    [
        ("station,riders\nBL山河,100\nY山河,40\nBirch,7\n", 1, [140, 7]),
        ('station,riders\n山河,"23,970"\nBirch,595\n', 0, [23970, 595]),
        ("Riders in 2019\n\nstation,riders\n山河,1\nBirch,2\n", 0, [1, 2]),
        (
            "day,line,station,riders\n"
            + "".join(
                f"2021-07-0{d},1,山河,100\n2021-07-0{d},2,山河,300\n2021-07-0{d},1,Birch,50\n"
                for d in (1, 2)
            ),
            2,
            [400, 50],
        ),
    ],
)
def test_tables_as_operators_write_them_are_joined(tmp_path, text, repeats, expected):
    assert joined(tmp_path, ["山河", "Birch"], text, REPEATS=repeats) == expected


def test_the_number_format_settles_what_the_table_leaves_open(tmp_path):
    text = "station;riders\nTotal Park;15.497\nBirch;1.204\n"
    with pytest.raises(QgsProcessingException, match="NUMBER_FORMAT"):
        joined(tmp_path, ["Total Park", "Birch"], text)
    assert joined(tmp_path, ["Total Park", "Birch"], text, NUMBER_FORMAT=2) == [15497, 1204]


def test_a_wide_merge_is_named_and_can_be_undone():
    platforms = make_layer(
        [(10, 50), (10.004, 50), (11, 50), (11, 50)],
        columns={
            "name": ["9 St", "9 St", "1号线莘庄", "5号线莘庄"],
            "routes": ["1 2 3", "A C", "1", "5"],
        },
    )
    log, asked = Log(), {"INPUT": platforms, "NAME_FIELD": "name", "LINE_FIELD": "routes"}
    merged = run("mergestations", log, **asked)["OUTPUT"]
    assert (values(merged, "name"), values(merged, "n_lines")) == (["9 St", "莘庄"], [5, 2])
    assert "9 St (287 m)" in log
    assert values(run("mergestations", KEEP_APART="9 St", **asked)["OUTPUT"], "n_lines") == [
        3,
        2,
        2,
    ]


@pytest.mark.parametrize("field", ["STATION_DESCRIPTIVE_NAME", "STATION_NAME"])
def test_chicagos_blue_line_gets_no_taps_of_its_namesakes(data, tmp_path, field):
    stops = pd.read_csv(data / "chicago/l_stops.csv")
    blue = stops[stops.BLUE].drop_duplicates("MAP_ID")
    names = stops.drop_duplicates("MAP_ID").STATION_DESCRIPTIVE_NAME
    taps = pd.DataFrame({"card": 7000 + np.arange(len(names)), "station": names, "kind": "in"})
    taps.assign(time="2021-07-05 08:00:00").to_csv(tmp_path / "taps.csv", index=False)
    result = run(
        "transferrates", INPUT=stations(*blue[field]), NAME_FIELD="name", MAX_DROPPED=1,
        TAPS=str(tmp_path / "taps.csv"), CARD="card", TIME="time", STATION="station", KIND="kind",
        BUS_VALUE="bus", ENTRY_VALUE="in",
    )  # fmt: skip
    entries = numbers(result["OUTPUT"], "entries")
    # Without its line, a name may be any of its namesakes.
    known = entries[~np.isnan(entries)] if field == "STATION_NAME" else entries
    assert set(known) == {1}
    assert len(known) > 12


def test_ridership_writes_labelled_fields_and_a_report(tmp_path):
    rows = (
        f"{name};{day:02}.07.2021;{hour};{0 if (name, day) == ('<Birch>', 7) else 1000 + hour}\n"
        for name in ("Alder", "<Birch>", "Cedr Avenue")
        for day in range(5, 19)
        for hour in (8, 12, 17)
    )
    (tmp_path / "table.csv").write_text("Station;Tag;Stunde;Einsteiger\n" + "".join(rows))
    log = Log()
    result = run(
        "ridership", log, INPUT=stations("Alder", "<Birch>", "Cedar Avenue"), NAME_FIELD="name",
        TABLE=str(tmp_path / "table.csv"), STATION="station", COUNTS="4", DATE="Tag", HOUR="Stunde",
        PERIODS=["noon", "11-14"], TO="2021-07-16", REPORT=str(tmp_path / "report.html"),
    )  # fmt: skip
    assert values(result["OUTPUT"], "Einsteiger_weekday") == [3037, 3037, None]
    assert values(result["OUTPUT"], "Einsteiger_weekend_noon") == [1012, 1012, None]
    alias = opened(result["OUTPUT"]).fields().field("Einsteiger_weekday_noon").alias()
    assert alias.startswith("Weekday einsteiger 11:00–14:00")
    assert "Cedr Avenue (Cedar Avenue?)" in log
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "&lt;Birch&gt;" in page
    assert "2021-07-07" in page
