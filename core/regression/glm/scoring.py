"""Local likelihoods of many stations at once: to choose a bandwidth, and for standard errors.

``mgwr`` fits one station at a time, does not say when a fit diverges, and keeps only variances.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Ints
from ..engine.local_systems import symmetric
from ..engine.neighbourhoods import Neighbourhoods
from .families import Family

MOST_ITERATIONS = 25
SETTLED = 1e-4
"""Convergence is quadratic, so after a step this small the error is about its square."""
_CELLS = 100_000


class Diverged(Exception):
    """A local likelihood has no maximum, as when all outcomes in reach are the same."""

    def __init__(self, row: int) -> None:
        super().__init__(row)
        self.row = row


@dataclass(frozen=True)
class LocalEstimates:
    coefficients: Floats
    """(n, p), for the columns that `LocalLikelihood` was given."""
    fitted: Floats
    leverage: Floats


class LocalLikelihood:
    """At station i: Σₖ wᵢₖ ln f(yₖ; μᵢₖ), with link(μᵢₖ) = zₖᵀβᵢ + ln exposureₖ."""

    def __init__(
        self, around: Neighbourhoods, z: Floats, y: Floats, exposure: Floats, family: Family
    ) -> None:
        self.around, self.z, self.y, self.exposure, self.family = around, z, y, exposure, family
        self._offset = np.log(exposure)
        first, second = np.triu_indices(z.shape[1])
        self._products = z[:, first] * z[:, second]

    def maximise(self, bandwidth: float) -> LocalEstimates:
        """Iteratively reweighted least squares. Raises `Diverged`."""
        z, family = self.z, self.family
        mean = family.start(self.y)
        variance = family.variance(mean)
        working = variance * (family.link(mean) - self._offset) + self.y - mean
        coefficients, inverses = np.empty(z.shape), np.empty((*z.shape, z.shape[1]))
        for rows, weights in self._blocks(bandwidth):
            coefficients[rows] = _times(
                self._inverse(weights * variance, rows), weights * working @ z
            )
            for _ in range(MOST_ITERATIONS):
                means = self._means(coefficients[rows])
                inverses[rows] = self._inverse(weights * family.variance(means), rows)
                steps = _times(inverses[rows], weights * (self.y - means) @ z)
                coefficients[rows] += steps
                moving = ~(np.abs(steps).max(axis=1) < SETTLED)
                rows, weights = rows[moving], weights[moving]
                if not len(rows):
                    break
            else:
                raise Diverged(int(rows[0]))
        fitted = self.fitted(coefficients)
        leverage = family.variance(fitted) * np.einsum("ij,ij->i", z, _times(inverses, z))
        return LocalEstimates(coefficients, fitted, leverage)

    def fitted(self, coefficients: Floats) -> Floats:
        return self.family.mean(np.einsum("ij,ij->i", self.z, coefficients) + self._offset)

    def covariances(
        self, bandwidth: float, coefficients: Floats, variance: Callable[[Floats], Floats]
    ) -> Floats:
        """A⁻¹ (Σₖ wᵢₖ² Var yₖ zₖzₖᵀ) A⁻¹, (n, p, p), where A is the local information."""
        parts = []
        for rows, weights in self._blocks(bandwidth):
            means = np.where(weights > 0, self._means(coefficients[rows]), 0)
            inverse = self._inverse(weights * self.family.variance(means), rows)
            parts.append(inverse @ self._gram(weights**2 * variance(means)) @ inverse)
        return np.concatenate(parts)

    def explained_deviance(self, bandwidth: float, fitted: Floats) -> Floats:
        """The local R²: one less the weighted deviance over that of the weighted mean rate."""
        deviance, parts = self.family.deviance(self.y, fitted), []
        for _, weights in self._blocks(bandwidth):
            rate = (weights @ self.y) / (weights @ self.exposure)
            null = (weights * self.family.deviance(self.y, np.outer(rate, self.exposure))).sum(
                axis=1
            )
            parts.append(1 - weights @ deviance / np.where(null > 1e-10, null, np.nan))
        return np.concatenate(parts)

    def _blocks(self, bandwidth: float) -> Iterator[tuple[Ints, Floats]]:
        n = len(self.y)
        for rows in np.array_split(np.arange(n), 1 + n * n // _CELLS):
            self.around.progress.check()
            yield rows, self.around.weights(bandwidth, rows)

    def _means(self, coefficients: Floats) -> Floats:
        return self.family.mean(coefficients @ self.z.T + self._offset)

    def _gram(self, weights: Floats) -> Floats:
        return symmetric(weights @ self._products, self.z.shape[1])

    def _inverse(self, weights: Floats, rows: Ints) -> Floats:
        gram = self._gram(weights)
        try:
            return np.asarray(np.linalg.inv(gram))
        except np.linalg.LinAlgError:
            raise Diverged(int(rows[np.argmin(np.abs(np.linalg.det(gram)))])) from None


def _times(matrices: Floats, vectors: Floats) -> Floats:
    return np.asarray(np.einsum("ijk,ik->ij", matrices, vectors))
