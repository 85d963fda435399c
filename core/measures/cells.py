"""The cells of a raster that lie under station units, and how much of each."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import shapely

from ..arrays import Floats, Geometries
from ..space.segments import Segments, cross
from ..space.shapes import equal_area, turns

BLOCK = 2_000_000
"""Cells held at a time."""
_LEAP = 1e6
"""Metres."""


@dataclass(frozen=True)
class Raster:
    """One band in any CRS, read a window at a time."""

    height: int
    width: int
    read: Callable[[slice, slice], Floats]
    """The values in some rows and columns, with NaN for no data."""
    to_grid: Callable[[Floats], Floats]
    """From longitude and latitude, (n, 2), to column and row; NaN outside the CRS's domain."""
    columns_per_turn: float = 0.0
    """The width of 360°, where columns follow meridians: such a grid goes on past its edge."""

    @classmethod
    def in_degrees(
        cls, values: Floats, *, west: float, north: float, cell_width: float, cell_height: float
    ) -> Raster:
        """An array whose rows run from north to south on WGS 84."""
        corner, size = np.array([west, north]), np.array([cell_width, -cell_height])
        return cls(
            values.shape[0],
            values.shape[1],
            lambda rows, columns: values[rows, columns],
            lambda lonlat: (lonlat - corner) / size,
            360 / cell_width,
        )


@dataclass(frozen=True)
class Footprint:
    """A unit's outline in columns and rows, in pieces that each lie in one cell."""

    outline: Segments
    area_km2: float
    corners: Floats
    """The south-west, south-east and north-west corners of its bounding box, (3, 2)."""
    sizes: Floats
    """The ground area of a cell at those corners, in m² of either sign."""

    def cells(self, raster: Raster) -> Iterator[tuple[Floats, Floats, Floats]]:
        """In blocks, the values of cells with data, and the share and km² of each in the unit."""
        start, end, turn = self.outline.start, self.outline.end, raster.columns_per_turn
        size = raster.width, raster.height
        for shift in np.array([(-turn, 0), (0, 0), (turn, 0)] if turn else [(0, 0)]):
            low = np.floor(start.min(axis=0) + shift).clip(0, size).astype(np.int64)
            high = np.ceil(start.max(axis=0) + shift).clip(0, size).astype(np.int64)
            if (high <= low).any():
                continue
            for rows in strips(low[1], high[1], high[0] - low[0]):
                values = raster.read(rows, slice(int(low[0]), int(high[0])))
                corner = np.array([low[0], rows.start]) - shift
                moved = Segments(start - corner, end - corner, self.outline.rows)
                # A turn need not be a whole number of columns.
                share = _coverage(moved.cut_by_grid() if shift[0] % 1 else moved, values.shape)
                row, column = np.nonzero((share > 1e-12) & np.isfinite(values))
                share = share[row, column]
                km2 = share * self._cell_km2(column + corner[0] + 0.5, row + corner[1] + 0.5)
                yield values[row, column].astype(float), share, km2

    def _cell_km2(self, column: Floats, row: Floats) -> Floats:
        """Cells as wide as the unit all get the size that makes them add up to the unit's area.

        Finer ones also follow the trend in size between the corners of its bounding box.
        """
        origin = self.outline.start[0]
        start, end = self.outline.start - origin, self.outline.end - origin
        twice = cross(start, end)
        centre = origin + twice @ (start + end) / (3 * twice.sum())
        change, slope = self.sizes[1:] / self.sizes[0] - 1, np.zeros(2)
        # A larger change is a jump at the edge of the CRS's domain.
        if (np.abs(change) < 0.5).all() and np.ptp(start, axis=0).min() > 2:
            slope = np.linalg.solve(self.corners[1:] - self.corners[0], change)
        trend = 1 + slope[0] * (column - centre[0]) + slope[1] * (row - centre[1])
        return np.asarray(self.area_km2 / abs(twice.sum() / 2) * trend)


def footprints(
    raster: Raster, shapes: Geometries, area_km2: Floats
) -> Iterator[tuple[int, Footprint]]:
    """Each shape that has a place in the raster's CRS, by its row. Its edges must be short."""
    outlines = Segments.of_outlines(shapes)
    start, end = np.split(raster.to_grid(np.concatenate([outlines.start, outlines.end])), 2)
    firsts = np.searchsorted(outlines.rows, np.arange(len(shapes) + 1))
    for grid in (start, end):
        grid[:, 0] = _beside(raster, grid[:, 0], start[firsts[outlines.rows], 0])
    corners = _corners(shapes).reshape(-1, 2)
    triangles = np.concatenate([corners + step for step in 1e-4 * np.eye(3, 2, -1)])
    grids, ground = np.split(raster.to_grid(triangles), 3), np.split(equal_area(triangles), 3)
    sizes = cross(ground[1] - ground[0], ground[2] - ground[0])
    sizes /= cross(grids[1] - grids[0], grids[2] - grids[0])
    outlines = Segments(start, end, outlines.rows)
    # An edge that leaps across the map, as at 180° in Mercator, encloses the wrong cells.
    metres = np.sqrt(np.abs(sizes).reshape(-1, 3).max(axis=1))[outlines.rows]
    leaps = ~(np.hypot(*outlines.step.T) * metres < _LEAP)
    outlines = outlines[~np.isin(outlines.rows, outlines.rows[leaps])].cut_by_grid()
    firsts = np.searchsorted(outlines.rows, np.arange(len(shapes) + 1))
    for row in np.flatnonzero(np.diff(firsts)).tolist():
        own, three = slice(firsts[row], firsts[row + 1]), slice(3 * row, 3 * row + 3)
        outline = Segments(outlines.start[own], outlines.end[own], outlines.rows[own])
        yield row, Footprint(outline, area_km2[row], grids[0][three], sizes[three])


def cells_around(raster: Raster, shapes: Geometries) -> float:
    """About how many cells there are in the squares around the shapes, in all."""
    corners = raster.to_grid(_corners(shapes).reshape(-1, 2)).reshape(-1, 3, 2)
    corners[..., 0] = _beside(raster, corners[..., 0], corners[:, :1, 0])
    return float(np.nansum(np.ptp(corners, axis=1).max(axis=1) ** 2))


def strips(first: int, last: int, width: int) -> list[slice]:
    """Runs of rows that hold up to `BLOCK` cells."""
    rows = max(1, BLOCK // int(width))
    return [slice(top, int(min(top + rows, last))) for top in range(first, last, rows)]


def _corners(shapes: Geometries) -> Floats:
    return np.asarray(shapely.bounds(shapes)[:, [[0, 1], [2, 1], [0, 3]]])


def _beside(raster: Raster, columns: Floats, others: Floats) -> Floats:
    """Columns renumbered by whole turns of the earth, to lie nearest to some others."""
    if not raster.columns_per_turn:
        return columns
    degrees = 360 / raster.columns_per_turn
    return columns + turns(columns * degrees, others * degrees) / degrees


def _coverage(pieces: Segments, shape: tuple[int, ...]) -> Floats:
    """The exact share of each cell of a grid, (rows, columns), that lies inside an outline.

    By Green's theorem, a piece of outline that rises by h within one cell adds h to every cell
    on its right, and to its own cell h times the part of the width that is on its right.
    """
    height, width = shape
    x, y = pieces.middle.T
    within = (y > 0) & (y < height) & (x < width)
    x, rise = x[within].clip(min=0), pieces.step[within, 1]
    cell = y[within].astype(int) * (width + 1) + x.astype(int)
    size = height * (width + 1)
    steps = np.bincount(cell, rise * (1 - x % 1), size) + np.bincount(
        cell + 1, rise * (x % 1), size
    )
    return np.asarray(np.abs(np.cumsum(steps.reshape(height, -1)[:, :-1], axis=1)), float)
