"""Several map layers measured together: the built environment of a set of units."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Column, Floats
from ..progress import SILENT, Progress
from ..space.units import Units
from .groups import MANY_GROUPS
from .measure import Measure
from .surface import SurfaceMeasure
from .tally import TallyMeasure

_RENAMED = {"pop_count": "pop_total", "job_count": "job_total"}
_UNINFORMATIVE = {"landuse_total", "landuse_density"}
_SAMPLE, _FEWEST_SITES = 400, 20
_NEARLY_ALL = 0.95
_STRAY = 0.25
"""The density on water, against that on land, that piers, bridges and rough shores account for."""


@dataclass(frozen=True)
class Survey:
    """Layers that have been read and indexed, and can measure any number of sets of units."""

    measures: Sequence[Measure]
    over_land: bool = True

    def measure(self, units: Units, progress: Progress = SILENT) -> list[Column]:
        """The first layer of polygons or cells goes first, since it shows where the land ends."""
        judged = [measure for measure in self.measures if not measure.absent_is_zero]
        ground = next((each for each in judged if isinstance(each, SurfaceMeasure)), None)
        tallies = [each for each in judged if isinstance(each, TallyMeasure)]
        found = {}
        for measure, part in progress.over(sorted(self.measures, key=lambda m: m is not ground)):
            found[measure] = measure.measure(units, part)
            if ground and measure is ground and tallies and self.over_land:
                cover = found[measure][-1].values
                known = np.isfinite(found[measure][0].values)
                land = _land(units, np.where(known, cover, 1), ground, tallies)
                units = replace(units, land=land) if (land < 1).any() else units
        return [
            replace(column, name=_RENAMED.get(column.name, column.name))
            for measure in self.measures
            for column in found[measure]
            if column.name not in _UNINFORMATIVE
        ]


def _land(
    units: Units, cover: Floats, ground: SurfaceMeasure, tallies: Sequence[TallyMeasure]
) -> Floats:
    """The share of each unit that is land.

    Tracts stop at the sea, and at the city limit too. It is the sea if the streets, shops and
    stops are as good as absent beyond them, but for a pier or a bridge. A handful of sites
    could all be on one side by chance.
    """
    land = np.where(cover < _NEARLY_ALL, cover, 1)
    seen = np.zeros(len(land))
    for tally in tallies:
        rows = np.flatnonzero(land < 1)
        for row, sites in zip(rows, tally.sites_in(units, rows, _SAMPLE), strict=True):
            beyond = (~ground.covers(sites)).sum() if len(sites) else 0
            seen[row] += len(sites)
            if (beyond - 1) * cover[row] > _STRAY * (len(sites) - beyond) * (1 - cover[row]):
                land[row] = 1
    return np.where(seen < _FEWEST_SITES, 1, land)


def model_variables(columns: Sequence[Column]) -> list[str]:
    """The densities, mixes and distances that vary, without any that others add up to."""
    names = [c.name for c in columns if len(np.unique(c.values[np.isfinite(c.values)])) > 1]
    chosen = []
    for prefix in dict.fromkeys(name.partition("_")[0] for name in names):
        groups = [name for name in names if re.fullmatch(f"{prefix}_.+_density", name)]
        chosen += groups if 0 < len(groups) <= MANY_GROUPS else [f"{prefix}_density"]
        chosen += [f"{prefix}_mix", *([f"{prefix}_km"] if prefix in {"cbd", "bus"} else [])]
    return [name for name in chosen if name in names]


def earlier_results(fields: Sequence[str], prefix: str) -> list[str]:
    """The group fields that an earlier run with this prefix left, which a new run replaces.

    They are known by their place as well as their names, so that a user's own fields are safe.
    """
    if not any(field.startswith(f"{prefix}_") for field in fields):
        return []
    stem = re.escape(prefix)
    group = rf"{stem}_[^\n]+_"
    blocks = (
        rf"^{stem}_(?:count|total)\n{stem}_density\n((?:{group}(?:density|share)\n)+{stem}_mix\n)",
        rf"^{stem}_km\n{stem}_density\n((?:{group}density\n)+)",
        rf"^((?:{group}share\n)+{stem}_mix\n){stem}_cover\n",
    )
    listed = "".join(f"{field}\n" for field in fields)
    found = [re.search(block, listed, re.MULTILINE) for block in blocks]
    return [field for match in found if match for field in match[1].splitlines()]
