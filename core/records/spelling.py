"""Where the date, the time of day and the zone stand in a column of texts.

Each distinct shape, such as ``9/99/9999 9:99 PM``, is matched once. The rows' digits are then
picked from the places that their shape gives.
"""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..arrays import Floats
from ..tables.cells import characters, prefixes, shapes, trimmed

_LONGEST = 100
_DATE_THEN_TIME = re.compile(
    r"(.*?)(?:(?:[\s,:_日]+|T|\b)((?:[上下]午\s*)?\d\d?:.*))?", re.A | re.S
)
_COMPACT_MOMENT = re.compile(r"(\d{8})[ T]?(\d{6}Z?)")
_ZONE = r"\s*(?:(?P<utc>Z|UTC|GMT)|(?P<sign>[-+])(?P<zone_hour>\d\d)(?::?(?P<zone_minute>\d\d))?)?"
_TIME = re.compile(
    r"(?P<before>上午|下午)?\s*(?P<hour>\d\d?):(?P<minute>\d\d?)"
    r"(?::(?P<second>\d\d?)(?:[.,]\d+)?)?\s*(?P<after>[ap]\.?m\.?)?" + _ZONE,
    re.I | re.A,
)
_COMPACT_TIME = re.compile(r"(?P<hour>\d\d?)(?P<minute>\d\d)(?P<second>\d\d)" + _ZONE, re.A)
_NUMBERS = "hour", "minute", "second", "zone_hour", "zone_minute"
_NONE = -1


class Written(NamedTuple):
    dates: pa.Array
    seconds: Floats
    """After midnight, so that 24:10 is in the next day; NaN where there is no time of day."""
    offsets: Floats | None
    """Seconds ahead of UTC, where stated; None if no row states one."""


class _Plan(NamedTuple):
    """Places are bytes from the start of the text."""

    date_end: int
    places: tuple[int, ...] = (_NONE,) * 2 * len(_NUMBERS)
    """Of the tens and the ones of each of `_NUMBERS`."""
    noon: int = _NONE
    """Hours to add on a 12-hour clock."""
    zone: int = 0
    """The sign of a stated offset."""


def split_times(column: pa.Array, *, dated: bool) -> Written:
    """Texts that start with a date if they are `dated`, and otherwise hold a time of day alone."""
    column = trimmed(column)
    found, rows = shapes(column)
    if not all(unicodedata.is_normalized("NFKC", shape) for shape in found):
        column = trimmed(pc.utf8_normalize(column, "NFKC"))
        found, rows = shapes(column)
    plans = [_plan(shape[:_LONGEST], dated) for shape in found]
    stored, edges = characters(column)
    digits = np.append(stored - np.uint8(ord("0")), np.uint8(0))

    def by_row(values: list[int]) -> NDArray[np.int32]:
        table = np.array(values, dtype=np.int32)
        return table[:1] if len(set(values)) == 1 else table[rows]

    def digit(index: int) -> NDArray[np.int32]:
        place = by_row([plan.places[index] for plan in plans])
        if (place == _NONE).all():
            return np.zeros(1, dtype=np.int32)
        if len(plans) == 1:
            return digits[int(place[0]) : -1 : edges[1]].astype(np.int32)
        return np.asarray(digits.take(edges[:-1] + place) * (place != _NONE), dtype=np.int32)

    hour, minute, second, zone_hour, zone_minute = (
        10 * digit(2 * n) + digit(2 * n + 1) for n in range(len(_NUMBERS))
    )
    noon, zone = by_row([plan.noon for plan in plans]), by_row([plan.zone for plan in plans])
    valid = by_row([plan.places[1] != _NONE for plan in plans]) & (minute < 60) & (second < 60)
    valid = valid & (zone_hour < 20) & (zone_minute < 60)
    valid = valid & (hour <= np.where(noon == _NONE, 47, np.maximum(12, 11 + noon)))
    if (noon != _NONE).any():
        hour = np.where(noon == _NONE, hour, hour % 12 + noon)
    everywhere = np.zeros(len(column))
    seconds = np.where(valid, hour * 3600 + minute * 60 + second, np.nan) + everywhere
    ahead = np.where(zone, zone * (zone_hour * 3600 + zone_minute * 60), np.nan)
    dates = prefixes(column, by_row([p.date_end for p in plans])) if dated else column[:0]
    return Written(dates, seconds, ahead + everywhere if zone.any() else None)


@lru_cache(maxsize=4096)
def _plan(shape: str, dated: bool) -> _Plan:
    def place(index: int) -> int:
        return len(shape[:index].encode())

    date_end = start = 0
    if dated and (parts := _COMPACT_MOMENT.fullmatch(shape) or _DATE_THEN_TIME.fullmatch(shape)):
        date_end, start = place(parts.end(1)), parts.start(2)
    match = start >= 0 and (_TIME.fullmatch(shape, start) or _COMPACT_TIME.fullmatch(shape, start))
    if not match:
        return _Plan(date_end)
    places: list[int] = []
    for first, end in map(match.span, _NUMBERS):
        places += place(first) if end - first == 2 else _NONE, place(end - 1) if end > 0 else _NONE
    half = match.groupdict().get("before") or match.groupdict().get("after") or ""
    noon = {"": _NONE, "a": 0, "上": 0}.get(half[:1].lower(), 12)
    zone = -1 if match["sign"] == "-" else int(bool(match["sign"] or match["utc"]))
    return _Plan(date_end, tuple(places), noon, zone)
