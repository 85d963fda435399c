"""The tool that draws station units by walking distance."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from ....core.i18n import tr
from ...framework.fields import Field
from ...framework.inputs import Features, Lines, Points
from ...framework.parameters import Choice, Flag, Metres
from ...framework.tool import Maybe, Tool
from .base import AreaTool, Bounded

if TYPE_CHECKING:
    from ....core.space.network import Junctions
    from ....core.space.units import Units
    from ...read.layers import Layer

JUNCTIONS: dict[Junctions, str] = {
    "automatic": tr("Automatic"),
    "vertices": tr("Only where they share a vertex"),
    "crossings": tr("Also where they cross at one level"),
}


def network_parameter() -> Lines:
    return Lines(
        "NETWORK",
        tr("Streets to walk"),
        help=tr("Lines that are walked in both directions, such as OpenStreetMap's roads."),
        datum=True,
    )


class WalkingRules(Tool):
    """How streets are walked. A tool that inherits this declares `network_parameter` too."""

    entrances = Maybe(
        Points(
            "ENTRANCES",
            tr("Entrances"),
            help=tr(
                "Walks start from these. Each belongs to the nearest station within 500 m, unless "
                "id fields are chosen. A station with none uses its own point."
            ),
            datum=True,
        )
    )
    barriers = Maybe(
        Features(
            "BARRIERS",
            tr("Rivers and other barriers"),
            help=tr(
                "Lines or polygons that only a street can cross. The area of polygons is left "
                "out. Without this, a walkshed can reach part of the way over water."
            ),
            datum=True,
        )
    )
    station_id = Maybe(
        Field(
            "ID_FIELD",
            tr("Station id"),
            help=tr("The stations' field that entrances refer to."),
            advanced=True,
        )
    )
    parent_id = Maybe(
        Field(
            "ENTRANCE_ID_FIELD",
            tr("Station id of each entrance"),
            of="ENTRANCES",
            help=tr("The entrances' field that holds their station's id."),
            advanced=True,
        )
    )
    class_field = Maybe(
        Field(
            "CLASS_FIELD",
            tr("Street class"),
            of="NETWORK",
            help=tr(
                "The field that tells motorways from streets. If empty, one with a usual name "
                "such as highway or fclass is used."
            ),
            advanced=True,
        )
    )
    walk_motorways = Flag(
        "WALK_MOTORWAYS",
        tr("Motorways can be walked"),
        help=tr("Otherwise they are barriers, which only a street can cross."),
        advanced=True,
    )
    junctions = Choice(
        "JUNCTIONS",
        tr("Where streets join"),
        JUNCTIONS,
        help=tr(
            "In mapped data, lines that cross without a shared vertex are a bridge or a tunnel. "
            "Automatic joins them only in a sketch that has hardly any junctions."
        ),
        advanced=True,
    )
    off_street = Metres(
        "OFF_STREET",
        tr("Farthest land from a street"),
        default=100,
        minimum=10,
        maximum=1000,
        help=tr("The step from the street counts as part of the walk."),
        advanced=True,
    )
    max_snap = Metres(
        "MAX_SNAP",
        tr("Farthest entrance from a street"),
        default=200,
        minimum=1,
        maximum=2000,
        help=tr("A station with no street this near is named in the log, and gets no walkshed."),
        advanced=True,
    )

    def read_walking(self, layer: Layer) -> Callable[..., Units]:
        """Read the layers once. The result is `walksheds`, for any stations and sizes."""
        from ....core.layers.stations import ways_in
        from ....core.space.entrances import access_at
        from ....core.space.streets import CLASS_FIELDS, TAG_FIELDS, Streets
        from ....core.space.walksheds import walksheds
        from ...framework.scanning import scan
        from ...read.layers import as_texts

        access = None
        if self.entrances:
            access = ways_in(layer, self.entrances, self.station_id, self.parent_id)
        network: Layer = self.value_of("NETWORK")
        wanted = (*([self.class_field] if self.class_field else CLASS_FIELDS), *TAG_FIELDS)
        found = scan(self, "NETWORK", *(network.field(f) for f in wanted if network.has(f)))
        streets = Streets.of(
            found.paths,
            {field: as_texts(values) for field, values in found.values.items()},
            class_field=self.class_field,
            walk_motorways=self.walk_motorways,
            progress=self.progress,
        )
        barriers = scan(self, "BARRIERS").shapes if self.barriers else None
        rules = partial(
            walksheds,
            streets=streets,
            barriers=barriers,
            off_street=self.off_street,
            max_snap=self.max_snap,
            junctions=self.junctions,
        )
        own = layer.lonlat
        return lambda stations, **sizes: rules(
            stations, access=access and access_at(stations.lonlat, access, own), **sizes
        )


class WalkingDistance(AreaTool):
    network = network_parameter()
    distance = Metres(
        "DISTANCE",
        tr("Walking distance"),
        default=800,
        minimum=50,
        maximum=10_000,
        help=tr("Along the streets, from the nearest entrance. 800 m is about ten minutes."),
    )
    exclusive = Flag(
        "EXCLUSIVE",
        tr("Split shared land between stations"),
        help=tr("Gives land only to the station that is the shortest walk away."),
    )


class Walksheds(WalkingDistance, WalkingRules, Bounded):
    id, title = "walksheds", tr("Walksheds")
    help = tr(
        "Draws the land within a walking distance of each station, along the streets.\n\n"
        "Motorways are not walked, and bridges and tunnels do not join what they cross. Fields "
        "named bridge, tunnel, layer and foot are read as in OpenStreetMap.\n\n"
        "Stations that are far from any street, or on a piece that is cut off from the rest of "
        "the network, are named in the log. So are those where the street layer was cut "
        "short of the walk, which get no walkshed. Measure the result like any other station units."
    )
    tags = tr("walkshed, service area, isochrone, network, pedestrian, catchment, station area")

    def run(self) -> None:
        from ....core.layers.stations import stations_of

        walksheds = self.read_walking(self.stations)
        units = walksheds(
            stations_of(self.stations),
            distance=self.distance,
            exclusive=self.exclusive,
            boundary=self.read_boundary(),
            progress=self.progress.part(0.1, 1),
        )
        self.write(units, "#41ab5d", opacity=0.6 if self.exclusive else 0.4)


TOOLS = [Walksheds]
