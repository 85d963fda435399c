"""Which streets an entrance joins, and which are walked."""

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components, dijkstra
from shapely import LineString

from stationlens.core.progress import SILENT
from stationlens.core.space.graph import Graph, Walks
from stationlens.core.space.network import Network
from stationlens.core.space.places import components
from stationlens.tests.core.test_walksheds import diamond, grid, has, mismatch, walk

seeds = st.integers(0, 10_000)


def crooked(random, spacing=100, side=17):
    """The nodes of a jittered grid about the origin, and its edges in a random order."""
    nodes = spacing * (np.indices((side, side)).reshape(2, -1).T - side // 2)
    number = np.arange(side * side).reshape(side, side)
    edges = [np.stack([n[:-1], n[1:]], axis=-1).reshape(-1, 2) for n in (number, number.T)]
    return nodes + random.normal(0, spacing / 8, nodes.shape), random.permutation(np.vstack(edges))


@settings(max_examples=25)
@given(seeds, st.sampled_from([60, 100, 200]))
def test_adding_streets_never_shrinks_a_walkshed(seed, spacing):
    random = np.random.default_rng(seed)
    nodes, edges = crooked(random, spacing)
    lines, kept = list(shapely.linestrings(nodes[edges])), int(0.8 * len(edges))
    place = random.uniform(-50, 50, (1, 2))
    spurs = [
        LineString([nodes[random.integers(len(nodes))], place[0] + random.normal(0, 20, 2)]),
        LineString(place + random.normal(0, 60, (2, 2))),
    ]
    (before,) = walk(lines[:kept], place, distance=500)
    for more in (lines[kept:][:5], lines[kept:], spurs[:1], spurs[1:]):
        (after,) = walk(lines[:kept] + more, place, distance=500)
        assert (before - after).area < 0.005 * before.area


@pytest.mark.parametrize("main", [25, 90, 160])
@pytest.mark.parametrize("round_by", [100, 300, 700])
def test_a_nearer_driveway_takes_nothing_away(main, round_by):
    driveway = LineString([(0, main + 20), (round_by, main + 20), (round_by, 0)])
    before, after = (walk([*grid(north=0), *more], [(0, main)])[0] for more in ([], [driveway]))
    assert (before - after).area < 0.005 * before.area


@pytest.mark.parametrize("width", [100, 150])
def test_an_entrance_on_the_bank_does_not_leap_the_river(width):
    (shape,) = walk([*grid(north=0), *grid(south=width), LineString([(600, 0), (600, width)])])
    assert not has(shape, 0, width + 20) and has(shape, 600, width + 20)


def test_a_generous_limit_to_the_first_step_opens_no_short_cuts():
    nodes, edges = crooked(np.random.default_rng(0))
    lines = list(shapely.linestrings(nodes[edges]))
    assert mismatch(walk(lines, max_snap=2000)[0], walk(lines)[0]) < 1e-6
    assert has(walk(grid(north=0), [(0, 500)], max_snap=600)[0], 0, -280)


def test_an_entrance_does_not_step_across_a_motorway():
    lines = [*grid(north=0), *grid(south=40), LineString([(-1500, 20), (1500, 20)])]
    (shape,) = walk(lines, tags={"highway": ["motorway"]})
    assert shape.bounds[3] == pytest.approx(20, abs=0.2)


def test_in_openstreetmap_a_footbridge_joins_the_stairs_that_share_its_node():
    stairs = [LineString([(0, 0), (100, 150)]), LineString([(200, 0), (100, 150)])]
    bridge = LineString([(50, 150), (100, 150), (100, 400)])
    lines = [*grid(north=0), *grid(south=400), *stairs, bridge]
    tags = {"highway": ["steps", "steps", "footway"], "bridge": ["yes"]}
    assert has(walk(lines, [(0, -100)], tags)[0], 100, 500)


@pytest.mark.parametrize(
    ("tags", "is_open"),
    [
        ({"access": "no"}, False),
        ({"access": "private"}, False),
        ({"foot": "private"}, False),
        ({"motorroad": "yes"}, False),
        ({"highway": "busway"}, False),
        ({"highway": "bus_guideway"}, False),
        ({"access": "yes", "foot": "no"}, False),
        ({"access": "destination"}, True),
        ({"motorroad": "no"}, True),
        ({"access": "no", "foot": "designated"}, True),
        ({"motorroad": "yes", "foot": "yes"}, True),
        ({"highway": "busway", "foot": "permissive"}, True),
    ],
)
def test_restricted_ways_are_closed_unless_foot_allows_them(tags, is_open):
    lines = [LineString([(-1000, 0), (300, 0), (1000, 0)]), LineString([(300, 0), (300, 600)])]
    assert has(walk(lines, tags={key: [v] for key, v in tags.items()})[0], 300, 300) == is_open


def test_a_grid_in_short_pieces_gives_the_same_diamond():
    (shape,) = walk(shapely.segmentize(grid(-600, -600, 600, 600), 1.5), distance=500)
    assert mismatch(shape, diamond(reach=500)) < 0.04


@settings(max_examples=10)
@given(seeds)
def test_walks_and_pieces_agree_with_scipy(seed):
    random = np.random.default_rng(seed)
    nodes, edges = crooked(random, 50)
    edges = edges[: int(0.6 * len(edges))]
    matrix = coo_matrix((np.ones(len(edges)), edges.T), (len(nodes),) * 2)
    labels = connected_components(matrix, directed=False)[1]
    assert components(edges, len(nodes)).tolist() == labels.tolist()

    graph = Graph(Network(nodes, edges, np.zeros(len(edges), int)), np.ones(len(edges), bool))
    size, starts = len(graph.nodes), random.choice(len(graph.nodes), 4)
    walks = Walks(graph, np.hstack([graph.nodes[starts] - 500, graph.nodes[starts] + 500]))
    walks.go(np.arange(4), starts, np.zeros(4), 300, SILENT)
    walkers, reached, metres = walks.reached()
    found = np.full((4, size), np.inf)
    found[walkers, reached] = metres
    lengths = np.hypot(*(graph.nodes[graph.start] - graph.nodes[graph.end]).T)
    matrix = coo_matrix((lengths, (graph.start, graph.end)), (size, size))
    np.testing.assert_allclose(found, dijkstra(matrix, indices=starts, limit=300))
