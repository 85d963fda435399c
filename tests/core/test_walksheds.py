from itertools import combinations

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import distance_transform_edt
from shapely import LineString
from shapely.affinity import rotate

from stationlens.core.errors import InputError
from stationlens.core.space.entrances import access_points
from stationlens.core.space.streets import Streets
from stationlens.core.space.units import Stations
from stationlens.core.space.walk import _nearest_drawn
from stationlens.core.space.walksheds import walksheds
from stationlens.tests.ground_truth import (
    DATE_LINE,
    OSLO,
    logged,
    lonlat,
    on_earth,
    on_paper,
    stations_at,
)


def grid(west=-1500, south=-1500, east=1500, north=1500):
    """One line for each side of a 100 m block."""
    xs, ys = range(west, east + 1, 100), range(south, north + 1, 100)
    return [
        *(LineString([(x, y), (x + 100, y)]) for x in xs[:-1] for y in ys),
        *(LineString([(x, y), (x, y + 100)]) for x in xs for y in ys[:-1]),
    ]


def diamond(x=0, y=0, reach=800):
    return shapely.Point(x, y).buffer(reach, quad_segs=1)


def walk(lines, places=((0, 0),), tags=None, origin=OSLO, **options):
    """Walksheds in metres. `tags` gives the last lines' values of some fields."""
    fields = {
        name: np.array([None] * (len(lines) - len(last)) + last, object)
        for name, last in (tags or {}).items()
    }
    streets = Streets.of(on_earth(lines, origin), fields)
    return on_paper(walksheds(stations_at(places, origin), streets, **options).shapes, origin)


def mismatch(shape, expected):
    return shape.symmetric_difference(expected).area / expected.area


def has(shape, x, y):
    return shapely.contains_xy(shape, x, y)


@pytest.mark.parametrize("origin", [OSLO, DATE_LINE])
@pytest.mark.parametrize("distance", [300, 750, 800])
def test_a_regular_grid_gives_a_diamond(origin, distance):
    (shape,) = walk(grid(), origin=origin, distance=distance)
    assert mismatch(shape, diamond(reach=distance)) < 0.005


@pytest.mark.parametrize("angle", [20, 45])
def test_so_does_a_slanted_grid(angle):
    (shape,) = walk([rotate(line, angle, (0, 0)) for line in grid()])
    assert mismatch(shape, rotate(diamond(), angle)) < 0.005


def test_a_sketch_of_long_lines_joins_where_they_cross():
    ticks = range(-1500, 1501, 100)
    lines = [LineString([(t, -1550), (t, 1550)]) for t in ticks]
    lines += [LineString([(-1550, t), (1550, t)]) for t in ticks]
    assert mismatch(walk(lines)[0], diamond()) < 0.005
    assert walk(lines, junctions="vertices")[0].area < 0.5 * diamond().area


@settings(max_examples=5)
@given(st.integers(0, 1000))
def test_order_direction_duplicates_and_small_gaps_change_nothing(seed):
    random = np.random.default_rng(seed)
    ends = shapely.get_coordinates(grid(-600, -600, 600, 600)).reshape(-1, 2, 2)
    ends = random.permutation(np.concatenate([ends, ends[::3, ::-1]]))
    lines = shapely.linestrings(ends + random.uniform(-0.2, 0.2, ends.shape))
    assert mismatch(walk(lines, distance=400)[0], diamond(reach=400)) < 0.02


def test_a_river_is_crossed_only_by_its_bridge():
    banks = [*grid(north=0), *grid(south=200)]
    (unbridged,) = walk(banks)
    assert unbridged.bounds[3] < 105
    (bridged,) = walk([*banks, LineString([(300, 0), (300, 200)])])
    far_bank = shapely.box(-2000, 200, 2000, 2000)
    assert mismatch(bridged & far_bank, diamond(300, 200, 300) & far_bank) < 0.01
    river = on_earth([shapely.segmentize(shapely.box(-2000, 20, 2000, 180), 100)])
    assert walk(banks, barriers=river)[0].bounds[3] == pytest.approx(20, abs=0.1)


def test_a_motorway_is_not_walked_and_parts_the_land_beyond():
    ramp, motorway = LineString([(0, 0), (0, 30)]), LineString([(-1500, 30), (0, 30), (1500, 30)])
    lines = [*grid(north=0), ramp, motorway]
    (shape,) = walk(lines, tags={"FCLASS": ["motorway_link", "Motorway"]})
    assert shape.bounds[3] == pytest.approx(30, abs=0.2)
    assert walk(lines)[0].bounds[3] > 100


@pytest.mark.parametrize(
    ("crossing", "tags", "joined"),
    [
        ([[(300, -600), (300, 600)]], {}, False),
        ([[(300, -600), (300, 0), (300, 600)]], {}, True),
        ([[(300, -600), (300, 0), (300, 600)]], {"bridge": ["F"]}, True),
        ([[(300, -600), (300, 0), (300, 600)]], {"bridge": ["yes"]}, False),
        ([[(300, -600), (300, 0)], [(300, 0), (300, 600)]], {"tunnel": [True, True]}, False),
        ([[(300, -600), (300, 0), (300, 600)]], {"layer": [-1]}, False),
        ([[(300, 0), (300, 600)]], {"bridge": ["yes"]}, True),
        ([[(340, 0.5), (300, 600)]], {}, True),
        ([[(300, 0), (300, 600)]], {"foot": ["no"]}, False),
    ],
)
def test_only_real_junctions_join(crossing, tags, joined):
    lines = [LineString([(-1000, 0), (300, 0), (1000, 0)]), *map(LineString, crossing)]
    assert has(walk(lines, tags=tags)[0], 318 if crossing[0][0][0] == 340 else 300, 300) == joined


def test_walks_start_from_every_entrance():
    stations = stations_at([(0, 0), (0, 1400)])
    access = access_points(stations.lonlat, lonlat([(-200, 0), (300, 0)]))
    units = walksheds(stations, Streets.of(on_earth(grid())), distance=400, access=access)
    shapes = on_paper(units.shapes)
    assert mismatch(shapes[0], diamond(-200, 0, 400) | diamond(300, 0, 400)) < 0.01
    assert has(shapes[1], 0, 1050)


def test_the_step_to_the_street_is_part_of_the_walk():
    (shape,) = walk([LineString([(-2000, 0), (2000, 0)])], [(0, 150)])
    assert shape.bounds[2] == pytest.approx(650, abs=10)
    assert has(shape, 0, 150)


@settings(max_examples=8)
@given(st.lists(st.tuples(*[st.integers(-5, 5)] * 2), min_size=2, max_size=6, unique=True))
def test_split_walksheds_tile_the_whole_ones_by_walking_distance(corners):
    places = 100 * np.array(corners)
    shapes = walk(grid(), places, exclusive=True)
    assert sum((a & b).area for a, b in combinations(shapes, 2)) < 10
    whole = shapely.union_all([diamond(*place) for place in places])
    assert mismatch(shapely.union_all(shapes), whole) < 0.01
    probes = np.random.default_rng(0).uniform(-1300, 1300, (500, 2))
    walked = np.abs(probes[:, None] - places).sum(axis=2)
    best, second = np.sort(walked)[:, :2].T
    clear = (best < 770) & (second - best > 120)
    assert has(shapes[walked.argmin(axis=1)], *probes.T)[clear].all()


def test_the_split_follows_the_streets_and_not_the_straight_line():
    lines = [*grid(north=0), *grid(south=200)]
    near, across = walk(lines, [(0, 0), (600, 200)], exclusive=True)
    assert has(near, 600, -20) and has(across, 0, 220)


def test_stranded_and_cut_off_stations_are_named_and_the_rest_run():
    log, progress = logged()
    platform = LineString([(20, 25), (40, 25)])
    lines = [*grid(), platform, LineString([(5000, 0), (5300, 0)])]
    places = [(30, 20), (9000, 0), (5100, 0), (900_000, 0)]
    main, far, island, abroad = walk(lines, places, progress=progress)
    assert main.area > 0.9 * diamond().area
    assert far is None and abroad is None and 0 < island.area < 1e5
    assert ["S1, S3" in log[0], "pieces" in log[1], log[1].endswith("S2.")] == [True] * 3


def test_two_distant_cities_are_both_walked():
    origins = [OSLO, (-170, -60)]
    streets = Streets.of(np.concatenate([on_earth(grid(), origin) for origin in origins]))
    units = walksheds(Stations.at(np.array(origins)), streets)
    assert units.area_km2 == pytest.approx(1.28, rel=0.005)


@pytest.mark.parametrize("place", [(1750, 0), (2300, 0), (50_000, 0)])
def test_a_network_elsewhere_is_refused(place):
    with pytest.raises(InputError, match="No station is within 200 m"):
        walk(grid(), [place])


def test_a_network_of_motorways_is_refused():
    with pytest.raises(InputError, match="can be walked"):
        walk(grid()[:1], tags={"highway": ["motorway"]})


def clipped(lines, area):
    parts = shapely.get_parts(shapely.intersection(lines, area))
    return list(parts[shapely.length(parts) > 0])


def meeting(lines, area):
    return [line for line in lines if line.intersects(area)]


BOX = shapely.box(-1250, -1250, 1250, 1250)
TURNED = [rotate(line, 20, (0, 0)) for line in grid(-2000, -2000, 2000, 2000)]


@pytest.mark.parametrize("origin", [OSLO, DATE_LINE])
@pytest.mark.parametrize(
    "lines",
    [
        clipped(TURNED, BOX),
        meeting(TURNED, BOX),
        clipped(TURNED, rotate(shapely.box(-9000, -9000, 1250, 9000), 10, (1250, 0))),
    ],
    ids=["cut to a box", "whole streets that meet a box", "cut along one slanted line"],
)
def test_a_station_where_the_streets_were_cut_short_gets_no_walkshed(lines, origin):
    log, progress = logged()
    inner, nearly, edge = walk(
        lines, [(0, 0), (600, 0), (1100, 0)], None, origin, progress=progress
    )
    assert edge is None and "cut short" in log[-1] and "walkshed: S2." in log[-1]
    assert mismatch(inner, rotate(diamond(), 20)) < 0.005
    assert nearly.area > 0.95 * walk(TURNED, [(600, 0)], None, origin)[0].area


@pytest.mark.parametrize("select", [clipped, meeting])
def test_streets_cut_to_buffers_serve_only_walks_that_fit_them(select):
    lines = select(TURNED, shapely.Point(0, 0).buffer(500, quad_segs=5))
    assert mismatch(walk(lines, distance=500)[0], rotate(diamond(reach=500), 20)) < 0.01
    with pytest.raises(InputError, match="cut short"):
        walk(lines, distance=800)


@pytest.mark.parametrize("given_as", ["boundary", "sea", "shore"])
def test_a_cut_where_the_land_ends_is_no_fault(given_as):
    land, sea = shapely.segmentize([BOX, shapely.box(1250, -3000, 3000, 3000)], 100)
    name, shape = {
        "boundary": ("boundary", land),
        "sea": ("barriers", sea),
        "shore": ("barriers", land.buffer(5).exterior),
    }[given_as]
    (shed,) = walk(clipped(grid(), BOX), [(1100, 0)], **{name: on_earth([shape])})
    assert mismatch(shed, diamond(1100) & BOX) < 0.02


@settings(max_examples=10)
@given(st.integers(0, 1000), st.sampled_from([0, 3, 40]))
def test_a_coast_with_lanes_down_to_the_beach_is_not_taken_for_a_cut(seed, angle):
    ticks = range(-1500, 1501, 100)
    lengths = np.random.default_rng(seed).uniform(60, 80, len(ticks))
    lanes = [LineString([(0, y), (x, y)]) for x, y in zip(lengths, ticks, strict=True)]
    log, progress = logged()
    (shape,) = walk([rotate(s, angle, (0, 0)) for s in grid(east=0) + lanes], progress=progress)
    assert shape.area > diamond().area / 2 and not log


def test_a_village_of_dead_ends_is_not_taken_for_a_cut():
    ticks = range(-600, 601, 100)
    lengths = np.random.default_rng(0).uniform(200, 400, (len(ticks), 2))
    lanes = [
        LineString([(x, -a), (x, 0), (x, b)]) for x, (a, b) in zip(ticks, lengths, strict=True)
    ]
    assert has(walk([LineString([(x, 0) for x in ticks]), *lanes])[0], 100, 190)


@settings(max_examples=5)
@given(st.integers(0, 1000), st.booleans())
def test_ties_do_not_depend_on_the_order_of_streets_or_stations(seed, exclusive):
    random, lines = np.random.default_rng(seed), grid(-900, -900, 900, 900)
    places = 50 * random.permutation(np.indices((5, 5)).reshape(2, -1).T)[:3]
    forward = walk(lines, places, distance=400, exclusive=exclusive)
    shuffled = shapely.reverse(random.permutation(lines))
    backward = walk(shuffled, places[::-1], distance=400, exclusive=exclusive)
    assert shapely.area(shapely.symmetric_difference(forward, backward[::-1])).max() < 1


@pytest.mark.parametrize(
    ("limit", "options", "message"),
    [
        ("walksheds.MAX_SEGMENTS", {}, "have 22 segments"),
        ("walksheds.MAX_STREET_KM", {}, "are 24 km long"),
        ("walksheds.MAX_GRID_NODES", {"exclusive": True}, "too many stations to split"),
        ("network.MAX_CROSSINGS", {}, "cross at over"),
        ("reach.MAX_CROSSINGS", {}, "pass one station"),
    ],
)
def test_streets_past_a_limit_are_refused(limit, options, message, monkeypatch):
    monkeypatch.setattr(f"stationlens.core.space.{limit}", 20)
    lines = [LineString([(t, -550), (t, 550)]) for t in range(-500, 501, 100)]
    with pytest.raises(InputError, match=message):
        walk(lines + [rotate(line, 90, (0, 0)) for line in lines], **options)


@pytest.mark.parametrize("seed", range(5))
def test_the_nearest_drawn_label_is_that_of_a_distance_transform(seed):
    random = np.random.default_rng(seed)
    rows, columns = random.integers(0, 40, (2, 12))
    found = _nearest_drawn(rows, columns, np.arange(12), 40, 9)
    empty = np.ones((40, 40), bool)
    empty[rows, columns] = False
    cells, (row, column) = distance_transform_edt(empty), np.indices(empty.shape)
    assert ((found >= 0) == (cells <= 9)).all()
    apart = np.hypot(row - rows[found], column - columns[found])
    assert apart[found >= 0] == pytest.approx(cells[found >= 0])
