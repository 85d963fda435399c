"""The tool that measures what depends on the other stations and on the lines."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ....core.i18n import tr
from ...framework.fields import Field, Location
from ...framework.inputs import Lines, Places
from ...framework.outputs import LayerOutput, Result
from ...framework.parameters import Choices, File
from ...framework.tool import Group, Maybe, Tool
from ..prepare.import_gtfs import ImportGtfs
from .layers import PeopleLayers

if TYPE_CHECKING:
    from ....core.network.tracks import Tracks


class NetworkLayers(Tool):
    feed = Maybe(
        File(
            "FEED",
            tr("Network: GTFS feed"),
            help=tr("Gives lines, termini, mode, departures and travel times."),
            kinds="GTFS (*.zip stops.txt)",
        )
    )
    feed_modes = Choices(
        "FEED_MODES",
        tr("Network: modes of the feed"),
        ImportGtfs.modes.options,
        help=tr("Lines of other modes are left out."),
        default=(0, 1, 2),
        advanced=True,
    )
    lines = Maybe(
        Lines(
            "LINES",
            tr("Network: lines"),
            help=tr(
                "Instead of a feed. A line serves the stations within 120 m of it. The fields "
                "mode and departures are used if it has them."
            ),
            datum=True,
        )
    )
    line_field = Maybe(
        Field(
            "LINE_FIELD",
            tr("Network: line name field"),
            of="LINES",
            help=tr("Features of one name are one line. If empty, a field such as name or line."),
            advanced=True,
        )
    )

    def read_tracks(self) -> Tracks | None:
        from ....core.network.lines import tracks_from

        modes, progress = self.feed_modes, self.progress.part(0, 0)
        return tracks_from(self.lines, self.feed, self.line_field, modes=modes, progress=progress)


class MeasureNetwork(NetworkLayers, PeopleLayers):
    id, title, group = "measurenetwork", tr("Measure the network"), Group.MEASURES
    tags = tr("spacing, interchange, terminus, frequency, travel time, accessibility, catchment")
    help = tr(
        "Measures each station's place in the network.\n\n"
        "spacing_km is the distance to the nearest station. A feed or lines add n_lines, "
        "terminus, mode, departures and centre_minutes. Population and jobs add totals that "
        "competing stations share, on foot (pop_served, job_served) and from farther off "
        "(pop_wider, job_wider), and with lines jobs_30min."
    )

    stations = Places("INPUT", tr("Stations"), help=tr("Points or units."), datum=True)
    centre = Maybe(
        Location(
            "CENTRE",
            tr("City centre"),
            help=tr("If empty, the station that has the most others close by."),
        )
    )
    output = LayerOutput(
        "OUTPUT", tr("Measured stations"), help=tr("The input, with a field for each variable.")
    )
    variables: Result[str] = Result("VARIABLES", tr("Variables for a model"), "text")

    def run(self) -> None:
        from ....core.network.survey import NetworkSurvey, network_variables
        from ....core.space.units import Stations
        from ....core.symbology import sequential
        from ...write.output_layer import OutputLayer

        layer = self.stations
        stations = Stations.at(layer.lonlat, names=list(layer.names), progress=self.progress)
        survey = NetworkSurvey.of(
            stations, measures=self.read_people(), tracks=self.read_tracks(), centre=self.centre
        )
        columns = survey.measure(stations, self.progress.part(0.5, 0.9))
        self.variables = ";".join(network_variables(columns))
        styles = [sequential(column) for column in columns if column.values.dtype != object]
        self.output.write(OutputLayer(columns, layer, styles), title=self.title)


TOOLS = [MeasureNetwork]
