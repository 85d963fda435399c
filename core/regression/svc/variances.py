"""The variances that make the data likeliest, under priors that keep each of them modest."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, lapack
from scipy.spatial.distance import cdist

from ...arrays import Floats
from ...progress import Progress
from .basis import Basis
from .space import matern

FREEDOM = 8.0
"""Of the Student's t that the noise follows."""
SURFACE = 0.5
"""The prior size of the short-range surfaces, as a share of what a linear model leaves."""
TILT = 4.0
"""The prior precision of the noise's slopes."""
MOST_STEPS = 40
REFINEMENTS = 4
GAIN = 0.2
"""The rise in the log-likelihood below which the search ends."""


@dataclass(frozen=True)
class Variances:
    surface: Floats
    """(2,) at the near and the district range."""
    components: Floats
    """Of `Basis.components`."""
    noise: Floats
    """The coefficients of its logarithm."""
    converged: bool = True


def oddness(alpha: Floats, precision: Floats, noise: Floats, odd: Floats) -> Floats:
    """The EM step for Student's t: each row's multiple of the usual noise, (ν + E e²/N)/(ν + 1).

    ``alpha`` is V⁻¹y, ``precision`` the diagonal of V⁻¹, and ``noise`` includes ``odd``.
    """
    squares = noise * alpha**2 + 1 - noise * precision
    return np.asarray((FREEDOM + squares * odd) / (FREEDOM + 1))


def fit_variances(
    y: Floats,
    columns: Floats,
    places: Floats,
    tilts: Floats,
    odd: Floats,
    basis: Basis,
    spread: float,
    progress: Progress,
) -> tuple[Variances, Floats]:
    """Average-information Newton steps (Gilmour, Thompson and Cullis, 1995) on the logarithms.

    V = Σ θR + W diag(prior) Wᵀ + diag(odd × exp(tilts d)). The objective is
    ½ (ln det V + yᵀV⁻¹y) + Σ (σ/μ − ln σ) − d₀ + 2 (d₁² + d₂²), with σ = √θ and μ its prior mean.
    Also gives `oddness`, which is brought up to date between the steps.
    """
    n, distances = len(y), cdist(places, places)
    kernels = np.array([matern(distances, r) for r in (basis.layout.near, basis.layout.district)])
    flat, columns = kernels.reshape(2, -1), np.asfortranarray(columns)
    typical = np.r_[SURFACE * spread, SURFACE * spread, basis.typical]
    count = len(typical)
    stiffness = np.r_[0, np.full(tilts.shape[1] - 1, TILT)]
    logs = np.r_[2 * np.log(0.7 * typical), np.log(spread**2 / 2), np.zeros(len(stiffness) - 1)]
    lowest = np.r_[2 * np.log(typical / 300), np.log(spread**2 / 1000), -stiffness[1:]]
    last, damping = np.zeros(len(logs)), np.ones(len(logs))
    for number in range(MOST_STEPS):
        progress.check()
        theta, noise = np.exp(logs[:count]), odd * np.exp(tilts @ logs[count:])
        prior = basis.prior(theta[2:])
        covariance = theta[:2] @ flat
        covariance[:: n + 1] += noise
        covariance = blas.dsyrk(
            1.0, columns * np.sqrt(prior), 1.0, covariance.reshape(n, n).T, lower=1, overwrite_c=1
        )
        root = inverse_root(covariance)
        white, alpha = blas.dtrmm(1.0, root, columns, lower=1), root.T @ (root @ y)
        inverse = lapack.dlauum(root, lower=1)[0]
        precision, scores = inverse.diagonal(), alpha @ columns
        traces = np.concatenate([
            theta[:2] * (2 * (flat @ inverse.T.ravel()) - precision.sum()),
            theta[2:] * (np.einsum("ij,ij->j", white, white) @ basis.components),
            (precision * noise) @ tilts,
        ])  # fmt: skip
        moved = np.column_stack([
            (kernels @ alpha).T * theta[:2],
            columns @ (basis.components * scores[:, None]) * theta[2:],
            tilts * (noise * alpha)[:, None],
        ])  # fmt: skip
        gradient, whitened = (traces - alpha @ moved) / 2, root @ moved
        sizes = np.sqrt(theta) / typical
        curvature = np.r_[np.maximum(gradient[:count], 0) + sizes / 4, stiffness + 0.1]
        gradient += np.r_[(sizes - 1) / 2, stiffness * logs[count:]]
        gradient[count] -= 1
        step = -np.linalg.solve(whitened.T @ whitened / 2 + np.diag(curvature), gradient)
        # A parameter that swings back by most of its last step takes shorter ones.
        damping[step * last < -0.7 * last**2 - 0.01] /= 2
        last = np.maximum(logs + np.clip(step, -2, 2) * damping, lowest) - logs
        logs = logs + last
        before, odd = odd, oddness(alpha, precision, noise, odd)
        settled = number > 1 and (odd < 1.2 * before).all()
        if done := bool(settled and abs(gradient @ last) < 2 * GAIN):
            break
    theta = np.exp(logs[:count])
    return Variances(theta[:2], theta[2:], logs[count:], done), odd


def inverse_root(covariance: Floats) -> Floats:
    """L⁻¹, where L Lᵀ is the matrix whose lower triangle is given. That may be overwritten."""
    lower, failed = lapack.dpotrf(covariance, lower=1, overwrite_a=1)
    if failed:
        raise np.linalg.LinAlgError("not positive definite")
    return np.asarray(lapack.dtrtri(lower, lower=1, overwrite_c=1)[0])


def refined(products: Floats, n: int, basis: Basis, components: Floats) -> tuple[Floats, float]:
    """Bring variances from a sample up to all n rows, by Wood and Fasiolo's (2017) fixed point.

    ``products`` is [W y]ᵀ D⁻¹ [W y], where D is the covariance of the surface and noise. Gives the
    components, and the factor by which D should grow.
    """
    gram, cross, scale = products[:-1, :-1], products[:-1, -1], 1.0
    for _ in range(REFINEMENTS):
        prior = basis.prior(components)
        root = inverse_root((gram / scale + np.diag(1 / prior)).T)
        weights = root.T @ (root @ cross) / scale
        learnt = 1 - np.einsum("ij,ij->j", root, root) / prior
        signal = components * ((weights / prior) ** 2 @ basis.components) + 1
        room = components * (learnt / prior @ basis.components)
        components = components * signal / (room + np.sqrt(components) / basis.typical)
        misfit = products[-1, -1] - weights @ (2 * cross - gram @ weights)
        scale = max(float(misfit / (n - learnt.sum())), 0.01)
    return components, scale
