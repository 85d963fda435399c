"""The sheets of an Excel or OpenDocument workbook, as CSV."""

from __future__ import annotations

import csv
import io
import re
import zipfile
from functools import lru_cache
from pathlib import Path

from ..errors import InputError
from ..i18n import listing, tr

SUFFIXES = {".xlsx", ".ods"}
MOST_BYTES = 50 << 20
_SETTINGS = "xl/workbook.xml"
_NOTES = re.compile(r"read ?me|notes?\b|cover|contents|about|metadata|说明|备注", re.IGNORECASE)
_AS_TYPED = {
    f"OGR_{driver}_{option}": value
    for driver in ("XLSX", "ODS")
    for option, value in (("HEADERS", "DISABLE"), ("FIELD_TYPES", "STRING"))
}


def tables_in(file: Path, sheet: str = "") -> dict[str, bytes]:
    """One sheet; or else all that hold a table, and not a title or notes."""
    stat = file.stat()
    if stat.st_size > MOST_BYTES:
        raise InputError(
            tr("{file} is over {most} MB. Save it as CSV.", file=file.name, most=MOST_BYTES >> 20)
        )
    sheets = _sheets(file, stat.st_mtime_ns, stat.st_size)
    if sheet and sheet not in sheets:
        raise InputError(
            tr(
                "{file} has no sheet “{sheet}”. It has: {sheets}.",
                file=file.name,
                sheet=sheet,
                sheets=listing(sheets),
            )
        )
    tables = [name for name, (_, wide) in sheets.items() if wide > 1 and not _NOTES.match(name)]
    return {name: sheets[name][0] for name in ([sheet] if sheet else tables or list(sheets)[:1])}


@lru_cache(maxsize=2)
def _sheets(file: Path, *_version: int) -> dict[str, tuple[bytes, int]]:
    """Each sheet, and how many of its rows have several cells. A tool asks more than once."""
    from osgeo import gdal

    _refuse_1904(file)
    with gdal.config_options(_AS_TYPED):
        book = gdal.OpenEx(str(file), gdal.OF_VECTOR, allowed_drivers=["XLSX", "ODS"])
        if book is None:
            raise OSError(file)
        sheets = {}
        for layer in map(book.GetLayer, range(book.GetLayerCount())):
            fields, text, wide = range(layer.GetLayerDefn().GetFieldCount()), io.StringIO(), 0
            # Commas would be evidence that a cell typed as 15.400 has decimals.
            writer = csv.writer(text, delimiter=";")
            for feature in layer:
                writer.writerow(cells := list(map(feature.GetFieldAsString, fields)))
                wide += len(cells) - cells.count("") > 1
            sheets[layer.GetName()] = text.getvalue().encode(), wide
        return sheets


def _refuse_1904(file: Path) -> None:
    """GDAL would read the dates of an old Mac's workbook four years and a day early."""
    with zipfile.ZipFile(file) as archive:
        if _SETTINGS in archive.namelist():
            with archive.open(_SETTINGS) as settings:
                if re.search(rb'date1904="(?:1|true)"', settings.read(1 << 16)):
                    raise InputError(
                        tr("{file} counts its dates from 1904. Save it as CSV.", file=file.name)
                    )
