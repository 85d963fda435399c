"""Whether a column of an imported table holds whole numbers, decimals or text."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..tables.cells import characters, shapes
from ..tables.missing import is_missing_mark
from ..tables.numbers import Mark, Surroundings, decimal_mark, readings, sure_mark
from .numbers import read_numbers, refuse_misfits

_BARE_NUMBER = re.compile(r"[-−]?9[9.,'’\s]*|-?9(\.9+)?[eE][-+]99")
_POINT_ALONE = re.compile(r"-?9+(\.9+)?")
_TWO_READINGS = re.compile(r"-?9{1,3}\.999")
_MOST_DIGITS = 15


def typed(
    column: pa.Array, name: str, around: Surroundings, *, is_position: bool = False
) -> NDArray[Any]:
    """Numbers where every cell is a bare number or marks a gap, and otherwise the text.

    Codes stay as they are written: 007, twenty digits, or 1.10 beside 1.1. So do amounts with a
    unit such as 45%, which every tool reads as numbers when it needs them.
    """
    mark = None
    # The first cells settle most columns of text.
    if all(map(_could_be_number, shapes(column[:100].drop_null())[0])):
        mark, present = _mark_of(column, name, around, is_position)
    if mark is None:
        return np.asarray(column.to_numpy(zero_copy_only=False))
    values = read_numbers(column, mark)
    is_known = np.isfinite(values)
    if is_known.sum() < len(present):
        if around.stated != "auto":
            refuse_misfits(column, values, name)
        return np.asarray(column.to_numpy(zero_copy_only=False))
    has_decimals = pc.match_substring(present, "." if mark == "point" else ",").true_count
    if has_decimals or (values % 1 > 0).any() or (np.abs(values) >= 10**_MOST_DIGITS).any():
        return values
    whole = np.where(is_known, values, 0).astype(np.int64)
    return whole if is_known.all() else np.where(is_known, whole.astype(object), np.array(None))


def _mark_of(
    column: pa.Array, name: str, around: Surroundings, is_position: bool
) -> tuple[Mark | None, pa.Array]:
    """The decimal mark, or None for a column of text; and the cells that mark no gap."""
    present = column.drop_null()
    forms, rows = shapes(present)
    if not all(map(_could_be_number, forms)):
        return None, present
    present = present.filter(~np.array(list(map(is_missing_mark, forms)), dtype=bool)[rows])
    forms = [form for form in forms if not is_missing_mark(form)]
    if not forms or _are_codes(present, forms):
        return None, present
    if around.stated != "auto":
        return around.stated, present
    is_open = all(_TWO_READINGS.fullmatch(form) for form in forms if "." in form)
    is_plain = all(map(_POINT_ALONE.fullmatch, forms))
    if is_plain and (is_position or not is_open or "." not in "".join(forms)):
        return "point", present
    cells = {text: readings(text) for text in present.unique().to_pylist()}
    proven = {cell.proves for cell in cells.values()}
    if {"point", "comma"} <= proven or not all(cell.is_number for cell in cells.values()):
        return None, present
    if is_position:
        return "point" if "point" in proven else "comma", present
    mark = decimal_mark(cells, name, around)
    # 1,2 and 3,4 may be lists of lines.
    if "comma" in proven and "comma" not in {sure_mark(cells), *map(sure_mark, around.columns())}:
        return None, present
    return mark, present


def _could_be_number(form: str) -> bool:
    return bool(_BARE_NUMBER.fullmatch(form)) or is_missing_mark(form)


def _are_codes(present: pa.Array, forms: list[str]) -> bool:
    if any(len(re.split("[.,]", form)[0].lstrip("-")) > _MOST_DIGITS for form in forms):
        return True
    stored, edges = characters(pc.ascii_ltrim(present, "-"))
    starts = edges[:-1][np.diff(edges) > 1]
    if ((stored[starts] == ord("0")) & (stored[starts + 1] >= ord("0"))).any():
        return True
    decimals = {len(form.partition(".")[2]) for form in forms}
    if not (decimals >= {1, 2} and max(decimals) == 2):
        return False
    # Nothing that writes 1.1 with one decimal writes 1.10 with two.
    ending = present.filter(pc.ends_with(present, "0")).unique().to_pylist()
    return any(re.search(r"\.[1-9]0$", text) for text in ending)
