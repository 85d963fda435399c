"""Walking distance to every node of a grid around a station, and the outline of what is in reach.

The distance to a spot is the way along the streets to the point on them that is nearest to it,
plus the straight step from there; or by another side of its block, where that is shorter. On a
regular grid of streets this is the Manhattan distance.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import shapely
from contourpy import FillType, contour_generator

from ..arrays import Floats, Geometries, Ints
from .ground import dot
from .network import Network
from .places import tree_of
from .segments import Segments, nearest_fraction

TIE_BREAK = 0.002
"""Share of the straight distance that is added, since on a grid of streets whole blocks tie."""


@dataclass(frozen=True)
class Reach:
    """A window of the grid that all stations share. The arrays are (rows, columns)."""

    corner: Ints
    """Column and row of the first node."""
    cell: float
    cost: Floats
    """Metres of walking by the node's nearest street; infinite where it is well out of reach."""
    slack: Floats
    """Metres to spare: positive within reach, and limited to two cells either way."""

    @property
    def far_corner(self) -> Ints:
        return np.asarray(self.corner + np.array(self.cost.shape[::-1]))

    def outline(self, rivals: list[Reach]) -> Geometries:
        """Polygons of the land in reach that is not a shorter walk from one of the rivals.

        Two rivals' fields never add up to more than 0, so their polygons do not overlap.
        """
        field = self.slack.astype(float)
        for rival in rivals:
            low = np.maximum(self.corner, rival.corner)
            high = np.minimum(self.far_corner, rival.far_corner)
            if (high > low).all():
                mine, theirs = self._window(low, high), rival._window(low, high)
                with np.errstate(invalid="ignore"):
                    field[mine] = np.fmin(field[mine], rival.cost[theirs] - self.cost[mine])
        # A field of exactly 0 would put several vertices on one node.
        field = np.where(np.abs(field) < 1e-6, -1e-6, field.clip(min=-2 * self.cell))
        contours = contour_generator(z=field, fill_type=FillType.ChunkCombinedOffsetOffset)
        (points,), (rings,), (polygons,) = contours.filled(0, 3 * self.cell)  # type: ignore[misc]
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


class Land:
    """The land along a network's streets. Bridges and tunnels serve only their own width."""

    def __init__(self, network: Network, *, cell: float, off_street: float) -> None:
        self._edges, self._lengths, self._cell = network.edges, network.lengths, cell
        self._segments, ground = network.segments, network.levels == 0
        self._widths = [
            (network.segments[which], max(width, cell))
            for which, width in ((ground, off_street), (~ground, cell))
            if which.any()
        ]

    def reach(self, walked: Floats, entrances: Floats, entries: Floats, distance: float) -> Reach:
        """`walked` is metres to each node from `entrances`, which meet the streets at `entries`."""
        cell, limit = self._cell, 2 * self._cell
        corner = np.floor((entrances.min(axis=0) - distance) / cell).astype(np.int64) - 2
        columns, rows = np.ceil((entrances.max(axis=0) + distance) / cell).astype(int) + 3 - corner
        x, y = (corner[0] + np.arange(columns)) * cell, (corner[1] + np.arange(rows)) * cell
        squared = np.full((rows, columns), np.inf)
        for east, north in entrances:
            np.minimum(squared, (x - east) ** 2 + ((y - north) ** 2)[:, None], out=squared)
        row, column = np.nonzero(squared <= (distance + limit) ** 2)
        points, straight = np.column_stack([x[column], y[row]]), np.sqrt(squared[row, column])

        cost, slack = np.full(len(points), np.inf), np.full(len(points), -limit)

        def offer(which: Ints, metres: Floats, spare: Floats) -> None:
            spare = spare.clip(-limit, limit)
            old = slack[which]
            better = np.where((spare > 0) & (old > 0), metres < cost[which], spare > old)
            cost[which[better]] = metres[better]
            slack[which] = np.maximum(old, spare)

        for streets, width in self._widths:
            found, edge, fraction, off = _nearest(streets, points, width + limit, cell)
            along = self._along(walked, edge, fraction)
            metres = along + off
            nearest_edge = np.full((rows, columns), -1)
            nearest_edge[row[found], column[found]] = edge
            rim = np.flatnonzero((along - off < distance + limit) & (metres > distance - limit))
            sides = _around(nearest_edge, row[found[rim]], column[found[rim]])
            other = self._by_other_sides(walked, points[found[rim]], sides, width)
            # No way over the land beats the spot's own street by more than the step to it.
            # That keeps a walk from crossing a river to a bank whose streets are out of reach.
            metres[rim] = other.clip((along - off)[rim], metres[rim])
            offer(found, along + off, np.minimum(distance - metres, width - off))
        for entrance, entry in zip(entrances, entries, strict=True):
            close = np.flatnonzero(straight <= np.hypot(*(entry - entrance)) + cell + limit)
            fraction = nearest_fraction(points[close], entrance[None], entry[None])
            off = np.hypot(*(entrance + fraction[:, None] * (entry - entrance) - points[close]).T)
            metres = np.hypot(*(points[close] - entrance).T)
            offer(close, metres, np.minimum(distance - metres, cell - off))

        grids = np.empty((2, rows, columns), np.float32)
        grids[0], grids[1] = np.inf, -limit
        grids[:, row, column] = cost + TIE_BREAK * straight, slack
        return Reach(corner, cell, grids[0], grids[1])

    def _along(self, walked: Floats, edge: Ints, fraction: Floats) -> Floats:
        (start, end), length = walked[self._edges].take(edge, axis=0).T, self._lengths[edge]
        return np.asarray(np.minimum(start + fraction * length, end + (1 - fraction) * length))

    def _by_other_sides(self, walked: Floats, points: Floats, sides: Ints, width: float) -> Floats:
        """The shortest walk that ends with a square step from one of each point's `sides`."""
        point, slot = np.nonzero(sides >= 0)
        streets, spots = self._segments[sides[point, slot]], points[point]
        fraction = nearest_fraction(spots, streets.start, streets.end)
        off = np.hypot(*(streets.at(fraction) - spots).T)
        usable = (fraction > 0) & (fraction < 1) & (off <= width)
        metres = np.full(sides.shape, np.inf)
        metres[point, slot] = np.where(
            usable, self._along(walked, streets.rows, fraction) + off, np.inf
        )
        return np.asarray(metres.min(axis=1))


def _nearest(
    streets: Segments, points: Floats, within: float, precision: float
) -> tuple[Ints, Ints, Floats, Floats]:
    """The points with a street near; and for each its row, the fraction along it and the distance.

    The street is the nearest to within half of `precision` metres.
    """
    pieces = replace(streets, rows=np.arange(len(streets))).no_longer_than(precision)
    _, piece = tree_of(pieces.middle).query(points, distance_upper_bound=within + precision / 2)
    found = np.flatnonzero(piece < len(pieces))
    points, streets = points.take(found, axis=0), streets[pieces.rows[piece[found]]]
    fractions = nearest_fraction(points, streets.start, streets.end)
    off = streets.at(fractions) - points
    return found, streets.rows, fractions, np.sqrt(dot(off, off))


def _around(grid: Ints, row: Ints, column: Ints) -> Ints:
    """The values a little way from some nodes, (n, 8); -1 for those equal to the node's own."""
    down, across = np.array([[0, 0, 1, -1, 0, 0, 4, -4], [1, -1, 0, 0, 4, -4, 0, 0]])
    values = np.pad(grid, 4, constant_values=-1)[
        row[:, None] + down + 4, column[:, None] + across + 4
    ]
    return np.where(values == grid[row, column, None], -1, values)
