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
    odd: Floats
    """Each row's `oddness`."""
    alpha: Floats
    """V⁻¹y"""
    converged: bool


def oddness(alpha: Floats, precision: Floats, noise: Floats, odd: Floats) -> Floats:
    """The EM step for Student's t: each row's multiple of the usual noise, (ν + E e²/N)/(ν + 1).

    ``alpha`` is V⁻¹y, ``precision`` the diagonal of V⁻¹, and ``noise`` includes ``odd``.
    """
    squares = noise * alpha**2 + 1 - noise * precision
    return np.asarray((FREEDOM + squares * odd) / (FREEDOM + 1))


class _Covariance:
    """V = Σ θR + W diag(prior) Wᵀ + diag(noise), and its derivatives by the logarithms of θ.

    The columns of the varying effects, which are most of W, enter as (Z Θ Zᵀ) ∘ K.
    """

    def __init__(self, columns: Floats, places: Floats, basis: Basis) -> None:
        self.basis, self.columns, distances = basis, columns, cdist(places, places)
        self.kernels = [matern(distances, r) for r in (basis.layout.near, basis.layout.district)]
        surfaces = columns[:, basis.varying.get(0, slice(0))]
        self.shapes = [surfaces * spectrum @ surfaces.T for spectrum in basis.spectra]
        self.z, self.plain = columns[:, list(basis.varying)], np.ones(basis.size, dtype=bool)
        for own in basis.varying.values():
            self.plain[own] = False
        self.rest = np.asfortranarray(columns[:, self.plain])
        self._work = distances

    def inverse_root(self, theta: Floats, noise: Floats) -> Floats:
        matrix, work = self.kernels[0] * theta[0], self._work
        matrix += np.multiply(self.kernels[1], theta[1], out=work)
        varying = theta[2 : 2 + 2 * self.z.shape[1]].reshape(-1, 2).T
        for shape, sizes in zip(self.shapes, varying, strict=True):
            matrix += np.multiply(np.matmul(self.z * sizes, self.z.T, out=work), shape, out=work)
        matrix.flat[:: len(noise) + 1] += noise
        rest = self.rest * np.sqrt(self.basis.prior(theta[2:])[self.plain])
        return inverse_root(blas.dsyrk(1.0, rest, 1.0, matrix.T, lower=1, overwrite_c=1))

    def traces(self, root: Floats) -> tuple[Floats, Floats]:
        """tr(V⁻¹ ∂V/∂θ) for each θ, and the diagonal of V⁻¹."""
        white, half = blas.dtrmm(1.0, root, self.rest, lower=1), lapack.dlauum(root, lower=1)[0].T
        precision = half.diagonal().copy()
        np.fill_diagonal(half, precision / 2)
        components = np.einsum("ij,ij->j", white, white) @ self.basis.components[self.plain]
        for first, shape in enumerate(self.shapes):
            products = np.multiply(half, shape, out=self._work) @ self.z
            components[first : 2 * self.z.shape[1] : 2] = 2 * (self.z * products).sum(axis=0)
        surface = [2 * np.vdot(half, kernel) for kernel in self.kernels]
        return np.concatenate([surface, components]), precision

    def times(self, alpha: Floats) -> Floats:
        """∂V/∂θ alpha for each θ, as columns."""
        weights = self.basis.components * (alpha @ self.columns)[:, None]
        return np.column_stack([*(k @ alpha for k in self.kernels), self.columns @ weights])


def fit_variances(
    y: Floats,
    columns: Floats,
    places: Floats,
    tilts: Floats,
    odd: Floats,
    basis: Basis,
    progress: Progress,
) -> Variances:
    """Average-information Newton steps (Gilmour, Thompson and Cullis, 1995) on the logarithms.

    The noise is odd × exp(tilts d), and ``odd`` is brought up to date between the steps. The
    objective is ½ (ln det V + yᵀV⁻¹y) + Σ (σ/μ − ln σ) − d₀ + 2 (d₁² + d₂²), where σ = √θ has the
    prior mean μ.
    """
    covariance, spread = _Covariance(columns, places, basis), basis.spread
    typical = np.r_[SURFACE * spread, SURFACE * spread, basis.typical]
    count, stiffness = len(typical), np.array([0, TILT, TILT])
    logs = np.r_[2 * np.log(typical), np.log(spread**2 / 3), 0, 0]
    lowest = np.r_[2 * np.log(typical / 300), np.log(spread**2 / 1000), -4, -4]
    last, damping = np.zeros(len(logs)), np.ones(len(logs))
    for number in range(MOST_STEPS):
        progress.check()
        theta, noise = np.exp(logs[:count]), odd * np.exp(tilts @ logs[count:])
        root = covariance.inverse_root(theta, noise)
        alpha, (traces, precision) = root.T @ (root @ y), covariance.traces(root)
        moved = np.hstack([covariance.times(alpha) * theta, tilts * (noise * alpha)[:, None]])
        gradient = (np.concatenate([traces * theta, precision * noise @ tilts]) - alpha @ moved) / 2
        sizes, white = np.sqrt(theta) / typical, root @ moved
        curvature = np.concatenate([np.maximum(gradient[:count], 0) + sizes / 4, stiffness + 0.1])
        gradient += np.concatenate([(sizes - 1) / 2, stiffness * logs[count:] - (1, 0, 0)])
        step = -np.linalg.solve(white.T @ white / 2 + np.diag(curvature), gradient)
        # A parameter that swings back by most of its last step takes shorter ones.
        damping[step * last < -0.7 * last**2 - 0.01] /= 2
        last = np.maximum(logs + np.clip(step, -2, 2) * damping, lowest) - logs
        odder = oddness(alpha, precision, noise, odd)
        done = number > 0 and abs(gradient @ last) < 2 * GAIN and bool((odder < 1.2 * odd).all())
        if done or number == MOST_STEPS - 1:
            break
        logs, odd = logs + last, odder
    return Variances(theta[:2], theta[2:], logs[count:], odd, alpha, done)


def inverse_root(covariance: Floats) -> Floats:
    """L⁻¹, where L Lᵀ is the matrix whose lower triangle is given. That may be overwritten."""
    lower, failed = lapack.dpotrf(covariance, lower=1, overwrite_a=1)
    if failed:
        raise np.linalg.LinAlgError("not positive definite")
    return _inverted(lower)


def _inverted(lower: Floats) -> Floats:
    """By halves, in place: at a city's size, nearly twice as fast as LAPACK's own blocks."""
    if len(lower) <= 64:
        return np.asarray(lapack.dtrtri(lower, lower=1)[0])
    top, end = slice(len(lower) // 2), slice(len(lower) // 2, None)
    first, second = _inverted(lower[top, top]), _inverted(lower[end, end])
    below = blas.dtrmm(1.0, first, lower[end, top], lower=1, side=1)
    lower[end, top] = blas.dtrmm(-1.0, second, below, lower=1, overwrite_b=1)
    lower[top, top], lower[end, end] = first, second
    return lower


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
