"""Ordinary least squares, and variance inflation factors."""

from __future__ import annotations

import sys
from dataclasses import dataclass

import numpy as np
from scipy import special

from ..arrays import Floats
from ..autocorrelation.moran import Moran
from ..autocorrelation.weights import Weights
from ..i18n import tr
from ..progress import SILENT, Progress
from ..statistics import centred
from .design import Design
from .independence import require_independent
from .inference.noise import Noise, even_noise
from .inference.residuals import projected_moran
from .results import Coefficients, Estimate, Fit, Model

DEPENDENT_VIF = 1e10
"""Past this, a variable is a combination of the others up to rounding."""


@dataclass(frozen=True, kw_only=True)
class OlsFit(Fit):
    """One coefficient per term, (p,), intercept first, on the design's scale."""

    coefficients: Floats
    standard_errors: Floats
    vif: Floats
    """NaN for the intercept."""
    basis: Floats
    """(n, p) orthonormal columns Q that span the terms, so that S = Q Qᵀ."""

    @property
    def hat_trace(self) -> float:
        return float(len(self.design.terms))

    @property
    def residual_df(self) -> int:
        return self.design.n - len(self.design.terms)

    @property
    def citywide(self) -> Coefficients:
        return Coefficients(
            terms=self.design.terms,
            estimates=self.coefficients,
            standard_errors=self.standard_errors,
            freedom=self.residual_df,
        )

    @property
    def t(self) -> Floats:
        return self.citywide.t

    @property
    def p(self) -> Floats:
        return self.citywide.p

    @property
    def f(self) -> float:
        """The F statistic for all slopes being zero; NaN when there are none."""
        with np.errstate(divide="ignore", invalid="ignore"):
            explained = np.float64(self.design.n * self.fitted.var())
            slopes = len(self.design.variables)
            return float(explained / slopes / self.sigma2) if slopes else np.nan

    @property
    def f_p(self) -> float:
        return float(special.fdtrc(len(self.design.variables), self.residual_df, self.f))

    @property
    def method(self) -> str:
        return tr("A global model was fitted by ordinary least squares (OLS).")

    def predict(self, x: Floats, places: Floats, progress: Progress = SILENT) -> Estimate:
        z, back = standard_terms(self.design)
        spread = np.linalg.solve(np.linalg.qr(z, mode="r").T, (x @ back).T)
        return self._noise.around(x @ self.coefficients, (spread**2).sum(axis=0))

    def left_out(self, progress: Progress = SILENT) -> Estimate:
        centre = self.design.y - self.left_out_errors
        return self._noise.around(centre, self.leverage / self.freedom)

    def predict_fold(self, fold: Design, x: Floats, places: Floats, progress: Progress) -> Floats:
        return x @ fit_ols(fold).coefficients

    def residual_moran(self, weights: Weights, progress: Progress = SILENT) -> Moran:
        return projected_moran(self.residuals, self.basis, weights)

    @property
    def _noise(self) -> Noise:
        return even_noise(self.sigma2**0.5, self.residual_df)


def fit_ols(design: Design) -> OlsFit:
    """Solve by QR on centred columns of unit length, so a large mean costs no accuracy."""
    require_independent(design)
    n, p = design.x.shape
    means, y_mean = design.x[:, 1:].mean(axis=0), design.y.mean()
    columns = centred(design.x[:, 1:])
    lengths = np.linalg.norm(columns, axis=0)
    q, r = np.linalg.qr(columns / lengths)
    inverse = np.linalg.inv(r)
    to_slopes = inverse / lengths[:, None]
    effects = q.T @ (design.y - y_mean)
    slopes = to_slopes @ effects
    fitted = y_mean + q @ effects
    sigma2 = ((design.y - fitted) ** 2).sum() / (n - p)
    variances = np.r_[1 / n + ((means @ to_slopes) ** 2).sum(), (to_slopes**2).sum(axis=1)]
    basis = np.column_stack([np.full(n, n**-0.5), q])
    return OlsFit(
        model=OLS,
        design=design,
        fitted=fitted,
        leverage=(basis**2).sum(axis=1),
        coefficients=np.r_[y_mean - means @ slopes, slopes],
        standard_errors=np.sqrt(sigma2 * variances),
        vif=np.r_[np.nan, (inverse**2).sum(axis=1)],
        basis=basis,
    )


OLS = Model(
    id="ols", name="OLS", fit=lambda design, *_: fit_ols(design), most_rows=lambda _: sys.maxsize
)


def variance_inflation(columns: Floats) -> Floats:
    """1 / (1 − R²) of each centred column on the others; infinite where they determine it.

    With unit columns U diag(s) Vᵀ, VIFⱼ = Σₖ vⱼₖ² / sₖ² (Belsley, Kuh and Welsch, 1980).
    """
    rows, count = columns.shape
    unit = columns / np.linalg.norm(columns, axis=0)
    _, values, axes = np.linalg.svd(unit, full_matrices=rows < count)
    values = np.maximum(np.pad(values, (0, count - len(values))), 1e-10)
    vif = ((axes / values[:, None]) ** 2).sum(axis=0)
    return np.where(vif < DEPENDENT_VIF, vif, np.inf)


def standard_terms(design: Design) -> tuple[Floats, Floats]:
    """The terms as z-scores, (n, p), for libraries that solve the normal equations.

    Also gives T, (p, p): coefficients b on the z-scores are T b on the design's own scale.
    """
    columns = centred(design.x[:, 1:])
    scale = np.r_[1, columns.std(axis=0)]
    back = np.diag(1 / scale)
    back[0, 1:] = -design.x[:, 1:].mean(axis=0) / scale[1:]
    return np.column_stack([design.x[:, 0], columns]) / scale, back
