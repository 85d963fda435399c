"""A time field as numbers that put the rows in order, an even step apart."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from datetime import date

import numpy as np

from ..arrays import Floats
from ..progress import SILENT, Progress
from ..tables.calendar import TIME_OF_DAY, parse_span
from ..tables.dates import DateOrder, parse_date, to_date
from ..tables.numbers import parse_numbers

_NUMBER = re.compile(r"[+-]?\d+([.,]\d*)?")
_YEAR = re.compile(r"(?<!\d)[12]\d{3}(?!\d)")
_COMPACT = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])([0-3]\d)?")
_DOTTED_MONTH = re.compile(r"\d{4}\.(0[1-9]|1[0-2]?)")
_NUMBERED_QUARTER = re.compile(r"(19|20)\d\d[-./]?[1-4]")


def read_times(texts: Sequence[str | None], field: str, progress: Progress = SILENT) -> Floats:
    """Quarters, months and dates in years; else numbers as they are, or the year in the text."""
    cells = [(text or "").strip() for text in texts]
    timed = {cell for cell in cells if re.search(r"\d", cell)}
    if all(map(_NUMBERED_QUARTER.fullmatch, timed)) and len({cell[-1] for cell in timed}) == 4:
        cells = [f"{cell[:4]}Q{cell[-1]}" if cell in timed else cell for cell in cells]
        timed = set(filter(_YEAR.search, cells))
    elif all(map(_DOTTED_MONTH.fullmatch, timed)) and any(cell.endswith(".01") for cell in timed):
        # Stored as a number, October loses its last digit.
        cells = [f"{cell}0" if cell.endswith(".1") else cell for cell in cells]
        timed = {cell for cell in cells if _DOTTED_MONTH.fullmatch(cell)}
    elif not all(map(_COMPACT.fullmatch, timed)):
        timed = {cell for cell in timed if _YEAR.search(cell) or parse_span(cell)}
        if all(map(_NUMBER.fullmatch, timed)):
            return parse_numbers(cells, field, progress)
    orders: tuple[DateOrder, ...] = "dmy", "mdy"
    readings = [{cell: _in_years(cell, order) for cell in timed} for order in orders]
    if whole := [years for years in readings if not np.isnan([*years.values()]).any()]:
        years = min(whole, key=lambda years: _longest_step(years.values()))
    else:
        years = {cell: float(found[0]) for cell in timed if (found := _YEAR.search(cell))}
    return np.array([years.get(cell, np.nan) for cell in cells])


def _in_years(text: str, order: DateOrder) -> float:
    span = parse_span(text)
    day = to_date(span[0]) if span else parse_date(TIME_OF_DAY.sub("", text), order)
    return day.year + (day - date(day.year, 1, 1)).days / 365.25 if day else np.nan


def _longest_step(times: Iterable[float]) -> float:
    """Firsts of the month, read in the wrong order, would crowd into each January."""
    return float(np.diff(sorted(times)).max(initial=0))
