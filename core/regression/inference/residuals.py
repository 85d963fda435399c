"""Moran's I of residuals, against what the model itself would leave of independent noise.

With residuals e = R ε and U = (W + Wᵀ) / 2 scaled by n / S₀, I = εᵀAε / εᵀBε, where A = RᵀUR and
B = RᵀR. So E = tr A / tr B and Var = 2 tr (A − E B)² / ((tr B)² + 2 tr B²). For least squares these
are exact (Cliff and Ord, 1981, ch. 8).
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ...arrays import Floats
from ...autocorrelation.moran import Moran
from ...autocorrelation.weights import Weights

MORAN_DRAWS = 200
"""Where draws are cheap. They put z within about 0.1."""


def projected_moran(residuals: Floats, basis: Floats, weights: Weights) -> Moran:
    """For R = I − Q Qᵀ, with Q the orthonormal ``basis`` (n, p)."""
    symmetric = _symmetric(weights)
    lagged = symmetric @ basis
    inner, df = basis.T @ lagged, len(basis) - basis.shape[1]
    trace = -np.trace(inner)
    trace_of_square = (symmetric.data**2).sum() - 2 * (lagged**2).sum() + (inner**2).sum()
    variance = (2 * trace_of_square + trace**2) / (df * (df + 2)) - (trace / df) ** 2
    return _tested(residuals, symmetric, trace / df, variance)


def smoothed_moran(residuals: Floats, hat: Floats, weights: Weights) -> Moran:
    """For R = I − S, with S the ``hat`` matrix (n, n)."""
    symmetric, rest = _symmetric(weights), np.eye(len(hat)) - hat
    covariance = rest @ rest.T
    lagged, total = symmetric @ covariance, np.trace(covariance)
    expected = np.trace(lagged) / total
    lagged -= expected * covariance
    variance = 2 * np.einsum("ij,ji->", lagged, lagged) / (total**2 + 2 * (covariance**2).sum())
    return _tested(residuals, symmetric, expected, variance)


def sampled_moran(residuals: Floats, draws: Floats, weights: Weights) -> Moran:
    """From ``draws`` (n, m): the residuals that the model leaves of m columns of noise."""
    symmetric = _symmetric(weights)
    values = np.einsum("im,im->m", draws, symmetric @ draws) / (draws**2).sum(axis=0)
    return _tested(residuals, symmetric, values.mean(), values.var(ddof=1) * (1 + 1 / len(values)))


def allowing_for_smoothing(
    found: Moran, residuals: Floats, lost: Floats, lost_of_noise: Floats, weights: Weights
) -> Moran:
    """A smoother flattens even the surfaces that it has found, which leaves a pattern of its own.

    That is estimated by ``lost``, R ŷ, less what noise puts into it: the columns of
    ``lost_of_noise`` are σ R S Y, for outcomes with E[YYᵀ] = I.
    """
    symmetric = _symmetric(weights)

    def excess(columns: Floats) -> float:
        return float(np.sum(columns * (symmetric @ columns - found.expected * columns)))

    shift = (excess(lost) - excess(lost_of_noise)) / float(residuals @ residuals)
    return replace(found, expected=found.expected + shift)


def _symmetric(weights: Weights) -> Any:
    return (weights.matrix + weights.matrix.T) * (weights.n / weights.matrix.sum() / 2)


def _tested(residuals: Floats, symmetric: Any, expected: float, variance: float) -> Moran:
    centred = residuals - residuals.mean()
    i = float(centred @ (symmetric @ centred) / (centred @ centred))
    return Moran(i=i, expected=float(expected), variance=float(variance), moments="regression")
