"""Where a street layer was cut out of a larger map, so that what lies beyond is unknown.

Streets also stop at a coast or a park, but there they join one another, or end each at a place of
its own. A cut leaves many dead ends on or across one line, and no whole street beyond it.
"""

from __future__ import annotations

from typing import TypeAlias

import numpy as np
import shapely

from ..arrays import Bools, Floats
from .ground import Plane
from .index import PointIndex
from .places import tree_of
from .segments import Segments, nearest_fraction
from .shapes import turns

MANY_ENDS = 10
"""Dead ends that show a side of a box, or a ring around the stations."""
IN_LINE = 0.2
"""Metres within which dead ends lie on a straight cut."""
FEW_ENDS = 5
"""Dead ends that show a straight cut, if few others lie near it."""
_NEAR_LINE = 20.0

_Outline: TypeAlias = tuple[int, list[shapely.Geometry]]
"""How many dead ends an outline accounts for, and the land inside it, if there is one."""


class Clipping:
    """The cuts in some streets, in metres on a plane. `distance` is the length of a walk."""

    def __init__(
        self, streets: Segments, dead_ends: Floats, plane: Plane, stations: Floats, distance: float
    ) -> None:
        self._ends = PointIndex(dead_ends, distance / 4) if len(dead_ends) else None
        found = _box(streets, dead_ends, plane), _rings(streets, dead_ends, stations)
        self._mapped = max(found, key=lambda outline: outline[0])[1]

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


def _box(streets: Segments, dead_ends: Floats, plane: Plane) -> _Outline:
    """The box of longitude and latitude that the streets were cut to, or kept whole within."""
    meridian = plane.to_lonlat(np.zeros((1, 2)))[0, 0]

    def outward(metres: Floats) -> Floats:
        """Degrees to the west, south, east and north."""
        lonlat = plane.to_lonlat(metres)
        lonlat[:, 0] += turns(lonlat[:, 0], meridian)
        return np.hstack([-lonlat, lonlat])

    innermost = np.minimum(outward(streets.start), outward(streets.end))
    limits, ends = _limit(streets, innermost), outward(dead_ends).T
    cut = [side[side >= limit - 1e-5] for side, limit in zip(ends, limits, strict=True)]
    counts = [len(side) for side in cut if len(side) >= MANY_ENDS]
    # One side alone may be a straight coast.
    if len(counts) < 2 or not _mostly(streets, (outward(streets.middle) <= limits).all(axis=1)):
        return 0, []
    sides = [
        _line_of(side) if len(side) >= MANY_ENDS else limit + 0.2
        for side, limit in zip(cut, limits, strict=True)
    ]
    box = shapely.segmentize(shapely.box(*np.multiply(sides, (-1, -1, 1, 1))), 0.05)
    return sum(counts), [shapely.transform(box, plane.to_metres)]


def _rings(streets: Segments, dead_ends: Floats, stations: Floats) -> _Outline:
    """The buffers of the stations that the streets were cut to, or kept whole within."""
    tree = tree_of(stations)
    apart, nearest = tree.query(streets.middle)
    nearest = stations[nearest]
    closest = streets.at(nearest_fraction(nearest, streets.start, streets.end))
    limit, ends = _limit(streets, np.hypot(*(closest - nearest).T)), tree.query(dead_ends)[0]
    # A buffer is drawn as a polygon, whose sides lie a little inside the circle.
    cut = ends[ends >= 0.98 * limit]
    if len(cut) < MANY_ENDS or not _mostly(streets, apart <= limit):
        return 0, []
    return len(cut), [shapely.union_all(shapely.buffer(shapely.points(stations), _line_of(cut)))]


def _limit(streets: Segments, outward: Floats) -> Floats:
    """The least value of `outward` that every line of the layer gets down to."""
    follows = (streets.start[1:] == streets.end[:-1]).all(axis=1) & (np.diff(streets.rows) == 0)
    firsts = np.flatnonzero(np.append(True, ~follows))
    return np.asarray(np.minimum.reduceat(outward, firsts).max(axis=0))


def _line_of(ends: Floats) -> float:
    """Cut streets end on the cut or past it. A few true dead ends may lie just short of it."""
    return float(np.quantile(ends, 0.1))


def _mostly(streets: Segments, inside: Bools) -> bool:
    """By length. The lanes off a village's one road all end beyond it, and that is no cut."""
    lengths = np.hypot(*streets.step.T)
    return bool(lengths @ inside >= lengths.sum() / 2)
