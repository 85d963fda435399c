"""Residents and jobs as totals that competing stations share.

A dot at distances d₁ ≤ d₂ ≤ … from its six nearest stations goes to each in proportion to
exp(−(d − d₁) / 300 m). What a station gets is then weighted by exp(−d / range).
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from ..measures.dots import Dots
from ..space.places import tree_of

RIVALS = 6
CHOICE = 300.0
"""Metres of extra walk that make a station e times less likely to be chosen."""
WALK, WIDER = 500.0, 2500.0
"""The ranges of those who walk, and of those who also cycle, drive or take a bus."""
_DOTS_AT_ONCE = 200_000


@dataclass(frozen=True)
class Choice:
    """For m places, (m, k) each: their nearest stations, how far, and the share that goes there."""

    stations: Ints
    metres: Floats
    shares: Floats

    @classmethod
    def of(cls, places: Floats, stations: Floats) -> Choice:
        """Both are in metres, in one frame."""
        ranks = list(range(1, min(RIVALS, len(stations)) + 1))
        metres, nearest = tree_of(stations).query(places, ranks)
        shares = np.exp((metres[:, :1] - metres) / CHOICE)
        return cls(nearest, metres, shares / shares.sum(axis=1, keepdims=True))


def served(dots: Dots, stations: Floats) -> Floats:
    """(2, n): each station's total at the walking range, and at the wider one."""
    totals = np.zeros((2, len(stations)))
    for first in range(0, len(dots.amounts), _DOTS_AT_ONCE):
        part = slice(first, first + _DOTS_AT_ONCE)
        choice = Choice.of(dots.xyz[part], stations)
        shared = choice.shares * dots.amounts[part, None]
        for total, reach in zip(totals, (WALK, WIDER), strict=True):
            weights = shared * np.exp(-choice.metres / reach)
            total += np.bincount(choice.stations.ravel(), weights.ravel(), len(stations))
    return totals
