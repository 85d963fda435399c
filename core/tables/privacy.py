"""What may be shown of a file that holds card numbers: in a log, a message, a report or a dialog.

Any cell might be a card, as a column can be chosen wrongly and rows can be shifted. So a cell
is shown only as its `shape` until it is known to be something else.
"""

from __future__ import annotations

import re
import string
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby

from ..i18n import listing, tr

_FEW_VALUES = 30
_CODE = re.compile(r"[!-~]*\d[!-~]*|[A-Z]{8,}|[a-f]{8,}|[\d ]+")
_HEADING = re.compile(r"[^\d@]*(?:(?<=[^\W\d]{3})[ _]?\d\d?)?")
_DATE_OR_CLOCK = re.compile(
    r"(?:(?:19|20)\d\d[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:19|20)\d\d)?"
    r"(?:[ T]?\d\d?:\d\d(?::\d\d(?:\.\d{1,9})?)?(?: ?[AP]M|Z|[-+]\d\d:?\d\d)?)?"
)
_WORD = re.compile(r"(?![a-f]{8})(?:[A-Z]?[a-z]+(?:[A-Z][a-z]{2,})?|[A-Z]{,7})")
_MARKUP = re.compile(r'[{}<>=":\x00-\x1f]')
_TOKEN = re.compile(r"[A-Za-z0-9]{4,}")
_LOWER, _UPPER = string.ascii_lowercase, string.ascii_uppercase
_ALPHABETS = {
    letter: alphabet
    for alphabet in (string.digits, _LOWER[:6], _LOWER[6:], _UPPER[:6], _UPPER[6:])
    for letter in alphabet
}
_FEWEST_COLUMNS = 4
"""A card, a time, a station and a kind."""


def shape(text: str) -> str:
    """A value's form without its content: 2015-04-01 becomes 9999-99-99."""
    return re.sub(r"[^\W\d]", "x", re.sub(r"\d", "9", text.strip()[:40]))


def digits_in(text: str) -> int:
    return sum(letter.isdigit() for letter in text)


class CardForms:
    """What a column's values look like: their lengths, and the alphabets used at each length."""

    def __init__(self, cards: Iterable[str] = ()) -> None:
        by_length = groupby(sorted(cards, key=len), len)
        self._alphabets = {length: _alphabets_in("".join(own)) for length, own in by_length}

    def update(self, other: CardForms) -> None:
        for length, alphabets in other._alphabets.items():
            self._alphabets.setdefault(length, set()).update(alphabets)

    def fit(self, value: str) -> bool:
        """Whether the value, or a word of it, could stand in that column."""
        return any(
            part and _alphabets_in(part) <= self._alphabets.get(len(part), set())
            for part in (value.strip(), *_TOKEN.findall(value))
        )


def shown_header(header: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    """The names, if the row is surely a header and not a record; otherwise only its shapes.

    A record has a time, and so digits. A name that looks like the cells under it may be one of
    them.
    """
    if len(header) < _FEWEST_COLUMNS or any(digits_in(name) > 3 for name in header):
        return list(map(shape, header))
    columns = [[row[n] for row in rows if n < len(row)] for n in range(len(header))]
    is_like = [CardForms(cells).fit(name) for name, cells in zip(header, columns, strict=True)]
    is_record = 2 * sum(is_like) >= sum(map(bool, header))
    return [
        name if _HEADING.fullmatch(name) and not (like and is_record) else shape(name)
        for name, like in zip(header, is_like, strict=True)
    ]


def shown_rows(rows: Sequence[Sequence[str]]) -> list[list[str]]:
    """A file's first rows, before the card column is known.

    Times are shown, and values that recur as kinds, fares and stations do and cards do not.
    """
    width = max(map(len, rows), default=0)
    columns = [Counter(row[n] for row in rows if n < len(row)) for n in range(width)]
    safe = [quotable(column, most_kinds=column.total() // 2) for column in columns]
    return [
        [
            cell if cell in known or _DATE_OR_CLOCK.fullmatch(cell) else shape(cell)
            for cell, known in zip(row, safe, strict=False)
        ]
        for row in rows
    ]


def quotable(
    rows_by_value: Counter[str],
    cards: CardForms | None = None,
    *,
    confirmed: bool = False,
    digits: int = 3,
    most_kinds: int = _FEW_VALUES,
) -> Counter[str]:
    """A column's values, without those that could identify a person.

    None is quoted that fits the `cards`, or has more than so many `digits`. Unless the column
    is `confirmed`, by most rows holding what was expected, it could be the real card column, so
    nothing that looks like a code or a user name is quoted either.
    """
    few = len(rows_by_value) <= min(most_kinds, _FEW_VALUES)
    recur = few and rows_by_value.total() >= 10 * len(rows_by_value)

    def is_safe(value: str) -> bool:
        if digits_in(value) > digits or "@" in value or (cards and cards.fit(value)):
            return False
        if confirmed or (few and len(value) <= 2) or (recur and len(value) <= 4):
            return True
        words = [word for word in _TOKEN.findall(value) if len(word) > 4]
        if _MARKUP.search(value) or not all(map(_WORD.fullmatch, words)):
            return False
        # Among many different values, a single Latin word may be a user name.
        return not _CODE.fullmatch(value) and (few or " " in value or not value.isascii())

    return Counter({value: rows for value, rows in rows_by_value.items() if is_safe(value.strip())})


def quote(rows_by_value: Counter[str], safe: Counter[str]) -> str:
    """The commonest of the values that are `quotable`, with their rows, for a message."""
    found = [(value, rows) for value, rows in commonest(rows_by_value) if value in safe]
    parts = [listing((f"“{value[:60]}” ({rows:,})" for value, rows in found), 15)] if found else []
    if hidden := len(rows_by_value) - len(found):
        parts.append(tr("values not shown as they could be card numbers: {count:,}", count=hidden))
    return "; ".join(parts)


def commonest(rows_by_value: Counter[str]) -> list[tuple[str, int]]:
    """Ties go by name, so that the order of rows does not show."""
    return sorted(rows_by_value.items(), key=lambda item: (-item[1], item[0]))


def _alphabets_in(text: str) -> set[str]:
    """Digits, hexadecimal and other letters in each case, other scripts, and each mark."""
    return {_ALPHABETS.get(letter, letter if letter.isascii() else "é") for letter in set(text)}
