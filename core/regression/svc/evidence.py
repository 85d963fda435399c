"""What the fitted model shows about effects: intervals, and tests of varying and of bending.

Everything is on the scale of z-scores. A direction ``along`` (terms,) says how far each variable
moves: 1 for one variable alone, or a share of that for those that move with it.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from ...arrays import Floats, Ints
from .levels import USUAL_LEVEL, WITHOUT_ONE
from .posterior import CHUNK, Posterior
from .solution import Solution
from .variances import FREEDOM

SLOPE_SPAN = 3.0
"""The prior deviation of a variable's effect over its whole range, in the outcome's deviations.

It is too wide to bias an effect, and keeps those of dependent variables finite.
"""
FREE_DISTRICT = 3.0
"""A prior deviation that leaves a district term unshrunk, over what a linear model leaves."""


@dataclass(frozen=True)
class Test:
    p: float
    weakest: float
    """The largest p when any one row is left out."""
    row: int
    """That row."""

    def adjusted(self, level: float) -> float:
        """A p-value that is under `USUAL_LEVEL` if the test `holds` at ``level``."""
        if np.isnan(self.p):
            return 1.0
        return min(USUAL_LEVEL * max(self.p / level, self.weakest / WITHOUT_ONE), 1.0)

    def holds(self, level: float) -> bool:
        return self.adjusted(level) < USUAL_LEVEL


UNTESTED = Test(np.nan, np.nan, 0)


@dataclass(frozen=True)
class Contrast:
    estimate: float
    error: float
    margin: float
    """Half of the 95% interval."""
    test: Test


class Evidence:
    def __init__(self, posterior: Posterior) -> None:
        self.posterior, self.basis = posterior, posterior.basis
        self.terms = terms = posterior.z.shape[1] + 1
        forecast = posterior.forecast
        prior = forecast.prior.copy()
        # Past one variable for two rows, weak slopes must stay shrunk for any effect to show.
        room = np.clip(2 - 2 * terms / len(posterior.y), 0, 1)
        wide = (room**2 * SLOPE_SPAN / (self.basis.most - self.basis.least)) ** 2
        prior[1:terms] = np.maximum(prior[1:terms], wide)
        self.solution = Solution(posterior.equations, prior)
        self.covariance = self.solution.root.T @ self.solution.root
        self.freedom = max(
            min(len(posterior.y) / 2, len(posterior.y) - terms), len(posterior.y) / 4, 2.0
        )
        shown = (1 + forecast.alpha**2 / forecast.precision) / 2 * (FREEDOM + 3) / (FREEDOM + 1)
        self._excess = posterior.surface.noise * (shown - 1)
        """Each row's noise as its own left-out error shows it, less what the model assumed."""

    @cached_property
    def slopes(self) -> tuple[Floats, Floats]:
        """The citywide effects between neighbours (terms,), and their covariance.

        It is widened wherever the rows that decide an effect are noisier than the model assumed.
        """
        own = slice(self.terms)
        influence = self.solution.solved @ self.covariance[:, own]
        covariance = self.covariance[own, own]
        wider = np.sqrt(1 + np.maximum(self._excess @ influence**2, 0) / covariance.diagonal())
        return self.solution.weights[own], covariance * np.outer(wider, wider)

    def effective_parameters(self) -> Floats:
        """Of each term's columns, and at least 1."""
        learnt = 1 - self.covariance.diagonal() / self.solution.prior
        return np.maximum(np.bincount(self.basis.owners(), learnt), 1.0)

    def between(self, along: Floats) -> Floats:
        """The weights' multipliers for an effect with the district's values held still."""
        return np.pad(along, (0, self.basis.size - self.terms))

    def overall(self, along: Floats) -> Floats:
        """The same for the effect in the model that lacks these variables' district terms."""
        held = self._district_columns(along)
        multipliers, rows = self.between(along), self.covariance[held]
        multipliers[held] = -np.linalg.solve(rows[:, held], rows @ multipliers)
        return multipliers

    def outlasts_district(self, along: Floats) -> bool:
        """Whether the effect between neighbours stays when the district terms are not shrunk.

        With few stations their prior holds them near 0, and the slope takes up what is theirs.
        """
        held, multipliers = self._district_columns(along), self.between(along)
        weights, prior = self.solution.weights, self.solution.prior[held]
        freed = np.diag(np.maximum(1 / prior - (FREE_DISTRICT * self.basis.spread) ** -2, 0))
        rows = self.covariance[held]
        shared, before = rows @ multipliers, multipliers @ weights
        gain = shared @ np.linalg.solve(np.eye(len(held)) - freed @ rows[:, held], freed)
        error = np.sqrt(multipliers @ self.covariance @ multipliers + gain @ shared)
        t = np.sign(before) * (before + gain @ weights[held]) / error
        return bool(t > 0 and self.p(t) < WITHOUT_ONE)

    def _district_columns(self, along: Floats) -> list[int]:
        return [own.start for j, own in self.basis.district.items() if along[j]]

    def contrast(self, multipliers: Floats) -> Contrast:
        solution, shared = self.solution, self.covariance @ multipliers
        estimate, influence = float(multipliers @ solution.weights), solution.solved @ shared
        variance, excess = float(multipliers @ shared), self._excess * influence**2
        error = float(np.sqrt(variance + max(excess.sum(), 0)))
        without = estimate - influence * solution.alpha / solution.precision
        errors = variance + influence**2 / solution.precision + (excess.sum() - excess).clip(0)
        t = np.sign(estimate) * without / np.sqrt(errors)
        p, weakest = self.p(np.array([estimate / error, max(t.min(), 0)])).tolist()
        return Contrast(estimate, error, self.margin * error, Test(p, weakest, int(t.argmin())))

    @property
    def margin(self) -> float:
        """Standard errors in half of a 95% interval."""
        return float(special.stdtrit(self.freedom, 0.975))

    def p(self, t: Floats) -> Floats:
        return np.asarray(2 * special.stdtr(self.freedom, -np.abs(t)))

    def local(self, along: Floats, surfaces: Floats) -> tuple[Floats, Floats]:
        """The effect and its standard error where `Basis.surfaces` has these values."""
        columns, mixing = self._varying(along)
        moved = np.flatnonzero(along)
        columns = np.r_[moved, columns]
        rows = np.zeros((len(columns), 1 + mixing.shape[1]))
        rows[: len(moved), 0], rows[len(moved) :, 1:] = along[moved], mixing
        covariance = rows.T @ self.covariance[np.ix_(columns, columns)] @ rows
        covariance[0, 0] = max(covariance[0, 0], along @ self.slopes[1] @ along * (len(moved) == 1))
        values = np.column_stack([np.ones(len(surfaces)), surfaces])
        variance = np.einsum("ij,ij->i", values @ covariance, values)
        variance += self.basis.missed * (self.solution.prior[columns] @ rows[:, 1:] ** 2).sum()
        return values @ (self.solution.weights[columns] @ rows), np.sqrt(variance)

    def place(self) -> tuple[Floats, Floats]:
        """At each station, what its position adds to the outcome, and the standard error."""
        posterior, solution, others = self.posterior, self.solution, ~self.basis.of_place()
        noise = posterior.surface.noise
        mean = posterior.y - noise * solution.alpha
        variance = noise * np.maximum(1 - noise * posterior.surface.precision, 0)
        for rows in (slice(start, start + CHUNK) for start in range(0, len(noise), CHUNK)):
            columns = posterior.table[rows, :-1] * others
            mean[rows] -= columns @ solution.weights
            columns -= noise[rows, None] * solution.solved[rows]
            variance[rows] += solution.variances(columns)
        return mean, np.sqrt(variance)

    def varies(self, along: Floats) -> Test:
        return self._score_test(*self._varying(along), self.basis.spectra.sum(axis=0))

    def bends(self, term: int) -> Test:
        columns = np.r_[self.basis.curved.get(term, slice(0))]
        return self._score_test(columns, np.eye(len(columns)), np.ones(len(columns)))

    def _varying(self, along: Floats) -> tuple[Ints, Floats]:
        """Columns, and the matrix that mixes their weights into one for each surface."""
        count = self.basis.spectra.shape[1]
        terms = [j for j in self.basis.varying if along[j]]
        columns = np.array([np.r_[self.basis.varying[j]] for j in terms], dtype=np.int64)
        return columns.ravel(), np.asarray(np.kron(along[terms][:, None], np.eye(count)))

    def _score_test(self, columns: Ints, mixing: Floats, spectrum: Floats) -> Test:
        """That some weights are 0, against their having variances in proportion to ``spectrum``.

        Their posterior has covariance (I + prior⁻¹)⁻¹ and mean that times u, which gives the score
        u and information I of the model without them. Q = Σ spectrum × u² is a weighted sum of
        squares, matched to a χ² by three moments (Pearson, 1959).
        """
        if not len(columns):
            return UNTESTED
        solution, shared = self.solution, self.covariance[:, columns] @ mixing
        to_scores, size = np.linalg.inv(mixing.T @ shared[columns]), np.sqrt(spectrum)
        information = to_scores - np.diag(1 / (solution.prior[columns] @ mixing**2))
        weights = np.linalg.eigvalsh(information * np.outer(size, size)).clip(1e-12)
        scores = solution.weights[columns] @ mixing @ to_scores * size
        # Each row's share of the scores is what leaving it out would take away.
        influence = solution.solved @ (shared @ to_scores * size)
        without = scores - influence * (solution.alpha / solution.precision)[:, None]
        squares = np.einsum("ij,ij->i", without, without)
        wider = 1 + max(self._excess @ (influence**2).sum(axis=1), 0) / weights.sum()
        c1, c2, c3 = (float((weights**power).sum()) for power in (1, 2, 3))
        freedom, q = c2**3 / c3**2, np.array([scores @ scores, squares.min()]) / wider
        chi = np.maximum((q - c1) * np.sqrt(freedom / c2) + freedom, 0)
        p, weakest = special.chdtrc(freedom, chi).tolist()
        return Test(p, weakest, int(squares.argmin()))
