"""Multiscale geographically weighted regression: a bandwidth for each term."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from math import inf

import numpy as np

from ..arrays import Bools, Floats
from ..errors import InputError
from ..i18n import listing, tr
from ..progress import SILENT, Progress
from .design import Design
from .engine.bounds import checked_bandwidth, describe, search_bounds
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
from .engine.folds import mgwr_fold, suits_grid
from .engine.gwr_search import search_bandwidth
from .engine.gwr_smoother import GwrSmoother
from .engine.local_systems import conditioned, term_totals
from .engine.mgwr_smoother import MgwrSmoother
from .engine.neighbourhoods import Neighbourhoods
from .engine.smoother import STATION_SCALE, Inference, Singular
from .engine.term_search import Choice, search_terms
from .engine.threads import one_blas_thread
from .gwr import most_rows as most_gwr_rows
from .kernel_fit import KernelFit, held_terms
from .results import LocalFit, Model
from .settings import DEFAULT_SETTINGS, LocalSettings


def most_rows(terms: int) -> int:
    """The limit that keeps the weights and the probes' backfitting within about 4 GB."""
    return min(50_000, 300_000 // terms, most_gwr_rows(terms))


@dataclass(frozen=True, kw_only=True)
class MgwrFit(KernelFit):
    multiscale = True

    @property
    def method(self) -> str:
        return tr(
            "Multiscale GWR (MGWR; Fotheringham et al., 2017) was fitted by backfitting, with the "
            "inference of Yu et al. (2020); up to 5,000 rows, near ties between a term's "
            "bandwidths were settled by the whole model's criterion."
        )

    def predict_fold(self, fold: Design, x: Floats, places: Floats, progress: Progress) -> Floats:
        settings = held_terms(fold, self.settings)
        if suits_grid(fold):
            return mgwr_fold(fold, settings, x, places, progress)
        fit = fit_mgwr(fold, settings, inference=False, progress=progress)
        return np.asarray((x * fit.coefficients_at(places, progress)).sum(axis=1))


@one_blas_thread()
def fit_mgwr(
    design: Design,
    settings: LocalSettings = DEFAULT_SETTINGS,
    *,
    bandwidths: Sequence[float] | None = None,
    start: LocalFit | None = None,
    inference: bool = True,
    progress: Progress = SILENT,
) -> MgwrFit:
    """Fit y = Σⱼ βⱼ(place) xⱼ, at the given bandwidths (intercept first) or the best ones.

    An infinite bandwidth holds its term global. The search begins from a GWR, whose bandwidth
    also weights the local R²; ``start`` is that GWR if it has been fitted already. Without
    ``inference``, only the bandwidths, coefficients and fitted values are found: the rest is NaN.
    """
    require_within_limits(design, MGWR)
    local = local_terms(design, settings)
    _require_near_zero(design)
    around = Neighbourhoods(design.coordinates, settings, progress=progress)
    gwr_bandwidth = min(each.value for each in start.bandwidths) if start else None
    if bandwidths is None:
        gwr_bandwidth = gwr_bandwidth or search_bandwidth(design, around, local).best
        first = start.coefficients if start else _first_guess(design, around, local, gwr_bandwidth)
        choice = _search(design, around, local, first, progress.part(0.1, 0.6))
    else:
        choice = Choice(_checked_bandwidths(design, settings, local, bandwidths))
    try:
        smoother = MgwrSmoother(around, design.x, choice.bandwidths)
    except Singular as singular:
        raise _term_error(design, around, singular) from None

    if inference and design.n <= STATION_SCALE:
        smoother.dense()  # needed anyway, and then the coefficients take no iteration
    coefficients = smoother.coefficients(design.y[:, None])[:, :, 0].T.copy()
    fitted = np.einsum("ij,ij->i", design.x, coefficients)
    found, r2 = Inference.left_out(*design.x.shape), np.full(design.n, np.nan)
    if inference:
        found = smoother.inference(progress.part(0.65, 1))
        require_freedom(float(found.leverage.sum()), design)
        gwr_bandwidth = gwr_bandwidth or search_bandwidth(design, around, local).best
        r2 = local_r2(around, gwr_bandwidth, design.y, fitted)
    sigma2 = np.sum((design.y - fitted) ** 2) / (design.n - found.leverage.sum())

    described = tuple(describe(around, each, choice.bounds) for each in choice.bandwidths)
    converged = smoother.converged and found.converged
    notes = [
        *_convergence_notes(settings, settled=choice.settled, converged=converged),
        *(skipped_note(design, settings, singular) for singular in choice.skipped),
        *bound_notes([f"“{term}”" for term in design.terms], described, settings),
        *remote_notes(design, around, local, described),
        *_estimation_notes(found),
    ]
    progress.step(1)
    return MgwrFit(
        model=MGWR,
        design=design,
        settings=settings,
        fitted=fitted,
        leverage=found.leverage,
        bandwidths=described,
        coefficients=coefficients,
        standard_errors=np.sqrt(sigma2 * found.variances),
        term_enp=found.term_enp,
        local_r2=r2,
        converged=converged and choice.settled,
        notes=tuple(notes),
        known_hat=smoother.hat() if inference and design.n <= STATION_SCALE else None,
    )


MGWR = Model(
    id="mgwr",
    name="MGWR",
    fit=lambda design, settings, progress: fit_mgwr(
        design, held_terms(design, settings), progress=progress
    ),
    most_rows=most_rows,
)


def _require_near_zero(design: Design) -> None:
    """MGWR's answer depends on centring, so a large constant cannot be taken out as in GWR."""
    x = design.x[:, 1:]
    for index in np.flatnonzero(x.std(axis=0) < 1e-5 * np.abs(x.mean(axis=0)))[:1]:
        raise InputError(
            tr(
                "“{variable}” varies so little for its size that MGWR cannot tell it from the "
                "intercept. Standardise the variables, or subtract its mean.",
                variable=design.variables[index],
            )
        )


def _first_guess(design: Design, around: Neighbourhoods, local: Bools, bandwidth: float) -> Floats:
    try:
        smoother = GwrSmoother(around, design.x, local, bandwidth)
    except Singular:
        # One term at a time can be estimated with kernels that are too narrow for all at once.
        return np.tile(np.linalg.lstsq(design.x, design.y, rcond=None)[0], (design.n, 1))
    return smoother.coefficients(design.y[:, None])[:, :, 0].T


def _search(
    design: Design, around: Neighbourhoods, local: Bools, first: Floats, progress: Progress
) -> Choice:
    bounds = search_bounds(around, int(local.sum()), together=1)
    z, back = conditioned(design.x, has_intercept=False)
    try:
        return search_terms(around, z, design.y, local, bounds, first / back.diagonal(), progress)
    except Singular as singular:
        raise _term_error(design, around, singular) from None


def _checked_bandwidths(
    design: Design, settings: LocalSettings, local: Bools, bandwidths: Sequence[float]
) -> list[float]:
    if len(bandwidths) == local.sum() < len(local):
        given = iter(bandwidths)
        bandwidths = [next(given) if varies else inf for varies in local]
    if len(bandwidths) != len(local):
        raise InputError(
            tr(
                "MGWR needs {needed} bandwidths, for {terms} in that order, not {count}.",
                needed=len(local),
                terms=listing(design.terms, len(local)),
                count=len(bandwidths),
            )
        )
    return [
        checked_bandwidth(bandwidth, settings, design.n) if varies and bandwidth != inf else inf
        for bandwidth, varies in zip(bandwidths, local, strict=True)
    ]


def _term_error(design: Design, around: Neighbourhoods, singular: Singular) -> InputError:
    z, _ = conditioned(design.x[:, [singular.term]], has_intercept=False)
    return singular_error(design, around, singular, partial(term_totals, around, z, z))


def _convergence_notes(settings: LocalSettings, *, settled: bool, converged: bool) -> list[str]:
    notes = []
    if not converged:
        notes.append(
            tr(
                "MGWR's backfitting did not converge in {sweeps} sweeps, so its coefficients are "
                "not reliable. Standardise the variables, or leave out one of any two that are "
                "alike.",
                sweeps=settings.max_sweeps,
            )
        )
    if not settled:
        notes.append(
            tr(
                "MGWR's search for bandwidths did not converge: some kept changing. The results "
                "hold for the last ones tried, but others fit about as well."
            )
        )
    return notes


def _estimation_notes(found: Inference) -> list[str]:
    if not found.standard_error_noise:
        return []
    note = tr(
        "Above {rows:,} rows, MGWR's inference is estimated: standard errors to about "
        "{share:.1%}, and the effective number of parameters to about ±{noise:.2g}, which also "
        "moves AICc. Leverage and Cook's distance are approximate; the coefficients are exact.",
        rows=STATION_SCALE,
        share=max(found.standard_error_noise, 0.001),
        noise=found.hat_trace_noise,
    )
    return [note]
