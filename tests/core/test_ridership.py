"""Operators' tables, small and synthetic; each expected mean is worked out by hand."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stationlens.core.errors import InputError
from stationlens.core.progress import Progress
from stationlens.core.records.period import Period
from stationlens.core.records.ridership.columns import TableFormat
from stationlens.core.records.ridership.counting import count_ridership
from stationlens.core.records.ridership.day_types import days_named
from stationlens.core.records.ridership.hours import whole_day
from stationlens.core.records.ridership.means import Means
from stationlens.core.records.ridership.slots import Window
from stationlens.core.records.table import Records
from stationlens.core.tables.ledger import RowStatus
from stationlens.tests.core.test_station_names import finder

NULL = np.nan
NAMES = "Alder", "Birch", "Cedar", "Dogwood"
DAYS = [date(2021, 7, 5) + timedelta(n) for n in range(14)]
MONTHS = pd.period_range("2019-01", "2019-12", freq="M")


def write(path, header, rows):
    lines = [header, *(",".join(map(str, row)) for row in rows)]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")


def count(folder, header="", rows=(), *, names=NAMES, window=(), period=None, **form):
    if header:
        write(folder / "table.csv", header, rows)
    return count_ridership(
        Records.at(folder),
        TableFormat(**{"station": "station", "counts": "riders", **form}),
        finder(*names),
        period=Period.parse(**(period or {})),
        window=Window.parse(*window),
    )


def fields(result):
    return {c.name: pytest.approx(c.values.tolist(), nan_ok=True) for c in result.columns()}


def by_line():
    """Alder has 400 on weekdays and 200 at weekends, on two lines."""
    lines = [("Alder", 1, 100), ("Alder", 2, 300), ("Birch", 1, 50), ("Cedar", 2, 80)]
    return [(d, s, line, n // (1 + (d.weekday() > 4))) for d in DAYS for s, line, n in lines]


BY_LINE = "date,station,line,riders"
EXPECTED = {"riders_weekday": [400, 50, 80, NULL], "riders_weekend": [200, 25, 40, NULL]}


@given(
    st.lists(st.integers(0, 55), max_size=70), st.integers(0, 56), st.integers(0, 56), st.randoms()
)
def test_repeating_reordering_splitting_and_overlapping_change_nothing(
    tmp_path_factory, copies, end, start, random
):
    rows = by_line()
    rows += [rows[row] for row in copies]
    random.shuffle(rows)
    files = rows[: max(start, end)], rows[min(start, end) :]
    folder = tmp_path_factory.mktemp("files")
    for name, own in zip("ab", files, strict=True):
        write(folder / f"{name}.csv", BY_LINE, own)
    result = count(folder, date="date")
    assert fields(result) == EXPECTED
    assert result.ledger[RowStatus.COUNT] == 56
    assert result.ledger.total() == sum(map(len, files)) + 2


def test_copies_are_found_in_spite_of_row_numbers_spellings_and_dates_of_export(tmp_path):
    header = f",{BY_LINE},exported"
    write(tmp_path / "a.csv", header, [(n, *r, "2021-08-01") for n, r in enumerate(by_line()[:40])])
    late = [(f"{d:%d.%m.%Y}", s.upper(), *rest, "2021-09-01") for d, s, *rest in by_line()[20:]]
    write(tmp_path / "b.csv", header, [(n, *row) for n, row in enumerate(late)])
    assert fields(count(tmp_path, date="date")) == EXPECTED


def test_a_file_a_day_is_not_added_up_for_want_of_the_date(tmp_path):
    for day in DAYS[:2]:
        write(tmp_path / f"{day}.csv", BY_LINE, [row for row in by_line() if row[0] == day])
    with pytest.raises(InputError, match="DATE"):
        count(tmp_path)


def test_lines_without_a_column_are_added_up(tmp_path):
    rows = [(day, station, n) for day, station, _, n in by_line()]
    assert fields(count(tmp_path, "date,station,riders", rows * 2, date="date")) == EXPECTED


def test_a_later_file_corrects_a_few_rows_but_not_all(tmp_path):
    rows = by_line()
    write(tmp_path / "1.csv", BY_LINE, [(*rows[0][:3], 70), *rows[1:]])
    write(tmp_path / "2.csv", BY_LINE, rows[:8])
    assert fields(count(tmp_path, date="date")) == EXPECTED
    write(tmp_path / "1.csv", BY_LINE, rows)
    write(tmp_path / "2.csv", BY_LINE, [(*row[:3], 2 * row[3]) for row in rows])
    with pytest.raises(InputError, match=r"1.csv, 2.csv.*OVERLAP"):
        count(tmp_path, date="date")
    for overlap, alder in (("last", 800), ("sum", 1200)):
        assert count(tmp_path, date="date", overlap=overlap).columns()[0].values[0] == alder


@pytest.mark.parametrize("label", ["Total", "All", "合计", "", "Alle Linien"])
def test_rows_of_totals_count_once(tmp_path, label):
    rows = by_line()
    rows += [(d, "Alder", label, 400 // (1 + (d.weekday() > 4))) for d in DAYS]
    rows += [("Total", "Birch", 1, 600), ("2021-07", "Cedar", 2, 960), (DAYS[0], "Total", 1, 530)]
    result = count(tmp_path, BY_LINE, rows, date="date")
    assert fields(result) == EXPECTED
    assert result.ledger[RowStatus.TOTAL] == 17


@pytest.mark.parametrize("shut", [0, 3, "", "n/a", -9999, None])
@pytest.mark.parametrize("days", [DAYS[1:3], DAYS[:9]])
def test_closures_are_not_low_demand(tmp_path, shut, days):
    def changed(row):
        return (row[1] == "Birch" and row[0] in days) or row[:3] == (DAYS[3], "Alder", 2)

    rows = [(*row[:3], shut) if changed(row) else row for row in by_line()]
    rows = [row for row in rows if row[3] is not None]
    rows += [(day, "Dogwood", 1, 0) for day in DAYS]
    assert fields(count(tmp_path, BY_LINE, rows, date="date")) == EXPECTED


def test_a_quiet_day_everywhere_counts_and_a_holiday_is_a_weekend_day(tmp_path):
    rows = [(d, s, line, n // 2 if d == DAYS[0] else n) for d, s, line, n in by_line()]
    assert count(tmp_path, BY_LINE, rows, date="date").columns()[0].values[0] == 380
    assert fields(count(tmp_path, date="date", period={"holidays": "2021-07-05"})) == EXPECTED
    rows = [(*row, "U" if row[0] == DAYS[0] else "WWWWWAU"[row[0].weekday()]) for row in rows]
    result = count(tmp_path, f"{BY_LINE},type", rows, date="date", day_type="type")
    assert fields(result) == EXPECTED


@pytest.mark.parametrize("spelling", ["%Y-%m", "%Y%m", "%b %Y", "%Y-%m-01", "%Y年%m月", "%b-%y"])
def test_monthly_totals_and_means_give_the_same_riders_a_day(tmp_path, spelling):
    for scale in ([month.days_in_month for month in MONTHS], [1] * 12):
        rows = [
            (month.to_timestamp().strftime(spelling), station, 100 * n * days)
            for month, days in zip(MONTHS, scale, strict=True)
            for n, station in enumerate(NAMES, start=1)
        ]
        result = count(tmp_path, "month,station,riders", rows, date="month")
        assert fields(result) == {"riders_daily": [100, 200, 300, 400]}


def test_part_months_are_left_out(tmp_path):
    open_days = {("Alder", 1): 0, ("Alder", 2): 0, ("Alder", 3): 22, ("Birch", 6): 14}
    rows = [
        (m.year, m.month, s, 100 * (12 if m.month == 12 else open_days.get((s, m.month), m.day)))
        for m in MONTHS
        for s in NAMES
    ]
    result = count(tmp_path, "year,month,station,riders", rows, date="year,month")
    assert fields(result) == {"riders_daily": [100] * 4}
    result = count(tmp_path, date="year,month", window=("2019-06", "2019-06"))
    assert fields(result) == {"riders_daily": [100, NULL, 100, 100]}


def test_a_dip_that_comes_every_summer_is_demand(tmp_path):
    rows = [
        (f"{year}-{month}", station, 50 if (station, month) == ("Alder", 6) else 100)
        for year in (2018, 2019)
        for month in range(1, 13)
        for station in NAMES
    ]
    result = count(tmp_path, "month,station,riders", rows, date="month", values="means")
    assert fields(result) == {"riders_daily": [100 - 50 * 30 / 365, 100, 100, 100]}


def test_monthly_totals_by_type_of_day_are_divided_by_those_days(tmp_path):
    rows = [("2019-10", "Alder", "Weekday", 2200), ("2019-10", "Alder", "Saturday", 240)]
    rows += [("2019-10", "Alder", "Sunday/Holiday", 150)]
    options = {"date": "month", "day_type": "type", "names": ["Alder"]}
    with pytest.raises(InputError, match="VALUES"):
        count(tmp_path, "month,station,type,riders", rows[:1], **options)
    with pytest.raises(InputError, match="DAY_TYPE"):
        count(tmp_path, "month,station,type,riders", rows, date="month", names=["Alder"])
    result = count(tmp_path, period={"holidays": "2019-10-14"}, **options)
    assert fields(result) == {"riders_weekday": [100], "riders_weekend": [390 / 9]}


@pytest.mark.parametrize(
    "spell",
    [
        str,
        "{}.0".format,
        lambda hour: f"{hour / 24:.6f}",
        "{:02}:00:00".format,
        "{0:02}:00-{0:02}:59".format,
        lambda hour: f"{hour:02}00-{hour + 1:02}00",
        lambda hour: f"{hour % 12 or 12} {'AP'[hour > 11]}M",
        lambda hour: f"{hour:02}시-{hour + 1:02}시",
    ],
)
def test_hours_in_rows_or_in_columns_give_the_peaks(tmp_path, spell):
    expected = {"weekday": [276], "weekday_am": [24], "weekday_pm": [51]}
    expected = {f"riders_{name}": value for name, value in expected.items()}
    options = {"names": ["Alder"], "day_type": "weekday"}
    rows = [("Alder", spell(hour), hour) for hour in range(24)] + [("Alder", "Total", 276)]
    assert fields(count(tmp_path, "station,hour,riders", rows, hour="hour", **options)) == expected
    if "." not in spell(1):
        header = ",".join(["station", *map(spell, range(24)), "total"])
        result = count(tmp_path, header, [("Alder", *range(24), 276)], counts="*", **options)
        assert fields(result) == expected


def test_hours_that_the_files_do_not_cover_are_not_zero(tmp_path):
    moments = pd.date_range("2021-07-07 12:00", "2021-07-10 00:45", freq="15min")
    rows = [(f"{t:%m/%d/%Y %I:%M:%S %p}", "Alder", 1) for t in moments]
    options = {"date": "time", "date_order": "mdy", "names": ["Alder"]}
    found = fields(
        count(tmp_path, "time,station,riders", rows, period={"parts": [("x", "7:30-9")]}, **options)
    )
    assert (found["riders_weekday"], found["riders_weekday_x"]) == ([96], [6])
    assert found["riders_weekend"] == [NULL]
    with pytest.raises(InputError, match="starts or ends within"):
        count(tmp_path, period={"parts": [("x", "7:10-9")]}, **options)


@pytest.mark.parametrize("first", [[], [(DAYS[0], "?", "Alder", 1, 100)]])
def test_a_day_on_which_one_line_lacks_an_hour_does_not_count(tmp_path, first):
    rows = [(d, hour, "Alder", line, 100) for d in DAYS[:4] for hour in (8, 17) for line in (1, 2)]
    header = "date,hour,station,line,riders"
    result = count(tmp_path, header, first + rows[1:], date="date", hour="hour", names=["Alder"])
    assert fields(result)["riders_weekday"] == [400]


def test_hours_without_riders_may_be_left_out_of_a_table(tmp_path):
    rows = [(day, hour, "Alder", 100) for day in DAYS[:4] for hour in (2, 8, 17)]
    rows += [(day, 8, "Birch", 50) for day in DAYS[:4]] + [(DAYS[0], 2, "Birch", 4)]
    found = fields(count(tmp_path, "date,hour,station,riders", rows, date="date", hour="hour"))
    assert found["riders_weekday"] == [300, 51, NULL, NULL]
    assert found["riders_weekday_pm"] == [100, 0, NULL, NULL]


def test_directions_are_added_up_or_kept_apart(tmp_path):
    rows = [("Alder", kind, way, n) for kind in "12" for way, n in (("In", 10), ("Out", 30))]
    options = {"names": ["Alder"], "day_type": "kind"}
    with pytest.raises(InputError, match=r"“1”, “2”.*DAY_NAMES"):
        count(tmp_path, "station,kind,way,riders", rows, **options)
    options["day_names"] = [("1", "Mon-Thu"), ("2", "Fri")]
    assert fields(count(tmp_path, **options)) == {"riders_weekday": [40]}
    found = fields(count(tmp_path, split="way", **options))
    assert found == {"riders_in_weekday": [10], "riders_out_weekday": [30]}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({}, "“date” holds days or months.*DATE"),
        ({"date": "line"}, "not days such as"),
        ({"date": "date", "window": ("2022", "")}, "runs from 2021-07-05 to 2021-07-18"),
        ({"date": "date", "window": ("soon", "")}, "“soon” is no day"),
        ({"date": "date", "station": "line"}, "The table has: 1, 2"),
        ({"date": "date", "counts": "station"}, "none of them the station's"),
    ],
)
def test_a_wrong_setting_is_explained(tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        count(tmp_path, BY_LINE, by_line(), **change)


@pytest.mark.parametrize(
    ("labels", "days"),
    [
        (
            "Weekday|WKD|Mon-Fri|Monday to Friday|平日|工作日|Werktag|Dia útil|avg_weekday",
            "1111100",
        ),
        ("Weekend|Sat-Sun|Sat & Sun|non-working day|周末|土休日|非工作日", "0000011"),
        ("MTT|Mon–Thu|Mo-Do", "1111000"),
        ("Sun-Thu", "1111001"),
        ("Sunday/Holiday|U|domingo|日曜日", "0000001"),
        ("Monument|Satellite|7", "0000000"),
    ],
)
def test_types_of_day(labels, days):
    assert {f"{days_named(label) & 127:07b}"[::-1] for label in labels.split("|")} == {days}


def test_the_layout_of_new_yorks_hourly_table(tmp_path):
    header = "transit_timestamp,station_complex,payment_method,ridership,transfers,latitude"
    rows = [
        (f"{day}T{hour:02}:00:00.000", '"Alder (J,Z)"', fare, "7.0", f"{hour}.0", 40.72028)
        for day in DAYS
        for hour in range(24)
        for fare in ("omny", "metrocard")
    ]
    form = {"station": "station_complex", "counts": "ridership", "date": "transit_timestamp"}
    found = fields(count(tmp_path, header, rows, names=["Alder"], **form))
    assert (found["ridership_weekday"], found["ridership_weekend_am"]) == ([336], [42])


@pytest.mark.parametrize(
    ("column", "label"),
    [
        ("entries", "Weekday entries"),
        ("avg_weekday", "Weekday ridership"),
        ("weekday_boardings", "Weekday boardings"),
        ("total", "Weekday ridership"),
    ],
)
def test_a_label_names_the_type_of_day_once(column, label):
    means = Means(column, {"weekday": np.ones((1, 1))}, {}, None, None, None, "")
    assert [each.label for each in means.columns(whole_day())] == [label]


def test_a_years_total_without_a_date_is_not_taken_for_a_day(tmp_path):
    rows = [("Alder", 20_000 * 365), ("Birch", 100 * 365)]
    with pytest.raises(InputError, match="7,300,000 riders, which is too many for one day"):
        count(tmp_path, "station,riders", rows)
    result = count(tmp_path, values="totals", window=("2019", "2019"))
    assert fields(result) == {"riders_daily": [20_000, 100, NULL, NULL]}
    assert fields(count(tmp_path, values="means"))["riders_daily"] == [7.3e6, 36_500, NULL, NULL]


def test_a_total_over_the_hours_of_a_typical_day_is_a_mean(tmp_path):
    rows = [("Alder", 2019, day, n) for day, n in (("Weekday", 900), ("Saturday", 600))]
    form = {"counts": "Total", "date": "year", "day_type": "day", "names": ["Alder"]}
    result = count(tmp_path, "station,year,day,Total", rows, **form)
    assert fields(result) == {"Total_weekday": [900], "Total_weekend": [600]}


def test_a_dash_is_no_riders_and_a_blank_is_unknown(tmp_path):
    rows = [("Alder", "a", 400), ("Alder", "b", "---"), ("Birch", "a", 50), ("Birch", "b", "")]
    result = count(tmp_path, "station,line,riders", [*rows, ("Cedar", "a", "–")])
    assert fields(result) == {"riders_daily": [400, NULL, NULL, NULL]}


@pytest.mark.parametrize("station", ["Alder", "Birch"])
def test_a_day_of_dashes_lowers_no_mean(tmp_path, station):
    rows = [
        (day, name, line, "-" if (day, name, line) == (DAYS[2], station, 1) else riders)
        for day, name, line, riders in by_line()
    ]
    assert fields(count(tmp_path, BY_LINE, rows, date="date")) == EXPECTED


def test_the_log_names_the_line_and_not_another_count_as_what_was_added_up(tmp_path):
    write(
        tmp_path / "t.csv",
        "station,exits,line,riders",
        [("Alder", 1, "a", 5), ("Alder", 2, "b", 6)],
    )
    said = []
    form, progress = TableFormat("station", "riders"), Progress(info=said.append)
    count_ridership(Records.at(tmp_path), form, finder("Alder"), progress=progress)
    assert any("added up over: line." in message for message in said)


def test_months_are_not_added_up_within_a_year_and_parts_of_the_day_are(tmp_path):
    rows = [("Alder", 2019, part, 365 * 50) for part in (7, 8)]
    form = {"date": "year", "values": "totals", "names": ["Alder"]}
    with pytest.raises(InputError, match="“month” holds days or months"):
        count(tmp_path, "station,year,month,riders", rows, **form)
    result = count(tmp_path, "station,year,hour_of_day,riders", rows, **form)
    assert fields(result) == {"riders_daily": [100]}
