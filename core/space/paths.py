"""A layer of lines as arrays, without a geometry object for each of them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import shapely

from ..arrays import Bools, Floats, Geometries, Ints
from .given import given_shapes
from .identity import joined, numbered
from .shapes import parts_of


@dataclass(frozen=True)
class Paths:
    """Segments in the order of their lines: from `points[start]` to `points[end]`, in a row."""

    points: Floats
    """The distinct vertices, (n, 2)."""
    start: Ints
    end: Ints
    rows: Ints
    count: int
    """The rows of the layer, with those that have no line."""

    @classmethod
    def of(cls, shapes: Geometries) -> Paths:
        lines, rows = parts_of(given_shapes(shapes), 1)
        return cls.through(*shapely.get_coordinates(lines, return_index=True), rows, len(shapes))

    @classmethod
    def through(cls, vertices: Floats, line: Ints, rows: Ints, count: int) -> Paths:
        """`line` numbers the line of each vertex, and `rows` are those of the lines."""
        first = np.flatnonzero(line[:-1] == line[1:])
        bits = np.ascontiguousarray(vertices).view(np.int64)
        kept, point = numbered(joined(bits[:, 0], bits[:, 1]))
        return cls(
            vertices.take(kept, axis=0), point[first], point[first + 1], rows[line[first]], count
        )

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: Bools) -> Paths:
        if which.all():
            return self
        return Paths(self.points, self.start[which], self.end[which], self.rows[which], self.count)

    @property
    def firsts(self) -> Bools:
        """The segments that begin a line."""
        follows = (self.start[1:] == self.end[:-1]) & (self.rows[1:] == self.rows[:-1])
        return np.append(True, ~follows)[: len(self)]

    def lines(self) -> Geometries:
        firsts = self.firsts
        at, line = np.flatnonzero(firsts), np.cumsum(firsts) - 1
        vertices = self.points[np.insert(self.end, at, self.start[at])]
        return np.asarray(shapely.linestrings(vertices, indices=np.insert(line, at, line[at])))
