"""A table read whole, with its numbers as numbers and its coordinates as positions."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Bools, Column, Floats
from ..errors import InputError
from ..i18n import tr
from ..progress import SILENT, Progress
from ..tables.cells import flags, shapes, texts, trimmed
from ..tables.coordinates import PairOrder, coordinate_columns, known_positions, read_pairs
from ..tables.layout import Layout, field_names
from ..tables.ledger import Ledger, RowStatus, data_rows
from ..tables.missing import is_missing_mark
from ..tables.numbers import Surroundings
from ..tables.totals import is_total_label, total_rows
from .column_types import typed
from .numbers import decimals
from .table import Columns, Records

MOST_ROWS, MOST_CELLS = 5_000_000, 50_000_000
MOST_COLUMNS = 1900
"""A GeoPackage holds just under 2,000."""
_UNIT = re.compile(r"[(\[（]\D*[)\]）]")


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
    in_degrees: bool = True,
    progress: Progress = SILENT,
) -> Table:
    """Every column of the files. Without `coordinates`, columns with the usual names are used."""
    records = replace(records, widths="ragged")
    source = records.sources[0]
    layout = records.layout(source, coordinates)
    if not coordinates:
        # A header that holds a number, such as a year, is first taken for a row of data.
        candidates = [layout.header, *layout.first_rows[:5]]
        columns_in = partial(coordinate_columns, rows=layout.first_rows, in_degrees=in_degrees)
        coordinates = next(filter(None, map(columns_in, candidates)), [])
        layout = records.layout(source, coordinates)
    if len(coordinates) > 2:
        raise InputError(tr("Give two columns of coordinates as lon,lat, or one that holds both."))
    positions = [layout.position(column, source.name) for column in coordinates]
    header, cells = read_cells(records, coordinates, progress)
    if not layout.header:
        progress.warn(tr("No header was found, so the fields are named by their numbers."))
    placed = np.full(len(cells[0]), bool(positions))
    for position in positions:
        forms, rows = shapes(texts(cells[position]))
        placed &= np.array(["9" in form for form in forms])[rows]
    cells = _without_totals(cells, placed, source.name, progress)

    def distinct() -> Iterator[list[str]]:
        return (column[:1000].unique().to_pylist() for column in cells)

    around = Surroundings(records.number_format, layout.separator, distinct)
    names = field_names(header)
    columns = [
        Column(name, typed(column, name, around, is_position=n in positions))
        for n, (name, column) in enumerate(zip(names, cells, strict=True))
        if header[n] or column.null_count < len(column)
    ]
    if not positions:
        return Table(columns, None)
    if len(positions) == 2:
        xy = np.column_stack([decimals(cells[p], records.number_format) for p in positions])
    else:
        xy = read_pairs(names[positions[0]], cells[positions[0]].to_pylist(), order)
    return Table(columns, known_positions(xy, [names[p] for p in positions], progress))


def read_cells(
    records: Records, named: Sequence[str] = (), progress: Progress = SILENT
) -> tuple[list[str], list[pa.Array]]:
    """The header, and each column of any of the files as text, with null for an empty cell."""
    records = replace(records, widths="ragged")
    records.refuse_copies()
    header, wanted, shared = _all_columns([records.layout(s, named) for s in records.sources])
    ledger: Ledger = Counter()
    batches, rows = [], 0
    tidy, optional = partial(_tidy, header), set(wanted) - shared
    for batch in records.scan(wanted, tidy, ledger, optional=optional, progress=progress):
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
    cells = [pc.if_else(pc.equal(column, ""), None, column) for column in joined]
    first = [cell for column in cells if (cell := column[0].as_py())]
    if any(header) and rows > 1 and all(_UNIT.fullmatch(c) or is_missing_mark(c) for c in first):
        progress.info(tr("The row under the header gives units, and is left out."))
        return header, [column[1:] for column in cells]
    return header, cells


def _all_columns(layouts: Sequence[Layout]) -> tuple[list[str], list[str], set[str]]:
    """The first file's columns, then further ones; how to ask for each; those all must have."""
    layouts = [layout for layout in layouts if layout.width]
    if not layouts:
        raise InputError(tr("The files have no rows of data."))
    first = layouts[0]
    header, wanted = list(first.header or [""] * first.width), first.options
    for layout in layouts[1:]:
        known = Layout(len(header), header)
        further = [name for name in layout.header if name and not known.find(name)]
        if first.header:
            header, wanted = header + further, wanted + further
    if len(header) > MOST_COLUMNS:
        raise InputError(
            tr(
                "The table has over {columns:,} columns. Save it with only those that you need.",
                columns=MOST_COLUMNS,
            )
        )
    own = wanted[: first.width]
    shared = {name for name in own if all(layout.find(name) for layout in layouts[1:])}
    # Files that share so little are different tables, and the reader names what one lacks.
    return header, wanted, shared if 2 * len(shared) >= len(own) else set(own)


def _without_totals(
    cells: list[pa.Array], placed: Bools, name: str, progress: Progress
) -> list[pa.Array]:
    # Among placed rows only the last can be a total, which a label or a gap would give away.
    last = [(column[-1].as_py(), column[-2:].null_count) for column in cells]
    if placed.all() and not any(is_total_label(cell) if cell else gaps < 2 for cell, gaps in last):
        return cells
    columns = [column.to_numpy(zero_copy_only=False) for column in cells]
    totals = total_rows(columns, placed, name, progress)
    return [column.filter(~totals) for column in cells] if totals.any() else cells


def _tidy(header: Sequence[str], batch: Columns) -> Columns:
    """Trimmed, and without the headers of files that were pasted together."""
    columns = list(map(trimmed, batch))
    is_header = np.full(len(columns[0]), any(header))
    for title, column in zip(header, columns, strict=True):
        if is_header.any():
            is_header &= flags(pc.equal(column, title))
    return [column.filter(~is_header) for column in columns] if is_header.any() else columns
