"""Variables of polygons and rasters, which can say where they have no data."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Column, Floats
from ..i18n import tr
from ..progress import Progress
from ..space.units import Units
from .groups import Groups, ratio
from .measure import MIN_COVER, Measure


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

    def __init__(self, prefix: str, layer: str, *, absent_is_zero: bool) -> None:
        super().__init__(prefix, layer)
        self._absent_is_zero = absent_is_zero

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
        base = units.area_km2 if self._absent_is_zero else overlap.covered
        # The allowance keeps a unit that is exactly half covered.
        thin = (cover < MIN_COVER - 1e-4) & (not self._absent_is_zero)
        if thin.any():
            message = tr(
                "{layer} covers less than half of {count} units, so their values are NULL: "
                "{names}. If the layer is complete, as a map of parks is, choose to count "
                "absent as zero.",
                layer=self.layer,
                count=thin.sum(),
                names=units.stations.listing(thin),
            )
            progress.warn(message)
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
