"""Station units drawn by straight-line distance: buffers, and buffers cut by Thiessen cells."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np
import shapely

from ..arrays import Floats, Geometries, Ints
from ..errors import InputError
from ..i18n import tr
from ..progress import SILENT, Progress
from .boundary import within_boundary
from .ground import Plane, dot, offset_from
from .places import distinct_places, nearest_of, regions, tree_of
from .segments import Segments
from .shapes import near_meridian
from .units import Stations, Units

MAX_RADIUS = 100_000.0

_AT_ONCE = 256
_MOST_TRIED = 600
_ANGLE = 2 * np.pi / 256
# A polygon with its corners on the circle would fall short of the circle's area.
_CIRCLE = np.sqrt(_ANGLE / np.sin(_ANGLE)) * np.column_stack(
    [np.cos(_ANGLE * np.arange(256)), np.sin(_ANGLE * np.arange(256))]
)


def station_buffers(
    stations: Stations,
    *,
    radius: float = 1000,
    boundary: Geometries | None = None,
    progress: Progress = SILENT,
) -> Units:
    """The land within `radius` metres of each station, inside the `boundary` polygons if given."""
    _check(radius)
    places, place_of = distinct_places(stations, progress)
    shapes = np.full(len(places), None)
    for batch in _batches(len(places), progress):
        shapes[batch] = shapely.polygons(offset_from(places[batch], radius * _CIRCLE))
    return _as_units(shapes, stations, place_of, boundary, progress)


def thiessen_units(
    stations: Stations,
    *,
    radius: float = 2000,
    boundary: Geometries | None = None,
    progress: Progress = SILENT,
) -> Units:
    """The land within `radius` metres of each station that is nearer to it than to any other.

    Each buffer is cut by the bisectors with its neighbours. Unlike a Voronoi diagram, this has
    no special cases for stations on a line or a circle.
    """
    _check(radius)
    places, place_of = distinct_places(stations, progress)
    planes, region = regions(places, 2.001 * radius)
    shapes = np.full(len(places), None)
    for (label, plane), part in progress.over(list(enumerate(planes))):
        here = region == label
        shapes[here] = _cells(places[here], plane, radius, part)
    return _as_units(shapes, stations, place_of, boundary, progress)


def _check(radius: float) -> None:
    if not 1 <= radius <= MAX_RADIUS:
        raise InputError(tr("The radius must be from 1 to {most:,.0f} metres.", most=MAX_RADIUS))


def _batches(count: int, progress: Progress) -> Iterator[slice]:
    for first, _ in progress.over(range(0, count, _AT_ONCE)):
        yield slice(first, first + _AT_ONCE)


def _cells(places: Floats, plane: Plane, radius: float, progress: Progress) -> Geometries:
    """The Thiessen units of places that share a plane."""
    centres, shapes = plane.to_metres(places), np.full(len(places), None)
    nearest = _nearest_among(centres)
    for batch in _batches(len(places), progress):
        corners, owners = _voronoi(centres[batch], nearest, 1.1 * radius, progress)
        reach = np.zeros(len(centres[batch]))
        np.maximum.at(reach, owners, np.hypot(*corners.T))
        cells = shapely.polygons(
            shapely.linearrings(corners + centres[batch][owners], indices=owners)
        )
        far = reach > 0.99 * radius
        circles = offset_from(places[batch][far], radius * _CIRCLE)
        circles = plane.to_metres(circles.reshape(-1, 2)).reshape(circles.shape)
        cells[far] = shapely.intersection(cells[far], shapely.polygons(circles))
        vertices, rows = _with_shared_vertices(Segments.of_outlines(cells), radius)
        shapes[batch] = shapely.polygons(
            shapely.linearrings(plane.to_lonlat(vertices), indices=rows)
        )
    return shapes


def _nearest_among(centres: Floats) -> Callable[[Floats], Floats]:
    """For a city, trying every centre takes less than importing scipy."""
    if len(centres) > _MOST_TRIED:
        tree = tree_of(centres)
        return lambda points: centres[tree.query(points)[1]]
    return lambda points: centres[nearest_of(centres, points)[1]]


def _voronoi(
    centres: Floats, nearest: Callable[[Floats], Floats], half: float, progress: Progress
) -> tuple[Floats, Ints]:
    """The corners of each centre's cell within a square, from that centre, and whose they are.

    A convex cell is right once none of its corners is nearer to another centre. Until then, each
    round cuts every cell by the bisector with the closest of those centres.
    """
    square = half * np.array([[-1.0, -1], [1, -1], [1, 1], [-1, 1]])
    corners, owners = np.tile(square, (len(centres), 1)), np.arange(len(centres)).repeat(4)
    finished = []
    while len(owners):
        progress.check()
        others = nearest(corners + centres[owners]) - centres[owners]
        apart = np.hypot(*others.T)
        # The allowance, of a micrometre, keeps a bisector from cutting the same edge again.
        is_beyond = dot(corners, others) - apart**2 / 2 > 1e-6 * apart
        first = np.flatnonzero(np.diff(owners, prepend=-1))
        sizes = np.diff(first, append=len(owners))
        closest = np.lexsort((apart, ~is_beyond, owners))[first].repeat(sizes)
        is_cut, others = is_beyond[closest], others[closest]
        finished.append((corners[~is_cut], owners[~is_cut]))
        following = np.arange(len(owners)) + 1
        following[first + sizes - 1] = first
        beyond = dot(corners, others) - dot(others, others) / 2
        crosses = (beyond > 0) != (beyond[following] > 0)
        fraction = beyond / np.where(crosses, beyond - beyond[following], 1)
        crossings = corners + (corners[following] - corners) * fraction[:, None]
        kept = np.column_stack([beyond <= 0, crosses]) & is_cut[:, None]
        corners, owners = np.stack([corners, crossings], 1)[kept], owners.repeat(2)[kept.ravel()]
    corners, owners = (np.concatenate(parts) for parts in zip(*finished, strict=True))
    order = np.argsort(owners, kind="stable")
    corners, owners = corners[order], owners[order].astype(np.int64)
    # Where several bisectors meet in a point, rounding leaves corners that could twist the ring.
    previous = np.arange(len(owners)) - 1
    first = np.flatnonzero(np.diff(owners, prepend=-1))
    previous[first] = np.append(first[1:], len(owners)) - 1
    distinct = np.hypot(*(corners - corners[previous]).T) > 1e-5
    return corners[distinct], owners[distinct]


def _with_shared_vertices(outlines: Segments, radius: float) -> tuple[Floats, Ints]:
    """Add vertices where long edges cross a grid that neighbours have in common.

    A straight edge bends in another CRS. With the same vertices on both sides, it opens no gap.
    The result is all the vertices, and the outline of each.
    """
    edges = Segments(outlines.start, outlines.end, np.arange(len(outlines)))
    long = np.hypot(*edges.step.T) > 1.5 * _ANGLE * radius
    whole, cut = edges[~long], edges[long].cut_by_grid(radius / 20)
    edge = np.concatenate([whole.rows, cut.rows])
    # Rounding can twist a ring at vertices that all but coincide.
    kept = np.flatnonzero(np.hypot(*np.concatenate([whole.step, cut.step]).T) > 1e-5)
    kept = kept[np.argsort(edge[kept], kind="stable")]
    return np.concatenate([whole.start, cut.start])[kept], outlines.rows[edge[kept]]


def _as_units(
    shapes: Geometries,
    stations: Stations,
    place_of: Ints,
    boundary: Geometries | None,
    progress: Progress,
) -> Units:
    shapes = near_meridian(np.append(shapes, np.array([None]))[place_of], stations.lonlat[:, 0])
    units = Units(shapes, stations)
    return units if boundary is None else within_boundary(units, boundary, progress.part(1, 1))
