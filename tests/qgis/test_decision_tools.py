import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsProcessingException, QgsRasterLayer

from stationlens.processing.framework import scanning
from stationlens.tests.support import Log, legend, make_layer, numbers, opened, run, values

PLANTED = ["pop_density", "bus_density", "parking_density"]


@pytest.fixture
def model(example_city):
    return {"INPUT": example_city.layer("units"), "DEPENDENT": "ridership", "EXPLANATORY": PLANTED}


def test_planned_stations_are_predicted_and_the_surfaces_follow_the_truth(
    example_city, model, tmp_path
):
    results = run(
        "predict", **model, LOCATIONS=example_city.layer("planned_stations"),
        SURFACES=str(tmp_path / "surfaces.tif"), REPORT=str(tmp_path / "report.html"),
    )  # fmt: skip
    layer = results["OUTPUT"]
    truth = numbers(layer, "true_ridership")
    assert np.mean((numbers(layer, "lower") < truth) & (truth < numbers(layer, "upper"))) >= 0.8
    assert "Predicted ridership (SVC)" in legend(layer)

    stations = opened(example_city.layer("stations"))
    raster = QgsRasterLayer(results["SURFACES"])
    assert raster.renderer().type() == "singlebandpseudocolor"
    with gdal.ExceptionMgr(), gdal.Open(results["SURFACES"]) as file:
        names = [file.GetRasterBand(band + 1).GetDescription() for band in range(8)]
    band = names.index("beta_parking_density") + 1
    sampled = [
        raster.dataProvider().sample(f.geometry().asPoint(), band)[0]
        for f in stations.getFeatures()
    ]
    assert np.corrcoef(sampled, numbers(stations, "true_parking_density"))[0, 1] > 0.9


def test_places_in_another_crs_with_gaps_and_extremes_are_named_and_the_rest_runs(model):
    first = next(opened(model["INPUT"]).getFeatures())
    here = (first["station_lon"], first["station_lat"])
    columns = {name: [first[name]] * 4 for name in PLANTED}
    columns["bus_density"][1:3] = None, 500
    places = make_layer(
        [here, here, here, (here[0] + 1, here[1])],
        name="planned",
        columns=columns | {"name": list("ABCD")},
    )
    log = Log()
    layer = run("predict", log, **model, LOCATIONS=places, MODEL=1)["OUTPUT"]
    fitted = values(run("gwr", **model)["OUTPUT"], "predicted")[0]
    assert values(layer, "predicted")[:2] == [pytest.approx(fitted), None]
    assert values(layer, "extrapolated") == [0, None, 1, 1]
    assert values(layer, "outside") == [None, None, "bus_density", "location"]
    assert "for lack of bus_density: B" in log
    with pytest.raises(QgsProcessingException, match="“planned” has no field “bus_density”"):
        run("predict", **model, LOCATIONS=make_layer([here], name="planned", pop_density=[1]))


def test_the_shipped_model_redraws_the_units_and_predicts(example_city, tmp_path):
    layer = example_city.layer
    file = run(
        "planned_study", STATIONS=layer("stations"), PLANNED=layer("planned_stations"),
        DEPENDENT="ridership", POPULATION=layer("census"), POPULATION_FIELD="population",
        BUS_STOPS=layer("bus_stops"), PARKING=layer("parking"), OPENING_FACTOR=1,
        predictions=str(tmp_path / "predicted.gpkg"), report=str(tmp_path / "report.html"),
    )["predictions"]  # fmt: skip
    planned = np.isnan(numbers(file, "ridership"))
    assert planned.sum() == opened(layer("planned_stations")).featureCount()
    shrunk = numbers(file, "area_km2")[~planned] / numbers(layer("units"), "area_km2")
    assert shrunk.min() < 0.95 < shrunk.max() < 1.001
    truth = numbers(file, "true_ridership")[planned]
    inside = (numbers(file, "lower")[planned] < truth) & (truth < numbers(file, "upper")[planned])
    assert inside.mean() >= 0.8
    html = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert all(f"<td>{name}</td>" in html for name in values(layer("planned_stations"), "name"))


def test_planted_under_performers_come_out_on_top(model, tmp_path):
    results = run(
        "stationpriorities", **model, RANKING="TEMPORARY_OUTPUT", REPORT=str(tmp_path / "r.html")
    )
    layer = results["OUTPUT"]
    planted = numbers(layer, "underperformer") == 1
    assert numbers(layer, "priority")[planted].max() <= planted.sum() + 2
    assert set(np.array(values(layer, "standing"))[planted]) == {"below"}
    shortfall = numbers(layer, "expected") - numbers(layer, "ridership")
    np.testing.assert_allclose(numbers(layer, "shortfall"), shortfall, atol=1e-6)
    scores = np.array([numbers(layer, name) for name in PLANTED])
    scores = (scores - np.median(scores, axis=1, keepdims=True)) / scores.std(axis=1, keepdims=True)
    truth = scores * [numbers(layer, f"true_{name}") for name in PLANTED]
    factor = np.array(values(layer, "factor"))
    assert np.mean((np.array(PLANTED)[truth.argmax(axis=0)] == factor)[factor.astype(bool)]) > 0.7
    ranked = 300 - values(layer, "standing").count("outside")
    assert ranked > 290 and results["RANKING"].featureCount() == 300
    assert values(results["RANKING"], "priority")[:ranked] == list(range(1, ranked + 1))
    assert "Below the 95% interval" in legend(layer)


def test_sensitivity_reads_each_layer_once_and_finds_what_holds(
    example_city, tmp_path, monkeypatch
):
    layer, reads, scan = example_city.layer, [], scanning.Scan

    def counted(source, *rest):
        reads.append(source.name)
        return scan(source, *rest)

    monkeypatch.setattr(scanning, "Scan", counted)
    results = run(
        "catchmentsensitivity", INPUT=layer("stations"), DEPENDENT="ridership", RADII="1000; 2000",
        UNIT_TYPES=[1, 2], NETWORK=layer("streets"), POPULATION=layer("census"),
        POPULATION_FIELD="population", BUS_STOPS=layer("bus_stops"), PARKING=layer("parking"),
        FINDINGS="TEMPORARY_OUTPUT", REPORT=str(tmp_path / "report.html"),
    )  # fmt: skip
    assert sorted(reads) == ["bus_stops", "census", "parking", "streets"]
    fields = ("variable", "unit", "radius", "finding")
    *keys, verdicts = (values(results["FINDINGS"], field) for field in fields)
    found = dict(zip(zip(*keys, strict=True), verdicts, strict=True))
    assert [found[name, "thiessen", 2000] for name in PLANTED] == ["positive", "positive", "both"]
    assert np.median(numbers(results["OUTPUT"], "agree_pop_density")) == 1
    html = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "Population density holds: it is positive in all 4 catchments" in html


@pytest.mark.parametrize("models", [[3], [0], [0, 1, 2]])
def test_sensitivity_finds_an_effect_only_at_the_radius_where_it_acts(models):
    rng = np.random.default_rng(0)
    stations = np.mgrid[0:9, 0:9].reshape(2, -1).T * 5000.0 + [4e5, 4e6]
    near, far = rng.integers(1, 10, 81), rng.integers(0, 150, 81)
    shops = np.concatenate([np.repeat(stations + 100, near, 0), np.repeat(stations + 900, far, 0)])
    columns = {
        "riders": 500 + 40 * near + rng.normal(0, 30, 81),
        "kind": ["tram", "metro", "bus"] * 27,
    }
    table = run(
        "catchmentsensitivity", INPUT=make_layer(stations, "EPSG:32632", columns=columns),
        PARKING=make_layer(shops + rng.normal(size=shops.shape), "EPSG:32632"),
        DEPENDENT="riders", EXPLANATORY="kind", RADII="400, 2000", UNIT_TYPES=[0], MODELS=models,
        FINDINGS="TEMPORARY_OUTPUT",
    )["FINDINGS"]  # fmt: skip
    rows = zip(values(table, "variable"), values(table, "finding"), strict=True)
    narrow, wide = (finding for variable, finding in rows if variable == "parking_density")
    assert narrow == "positive" and wide in {"insignificant", "screened"}
    assert len(set(values(table, "variable"))) == 3
