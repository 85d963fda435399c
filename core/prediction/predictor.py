"""Predictions with 95% intervals, at new places and at each station without its own outcome."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import cKDTree

from ..arrays import Bools, Floats, Ints
from ..errors import InputError
from ..i18n import tr
from ..progress import SILENT, Progress
from ..regression.design import Design
from ..regression.engine.threads import one_blas_thread
from ..regression.gwr import fit_gwr
from ..regression.inference.smoothers import linear_maps
from ..regression.mgwr import fit_mgwr
from ..regression.ols import OlsFit, fit_ols, standard_terms
from ..regression.results import Fit, LocalFit
from ..regression.settings import DEFAULT_SETTINGS, LocalSettings
from .interpolation import Interpolation
from .noise import even_noise, measured_noise

Model = Literal["MGWR", "GWR", "OLS"]

MOST_PLACES = 250_000
MOST_EXACT_ROWS = 512
PROBES = 128
"""Above `MOST_EXACT_ROWS`, this many random outcomes give the estimates' share of the variance to
about 12%, which is under 1% of a usual interval's width."""
_CELLS = 4_000_000


@dataclass(frozen=True, kw_only=True)
class Interval:
    """On the design's scale, with NaN where there is no prediction."""

    design: Design
    centre: Floats
    standard_error: Floats
    limits: tuple[float, float]
    """In standard errors from the centre."""

    @property
    def predicted(self) -> Floats:
        return self.design.in_outcome_units(self.centre)

    @property
    def lower(self) -> Floats:
        return self.design.in_outcome_units(self.centre + self.limits[0] * self.standard_error)

    @property
    def upper(self) -> Floats:
        return self.design.in_outcome_units(self.centre + self.limits[1] * self.standard_error)


@dataclass(frozen=True, kw_only=True)
class Prediction(Interval):
    lacking: Bools
    """(places, variables + 1): which values a place lacks; the last column is its position."""
    unseen: Bools
    """(places, variables): which of its values lie outside the range at the fitted stations."""
    is_new: Bools
    """Whether it has a prediction, and is not the place of a fitted station."""
    remote: Bools
    """Whether it is farther than `reach` from every fitted station."""


def fit_model(
    design: Design,
    model: Model,
    settings: LocalSettings = DEFAULT_SETTINGS,
    *,
    progress: Progress = SILENT,
) -> Fit:
    if model == "OLS":
        return fit_ols(design)
    return (fit_gwr if model == "GWR" else fit_mgwr)(design, settings, progress=progress)


def reach(stations: Floats) -> float:
    """Twice the spacing that 95% of stations are within: how far the fitted data speaks."""
    places = np.unique(stations, axis=0)
    if len(places) < 2:
        return 0.0
    return 2 * float(np.quantile(cKDTree(places).query(places, 2)[0][:, 1], 0.95))


def scaled_terms(design: Design, table: Mapping[str, ArrayLike], rows: int) -> Floats:
    """Other rows' variables, (rows, p), on the design's scale and with its column of ones."""
    values = [np.ones(rows), *(np.asarray(table[name], dtype=float) for name in design.variables)]
    return np.asarray((np.column_stack(values) - design.x_centre) / design.x_scale)


class Predictor:
    """A prediction is lᵀy, so its error has variance s² (1 + ‖l‖²).

    For OLS s² is the textbook σ². For a local model it is measured from the leave-one-out errors,
    each over its own 1 + ‖l‖², so that it includes the bias that smoothing leaves.
    """

    def __init__(self, fit: Fit, *, progress: Progress = SILENT) -> None:
        self.fit, self._progress = fit, progress

    @one_blas_thread()
    def left_out(self) -> Interval:
        """Each station from the others, as y − e / (1 − h), at the bandwidths of the whole fit."""
        error, variance = self._left_out
        return Interval(**self._interval(self.fit.design.y - error, variance))

    @one_blas_thread()
    def at(self, table: Mapping[str, ArrayLike], places: Floats) -> Prediction:
        """``table`` has the variables in their own units, and ``places`` the design's frame."""
        design = self.fit.design
        if len(places) > MOST_PLACES:
            raise InputError(tr("Predict at up to {most:,} places at a time.", most=MOST_PLACES))
        x = scaled_terms(design, table, len(places))
        lacking = ~np.column_stack([np.isfinite(x[:, 1:]), np.isfinite(places).all(axis=1)])
        known = ~lacking.any(axis=1)
        centre, variance, gap = np.full((3, len(places)), np.nan)
        if known.any():
            centre[known], variance[known] = self._estimate(x[known], places[known])
            gap[known] = cKDTree(design.coordinates).query(places[known])[0]
        slack = 1e-9 * np.ptp(design.x, axis=0)
        unseen = (x < design.x.min(axis=0) - slack) | (x > design.x.max(axis=0) + slack)
        return Prediction(
            **self._interval(centre, variance),
            lacking=lacking,
            unseen=unseen[:, 1:],
            is_new=gap > 1,
            remote=gap > reach(design.coordinates),
        )

    def _interval(self, centre: Floats, variance: Floats) -> dict[str, Any]:
        fit, freedom = self.fit, self.fit.design.n - self.fit.hat_trace
        if isinstance(fit, OlsFit):
            noise = even_noise(fit.sigma2**0.5, freedom)
        else:
            error, own = self._left_out
            noise = measured_noise(fit.design.y - error, error / np.sqrt(1 + own), freedom)
        return {
            "design": fit.design,
            "centre": centre,
            "standard_error": noise.spread(centre) * np.sqrt(1 + variance),
            "limits": noise.limits,
        }

    @cached_property
    def _left_out(self) -> tuple[Floats, Floats]:
        """Leave-one-out errors and their ‖l‖²; NaN where a station alone decides a coefficient."""
        fit = self.fit
        free = np.where(fit.leverage < 1 - 1e-8, 1 - fit.leverage, np.nan)
        if isinstance(fit, OlsFit):
            return fit.residuals / free, fit.leverage / free
        squares = np.zeros(fit.design.n)
        for probes, coefficients in self._probed(fit.design.n):
            others = (
                np.einsum("ij,jim->im", fit.design.x, coefficients) - fit.leverage[:, None] * probes
            )
            squares += (others**2).sum(axis=1)
        return fit.residuals / free, squares / free**2

    def _estimate(self, x: Floats, places: Floats) -> tuple[Floats, Floats]:
        """lᵀy and ‖l‖² at each place."""
        fit = self.fit
        if isinstance(fit, OlsFit):
            z, back = standard_terms(fit.design)
            spread = np.linalg.solve(np.linalg.qr(z, mode="r").T, (x @ back).T)
            return x @ fit.coefficients, (spread**2).sum(axis=0)
        assert isinstance(fit, LocalFit)
        transfer, variance = (
            Interpolation(fit, places, progress=self._progress),
            np.zeros(len(places)),
        )
        for probes, coefficients in self._probed(len(places)):
            moved = transfer.coefficients(probes, coefficients)
            variance += (np.einsum("ij,jim->im", x, moved) ** 2).sum(axis=1)
        return np.einsum("ij,ij->i", x, transfer.fitted_coefficients()), variance

    def _probed(self, rows: int) -> Iterator[tuple[Floats, Floats]]:
        """Outcomes Y with E[YYᵀ] = I, and their coefficients, a few columns at a time."""
        probes, coefficients = self._probes
        width = max(1, _CELLS // (rows * len(coefficients)))
        for first in range(0, probes.shape[1], width):
            self._progress.check()
            yield probes[:, first : first + width], coefficients[:, :, first : first + width]

    @cached_property
    def _probes(self) -> tuple[Floats, Floats]:
        fit, n = self.fit, self.fit.design.n
        assert isinstance(fit, LocalFit)
        maps = linear_maps(fit, progress=self._progress)
        if n <= MOST_EXACT_ROWS:
            return np.eye(n), maps.dense()
        probes = np.empty((n, PROBES))
        signs = np.random.default_rng(0).choice([-1.0, 1.0], (n, PROBES))
        probes[canonical_order(fit.design)] = signs / np.sqrt(PROBES)
        return probes, maps.coefficients(probes)


def canonical_order(design: Design) -> Ints:
    """An order of the rows that does not depend on the order in which they were given."""
    return np.lexsort(np.round([*design.coordinates.T, design.y], 9))
