import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from stationlens.core.errors import InputError
from stationlens.core.space.buffers import station_buffers, thiessen_units
from stationlens.core.space.index import PointIndex
from stationlens.core.space.units import Stations, Units
from stationlens.tests.ground_truth import (
    DATE_LINE,
    GEOD,
    OSLO,
    boxes,
    logged,
    lonlat,
    on_earth,
    on_paper,
    stations_at,
)

RING = 1500 * np.column_stack([f(np.arange(12) * np.pi / 6) for f in (np.cos, np.sin)])
LAYOUTS = {
    "one": [(0, 0)],
    "two": [(0, 0), (900, 0)],
    "line": [(700 * i, 300 * i) for i in range(5)],
    "ring": RING,
    "grid": [(500 * i, 500 * j) for i in range(4) for j in range(4)],
    "a metre apart": [(0, 0), (1, 0), (0, 1)],
}
scatter = st.lists(
    st.tuples(st.integers(-40, 40), st.integers(-40, 40)), min_size=1, max_size=15, unique=True
).map(lambda places: 100.0 * np.array(places))


def assert_tiles_the_buffers(places, origin):
    units = thiessen_units(stations_at(places, origin))
    assert shapely.is_valid(units.shapes).all()
    flat = on_paper(units.shapes, origin)
    circles = shapely.union_all(shapely.buffer(shapely.points(places), 2000, quad_segs=256))
    assert units.area_km2.sum() * 1e6 == pytest.approx(circles.area, rel=2e-5)
    probes = np.random.default_rng(0).uniform(-6000, 6000, (2000, 2))
    distances = np.linalg.norm(probes[:, None] - np.array(places), axis=2)
    clear = np.abs(distances.min(axis=1) - 2000) > 0.3
    expected = (distances == distances.min(axis=1, keepdims=True)) & (distances < 2000)
    inside = shapely.contains_xy(flat, probes[:, :1], probes[:, 1:])
    assert (inside == expected)[clear].all()


@pytest.mark.parametrize("origin", [(0, 0), OSLO, DATE_LINE, (-70, -55)])
def test_a_buffer_is_a_circle_on_the_ground(origin):
    units = station_buffers(stations_at([(0, 0)], origin), radius=2000)
    assert units.area_km2[0] == pytest.approx(4 * np.pi, rel=1e-6)
    assert abs(GEOD.geometry_area_perimeter(units.shapes[0])[0]) == pytest.approx(4e6 * np.pi)
    radii = np.hypot(*shapely.get_coordinates(on_paper(units.shapes, origin)).T)
    assert radii == pytest.approx(2000, abs=0.15)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_degenerate_layouts_tile_their_buffers(layout):
    assert_tiles_the_buffers(LAYOUTS[layout], OSLO)


@given(scatter, st.sampled_from([OSLO, DATE_LINE]))
def test_any_layout_tiles_its_buffers(places, origin):
    assert_tiles_the_buffers(places, origin)


@given(scatter)
def test_units_do_not_depend_on_row_order(places):
    forward, backward = (thiessen_units(stations_at(p)) for p in (places, places[::-1]))
    assert shapely.equals_exact(forward.shapes, backward.shapes[::-1], 1e-12).all()


def test_two_distant_cities_do_not_disturb_each_other():
    pair = [(0, 0), (1500, 500)]
    both = np.concatenate([lonlat(pair, (116.4, 39.9)), lonlat(pair, (-87.6, 41.9))])
    apart = np.hypot(1500, 500) / 2
    cap = 2000**2 * np.arccos(apart / 2000) - apart * np.sqrt(2000**2 - apart**2)
    units = thiessen_units(Stations.at(both))
    assert units.area_km2 == pytest.approx(4 * np.pi - cap / 1e6, rel=1e-5)
    assert Units.of(units.shapes).stations.lonlat == pytest.approx(both, abs=0.02)


def test_doubtful_rows_stay_and_are_named():
    shapes = on_earth(
        [
            shapely.Point(0, 0),
            None,
            shapely.Point(0, 0),
            shapely.MultiPoint([(5000, 0), (5200, 0)]),
        ]
    )
    log, progress = logged()
    stations = Stations.of(shapes, names=["Hub A", "Lost", "Hub B", "Twin"], progress=progress)
    units = thiessen_units(stations, progress=progress)
    assert units.area_km2 == pytest.approx([4 * np.pi, np.nan, 4 * np.pi, 4 * np.pi], nan_ok=True)
    assert stations.lonlat[3] == pytest.approx(lonlat([5100, 0])[0])
    assert ["Lost" in log[0], "Twin" in log[1], "Hub A, Hub B" in log[2]] == [True] * 3
    assert "Merge stations" in log[2]


@pytest.mark.parametrize("origin", [OSLO, DATE_LINE])
def test_a_boundary_cuts_units_and_names_those_it_removes(origin):
    log, progress = logged()
    land = boxes((0, -1500, 4000, 0), (0, 0, 4000, 1500), origin=origin)
    land = shapely.transform(
        shapely.segmentize(on_paper(land, origin), 200), lambda p: lonlat(p, origin)
    )
    stations = stations_at([(0, 0), (2500, 0), (-5000, 0)], origin)
    units = station_buffers(stations, boundary=land, progress=progress)
    assert units.area_km2 == pytest.approx([np.pi / 2, np.pi, np.nan], rel=1e-4, nan_ok=True)
    assert "S2" in log[0]


def test_a_boundary_elsewhere_and_a_huge_radius_are_refused():
    with pytest.raises(InputError, match="boundary"):
        station_buffers(stations_at([(0, 0)]), boundary=boxes((5000, 0, 6000, 1000)))
    with pytest.raises(InputError, match="radius"):
        thiessen_units(stations_at([(0, 0)]), radius=1e7)


@pytest.mark.parametrize("radius", [300, 30_000])
def test_a_crowd_and_its_outliers_get_their_voronoi_cells(radius):
    random = np.random.default_rng(1)
    places = np.concatenate([random.normal(0, 200, (290, 2)), random.normal(0, 9000, (10, 2))])
    frame = shapely.box(-1e5, -1e5, 1e5, 1e5)
    cells = shapely.get_parts(
        shapely.voronoi_polygons(shapely.multipoints(places), extend_to=frame)
    )
    own = cells[shapely.STRtree(cells).query(shapely.points(places), predicate="within")[1]]
    expected = shapely.area(own & shapely.buffer(shapely.points(places), radius, quad_segs=256))
    units = thiessen_units(stations_at(places), radius=radius)
    assert units.area_km2 * 1e6 == pytest.approx(expected, rel=5e-4)


def test_rows_within_a_centimetre_are_one_place():
    units = thiessen_units(stations_at([(0, 0), (0.004, 0.007), (9000, 0), (9000.02, 0)]))
    assert units.area_km2 == pytest.approx(np.pi * np.array([4, 4, 2, 2]), rel=1e-4)


def test_too_many_stations_are_refused():
    with pytest.raises(InputError, match="250,001 stations"):
        station_buffers(Stations(np.ones((250_001, 2)), []))


@given(scatter, st.integers(0, 1000))
def test_the_index_finds_every_point_in_a_box_and_none_far_from_it(points, seed):
    corners = 100.0 * np.sort(np.random.default_rng(seed).integers(-50, 50, (9, 2, 2)), axis=1)
    index = PointIndex(points, strip=300)
    box, place = index.within(corners.reshape(-1, 4))
    found = np.zeros((9, len(points)), int)
    np.add.at(found, (box, index.order[place]), 1)
    outside = np.maximum(corners[:, :1] - points, points - corners[:, 1:])
    assert ((outside <= 0).all(axis=2) <= found).all()
    assert (found <= (outside <= (0, 300)).all(axis=2)).all()
