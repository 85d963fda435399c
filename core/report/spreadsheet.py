"""A report's tables as an Excel workbook."""

from __future__ import annotations

import io
import math
import re
from collections.abc import Sequence
from pathlib import Path

from ..formatting import Number
from .document import Cell, Table, cell_text


def save_tables(tables: Sequence[Table], path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    book = Workbook()
    if tables:
        book.remove(book.active)
    for number, table in enumerate(tables, start=1):
        name = re.sub(r"[^\w ,()-]", "", f"{number} {table.title}")[:31].strip()
        sheet = book.create_sheet(name)
        for row in ([table.title], table.header, *table.rows, [], [table.note]):
            sheet.append([_value(cell) for cell in row])
        for cells in sheet.iter_rows():
            for cell in cells:
                if isinstance(cell.value, str):
                    cell.data_type = "s"  # text that starts with = is not a formula
                if cell.row <= 2:
                    cell.font = Font(bold=True)
        for index, column in enumerate(zip(table.header, *table.rows, strict=False), start=1):
            width = max(len(cell_text(cell)) for cell in column)
            sheet.column_dimensions[get_column_letter(index)].width = min(60, max(12, width + 2))
    # A zip file that fails to close, as on a full disk, prints a traceback of its own.
    whole = io.BytesIO()
    book.save(whole)
    path.write_bytes(whole.getvalue())


def _value(cell: Cell) -> str | float | None:
    if cell is None or isinstance(cell, str):
        return re.sub(r"[\x00-\x08\x0b-\x1f]", " ", cell) if cell else None
    value = float(cell.value if isinstance(cell, Number) else cell)
    return value if math.isfinite(value) else None
