"""Delimited text, cut into blocks of whole rows that pyarrow parses one by one."""

from __future__ import annotations

import csv
import io
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import IO, Literal, TypeAlias

import pyarrow as pa
import pyarrow.csv

from ..errors import InputError
from ..i18n import tr
from .files import Source, readable
from .header import padded
from .layout import Layout
from .ledger import Ledger, RowStatus

LONGEST_ROW = 4 << 20

Widths: TypeAlias = Literal["exact", "ragged", "strict"]
"""What becomes of a row of another width than the table's. *Exact*: it is dropped and counted.
*Ragged*: likewise, unless it has most of the columns and only leaves out the last. *Strict*: no
line is dropped, so a short one is filled up and a long one is an error."""


class RowError(InputError):
    """A fault in the row with this index in its block. `Records.scan` adds the file and line."""

    def __init__(self, message: str, row: int) -> None:
        super().__init__(message)
        self.row = row


def whole_rows(stream: IO[bytes], size: int, source: Source) -> Iterator[bytearray]:
    """Blocks of about `size` bytes that end at the end of a row."""
    rest = bytearray()
    while more := stream.read(size):
        block = rest + more
        end = _last_row_end(block)
        rest = block[end:]
        if len(rest) > LONGEST_ROW:
            raise row_too_long(source)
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


def parse_block(
    block: bytearray, layout: Layout, positions: Sequence[int], source: Source, widths: Widths
) -> tuple[list[pa.Array], Ledger]:
    skipped: Ledger = Counter()
    # Fixed-width exports pad with NULs, after which pyarrow can overlook separators and line ends.
    if b"\0" in block:
        block = block.replace(b"\0", b"") or bytearray(b"\n")

    def skip(row: pyarrow.csv.InvalidRow) -> str:
        skipped[RowStatus.MALFORMED if row.text.strip(" \t,;|\x1a") else RowStatus.EMPTY] += 1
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
            if is_quoted:
                _refuse_unclosed_quote(block, layout)
            fitted = block if widths == "exact" else _fitted(text, layout, widths)
            table = read(
                pa.BufferReader(pa.py_buffer(fitted)),
                parse_options=dialect(invalid_row_handler=skip),
            )
        if is_quoted and block.count(_line_end(block)) > len(table) + skipped.total():
            _refuse_unclosed_quote(block, layout)
    columns = (table[names[position]] for position in positions)
    # Combining would copy even a single chunk.
    return [c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in columns], skipped


def _fitted(text: str, layout: Layout, widths: Widths) -> bytes:
    fitted, width = io.StringIO(), layout.width
    writer = csv.writer(fitted, delimiter=layout.separator)
    lines = io.StringIO(text, newline="")
    for index, row in enumerate(
        csv.reader(lines, delimiter=layout.separator, skipinitialspace=True)
    ):
        is_long = any(map(str.strip, row[width:]))
        if is_long and widths == "strict":
            message = tr(
                "has more values than there are columns. Put quotes around text that holds a comma."
            )
            raise RowError(message, index)
        fits = not is_long and (widths == "strict" or 2 * len(row) > width)
        writer.writerow(padded(row, width) if fits else row)
    return fitted.getvalue().encode()


def _refuse_unclosed_quote(block: bytearray, layout: Layout) -> None:
    """A value may span lines, but one that holds whole rows would lose them uncounted."""
    rows = csv.reader(io.StringIO(block.decode(), newline=None), delimiter=layout.separator)
    done, fewest = 0, max(layout.width - 1, 1)
    with suppress(csv.Error):  # a value that outgrows the module's limit
        for row in rows:
            if any(
                c.partition("\n")[2].count(layout.separator) >= fewest for c in row if "\n" in c
            ):
                break
            done = rows.line_num
        else:
            return
    if rows.line_num > done + 1:
        message = tr(
            "has a quotation mark that is not closed, so that the rows after it would be lost. "
            "Remove or close that mark."
        )
        raise RowError(message, done)


def row_too_long(source: Source) -> InputError:
    return InputError(
        tr(
            "{file} is no table, or has a row of over {limit} MB, which is the limit.",
            file=source.name,
            limit=LONGEST_ROW >> 20,
        )
    )
