import subprocess
import sys

import geopandas
import numpy as np
import pytest
import shapely
from pyproj import Transformer
from qgis.core import (
    QgsField,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QMetaType

from stationlens.core.space.datum import convert
from stationlens.processing.framework import scanning
from stationlens.tests.ground_truth import DATE_LINE, OSLO, lonlat, on_earth
from stationlens.tests.support import Log, legend, make_layer, numbers, opened, run, values

UTM = "EPSG:32632"
CENTRE = np.array([500_000, 6_650_000])
SCALE = 0.9996


def layer_of(shapes, crs, kind, origin=OSLO, **fields):
    """Shapes given in metres from an origin."""
    shapes = geopandas.GeoSeries(on_earth(shapes, origin), crs=4326).to_crs(crs)
    return make_layer(list(shapes), crs, kind, **fields)


def buffer(radius=1000):
    return run("stationbuffers", INPUT=make_layer([CENTRE], UTM), RADIUS=radius)["OUTPUT"]


@pytest.mark.parametrize(
    ("origin", "crs"),
    [
        (OSLO, "EPSG:4326"),
        (OSLO, "EPSG:3857"),
        ((-149.9, 60), "EPSG:2964"),
        (DATE_LINE, "EPSG:4326"),
        (DATE_LINE, "EPSG:32760"),
    ],
)
def test_results_are_on_the_ground_in_any_crs(origin, crs):
    stations = layer_of(shapely.points([(0, 0), (9000, 0)]), crs, "Point", origin)
    units = run("thiessenunits", INPUT=stations)["OUTPUT"]
    road = shapely.segmentize(shapely.LineString([(0, -5000), (0, 5000)]), 500)
    tract = shapely.segmentize(shapely.box(-2500, -2500, 2500, 2500), 500)
    result = run(
        "builtenvironment",
        INPUT=units,
        POPULATION=layer_of([tract], crs, "Polygon", origin, people=[25_000]),
        POPULATION_FIELD="people",
        ROADS=layer_of([road], crs, "LineString", origin),
        BUS_STOPS=layer_of(shapely.points([(300, 400), (-1990, 0)]), crs, "Point", origin),
        CBD_POINT="{},{} [EPSG:4326]".format(*lonlat([(4000, 0)], origin)[0]),
    )["OUTPUT"]
    assert result.crs() == stations.crs()
    expected = {
        "area_km2": [12.566, 12.566],
        "pop_density": [1000, np.nan],
        "road_km": [4, 0],
        "bus_count": [2, 0],
        "bus_km": [0.5, np.hypot(8.7, 0.4)],
        "cbd_km": [4, 5],
    }
    for field, truth in expected.items():
        assert numbers(result, field) == pytest.approx(truth, rel=2e-4, nan_ok=True), field


def test_a_long_straight_line_in_a_projection_stays_straight():
    ends = CENTRE + np.array([(-30_000, 800), (30_000, 800)])
    lines = make_layer([shapely.LineString(ends)], UTM, "LineString")
    result = run("measurelines", INPUT=buffer(), LINES=lines, PREFIX="x")["OUTPUT"]
    chord = 2 * np.sqrt(1 - (0.8 / SCALE) ** 2)
    assert numbers(result, "x_km") == pytest.approx([chord], rel=5e-4)


def test_curves_are_followed_and_broken_lines_are_left_out_and_counted():
    x, y = CENTRE
    arc = f"CIRCULARSTRING ({x - 500} {y}, {x} {y + 500}, {x + 500} {y})"
    broken = [f"LINESTRING ({x} {y})", f"LINESTRING ({x} {y}, nan nan, {x} {y + 9})", None]
    log, lines = Log(), make_layer([arc, *broken], UTM, "CompoundCurve")
    result = run("measurelines", log, INPUT=buffer(), LINES=lines, PREFIX="x")["OUTPUT"]
    assert numbers(result, "x_km") == pytest.approx([np.pi / 2 / SCALE], rel=1e-4)
    assert "Left out 3" in log


@pytest.mark.parametrize("tool", ["stationbuffers", "thiessenunits"])
def test_no_row_vanishes_and_the_doubtful_are_named(tool):
    shapes = ["MULTIPOINT Z (10 60 5)"] * 2 + [None, "MULTIPOINT Z (11 60 0, 11.002 60 0)"]
    stations = make_layer(shapes, kind="MultiPointZ", columns={"name": ["A1", "A2", "Lost", "Two"]})
    log = Log()
    units = run(tool, log, INPUT=stations, RADIUS=1000)["OUTPUT"]
    assert values(units, "name") == ["A1", "A2", "Lost", "Two"]
    assert numbers(units, "area_km2") == pytest.approx([np.pi, np.pi, np.nan, np.pi], nan_ok=True)
    assert "A1, A2" in log and "Lost" in log and "Two" in log
    assert legend(units)
    counted = run("measurepoints", INPUT=units, POINTS=stations, PREFIX="x")["OUTPUT"]
    assert values(counted, "x_count") == [2, 2, None, 2]


def test_points_on_the_edges_of_saved_units_count_once(tmp_path):
    stations = make_layer(CENTRE + np.array([(-500, 0), (500, 0)]), UTM)
    units = run("thiessenunits", INPUT=stations, OUTPUT=str(tmp_path / "units.gpkg"))["OUTPUT"]
    points = make_layer(CENTRE + np.array([(0, y) for y in range(-1900, 1901, 19)]), UTM)
    counted = run("measurepoints", INPUT=units, POINTS=points, PREFIX="x")["OUTPUT"]
    assert numbers(counted, "x_count").sum() == points.featureCount()


def test_distance_is_from_the_station_and_not_the_centroid():
    stations = make_layer(CENTRE + np.array([(0, 0), (200, 0)]), UTM)
    units = run("thiessenunits", INPUT=stations)["OUTPUT"]
    point = f"{CENTRE[0] + 1000},{CENTRE[1]}"
    for layer in (units, stations):
        result = run("measuredistance", INPUT=layer, POINT=point, PREFIX="x")["OUTPUT"]
        assert numbers(result, "x_km") == pytest.approx(np.array([1, 0.8]) / SCALE)


def test_a_shifted_datum_is_corrected():
    true = np.array([[116.4, 39.9]])
    units = run("stationbuffers", INPUT=make_layer(true), RADIUS=50)["OUTPUT"]
    points = make_layer(convert(true, "wgs84", "gcj02"))
    result = run("builtenvironment", INPUT=units, BUS_STOPS=points, BUS_STOPS_DATUM=1)["OUTPUT"]
    assert numbers(result, "bus_km") < 1e-4
    with pytest.raises(QgsProcessingException, match="touches none"):
        run("builtenvironment", INPUT=units, BUS_STOPS=points)


def test_a_rerun_replaces_its_fields_and_drops_its_old_groups():
    points = make_layer([CENTRE] * 3, UTM, kind_of=["a", "b", "b"])
    options = {"POINTS": points, "PREFIX": "x", "CATEGORY_FIELD": "kind_of"}
    first = run("measurepoints", INPUT=buffer(), **options)["OUTPUT"]
    second = run("measurepoints", INPUT=first, GROUPS=["b", "g"], **options)["OUTPUT"]
    assert second.fields().names()[3:] == [
        "x_count",
        "x_density",
        "x_g_density",
        "x_g_share",
        "x_mix",
        "x_cover",
    ]
    assert numbers(second, "x_g_share") == pytest.approx([2 / 3])


@pytest.fixture(params=["gpkg", "fgb", "shp"])
def saved_points(request, tmp_path):
    path = tmp_path / f"points.{request.param}"
    fields = {"kind": ["餐饮", None, "bar", "bar"], "jobs": [1, 10, None, 1000]}
    geopandas.GeoDataFrame(fields, geometry=shapely.points([CENTRE] * 4), crs=UTM).to_file(path)
    layer = QgsProject.instance().addMapLayer(QgsVectorLayer(str(path), "points"))
    yield layer
    layer.rollBack()
    QgsProject.instance().removeMapLayer(layer)


def jobs_in(points, field="jobs"):
    options = {"PREFIX": "x", "WEIGHT_FIELD": field, "CATEGORY_FIELD": "kind"}
    return run("measurepoints", INPUT=buffer(), POINTS=points, **options)["OUTPUT"]


def test_files_are_read_whole_with_their_nulls(saved_points, monkeypatch):
    monkeypatch.delattr(scanning, "_from_qgis")
    for given in (saved_points, QgsProcessingFeatureSourceDefinition(saved_points.id())):
        result = jobs_in(given)
        shares = [values(result, f"x_{group}_share")[0] for group in ("餐饮", "unknown", "bar")]
        assert shares == pytest.approx(np.array([1, 10, 1000]) / 1011)


@pytest.mark.parametrize("declared", [True, False])
def test_a_shapefile_is_read_in_the_layers_encoding(declared, tmp_path):
    path, fields = tmp_path / "points.shp", {"kind": ["FOOD"], "jobs": [1], "NAME": ["a"]}
    geopandas.GeoDataFrame(fields, geometry=shapely.points([CENTRE]), crs=UTM).to_file(path)
    table = path.with_suffix(".dbf")
    for word, chinese in ((b"FOOD", "餐饮"), (b"NAME", "名称")):
        table.write_bytes(table.read_bytes().replace(word, chinese.encode("gbk")))
    path.with_suffix(".cpg").write_text("GBK")
    if not declared:
        path.with_suffix(".cpg").unlink()
    layer = QgsVectorLayer(str(path))
    if not declared:
        layer.setProviderEncoding("UTF-8")
        assert values(jobs_in(layer), "x_count") == [1]
        layer.setProviderEncoding("GBK")
    assert values(jobs_in(layer), "x_餐饮_share") == [1]


def test_selections_filters_edits_and_virtual_fields_are_honoured(saved_points):
    def total(points, field="jobs"):
        return values(jobs_in(points, field), "x_count")[0]

    saved_points.selectByExpression("jobs < 100")
    assert total(QgsProcessingFeatureSourceDefinition(saved_points.id(), True)) == 11
    filtered = QgsProcessingFeatureSourceDefinition(saved_points.id(), filterExpression="jobs > 1")
    assert total(filtered) == 1010
    saved_points.addExpressionField("jobs * 2", QgsField("twice", QMetaType.Type.Double))
    assert total(saved_points, "twice") == 2022
    saved_points.setSubsetString("jobs = 10")
    assert total(saved_points) == 10
    saved_points.setSubsetString("")
    if saved_points.startEditing():
        saved_points.deleteFeatures([f.id() for f in saved_points.getFeatures("jobs = 1")])
        assert total(saved_points) == 1010


def test_walksheds_feed_the_measures(tmp_path):
    ticks = np.arange(-1500, 1501, 100)
    lines = [shapely.LineString([(t, u) for u in ticks]) for t in ticks]
    lines += [shapely.LineString([(u, t) for u in ticks]) for t in ticks]
    streets = layer_of(lines, "EPSG:3857", "LineString")
    stations = layer_of(shapely.points([(600, 0), (9000, 0)]), UTM, "Point", code=[7, 8])
    entrances = layer_of(shapely.points([(0, 0)]), "EPSG:4326", "Point", parent=["7"])
    log = Log()
    sheds = run(
        "walksheds",
        log,
        INPUT=stations,
        NETWORK=streets,
        ENTRANCES=entrances,
        ID_FIELD="code",
        ENTRANCE_ID_FIELD="parent",
        OUTPUT=str(tmp_path / "sheds.gpkg"),
    )["OUTPUT"]
    assert "row 2" in log and legend(sheds)
    centre = next(opened(sheds).getFeatures()).geometry().centroid().asPoint()
    expected = Transformer.from_crs(4326, UTM, always_xy=True).transform(*OSLO)
    assert (centre.x(), centre.y()) == pytest.approx(expected, abs=2)
    result = run("measurelines", INPUT=sheds, LINES=streets, PREFIX="x")["OUTPUT"]
    assert numbers(result, "area_km2") == pytest.approx([1.28, np.nan], rel=0.005, nan_ok=True)
    assert numbers(result, "x_density") == pytest.approx([20, np.nan], rel=0.01, nan_ok=True)


def test_a_map_layers_point_that_may_mark_thousands_is_not_read_as_a_decimal():
    units = run("stationbuffers", INPUT=make_layer([CENTRE], UTM))["OUTPUT"]
    homes = make_layer([CENTRE, CENTRE + 9], UTM, people=["12.345", "950"], size=["2,5", "3,25"])
    with pytest.raises(QgsProcessingException, match=r"mark in 12\.345"):
        run("measurepoints", INPUT=units, POINTS=homes, WEIGHT_FIELD="people")


@pytest.mark.parametrize("tool", ["ols", "gwr"])
def test_measured_variables_give_the_same_coefficients_in_degrees_mercator_and_feet(tool):
    random, origin = np.random.default_rng(0), (-149.9, 60)
    places, shops = (shapely.points(random.uniform(-4000, 4000, (n, 2))) for n in (40, 600))
    riders = random.normal(size=40)

    def slopes(crs):
        units = run("thiessenunits", INPUT=layer_of(places, crs, "Point", origin, y=riders))
        points = layer_of(shops, crs, "Point", origin)
        units = run("measurepoints", INPUT=units["OUTPUT"], POINTS=points)["OUTPUT"]
        fit = run(tool, INPUT=units, DEPENDENT="y", EXPLANATORY=["poi_density"], REPORT=None)
        return numbers(fit["OUTPUT"], "beta_poi_density" if tool == "gwr" else "predicted")

    expected = slopes("EPSG:4326")
    for crs in ("EPSG:3857", "EPSG:2964"):
        # Models take the distances of a projection that is true to 1%, as this one in feet is.
        assert slopes(crs) == pytest.approx(expected, abs=5e-3 if tool == "gwr" else 1e-5)


def test_a_shapefile_keeps_groups_with_like_names_apart(tmp_path):
    ends = CENTRE + np.array([[(0, 0), (300, 0)], [(0, 9), (0, 609)]])
    roads = make_layer(shapely.linestrings(ends), UTM, "LineString", use=["primary", "private"])
    log, path = Log(), str(tmp_path / "units.shp")
    run("measurelines", log, INPUT=buffer(), LINES=roads, CATEGORY_FIELD="use", OUTPUT=path)
    short = opened(path).fields().names()[-3:-1]
    km = [values(path, name)[0] * np.pi * SCALE for name in short]
    assert km == pytest.approx([0.3, 0.6], rel=1e-4)
    assert all(name in log for name in short)


def test_a_small_study_of_variables_does_without_scipy():
    modules = "space.buffers", "measures.lines", "measures.distance", "measures.rasters"
    script = "".join(f"import stationlens.core.{name}\n" for name in modules)
    script += (
        "import numpy; from stationlens.core.measures.coverage import Coverage, PointIndex\n"
        "sites = numpy.random.default_rng(0).normal(0, 0.04, (20_000, 2))\n"
        "Coverage(PointIndex(sites, 0.001)).reaches(3 * sites[:100])\n"
    )
    script += "import sys; sys.exit('scipy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_several_poi_layers_are_counted_together_under_readable_labels(tmp_path):
    shops = make_layer([CENTRE + 1, CENTRE + 2], UTM, name="shops", kind_of=["food", "books"])
    schools = tmp_path / "schools.gpkg"
    yards = shapely.buffer(shapely.points([CENTRE + 50, CENTRE + 99, CENTRE + 5000]), 9)
    geopandas.GeoSeries(yards, crs=UTM).to_crs(3857).to_file(schools)
    given = {"INPUT": buffer(), "POIS": shops, "MORE_POIS": [str(schools)]}
    layer = run("builtenvironment", **given, POI_CATEGORY="kind_of")["OUTPUT"]
    assert values(layer, "poi_count") == [4]
    assert values(layer, "poi_schools_share") == [0.5]
    assert layer.attributeAliases()["poi_food_density"] == "Food POI density (places per km²)"
    assert values(run("builtenvironment", **given)["OUTPUT"], "poi_shops_share") == [0.5]
    with pytest.raises(QgsProcessingException):
        run("builtenvironment", **given | {"MORE_POIS": [str(tmp_path / "gone.gpkg")]})


def test_lines_read_from_their_bytes_are_those_that_shapely_reads():
    from stationlens.core.space.paths import Paths
    from stationlens.processing.read.positions import flat_lines

    texts = [
        "LINESTRING (0 0, 1 1, 2 0)", None, "MULTILINESTRING ((2 0, 3 3))", "LINESTRING EMPTY",
        "MULTILINESTRING ((5 5, 6 6), (7 7, 8 9))", "LINESTRING Z (1 1 9, 4 4 9)", "POINT (1 1)",
        "LINESTRING (9 9, 8 7)",
    ]  # fmt: skip
    shapes = shapely.from_wkt(texts)
    wkb = [*shapely.to_wkb(shapes[:-1], flavor="iso"), shapely.to_wkb(shapes[-1], byte_order=0)]

    def listed(paths):
        ends = paths.points[paths.start].tolist(), paths.points[paths.end].tolist()
        return sorted(zip(paths.rows.tolist(), *ends, strict=True))

    assert listed(Paths.through(*flat_lines(wkb), len(wkb))) == listed(Paths.of(shapes))
    assert len(Paths.of(shapes)) == 7


def test_an_extract_without_bike_lanes_is_measured_all_the_same():
    log, stops = Log(), make_layer([(10, 50)])
    units, lanes = run("stationbuffers", INPUT=stops)["OUTPUT"], make_layer([], kind="LineString")
    result = run("builtenvironment", log, INPUT=units, BUS_STOPS=stops, BIKE_LANES=lanes)
    assert numbers(result["OUTPUT"], "bus_count") == [1] and "is left out" in log
