"""A table read whole, with its numbers as numbers and its coordinates as positions."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..arrays import Column, Floats
from ..errors import InputError
from ..i18n import tr
from ..progress import SILENT, Progress
from ..tables.cells import flags, trimmed
from ..tables.coordinates import PairOrder, coordinate_columns, read_coordinates
from ..tables.layout import Layout
from ..tables.ledger import Ledger, RowStatus, data_rows
from ..tables.numbers import check_points
from ..tables.totals import total_rows
from .table import Columns, Records

MOST_ROWS, MOST_CELLS = 5_000_000, 50_000_000
MOST_COLUMNS = 1900
"""A GeoPackage holds just under 2,000."""

# A leading zero, or more digits than a float holds, marks a code, which must stay as written.
_WHOLE = r"^-?(0|[1-9]\d{0,14})$"
_DECIMAL = r"^-?(0|[1-9]\d{0,14})(\.\d+)?$"
_MAYBE_THOUSANDS = r"^-?\d{1,3}(\.\d{3})?$"
_KEYS = re.compile("fid|geom", re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    xy: Floats | None
    """(n, 2) as the file gives them, with NaN where a row has none; None for a plain table."""


def read_table(
    records: Records,
    *,
    coordinates: Sequence[str] = (),
    order: PairOrder = "auto",
    progress: Progress = SILENT,
) -> Table:
    """Every column of the files. Without `coordinates`, columns with the usual names are used."""
    records = replace(records, ragged=True)
    records.refuse_copies()
    source = records.sources[0]
    layout = records.layout(source, coordinates)
    if not coordinates:
        # A header that holds a number, such as a year, is first taken for a row of data.
        candidates = [layout.header, *layout.first_rows[:5]]
        coordinates = next(filter(None, map(coordinate_columns, candidates)), [])
        layout = records.layout(source, coordinates)
    positions = [layout.position(column, source.name) for column in coordinates]
    cells = _cells(records, layout, progress)
    if not layout.header:
        progress.warn(tr("No header was found, so the fields are named by their numbers."))
    header = layout.header or [""] * layout.width
    for title, column in zip(header, cells, strict=True):
        if _all_match(column, _MAYBE_THOUSANDS) and pc.match_substring(column, ".").true_count:
            commas = (other.filter(pc.match_substring(other, ",")).to_pylist() for other in cells)
            check_points(column.unique().to_pylist(), chain.from_iterable(commas), title)
    typed = list(map(_typed, cells))
    placed = np.full(len(cells[0]), bool(positions))
    for position in positions:
        placed &= flags(pc.match_substring_regex(cells[position], r"\d").fill_null(False))
    if (totals := total_rows(typed, placed, source.name, progress)).any():
        cells = [column.filter(~totals) for column in cells]
        typed = list(map(_typed, cells))
    columns = [
        Column(name, values)
        for name, values, title, column in zip(
            _field_names(header), typed, header, cells, strict=True
        )
        if title or column.null_count < len(column)
    ]
    chosen = {header[p] or str(p + 1): cells[p].to_numpy(zero_copy_only=False) for p in positions}
    return Table(columns, read_coordinates(chosen, order, progress) if chosen else None)


def _cells(records: Records, layout: Layout, progress: Progress) -> list[pa.Array]:
    """Each column as text, with null for an empty cell."""
    if layout.width > MOST_COLUMNS:
        raise InputError(
            tr(
                "The table has over {columns:,} columns. Save it with only those that you need.",
                columns=MOST_COLUMNS,
            )
        )
    if not layout.width:
        raise InputError(tr("The files have no rows of data."))
    wanted = layout.options
    ledger: Ledger = Counter()
    batches, rows = [], 0
    for batch in records.scan(wanted, partial(_tidy, layout.header), ledger, progress=progress):
        batches.append(batch)
        rows += len(batch[0])
        if rows > MOST_ROWS or rows * len(wanted) > MOST_CELLS:
            raise InputError(
                tr(
                    "The table has over {rows:,} rows or {cells:,} cells. Give trips and taps to "
                    "their own tools, which read files of any size.",
                    rows=MOST_ROWS,
                    cells=MOST_CELLS,
                )
            )
    if not rows:
        raise InputError(tr("The files have no rows of data."))
    progress.info(tr("Rows read: {rows:,}.", rows=rows))
    if lost := data_rows(ledger):
        progress.warn(tr("Dropped: {rows:,} ({fate}).", rows=lost, fate=RowStatus.MALFORMED.label))
    joined = (pa.concat_arrays(parts) for parts in zip(*batches, strict=True))
    return [pc.if_else(pc.equal(column, ""), None, column) for column in joined]


def _tidy(header: Sequence[str], batch: Columns) -> Columns:
    """Trimmed, and without the headers of files that were pasted together."""
    columns = list(map(trimmed, batch))
    is_header = np.full(len(columns[0]), bool(header))
    for title, column in zip(header, columns, strict=False):
        if is_header.any():
            is_header &= flags(pc.equal(column, title))
    return [column.filter(~is_header) for column in columns] if is_header.any() else columns


def _typed(column: pa.Array) -> NDArray[Any]:
    """Numbers in any other spelling stay text, which every tool reads as numbers too."""
    if _all_match(column, _WHOLE):
        column = column.cast(pa.int64())
        if column.null_count:
            return np.array(column.to_pylist(), dtype=object)
    elif _all_match(column, _DECIMAL):
        column = column.cast(pa.float64())
    return np.asarray(column.to_numpy(zero_copy_only=False))


def _all_match(column: pa.Array, pattern: str) -> bool:
    """The first cells settle most columns."""
    parts = column[:100], column
    return column.null_count < len(column) and not any(
        pc.match_substring_regex(part, pattern).false_count for part in parts
    )


def _field_names(header: Sequence[str]) -> list[str]:
    """Distinct in any letter case, and not the names that a GeoPackage keeps for itself."""
    names: dict[str, str] = {}
    for number, title in enumerate(header, start=1):
        name = " ".join(title.split()) or f"column_{number}"
        while name.casefold() in names or _KEYS.fullmatch(name):
            name = f"{name}_{number}"
        names[name.casefold()] = name
    return list(names.values())
