"""An operator's table as small integer codes, with each station's rows together."""

from __future__ import annotations

import math
import re
import threading
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ...arrays import Floats, Ints
from ...errors import InputError
from ...i18n import listing, tr
from ...progress import Progress
from ...tables.cells import categories, flags, texts
from ...tables.ledger import Ledger
from ...tables.missing import missing_codes
from ..numbers import NumberReader
from ..table import Columns, Records
from .columns import Roles

MOST_NAMES, MOST_VALUES, MOST_ROWS = 50_000, 1_000_000, 200_000_000
_CHUNK, _PROBE = 1 << 20, 256
_DASHES = re.compile(r"\s*[-–—－]+\s*")

Codes: TypeAlias = NDArray[Any]


class Vocabulary:
    """Numbers the combinations of values in some columns. Safe on several threads."""

    def __init__(self, columns: Sequence[str], most: int = MOST_VALUES) -> None:
        self.columns, self._most = columns, most
        self._codes: dict[tuple[str, ...], int] = {} if columns else {(): 0}
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._codes)

    @property
    def values(self) -> list[tuple[str, ...]]:
        return [tuple(cell.strip() for cell in cells) for cells in self._codes]

    @property
    def texts(self) -> list[str]:
        return [" ".join(cells).strip() for cells in self.values]

    def encode(self, columns: Columns) -> Codes:
        """Tables are mostly sorted, and comparing neighbours is far quicker than hashing them."""
        columns, rows = list(map(texts, columns)), len(columns[0])
        if rows < _PROBE or 2 * len(_run_starts([c[:_PROBE] for c in columns])) > _PROBE:
            return self._encode(columns)
        starts = _run_starts(columns)
        codes = self._encode([column.take(starts) for column in columns])
        return np.repeat(codes, np.diff(starts, append=rows))

    def _encode(self, columns: Columns) -> Codes:
        found: list[tuple[str, ...]] = []
        rows: Codes = np.zeros(0, np.int32)
        for column in columns:
            encoded = column.dictionary_encode()
            cells, own = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
            if found:
                pairs, rows = compact(rows.astype(np.int64) * len(cells) + own)
                found = [(*found[p // len(cells)], cells[p % len(cells)]) for p in pairs.tolist()]
            else:
                found, rows = list(zip(cells)), own
        with self._lock:
            codes = [self._codes.setdefault(key, len(self._codes)) for key in found]
        if len(self) > self._most:
            raise InputError(
                tr(
                    "“{column}” has over {most:,} different values. Check that it is the right "
                    "column, or save the table without it.",
                    column=listing(self.columns),
                    most=self._most,
                )
            )
        return np.array(codes, np.min_scalar_type(max(codes))).take(rows)


def _run_starts(columns: Columns) -> Ints:
    changes = reduce(pc.or_, (pc.not_equal(column[1:], column[:-1]) for column in columns))
    return np.append(0, np.flatnonzero(flags(changes)) + 1)


def compact(keys: Ints) -> tuple[Ints, Ints]:
    """`np.unique` with its inverse; without sorting, where the keys are small."""
    if keys.max(initial=0) > 4 * len(keys) + 1000:
        return np.unique(keys, return_inverse=True)
    is_used = np.bincount(keys) > 0
    return np.flatnonzero(is_used), (np.cumsum(is_used) - 1).take(keys)


def combined(columns: Sequence[tuple[Codes, int]], rows: int) -> tuple[Ints, int]:
    """One code for several columns, each with its number of values; and a bound on that code."""
    keys, size = np.zeros(rows, np.int64), 1
    for codes, count in columns:
        if size * count > 1 << 60:
            distinct, keys = compact(keys)
            size = len(distinct)
        if count > 1:
            keys *= count
            keys += codes
            size *= count
    return keys, size


@dataclass(frozen=True)
class StationRows:
    name: Codes
    """Places in the list of names that was asked for."""
    file: Codes
    when: Codes
    hour: Codes
    split: Codes
    parts: Sequence[Codes]
    counts: Floats
    """(columns, rows), with NaN where a cell is blank, negative or no number."""


class CodedTable:
    def __init__(self, records: Records, roles: Roles, progress: Progress) -> None:
        self.names = Vocabulary([roles.station], MOST_NAMES)
        self.whens = Vocabulary([*roles.date, *roles.day_type])
        self.hours, self.splits = Vocabulary(roles.hour), Vocabulary(roles.split, 100)
        self.parts = [Vocabulary([column]) for column in roles.parts]
        self.ledger: Ledger = Counter()
        self.files = [source.name for source in records.sources]
        self._keys = [v for v in (self.names, self.whens, self.hours, self.splits) if v.columns]
        self._keys += self.parts
        self._chunks: list[tuple[list[int], list[Codes]]] = []
        self._waiting: list[list[Codes]] = []
        total, done = sum(source.size for source in records.sources) or 1, 0
        counts = [count.column for count in roles.counts]
        readers = [NumberReader(records, column, progress=progress) for column in counts]
        for file, source in enumerate(records.sources):
            share = progress.part(done / total, (done + source.size) / total)
            self._read(replace(records, sources=[source]), file, counts, readers, share)
            done += source.size
        self._gather()
        self.rows_by_name = np.zeros(len(self.names), np.int64)
        for edges, _ in self._chunks:
            self.rows_by_name[: len(edges) - 1] += np.diff(edges)

    def of(self, names: Sequence[int]) -> StationRows:
        """The rows of some of the `names`."""
        pieces = [
            (place, columns, slice(edges[name], edges[name + 1]))
            for place, name in enumerate(names)
            for edges, columns in self._chunks
            if name + 1 < len(edges)
        ]
        name = np.repeat(np.arange(len(names)), self.rows_by_name[list(names)])
        file, *rest = (
            np.concatenate([columns[index][rows] for _, columns, rows in pieces])
            for index in range(len(pieces[0][1]))
        )
        codes = iter(rest)
        when, hour, split = (
            next(codes) if vocabulary.columns else np.zeros(len(name), np.uint8)
            for vocabulary in (self.whens, self.hours, self.splits)
        )
        parts = [next(codes) for _ in self.parts]
        return StationRows(name, file, when, hour, split, parts, np.array(list(codes), np.float64))

    def _read(
        self,
        records: Records,
        file: int,
        counts: Sequence[str],
        readers: Sequence[NumberReader],
        progress: Progress,
    ) -> None:
        def encode(batch: Columns) -> list[Codes]:
            cells = iter(batch)
            name, *keys = (key.encode([next(cells) for _ in key.columns]) for key in self._keys)
            values = (_packed(_riders(next(cells), reader)) for reader in readers)
            return [name, np.full(len(name), file, np.min_scalar_type(file)), *keys, *values]

        columns = [*(column for key in self._keys for column in key.columns), *counts]
        with closing(records.scan(columns, encode, self.ledger, progress=progress)) as batches:
            for batch in batches:
                self._waiting.append(batch)
                if sum(len(waiting[0]) for waiting in self._waiting) >= _CHUNK:
                    self._gather()

    def _gather(self) -> None:
        if not self._waiting:
            return
        name, *columns = map(np.concatenate, zip(*self._waiting, strict=True))
        self._waiting = []
        order = np.argsort(name, kind="stable")
        edges = [0, *np.cumsum(np.bincount(name)).tolist()]
        self._chunks.append((edges, [column.take(order) for column in columns]))
        if sum(edges[-1] for edges, _ in self._chunks) > MOST_ROWS:
            raise InputError(
                tr("The files have over {most:,} rows. Choose fewer files.", most=MOST_ROWS)
            )


def _riders(column: pa.Array, reader: NumberReader) -> Floats:
    """A dash means none: spreadsheets show 0 so, and operators a line that is counted elsewhere."""
    values = reader.read(column)
    if len(unread := np.flatnonzero(np.isnan(values))):
        distinct, rows = categories(column.take(unread))
        is_dash = np.array([bool(_DASHES.fullmatch(text)) for text in distinct.to_pylist()])
        values[unread[is_dash[rows]]] = 0
    return values


def _packed(values: Floats) -> Codes:
    """Most counts are small whole numbers, which take a byte or two."""
    top = values.max()
    if not (values.min() >= 0 and top < 9999):
        values = np.where((values < 0) | missing_codes(values), np.nan, values)
        top = values.max()
    if math.isnan(top) or top >= 2**32:
        return values
    whole = values.astype(np.min_scalar_type(int(top)))
    return whole if (whole == values).all() else values
