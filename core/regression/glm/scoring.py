"""Local likelihoods of many stations at once, maximised by Fisher's scoring."""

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
FINAL = 1e-7
"""For the estimates that are reported, whose leverages date from before the last step."""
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

    def maximise(self, bandwidth: float, settled: float = SETTLED) -> LocalEstimates:
        """At the stations themselves. Raises `Diverged`."""
        coefficients, inverses = self.solve(bandwidth, settled)
        fitted = self.fitted(coefficients)
        own = np.einsum("ij,ij->i", self.z, _times(inverses, self.z))
        return LocalEstimates(coefficients, fitted, self.family.variance(fitted) * own)

    def solve(self, bandwidth: float, settled: float = SETTLED) -> tuple[Floats, Floats]:
        """Each target's coefficients, and the inverse of its information. Raises `Diverged`."""
        z, family, shape = self.z, self.family, (len(self.around.locations), self.z.shape[1])
        mean = family.start(self.y)
        variance = family.variance(mean)
        working = variance * (family.link(mean) - self._offset) + self.y - mean
        coefficients, inverses = np.empty(shape), np.empty((*shape, z.shape[1]))
        for rows, weights in self._blocks(bandwidth):
            coefficients[rows] = _times(
                self._inverse(weights * variance, rows), weights * working @ z
            )
            for _ in range(MOST_ITERATIONS):
                means = self._means(coefficients[rows])
                inverses[rows] = self._inverse(weights * family.variance(means), rows)
                steps = _times(inverses[rows], weights * (self.y - means) @ z)
                coefficients[rows] += steps
                moving = ~(np.abs(steps).max(axis=1) < settled)
                rows, weights = rows[moving], weights[moving]
                if not len(rows):
                    break
            else:
                raise Diverged(int(rows[0]))
        return coefficients, inverses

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
        count = len(self.around.locations)
        for rows in np.array_split(np.arange(count), min(1 + count * len(self.y) // _CELLS, count)):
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
