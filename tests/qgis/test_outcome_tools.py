import re
import shutil
from pathlib import Path

import pytest
from qgis.core import QgsApplication, QgsProcessingException
from qgis.PyQt.QtWidgets import QLineEdit

from stationlens.tests.support import Log, legend, make_layer, run, values
from stationlens.ui.dialogs.columns import FilePreview, Picker


def shanghai(city, **changes):
    return {
        "INPUT": city.layer("stations"), "NAME_FIELD": "name_zh", "TAPS": city["TAPS"],
        "ENCODING": "GBK", "CARD": "1", "TIME": "2,3", "STATION": "4", "KIND": "5", "FARE": "6",
        "BUS_VALUE": "公交", "ENTRY_VALUE": "地铁", "EXIT_VALUE": "地铁", **changes,
    }  # fmt: skip


def beijing(city, **changes):
    return {
        "INPUT": city.layer("stations"), "ENTRANCES": city.layer("entrances"),
        "TRIPS": city["TRIPS"], "START_TIME": "starttime", "ORIGIN": "geohashed_start_loc",
        "DESTINATION": "geohashed_end_loc", "DATUM": 1, **changes,
    }  # fmt: skip


def first_tap_file(city):
    return sorted(Path(city["TAPS"]).iterdir())[0]


def test_planted_transfers_are_recovered_and_no_card_gets_out(example_city, tmp_path):
    log, page, output = Log(), tmp_path / "report.html", tmp_path / "rates.gpkg"
    run("transferrates", log, **shanghai(example_city), OUTPUT=str(output), REPORT=str(page))
    for field in ("entries", "exits", "bus_to_metro", "metro_to_bus"):
        for name in {field, f"rate_{field}" if "_" in field else field}:
            assert values(output, name) == values(example_city.layer("truth_shanghai"), name)
    assert legend(output)[0] == "Share of entries that follow a bus (0–1)"
    report = page.read_text(encoding="utf-8")
    assert "Transfers by window" in report
    cards = {line.split(b",")[0] for line in first_tap_file(example_city).read_bytes().splitlines()}
    written = (log.textLog() + report).encode() + output.read_bytes()
    assert not cards & set(re.findall(rb"\d+", written))


@pytest.mark.parametrize("layer", ["stations", "units"])
def test_planted_bike_trips_are_recovered(example_city, tmp_path, layer):
    page = tmp_path / "report.html" if layer == "stations" else None
    settings = beijing(example_city, INPUT=example_city.layer(layer), REPORT=page and str(page))
    output = run("biketrips", **settings)["OUTPUT"]
    for field in ("access_weekday", "egress_weekday", "access_weekend", "egress_weekend"):
        assert values(output, field) == values(example_city.layer("truth_beijing"), field)
    assert legend(output)[0] == "Bike trips to the station on weekdays (trips per day)"
    assert page is None or "Trips by radius" in page.read_text(encoding="utf-8")


def test_the_default_datum_is_refused_for_shifted_trips_unless_the_check_is_off(example_city):
    with pytest.raises(QgsProcessingException, match="trips seem to be in GCJ-02"):
        run("biketrips", **beijing(example_city, DATUM=0))
    output = run("biketrips", **beijing(example_city, DATUM=0, CHECK_DATUM=False, DAYS=2))["OUTPUT"]
    assert set(values(output, "access_weekday")) == {None}
    truth = values(example_city.layer("truth_beijing"), "access_weekend")
    assert sum(values(output, "access_weekend")) < sum(truth) / 2


def test_an_output_cannot_replace_a_file_of_the_folder(example_city, tmp_path):
    day = Path(shutil.copy(first_tap_file(example_city), tmp_path))
    with pytest.raises(QgsProcessingException, match="is an input"):
        run("transferrates", **shanghai(example_city, TAPS=str(tmp_path)), OUTPUT=str(day))
    assert day.read_bytes() == first_tap_file(example_city).read_bytes()


def test_aliases_a_system_without_exits_and_hostile_names(tmp_path):
    rows = ["1;bus;12;7:00", "1;rail;101;7:10", "2;rail;102;7:20", "3;rail;<script>;7:30"]
    (tmp_path / "taps.txt").write_text("".join(f"{row};1.4.2015\n" for row in rows))
    output = run(
        "transferrates",
        INPUT=make_layer([(0, 50), (0.1, 50)], name_=["North", "South"]), NAME_FIELD="name_",
        TAPS=str(tmp_path / "*.txt"), CARD="1", KIND="2", STATION="3", TIME="5,4",
        BUS_VALUE="bus", ENTRY_VALUE="rail", ALIASES=["101", "North"],
        ALIAS_TABLE=make_layer(code=[102], station=["South"]), REPORT=str(tmp_path / "r.html"),
    )["OUTPUT"]  # fmt: skip
    assert (values(output, "rate_bus_to_metro"), values(output, "exits")) == ([1, 0], [None] * 2)
    assert "<td>&lt;script&gt;</td>" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_reports_cope_with_one_station_one_row_and_no_bus(tmp_path):
    (tmp_path / "one.csv").write_text(
        "1,2015-04-04 07:00:00,A,rail,10.1234,50.1234,10.1334,50.1234"
    )
    page, file = tmp_path / "r.html", str(tmp_path / "one.csv")
    output = run(
        "transferrates", INPUT=make_layer([None], label=["A"]), NAME_FIELD="label", TAPS=file,
        CARD="1", TIME="2", STATION="3", KIND="4", BUS_VALUE="bus", ENTRY_VALUE="rail",
        EXIT_VALUE="out", REPORT=str(page),
    )["OUTPUT"]  # fmt: skip
    assert (values(output, "entries"), values(output, "rate_bus_to_metro")) == ([1], [None])
    assert "No row has “bus”" in page.read_text(encoding="utf-8")
    output = run(
        "biketrips", INPUT=make_layer([(10.1234, 50.1234)]), TRIPS=file, START_TIME="2",
        ORIGIN="5,6", DESTINATION="7,8", REPORT=str(page),
    )["OUTPUT"]  # fmt: skip
    assert (values(output, "egress_weekend"), values(output, "egress_weekday")) == ([1], [None])
    assert "which are NULL" in page.read_text(encoding="utf-8")


class Dialog:
    def __init__(self, tool):
        self.algorithm = QgsApplication.processingRegistry().createAlgorithmById(tool)
        self.window = self.algorithm.createCustomParametersWidget(None)
        self.preview = self.window.findChild(FilePreview)

    def fill(self, **settings):
        self.window.setParameters(settings)
        self.preview.load()

    def pick(self, parameter, *labels):
        edit = self.window.mainWidget().wrappers[parameter].wrappedWidget()
        assert isinstance(edit, QLineEdit)
        menu = edit.findChild(Picker)
        for label in labels:
            menu.open()
            next(action for action in menu.actions() if label in action.text()).trigger()
            menu.close()
        return edit.text()


def test_the_dialog_offers_a_headerless_files_columns_and_values(example_city):
    dialog = Dialog("stationlens:transferrates")
    dialog.fill(TAPS=example_city["TAPS"])
    assert "ENCODING" in dialog.preview.note.text()
    assert dialog.pick("ENCODING", "GBK") == "GBK"
    assert dialog.pick("TIME", "2\t2015-", "3\t") == "2,3"
    assert dialog.pick("KIND", "4\t", "5\t") == "5"
    assert dialog.pick("BUS_VALUE", "公交") == "公交"
    assert dialog.preview.table.item(0, 1).text().startswith("2015-")


def test_the_dialog_offers_columns_by_name(example_city):
    dialog = Dialog("stationlens:biketrips")
    dialog.fill(TRIPS=example_city["TRIPS"])
    assert dialog.pick("ORIGIN", "geohashed_start_loc") == "geohashed_start_loc"
    dialog.fill(TRIPS="nowhere")
    assert "There is no CSV" in dialog.preview.note.text()
    assert dialog.preview.columns() == {}
