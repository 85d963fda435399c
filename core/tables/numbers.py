"""The one grammar of numbers that are stored as text, as programs and people write them.

Most cells can be read in one way only. Those such as 1,234 and 15.497 have two readings, and
`decimal_mark` settles which holds, or refuses.
"""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..i18n import listing, tr
from ..progress import SILENT, Progress
from .missing import is_missing_mark

Mark: TypeAlias = Literal["point", "comma"]
NumberFormat: TypeAlias = Literal["auto", "point", "comma"]
"""The decimal mark. The other of the two, like a space or an apostrophe, groups thousands."""

_YES_NO = {"true": "1", "yes": "1", "是": "1", "false": "0", "no": "0", "否": "0"}
_LONGEST, _MANY_CELLS = 100, 20
_SPACED_THOUSANDS = re.compile(r"(?<!\d)\d{1,3}(?:[ '’]\d{3})+(?!\d)")
_ORNAMENTS = re.compile(r"(?<![\d., '’%$€£¥元])[ '’%$€£¥元]+|[ '’%$€£¥元]+(?=\)?$)")
# India groups by hundreds above the first thousand: 12,34,567.
_GROUPED = r"[1-9]\d{{0,2}}(?:{0}\d{{3}})+|[1-9]\d?(?:{0}\d\d)+{0}\d{{3}}"
_NUMBER = r"[+-]?(?:(?:" + _GROUPED + r"|\d+)(?:{1}\d*)?|{1}\d+)(?:e[+-]?\d+)?"
_WITH_POINT = re.compile(_NUMBER.format(",", r"\."))
_WITH_COMMA = re.compile(_NUMBER.format(r"\.", ","))
_COULD_BE_LIST = re.compile(r"[1-9]\d?,[1-9]\d?")
_TWO_READINGS = re.compile(r"\s*[+-]?[1-9]\d{0,2}\.\d{3}\s*")


class Readings(NamedTuple):
    """A cell's value under each decimal mark; NaN where it is no number so."""

    point: float
    comma: float

    @property
    def is_number(self) -> bool:
        return not (math.isnan(self.point) and math.isnan(self.comma))

    @property
    def is_ambiguous(self) -> bool:
        return abs(self.point - self.comma) > 0

    @property
    def proves(self) -> Mark | None:
        if math.isnan(self.point) == math.isnan(self.comma):
            return None
        return "point" if math.isnan(self.comma) else "comma"

    def under(self, mark: Mark) -> float:
        return self.point if mark == "point" else self.comma


@dataclass(frozen=True)
class Surroundings:
    """What is known beyond a column's own cells."""

    stated: NumberFormat = "auto"
    separator: str = ""
    """Of the file, if it is delimited text."""
    columns: Callable[[], Iterable[Iterable[object]]] = tuple
    """The table's cells by column. Called only if a column leaves its format open."""


UNKNOWN = Surroundings()


def readings(text: str) -> Readings:
    cell = _plain(text)
    point = cell.replace(",", "") if _WITH_POINT.fullmatch(cell) else "nan"
    comma = cell.replace(".", "").replace(",", ".") if _WITH_COMMA.fullmatch(cell) else "nan"
    return Readings(*(v if math.isfinite(v) else math.nan for v in (float(point), float(comma))))


def parse_numbers(
    texts: Iterable[str | None],
    field: str,
    progress: Progress = SILENT,
    surroundings: Surroundings = UNKNOWN,
) -> Floats:
    """Read a whole column, with NaN where a cell is blank or is not a number."""
    raw = list(texts)
    if surroundings.stated != "comma" and (plain := _as_programs_write(raw)) is not None:
        return np.where(np.isinf(plain), np.nan, plain)
    cells = {text: readings(text) for text in set(raw) if text and not is_missing_mark(text)}
    mark = decimal_mark(cells, field, surroundings)
    values: dict[str | None, float] = {text: cell.under(mark) for text, cell in cells.items()}
    if words := [text for text in raw if text and math.isnan(values.get(text, 0))]:
        if misfit := next((word for word in words if cells[word].is_number), None):
            raise misfit_error(field, misfit)
        _report_words(words, sum(text in values for text in raw) - len(words), field, progress)
    return np.array([values.get(text, np.nan) for text in raw], dtype=float)


def decimal_mark(cells: dict[str, Readings], field: str, surroundings: Surroundings) -> Mark:
    """The mark of a column, from its distinct cells.

    The user's word goes first, then a cell with one reading. Failing that, whole numbers among
    cells with three digits after the mark show thousands (595 and 23,970); and last, the rest of
    the table and its separator speak.
    """
    if surroundings.stated != "auto":
        return surroundings.stated
    proven = {cell.proves for cell in cells.values()}
    if {"point", "comma"} <= proven:
        raise _unclear(field, min(text for text, cell in cells.items() if cell.proves == "comma"))
    open_cells = sorted(text for text, cell in cells.items() if cell.is_ambiguous)
    if "comma" in proven or "point" in proven or not open_cells:
        return "comma" if "comma" in proven else "point"
    whole = [abs(cell.point) for cell in cells.values() if cell.point == cell.comma != 0]
    if mark := _likely_mark([_plain(text) for text in open_cells], whole, surroundings):
        return mark
    raise _unclear(field, open_cells[0])


def sure_mark(column: Iterable[object]) -> Mark | None:
    """The mark that a column of numbers shows beyond doubt. 1,2 could be a list of lines."""
    texts = {cell for cell in column if isinstance(cell, str) and not is_missing_mark(cell)}
    marks = set()
    for text in texts:
        if not (cell := readings(text)).is_number:
            return None
        if cell.proves and not _COULD_BE_LIST.fullmatch(text.strip()):
            marks.add(cell.proves)
    return marks.pop() if len(marks) == 1 else None


def misfit_error(field: str, value: str) -> InputError:
    return InputError(
        tr(
            "In “{field}”, {value} does not fit the chosen number format (NUMBER_FORMAT).",
            field=field,
            value=value,
        )
    )


def _likely_mark(cells: list[str], whole: Collection[float], around: Surroundings) -> Mark | None:
    """For a column whose marks are all followed by three digits, beside these whole numbers."""
    has_comma = {"," in cell for cell in cells}
    if len(has_comma) > 1:
        return None
    as_decimals: Mark = "comma" if True in has_comma else "point"
    as_thousands: Mark = "point" if True in has_comma else "comma"
    top = max(whole, default=0)
    # 87 stands out beside 1.204 and 15.497, if those are decimals; 2 does not.
    stands_out = top >= min(
        100, max(10, 2 * max(abs(readings(c).under(as_decimals)) for c in cells))
    )
    # No program that writes 595 without decimals leaves a final 0 on them. A typist may.
    is_telling = top < 1000 and (stands_out or (bool(whole) and len(cells) >= _MANY_CELLS))
    if is_telling and any(cell.endswith("0") for cell in cells):
        return as_thousands
    table = set(map(sure_mark, around.columns())) - {None}
    if top >= 1000:
        # Thousands are not grouped here, unless some cells were typed and others not.
        is_usual = as_decimals == "point" and around.separator != ";"
        return as_decimals if table == {as_decimals} or (is_usual and not table) else None
    if as_decimals == "comma":
        if table == {"comma"}:
            return None if stands_out else "comma"
        is_grouped = table == {"point"} or (not table and (stands_out or around.separator == ","))
        return "point" if is_grouped else None
    if table == {"comma"}:
        return "comma"
    if stands_out or "comma" in table:
        return None
    return "point" if table or around.separator != ";" else None


def _unclear(field: str, value: str) -> InputError:
    return InputError(
        tr(
            "In “{field}”, it is unclear whether the mark in {value} stands before decimals or "
            "groups thousands. Set the number format (NUMBER_FORMAT); if this tool has none, "
            "read the file with Import table first.",
            field=field,
            value=value,
        )
    )


def _as_programs_write(raw: list[str | None]) -> Floats | None:
    """The usual case, and much quicker. Python alone would read the code 1_2 as 12."""
    try:
        numbers = np.array([float(text or "nan") for text in raw])
    except ValueError:
        return None
    joined = "".join(filter(None, raw))
    pointed = (text for text in raw if text and "." in text)
    is_open = "." in joined and all(map(_TWO_READINGS.fullmatch, pointed))
    return None if is_open or "_" in joined else numbers


def _plain(text: str) -> str:
    text = text.strip().strip("\0")
    # Normalising would make a digit of the footnote mark in 123¹.
    if len(text) > _LONGEST or any(mark.isnumeric() and not mark.isdecimal() for mark in text):
        return "?"
    cell = unicodedata.normalize("NFKC", text).casefold().replace("−", "-")
    cell = _SPACED_THOUSANDS.sub(lambda number: re.sub(r"\D", "", number[0]), cell)
    cell = _ORNAMENTS.sub("", cell)
    if cell.startswith("(") and cell.endswith(")"):
        return "-" + cell[1:-1]
    return "-" + cell[:-1] if cell.endswith("-") else _YES_NO.get(cell, cell)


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
