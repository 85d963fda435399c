"""What the tools that start from one fitted model share."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from ....core.errors import InputError
from ....core.i18n import tr
from ...framework.parameters import Choice, Text
from ...framework.tool import Group, Maybe, Tool
from ..models.base import Scaling, outcome_field, stations_input, variable_fields
from ..models.options import KernelOptions, MaskOptions
from ..study.stored import StudyInput

if TYPE_CHECKING:
    from ....core.regression.results import Fit
    from ...read.layers import Layer


def model_choice(*, advanced: bool = False) -> Choice[str | None]:
    return Choice(
        "MODEL",
        tr("Model"),
        {"mgwr": "MGWR", "gwr": "GWR", "ols": "OLS", "svc": "SVC", None: tr("Best")},
        default=4,
        advanced=advanced,
        help=tr("The best is the one that predicts left-out stations best."),
    )


def outcome_name() -> Maybe[str]:
    return Maybe(Text("OUTCOME", tr("Outcome of the study"), help=tr("If empty, its first.")))


class _OrOfStudy(Maybe[str]):
    """A field, which names one of the study's outcomes if there are no stations."""

    def read(self, tool: Tool) -> str | None:
        job = tool.job
        if tool.value_of("INPUT"):
            return super().read(tool)
        return job.algorithm.parameterAsString(job.values, self.name, job.context).strip() or None


class FromModel(Scaling, MaskOptions, KernelOptions):
    """From a stored study, or else from stations and their fields."""

    group = Group.DECISIONS
    first = ("STUDY", "OUTCOME", "INPUT", "DEPENDENT", "EXPLANATORY", "LOCATIONS", "MODEL")

    stored = Maybe(StudyInput(help=tr("Instead of the stations, their fields and the options.")))
    stored_outcome = outcome_name()
    given_stations = Maybe(stations_input())
    outcome = _OrOfStudy(outcome_field())
    variables = Maybe(variable_fields())
    model = model_choice()

    @cached_property
    def stations(self) -> Layer:
        if self.stored and self.given_stations:
            raise InputError(tr("Choose either a stored study or stations, and not both."))
        if self.stored:
            return self.stored.stations
        if not (self.given_stations and self.outcome and self.variables):
            raise InputError(
                tr("Choose a stored study, or stations with their outcome and variables.")
            )
        return self.given_stations

    def fit(self, *, local_only: bool = False) -> Fit:
        from ....core.study.log import fit_summary

        layer, progress = self.stations, self.progress.part(0, 0.5)
        if self.stored:
            outcome = self.stored_outcome or self.outcome
            fit = self.stored.study.fit(outcome, self.model, progress=progress)
        else:
            fit = self._fit_to(layer, self.outcome or "", self.variables or [], local_only)
        self.progress.info(fit_summary(fit))
        for note in fit.notes:
            self.progress.warn(note)
        return fit

    def _fit_to(self, layer: Layer, outcome: str, variables: list[str], local_only: bool) -> Fit:
        from ....core.decisions.choice import chosen_fit

        table = layer.variables(variables) | layer.table([outcome])
        return chosen_fit(
            self.design_from(table, layer, outcome, variables),
            self.model,
            self.local_settings(variables),
            local_only=local_only,
            progress=self.progress.part(0, 0.5),
        )
