import numpy as np
import pytest
from qgis.core import Qgis, QgsProcessingException

from stationlens.processing.algorithms.prepare import import_osm
from stationlens.processing.write import bulk
from stationlens.tests.support import Log, make_layer, numbers, opened, run, values

STATIONS = "name,code,lng,lat,entries\n莘庄,0111,121.38,31.11,50\n外环路,0112,121.39,31.12,\n"


def imported(tmp_path, text, log=None, encoding="UTF-8", **options):
    path = tmp_path / "table.csv"
    path.write_bytes(text.encode(encoding))
    output = str(tmp_path / "points.gpkg")
    return run("importtable", log, TABLE=str(path), ENCODING=encoding, OUTPUT=output, **options)[
        "OUTPUT"
    ]


def points(layer):
    shapes = [feature.geometry() for feature in opened(layer).getFeatures()]
    return [None if shape.isEmpty() else tuple(shape.asPoint()) for shape in shapes]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (STATIONS, "UTF-8"),
        (STATIONS.replace("lng,lat", "经度,纬度"), "GBK"),
        ("Stations of line 1\n\n" + STATIONS.replace(",", ";").replace(".", ","), "UTF-16"),
        (STATIONS.replace("lng,lat", "stop_lon,stop_lat"), "UTF-8"),
    ],
)
def test_a_table_gives_the_same_points_however_it_was_saved(tmp_path, text, encoding):
    layer = imported(tmp_path, text, encoding=encoding)
    assert points(layer) == [(121.38, 31.11), (121.39, 31.12)]
    assert values(layer, "name") == ["莘庄", "外环路"]
    assert values(layer, "code") == ["0111", "0112"]
    assert values(layer, "entries") == [50, None]


def test_a_header_may_hold_years_and_clashing_names(tmp_path):
    layer = imported(tmp_path, "fid,x,y,2019,n,N\n7,2.3,48.8,5,1,2\n7,2.4,48.9,6,3,4\n")
    assert opened(layer).fields().names() == ["fid", "fid_1", "x", "y", "2019", "n", "N_6"]
    assert values(layer, "2019") == [5, 6]


@pytest.mark.parametrize(
    ("cell", "order", "point"),
    [
        ("(41.85, -87.74)", 0, (-87.74, 41.85)),
        ("121.38,31.11", 0, (121.38, 31.11)),
        ("POINT (-0.12 51.5)", 0, (-0.12, 51.5)),
        ("51.5, -0.12", 2, (-0.12, 51.5)),
    ],
)
def test_one_column_may_hold_both_coordinates(tmp_path, cell, order, point):
    assert points(imported(tmp_path, f'id,location\n1,"{cell}"\n', ORDER=order)) == [point]


def test_projected_coordinates_keep_their_crs(tmp_path):
    layer = imported(tmp_path, "e,n\n350000,3450000\n", COORDINATES="e,n", CRS="EPSG:32651")
    assert opened(layer).crs().authid() == "EPSG:32651"
    assert points(layer)[0] == pytest.approx((350000, 3450000), abs=1e-3)


def test_rows_without_a_position_stay_and_broken_rows_are_counted(tmp_path):
    log = Log()
    layer = imported(tmp_path, STATIONS + "a,1,,,1\nb,2,0,0,1\nc,3\n", log)
    assert points(layer)[2:] == [None, None]
    assert "2 rows have no position" in log
    assert "Dropped: 1 (Too few or too many columns)" in log


def test_a_file_without_coordinates_is_a_plain_table(tmp_path):
    layer = imported(tmp_path, "站名,客流\n莘庄,1.5\n", encoding="GBK")
    assert opened(layer).wkbType() == Qgis.WkbType.NoGeometry
    assert values(layer, "客流") == [1.5]


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ('id,location\n1,"51.5, -0.12"\n', {}, "could be the latitude"),
        ("lon_gcj,lat_gcj,lon_wgs,lat_wgs\n121,31,121,31\n", {}, "Several columns"),
        (STATIONS, {"COORDINATES": "lat,lng"}, "longitude or x is named first"),
        ("x,y\n350000,3450000\n", {}, "Check the CRS"),
        (STATIONS, {"COORDINATES": "name"}, "No row has a position"),
        ("lon,lat\n", {}, "no rows of data"),
        ("", {}, "no rows of data"),
    ],
)
def test_doubtful_coordinates_are_refused(tmp_path, text, options, cause):
    with pytest.raises(QgsProcessingException, match=cause):
        imported(tmp_path, text, **options)


def joined(names, entries, log=None, **options):
    places = [(121.0 + 0.1 * step, 31.0) for step in range(5)]
    stations = make_layer(places, name_zh=["莘庄", "三林", "三林东", "Western", "Western"])
    table = make_layer(station=names, entries=entries)
    result = run(
        "jointable", log, INPUT=stations, NAME_FIELD="name_zh", TABLE=table,
        TABLE_NAME_FIELD="station", FIELDS="entries", **options,
    )  # fmt: skip
    return values(result["OUTPUT"], "entries")


def test_a_join_accounts_for_every_row_and_invents_no_value():
    log = Log()
    names = ["三林站", "1号线莘庄", "三林东路", "Western", None]
    assert joined(names, ["1,200", "3,400.5", "5", "6", "7"], log) == [
        3400.5,
        1200,
        None,
        None,
        None,
    ]
    assert "2 of the table's 5 rows matched 2 of 5 stations" in log
    assert "三林东路 (三林东?)" in log
    assert "several distant stations, so its rows go to none: Western" in log
    assert "1 rows of the table have no name" in log
    assert joined(["三林东路"], [5], ALIASES=["三林东路", "三林东"])[2] == 5


def test_repeated_rows_are_combined_only_as_asked():
    table = ["1号线莘庄", "5号线莘庄", "三林", "三林"], [10, 30, 1, None]
    with pytest.raises(QgsProcessingException, match="several rows in the table: 莘庄, 三林"):
        joined(*table)
    assert joined(*table, REPEATS=1)[:2] == [40, None]
    assert joined(*table, REPEATS=2)[:2] == [20, None]


def test_a_row_of_totals_is_joined_to_no_station():
    log = Log()
    assert joined(["莘庄", "三林", "合计"], [1, 2, 3], log) == [1, 2, None, None, None]
    assert "left out: 3 (合计)" in log


def test_a_join_that_matches_nothing_is_refused():
    with pytest.raises(QgsProcessingException, match="No name in the table matches"):
        joined(["Xinzhuang"], [1])


OSM_LAYERS = [
    "STREETS",
    "BIKE_LANES",
    "POIS",
    "PARKING",
    "BUS_STOPS",
    "STATIONS",
    "ENTRANCES",
    "LAND_USE",
    "WATER",
]


@pytest.fixture
def extract(tmp_path):
    """A synthetic OpenStreetMap file. Nodes 1 to 4 are a square."""

    def tagged(tags):
        pairs = (tag.split("=") for tag in tags.split())
        return "".join(f'<tag k="{key}" v="{value}"/>' for key, value in pairs)

    corners = [(10, 50, ""), (10.002, 50, ""), (10.002, 50.002, ""), (10, 50.002, "")]
    places = ["amenity=cafe", "amenity=bench", "shop=tea", "office=lawyer", "highway=bus_stop"]
    places += ["railway=subway_entrance", "railway=station station=subway name=Süd"]
    nodes = [*corners, *((10.001, 50.001, tags) for tags in places), (10.1, 50, "amenity=bank")]
    square = 1, 2, 3, 4, 1
    ways = [
        ((1, 2), "highway=primary bridge=yes layer=1 cycleway:right=lane"),
        ((2, 3), "highway=proposed"),
        ((3, 4), "railway=rail"),
        (square, "highway=residential cycleway=shared_lane"),
        (square, "amenity=parking"),
        (square, "landuse=retail"),
        (square, "natural=water"),
        (square, "leisure=swimming_pool access=private"),
    ]
    parts = [
        f'<node id="{n}" lon="{lon}" lat="{lat}">{tagged(tags)}</node>'
        for n, (lon, lat, tags) in enumerate(nodes, start=1)
    ]
    for n, (members, tags) in enumerate(ways, start=1):
        references = "".join(f'<nd ref="{member}"/>' for member in members)
        parts.append(f'<way id="{n}">{references}{tagged(tags)}</way>')
    path = tmp_path / "城 市.osm"
    path.write_text(f'<?xml version="1.0"?>\n<osm version="0.6">{"".join(parts)}</osm>', "utf-8")
    return path


def test_an_extract_is_sorted_into_layers_by_its_tags(extract):
    found = run("importosm", FILE=str(extract), **dict.fromkeys(OSM_LAYERS, "TEMPORARY_OUTPUT"))
    assert values(found["STREETS"], "highway") == ["primary", "residential"]
    assert values(found["STREETS"], "bridge") == ["yes", None]
    assert {name: values(found[name], "category") for name in OSM_LAYERS[1:]} == {
        "BIKE_LANES": ["lane"],
        "POIS": ["cafe", "tea_shop", "office", "bank", "parking"],
        "PARKING": ["parking"],
        "BUS_STOPS": ["bus_stop"],
        "STATIONS": ["subway"],
        "ENTRANCES": ["subway_entrance"],
        "LAND_USE": ["retail"],
        "WATER": ["water"],
    }
    assert values(found["STATIONS"], "name") == ["Süd"]
    assert points(found["PARKING"])[0] == pytest.approx((10.001, 50.001))


@pytest.mark.parametrize(("margin", "has_bank"), [(7000, False), (7300, True)])
def test_only_the_surroundings_of_the_stations_are_kept(extract, margin, has_bank):
    around = make_layer([(10, 50)])
    found = run(
        "importosm", FILE=str(extract), AROUND=around, MARGIN=margin, POIS="TEMPORARY_OUTPUT"
    )
    assert ("bank" in values(found["POIS"], "category")) == has_bank


def test_a_countrys_file_needs_a_region(extract, monkeypatch):
    monkeypatch.setattr(import_osm, "MOST_MEGABYTES", 0)
    options = {"FILE": str(extract), "POIS": "TEMPORARY_OUTPUT"}
    for around in (None, make_layer([(10, 50), (16, 50)])):
        with pytest.raises(QgsProcessingException, match="too much to keep whole"):
            run("importosm", AROUND=around, **options)
    assert len(run("importosm", AROUND=make_layer([(10, 50)]), **options)["POIS"]) == 4


def test_an_extract_that_was_cut_short_is_refused(extract):
    extract.write_bytes(extract.read_bytes()[:-100])
    with pytest.raises(QgsProcessingException, match="may be incomplete"):
        run("importosm", FILE=str(extract), STREETS="TEMPORARY_OUTPUT")


def test_units_beyond_a_population_grid_have_no_value_rather_than_none_living_there():
    cells = [(10 + x / 1000, 50 + y / 1000) for x in range(40) for y in range(40)]
    grid, log = make_layer(cells, people=np.ones(len(cells))), Log()
    stations = make_layer([(10.02, 50.02), (10.002, 50.02), (9.998, 50.02), (9.9, 50.02)])
    units = run("stationbuffers", INPUT=stations, RADIUS=500)["OUTPUT"]
    layers = {"INPUT": units, "POPULATION": grid, "POPULATION_FIELD": "people", "POIS": grid}
    measured = run("builtenvironment", log, **layers)["OUTPUT"]
    assert np.isnan(numbers(measured, "pop_density")).tolist() == [False, False, True, True]
    densities = numbers(measured, "poi_density")
    assert densities == pytest.approx(numbers(measured, "poi_count") / (np.pi / 4), nan_ok=True)
    assert np.isnan(densities[3]) and "stops within 1 units" in log
    assert "does not cover 2 stations" in log
    assert (
        values(run("builtenvironment", ABSENT_IS_ZERO=True, **layers)["OUTPUT"], "poi_count")[3]
        == 0
    )
    complete = run("builtenvironment", DENSITY_ABSENT_IS_ZERO=True, **layers)["OUTPUT"]
    assert values(complete, "pop_density")[3] == 0


def test_a_point_that_may_mark_thousands_is_not_read_as_a_decimal(tmp_path):
    text = "name;lon;lat;entries\nA;121,38;31,11;12.766\nB;121,39;31,12;950\n"
    assert values(imported(tmp_path, text), "entries") == [12_766, 950]


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:4490", None])
def test_a_large_table_is_written_by_columns_to_the_same_layer(tmp_path, monkeypatch, crs):
    rows = "A 站,7,0.5,117.25,31.5\n,,,,1\nC,5000000000,-2,117.75,32\n"
    text = ("name,n,share,x,y\n" if crs else "name,n,share,a,b\n") + rows
    found = []
    for fewest in (1, 10):
        monkeypatch.setattr(bulk, "FEWEST_ROWS", fewest)
        (folder := tmp_path / str(fewest)).mkdir()
        layer = opened(imported(folder, text, CRS=crs or "EPSG:4326"))
        fields = [(field.name(), field.type()) for field in layer.fields()]
        features = [row.attributes() for row in layer.getFeatures()], points(layer)
        found.append((fields, features, layer.crs().authid(), layer.hasSpatialIndex()))
        assert values(layer, "n") == [7, None, 5_000_000_000]
    assert found[0] == found[1]


def workbook(path, rows):
    import openpyxl

    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)
    return str(path)


TITLED = {
    "a title": "Riders in 2019\n\nstation,riders\nAlder,1427\nBirch,595\n",
    "a padded title": "Riders in 2019;\n;\nstation;riders\nAlder;1427\nBirch;595\n",
    "a workbook's title": [["Riders"], [], ["station", "riders"], ["Alder", 1427], ["Birch", 595]],
    "a workbook of text": [["station", "riders"], ["Alder", "1427"], ["Birch", "595"]],
    "thousands": 'station,riders\nAlder,"1,427"\nBirch,595\n',
}  # fmt: skip


@pytest.mark.parametrize("table", TITLED.values(), ids=TITLED)
def test_a_table_is_joined_under_its_real_header(tmp_path, table):
    if isinstance(table, str):
        (path := tmp_path / "t.csv").write_text(table, encoding="utf-8")
    else:
        path = workbook(tmp_path / "t.xlsx", table)
    stations = make_layer([(10, 50), (10.1, 50)], stop=["Alder", "Birch"])
    fields = {"NAME_FIELD": "stop", "TABLE_NAME_FIELD": "station", "FIELDS": ["riders"]}
    joined = run("jointable", INPUT=stations, TABLE=str(path), **fields)["OUTPUT"]
    assert values(joined, "riders") == [1427, 595]


def test_a_structural_model_reads_a_table_under_a_title_in_the_stated_format(tmp_path):
    rows = "".join(f"{x};{2 * x + x % 2}.000\n" for x in range(1, 41))
    (path := tmp_path / "t.csv").write_text("Yearly figures\n\nx;y\n" + rows, encoding="utf-8")
    with pytest.raises(QgsProcessingException, match="NUMBER_FORMAT"):
        run("sem", INPUT=str(path), MODEL="y ~ x")
    found = run("sem", INPUT=str(path), MODEL="y ~ x", NUMBER_FORMAT=2)["OUTPUT"]
    assert values(found, "estimate")[0] == pytest.approx(2000, rel=0.01)
