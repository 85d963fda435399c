"""What the adapter promises every tool, shown on a toy one."""

import sqlite3

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import (
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
)

from stationlens.core.arrays import Column
from stationlens.core.symbology import sequential
from stationlens.processing.framework.adapter import Algorithm
from stationlens.processing.framework.inputs import Places
from stationlens.processing.framework.parameters import Pairs
from stationlens.processing.styling.renderers import apply_styles
from stationlens.tests.support import Log, legend, make_layer, numbers, opened, values
from stationlens.tests.toys import PLACES, Doubled, context_of, double, drawn


@pytest.mark.parametrize("name", [None, "a b 车站.gpkg", "out.geojson", "out.shp"])
def test_every_kind_of_output_opens_styled(tmp_path, name):
    results = double(output=tmp_path / name if name else "TEMPORARY_OUTPUT")
    assert results["TOTAL"] == 8
    assert legend(results["OUTPUT"])[-4:] == ["road_primary (km)", "2", "6", "No data"]
    assert drawn(results["OUTPUT"]) == ["#ffffcc", "#ffffff", "#253494"]
    assert not list(tmp_path.glob(".*"))


def test_a_shapefile_gets_distinct_short_names(tmp_path):
    log = Log()
    layer = make_layer(PLACES, x=[1, 2, 3], road_primate=[7, 8, 9])
    output = double(layer, tmp_path / "out.shp", log)["OUTPUT"]
    assert opened(output).fields().names() == ["x", "road_prima", "road_pri_1", "road_priva"]
    assert values(output, "road_pri_1") == [2, 4, 6]
    assert "road_primary → road_pri_1" in log
    assert len(set(drawn(output))) == 3


@pytest.mark.parametrize("fid", [[1, 1, 2], [9, 3, 5], [4, 5, 9], ["a", "b", "c"], [1, None, 2]])
def test_any_fid_field_survives_in_row_order(tmp_path, fid):
    layer = make_layer(PLACES, fid=fid, x=[1, 2, 3], geom=["p", "q", "r"])
    for name in ("out.gpkg", "out.gpkg|layername=second"):
        output = double(layer, tmp_path / name)["OUTPUT"]
        assert (values(output, "fid"), values(output, "x")) == (fid, [1, 2, 3])
        assert values(output, "geom") == ["p", "q", "r"]


def test_a_geopackage_keeps_its_other_layers_and_their_styles(tmp_path):
    file = tmp_path / "all.gpkg"
    first = double(output=f"ogr:dbname='{file}' table=\"first\" (geom)")["OUTPUT"]
    double(output=file)
    second = double(make_layer(PLACES, x=[5, 6, 7]), file)["OUTPUT"]
    assert values(first, "x") == [1, None, 3]
    assert values(second, "x") == [5, 6, 7]
    assert (legend(first)[-1], legend(second)[-1]) == ("No data", "14")
    assert opened(second).fields().field("road_primary").alias() == "road_primary (km)"
    assert opened(second).listStylesInDatabase()[0] == 2


@pytest.mark.parametrize("name", ["out.gpkg", "out.shp"])
def test_a_failed_or_cancelled_run_leaves_the_earlier_output_whole(tmp_path, name):
    double(output=tmp_path / name)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    other = make_layer(PLACES, x=[5, 6, 7])
    with pytest.raises(QgsProcessingException, match=r"^Too late\.$"):
        double(other, tmp_path / name, ENDING=1)
    cancelled = Log()
    cancelled.cancel()
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        double(other, tmp_path / name, cancelled)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


@pytest.mark.parametrize("name", ["out.gpkg", "out.shp"])
def test_an_input_is_never_overwritten(tmp_path, name):
    output = double(output=tmp_path / name)["OUTPUT"]
    for source in (output, QgsProcessingFeatureSourceDefinition(output, False, 2)):
        with pytest.raises(QgsProcessingException, match="is an input of this run"):
            double(source, output)


def test_running_on_its_own_output_replaces_the_results(tmp_path):
    once = double(output=tmp_path / "out.gpkg")["OUTPUT"]
    twice = double(once, f"{once}|layername=again", FIELD="ROAD_PRIMARY ")["OUTPUT"]
    assert opened(twice).fields().names() == opened(once).fields().names()
    assert values(twice, "road_primary") == [4, None, 12]


def test_a_read_only_or_locked_file_is_refused_and_unchanged(tmp_path):
    file = tmp_path / "out.gpkg"
    double(output=file)
    other = make_layer(PLACES, x=[5, 6, 7])
    file.chmod(0o444)
    with pytest.raises(QgsProcessingException, match="read-only"):
        double(other, file)
    file.chmod(0o644)
    holder = sqlite3.connect(file, isolation_level=None)
    holder.execute("BEGIN IMMEDIATE")
    impatient = gdal.config_option("SQLITE_BUSY_TIMEOUT", "50")
    with impatient, pytest.raises(QgsProcessingException, match="is unchanged"):
        double(other, file)
    holder.close()
    assert values(file, "x") == [1, None, 3]


def test_a_loaded_layer_has_named_styles_and_a_rerun_refreshes_it(tmp_path):
    project = QgsProject()
    target = QgsProcessingOutputLayerDefinition(str(tmp_path / "out.gpkg"), project)
    context = QgsProcessingContext()
    context.setProject(project)
    uri = double(output=target, context=context)["OUTPUT"]
    assert list(context.layersToLoadOnCompletion()) == [uri]
    (layer,) = context.temporaryLayerStore().mapLayers().values()
    assert layer.styleManager().styles() == ["road_primary", "road_private"]
    project.addMapLayer(context.takeResultLayer(layer.id()))
    assert values(layer, "x") == [1, None, 3]

    context = QgsProcessingContext()
    context.setProject(project)
    double(make_layer(PLACES, y=list("abc"), x=[5, 6, 7]), target, context=context)
    assert not context.layersToLoadOnCompletion()
    assert (values(layer, "y"), legend(layer)[-1]) == (list("abc"), "14")


def test_a_reruns_styles_replace_the_earlier_ones_but_not_the_users():
    layer, x = make_layer(PLACES, a=[1, 2, 3], b=[4, 5, 6]), np.arange(3.0)
    apply_styles(layer, [sequential(Column(name, x)) for name in ("a", "gone", "b")])
    manager = layer.styleManager()
    manager.addStyleFromLayer("mine")
    manager.setCurrentStyle("b")
    apply_styles(layer, [sequential(Column(name, x + 7)) for name in "ab"])
    assert (manager.styles(), manager.currentStyle()) == (["a", "b", "mine"], "a")
    for name in "ba":
        manager.setCurrentStyle(name)
        assert legend(layer)[-4:] == [name, "7", "8", "9"]


@pytest.mark.parametrize("given", ["2,shop,0111,home", [2.0, "shop", "0111", "home"]])
def test_codes_in_a_table_of_pairs_keep_their_spelling(given):
    class Grouped(Doubled):
        groups = Pairs("GROUPS", "Groups", ("code", "group"), help="")

        def run(self):
            self.progress.info(str(self.groups))

    log = Log()
    double(log=log, tool=Grouped, GROUPS=given)
    assert "[('2', 'shop'), ('0111', 'home')]" in log


def test_a_point_among_decimal_commas_groups_thousands():
    entries = ["950", "12.345", "n/a"]
    output = double(make_layer(PLACES, x=entries, share=["0,5", "1", "1"]))["OUTPUT"]
    assert values(output, "road_primary") == [1900, 24_690, None]
    with pytest.raises(QgsProcessingException, match=r"12\.345.*NUMBER_FORMAT"):
        double(make_layer(PLACES, x=entries, share=["0.5", "1", "1"]))


def test_an_old_gdal_is_named(monkeypatch):
    monkeypatch.setattr(gdal, "VersionInfo", lambda *what: "3.6.2" if what else "3060200")
    with pytest.raises(QgsProcessingException, match=r"needs GDAL 3\.8.*has 3\.6\.2"):
        double()


def test_a_missing_package_is_named():
    with pytest.raises(QgsProcessingException, match="needs the Python package “no_such_package”"):
        double(ENDING=2)


def test_a_wrong_field_lists_the_real_ones():
    layer = make_layer(PLACES, name="stops", entries=[1, 2, 3])
    with pytest.raises(QgsProcessingException, match=r"“stops” has no field “entris”.*“entries”"):
        double(layer, FIELD="entris")


@pytest.mark.parametrize(
    ("places", "crs", "cause"),
    [
        ([(440000, 4630000), (441000, 4631000)], "EPSG:4326", "are metres or feet"),
        ([(121, 31), (121.5, 31), (121.2, 31), (363.7, 93)], "EPSG:4326", "if it is a total"),
        ([(31.2, 121.4), (31.3, 121.5)], "EPSG:4326", "look swapped"),
        ([(41.8, -87.6), (41.9, -87.7)], "EPSG:4326", "look swapped"),
        ([(121.4, 31.2), (121.5, 31.3)], "EPSG:32651", "are degrees"),
        ([(121.4, 31.2), (121.5, 31.3)], "", "no coordinate reference system"),
    ],
)
def test_mislabelled_coordinates_are_refused_with_the_cause(places, crs, cause):
    with pytest.raises(QgsProcessingException, match=cause):
        double(make_layer(places, crs, x=range(len(places))))


def test_models_use_a_true_crs_as_it_is_and_correct_web_mercator():
    def spacing(crs, x, y):
        output = double(make_layer([(x, y), (x + 1000, y)], crs, x=[1, 2]))["OUTPUT"]
        return np.diff(numbers(output, "road_private"))[0]

    assert spacing("EPSG:32632", 500000, 6650000) == 1000
    assert spacing("EPSG:3435", 1170000, 1900000) == pytest.approx(304.8, abs=0.001)
    assert spacing("EPSG:3857", 1113195, 8399738) == pytest.approx(501.26, abs=0.05)


def test_too_many_rows_are_refused(monkeypatch):
    monkeypatch.setattr(Places, "most_rows", 2)
    with pytest.raises(QgsProcessingException, match="more than 2 rows"):
        double()


def test_layers_are_looked_up_before_the_work_begins():
    """A look-up from the worker would race with the main thread, which can crash QGIS."""
    project, algorithm, log = QgsProject(), Algorithm(Doubled).create(), Log()
    stations = project.addMapLayer(make_layer(PLACES, x=[1, 2, 3]))
    parameters = {"INPUT": stations.id(), "FIELD": "x", "OUTPUT": "TEMPORARY_OUTPUT"}
    assert algorithm.prepare(parameters, context_of(project), log)
    without_project = QgsProcessingContext()
    assert algorithm.runPrepared(parameters, without_project, log)["TOTAL"] == 12
