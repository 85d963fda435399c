"""The tool that makes a study of variables that are already fields."""

from __future__ import annotations

from ....core.i18n import tr
from ..models.base import stations_input, variable_fields
from .base import StudyTool


class CompareModels(StudyTool):
    id = "comparemodels"
    title = tr("Compare models (OLS, GWR, MGWR)")
    tags = tr("study, ridership, OLS, GWR, MGWR, Moran, stepwise, coefficient maps, report")
    help = tr(
        "The whole analysis in one step: which variables go with each outcome, where, and how "
        "surely.\n\n"
        "It screens the variables, fits OLS, tests the residuals with Moran's I, fits GWR and MGWR "
        "to the same rows, masks the coefficients that are not significant, and compares the "
        "models. Read the report first.\n\n"
        "Each outcome gets a group of layers, with the best model on top. To see another "
        "variable, right-click a layer and choose Styles, or open the results explorer."
    )
    first = ("INPUT", "DEPENDENT", "EXPLANATORY", "SCREEN")

    stations = stations_input()
    variables = variable_fields()

    def run(self) -> None:
        from ....core.study.stations import station_table
        from ...write.output_layer import OutputLayer

        table = station_table(self.stations, [*self.outcomes, *self.with_kept(self.variables)])
        study = self.compare(table, self.variables, self.progress.part(0, 0.8))
        self.store(study, OutputLayer([], self.stations), {})


TOOLS = (CompareModels,)
