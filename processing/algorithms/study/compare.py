"""The tool that makes a study of variables that are already fields."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ....core.i18n import listing, tr
from ...framework.fields import Fields
from ...framework.parameters import Flag
from ...framework.tool import Tool
from ..models.base import stations_input, variable_fields
from .base import StudyTool

if TYPE_CHECKING:
    from ...read.layers import Layer


class _SkippableFields(Fields):
    def __init__(self, usual: Fields) -> None:
        super().__init__(usual.name, usual.label, help=usual.help)

    def among(self, layer: Layer, names: list[str], tool: Tool) -> list[str]:
        if tool.value_of("SKIP_ABSENT"):
            there = [name for name in names if layer.has(name) and any(layer.texts(name))]
            if there and (absent := [name for name in names if name not in there]):
                message = tr("Left out for lack of data: {fields}.", fields=listing(absent, 99))
                tool.progress.warn(message)
                names = there
        return super().among(layer, names, tool)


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
    outcomes = _SkippableFields(StudyTool.outcomes)
    variables = _SkippableFields(variable_fields())
    skips_absent = Flag(
        "SKIP_ABSENT",
        tr("Leave out fields that are absent or empty"),
        advanced=True,
        help=tr("For a model whose earlier steps may lack a layer. The log names them."),
    )

    def run(self) -> None:
        from ....core.study.stations import station_table
        from ...write.output_layer import OutputLayer

        table = station_table(self.stations, [*self.outcomes, *self.with_kept(self.variables)])
        study = self.compare(table, self.variables, self.progress.part(0, 0.8))
        self.store(study, OutputLayer([], self.stations), {})


TOOLS = (CompareModels,)
