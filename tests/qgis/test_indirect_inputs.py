"""Files that a run reads only by way of another, and runs that meet in one file."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numpy as np
import openpyxl
import pytest
from qgis.core import (
    QgsField,
    QgsProcessingException,
    QgsProject,
    QgsVectorLayer,
    QgsVectorLayerJoinInfo,
)
from qgis.PyQt.QtCore import QMetaType

from stationlens.core.progress import SILENT
from stationlens.processing.write import staging
from stationlens.processing.write.geopackage import layer_names
from stationlens.tests.support import make_layer, run, values
from stationlens.tests.toys import PLACES, bundle, contents, context_of, double


@pytest.fixture
def project():
    yield QgsProject.instance()
    QgsProject.instance().clear()


def joined(project, source, folder):
    layer = project.addMapLayer(make_layer(PLACES, x=[1, 2, 3]))
    join = QgsVectorLayerJoinInfo()
    join.setJoinLayer(project.addMapLayer(QgsVectorLayer(source, "counts")))
    join.setJoinFieldName("x")
    join.setTargetFieldName("x")
    assert layer.addJoin(join)
    return layer


def queried(project, source, folder):
    project.addMapLayer(QgsVectorLayer(source, "counts"))
    return project.addMapLayer(QgsVectorLayer("?query=select * from Counts", "query", "virtual"))


def embedded(project, source, folder):
    return QgsVectorLayer(f"?layer=ogr:{source}:inner&query=select * from [inner]", "q", "virtual")


def in_a_virtual_field(project, source, folder):
    project.addMapLayer(QgsVectorLayer(source, "counts"))
    layer = project.addMapLayer(make_layer(PLACES, x=[1, 2, 3]))
    layer.addExpressionField("aggregate('counts', 'sum', x)", QgsField("y", QMetaType.Type.Double))
    return layer


def in_a_vrt(project, source, folder):
    (folder / "view.vrt").write_text(
        f'<OGRVRTDataSource><OGRVRTLayer name="counts"><SrcDataSource>{source}</SrcDataSource>'
        "</OGRVRTLayer></OGRVRTDataSource>"
    )
    return QgsVectorLayer(str(folder / "view.vrt"), "view")


@pytest.mark.parametrize("kind", ["gpkg", "geojson"])
@pytest.mark.parametrize("reader", [joined, queried, embedded, in_a_virtual_field, in_a_vrt])
def test_a_file_that_an_input_draws_on_is_not_replaced(project, tmp_path, reader, kind):
    source = double(output=tmp_path / f"counts.{kind}")["OUTPUT"]
    layer = reader(project, source, tmp_path)
    with pytest.raises(QgsProcessingException, match="is an input"):
        double(layer, source, context=context_of(project))
    other = double(layer, tmp_path / f"other.{kind}", context=context_of(project))["OUTPUT"]
    assert len(values(other, "x")) == 3


def test_the_open_project_is_not_replaced(project, tmp_path):
    project.write(str(tmp_path / "mine.qgz"))
    before = contents(tmp_path)
    with pytest.raises(QgsProcessingException, match="is the open project"):
        bundle(output=tmp_path / "out.gpkg", PROJECT=tmp_path / "mine.qgz")
    assert contents(tmp_path) == before


def test_a_report_replaces_only_a_reports_workbook(tmp_path):
    file = tmp_path / "tables.xlsx"
    bundle(REPORT_TABLES=file)
    bundle(make_layer(PLACES, x=[7, 8, 9]), REPORT_TABLES=file)
    book = openpyxl.load_workbook(file)
    assert book.active["A3"].value == 7
    book.create_sheet("My notes").append(["keep"])
    book.save(file)
    before = contents(tmp_path)
    with pytest.raises(QgsProcessingException, match="would be lost"):
        bundle(REPORT_TABLES=file)
    assert contents(tmp_path) == before


def test_two_runs_into_one_new_geopackage_keep_both_layers(tmp_path, monkeypatch):
    target, meeting, place_styles = tmp_path / "both.gpkg", Barrier(2), staging.place_styles

    def after_both_have_looked(*arguments):
        try:
            meeting.wait(0.5)
        except RuntimeError:
            meeting.abort()
        return place_styles(*arguments)

    def commit(name):
        with staging.Stage() as stage:
            stage.draft(target).write_bytes((tmp_path / f"{name}.gpkg").read_bytes())
            stage.commit(SILENT)

    for name in "ab":
        double(output=tmp_path / f"{name}.gpkg")
    monkeypatch.setattr(staging, "place_styles", after_both_have_looked)
    with ThreadPoolExecutor() as pool:
        list(pool.map(commit, "ab"))
    assert sorted(layer_names(target)) == ["a", "b"]


@pytest.mark.parametrize("given", ["in;out; X", ["in;out", "x"], ["IN;OUT;x"]])
def test_a_semicolon_inside_a_fields_name_does_not_split_it(given):
    random = np.random.default_rng(0)
    columns = {name: random.random(20) for name in ("in", "in;out", "x")}
    layer = make_layer(random.random((20, 2)) + 10, columns=columns)
    assert values(run("moransi", INPUT=layer, FIELDS=given)["OUTPUT"], "variable") == [
        "in;out",
        "x",
    ]
