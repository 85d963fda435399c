"""The bandwidth of a Poisson or binomial GWR."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial
from itertools import pairwise

import numpy as np

from ...i18n import tr
from ...progress import Progress
from ..design import Design
from ..engine.bounds import Bounds, describe, in_words, search_bounds
from ..engine.checks import bound_notes
from ..engine.gwr_search import bandwidth_totals
from ..results import Bandwidth
from .dispersion import estimate_spread
from .results import deviance_aicc
from .scoring import Diverged, LocalEstimates, LocalLikelihood

STRONG_DISPERSION = 2.0
"""Above this the plain criteria would take noise for local detail, and are scaled by it."""


def search_glm_bandwidth(
    design: Design, likelihood: LocalLikelihood, allow: bool, progress: Progress
) -> tuple[Bandwidth, list[str]]:
    around, notes = likelihood.around, []
    local = np.ones(len(design.terms), dtype=bool)

    @cache
    def estimates(bandwidth: float) -> LocalEstimates | None:
        if np.isnan(bandwidth_totals(design, around, local, np.array([bandwidth]))).any():
            return None
        try:
            return likelihood.maximise(bandwidth)
        except Diverged:
            return None

    def score(dispersion: float, bandwidth: float) -> float:
        return _criterion(likelihood, estimates(bandwidth), dispersion)

    bounds = search_bounds(around, len(local))
    scores = _scan(partial(score, 1), bounds, progress.part(0, 0.7))
    if allow and (at_best := estimates(_best(scores))) is not None:
        dispersion = estimate_spread(likelihood, _best(scores), at_best, allow=False).dispersion
        if dispersion > STRONG_DISPERSION:
            scores = _scan(partial(score, dispersion), bounds, progress.part(0.7, 1))
            if around.settings.criterion != "cv":
                note = tr(
                    "Because the counts are overdispersed, the bandwidth was chosen with the "
                    "deviance divided by {dispersion:.3g} (quasi-likelihood).",
                    dispersion=dispersion,
                )
                notes.append(note)
    if skipped := [bandwidth for bandwidth, value in scores.items() if value == np.inf]:
        note = tr(
            "The search skipped bandwidths at which some station has no finite estimate, as when "
            "the outcome or a variable hardly varies nearby. The widest was {bandwidth}.",
            bandwidth=in_words(max(skipped), around.settings),
        )
        notes.append(note)
    found = describe(around, _best(scores), bounds)
    return found, notes + bound_notes(["GWR"], [found], around.settings)


def _scan(
    score: Callable[[float], float], bounds: Bounds, progress: Progress
) -> dict[float, float]:
    """Score a grid, then halve the gaps beside the two best until they are under 1%.

    Every score costs several passes over all pairs of stations, so this asks for few.
    """
    grid = bounds.grid(1.3).tolist()
    scores = {bandwidth: score(bandwidth) for bandwidth, _ in progress.part(0, 0.6).over(grid)}
    while True:
        leaders = {
            each for each in sorted(scores, key=scores.__getitem__)[:2] if scores[each] < np.inf
        }
        gaps = [(a, b) for a, b in pairwise(sorted(scores)) if leaders & {a, b} and b > 1.01 * a]
        middles = set(bounds.tidy(np.sqrt([a * b for a, b in gaps])).tolist()) - scores.keys()
        if not middles:
            return scores
        scores |= {bandwidth: score(bandwidth) for bandwidth in middles}


def _best(scores: dict[float, float]) -> float:
    """Of equals the widest, so that a search with no usable bandwidth ends at its upper bound."""
    return min(scores, key=lambda bandwidth: (scores[bandwidth], -bandwidth))


def _criterion(likelihood: LocalLikelihood, at: LocalEstimates | None, dispersion: float) -> float:
    """As in ``mgwr``, but for the deviance being divided by the dispersion."""
    y, n, criterion = likelihood.y, len(likelihood.y), likelihood.around.settings.criterion
    if at is None or not (trace := float(at.leverage.sum())) < n - 2:
        return np.inf
    deviance = float(likelihood.family.deviance(y, at.fitted).sum()) / dispersion
    score = {
        "aicc": deviance_aicc(deviance, trace, n),
        "aic": deviance + 2 * trace,
        "bic": deviance + np.log(n) * trace,
        "cv": n * np.log(np.mean(((y - at.fitted) / (1 - at.leverage)) ** 2)),
    }[criterion]
    return float(score) if np.isfinite(score) else np.inf
