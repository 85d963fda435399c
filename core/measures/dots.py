"""Residents or jobs as weighted points, for measures that weigh them by distance."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import shapely

from ..arrays import Bools, Floats, Geometries, runs
from ..space.ground import degree_lengths, geocentric
from ..space.places import tree_of
from ..space.shapes import area_km2
from .cells import Raster, strips

STEP = 150.0
"""Metres between dots, where the data are fine enough."""
REGION = 30_000.0
"""Metres from the stations within which dots are made, which leaves room for planned ones."""
_MOST_PER_POLYGON = 150
_TILE = 0.1
"""Degrees within which a raster's grid is taken to be even."""


@dataclass(frozen=True)
class Dots:
    """`xyz` is earth-centred, (m, 3). Each dot stands for a square `width` metres across."""

    xyz: Floats
    amounts: Floats
    width: Floats

    @classmethod
    def of_points(cls, lonlat: Floats, amounts: Floats, near: Floats) -> Dots:
        """Points that share a cell are merged at their middle."""
        xyz = geocentric(lonlat)
        kept = _in_region(xyz, near)
        xyz, amounts = xyz[kept], amounts[kept]
        cells = np.floor(xyz / STEP).astype(np.int64) @ np.array([1 << 40, 1 << 20, 1], np.int64)
        cell = np.unique(cells, return_inverse=True)[1]
        middles = np.column_stack([np.bincount(cell, axis) for axis in xyz.T])
        count = np.bincount(cell)
        return cls(middles / count[:, None], np.bincount(cell, amounts), np.full(len(count), STEP))

    @classmethod
    def of_polygons(cls, polygons: Geometries, amounts: Floats, near: Floats) -> Dots:
        """Each polygon's amount is spread evenly over a grid of its own, or put at one point."""
        inner = shapely.get_coordinates(shapely.point_on_surface(polygons))
        kept = _in_region(geocentric(inner), near)
        polygons, amounts, inner = polygons[kept], amounts[kept], inner[kept]
        low, high = np.split(shapely.bounds(polygons), 2, axis=1)
        metres = (high - low) * np.column_stack(degree_lengths(np.cos(np.radians(inner[:, 1]))))
        area = np.maximum(1e6 * area_km2(polygons), metres.prod(axis=1) / 10)
        width = np.maximum(STEP, np.sqrt(area / _MOST_PER_POLYGON))
        counts = np.ceil(metres / width[:, None]).astype(np.int64).clip(min=1)
        row, place = runs(counts.prod(axis=1))
        cell = np.column_stack(np.divmod(place, counts[row, 1]))
        lonlat = low[row] + (high - low)[row] * (cell + 0.5) / counts[row]
        shapely.prepare(polygons)
        inside = shapely.contains_xy(polygons[row], lonlat)
        missed = np.setdiff1d(np.arange(len(polygons)), row[inside])
        row, lonlat = np.append(row[inside], missed), np.vstack([lonlat[inside], inner[missed]])
        return cls(geocentric(lonlat), amounts[row] / np.bincount(row)[row], width[row])

    @classmethod
    def of_raster(cls, raster: Raster, near: Floats, *, per_km2: bool) -> Dots:
        """Fine cells are merged, and coarse ones divided."""
        steps = np.arange(-3, 4)
        around = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
        own = np.unique(np.floor(near / _TILE), axis=0)
        tiles = np.unique((own[:, None] + around).reshape(-1, 2), axis=0) * _TILE
        parts = [_tile(raster, corner, per_km2) for corner in tiles]
        lonlat, amounts = (np.concatenate(each) for each in zip(*parts, strict=True))
        return cls.of_points(lonlat, amounts, near)

    def __add__(self, other: Dots) -> Dots:
        return Dots(
            np.vstack([self.xyz, other.xyz]),
            np.append(self.amounts, other.amounts),
            np.append(self.width, other.width),
        )

    def __getitem__(self, which: Bools) -> Dots:
        return Dots(self.xyz[which], self.amounts[which], self.width[which])


def _in_region(xyz: Floats, near: Floats) -> Bools:
    apart = tree_of(geocentric(near)).query(xyz, distance_upper_bound=REGION)[0]
    return np.asarray(np.isfinite(apart))


def _tile(raster: Raster, corner: Floats, per_km2: bool) -> tuple[Floats, Floats]:
    """The positions and amounts of a tile's dots, on an even grid of longitude and latitude."""
    corners = raster.to_grid(corner + _TILE * np.array([[0, 0], [1, 0], [0, 1], [1, 1]]))
    if not np.isfinite(corners).all():
        return np.empty((0, 2)), np.empty(0)
    size = np.array([raster.width, raster.height])
    low = np.floor(corners.min(axis=0)).clip(0, size).astype(np.int64)
    high = np.ceil(corners.max(axis=0)).clip(0, size).astype(np.int64)
    axes = corners[1:3] - corners[0]
    metres = _TILE * np.array(degree_lengths(np.cos(np.radians(corner[1] + _TILE / 2))))
    cell_m2 = metres.prod() / abs(np.linalg.det(axes))
    split = max(1, round(cell_m2**0.5 / STEP))
    counts = np.ceil(metres / STEP).astype(np.int64)
    sums, seen = np.zeros((2, counts.prod()))
    for rows in (
        strips(low[1], high[1], (high[0] - low[0]) * split**2) if (high > low).all() else ()
    ):
        values = raster.read(rows, slice(int(low[0]), int(high[0])))
        values = values.repeat(split, axis=0).repeat(split, axis=1)
        row, column = np.nonzero(np.isfinite(values))
        grid = (np.column_stack([column, row]) + 0.5) / split + [low[0], rows.start]
        place = np.floor((grid - corners[0]) @ np.linalg.inv(axes) * counts).astype(np.int64)
        inside = ((place >= 0) & (place < counts)).all(axis=1)
        cell = place[inside] @ [counts[1], 1]
        sums += np.bincount(cell, values[row, column][inside], len(sums))
        seen += np.bincount(cell, minlength=len(sums))
    cell = np.flatnonzero(seen)
    lonlat = corner + _TILE * (np.column_stack(np.divmod(cell, counts[1])) + 0.5) / counts
    return lonlat, sums[cell] / split**2 * (cell_m2 / 1e6 if per_km2 else 1)
