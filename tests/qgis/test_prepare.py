import csv

import numpy as np
import pytest
from pyproj import Geod
from qgis.core import QgsProcessingException, QgsVectorLayer
from qgis.PyQt.QtCore import QDate

from stationlens.tests.support import Log, legend, make_layer, numbers, opened, run, values

GEOD = Geod(ellps="WGS84")


def vertices(layer):
    return np.array(
        [(v.x(), v.y()) for f in opened(layer).getFeatures() for v in f.geometry().vertices()]
    )


def points_from(path, lon, lat, keep=lambda row: True):
    with path.open(encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file) if row[lon] and keep(row)]
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    return make_layer([(row[lon], row[lat]) for row in rows], columns=columns)


def test_conversion_brings_the_two_beijing_lists_together(data):
    amap = points_from(data / "beijing/stations_by_line_gcj02.csv", "lon", "lat")
    osm = points_from(
        data / "beijing/stops_wgs84.txt",
        "stop_lon",
        "stop_lat",
        lambda r: r["location_type"] == "1",
    )
    truth = dict(zip(values(osm, "stop_name"), vertices(osm), strict=True))

    def median_gap(layer):
        pairs = zip(values(layer, "name"), vertices(layer), strict=True)
        return np.median([GEOD.inv(*xy, *truth[name])[2] for name, xy in pairs if name in truth])

    assert median_gap(amap) > 500
    assert median_gap(run("convertdatum", INPUT=amap, FROM=1, TO=0)["OUTPUT"]) < 30


@pytest.mark.parametrize(
    ("kind", "wkt"),
    [
        ("PointZM", "PointZM (116.4 39.9 5 6)"),
        ("MultiLineStringZ", "MultiLineStringZ ((116.4 39.9 1, 116 40 2),(116 39 3, 117 40 4))"),
        ("Polygon", "Polygon ((116.4 39.9, 117 39, 117 41, 116.4 39.9),(116.8 39.9, 116.9 39.9, "
         "116.9 40, 116.8 39.9))"),
        ("CompoundCurve", "CompoundCurve ((116.4 39.9, 116.5 39.9),CircularString (116.5 39.9, "
         "116.6 40, 116.7 39.9))"),
    ],
)  # fmt: skip
def test_any_geometry_converts_and_comes_back(kind, wkt):
    layer = make_layer([None, wkt], kind=kind, label=["none", "some"])
    before = [feature.geometry().asWkt(6) for feature in layer.getFeatures()]
    baidu = run("convertdatum", INPUT=layer, FROM=0, TO=2)["OUTPUT"]
    shifts = GEOD.inv(*vertices(layer).T, *vertices(baidu).T)[2]
    assert ((shifts > 1000) & (shifts < 1600)).all()
    back = run("convertdatum", INPUT=baidu, FROM=2, TO=0)["OUTPUT"]
    assert [feature.geometry().asWkt(6) for feature in back.getFeatures()] == before
    assert values(back, "label") == ["none", "some"]


def test_conversion_keeps_the_crs_moves_a_units_station_and_leaves_paris_alone():
    lonlat = [(116.4, 39.9), (2.35, 48.85)]
    expected = vertices(run("convertdatum", INPUT=make_layer(lonlat))["OUTPUT"])

    def mercator(places):
        lon, lat = np.radians(places).T
        return 6378137 * np.column_stack([lon, np.arcsinh(np.tan(lat))])

    lon, lat = zip(*lonlat, strict=True)
    layer, log = make_layer(mercator(lonlat), "EPSG:3857", station_lon=lon, station_lat=lat), Log()
    output = run("convertdatum", log, INPUT=layer)["OUTPUT"]
    assert vertices(output) == pytest.approx(mercator(expected), abs=0.01)
    assert numbers(output, "station_lon") == pytest.approx(expected[:, 0], abs=1e-9)
    assert expected[1].tolist() == [2.35, 48.85]
    assert "1 of 2 vertices lie outside China" in log


def test_chicagos_platforms_give_143_stations(data, tmp_path):
    package = data / "chicago/chicago.gpkg"
    output = run(
        "mergestations",
        INPUT=f"{package}|layername=platforms",
        ID_FIELD="station_id",
        OUTPUT=str(tmp_path / "stations.gpkg"),
    )["OUTPUT"]
    stations = QgsVectorLayer(f"{package}|layername=stations")
    assert sorted(values(output, "station_id")) == sorted(values(stations, "station_id"))
    assert len(values(output, "station_id")) == 143


def test_merging_sums_counts_and_never_passes_one_rows_number_off_as_the_stations():
    layer = make_layer(
        [(0, 0), (0.002, 0), (0.001, 0), None],
        name="platforms",
        columns={"name": ["Elm", "elm station", "Oak", "Ash"]},
        line=["1", "2", "2", "3"],
        entries=["10", "5", "7", "1"],
        exits=["9", "6", "7", "1"],
        zone=[4, 4, 5, 6],
    )
    entrances, log = make_layer([(0, 0.0005), (0.0021, 0), (0.5, 0)]), Log()
    output = run(
        "mergestations", log, INPUT=layer, NAME_FIELD="name", LINE_FIELD="line",
        SUM_FIELDS=["entries"], ENTRANCES=entrances,
    )["OUTPUT"]  # fmt: skip
    expected = {
        "name": ["Elm", "Oak", "Ash"], "entries": [15, 7, 1], "exits": [None, "7", "1"],
        "zone": [4, 5, 6], "n_lines": [2, 1, 1], "n_exits": [2, 0, 0], "lines": ["1, 2", "2", "3"],
    }  # fmt: skip
    assert {field: values(output, field) for field in expected} == expected
    assert "no position: Ash" in log
    assert "1 of 3 entrances" in log
    assert values(layer, "exits") == ["9", "6", "7", "1"]
    assert values(run("mergestations", INPUT=output, NAME_FIELD="name")["OUTPUT"], "n_lines") == [
        2,
        1,
        1,
    ]


def test_merging_loses_no_multipoint_height_or_empty_row():
    shapes = ["MultiPointZ (1 50 9)", "MultiPointZ (1 50 -20)", "MultiPointZ (2 50 0, 2.002 50 0)"]
    layer, log = make_layer([*shapes, None], kind="MultiPointZ", station=[*"AABC"]), Log()
    output = run("mergestations", log, INPUT=layer, NAME_FIELD="station")["OUTPUT"]
    assert values(output, "station") == [*"ABC"]
    assert [f.geometry().asWkt(3) for f in output.getFeatures()] == [
        "Point (1 50)", "Point (2.001 50)", "",
    ]  # fmt: skip
    assert "placed at their middle: B" in log
    assert "no position: C" in log


def import_feed(feed, **parameters):
    outputs = dict.fromkeys(["STATIONS", "ENTRANCES", "BUS_STOPS", "LINES"], "TEMPORARY_OUTPUT")
    return run("importgtfs", FEED=str(feed), **{**outputs, **parameters})


def test_a_feed_becomes_styled_layers_of_one_geopackage(data, tmp_path):
    names = ["STATIONS", "ENTRANCES", "BUS_STOPS", "LINES"]
    outputs = {name: f"{tmp_path}/feed.gpkg|layername={name.lower()}" for name in names}
    results = import_feed(data / "sao_paulo/spo.zip", **outputs)
    assert [opened(results[name]).featureCount() for name in names] == [166, 0, 466, 13]
    assert "METRÔ L1" in legend(results["LINES"])
    assert opened(results["ENTRANCES"]).isSpatial()


@pytest.mark.parametrize("date", ["2019-05-04", "20190504", "2019/5/4", QDate(2019, 5, 4)])
def test_dates_as_people_give_them(data, date):
    assert import_feed(data / "sao_paulo/spo.zip", DATE=date)["DATE_USED"] == "2019-05-04"


def test_an_ambiguous_date_is_refused(data):
    with pytest.raises(QgsProcessingException, match="year first"):
        import_feed(data / "sao_paulo/spo.zip", DATE="04/05/2019")
