"""What a Poisson or binomial GWR holds, measured by deviance as in GWR4 and ``mgwr``."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats
from ...autocorrelation.moran import Moran
from ...autocorrelation.weights import Weights
from ...errors import InputError
from ...i18n import tr
from ...progress import SILENT, Progress
from ..engine.neighbourhoods import Neighbourhoods
from ..inference.records import Curve
from ..inference.residuals import MORAN_DRAWS, sampled_moran
from ..kernel_fit import KernelFit
from ..ols import standard_terms
from ..results import Estimate
from .families import FAMILIES, FamilyName
from .scoring import FINAL, Diverged, LocalLikelihood


def deviance_aicc(deviance: float, hat_trace: float, n: int) -> float:
    """D + 2 k n / (n − k − 1), with k = tr S. It does not compare with a Gaussian model's AICc."""
    return deviance + 2 * hat_trace * n / (n - hat_trace - 1)


@dataclass(frozen=True, kw_only=True)
class GlmFit(KernelFit):
    """Coefficients are logs of rates or of odds; ``fitted`` holds counts or probabilities.

    ``residuals`` stay observed less fitted. This is no linear smoother of the outcome.
    """

    family: FamilyName
    exposure: Floats
    """(n,), ones where there is no offset."""
    dispersion: float
    """Pearson's χ² over its degrees of freedom; 1 for a yes/no outcome."""
    overdispersion: Floats
    """(n,) the variance that the standard errors assume, over the family's own; at least 1."""
    classic_errors: Floats
    """(n, p) the standard errors without overdispersion."""

    @property
    def deviance_residuals(self) -> Floats:
        shares = FAMILIES[self.family].deviance(self.design.y, self.fitted)
        return np.asarray(np.sign(self.residuals) * np.sqrt(np.maximum(shares, 0)))

    @property
    def deviance(self) -> float:
        return float((self.deviance_residuals**2).sum())

    @property
    def null_deviance(self) -> float:
        expected = self.exposure * self.design.y.sum() / self.exposure.sum()
        return float(FAMILIES[self.family].deviance(self.design.y, expected).sum())

    @property
    def rss(self) -> float:
        return self.deviance

    @property
    def sigma2(self) -> float:
        return self.dispersion

    @property
    def r2(self) -> float:
        """The share of the deviance that is explained."""
        return 1 - self.deviance / self.null_deviance

    @property
    def aicc(self) -> float:
        return deviance_aicc(self.deviance, self.hat_trace, self.design.n)

    @property
    def std_residuals(self) -> Floats:
        return np.asarray(self.deviance_residuals / np.sqrt(self.overdispersion * self.freedom))

    @property
    def method(self) -> str:
        return tr(
            "Geographically weighted regression (GWR) was fitted as a generalised linear model "
            "({family}) by local likelihood, after Nakaya et al. (2005).",
            family=tr("Poisson") if self.family == "poisson" else tr("binomial"),
        )

    def working_outcome(self) -> tuple[Floats, Floats]:
        slope = np.maximum(FAMILIES[self.family].variance(self.fitted), 1e-6)
        weights = slope / self.overdispersion
        linear = (self.design.x * self.coefficients).sum(axis=1)
        return linear + self.residuals / slope, weights / weights.mean()

    def curves(self, progress: Progress = SILENT) -> tuple[Curve | None, ...]:
        return ()

    def residual_moran(self, weights: Weights, progress: Progress = SILENT) -> Moran:
        """Against noise that goes through the fit's last reweighted step."""
        likelihood, bandwidth = self._likelihood(None, progress), self.bandwidths[0].value
        z, slope = likelihood.z, likelihood.family.variance(self.fitted)
        with np.errstate(all="ignore"):
            own = np.einsum("ijk,ik->ij", likelihood.solve(bandwidth)[1], z)
        spread, noise = np.sqrt(slope * self.overdispersion), self._signs(MORAN_DRAWS)
        pulled = sum(
            own[:, [j]] * likelihood.around.sums((z[:, j] * spread)[:, None] * noise, bandwidth)
            for j in range(z.shape[1])
        )
        draws = noise - np.sqrt(slope / self.overdispersion)[:, None] * pulled
        return sampled_moran(self.deviance_residuals / np.sqrt(self.overdispersion), draws, weights)

    def coefficients_at(self, places: Floats, progress: Progress = SILENT) -> Floats:
        try:
            with np.errstate(all="ignore"):
                found = self._likelihood(places, progress).solve(self.bandwidths[0].value, FINAL)[0]
        except Diverged:
            raise InputError(
                tr("The model has no finite estimate at some places. Use a wider bandwidth.")
            ) from None
        return found @ standard_terms(self.design)[1].T

    def predict(self, x: Floats, places: Floats, progress: Progress = SILENT) -> Estimate:
        """For an exposure of 1."""
        linear = (x * self.coefficients_at(places, progress)).sum(axis=1)
        return self._around(FAMILIES[self.family].mean(linear))

    def left_out(self, progress: Progress = SILENT) -> Estimate:
        """One scoring step away from the whole fit."""
        family = FAMILIES[self.family]
        step = self.leverage * self.left_out_errors / np.maximum(family.variance(self.fitted), 1e-6)
        return self._around(family.mean(family.link(self.fitted) - step))

    def _likelihood(self, places: Floats | None, progress: Progress) -> LocalLikelihood:
        design, z = self.design, standard_terms(self.design)[0]
        around = Neighbourhoods(design.coordinates, self.settings, at=places, progress=progress)
        return LocalLikelihood(around, z, design.y, self.exposure, FAMILIES[self.family])

    def _around(self, means: Floats) -> Estimate:
        """The normal approximation, with the overdispersion that such means were found to have."""
        order = np.argsort(self.fitted)
        factors = np.interp(means, self.fitted[order], self.overdispersion[order])
        variances = factors * FAMILIES[self.family].variance(means) / (1 - self.leverage.mean())
        return Estimate(centre=means, standard_error=np.sqrt(variances), limits=(-1.96, 1.96))
