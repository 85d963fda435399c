"""Each card's taps in order of time, for more taps than fit in memory.

A card is known only by a 64-bit hash under a key that is drawn for the run and never stored.
Among 20 million cards, the chance that any two share a hash is about 1 in 100,000.
"""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from itertools import pairwise
from typing import TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ...arrays import Bools, Ints
from ...errors import InputError
from ...i18n import tr
from ...progress import SILENT, Progress
from ...tables.cells import lengths, words

Hashes: TypeAlias = NDArray[np.uint64]

LONGEST_CARD = 256
IN_MEMORY_BYTES = 256 << 20
_RUN_TAPS = 1 << 19
_SORT_TAPS = 1 << 16
_PILES = 256
_TAP_BYTES = 16


class Chains:
    """Takes taps in any order, and hands them back a few cards at a time.

    Taps are dealt into piles by their card's hash. What does not fit in memory goes into a
    temporary file without a name, which the system removes even if the process is killed.
    """

    def __init__(self) -> None:
        self._key = np.frombuffer(os.urandom(LONGEST_CARD + 8), dtype=np.uint64)
        self._file = tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115
        self._waiting: list[Ints] = []
        self._pile_starts: list[Ints] = []
        self._stored = 0

    def close(self) -> None:
        self._file.close()

    def hashes(self, cards: pa.Array) -> Hashes:
        """Hash texts eight bytes at a time. Safe on several threads."""
        sizes = lengths(cards)
        if sizes.max(initial=0) > LONGEST_CARD:
            raise InputError(
                tr(
                    "The card column has values of over {limit} characters. Check the column.",
                    limit=LONGEST_CARD,
                )
            )
        hashes = _mix(sizes.astype(np.uint64) ^ self._key[-1])
        for index, word in enumerate(words(cards)):
            hashes = np.where(sizes > 8 * index, _mix(hashes ^ word ^ self._key[index]), hashes)
        return hashes

    def add(self, cards: Hashes, events: Ints) -> None:
        """Store taps. An event is a number that sorts a card's taps into the wanted order."""
        self._waiting.append(np.column_stack([cards.view(np.int64), events]))
        if sum(map(len, self._waiting)) >= _RUN_TAPS:
            self._store()

    def in_order(self, progress: Progress = SILENT) -> Iterator[tuple[Ints, Bools]]:
        """Sorted events of whole cards, and for each whether the one before is the same card's."""
        self._store()
        parts = min(_PILES, 1 + self._stored // _SORT_TAPS)
        for first, last in pairwise(np.linspace(0, _PILES, parts + 1).astype(int)):
            progress.step(first / _PILES)
            runs = []
            for starts in self._pile_starts:
                self._file.seek(int(starts[first]) * _TAP_BYTES)
                runs.append(self._file.read(int(starts[last] - starts[first]) * _TAP_BYTES))
            cards, events = np.frombuffer(b"".join(runs), dtype=np.int64).reshape(-1, 2).T
            if len(cards):
                yield _sort(cards, events)

    def _store(self) -> None:
        if not self._waiting:
            return
        taps, self._waiting = np.concatenate(self._waiting), []
        piles = taps[:, 0].astype(np.uint8)
        sizes = np.bincount(piles, minlength=_PILES)
        self._pile_starts.append(self._stored + np.append(0, sizes.cumsum()))
        self._stored += len(taps)
        try:
            self._file.write(taps.take(piles.argsort(kind="stable"), axis=0).tobytes())
        except OSError:
            raise InputError(
                tr(
                    "There is no room in {folder} to sort the taps, which takes 16 bytes for "
                    "each. Free some space, or point TMPDIR to another disk.",
                    folder=tempfile.gettempdir(),
                )
            ) from None


def _sort(cards: Ints, events: Ints) -> tuple[Ints, Bools]:
    """A card's number and an event's rank make one integer, which sorts faster than a pair."""
    by_event = events.argsort()
    numbers = pa.array(cards[by_event]).dictionary_encode().indices.to_numpy().astype(np.int64)
    packed = np.sort(numbers << 32 | np.arange(len(cards)))
    follows = np.append(False, np.diff(packed >> 32) == 0)
    return events[by_event[packed & 0xFFFFFFFF]], follows


def _mix(values: Hashes) -> Hashes:
    """The finaliser of SplitMix64 (Steele, Lea and Flood 2014): every bit affects every other."""
    values = (values ^ (values >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> np.uint64(31))
