"""Whether a model leaves a spatial pattern in its residuals."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...autocorrelation.moran import Moran, moran
from ...autocorrelation.weights import Weights
from ..glm.results import GlmFit
from ..ols import OlsFit
from ..results import Fit


def residual_moran(fit: Fit, weights: Weights) -> Moran:
    """Moran's I of a model's residuals; NaN if it fits exactly.

    For OLS, with M = I − Q Qᵀ and U = (W + Wᵀ) / 2 scaled by n / S₀, E = tr MU / (n − p) and
    E[I²] = (2 tr MUMU + (tr MU)²) / ((n − p)(n − p + 2)) (Cliff and Ord, 1981, ch. 8).
    Other models' residuals are tested like a variable, which is approximate.
    """
    if fit.r2 > 1 - 1e-14:
        return Moran(i=np.nan, expected=np.nan, variance=np.nan)
    residuals = fit.deviance_residuals if isinstance(fit, GlmFit) else fit.residuals
    plain = moran(residuals, weights)
    if not isinstance(fit, OlsFit):
        return replace(plain, moments="approximate")
    symmetric = (weights.matrix + weights.matrix.T) * (weights.n / weights.matrix.sum() / 2)
    lagged = symmetric @ fit.basis
    inner, df = fit.basis.T @ lagged, fit.residual_df
    trace = -np.trace(inner)
    trace_of_square = (symmetric.data**2).sum() - 2 * (lagged**2).sum() + (inner**2).sum()
    variance = (2 * trace_of_square + trace**2) / (df * (df + 2)) - (trace / df) ** 2
    return Moran(
        i=plain.i, expected=float(trace / df), variance=float(variance), moments="regression"
    )
