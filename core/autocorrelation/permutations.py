"""Permutation tests of Moran's I.

esda's have no seed, reseed numpy for the whole process, or wait for numba.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from ..arrays import Floats, Ints, runs
from ..progress import Progress
from .weights import Weights

_BATCH = 32
_CELLS = 250_000
"""Numbers in one block of permutations."""
_EQUAL = 1e-10
"""A permuted statistic this close to the observed one is a tie, and counts in both tails."""


def _two_sided(at_least: ArrayLike, at_most: ArrayLike, permutations: int) -> Floats:
    """Twice the smaller tail. The observed arrangement counts too, so p is never 0."""
    return np.asarray(np.minimum(1, 2 * (np.minimum(at_least, at_most) + 1) / (permutations + 1)))


def global_p(
    scores: Floats,
    weights: Weights,
    permutations: int,
    seed: int,
    progress: Progress,
    held: Floats | None = None,
) -> float:
    """Shuffling is the slow part, so one batch of shuffled columns is reordered again and again.

    Any two arrangements are still independent, so p has the mean and variance of separate ones.
    The statistic is zᵀWz, or xᵀWz where a second variable x is ``held`` in place.
    """
    rng, n = np.random.default_rng(seed), weights.n
    order = np.lexsort([scores, *weights.positions.round(5).T])
    scores, matrix = scores[order], weights.matrix[order][:, order]
    pairs = sparse.triu(matrix + matrix.T, format="csr")
    pull = None if held is None else matrix.T @ held[order]

    def statistic(columns: Floats) -> Floats:
        if pull is None:
            return np.asarray(np.einsum("ij,ij->j", columns, pairs @ columns))
        return np.asarray(pull @ columns)

    batch, products = np.column_stack([rng.permutation(scores) for _ in range(_BATCH)]), []
    for _ in progress.over(range(0, permutations, _BATCH)):
        products.append(statistic(batch.take(rng.permutation(n), axis=0)))
    excess = (np.concatenate(products)[:permutations] - statistic(scores[:, None])) / n
    return float(_two_sided((excess >= -_EQUAL).sum(), (excess <= _EQUAL).sum(), permutations))


def local_p(
    scores: Floats,
    matrix: sparse.csr_matrix,
    rows: Ints,
    permutations: int,
    rng: np.random.Generator,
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
        draws = _distinct_draws(rng, len(scores) - 1, min(batch, permutations - first), width)
        drawn, by_rank = ordered[draws].T, np.argsort(draws, axis=None)
        starts, stops = np.searchsorted(draws.ravel()[by_rank], [ranks, ranks + 1])
        for top, _ in part.over(range(0, len(rows), height)):
            block = slice(top, top + height)
            padded = np.zeros((len(counts[block]), width))
            padded[np.arange(width) < counts[block, None]] = matrix[block].data
            padded = -np.sort(-padded, axis=1)
            excess = padded @ drawn - lag[block, None]
            row, step = runs(stops[block] - starts[block])
            draw, slot = np.divmod(by_rank[starts[block][row] + step], width)
            excess[row, draw] += padded[row, slot] * (ordered[-1] - own[block][row])
            at_least[block] += np.count_nonzero(excess >= -_EQUAL, axis=1)
            at_most[block] += np.count_nonzero(excess <= _EQUAL, axis=1)
    return _two_sided(at_least, at_most, permutations)


def _distinct_draws(rng: np.random.Generator, below: int, rows: int, width: int) -> Ints:
    """Rows of distinct whole numbers. Most need no second try, which saves a call for each."""
    draws = rng.integers(below, size=(rows, width))
    for row in np.flatnonzero((np.diff(np.sort(draws, axis=1), axis=1) == 0).any(axis=1)):
        draws[row] = rng.choice(below, width, replace=False)
    return draws
