"""What the tools that read record files share."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from ....core.i18n import tr
from ...framework.parameters import Choice, File, Number, Pairs, Text, number_format_option
from ...framework.tool import Group, Maybe, Tool

if TYPE_CHECKING:
    from ....core.records.period import Period

DAY_TYPES: dict[Literal["all", "weekday", "weekend"], str] = {
    "all": tr("All days"),
    "weekday": tr("Weekdays"),
    "weekend": tr("Weekend days and holidays"),
}
DATE_ORDERS: dict[Literal["auto", "dmy", "mdy", "ymd"], str] = {
    "auto": tr("As the dates show"),
    "dmy": tr("Day, month, year"),
    "mdy": tr("Month, day, year"),
    "ymd": tr("Year, month, day"),
}


class RecordFiles(File):
    def __init__(self, name: str, label: str) -> None:
        help = tr(
            "CSV or TSV (plain, zipped or gzipped), Parquet or a workbook. Give one file, a "
            "folder, or a wildcard such as data/2015-04-*.csv."
        )
        kinds = tr("Tables") + " (*.csv *.tsv *.txt *.zip *.gz *.parquet *.xlsx *.ods)"
        super().__init__(name, label, help=help, kinds=kinds)

    def read(self, tool: Tool) -> str:
        from ....core.tables.files import find_sources

        location = super().read(tool)
        for source in find_sources(location):
            tool.job.stage.protect(str(source.path))
        return location


class FileColumn(Text):
    """Text that names a column of the record files, or a ``pair`` of them.

    The tool's own dialog offers the file's columns. To models and scripts it is a plain text.
    """

    def __init__(self, name: str, label: str, *, help: str, pair: bool = False) -> None:
        super().__init__(name, label, help=help)
        self.pair = pair


class ColumnValue(Text):
    """Text that lists values of the `FileColumn` named ``column``."""

    def __init__(self, name: str, label: str, *, help: str, column: str) -> None:
        super().__init__(name, label, help=help)
        self.column = column


def encoding_option(*, advanced: bool = False) -> Text:
    return Text(
        "ENCODING",
        tr("Encoding of the files"),
        help=tr(
            "UTF-8, GBK (usual for Chinese exports), GB18030, windows-1252, UTF-16 or another."
        ),
        default="UTF-8",
        advanced=advanced,
    )


def periods_option() -> Pairs:
    return Pairs(
        "PERIODS",
        tr("Periods with fields of their own"),
        (tr("Name"), tr("Hours, such as 7-10")),
        help=tr("Each name is appended to further fields. If empty, am is 7-10 and pm is 16-19."),
    )


class RecordOptions(Tool):
    group = Group.OUTCOMES

    days = Choice(
        "DAYS", tr("Days"), DAY_TYPES, help=tr("Count only the records of this type of day.")
    )
    hours = Maybe(
        Text(
            "HOURS",
            tr("Hours, such as 7-9, 17-19"),
            help=tr(
                "Count only the records in these spans of the day. 7-9 runs up to 08:59:59; "
                "minutes (7:30-9:30) and spans over midnight (22-2) work too."
            ),
        )
    )
    periods = periods_option()
    holidays = Maybe(
        Text(
            "HOLIDAYS",
            tr("Holidays, such as 2017-05-01"),
            help=tr(
                "Dates that count as weekend days, separated by commas. Write a run of days as "
                "2017-05-28..2017-05-30."
            ),
        )
    )
    workdays = Maybe(
        Text(
            "WORKDAYS",
            tr("Working Saturdays and Sundays"),
            help=tr("Dates that count as weekdays, such as those that China swaps for holidays."),
            advanced=True,
        )
    )
    date_order = Choice(
        "DATE_ORDER",
        tr("Order of dates"),
        DATE_ORDERS,
        help=tr("Needed only where the dates leave it open, as 03/04/2019 alone does."),
        advanced=True,
    )
    number_format = number_format_option()
    time_zone = Maybe(
        Text(
            "TIME_ZONE",
            tr("The city's time zone"),
            help=tr(
                "Such as Asia/Shanghai. Needed only for times in UTC or Unix time; times without "
                "a zone are taken as the local clock."
            ),
            advanced=True,
        )
    )
    max_dropped = Number(
        "MAX_DROPPED",
        tr("Largest share of faulty rows"),
        help=tr(
            "The run stops if a larger share of the rows is unreadable or unmatched, as that "
            "usually means a wrong setting. Rows that your filters leave out do not count."
        ),
        default=0.5,
        maximum=1,
        advanced=True,
    )

    def period(self) -> Period:
        from ....core.records.period import Period

        return Period.parse(
            days=self.days,
            hours=self.hours or "",
            holidays=self.holidays or "",
            workdays=self.workdays or "",
            parts=self.periods,
        )
