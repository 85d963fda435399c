"""What every model is, and what every fit answers. Arrays are on the design's scale."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar, Literal

import numpy as np
from scipy import special

from ..arrays import Column, Floats
from ..autocorrelation.moran import Moran, moran
from ..autocorrelation.weights import Weights
from ..progress import SILENT, Progress
from .design import Design
from .inference.records import Curve, LocalTests, Variability
from .settings import DEFAULT_SETTINGS, LocalSettings


@dataclass(frozen=True, kw_only=True)
class Model:
    """A kind of model. Its module makes one, and `models.MODELS` lists it."""

    id: str
    """Never changes: studies and layer names store it."""
    name: str
    """In English, as result tables hold it."""
    fit: Callable[[Design, LocalSettings, Progress], Fit]
    most_rows: Callable[[int], int]
    """The limit for a number of terms."""
    translated: Callable[[], str] | None = None
    """For a name that is more than an abbreviation."""
    in_default_study: bool = True
    screened: bool = True
    """Whether a study gives it only the variables that screening selected."""
    ranks_by_aicc: bool = True
    """False for a model that is tuned to something else, and so would lose by it unfairly."""

    @property
    def label(self) -> str:
        return self.translated() if self.translated else self.name

    def __str__(self) -> str:
        return self.label


def aicc(rss: Floats | float, hat_trace: Floats | float, n: int) -> Floats:
    """n ln(RSS/n) + n ln 2π + n (n + tr S) / (n − 2 − tr S), after Hurvich et al. (1998)."""
    penalty = n * (n + hat_trace) / (n - 2 - hat_trace)
    return np.asarray(n * np.log(2 * np.pi * rss / n) + penalty)


@dataclass(frozen=True, kw_only=True)
class Coefficients:
    """One citywide coefficient for each term."""

    terms: tuple[str, ...]
    estimates: Floats
    standard_errors: Floats
    freedom: float = np.inf
    """Of Student's t; infinite for a z test."""
    covariance: Floats | None = None
    """Of the estimates, if the model gives it."""

    @property
    def t(self) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            return self.estimates / self.standard_errors

    @property
    def p(self) -> Floats:
        return np.asarray(2 * special.stdtr(min(self.freedom, 1e12), -np.abs(self.t)))

    def interval(self, level: float = 0.95) -> Floats:
        """Lower and upper confidence limits, (terms, 2)."""
        half = special.stdtrit(min(self.freedom, 1e12), (1 + level) / 2) * self.standard_errors
        return np.column_stack([self.estimates - half, self.estimates + half])


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """Outcomes predicted at some rows, with NaN where there is no prediction."""

    centre: Floats
    standard_error: Floats
    """Of the outcome about the centre, so with the noise."""
    limits: tuple[float, float]
    """The ends of a 95% interval, in standard errors from the centre."""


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
class Fit(ABC):
    """A model fitted to n stations: fitted ≈ S y, and ``leverage`` is the diagonal of S.

    New rows are terms ``x`` (m, p), from `Design.terms_at`, at ``places`` in the design's frame.
    """

    model: Model
    design: Design
    fitted: Floats
    leverage: Floats
    settings: LocalSettings = DEFAULT_SETTINGS
    bandwidths: tuple[Bandwidth, ...] = ()
    """One per term, if the model has a kernel."""
    converged: bool = True
    notes: tuple[str, ...] = ()
    """Translated sentences that the log and the report must carry."""
    family: Literal["gaussian", "poisson", "binomial"] = "gaussian"

    @property
    @abstractmethod
    def method(self) -> str:
        """Translated sentences for a report's methods."""

    @abstractmethod
    def predict(self, x: Floats, places: Floats, progress: Progress = SILENT) -> Estimate:
        """The outcome at new rows."""

    @abstractmethod
    def left_out(self, progress: Progress = SILENT) -> Estimate:
        """Each station from the others, with the whole fit's tuning."""

    def predict_fold(self, fold: Design, x: Floats, places: Floats, progress: Progress) -> Floats:
        """The centres that this model gives when fitted to ``fold``. Override it to be quicker."""
        return self.model.fit(fold, self.settings, progress).predict(x, places, progress).centre

    @property
    def citywide(self) -> Coefficients | None:
        """None for a model that has only local coefficients."""
        return None

    @property
    def local(self) -> LocalFit | None:
        """This fit, if it has coefficients at each station."""
        return None

    def columns(self) -> list[Column]:
        """Fields that only this model adds to its layer, on the fitted rows."""
        return []

    def residual_moran(self, weights: Weights, progress: Progress = SILENT) -> Moran:
        """Unless a model knows better, its residuals are tested like a variable."""
        return replace(moran(self.residuals, weights), moments="approximate")

    @property
    def residuals(self) -> Floats:
        return self.design.y - self.fitted

    @property
    def freedom(self) -> Floats:
        """1 − h; NaN where a station alone decides a coefficient."""
        return np.where(self.leverage < 1 - 1e-8, 1 - self.leverage, np.nan)

    @property
    def left_out_errors(self) -> Floats:
        return self.residuals / self.freedom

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
        return np.asarray(self.residuals / np.sqrt(self.sigma2 * self.freedom))

    @property
    def cooks_distance(self) -> Floats:
        return self.std_residuals**2 * self.leverage / ((1 - self.leverage) * self.hat_trace)


@dataclass(frozen=True, kw_only=True)
class LocalFit(Fit):
    """A fit with a coefficient and a standard error, (n, p), per station and term."""

    coefficients: Floats
    standard_errors: Floats
    term_enp: Floats | None = None
    """(p,) effective parameters for da Silva and Fotheringham's rule: tr S / p in plain GWR."""

    multiscale: ClassVar[bool] = False
    """Whether each term has a bandwidth of its own."""

    @abstractmethod
    def tests(self, progress: Progress = SILENT) -> LocalTests:
        """What the default mask rests on."""

    @abstractmethod
    def variability(self, progress: Progress = SILENT) -> Variability:
        """Whether each effect varies over space."""

    @abstractmethod
    def coefficients_at(self, places: Floats, progress: Progress = SILENT) -> Floats:
        """(places, p)"""

    def curves(self, progress: Progress = SILENT) -> tuple[Curve | None, ...]:
        """How the fit changes with each term's bandwidth, if the model can say."""
        return ()

    def working_outcome(self) -> tuple[Floats, Floats]:
        """The outcome on the scale of the coefficients, and each row's relative precision."""
        return self.design.y, np.ones(self.design.n)

    @property
    def local(self) -> LocalFit:
        return self

    @property
    def t(self) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            return self.coefficients / self.standard_errors
