"""Whether each row of a table resembles the one before."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import special

from ..arrays import Bools, Floats
from .sample import Sample

LEVEL = 0.01
LEAST_AUTOCORRELATION = 0.3
LEAST_WITHOUT_TIME = 0.5
"""The order of rows may mean nothing, so it takes more to raise the alarm."""


@dataclass(frozen=True)
class Trends:
    """One value for each observed variable."""

    names: tuple[str, ...]
    autocorrelation: Floats
    p: Floats
    trending: Bools

    @property
    def found(self) -> bool:
        """It takes two such series to fake an association."""
        return int(self.trending.sum()) >= 2


def find_trends(sample: Sample) -> Trends:
    """Von Neumann's (1941) test, which finds random walks as well as steady trends.

    For independent rows, d = Σ(xₜ − xₜ₋₁)² / Σ(xₜ − x̄)² has mean 2 and variance
    4(n − 2)/(n² − 1); d/4 is taken as beta distributed. The autocorrelation is 1 − d/2.
    """
    n = sample.n
    ratio = (np.diff(sample.scores, axis=0) ** 2).sum(axis=0) / (n - 1)
    shape = ((n**2 - 1) / (n - 2) - 1) / 2
    p, autocorrelation = special.betainc(shape, shape, ratio / 4), 1 - ratio / 2
    least = LEAST_AUTOCORRELATION if sample.timed else LEAST_WITHOUT_TIME
    return Trends(sample.names, autocorrelation, p, (p < LEVEL) & (autocorrelation > least))
