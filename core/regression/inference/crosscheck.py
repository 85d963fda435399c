"""Refitting with the ``mgwr`` package at our bandwidths, for those who must cite it."""

from __future__ import annotations

from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

from ...arrays import Floats
from ...i18n import tr
from ...progress import SILENT, Progress
from ..glm.results import GlmFit
from ..mgwr_bridge import mgwr_gwr, mgwr_version
from ..results import LocalFit

MOST_STATIONS = 20_000
MOST_MULTISCALE = 1_500
MOST_SWEEPS = 1_000
TOLERANCE = 1e-10


@dataclass(frozen=True, kw_only=True)
class CrossCheck:
    """The largest absolute differences, on the design's scale; NaN where mgwr gave no fit."""

    version: str
    sentence: str
    """What was found, or why nothing was, for the log and the report."""
    coefficients: float = np.nan
    standard_errors: float = np.nan
    aicc: float = np.nan


class _NoFit(Exception):
    """Carries the translated reason why mgwr has no answer."""


def cross_check(fit: LocalFit, *, progress: Progress = SILENT) -> CrossCheck:
    version = mgwr_version()
    try:
        with np.errstate(all="ignore"):
            theirs = _refit(fit, progress)
            coefficients = np.abs(theirs.params - fit.coefficients)
            errors = np.abs(theirs.bse - fit.standard_errors)
    except _NoFit as reason:
        lead = tr("The results were not checked against mgwr {version}.", version=version)
        return CrossCheck(version=version, sentence=f"{lead} {reason}")
    known = np.isfinite(coefficients + errors)
    largest = {
        "coefficients": float(coefficients[known].max()),
        "standard_errors": float(errors[known].max()),
        "aicc": float(abs(theirs.aicc - fit.aicc)),
    }
    sentence = tr(
        "Refitted with mgwr {version} at the same bandwidths, the largest difference is "
        "{coefficients:.1e} in a coefficient, {standard_errors:.1e} in a standard error and "
        "{aicc:.1e} in AICc.",
        version=version,
        **largest,
    )
    if not known.all():
        sentence += " " + tr(
            "mgwr has no result where a variable is exactly 0, so {count} values were not "
            "compared.",
            count=(~known).sum(),
        )
    return CrossCheck(version=version, sentence=sentence, **largest)


def _refit(fit: LocalFit, progress: Progress) -> Any:
    design, bandwidths = fit.design, [bandwidth.value for bandwidth in fit.bandwidths]
    if design.n > (most := MOST_MULTISCALE if fit.multiscale else MOST_STATIONS):
        raise _NoFit(
            tr(
                "It would take too long: the limit for {model} is {most:,} stations.",
                model=fit.model,
                most=most,
            )
        )
    if not fit.multiscale and len(set(bandwidths)) > 1:
        raise _NoFit(tr("mgwr has no GWR in which some terms are held global."))
    try:
        if isinstance(fit, GlmFit):
            return _generalised(fit, progress)
        if fit.multiscale:
            return _multiscale(fit, bandwidths, progress)
        return mgwr_gwr(
            design.coordinates, design.y, design.x, bandwidths[0], fit.settings, progress
        )
    except (np.linalg.LinAlgError, ValueError):
        raise _NoFit(
            tr("mgwr could not solve one of the local regressions. Standardising may help.")
        ) from None


def _generalised(fit: GlmFit, progress: Progress) -> Any:
    """mgwr's standard errors leave out overdispersion, so ours are compared without it too."""
    from spglm.family import Binomial, Poisson

    design = fit.design
    # mgwr stops as soon as any one coefficient settles, so its usual tolerance is too loose.
    theirs = mgwr_gwr(
        design.coordinates, design.y, design.x, fit.bandwidths[0].value, fit.settings, progress,
        family=Poisson() if fit.family == "poisson" else Binomial(),
        offset=fit.exposure[:, None], fit_options={"tol": 1e-12, "max_iter": 50},
    )  # fmt: skip
    errors = theirs.bse * fit.standard_errors / fit.classic_errors
    return SimpleNamespace(params=theirs.params, bse=errors, aicc=theirs.aicc)


def _multiscale(fit: LocalFit, bandwidths: list[float], progress: Progress) -> Any:
    """Backfit mgwr's own smoothers Aⱼ to Rⱼ = Aⱼ (I − Σₗ≠ⱼ Rₗ), and let it do the inference.

    Its ``exact_fit`` ignores the kernel, and its ``fit`` needs tqdm, which fails without stderr.
    """
    from mgwr.gwr import MGWR, MGWRResults

    design, (n, p) = fit.design, fit.design.x.shape
    smoothers = [
        mgwr_gwr(
            design.coordinates, design.y, design.x[:, [j]], bandwidths[j], fit.settings, part,
            hat_matrix=True,
        ).S
        for j, part in progress.part(0, 0.2).over(range(p))
    ]  # fmt: skip
    maps = _backfit(smoothers, progress.part(0.2, 1))
    selector = SimpleNamespace(bw=(np.array(bandwidths), None), bw_init=np.inf)
    model = MGWR(design.coordinates, design.y[:, None], design.x, selector, constant=False)
    parts = np.column_stack([each @ design.y for each in maps])
    variances = np.column_stack([(each**2).sum(axis=1) for each in maps]) / design.x**2
    traces = np.array([np.trace(each) for each in maps])
    fitted = parts.sum(axis=1, keepdims=True)
    return MGWRResults(model, parts / design.x, fitted, variances, traces, np.ones(n), None)


def _backfit(smoothers: list[Floats], progress: Progress) -> list[Floats]:
    maps = [np.zeros_like(smoother) for smoother in smoothers]
    residual = np.eye(len(smoothers[0]))
    for _ in range(MOST_SWEEPS):
        change = 0.0
        for j, smoother in enumerate(smoothers):
            progress.check()
            step = smoother @ (residual + maps[j]) - maps[j]
            maps[j] += step
            residual -= step
            change = max(change, np.abs(step).max())
        if change < TOLERANCE:
            return maps
        progress.step(max(0, np.log(change) / np.log(TOLERANCE)))
    raise _NoFit(tr("Its backfitting did not converge. Standardising may help."))
