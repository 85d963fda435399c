"""How much evidence each kind of claim needs. Findings and masks share these.

They add up so that a variable with no effect is found in about one city in twenty.
"""

from __future__ import annotations

import numpy as np
from scipy import special

from ...arrays import Floats

USUAL_LEVEL = 0.05
"""What a p-value is held against once it is adjusted for the levels below."""
LEVEL = 0.04
"""For the citywide effect between neighbours."""
FURTHER_LEVEL = 0.005
"""For each further way to a finding, varying and curved, and to stand apart from a group."""
DISTRICT_LEVEL = 0.001
"""For an effect that goes only with the district, which chance gives more easily."""
WITHOUT_ONE = 0.1
"""The level that each must still reach with any one station left out, or the district unshrunk."""
FEWEST_STATIONS = 0.05
"""The share of the stations below which a sign is not reported."""


def false_sign_rate(t: Floats) -> Floats:
    """For each station, the expected share of wrong signs among those as sure (Stephens, 2017).

    So that many sure stations cannot carry doubtful ones, each sign is a claim of its own, and a
    station's rate is at least half its own chance of being wrong.
    """
    rates, fewest = np.ones(len(t)), max(round(FEWEST_STATIONS * len(t)), 1)
    for side in (t > 0, t < 0):
        if side.sum() >= fewest:
            wrong = special.ndtr(-np.abs(t[side]))
            ordered = np.sort(wrong)
            means = np.cumsum(ordered) / np.arange(1, len(ordered) + 1)
            ranks = np.searchsorted(ordered, wrong, side="right").clip(fewest) - 1
            rates[side] = np.maximum(means, ordered / 2)[ranks]
    return rates
