"""A study: the stations, the settings, and the models of each outcome."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Column, Floats
from ..errors import InputError
from ..i18n import listing, tr
from ..prediction.predictor import Prediction, Predictor
from ..progress import SILENT, Progress
from ..regression.design import Design
from ..regression.models import MODELS
from ..regression.results import Fit
from .analysis import analyse, design_of
from .findings.table import FINDINGS, finding_rows
from .outcome import OutcomeStudy
from .settings import StudySettings
from .stations import STRAY, StationTable
from .tables import COMPARISON, TERMS, as_columns, comparison_rows, term_rows

MOST_OUTCOMES = 100
SAME_R2 = 1e-3
"""Another computer's arithmetic moves a refitted model's R² by less than this."""


@dataclass(frozen=True, kw_only=True)
class Choice:
    """What a study settled for one outcome: enough to fit any one of its models again."""

    best: str
    selected: Sequence[str]
    r2: Mapping[str, float]
    """By the model's id."""

    @classmethod
    def of(cls, result: OutcomeStudy) -> Choice:
        return cls(
            best=result.best_fit.model.id,
            selected=result.screening.modelled if result.screening else result.design.variables,
            r2={fit.model.id: fit.r2 for fit in result.fits},
        )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Study:
    """One that was opened from a file has no `results` yet, and fits models as they are needed."""

    stations: StationTable
    variables: tuple[str, ...]
    """All that were offered."""
    settings: StudySettings
    choices: Mapping[str, Choice]
    """By outcome."""
    results: tuple[OutcomeStudy, ...] = ()
    _fits: dict[tuple[str, str], Fit] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<Study of {', '.join(self.outcomes)} at {len(self.stations)} stations>"

    @property
    def outcomes(self) -> tuple[str, ...]:
        return tuple(self.choices)

    def outcome(self, name: str | None = None) -> str:
        """The outcome's own spelling, given any letter case; by default the first."""
        wanted = (name or self.outcomes[0]).strip().casefold()
        for outcome in self.outcomes:
            if outcome.strip().casefold() == wanted:
                return outcome
        raise InputError(
            tr(
                "The study has no outcome “{outcome}”. It has {outcomes}.",
                outcome=name,
                outcomes=listing(self.outcomes, most=40),
            )
        )

    def design(self, outcome: str | None = None) -> Design:
        """With every variable that was offered."""
        stations = _without_strays(self.stations, self.settings)
        return design_of(stations, self.outcome(outcome), self.variables, self.settings)

    def fit(
        self, outcome: str | None = None, model: str | None = None, *, progress: Progress = SILENT
    ) -> Fit:
        """The outcome's best model, or a named one of those that the study compared."""
        outcome = self.outcome(outcome)
        choice = self.choices[outcome]
        known = {name.casefold(): name for name in choice.r2}
        if (found := known.get((model or choice.best).casefold())) is None:
            raise InputError(
                tr(
                    "The study did not fit {model}. It has {models}.",
                    model=model,
                    models=listing(MODELS[id] for id in choice.r2),
                )
            )
        if (outcome, found) not in self._fits:
            self._fits[outcome, found] = self._confirmed(self._refit(outcome, found, progress))
        return self._fits[outcome, found]

    def predict(
        self,
        table: Mapping[str, ArrayLike],
        lonlat: Floats,
        outcome: str | None = None,
        model: str | None = None,
        *,
        progress: Progress = SILENT,
    ) -> Prediction:
        """``table`` has the variables of the places, in their own units."""
        predictor = Predictor(self.fit(outcome, model, progress=progress), progress=progress)
        return predictor.at(table, self.stations.in_metres(lonlat))

    def complete(self, progress: Progress = SILENT) -> Study:
        """With `results`: all the models, their tests and the findings."""
        if self.results:
            return self
        results = []
        for outcome, part in progress.over(self.outcomes):
            design = self.design(outcome)
            if self.settings.screening is None:
                design = design.with_variables(self.choices[outcome].selected)
            results.append(
                analyse(
                    design,
                    self.settings,
                    replace(part.quiet(), show=part.show),
                    self.stations.labels,
                )
            )
        fits = {(f.design.outcome, f.model.id): self._confirmed(f) for r in results for f in r.fits}
        return replace(self, results=tuple(results), _fits=fits)

    @property
    def comparison(self) -> list[Column]:
        rows = [
            row
            for result in self.complete().results
            for row in comparison_rows(result, self.layer_names(result.design.outcome))
        ]
        return as_columns(rows, COMPARISON)

    @property
    def findings(self) -> list[Column]:
        results = self.complete().results
        return as_columns(
            (r for each in results for r in finding_rows(each, self.stations)), FINDINGS
        )

    @property
    def terms(self) -> list[Column]:
        rows = [
            row
            for result in self.complete().results
            for local in result.local
            for row in term_rows(
                local, result.ols, self.layer_names(result.design.outcome)[local.fit.model.id]
            )
        ]
        return as_columns(rows, TERMS)

    def layer_names(self, outcome: str) -> dict[str, str]:
        """What each model's layer is called in the study's GeoPackage."""
        stem = _stems(self.outcomes)[outcome]
        return {model: f"{stem}_{model}" for model in self.choices[outcome].r2}

    def _refit(self, outcome: str, model: str, progress: Progress) -> Fit:
        design = self.design(outcome)
        if MODELS[model].screened:
            design = design.with_variables(self.choices[outcome].selected)
        return MODELS[model].fit(design, self.settings.local, progress)

    def _confirmed(self, fit: Fit) -> Fit:
        stored = self.choices[fit.design.outcome].r2.get(fit.model.id, fit.r2)
        if abs(fit.r2 - stored) > SAME_R2:
            raise InputError(
                tr(
                    "{model} of “{outcome}” no longer comes out as the study stored it: R² is "
                    "{now:.3f}, and was {then:.3f}. Its stations were moved, or it was made by "
                    "another version of StationLens. Run the study again.",
                    model=fit.model,
                    outcome=fit.design.outcome,
                    now=fit.r2,
                    then=stored,
                )
            )
        return fit


def compare_models(
    stations: StationTable,
    outcomes: Sequence[str],
    variables: Sequence[str],
    settings: StudySettings | None = None,
    progress: Progress = SILENT,
) -> Study:
    """The whole analysis, for each outcome."""
    settings = settings or StudySettings()
    if len(outcomes) > MOST_OUTCOMES:
        raise InputError(tr("A study takes up to {most} outcomes at a time.", most=MOST_OUTCOMES))
    kept = settings.screening.keep if settings.screening else ()
    variables = tuple(dict.fromkeys([*variables, *kept]))
    placed = _without_strays(stations, settings, progress)
    designs = [
        design_of(placed, outcome, variables, settings, progress)
        for outcome in dict.fromkeys(outcomes)
    ]
    results = tuple(
        analyse(design, settings, part, stations.labels) for design, part in progress.over(designs)
    )
    return Study(
        stations=stations,
        variables=variables,
        settings=settings,
        choices={result.design.outcome: Choice.of(result) for result in results},
        results=results,
        _fits={(fit.design.outcome, fit.model.id): fit for r in results for fit in r.fits},
    )


def _without_strays(
    stations: StationTable, settings: StudySettings, progress: Progress = SILENT
) -> StationTable:
    """One such station's spacing would hide that variable's effect, and blur the others'."""
    if not settings.transform or not (stray := stations.is_stray).any():
        return stations
    progress.warn(
        tr(
            "These stations are over {km:g} km from every other, and count as having no "
            "position: {stations}. Check their coordinates.",
            km=STRAY / 1000,
            stations=listing(stations.names[stray]),
        )
    )
    return replace(stations, coordinates=np.where(stray[:, None], np.nan, stations.metres))


def _stems(outcomes: Sequence[str]) -> dict[str, str]:
    """Distinct names that are safe in a layer's source, and not reserved in a GeoPackage."""
    stems: dict[str, str] = {}
    for outcome in outcomes:
        stem = re.sub(r"\W+", "_", outcome).strip("_") or "outcome"
        stem = re.sub(r"(?i)^(?=gpkg|sqlite|rtree)", "outcome_", stem)
        while stem.casefold() in map(str.casefold, stems.values()):
            stem += "_2"
        stems[outcome] = stem
    return stems
