"""Columns of times as agencies and spreadsheets write them, read as the local clock's seconds."""

from __future__ import annotations

import re
import threading
from collections import Counter
from collections.abc import Sequence
from contextlib import closing, suppress
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa

from ..arrays import Floats
from ..errors import InputError
from ..i18n import tr
from ..progress import SILENT, Progress
from ..tables.cells import categories, flags, lengths, texts, trimmed
from ..tables.dates import EPOCH, SPREADSHEET_EPOCH, DateOrder, parse_date, proven_order, year_last
from ..tables.privacy import shape
from .numbers import decimals
from .spelling import Written, split_times
from .table import Columns, Records

DAY = 86_400
_EARLIEST, _LATEST = 10.0 * 365 * DAY, 130.0 * 365 * DAY
"""1980 to 2099. Outside lie the zero dates that databases write for "unknown"."""


class Clock:
    """Reads one column of dates with times, or a column of each. Safe on several threads.

    Times are taken as written. Only those in UTC need the `zone`, to find the local day and hour.
    """

    def __init__(
        self,
        records: Records,
        columns: Sequence[str],
        *,
        order: DateOrder = "auto",
        zone: str = "",
        progress: Progress = SILENT,
    ) -> None:
        if len(columns) not in (1, 2):
            raise InputError(tr("Give one column for the time, or two as date,time."))
        self._records, self._columns, self._progress = records, columns, progress
        self._given_order = self._order = order
        self._zone = _known_zone(zone.strip())
        self._lock = threading.Lock()
        self._unreadable = ""

    def seconds(self, columns: Columns) -> Floats:
        """Whole seconds since 1970 on the local clock; NaN where the time is unreadable."""
        if len(columns) == 2:
            seconds = self._local_clock(self.days(columns[0]), _time_of_day(columns[1]))
        elif pa.types.is_timestamp(columns[0].type):
            seconds = self._from_timestamps(columns[0])
        else:
            seconds = self._from_text(trimmed(columns[0]))
        readable = (seconds >= _EARLIEST) & (seconds < _LATEST)
        if not self._unreadable and not readable.all():
            row = int(readable.argmin())
            cells = (texts(column[row : row + 1])[0].as_py() for column in columns)
            self._unreadable = shape(" ".join(cells))
        return np.where(readable, seconds, np.nan)

    def days(self, column: pa.Array) -> Floats:
        """Days since 1970 of dates as they are written, with or without a time; else NaN."""
        distinct, rows = categories(column)
        return np.asarray(self._days(split_times(distinct, dated=True).dates)[rows])

    def advice(self) -> str:
        return tr(
            "The time must hold a date and a time of day, such as 2015-04-01 07:51:08; give two "
            "columns as date,time. With 9 for a digit and x for a letter, it looks like “{shape}”.",
            shape=self._unreadable,
        )

    def _from_timestamps(self, column: pa.Array) -> Floats:
        seconds, zone = _whole_seconds(column), column.type.tz
        if zone is None:
            return seconds
        return self._local(seconds, "" if zone in ("UTC", "Etc/UTC", "+00:00") else zone)

    def _from_text(self, column: pa.Array) -> Floats:
        # Anything shorter than 2015-04-01 07:51 would be a bare date, taken for midnight.
        if lengths(column).min() >= 16:
            with suppress(pa.ArrowInvalid):
                return self._from_timestamps(column.cast(pa.timestamp("us")))
        written = split_times(column, dated=True)
        # A few numbers among written times are damage, not another format.
        if np.isnan(written.seconds).all():
            return self._from_numbers(decimals(column))
        return self._local_clock(self._days(written.dates), written)

    def _from_numbers(self, values: Floats) -> Floats:
        """Spreadsheet days, or Unix seconds or milliseconds."""
        serial = (values > 30_000) & (values < 70_000) & (values % 1 > 0).any()
        seconds = np.where(serial, np.round((values - SPREADSHEET_EPOCH) * DAY), np.nan)
        unix = np.floor(np.where(values > 1e12, values / 1000, values))
        if (universal := (unix > 1e9) & (unix < 2.5e9)).any():
            seconds[universal] = self._local(unix[universal])
        return seconds

    def _days(self, dates: pa.Array) -> Floats:
        distinct, rows = categories(dates)
        return np.array([self._day(text) for text in distinct.to_pylist()], dtype=float)[rows]

    def _local_clock(self, days: Floats, times: Written) -> Floats:
        seconds, offsets = days * DAY + times.seconds, times.offsets
        if offsets is not None:
            convert = np.isfinite(seconds + offsets) if self._zone else offsets == 0
            if convert.any():
                seconds[convert] = self._local((seconds - offsets)[convert])
        return seconds

    def _local(self, universal: Floats, file_zone: str = "") -> Floats:
        import pandas as pd

        if not (zone := self._zone or file_zone):
            raise InputError(
                tr(
                    "The times are in UTC, or are plain numbers, so the local day and hour are "
                    "unknown. Check the time column, and set the time zone (TIME_ZONE), such as "
                    "Asia/Shanghai; or UTC to take the times as they are."
                )
            )
        instants = np.nan_to_num(universal).clip(0, _LATEST + DAY).astype("datetime64[s]")
        local = pd.DatetimeIndex(instants, tz="UTC").tz_convert(zone).tz_localize(None)
        return np.asarray(local.to_numpy().astype("datetime64[s]").astype(np.float64))

    def _day(self, text: str) -> float:
        order = self._given_order
        if order == "auto" and (match := year_last(text)):
            order = self._order_of(match)
        day = parse_date(text, order)
        return np.nan if day is None else (day - EPOCH).days

    def _order_of(self, match: re.Match[str]) -> DateOrder:
        proven, has_year, is_dotted = proven_order(match[0]), len(match[4]) == 4, match[2] == "."
        if has_year and proven != "mdy" and (is_dotted or int(match[1]) == int(match[3])):
            return "dmy"
        with self._lock:
            if self._order == "auto" and has_year and not is_dotted:
                self._order = self._search_order()
        if self._order == "auto" or proven not in ("auto", self._order):
            raise InputError(
                tr(
                    "The order of day and month is ambiguous in dates such as {date}. Set the "
                    "order of dates (DATE_ORDER).",
                    date=match[0],
                )
            )
        return self._order

    def _search_order(self) -> DateOrder:
        """Read on, through all the files if need be, to a date with a day above 12."""

        def dates(columns: Columns) -> list[str]:
            return list(split_times(texts(columns[0]), dated=True).dates.unique().to_pylist())

        scan = self._records.scan(self._columns, dates, Counter(), progress=self._progress.quiet())
        with closing(scan):
            orders = (proven_order(text) for batch in scan for text in batch)
            return next((order for order in orders if order != "auto"), "auto")


def _whole_seconds(column: pa.Array) -> Floats:
    """Of timestamps or durations."""
    ticks = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}[column.type.unit]
    seconds = (column.cast(pa.int64()).fill_null(0).to_numpy() // ticks).astype(np.float64)
    return np.where(flags(column.is_valid()), seconds, np.nan) if column.null_count else seconds


def _time_of_day(column: pa.Array) -> Written:
    if pa.types.is_duration(column.type):
        return Written(column[:0], _whole_seconds(column), None)
    return split_times(column, dated=False)


def _known_zone(zone: str) -> str:
    try:
        return zone and ZoneInfo(zone).key
    except (KeyError, ValueError, OSError):
        raise InputError(
            tr("“{zone}” is no time zone. Give one such as Asia/Shanghai or UTC.", zone=zone)
        ) from None
