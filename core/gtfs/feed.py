"""The tables of a GTFS feed, read as text from a zip or a folder.

Source: the GTFS Schedule Projection, https://gtfs.org/documentation/schedule/reference/
"""

from __future__ import annotations

import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, TypeAlias

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints, Texts
from ..errors import InputError
from ..i18n import listing, tr
from ..progress import SILENT, Progress
from ..tables.archives import DAMAGE

LARGEST_TIMETABLE, LARGEST_TABLE = 4 * 10**9, 10**9
"""Bytes, unpacked, of stop_times.txt and of the others, which are held whole."""
MOST_COLUMNS = 100
ROWS_AT_ONCE = 500_000


_Opener: TypeAlias = Callable[[], IO[bytes]]


@dataclass(frozen=True)
class Table:
    """Trimmed text, with "" for no value. A row's label is its line in the file."""

    name: str
    rows: pd.DataFrame

    def require(self, column: str, valid: pd.Series, expected: str) -> None:
        """Stop at the first row that is not valid."""
        if not np.all(valid):
            row = self.rows.index[np.argmin(np.asarray(valid))]
            raise InputError(
                tr(
                    "{table}, line {line}: {column} is “{value}”. Expected: {expected}.",
                    table=self.name,
                    line=row,
                    column=column,
                    value=str(self.rows[column].loc[row])[:60],
                    expected=expected,
                )
            )

    def numbers(self, column: str, low: float, high: float) -> Floats:
        codes, texts = pd.factorize(self.rows[column])
        values: Floats = pd.to_numeric(np.asarray(texts), errors="coerce").astype(float)[codes]
        expected = tr("a number from {low:.0f} to {high:.0f}", low=low, high=high)
        self.require(column, (values >= low) & (values <= high), expected)
        return values

    def whole_numbers(self, column: str, low: int, high: int) -> Ints:
        values = self.numbers(column, low, high)
        self.require(column, values % 1 == 0, tr("a whole number"))
        return values.astype(np.int64)

    def choice(self, column: str, *options: str) -> pd.Series:
        """A column of codes, which data frames with gaps export as 1.0."""
        codes = self.rows[column].map({text: o for o in options for text in (o, f"{o}.0")})
        self.require(column, codes.notna(), listing(filter(None, options)))
        return codes

    def positions(self, column: str, ids: pd.Index, source: str) -> Ints:
        """Where each row's value stands among the ids of another table."""
        codes, texts = pd.factorize(self.rows[column].to_numpy())
        positions: Ints = ids.get_indexer(texts)[codes]
        self.require(column, positions >= 0, tr("an id that is in {table}", table=source))
        return positions

    def where(self, wanted: pd.Series) -> Table:
        return Table(self.name, self.rows[wanted])

    def keyed(self, *key: str, progress: Progress) -> Table:
        """Without repeated rows. Rows that share a key but differ otherwise are an error."""
        self.require(key[0], self.rows[key[0]] != "", tr("an id"))
        table = self.where(~self.rows.duplicated())
        warn_of_repeats(self.name, len(self.rows) - len(table.rows), progress)
        unique = ~table.rows.duplicated(list(key))
        table.require(key[0], unique, tr("one row for each {key}", key=listing(key)))
        return table


@dataclass(frozen=True)
class Feed:
    files: dict[str, tuple[_Opener, int]]
    """By lower-case name: how to open each file, and its size."""

    def table(self, name: str, required: Sequence[str], optional: Sequence[str] = ()) -> Table:
        return Table(name, pd.concat(part.rows for part in self.parts(name, required, optional)))

    def optional_table(self, name: str, required: Sequence[str]) -> Table:
        """With no rows if the file is absent or empty."""
        if name in self.files and self.files[name][1]:
            return self.table(name, required)
        return Table(name, pd.DataFrame(columns=list(required), dtype=object))

    def parts(
        self,
        name: str,
        required: Sequence[str],
        optional: Sequence[str] = (),
        *,
        progress: Progress = SILENT,
    ) -> Iterator[Table]:
        """A table, some rows at a time. An absent optional column is all ""."""
        if name not in self.files:
            raise InputError(tr("The feed has no {table}, which GTFS requires.", table=name))
        open_file, size = self.files[name]
        if size > (limit := LARGEST_TIMETABLE if name == "stop_times.txt" else LARGEST_TABLE):
            raise InputError(
                tr(
                    "{table} is over {limit:g} GB. Cut the feed down to your region first.",
                    table=name,
                    limit=limit / 10**9,
                )
            )
        read = partial(
            pd.read_csv, header=None, dtype=object, na_filter=False, skipinitialspace=True
        )
        with _explained(name), open_file() as file, ExitStack() as stack:
            header = [text.strip().lower() for text in read(file, nrows=1).iloc[0]]
            _check_header(name, header, required)
            file.seek(0)
            # A spare column catches rows that an unquoted comma has shifted.
            names, header_rows = range(len(header) + 1), 1
            chunks = read(file, names=names, skip_blank_lines=False, chunksize=ROWS_AT_ONCE)
            for chunk in stack.enter_context(chunks):
                progress.step(file.tell() / size)
                chunk.index += 1
                _check_rows(name, chunk)
                columns = {
                    column: _trimmed(chunk[header.index(column)]) if column in header else ""
                    for column in (*required, *optional)
                }
                rows = pd.DataFrame(columns, index=chunk.index, dtype=object)
                filled = (rows[list(required)].to_numpy() != "").any(axis=1)
                yield Table(name, rows[filled].iloc[header_rows:])
                header_rows = 0


@contextmanager
def open_feed(path: Path) -> Iterator[Feed]:
    """Open a zip, a folder, or the folder in which a table such as stops.txt lies."""
    if not path.exists():
        raise InputError(tr("The feed {path} does not exist.", path=path))
    if path.is_file() and path.suffix.lower() == ".txt":
        path = path.parent
    with ExitStack() as stack:
        files: dict[PurePosixPath, tuple[_Opener, int]]
        with _explained(path.name):
            if path.is_dir():
                files = {
                    PurePosixPath(file.name): (partial(_open, file), file.stat().st_size)
                    for file in path.iterdir()
                    if file.is_file()
                }
            else:
                archive = stack.enter_context(zipfile.ZipFile(path))
                files = {
                    PurePosixPath(entry.filename): (partial(archive.open, entry), entry.file_size)
                    for entry in archive.infolist()
                }
        homes = [file.parent for file in files if file.name.lower() == "stops.txt"]
        if len(homes) != 1:
            raise InputError(
                tr(
                    "{path} is not one GTFS feed: it should hold exactly one stops.txt, and has "
                    "{count}.",
                    path=path.name,
                    count=len(homes),
                )
            )
        yield Feed({file.name.lower(): files[file] for file in files if file.parent == homes[0]})


def warn_of_repeats(table: str, count: int, progress: Progress) -> None:
    if count:
        progress.warn(
            tr("{count} repeated rows of {table} were counted once.", count=count, table=table)
        )


def _open(file: Path) -> IO[bytes]:
    return file.open("rb")


def _trimmed(column: pd.Series) -> Texts:
    codes, texts = pd.factorize(column.to_numpy())
    trimmed: Texts = np.array([text.strip() for text in texts], dtype=object)[codes]
    return trimmed


def _check_rows(name: str, chunk: pd.DataFrame) -> None:
    """Refuse rows that reach the spare column, and quoted values that hold whole rows."""
    *columns, spare = chunk.columns
    if len(shifted := chunk.index[_trimmed(chunk[spare]) != ""]):
        raise InputError(
            tr(
                "{table}, line {line} has more values than there are columns. Put quotes around "
                "text that holds a comma.",
                table=name,
                line=shifted[0],
            )
        )
    for cells in (chunk[column].tolist() for column in columns):
        for line, cell in zip(chunk.index, cells, strict=True) if "\n" in "".join(cells) else ():
            if cell.partition("\n")[2].count(",") >= len(columns) - 1:
                raise InputError(
                    tr(
                        "{table}, line {line} has a quotation mark that is not closed, so that "
                        "the rows after it would be lost. Remove or close that mark.",
                        table=name,
                        line=line,
                    )
                )


def _check_header(name: str, header: list[str], required: Sequence[str]) -> None:
    if len(header) > MOST_COLUMNS:
        raise InputError(tr("{table} has over {most} columns.", table=name, most=MOST_COLUMNS))
    if missing := [column for column in required if column not in header]:
        raise InputError(
            tr(
                "{table} has no column {missing}. GTFS wants column names on the first line, "
                "separated by commas; that line reads: {header}",
                table=name,
                missing=listing(missing),
                header=",".join(header)[:200],
            )
        )


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise InputError(
            tr("{table} is not saved as UTF-8, which GTFS requires.", table=name)
        ) from None
    except (pd.errors.ParserError, pd.errors.EmptyDataError) as error:
        raise InputError(
            tr(
                "{table} is not a comma-separated table with its column names on the first line "
                "({reason}).",
                table=name,
                reason=str(error).strip(),
            )
        ) from None
    except DAMAGE as error:
        raise InputError(
            tr("{name} cannot be read as GTFS: {reason}", name=name, reason=error)
        ) from None
