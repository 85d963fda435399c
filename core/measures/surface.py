"""Variables of polygons and rasters, which can say where they have no data."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Column, Floats
from ..progress import Progress
from ..space.ground import offset_from
from ..space.units import Units
from .groups import Groups, ratio
from .measure import Measure

_STEPS = np.arange(64) + 0.5
_DOORSTEP = (150 / 8 * np.sqrt(_STEPS) * [np.cos(2.4 * _STEPS), np.sin(2.4 * _STEPS)]).T
"""Metres east and north of points spread evenly within 150 m."""


@dataclass(frozen=True)
class Overlap:
    """What lies in each unit: km² with data, the sum of the values, and km² by group."""

    covered: Floats
    total: Floats
    by_group: Floats

    @classmethod
    def empty(cls, units: Units, slots: int) -> Overlap:
        zeros = np.where(units.drawn, 0.0, np.nan)
        return cls(zeros, zeros.copy(), np.repeat(zeros[:, None], slots, axis=1))


class SurfaceMeasure(Measure):
    """Gives ``total`` and ``density`` (or ``mean``), ``<group>_share``, ``mix`` and ``cover``."""

    @abstractmethod
    def covers(self, lonlat: Floats) -> Bools:
        """Which of some nearby places have data."""

    def _on_covered_land(self, stations: Floats) -> Bools:
        """A station on the shore has half of its doorstep covered, and one on a point a quarter."""
        shares = [self.covers(doorstep).mean() for doorstep in offset_from(stations, _DOORSTEP)]
        return np.array(shares) >= 1 / 4

    def _columns(
        self,
        units: Units,
        overlap: Overlap,
        groups: Groups,
        progress: Progress,
        *,
        has_values: bool,
        is_rate: bool = False,
    ) -> list[Column]:
        self._require_contact(bool(np.nansum(overlap.covered) > 0))
        cover = np.minimum(overlap.covered / units.area_km2, 1)
        base = units.area_km2 if self.absent_is_zero else overlap.covered
        thin = self._uncovered(units, cover, progress)
        subject = self.subject
        if is_rate:
            variables = [("mean", ratio(overlap.total, base), "", subject.mean)]
        elif has_values:
            variables = [
                ("total", overlap.total, subject.things, subject.heading),
                ("density", ratio(overlap.total, base), subject.per_km2, subject.density()),
            ]
        else:
            variables = [
                ("total", overlap.covered, "km²", subject.area),
                ("density", ratio(overlap.covered, base), "0–1", subject.share()),
            ]
        if groups.names:
            for name, area in zip(groups.names, overlap.by_group.T, strict=False):
                share = np.minimum(ratio(area, base), 1)
                variables.append((f"{name}_share", share, "0–1", subject.land_share(name)))
            variables.append(("mix", groups.mix(overlap.by_group), "0–1", subject.mix))
        return [
            *(
                self._column(name, np.where(thin, np.nan, v), unit, label)
                for name, v, unit, label in variables
            ),
            self._column("cover", cover, "0–1", subject.cover),
        ]
