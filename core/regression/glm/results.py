"""What a Poisson or binomial GWR holds, measured by deviance as in GWR4 and ``mgwr``."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats
from ..results import LocalFit
from .families import FAMILIES, FamilyName


def deviance_aicc(deviance: float, hat_trace: float, n: int) -> float:
    """D + 2 k n / (n − k − 1), with k = tr S. It does not compare with a Gaussian model's AICc."""
    return deviance + 2 * hat_trace * n / (n - hat_trace - 1)


@dataclass(frozen=True, kw_only=True)
class GlmFit(LocalFit):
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
        free = np.where(self.leverage < 1 - 1e-10, 1 - self.leverage, np.nan)
        return np.asarray(self.deviance_residuals / np.sqrt(self.overdispersion * free))
