"""The tool that goes from stations and map layers to a stored study."""

from __future__ import annotations

from dataclasses import replace

from qgis.core import Qgis

from ....core.i18n import tr
from ...framework.fields import Fields
from .base import StudyTool
from .measuring import Measuring, Names
from .sources import stored_values


class RunStudy(Measuring, StudyTool):
    id, title = "study", tr("Study (from stations and map layers)")
    tags = tr("study, ridership, built environment, catchment, models, findings, report")
    help = tr(
        "From stations and map layers to findings, in one step: draws the station areas, measures "
        "the layers in them, and compares the models.\n\n"
        "Give the layers that you have. The result is a stored study, from which predictions, "
        "priorities, scenarios and printed maps start without another form."
    )
    first = ("INPUT", "DEPENDENT", "AREA", "RADIUS", "NETWORK", "BOUNDARY", "STATION_FIELDS")

    station_fields = Fields(
        "STATION_FIELDS",
        tr("The stations' own variables"),
        optional=True,
        help=tr("Fields that do not depend on the area, such as the number of lines."),
    )
    explanatory = Names(
        "EXPLANATORY",
        tr("Measured variables to use"),
        advanced=True,
        help=tr("Separated by semicolons. If empty, all the usual ones."),
    )
    keep = Names.instead_of(StudyTool.keep)
    global_terms = Names.instead_of(StudyTool.global_terms)

    def run(self) -> None:
        from ....core.measures.survey import earlier_results
        from ....core.study.measuring import measure_stations
        from ...write.output_layer import OutputLayer

        layer, recipe = self.stations, self.read_recipe(self.progress.part(0, 0.15))
        table, variables, measured = measure_stations(
            layer, recipe, self.outcomes, own=self.station_fields, chosen=self.explanatory,
            keep=self.keep, lines=self.lines, boundary=self.boundary,
            progress=self.progress.part(0.15, 0.3),
        )  # fmt: skip
        prefixes = [measure.prefix for measure in recipe.survey.measures] if recipe.survey else []
        stale = {name for p in prefixes for name in earlier_results(layer.fields.names(), p)}
        content = OutputLayer(measured, layer, stale=stale - set(table.columns))
        if recipe.drawing:
            content = replace(content, geometries=table.shapes, shape=Qgis.WkbType.MultiPolygon)
        study = self.compare(table, variables, self.progress.part(0.3, 0.8))
        self.store(study, content, stored_values(self, Measuring.parameters(), self.output))


TOOLS = (RunStudy,)
