"""The tool that measures all five Ds from one form."""

from __future__ import annotations

from ....core.i18n import tr
from ...framework.outputs import Result
from .base import UnitTool
from .layers import MapLayers


class BuiltEnvironment(UnitTool, MapLayers):
    id, title = "builtenvironment", tr("Built environment (5Ds)")
    help = tr(
        "Measures density, diversity, design, destination accessibility and distance to transit "
        "for each station unit. Give the layers that you have, and leave the rest empty.\n\n"
        "The new fields start with pop, job, poi, landuse, road, bike, parking, cbd and bus. The "
        "single Measure tools have further options, and take any other layer.\n\n"
        "Densities are per km² of land, so units that reach over the sea need no boundary. A "
        "station that a layer does not cover gets NULL."
    )
    tags = tr("5Ds, built environment, density, diversity, design, variables, POI, land use, TOD")

    variables: Result[str] = Result("VARIABLES", tr("Variables for a model"), "text")

    def run(self) -> None:
        from ....core.layers.stations import units_of
        from ....core.measures.survey import model_variables

        units = units_of(self.units)
        survey = self.read_map_layers(self.progress.part(0, 0.5))
        columns = survey.measure(units, self.progress.part(0.5, 1))
        self.variables = ";".join(model_variables(columns))
        self.write(columns, [measure.prefix for measure in survey.measures])


TOOLS = [BuiltEnvironment]
