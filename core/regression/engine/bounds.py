"""Which bandwidths may be searched or given, and how to describe one."""

from __future__ import annotations

from dataclasses import dataclass
from math import ceil, floor, inf, isfinite, log

import numpy as np

from ...arrays import Floats
from ...errors import InputError
from ...i18n import tr
from ..results import Bandwidth
from ..settings import Kernel, LocalSettings
from .neighbourhoods import SMALLEST_RADIUS, Neighbourhoods

USEFUL_REACH: dict[Kernel, float] = {"bisquare": 1.0, "gaussian": 5.0, "exponential": 12.0}
"""How many radii away a station still has a weight, of a few millionths, to fit with."""
WEIGHT_PER_NEIGHBOUR: dict[Kernel, int] = {"bisquare": 1, "gaussian": 6, "exponential": 6}
"""Beside the bisquare's. In the plane its weights add up to k / 3, and the others' to 2k."""


@dataclass(frozen=True)
class Bounds:
    """The range of a search. ``whole`` bandwidths are numbers of neighbours."""

    lower: float
    upper: float
    whole: bool

    def grid(self, ratio: float, *, fewest: int = 5) -> Floats:
        """Rising bandwidths from bound to bound, each covering about ``ratio`` times the area."""
        steps = log(self.upper / self.lower) / log(ratio) * (1 if self.whole else 2)
        shares = np.linspace(0, 1, max(ceil(steps) + 1, fewest))
        return self.tidy(self.lower * (self.upper / self.lower) ** shares)

    def tidy(self, bandwidths: Floats) -> Floats:
        """Distinct, rising, within the bounds, and whole numbers or micrometres."""
        rounded = bandwidths.round(0 if self.whole else 6)
        return np.unique(np.clip(rounded, self.lower, self.upper))


def search_bounds(around: Neighbourhoods, terms: int, *, together: int | None = None) -> Bounds:
    """The user's bounds, or else the defaults for ``terms`` local terms, fitted ``together``.

    A bisquare's neighbours run from 40 + 2 × ``together`` (at most half the stations) to all, and
    another kernel's from as many as weigh the same. Distances run from one that gives the most
    remote station a neighbour per term, to twice the greatest distance.
    """
    settings, n = around.settings, len(around.stations)
    if settings.adaptive:
        together = together or terms
        fewest = min(40 + 2 * together, max(n // 2, together + 2), n)
        lower, upper = float(max(ceil(fewest / WEIGHT_PER_NEIGHBOUR[settings.kernel]), 3)), float(n)
    else:
        upper = ceil(2 * greatest_distance(around))
        remote = around.nearest(min(terms + 1, n)).max() / USEFUL_REACH[settings.kernel]
        lower = ceil(remote) if remote > SMALLEST_RADIUS else ceil(upper / 1000)
    least, most = settings.min_bandwidth, settings.max_bandwidth
    if least is not None and most is not None and least > most:
        raise InputError(
            tr(
                "The smallest bandwidth, {least:g}, is above the largest, {most:g}. Swap them.",
                least=least,
                most=most,
            )
        )
    if most is not None and most != inf:
        upper = checked_bandwidth(min(most, n) if settings.adaptive else most, settings, n)
        lower = lower if lower < upper else max(ceil(upper / 2), 2 if settings.adaptive else 0)
    if least is not None:
        lower = checked_bandwidth(least, settings, n)
        upper = max(upper, lower)
    return Bounds(float(min(lower, upper)), float(upper), settings.adaptive)


def require_spread(coordinates: Floats) -> None:
    if np.ptp(coordinates, axis=0).max() <= SMALLEST_RADIUS:
        raise InputError(
            tr("All stations are at the same spot, so no effect can vary over space. Use OLS.")
        )


def checked_bandwidth(bandwidth: float, settings: LocalSettings, n: int) -> float:
    """A bandwidth that the user gave. As in ``mgwr``, a fraction of a neighbour is dropped."""
    if settings.adaptive and not 2 <= bandwidth < n + 1:
        raise InputError(
            tr(
                "A bandwidth of {bandwidth:g} neighbours is impossible with {rows} stations. Give "
                "a number from 2 to {rows}, or set the type of bandwidth to distance.",
                bandwidth=bandwidth,
                rows=n,
            )
        )
    if not (isfinite(bandwidth) and SMALLEST_RADIUS <= bandwidth < 1e30):
        raise InputError(
            tr("A bandwidth must be a distance above 0 m, not {bandwidth:g}.", bandwidth=bandwidth)
        )
    return float(floor(bandwidth) if settings.adaptive else bandwidth)


def describe(around: Neighbourhoods, value: float, searched: Bounds | None = None) -> Bandwidth:
    """The record of a bandwidth that was given, or found within the bounds ``searched``."""
    if value == inf:
        return Bandwidth(value=inf, kilometres=inf, is_global=True)
    widest = len(around.stations) if around.settings.adaptive else greatest_distance(around)
    at_lower = searched is not None and value == searched.lower
    at_upper = searched is not None and value == searched.upper
    return Bandwidth(
        value=value,
        kilometres=float(np.median(around.radii(value))) / 1000,
        is_global=value >= widest,
        at_bound="upper" if at_upper else "lower" if at_lower else None,
    )


def in_words(bandwidth: float, settings: LocalSettings) -> str:
    """Such as "54 neighbours" or "1,200 m"."""
    if settings.adaptive:
        return tr("{count:,.0f} neighbours", count=bandwidth)
    return tr("{metres:,.8g} m", metres=bandwidth if bandwidth < 100 else ceil(bandwidth))


def greatest_distance(around: Neighbourhoods) -> float:
    return float(around.nearest(len(around.stations)).max())
