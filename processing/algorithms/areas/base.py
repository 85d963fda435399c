"""What the tools that draw station units share."""

from __future__ import annotations

from typing import TYPE_CHECKING

from qgis.core import Qgis

from ....core.i18n import tr
from ...framework.inputs import Places, Polygons
from ...framework.outputs import LayerOutput
from ...framework.tool import Group, Maybe, Tool

if TYPE_CHECKING:
    from ....core.arrays import Geometries
    from ....core.space.units import Units


class Bounded(Tool):
    """An optional limit to the units."""

    boundary = Maybe(
        Polygons(
            "BOUNDARY",
            tr("Boundary"),
            help=tr("Land or city polygons. The parts of units that lie outside are cut away."),
            datum=True,
        )
    )

    def read_boundary(self) -> Geometries | None:
        from ...framework.scanning import scan

        return scan(self, "BOUNDARY").shapes if self.boundary else None


class AreaTool(Tool):
    group = Group.AREAS

    stations = Places(
        "INPUT",
        tr("Stations"),
        help=tr("One point for each station, in any CRS. Distances are measured on the ground."),
        datum=True,
    )
    output = LayerOutput(
        "OUTPUT",
        tr("Station units"),
        "polygons",
        help=tr("One area for each station, with its fields, its area and its position."),
    )

    def write(self, units: Units, colour: str, *, opacity: float) -> None:
        from ....core.symbology import plain
        from ...write.output_layer import OutputLayer

        style = plain(self.title, colour, opacity=opacity)
        shape = Qgis.WkbType.MultiPolygon
        content = OutputLayer(units.columns(), self.stations, [style], units.shapes, shape)
        self.output.write(content, title=self.title)
