"""The stretches of time that tables of counts are kept by: days, months, quarters and years."""

from __future__ import annotations

import re
from collections.abc import Iterable
from datetime import date
from itertools import islice

from .dates import EPOCH, parse_date
from .names import plain_name

_YEAR = r"((?:19|20)\d\d)"
_MONTH_FORMS = (
    re.compile(rf"{_YEAR} ?(?:[-/._, m年년] ?(\d\d?)|(\d\d))(?: ?[月월]|\.0)?"),
    re.compile(rf"(\d\d?)[-/._, ]+{_YEAR}"),
)
_QUARTER = re.compile(
    rf"{_YEAR}\W*(?:[qtk]|[年년] ?第?(?=.(?:季|四半期|분기)))([1-4])(?:季度?|四半期|분기)?"
    rf"|(?:[qt](?=\d)|(?=\d[qt]))([1-4])[qt]?\W*{_YEAR}"
)
_TIME_WORD = re.compile(
    r"(?:\b|_)(?:date|day|week|month|year|jour|mois|année|tag|datum|monat|jahr|fecha|d[ií]a|m[eê]s"
    r"|año|ano|data|giorno|mese|anno|дата)(?:\b|_)|日期|日付|年月|月份|^[年月日]$|일자|날짜"
)
_PART_OF_DAY = re.compile(r"(?:time|hour|part|period).of.(?:the.)?day|day.?(?:part|period)")
_TWO_YEARS = re.compile(rf"(?<![\d/.-])(?:fy ?)?{_YEAR}[-/–]((?:19|20)?\d\d)(?![\d/.-])")
TIME_OF_DAY = re.compile(r"[ Tt]+\d\d?:\d\d.*")


def parse_span(text: str) -> tuple[int, int] | None:
    """The first day, counted from 1970, and the number of days of a month, quarter or year."""
    text = plain_name(text)
    if year := re.fullmatch(rf"{_YEAR}(?: ?[年년]|\.0)?", text):
        return month_span(int(year[1]), 1, 12)
    if found := _QUARTER.fullmatch(text):
        return month_span(int(found[1] or found[4]), 3 * int(found[2] or found[3]) - 2, 3)
    for form in _MONTH_FORMS:
        if found := form.fullmatch(text):
            month, in_year = sorted(int(number) for number in found.groups() if number)
            return month_span(in_year, month) if 1 <= month <= 12 else None
    is_named = re.search("[a-z]{3}", text) and len(re.findall(r"\d+", text)) == 1
    first = parse_date(f"1 {text}") if is_named else None
    return month_span(first.year, first.month) if first else None


def two_years(text: str) -> re.Match[str] | None:
    """The first year and the next, as in 2019-20 or FY2019/2020. Alone, 2011-12 may be a month."""
    found = _TWO_YEARS.search(plain_name(text))
    return found if found and str(int(found[1]) + 1).endswith(found[2]) else None


def fiscal_years(texts: Iterable[str]) -> dict[str, str]:
    """The year in which each begins, if all those with a digit are such; a lone month is none."""
    found = {}
    for text in (text for text in texts if re.search(r"\d", text)):
        if not (years := two_years(text)):
            return {}
        found[text] = years[1]
    return {} if len(found) < 2 and all(map(parse_span, found)) else found


def month_span(year: int, month: int, months: int = 1) -> tuple[int, int]:
    years_on, next_month = divmod(month - 1 + months, 12)
    first = date(year, month, 1)
    return (first - EPOCH).days, (date(year + years_on, next_month + 1, 1) - first).days


def names_time(title: str) -> bool:
    """Whether a column's name says that it holds days, weeks, months or years."""
    return bool(_TIME_WORD.search(_PART_OF_DAY.sub("", plain_name(title))))


def holds_dates(values: Iterable[str | None]) -> bool:
    """Whether most of a column's values are days or months. Four or five digits may be ids."""
    texts = [TIME_OF_DAY.sub("", text.lower()) for text in islice(filter(None, values), 200)]
    dated = sum(
        bool(parse_span(text) or parse_date(text, "dmy") or parse_date(text, "mdy"))
        for text in texts
        if not re.fullmatch(r"\d{4,5}", text)
    )
    return dated > 0.8 * len(texts)
