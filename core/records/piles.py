"""Records dealt into piles by a hash, so that equal ones meet though not all fit in memory."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..arrays import Ints
from ..errors import InputError
from ..i18n import tr
from ..progress import SILENT, Progress
from ..tables.cells import lengths, words

Hashes: TypeAlias = NDArray[np.uint64]
Rows: TypeAlias = NDArray[np.void]

IN_MEMORY_BYTES = 256 << 20
_RUN_ROWS = 1 << 17
_PART_ROWS = 1 << 16
_PILES = 256
_LONGEST_TEXT = 256


class Piles:
    """Takes rows with a ``key`` field in any order, and hands back a few whole piles at a time.

    What does not fit in memory goes into a temporary file without a name, which the system
    removes even if the process is killed.
    """

    def __init__(self, row: np.dtype[np.void]) -> None:
        self._row = row
        self._file: Any = None
        self._waiting: list[Rows] = []
        self._runs: list[tuple[Rows | int, Ints]] = []
        """Each run's rows, or its place in the file; and where its piles start."""
        self._stored = 0

    def close(self) -> None:
        self._runs.clear()
        if self._file:
            self._file.close()

    def add(self, rows: Rows) -> None:
        self._waiting.append(rows.view(f"V{self._row.itemsize}"))
        if sum(map(len, self._waiting)) >= _RUN_ROWS:
            self._store()

    def parts(self, progress: Progress = SILENT) -> Iterator[Rows]:
        self._store()
        count = min(_PILES, 1 + self._stored // _PART_ROWS)
        for first, last in pairwise(np.linspace(0, _PILES, count + 1).astype(int)):
            progress.step(first / _PILES)
            pieces = [self._read(run, int(at[first]), int(at[last])) for run, at in self._runs]
            if rows := b"".join(pieces):
                yield np.frombuffer(rows, dtype=self._row)

    def _read(self, run: Rows | int, first: int, last: int) -> Any:
        if not isinstance(run, int):
            return run[first:last].view(np.uint8).data
        self._file.seek(run + first * self._row.itemsize)
        return self._file.read((last - first) * self._row.itemsize)

    def _store(self) -> None:
        if not self._waiting:
            return
        rows, self._waiting = np.concatenate(self._waiting), []
        piles = rows.view(self._row)["key"].astype(np.uint8)
        starts = np.append(0, np.bincount(piles, minlength=_PILES).cumsum())
        rows = rows.take(piles.argsort(kind="stable"))
        self._stored += len(rows)
        fits = self._stored * self._row.itemsize <= IN_MEMORY_BYTES
        self._runs.append((rows if fits else self._spill(rows), starts))

    def _spill(self, rows: Rows) -> int:
        try:
            self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
            place: int = self._file.tell()
            self._file.write(rows.view(np.uint8).data)
            self._file.flush()
        except OSError:
            raise InputError(
                tr(
                    "There is no room in {folder} to sort the records, which takes {size} bytes "
                    "for each. Free some space, or point TMPDIR to another disk.",
                    folder=tempfile.gettempdir(),
                    size=self._row.itemsize,
                )
            ) from None
        return place


def text_hashes(column: pa.Array, key: int = 0) -> Hashes:
    """Hash texts eight bytes at a time, up to their 256th."""
    sizes = lengths(column)
    hashes = mix(np.arange(_LONGEST_TEXT + 1, dtype=np.uint64) ^ np.uint64(key)).take(
        sizes, mode="clip"
    )
    shortest = sizes.min(initial=_LONGEST_TEXT)
    for done, word in zip(range(0, _LONGEST_TEXT, 8), words(column), strict=False):
        mixed = mix(hashes ^ word)
        hashes = mixed if done < shortest else np.where(sizes > done, mixed, hashes)
    return hashes


def mix(values: Hashes) -> Hashes:
    """The finaliser of SplitMix64 (Steele, Lea and Flood 2014): every bit affects every other."""
    values = values ^ (values >> np.uint64(30))
    values *= np.uint64(0xBF58476D1CE4E5B9)
    values ^= values >> np.uint64(27)
    values *= np.uint64(0x94D049BB133111EB)
    values ^= values >> np.uint64(31)
    return values
