"""Parameters that the model tools share."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ....core.i18n import tr
from ...framework.fields import Field, Fields
from ...framework.inputs import Places
from ...framework.parameters import Choice, Flag
from ...framework.tool import Group, Tool

if TYPE_CHECKING:
    from collections.abc import Mapping

    from numpy.typing import ArrayLike

    from ....core.progress import Progress
    from ....core.regression.design import Design
    from ...read.layers import Layer


def stations_input() -> Places:
    return Places(
        "INPUT",
        tr("Stations or station units"),
        help=tr("One row per station, with the outcome and the explanatory variables as fields."),
    )


def outcome_field() -> Field:
    return Field(
        "DEPENDENT",
        tr("Outcome"),
        help=tr("What to explain, such as entries or a transfer rate."),
        suggest="ridership",
    )


def variable_fields() -> Fields:
    return Fields(
        "EXPLANATORY",
        tr("Explanatory variables"),
        help=tr("Numbers, Y/N or categories. Rows that lack one of them are left out and counted."),
    )


def transform_choice(*, default: bool) -> Choice[bool]:
    return Choice(
        "TRANSFORM",
        tr("Scale of the fields"),
        {True: tr("Automatic: logarithms where skewed"), False: tr("None: as they are")},
        default=0 if default else 1,
        advanced=True,
        help=tr("Logarithms suit ridership and densities, and make effects percentages."),
    )


class Scaling(Tool):
    transform = transform_choice(default=True)
    standardize = Flag(
        "STANDARDIZE",
        tr("Standardise to z-scores"),
        default=True,
        advanced=True,
        help=tr(
            "Coefficients are then in standard deviations, and compare across variables. "
            "Predictions and residuals are always in the outcome's own units."
        ),
    )
    log_outcome = Flag(
        "LOG_OUTCOME",
        tr("Take the outcome's logarithm"),
        advanced=True,
        help=tr("For a skewed, positive outcome such as ridership. Effects become percentages."),
    )

    def design_from(
        self,
        table: Mapping[str, ArrayLike],
        stations: Layer,
        outcome: str,
        variables: list[str],
        *,
        progress: Progress | None = None,
        **options: Any,
    ) -> Design:
        """The usable rows; the log says what was left out and what was transformed."""
        from ....core.regression.design import prepare

        design = prepare(
            table, outcome, variables, stations.coordinates, stations=stations.names,
            standardize=self.standardize, log_outcome=self.log_outcome,
            transform=self.transform, **options,
        )  # fmt: skip
        design.log(progress or self.progress)
        return design


class ModelTool(Scaling):
    """One outcome and its explanatory variables."""

    group = Group.MODELS
    stations = stations_input()
    outcome = outcome_field()
    variables = variable_fields()

    def design(self, *, also_needs: str | None = None, **options: Any) -> Design:
        """``also_needs`` is a further field, such as an offset, that a row must have."""

        further = [also_needs] if also_needs else []
        table = self.stations.variables(self.variables)
        table |= self.stations.table([self.outcome, *further])
        return self.design_from(
            table, self.stations, self.outcome, self.variables, also_needs=further, **options
        )
