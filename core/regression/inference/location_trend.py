"""The part of a column that location alone predicts: a plane through each station's neighbours."""

from __future__ import annotations

import numpy as np

from ...arrays import Floats, Ints
from ..engine.neighbourhoods import Neighbourhoods

LADDER = (20, 35, 60, 100, 170, 300)
"""The numbers of neighbours among which `trend_neighbours` chooses."""
RIDGE = 0.02
"""Added to the neighbours' spread in every direction, as a share of it: stations lie on lines."""
LOST_PER_LEVERAGE = 1.4
"""tr(2S − SᵀS) / tr S for a bisquare smoother S: a residual's variance is about (1 − h)^1.4."""


def detrend(
    around: Neighbourhoods, values: Floats, weights: Floats, neighbours: int
) -> tuple[Floats, Floats]:
    """Columns (n, m) less their local planes, and the share (n,) of pure noise that is kept."""
    planes = _Planes(around, values, weights)
    rest, leverage = planes.remove(around.sums(planes.summands, neighbours).T, slice(None))
    return rest.T, np.maximum(1 - leverage, 1e-6) ** LOST_PER_LEVERAGE


def trend_neighbours(around: Neighbourhoods, table: Floats, weights: Floats) -> int:
    """How many neighbours the trend in y = xᵀβ + trend(place) + noise needs, by AICc.

    At each rung, β comes from the detrended columns (x, y) of ``table``, as in Speckman (1988).
    So a variable cannot hide part of the trend by taking it up.
    """
    n, count = len(table), table.shape[1] - 1
    rungs = np.unique(np.minimum(LADDER, n)).astype(float)
    planes = _Planes(around, table, weights)

    def measure(sums: Floats, rows: Ints) -> Floats:
        rest, leverage = planes.remove(sums, rows)
        by_rung = rest.transpose(1, 0, 2)
        products = (by_rung * weights[rows]) @ by_rung.transpose(0, 2, 1)
        return np.vstack([products.reshape(len(products), -1).T, leverage.sum(axis=-1)])

    totals = around.totals(planes.summands, rungs, measure)
    products = totals[:-1].T.reshape(len(rungs), count + 1, count + 1)
    gram, cross = products[:, :-1, :-1], products[:, :-1, -1:]
    explained = (cross * np.linalg.solve(gram + 1e-9 * n * np.eye(count), cross)).sum(axis=(1, 2))
    rss, used = np.maximum(products[:, -1, -1] - explained, 1e-9), totals[-1] + count
    scores = np.log(rss) + (n + used) / np.maximum(n - 2 - used, 1e-9)
    return int(rungs[::-1][scores[::-1].argmin()])


class _Planes:
    """Weighted local linear regression of columns (n, m) on the d coordinates."""

    def __init__(self, around: Neighbourhoods, values: Floats, weights: Floats) -> None:
        self._places = (around.stations - around.stations.mean(axis=0)).T
        self._values, self._weights = values.T, weights
        basis = np.vstack([np.ones(len(values)), self._places])
        columns = np.vstack([basis, self._values])
        self.summands = ((basis * weights)[:, None] * columns).reshape(-1, len(values)).T

    def remove(self, sums: Floats, rows: Ints | slice) -> tuple[Floats, Floats]:
        """Residuals (m, ..., rows) and leverages (..., rows), from kernel sums of ``summands``."""
        d = len(self._places)
        rungs = (slice(None), *[None] * (sums.ndim - 2), rows)
        moments = sums.reshape(d + 1, -1, *sums.shape[1:]) / sums[0]
        means = moments[0, 1:]
        spread = moments[1:, 1:] - means[:d, None] * means
        offsets = np.concatenate([self._places[rungs], self._values[rungs]]) - means
        # The square metre keeps the system regular where all neighbours share one spot.
        ridge = RIDGE * np.trace(spread[:, :d]) + 1
        leverage = np.ones(sums.shape[1:])
        for axis in range(d):
            pivot = spread[axis, axis] + ridge
            factors = spread[axis, axis + 1 :] / pivot
            leverage += offsets[axis] ** 2 / pivot
            offsets[axis + 1 :] -= factors * offsets[axis]
            spread[axis + 1 :, axis + 1 :] -= spread[axis, axis + 1 : d, None] * factors
        return offsets[d:], leverage * self._weights[rows] / sums[0]
