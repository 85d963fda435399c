"""The tables that a file, a folder or a wildcard stands for, inside archives too."""

from __future__ import annotations

import csv
import glob
import gzip
import io
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path, PurePath
from typing import IO, cast

import pyarrow as pa

from ..errors import InputError
from ..i18n import tr
from . import workbooks

MOST_FILES = 100_000

_PARQUET = {".parquet", ".pq"}
_TABLES = {"", ".csv", ".tsv", ".txt", ".dat", ".gz", ".zip", *_PARQUET}
_OTHER_FORMATS = {".xls", ".rar", ".7z", ".gpkg", ".shp", ".dbf", ".json"}
_DAMAGE = OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError
_UNREADABLE = *_DAMAGE, OverflowError, csv.Error, pa.ArrowException
_NOT_DATA = re.compile(r"[._]|~\$|readme|licen[cs]e", re.IGNORECASE)


@dataclass(frozen=True)
class Source:
    """One table: a file, a sheet, or a member of a zip archive, which may lie in another."""

    path: Path
    size: int
    members: tuple[str, ...] = ()
    checksum: int = 0
    """As an archive gives it."""
    text: bytes | None = field(default=None, repr=False, compare=False)
    """Delimited text in UTF-8, for a table that is not stored so."""

    @property
    def name(self) -> str:
        return "/".join([self.path.name, *self.members])

    @property
    def is_parquet(self) -> bool:
        return self.text is None and PurePath(self.name).suffix.lower() in _PARQUET

    @contextmanager
    def open(self) -> Iterator[tuple[IO[bytes], Callable[[], float]]]:
        """The table's unpacked bytes, and a function that says what share has been read."""
        with readable(self.name), ExitStack() as stack:
            if self.text is not None:
                held = io.BytesIO(self.text)
                yield held, lambda: held.tell() / max(self.size, 1)
                return
            stored: IO[bytes] = stack.enter_context(self.path.open("rb"))
            for member in self.members:
                archive = stack.enter_context(zipfile.ZipFile(stored))
                stored = stack.enter_context(archive.open(member))
            stream = stored
            if self.name.lower().endswith(".gz"):
                stream = cast("IO[bytes]", stack.enter_context(gzip.GzipFile(fileobj=stored)))
            yield stream, lambda: stored.tell() / max(self.size, 1)


def find_sources(location: str | Path, *, first_only: bool = False) -> list[Source]:
    """Every table at a location, by name. Folders include their subfolders."""
    path, _, sheet = str(location).strip().strip('"').partition("|layername=")
    files = _files_at(path)
    chosen = islice(files, 1) if first_only else sorted(set(files))
    sources = [source for file in chosen for source in sources_in(file, sheet=sheet)]
    if not sources:
        raise InputError(
            tr(
                "There is no CSV, TSV or Parquet file at “{location}”. Give a file, a folder, or "
                "a wildcard such as taps/*.csv.",
                location=location,
            )
        )
    return sources[:1] if first_only else sources


@contextmanager
def readable(name: str) -> Iterator[None]:
    """Replace the libraries' errors, which quote the row and so its card number."""
    try:
        yield
    except UnicodeError:
        raise InputError(
            tr(
                "{file} is not text in the chosen encoding. Set the encoding option (ENCODING) "
                "to the file's own: Chinese exports are often GBK, Western ones windows-1252, "
                "and Excel's “Unicode text” is UTF-16.",
                file=name,
            )
        ) from None
    except MemoryError:
        raise
    except PermissionError:
        raise InputError(tr("You have no permission to read {file}.", file=name)) from None
    except _UNREADABLE:
        raise InputError(
            tr(
                "{file} cannot be read: it is damaged, incomplete, protected by a password, or "
                "not what its name says. Unpack it or export it again.",
                file=name,
            )
        ) from None


def _files_at(location: str) -> Iterator[Path]:
    if not location:
        return
    path = os.path.expanduser(location)  # noqa: PTH111 (Path's fails on an unknown ~name)
    # Brackets are common in folder names, so only * and ? are wild.
    matches = glob.iglob(path.replace("[", "[[]"), recursive=True)  # noqa: PTH207
    seen = 0
    for match in map(Path, matches):
        if match.is_file():
            yield match
        for folder, subfolders, names in os.walk(match):
            subfolders[:] = sorted(name for name in subfolders if not _NOT_DATA.match(name))
            if (seen := seen + len(names) + 1) > MOST_FILES:
                raise InputError(
                    tr(
                        "“{location}” holds over {limit:,} files. Choose the records' own folder.",
                        location=location,
                        limit=MOST_FILES,
                    )
                )
            tables = (Path(folder, name) for name in sorted(names) if _is_table(PurePath(name)))
            yield from filter(Path.is_file, tables)


def sources_in(file: Path, *, is_archive: bool = False, sheet: str = "") -> list[Source]:
    """The file itself, or the tables in it if it is an archive or a workbook."""
    suffix = file.suffix.lower()
    if suffix in workbooks.SUFFIXES:
        with readable(file.name):
            sheets = workbooks.tables_in(file, sheet)
        return [Source(file, len(text), (name,), text=text) for name, text in sheets.items()]
    if suffix in _OTHER_FORMATS:
        raise InputError(
            tr("{file} is not CSV, TSV or Parquet. Save or unpack it as CSV.", file=file.name)
        )
    with readable(file.name):
        source = Source(file, file.stat().st_size)
    return _unpacked(source) if is_archive or suffix == ".zip" else [source]


def _unpacked(source: Source) -> list[Source]:
    if len(source.members) > 1:
        raise InputError(
            tr(
                "{file} holds other archives. Unpack it, and give its folder.",
                file=source.path.name,
            )
        )
    with source.open() as (stream, _), zipfile.ZipFile(stream) as archive:
        members = [
            Source(source.path, member.file_size, (*source.members, member.filename), member.CRC)
            for member in sorted(archive.infolist(), key=lambda member: member.filename)
            if not member.is_dir() and _is_table(PurePath(member.filename))
        ]
    return [
        table
        for member in members
        for table in (_unpacked(member) if member.name.lower().endswith(".zip") else [member])
    ]


def _is_table(path: PurePath) -> bool:
    return path.suffix.lower() in _TABLES and not any(map(_NOT_DATA.match, path.parts))
