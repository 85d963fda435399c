"""Geographically weighted regression for a continuous outcome, with one bandwidth."""

from __future__ import annotations

from functools import partial
from math import inf

import numpy as np

from ..arrays import Bools, Floats
from ..errors import InputError
from ..i18n import tr
from ..progress import SILENT, Progress
from .design import Design
from .engine.bounds import checked_bandwidth, describe, in_words, search_bounds
from .engine.checks import (
    bound_notes,
    local_r2,
    local_terms,
    remote_notes,
    require_freedom,
    require_within_limits,
    singular_error,
    skipped_note,
)
from .engine.criteria import fit_totals
from .engine.gwr_smoother import GwrSmoother
from .engine.local_systems import gwr_totals
from .engine.neighbourhoods import Neighbourhoods
from .engine.search import Search
from .engine.smoother import Singular
from .engine.threads import one_blas_thread
from .results import LocalFit
from .settings import DEFAULT_SETTINGS, LocalSettings


def most_rows(terms: int) -> int:
    """The limit that keeps the local systems, p² numbers for each row, within about 2 GB."""
    return min(250_000, 40_000_000 // terms**2)


@one_blas_thread()
def fit_gwr(
    design: Design,
    settings: LocalSettings = DEFAULT_SETTINGS,
    *,
    bandwidth: float | None = None,
    inference: bool = True,
    progress: Progress = SILENT,
) -> LocalFit:
    """Fit βᵢ = (XᵀWᵢX)⁻¹XᵀWᵢy at each station, at the given bandwidth or the best one.

    Without ``inference``, the standard errors and local R² are NaN.
    """
    require_within_limits(design, "GWR", most_rows)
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
        notes = _skipped_notes(design, around, local, search)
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
    return LocalFit(
        model="GWR",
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


def search_bandwidth(
    design: Design, around: Neighbourhoods, local: Bools, progress: Progress = SILENT
) -> Search:
    """Search the settings' bounds; if every score is infinite, `Search.best` is the upper one."""
    bounds = search_bounds(around, int(local.sum()))
    totals = (
        gwr_totals(around, design.x, design.y)
        if local.all()
        else partial(bandwidth_totals, design, around, local)
    )
    # A small table has a rough curve and is cheap to score, so its grid is finer.
    fewest = int(np.clip(8 * (300 / design.n) ** 3, 8, 160))
    return Search(totals, bounds, around.settings.criterion, design.n).run(progress, fewest=fewest)


def bandwidth_totals(
    design: Design, around: Neighbourhoods, local: Bools, bandwidths: Floats
) -> Floats:
    """RSS, tr S and the leave-one-out sum of squares (3, B); NaN at a singular bandwidth."""
    if local.all():
        return gwr_totals(around, design.x, design.y)(bandwidths)
    totals = np.full((3, len(bandwidths)), np.nan)
    for index, bandwidth in enumerate(bandwidths):
        try:
            smoother = GwrSmoother(around, design.x, local, bandwidth)
        except Singular:
            continue
        residuals = design.y - smoother.fitted(design.y[:, None])[:, 0]
        totals[:, index] = fit_totals(residuals, smoother.leverage)
    return totals


def checked_smoother(
    design: Design, around: Neighbourhoods, local: Bools, bandwidth: float
) -> GwrSmoother:
    """The smoother, or an `InputError` that says why there is none at this bandwidth."""
    settings = around.settings
    if settings.adaptive and settings.kernel == "bisquare" and bandwidth <= local.sum():
        raise InputError(
            tr(
                "{bandwidth} are too few to estimate {terms} local terms. Use a wider bandwidth.",
                bandwidth=in_words(bandwidth, settings),
                terms=local.sum(),
            )
        )

    try:
        smoother = GwrSmoother(around, design.x, local, bandwidth)
    except Singular as singular:
        totals = partial(bandwidth_totals, design, around, local)
        raise singular_error(design, around, singular, totals) from None
    require_freedom(float(smoother.leverage.sum()), design.n)
    return smoother


def _skipped_notes(
    design: Design, around: Neighbourhoods, local: Bools, search: Search
) -> list[str]:
    for skipped in search.bandwidths[np.isinf(search.scores)][-1:]:
        try:
            GwrSmoother(around, design.x, local, skipped)
        except Singular as singular:
            return [skipped_note(design, around.settings, singular)]
    return []
