"""Shared areas from edges alone, against GEOS's intersections."""

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from stationlens.core.measures.areas import AreaMeasure
from stationlens.core.progress import SILENT
from stationlens.core.space.overlay import Edges, Overlay
from stationlens.core.space.segments import Segments
from stationlens.core.space.units import Stations, Units


def blobs(random, count, origin, grid):
    """With holes, several parts and, on a coarse grid, shared vertices and upright edges."""
    points = random.uniform(0, 2000, (count, 12, 2))
    points = (points // grid * grid if grid else points) @ [[0.8, 0.6], [-0.6, 0.8]] + origin
    shapes = shapely.buffer(shapely.make_valid(shapely.polygons(points)), 0)
    return shapes[shapely.area(shapes) > 1]


def overlay(units, polygons):
    unit, near = shapely.STRtree(polygons).query(units)
    edges = (Edges.of(Segments.of_outlines(shapes)) for shapes in (units, polygons))
    return Overlay(*edges, unit, near, SILENT), unit, near


@given(
    st.integers(0, 10**6),
    st.sampled_from([(0, 0), (1.3e7, 4e6), (-3.9e7, -6e6)]),
    st.sampled_from([0, 500]),
)
def test_shared_areas_are_those_of_the_intersections(seed, origin, grid):
    random = np.random.default_rng(seed)
    units, polygons = (blobs(random, count, 0, grid) for count in (3, 5))
    moved = (shapely.transform(shapes, lambda xy: xy + origin) for shapes in (units, polygons))
    laid, unit, near = overlay(*moved)
    # Without a grid of its own, GEOS can lose a piece where edges all but coincide.
    pieces = shapely.intersection(units[unit], polygons[near], grid_size=1e-7)
    assert laid.shared() == pytest.approx(shapely.area(pieces), abs=0.005)


@given(st.integers(0, 10**6))
def test_doubled_land_is_found_only_inside_the_unit(seed):
    random = np.random.default_rng(seed)
    units = shapely.buffer(shapely.points(random.uniform(0, 2000, (3, 2))), 600)
    one, other = (shapely.union_all(blobs(random, 1, 0, 0)) for _ in range(2))
    apart = shapely.box(0, 0, 2000, 2000) - one - other
    laid, unit, near = overlay(units, np.array([one, other, apart]))
    for row in np.unique(unit):
        twice, slack = (units[row] & one & other).area, 0.003 * units[row].area
        for kinds, within in (([0, 0, 1], [twice, 0]), ([0, 1, 1], [0, 0])):
            again, by_kind = laid.counted_again(row, np.array(kinds)[near], 2)
            assert again == pytest.approx(twice, abs=slack)
            assert by_kind == pytest.approx(within, abs=slack)


@pytest.mark.parametrize("side", [3, 40, 400])
def test_land_under_overlaps_of_any_size_is_covered_once(side):
    """Small ones mostly lie between the scan lines."""
    corners = np.random.default_rng(side).uniform(0, 2000 - side, (6000 // side, 2))
    metres = np.append(shapely.box(*corners.T, *(corners + side).T), shapely.box(0, 0, 2000, 1000))
    polygons, unit = (
        shapely.transform(shapes, lambda xy: xy / 111_000)
        for shapes in (metres, np.array([shapely.box(0, 0, 2000, 2000)]))
    )
    units = Units(unit, Stations.at(shapely.get_coordinates(shapely.centroid(unit))))
    found = {c.name: c.values for c in AreaMeasure(polygons, prefix="x").measure(units)}
    assert found["x_cover"] == pytest.approx(shapely.union_all(metres).area / 4e6, abs=3e-4)


@given(st.integers(0, 10**6))
def test_a_tract_listed_again_with_other_vertices_counts_once(seed):
    random = np.random.default_rng(seed)
    corners = np.indices((4, 4)).reshape(2, -1) / 100 + [[116], [40]]
    tracts, people = shapely.box(*corners, *(corners + 0.01)), random.integers(1, 3, 16) * 1000.0
    rows = random.permutation(16)[:5]
    copies = shapely.transform(
        shapely.segmentize(tracts[rows], 0.003), lambda xy: xy + random.normal(0, 3e-7, 2)
    )
    city = Units(
        np.array([shapely.box(115.99, 39.99, 116.05, 40.05)]), Stations.at([[116.02, 40.02]])
    )
    measure = AreaMeasure(
        np.append(tracts, copies), prefix="x", values=np.append(people, people[rows]),
        absent_is_zero=True,
    )  # fmt: skip
    assert measure.measure(city)[0].values == pytest.approx(people.sum())


def test_a_unit_of_small_parts_far_apart_is_covered_once():
    parts = shapely.box(0, 0, 1e-5, 1e-5) | shapely.box(0.1, 0.1, 0.10001, 0.10001)
    measure = AreaMeasure(shapely.box(-1, -1, [0.05, 0.06], 1), prefix="x", absent_is_zero=True)
    found = measure.measure(Units(np.array([parts]), Stations.at([[0, 0]])))
    assert found[-1].values == pytest.approx([0.5], rel=1e-4)
