import re
import shutil

import numpy as np
import processing
import pytest
from qgis.core import (
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelOutput,
    QgsProject,
)

from stationlens.tests.support import Log, legend, make_layer, numbers, opened, run, values

VARIABLES = ["pop_density", "bus_density", "parking_density", "job_density", "poi_mix", "cbd_km"]


@pytest.fixture(scope="module")
def study(example_city, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    return run(
        "comparemodels",
        INPUT=example_city.layer("units"),
        DEPENDENT=["ridership"],
        EXPLANATORY=VARIABLES,
        KEEP=["parking_density"],
        SPATIAL_BASELINES=True,
        MODELS=[0, 1, 2],
        FOLDS=5,
        OUTPUT=str(folder / "study.gpkg"),
        REPORT=str(folder / "report.html"),
        PROJECT=str(folder / "study.qgz"),
    )


def test_mgwr_fits_best_and_recovers_the_planted_effects(study):
    table = study["COMPARISON"]
    assert values(table, "model") == ["OLS", "GWR", "MGWR", "Spatial lag", "Spatial error"]
    assert values(table, "preferred") == [0, 0, 1, 0, 0]
    assert numbers(table, "aicc").argmin() == 2
    assert numbers(table, "rmse_random")[2] < 0.8 * numbers(table, "rmse_random")[0]
    layer = opened(study["BEST_LAYER"])
    for variable in VARIABLES[:3]:
        truth, found = numbers(layer, f"true_{variable}"), numbers(layer, f"beta_{variable}")
        assert np.abs(found - truth).mean() < 0.12
    flips = numbers(layer, "sig_parking_density")
    assert np.nanmin(flips) < 0 < np.nanmax(flips)
    assert "Not significant" in legend(layer)


def test_the_report_has_every_part_and_a_map_per_variable(study):
    with open(study["REPORT"], encoding="utf-8") as page:  # noqa: PTH123
        html = page.read()
    headings = re.findall(r"<h2>(.*?)</h2>", html)
    assert (headings[0], headings[-3:]) == ("Findings", ["Settings", "Dropped rows", "Methods"])
    captions = set(re.findall(r"caption>(.*?)</", html))
    assert {
        "Descriptive statistics", "Candidate variables", "Steps of the selection",
        "OLS coefficients", "Moran&#39;s I of the variables", "Comparison of the models",
        "Bandwidths", "AICc by bandwidth", "MGWR: local coefficients",
    } <= captions  # fmt: skip
    maps = [caption for caption in captions if re.match("M?GWR: .* more( per km²)?$", caption)]
    assert len(maps) >= 5
    assert "These are associations, not causes" in html


def test_the_project_opens_grouped_and_styled_after_its_folder_is_moved(study, tmp_path):
    for file in (study["OUTPUT"], study["PROJECT"]):
        shutil.copy(file, tmp_path)
    project = QgsProject()
    assert project.read(str(tmp_path / "study.qgz"))
    nodes = project.layerTreeRoot().findGroup("ridership").children()
    assert [(n.name(), n.isVisible()) for n in nodes] == [
        ("ridership: MGWR", True), ("ridership: GWR", False), ("ridership: Spatial error", False),
        ("ridership: Spatial lag", False), ("ridership: OLS", False),
    ]  # fmt: skip
    layer = nodes[0].layer()
    assert layer.source().startswith(str(tmp_path))
    assert layer.featureCount() == 300
    assert layer.styleManager().setCurrentStyle("pop_density")
    assert "Population density, 1,000 residents per km² more" in "".join(legend(layer))


def test_an_outcome_with_no_variable_left_still_gets_its_models(tmp_path):
    rng = np.random.default_rng(3)
    x, noise = rng.normal(size=(2, 60))
    unrelated = noise - np.polyval(np.polyfit(x, noise, 1), x)
    columns = {"x": x, "luck": unrelated, "a|b": 2 * x + noise}
    layer = make_layer(rng.uniform(0, 9e3, (60, 2)) + 5e5, "EPSG:32632", columns=columns)
    results = run(
        "comparemodels", INPUT=layer, DEPENDENT=["luck", "a|b"], EXPLANATORY=["x"],
        OUTPUT=str(tmp_path / "s.gpkg"), REPORT=str(tmp_path / "r.html"),
    )  # fmt: skip
    layers = {f"{stem}_{model}" for stem in ("luck", "a_b") for model in ("ols", "gwr", "mgwr")}
    assert set(values(results["COMPARISON"], "layer")) >= layers
    html = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "No variable passed the screening for “luck”" in html


def test_an_untidy_table_gives_the_study_of_the_tidy_one(tmp_path):
    rng = np.random.default_rng(4)
    xy, jobs = rng.uniform(0, 9e3, (60, 2)) + 5e5, rng.lognormal(7, 1, 60).round()
    tidy = {"riders": (jobs * rng.lognormal(0, 0.3, 60)).round(), "jobs": jobs}
    untidy = {
        "riders": np.r_[tidy["riders"], tidy["riders"], 500],
        "jobs": np.r_[jobs, jobs, -99999],
        "parking": np.zeros(121),
        "cycling": np.full(121, np.nan),
    }
    found, log = [], Log()
    for places, columns in ((xy, tidy), (np.r_[xy, xy, xy[:1] + 900], untidy)):
        table = run(
            "comparemodels", log, INPUT=make_layer(places, "EPSG:32632", columns=columns),
            DEPENDENT="riders", EXPLANATORY=list(columns)[1:], FOLDS=3,
            OUTPUT=str(tmp_path / f"{len(places)}.gpkg"), REPORT=str(tmp_path / "r.html"),
        )["COMPARISON"]  # fmt: skip
        found.append([numbers(table, name) for name in ("n", "r2", "rmse_random", "preferred")])
    np.testing.assert_allclose(*found, rtol=1e-5)
    for said in ("60 of 121 rows repeat", "jobs (coded -99999)", "parking, cycling", "within 2"):
        assert said in log.textLog()


def test_the_tools_chain_in_a_graphical_model(example_city, tmp_path):
    source = QgsProcessingModelChildParameterSource
    model = QgsProcessingModelAlgorithm("chain")

    def step(algorithm, keep=None, **inputs):
        child = QgsProcessingModelChildAlgorithm(f"stationlens:{algorithm}")
        child.setChildId(algorithm)
        for name, value in inputs.items():
            linked = isinstance(value, tuple)
            given = source.fromChildOutput(*value) if linked else source.fromStaticValue(value)
            child.addParameterSources(name, [given])
        if keep:
            output = QgsProcessingModelOutput(keep, keep)
            output.setChildId(algorithm)
            output.setChildOutputName("OUTPUT")
            child.setModelOutputs({keep: output})
        model.addChildAlgorithm(child)
        return algorithm, "OUTPUT"

    city = example_city.layer
    step("stationbuffers", INPUT=city("stations"))
    units = step("thiessenunits", INPUT=city("stations"))
    units = step("measurepoints", INPUT=units, POINTS=city("bus_stops"), PREFIX="bus")
    units = step("measurelines", INPUT=units, LINES=city("bike_lanes"), PREFIX="bike")
    units = step(
        "measureareas", INPUT=units, AREAS=city("census"), VALUE_FIELD="population", PREFIX="pop"
    )
    units = step("measureraster", INPUT=units, RASTER=example_city["RASTER"], PREFIX="grid")
    units = step("measuredistance", INPUT=units, TARGETS=city("cbd"), PREFIX="cbd")
    units = step("builtenvironment", INPUT=units, PARKING=city("parking"))
    table = {"INPUT": units, "DEPENDENT": "ridership"}
    step("screenvariables", **table, EXPLANATORY="pop_density;bus_density;bike_density;cbd_km")
    table["EXPLANATORY"] = ("screenvariables", "SELECTED")
    ols = step("ols", **table)
    step("moransi", "moran", INPUT=ols, FIELDS="residual")
    step("localmoran", "clusters", INPUT=ols, FIELD="residual")
    step("gwr", **table)
    step("masksignificance", "masked", INPUT=step("mgwr", **table), ALPHA=0.01)
    step("comparemodels", "study", **table, SCREEN=False, VALIDATION=2)
    model.updateDestinationParameters()

    files = {
        name: str(tmp_path / f"{name}.gpkg") for name in ("moran", "clusters", "masked", "study")
    }
    processing.run(model, files, feedback=Log())
    assert values(files["moran"], "variable") == ["residual"]
    assert "Not significant" in legend(files["clusters"])
    assert "false discovery rate 1%" in "".join(legend(files["masked"]))
    np.testing.assert_allclose(
        numbers(files["masked"], "beta_pop_density"),
        numbers(f"{files['study']}|layername=ridership_mgwr", "beta_pop_density"),
        atol=1e-6,
    )
