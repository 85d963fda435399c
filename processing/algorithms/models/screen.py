"""The tool that chooses explanatory variables, and the options that it shares."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ....core.i18n import tr
from ....core.report.document import Caution, Report, Section, about_layer, settings_table
from ...framework.fields import Fields
from ...framework.outputs import LayerOutput, ReportOutput, Result
from ...framework.parameters import Choice, Number
from ...framework.tool import Tool
from .base import ModelTool, transform_choice

if TYPE_CHECKING:
    from ....core.arrays import Column
    from ....core.selection.screening import Method, Screening
    from ....core.selection.settings import ScreeningSettings


class ScreeningOptions(Tool):
    keep = Fields(
        "KEEP",
        tr("Variables to keep whatever the tests say"),
        optional=True,
        help=tr("Those that your question is about. They count as explanatory variables too."),
    )
    selection: Choice[Method] = Choice(
        "SELECTION",
        tr("How to select variables"),
        {"stepwise": tr("Stepwise, by global fit"), "local": tr("Stepwise, by local fit (GWR)")},
        help=tr(
            "Global fit is what most papers use, but it drops a variable whose effect is positive "
            "in one part of the city and negative in another. Local fit keeps such a variable, "
            "and is less often misled by one that is merely clustered. It is slower."
        ),
    )
    max_vif = Number(
        "MAX_VIF",
        tr("Highest VIF allowed"),
        default=10,
        minimum=1,
        advanced=True,
        help=tr("The variable with the highest VIF is dropped until none is over this."),
    )
    p_enter = Number(
        "P_ENTER",
        tr("p for a variable to enter"),
        default=0.10,
        maximum=1,
        advanced=True,
        help=tr("A variable enters the model if its p is below this."),
    )
    p_remove = Number(
        "P_REMOVE",
        tr("p for a variable to leave"),
        default=0.15,
        maximum=1,
        advanced=True,
        help=tr("A variable leaves the model if its p rises above this."),
    )

    def with_kept(self, variables: list[str]) -> list[str]:
        """The explanatory variables, and any to keep that are not among them."""
        return list(dict.fromkeys([*variables, *self.keep]))

    def screening(self) -> ScreeningSettings:
        from ....core.selection.settings import ScreeningSettings

        return ScreeningSettings(
            method=self.selection,
            keep=tuple(self.keep),
            max_vif=self.max_vif,
            p_enter=self.p_enter,
            p_remove=self.p_remove,
        )


class ScreenVariables(ModelTool, ScreeningOptions):
    id = "screenvariables"
    title = tr("Screen variables")
    tags = tr("VIF, multicollinearity, stepwise, variable selection, feature selection")
    help = tr(
        "Chooses, from many candidates, the explanatory variables worth modelling.\n\n"
        "First it drops variables that the others nearly determine, by their variance inflation "
        "factor (VIF). Then it adds and removes variables step by step. The table gives each "
        "candidate's VIF, p and result. In a model, connect Selected variables to the explanatory "
        "variables of a later step.\n\n"
        "With the usual thresholds, about one in ten variables that have no effect is selected by "
        "chance, and far more if they and the outcome are spatially clustered. P-values from the "
        "same data are then too small."
    )

    transform = transform_choice(default=False)
    output = LayerOutput("OUTPUT", tr("Screening"), "table", help=tr("A row for each candidate."))
    report = ReportOutput()
    selected: Result[str] = Result("SELECTED", tr("Selected variables"), "text")
    rows: Result[int] = Result("N", tr("Stations used"))

    def run(self) -> None:
        from ....core.report.screening import screening_blocks
        from ...write.output_layer import OutputLayer

        self.variables[:] = self.with_kept(self.variables)
        screening = self.screening().screen(self.design(droppable=True), progress=self.progress)
        self.selected, self.rows = ";".join(screening.selected), screening.design.n
        self.output.write(OutputLayer(_columns(screening)))
        settings = settings_table(self.settings())
        cautions = [Caution(text) for text in self.job.warnings if text not in screening.notes]
        sections = [
            Section(tr("Findings"), screening_blocks(screening)),
            Section(tr("Settings"), [settings, *cautions]),
        ]
        self.report.write(lambda: Report(self.title, sections, about_layer(self.stations.name)))


def _columns(screening: Screening) -> list[Column]:
    import numpy as np

    from ....core.arrays import Column
    from ....core.regression.ols import DEPENDENT_VIF

    names = (*screening.design.variables, *screening.design.dropped)
    entered = {s.variable: k for k, s in enumerate(screening.steps, 1) if s.action == "enter"}
    last_vif = {**screening.collinear, **screening.final_vif}
    # A field cannot hold infinity, and NULL would read as no collinearity.
    vif = np.minimum(
        [[screening.first_vif.get(v, np.nan), last_vif.get(v, np.nan)] for v in names],
        DEPENDENT_VIF,
    )
    return [
        Column("variable", np.array(names, dtype=object)),
        Column("selected", np.array([int(name in screening.selected) for name in names])),
        Column("result", np.array([screening.fate(name) for name in names], dtype=object)),
        Column("first_vif", vif[:, 0]),
        Column("vif", vif[:, 1]),
        Column("step", np.array([entered.get(name) for name in names], dtype=object)),
        Column("p", np.array([screening.p.get(name, np.nan) for name in names])),
    ]


TOOLS = (ScreenVariables,)
