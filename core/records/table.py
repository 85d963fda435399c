"""Reading tables of any size in batches, on several threads, with every row accounted for."""

from __future__ import annotations

import codecs
import csv
import io
import os
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any, TypeAlias, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.csv

from ..errors import InputError
from ..i18n import tr
from ..progress import SILENT, Progress
from .cells import flags, lengths, texts
from .files import Source, find_sources, readable
from .layout import HEAD_BYTES, Layout, find_layout
from .ledger import Fate, Ledger

T = TypeVar("T")
Columns: TypeAlias = Sequence[pa.Array]
"""Text, except that Parquet columns keep their types. `cells` and `times` read both."""
_Parse: TypeAlias = Callable[[], tuple[Columns, Ledger]]

BLOCK_BYTES = 4 << 20
_LONGEST_ROW = 4 << 20
_THREADS = min(4, os.cpu_count() or 1)


@dataclass(frozen=True)
class Records:
    """CSV, TSV or Parquet tables that hold one kind of record. Each may have its own layout."""

    sources: Sequence[Source]
    encoding: str = "utf-8"
    """As `codecs` names it."""
    ragged: bool = False
    """Whether a row that has most of the columns may leave out the last ones, as empty."""

    @classmethod
    def at(
        cls, location: str | Path, *, encoding: str = "UTF-8", first_only: bool = False
    ) -> Records:
        """The tables at a file, a folder or a wildcard."""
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
        return cls(find_sources(location, first_only=first_only), codecs.lookup(encoding).name)

    def layout(self, source: Source, named: Sequence[str] = ()) -> Layout:
        with source.open() as (stream, _):
            if not source.is_parquet:
                return find_layout(
                    self._in_utf8(stream).read(HEAD_BYTES), named, ragged=self.ragged
                )
            file = _parquet(stream)
            names, first = (
                file.schema_arrow.names,
                next(file.iter_batches(20, use_threads=False), None),
            )
            cells = zip(*(first.columns if first else []), strict=True)
            rows = [[str(cell) if cell.is_valid else "" for cell in row] for row in cells]
            return Layout(len(names), names, first_rows=rows)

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
        work: Callable[[Columns], T],
        ledger: Ledger,
        *,
        progress: Progress = SILENT,
    ) -> Generator[T, None, None]:
        """Apply `work` to batches of the columns, on threads, and yield its results in order.

        Headers, empty rows and rows of the wrong width are booked in the `ledger` instead.
        """

        def run(parse: _Parse) -> tuple[list[T], Ledger]:
            batch, skipped = parse()
            batch = _without_empty_rows(batch, skipped)
            return [work(batch)] if len(batch[0]) else [], skipped

        pending: deque[Future[tuple[list[T], Ledger]]] = deque()

        def finished(keep: int) -> Iterator[T]:
            while len(pending) > keep:
                results, skipped = pending.popleft().result()
                progress.check()
                ledger.update(skipped)
                yield from results

        blocks = self._blocks(columns, ledger, progress)
        with ThreadPoolExecutor(_THREADS) as pool, closing(blocks):
            for parse in blocks:
                pending.append(pool.submit(run, parse))
                yield from finished(keep=_THREADS)
            yield from finished(keep=0)

    def _blocks(
        self, columns: Sequence[str], ledger: Ledger, progress: Progress
    ) -> Generator[_Parse, None, None]:
        # Check every file's columns before the long read.
        tables = []
        for source in self.sources:
            progress.check()
            layout = self.layout(source, columns)
            if layout.width:
                tables.append((source, layout, [layout.position(c, source.name) for c in columns]))
            elif source.size > HEAD_BYTES:
                raise _not_a_table(source)
            else:
                progress.warn(tr("{file} is empty.", file=source.name))
        done, total = 0, sum(source.size for source, _, _ in tables)
        for source, layout, positions in tables:
            part = progress.part(done / total, (done + source.size) / total)
            done += source.size
            ledger[Fate.HEADER] += layout.lines_above
            with source.open() as (stream, share_read):
                if source.is_parquet:
                    names = [layout.header[position] for position in positions]
                    yield from _parquet_blocks(stream, names, BLOCK_BYTES // 64, part)
                    continue
                text = self._in_utf8(stream)
                text.read(layout.bytes_above)
                for block in _whole_rows(text, source):
                    part.step(share_read())
                    yield partial(_parse_text, block, layout, positions, source, self.ragged)

    def _in_utf8(self, stream: IO[bytes]) -> IO[bytes]:
        if self.encoding == "utf-8":
            return stream
        recoded: IO[bytes] = pa.transcoding_input_stream(
            pa.PythonFile(stream, mode="r"), self.encoding, "utf-8"
        )
        return recoded


def _parquet(stream: IO[bytes]) -> Any:
    import pyarrow.parquet

    return pyarrow.parquet.ParquetFile(stream, buffer_size=1 << 20)


def _parquet_blocks(
    stream: IO[bytes], names: Sequence[str], rows: int, progress: Progress
) -> Iterator[_Parse]:
    def choose(batch: pa.RecordBatch) -> tuple[Columns, Ledger]:
        return [batch.column(name) for name in names], Counter()

    file = _parquet(stream)
    # pyarrow's own threads on a Python file can hang the interpreter when it exits.
    batches = file.iter_batches(rows, columns=sorted(set(names)), use_threads=False)
    for index, batch in enumerate(batches):
        progress.step(index * rows / file.metadata.num_rows)
        yield partial(choose, batch)


def _whole_rows(stream: IO[bytes], source: Source) -> Iterator[bytearray]:
    """Blocks that end at the end of a row."""
    rest = bytearray()
    while more := stream.read(BLOCK_BYTES):
        block = rest + more
        end = _last_row_end(block)
        rest = block[end:]
        if len(rest) > _LONGEST_ROW:
            raise _not_a_table(source)
        del block[end:]
        if block:
            yield block
    if rest:
        yield rest


def _line_end(block: bytearray) -> bytes:
    return b"\n" if b"\n" in block else b"\r"


def _last_row_end(block: bytearray) -> int:
    """The last line end outside quotes; the very last, if a lone quote hides all near ones."""
    line_end = _line_end(block)
    last = end = block.rfind(line_end) + 1
    quotes = block.count(b'"', 0, end) if b'"' in block else 0
    for _ in range(100):
        if quotes % 2 == 0:
            return end
        earlier = block.rfind(line_end, 0, end - 1) + 1
        quotes, end = quotes - block.count(b'"', earlier, end), earlier
    return last


def _parse_text(
    block: bytearray, layout: Layout, positions: Sequence[int], source: Source, ragged: bool
) -> tuple[Columns, Ledger]:
    skipped: Ledger = Counter()
    # Fixed-width exports pad with NULs, after which pyarrow can overlook separators and line ends.
    if b"\0" in block:
        block = block.replace(b"\0", b"") or bytearray(b"\n")

    def skip(row: pyarrow.csv.InvalidRow) -> str:
        skipped[Fate.MALFORMED if row.text.strip(" \t,;|\x1a") else Fate.EMPTY] += 1
        return "skip"

    is_quoted = b'"' in block
    names = [str(position) for position in range(layout.width)]
    wanted = {names[position]: pa.string() for position in positions}
    read = partial(
        pyarrow.csv.read_csv,
        read_options=pyarrow.csv.ReadOptions(
            column_names=names, use_threads=False, block_size=len(block) + 1
        ),
        convert_options=pyarrow.csv.ConvertOptions(
            include_columns=list(wanted), column_types=wanted
        ),
    )
    dialect = partial(
        pyarrow.csv.ParseOptions,
        delimiter=layout.separator,
        newlines_in_values=is_quoted,
        ignore_empty_lines=False,
    )
    with readable(source.name):
        try:
            table = read(pa.BufferReader(pa.py_buffer(block)), parse_options=dialect())
        except pa.ArrowInvalid:
            # pyarrow cannot hand over a faulty row that is not valid text.
            text = block.decode()
            table = read(
                pa.BufferReader(pa.py_buffer(_padded(text, layout) if ragged else block)),
                parse_options=dialect(invalid_row_handler=skip),
            )
        if is_quoted and block.count(_line_end(block)) > len(table) + skipped.total():
            _refuse_unclosed_quote(block, layout, source)
    return [table[names[position]].combine_chunks() for position in positions], skipped


def _padded(text: str, layout: Layout) -> bytes:
    padded = io.StringIO()
    csv.writer(padded, delimiter=layout.separator).writerows(
        row + [""] * (layout.width - len(row)) if 2 * len(row) > layout.width else row
        for row in csv.reader(io.StringIO(text, newline=""), delimiter=layout.separator)
    )
    return padded.getvalue().encode()


def _refuse_unclosed_quote(block: bytearray, layout: Layout, source: Source) -> None:
    """A value may span lines, but one that holds whole rows would lose them uncounted."""
    rows = csv.reader(io.StringIO(block.decode(), newline=None), delimiter=layout.separator)
    try:
        swallowed = any(
            cell.partition("\n")[2].count(layout.separator) >= max(layout.width - 1, 1)
            for row in rows
            for cell in row
            if "\n" in cell
        )
    except csv.Error:
        swallowed = True
    if swallowed:
        raise InputError(
            tr(
                "In {file}, a value starts with a quotation mark that is not closed, so that the "
                "rows after it would be lost. Remove or close that mark.",
                file=source.name,
            )
        )


def _without_empty_rows(columns: Columns, skipped: Ledger) -> Columns:
    empty = np.ones(len(columns[0]), dtype=bool)
    for column in columns:
        is_text = column.type == pa.string()
        empty &= lengths(texts(column)) == 0 if is_text else flags(column.is_null())
        if not empty.any():
            return columns
    kept = [column.filter(~empty) for column in columns]
    skipped[Fate.EMPTY] += len(columns[0]) - len(kept[0])
    return kept


def _not_a_table(source: Source) -> InputError:
    return InputError(tr("{file} is no table: it has no rows that end.", file=source.name))
