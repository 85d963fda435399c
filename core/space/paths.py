"""A layer of lines as arrays, without a geometry object for each of them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import shapely

from ..arrays import Bools, Floats, Geometries, Ints, runs
from .given import given_shapes
from .ground import dot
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
        vertices, line = shapely.get_coordinates(lines, return_index=True)
        return cls.through(vertices, line, rows, len(shapes))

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

    def no_longer_than(self, length: float) -> Paths:
        """With long segments divided evenly, but for those that would make over 100,000 pieces."""
        start, end = self.points.take(self.start, axis=0), self.points.take(self.end, axis=0)
        counts = np.ceil(np.sqrt(dot(end - start, end - start)) / length)
        counts = np.where(counts < 100_000, counts, 1).astype(np.int64).clip(min=1)
        if (counts == 1).all():
            return self
        owners, place = runs(counts)
        inner, starts = np.flatnonzero(place), self.start[owners]
        starts[inner], cut = len(self.points) + np.arange(len(inner)), owners[inner]
        added = start[cut] + (end - start)[cut] * (place[inner] / counts[cut])[:, None]
        ends = np.where(place == counts[owners] - 1, self.end[owners], np.roll(starts, -1))
        return Paths(np.vstack([self.points, added]), starts, ends, self.rows[owners], self.count)

    def lines(self) -> Geometries:
        firsts = self.firsts
        at, line = np.flatnonzero(firsts), np.cumsum(firsts) - 1
        vertices = self.points[np.insert(self.end, at, self.start[at])]
        return np.asarray(shapely.linestrings(vertices, indices=np.insert(line, at, line[at])))
