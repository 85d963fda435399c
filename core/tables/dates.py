"""Calendar dates as agencies, spreadsheets and people write them."""

from __future__ import annotations

import re
import unicodedata
from datetime import date
from typing import Literal, TypeAlias

DateOrder: TypeAlias = Literal["auto", "dmy", "mdy", "ymd"]

EPOCH = date(1970, 1, 1)
SPREADSHEET_EPOCH = 25_569
"""A spreadsheet's number for the `EPOCH`."""

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = re.compile(f"({'|'.join(_MONTHS)})[a-z]*")
_FILLERS = re.compile(
    r"\b(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|of|at)\b|(?<=\d)(?:st|nd|rd|th)\b|(?:星期|周)\D?"
)
_DIGITS_AND_MARKS = re.compile(r"[\W\d_年月日号년월일]*")
_YEAR_LAST = re.compile(r"(?<!\d)(\d\d?)([^\d年년])\D*(\d\d?)\D+(\d{4}|\d\d?)(?!\d)")
_LONGEST = 60


def to_date(day: int) -> date:
    """The date of a day counted from 1970."""
    return date.fromordinal(EPOCH.toordinal() + day)


def parse_date(text: str, order: DateOrder = "auto") -> date | None:
    """A date such as 2015-04-01, 20150401, 2015年4月1日, 1 Apr 2015 or a spreadsheet's 42095.

    Numbers that do not start with the year need an `order`. An unknown word makes it no date: it
    might be the "evening" of a time that follows.
    """
    text = unicodedata.normalize("NFKC", text).strip().lower().removesuffix(".0")
    if re.fullmatch(r"[3-6]\d{4}", text):
        return to_date(int(text) - SPREADSHEET_EPOCH)
    text = _FILLERS.sub(" ", text)
    if len(text) > _LONGEST or not _DIGITS_AND_MARKS.fullmatch(_MONTH.sub("", text)):
        return None
    compact = re.fullmatch(r"(\d{4})(\d\d)(\d\d)", text)
    parts = list(compact.groups()) if compact else re.findall(r"\d+", text)
    if len(months := _MONTH.findall(text)) > 1:
        return None
    if months:
        order = "ymd" if order == "ymd" and parts and len(parts[-1]) < 4 else "dmy"
        parts.insert(1, str(_MONTHS.index(months[0]) + 1))
    if len(parts) != 3:
        return None
    if len(parts[0]) == 4 or re.match(r"\d\d[年년]", text):
        order = "ymd"
    if order == "auto":
        return None
    year, month, day = (parts[order.index(letter)] for letter in "ymd")
    if len(year) not in (2, 4) or max(len(month), len(day)) > 2:
        return None
    try:
        return date(int(year) + 2000 * (len(year) == 2), int(month), int(day))
    except ValueError:
        return None


def year_last(text: str) -> re.Match[str] | None:
    """The three numbers and the first mark of a date that needs an order, such as 03/04/2019."""
    orders: tuple[DateOrder, ...] = "dmy", "mdy", "ymd"
    needs_order = not parse_date(text) and any(parse_date(text, order) for order in orders)
    return _YEAR_LAST.search(text) if needs_order else None


def proven_order(text: str) -> DateOrder:
    """The only order in which a date with a full year exists, if there is just one."""
    match = year_last(text)
    if match is None or len(match[4]) < 4:
        return "auto"
    day_first, month_first = parse_date(text, "dmy"), parse_date(text, "mdy")
    return "auto" if day_first and month_first else "dmy" if day_first else "mdy"
