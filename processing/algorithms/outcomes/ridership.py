"""Mean riders a day at each station, from the operator's own table."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from ....core.i18n import tr
from ...framework.fields import Field
from ...framework.inputs import Places
from ...framework.outputs import LayerOutput, ReportOutput
from ...framework.parameters import Choice, Pairs, Text, number_format_option
from ...framework.tool import Group, Maybe, Tool
from .base import FileColumn, RecordFiles, RecordOptions, encoding_option, periods_option

if TYPE_CHECKING:
    from ....core.report.document import Report

_VALUES: dict[Literal["auto", "totals", "means"], str] = {
    "auto": tr("As the table shows"),
    "totals": tr("Totals"),
    "means": tr("Means per day"),
}
_OVERLAP: dict[Literal["auto", "last", "sum"], str] = {
    "auto": tr("The last file corrects a few rows; otherwise stop"),
    "last": tr("The last file replaces the others"),
    "sum": tr("The files add up"),
}


class FileColumns(FileColumn):
    """Text that names any number of columns."""


class Ridership(Tool):
    id, title, group = "ridership", tr("Ridership from the operator's table"), Group.OUTCOMES
    tags = tr(
        "ridership, entries, exits, boardings, counts, turnstile, gates, weekday, peak, pivot"
    )
    help = tr(
        "Gives each station its mean riders per weekday and weekend day, and in the peaks, from a "
        "table by day or month, line, gate, type of day, hour or direction.\n\n"
        "A station's lines and gates are added up, and its days averaged. Closures and part-months "
        "stay out of the mean. Repeated rows, overlapping files and rows of totals count once.\n\n"
        "A station without counts gets NULL, never 0. The report says what became of every row."
    )

    stations = Places("INPUT", tr("Stations"), help=tr("Metro stations, as points or units."))
    name_field = Field(
        "NAME_FIELD",
        tr("Field with the stations' names"),
        help=tr("The names, or the ids, by which the table knows the stations."),
        suggest="name",
    )
    table = RecordFiles("TABLE", tr("Ridership table"))
    encoding = encoding_option()
    station = FileColumn("STATION", tr("Station column"), help=tr("By name, or by number from 1."))
    counts = FileColumns(
        "COUNTS",
        tr("Columns of counts"),
        help=tr("Such as entries,exits. A * stands for any text, as for one column an hour."),
    )
    date = Maybe(
        FileColumns(
            "DATE",
            tr("Date column"),
            help=tr("Days, months or years, with or without a time; or several, as year,month."),
        )
    )
    day_type = Maybe(
        FileColumn(
            "DAY_TYPE",
            tr("Column with the type of day"),
            help=tr("Such as Weekday, Mon-Thu or SAT. If all rows are weekdays, type weekday."),
        )
    )
    hour = Maybe(
        FileColumn(
            "HOUR",
            tr("Hour column"),
            help=tr(
                "The start of each row's time, such as 7 or 07:15; or a name, such as AM Peak."
            ),
        )
    )
    split = Maybe(
        FileColumn(
            "SPLIT",
            tr("Column to keep apart, such as the direction"),
            help=tr("Each of its values gets fields of its own. All other columns are added up."),
        )
    )
    first_day = Maybe(
        Text("FROM", tr("First day or month"), help=tr("Such as 2019-10-01, 2019-10 or 2019."))
    )
    last_day = Maybe(Text("TO", tr("Last day or month"), help=tr("It is counted too.")))
    holidays = RecordOptions.holidays
    periods = periods_option()
    aliases = Pairs(
        "ALIASES",
        tr("Station aliases"),
        (tr("Name in the table"), tr("Name in the layer")),
        help=tr("For names that differ, such as renamed stations. The log suggests some."),
    )
    values = Choice(
        "VALUES",
        tr("Rows for months or years hold"),
        _VALUES,
        help=tr("Needed only where neither the column's name nor its numbers show it."),
        advanced=True,
    )
    overlap = Choice(
        "OVERLAP",
        tr("Files that differ on the same station and time"),
        _OVERLAP,
        help=tr("Files go in the order of their names."),
        advanced=True,
    )
    day_names = Pairs(
        "DAY_NAMES",
        tr("The table's own types of day"),
        (tr("In the table"), tr("Days, such as Mon-Fri")),
        help=tr("For codes and words that are not recognised."),
        advanced=True,
    )
    workdays = RecordOptions.workdays
    date_order = RecordOptions.date_order
    time_zone = RecordOptions.time_zone
    number_format = number_format_option()
    max_dropped = RecordOptions.max_dropped
    output = LayerOutput("OUTPUT", tr("Ridership"), help=tr("The stations, with means per day."))
    report = ReportOutput()

    def run(self) -> None:
        import numpy as np

        from ....core.records.period import Period
        from ....core.records.ridership.columns import TableFormat
        from ....core.records.ridership.counting import count_ridership
        from ....core.records.ridership.slots import Window
        from ....core.records.table import Records
        from ....core.stations.matching import StationFinder
        from ....core.symbology import sequential
        from ...write.output_layer import OutputLayer

        form = TableFormat(
            station=self.station,
            counts=self.counts,
            date=self.date or "",
            day_type=self.day_type or "",
            hour=self.hour or "",
            split=self.split or "",
            values=self.values,
            overlap=self.overlap,
            day_names=self.day_names,
            date_order=self.date_order,
            time_zone=self.time_zone or "",
        )
        stations = self.stations
        result = count_ridership(
            Records.at(self.table, encoding=self.encoding, number_format=self.number_format),
            form,
            StationFinder(stations.texts(self.name_field), stations.lonlat, self.aliases),
            period=Period.parse(
                holidays=self.holidays or "", workdays=self.workdays or "", parts=self.periods
            ),
            window=Window.parse(self.first_day or "", self.last_day or ""),
            max_dropped=self.max_dropped,
            progress=self.progress.part(0, 0.9),
        )
        columns = result.columns()
        mapped = [column for column in columns if np.isfinite(column.values).any()][:12]
        self.output.write(OutputLayer(columns, stations, [sequential(c) for c in mapped]))

        def report() -> Report:
            from ....core.report.maps import Basemap
            from ....core.report.ridership import ridership_report

            return ridership_report(
                result,
                stations.names if stations.name_field else result.names,
                Basemap(stations.lonlat, None, names=stations.names),
                settings=self.settings(),
                warnings=self.job.warnings,
            )

        self.report.write(report)


TOOLS = [Ridership]
