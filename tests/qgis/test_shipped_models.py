"""The two station papers, from raw records to maps, on the example city."""

import importlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from qgis.core import QgsApplication, QgsProcessingException

from stationlens.core import i18n
from stationlens.processing.models import shipped_models
from stationlens.tests.support import Log, legend, make_layer, numbers, run, run_command, values

STUDIES = ["shanghai_study", "beijing_study"]


@pytest.fixture(scope="module")
def city(tmp_path_factory):
    made = run("examplecity", OUTPUT=str(tmp_path_factory.mktemp("city")))

    class City(dict):
        def __missing__(self, layer):
            return f"{made['CITY']}|layername={layer}"

    return City(made)


def run_study(name, city, folder, **inputs):
    """Returns a function that names a layer of the results."""
    results = run_command(
        name, STATIONS=city["platforms"], ENTRANCES=city["entrances"], POIS=city["poi"],
        POI_CATEGORY="category", BUS_STOPS=city["bus_stops"], CBD=city["cbd"],
        ROADS=city["streets"], results=folder / "results.gpkg", report=folder / "report.html",
        ledger=folder / "ledger.html", project=folder / "study.qgz",
        REPORT_TABLES=folder / "tables.xlsx", **inputs,
    )  # fmt: skip
    assert (folder / "tables.xlsx").stat().st_size
    assert all(Path(results[key]).stat().st_size for key in ("ledger", "project"))
    assert "pseudo-t" in Path(results["report"]).read_text(encoding="utf-8")
    return lambda layer: f"{results['results']}|layername={layer}"


def assert_recovered(layer, truth, outcome, variables, within):
    assert values(layer, "station_id") == values(truth, "station_id")
    assert numbers(layer, outcome) == pytest.approx(numbers(truth, outcome), abs=1e-12)
    for variable in variables:
        found, true = (
            numbers(layer, f"beta_{variable}"),
            numbers(truth, f"true_{outcome}_{variable}"),
        )
        assert np.sqrt(np.mean((found - true) ** 2)) < within, variable
        if np.ptp(true):
            assert np.corrcoef(found, true)[0, 1] > 0.8, variable
        shown = np.isfinite(numbers(layer, f"sig_{variable}"))
        assert (shown == (np.abs(numbers(layer, f"t_{variable}")) > 1.968)).all()
    assert "Not significant" in legend(layer)


def test_the_shanghai_study_recovers_the_planted_transfers_and_effects(city, tmp_path):
    layer = run_study(
        "shanghai_study", city, tmp_path, NAME_FIELD="name_zh", LINE_FIELD="line",
        TAPS=city["TAPS"], BIKE_LANES=city["bike_lanes"], PARKING=city["parking"],
        POPULATION=city["census"], POPULATION_FIELD="population", JOBS=city["census"],
        JOBS_FIELD="jobs",
    )  # fmt: skip
    assert values(layer("comparison"), "model") == ["OLS", "GWR"] * 2
    planted = ["entries", "cbd_km", "bus_km", "parking_density"]
    for outcome in ("rate_bus_to_metro", "rate_metro_to_bus"):
        # GWR flattens the effect of entries at the ends of lines, whose neighbours all lie inward.
        assert_recovered(layer(f"{outcome}_gwr"), city["truth_shanghai"], outcome, planted, 0.25)
    for field in ("n_lines", "n_exits"):
        assert values(layer("rate_bus_to_metro_gwr"), field) == values(city["stations"], field)


def test_the_beijing_study_recovers_the_planted_trips_and_effects(city, tmp_path):
    layer = run_study(
        "beijing_study", city, tmp_path, NAME_FIELD="name", TRIPS=city["TRIPS"],
        ROAD_CATEGORY="highway", POPULATION_RASTER=city["RASTER"],
    )  # fmt: skip
    assert values(layer("comparison"), "model") == ["OLS", "GWR", "MGWR"] * 4
    ols, gwr, mgwr = numbers(layer("comparison"), "aicc").reshape(4, 3).T
    assert (mgwr < gwr).all()
    assert (gwr < ols).all()
    for outcome in ("access_weekday", "egress_weekday", "access_weekend", "egress_weekend"):
        planted = ["cbd_km", "poi_hotels_residences_density", "road_primary_density"]
        planted += ["pop_density"] * outcome.endswith("weekend")
        assert_recovered(layer(f"{outcome}_mgwr"), city["truth_beijing"], outcome, planted, 0.12)


def test_the_studies_take_another_citys_records_and_do_without_layers(tmp_path):
    made = run("examplecity", STATIONS=60, OUTPUT=str(tmp_path / "city"))
    stations, census = (f"{made['CITY']}|layername={name}" for name in ("stations", "census"))
    truth = f"{made['CITY']}|layername=truth_"
    given = {"STATIONS": stations, "POPULATION": census, "POPULATION_FIELD": "population"}
    given |= {"ENTRANCES": f"{made['CITY']}|layername=entrances", "report": None, "ledger": None}

    header = ["card", "day", "clock", "stop", "mode", "paid", "discount"]
    days = sorted(Path(made["TAPS"]).glob("*.csv"))
    taps = pd.concat(pd.read_csv(day, names=header, encoding="gbk", dtype=str) for day in days)
    taps = taps.replace({"mode": {"公交": "bus", "地铁": "rail"}})
    taps[header[::-1]].to_csv(tmp_path / "taps.csv", sep=";", index=False)
    log, results = Log(), tmp_path / "shanghai.gpkg"
    run(
        "shanghai_study", log, **given, NAME_FIELD="name_zh", TAPS=str(tmp_path / "taps.csv"),
        CARD="card", TIME="day,clock", STATION="stop", KIND="mode", FARE="paid", BUS_VALUE="bus",
        ENTRY_VALUE="rail", EXIT_VALUE="rail", ENCODING="UTF-8", results=str(results),
    )  # fmt: skip
    rates = numbers(f"{results}|layername=rate_bus_to_metro_gwr", "rate_bus_to_metro")
    assert rates == pytest.approx(numbers(truth + "shanghai", "rate_bus_to_metro"))
    assert "Left out for lack of data: bus_km, bus_density, parking_density" in log

    names = {"starttime": "at", "geohashed_start_loc": "from", "geohashed_end_loc": "to"}
    pd.read_csv(made["TRIPS"]).rename(columns=names).to_csv(tmp_path / "trips.csv", index=False)
    results = tmp_path / "beijing.gpkg"
    run(
        "beijing_study", **given, NAME_FIELD="name", TRIPS=str(tmp_path / "trips.csv"),
        START_TIME="at", ORIGIN="from", DESTINATION="to", results=str(results),
    )  # fmt: skip
    trips = numbers(f"{results}|layername=access_weekday_mgwr", "access_weekday")
    assert trips == pytest.approx(numbers(truth + "beijing", "access_weekday"))


@pytest.mark.parametrize("name", STUDIES)
def test_a_shipped_file_is_valid_and_has_the_steps_of_its_source(name):
    def steps(model):
        return {
            key: {k: [s.toVariant() for s in v] for k, v in step.parameterSources().items()}
            for key, step in model.childAlgorithms().items()
        }

    shipped = QgsApplication.processingRegistry().algorithmById(f"stationlens:{name}")
    source = importlib.import_module(f"stationlens.tools.studies.{name}").build()
    assert shipped.validate() == (True, [])
    assert steps(shipped) == steps(source.model), "run tools/build_models.py"
    assert all(parameter.help() for parameter in shipped.parameterDefinitions())


def test_the_dialogs_are_translated():
    try:
        i18n.set_language("zh-Hans")
        for model in shipped_models():
            inputs = [p for p in model.parameterDefinitions() if not p.isDestination()]
            texts = [model.displayName(), model.group(), model.shortDescription()]
            texts += [text for p in inputs for text in (p.description(), p.help())]
            assert [text for text in texts if not any(c >= "一" for c in text)] == []
    finally:
        i18n.set_language("en")


def test_the_results_are_asked_for_first_and_reports_say_whose_they_are():
    model = QgsApplication.processingRegistry().createAlgorithmById("stationlens:beijing_study")
    outputs = [output.name() for output in model.destinationParameterDefinitions()]
    assert outputs == ["results", "report", "ledger", "project", "report_tables", "report_figures"]
    assert model.outputDefinition("ledger").description().startswith("Ledger – Beijing study")


def test_the_planned_study_logs_its_own_warnings_and_none_on_aliases():
    places = np.random.default_rng(1).uniform((10, 60), (10.2, 60.1), (33, 2))
    riders = [None, *(100 * places[1:30, 0])]
    stations, log = make_layer(places[:30], ridership=riders), Log()
    stations.setFieldAlias(0, "Riders")
    inputs = {"STATIONS": stations, "PLANNED": make_layer(places[30:], id=range(3))}
    inputs |= {"CBD": make_layer([(10, 60)], id=[1]), "predictions": "TEMPORARY_OUTPUT"}
    run("planned_study", log, DEPENDENT="ridership", **inputs)
    assert "left out for lack of ridership" in log and "scratch layers" not in log
    with pytest.raises(QgsProcessingException, match=r"^[^\n]*has no field “absent”"):
        run("planned_study", DEPENDENT="absent", **inputs)
