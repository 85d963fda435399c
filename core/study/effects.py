"""A design's terms and coefficients in a planner's words and units."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Column, Floats
from ..formatting import Number
from ..i18n import tr
from ..regression.design import INTERCEPT, Design
from ..regression.results import Fit
from ..regression.transforms import NO, OTHER, YES
from ..tables.categories import spelling
from ..wording.labels import SHARE, Label, Labels
from ..wording.steps import (
    Step,
    category_step,
    change_title,
    effect_text,
    in_outcome_terms,
    natural_step,
)


@dataclass(frozen=True)
class Effects:
    """Layers, legends, the explorer and reports all state effects through this."""

    design: Design
    labels: Labels = field(default_factory=Labels)
    family: str = "gaussian"

    @classmethod
    def of(cls, fit: Fit, labels: Labels | None = None) -> Effects:
        return cls(fit.design, labels or Labels(), fit.family)

    @property
    def relative(self) -> bool:
        """Whether effects are in per cent: of the outcome, of a count's rate, or of the odds."""
        return self.design.log_outcome or self.family != "gaussian"

    @property
    def outcome(self) -> Label:
        label = self.labels[self.design.outcome]
        if self.family == "binomial":
            return Label(tr("odds of {outcome}", outcome=label.in_sentence))
        return label

    def label(self, term: str) -> Label:
        """Of the term's field."""
        if term == INTERCEPT:
            return Label(tr("Intercept"))
        if term not in self.design.terms:
            return self.labels[term]
        return self.labels[self.design.encoding_of(term).field]

    def name(self, term: str) -> str:
        """For a table, where the levels of a category must be told apart."""
        text = self.label(term).text
        return f"{text}: {level}" if (level := self._level(term)) else text

    def in_sentence(self, term: str) -> str:
        return Label(self.name(term)).in_sentence

    def step(self, term: str) -> Step:
        encoding = self.design.encoding_of(term)
        if encoding.reference is None:
            values, logged = self.design.values[encoding.field], encoding.transform.kind != "none"
            return natural_step(values, self.label(term), logged=logged)
        if level := self._level(term):
            return category_step(level, self._as_written(encoding.field, encoding.reference))
        return natural_step(np.array([0.0, 1.0]), self.label(term))

    @property
    def in_points(self) -> bool:
        """Whether effects are differences of a share, and so stated in percentage points."""
        return not self.relative and self.outcome.unit in (SHARE, "%")

    @property
    def factor(self) -> int:
        """From what `of_step` gives to the `unit` that readers see."""
        return 100 if self.relative or self.outcome.unit == SHARE else 1

    @property
    def unit(self) -> str:
        return "%" if self.relative else tr("% points") if self.in_points else self.outcome.unit

    @property
    def title(self) -> str:
        return change_title(Label(self.outcome.text, self.unit), relative=self.relative)

    def of_step(self, term: str, coefficients: ArrayLike) -> Floats:
        """What the term's step goes with: a fraction if `relative`, else in outcome units."""
        design, step = self.design, self.step(term)
        start, end = design.encoding_of(term).transform.forward([step.start, step.end])
        shift = (end - start) / design.x_scale[design.terms.index(term)] * design.y_scale
        return in_outcome_terms(shift * np.asarray(coefficients), relative=self.relative)

    def column(self, term: str, effects: Floats) -> Column:
        """The term's ``effects``, in their `unit`."""
        label = tr(
            "{variable}, {step}: difference in {outcome}",
            variable=self.label(term).text,
            step=self.step(term).text,
            outcome=self.outcome.in_sentence,
        )
        return Column(f"effect_{term}", self.factor * effects, self.unit, label)

    def text(self, effect: float, *, signed: bool = True) -> str:
        if self.in_points:
            size = effect_text(self.factor * effect, relative=False, signed=signed)
            return tr("{size} points", size=size)
        return effect_text(effect, relative=self.relative, signed=signed)

    def cell(self, term: str, coefficient: float) -> Number | None:
        if term == INTERCEPT:
            return None
        effect = float(self.of_step(term, coefficient))
        return Number(effect, self.text(effect))

    def _level(self, term: str) -> str:
        encoding = self.design.encoding_of(term) if term in self.design.variables else None
        if encoding is None or not encoding.levels:
            return ""
        level = encoding.levels[encoding.terms.index(term)]
        return (
            ""
            if (level, encoding.reference) == (YES, NO)
            else self._as_written(encoding.field, level)
        )

    def _as_written(self, field: str, level: str) -> str:
        written = {spelling(text): text for text in set(self.design.values[field])}
        return str(written.get(level, tr("other") if level == OTHER else level))
