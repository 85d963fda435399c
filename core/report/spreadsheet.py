"""A report's tables as an Excel workbook."""

from __future__ import annotations

import io
import math
import re
from collections.abc import Sequence
from pathlib import Path
from zipfile import BadZipFile

from ..errors import InputError
from ..formatting import Number
from ..i18n import tr
from .document import Cell, Table, cell_text
from .files import write_whole


def require_replaceable(path: Path) -> None:
    """Only an earlier report's workbook may be replaced: its sheets are numbered from 1."""
    if not path.is_file() or not path.stat().st_size:
        return
    from openpyxl import load_workbook

    try:
        with path.open("rb") as file:
            book = load_workbook(file, read_only=True)
            numbered = enumerate(book.sheetnames, start=1)
            is_ours = all(
                name.partition(" ")[0] == str(number) or not any(book[name].values)
                for number, name in numbered
            )
    except (BadZipFile, KeyError):
        is_ours = False
    if not is_ours:
        raise InputError(
            tr(
                "“{file}” holds sheets that no report wrote, which would be lost. "
                "Choose another name for the tables.",
                file=path.name,
            )
        )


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
    write_whole(path, whole.getvalue())


def _value(cell: Cell) -> str | float | None:
    if cell is None or isinstance(cell, str):
        return re.sub(r"[\x00-\x08\x0b-\x1f]", " ", cell) if cell else None
    value = float(cell.value if isinstance(cell, Number) else cell)
    return value if math.isfinite(value) else None
