"""Lines and outlines as arrays of straight segments, which numpy can cut and measure in bulk."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import shapely

from ..arrays import Bools, Floats, Geometries, Ints, runs
from .ground import degree_lengths, dot
from .shapes import parts_of


def cross(a: Floats, b: Floats) -> Floats:
    return np.asarray(a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0])


def nearest_fraction(points: Floats, start: Floats, end: Floats) -> Floats:
    """How far along each segment, from 0 to 1, lies the spot nearest to its point."""
    step = end - start
    squared = np.maximum(dot(step, step), np.finfo(float).tiny)
    return np.asarray(np.clip(dot(points - start, step) / squared, 0, 1))


@dataclass(frozen=True)
class Segments:
    """Segments from `start` to `end`, both (n, 2), and the input row that each belongs to."""

    start: Floats
    end: Floats
    rows: Ints

    @classmethod
    def of_lines(cls, shapes: Geometries) -> Segments:
        return cls._along(*parts_of(shapes, 1))

    @classmethod
    def of_outlines(cls, shapes: Geometries) -> Segments:
        """The edges of polygons, directed so that the inside is on their left."""
        polygons, rows = parts_of(shapes, 2)
        rings, owners = shapely.get_rings(polygons, return_index=True)
        outer = np.diff(owners, prepend=-1) > 0
        backward = shapely.is_ccw(rings) != outer
        rings[backward] = shapely.reverse(rings[backward])
        return cls._along(rings, rows[owners])

    @classmethod
    def _along(cls, lines: Geometries, rows: Ints) -> Segments:
        vertices, line = shapely.get_coordinates(lines, return_index=True)
        first = np.flatnonzero(line[:-1] == line[1:])
        return cls(vertices[first], vertices[first + 1], rows[line[first]])

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: Ints | Bools) -> Segments:
        rows = np.flatnonzero(which) if which.dtype == bool else which
        # `take` is several times faster than indexing for rows this short.
        return Segments(self.start.take(rows, axis=0), self.end.take(rows, axis=0), self.rows[rows])

    @property
    def step(self) -> Floats:
        return self.end - self.start

    @property
    def middle(self) -> Floats:
        return (self.start + self.end) / 2

    @property
    def boxes(self) -> Floats:
        """West, south, east and north, (n, 4)."""
        return np.hstack([np.minimum(self.start, self.end), np.maximum(self.start, self.end)])

    def at(self, fractions: Floats) -> Floats:
        return self.start + self.step * fractions[:, None]

    def metres(self) -> Floats:
        """Ground lengths of short segments in degrees, by the ellipsoid's radii of curvature."""
        cosine = np.cos(np.radians((self.start[:, 1] + self.end[:, 1]) / 2))
        return np.asarray(np.hypot(*(self.step.T * degree_lengths(cosine))))

    def crossing(self, other: Segments) -> tuple[Floats, Floats]:
        """For pairs of segments, the fractions of each at which their lines meet, if they do."""
        apart, step, side = other.start - self.start, self.step, other.step
        with np.errstate(divide="ignore", invalid="ignore"):
            turn = cross(step, side)
            return cross(apart, side) / turn, cross(apart, step) / turn

    def no_longer_than(self, length: float) -> Segments:
        """Divide each segment evenly; `length` is in the coordinates' own unit."""
        counts = np.ceil(np.hypot(*self.step.T) / length).astype(np.int64).clip(min=1)
        owners, place = runs(counts)
        whole, counts = self[owners], counts[owners]
        return Segments(whole.at(place / counts), whole.at((place + 1) / counts), whole.rows)

    def pieces(self, which: Ints, fractions: Floats) -> tuple[Ints, Floats, Floats]:
        """Cut segments `which` at `fractions`: each piece's segment, first and last fraction."""
        owners = np.concatenate([np.arange(len(self)), which])
        starts = np.concatenate([np.zeros(len(self)), fractions])
        order = np.lexsort((starts, owners))
        owners, starts = owners[order], starts[order]
        ends = np.where(np.diff(owners, append=-1) == 0, np.roll(starts, -1), 1.0)
        return owners, starts, ends

    def grid_crossings(self, axis: int, spacing: float = 1.0) -> tuple[Ints, Floats]:
        """Where one coordinate passes a multiple of `spacing`: the segments and the fractions."""
        start, end = self.start[:, axis] / spacing, self.end[:, axis] / spacing
        first = np.floor(np.minimum(start, end)) + 1
        counts = (np.ceil(np.maximum(start, end)) - first).astype(np.int64).clip(min=0)
        which, place = runs(counts)
        return which, (first[which] + place - start[which]) / (end - start)[which]

    def cut_by_grid(self, spacing: float = 1.0) -> Segments:
        """Pieces, in order, that each lie in one cell of a square grid."""
        across, down = self.grid_crossings(0, spacing), self.grid_crossings(1, spacing)
        owners, starts, ends = self.pieces(np.r_[across[0], down[0]], np.r_[across[1], down[1]])
        whole = self[owners]
        return Segments(whole.at(starts), whole.at(ends), whole.rows)
