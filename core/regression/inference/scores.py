"""Each station's evidence about each effect, cleared of location and of the other variables.

This is partialling out (Robinson 1988), done locally. Whatever the trend leaves behind in the
outcome is multiplied by what it leaves behind in the variable, so their product is small.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Floats
from ...progress import Progress
from ..engine.local_systems import symmetric
from ..engine.neighbourhoods import Neighbourhoods
from ..results import LocalFit
from .location_trend import detrend, trend_neighbours

NOISE_NEIGHBOURS = 60
"""How many stations the local variance of the noise is estimated from."""
NEIGHBOURS_PER_VARIABLE = 10
ROWS_AT_ONCE = 5000


@dataclass(frozen=True, kw_only=True)
class Scores:
    """For m terms, each (n, m). If a term's effect is β, a score has mean β × its gain."""

    values: Floats
    gains: Floats
    variances: Floats
    bias: Floats
    """What a score may be off by, for all that is known."""


class Evidence:
    """A local regression of the outcome on the variables, with the trend taken out of all of them.

    The fit's own slopes are not used, because they have taken up part of the trend.
    """

    def __init__(self, fit: LocalFit, progress: Progress) -> None:
        design = fit.design
        self.windows = Neighbourhoods(design.coordinates, fit.settings, progress=progress)
        """The model's own kernel. All else is done with an adaptive bisquare."""
        plain = replace(fit.settings, kernel="bisquare", adaptive=True)
        self._around = self.windows
        if plain != fit.settings:
            self._around = Neighbourhoods(design.coordinates, plain, progress=progress)
        self.slope_neighbours = self._narrowest(fit)
        outcome, self._weights = fit.working_outcome()
        table = np.column_stack([design.x[:, 1:], outcome])
        centre, scale = table.mean(axis=0), table.std(axis=0)
        self._table = (table - centre) / scale
        self._origin = -centre[:-1] / scale[:-1]

        self.trend_neighbours = trend_neighbours(self._around, self._table, self._weights)
        progress.step(0.5)
        rough, kept = detrend(self._around, self._table, self._weights, self.trend_neighbours)
        self.location_share = np.clip(1 - (rough[:, :-1] ** 2).sum(axis=0) / kept.sum(), 0, 1)
        """(p − 1,) how much of each variable's variance the trend explains, beyond chance."""
        progress.step(0.7)
        self._slopes = self._regress(rough, np.eye(len(design.variables)))

        free = kept * (1 - self._slopes.leverage)
        squares = self._weights * self._slopes.residuals**2 + 1e-14
        nearby = self._around.sums(
            np.column_stack([squares, free]), min(NOISE_NEIGHBOURS, design.n)
        )
        self.noise = np.maximum(nearby[:, 0] / nearby[:, 1], 1e-14)
        """(n,) the local variance of the noise, as a share of the outcome's."""
        self.freedom = float(free.mean())
        """The degrees of freedom that are left for each residual."""
        self._own_noise = squares / np.maximum(free, 0.05)

    def variables(self) -> Scores:
        """Scores of the p − 1 variables."""
        return self._scores(self._slopes, self._slopes.x)

    def intercept(self) -> Scores:
        """Scores of the intercept, which is the trend itself and so cannot be cleared of it.

        The smooth part of a varying effect looks like a varying intercept. The fitted effects are
        taken out first, and as much again as that changes is allowed for what they miss.
        """
        ones = np.ones((len(self._table), 1))
        at_origin = np.concatenate([[1], self._origin])[:, None]
        table = np.hstack([ones, self._table])
        before = self._scores(self._regress(table, at_origin), ones)
        table[:, -1] -= (table[:, 1:-1] * self._slopes.effects).sum(axis=1)
        after = self._scores(self._regress(table, at_origin), ones)
        return replace(after, bias=before.values - after.values)

    def _scores(self, local: _Regression, x: Floats) -> Scores:
        # Quiet stations count for more, but not without limit.
        own = local.own / (self.noise + 0.25 * self.noise.mean())[:, None]
        weighted = self._weights[:, None] * own
        return Scores(
            values=weighted * (local.residuals[:, None] + x * local.effects),
            gains=weighted * x,
            variances=weighted * own * (self.noise + self._own_noise)[:, None] / 2,
            bias=np.zeros_like(own),
        )

    def _regress(self, table: Floats, contrasts: Floats) -> _Regression:
        """Regress the last column on the others around each station, for contrasts (count, m)."""
        x, count = table[:, :-1], table.shape[1] - 1
        first, second = np.triu_indices(count + 1)
        products = self._weights[:, None] * table[:, first] * table[:, second]
        # A few stations' worth of the whole city's sums keeps every local system regular.
        prior = count * products.mean(axis=0) + 1e-9 * (first == second)
        sums = self._around.sums(products, self.slope_neighbours) + prior
        parts = []
        for start in range(0, len(x), ROWS_AT_ONCE):
            self._around.progress.check()
            rows = slice(start, start + ROWS_AT_ONCE)
            systems = symmetric(sums[rows], count + 1)[:, :count]
            inverses = np.linalg.inv(systems[:, :, :count])
            slopes = np.einsum("ijk,ik->ij", inverses, systems[:, :, count])
            pulls = np.einsum("ijk,ik->ij", inverses, x[rows])
            parts.append((slopes, pulls, (inverses @ contrasts * contrasts).sum(axis=1)))
        slopes, pulls, spreads = map(np.concatenate, zip(*parts, strict=True))
        return _Regression(
            x=x,
            effects=slopes @ contrasts,
            own=pulls @ contrasts / spreads,
            residuals=table[:, -1] - (x * slopes).sum(axis=1),
            leverage=self._weights * (x * pulls).sum(axis=1),
        )

    def _narrowest(self, fit: LocalFit) -> int:
        """The adaptive bisquare that weighs as many stations as the narrowest variable's kernel."""
        n, terms = fit.design.n, len(fit.design.terms)
        narrowest = min((bandwidth.value for bandwidth in fit.bandwidths[1:]), default=np.inf)
        if self._around is not self.windows:
            # In the plane, a bisquare's weights add up to a third of its neighbours.
            narrowest = 3 * float(np.median(self.windows.sums(np.ones(n), narrowest)))
        return round(min(max(narrowest, NEIGHBOURS_PER_VARIABLE * terms), n))


@dataclass(frozen=True, kw_only=True)
class _Regression:
    x: Floats
    effects: Floats
    own: Floats
    """Each term less what the others predict of it: cᵀG⁻¹x / cᵀG⁻¹c, with G the local XᵀWX."""
    residuals: Floats
    leverage: Floats
