"""Each card's taps in order of time, for more taps than fit in memory.

A card is known only by a 64-bit hash under a key that is drawn for the run and never stored.
Among 20 million cards, the chance that any two share a hash is about 1 in 100,000.
"""

from __future__ import annotations

import secrets
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ...arrays import Bools, Ints
from ...errors import InputError
from ...i18n import tr
from ...progress import SILENT, Progress
from ...tables.cells import lengths
from ...tables.ledger import Ledger, RowStatus
from ..piles import Hashes, Piles, Rows, text_hashes
from ..times import DAY

EXIT, BUS, ENTRY, FREE = range(4)
"""In the order that taps of one second are taken to have happened. A free tap is a metro tap
that only its fare of 0 marks: an entry, or an exit that cost nothing."""

_PLACE_BITS = 24
NOWHERE = (1 << _PLACE_BITS) - 1
"""The place of a metro tap at an unknown station. It counts nowhere, but it breaks a chain."""

LONGEST_CARD = 256
MOST_TAPS_A_DAY = 100
_SORT_BITS = 63
_LONGEST_RIDE = 3 * 3600
_TAP = np.dtype([("key", "u8"), ("event", "i8")])


class Taps(NamedTuple):
    """Of whole cards, one card after another, each in order of time."""

    seconds: Ints
    kinds: Ints
    places: Ints
    gaps: Ints
    """Seconds since the card's previous tap; `NEVER` for its first."""


NEVER = 1 << 40


class Chains:
    def __init__(self) -> None:
        self._key = secrets.randbits(64)
        self._piles = Piles(_TAP)

    def close(self) -> None:
        self._piles.close()

    def hashes(self, cards: pa.Array) -> Hashes:
        """Safe on several threads."""
        if lengths(cards).max(initial=0) > LONGEST_CARD:
            raise InputError(
                tr(
                    "The card column has values of over {limit} characters. Check the column.",
                    limit=LONGEST_CARD,
                )
            )
        return text_hashes(cards, self._key)

    def add(self, taps: Rows) -> None:
        self._piles.add(taps)

    def parts(self, progress: Progress = SILENT) -> Iterator[Rows]:
        """The taps of a few cards at a time, for `in_order`."""
        return self._piles.parts(progress)


def packed(cards: Hashes, seconds: Ints, kinds: Ints, places: Ints) -> Rows:
    """Second, kind and place make one number, which sorts a card's taps in that order."""
    taps = np.empty(len(cards), dtype=_TAP)
    taps["key"] = cards
    taps["event"] = (seconds << 2 | kinds) << _PLACE_BITS | np.where(places < 0, NOWHERE, places)
    return taps


def in_order(taps: Rows, ledger: Ledger) -> Taps:
    """Without repeats and placeholder cards, which the ledger books, and with free exits found."""
    events, follows = _sort(taps["key"], taps["event"])

    def drop(status: RowStatus, rows: Bools) -> tuple[Ints, Bools]:
        if not rows.any():
            return events, follows
        # Taps at an unknown station were booked when they were read.
        ledger[status] += int(np.count_nonzero(events[rows] & NOWHERE != NOWHERE))
        return events[~rows], follows[~rows]

    events, follows = drop(RowStatus.REPEAT, follows & (events == np.roll(events, 1)))
    events, follows = drop(RowStatus.NO_CARD, _placeholders(events >> _PLACE_BITS + 2, follows))
    seconds, kinds = events >> _PLACE_BITS + 2, events >> _PLACE_BITS & 3
    gaps = np.where(follows, seconds - np.roll(seconds, 1), np.int64(NEVER))
    return Taps(seconds, _with_free_exits(kinds, gaps), events & NOWHERE, gaps)


def _sort(cards: Hashes, events: Ints) -> tuple[Ints, Bools]:
    """The events by card, and for each whether the one before is the same card's.

    A card's number and its event make one integer, which sorts much faster than a pair. Where
    they are too long for that, the event's rank stands in.
    """
    numbers = pa.array(cards).dictionary_encode().indices.to_numpy().astype(np.int64)
    first, places = events.min() >> _PLACE_BITS, (events + 1) & NOWHERE
    place_bits = int(places.max()).bit_length()
    short = ((events >> _PLACE_BITS) - first) << place_bits | places
    bits = int(short.max()).bit_length()
    if bits + int(numbers.max()).bit_length() <= _SORT_BITS:
        order = np.sort(numbers << bits | short)
        short = order & np.int64((1 << bits) - 1)
        places = (short & (1 << place_bits) - 1) - 1
        events = ((short >> place_bits) + first) << _PLACE_BITS | places & NOWHERE
    else:
        distinct, ranks = np.unique(events, return_inverse=True)
        order, bits = np.sort(numbers << 32 | ranks), 32
        events = distinct[order & np.int64(0xFFFFFFFF)]
    return events, np.append(False, np.diff(order >> bits) == 0)


def _placeholders(seconds: Ints, follows: Bools) -> Bools:
    """The taps of a number that stands for many riders, as it has more than any one makes."""
    cards, step = np.cumsum(~follows), MOST_TAPS_A_DAY
    busy = np.flatnonzero(cards[step:] == cards[:-step])
    busy = busy[seconds[busy + step] - seconds[busy] < DAY]
    return np.isin(cards, cards[busy]) if len(busy) else np.zeros(len(cards), dtype=bool)


def _with_free_exits(kinds: Ints, gaps: Ints) -> Ints:
    """A free tap is an exit if it ends the card's ride, and no paid exit does so after it."""
    is_free = kinds == FREE
    if not is_free.any():
        return kinds
    in_ride = gaps <= _LONGEST_RIDE
    closes = (
        is_free & in_ride & np.roll(kinds >= ENTRY, 1) & ~np.roll(in_ride & (kinds == EXIT), -1)
    )
    kinds = kinds - is_free
    # In a run of free taps, exits and entries take turns.
    rows = np.flatnonzero(closes)
    run_starts = np.maximum.accumulate(np.where(closes[rows - 1], 0, rows))
    kinds[rows[(rows - run_starts) % 2 == 0]] = EXIT
    return kinds
