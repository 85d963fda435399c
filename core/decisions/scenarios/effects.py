"""What a change in a station's variables does, by the effects that hold between neighbours."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import log_ndtr, ndtri_exp

from ...arrays import Bools, Floats
from ...regression.design import Design
from ...regression.results import Fit
from .network import Table

Z95 = 1.96
MOST_PER_HEAD = 2.0
"""How many times the network's riders per head an added resident or job may bring."""


@dataclass(frozen=True, kw_only=True)
class Shift:
    """One change, at each station. `centre` and `error` are on the outcome's modelled scale."""

    design: Design
    moves: Bools
    outside: Bools
    """(rows, p): the terms that moved beyond the range of today's stations."""
    centre: Floats
    error: Floats
    bound: Floats | None = None
    """For people: the largest change in riders, with the sign that it must have."""

    @classmethod
    def between(cls, fit: Fit, before: Table, after: Table) -> Shift:
        design, rows, found = fit.design, len(next(iter(before.values()))), fit.citywide
        if found is None or found.covariance is None:
            raise TypeError(f"{fit.model.id} has no citywide effects")
        start, end = design.terms_at(before, rows), design.terms_at(after, rows)
        terms = np.nan_to_num(end - start)
        slack = 0.01 * np.ptp(design.x, axis=0)
        beyond = (end < design.x.min(axis=0) - slack) | (end > design.x.max(axis=0) + slack)
        variance = np.einsum("ij,jk,ik->i", terms, found.covariance, terms).clip(min=0)
        return cls(
            design=design,
            moves=terms.any(axis=1),
            outside=beyond & (np.abs(terms) > slack),
            centre=design.y_scale * terms @ found.estimates,
            error=design.y_scale * np.sqrt(variance),
        )

    def of_people(self, before: Table, after: Table, fields: Sequence[str]) -> Shift:
        """More people take no riders away, and bring no more than people plausibly do.

        Effects are in per cent, so a few homes would multiply the riders of a hub that has none.
        """
        design, bounds = self.design, [np.zeros(len(self.moves))]
        counts = [name for name in fields if name in design.fields]
        for name in [name for name in counts if name.endswith("_wider")] or counts:
            per_head = design.observed.sum() / design.values[name].sum()
            bounds.append(MOST_PER_HEAD * per_head * np.nan_to_num(after[name] - before[name]))
        return replace(self, bound=np.choose(np.abs(bounds).argmax(axis=0), bounds))

    @property
    def is_unclear(self) -> bool:
        """Whether the study fails to show a gain from people, where most are added."""
        if self.bound is None or not self.moves.any():
            return False
        row = np.abs(self.bound).argmax()
        return bool(np.sign(self.bound[row]) * self.centre[row] < Z95 * self.error[row])

    def applied(self, outcome: Floats) -> Floats:
        """(3, rows): the outcome after the shift, and the ends of its interval."""
        transform = self.design.transform
        moved = transform.back(transform.forward(outcome) + self._steps)
        moved = moved.clip(min=0) if self.design.observed.min() >= 0 else moved
        if self.bound is not None:
            most = np.abs(self.bound) * np.array([[1], [2], [2]])
            moved = moved.clip(outcome - most, outcome + most)
        return np.where(self.moves, moved, outcome)

    def within(self, start: Floats, *, relative: Bools) -> Floats:
        """From an outcome that has an interval of its own, which grows with it if `relative`."""
        outcome, low, high = start
        after, least, most = self.applied(outcome)
        with np.errstate(divide="ignore", invalid="ignore"):
            scale = np.where(relative, after / outcome, 1.0)
            floor = np.where((low > 0) & (least > 0), low * least / outcome, -np.inf)
        lower = after - np.hypot(scale * (outcome - low), after - least)
        upper = after + np.hypot(scale * (high - outcome), most - after)
        return np.array([after, np.minimum(np.maximum(lower, floor), after), upper])

    @cached_property
    def _steps(self) -> Floats:
        """With a `bound`, the median and upper end are of the part of the effect with its sign."""
        steps = self.centre + np.array([[0], [-Z95], [Z95]]) * self.error
        if self.bound is None:
            return np.asarray(steps)
        sign = np.sign(self.bound)
        z = sign * self.centre / self.error.clip(min=1e-12)
        median, upper = (z - ndtri_exp(np.log(above) + log_ndtr(z)) for above in (0.5, 0.025))
        steps = sign * self.error * np.array([median, (z - Z95).clip(min=0), upper])
        return np.vstack([steps[0], np.sort(steps[1:], axis=0)])
