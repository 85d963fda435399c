"""The model fitted to z-scores: its weights, their covariance, and what follows from them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...progress import SILENT, Progress
from .basis import Basis
from .solution import Equations, Solution
from .space import RUN, Layout
from .surface import Surface, blocks_of
from .variances import fit_variances, oddness, refined

SAMPLED_RUNS = 24
"""Runs of neighbouring rows from which a large table's surface and noise variances are fitted."""
CHUNK = 2048


@dataclass(frozen=True)
class Pilot:
    """A ridge regression, which gives the priors their scale and the noise its covariates."""

    slopes: Floats
    spread: float
    odd: Floats
    """A first `oddness`, so that a gross error does not set the scale."""

    @classmethod
    def of(cls, y: Floats, z: Floats) -> Pilot:
        n = len(y)
        squares, axes = np.linalg.eigh(z.T @ z)
        ridges = np.geomspace(1e-4, 10 * n, 24)[:, None]
        free = n - 1 - (squares / (squares + ridges)).sum(axis=1)
        rotated, cleaned = z @ axes, y
        for _ in range(2):
            slopes = (cleaned @ rotated) / (squares + ridges)
            errors = cleaned - cleaned.mean() - slopes @ rotated.T
            misfit = np.einsum("ij,ij->i", errors, errors) / np.maximum(free, 1e-9)
            best = np.where(free >= n / 3, misfit / np.maximum(free, 1e-9), np.inf).argmin()
            fitted, spread = cleaned - errors[best], max(float(misfit[best]) ** 0.5, 1e-3)
            cleaned = fitted + np.clip(y - fitted, -3 * spread, 3 * spread)
        odd = np.maximum(((y - fitted) / (3 * spread)) ** 2, 1)
        return cls(axes @ slopes[best], spread, odd)


class Posterior:
    """Of ``y`` (n,) and ``z`` (n, variables), both standardised, with the rows in `tree_order`."""

    def __init__(self, y: Floats, z: Floats, places: Floats, progress: Progress) -> None:
        self.y, self.z, self.places = y, z, places
        n, layout, self._pilot = len(y), Layout.of(places), Pilot.of(y, z)
        self.basis = basis = Basis(z, places, layout, self._pilot.spread)
        blocks, table = blocks_of(layout), np.column_stack([basis.of_stations(z, places), y])
        self._seen = np.column_stack([z @ self._pilot.slopes, layout.sparseness])
        tilts, odd = self._tilts(self._seen), self._pilot.odd.copy()
        rows = np.arange(n) if len(blocks) == 1 else _sample(n)
        progress.step(0.1)
        found = fit_variances(
            y[rows], table[rows, :-1], places[rows], tilts[rows], odd[rows], basis, progress
        )
        self.converged, self._noise, odd[rows] = found.converged, found.noise.copy(), found.odd
        surface = Surface(layout, blocks, found.surface, odd * np.exp(tilts @ self._noise))
        components = found.components
        if len(blocks) > 1:
            progress.step(0.4)
            equations = Equations.of(table, surface, progress)
            components, scale = refined(equations.products, n, basis, components)
            alpha = Solution(equations, basis.prior(components)).alpha
            odd = oddness(alpha / scale**0.5, surface.precision, surface.noise, odd)
            self._noise[0] += np.log(scale)
            noise = odd * np.exp(tilts @ self._noise)
            surface = Surface(layout, blocks, found.surface * scale, noise)
        self.odd, self.surface, self.prior = odd, surface, basis.prior(components)
        self.table = table
        """The columns, and then y."""
        self._alpha = found.alpha if len(blocks) == 1 else None

    @cached_property
    def equations(self) -> Equations:
        return Equations.of(self.table, self.surface, SILENT)

    @cached_property
    def forecast(self) -> Solution:
        """With weak slopes shrunk towards 0, which predicts better."""
        return Solution(self.equations, self.prior)

    def expected(self, z: Floats, places: Floats, progress: Progress) -> Floats:
        """The forecast's mean alone, which an exact fit has without further solving."""
        if self._alpha is None:
            return self.krige(self.forecast, z, places, progress, None)[0]
        weights = self.prior * (self._alpha @ self.table[:, :-1])
        surface = self.surface.between(places, self.places) @ self._alpha
        return np.asarray(self.basis.at(z, places) @ weights + surface)

    def _tilts(self, raw: Floats) -> Floats:
        """What the noise goes with: how busy a station should be, and how sparse the network is."""
        scores = (raw - self._seen.mean(axis=0)) / (self._seen.std(axis=0) + 1e-3)
        return np.column_stack([np.ones(len(raw)), np.clip(scores, -2.5, 2.5)])

    def left_out(self) -> tuple[Floats, Floats]:
        """Each row's error, and its variance were the row's noise no odder than usual."""
        noise, precision = self.surface.noise, self.forecast.precision
        variance = np.maximum(1 / precision - noise, 0) + noise / self.odd
        return self.forecast.alpha / precision, variance

    def drawn_residuals(self, count: int) -> Floats:
        """(n, count) the residuals N V⁻¹ y of outcomes y that are drawn from this model.

        The basis enters by a symmetric square root, so the order of the variables changes no draw.
        """
        rng, n, solution = np.random.default_rng(0), len(self.y), self.forecast
        alpha = self.surface.finish_solving(rng.normal(size=(n, count)))
        unexplained, axes = np.linalg.eigh(solution.root / solution.prior @ solution.root.T)
        turned = axes.T @ solution.root
        pulls = turned @ (self.basis.of_stations(self.z, self.places).T @ alpha)
        alpha -= solution.solved @ (turned.T / (1 + np.sqrt(unexplained.clip(0))) @ pulls)
        return np.asarray(self.surface.noise[:, None] * alpha)

    def usual_noise(self, z: Floats, places: Floats) -> Floats:
        layout = self.basis.layout
        sparseness = layout.sparseness[layout.tree.query(places)[1]]
        tilts = self._tilts(np.column_stack([z @ self._pilot.slopes, sparseness]))
        return np.asarray(np.exp(tilts @ self._noise))

    def krige(
        self, solution: Solution, z: Floats, places: Floats, progress: Progress, only: Bools | None
    ) -> tuple[Floats, Floats]:
        """The mean and variance of the surface plus all columns, or ``only`` some, at new rows."""
        mean, variance = np.empty((2, len(places)))
        for group, rows, root in self.surface.neighbourhoods(places):
            known = self.table[rows, :-1]
            rest = self.y[rows] - known @ solution.weights
            for part in (group[start : start + CHUNK] for start in range(0, len(group), CHUNK)):
                progress.check()
                columns = self.basis.at(z[part], places[part])
                if only is not None:
                    columns *= only
                white = self.surface.between(places[part], self.places[rows]) @ root.T
                shares = white @ root
                mean[part] = columns @ solution.weights + shares @ rest
                unknown = self.surface.variances.sum() - np.einsum("ij,ij->i", white, white)
                variance[part] = solution.variances(columns - shares @ known) + unknown.clip(0)
        return mean, variance


def _sample(n: int) -> Ints:
    """Runs spread evenly through the tree's order, so both short and long distances are seen."""
    starts = RUN * np.linspace(0, n // RUN - 1, SAMPLED_RUNS).round().astype(np.int64)
    return np.asarray((starts[:, None] + np.arange(RUN)).ravel())
