"""Columns of numbers in record files, by the grammar of `tables.numbers`, a batch at a time."""

from __future__ import annotations

import threading
from collections import Counter
from contextlib import closing, suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Floats
from ..progress import SILENT, Progress
from ..tables.cells import categories, characters, flags, lengths, texts, trimmed
from ..tables.numbers import (
    Mark,
    NumberFormat,
    Readings,
    Surroundings,
    decimal_mark,
    misfit_error,
    readings,
)
from .table import Columns, Records

_MARKS: dict[Mark, str] = {"point": ".", "comma": ","}
_FIRST_CELLS = 20


class NumberReader:
    """Reads one column, with NaN for what is no number. Safe on several threads.

    A batch that shows its decimal mark is read by it, so files may differ. Otherwise the whole
    column decides, once.
    """

    def __init__(self, records: Records, column: str, *, progress: Progress = SILENT) -> None:
        self._records, self._column, self._progress = records, column, progress
        self._lock = threading.Lock()
        self._decided: Mark | None = None

    def read(self, column: pa.Array) -> Floats:
        stated = self._records.number_format
        if not _is_text(column) or not _has_marks(column := texts(column)):
            return read_numbers(column, "point")
        if stated == "auto":
            return read_numbers(column, _proven_mark(column) or self._mark())
        values = read_numbers(column, stated)
        refuse_misfits(column, values, self._column)
        return values

    def _mark(self) -> Mark:
        with self._lock:
            self._decided = self._decided or self._search()
            return self._decided

    def _search(self) -> Mark:
        """Read on, through all the files if need be, to a cell that has one reading."""

        def distinct(columns: Columns) -> list[str]:
            return list(texts(columns[0]).unique().to_pylist()) if _is_text(columns[0]) else []

        records, cells = self._records, dict[str, Readings]()
        scan = records.scan([self._column], distinct, Counter(), progress=self._progress.quiet())
        with closing(scan):
            for text in (text for batch in scan for text in batch if text not in cells):
                cells[text] = readings(text)
                if mark := cells[text].proves:
                    return mark
        layout = records.layout(records.sources[0], [self._column])
        rows = [row for row in layout.first_rows if len(row) == layout.width]
        around = Surroundings("auto", layout.separator, lambda: zip(*rows, strict=True))
        return decimal_mark(cells, self._column, around)


def decimals(column: pa.Array, stated: NumberFormat = "auto") -> Floats:
    """Degrees, fares and the like, whose lone mark stands before decimals."""
    if stated != "auto" or not _is_text(column):
        return read_numbers(column, "point" if stated == "auto" else stated)
    column = texts(column)
    first = "".join(column[:_FIRST_CELLS].to_pylist())
    values = read_numbers(column, "comma" if first.count(",") > first.count(".") else "point")
    if (left := np.isnan(values) & (lengths(column) > 0)).any():
        values[left] = _by_grammar(column.filter(left), None)
    return values


def read_numbers(column: pa.Array, mark: Mark) -> Floats:
    """Finite numbers, else NaN. Plain cells are cast together, and the others read one by one."""
    if not _is_text(column):
        return _cast(column)
    column = texts(column)
    if mark == "point":
        with suppress(pa.ArrowInvalid):
            return _cast(_only(column, pc.greater(pc.binary_length(column), 0)))
    column = trimmed(column)
    is_plain = pc.and_(
        pc.equal(pc.binary_length(pc.ascii_trim(column, "-0123456789" + _MARKS[mark])), 0),
        pc.greater(pc.binary_length(pc.ascii_trim(column, "-" + _MARKS[mark])), 0),
    )
    try:
        values = _cast(pc.replace_substring(_only(column, is_plain), _MARKS[mark], "."))
    except pa.ArrowInvalid:
        return _by_grammar(column, mark)
    left = ~flags(is_plain)
    values[left] = _by_grammar(column.filter(left), mark)
    return values


def refuse_misfits(column: pa.Array, values: Floats, name: str) -> None:
    """Stop at a cell that gave no value under the stated format, but would under the other."""
    for text in texts(column).filter(np.isnan(values)).unique().to_pylist():
        if readings(text).is_number:
            raise misfit_error(name, text)


def _by_grammar(column: pa.Array, mark: Mark | None) -> Floats:
    """Without a mark, the smaller of a cell's readings."""
    distinct, rows = categories(column)
    both = np.array([readings(text) for text in distinct.to_pylist()], float).reshape(-1, 2)
    smaller = np.copysign(np.fmin(*np.abs(both.T)), np.fmin(*both.T))
    return np.asarray((both[:, int(mark == "comma")] if mark else smaller)[rows])


def _proven_mark(column: pa.Array) -> Mark | None:
    """The first cells settle most batches."""
    for cells in (column[:_FIRST_CELLS], column):
        for text in cells.unique().to_pylist():
            if mark := readings(text).proves:
                return mark
    return None


def _has_marks(column: pa.Array) -> bool:
    stored, _ = characters(column)
    return bool(((stored | 2) == ord(".")).any())  # "," and "." differ in one bit


def _is_text(column: pa.Array) -> bool:
    kinds = pa.types.is_floating, pa.types.is_integer, pa.types.is_decimal
    return not any(is_kind(column.type) for is_kind in kinds)


def _only(column: pa.Array, present: pa.Array) -> pa.Array:
    return pc.if_else(present, column, None) if present.false_count else column


def _cast(column: pa.Array) -> Floats:
    values = column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    return np.where(np.isfinite(values), values, np.nan)
