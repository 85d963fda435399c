"""Moran's I, global and local.

Every p is two-sided. The statistics equal esda's, which is not called: it takes far longer to
import than they take to compute, and its permutations have no seed, reseed numpy for the whole
process, or wait for numba.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy import sparse, special

from ..arrays import Floats, Ints, Texts
from ..errors import InputError
from ..i18n import tr
from ..progress import SILENT, Progress
from .design import is_constant
from .glm_results import GlmFit
from .masking import false_discovery_rate
from .ols import OlsFit, centred
from .results import Fit
from .weights import Weights

FEWEST_STATIONS = 5
MOST_PERMUTATIONS = 99_999
_BATCH = 32
_CELLS = 250_000
"""Numbers in one block of permutations."""
_RETESTED = 5
"""A p within this many times the least possible rests on too few permutations to be kept."""
_EQUAL = 1e-10
"""A permuted statistic this close to the observed one is a tie, and counts in both tails."""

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
    scores, n = _scores(values, permutations), weights.n
    s0, s1, s2 = weights.sums
    kurtosis = np.mean(scores**4)
    square = n * ((n**2 - 3 * n + 3) * s1 - n * s2 + 3 * s0**2)
    square -= kurtosis * ((n**2 - n) * s1 - 2 * n * s2 + 6 * s0**2)
    square /= (n - 1) * (n - 2) * (n - 3) * s0**2
    return Moran(
        i=float(scores @ (weights.matrix @ scores) / s0),
        expected=-1 / (n - 1),
        variance=float(square - (n - 1) ** -2),
        p_sim=_global_p(scores, weights, permutations, seed, progress) if permutations else np.nan,
    )


def residual_moran(fit: Fit, weights: Weights) -> Moran:
    """Moran's I of a model's residuals; NaN if it fits exactly.

    For OLS, with M = I − Q Qᵀ and U = (W + Wᵀ) / 2 scaled by n / S₀, E = tr MU / (n − p) and
    E[I²] = (2 tr MUMU + (tr MU)²) / ((n − p)(n − p + 2)) (Cliff and Ord, 1981, ch. 8).
    Other models' residuals are tested like a variable, which is approximate.
    """
    if fit.r2 > 1 - 1e-14:
        return Moran(i=np.nan, expected=np.nan, variance=np.nan)
    residuals = fit.deviance_residuals if isinstance(fit, GlmFit) else fit.residuals
    plain = moran(residuals, weights)
    if not isinstance(fit, OlsFit):
        return replace(plain, moments="approximate")
    symmetric = (weights.matrix + weights.matrix.T) * (weights.n / weights.matrix.sum() / 2)
    lagged = symmetric @ fit.basis
    inner, df = fit.basis.T @ lagged, fit.residual_df
    trace = -np.trace(inner)
    trace_of_square = (symmetric.data**2).sum() - 2 * (lagged**2).sum() + (inner**2).sum()
    variance = (2 * trace_of_square + trace**2) / (df * (df + 2)) - (trace / df) ** 2
    return Moran(
        i=plain.i, expected=float(trace / df), variance=float(variance), moments="regression"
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
    scores, linked = _scores(values, permutations), ~weights.islands
    lag = np.where(linked, weights.matrix @ scores, np.nan)
    random, rows = np.random.default_rng(seed), np.flatnonzero(linked)
    p, adjusted = np.full((2, weights.n), np.nan)
    while True:
        p[rows] = _local_p(scores, weights.matrix, rows, permutations, random, progress)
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


def _scores(values: Floats, permutations: int) -> Floats:
    if not 0 <= permutations <= MOST_PERMUTATIONS:
        raise InputError(tr("Use from 0 to {most:,} permutations.", most=MOST_PERMUTATIONS))
    values = np.asarray(values, dtype=float)
    require_testable(values, "values")
    deviations = centred(values)
    return np.asarray(deviations / deviations.std())


def _two_sided(at_least: Ints, at_most: Ints, permutations: int) -> Floats:
    """Twice the smaller tail. The observed arrangement counts too, so p is never 0."""
    return np.asarray(np.minimum(1, 2 * (np.minimum(at_least, at_most) + 1) / (permutations + 1)))


def _global_p(
    scores: Floats, weights: Weights, permutations: int, seed: int, progress: Progress
) -> float:
    """Shuffling is the slow part, so one batch of shuffled columns is reordered again and again.

    Any two arrangements are still independent, so p has the mean and variance of separate ones.
    """
    random, n = np.random.default_rng(seed), weights.n
    pairs = sparse.triu(weights.matrix + weights.matrix.T, format="csr")
    batch, products = np.column_stack([random.permutation(scores) for _ in range(_BATCH)]), []
    for _ in progress.over(range(0, permutations, _BATCH)):
        shuffled = batch.take(random.permutation(n), axis=0)
        products.append(np.einsum("ij,ij->j", shuffled, pairs @ shuffled))
    excess = (np.concatenate(products)[:permutations] - scores @ (pairs @ scores)) / n
    return float(_two_sided((excess >= -_EQUAL).sum(), (excess <= _EQUAL).sum(), permutations))


def _local_p(
    scores: Floats,
    matrix: sparse.csr_matrix,
    rows: Ints,
    permutations: int,
    random: np.random.Generator,
    progress: Progress,
) -> Floats:
    """Give the neighbours of each of ``rows`` values drawn from the others, without replacement.

    As in esda, all stations share the draws, which makes the permuted lags a matrix product. The
    draws are from the sorted values less the last, which stands in when a station draws its own.
    """
    ordered, own, matrix = np.sort(scores), scores[rows], matrix[rows]
    ranks, lag, counts = np.searchsorted(ordered, own), matrix @ scores, np.diff(matrix.indptr)
    at_least, at_most = np.zeros((2, len(rows)), dtype=np.int64)
    width = int(counts.max())
    batch = min(1000, max(1, 4 * _CELLS // width))
    height = max(1, _CELLS // max(batch, width))
    for first, part in progress.over(range(0, permutations, batch)):
        draws = _distinct_draws(random, len(scores) - 1, min(batch, permutations - first), width)
        drawn, by_rank = ordered[draws].T, np.argsort(draws, axis=None)
        starts, stops = np.searchsorted(draws.ravel()[by_rank], [ranks, ranks + 1])
        for top, _ in part.over(range(0, len(rows), height)):
            block = slice(top, top + height)
            padded = np.zeros((len(counts[block]), width))
            padded[np.arange(width) < counts[block, None]] = matrix[block].data
            padded = -np.sort(-padded, axis=1)
            excess = padded @ drawn - lag[block, None]
            row, place = _ranges(starts[block], stops[block])
            draw, slot = np.divmod(by_rank[place], width)
            excess[row, draw] += padded[row, slot] * (ordered[-1] - own[block][row])
            at_least[block] += np.count_nonzero(excess >= -_EQUAL, axis=1)
            at_most[block] += np.count_nonzero(excess <= _EQUAL, axis=1)
    return _two_sided(at_least, at_most, permutations)


def _distinct_draws(random: np.random.Generator, below: int, rows: int, width: int) -> Ints:
    """Rows of distinct whole numbers. Most need no second try, which saves a call for each."""
    draws = random.integers(below, size=(rows, width))
    for row in np.flatnonzero((np.diff(np.sort(draws, axis=1), axis=1) == 0).any(axis=1)):
        draws[row] = random.choice(below, width, replace=False)
    return draws


def _ranges(starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    """Every whole number in each half-open range, with the index of its range."""
    lengths = stops - starts
    owner = np.repeat(np.arange(len(starts)), lengths)
    return owner, np.arange(len(owner)) + (stops - lengths.cumsum())[owner]
