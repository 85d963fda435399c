"""How far real outcomes lie from their predictions, judged from leave-one-out errors."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import special

from ...arrays import Floats
from ..results import Estimate

CLEAR = 1.96
"""The z from which the errors are taken to change with the prediction, or to lean upwards."""


@dataclass(frozen=True)
class Noise:
    levels: Floats
    spreads: Floats
    """The root mean square error at each of these rising predictions."""
    limits: tuple[float, float]
    """The ends of a 95% interval, in spreads from the prediction."""

    def spread(self, predictions: Floats) -> Floats:
        return np.asarray(np.interp(predictions, self.levels, self.spreads))

    def around(self, centre: Floats, variance: Floats) -> Estimate:
        """A prediction is lᵀy, so with ``variance`` ‖l‖² its error has variance s² (1 + ‖l‖²)."""
        errors = self.spread(centre) * np.sqrt(1 + variance)
        return Estimate(centre=centre, standard_error=errors, limits=self.limits)


def even_noise(spread: float, freedom: float) -> Noise:
    """The textbook's: normal, and the same at every station."""
    half = float(special.stdtrit(freedom, 0.975))
    return Noise(np.zeros(1), np.array([spread]), (-half, half))


def measured_noise(predictions: Floats, errors: Floats, freedom: float) -> Noise:
    """The textbook's, except where the errors clearly say otherwise, as ridership's do.

    If their size goes with the prediction, the spread follows the mean absolute error in a few
    equal groups of stations, from quiet to busy. If they are skewed upwards, the limits are their
    own quantiles. A downward skew is left alone: it may be the very stations that fall short.
    """
    order = np.argsort(predictions)[: np.isfinite(predictions).sum()]
    predictions, errors, n = predictions[order], errors[order], len(order)
    if n < 5 or not errors.any():
        return even_noise(float(np.sqrt(np.sum(errors**2) / max(n, 1))), freedom)
    sizes, ranks = np.abs(errors), np.linspace(-1, 1, n)
    changes = abs(ranks @ sizes) > CLEAR * np.linalg.norm(ranks) * sizes.std()
    groups = max(round(np.cbrt(n) / 1.5), 2) if changes else 1
    levels, shape = _mean_sizes(predictions, sizes + 1e-6 * sizes.mean(), groups)
    errors = errors / np.interp(predictions, levels, shape)
    spread = float(np.sqrt(np.mean(errors**2)))
    limits = even_noise(spread, freedom).limits
    if np.mean((errors - errors.mean()) ** 3) > CLEAR * np.sqrt(6 / n) * errors.std() ** 3:
        low, high = np.quantile(errors / spread, [0.025, 0.975], method="weibull").tolist()
        limits = (min(low, 0), max(high, 0))
    return Noise(levels, spread * shape, limits)


def _mean_sizes(predictions: Floats, sizes: Floats, groups: int) -> tuple[Floats, Floats]:
    """At each group's median. A rise goes on to the busiest station, which may lie far beyond."""
    levels = np.array([np.median(part) for part in np.array_split(predictions, groups)])
    means = np.array([part.mean() for part in np.array_split(sizes, groups)])
    if means[-1] <= means[0] or not levels[0] < levels[-1] < predictions[-1]:
        return levels, means
    slope = (means[-1] - means[0]) / (levels[-1] - levels[0])
    top = means[-1] + slope * (predictions[-1] - levels[-1])
    return np.append(levels, predictions[-1]), np.append(means, top)
