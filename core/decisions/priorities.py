"""Stations that do worse than their surroundings predict, and what matters most at each."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Column, Floats, Ints
from ..prediction.predictor import Interval, Predictor
from ..progress import SILENT, Progress
from ..regression.inference.masking import Rule
from ..regression.ols import OlsFit
from ..regression.results import Fit, LocalFit
from ..study.local import masked


@dataclass(frozen=True, kw_only=True)
class Priorities:
    """On the fitted rows."""

    fit: Fit
    expected: Interval
    """From the other stations."""
    coefficients: Floats
    """(n, p)"""
    significant: Bools
    confounded: Bools
    """(p,)"""
    centre_km: Floats

    @property
    def observed(self) -> Floats:
        return self.fit.design.in_outcome_units(self.fit.design.y)

    @property
    def shortfall(self) -> Floats:
        return self.expected.predicted - self.observed

    @property
    def shortfall_z(self) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            return (self.expected.centre - self.fit.design.y) / self.expected.standard_error

    @property
    def order(self) -> Ints:
        """Surest shortfall first, without the stations that no others can predict."""
        return np.argsort(-self.shortfall_z, kind="stable")[: np.isfinite(self.shortfall_z).sum()]

    @property
    def below(self) -> Bools:
        return self.observed < self.expected.lower

    @property
    def factor(self) -> Ints:
        """The term with the largest significant effect per standard deviation; 0 if none."""
        strength = np.abs(self.coefficients) * self.fit.design.x.std(axis=0)
        return np.asarray((strength * (self.significant & ~self.confounded)).argmax(axis=1))

    def columns(self) -> list[Column]:
        """On all the input's rows."""
        design, factor = self.fit.design, self.factor
        coefficient = np.where(factor, self.coefficients[np.arange(design.n), factor], np.nan)
        numbers = {
            "expected": self.expected.predicted,
            "lower": self.expected.lower,
            "upper": self.expected.upper,
            "shortfall": self.shortfall,
            "shortfall_z": self.shortfall_z,
            "factor_beta": coefficient,
            "centre_km": self.centre_km,
        }
        rows = np.flatnonzero(design.used)
        rank, standing, name = np.full((3, len(design.used)), None)
        rank[rows[self.order]] = list(range(1, len(self.order) + 1))
        outside = [self.below, self.observed > self.expected.upper, self.shortfall_z > 1]
        kinds = np.select(outside, ["below", "above", "low"], "usual").astype(object)
        standing[rows[self.order]] = kinds[self.order]
        name[rows] = np.array([None, *design.variables], dtype=object)[factor]
        return [
            Column("priority", rank),
            Column("standing", standing),
            Column("factor", name),
            *(Column(field, design.on_all_rows(values)) for field, values in numbers.items()),
        ]


def prioritise(
    fit: Fit, *, rule: Rule | None = None, centre: Floats | None = None, progress: Progress = SILENT
) -> Priorities:
    """``centre`` is in the design's frame; by default it is the median of the stations."""
    design, rule = fit.design, rule or Rule()
    if isinstance(fit, LocalFit):
        result = masked(fit, rule, progress=progress.part(0, 0.5))
        coefficients, confounded = fit.coefficients, result.tests.confounded
        significant = np.column_stack([term.significant for term in result.terms])
    else:
        assert isinstance(fit, OlsFit)
        coefficients = np.tile(fit.coefficients, (design.n, 1))
        significant = np.tile(fit.p < rule.alpha, (design.n, 1))
        confounded = np.zeros(len(design.terms), dtype=bool)
    centre = np.median(design.coordinates, axis=0) if centre is None else centre
    return Priorities(
        fit=fit,
        expected=Predictor(fit, progress=progress).left_out(),
        coefficients=coefficients,
        significant=significant,
        confounded=confounded,
        centre_km=np.linalg.norm(design.coordinates - centre, axis=1) / 1000,
    )
