"""Bike trips to and from stations."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ....core.errors import InputError
from ....core.i18n import tr
from ...framework.fields import Field
from ...framework.inputs import DATUMS, Places, Points, Rows
from ...framework.outputs import LayerOutput, ReportOutput
from ...framework.parameters import Choice, Flag, Metres
from ...framework.tool import Maybe, Tool
from .base import FileColumn, RecordFiles, RecordOptions, encoding_option

if TYPE_CHECKING:
    from ....core.records.bikes.docks import DockTable


class _TripInputs(Tool):
    stations = Places(
        "INPUT", tr("Stations"), help=tr("Metro stations, as points or units."), datum=True
    )
    entrances = Maybe(
        Points(
            "ENTRANCES",
            tr("Entrances"),
            help=tr(
                "Each belongs to the nearest station within 500 m, unless ids are given. A "
                "station without one uses its own point."
            ),
            datum=True,
        )
    )
    trips = RecordFiles("TRIPS", tr("Bike trips"))
    encoding = encoding_option()
    start_time = FileColumn(
        "START_TIME",
        tr("Start time column, or date and time"),
        help=tr("One column with the date and time, or two written as date,time."),
        pair=True,
    )
    origin = FileColumn(
        "ORIGIN",
        tr("Origin: longitude and latitude, geohash or dock"),
        help=tr("Two columns written as lon,lat, or one of geohashes, points or docks' ids."),
        pair=True,
    )
    destination = FileColumn(
        "DESTINATION",
        tr("Destination: longitude and latitude, geohash or dock"),
        help=tr("Two columns written as lon,lat, or one of geohashes, points or docks' ids."),
        pair=True,
    )
    docks = Maybe(
        Rows(
            "DOCKS",
            tr("Docks"),
            help=tr(
                "Points, or a table with coordinates, for trips that name their docks by id. A "
                "file such as stations.csv beside the trips is found by itself."
            ),
        )
    )
    datum = Choice(
        "DATUM",
        tr("Datum of the trips"),
        DATUMS,
        help=tr("The first means WGS 84. Mobike's and most Chinese operators' trips are GCJ-02."),
    )
    radius = Metres(
        "RADIUS",
        tr("Radius around an entrance"),
        help=tr("How near an entrance a trip must start or end."),
        default=150,
        minimum=1,
        maximum=10_000,
    )
    max_distance = Metres(
        "MAX_DISTANCE",
        tr("Longest trip"),
        help=tr("Trips with a greater Manhattan length are dropped. 0 sets no limit."),
        default=2000,
    )
    one_station = Flag(
        "SAME_STATION",
        tr("Count trips with both ends at one station"),
        help=tr("Count them as both access and egress, as the Beijing paper does."),
        advanced=True,
    )
    check_datum = Flag(
        "CHECK_DATUM",
        tr("Stop if another datum fits far better"),
        help=tr("A wrong datum loses most matches, while the map still looks plausible."),
        default=True,
        advanced=True,
    )
    id_field = Maybe(
        Field(
            "ID_FIELD",
            tr("Stations' id field"),
            help=tr("With the entrances' station field, it assigns entrances by id."),
            advanced=True,
        )
    )
    parent_field = Maybe(
        Field(
            "ENTRANCE_ID_FIELD",
            tr("Entrances' station field"),
            help=tr("The id of each entrance's station."),
            of="ENTRANCES",
            advanced=True,
        )
    )


class BikeTrips(_TripInputs, RecordOptions):
    id, title = "biketrips", tr("Bike trips to and from stations")
    help = tr(
        "Counts the bike-share trips per day that end at each station (access) and that start "
        "there (egress), on weekdays and on weekend days.\n\n"
        "Each end goes to its nearest entrance, if that is within the radius. Ends that are given "
        "only to 0.01° are too coarse to match. Counts are means over the days and hours that the "
        "files cover, and a trip in two files counts once. Days and hours "
        "apply to the trip's start.\n\n"
        "Mobike's Beijing files: starttime, geohashed_start_loc and geohashed_end_loc, in GCJ-02. "
        "Divvy's and Citi Bike's: started_at, start_lng,start_lat and end_lng,end_lat.\n\n"
        "The report shows how the counts move with the radius, and what became of every row."
    )
    tags = tr("bike share, bicycle, scooter, trips, geohash, access, egress, first mile, Mobike")

    output = LayerOutput(
        "OUTPUT", tr("Bike trips by station"), help=tr("The stations, with their trips per day.")
    )
    report = ReportOutput()

    def run(self) -> None:
        import numpy as np

        from ....core.layers.stations import ways_in
        from ....core.records.table import Records
        from ....core.records.trip_scan import TripFormat, TripRules
        from ....core.records.trips import count_trips
        from ....core.report.maps import Basemap
        from ....core.report.trips import trips_report
        from ....core.symbology import sequential
        from ...write.output_layer import OutputLayer

        stations = self.stations
        entrances = ways_in(stations, self.entrances, self.id_field, self.parent_field)
        form = TripFormat(
            start_time=self.start_time,
            origin=self.origin,
            destination=self.destination,
            datum=self.datum,
            date_order=self.date_order,
            time_zone=self.time_zone or "",
            docks=self._dock_table(),
        )
        rules = TripRules(
            radius=self.radius,
            max_distance=self.max_distance,
            count_one_station=self.one_station,
            period=self.period(),
        )
        result = count_trips(
            Records.at(self.trips, encoding=self.encoding, number_format=self.number_format),
            form,
            stations.lonlat,
            names=stations.names,
            entrances=entrances,
            rules=rules,
            check_datum=self.check_datum,
            max_dropped=self.max_dropped,
            progress=self.progress.part(0, 0.9),
        )
        columns = result.columns()
        styles = [sequential(column) for column in columns if np.isfinite(column.values).any()]
        self.output.write(OutputLayer(columns, stations, styles))
        self.report.write(
            lambda: trips_report(
                result,
                Basemap(stations.lonlat, None, stations.names),
                settings=self.settings(),
                warnings=self.job.warnings,
                entrances=entrances,
            )
        )

    def _dock_table(self) -> DockTable | None:
        import numpy as np

        from ....core.records.bikes.docks import DockTable
        from ....core.tables.coordinates import coordinate_columns

        if (layer := self.docks) is None:
            return None
        fields = {name: layer.texts(name) for name in layer.fields.names()}
        if any(feature.hasGeometry() for feature in layer.features):
            return DockTable(layer.name, fields, layer.lonlat)
        if len(pair := coordinate_columns(list(fields))) != 2:
            raise InputError(
                tr(
                    "“{table}” has neither points nor columns such as lon and lat.",
                    table=layer.name,
                )
            )
        return DockTable(layer.name, fields, np.column_stack(list(map(layer.numbers, pair))))


TOOLS = [BikeTrips]
