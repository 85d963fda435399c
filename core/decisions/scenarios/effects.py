"""What a change in a station's variables does, by the effects that hold between neighbours."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arrays import Bools, Floats
from ...regression.design import Design
from ...regression.results import Fit
from .network import Table

Z95 = 1.96


@dataclass(frozen=True)
class Shift:
    """Of each station's terms, (rows, p), on the design's scale."""

    design: Design
    terms: Floats
    outside: Bools
    """(rows, p): the terms that moved beyond the range of today's stations."""
    coefficients: Floats
    covariance: Floats

    @classmethod
    def between(cls, fit: Fit, before: Table, after: Table) -> Shift:
        design, rows = fit.design, len(next(iter(before.values())))
        start, end = design.terms_at(before, rows), design.terms_at(after, rows)
        terms = np.nan_to_num(end - start)
        slack = 0.01 * np.ptp(design.x, axis=0)
        beyond = (end < design.x.min(axis=0) - slack) | (end > design.x.max(axis=0) + slack)
        found = fit.citywide
        if found is None:
            raise TypeError(fit.model.id)
        return cls(design, terms, beyond & (terms != 0), found.estimates, found.covariance)

    @property
    def moves(self) -> Bools:
        return np.asarray(self.terms.any(axis=1))

    def applied(self, outcome: Floats) -> tuple[Floats, Floats, Floats]:
        """The outcome after the shift, and the ends of its interval."""
        variance = np.einsum("ij,jk,ik->i", self.terms, self.covariance, self.terms)
        centre, half = self.terms @ self.coefficients, Z95 * np.sqrt(variance.clip(min=0))
        after, lower, upper = (self._moved(outcome, centre + side * half) for side in (0, -1, 1))
        return after, lower, upper

    def total_error(self, outcome: Floats) -> float:
        """Half the interval of the change summed over the stations, which share coefficients."""
        step = (
            self._moved(outcome, self.terms @ self.coefficients + 1e-4) - self.applied(outcome)[0]
        )
        slopes = np.nan_to_num(step / 1e-4) @ self.terms
        return Z95 * max(float(slopes @ self.covariance @ slopes), 0.0) ** 0.5

    def _moved(self, outcome: Floats, by: Floats) -> Floats:
        transform = self.design.transform
        moved = transform.back(transform.forward(outcome) + by * self.design.y_scale)
        moved = moved.clip(min=0) if self.design.observed.min() >= 0 else moved
        return np.where(self.moves, moved, outcome)
