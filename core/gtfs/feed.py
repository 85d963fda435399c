"""The tables of a GTFS feed, read as text from a zip or a folder.

Source: the GTFS Schedule Reference, https://gtfs.org/documentation/schedule/reference/
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd
import pyarrow as pa

from ..arrays import Floats, Ints, Texts
from ..errors import InputError
from ..i18n import listing, tr
from ..progress import SILENT, Progress
from ..records.table import Batch, Records, known_encoding
from ..tables.cells import categories
from ..tables.files import Source, sources_in

LARGEST_TIMETABLE, LARGEST_TABLE = 4 * 10**9, 10**9
"""Bytes, unpacked, of stop_times.txt and of the others, which are held whole."""
MOST_COLUMNS = 100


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
    """One feed, or those of an archive of feeds. These are read as one, each id under its feed's
    name, as in ``rail:101``."""

    files: dict[str, dict[str, Source]]
    """By feed, and by lower-case name."""
    encoding: str = "utf-8"

    def table(self, name: str, required: Sequence[str], optional: Sequence[str] = ()) -> Table:
        rows = pd.concat(part.rows for part in self.parts(name, required, optional))
        # Lines repeat across the feeds of an archive.
        return Table(name, rows if rows.index.is_unique else rows.reset_index(drop=True))

    def optional_table(self, name: str, required: Sequence[str]) -> Table:
        """With no rows if the file is absent or empty."""
        is_there = any(name in files for files in self.files.values())
        return self.table(name, required) if is_there else _empty(name, required)

    def parts(
        self,
        name: str,
        required: Sequence[str],
        optional: Sequence[str] = (),
        *,
        progress: Progress = SILENT,
    ) -> Iterator[Table]:
        """A table, some rows at a time. An absent optional column is all ""."""
        sources = {feed: files[name] for feed, files in self.files.items() if name in files}
        if not sources:
            raise InputError(tr("The feed has no {table}, which GTFS requires.", table=name))
        limit = LARGEST_TIMETABLE if name == "stop_times.txt" else LARGEST_TABLE
        if sum(source.size for source in sources.values()) > limit:
            raise InputError(
                tr(
                    "{table} is over {limit:g} GB. Cut the feed down to your region first.",
                    table=name,
                    limit=limit / 10**9,
                )
            )
        columns, is_empty = [*required, *optional], True
        for (feed, source), share in progress.over(list(sources.items())):
            records = Records([source], self.encoding, "strict")
            layout = records.layout(source, required)
            if layout.width > MOST_COLUMNS:
                raise InputError(
                    tr("{table} has over {most} columns.", table=name, most=MOST_COLUMNS)
                )
            if not layout.width:
                continue
            line = layout.lines_above + 1
            read = partial(_rows, columns, f"{feed}:" * (len(self.files) > 1))
            for rows in records.scan(columns, read, Counter(), optional=optional, progress=share):
                rows.index += line
                line += len(rows)
                is_filled = (rows[list(required)].to_numpy() != "").any(axis=1)
                yield Table(name, rows if is_filled.all() else rows[is_filled])
                is_empty = False
        if is_empty:
            yield _empty(name, columns)


def open_feed(path: Path, encoding: str = "UTF-8") -> Feed:
    """Open a zip, a zip of zips, a folder, or the folder of a table such as stops.txt."""
    if not path.exists():
        raise InputError(tr("The feed {path} does not exist.", path=path))
    if path.is_file() and path.suffix.lower() == ".txt":
        path = path.parent
    if path.is_dir():
        sources = [Source(file, file.stat().st_size) for file in path.iterdir() if file.is_file()]
    else:
        sources = sources_in(path, is_archive=True)
    folders: dict[PurePosixPath, dict[str, Source]] = {}
    for source in sources:
        name = PurePosixPath(*source.members or [source.name])
        folders.setdefault(name.parent, {})[name.name.lower()] = source
    feeds = {
        str(folder).removesuffix(".zip"): files
        for folder, files in folders.items()
        if "stops.txt" in files
    }
    if not feeds:
        raise InputError(tr("{path} is no GTFS feed: it has no stops.txt.", path=path.name))
    # A copy of a feed would double its departures.
    distinct = {frozenset(_contents(files)): name for name, files in feeds.items()}
    return Feed({name: feeds[name] for name in distinct.values()}, known_encoding(encoding))


def warn_of_repeats(table: str, count: int, progress: Progress) -> None:
    if count:
        progress.warn(
            tr("{count} repeated rows of {table} were counted once.", count=count, table=table)
        )


def _contents(files: dict[str, Source]) -> Iterator[tuple[str, int]]:
    return ((name, source.checksum) for name, source in files.items())


def _empty(name: str, columns: Sequence[str]) -> Table:
    return Table(name, pd.DataFrame(columns=list(columns), dtype=object))


def _rows(columns: Sequence[str], prefix: str, batch: Batch) -> pd.DataFrame:
    cells = {
        name: _trimmed(column, prefix * name.endswith(("_id", "parent_station")))
        for name, column in zip(columns, batch, strict=True)
    }
    return pd.DataFrame(cells, dtype=object, copy=False)


def _trimmed(column: pa.Array, prefix: str) -> Texts:
    """A space after the comma leaves a value's quotation marks in place."""
    distinct, rows = categories(column)
    texts = [
        text.strip()[1:-1] if text[:2] == ' "' and text.rstrip()[-1] == '"' else text.strip()
        for text in distinct.to_pylist()
    ]
    return np.array([text and prefix + text for text in texts], dtype=object).take(rows)
