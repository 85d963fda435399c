"""Every kind of field, geometry and destination that QGIS hands to a tool."""

import csv
import json
import sqlite3
import zipfile
from contextlib import closing

import numpy as np
import pytest
from pyproj import Geod
from qgis.core import (
    QgsApplication,
    QgsField,
    QgsGeometry,
    QgsProcessingAlgRunnerTask,
    QgsProcessingException,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelOutput,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
    QgsProperty,
    QgsVectorLayerJoinInfo,
)
from qgis.PyQt.QtCore import QByteArray, QDate, QDateTime, QEventLoop, QMetaType, QTime

from stationlens.tests.support import Log, legend, make_layer, numbers, opened, run, values
from stationlens.tests.toys import PLACES, bundle, context_of, double

Type = QMetaType.Type
RICH = {
    "day": (Type.QDate, QDate(2024, 2, 29)),
    "moment": (Type.QDateTime, QDateTime(2024, 2, 29, 8, 30)),
    "clock": (Type.QTime, QTime(8, 30)),
    "flag": (Type.Bool, True),
    "tags": (Type.QVariantMap, {"line": 1}),
    "blob": (Type.QByteArray, QByteArray(b"\0\1")),
    "lines": (Type.QStringList, ["red", "blue"]),
    "counts": (Type.QVariantList, [1, 2]),
}


def rich_layer():
    layer = make_layer(PLACES, x=[1, 2, 3])
    provider = layer.dataProvider()
    inside = {"lines": Type.QString, "counts": Type.Int}
    provider.addAttributes(
        [
            QgsField(n, kind, subType=inside.get(n, Type.UnknownType))
            for n, (kind, _) in RICH.items()
        ]
    )
    layer.updateFields()
    provider.changeAttributeValues({1: {i: v for i, (_, v) in enumerate(RICH.values(), start=1)}})
    return layer


@pytest.mark.parametrize("name", [None, "a.gpkg", "a.geojson", "a.shp", "a.csv", "a.xlsx", "a.fgb"])
def test_fields_of_every_type_are_carried_on(tmp_path, name):
    for _ in range(2):
        output = double(rich_layer(), tmp_path / name if name else "TEMPORARY_OUTPUT")["OUTPUT"]
        layer = opened(output)
        assert numbers(layer, layer.fields().names()[-2]).tolist() == [2, 4, 6]
        assert set(RICH) <= set(layer.fields().names())
        assert "blue" in str(values(layer, "lines")[0])
        assert "line" in str(values(layer, "tags")[0])
        if name in {None, "a.gpkg"}:
            for field in ("day", "flag", "blob"):
                assert values(layer, field) == [RICH[field][1], None, None]


def test_flags_are_numbers_and_dates_are_refused():
    assert values(double(rich_layer(), FIELD="flag")["OUTPUT"], "road_primary") == [2, None, None]
    for field in ("day", "moment", "clock", "tags", "blob", "lines"):
        with pytest.raises(QgsProcessingException, match=f"“{field}” holds text"):
            double(rich_layer(), FIELD=field)


def test_joined_and_virtual_fields_and_unsaved_edits_are_read(tmp_path):
    layer, table = make_layer(PLACES, key=[1, 2, 3]), make_layer(name="t", key=[3, 1], n=[30, 10])
    join = QgsVectorLayerJoinInfo()
    join.setJoinLayer(table)
    join.setJoinFieldName("key")
    join.setTargetFieldName("key")
    layer.addJoin(join)
    layer.addExpressionField('"t_n" + "key"', QgsField("x", Type.Double))
    layer.startEditing()
    layer.changeAttributeValue(1, 0, 3)
    for destination in ("TEMPORARY_OUTPUT", tmp_path / "out.gpkg"):
        output = double(layer, destination)["OUTPUT"]
        assert values(output, "road_primary") == [66, None, 66]
        assert values(output, "t_n") == [30, None, 30]


@pytest.mark.parametrize("name", ["out.gpkg", "out.shp"])
def test_fields_that_differ_only_in_case_are_both_kept(tmp_path, name):
    layer = make_layer(PLACES, x=[1, 2, 3], Ref=list("abc"), ref=list("def"))
    output = double(layer, tmp_path / name)["OUTPUT"]
    assert (values(output, "Ref"), values(output, "ref_1")) == (list("abc"), list("def"))


def test_rows_keep_their_order_in_flatgeobuf(tmp_path):
    layer = make_layer([*PLACES, None, (9, 59)], x=[1, 2, 3, 4, 5])
    assert values(double(layer, tmp_path / "out.fgb")["OUTPUT"], "x") == [1, 2, 3, 4, 5]


def test_text_does_not_become_a_formula(tmp_path):
    texts = ["=1+1", "@SUM(A1)", "-2+3", "of:=1+1", "-3.5", "-", "+1,5e3"]
    layer = make_layer([(10, 60)] * 7, columns={"=2+2": texts}, x=range(7))
    log = Log()
    double(layer, tmp_path / "out.csv", log)
    with (tmp_path / "out.csv").open(encoding="utf-8") as file:
        cells = [row[0] for row in csv.reader(file)]
    assert cells == ["'=2+2", "'=1+1", "'@SUM(A1)", "'-2+3", *texts[3:]]
    assert "apostrophe" in log
    assert values(layer, "=2+2") == texts
    for name, part, formula in [
        ("out.xlsx", "xl/worksheets/sheet1.xml", b"<f>"),
        ("out.ods", "content.xml", b"table:formula"),
    ]:
        double(layer, tmp_path / name)
        with zipfile.ZipFile(tmp_path / name) as book:
            assert formula not in book.read(part)


def test_text_stays_text_in_the_log():
    log = Log()
    double(make_layer(PLACES, x=["1", "2", "<b>shut</b>"]), log=log)
    assert "&lt;b&gt;shut" in log.htmlLog()


SQUARE = "(10 60 {0}, 10.02 60 {0}, 10.02 60.02 {0}, 10 60.02 {0}, 10 60 {0})"


@pytest.mark.parametrize(
    ("kind", "wkt"),
    [
        ("PointZ", "POINT Z (10.01 60.01 500)"),
        ("PointM", "POINT M (10.01 60.01 500)"),
        ("PointZM", "POINT ZM (10.01 60.01 500 7)"),
        ("MultiPoint", "MULTIPOINT ((10 60), (10.02 60.02))"),
        ("MultiPointZM", "MULTIPOINT ZM ((10.01 60.01 5 7))"),
        ("PolygonZM", f"POLYGON ZM ({SQUARE.format('5 7')})"),
        ("PolygonM", f"POLYGON M ({SQUARE.format('7')})"),
        ("CurvePolygon", "CURVEPOLYGON (CIRCULARSTRING (10 60.01, 10.02 60.01, 10 60.01))"),
    ],
)
def test_any_geometry_has_its_place_and_is_carried_on(kind, wkt):
    layer, log = make_layer([wkt, None], kind=kind, x=[1, 2]), Log()
    output = double(layer, log=log)["OUTPUT"]
    carried = [feature.geometry().asWkt() for feature in output.getFeatures()]
    assert carried == [QgsGeometry.fromWkt(wkt).asWkt(), ""]
    assert ("several points" in log) == (kind == "MultiPoint")
    targets = make_layer([(10.01, 60.11)], id=[1])
    found = run("measuredistance", INPUT=layer, TARGETS=targets, PREFIX="to")["OUTPUT"]
    assert values(found, "to_km") == [pytest.approx(11.141, abs=0.002), None]
    if "Point" not in kind:
        inside = make_layer([(10.01, 60.01)], id=[1])
        found = run("measurepoints", INPUT=layer, POINTS=inside, PREFIX="poi")["OUTPUT"]
        assert values(found, "poi_count") == [1, None]


def test_an_area_among_points_stands_for_its_middle(tmp_path):
    ring = [[10, 60], [10.02, 60], [10.02, 60.02], [10, 60.02], [10, 60]]
    shapes = [("Point", [10.01, 60.01]), ("Polygon", [ring])]
    features = [
        {"type": "Feature", "properties": {"x": 1}, "geometry": {"type": kind, "coordinates": xy}}
        for kind, xy in shapes
    ]
    file = tmp_path / "export.geojson"
    file.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    for name in ("out.gpkg", "out.geojson"):
        east = numbers(double(str(file), tmp_path / name)["OUTPUT"], "road_private")
        assert east == pytest.approx([0, 0], abs=1e-3)


def test_an_area_cut_by_the_180th_meridian_is_placed_on_it():
    halves = "((179.99 -17, 180 -17, 180 -17.02, 179.99 -17.02, 179.99 -17))"
    whole = f"MULTIPOLYGON ({halves}, {halves.replace('179', '-179').replace('180', '-180')})"
    near = f"MULTIPOLYGON ({halves})"
    output = double(make_layer([near, whole], kind="MultiPolygon", x=[1, 2]))["OUTPUT"]
    expected = Geod(ellps="WGS84").inv(179.995, -17.01, 180, -17.01)[2]
    assert np.diff(numbers(output, "road_private")) == pytest.approx([expected], rel=1e-3)


def test_a_station_that_was_never_geocoded_has_no_place():
    log = Log()
    layer = make_layer([*PLACES, (0, 0)], x=[1, 2, 3, 4], columns={"name": list("abcd")})
    east = numbers(double(layer, log=log)["OUTPUT"], "road_private")
    assert np.isnan(east).tolist() == [False, False, False, True]
    assert "(0, 0), and count as having no position: d." in log


def test_units_in_a_shapefile_still_carry_their_stations(tmp_path):
    def east(name):
        units = run("thiessenunits", INPUT=make_layer(PLACES, x=[1, 2, 3]), OUTPUT=name)["OUTPUT"]
        return numbers(double(units)["OUTPUT"], "road_private")

    assert east(str(tmp_path / "units.shp")) == pytest.approx(east("TEMPORARY_OUTPUT"), abs=1e-3)


def test_a_table_without_geometry_is_told_how_to_get_one(tmp_path):
    file = tmp_path / "stations.csv"
    file.write_text("lon,lat,x\n10,60,1\n")
    with pytest.raises(QgsProcessingException, match="Import table"):
        double(str(file))


def test_a_destination_may_be_an_expression(tmp_path):
    expression = QgsProperty.fromExpression(f"'{tmp_path.as_posix()}/out' || (1 + 1) || '.gpkg'")
    for given in (expression, QgsProcessingOutputLayerDefinition(expression)):
        assert double(output=given)["OUTPUT"] == str(tmp_path / "out2.gpkg")


def test_a_name_without_an_ending_is_a_geopackage(tmp_path):
    assert double(output=tmp_path / "out")["OUTPUT"] == str(tmp_path / "out.gpkg")


def test_a_table_is_still_found_after_a_layer_joins_its_geopackage(tmp_path):
    file = tmp_path / "out.gpkg"
    assert not opened(bundle(output=file, TABLE=file)["TABLE"]).isSpatial()


def test_a_models_steps_write_to_one_geopackage_in_the_background(tmp_path):
    file, source = tmp_path / "it's 全部.gpkg", QgsProcessingModelChildParameterSource
    project, model = QgsProject(), QgsProcessingModelAlgorithm("model", "")
    stations = project.addMapLayer(make_layer(PLACES, x=[1, 2, 3]))
    quoted = file.as_posix().replace("'", "\\'")
    for radius in (300.0, 500.0):
        for name, tool, given in [
            ("units", "thiessenunits", source.fromStaticValue(stations.id())),
            ("counted", "measurepoints", source.fromChildOutput("units", "OUTPUT")),
        ]:
            step = QgsProcessingModelChildAlgorithm(f"stationlens:{tool}")
            step.setChildId(name)
            step.addParameterSources("INPUT", [given])
            settings = {"RADIUS": radius, "POINTS": stations.id(), "PREFIX": f"p{radius:.0f}"}
            for key, value in settings.items():
                step.addParameterSources(key, [source.fromStaticValue(value)])
            output = QgsProcessingModelOutput(name, name)
            output.setChildId(name)
            output.setChildOutputName("OUTPUT")
            step.setModelOutputs({name: output})
            model.setChildAlgorithm(step)
        model.updateDestinationParameters()
        outputs = {
            parameter.name(): QgsProcessingOutputLayerDefinition(
                f"ogr:dbname='{quoted}' table=\"{parameter.description()}\" (geom)", project
            )
            for parameter in model.destinationParameterDefinitions()
        }
        context, log, loop, ended = context_of(project), Log(), QEventLoop(), []
        task = QgsProcessingAlgRunnerTask(model, outputs, context, log)
        task.executed.connect(lambda ok, _, ended=ended, loop=loop: (ended.append(ok), loop.quit()))
        QgsApplication.taskManager().addTask(task)
        loop.exec()
        assert ended == [True], log
        for layer in list(context.temporaryLayerStore().mapLayers()):
            project.addMapLayer(context.takeResultLayer(layer))
        (counted,) = (v for v in project.mapLayers().values() if v.source().endswith("=counted"))
        assert values(counted, f"p{radius:.0f}_count") == [1, 1, 1]
        assert numbers(counted, "area_km2")[2] == pytest.approx(np.pi * radius**2 / 1e6, rel=0.1)
        assert f"P{radius:.0f} density" in legend(counted)[0]


def test_a_row_of_totals_is_no_station():
    log, columns = Log(), {"name": [*"abc", "Total"], "x": [1, 2, 3, 6]}
    results = double(make_layer([*PLACES, None], columns=columns), log=log)
    assert (results["TOTAL"], values(results["OUTPUT"], "name")) == (12, list("abc"))
    assert "left out: 4 (Total)" in log


@pytest.mark.parametrize("name", ["a b", 'it\'s "车站"'])
def test_a_layer_is_the_same_in_a_new_geopackage_and_in_one_that_exists(tmp_path, name):
    file = tmp_path / "out.gpkg"

    def stored():
        double(rich_layer(), f"{file}|layername={name}")
        table = '"' + name.replace('"', '""') + '"'
        with closing(sqlite3.connect(file)) as database:
            queries = (
                f"PRAGMA table_info({table})",
                f"SELECT * FROM {table}",
                "SELECT column_name, name, mime_type FROM gpkg_data_columns ORDER BY 1",
                "SELECT srs_id, min_x, max_y FROM gpkg_contents WHERE data_type = 'features'",
            )
            return [database.execute(query).fetchall() for query in queries]

    new = stored()
    assert stored() == new


def test_a_row_of_totals_under_another_programs_coefficients_is_not_masked():
    t = [-5.0, 1.0, 4.0, 6.0, 2.0]
    columns = {"id": [*"abcde", "Total"], "beta_a": [*t, 8.0], "t_a": [*t, 8.0]}
    masked = run("masksignificance", INPUT=make_layer(columns=columns))["OUTPUT"]
    assert values(masked, "id") == list("abcde")
