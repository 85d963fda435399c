"""A bent effect as a threshold with a slope on either side."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats
from ...regression.svc.evidence import Contrast, Evidence
from .finding import Shape

POINTS = 41


@dataclass(frozen=True)
class Hinge:
    """On the scale of z-scores."""

    shares: Floats
    """The variable's quantiles at which the curve is given."""
    heights: Floats
    """Beside the median."""
    margins: Floats
    threshold: float
    """As a quantile."""
    below: Contrast
    above: Contrast

    @property
    def signs(self) -> set[float]:
        """Of the sides whose slope is clear."""
        return {np.sign(side.estimate) for side in (self.below, self.above) if _is_clear(side)}

    @property
    def shape(self) -> Shape:
        if len(self.signs) == 2:
            return "peaks" if self.below.estimate > 0 else "dips"
        below, above = _is_clear(self.below), _is_clear(self.above)
        if below != above:
            return "levels off" if below else "sets in"
        return "flattens" if abs(self.above.estimate) < abs(self.below.estimate) else "steepens"


def hinge(evidence: Evidence, term: int, slope: Floats) -> Hinge:
    """The broken line closest to the curve over the stations, with 15% or more on either side.

    ``slope`` is the multipliers of the term's straight part.
    """
    shares = np.linspace(0.025, 0.975, POINTS)
    z = np.quantile(evidence.posterior.z[:, term - 1], shares, method="nearest")
    rows = np.outer(z, slope)
    rows[:, evidence.basis.curved[term]] += evidence.basis.bends[term].at(z)
    rows -= rows[POINTS // 2].copy()
    heights = rows @ evidence.solution.weights

    def fitted(point: int) -> tuple[float, Floats]:
        sides = np.column_stack([z**0, np.minimum(z - z[point], 0), np.maximum(z - z[point], 0)])
        solver = np.linalg.pinv(sides)
        return float(((sides @ solver @ heights - heights) ** 2).sum()), solver

    inner = [point for point in range(POINTS) if z[0] < z[point] < z[-1]] or [POINTS // 2]
    best = min([p for p in inner if 0.14 < shares[p] < 0.86] or inner, key=lambda p: fitted(p)[0])
    below, above = (evidence.contrast(side) for side in fitted(best)[1][1:] @ rows)
    margins = evidence.margin * np.sqrt(evidence.solution.variances(rows))
    return Hinge(shares, heights, margins, float(shares[best]), below, above)


def _is_clear(side: Contrast) -> bool:
    return abs(side.estimate) > side.margin
