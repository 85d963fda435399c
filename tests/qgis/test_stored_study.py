import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import processing
import pytest
import shapely
from qgis.core import (
    QgsCoordinateTransformContext,
    QgsGeometry,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingUtils,
    QgsProject,
    QgsVectorFileWriter,
    QgsVectorLayer,
)

from stationlens.core.errors import InputError
from stationlens.core.space.units import Stations
from stationlens.processing.algorithms.study.stored import open_study
from stationlens.processing.write.geopackage import layer_names
from stationlens.processing.write.staging import Stage
from stationlens.tests.support import Log, make_layer, numbers, opened, run

CRS = "EPSG:32651"
CORNER = np.array([350_000, 3_450_000])
QUICK = {"VALIDATION": 2, "SCREEN": False}


def reopen(path):
    return open_study(Path(path), QgsCoordinateTransformContext())


def saved(layer, path):
    options = QgsVectorFileWriter.SaveVectorOptions()
    QgsVectorFileWriter.writeAsVectorFormatV3(
        layer, str(path), QgsCoordinateTransformContext(), options
    )
    return str(path)


def shops(seed=1):
    rng = np.random.default_rng(seed)
    kinds = rng.choice(["food", "books"], 900)
    return make_layer(rng.uniform(0, 8000, (900, 2)) + CORNER, CRS, name="shops", kind="Point",
                      columns={"sort": kinds})  # fmt: skip


def stations():
    rng = np.random.default_rng(2)
    xy = rng.uniform(500, 7500, (50, 2))
    exits = rng.normal(size=50)
    riders = 900 + 80 * exits * xy[:, 0] / 4000 + rng.normal(0, 30, 50)
    return make_layer(
        xy + CORNER, CRS, name="stops", riders=riders, other=riders[::-1], exits=exits
    )


def study(folder, log=None, **more):
    given = {"INPUT": stations(), "DEPENDENT": ["riders"], "STATION_FIELDS": ["exits"], **QUICK}
    return run("study", log, **given | {"OUTPUT": str(folder / "study.gpkg")} | more)


def edit(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        for function in ("ST_IsEmpty", "ST_MinX", "ST_MaxX", "ST_MinY", "ST_MaxY"):
            database.create_function(function, 1, lambda _: 0)
        database.execute(statement)


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    (folder / "maps").mkdir()
    study(folder, POIS=saved(shops(), folder / "maps" / "shops.gpkg"), AREA=1, RADIUS=600)
    return folder


@pytest.fixture
def copied(first, tmp_path):
    return Path(shutil.copytree(first, tmp_path / "copy"))


def test_a_study_measures_what_the_single_tools_do_and_adds_spacing(first):
    units = run("stationbuffers", INPUT=stations(), RADIUS=600)["OUTPUT"]
    units = run("builtenvironment", INPUT=units, POIS=shops())["OUTPUT"]
    stored = reopen(first / "study.gpkg").study
    assert set(stored.variables) == {"poi_density", "spacing_km", "exits"}
    np.testing.assert_allclose(
        stored.stations.columns["poi_density"], numbers(units, "poi_density")
    )


@pytest.mark.parametrize("model", ["ols", "gwr", "mgwr"])
def test_an_opened_study_gives_the_stored_model_again(first, model):
    fit = reopen(first / "study.gpkg").study.fit(model=model)
    stored = numbers(f"{first / 'study.gpkg'}|layername=riders_{model}", "predicted")
    np.testing.assert_allclose(fit.design.in_outcome_units(fit.fitted), stored, rtol=1e-7)


def test_the_recipe_measures_other_stations_after_the_folder_has_moved(tmp_path):
    (old := tmp_path / "old").mkdir()
    study(old, POIS=saved(shops(), old / "shops.gpkg"), AREA=1, RADIUS=600)
    stored = reopen(old.rename(tmp_path / "new") / "study.gpkg")
    place = np.array([[4000.0, 4000.0]]) + CORNER
    _, columns = stored.recipe.measure(Stations.at(stored.stations.to_lonlat(place)))
    points = shapely.from_wkt([f.geometry().asWkt() for f in shops().getFeatures()])
    near = (shapely.distance(points, shapely.points(place)) < 600).sum()
    assert next(c.values for c in columns if c.name == "poi_count") == [near]


def test_a_source_that_is_gone_is_named_and_the_models_still_open(tmp_path):
    study(tmp_path, POIS=saved(shops(), tmp_path / "shops.gpkg"))
    (tmp_path / "shops.gpkg").unlink()
    stored = reopen(tmp_path / "study.gpkg")
    assert stored.study.fit().design.n == 50
    with pytest.raises(InputError, match="“shops”, which is no longer at"):
        _ = stored.recipe


def test_a_source_that_has_changed_is_named(copied):
    saved(shops(seed=5), copied / "maps" / "shops.gpkg")
    with pytest.raises(InputError, match=r"changed since .*“shops”.*poi_count"):
        _ = reopen(copied / "study.gpkg").recipe


@pytest.mark.parametrize("kind", ["scratch", "selection", "filter", "shifted"])
def test_a_layer_that_is_no_whole_file_is_measured_again_as_it_was(tmp_path, kind):
    project = QgsProject.instance()
    layer = shops() if kind == "scratch" else opened(saved(shops(), tmp_path / "shops.gpkg"))
    given = project.addMapLayer(layer).id()
    if kind == "filter":
        layer.setSubsetString("sort = 'food'")
    elif kind != "scratch":
        layer.selectByExpression("sort = 'food'")
        given = QgsProcessingFeatureSourceDefinition(given, selectedFeaturesOnly=True)
    study(tmp_path, POIS=given, POIS_DATUM=int(kind == "shifted"))
    project.clear()
    stored = reopen((tmp_path / "study.gpkg").rename(tmp_path / "renamed.gpkg"))
    _, columns = stored.recipe.measure(Stations.at(stored.stations.lonlat))
    counts = next(c.values for c in columns if c.name == "poi_count")
    np.testing.assert_array_equal(counts, stored.study.stations.columns["poi_count"])
    assert (counts.sum() > 700) == (kind == "scratch")


@pytest.mark.parametrize("kind", ["csv", "shp", "zip", "other_crs"])
def test_a_file_is_opened_again_as_the_user_had_it_open(tmp_path, kind):
    (old := tmp_path / "地图 & co").mkdir()
    if kind == "csv":
        rows = "".join("{};{}\n".format(*f.geometry().asPoint()) for f in shops().getFeatures())
        (old / "shops.csv").write_text("x;y\n" + rows, encoding="utf-8")
        query = f"?delimiter=;&xField=x&yField=y&crs={CRS}&subset=x>353000"
        layer = QgsVectorLayer((old / "shops.csv").as_uri() + query, "shops", "delimitedtext")
    else:
        (parts := old / "parts").mkdir()
        source = str(parts / "shops.shp")
        processing.run("native:savefeatures", {"INPUT": shops(), "OUTPUT": source})
        if kind == "zip":
            source = f"/vsizip/{shutil.make_archive(old / 'shops', 'zip', parts)}/shops.shp"
        if kind == "other_crs":
            (parts / "shops.prj").unlink()
        layer = opened(source)
        layer.setCrs(shops().crs())
    study(old, PARKING=layer)
    del layer
    assert not [name for name in layer_names(old / "study.gpkg") if "source" in name]
    stored = reopen(Path(shutil.copytree(old, tmp_path / "new")) / "study.gpkg")
    shutil.rmtree(old, ignore_errors=True)
    assert [measure.prefix for measure in stored.recipe.survey.measures] == ["parking"]


def test_walksheds_rasters_and_a_feed_are_measured_again(example_city, tmp_path):
    city = example_city.layer
    # Setting the filter later would break the handle that QGIS shares among the file's layers.
    few = opened(city("stations") + "|subset=fid <= 40")
    run(
        "study", INPUT=few, DEPENDENT=["ridership"], AREA=2, RADIUS=400, NETWORK=city("streets"),
        ENTRANCES=city("entrances"), POPULATION_RASTER=example_city["RASTER"],
        FEED=example_city["GTFS"], CBD=city("cbd"), VALIDATION=2, OUTPUT=str(tmp_path / "s.gpkg"),
    )  # fmt: skip
    stored = reopen(tmp_path / "s.gpkg")
    assert {"pop_density", "pop_served", "centre_minutes"} <= set(stored.study.variables)
    units, _ = stored.recipe.measure(Stations.at(stored.stations.lonlat[[7, 3]]))
    areas = stored.study.stations.columns["area_km2"][[7, 3]]
    np.testing.assert_allclose(units.area_km2, areas, rtol=0.02)


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("UPDATE study_record SET value = '3' WHERE key = 'format'", "newer StationLens"),
        ("UPDATE study_record SET value = '{' WHERE key = 'settings'", "is damaged"),
        ("UPDATE study_record SET value = '[]' WHERE key = 'choices'", "is damaged"),
        ("DELETE FROM study_record WHERE key = 'variables'", "is damaged"),
        ("UPDATE study_record SET value = replace(value, 'mgwr', 'new')", "is damaged"),
        ("UPDATE study_record SET value = replace(value, '600', '900')", "is damaged"),
        ("DELETE FROM study_record", "is damaged"),
        ("DROP TABLE study_stations", "is damaged"),
        ("UPDATE study_stations SET riders = riders + 1 WHERE fid = 3", "was edited"),
        ("UPDATE study_stations SET poi_count = 9999 WHERE fid = 3", "was edited"),
    ],
)
def test_a_damaged_or_newer_study_is_refused(copied, statement, message):
    edit(copied / "study.gpkg", statement)
    with pytest.raises(InputError, match=message):
        reopen(copied / "study.gpkg")


def test_a_damaged_page_of_results_is_refused(copied):
    with closing(sqlite3.connect(path := copied / "study.gpkg")) as database:
        query = "SELECT rootpage, page_size FROM sqlite_master, pragma_page_size WHERE name = ?"
        page, size = database.execute(query, ["riders_svc"]).fetchone()
    with path.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(bytes(size))
    with pytest.raises(InputError, match="damaged"):
        reopen(path)


def test_a_variable_that_few_stations_have_does_not_cost_the_others(tmp_path):
    rng = np.random.default_rng(0)
    columns = {"x": (x := rng.normal(size=40)), "y": 50 + 5 * x + rng.normal(size=40)}
    columns["few"] = [*rng.normal(size=12), *[None] * 28]
    layer = make_layer(rng.uniform(0, 8000, (40, 2)) + CORNER, CRS, columns=columns)
    for keep, rows in (([], 40), (["few"], 12)):
        path = run(
            "comparemodels", INPUT=layer, DEPENDENT="y", EXPLANATORY=["x", "few"], KEEP=keep,
            MODELS=[0], VALIDATION=2, OUTPUT=str(tmp_path / f"{rows}.gpkg"),
        )["OUTPUT"]  # fmt: skip
        assert reopen(path).study.fit().design.n == rows
        said = [f["sentence"] for f in opened(f"{path}|layername=findings").getFeatures()]
        assert ("few: left out, as too few stations have a value." in said) == (not keep)


def test_a_mistyped_coordinate_costs_only_its_own_station(tmp_path):
    layer, log = stations(), Log()
    layer.dataProvider().changeGeometryValues({7: QgsGeometry.fromWkt("POINT (350000 345000)")})
    study(tmp_path, log, INPUT=layer, MODELS=[0])
    design = reopen(tmp_path / "study.gpkg").study.fit().design
    assert "from every other, and count as having no position: row 7" in log
    assert design.n == 49 and design.values["spacing_km"].max() < 3


def test_a_temporary_raster_outlives_the_session(example_city, tmp_path):
    raster = shutil.copy(example_city["RASTER"], QgsProcessingUtils.generateTempFilename("p.tif"))
    few = opened(example_city.layer("stations") + "|subset=fid <= 30")
    run(
        "study", INPUT=few, DEPENDENT=["ridership"], POPULATION_RASTER=raster, MODELS=[0],
        VALIDATION=2, OUTPUT=str(tmp_path / "s.gpkg"),
    )  # fmt: skip
    Path(raster).unlink()
    assert [m.prefix for m in reopen(tmp_path / "s.gpkg").recipe.survey.measures] == ["pop"]


def test_a_file_that_is_no_study_is_refused(copied):
    (cut := copied / "cut.gpkg").write_bytes((copied / "study.gpkg").read_bytes()[:9000])
    for path, message in [
        (cut, "damaged"), (copied / "maps" / "shops.gpkg", "holds no study"),
        (copied / "none.gpkg", "no file"),
    ]:  # fmt: skip
        with pytest.raises(InputError, match=message):
            reopen(path)


def test_a_second_study_replaces_the_first_and_nothing_else(tmp_path):
    path, log = Path(saved(shops(), tmp_path / "study.gpkg")), Log()
    study(tmp_path, PARKING=shops())
    run("comparemodels", log, INPUT=stations(), DEPENDENT=["other"], EXPLANATORY=["exits"],
        OUTPUT=str(path), **QUICK)  # fmt: skip
    names = layer_names(path)
    assert "study" in names
    assert not [name for name in names if name.startswith(("riders", "study_source"))]
    assert "riders_ols" in log
    assert reopen(path).study.outcomes == ("other",)


def test_a_study_that_finishes_first_leaves_nothing_in_one_that_finishes_later(
    tmp_path, monkeypatch
):
    commit = Stage.commit

    def overtaken(stage, progress):
        monkeypatch.undo()
        study(tmp_path, DEPENDENT=["other"])
        commit(stage, progress)

    monkeypatch.setattr(Stage, "commit", overtaken)
    study(tmp_path)
    assert not [name for name in layer_names(tmp_path / "study.gpkg") if "other" in name]
    assert reopen(tmp_path / "study.gpkg").study.outcomes == ("riders",)


@pytest.mark.parametrize("percent", [10, 40, 85])
def test_a_cancelled_study_leaves_the_earlier_one_whole(copied, percent):
    before, log = layer_names(copied / "study.gpkg"), Log()
    log.progressChanged.connect(lambda done: done >= percent and log.cancel())
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        study(copied, log, DEPENDENT=["other"], PARKING=shops())
    assert layer_names(copied / "study.gpkg") == before
    assert reopen(copied / "study.gpkg").study.outcomes == ("riders",)


@pytest.mark.parametrize("datum", [0, 1])
def test_further_poi_layers_are_measured_again(tmp_path, datum):
    more = [saved(shops(2), tmp_path / "cafes.gpkg"), shops(3)]
    study(tmp_path, POIS=shops(), MORE_POIS=more, MORE_POIS_DATUM=datum, POI_CATEGORY="sort")
    stored = reopen(tmp_path / "study.gpkg")
    _, columns = stored.recipe.measure(Stations.at(stored.stations.lonlat))
    counts = next(c.values for c in columns if c.name == "poi_count")
    np.testing.assert_array_equal(counts, stored.study.stations.columns["poi_count"])
    assert counts.sum() > 2000
