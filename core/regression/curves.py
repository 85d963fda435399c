"""How the criterion changes with a bandwidth, and which bandwidths the data cannot rule out."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..arrays import Floats
from ..progress import SILENT, Progress
from .engine.bounds import Bounds, search_bounds
from .engine.criteria import deviance_scores
from .engine.gwr_search import bandwidth_totals
from .engine.local_systems import conditioned
from .engine.neighbourhoods import Neighbourhoods
from .engine.term_search import partial_residuals, term_scores
from .engine.threads import one_blas_thread
from .inference.records import Curve
from .results import LocalFit

MOST_ROWS_FOR_EVERY = 600
"""Up to this many rows every number of neighbours is scored wherever a grid finds weight."""
NEGLIGIBLE = 12.0
"""A bandwidth that scores this much above the best has a 400th of its weight."""
LEVEL = 0.95


@one_blas_thread()
def bandwidth_curves(fit: LocalFit, *, progress: Progress = SILENT) -> tuple[Curve | None, ...]:
    """A curve for each term of a Gaussian fit; None if held global. GWR's terms share theirs.

    The interval spans the best bandwidths that together have 95% of the Akaike weight
    exp(−Δ/2) (Li, Fotheringham, Oshan and Wolf 2020), and the fit's own. CV counts as n ln CV.
    """
    design, criterion = fit.design, fit.settings.criterion
    values = np.array([bandwidth.value for bandwidth in fit.bandwidths])
    local = np.isfinite(values)
    if not local.any():
        return (None,) * len(values)
    around = Neighbourhoods(design.coordinates, fit.settings, progress=progress)
    multiscale = fit.multiscale
    chosen = values[local] if multiscale else values[local][:1]
    usual = search_bounds(around, int(local.sum()), together=1 if multiscale else None)
    bounds = Bounds(min(usual.lower, *chosen), max(usual.upper, *chosen), usual.whole)
    z = conditioned(design.x, has_intercept=False)[0][:, local]
    partial = partial_residuals(design.x, design.y, fit.coefficients)[:, local]

    def score(bandwidths: Floats) -> Floats:
        if multiscale:
            return term_scores(around, z, partial, bandwidths)
        totals = bandwidth_totals(design, around, local, bandwidths)
        return deviance_scores(criterion, totals, design.n)[None]

    curves = []
    bandwidths, rows = _scan(score, bounds, chosen, design.n, progress)
    for own, scores in zip(chosen, rows, strict=True):
        usable = np.isfinite(scores)
        inside = [own, *_likeliest(bandwidths[usable], scores[usable])]
        shown = np.exp(scores[usable] / design.n) if criterion == "cv" else scores[usable]
        curves.append(Curve(bandwidths[usable], shown, float(min(inside)), float(max(inside))))
    each = iter(curves if multiscale else curves * len(values))
    return tuple(next(each) if varies else None for varies in local)


def _scan(
    score: Callable[[Floats], Floats], bounds: Bounds, chosen: Floats, n: int, progress: Progress
) -> tuple[Floats, Floats]:
    """Bandwidths (B,) and scores (curves, B), set closely wherever the scores carry weight."""
    grid = np.union1d(bounds.grid(1.25 if n <= 5000 else 1.6, fewest=12), chosen)
    scores = score(grid)
    progress.step(0.5)
    wanted = [grid]
    for row in scores:
        near = np.flatnonzero(row <= row.min() + NEGLIGIBLE)
        ends = grid[max(near[0] - 1, 0)], grid[min(near[-1] + 1, len(grid) - 1)]
        if bounds.whole and n <= MOST_ROWS_FOR_EVERY:
            wanted.append(np.arange(*ends))
        elif len(near) < 12:
            wanted.append(bounds.tidy(np.geomspace(*ends, 25 - len(near))))
    extra = np.setdiff1d(np.concatenate(wanted), grid)
    if not len(extra):
        return grid, scores
    bandwidths, order = np.unique(np.concatenate([grid, extra]), return_index=True)
    return bandwidths, np.hstack([scores, score(extra)])[:, order]


def _likeliest(bandwidths: Floats, scores: Floats) -> Floats:
    """The best bandwidths that hold `LEVEL` of the weight; each stands for those nearest to it."""
    if len(bandwidths) < 2:
        return bandwidths
    ranked = np.argsort(scores)
    weights = (np.exp((scores.min() - scores) / 2) * np.gradient(bandwidths))[ranked]
    return bandwidths[ranked[: np.searchsorted(weights.cumsum(), LEVEL * weights.sum()) + 1]]
