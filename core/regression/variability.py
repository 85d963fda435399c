"""Whether an effect really varies over space."""

from __future__ import annotations

import numpy as np

from ..arrays import Floats, Ints
from ..i18n import tr
from ..progress import SILENT, Progress
from .design import Design
from .engine.neighbourhoods import Neighbourhoods
from .engine.threads import one_blas_thread
from .engine.tiles import kd_order
from .inference.records import Variability
from .inference.scores import Evidence
from .results import LocalFit
from .settings import DEFAULT_SETTINGS

DRAWS = 999
MOST_CELLS = 512
"""More stations than this are pooled into compact cells, so that the draws cost the same."""
SCALE_STEP = 2.5
FEWEST_STATIONS = 30
FEWEST_CELLS = 8
ALLOWANCES = (1.5, 3.5)
"""Fitting p effects to k neighbours adds about p / k to the variance of the scores, in sums.

MGWR's k is the narrowest of several, so the draws get these multiples of that share, for a variable
and for the intercept. They were set by simulation: without them it rejects 8% at 100 stations.
"""


@one_blas_thread()
def variability_test(fit: LocalFit, *, seed: int = 1, progress: Progress = SILENT) -> Variability:
    """Test, for each term, that its effect is the same everywhere, whatever the others do.

    Under that hypothesis the scores s − β̂ g of `Evidence` have mean zero at every station. At
    each scale, the statistic is the mean square of their standardised kernel sums, and the scale
    with the smallest p counts. Normal draws with the scores' variances go through the same steps.
    The scales are fixed, because the fitted bandwidth was chosen to suit this very noise.
    """
    evidence = Evidence(fit, progress.part(0, 0.5))
    parts = evidence.intercept(), evidence.variables()
    order, starts = _cells(fit.design)

    def pooled(*columns: Floats) -> Floats:
        return np.add.reduceat(np.column_stack(columns)[order], starts)

    values = pooled(*(part.values for part in parts))
    gains = pooled(*(part.gains for part in parts))
    bias = pooled(*(part.bias for part in parts))
    spreads = np.sqrt(pooled(*(part.variances for part in parts)))
    if fit.multiscale:
        prices = np.where(np.arange(len(fit.bandwidths)), *ALLOWANCES)
        spreads *= np.sqrt(1 + prices * len(prices) / evidence.slope_neighbours)
    places = pooled(fit.design.coordinates) / pooled(np.ones(fit.design.n))
    kernels = _kernels(places, fit.design.n)
    normal = np.random.default_rng(seed).normal(size=(len(starts), DRAWS))
    p = np.full(len(fit.bandwidths), np.nan)
    tested = [j for j, bandwidth in enumerate(fit.bandwidths) if np.isfinite(bandwidth.value)]
    for j, _ in progress.part(0.7, 1).over(tested):
        scores = np.column_stack([values[:, j], bias[:, j, None] + spreads[:, j, None] * normal])
        scores -= np.outer(gains[:, j] / (gains[:, j].sum() or 1), scores.sum(axis=0))
        p[j] = _smallest_p(np.array([_roughness(kernel @ scores) for kernel in kernels]))
    progress.step(1)
    method = tr(
        "Whether an effect varies over space was tested by smoothing its score residuals "
        "under a constant effect at several fixed scales, while the other effects were left "
        "to vary, and comparing the result with {draws} multiplier bootstrap draws.",
        draws=DRAWS,
    )
    return Variability(p=p, method=method)


def _cells(design: Design) -> tuple[Ints, Ints]:
    """An order of the rows that is the same for any input order, and where each cell starts."""
    by_place = np.lexsort([*design.x.T, design.y, *design.coordinates.round(3).T])
    size = -(-design.n // MOST_CELLS)
    order = by_place[kd_order(design.coordinates[by_place].round(3), size, size)]
    return order, np.arange(0, design.n, size)


def _kernels(places: Floats, stations: int) -> list[Floats]:
    """Weights (centres, cells) at each scale, from the whole city down. Wide ones need few rows."""
    around = Neighbourhoods(places, DEFAULT_SETTINGS)
    fewest = max(FEWEST_CELLS, FEWEST_STATIONS * len(places) / stations)
    counts = [len(places)]
    while counts[-1] / SCALE_STEP >= fewest:
        counts.append(round(counts[-1] / SCALE_STEP))
    return [around.weights(count, slice(None, None, max(count // 16, 1))) for count in counts]


def _roughness(sums: Floats) -> Floats:
    """For each column, the mean of its squared sums (centres, 1 + DRAWS) over their variances."""
    squares = sums**2
    return np.asarray(
        (squares / (squares[:, 1:].mean(axis=1, keepdims=True) + 1e-300)).mean(axis=0)
    )


def _smallest_p(statistics: Floats) -> float:
    """The p-value of the first column's best rank over the scales, (scales, 1 + DRAWS)."""
    ranks = [len(row) - np.searchsorted(np.sort(row), row) for row in statistics]
    best = np.min(ranks, axis=0)
    return float(np.mean(best <= best[0]))
