"""Numbers that are stored as text, as spreadsheets and people write them."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..i18n import listing, tr
from ..progress import SILENT, Progress

_BLANKS = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "--", "–", "—", ".", "..", "..."}
_BLANKS |= {"inf", "-inf", "infinity", "-infinity"}
_YES_NO = {"true": "1", "yes": "1", "是": "1", "false": "0", "no": "0", "否": "0"}
_LONGEST = 100
_SPACED_THOUSANDS = re.compile(r"(?<!\d)\d{1,3}(?:[ '’]\d{3})+(?!\d)")
_ORNAMENTS = re.compile(r"(?<![\d., '’%$€£¥])[ '’%$€£¥]+|[ '’%$€£¥]+(?=\)?$)")
_PATTERN = r"[+-]?(?:(?:[1-9]\d{{0,2}}(?:{0}\d{{3}})+|\d+)(?:{1}\d*)?|{1}\d+)(?:e[+-]?\d+)?"
_DECIMAL_POINT = re.compile(_PATTERN.format(",", r"\."))
_DECIMAL_COMMA = re.compile(_PATTERN.format(r"\.", ","))
_GROUPED_BY_POINTS = re.compile(r"[+-]?[1-9]\d{0,2}(?:\.\d{3})?|0")
_SURELY_DECIMAL_COMMA = re.compile(r"[+-]?(?:\d+,(?:\d\d?|\d{4,})|0,\d+)")


def parse_numbers(texts: Iterable[str | None], field: str, progress: Progress = SILENT) -> Floats:
    """Read a whole column, with NaN where a cell is blank or is not a number.

    The column as a whole decides between a decimal point and a decimal comma. When every comma
    could be either, as in 1,234, nothing is guessed. A lone point is always a decimal point.
    """
    raw = list(texts)
    numbers = _as_programs_write(raw)
    if numbers is None:
        numbers = _as_people_write(raw, field, progress)
    return np.where(np.isinf(numbers), np.nan, numbers)


def check_points(values: Sequence[object], table: Iterable[object], field: str) -> None:
    """Refuse a column such as 950 and 12.345 in a table whose other cells have decimal commas."""
    texts = (value.strip() for value in values if isinstance(value, str) and value)
    example = ""
    for text in texts:
        if _GROUPED_BY_POINTS.fullmatch(text):
            example = text if "." in text else example
        elif text[-1:].isdigit():
            return
    cells = (cell for cell in table if isinstance(cell, str))
    if example and any(map(_SURELY_DECIMAL_COMMA.fullmatch, cells)):
        raise InputError(
            tr(
                "In “{field}”, the point in {value} may mark thousands, as other fields have "
                "decimal commas. Save the numbers with no thousands separator.",
                field=field,
                value=example,
            )
        )


def _as_programs_write(raw: list[str | None]) -> Floats | None:
    """The usual case, and much quicker. Python alone would read the code 1_2 as 12."""
    try:
        numbers = np.array([float(text or "nan") for text in raw])
    except ValueError:
        return None
    return None if "_" in "".join(filter(None, raw)) else numbers


def _as_people_write(raw: list[str | None], field: str, progress: Progress) -> Floats:
    cells = {text: cell for text in set(raw) if text and (cell := _plain(text)) not in _BLANKS}
    with_point = {cell for cell in cells.values() if _DECIMAL_POINT.fullmatch(cell)}
    with_comma = {cell for cell in cells.values() if _DECIMAL_COMMA.fullmatch(cell)}
    only_point, only_comma = with_point - with_comma, with_comma - with_point
    either = sorted(cell for cell in with_point & with_comma if "," in cell)
    if (only_point and only_comma) or (either and not only_point and not only_comma):
        raise InputError(
            tr(
                "In “{field}”, it is unclear whether the comma in {value} marks decimals or "
                "thousands. Save the numbers with a decimal point and no thousands separator.",
                field=field,
                value=min(only_comma or either),
            )
        )
    marks = {".": "", ",": "."} if only_comma else {",": ""}
    table = str.maketrans(marks)
    values: dict[str | None, float] = {
        text: float(cell.translate(table))
        for text, cell in cells.items()
        if cell in with_point or cell in with_comma
    }
    words = [text for text in raw if text in cells and text not in values]
    if words:
        _report_words(words, sum(text in values for text in raw), field, progress)
    return np.array([values.get(text, np.nan) for text in raw], dtype=float)


def _plain(text: str) -> str:
    text = text.strip()
    # Normalising would make a digit of the footnote mark in 123¹.
    if len(text) > _LONGEST or any(mark.isnumeric() and not mark.isdecimal() for mark in text):
        return "?"
    cell = unicodedata.normalize("NFKC", text).casefold().replace("−", "-")
    cell = _SPACED_THOUSANDS.sub(lambda number: re.sub(r"\D", "", number[0]), cell)
    cell = _ORNAMENTS.sub("", cell)
    if cell.startswith("(") and cell.endswith(")"):
        return "-" + cell[1:-1]
    return _YES_NO.get(cell, cell)


def _report_words(words: list[str], numbers: int, field: str, progress: Progress) -> None:
    examples = listing((f"“{word}”" for word in dict.fromkeys(words)), most=3)
    if len(words) > numbers:
        raise InputError(
            tr(
                "“{field}” holds text such as {examples}, not numbers. Choose a field of numbers.",
                field=field,
                examples=examples,
            )
        )
    progress.warn(
        tr(
            "Values in “{field}” that are not numbers count as missing: {count} ({examples}).",
            field=field,
            count=len(words),
            examples=examples,
        )
    )
