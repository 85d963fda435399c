"""Finding the points that lie in boxes, in bulk."""

from __future__ import annotations

import numpy as np

from ..arrays import Floats, Ints, runs


class PointIndex:
    """Points sorted from west to east within strips. It builds far faster than a tree.

    Whatever goes with the points is put in their `order`, so that neighbours are close in memory.
    Boxes are (n, 4): west, south, east and north. A search also finds points that lie up to one
    `strip` north or south of a box.
    """

    def __init__(self, points: Floats, strip: float) -> None:
        x, y = points.T
        self.bounds = np.array([x.min(), y.min(), x.max(), y.max()])
        self._strip = strip
        keys = self._keys(x, self._strips(y))
        self.order = np.argsort(keys)
        self.points, self._sorted = points.take(self.order, axis=0), keys[self.order]

    def within(self, boxes: Floats, margin: float = 0.0) -> tuple[Ints, Ints]:
        """Pairs of a box, widened by the margin, and the place in `order` of a point in it."""
        box, _, first, last = self.ranges(boxes, margin)
        which, step = runs(last - first)
        return box[which], first[which] + step

    def count(self, boxes: Floats) -> int:
        """How many pairs `within` would give."""
        return int(self.counts(boxes).sum())

    def counts(self, boxes: Floats) -> Ints:
        box, _, first, last = self.ranges(boxes)
        return np.bincount(box, last - first, len(boxes)).astype(np.int64)

    def ranges(self, boxes: Floats, margin: float = 0.0) -> tuple[Ints, Ints, Ints, Ints]:
        """Pairs of a box and a strip, and where in `order` their points begin and end."""
        west, south = np.maximum(boxes[:, :2] - margin, self.bounds[:2]).T
        east, north = np.minimum(boxes[:, 2:] + margin, self.bounds[2:]).T
        lowest = self._strips(south)
        counts = np.where((west <= east) & (south <= north), self._strips(north) - lowest + 1, 0)
        box, step = runs(counts.astype(np.int64))
        strips = lowest[box] + step
        first = self._sorted.searchsorted(self._keys(west[box], strips))
        return (
            box,
            strips.astype(np.int64),
            first,
            self._sorted.searchsorted(self._keys(east[box], strips), "right"),
        )

    def strips(self, y: Floats) -> Ints:
        return self._strips(y).astype(np.int64)

    def _strips(self, y: Floats) -> Floats:
        return np.asarray(np.floor((y - self.bounds[1]) / self._strip))

    def _keys(self, x: Floats, strips: Floats) -> Floats:
        west, _, east, _ = self.bounds
        return np.asarray(strips * (east - west + self._strip) + (x - west))
