"""Station units drawn by straight-line distance: buffers, and buffers cut by Thiessen cells."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import shapely

from ..arrays import Floats, Geometries, Ints
from ..errors import InputError
from ..i18n import tr
from ..progress import SILENT, Progress
from .boundary import within_boundary
from .ground import Plane, dot, offset_from
from .index import PointIndex
from .places import distinct_places, regions
from .segments import Segments
from .shapes import near_meridian
from .units import Stations, Units

MAX_RADIUS = 100_000.0

_AT_ONCE = 256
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
    spacing = min(radius, np.ptp(centres, axis=0).max() / np.sqrt(len(places)) or radius)
    index = PointIndex(centres, spacing)
    for batch in _batches(len(places), progress):
        circles = offset_from(places[batch], radius * _CIRCLE)
        circles = plane.to_metres(circles.reshape(-1, 2)).reshape(circles.shape)
        outlines = [
            _cell(circle - centre, centre, index, 4 * spacing) + centre
            for circle, centre in zip(circles, centres[batch], strict=True)
        ]
        vertices, rows = _with_shared_vertices(outlines, radius)
        shapes[batch] = shapely.polygons(
            shapely.linearrings(plane.to_lonlat(vertices), indices=rows)
        )
    return shapes


def _cell(outline: Floats, centre: Floats, index: PointIndex, reach: float) -> Floats:
    """Cut an outline by ever farther neighbours, until none is left that could reach it."""
    most = 32
    while True:
        others = index.points[index.within(np.tile(centre, (1, 2)), reach)[1]] - centre
        if len(others) > most:
            apart = np.sqrt(dot(others, others))
            reach = min(reach, np.partition(apart, most)[most])
            others = others[apart <= reach]
        outline = _nearer_part(outline, others)
        needed = 2 * np.sqrt(dot(outline, outline).max())
        if needed <= reach:
            return outline
        reach, most = min(needed, 4 * reach), 16 * most


def _nearer_part(outline: Floats, others: Floats) -> Floats:
    """The part of a convex outline that is nearer to the origin than to any of `others`."""
    half = dot(others, others) / 2
    order = np.argsort(half)
    others, half = others[order], half[order]
    while True:
        beyond = others @ outline.T - half[:, None]
        # The allowance, of a micrometre, keeps a bisector from cutting the same edge again.
        cutting = beyond.max(axis=1) > 1e-6 * np.sqrt(2 * half)
        if not cutting.any():
            return outline
        beyond, others, half = beyond[cutting.argmax()], others[cutting][1:], half[cutting][1:]
        # From the vertex farthest beyond, once around: those inside are then in one run.
        ring = (beyond.argmax() + np.arange(len(outline) + 1)) % len(outline)
        inside = np.flatnonzero(beyond[ring] <= 0)
        ring = ring[inside[0] - 1 : inside[-1] + 2]
        outline, beyond = outline[ring], beyond[ring]
        for end, kept in ((0, 1), (-1, -2)):
            fraction = beyond[end] / (beyond[end] - beyond[kept])
            outline[end] += (outline[kept] - outline[end]) * fraction


def _with_shared_vertices(outlines: list[Floats], radius: float) -> tuple[Floats, Ints]:
    """Add vertices where long edges cross a grid that neighbours have in common.

    A straight edge bends in another CRS. With the same vertices on both sides, it opens no gap.
    The result is all the vertices, and the outline of each.
    """
    start = np.concatenate(outlines)
    end = np.concatenate([part for outline in outlines for part in (outline[1:], outline[:1])])
    edges = Segments(start, end, np.arange(len(start)))
    long = np.hypot(*edges.step.T) > 1.5 * _ANGLE * radius
    whole, cut = edges[~long], edges[long].cut_by_grid(radius / 20)
    edge = np.concatenate([whole.rows, cut.rows])
    # Rounding can twist a ring at vertices that all but coincide.
    kept = np.flatnonzero(np.hypot(*np.concatenate([whole.step, cut.step]).T) > 1e-5)
    kept = kept[np.argsort(edge[kept], kind="stable")]
    owners = np.repeat(np.arange(len(outlines)), list(map(len, outlines)))
    return np.concatenate([whole.start, cut.start])[kept], owners[edge[kept]]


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
