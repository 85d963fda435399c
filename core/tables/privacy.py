"""What may be quoted from a record file.

A message about a wrong value lists the real ones. But the column may have been chosen wrongly,
and hold card or user numbers, so every quoted value passes through here.
"""

from __future__ import annotations

import re
from collections import Counter

from ..i18n import listing, tr

_FEW_VALUES = 30
_CODE = re.compile(r"[!-~]*\d[!-~]*|[A-Z]{8,}|[a-f]{8,}|[\d ]+")


def shape(text: str) -> str:
    """A value's form without its content: 2015-04-01 becomes 9999-99-99."""
    return re.sub(r"[^\W\d]", "x", re.sub(r"\d", "9", text.strip()[:40]))


def digits_in(text: str) -> int:
    return sum(letter.isdigit() for letter in text)


def quotable(
    rows_by_value: Counter[str], *, confirmed: bool = False, digits: int = 3
) -> Counter[str]:
    """A column's values, without those that could identify a person.

    A column is `confirmed` when most of its rows hold what was expected of it. Even then, no value
    with more than so many `digits` is quoted.
    """
    few = len(rows_by_value) <= _FEW_VALUES
    confirmed |= few and rows_by_value.total() >= 10 * len(rows_by_value)

    def is_safe(value: str) -> bool:
        if digits_in(value) > digits or "@" in value:
            return False
        if confirmed or (few and len(value) <= 2):
            return True
        # Among many different values, a single Latin word may be a user name.
        return not _CODE.fullmatch(value) and (few or " " in value or not value.isascii())

    return Counter({value: rows for value, rows in rows_by_value.items() if is_safe(value.strip())})


def quote(rows_by_value: Counter[str], *, confirmed: bool = False, digits: int = 3) -> str:
    """The commonest `quotable` values with their numbers of rows, for a message."""
    safe = quotable(rows_by_value, confirmed=confirmed, digits=digits)
    shown = [f"“{value[:60]}” ({rows:,})" for value, rows in commonest(safe)]
    parts = [listing(shown, 15)] if shown else []
    if hidden := len(rows_by_value) - len(safe):
        parts.append(tr("values not shown as they could be card numbers: {count:,}", count=hidden))
    return "; ".join(parts)


def commonest(rows_by_value: Counter[str]) -> list[tuple[str, int]]:
    """Ties go by name, so that the order of rows does not show."""
    return sorted(rows_by_value.items(), key=lambda item: (-item[1], item[0]))
