"""Columns of cells as texts, categories and shapes."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..arrays import Bools, Ints
from ..errors import InputError
from ..i18n import tr

_LOW_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], dtype=np.uint64)


def texts(column: pa.Array) -> pa.Array:
    """Any column as text, empty where it has no value."""
    try:
        if pa.types.is_timestamp(column.type) and column.type.tz:
            # Writing a zone's own clock takes a database that pyarrow lacks on Windows.
            universal = column.cast(pa.timestamp(column.type.unit)).cast(pa.string())
            column = pc.binary_join_element_wise(universal, "Z", "")
        if pa.types.is_floating(column.type):
            column = pc.if_else(pc.is_nan(column), None, column)
            whole = pc.and_(pc.equal(pc.floor(column), column), pc.less(pc.abs(column), 2.0**53))
            if whole.false_count == 0:
                column = column.cast(pa.int64())
        column = column.cast(pa.string())
    except pa.ArrowException:
        raise InputError(
            tr("A chosen column holds {type}, not text or numbers.", type=column.type)
        ) from None
    return column.fill_null("") if column.null_count else column


def trimmed(column: pa.Array) -> pa.Array:
    column = texts(column)
    has_spaces = characters(column)[0].min(initial=255) <= ord(" ")
    return pc.ascii_trim(column, " \t\r\n\0") if has_spaces else column


def flags(column: pa.Array) -> Bools:
    return np.asarray(column.to_numpy(zero_copy_only=False), dtype=bool)


def lengths(column: pa.Array) -> NDArray[np.int32]:
    """Each text's bytes."""
    return np.diff(_edges(column))


def is_blank(column: pa.Array) -> Bools:
    return np.asarray(lengths(trimmed(column)) == 0)


def categories(column: pa.Array) -> tuple[pa.Array, Ints]:
    """The distinct texts, and each row's place among them, so that each is worked on once."""
    column = texts(column)
    if len(column) and _is_constant(column):
        return column[:1], np.zeros(len(column), dtype=np.int64)
    if not 0 < lengths(column).max(initial=0) <= 8:
        encoded = column.dictionary_encode()
        return encoded.dictionary, encoded.indices.to_numpy().astype(np.int64)
    # Short texts are told apart three times as fast by their bytes, taken as one number.
    encoded = pa.array(next(words(column))).dictionary_encode()
    rows = encoded.indices.to_numpy().astype(np.int64)
    examples = np.empty(len(encoded.dictionary), np.int64)
    examples[rows] = np.arange(len(rows))
    return column.take(examples), rows


def words(column: pa.Array) -> Iterator[NDArray[np.uint64]]:
    """Each text's first eight bytes as a number, then its next eight, and so on; 0 past its end."""
    starts, sizes = _edges(column)[:-1], lengths(column)
    longest = int(sizes.max(initial=0))
    padded = b"".join([column.buffers()[2] or b"", bytes(longest + 8)])
    at_any_byte = np.ndarray(len(padded) - 7, dtype="<u8", buffer=padded, strides=(1,))
    for done in range(0, longest, 8):
        if sizes.min() == longest:
            yield (
                at_any_byte[starts[0] + done :: longest][: len(sizes)]
                & _LOW_BYTES[min(longest - done, 8)]
            )
        else:
            yield at_any_byte[starts + done] & _LOW_BYTES.take(sizes - done, mode="clip")


def characters(column: pa.Array) -> tuple[NDArray[np.uint8], NDArray[np.int32]]:
    """All the texts' bytes, and where each text starts and the last one ends."""
    edges = _edges(column)
    stored = np.frombuffer(column.buffers()[2] or b"", np.uint8)
    return stored[edges[0] : edges[-1]], edges - edges[0] if edges[0] else edges


def shapes(column: pa.Array) -> tuple[list[str], Ints]:
    """The distinct texts with 9 for every digit, and each row's place among them.

    A million times or numbers have a handful of shapes, so Python's regular expressions can
    work on those. pyarrow's own are missing from the QGIS installer for Windows.
    """
    stored, edges = characters(column)
    is_digit = stored - np.uint8(ord("0")) < 10
    found, rows = categories(_from_bytes(np.maximum(stored, is_digit * np.uint8(ord("9"))), edges))
    return found.to_pylist(), rows


def prefixes(column: pa.Array, sizes: NDArray[np.int32]) -> pa.Array:
    """The first so many bytes of each text."""
    stored, edges = characters(column)
    cuts = np.column_stack([edges[:-1], edges[:-1] + sizes]).ravel()
    return _from_bytes(stored, cuts).take(np.arange(0, len(cuts), 2))


def _is_constant(column: pa.Array) -> bool:
    """As a day's file's dates are, and most shapes; far quicker to see than to hash each."""
    if not column[:1].equals(column[-1:]) or np.ptp(lengths(column)):
        return False
    stored, edges = characters(column)
    return np.array_equal(stored[edges[1] :], stored[: edges[-2]])


def _from_bytes(stored: object, edges: NDArray[np.int32]) -> pa.Array:
    buffers = [None, pa.py_buffer(edges), pa.py_buffer(stored)]
    return pa.Array.from_buffers(pa.string(), len(edges) - 1, buffers)


def _edges(column: pa.Array) -> NDArray[np.int32]:
    return np.frombuffer(column.buffers()[1], np.int32, len(column) + 1, 4 * column.offset)
