"""Choosing variables: variance inflation first, then stepwise regression by partial F."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple

import numpy as np
from scipy import special

from ..errors import InputError
from ..i18n import listing, tr
from ..progress import SILENT, Progress
from ..regression.design import Design
from ..regression.ols import OlsFit, fit_ols
from ..regression.results import aicc
from .candidates import Candidates

EXACT_FIT = 1e-14
"""A share of the variance that is only rounding: no variable may enter by explaining it."""

STAND_INS = 3
"""How many variables the models get if none passes: an effect that changes sign passes no test."""

Method = Literal["stepwise", "local"]
Verdict = Literal["pinned", "selected", "weak", "removed", "not_entered", "collinear", "constant"]


@dataclass(frozen=True, kw_only=True)
class Step:
    """A variable entering or leaving: its test, and the fit of the model after the step."""

    action: Literal["enter", "remove"]
    variable: str
    f: float
    p: float
    r2: float
    adj_r2: float
    aicc: float
    bandwidth: float | None = None
    """Set in selection by local fit."""


class Trial(NamedTuple):
    step: Step
    strength: float
    """How much the model gains by having the variable."""


@dataclass(frozen=True, kw_only=True)
class Screening:
    """How candidates became a model. Names are sorted, whatever order they were given in."""

    design: Design
    """With every candidate."""
    method: Method
    keep: tuple[str, ...]
    max_vif: float
    p_enter: float
    p_remove: float
    first_vif: Mapping[str, float]
    """Among all the candidates."""
    collinear: Mapping[str, float]
    """Those dropped for their VIF, in order, with the VIF that each had then."""
    final_vif: Mapping[str, float]
    """In the model of `selected`; for the rest that the VIF rule left, if added to it."""
    steps: tuple[Step, ...]
    stepwise: tuple[str, ...]
    """The variables in the model after the last step."""
    p: Mapping[str, float]
    """Each one's p in that model; for the rest of `final_vif`, the p it would have if added."""
    selected: tuple[str, ...]
    """Those that passed. May be empty."""
    fit: OlsFit
    """OLS on `stepwise`."""

    @property
    def modelled(self) -> tuple[str, ...]:
        """Those that go on to the models: `selected`, or the nearest to passing if none did."""
        if self.selected:
            return self.selected
        nearest = sorted(self.p, key=lambda name: (round(self.p[name], 9), name))
        return tuple(sorted(nearest[: min(STAND_INS, max(self.design.n // 20, 1))]))

    def fate(self, variable: str) -> Verdict:
        if variable in self.design.dropped:
            return "constant"
        if variable in self.keep:
            return "pinned"
        if variable in self.stepwise:
            return "selected" if variable in self.selected else "weak"
        if variable in self.collinear:
            return "collinear"
        return "removed" if any(s.variable == variable for s in self.steps) else "not_entered"

    @property
    def notes(self) -> tuple[str, ...]:
        """Translated warnings for the log and the report."""
        notes = []
        if inflated := [name for name, vif in self.final_vif.items() if vif > self.max_vif]:
            notes.append(
                tr(
                    "These variables were kept as asked, although their VIF is over {limit:g}: "
                    "{variables}. Their coefficients are unstable.",
                    limit=self.max_vif,
                    variables=listing(inflated),
                )
            )
        if self.design.n < 5 * len(self.first_vif):
            notes.append(
                tr(
                    "{count} candidates are many for {rows} stations, so some may be selected by "
                    "chance. Start from fewer variables if you can.",
                    count=len(self.first_vif),
                    rows=self.design.n,
                )
            )
        if not self.selected:
            notes.append(
                tr(
                    "No variable passed the screening for “{outcome}”. The screened models use "
                    "the nearest to passing: {variables}.",
                    outcome=self.design.outcome,
                    variables=listing(self.modelled),
                )
            )
        return tuple(notes)


def screen(
    design: Design,
    *,
    keep: Sequence[str] = (),
    max_vif: float = 10,
    p_enter: float = 0.10,
    p_remove: float = 0.15,
    progress: Progress = SILENT,
) -> Screening:
    """Drop the highest VIF until none is over the limit, then go stepwise from those to keep."""
    candidates = Candidates(design, keep, max_vif, progress)
    return _PartialF(candidates, p_enter, p_remove, progress).run()


class Stepwise:
    """Removing the weakest variable or adding the strongest, until neither is called for."""

    method: ClassVar[Method]

    def __init__(
        self, candidates: Candidates, p_enter: float, p_remove: float, progress: Progress
    ) -> None:
        _check_thresholds(p_enter, p_remove)
        self.candidates, self.progress = candidates, progress
        self.p_enter, self.p_remove = p_enter, p_remove

    def trials(self, inside: list[str]) -> list[Trial]:
        """For each candidate, the step that would take it out of this model or put it in."""
        raise NotImplementedError

    def may_enter(self, trial: Trial) -> bool:
        return trial.step.p < self.p_enter

    def must_leave(self, trial: Trial) -> bool:
        return trial.step.p > self.p_remove

    def run(self) -> Screening:
        candidates, keep = self.candidates, self.candidates.keep
        inside, steps, seen = list(keep), [], set()
        while True:
            self.progress.check()
            trials = self.trials(inside)
            step = None if tuple(inside) in seen else self._next(trials, inside)
            if step is None:
                break
            seen.add(tuple(inside))
            steps.append(step)
            inside = sorted({step.variable}.symmetric_difference(inside))
        p = {trial.step.variable: trial.step.p for trial in trials}
        selected = tuple(name for name in inside if name in keep or p[name] < self.p_enter)
        return Screening(
            design=candidates.design,
            method=self.method,
            keep=keep,
            max_vif=candidates.max_vif,
            p_enter=self.p_enter,
            p_remove=self.p_remove,
            first_vif=candidates.first_vif,
            collinear=candidates.collinear,
            final_vif=candidates.vif_with(selected),
            steps=tuple(steps),
            stepwise=tuple(inside),
            p=p,
            selected=selected,
            fit=fit_ols(candidates.design.with_variables(inside)),
        )

    def _next(self, trials: list[Trial], inside: list[str]) -> Step | None:
        free = [trial for trial in trials if trial.step.variable not in self.candidates.keep]
        if leaving := [t for t in free if t.step.action == "remove" and self.must_leave(t)]:
            return min(leaving, key=lambda trial: trial.strength).step
        entering = [t for t in free if t.step.action == "enter" and self.may_enter(t)]
        if entering and self.candidates.design.n >= len(inside) + 5:
            return max(entering, key=lambda trial: trial.strength).step
        return None


class _PartialF(Stepwise):
    """F = (RSS without − RSS with) / (RSS with / its degrees of freedom) (Efroymson, 1960)."""

    method = "stepwise"

    def trials(self, inside: list[str]) -> list[Trial]:
        candidates, design = self.candidates, self.candidates.design
        outside = [name for name in candidates.names if name not in inside]
        y, others = candidates.outcome, candidates.columns(outside)
        q, r = np.linalg.qr(candidates.columns(inside))
        inverse = np.linalg.inv(r)
        residual, others = y - q @ (q.T @ y), others - q @ (q.T @ others)
        loss = (inverse @ (q.T @ y)) ** 2 / (inverse**2).sum(axis=1)
        gain = (residual @ others) ** 2 / (others**2).sum(axis=0)

        is_in = np.arange(len(candidates.names)) < len(inside)
        now = max(float(residual @ residual), EXACT_FIT)
        after = np.maximum(now + np.r_[loss, -gain], EXACT_FIT)
        terms = len(inside) + np.where(is_in, 0, 2)
        df = design.n - len(inside) - np.where(is_in, 1, 2)
        f = np.r_[loss, gain] * df / np.where(is_in, now, after)
        p = special.fdtrc(1, df, f)
        adjusted = 1 - after * (design.n - 1) / (design.n - terms)
        with np.errstate(divide="ignore"):
            scores = aicc(after * design.n * design.y.var(), terms.astype(float), design.n)
        steps = [
            Step(
                action="remove" if is_in[j] else "enter",
                variable=name,
                f=float(f[j]),
                p=float(p[j]),
                r2=float(1 - after[j]),
                adj_r2=float(adjusted[j]),
                aicc=float(scores[j]),
            )
            for j, name in enumerate(inside + outside)
        ]
        return [Trial(step, step.f) for step in steps]


def _check_thresholds(p_enter: float, p_remove: float) -> None:
    if not 0 < p_enter <= p_remove <= 1:
        raise InputError(
            tr(
                "The p to enter ({enter:g}) must be above 0 and no larger than the p to remove "
                "({remove:g}), which is at most 1. Otherwise a variable would enter and leave "
                "for ever.",
                enter=p_enter,
                remove=p_remove,
            )
        )
