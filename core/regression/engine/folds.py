"""GWR and MGWR for a validation fold: predictions only, with bandwidths from a coarse grid.

Every choice is made from the fold's own rows, as in the full search. One stack of weights serves
the search, the fit and the places to predict, which follow the fold's rows in it.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from ...arrays import Floats
from ...progress import Progress
from ..design import Design
from ..settings import LocalSettings
from .bounds import search_bounds
from .checks import local_terms
from .criteria import deviance_scores, fit_totals
from .local_systems import conditioned, eliminate, products
from .neighbourhoods import Neighbourhoods
from .smoother import STATION_SCALE

GRID = 7
ROUNDS = 4
SWEEPS = 4
"""Predictions settle long before the split between terms that are alike does."""
SMALLEST_SQUARE = 1e-7
"""A term's least local mean square, in single precision."""


def suits_grid(fold: Design) -> bool:
    return fold.n <= STATION_SCALE


def gwr_fold(
    fold: Design, settings: LocalSettings, x: Floats, places: Floats, progress: Progress
) -> Floats:
    """Where no kernel sees every variable vary, the fit is global."""
    n, mean = fold.n, fold.y.mean()
    z, back = conditioned(fold.x, has_intercept=True)
    around, grid = _grid(fold, settings, places, None, progress)
    values = products(z, fold.y - mean)
    sums = np.stack([(around.weights(bandwidth) @ values).T for bandwidth in grid], axis=1)
    fitted, leverage, singular = eliminate(sums, sums[0], np.vstack([z, x @ back]))
    totals = fit_totals(fold.y - mean - fitted[:, :n], leverage[:, :n])
    totals[:, singular[:, :, :n].any(axis=(0, 2))] = np.nan
    scores = deviance_scores(settings.criterion, totals, n)
    if not np.isfinite(scores).any():
        return np.asarray(x @ np.linalg.lstsq(fold.x, fold.y, rcond=None)[0])
    return np.asarray(mean + fitted[len(grid) - 1 - scores[::-1].argmin(), n:])


def mgwr_fold(
    fold: Design, settings: LocalSettings, x: Floats, places: Floats, progress: Progress
) -> Floats:
    """Backfit from OLS. Each round first gives every term its best bandwidth."""
    n, local = fold.n, local_terms(fold, settings)
    scaled, back = conditioned(fold.x, has_intercept=False)
    around, grid = _grid(fold, settings, places, 1, progress)
    weights = np.ones((len(grid) + 1, n + len(places), n), dtype=np.float32)
    for layer, bandwidth in zip(weights, grid, strict=False):
        layer[:] = around.weights(bandwidth)

    def sums(values: NDArray[np.float32]) -> NDArray[np.float32]:
        """(columns, bandwidths, targets), of values (columns, n)."""
        return (weights.reshape(-1, n) @ values.T).T.reshape(len(values), len(weights), -1)

    ols = np.linalg.lstsq(scaled, fold.y, rcond=None)[0]
    unit = np.abs(fold.y - scaled @ ols).max() or 1.0
    residuals = ((fold.y - scaled @ ols) / unit).astype(np.float32)
    z = np.ascontiguousarray(scaled.T, dtype=np.float32)
    squares = sums(z**2)
    usable = squares > SMALLEST_SQUARE * weights.sum(axis=2)
    inverses = usable / np.where(usable, squares, 1)
    shares = z[:, None] * inverses[:, :, :n]
    allowed = usable[:, :, :n].all(axis=2) & local[:, None]
    # The last layer is all ones: for terms held global, and those that no kernel suits.
    allowed[:, -1] = ~allowed[:, :-1].any(axis=1)
    changes = np.zeros((len(z), n + len(places)), dtype=np.float32)
    for _ in range(ROUNDS):
        progress.check()
        partial = residuals + z * changes[:, :n]
        rest = partial[:, None] - shares * sums(z * partial)[:, :, :n]
        totals = fit_totals(rest, shares * z[:, None]).astype(float)
        scores = np.minimum(deviance_scores(settings.criterion, totals, n), 1e300)
        chosen = np.where(allowed, scores, np.inf).argmin(axis=1).tolist()
        for j, layer in [*enumerate(chosen)] * SWEEPS:
            residuals += z[j] * changes[j, :n]
            changes[j] = weights[layer] @ (z[j] * residuals) * inverses[j, layer]
            residuals -= z[j] * changes[j, :n]
    return np.asarray((x @ back * (ols + unit * changes[:, n:].T)).sum(axis=1))


def _grid(
    fold: Design, settings: LocalSettings, places: Floats, together: int | None, progress: Progress
) -> tuple[Neighbourhoods, Floats]:
    targets = np.vstack([fold.coordinates, places])
    around = Neighbourhoods(fold.coordinates, settings, at=targets, progress=progress)
    own = around if settings.adaptive else Neighbourhoods(fold.coordinates, settings)
    bounds = search_bounds(own, int(local_terms(fold, settings).sum()), together=together)
    # Distances have a wider range than numbers of neighbours, and so have kernels with tails.
    return around, bounds.grid(1.5 if settings.adaptive else 2.0, fewest=GRID)
