"""How weight falls with distance. The formulas are those of ``mgwr`` 2.2.1."""

from __future__ import annotations

import numpy as np

from ...arrays import Floats
from ..settings import Kernel

REACH: dict[Kernel, float] = {"bisquare": 1.0, "gaussian": 8.6, "exponential": 37.0}
"""How many radii away the weight is zero, or below 1e-16 and so lost in rounding."""


def kernel_weights(kernel: Kernel, squared_distances: Floats, radii: Floats) -> Floats:
    """Weights (..., rows, n) from squared distances (rows, n) and radii (..., rows).

    With z = distance / radius: bisquare (1 − z²)² for z < 1, Gaussian exp(−z²/2), and
    exponential exp(−z).
    """
    radii = radii[..., None]
    # numpy compares with a row twice as fast as with a number.
    row = np.zeros(squared_distances.shape[-1])
    weights: Floats
    if kernel == "bisquare":
        weights = squared_distances * (-1 / radii**2)
        weights += 1
        np.maximum(weights, row, out=weights)
        weights *= weights
        return weights
    if kernel == "gaussian":
        weights = squared_distances * (-0.5 / radii**2)
    else:
        weights = np.sqrt(squared_distances) * (-1 / radii)
    # Weights near underflow are slow to compute with, in single precision too.
    np.maximum(weights, row - 60, out=weights)
    np.exp(weights, out=weights)
    return weights


def bisquare_weights(slopes: Floats, offsets: Floats) -> Floats:
    """Weights (rows, m) from `centre_slopes` (rows, d + 2) and points (m, d) about one origin."""
    lifted = np.ones((slopes.shape[1], len(offsets)))
    lifted[1:-1] = offsets.T
    np.einsum("dm,dm->m", lifted[1:-1], lifted[1:-1], out=lifted[-1])
    weights: Floats = slopes @ lifted
    np.maximum(weights, np.zeros(len(offsets)), out=weights)
    weights *= weights
    return weights


def point_powers(points: Floats) -> Floats:
    """The distinct products of two of (1, x, y, x² + y²), (n, 10), or (n, 15) in three dimensions.

    Within the radius, the bisquare weight is `centre_powers` · `point_powers`.
    """
    lifted = np.column_stack([np.ones(len(points)), points, (points**2).sum(axis=1)])
    first, second = np.triu_indices(lifted.shape[1])
    return lifted[:, first] * lifted[:, second] * np.where(first == second, 1, 2)


def centre_powers(centres: Floats, radii: Floats) -> Floats:
    """The coefficients, (B, rows, 10 or 15), of the bisquare at centres with radii (B, rows)."""
    slopes = centre_slopes(centres, radii)
    first, second = np.triu_indices(slopes.shape[-1])
    return slopes[..., first] * slopes[..., second]


def centre_slopes(centres: Floats, radii: Floats) -> Floats:
    """The coefficients, (B, rows, d + 2), of 1 − z² in (1, x, y, x² + y²)."""
    lifted = np.column_stack([-(centres**2).sum(axis=1), 2 * centres, -np.ones(len(centres))])
    slopes: Floats = lifted / radii[..., None] ** 2
    slopes[..., 0] += 1
    return slopes
