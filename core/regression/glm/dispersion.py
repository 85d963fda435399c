"""Standard errors for counts that vary more than Poisson counts do, as ridership does."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats
from ...i18n import tr
from .scoring import LocalEstimates, LocalLikelihood


@dataclass(frozen=True)
class Spread:
    covariances: Floats
    """(n, p, p)"""
    classic: Floats
    """The same without overdispersion."""
    dispersion: float
    factors: Floats
    """(n,) the variance allowed for, over the family's own."""
    notes: tuple[str, ...] = ()


def estimate_spread(
    likelihood: LocalLikelihood, bandwidth: float, estimates: LocalEstimates, allow: bool
) -> Spread:
    """A residual's variance is (1 − 2 Sᵢᵢ + μᵢ zᵢᵀCᵢzᵢ) times the outcome's, with C classic."""
    z, mean, family = likelihood.z, estimates.fitted, likelihood.family
    classic = likelihood.covariances(bandwidth, estimates.coefficients, family.variance)
    if family.name == "binomial":
        return Spread(classic, classic, 1.0, np.ones(len(z)))
    free = 1 - 2 * estimates.leverage + mean * np.einsum("ij,ijk,ik->i", z, classic, z)
    squares, telling = (likelihood.y - mean) ** 2, free > 1e-3
    dispersion = float((squares / mean).sum() / free.sum())
    if not (allow and telling.any()):
        return Spread(classic, classic, dispersion, np.ones(len(z)))
    scale, power = _variance_power((squares / free)[telling], mean[telling])

    def variance(means: Floats) -> Floats:
        return np.asarray(np.maximum(means, scale * means**power))

    note = tr(
        "The counts vary {dispersion:.3g} times as much as Poisson counts would. The standard "
        "errors allow for a variance of {scale:.3g} × mean^{power:.3g}, or the mean if that is "
        "more.",
        dispersion=dispersion,
        scale=scale,
        power=power,
    )
    allowed = likelihood.covariances(bandwidth, estimates.coefficients, variance)
    return Spread(allowed, classic, dispersion, variance(mean) / mean, (note,))


def _variance_power(squares: Floats, mean: Floats) -> tuple[float, float]:
    """φ and k in Var y = φ μᵏ, from squared residuals, by pseudo-likelihood.

    k runs from 1 (quasi-Poisson) to 2 (the negative binomial's limit, usual for ridership).
    """
    powers, logs = np.linspace(1, 2, 41), np.log(mean)
    scales = np.array([np.mean(squares * np.exp(-power * logs)) for power in powers])
    best = np.argmin(np.log(np.maximum(scales, 1e-300)) + powers * logs.mean())
    return float(scales[best]), float(powers[best])
