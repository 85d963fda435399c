"""Rows of totals, which spreadsheets put among the stations or years that they add up."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..arrays import Bools
from ..errors import InputError
from ..i18n import listing, tr
from ..progress import SILENT, Progress
from .names import plain_name
from .numbers import parse_numbers

Cells: TypeAlias = Sequence[Any] | NDArray[Any]

_WORDS = (
    "totale?s?|totaal|totalt|subtotal|sum|summe|average|mean|(?:ins)?gesamt|итого|всего|합계|소계"
)
_OF_WHAT = (
    r"all|of|for|the|system\w*|network|general|geral|général|lines?|stations?|gates?|rail|metro"
    r"|riders(?:hip)?|entries|exits|boardings|passengers|trips|day|daily|week|month|year|\d+|\w"
)
_CHINESE = "[合总總小共] ?[计計]|总和|平均值?"
_LABEL = re.compile(
    rf"\W*(?:{_WORDS})\W*(?:\(.*\)|\d{{4}}\W+\d{{4}})?|.*\b(?:sub)?totals?\W*"
    rf"|totals?(?:\W+(?:{_OF_WHAT}))+\W*|totals?\b.*\blines?\b.*|.*(?:{_CHINESE})\W*(?:\(.*\))?"
)
_NAME_OR_LABEL = re.compile(r"totals?\b.*")
"""Total Brooklyn is a total, and Total Park a station: only the numbers can tell."""
_HINTS = ("tota", "sum", "average", "mean", "gesamt", "того", "всего", "계", "计", "計", "和", "均")
"""Every label holds one of these, which are far quicker to look for."""
_LONGEST_LABEL = 60


def is_total_label(text: str) -> bool:
    return len(text) <= _LONGEST_LABEL and bool(_LABEL.fullmatch(plain_name(text)))


def total_rows(
    columns: Sequence[Cells], placed: Bools, table: str, progress: Progress = SILENT
) -> Bools:
    """Which rows are totals or averages of others. The log names them.

    Such a row is the last, and holds its columns' sums; or it is not `placed` on the map and has
    a label such as "Total", as its first cell or among names or years. A label that a quarter
    of the rows have is a category.
    """
    totals = np.zeros(len(placed), dtype=bool)
    last = next((row for row in range(len(placed))[::-1] if _numbered(columns, row)), 0)
    doubtful = np.flatnonzero(~placed | (np.arange(len(placed)) == last)).tolist()
    labels: dict[int, str] = {}
    for index, column in enumerate(columns):
        found = _labelled(column, doubtful)
        if not found or len(found) > max(min(2, len(column) / 2), len(column) / 4):
            continue
        labels |= found
        texts = list(map(_text, column))
        keys = max(len(set(texts)), sum(text[:1].isdigit() for text in texts))
        for row in found:
            is_first = not any(_text(other[row]) for other in columns[:index])
            is_label = is_total_label(found[row]) or _sums_a_run(columns, row, totals)
            is_key = 2 * keys > len(column) and not _has_own_name(columns[:index], row)
            totals[row] |= not placed[row] and is_label and (is_first or is_key)
    if last > 2 and not totals[last]:
        totals[last] = _adds_up(columns, last, ~totals[:last], is_labelled=last in labels)
    if totals.any():
        rows = np.flatnonzero(totals).tolist()
        progress.warn(
            tr(
                "These rows of “{table}” are totals of other rows, and are left out: {rows}.",
                table=table,
                rows=listing(f"{r + 1} ({labels[r]})" if r in labels else r + 1 for r in rows),
            )
        )
    return totals


def _labelled(column: Cells, rows: Sequence[int]) -> dict[int, str]:
    if isinstance(column, np.ndarray) and column.dtype != object:
        return {}
    texts = [cell if type(cell) is str else "" for cell in map(column.__getitem__, rows)]
    everything = "\n".join(texts).casefold()
    hints = [hint for hint in _HINTS if hint in everything]
    likely = {text for hint in hints for text in texts if hint in text.casefold()}
    labels = {t for t in likely if is_total_label(t) or _NAME_OR_LABEL.fullmatch(plain_name(t))}
    pairs = zip(rows, texts, strict=True) if labels else ()
    return {row: text for row, text in pairs if text in labels}


def _has_own_name(columns: Sequence[Cells], row: int) -> bool:
    """As Summerston has, before its code SUM."""
    named = (list(map(_text, column)) for column in columns if _text(column[row])[:1].isalpha())
    return any(2 * len(set(texts)) > len(texts) and texts.count(texts[row]) == 1 for texts in named)


def _sums_a_run(columns: Sequence[Cells], row: int, totals: Bools) -> bool:
    """Whether a number in the row is the sum of three or more rows right above or below it."""
    for column in _numbered(columns, row):
        try:
            values = np.nan_to_num(parse_numbers(map(_text, column), "")) * ~totals
        except InputError:
            continue
        for run in (values[:row][::-1], values[row + 1 :]):
            if (abs(np.cumsum(run[run != 0])[2:] - values[row]) < 1e-6 * values[row]).any():
                return True
    return False


def _adds_up(columns: Sequence[Cells], last: int, counted: Bools, *, is_labelled: bool) -> bool:
    """Without a label, it takes two sums and a cell that is blank only here, such as the name."""
    is_nameless = any(not _text(c[last]) and _text(c[last - 1]) and _text(c[0]) for c in columns)
    sums = 0
    for column in _numbered(columns, last) if is_labelled or is_nameless else ():
        try:
            values = parse_numbers(map(_text, column[: last + 1]), "")
        except InputError:
            continue
        above = values[:-1][counted & np.isfinite(values[:-1])]
        if np.count_nonzero(above) > 2 and abs(above.sum() - values[-1]) < 1e-4 * values[-1]:
            sums += 1
    return sums >= (1 if is_labelled else 2)


def _numbered(columns: Sequence[Cells], row: int) -> list[Cells]:
    return [column for column in columns if _text(column[row])[:1].isdigit()]


def _text(cell: object) -> str:
    is_plain = isinstance(cell, str | int | float | np.number) and cell == cell
    return str(cell).strip() if is_plain else ""
