"""Reading tables of any size in batches, on several threads, with every row accounted for."""

from __future__ import annotations

import codecs
import os
from collections import Counter, deque
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
import pyarrow as pa

from ..errors import InputError
from ..i18n import tr
from ..progress import SILENT, Progress
from ..tables.cells import flags, lengths, texts
from ..tables.delimited import LONGEST_ROW, RowError, Widths, parse_block, row_too_long, whole_rows
from ..tables.files import Source, find_sources
from ..tables.layout import HEAD_BYTES, Layout, find_layout
from ..tables.ledger import Ledger, RowStatus
from ..tables.numbers import NumberFormat

S = TypeVar("S")
T = TypeVar("T")
Columns: TypeAlias = Sequence[pa.Array]
"""Text, except that Parquet columns keep their types. `cells` and `times` read both."""
_Parse: TypeAlias = Callable[[], tuple[Columns, Ledger]]

BLOCK_BYTES = 4 << 20
_FEWEST_LINES = 4
_THREADS = min(4, os.cpu_count() or 1)


class _Block(NamedTuple):
    parse: _Parse
    source: int
    lines_above: int
    present: Sequence[bool]
    """Which of the wanted columns its table has."""


class _Fault(Exception):
    """A block and its `RowError`, on their way to where the line is known."""


class Batch(list[pa.Array]):
    """The `Columns` of some rows of one table."""

    source: int
    """That table's place among the sources."""


@dataclass(frozen=True)
class Records:
    """CSV, TSV or Parquet tables that hold one kind of record. Each may have its own layout."""

    sources: Sequence[Source]
    encoding: str = "utf-8"
    """As `codecs` names it."""
    widths: Widths = "exact"
    number_format: NumberFormat = "auto"
    private: bool = False
    """Whether the tables hold card numbers, so that no message may quote an unknown cell."""

    @classmethod
    def at(
        cls,
        location: str | Path,
        *,
        encoding: str = "UTF-8",
        number_format: NumberFormat = "auto",
        first_only: bool = False,
    ) -> Records:
        """The tables at a file, a folder or a wildcard."""
        encoding = known_encoding(encoding)
        sources = find_sources(location, first_only=first_only)
        return cls(sources, encoding, number_format=number_format)

    def layout(self, source: Source, named: Sequence[str] = ()) -> Layout:
        with source.open() as (stream, _):
            if source.is_parquet:
                return _parquet_layout(stream)
            text = self._in_utf8(stream, source)
            head = text.read(HEAD_BYTES)
            if len(head.splitlines()) < _FEWEST_LINES:
                head += text.read(LONGEST_ROW)
                if max(map(len, head.splitlines()), default=0) > LONGEST_ROW:
                    raise row_too_long(source)
                if HEAD_BYTES <= len(head) < HEAD_BYTES + LONGEST_ROW:
                    head += b"\n"  # the last row is whole
            layout = find_layout(head, named, ragged=self.widths != "exact")
        if self.widths == "strict" and any(layout.header):
            width = max(number for number, name in enumerate(layout.header, start=1) if name)
            layout = replace(layout, width=width, header=layout.header[:width])
        return replace(layout, private=self.private)

    def refuse_copies(self) -> None:
        """A folder often holds an archive beside the file that was unpacked from it."""
        names: dict[int, str] = {}
        for source in self.sources if len(self.sources) > 1 else ():
            with source.open() as (stream, _):
                head = stream.read(BLOCK_BYTES)
            if head.count(b"\n") > 20 and hash(head) in names:
                raise InputError(
                    tr(
                        "{first} and {second} start with the same rows, which would count twice. "
                        "Remove one, or choose files with a wildcard such as *.csv.",
                        first=names[hash(head)],
                        second=source.name,
                    )
                )
            names[hash(head)] = source.name

    def scan(
        self,
        columns: Sequence[str],
        work: Callable[[Batch], T],
        ledger: Ledger,
        *,
        optional: Collection[str] = (),
        progress: Progress = SILENT,
    ) -> Generator[T, None, None]:
        """Apply `work` to batches of the columns, on threads, and yield its results in order.

        Headers, empty rows and rows of the wrong width are booked in the `ledger` instead. Those
        of the columns that are `optional` are empty where a file lacks them.
        """

        def run(block: _Block) -> tuple[_Block, list[T], Ledger, int]:
            try:
                found, skipped = block.parse()
            except RowError as error:
                raise _Fault(block, error) from None
            rows = len(found[0]) + skipped.total()
            found = found if self.widths == "strict" else _without_empty_rows(found, skipped)
            rest, size = iter(found), len(found[0])
            batch = Batch(next(rest) if has else pa.repeat("", size) for has in block.present)
            batch.source = block.source
            return block, [work(batch)] if size else [], skipped, rows

        rows_read: Counter[int] = Counter()
        try:
            with closing(self._blocks(columns, optional, ledger, progress)) as blocks:
                for block, results, skipped, rows in on_threads(run, blocks):
                    progress.check()
                    ledger.update(skipped)
                    rows_read[block.source] += rows
                    yield from results
        except _Fault as fault:
            block, error = fault.args
            raise InputError(
                tr(
                    "{file}, line {line} {fault}",
                    file=self.sources[block.source].name,
                    line=block.lines_above + rows_read[block.source] + error.row + 1,
                    fault=error,
                )
            ) from None

    def _blocks(
        self, columns: Sequence[str], optional: Collection[str], ledger: Ledger, progress: Progress
    ) -> Generator[_Block, None, None]:
        # Check every file's columns before the long read.
        tables = []
        for number, source in enumerate(self.sources):
            progress.check()
            layout = self.layout(source, [column for column in columns if column not in optional])
            if not layout.width:
                progress.warn(tr("{file} is empty.", file=source.name))
                continue
            present = [column not in optional or bool(layout.find(column)) for column in columns]
            positions = [layout.position(c, source.name) for c in compress(columns, present)]
            tables.append((source, layout, positions, number, present))
        done, total = 0, sum(source.size for source, *_ in tables)
        for source, layout, positions, number, present in tables:
            part = progress.part(done / total, (done + source.size) / total)
            done += source.size
            ledger[RowStatus.HEADER] += layout.lines_above
            with source.open() as (stream, share_read):
                if source.is_parquet:
                    names = [layout.header[position] for position in positions]
                    for parse in _parquet_blocks(stream, names, BLOCK_BYTES // 64, part):
                        yield _Block(parse, number, layout.lines_above, present)
                    continue
                text = self._in_utf8(stream, source)
                text.read(layout.bytes_above)
                for block in whole_rows(text, BLOCK_BYTES, source):
                    part.step(share_read())
                    parse = partial(parse_block, block, layout, positions, source, self.widths)
                    yield _Block(parse, number, layout.lines_above, present)

    def _in_utf8(self, stream: IO[bytes], source: Source) -> IO[bytes]:
        if self.encoding == "utf-8" or source.text is not None:
            return stream
        recoded: IO[bytes] = pa.transcoding_input_stream(
            pa.PythonFile(stream, mode="r"), self.encoding, "utf-8"
        )
        return recoded


def known_encoding(encoding: str) -> str:
    """As `codecs` names it."""
    encoding = encoding.strip() or "UTF-8"
    try:
        "".encode(encoding)
    except (LookupError, ValueError):
        raise InputError(
            tr(
                "“{encoding}” is no known encoding. Common ones are UTF-8, GBK, GB18030, "
                "Big5, Shift_JIS, windows-1252 and UTF-16.",
                encoding=encoding,
            )
        ) from None
    return codecs.lookup(encoding).name


def on_threads(work: Callable[[S], T], items: Iterable[S]) -> Iterator[T]:
    """The results in order, with only a few items in hand at a time."""
    pending: deque[Future[T]] = deque()
    with ThreadPoolExecutor(_THREADS) as pool:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > _THREADS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _parquet(stream: IO[bytes]) -> Any:
    import pyarrow.parquet

    return pyarrow.parquet.ParquetFile(stream, buffer_size=1 << 20)


def _parquet_layout(stream: IO[bytes]) -> Layout:
    file = _parquet(stream)
    first = next(file.iter_batches(200, use_threads=False), None)
    columns = []
    for column in first.columns if first else []:
        try:
            columns.append(texts(column).to_pylist())
        except InputError:
            columns.append([""] * len(column))
    names = file.schema_arrow.names
    return Layout(len(names), names, first_rows=list(zip(*columns, strict=True)))


def _parquet_blocks(
    stream: IO[bytes], names: Sequence[str], rows: int, progress: Progress
) -> Iterator[_Parse]:
    def choose(batch: pa.RecordBatch) -> tuple[Columns, Ledger]:
        columns = map(batch.column, names)
        # Few of pyarrow's functions take views.
        views = pa.string_view(), pa.binary_view()
        return [texts(column) if column.type in views else column for column in columns], Counter()

    file = _parquet(stream)
    # pyarrow's own threads on a Python file can hang the interpreter when it exits.
    batches = file.iter_batches(rows, columns=sorted(set(names)), use_threads=False)
    for index, batch in enumerate(batches):
        progress.step(index * rows / max(file.metadata.num_rows, 1))
        yield partial(choose, batch)


def _without_empty_rows(columns: Columns, skipped: Ledger) -> Columns:
    empty = np.ones(len(columns[0]), dtype=bool)
    for column in columns:
        is_text = column.type == pa.string()
        empty &= lengths(texts(column)) == 0 if is_text else flags(column.is_null())
        if not empty.any():
            return columns
    kept = [column.filter(~empty) for column in columns]
    skipped[RowStatus.EMPTY] += len(columns[0]) - len(kept[0])
    return kept
