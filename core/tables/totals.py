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

_WORDS = "totale?|subtotal|sum|summe|average|mean|(?:ins)?gesamt|итого|합계"
_CHINESE = "[合总總小共] ?[计計]|总和|平均值?"
_LABEL = re.compile(
    rf"\W*(?:{_WORDS})\W*(?:\(.*\)|\d{{4}}\W+\d{{4}})?|totals?\b.*|.*\b(?:sub)?total\W*"
    rf"|.*(?:{_CHINESE})\W*(?:\(.*\))?"
)
_HINTS = ("total", "sum", "average", "mean", "gesamt", "итого", "합계", "计", "計", "和", "均")
"""Every label holds one of these, which are far quicker to look for."""
_LONGEST_LABEL = 60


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
            totals[row] |= not placed[row] and (is_first or 2 * keys > len(column))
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
    labels = {t for t in likely if len(t) <= _LONGEST_LABEL and _LABEL.fullmatch(plain_name(t))}
    pairs = zip(rows, texts, strict=True) if labels else ()
    return {row: text for row, text in pairs if text in labels}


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
