"""The land that a layer of points or lines leaves out, told from land where it has nothing.

A layer thins out towards the suburbs and the country, but a survey stops abruptly: at a district
that is missing, at the side of the box that was downloaded, or at the sea. So a gap is empty land
beside land that is full, or past the extent of a layer that is full somewhere, where the sites
begin all at once. It depends on the layer alone, and not on which stations are measured.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import shapely

from ..arrays import Bools, Floats, Geometries, Ints
from ..space.ground import degree_lengths, dot
from ..space.index import PointIndex
from ..space.places import several_nearest

FEWEST_SITES = 100
"""A layer with fewer has no extent to speak of."""
CELL = 300.0
"""Metres. Empty land is a square of 4 × 4 cells, of this size or of one of its doublings."""
FEWEST_FULL, FEWEST_FULL_IF_THIN = (1, 20, 20, 20), (1, 4, 20, 20)
"""The full squares that each size needs. In coarse cells, a few dense clusters look full."""
THIN = 2.5
"""Sites in each cell that has any, under which a layer needs coarse cells to look full."""
FULL = 34
"""The cells of 6 × 6 that hold something, for them to be full."""
RIM_SITES = 10
"""The sites within a cell of a gap's rim, for its edge to be abrupt."""
NARROWEST = 850.0
"""Metres from a gap's middle to the nearest site. Less is a park or a river."""
FIRST_SITES, GRADUAL = 100, 0.655
"""The mean depth of the first sites behind an edge, as a share of the last one's, is 0.5 to 0.6
where an even layer is cut, and about 0.75 where a cluster thins out."""
OFTEN_CUT = 0.3
"""With this share of its edges abrupt, a layer is a cut-out, and its other blanks are gaps too."""
EDGE = 60.0
"""Metres into a gap within which a station still stands by the covered land."""

_WIDEST = 6.0
_MOST_JUDGED, _POOLED = 3000, 30
_TILE, _RIM = 256, 10 << (len(FEWEST_FULL) - 1)
_SAMPLES = np.column_stack([np.arange(987) + 0.5, np.arange(987) * 610 % 987 + 0.5]) / 987
"""A Fibonacci lattice in the unit square. No row of it follows a straight edge."""


def _samples(shape: shapely.Geometry) -> Floats:
    """Points spread evenly over a polygon."""
    low, high = np.reshape(shape.bounds, (2, 2))
    points = low + _SAMPLES * (high - low)
    return np.asarray(points[shapely.contains_xy(shape, points)])


class Coverage:
    """Of the sites in an index, which are in longitude and latitude.

    What `is_everywhere`, as streets and people are, ends at its extent however it thins out.
    """

    def __init__(self, sites: PointIndex, *, is_everywhere: bool = False) -> None:
        self._is_everywhere = is_everywhere
        self._indexes: dict[float, PointIndex] = {}
        self._origin = (sites.bounds[:2] + sites.bounds[2:]) / 2
        self._scale = np.array(degree_lengths(np.cos(np.radians(self._origin[1]))))
        self._xy = xy = self._metres(sites.points)
        self._extent = np.array([-np.inf, -np.inf, np.inf, np.inf])
        self._centres, self._cells = np.empty((0, 2)), np.empty(0)
        if len(xy) >= FEWEST_SITES:
            cells = np.floor(xy / CELL).astype(np.int64)
            held = _counted(cells)[0]
            self._centres, self._cells, is_full = _empty_beside_full(
                held, len(xy) < THIN * len(held)
            )
            sides = np.ptp(held, axis=0) + 1
            # A small patch has no room for a full square.
            is_full |= bool(sides.min() >= 6 and len(held) >= 0.7 * sides.prod())
            if is_full or is_everywhere:
                self._extent = _extent(xy, cells, CELL * np.sqrt(sides.prod() / len(xy)))
        self._radii = np.full(len(self._cells), np.nan)

    @cached_property
    def _is_abrupt(self) -> Bools:
        """Of each empty square. One alone says little, so it is judged with those around it."""
        sites, step = self._thinned(CELL).points, len(self._cells) // _MOST_JUDGED + 1
        abrupt = np.zeros(len(self._cells), bool)
        for cell in set(self._cells.tolist()):
            centres = self._centres[own := self._cells == cell]
            judged = centres[::step]
            late = _lateness(several_nearest(sites, judged, _first_count(sites))[0])
            apart, near = several_nearest(judged, centres, min(_POOLED, len(judged)))
            pooled = apart < 4 * cell * step
            abrupt[own] = (late[near] * pooled).sum(axis=1) < GRADUAL * pooled.sum(axis=1)
        return abrupt

    @cached_property
    def _sides(self) -> Floats:
        """The extent, but for each side on which the layer thins out."""
        sites, outwards = self._thinned(CELL).points, np.array([-1, -1, 1, 1])
        depths = np.sort(-outwards[:, None] * np.tile(sites.T, (2, 1)))[:, : _first_count(sites)]
        is_cut = _lateness(depths) < GRADUAL
        is_cut = is_cut if is_cut.all() else is_cut | self._is_cut_out
        return np.where(is_cut, self._extent, outwards * np.inf)

    @property
    def _is_cut_out(self) -> bool:
        return len(self._cells) >= _POOLED and bool(self._is_abrupt.mean() >= OFTEN_CUT)

    def reaches(self, stations: Floats) -> Bools:
        xy = self._metres(stations)
        reached = self._past(xy) <= EDGE
        for row, discs in self._discs(np.tile(xy, 2)):
            reached[row] &= self._depth(xy[row, None], discs)[0] <= EDGE
        return reached

    def share(self, shapes: Geometries) -> Floats:
        """The part of each polygon that is in no gap; NaN for no polygon."""
        corners = self._metres(shapely.bounds(shapes).reshape(-1, 2))
        share = np.where(np.isnan(corners[::2, 0]), np.nan, 1.0)
        past = np.flatnonzero(self._past(corners) > 0) // 2
        doubtful = dict.fromkeys(past.tolist(), np.empty(0, np.int64))
        for row, discs in (doubtful | dict(self._discs(corners.reshape(-1, 4)))).items():
            if len(xy := self._metres(_samples(shapes[row]))):
                share[row] = np.mean((self._past(xy) <= 0) & (self._depth(xy, discs) <= 0))
        return share

    def _past(self, xy: Floats) -> Floats:
        """Metres beyond the extent."""
        is_asked = ((xy < self._extent[:2]) | (xy > self._extent[2:])).any()
        sides = self._sides if is_asked and not self._is_everywhere else self._extent
        beyond = np.maximum(sides[:2] - xy, xy - sides[2:])
        return np.asarray(np.maximum(beyond[:, 0], beyond[:, 1]))

    def _depth(self, xy: Floats, discs: Ints) -> Floats:
        """Metres inside the deepest of some discs."""
        (x, y), (east, north) = xy.T, self._centres[discs].T[:, :, None]
        inside = self._radii[discs, None] - np.sqrt((x - east) ** 2 + (y - north) ** 2)
        return np.asarray(inside.max(axis=0, initial=-np.inf))

    def _metres(self, lonlat: Floats) -> Floats:
        return np.asarray((lonlat - self._origin) * self._scale)

    def _discs(self, boxes: Floats) -> Iterator[tuple[int, Ints]]:
        """The boxes that meet gaps, and those gaps: discs about empty squares, out to the sites."""
        if not len(self._cells):
            return
        (x, y), step = self._centres.T, 200_000 // len(self._cells) + 1
        for first in range(0, len(boxes), step):
            west, south, east, north = boxes[first : first + step].T[:, :, None]
            across, up = np.maximum(west - x, x - east), np.maximum(south - y, y - north)
            apart = np.sqrt(across.clip(min=0) ** 2 + up.clip(min=0) ** 2)
            self._widen(np.flatnonzero((apart < _WIDEST * self._cells).any(axis=0)))
            met = apart < self._radii
            if met.any() and not self._is_cut_out:
                met &= self._is_abrupt
            for row in np.flatnonzero(met.any(axis=1)).tolist():
                yield first + row, np.flatnonzero(met[row])

    def _widen(self, discs: Ints) -> None:
        """Find their radii. Where the first sites come one by one, the layer only thins out."""
        for cell in set(self._cells[discs].tolist()):
            for reach in cell * np.array([3.5, _WIDEST + 1]):
                new = discs[np.isnan(self._radii[discs]) & (self._cells[discs] == cell)]
                if not len(new):
                    break
                sites, centres = self._thinned(cell), self._centres[new]
                which, site = sites.within(np.tile(centres, 2), reach)
                steps = sites.points.take(site, axis=0) - centres.take(which, axis=0)
                apart, nearest = np.sqrt(dot(steps, steps)), np.full(len(new), _WIDEST * cell)
                np.minimum.at(nearest, which, apart)
                at_rim = np.bincount(which, apart < nearest[which] + cell, len(new))
                # The outermost sites stand for some land beyond them.
                is_gap = (at_rim >= RIM_SITES) & (nearest >= NARROWEST)
                radii = np.where(is_gap, nearest - cell / 3 + CELL / 6, 0)
                self._radii[new] = np.where(nearest + cell <= reach + 0.001, radii, np.nan)

    def _thinned(self, cell: float) -> PointIndex:
        """The sites, moved to the middles of the eighths of a cell, and each of those once."""
        if cell not in self._indexes:
            held = _counted(np.floor(self._xy * (8 / cell)).astype(np.int64))[0]
            self._indexes[cell] = PointIndex((held + 0.5) * cell / 8, cell / 2)
        return self._indexes[cell]


def _first_count(sites: Floats) -> int:
    return int(np.clip(len(sites) // 4, min(2, len(sites)), FIRST_SITES))


def _lateness(depths: Floats) -> Floats:
    """For rows of rising depths: where their mean lies between the first and the last."""
    depths = depths - depths[:, :1]
    return np.asarray(depths.mean(axis=1) / depths[:, -1].clip(min=1))


def _extent(xy: Floats, cells: Ints, spacing: float) -> Floats:
    """West, south, east and north. A side is widened by as much as its outermost sites straggle."""
    sides = []
    for sign in (-1, 1):
        for axis in (0, 1):
            rows = cells[:, 1 - axis] - cells[:, 1 - axis].min()
            outermost = np.full(rows.max() + 1, -np.inf)
            np.maximum.at(outermost, rows, sign * xy[:, axis])
            outermost = np.sort(outermost[np.isfinite(outermost)])[::-1]
            straggle = outermost[0] - outermost[min(9, len(outermost) // 2)]
            sides.append(sign * (outermost[0] + max(straggle, spacing / 2)))
    return np.array(sides)


def _empty_beside_full(cells: Ints, is_thin: bool) -> tuple[Floats, Floats, bool]:
    """The middle and the cell size, in metres, of each empty square that has a full one by it.

    Also whether any square is full.
    """
    centres, sizes, is_full = [np.empty((0, 2))], [np.empty(0)], False
    cells = cells + _TILE // 2
    tiles, counts = _counted(cells // _TILE)
    for tile in tiles[counts >= FULL // 4]:
        corner = tile * _TILE - _RIM
        local = cells - corner
        grid = np.zeros((_TILE + 2 * _RIM,) * 2, bool)
        grid[tuple(local[((local >= 0) & (local < len(grid))).all(axis=1)].T)] = True
        for doublings, fewest in enumerate(FEWEST_FULL_IF_THIN if is_thin else FEWEST_FULL):
            size = 1 << doublings
            # Padded so that both kinds of square are listed by their middles.
            full = _in_squares(np.pad(grid, 1), 6) >= FULL
            if full.sum() >= fewest:
                is_full = True
                found = np.argwhere((_in_squares(grid, 4) == 0) & _beside(full)) + 2
                centres.append((found * size + corner - _TILE // 2) * CELL)
                sizes.append(np.full(len(found), size * CELL))
            elif not (doublings or is_thin):
                break  # dense, yet full nowhere: islands
            grid = grid[::2, ::2] | grid[1::2, ::2] | grid[::2, 1::2] | grid[1::2, 1::2]
    return np.concatenate(centres), np.concatenate(sizes), is_full


def _counted(cells: Ints) -> tuple[Ints, Ints]:
    """The distinct rows and their counts. One key for each is much faster than sorting rows."""
    keys, counts = np.unique((cells[:, 0] << 32) + cells[:, 1] + (1 << 31), return_counts=True)
    return np.column_stack([keys >> 32, (keys & 0xFFFFFFFF) - (1 << 31)]), counts


def _in_squares(grid: Bools, side: int) -> Ints:
    """How many cells hold something, in each square with so many to a side."""
    held = grid.astype(np.int8)
    for _ in range(2):
        held = np.asarray(sum(held[at : len(held) - side + 1 + at] for at in range(side))).T
    return np.asarray(held)


def _beside(squares: Bools) -> Bools:
    """The squares that touch one of these, or lie a cell from it."""
    for _ in range(2):
        spread = squares.copy()
        for step in range(1, 7):
            spread[step:] |= squares[:-step]
            spread[:-step] |= squares[step:]
        squares = spread.T
    return squares
