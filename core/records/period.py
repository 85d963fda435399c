"""Which days count as weekdays, and which days and hours are studied."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Literal, TypeAlias

import numpy as np

from ..arrays import Bools, Column, Ints
from ..errors import InputError
from ..i18n import listing, tr
from ..tables.dates import EPOCH, parse_date
from ..tables.names import plain_name
from .times import DAY

DayType: TypeAlias = Literal["all", "weekday", "weekend"]
Spans: TypeAlias = tuple[tuple[int, int], ...]
"""Minutes after midnight, from the first up to but not including the second."""

MINUTES, MOST_PARTS = 24 * 60, 48

_SPAN = re.compile(r"(\d\d?)(?::([0-5]\d))?\s*(?:[-–—~]|to)\s*(\d\d?)(?::([0-5]\d))?")
_LONGEST_HOLIDAY = 366


@dataclass(frozen=True)
class DayPart:
    """Named hours, such as the morning peak, that get fields of their own."""

    name: str
    hours: Spans

    @property
    def label(self) -> str:
        return listing(_clock_spans(self.hours))

    @property
    def minutes(self) -> Bools:
        """Which of the day's 1,440 minutes it holds."""
        return _minutes(self.hours)

    def contains(self, seconds: Ints) -> Bools:
        return np.asarray(self.minutes[seconds % DAY // 60])

    def of(self, column: Column) -> Column:
        """The column under the name and label that say it is for these hours."""
        label = listing([column.label or column.name, self.label])
        return replace(column, name=f"{column.name}_{self.name}", label=label)


PEAKS = DayPart("am", ((7 * 60, 10 * 60),)), DayPart("pm", ((16 * 60, 19 * 60),))


def day_parts(pairs: Sequence[tuple[str, str]]) -> tuple[DayPart, ...]:
    """From pairs such as ``("am", "7-10")``; the `PEAKS` if there are none.

    Rows that share a name are one part, so that ``peak`` can hold both rush hours.
    """
    spans: dict[str, Spans] = {}
    for name, hours in pairs:
        key = re.sub(r"\W+", "_", plain_name(name)).strip("_")
        if not key or not _items(hours):
            raise InputError(
                tr("Each period (PERIODS) needs a name and its hours, such as am and 7-10.")
            )
        spans[key] = (*spans.get(key, ()), *map(_span, _items(hours)))
    if len(spans) > MOST_PARTS:
        raise InputError(tr("Give at most {most} periods (PERIODS).", most=MOST_PARTS))
    return tuple(DayPart(*item) for item in spans.items()) or PEAKS


@dataclass(frozen=True)
class Period:
    days: DayType = "all"
    hours: Spans = ()
    """None for all."""
    holidays: frozenset[date] = frozenset()
    """Count as weekend days."""
    workdays: frozenset[date] = frozenset()
    """Saturdays and Sundays that count as weekdays, as those do that China swaps for holidays."""
    parts: tuple[DayPart, ...] = ()

    @classmethod
    def parse(
        cls,
        *,
        days: DayType = "all",
        hours: str = "",
        holidays: str = "",
        workdays: str = "",
        parts: Sequence[tuple[str, str]] = (),
    ) -> Period:
        """From texts such as ``7-9, 17:30-19:30`` and ``2017-05-01, 2017-05-28..2017-05-30``.

        Without `hours`, the `parts` are the peaks by default.
        """
        spans = tuple(map(_span, _items(hours)))
        named = day_parts(parts) if parts or not spans else ()
        period = cls(days, spans, _dates(holidays), _dates(workdays), named)
        if both := period.holidays & period.workdays:
            raise InputError(
                tr(
                    "These are both holidays and working days: {dates}.",
                    dates=listing(sorted(both)),
                )
            )
        return period

    @property
    def minutes(self) -> Bools:
        return _minutes(self.hours or ((0, MINUTES),))

    def is_weekend(self, days: Ints) -> Bools:
        """For days counted from 1970, which began on a Thursday."""
        if not len(days):
            return np.zeros(0, dtype=bool)
        first = days.min()
        calendar = np.arange(first, days.max() + 1)
        weekend = (calendar + 3) % 7 >= 5
        for dates, value in ((self.holidays, True), (self.workdays, False)):
            weekend[np.isin(calendar, [(day - EPOCH).days for day in dates])] = value
        return np.asarray(weekend[days - first])

    def has_day(self, days: Ints) -> Bools:
        return np.asarray(
            (self.is_weekend(days) == (self.days == "weekend")) | (self.days == "all")
        )

    def contains(self, seconds: Ints) -> Bools:
        inside = np.ones(len(seconds), dtype=bool)
        if self.days != "all":
            inside &= self.has_day(seconds // DAY)
        if self.hours:
            inside &= self.minutes[seconds % DAY // 60]
        return inside

    def describe(self) -> str:
        days = {"all": tr("all days"), "weekday": tr("weekdays"), "weekend": tr("weekend days")}
        return listing([days[self.days], *(_clock_spans(self.hours) or [tr("all hours")])])


def _minutes(hours: Spans) -> Bools:
    minutes = np.zeros(2 * MINUTES, dtype=bool)
    for start, end in hours:
        minutes[start : end if end > start else end + MINUTES] = True
    return np.asarray(minutes.reshape(2, -1).any(axis=0))


def _clock_spans(hours: Spans) -> list[str]:
    return ["–".join(f"{m // 60:02}:{m % 60:02}" for m in span) for span in hours]


def _items(text: str) -> list[str]:
    items = re.split(r"[,;、\n]|(?<=\d)\s+(?=\d)", unicodedata.normalize("NFKC", text))
    return [item.strip() for item in items if item.strip()]


def _span(text: str) -> tuple[int, int]:
    match = _SPAN.fullmatch(text)
    start, end = (int(match[n]) * 60 + int(match[n + 1] or 0) if match else 0 for n in (1, 3))
    if start in (end, end + 24 * 60) or max(start, end) > 24 * 60:
        raise InputError(
            tr("“{text}” is no span of hours. Write spans as 7-9, 17:30-19:30.", text=text)
        )
    return start, end


def _dates(text: str) -> frozenset[date]:
    dates: set[date] = set()
    for item in _items(text):
        ends = [
            parse_date(end) if re.match(r"\s*(19|20)\d\d\D?\d", end) else None
            for end in re.split(r"\.\.+|~", item, maxsplit=1)
        ]
        first, last = ends[0], ends[-1]
        if not (first and last and 0 <= (last - first).days <= _LONGEST_HOLIDAY):
            raise InputError(
                tr(
                    "“{text}” is no date. Write dates as 2017-05-01, 2017-05-28..2017-05-30.",
                    text=item,
                )
            )
        dates.update(first + timedelta(days) for days in range((last - first).days + 1))
    return frozenset(dates)
