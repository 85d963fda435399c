"""Variables of points and lines: amounts that stand at sites."""

from __future__ import annotations

from functools import cached_property

import numpy as np
import shapely

from ..arrays import Bools, Floats, Geometries, Ints, portions
from ..i18n import tr
from ..progress import Progress
from ..space.index import PointIndex
from ..space.units import Units
from .coverage import Coverage
from .measure import Measure

NUDGE = np.array([1e-9, 0.618e-9])
"""Degrees, about 0.1 mm, that move whatever lies on the edge between two units into one."""
MOSTLY = 0.75
"""The log names units that seem covered less. Such a guess never rescales a density."""

MAX_PAIRS = 1_000_000_000
_PAIRS_AT_ONCE = 100_000
STRIP = 0.001
_EVERYWHERE = {"pop", "job", "road"}


class TallyMeasure(Measure):
    """Densities are over the whole unit, or over its land where another layer shows that."""

    def sites_in(self, units: Units, rows: Ints, most: int) -> list[Floats]:
        """For each of some units, an even sample of the sites inside it."""
        found = []
        for shape in units.beside(self._meridian)[rows]:
            near = self._index.within(shapely.bounds([shape]))[1]
            sites = self._index.points[near[:: len(near) // most + 1]]
            found.append(sites[shapely.contains_xy(shape, sites)])
        return found

    @cached_property
    def _coverage(self) -> Coverage:
        return Coverage(self._index, is_everywhere=self.prefix in _EVERYWHERE)

    def _on_covered_land(self, stations: Floats) -> Bools:
        return self._coverage.reaches(self._beside(stations))

    def _place(self, lonlat: Floats, amounts: Floats, codes: Ints) -> None:
        self._index = PointIndex(lonlat, STRIP)
        self._amounts, self._codes = amounts[self._index.order], codes[self._index.order]

    def _tally(self, shapes: Geometries, slots: int, progress: Progress) -> tuple[Floats, bool]:
        """The amounts by shape and group, NaN for no shape; and whether any point is in one."""
        totals, boxes = np.full((len(shapes), slots), np.nan), shapely.bounds(shapes)
        counts = self._index.counts(boxes)
        self._check_work(int(counts.sum()), MAX_PAIRS)
        shapely.prepare(shapes)
        rows, touched = np.flatnonzero(np.isfinite(boxes[:, 0])), False
        for run, _ in progress.over(portions(counts[rows], _PAIRS_AT_ONCE)):
            batch = rows[run]
            box, near = self._index.within(boxes[batch])
            x, y = self._index.points.take(near, axis=0).T
            inside = np.flatnonzero(shapely.contains_xy(shapes[batch][box], x, y))
            box, near = box[inside], near[inside]
            sums = np.bincount(
                box * slots + self._codes[near], self._amounts[near], len(batch) * slots
            )
            totals[batch] = sums.reshape(-1, slots)
            touched |= len(inside) > 0
        return totals, touched

    def _cover(self, units: Units, shapes: Geometries, progress: Progress) -> tuple[Floats, Bools]:
        """The share of each unit that densities are over, and the units that get no value."""
        if self.absent_is_zero:
            return np.where(units.drawn, 1.0, np.nan), np.zeros(len(units), bool)
        guessed = self._coverage.share(shapes)
        unknown = self._uncovered(units, guessed, progress)
        cover = np.where(unknown | ~units.drawn, guessed, units.land)
        if (part := (cover < 1) & ~unknown).any():
            message = tr(
                "{count} units reach over water or past the end of {layer}. Their densities are "
                "over the land that it covers: {names}.",
                count=part.sum(),
                layer=self.layer,
                names=units.stations.listing(part),
            )
            progress.info(message)
        if (bare := (guessed < MOSTLY * cover) & ~unknown).any():
            message = tr(
                "{layer} stops within {count} units, as at a shore. If it goes on in reality, "
                "their densities are too low: cut the units with a boundary. They are: {names}.",
                count=bare.sum(),
                layer=self.layer,
                names=units.stations.listing(bare),
            )
            progress.warn(message)
        box = shapely.envelope(shapely.multipoints(self._index.bounds.reshape(2, 2)))
        if (outside := units.drawn & ~unknown & ~shapely.intersects(box, shapes)).any():
            message = tr(
                "{layer} is too sparse to show where it ends, so the {count} units outside its "
                "extent get 0: {names}.",
                count=outside.sum(),
                layer=self.layer,
                names=units.stations.listing(outside),
            )
            progress.warn(message)
        return cover, unknown
