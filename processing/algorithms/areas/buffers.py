"""Tools that draw station units by straight-line distance."""

from __future__ import annotations

from ....core.i18n import tr
from ...framework.parameters import Metres
from .base import AreaTool, Bounded


def _radius(default: float) -> Metres:
    return Metres(
        "RADIUS",
        tr("Radius"),
        default=default,
        minimum=1,
        maximum=100_000,
        help=tr("The straight-line distance from the station, on the ground."),
    )


class Radius1000(AreaTool):
    radius = _radius(1000)


class Radius2000(AreaTool):
    radius = _radius(2000)


class StationBuffers(Radius1000, Bounded):
    id, title = "stationbuffers", tr("Station buffers")
    help = tr(
        "Draws a circle around each station, true on the ground in any CRS.\n\n"
        "Circles of nearby stations overlap, so the same land counts for each of them. To count "
        "it once, use Thiessen units."
    )
    tags = tr("buffer, circle, radius, catchment, station area")

    def run(self) -> None:
        from ....core.layers.stations import stations_of
        from ....core.space.buffers import station_buffers

        units = station_buffers(
            stations_of(self.stations),
            radius=self.radius,
            boundary=self.read_boundary(),
            progress=self.progress,
        )
        self.write(units, "#4393c3", opacity=0.35)


class ThiessenUnits(Radius2000, Bounded):
    id, title = "thiessenunits", tr("Thiessen units")
    help = tr(
        "Gives each station the land within the radius that is nearer to it than to any other "
        "station.\n\n"
        "The units do not overlap, and together they cover all the buffers. Rows at the same spot "
        "get the same unit, so merge platforms and interchanges first with Merge stations."
    )
    tags = tr("Thiessen, Voronoi, buffer, catchment, station area")

    def run(self) -> None:
        from ....core.layers.stations import stations_of
        from ....core.space.buffers import thiessen_units

        units = thiessen_units(
            stations_of(self.stations),
            radius=self.radius,
            boundary=self.read_boundary(),
            progress=self.progress,
        )
        self.write(units, "#92c5de", opacity=0.6)


TOOLS = [StationBuffers, ThiessenUnits]
