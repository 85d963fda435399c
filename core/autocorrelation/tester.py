"""The tests of a table's fields: which rows take part, who neighbours whom, and the results."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Bools, Column, Floats, Geometries, Texts
from ..i18n import listing, tr
from ..progress import SILENT, Progress
from ..space.platforms import repeated_rows, repeats_warning
from ..tables.missing import without_codes
from . import esda_statistics
from .graphs import Links, gaussian_kernel, triangulation
from .moran import LocalMoran, Moran, local_moran, moran, require_testable
from .weights import Weights, distance_band, nearest_neighbours, queen

Kind = Literal["nearest", "queen", "band", "inverse", "delaunay", "gabriel", "kernel"]

TOUCHING = 1e-6
"""Degrees, about 10 cm: the gap that reprojecting can open between polygons that touch."""


class Sample(NamedTuple):
    """A field on the rows that have a value and a position, and the weights among those."""

    values: Floats
    used: Bools
    weights: Weights

    def column(self, name: str, known: NDArray[Any], unit: str = "", label: str = "") -> Column:
        spread = np.full(len(self.used), None, dtype=known.dtype)
        spread[self.used] = known
        return Column(name, spread, unit, label)


@dataclass(frozen=True, kw_only=True)
class Tester:
    coordinates: Floats
    names: Texts
    polygons: Geometries | None = None
    """In degrees, for queen contiguity."""
    kind: Kind | Links = "nearest"
    neighbours: int = 8
    distance: float | None = None
    permutations: int = 999
    seed: int = 1
    progress: Progress = SILENT
    _weights: dict[bytes, Weights] = field(default_factory=dict)

    def sample(self, name: str, values: Floats) -> Sample:
        values = without_codes(values, name, self.progress)
        used = np.isfinite(values) & np.isfinite(self.coordinates).all(axis=1)
        if self.polygons is not None:
            used &= [shape is not None for shape in self.polygons]
        require_testable(values[used], name)
        if not used.all():
            self.progress.warn(
                tr(
                    "{count} rows have no position or no value in “{field}”, and are left out: "
                    "{stations}.",
                    count=(~used).sum(),
                    field=name,
                    stations=listing(self.names[~used]),
                )
            )
        # One value alone may be a neighbour's by chance, so a repeat has the same name too.
        rows, names = np.flatnonzero(used), self.names[used]
        again = rows[repeated_rows([values[used]], self.coordinates[used], names, by_name=True)]
        if len(again):
            used[again] = False
            require_testable(values[used], name)
            self.progress.warn(repeats_warning(name, self.names[again], len(used)))
        if used.tobytes() not in self._weights:
            self._weights[used.tobytes()] = weights = self._link(used)
            self.progress.info(tr("Weights: {weights}.", weights=weights.description))
            for note in weights.notes:
                self.progress.warn(note)
            if weights.islands.any():
                islands = listing(self.names[used][weights.islands])
                self.progress.warn(tr("Stations with no neighbour: {stations}.", stations=islands))
        return Sample(values[used], used, self._weights[used.tobytes()])

    def _link(self, used: Bools) -> Weights:
        kind, places = self.kind, self.coordinates[used]
        if isinstance(kind, Links):
            return kind.among(used, self.coordinates)
        if kind == "nearest":
            return nearest_neighbours(places, self.neighbours)
        if kind == "queen":
            shapes = np.full(len(used), None) if self.polygons is None else self.polygons
            return queen(shapes[used], tolerance=TOUCHING)
        if kind == "kernel":
            return gaussian_kernel(places, self.distance)
        if kind == "band" or kind == "inverse":
            return distance_band(places, self.distance, inverse=kind == "inverse")
        return triangulation(places, kind)

    def morans(self, samples: Mapping[str, Sample]) -> dict[str, Moran]:
        return {
            name: moran(
                samples[name].values, samples[name].weights, permutations=self.permutations,
                seed=self.seed, progress=part,
            )
            for name, part in self.progress.over(list(samples))
        }  # fmt: skip

    def bivariate(self, table: Mapping[str, Floats], other: str, around: Floats) -> list[Column]:
        """Each field against the neighbours' ``other``, on the rows that have both."""
        rows = []
        for name, values in table.items():
            own = self.sample(name, np.where(np.isfinite(around), values, np.nan))
            require_testable(around[own.used], other)
            found = esda_statistics.bivariate_moran(
                own.values, around[own.used], own.weights, permutations=self.permutations,
                seed=self.seed, progress=self.progress.quiet(),
            )  # fmt: skip
            rows.append(found)
        return list(map(Column, ("bivariate_i", "bivariate_p_sim"), np.array(rows).T))

    def local(self, sample: Sample, alpha: float, correct: bool) -> LocalMoran:
        local = local_moran(
            sample.values, sample.weights, permutations=self.permutations, seed=self.seed,
            alpha=alpha, correct=correct, progress=self.progress,
        )  # fmt: skip
        for note in local.notes:
            self.progress.warn(note)
        return local


def moran_columns(samples: Mapping[str, Sample], results: Mapping[str, Moran]) -> list[Column]:
    rows = np.array([(r.i, r.expected, r.z, r.p, r.p_sim) for r in results.values()])
    return [
        Column("variable", np.array(list(results), dtype=object)),
        *map(Column, ("moran_i", "expected", "z", "p", "p_sim"), rows.T),
        Column("n", np.array([sample.weights.n for sample in samples.values()])),
    ]


def geary_columns(samples: Mapping[str, Sample]) -> list[Column]:
    rows = np.array([esda_statistics.geary(s.values, s.weights) for s in samples.values()])
    return list(map(Column, ("geary_c", "geary_z", "geary_p"), rows.T))


def cluster_columns(sample: Sample, local: LocalMoran) -> list[Column]:
    return [
        sample.column("local_i", local.i),
        sample.column("p_sim", local.p_sim),
        sample.column("p_adjusted", local.p_adjusted),
        sample.column("cluster", local.cluster),
        sample.column("z_score", local.scores, tr("SD")),
        sample.column("z_lag", local.lag, tr("SD")),
    ]


def hot_spot_columns(sample: Sample, local: LocalMoran) -> list[Column]:
    found = esda_statistics.hot_spots(local, sample.weights)
    return [
        sample.column("gi_z", found.z),
        sample.column("p_sim", local.p_sim),
        sample.column("p_adjusted", local.p_adjusted),
        sample.column("spot", found.spot),
    ]
