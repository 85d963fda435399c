"""Inputs, other layers and earlier results stay whole, whatever goes wrong with an output."""

import gc
import os
import re
import shutil
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsProcessingException,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
    QgsProperty,
    QgsRemappingSinkDefinition,
    QgsVectorLayer,
)

from stationlens.core.arrays import Column
from stationlens.core.errors import InputError
from stationlens.processing.framework.tool import Job
from stationlens.processing.write.geopackage import layer_names
from stationlens.processing.write.grids import Grid
from stationlens.tests.support import Log, legend, make_layer, opened, values
from stationlens.tests.toys import PLACES, bundle, contents, context_of, double


def stations(count=300, seed=1):
    random = np.random.default_rng(seed)
    return make_layer(random.uniform((10, 60), (11, 61), (count, 2)), x=random.random(count))


@contextmanager
def files_of_at_most(size):
    """Writing past the size fails, as it does on a full disk."""
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def largest(folder):
    return max(file.stat().st_size for file in folder.iterdir())


@pytest.mark.parametrize("kind", ["gpkg", "shp", "geojson", "csv", "xlsx", "ods", "fgb", "sqlite"])
@pytest.mark.parametrize("share", [0.3, 0.97])
def test_a_full_disk_keeps_the_earlier_layer(tmp_path, kind, share):
    """The last bytes are only written, and only fail, as the file is closed."""
    double(stations(), tmp_path / f"out.{kind}")
    before, other = contents(tmp_path), stations(seed=2)
    refused = pytest.raises(QgsProcessingException, match=rf"(?s)^“out\.{kind}”.*disk")
    with refused, files_of_at_most(int(share * largest(tmp_path))):
        double(other, tmp_path / f"out.{kind}")
    assert contents(tmp_path) == before


def test_a_geopackage_that_cannot_grow_keeps_its_layers_and_the_report(tmp_path):
    file, report = tmp_path / "out.gpkg", tmp_path / "report.html"
    bundle(stations(), file, LAYERS="a b c d e f", REPORT=report)

    def state():
        with closing(sqlite3.connect(file)) as database:
            # The time of the last change may move.
            rows = {re.sub(r"\d{4}-[\d-]+T[\d:.]+Z", "", row) for row in database.iterdump()}
        return rows, report.read_bytes(), sorted(tmp_path.iterdir())

    before, other = state(), stations(400)
    for layers in ("g", "a g"):
        with (
            pytest.raises(QgsProcessingException, match="disk"),
            files_of_at_most(largest(tmp_path)),
        ):
            bundle(other, file, LAYERS=layers, REPORT=report)
        gc.collect()  # a dataset that failed to close must not be closed again
        assert state() == before


def test_a_full_disk_stops_a_raster(tmp_path):
    crs, ramp = QgsCoordinateReferenceSystem("EPSG:32632"), [(0, "#ffffff"), (1, "#000000")]
    grid, band = Grid(crs, 0, 0, 1, 1, 200, 200), Column("x", np.ones(40000))
    with pytest.raises(InputError, match="disk space"), files_of_at_most(159000):
        grid.write(tmp_path / "draft.tif", [band], ramp)
    gc.collect()


def test_a_run_lets_go_of_its_layers_at_once():
    def jobs():
        return sum(type(kept) is Job for kept in gc.get_objects())

    gc.disable()
    try:
        before = jobs()
        double()
        assert jobs() == before
    finally:
        gc.enable()


def test_a_file_that_cannot_be_replaced_undoes_the_others(tmp_path, monkeypatch):
    """Windows does not rename a file that QGIS has open, though it may be opened for writing."""
    outputs = {"TABLE": tmp_path / "a.csv", "RASTER": tmp_path / "b.tif"}
    bundle(stations(5), tmp_path / "out.gpkg", **outputs)
    before, replace = contents(tmp_path), Path.replace

    def on_windows(source, target):
        if outputs["RASTER"] in (source, target):
            raise PermissionError(13, "The file is being used by another process", str(source))
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", on_windows)
    with pytest.raises(QgsProcessingException, match=r"“b\.tif”.*Remove it from the project"):
        bundle(stations(6), tmp_path / "out.gpkg", **outputs)
    assert contents(tmp_path) == before


def test_a_failed_run_makes_no_folder(tmp_path):
    with pytest.raises(QgsProcessingException, match="Too late"):
        double(output=tmp_path / "new" / "deeper" / "out.gpkg", ENDING=1)
    assert not contents(tmp_path)


def test_a_replaced_file_keeps_its_permissions(tmp_path):
    file = Path(double(output=tmp_path / "out.csv")["OUTPUT"])
    file.chmod(0o600)
    double(output=file)
    assert file.stat().st_mode & 0o777 == 0o600


def test_an_input_is_known_under_another_name(tmp_path):
    """As OUT.csv is out.csv on macOS."""
    file = double(output=tmp_path / "out.geojson")["OUTPUT"]
    os.link(file, tmp_path / "same.geojson")
    with pytest.raises(QgsProcessingException, match="is an input"):
        double(file, tmp_path / "same.geojson")


def test_no_part_of_an_input_shapefile_is_replaced(tmp_path):
    file = double(output=tmp_path / "stations.shp")["OUTPUT"]
    before = contents(tmp_path)
    with pytest.raises(QgsProcessingException, match="is an input"):
        double(file, tmp_path / "stations.dbf")
    assert contents(tmp_path) == before


def test_an_input_of_the_same_stem_keeps_its_style(tmp_path):
    file = double(output=tmp_path / "stations.geojson")["OUTPUT"]
    before, log = legend(file), Log()
    double(file, tmp_path / "stations.shp", log, FIELD="road_primary")
    assert legend(file) == before
    assert "stations.shp.qml" in log
    assert (tmp_path / "stations.shp.qml").exists()


def test_another_output_of_the_same_stem_keeps_its_style(tmp_path):
    first = double(output=tmp_path / "out.geojson")["OUTPUT"]
    double(stations(5), tmp_path / "out.shp")
    assert legend(first)[-1] == "No data"
    double(make_layer(PLACES, x=[5, 6, 7]), first)
    assert legend(first)[-1] == "14"


def test_an_input_in_a_spatialite_file_is_not_replaced(tmp_path):
    file = double(output=tmp_path / "out.sqlite")["OUTPUT"]
    with pytest.raises(QgsProcessingException, match="is an input"):
        double(file, f"ogr:dbname='{file}' table=\"out\" (geom)")


def test_a_table_is_not_written_into_half_a_shapefile(tmp_path):
    double(output=tmp_path / "out.shp")
    before = contents(tmp_path)
    with pytest.raises(QgsProcessingException, match="has no geometry"):
        bundle(stations(5), TABLE=tmp_path / "out.shp")
    assert contents(tmp_path) == before


def test_files_that_describe_the_earlier_output_go_with_it(tmp_path):
    raster = tmp_path / "out.tif"
    bundle(stations(), RASTER=raster)
    with gdal.Open(str(raster)) as opened_raster:
        opened_raster.BuildOverviews("NEAREST", [2])
        opened_raster.GetRasterBand(1).ComputeStatistics(False)
    other = stations(seed=2)
    bundle(other, RASTER=raster)
    with gdal.Open(str(raster)) as opened_raster:
        band = opened_raster.GetRasterBand(1)
        assert band.GetOverviewCount() == 0
        assert band.GetStatistics(False, True)[2] == pytest.approx(np.mean(values(other, "x")))


def test_earlier_styles_go_and_the_users_own_stay(tmp_path):
    double(output=tmp_path / "out.geojson")
    (tmp_path / "out.mine.qml").write_text("<qgis/>")
    bundle(TABLE=tmp_path / "out.geojson")
    assert {file.name for file in tmp_path.iterdir()} == {"out.geojson", "out.mine.qml"}


def test_the_log_of_a_deleted_geopackage_is_not_replayed_on_the_new_one(tmp_path):
    file = tmp_path / "out.gpkg"
    double(stations(), tmp_path / "old.gpkg")
    with closing(sqlite3.connect(tmp_path / "old.gpkg", isolation_level=None)) as crashed:
        crashed.executescript("PRAGMA journal_mode=WAL; DROP TABLE old; VACUUM")
        shutil.copy(tmp_path / "old.gpkg-wal", tmp_path / "out.gpkg-wal")
    assert values(double(output=file)["OUTPUT"], "x") == [1, None, 3]


@pytest.fixture
def tiles(tmp_path):
    file = tmp_path / "my 地图.gpkg"
    driver = gdal.GetDriverByName("GPKG")
    with driver.Create(str(file), 8, 8, options=["RASTER_TABLE=tiles"]) as raster:
        raster.SetGeoTransform((0, 1, 0, 0, 0, -1))
        raster.GetRasterBand(1).Fill(7)
    return file


def first_cell(file):
    with gdal.Open(str(file)) as raster:
        return raster.ReadAsArray().flat[0]


def test_a_geopackage_keeps_its_raster_tiles(tiles):
    assert values(double(output=tiles)["OUTPUT"], "x") == [1, None, 3]
    with pytest.raises(QgsProcessingException, match="tiles"):
        double(output=f"{tiles}|layername=tiles")
    assert first_cell(tiles) == 7


def test_the_table_of_styles_is_no_destination(tmp_path):
    file = double(output=tmp_path / "out.gpkg")["OUTPUT"]
    with pytest.raises(QgsProcessingException, match="layer_styles"):
        double(output=f"{file}|layername=layer_styles")


def test_a_layer_that_the_tool_names_never_replaces_the_users_own(tmp_path):
    file = tmp_path / "mine.gpkg"
    double(output=f"{file}|layername=First")
    before = contents(tmp_path)
    with pytest.raises(QgsProcessingException, match="already has a layer “First”"):
        bundle(stations(5), file)
    assert contents(tmp_path) == before


def test_layers_left_from_an_earlier_run_are_kept_and_named(tmp_path):
    file, log = tmp_path / "out.gpkg", Log()
    double(output=f"{file}|layername=mine")
    bundle(output=file)
    bundle(stations(5), file, log, LAYERS="first")
    assert "earlier run, and do not belong to these results: second." in log
    assert sorted(layer_names(file)) == ["first", "mine", "second"]


def test_a_layer_that_is_being_edited_is_not_replaced(tmp_path):
    file, project = double(output=tmp_path / "out.gpkg")["OUTPUT"], QgsProject()
    layer = project.addMapLayer(QgsVectorLayer(file, "my results"))
    layer.startEditing()
    layer.changeAttributeValue(1, layer.fields().indexOf("x"), 99)
    with pytest.raises(QgsProcessingException, match="is being edited"):
        double(stations(5), file, context=context_of(project))
    double(stations(5), f"{file}|layername=other", context=context_of(project))
    assert layer.commitChanges()
    assert values(layer, "x") == [99, None, 3]


def test_an_open_layer_is_refreshed_even_if_the_output_was_not_to_be_opened(tmp_path):
    file, project = double(output=tmp_path / "out.gpkg")["OUTPUT"], QgsProject()
    layer = project.addMapLayer(QgsVectorLayer(file, "my results"))
    assert values(layer, "x") == [1, None, 3]
    double(make_layer(PLACES, y=list("abc"), x=[5, 6, 7]), file, context=context_of(project))
    assert (values(layer, "y"), values(layer, "x")) == (list("abc"), [5, 6, 7])
    assert legend(layer)[-1] == "14"


def test_an_open_layer_does_not_turn_into_another_of_its_file(tmp_path):
    file, project = double(output=tmp_path / "out.gpkg")["OUTPUT"], QgsProject()
    layer = project.addMapLayer(QgsVectorLayer(file, "my results"))
    double(stations(5), f"{file}|layername=other", context=context_of(project))
    double(make_layer(PLACES, x=[5, 6, 7]), file, context=context_of(project))
    assert values(layer, "x") == [5, 6, 7]


def appended_to(layer):
    remapping = QgsRemappingSinkDefinition()
    remapping.setDestinationFields(layer.fields())
    remapping.setDestinationCrs(layer.crs())
    remapping.setDestinationWkbType(layer.wkbType())
    remapping.addMappedField("x", QgsProperty.fromField("road_primary"))
    destination = QgsProcessingOutputLayerDefinition(layer.source())
    destination.setRemappingDefinition(remapping)
    return destination


def test_rows_are_appended_only_by_a_run_that_succeeds(tmp_path):
    file, project = double(output=tmp_path / "out.gpkg")["OUTPUT"], QgsProject()
    layer = project.addMapLayer(opened(file))
    other, before = make_layer(PLACES, x=[5, 6, 7]), legend(layer)
    with pytest.raises(QgsProcessingException, match="Too late"):
        double(other, appended_to(layer), context=context_of(project), ENDING=1)
    assert values(file, "x") == [1, None, 3]
    double(other, appended_to(layer), context=context_of(project))
    assert values(file, "x") == [1, None, 3, 10, 12, 14]
    assert legend(layer) == before
    with pytest.raises(QgsProcessingException, match="is an input"):
        double(file, appended_to(layer))


def test_a_project_that_cannot_be_saved_fails_the_run_and_keeps_the_earlier_one(
    tmp_path, monkeypatch
):
    file, project = tmp_path / "out.gpkg", tmp_path / "study.qgz"
    bundle(output=file, PROJECT=project)
    before, replace = project.read_bytes(), Path.replace

    def refusing(source, target):
        if target == project:
            raise PermissionError(13, "In use")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", refusing)
    with pytest.raises(QgsProcessingException, match=r"results were saved.*“study\.qgz” was not"):
        bundle(stations(5), file, PROJECT=project)
    assert project.read_bytes() == before
    assert sorted(tmp_path.iterdir()) == [file, project]


def test_a_folder_that_is_only_marked_read_only_is_written_to(tmp_path, monkeypatch):
    """As Documents is on Windows."""
    stat = Path.stat

    def on_windows(path, **options):
        mode, *rest = stat(path, **options)
        return os.stat_result((mode & ~0o222 if path == tmp_path else mode, *rest))

    monkeypatch.setattr(Path, "stat", on_windows)
    assert values(double(output=tmp_path / "out.gpkg")["OUTPUT"], "x") == [1, None, 3]
