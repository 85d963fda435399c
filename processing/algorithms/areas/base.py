"""What the tools that draw station units share."""

from __future__ import annotations

from typing import TYPE_CHECKING

from qgis.core import Qgis

from ....core.errors import InputError
from ....core.i18n import tr
from ...framework.inputs import Places, Polygons
from ...framework.outputs import LayerOutput
from ...framework.tool import Group, Maybe, Tool

if TYPE_CHECKING:
    from ....core.arrays import Geometries
    from ....core.space.entrances import AccessPoints
    from ....core.space.units import Stations, Units
    from ...read.layers import Layer


def stations_of(layer: Layer) -> Stations:
    from ....core.space.units import Stations

    return Stations.at(layer.lonlat, names=list(layer.names), progress=layer.progress)


def ways_in(
    stations: Layer, entrances: Layer | None, station_id: str | None, parent_id: str | None
) -> AccessPoints:
    """Each station's entrances, matched by the two id fields if they are chosen."""
    from ....core.space.entrances import access_points

    if (station_id is None) != (parent_id is None):
        raise InputError(tr("To match entrances by id, choose an id field in both layers."))
    return access_points(
        stations.lonlat,
        entrances.lonlat if entrances else None,
        station_ids=stations.texts(station_id) if station_id else None,
        parent_ids=entrances.texts(parent_id) if entrances and parent_id else None,
        progress=stations.progress,
    )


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
