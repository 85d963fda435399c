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
from .cautions import Doubts
from .diversion import Flows, flows
from .effects import Z95, Shift
from .land_use import with_additions
from .network import Future, measured_again
from .openings import CALIBRATION, Calibration, kinds_of, termini
from .plan import OPENING_FACTOR, Plan
from .result import Account, Forecast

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
        Shift.between(
            self.effects, dict(self.study.stations.columns), dict(self.study.stations.columns)
        )
        return self

    def forecast(self, plan: Plan, progress: Progress = SILENT) -> Forecast:
        table, outcome = self.study.stations, self.fit.design.outcome
        plan.check(table)
        future = measured_again(
            table, self.study.variables, self.recipe, plan, progress.part(0, 0.7)
        )
        new = future.is_planned
        before = np.where(new, 0.0 if self.is_count else np.nan, future.columns[outcome])
        progress.step(0.7)

        opening = self._opening(future, plan)
        start = np.tile(before, (3, 1))
        start[:, new] = opening.predicted, opening.lower, opening.upper
        moves = self._flows(future, start, opening)
        settled, low, high = moves.applied(start)
        progress.step(0.9)

        after, reaches = with_additions(future, plan.additions)
        shift = self._shift(future, after, plan)
        predicted, least, most = shift.applied(settled) if shift else (settled,) * 3
        with np.errstate(divide="ignore", invalid="ignore"):
            scale = np.where(new & self.is_count, predicted / settled, 1.0)
        lower = predicted - np.hypot(scale * (settled - low), predicted - least)
        upper = predicted + np.hypot(scale * (high - settled), most - predicted)
        if self.is_count:
            lower = np.maximum(
                lower, np.where(settled > 0, low * least / settled.clip(min=1e-300), 0)
            )

        doubts = Doubts(self.study, future, plan, reaches, shift, opening.outside)
        blind = doubts.unseen & ~new & (np.abs(predicted - before) <= 1e-4 * np.abs(before))
        account = None
        if self.is_count and not doubts.sees_nothing:
            predicted = np.where(blind, before, predicted)
            account = self._account(moves, start, predicted - settled, shift, new)
        kind, factor = np.full(len(new), None), np.full(len(new), np.nan)
        kind[new], factor[new] = opening.kind, opening.factor
        return Forecast(
            field=outcome,
            outcome=table.labels[outcome],
            model=self.fit.model.label,
            future=future,
            variables=after,
            before=before,
            predicted=np.where(blind, np.nan, predicted),
            lower=np.where(blind, np.nan, lower),
            upper=np.where(blind, np.nan, upper),
            kind=kind,
            factor=factor,
            outside=doubts.outside,
            notes=doubts.notes(before),
            account=account,
            cautions=tuple(doubts.cautions(before, self.is_count)),
            rests_on_effects=shift is not None and bool(shift.moves.any()),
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
        xyz, old = future.xyz, np.isfinite(future.lonlat[:, 0]) & ~new
        kind = kinds_of(
            xyz[new], xyz[old], termini(future.xyz, future.is_open, future.network)[new]
        )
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
        old = np.isfinite(future.lonlat[:, 0]) & ~future.is_planned
        today = self.recipe.network or replace(future.network, tracks=None)
        return flows(future, start, opening.kind, termini(future.xyz, old, today), self.calibration)

    def _shift(self, future: Future, after: dict[str, Floats], plan: Plan) -> Shift | None:
        """Competition is left out: `flows` has dealt with it."""
        if not plan.additions and plan.lines is None:
            return None
        before, stored = dict(future.columns), self.study.stations.columns
        for name in _SERVICE if plan.lines is not None else ():
            if name in stored:
                before[name] = np.append(stored[name], before[name][future.is_planned])
        return Shift.between(self.effects, before, after)

    def _account(
        self, moves: Flows, start: Floats, gained: Floats, shift: Shift | None, new: Bools
    ) -> Account:
        account = moves.account(start[0][new].sum(), float(np.nansum(gained)))
        error = shift.total_error(moves.applied(start)[0]) if shift else 0.0
        below, above = moves.net_errors(start[:, new])
        return replace(
            account,
            lower=account.net - float(np.hypot(below, error)),
            upper=account.net + float(np.hypot(above, error)),
        )
