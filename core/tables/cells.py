"""Columns of cells as texts, numbers and categories."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..arrays import Bools, Floats, Ints
from ..errors import InputError
from ..i18n import tr

# Bounded, since pyarrow raises an error that quotes the cell where a number overflows.
_NUMBER = r"^[-+]?(\d{1,99}(\.\d{0,99})?|\.\d{1,99})([eE][-+]?0?\d\d?)?$"
_LOW_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], dtype=np.uint64)
_RESPELLINGS = (
    (r"\s(\d{3})\b", r"\1"),
    (r"[\d.,][\s\x00¥$€£元]+[\d.,]", "?"),
    (r"[\s\x00¥$€£元]", ""),
    ("−", "-"),
    (r"^\((.*)\)$", r"-\1"),
    (r"^(.*)-$", r"-\1"),
    (r"\.(\d{3},)|,(\d{3}\.)", r"\1\2"),
    (",", "."),
)


def texts(column: pa.Array) -> pa.Array:
    """Any column as text, empty where it has no value."""
    try:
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
    return pc.ascii_trim(texts(column), " \t\r\n\0")


def flags(column: pa.Array) -> Bools:
    return np.asarray(column.to_numpy(zero_copy_only=False), dtype=bool)


def lengths(column: pa.Array) -> NDArray[np.int32]:
    """Each text's bytes."""
    return np.diff(_edges(column))


def is_blank(column: pa.Array) -> Bools:
    return np.asarray(lengths(trimmed(column)) == 0)


def categories(column: pa.Array) -> tuple[pa.Array, Ints]:
    """The distinct texts, and each row's place among them, so that each is worked on once."""
    encoded = texts(column).dictionary_encode()
    return encoded.dictionary, encoded.indices.to_numpy().astype(np.int64)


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


def numbers(column: pa.Array) -> Floats:
    """Finite numbers, else NaN. Decimal commas and accountants' negatives are understood."""
    if not pa.types.is_floating(column.type):
        column = texts(column)
        try:
            column = _to_floats(column, pc.greater(pc.binary_length(column), 0))
        except pa.ArrowInvalid:
            column = pc.utf8_normalize(pc.replace_substring_regex(column, r"\p{No}", "?"), "NFKC")
            for pattern, replacement in _RESPELLINGS:
                column = pc.replace_substring_regex(column, pattern, replacement)
            column = _to_floats(column, pc.match_substring_regex(column, _NUMBER))
    values = np.asarray(column.to_numpy(zero_copy_only=False), dtype=np.float64)
    return np.where(np.isfinite(values), values, np.nan)


def _edges(column: pa.Array) -> NDArray[np.int32]:
    return np.frombuffer(column.buffers()[1], np.int32, len(column) + 1, 4 * column.offset)


def _to_floats(column: pa.Array, present: pa.Array) -> pa.Array:
    return (pc.if_else(present, column, None) if present.false_count else column).cast(pa.float64())
