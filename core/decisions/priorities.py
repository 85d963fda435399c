"""Stations that do worse than their surroundings predict, and what makes each prediction high."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Bools, Column, Floats, Ints, Texts
from ..i18n import tr
from ..prediction.predictor import Interval, Predictor
from ..progress import SILENT, Progress
from ..regression.inference.masking import Rule
from ..regression.results import Fit
from ..study.effects import Effects
from ..study.local import masked
from ..wording.labels import Labels
from ..wording.steps import amount_text, in_outcome_terms

SURELY_USED, SHUT = 100, 0.1
"""A station that should have at least so many riders, and has under this share of that least
number, was shut or all but unserved."""
BEYOND = 0.5
"""Standard deviations by which a value must pass all others to be outside their experience."""
_REASONS, _LEAST_REASON = 2, 0.05
"""At most two reasons are given, each worth this many standard deviations of the outcome."""


@dataclass(frozen=True, kw_only=True)
class Priorities:
    """On the fitted rows."""

    fit: Fit
    effects: Effects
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
        return self.fit.design.observed

    @property
    def shortfall(self) -> Floats:
        return self.expected.predicted - self.observed

    @property
    def shortfall_z(self) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            return (self.expected.centre - self.fit.design.y) / self.expected.standard_error

    @cached_property
    def outside(self) -> Texts:
        """Why the others say nothing of a station: its variables, its expectation, or a closure."""
        design = self.fit.design
        x, ranked = design.x[:, 1:], np.sort(design.x[:, 1:], axis=0)
        margin = BEYOND * x.std(axis=0)
        alone = (x < ranked[1] - margin) | (x > ranked[-2] + margin)
        fields = (design.encoding_of(term).field for term in design.variables)
        names = np.array([*fields, "expected", design.outcome])
        unheard_of = ~np.isfinite(self.shortfall_z) | (self.expected.centre > design.y.max())
        least = self.expected.lower
        is_closed = (least >= SURELY_USED) & (self.observed >= 0) & (self.observed < SHUT * least)
        causes = np.column_stack([alone, unheard_of, is_closed])
        return np.array([";".join(dict.fromkeys(names[row])) or None for row in causes], object)

    @property
    def order(self) -> Ints:
        """Surest shortfall first, without the stations that are `outside`."""
        ranked = np.argsort(-self.shortfall_z, kind="stable")
        return np.asarray(ranked[~self.outside[ranked].astype(bool)])

    @property
    def below(self) -> Bools:
        return np.asarray((self.observed < self.expected.lower) & ~self.outside.astype(bool))

    @cached_property
    def contributions(self) -> Floats:
        """(n, p): what each term adds to a median station's expectation; 0 where it is unclear.

        The first is location.
        """
        design = self.fit.design
        parts = self.coefficients * (design.x - np.median(design.x, axis=0))
        rest = np.nan_to_num(self.expected.centre - parts.sum(axis=1))
        parts *= self.significant
        parts[:, 0] = rest - np.median(rest)
        return np.asarray(parts)

    @property
    def factor(self) -> Ints:
        """The variable whose own value there raises the expectation most; 0 if none does."""
        parts = self.contributions.copy()
        parts[:, 0] = _LEAST_REASON * self.fit.design.y.std()
        return np.asarray(parts.argmax(axis=1))

    def why(self, row: int) -> str:
        design, parts = self.fit.design, self.contributions[row]
        terms = np.argsort(-parts, kind="stable")[:_REASONS]
        terms = terms[np.argsort(terms == 0, kind="stable")]
        reasons = []
        for term in terms[parts[terms] > _LEAST_REASON * design.y.std()]:
            change = in_outcome_terms(parts[term] * design.y_scale, relative=self.effects.relative)
            effect = self.effects.text(float(change))
            reasons.append(tr("{reason}: {effect}", reason=self._reason(row, term), effect=effect))
        return tr("; ").join(reasons) or tr("Nothing: it is compared with stations like it")

    def _reason(self, row: int, term: int) -> str:
        if not term:
            return tr("Its district")
        design = self.fit.design
        name = design.terms[term]
        values, label = design.values[design.encoding_of(name).field], self.effects.label(name)
        if values.dtype == object:
            return f"{label.text} = {values[row]}"
        return tr(
            "{variable} {value}, against a usual {usual}",
            variable=label.text,
            value=amount_text(values[row], label),
            usual=amount_text(self._usual[term], label),
        )

    @cached_property
    def _usual(self) -> dict[int, float]:
        design = self.fit.design
        fields = enumerate(
            (design.values[design.encoding_of(t).field] for t in design.variables), 1
        )
        return {term: float(np.median(v)) for term, v in fields if v.dtype != object}

    def columns(self) -> list[Column]:
        """On all the input's rows."""
        design, factor, unit = self.fit.design, self.factor, self.effects.outcome.unit
        coefficient = np.where(factor, self.coefficients[np.arange(design.n), factor], np.nan)
        ranked = np.where(self.outside.astype(bool), np.nan, 1)
        numbers = [
            Column("expected", ranked * self.expected.predicted, unit, tr("Expected")),
            Column("lower", ranked * self.expected.lower, unit, tr("Expected, at least")),
            Column("upper", ranked * self.expected.upper, unit, tr("Expected, at most")),
            Column("shortfall", ranked * self.shortfall, unit, tr("Shortfall")),
            Column("shortfall_z", ranked * self.shortfall_z),
            Column("factor_beta", coefficient),
            Column("centre_km", self.centre_km, "km", tr("Distance to the centre")),
        ]
        rows = np.flatnonzero(design.used)
        rank, standing, name, why, outside = np.full((5, len(design.used)), None)
        rank[rows[self.order]] = list(range(1, len(self.order) + 1))
        above, low = self.observed > self.expected.upper, self.shortfall_z > 1
        kinds = {"outside": np.isnan(ranked), "below": self.below, "above": above, "low": low}
        standing[rows] = np.select(list(kinds.values()), list(kinds), "usual").tolist()
        name[rows] = np.array([None, *design.variables], dtype=object)[factor]
        why[rows], outside[rows] = [self.why(row) for row in range(design.n)], self.outside
        return [
            Column("priority", rank, label=tr("Priority")),
            Column("standing", standing),
            Column("factor", name),
            Column("why", why, label=tr("What makes the expectation high")),
            Column("outside", outside, label=tr("Outside the fitted data")),
            *(Column(c.name, design.on_all_rows(c.values), c.unit, c.label) for c in numbers),
        ]


def prioritise(
    fit: Fit,
    *,
    rule: Rule | None = None,
    centre: Floats | None = None,
    labels: Labels | None = None,
    progress: Progress = SILENT,
) -> Priorities:
    """``centre`` is in the design's frame; by default it is the median of the stations."""
    design, rule = fit.design, rule or Rule()
    coefficients, significant = np.zeros(design.x.shape), np.zeros(design.x.shape, bool)
    confounded = np.zeros(len(design.terms), dtype=bool)
    if fit.local:
        result = masked(fit.local, rule, progress=progress.part(0, 0.5))
        coefficients, confounded = fit.local.coefficients, result.tests.confounded
        significant = np.column_stack([term.significant for term in result.terms])
    elif fit.citywide:
        own = [fit.citywide.terms.index(term) for term in design.terms]
        coefficients[:], significant[:] = (
            fit.citywide.estimates[own],
            fit.citywide.p[own] < rule.alpha,
        )
    centre = np.median(design.coordinates, axis=0) if centre is None else centre
    return Priorities(
        fit=fit,
        effects=Effects.of(fit, labels),
        expected=Predictor(fit, progress=progress).left_out(),
        coefficients=coefficients,
        significant=significant,
        confounded=confounded,
        centre_km=np.linalg.norm(design.coordinates - centre, axis=1) / 1000,
    )
