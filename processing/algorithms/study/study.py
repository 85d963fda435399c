"""The tool that goes from stations and map layers to a stored study."""

from __future__ import annotations

from typing import TYPE_CHECKING

from qgis.core import Qgis

from ....core.errors import InputError
from ....core.i18n import listing, sentences, tr
from ...framework.inputs import Fields
from ..areas.base import stations_of
from ..measures.base import units_of
from .base import StudyTool
from .measuring import Measuring, Names
from .sources import stored_values
from .stored import station_table

if TYPE_CHECKING:
    from ....core.arrays import Column
    from ....core.space.backdrop import Backdrop
    from ....core.study.recipe import Recipe
    from ....core.study.stations import StationTable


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
        from dataclasses import replace

        from ....core.measures.survey import earlier_results
        from ...write.output_layer import OutputLayer

        layer, recipe = self.stations, self.read_recipe(self.progress.part(0, 0.15))
        own = units_of(layer) if self.area == "own" else None
        stations = own.stations if own else stations_of(layer)
        units, measured = recipe.measure(stations, own, self.progress.part(0.15, 0.3))
        self._check_own_fields(measured)
        variables = self._variables(measured)
        table = station_table(layer, [*self.outcomes, *self.with_kept(variables)], measured)
        content = OutputLayer(measured, layer)
        if recipe.drawing and units:
            table = replace(table, shapes=units.shapes)
            content = replace(content, geometries=units.shapes, shape=Qgis.WkbType.MultiPolygon)
        prefixes = [measure.prefix for measure in recipe.survey.measures] if recipe.survey else []
        stale = {name for p in prefixes for name in earlier_results(layer.fields.names(), p)}
        content = replace(content, stale=stale - set(table.columns))
        table = replace(table, backdrop=self._backdrop(recipe, table), method=self._method(recipe))
        study = self.compare(table, variables, self.progress.part(0.3, 0.8))
        self.store(study, content, stored_values(self, Measuring.parameters(), self.output))

    def _backdrop(self, recipe: Recipe, table: StationTable) -> Backdrop:
        from ....core.space.backdrop import Backdrop, joined_hops
        from ....core.space.ground import geographic

        rails = self.lines.geometries if self.lines else None
        if self.feed and recipe.network and (tracks := recipe.network.tracks):
            rails = joined_hops(geographic(tracks.xyz[tracks.is_stop]).reshape(-1, 2, 2))
        boundary = self.boundary.geometries if self.boundary else None
        return Backdrop(rails, boundary).around(table.lonlat)

    def _method(self, recipe: Recipe) -> str:
        size = {"radius": recipe.radius}
        areas = {
            "thiessen": tr("Station areas were Thiessen polygons, cut at {radius:,g} m.", **size),
            "buffer": tr("Station areas were circles with a radius of {radius:,g} m.", **size),
            "walkshed": tr(
                "Station areas were walksheds of {radius:,g} m along the streets.", **size
            ),
            "own": tr("Station areas were the layer's own polygons."),
        }
        measures = recipe.survey.measures if recipe.survey else ()
        sources = dict.fromkeys(f"“{measure.layer}”" for measure in measures)
        parts = [areas[self.area]]
        if recipe.area_layers:
            layers = listing(f"“{layer}”" for layer in recipe.area_layers)
            parts.append(tr("They were shaped by {layers}.", layers=layers))
        if sources:
            parts.append(
                tr("The variables were measured from {layers}.", layers=listing(sources, 99))
            )
        if recipe.line_layer:
            parts.append(tr("The lines came from “{layer}”.", layer=recipe.line_layer))
        return sentences(parts)

    def _check_own_fields(self, measured: list[Column]) -> None:
        """A measured column replaces a field of its name, which must not change a chosen one."""
        from ....core.study.recipe import is_same
        from ...read.variables import variable_table

        new = {column.name.casefold(): column.values for column in measured}
        fields = [name for name in (*self.outcomes, *self.station_fields) if name.casefold() in new]
        chosen = variable_table(self.stations, fields)
        if clashing := [
            n for n, own in chosen.items() if not is_same(new.get(n.casefold(), own), own)
        ]:
            raise InputError(
                tr(
                    "The study measures {fields} itself, so it cannot also take that from the "
                    "stations. Rename the field, or leave it out.",
                    fields=listing(clashing),
                )
            )

    def _variables(self, measured: list[Column]) -> list[str]:
        from ....core.measures.survey import model_variables
        from ....core.network.survey import network_variables

        numeric = [column for column in measured if column.values.dtype != object]
        usual = [*model_variables(numeric), *network_variables(numeric)]
        variables = list(dict.fromkeys([*(self.explanatory or usual), *self.station_fields]))
        known = [*(column.name for column in measured), *self.stations.fields.names()]
        if unknown := [name for name in self.with_kept(variables) if name not in known]:
            raise InputError(
                tr(
                    "The layers give no variable called {unknown}. They give {known}.",
                    unknown=listing(unknown),
                    known=listing(known, most=60),
                )
            )
        return variables


TOOLS = (RunStudy,)
