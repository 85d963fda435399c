"""Real layers, against geopandas in a projection that is true at the place."""

import geopandas
import numpy as np
import pytest
import shapely
from osgeo import gdal
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree
from scipy.stats import entropy

from stationlens.tests.support import Log, legend, numbers, run, values

CHICAGO = "+proj=laea +lat_0=41.88 +lon_0=-87.7 +datum=WGS84"


@pytest.fixture(scope="module")
def source(data):
    return lambda layer: f"{data}/chicago/chicago.gpkg|layername={layer}"


@pytest.fixture(scope="module")
def read(data):
    return lambda layer: geopandas.read_file(data / "chicago/chicago.gpkg", layer=layer).to_crs(
        CHICAGO
    )


@pytest.fixture(scope="module")
def measured(source, tmp_path_factory):
    log, path = Log(), tmp_path_factory.mktemp("chicago") / "units.gpkg"
    results = run(
        "builtenvironment",
        log,
        INPUT=run("thiessenunits", INPUT=source("stations"))["OUTPUT"],
        POPULATION=source("tracts"),
        POPULATION_FIELD="population",
        POIS=source("poi"),
        POI_CATEGORY="fclass",
        POI_GROUPS=["restaurant", "food", "cafe", "food", "school", "school", "bank", "bank"],
        LAND_USE=source("zoning"),
        LAND_USE_CATEGORY="use",
        ROADS=source("roads"),
        ROAD_CATEGORY="highway",
        BIKE_LANES=source("bike_routes"),
        BUS_STOPS=source("bus_stops"),
        OUTPUT=str(path),
    )
    return geopandas.read_file(path, layer="units").to_crs(CHICAGO), results, log


def clipped(units, layer):
    """For every sixth unit, its row and the parts of a layer that lie inside it."""
    return [(unit, layer.clip(unit.geometry)) for _, unit in units[::6].iterrows()]


def test_the_output_is_styled_and_names_variables_for_a_model(measured):
    _, results, log = measured
    assert len(legend(results["OUTPUT"])) > 4
    assert results["VARIABLES"].split(";") == [
        *("pop_density", "poi_food_density", "poi_school_density", "poi_bank_density", "poi_mix"),
        *("landuse_mix", "road_primary_density", "road_secondary_density", "road_branch_density"),
        *("bike_density", "bus_density", "bus_km"),
    ]
    assert "Repaired 258" in log


def test_units_are_the_voronoi_cells_within_the_buffers(measured, read):
    stations = read("stations").geometry.to_numpy()
    cells = shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(stations)))
    own = cells[shapely.STRtree(cells).query(stations, predicate="within")[1]]
    expected = shapely.area(
        shapely.intersection(own, shapely.buffer(stations, 2000, quad_segs=200))
    )
    assert measured[0].area_km2.to_numpy() == pytest.approx(expected / 1e6, rel=1e-4)


def test_points(measured, read):
    units, stops = measured[0], read("bus_stops")
    known = units.bus_count.notna()
    counts = np.array([stops.within(unit).sum() for unit in units.geometry])
    assert units.bus_count[known].tolist() == counts[known].tolist()
    # Where other operators run the buses.
    assert {name.split(" (")[0] for name in units.name[~known]} <= {"O'Hare", "Rosemont", "Linden"}
    nearest = [stops.distance(station).min() / 1000 for station in read("stations").geometry]
    assert units.bus_km[known].to_numpy() == pytest.approx(np.array(nearest)[known], rel=1e-4)
    for unit, pois in clipped(units[units.poi_count.notna()], read("poi")):
        kinds = (["restaurant", "cafe"], ["school"], ["bank"])
        counts = [pois.fclass.isin(kind).sum() for kind in kinds]
        assert unit.poi_food_share == pytest.approx(counts[0] / max(len(pois), 1))
        assert unit.poi_mix == pytest.approx(entropy(counts, base=3) if any(counts) else 0)


def test_lines(measured, read):
    for unit, roads in clipped(measured[0], read("roads")):
        assert unit.road_km == pytest.approx(roads.length.sum() / 1000, rel=1e-3)
        secondary = roads[roads.highway.str.startswith("secondary")].length.sum()
        density = 1000 * secondary / unit.geometry.area / unit.road_cover
        assert unit.road_secondary_density == pytest.approx(density, rel=1e-3)


def test_areas(measured, read):
    tracts, zoning = read("tracts"), read("zoning")
    tracts["density"] = tracts.population / tracts.area
    for unit, parts in clipped(measured[0], tracts):
        covered = parts.area.sum()
        people = parts.area @ parts.density if covered > unit.geometry.area / 2 else np.nan
        assert unit.pop_total == pytest.approx(people, rel=1e-3, nan_ok=True)
        assert unit.pop_cover == pytest.approx(covered / unit.geometry.area, abs=1e-3)
    zoning = zoning.set_geometry(zoning.make_valid())
    for unit, parts in clipped(measured[0].dropna(subset="landuse_mix")[::2], zoning):
        uses = parts.dissolve("use").area
        share = uses.get("residential", 0) / parts.union_all().area
        assert unit.landuse_residential_share == pytest.approx(share, abs=1e-3)
        assert unit.landuse_mix == pytest.approx(entropy(uses, base=8), abs=1e-3)


@pytest.mark.parametrize(("name", "cells"), [("count", 0), ("density", 1)])
def test_population_rasters_of_the_azores(data, name, cells):
    path, towns = data / f"rasters/gpw_v411_2020_{name}_2020.tif", data / "rasters/concelhos.gpkg"
    result = run("measureraster", INPUT=str(towns), RASTER=str(path), PREFIX="x", CELLS=cells)
    dataset = gdal.Open(str(path))
    (west, width, _, north, _, height), stored = dataset.GetGeoTransform(), dataset.ReadAsArray()
    row, column = np.nonzero(stored > 0)
    x, y = west + width * column, north + height * row
    equal_area = "+proj=cea +datum=WGS84"
    squares = geopandas.GeoSeries(shapely.box(x, y, x + width, y + height), crs=4326).to_crs(
        equal_area
    )
    per_m2 = stored[row, column] / (1e6 if cells else squares.area)
    expected = [
        squares.intersection(town).area @ per_m2
        for town in geopandas.read_file(towns).to_crs(equal_area).geometry
    ]
    assert numbers(result["OUTPUT"], "x_total") == pytest.approx(expected, rel=1e-4)


def test_land_cover_of_the_azores_against_counted_cells(data):
    path, towns = data / "rasters/clc2018_v2020_20u1.tif", data / "rasters/concelhos.gpkg"
    result = run("measureraster", INPUT=str(towns), RASTER=str(path), PREFIX="x", CELLS=2)["OUTPUT"]
    dataset = gdal.Open(str(path))
    (west, width, _, north, _, height), stored = dataset.GetGeoTransform(), dataset.ReadAsArray()
    row, column = np.indices(stored.shape)[:, ::2, ::2]
    x, y = west + width * (column + 0.5), north + height * (row + 0.5)
    shapes = geopandas.read_file(towns).to_crs(4326).geometry.to_numpy()
    shapely.prepare(shapes)
    pasture = [(stored[row, column][shapely.contains_xy(s, x, y)] == 18).mean() for s in shapes]
    assert numbers(result, "x_18_share") == pytest.approx(pasture, abs=0.002)


def test_walksheds_hold_the_street_corners_within_the_distance(source, read, tmp_path):
    path = tmp_path / "sheds.gpkg"
    stations = read("stations")[3::10]
    stations.to_file(tmp_path / "some.gpkg")
    run("walksheds", INPUT=str(tmp_path / "some.gpkg"), NETWORK=source("roads"), OUTPUT=str(path))
    sheds = geopandas.read_file(path, layer="sheds").geometry
    roads = read("roads")
    roads = roads[
        ~roads.highway.astype(object).str.contains("motorway|proposed|construction|abandoned")
    ]
    vertices, line = shapely.get_coordinates(roads.segmentize(25).to_numpy(), return_index=True)
    spots, node = np.unique((vertices @ [1, 1j]).round(2), return_inverse=True)
    nodes = np.column_stack([spots.real, spots.imag])
    links = np.unique(np.column_stack([node[:-1], node[1:]])[line[:-1] == line[1:]], axis=0)
    graph = coo_matrix((np.abs(np.diff(spots[links])).ravel(), links.T), (len(nodes),) * 2)
    gaps, starts = KDTree(nodes).query(stations.get_coordinates())
    walked = dijkstra(graph, directed=False, indices=starts, limit=1500) + gaps[:, None]
    inside = np.array([shapely.contains_xy(shed, nodes) for shed in sheds])
    assert inside[walked < 760].mean() > 0.99
    # The reference starts on the nearest line only, which at one station leads nowhere.
    near = [(metres[within] < 840).mean() for metres, within in zip(walked, inside, strict=True)]
    assert sorted(near)[1] > 0.9 and np.median(near) > 0.97


def test_only_stations_at_the_cut_in_the_streets_lose_their_walkshed_and_none_by_the_lake(source):
    sheds = run("walksheds", INPUT=source("stations"), NETWORK=source("roads"))["OUTPUT"]
    lacking = np.array(values(sheds, "name"))[np.isnan(numbers(sheds, "area_km2"))]
    assert sorted(lacking) == ["95th/Dan Ryan", "O'Hare"]
