"""Moran's I, global and local.

Every p is two-sided. The statistics equal esda's, which takes far longer to import than they take
to compute.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import special

from ..arrays import Floats, Texts
from ..errors import InputError
from ..i18n import tr
from ..progress import SILENT, Progress
from ..statistics import centred, false_discovery_rate, is_constant
from .permutations import global_p, local_p
from .weights import Weights

FEWEST_STATIONS = 5
MOST_PERMUTATIONS = 99_999
_RETESTED = 5
"""A p within this many times the least possible rests on too few permutations to be kept."""

CLUSTERS = ("High-High", "Low-High", "Low-Low", "High-Low")
"""By quadrant of the scatter plot. Stored untranslated, so that scripts can rely on them."""
NOT_SIGNIFICANT = "Not significant"
NO_NEIGHBOURS = "No neighbours"


@dataclass(frozen=True, kw_only=True)
class Moran:
    i: float
    expected: float
    variance: float
    p_sim: float = np.nan
    """From permutations; NaN without them."""
    moments: Literal["randomisation", "regression", "approximate"] = "randomisation"
    """Where the expectation and variance come from; “approximate” is for local models."""

    @property
    def z(self) -> float:
        return (self.i - self.expected) / self.variance**0.5 if self.variance > 0 else np.nan

    @property
    def p(self) -> float:
        return float(2 * special.ndtr(-abs(self.z)))


@dataclass(frozen=True, kw_only=True)
class LocalMoran:
    """One value per station; NaN at those with no neighbour."""

    scores: Floats
    """The variable's z-scores."""
    lag: Floats
    """The weighted mean of the neighbours' z-scores."""
    i: Floats
    p_sim: Floats
    p_adjusted: Floats
    cluster: Texts
    notes: tuple[str, ...]


def moran(
    values: Floats,
    weights: Weights,
    *,
    permutations: int = 0,
    seed: int = 1,
    progress: Progress = SILENT,
) -> Moran:
    """I = (n / S₀) zᵀWz / zᵀz, with its moments under randomisation (Cliff and Ord, 1981)."""
    scores, n = z_scores(values, permutations), weights.n
    s0, s1, s2 = weights.sums
    kurtosis = np.mean(scores**4)
    square = n * ((n**2 - 3 * n + 3) * s1 - n * s2 + 3 * s0**2)
    square -= kurtosis * ((n**2 - n) * s1 - 2 * n * s2 + 6 * s0**2)
    square /= (n - 1) * (n - 2) * (n - 3) * s0**2
    return Moran(
        i=float(scores @ (weights.matrix @ scores) / s0),
        expected=-1 / (n - 1),
        variance=float(square - (n - 1) ** -2),
        p_sim=global_p(scores, weights, permutations, seed, progress) if permutations else np.nan,
    )


def local_moran(
    values: Floats,
    weights: Weights,
    *,
    permutations: int = 999,
    seed: int = 1,
    alpha: float = 0.05,
    correct: bool = True,
    progress: Progress = SILENT,
) -> LocalMoran:
    """Iᵢ = (n − 1) zᵢ Σⱼ wᵢⱼ zⱼ / zᵀz, tested by conditional permutation (Anselin, 1995).

    With ``correct``, clusters hold the false discovery rate to ``alpha``. That can take a smaller
    p than the permutations can give, so while it does, the stations with the least p are tested
    afresh with ten times as many.
    """
    if 2 / (permutations + 1) > alpha:
        raise InputError(
            tr(
                "With {count} permutations no p can be as small as {alpha:g}. Use more "
                "permutations or a higher significance level.",
                count=permutations,
                alpha=alpha,
            )
        )
    scores, linked = z_scores(values, permutations), ~weights.islands
    lag = np.where(linked, weights.matrix @ scores, np.nan)
    random, rows = np.random.default_rng(seed), np.flatnonzero(linked)
    p, adjusted = np.full((2, weights.n), np.nan)
    while True:
        p[rows] = local_p(scores, weights.matrix, rows, permutations, random, progress)
        adjusted[linked] = false_discovery_rate(p[linked]) if correct else p[linked]
        significant, least = adjusted <= alpha, 2 / (permutations + 1)
        unresolved = int((~significant & (p <= least)).sum()) if correct else 0
        if not unresolved or permutations == MOST_PERMUTATIONS:
            break
        rows, progress = np.flatnonzero(p <= _RETESTED * least), progress.quiet()
        permutations = min(10 * permutations + 9, MOST_PERMUTATIONS)
    quadrant = np.where(lag > 0, np.where(scores > 0, 0, 1), np.where(scores > 0, 3, 2))
    cluster = np.array(CLUSTERS, dtype=object)[quadrant]
    cluster[~significant], cluster[~linked] = NOT_SIGNIFICANT, NO_NEIGHBOURS
    note = tr(
        "{count} stations have the smallest p that {permutations:,} permutations can give, and are "
        "still not significant among so many tests. To settle them, test a part of the area.",
        count=unresolved,
        permutations=permutations,
    )
    return LocalMoran(
        scores=scores,
        lag=lag,
        i=scores * lag * (1 - 1 / weights.n),
        p_sim=p,
        p_adjusted=adjusted,
        cluster=cluster,
        notes=(note,) if unresolved else (),
    )


def require_testable(values: Floats, name: str) -> None:
    """Refuse, by its name, a variable that has no Moran's I."""
    if len(values) < FEWEST_STATIONS or not np.isfinite(values).all():
        raise InputError(
            tr(
                "Moran's I needs at least {fewest} stations, each with a position and a value; "
                "“{field}” has {count}.",
                fewest=FEWEST_STATIONS,
                field=name,
                count=np.isfinite(values).sum(),
            )
        )
    if is_constant(values):
        raise InputError(
            tr(
                "“{field}” is {value:g} at every station, so it has no pattern to test. "
                "Leave it out.",
                field=name,
                value=values[0],
            )
        )


def z_scores(values: Floats, permutations: int = 0) -> Floats:
    if not 0 <= permutations <= MOST_PERMUTATIONS:
        raise InputError(tr("Use from 0 to {most:,} permutations.", most=MOST_PERMUTATIONS))
    values = np.asarray(values, dtype=float)
    require_testable(values, "values")
    deviations = centred(values)
    return np.asarray(deviations / deviations.std())
