"""Stations, entrances, bus stops and lines from a GTFS feed."""

from __future__ import annotations

import datetime
import re
from pathlib import Path

from qgis.core import Qgis, QgsProcessingParameterDefinition
from qgis.PyQt.QtCore import QDate, QDateTime, Qt

from ....core.errors import InputError
from ....core.i18n import tr
from ...framework.outputs import LayerOutput, Result
from ...framework.parameters import Choices, File, Metres, Text
from ...framework.tool import Group, Maybe, Parameter, Tool
from ..outcomes.base import encoding_option


class _Day(Parameter[datetime.date]):
    """Typed as text: QGIS's date parameter refuses GTFS's own 20250131 with no reason given."""

    def definition(self) -> QgsProcessingParameterDefinition:
        return Text(self.name, self.label, help=self.help).definition()

    def read(self, tool: Tool) -> datetime.date:
        from ....core.tables.dates import parse_date

        job = tool.job
        given = job.values[self.name]
        if isinstance(given, QDate | QDateTime):
            given = given.toString(Qt.DateFormat.ISODate)
        elif not isinstance(given, datetime.date):
            given = job.algorithm.parameterAsString(job.values, self.name, job.context)
        text = str(given).strip()
        if (day := parse_date(re.split(r"[T ]\d\d?:", text)[0])) is None:
            raise InputError(
                tr("“{text}” is not a date. Write the year first, as in 2025-01-31.", text=text)
            )
        return day


class ImportGtfs(Tool):
    id = "importgtfs"
    title = tr("Import GTFS feed")
    group = Group.PREPARE
    tags = tr("GTFS, timetable, schedule, stops, stations, entrances, bus, departures, frequency")
    help = tr(
        "Reads stations, entrances, bus stops and lines from a public transport timetable.\n\n"
        "A station is the feed's parent station. Where the feed has none, platforms of one name "
        "within 400 m are merged.\n\n"
        "n_lines and departures are those of one day. A departure is a call at which riders may "
        "board, other than the last of its trip; trips given by headway count once for each run. "
        "Routes that share an agency, a mode and a name are one line."
    )

    feed = File(
        "FEED",
        tr("GTFS feed"),
        help=tr("A zip or a folder. In the file dialog, pick a folder's stops.txt."),
        kinds="GTFS (*.zip stops.txt)",
    )
    encoding = encoding_option(advanced=True)
    day = Maybe(
        _Day(
            "DATE",
            tr("Date"),
            help=tr("Such as 2025-01-31. If empty, a typical weekday of the feed is used."),
        )
    )
    modes = Choices(
        "MODES",
        tr("Modes that make a station"),
        {
            "metro": tr("Metro and monorail"),
            "tram": tr("Tram and light rail"),
            "rail": tr("Rail"),
            "cable": tr("Cable car and funicular"),
            "ferry": tr("Ferry"),
            "bus": tr("Bus"),
        },
        help=tr("Choose Bus to study bus rapid transit or bus stops themselves."),
        default=(0, 1, 2),
    )
    distance = Metres(
        "DISTANCE",
        tr("Greatest distance between rows of one name"),
        help=tr("Applies to platforms that have no parent station."),
        default=400,
        maximum=10_000,
        advanced=True,
    )
    stations = LayerOutput(
        "STATIONS", tr("Stations"), "points", help=tr("With their lines, exits and departures.")
    )
    entrances = LayerOutput(
        "ENTRANCES",
        tr("Entrances"),
        "points",
        help=tr("parent_station holds the stop_id of each one's station."),
        optional=True,
        by_default=True,
    )
    bus_stops = LayerOutput(
        "BUS_STOPS",
        tr("Bus stops"),
        "points",
        help=tr("Every stop of a bus, trolleybus or coach, with its lines and departures."),
        optional=True,
        by_default=True,
    )
    lines = LayerOutput(
        "LINES",
        tr("Lines"),
        "lines",
        help=tr("For maps: drawn straight from station to station."),
        optional=True,
        by_default=True,
    )
    day_used = Result[str]("DATE_USED", tr("Date used"), "text")

    def run(self) -> None:
        from ....core.gtfs.network import import_gtfs
        from ....core.symbology import categories, plain, sequential
        from ...write.output_layer import OutputLayer

        network = import_gtfs(
            Path(self.feed),
            day=self.day,
            encoding=self.encoding,
            modes=self.modes,
            distance=self.distance,
            progress=self.progress.part(0, 0.8),
        )
        self.day_used = network.day.isoformat()
        name, _, colour = network.lines.columns
        colours = {
            line: (line, f"#{code}" if re.fullmatch("[0-9A-Fa-f]{6}", code) else "#555555")
            for line, code in zip(name.values, colour.values, strict=True)
        }
        point, line = Qgis.WkbType.Point, Qgis.WkbType.MultiLineString
        for output, found, shape, style in (
            (self.stations, network.stations, point, sequential(network.stations.columns[-1])),
            (self.entrances, network.entrances, point, plain(tr("Entrances"), "#1b7837", size=1.2)),
            (self.bus_stops, network.bus_stops, point, plain(tr("Bus stops"), "#2166ac", size=0.9)),
            (self.lines, network.lines, line, categories(name, colours, tr("Line"))),
        ):
            output.write(OutputLayer(found.columns, None, [style], found.geometries, shape))


TOOLS = [ImportGtfs]
