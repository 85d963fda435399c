"""Which columns of an operator's table hold what."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Literal

from ...errors import InputError
from ...i18n import tr
from ...tables.calendar import holds_dates, names_time
from ...tables.cells import trimmed
from ...tables.dates import DateOrder
from ...tables.layout import Layout, split_columns
from ...tables.names import plain_name
from ...tables.totals import is_total_label
from ..table import Records
from .day_types import EVERY_DAY, days_named
from .hours import hours_in_title

MOST_COUNTS = 200
_SAMPLE = 20_000
_ROW_NUMBER = re.compile(r"|unnamed.*|_?(?:f|object|row_?)?id|index|row|no\.?|#|序号|연번")
_NO_PART = re.compile(
    r"(?:station|stop)?[ _]?n?ame|.*(?:source|file|export|updated|version|status).*"
)
_COORDINATE = re.compile(r"\d\.\d{4}")
_DIGITS = re.compile(r"[-\d.,\s]*")


@dataclass(frozen=True)
class TableFormat:
    """Columns go by name or by number from 1, several with commas between them."""

    station: str
    counts: str
    """A ``*`` in a name stands for any text."""
    date: str = ""
    day_type: str = ""
    """A column; or a type of day, such as ``weekday``, that holds for the whole table."""
    hour: str = ""
    split: str = ""
    """A column, such as the direction, whose values get fields of their own."""
    values: Literal["auto", "totals", "means"] = "auto"
    """What a row for a month or a year holds."""
    overlap: Literal["auto", "last", "sum"] = "auto"
    """What to make of files that give different counts for the same station and time."""
    day_names: Sequence[tuple[str, str]] = ()
    """The table's own words for types of day, each with the days that it stands for."""
    date_order: DateOrder = "auto"
    time_zone: str = ""


@dataclass(frozen=True)
class Count:
    column: str
    name: str
    hours: str = ""
    """Where the table has a column for each hour, the part of the title that says which."""


@dataclass(frozen=True)
class Roles:
    station: str
    counts: Sequence[Count]
    date: Sequence[str]
    date_title: str
    day_type: Sequence[str]
    days: int
    """The days that the whole table is for."""
    hour: Sequence[str]
    split: Sequence[str]
    parts: Sequence[str]
    """The other columns that tell a station's rows apart, such as line, gate and fare."""


def find_roles(records: Records, form: TableFormat) -> Roles:
    station, counts, date, day_type, hour, split = map(
        split_columns, (form.station, form.counts, form.date, form.day_type, form.hour, form.split)
    )
    if len(station) != 1 or not counts or max(map(len, (day_type, hour, split))) > 1:
        raise InputError(
            tr(
                "Give one column for the station, at least one for the counts, and at most one "
                "each for the type of day, the hour and the values to keep apart."
            )
        )
    named = [*station, *date, *hour, *split, *(name for name in counts if "*" not in name)]
    laid_out = [(source, records.layout(source, named)) for source in records.sources]
    if not (laid_out := [pair for pair in laid_out if pair[1].width]):
        raise InputError(tr("The files have no rows of data."))
    source, layout = laid_out[0]
    days = EVERY_DAY
    if day_type and plain_name(day_type[0]) not in map(plain_name, layout.header):
        is_own = not day_type[0].isdecimal() and days_named(day_type[0])
        days, day_type = (days_named(day_type[0]), []) if is_own else (days, day_type)

    def place(column: str) -> int:
        return layout.position(column, source.name)

    keys = list(map(place, [*station, *date, *day_type, *hour, *split]))
    if date and hour and place(hour[0]) in map(place, date):
        hour = []
    counted = {p: None for name in counts for p in matching(name, layout, keys) or [place(name)]}
    if len(counted) > MOST_COUNTS or counted.keys() & keys:
        raise InputError(
            tr(
                "Choose up to {most} columns of counts, none of them the station's, the date's or "
                "the hour's.",
                most=MOST_COUNTS,
            )
        )
    titles = [t or str(n) for n, t in enumerate(layout.shown_header or [""] * layout.width, 1)]
    everywhere = set.intersection(*(set(map(plain_name, own.options)) for _, own in laid_out))
    others = [
        position
        for position, option in enumerate(layout.options)
        if position not in (*keys, *counted) and plain_name(option) in everywhere
    ]
    sample = _sample(records, [layout.options[position] for position in (*keys, *others)])
    cells = dict(zip(others, sample[len(keys) :], strict=False))
    crowd = max(Counter(zip(*sample[: len(keys)], strict=True)).values(), default=1)
    header = layout.header or titles
    # Stations share their days, so "week total" with a number of its own for each is a count.
    cells = {
        p: own
        for p, own in cells.items()
        if not names_time(header[p]) or len(set(own)) <= 4 * crowd or holds_dates(set(own))
    }
    return Roles(
        station[0],
        _counts([(layout.options[p], titles[p]) for p in counted], may_be_wide=not hour),
        date,
        " ".join(titles[place(column)] for column in date),
        day_type,
        days,
        hour,
        split,
        [
            layout.options[p]
            for p, own in cells.items()
            if _is_part(header[p], sample[0], own, crowd)
            or (not date and (names_time(header[p]) or holds_dates(set(own))))
        ],
    )


def matching(pattern: str, layout: Layout, taken: Sequence[int]) -> list[int]:
    wild = plain_name(pattern).replace("[", "[[]")
    titles = enumerate(map(plain_name, layout.header)) if "*" in pattern else ()
    return [n for n, title in titles if title and n not in taken and fnmatchcase(title, wild)]


def _counts(columns: Sequence[tuple[str, str]], *, may_be_wide: bool) -> list[Count]:
    parted = [hours_in_title(title) for _, title in columns]
    if may_be_wide and len({hours for hours, _ in parted} - {""}) > 1:
        return [
            Count(column, rest or "riders", hours)
            for (column, _), (hours, rest) in zip(columns, parted, strict=True)
            if hours
        ]
    names = [f"count_{title}" if title.isdecimal() else title for _, title in columns]
    # Columns of one name, as for several types of day, are not parts of one count.
    return [
        Count(column, f"{name}_{column}" if names.count(name) > 1 else name)
        for (column, _), name in zip(columns, names, strict=True)
    ]


def _sample(records: Records, columns: Sequence[str]) -> list[list[str]]:
    with closing(records.scan(columns, lambda batch: batch, Counter())) as batches:
        return [trimmed(column[:_SAMPLE]).to_pylist() for column in next(batches, ())] or [[]]


def _is_part(title: str, stations: Sequence[str], cells: Sequence[str], crowd: int) -> bool:
    """Not a row number, a position, a source or another count: those may differ in copies.

    A station has about as many gates as it has rows at one time, its `crowd`; it has far more
    different counts.
    """
    values = set(cells)
    if _NO_PART.fullmatch(plain_name(title)):
        return False
    are_numbers = sum(bool(_DIGITS.fullmatch(value)) for value in values) > 0.9 * len(values)
    if are_numbers and not title:
        return False
    if _ROW_NUMBER.fullmatch(plain_name(title)) and len(values) == len(cells):
        return False
    if holds_dates(values) or (cells and all(map(_COORDINATE.search, cells[:20]))):
        return False
    most = max(
        Counter(name for name, _ in set(zip(stations, cells, strict=True))).values(), default=0
    )
    return most <= 2 * crowd or not are_numbers


def refuse_summed_days(title: str, values: Sequence[str], *, is_daily: bool) -> None:
    """Rows are added up over every column that is not chosen, which is wrong for days."""
    values = [value for value in values if value and not is_total_label(value)] or ["?"]
    is_spelt = min(map(len, values)) > 1 or "day" in plain_name(title)
    if is_spelt and len(values) < 20 and all(map(days_named, values)):
        raise InputError(
            tr(
                "“{column}” holds types of day, which must not be added up. Choose it as the type "
                "of day (DAY_TYPE).",
                column=title,
            )
        )
    if not is_daily and (names_time(title) or holds_dates(values)):
        raise InputError(
            tr(
                "“{column}” holds days or months, which must not be added up. Choose it as the "
                "date (DATE).",
                column=title,
            )
        )
