"""The parameters of a study's recipe: its station areas, and the layers measured in them."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from qgis.core import QgsProcessingParameterDefinition, QgsProcessingParameterString

from ....core.i18n import listing, tr
from ....core.study.areas import Area
from ...framework.inputs import Places
from ...framework.parameters import Choice, Metres
from ...framework.tool import Maybe, Parameter, Tool
from ..areas.base import Bounded
from ..areas.walksheds import WalkingRules, network_parameter
from ..measures.layers import MapLayers
from ..measures.network import NetworkLayers

if TYPE_CHECKING:
    from ....core.arrays import Geometries
    from ....core.progress import Progress
    from ....core.study.recipe import Draw, Recipe


class Names(Parameter[list[str]]):
    """Optional names separated by semicolons, of fields that the tool has yet to make."""

    def __init__(self, name: str, label: str, *, help: str, advanced: bool = False) -> None:
        super().__init__(name, label, help=help, advanced=advanced)
        self.optional = True

    @classmethod
    def instead_of(cls, fields: Parameter[list[str]]) -> Names:
        return cls(fields.name, fields.label, help=fields.help, advanced=True)

    def definition(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterString(self.name, self.label)

    def read(self, tool: Tool) -> list[str]:
        job = tool.job
        given = job.values.get(self.name)
        if not isinstance(given, list):
            given = [job.algorithm.parameterAsString(job.values, self.name, job.context)]
        return list(dict.fromkeys(filter(None, map(str.strip, ";".join(given).split(";")))))

    def shown(self, value: list[str]) -> str:
        return listing(value, most=len(value))


class Surroundings(Bounded, MapLayers, WalkingRules):
    """For a tool whose ``INPUT`` is the stations."""

    network = Maybe(network_parameter())

    @cached_property
    def _boundary_shapes(self) -> Geometries | None:
        return self.read_boundary()

    def read_drawing(self, area: Area) -> Draw:
        """Read the layers once, to draw such areas at any stations and radius."""
        from ....core.study.recipe import drawing_of

        walks = area == "walkshed" and self.network
        walk = self.read_walking(self.value_of("INPUT")) if walks else None
        return drawing_of(area, self._boundary_shapes, walk)


class _Areas(Tool):
    stations = Places(
        "INPUT",
        tr("Stations"),
        help=tr("One row for each station, with its outcome as a field."),
        datum=True,
    )
    area: Choice[Area] = Choice(
        "AREA",
        tr("Station areas"),
        {
            "thiessen": tr("Thiessen units: no overlap"),
            "buffer": tr("Buffers: a circle each"),
            "walkshed": tr("Walksheds: along the streets"),
            "own": tr("The layer's own polygons"),
        },
        help=tr("The land around each station in which the map layers are measured."),
    )
    radius = Maybe(
        Metres(
            "RADIUS",
            tr("Radius or walking distance"),
            minimum=50,
            maximum=100_000,
            help=tr("If empty, 2,000 m for Thiessen units, 1,000 m for buffers, 800 m on foot."),
        )
    )


class Measuring(_Areas, Surroundings, NetworkLayers):
    """A stored study keeps these parameters, and reads its recipe from them again."""

    id = "study"

    def read_recipe(self, progress: Progress) -> Recipe:
        from ....core.study.recipe import Recipe

        only_centre = self.cbd.lonlat[0] if self.cbd and len(self.cbd) == 1 else None
        walked = (self.network, self.entrances, self.barriers) if self.area == "walkshed" else ()
        return Recipe.of(
            self.stations,
            self.area,
            drawing=None if self.area == "own" else self.read_drawing(self.area),
            radius=self.radius,
            survey=self.read_map_layers(progress) if self.has_map_layers else None,
            tracks=self.read_tracks(),
            centre=self.cbd_point or only_centre,
            line_layer=self.lines.name if self.lines else Path(self.feed or "").name,
            area_layers=tuple(layer.name for layer in (self.boundary, *walked) if layer),
        )
