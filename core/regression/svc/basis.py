"""The model's columns: slopes, district terms, variation over space, and curves.

y = Σ columns × weights + a short-range surface + noise. Each weight has a normal prior, whose
variance is a sum of fitted components.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arrays import Bools, Floats, Ints
from .space import Districts, Layout, Surfaces, matern, principal_surfaces

INTERCEPT_VARIANCE = 4.0
SLOPE = 0.25
"""The prior size of a slope, in standard deviations of the outcome and the variable."""
DISTRICT = 0.3
LOCATION = 0.35
VARIATION = 0.17
CURVE = 0.12
"""These four are prior sizes, as shares of the deviation that a linear model leaves."""
USUAL_VARIABLES = 9
"""More variables than this share the same room to vary and bend."""
CURVE_KNOTS = 8
MOST_SURFACES = 28
VARYING_KNOTS = 64
MOST_VARYING_COLUMNS = 400
SMOOTH = 2.5
"""The power that turns the kernel's spectrum into that of a city-sized gradient."""


@dataclass(frozen=True)
class Bend:
    """Curves in one variable that have no linear part over the stations."""

    knots: Floats
    weights: Floats
    """(knots + 2, curves), the last rows for 1 and z."""

    @staticmethod
    def _parts(z: Floats, knots: Floats) -> Floats:
        gaps = np.abs(np.clip(z, knots[0], knots[-1])[:, None] - knots)
        return np.column_stack([matern(gaps, 2.0), np.ones(len(z)), z])

    @classmethod
    def of(cls, z: Floats) -> Bend:
        knots = np.linspace(z.min(), z.max(), CURVE_KNOTS)
        parts = cls._parts(z, knots)
        products = parts.T @ parts / len(z)
        straight = products[-2:, :-2]
        root = np.linalg.inv(np.linalg.cholesky(cls._parts(knots, knots)[:, :-2])).T
        spread = root.T @ (products[:-2, :-2] - straight.T @ straight) @ root
        shares, axes = np.linalg.eigh(spread)
        weights = root @ axes[:, -5:] / np.sqrt(shares[-5:].sum())
        return cls(knots, np.vstack([weights, -straight @ weights]))

    def at(self, z: Floats) -> Floats:
        return self._parts(z, self.knots) @ self.weights


class Basis:
    """Made from z-scores ``z`` (n, variables). Term 0 is the intercept, and term j is z[:, j − 1].

    The first columns are the terms themselves. `district`, `varying` and `curved` give the further
    columns of the terms that have them.
    """

    def __init__(self, z: Floats, places: Floats, layout: Layout, spread: float) -> None:
        n, count = z.shape
        self.layout, self.least, self.most = layout, z.min(axis=0), z.max(axis=0)
        self.spread = spread
        self.districts, self._at_stations = Districts.of(z, places, layout)
        smooth, varies, bends = _freedoms(z, self.districts.location_share)
        most = min(max(n // 8, 6), MOST_SURFACES, MOST_VARYING_COLUMNS // (1 + varies.sum()))
        self.surfaces: Surfaces
        self.surfaces, shares, _ = principal_surfaces(
            places, layout.knots[:VARYING_KNOTS], layout.far / 3, VARYING_KNOTS
        )
        most = max(int(most), 3)
        self.missed = float(shares[most:].sum() / (shares[:most].sum() or 1))
        """The variance of the surfaces that are left out, over that of those kept."""
        self.surfaces, shares = self.surfaces.combined(np.eye(len(shares))[:, :most]), shares[:most]
        self.bends = {j + 1: Bend.of(z[:, j]) for j in np.flatnonzero(bends).tolist()}

        self.size = count + 1
        self.district = {j + 1: self._add(1) for j in np.flatnonzero(smooth).tolist()}
        varying = np.flatnonzero(np.r_[True, varies] & bool(len(shares))).tolist()
        self.varying = {j: self._add(len(shares)) for j in varying}
        self.curved = {j: self._add(bend.weights.shape[1]) for j, bend in self.bends.items()}

        self.spectra = np.array([s / (s.sum() or 1) for s in (shares, shares**SMOOTH)])
        """A rough and a smooth way to share variance among the surfaces."""
        room = min(1, USUAL_VARIABLES / max(count, 1)) ** 0.5
        parts = [
            (columns, spectrum, VARIATION * room if j else LOCATION)
            for j, columns in self.varying.items()
            for spectrum in self.spectra
        ]
        parts += [(columns, np.ones(1), CURVE * room) for columns in self.curved.values()]
        parts += [(slice(j, j + 1), np.ones(1), SLOPE * room / spread) for j in range(1, count + 1)]
        parts += [(columns, np.ones(1), DISTRICT) for columns in self.district.values()]
        self.components = np.zeros((self.size, len(parts)))
        """(columns, components) what each fitted variance adds to each weight's."""
        for index, (columns, spectrum, _) in enumerate(parts):
            self.components[columns, index] = spectrum
        self.typical = spread * np.array([size for _, _, size in parts])
        """(components,) the mean of each deviation's exponential prior."""

    def _add(self, count: int) -> slice:
        self.size += count
        return slice(self.size - count, self.size)

    def prior(self, components: Floats) -> Floats:
        """Each weight's variance."""
        variances: Floats = self.components @ components
        variances[0] = INTERCEPT_VARIANCE
        return variances

    def owners(self) -> Ints:
        """The term that each column belongs to."""
        owners = np.arange(self.size, dtype=np.int64)
        for j, own in (*self.district.items(), *self.varying.items(), *self.curved.items()):
            owners[own] = j
        return owners

    def of_place(self) -> Bools:
        """The columns that depend on position alone: the intercept's, and the district terms."""
        chosen = self.owners() == 0
        chosen[[own.start for own in self.district.values()]] = True
        return np.asarray(chosen)

    def of_stations(self, z: Floats, places: Floats) -> Floats:
        return self._columns(z, places, self._at_stations)

    def at(self, z: Floats, places: Floats) -> Floats:
        """Beyond the values seen only the citywide slope goes on, for as far again as they span."""
        span = self.most - self.least
        z = np.clip(z, self.least - span, self.most + span)
        return self._columns(z, places, self.districts.at(z, places, self.layout))

    def _columns(self, z: Floats, places: Floats, districts: Floats) -> Floats:
        columns = np.empty((len(z), self.size))
        columns[:, 0], columns[:, 1 : z.shape[1] + 1] = 1, z
        within = np.column_stack([columns[:, 0], np.clip(z, self.least, self.most)])
        surfaces = self.surfaces.at(places)
        for j, own in self.district.items():
            columns[:, own.start] = districts[:, j - 1]
        for j, own in self.varying.items():
            np.multiply(surfaces, within[:, j, None], out=columns[:, own])
        for j, own in self.curved.items():
            columns[:, own] = self.bends[j].at(within[:, j])
        return columns


def _freedoms(z: Floats, location_share: Floats) -> tuple[Bools, Bools, Bools]:
    """Which variables get a district term, which may vary over space, and which may bend.

    One that has the same value at nearly all stations, or a flag that marks one part of the
    network, tells nothing of its effect elsewhere. It gets one constant effect.
    """
    n, ordered = len(z), np.sort(z, axis=0)
    values = 1 + (np.diff(ordered, axis=0) > 1e-9).sum(axis=0)
    unusual = (np.abs(z - ordered[n // 2]) > 0.02 * (ordered[-1] - ordered[0])).sum(axis=0)
    common = unusual >= max(15, 0.15 * n)
    varies = common & ((values > 2) | (location_share < 0.3))
    return (values > 2) & (unusual >= 0.15 * n), varies, common & (values >= 10)
