"""What a fitted model holds. Arrays have one row per fitted station, on the design's scale."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..arrays import Floats
from .design import Design
from .settings import LocalSettings


def aicc(rss: Floats | float, hat_trace: Floats | float, n: int) -> Floats:
    """n ln(RSS/n) + n ln 2π + n (n + tr S) / (n − 2 − tr S), after Hurvich et al. (1998)."""
    penalty = n * (n + hat_trace) / (n - 2 - hat_trace)
    return np.asarray(n * np.log(2 * np.pi * rss / n) + penalty)


@dataclass(frozen=True, kw_only=True)
class Fit:
    """A linear smoother's fit: fitted = S y, and ``leverage`` is the diagonal of S."""

    model: Literal["OLS", "GWR", "MGWR"]
    design: Design
    fitted: Floats
    leverage: Floats

    @property
    def residuals(self) -> Floats:
        return self.design.y - self.fitted

    @property
    def rss(self) -> float:
        return float(self.residuals @ self.residuals)

    @property
    def hat_trace(self) -> float:
        """tr S, the effective number of parameters."""
        return float(self.leverage.sum())

    @property
    def sigma2(self) -> float:
        return self.rss / (self.design.n - self.hat_trace)

    @property
    def r2(self) -> float:
        return 1 - self.rss / float(self.design.n * self.design.y.var())

    @property
    def adj_r2(self) -> float:
        return 1 - (1 - self.r2) * (self.design.n - 1) / (self.design.n - self.hat_trace)

    @property
    def aicc(self) -> float:
        return float(aicc(self.rss, self.hat_trace, self.design.n))

    @property
    def std_residuals(self) -> Floats:
        """Residuals over their standard deviation; NaN where a row fits itself exactly."""
        free = np.where(self.leverage < 1 - 1e-10, 1 - self.leverage, np.nan)
        return np.asarray(self.residuals / np.sqrt(self.sigma2 * free))

    @property
    def cooks_distance(self) -> Floats:
        return self.std_residuals**2 * self.leverage / ((1 - self.leverage) * self.hat_trace)


@dataclass(frozen=True, kw_only=True)
class Bandwidth:
    """One term's bandwidth, in neighbours or metres as the settings say."""

    value: float
    """Infinite for a term that is held global."""
    kilometres: float
    """The median over the stations of the kernel's radius."""
    is_global: bool
    """Whether it is held global, or spans every station."""
    at_bound: Literal["lower", "upper"] | None = None
    """Set when the search ended at one of its bounds."""


@dataclass(frozen=True, kw_only=True)
class LocalFit(Fit):
    """GWR or MGWR: a coefficient and a standard error, (n, p), per station and term."""

    settings: LocalSettings
    bandwidths: tuple[Bandwidth, ...]
    """One per term; in GWR the local terms share theirs."""
    coefficients: Floats
    standard_errors: Floats
    term_enp: Floats
    """(p,) effective parameters for da Silva and Fotheringham's rule: tr S / p in plain GWR."""
    local_r2: Floats
    converged: bool = True
    notes: tuple[str, ...] = ()
    """Translated sentences that the log and the report must carry."""

    @property
    def adj_r2(self) -> float:
        """As in ``mgwr``, with one degree of freedom fewer than the textbook formula."""
        return 1 - (1 - self.r2) * (self.design.n - 1) / (self.design.n - self.hat_trace - 1)

    @property
    def t(self) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            return self.coefficients / self.standard_errors
