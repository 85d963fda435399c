"""The land within reach of the stretches of street that a walk covers, and its outline.

Each stretch serves the land beside it, whatever other streets there are, so that adding a street
takes none away. The way to a spot goes along the street's direction and then square to it, which
on a regular grid of streets gives the Manhattan distance.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import shapely
from contourpy import FillType, contour_generator

from ..arrays import Floats, Geometries, Ints
from ..errors import InputError
from ..i18n import tr
from .segments import Segments

MAX_CROSSINGS = 20_000_000
"""Of the stretches around one station with the lines of its grid."""
_CHAMFER = 1.3
"""The land around a stretch's end is an octagon, with this sum of east and north at its corners."""
_SLANT = 0.5**0.5
"""Past its end a stretch may point across the blocks, where a walk gets only this far."""
_CLEAR = 2.0
"""Cells from an outline beyond which the distance to it does not matter."""


@dataclass(frozen=True)
class Reach:
    """A square window of the grid that all stations share. The arrays are (rows, columns)."""

    corner: Ints
    """Column and row of the first node."""
    cell: float
    inside: Floats
    """Metres to the outline: positive within reach, and limited to two cells either way."""
    cost: Floats | None = None
    """Metres of walking to each node, where land is split between stations."""

    @property
    def far_corner(self) -> Ints:
        return np.asarray(self.corner + len(self.inside))

    def with_cost(self, cost: Floats) -> Reach:
        return replace(self, inside=self.inside.astype(np.float32), cost=cost.astype(np.float32))

    def outline(self, rivals: list[Reach]) -> Geometries:
        """Polygons of the land in reach that is not a shorter walk from one of the rivals.

        Two rivals' fields never add up to more than 0, so their polygons do not overlap.
        """
        field = self.inside.astype(float)
        for rival in rivals:
            low = np.maximum(self.corner, rival.corner)
            high = np.minimum(self.far_corner, rival.far_corner)
            if (high > low).all() and self.cost is not None and rival.cost is not None:
                mine, theirs = self._window(low, high), rival._window(low, high)
                lead = np.maximum(rival.cost[theirs] - self.cost[mine], -rival.inside[theirs])
                np.minimum(field[mine], lead, out=field[mine])
        # A field of exactly 0 would put several vertices on one node.
        field[np.abs(field) < 1e-6] = -1e-6
        contours = contour_generator(z=field, fill_type=FillType.ChunkCombinedOffsetOffset)
        (points,), (rings,), (polygons,) = contours.filled(0, np.inf)  # type: ignore[misc]
        if points is None:
            return np.empty(0, object)
        offsets = (np.asarray(rings, np.int64), np.asarray(polygons, np.int64))
        vertices = (points + self.corner) * self.cell
        return np.asarray(
            shapely.from_ragged_array(shapely.GeometryType.POLYGON, vertices, offsets)
        )

    def _window(self, low: Ints, high: Ints) -> tuple[slice, slice]:
        (left, top), (right, bottom) = low - self.corner, high - self.corner
        return slice(top, bottom), slice(left, right)


def reach_of(stretches: Segments, spare: Floats, widths: Floats, box: Floats, cell: float) -> Reach:
    """`spare` is the metres left at each stretch's start. All the land lies in `box`.

    The land by a stretch is convex, so it meets each row and column of the grid in one interval.
    Their unions say exactly where the outline crosses the grid.
    """
    corner = np.floor(box[:2] / cell).astype(np.int64) - 3
    side = int((np.ceil(box[2:] / cell) - corner).max()) + 4
    begin, end = _intervals(
        (stretches.start / cell - corner).T,
        stretches.step.T / cell,
        spare / cell,
        widths / cell,
        side,
    )
    # Sorted apart, the k-th end comes before the next beginning only where there is a gap.
    begin, end = np.sort(begin), np.sort(end)
    gaps = np.flatnonzero(begin[1:] > end[:-1] + 0.01)
    knots = np.empty(4 * len(gaps) + 5)
    knots[0], knots[-1] = -side, 2 * side * (side + 1)
    if not len(begin):
        return Reach(corner, cell, np.full((side, side), -_CLEAR * cell))
    knots[1::4], knots[3::4] = begin[np.append(0, gaps + 1)], end[np.append(gaps, -1)]
    halves = np.diff(knots[1::2]) / 2
    knots[2:-1:2] = knots[1:-2:2] + halves
    halves[1::2] *= -1
    depths = np.zeros(len(knots))
    depths[0], depths[2:-1:2], depths[-1] = knots[0] - knots[1], halves, knots[-2] - knots[-1]
    along, down = np.interp(np.arange(2.0 * side * side), knots, depths).reshape(2, side, side)
    # By a straight outline, the lesser of the two is in proportion to the true distance.
    inside = np.copysign(np.minimum(np.minimum(np.abs(along), np.abs(down.T)), _CLEAR), along)
    return Reach(corner, cell, inside * cell)


def _intervals(
    start: Floats, step: Floats, spare: Floats, widths: Floats, side: int
) -> tuple[Floats, Floats]:
    """Where the land by each stretch begins and ends on the rows and then the columns of a grid,
    laid end to end. `start` and `step` are (2, n), and everything is in cells."""
    kind: Any = np.float32 if side <= 256 else np.float64
    start, step, spare, widths = (a.astype(kind, order="C") for a in (start, step, spare, widths))
    lengths = np.sqrt((step * step).sum(axis=0))
    # The first axis serves the rows, and with x and y exchanged, the columns.
    cosine = step / lengths
    sine, widths = cosine[::-1], np.minimum(widths, spare)
    first = np.ceil(start[::-1] + np.minimum(step[::-1], 0) - 1.05 * widths)
    count = int((np.abs(step).max(axis=0) + 2.1 * widths).max(initial=0)) + 1
    if count * len(lengths) > MAX_CROSSINGS:
        raise InputError(
            tr(
                "The lines that pass one station have {count:,} segments. Check that this is the "
                "layer of streets.",
                count=len(lengths),
            )
        )
    behind, ahead = (
        np.minimum(spare, _CHAMFER * widths),
        np.minimum(spare, lengths + _CHAMFER * widths),
    )
    onward = np.minimum(widths, _SLANT * (spare - lengths).clip(min=0))
    lines = np.arange(count, dtype=kind)[:, None, None]
    begin, end = np.full((2, count, *start.shape), np.array([0, side], kind)[:, None, None, None])
    # The land is where low ≤ a x + b y ≤ high, across, along and on both diagonals of the stretch.
    for a, b, low, high in (
        (-sine, cosine, -widths, widths),
        (cosine, sine, -np.minimum(widths, _SLANT * spare), lengths + onward),
        (cosine - sine, sine + cosine, -behind, ahead),
        (cosine + sine, sine - cosine, -behind, ahead),
    ):
        scale = 1 / np.copysign(np.maximum(np.abs(a), 1e-4), a)
        middle = ((low + high) / 2 - b * (first - start[::-1])) * scale + start
        middles, half = middle - b * scale * lines, (high - low) / 2 * np.abs(scale)
        np.maximum(begin, middles - half, out=begin)
        np.minimum(end, middles + half, out=end)
    met = np.flatnonzero(begin < end)
    offsets = ((first + np.array([[0], [side]], kind) + lines) * side).take(met)
    return begin.take(met) + offsets, end.take(met) + offsets
