"""Where a table's header is among its first rows, and what it calls each column."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import TypeAlias

Rows: TypeAlias = Sequence[Sequence[str]]

_NUMBER_OR_TIME = re.compile(r"^[-+−(]?\d[\d\s.,:/+\-)eTZ年月日]*$|\d:\d\d")
_PERIOD = re.compile(r"(19|20)\d\d([-/年](\d\d?|\d{4})){0,2}[年月日]?|\d\d?:\d\d[\d\s:~–-]*")


def likeliest_start(rows: Rows) -> tuple[int, bool]:
    """The first row of data, and whether the one before is a header.

    That is the fullest row above the first with numbers, unless it is a mere title. In a table of
    text alone, it is the first full row.
    """
    filled = list(map(_filled, rows))
    usual = sorted(count for count in filled if count) or [0]
    full = [index for index, count in enumerate(filled) if 2 * count > usual[len(usual) // 2]]
    data = [index for index in full if any(map(_NUMBER_OR_TIME.search, rows[index]))]
    if len(data) > 1 and _names_periods(rows[data[0]], rows[data[1]]):
        del data[0]
    above = [index for index in full if not data or index < data[0]]
    if not above:
        return data[0] if data else 0, False
    is_text = 2 * len(data) < len(above)
    return 1 + (above[0] if is_text else max(above, key=lambda at: len({*rows[at], ""}))), True


def _filled(row: Sequence[str]) -> int:
    """A title counts once, however many cells it fills; a data frame's nameless corner counts."""
    cells = [cell for cell in row if cell] if "" in row[1:] or len(row) < 3 else row
    return len(cells if len(set(cells)) > 1 else set(cells))


def _names_periods(row: Sequence[str], below: Sequence[str]) -> bool:
    """Whether a row's only numbers are years, dates or hours that stand over other numbers."""
    pairs = [pair for pair in zip(row, below, strict=False) if _NUMBER_OR_TIME.search(pair[0])]
    unlike = [under for _, under in pairs if under and not _PERIOD.fullmatch(under)]
    return all(_PERIOD.fullmatch(cell) for cell, _ in pairs) and 2 * len(unlike) > len(pairs)


def titles_above(rows: Rows, start: int) -> tuple[list[str], int]:
    """The header that ends before row `start`, and the first row of data.

    A header that leaves columns of numbers unnamed, or names them alike, may have a second row, as
    with entries and exits under each hour. The two then become the lines of each title.
    """
    header, data = list(rows[start - 1]), rows[start : start + 20]
    counted = [at for at in range(len(header)) if _holds_numbers(cells_in(data[1:] or data, at))]
    if _tells_apart(header, counted) or not data:
        return header, start
    below = [cell for cell in padded(data[0], len(header)) if cell]
    is_above = len(below) < 2 or any(map(_NUMBER_OR_TIME.search, below))
    first = start if is_above else start + 1
    if first < 2:
        return header, start
    upper, lower = (padded(row, len(header)) for row in rows[first - 2 : first])
    # A merged cell is saved as its first column's.
    spanned: dict[int, str] = {}
    for at in counted:
        spanned[at] = upper[at] or spanned.get(at - 1, "")
    uses = Counter(lower)
    repeats = any(uses[lower[at]] > 1 for at in counted)
    titles = [own or over or under for own, over, under in zip(header, upper, lower, strict=True)]
    for at in counted:
        is_within = lower[at] and (uses[lower[at]] > 1 or not repeats)
        titles[at] = f"{spanned[at] if is_within else upper[at]}\n{lower[at]}".strip()
    named = [at for at in counted if titles[at]]
    is_better = _tells_apart(titles, named) and not _tells_apart(header, named)
    return (titles, first) if is_better else (header, start)


def _tells_apart(titles: Sequence[str], columns: Sequence[int]) -> bool:
    """Data frames are saved with no name over their first column."""
    own = [titles[at] for at in columns if at or titles[at]]
    return len(set(own) - {""}) == len(own)


def _holds_numbers(cells: Sequence[str]) -> bool:
    return 2 * sum(bool(_NUMBER_OR_TIME.search(cell)) for cell in cells) > len(cells)


def cells_in(rows: Rows, column: int) -> list[str]:
    """Those that are not empty."""
    return [row[column] for row in rows if column < len(row) and row[column]]


def padded(row: Sequence[str], width: int) -> list[str]:
    return [*row, *[""] * width][:width]
