"""Geographically weighted regression for a continuous outcome, with one bandwidth."""

from __future__ import annotations

from dataclasses import dataclass, replace
from math import inf

import numpy as np

from ..arrays import Floats
from ..i18n import tr
from ..progress import SILENT, Progress
from .design import Design
from .engine.bounds import checked_bandwidth, describe
from .engine.checks import (
    SingularTerm,
    bound_notes,
    local_r2,
    local_terms,
    remote_notes,
    require_within_limits,
)
from .engine.folds import gwr_fold, suits_grid
from .engine.gwr_search import checked_smoother, search_bandwidth, skipped_notes
from .engine.neighbourhoods import Neighbourhoods
from .engine.threads import one_blas_thread
from .kernel_fit import KernelFit, held_terms
from .results import Model
from .settings import DEFAULT_SETTINGS, LocalSettings


def most_rows(terms: int) -> int:
    """The limit that keeps the local systems, p² numbers for each row, within about 2 GB."""
    return min(250_000, 40_000_000 // terms**2)


@dataclass(frozen=True, kw_only=True)
class GwrFit(KernelFit):
    @property
    def method(self) -> str:
        return tr("Geographically weighted regression (GWR) follows Brunsdon et al. (1996).")

    def predict_fold(self, fold: Design, x: Floats, places: Floats, progress: Progress) -> Floats:
        settings = held_terms(fold, self.settings)
        if suits_grid(fold) and not settings.global_terms:
            return gwr_fold(fold, settings, x, places, progress)
        fit = fit_gwr(fold, settings, inference=False, progress=progress)
        return np.asarray((x * fit.coefficients_at(places, progress)).sum(axis=1))


@one_blas_thread()
def fit_gwr(
    design: Design,
    settings: LocalSettings = DEFAULT_SETTINGS,
    *,
    bandwidth: float | None = None,
    inference: bool = True,
    progress: Progress = SILENT,
) -> GwrFit:
    """Fit βᵢ = (XᵀWᵢX)⁻¹XᵀWᵢy at each station, at the given bandwidth or the best one.

    Without ``inference``, the standard errors and local R² are NaN.
    """
    require_within_limits(design, GWR)
    local = local_terms(design, settings)
    around = Neighbourhoods(design.coordinates, settings, progress=progress)
    search, notes = None, []
    if bandwidth is None:
        search = search_bandwidth(design, around, local, progress.part(0, 0.9))
        bandwidth = search.best
    else:
        bandwidth = checked_bandwidth(bandwidth, settings, design.n)
    smoother = checked_smoother(design, around, local, bandwidth)
    found = describe(around, bandwidth, search.bounds if search else None)
    if search:
        notes = skipped_notes(design, around, local, search)
        notes += bound_notes(["GWR"], [found], settings)
        notes += remote_notes(design, around, local, [found])

    coefficients = smoother.coefficients(design.y[:, None])[:, :, 0].T.copy()
    fitted = np.einsum("ij,ij->i", design.x, coefficients)
    hat_trace = float(smoother.leverage.sum())
    errors, r2 = np.full(design.x.shape, np.nan), np.full(design.n, np.nan)
    if inference:
        progress.step(0.95)
        sigma2 = np.sum((design.y - fitted) ** 2) / (design.n - hat_trace)
        errors = np.sqrt(sigma2 * smoother.variances())
        r2 = local_r2(around, bandwidth, design.y, fitted)
    progress.step(1)
    return GwrFit(
        model=GWR,
        design=design,
        settings=settings,
        fitted=fitted,
        leverage=smoother.leverage,
        bandwidths=tuple(found if varies else describe(around, inf) for varies in local),
        coefficients=coefficients,
        standard_errors=errors,
        term_enp=np.where(local, (hat_trace - np.sum(~local)) / local.sum(), 1.0),
        local_r2=r2,
        notes=tuple(notes),
    )


def _fit_what_can_vary(design: Design, settings: LocalSettings, progress: Progress) -> GwrFit:
    """A study goes on where even the widest kernel misses a rare variable: it is held global."""
    settings = held_terms(design, settings)
    try:
        return fit_gwr(design, settings, progress=progress)
    except SingularTerm as error:
        held = (*settings.global_terms, error.term)
        if len(held) == len(design.terms):
            raise
        fit = _fit_what_can_vary(design, replace(settings, global_terms=held), progress)
        note = tr("“{term}” varies at too few stations, so it is held global.", term=error.term)
        return replace(fit, notes=(*fit.notes, note))


GWR = Model(id="gwr", name="GWR", fit=_fit_what_can_vary, most_rows=most_rows)
