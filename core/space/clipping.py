"""Where a street layer was cut out of a larger map, so that what lies beyond is unknown.

Streets also stop at a coast or a park, but there they join one another, or end each at a place of
its own. A cut leaves many dead ends on or across one line, and no whole street beyond it.
"""

from __future__ import annotations

from itertools import product
from typing import TypeAlias

import numpy as np
import shapely

from ..arrays import Bools, Floats, Ints
from .ground import Plane
from .index import PointIndex
from .paths import Paths
from .places import nearest_of
from .segments import Segments, nearest_fraction
from .shapes import turns

MANY_ENDS = 10
"""Dead ends that show a side of a box, or a ring around the stations."""
IN_LINE = 0.2
"""Metres within which dead ends lie on a straight cut."""
FEW_ENDS = 5
"""Dead ends that show a straight cut, if few others lie near it."""
AROUND = 200.0
"""Metres past the walking distance within which streets show that there is no cut."""
_NEAR_LINE = 20.0

_Outline: TypeAlias = tuple[int, list[shapely.Geometry]]
"""How many dead ends an outline accounts for, and the land inside it, if there is one."""


class Clipping:
    """The cuts in some streets, in metres on a plane. `distance` is the length of a walk."""

    def __init__(
        self,
        streets: Paths,
        lonlat: Floats,
        dead_ends: Floats,
        plane: Plane,
        stations: Floats,
        distance: float,
    ) -> None:
        """`lonlat` are the streets' points before they were put on the plane."""
        self._ends = PointIndex(dead_ends, distance / 4) if len(dead_ends) else None
        self._distance = distance
        self._mapped: list[shapely.Geometry] = []
        if len(dead_ends) >= MANY_ENDS:
            found = _box(streets, lonlat, dead_ends, plane), _rings(streets, dead_ends, stations)
            self._mapped = max(found, key=lambda outline: outline[0])[1]
            shapely.prepare(self._mapped)

    def may_cut(self, centres: Floats, nodes: PointIndex) -> Bools:
        """A quick test. No straight cut passes a circle that has streets beyond all its corners."""
        near, far = self._distance, self._distance + AROUND
        doubtful = np.zeros(len(centres), bool)
        if self._ends is not None:
            for x, y in product(((-far, -near), (near, far)), repeat=2):
                # The index also finds what lies up to a strip north or south of a box.
                middle = np.mean(y)
                doubtful |= (
                    nodes.counts(np.tile(centres, 2) + np.array([x[0], middle, x[1], middle])) == 0
                )
            doubtful &= self._ends.counts(np.hstack([centres - near, centres + near])) >= FEW_ENDS
        for shape in self._mapped:
            doubtful |= ~shapely.contains(
                shape, shapely.box(*(centres - near).T, *(centres + near).T)
            )
        return doubtful

    def beyond(self, area: shapely.Geometry, corners: Floats) -> shapely.Geometry | None:
        """The part of an area that was cut away. `corners` are those of the streets around it."""
        mapped = [*self._mapped, *self._straight_cuts(area, corners)]
        cutting = [shape for shape in mapped if not shape.contains(area)]
        return area.difference(shapely.intersection_all(cutting)) if cutting else None

    def _straight_cuts(self, area: shapely.Geometry, corners: Floats) -> list[shapely.Geometry]:
        """The mapped side of each straight row of dead ends, at any angle, with nothing past it."""
        if self._ends is None:
            return []
        ends = self._ends.points[self._ends.within(shapely.bounds([area]))[1]]
        if len(ends) < FEW_ENDS:
            return []
        hull = shapely.convex_hull(shapely.linestrings(corners))
        sides = Segments.of_outlines(np.array([hull]))
        along = sides.step / np.hypot(*sides.step.T)[:, None]
        inward = along[:, ::-1] * (-1, 1)
        apart = np.abs(ends @ inward.T - (sides.start * inward).sum(axis=1))
        on, near = (apart <= IN_LINE).sum(axis=0), (apart <= _NEAR_LINE).sum(axis=0)
        cut, size = (on >= FEW_ENDS) & (on >= 0.75 * near), hull.length + area.length
        square = size * np.array([(-1, 0), (1, 0), (1, 1), (-1, 1)])
        frames = np.stack([along[cut], inward[cut]], axis=1)
        return list(shapely.polygons(sides.start[cut, None] + square @ frames))


def _box(streets: Paths, lonlat: Floats, dead_ends: Floats, plane: Plane) -> _Outline:
    """The box of longitude and latitude that the streets were cut to, or kept whole within."""
    meridian = plane.to_lonlat(np.zeros((1, 2)))[0, 0]

    def outward(degrees: Floats) -> Floats:
        """Degrees to the west, south, east and north, (4, n)."""
        lon, lat = degrees[:, 0] + turns(degrees[:, 0], meridian), degrees[:, 1]
        return np.array([-lon, -lat, lon, lat])

    points, firsts = outward(lonlat), np.flatnonzero(streets.firsts)
    # The least value that every line of the layer gets down to.
    limits = np.array(
        [
            np.minimum(
                np.minimum.reduceat(side[streets.end], firsts), side[streets.start[firsts]]
            ).max()
            for side in points
        ]
    )
    ends = outward(plane.to_lonlat(dead_ends))
    cut = [side[side >= limit - 1e-5] for side, limit in zip(ends, limits, strict=True)]
    counts = [len(side) for side in cut if len(side) >= MANY_ENDS]
    # One side alone may be a straight coast.
    if len(counts) < 2:
        return 0, []
    some = _sample(streets)
    middles = (points[:, streets.start[some]] + points[:, streets.end[some]]) / 2
    if not _mostly(_segments(streets, some), (limits >= middles.T).all(axis=1)):
        return 0, []
    sides = [
        _line_of(side) if len(side) >= MANY_ENDS else limit + 0.2
        for side, limit in zip(cut, limits, strict=True)
    ]
    box = shapely.segmentize(shapely.box(*np.multiply(sides, (-1, -1, 1, 1))), 0.05)
    return sum(counts), [shapely.transform(box, plane.to_metres)]


def _rings(streets: Paths, dead_ends: Floats, stations: Floats) -> _Outline:
    """The buffers of the stations that the streets were cut to, or kept whole within."""
    firsts = streets.firsts
    line, starts = np.cumsum(firsts) - 1, streets.points.take(streets.start[firsts], axis=0)

    def farthest(lines: Bools) -> float:
        """The distance to the stations that each of some lines gets down to."""
        which = np.flatnonzero(lines[line])
        segments = _segments(streets, which)
        nearest = stations[nearest_of(stations, segments.middle)[1]]
        closest = segments.at(nearest_fraction(nearest, segments.start, segments.end))
        apart = np.hypot(*(closest - nearest).T)
        return float(np.minimum.reduceat(apart, np.flatnonzero(firsts[which])).max())

    at_most = _at_most(starts, stations)
    limit = farthest(at_most >= np.quantile(at_most, 0.995))
    limit = max(limit, farthest(at_most >= min(limit, at_most.max())))
    # A buffer is drawn as a polygon, whose sides lie a little inside the circle.
    ends = nearest_of(stations, dead_ends[_at_most(dead_ends, stations) >= 0.98 * limit])[0]
    cut, some = ends[ends >= 0.98 * limit], _segments(streets, _sample(streets))
    if len(cut) < MANY_ENDS or not _mostly(some, nearest_of(stations, some.middle)[0] <= limit):
        return 0, []
    return len(cut), [shapely.union_all(shapely.buffer(shapely.points(stations), _line_of(cut)))]


def _at_most(points: Floats, stations: Floats) -> Floats:
    """A bound on the distance to the nearest station, from a coarse grid."""
    x, y = points.T
    corner, cell = np.array([x.min(), y.min()]), max(np.ptp(x), np.ptp(y), 1) / 47
    middles = (np.indices((48, 48)).reshape(2, -1).T + 0.5) * cell + corner
    column, row = (
        ((along - low) / cell).astype(np.int64) for along, low in zip((x, y), corner, strict=True)
    )
    return np.asarray(nearest_of(stations, middles)[0][48 * column + row] + 0.71 * cell)


def _sample(streets: Paths) -> Ints:
    return np.arange(0, len(streets), len(streets) // 5000 + 1)


def _segments(streets: Paths, which: Ints) -> Segments:
    return Segments(streets.points[streets.start[which]], streets.points[streets.end[which]], which)


def _line_of(ends: Floats) -> float:
    """Cut streets end on the cut or past it. A few true dead ends may lie just short of it."""
    return float(np.quantile(ends, 0.1))


def _mostly(streets: Segments, inside: Bools) -> bool:
    """By length. The lanes off a village's one road all end beyond it, and that is no cut."""
    lengths = np.hypot(*streets.step.T)
    return bool(lengths @ inside >= lengths.sum() / 2)
