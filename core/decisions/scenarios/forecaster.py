"""From a study and a plan to a forecast."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...arrays import Bools, Floats, Texts
from ...errors import InputError
from ...i18n import tr
from ...prediction.predictor import Predictor
from ...progress import SILENT, Progress
from ...regression.models import MODELS
from ...regression.results import Fit
from ...study.recipe import Recipe
from ...study.study import Study
from ...tables.missing import as_modelled
from .cautions import Doubts
from .diversion import Flows, flows
from .effects import Z95, Shift
from .land_use import Reach, add_to, thing_label
from .network import Future, Table, measured_again
from .openings import CALIBRATION, Calibration, kinds_of, termini
from .plan import OPENING_FACTOR, Addition, Plan
from .result import Forecast

BETWEEN_NEIGHBOURS = "svc"
"""The model whose citywide effects are free of what merely goes with the district."""
_SERVICE = ("n_lines", "departures", "centre_minutes", "jobs_30min")


@dataclass(frozen=True)
class _Opening:
    """For each planned station."""

    predicted: Floats
    lower: Floats
    upper: Floats
    kind: Texts
    factor: Floats
    outside: list[list[str]]


@dataclass(frozen=True, eq=False)
class Forecaster:
    """Holds the fitted models, so that each further plan is quick."""

    study: Study
    recipe: Recipe
    outcome: str | None = None
    model: str | None = None
    """By default the study's best."""
    calibration: Calibration = CALIBRATION

    @cached_property
    def fit(self) -> Fit:
        return self.study.fit(self.outcome, self.model)

    @cached_property
    def effects(self) -> Fit:
        if BETWEEN_NEIGHBOURS in self.study.choices[self.fit.design.outcome].r2:
            return self.study.fit(self.outcome, BETWEEN_NEIGHBOURS)
        design = self.study.design(self.outcome)
        return MODELS[BETWEEN_NEIGHBOURS].fit(design, self.fit.settings, SILENT)

    @cached_property
    def is_count(self) -> bool:
        """Only riders can be drawn from one station to another, and added up."""
        observed = self.fit.design.observed
        is_percent = self.study.stations.labels[self.fit.design.outcome].unit == "%"
        return bool(observed.min() >= 0 and observed.max() > 1 and not is_percent)

    def warmed_up(self) -> Forecaster:
        """With all done that a first forecast would otherwise wait for."""
        design = self.fit.design
        first = {name: values[:1] for name, values in design.values.items()}
        Predictor(self.fit).at(first, design.coordinates[:1])
        self.forecast(Plan(additions=[Addition("", np.empty(0, object), np.empty(0))]))
        return self

    def forecast(self, plan: Plan, progress: Progress = SILENT) -> Forecast:
        table, outcome = self.study.stations, self.fit.design.outcome
        plan.check(table)
        replaced = plan.replaced(table, as_modelled(table.columns[outcome]))
        vacated = replace(plan, closed=[*plan.closed, *replaced])
        measured = measured_again(
            table, self._variables, self.recipe, vacated, progress.part(0, 0.7)
        )
        # From here on, the rows that planned stations replace were never there.
        lonlat, is_closed = measured.lonlat.copy(), measured.is_closed.copy()
        lonlat[replaced], is_closed[replaced] = np.nan, False
        future = replace(measured, lonlat=lonlat, is_closed=is_closed)
        new = future.is_planned
        before = np.where(new, 0.0 if self.is_count else np.nan, future.columns[outcome])
        progress.step(0.7)

        opening = self._opening(future, plan)
        start = np.tile(before, (3, 1))
        start[:, new] = opening.predicted, opening.lower, opening.upper
        moves = self._flows(future, start, opening)
        settled = found = moves.applied(start)
        progress.step(0.9)

        after, shifts = self._shifts(future, plan)
        errors = [moves.net_errors(start[:, new])]
        for _, shift in shifts:
            gains = np.nansum(shift.applied(found[0]) - found[0], axis=1)
            errors.append((gains[0] - gains[1], gains[2] - gains[0]))
            found = shift.within(found, relative=new & self.is_count)

        doubts = Doubts(future, plan, shifts, opening.outside, self.is_count, table.labels)
        blind = (
            doubts.unseen
            & future.is_open
            & ~new
            & (np.abs(found[0] - before) <= 1e-4 * np.abs(before))
        )
        found = np.where(np.isclose(found, before, rtol=1e-12, atol=0), before, found)
        predicted, lower, upper = np.where(blind, np.nan, found)
        account = None
        if self.is_count and not doubts.sees_nothing:
            gained = np.nansum(np.where(blind, before, predicted) - settled[0])
            account = moves.account(opening.predicted.sum(), gained, np.linalg.norm(errors, axis=0))
        kind, factor = np.full(len(new), None), np.full(len(new), np.nan)
        kind[new], factor[new] = opening.kind, opening.factor
        return Forecast(
            field=outcome,
            outcome=table.labels[outcome],
            model=self.fit.model.label,
            future=replace(measured, is_closed=is_closed),
            variables=after,
            before=before,
            predicted=predicted,
            lower=lower,
            upper=upper,
            kind=kind,
            factor=factor,
            outside=doubts.outside,
            notes=doubts.notes(before),
            account=account,
            cautions=tuple(doubts.cautions(before)),
            added={
                thing_label(each.what, table.labels).in_sentence: float(np.nansum(each.amounts))
                for each in plan.additions
            },
            rests_on_effects=any(shift.moves.any() for _, shift in shifts),
        )

    def _opening(self, future: Future, plan: Plan) -> _Opening:
        """The model's answer for a mature station, kept to its experience, times the factor."""
        new, design = future.is_planned, self.fit.design
        if plan.planned is None:
            nothing = np.empty(0)
            return _Opening(nothing, nothing, nothing, np.empty(0, object), nothing, [])
        values = {name: future.columns[name][new] for name in design.fields}
        known = {
            name: v
            if v.dtype == object
            else v.clip(design.values[name].min(), design.values[name].max())
            for name, v in values.items()
        }
        found = Predictor(self.fit).at(known, self.study.stations.in_metres(future.lonlat[new]))
        if np.isnan(found.centre).any():
            raise InputError(
                tr(
                    "{model} cannot predict at the planned stations. Choose another model.",
                    model=self.fit.model.label,
                )
            )
        terms = np.array(design.variables)
        outside = [
            ["location"] * bool(found.remote[row])
            + [name for name in values if values[name][row] != known[name][row]]
            + [design.encoding_of(term).field for term in terms[found.unseen[row]]]
            for row in range(new.sum())
        ]
        kind = kinds_of(future.xyz[new], future.xyz[future.was_open], future.is_end[new])
        if not self.is_count:
            ones = np.ones(len(kind))
            return _Opening(found.predicted, found.lower, found.upper, kind, ones, outside)
        factor = np.array([plan.opening_factor or self.calibration.factors[each] for each in kind])
        own = np.asarray(plan.planned.columns.get(OPENING_FACTOR, factor), dtype=float)
        factor = np.where(np.isfinite(own), own, factor)
        counts = design.observed[design.observed > 0]
        mature = found.predicted.clip(counts.min(), counts.max())
        model_error = np.log(np.maximum(found.upper / found.predicted.clip(min=counts.min()), 1))
        width = np.exp(np.hypot(model_error.clip(max=2.5), Z95 * self.calibration.spread))
        early = factor * mature
        return _Opening(early, early / width, early * width, kind, factor, outside)

    def _flows(self, future: Future, start: Floats, opening: _Opening) -> Flows:
        if not self.is_count:
            return Flows.none(future.is_closed, np.nan)
        old = ~future.is_planned
        running, was_end = future.was_open[old], np.zeros(len(old), bool)
        if (key := running.tobytes()) not in self._termini:
            self._termini[key] = termini(future.xyz[old], running, self.recipe.network)
        was_end[old] = self._termini[key]
        return flows(future, start, opening.kind, was_end, self.calibration)

    @cached_property
    def _termini(self) -> dict[bytes, Bools]:
        """Today's, by the stations that run."""
        return {}

    @cached_property
    def _variables(self) -> tuple[str, ...]:
        """Without those that the study left out."""
        return self.study.design(self.outcome).fields

    def _shifts(self, future: Future, plan: Plan) -> tuple[Table, list[tuple[Reach | None, Shift]]]:
        """The last variables; and the effect of the lines and of each addition, in turn.

        Competition between stations is left out, as `flows` has dealt with it.
        """
        columns, stored = future.columns, self.study.stations.columns
        shifts: list[tuple[Reach | None, Shift]] = []
        if plan.lines is not None:
            today = {
                name: np.append(stored[name], columns[name][future.is_planned])
                for name in set(_SERVICE) & set(stored)
            }
            shifts.append((None, Shift.between(self.effects, columns | today, columns)))
        for addition in plan.additions:
            before, columns = columns, {name: values.copy() for name, values in columns.items()}
            reach = add_to(columns, addition, future)
            shift = Shift.between(self.effects, before, columns)
            if reach.is_people and self.is_count:
                shift = shift.of_people(before, columns, reach.moved)
            shifts.append((reach, shift))
        return columns, shifts
