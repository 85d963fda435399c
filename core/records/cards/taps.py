"""Reading card taps: which are bus boardings, entries and exits, and at which station."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ...arrays import Bools, Ints
from ...errors import InputError
from ...i18n import tr
from ...progress import Progress
from ...stations.matching import AMBIGUOUS, NO_NAME, UNMATCHED, StationFinder
from ...tables.cells import categories, lengths, shapes, trimmed
from ...tables.dates import DateOrder
from ...tables.layout import split_columns
from ...tables.ledger import Ledger, RowStatus, Sieve
from ...tables.names import plain_name
from ...tables.privacy import CardForms, quotable, quote
from ..coverage import Timeline
from ..numbers import decimals
from ..piles import Hashes, Rows
from ..table import Columns, Records
from ..times import Clock
from .chains import BUS, ENTRY, EXIT, FREE, Chains, packed

_OTHER = FREE + 1
_MOST_VALUES = 50_000
_NO_CARD = ["", "-", "NA", "N/A", "n/a", "NULL", "null", "None", "NaN", "nan", "\\N", "#N/A", "0"]


@dataclass(frozen=True, kw_only=True)
class TapFormat:
    """Columns, by name or by number from 1, and the values of the `kind` column."""

    card: str
    time: str
    """One column, or ``date,time``."""
    station: str
    kind: str
    bus_value: str
    """Each of the three may list several values, separated by commas."""
    entry_value: str
    exit_value: str = ""
    """Empty for a system without exit taps."""
    fare: str = ""
    """Where entries and exits share a value, a fare of 0 marks the entry, unless it ends a ride."""
    date_order: DateOrder = "auto"
    time_zone: str = ""


@dataclass(frozen=True)
class Seen:
    """Rows by the value in their kind column, and metro taps by their station's name."""

    kinds: Counter[str]
    names: Counter[str]
    cards: CardForms


class _Part(NamedTuple):
    taps: Rows
    bus_seconds: Ints
    metro_seconds: Ints
    ledger: Ledger
    seen: Seen


class TapReader:
    def __init__(
        self, records: Records, form: TapFormat, stations: StationFinder, progress: Progress
    ) -> None:
        records = replace(records, private=True)
        self._records, self._form, self._progress = records, form, progress
        self._find = cache(stations.find)
        self._kinds = _kinds_by_value(form)
        times = split_columns(form.time)
        fare = [form.fare] if form.fare.strip() else []
        self._columns = [c.strip() for c in (form.card, form.station, form.kind, *fare)] + times
        self._has_fare = bool(fare)
        self.bus, self.metro = Timeline(), Timeline()
        self.clock = Clock(
            records, times, order=form.date_order, zone=form.time_zone, progress=progress
        )

    def read_into(self, chains: Chains, ledger: Ledger) -> Seen:
        seen = Seen(Counter(), Counter(), CardForms())
        placeholders = chains.hashes(pa.array(_NO_CARD))
        batches = self._records.scan(
            self._columns,
            lambda columns: self._read(columns, chains.hashes, placeholders),
            ledger,
            progress=self._progress,
        )
        with closing(batches):
            for taps, bus_seconds, metro_seconds, booked, found in batches:
                chains.add(taps)
                self.bus.add(bus_seconds)
                self.metro.add(metro_seconds)
                ledger.update(booked)
                seen.kinds.update(found.kinds)
                seen.names.update(found.names)
                seen.cards.update(found.cards)
                _refuse_endless_values(self._form.kind, len(seen.kinds))
                _refuse_endless_values(self._form.station, len(seen.names))
        return seen

    def check_values(self, seen: Seen) -> None:
        """A value that no row has is a mistake, unless the other values explain every row."""
        found = {_value_key(value) for value in seen.kinds}
        others = found - set(self._kinds) - {""}
        for option in (self._form.bus_value, self._form.entry_value, self._form.exit_value):
            if not option.strip() or found & _value_keys(option):
                continue
            message = tr(
                "No row has “{value}” in column “{column}”. Its values are: {values}.",
                value=option,
                column=self._form.kind,
                values=self._quoted_kinds(seen, seen.kinds),
            )
            if others:
                raise InputError(message)
            self._progress.warn(message)
        if others:
            rows = Counter({v: n for v, n in seen.kinds.items() if _value_key(v) in others})
            self._progress.info(
                tr("Neither bus nor metro: {values}.", values=self._quoted_kinds(seen, rows))
            )

    def advice(self, seen: Seen) -> dict[RowStatus, str]:
        return {
            RowStatus.BAD_TIME: self.clock.advice(),
            RowStatus.OTHER_KIND: tr(
                "Column “{column}” holds: {values}.",
                column=self._form.kind,
                values=self._quoted_kinds(seen, seen.kinds),
            ),
        }

    def _quoted_kinds(self, seen: Seen, rows: Counter[str]) -> str:
        expected = sum(count for value, count in seen.kinds.items() if self._kind(value) != _OTHER)
        confirmed = 2 * expected > seen.kinds.total()
        return quote(rows, quotable(seen.kinds, seen.cards, confirmed=confirmed))

    def _read(
        self, columns: Columns, hashes: Callable[[pa.Array], Hashes], placeholders: Hashes
    ) -> _Part:
        card_texts, station_texts, kind_texts, *rest = columns
        sieve = Sieve(len(card_texts))
        seconds = self.clock.seconds(rest[self._has_fare :])
        sieve.book(RowStatus.BAD_TIME, np.isnan(seconds))

        kinds, kind_values = self._looked_up(kind_texts, sieve.kept, self._form.kind, self._kind)
        sieve.book(RowStatus.OTHER_KIND, kinds == _OTHER)
        card_texts = _intact_cards(card_texts)
        cards = hashes(card_texts)
        sieve.book(RowStatus.NO_CARD, np.isin(cards, placeholders))
        if self._has_fare:
            distinct, rows = categories(rest[0])
            fares = decimals(distinct, self._records.number_format).take(rows)
            sieve.book(RowStatus.REFUND, fares < 0)
            is_shared = kinds == FREE
            sieve.book(RowStatus.BAD_FARE, is_shared & np.isnan(fares))
            kinds -= (FREE - EXIT) * (is_shared & (fares != 0))

        kept = sieve.kept.copy()
        metro = kept & (kinds != BUS)
        places, names = self._looked_up(station_texts, metro, self._form.station, self._find)
        places *= metro
        sieve.book(RowStatus.NO_NAME, places == NO_NAME)
        sieve.book(RowStatus.UNMATCHED, places == UNMATCHED)
        sieve.book(RowStatus.AMBIGUOUS, places == AMBIGUOUS)
        whole = np.nan_to_num(seconds, copy=False).astype(np.int64)
        taps = packed(cards, whole, kinds, places)
        return _Part(
            taps if kept.all() else taps.compress(kept),
            whole.compress(kept & ~metro),
            whole.compress(metro),
            sieve.ledger,
            Seen(kind_values, names, card_forms(card_texts)),
        )

    def _kind(self, value: str) -> int:
        return self._kinds.get(_value_key(value), _OTHER)

    @staticmethod
    def _looked_up(
        column: pa.Array, wanted: Bools, name: str, look_up: Callable[[str], int]
    ) -> tuple[Ints, Counter[str]]:
        """Each wanted row's code, and how many of those rows have each value."""
        distinct, rows = categories(column)
        counts = np.bincount(rows[wanted], minlength=len(distinct))
        used = np.flatnonzero(counts)
        _refuse_endless_values(name, len(used))
        values = distinct.take(used).to_pylist()
        codes = np.zeros(len(distinct), dtype=np.int64)
        codes[used] = [look_up(value) for value in values]
        return codes[rows], Counter(dict(zip(values, counts[used].tolist(), strict=True)))


def _kinds_by_value(form: TapFormat) -> dict[str, int]:
    bus, entries, exits = map(_value_keys, (form.bus_value, form.entry_value, form.exit_value))
    if not bus or not entries or bus & (entries | exits):
        raise InputError(
            tr("Give the value that marks a bus boarding, and another that marks a metro entry.")
        )
    if entries & exits and not form.fare.strip():
        raise InputError(
            tr(
                "Entries and exits share the value “{value}”. Choose the fare column (FARE), so "
                "that a fare of 0 marks the entry; or leave the exit value empty if the system "
                "has no exit taps.",
                value=form.entry_value,
            )
        )
    groups = {BUS: bus, ENTRY: entries, EXIT: exits, FREE: entries & exits}
    return {value: kind for kind, values in groups.items() for value in values}


def _value_keys(option: str) -> set[str]:
    return {_value_key(value) for value in [option, *re.split("[,;，；]", option)]} - {""}


def _value_key(value: str) -> str:
    return re.sub(r"\.0*$", "", plain_name(value.replace("\0", "")))


def _intact_cards(column: pa.Array) -> pa.Array:
    cards = trimmed(column)
    if any(re.fullmatch(r"9([.,]9+)?[eE]\+9+", shape) for shape in shapes(cards[:1000])[0]):
        raise InputError(
            tr(
                "Card numbers are written like 1.2E+15: a spreadsheet has rounded them, and "
                "different cards now look the same. Export them again as text."
            )
        )
    return cards


def card_forms(cards: pa.Array) -> CardForms:
    """From an even sample, and one card of each length."""
    sizes = lengths(cards)
    of_length = np.zeros(sizes.max() + 1, dtype=np.int64)
    of_length[sizes] = np.arange(len(sizes))
    sample = np.append(np.arange(0, len(sizes), 1 + len(sizes) // 200), of_length)
    return CardForms(cards.take(sample).to_pylist())


def _refuse_endless_values(column: str, count: int) -> None:
    if count > _MOST_VALUES:
        raise InputError(
            tr(
                "Column “{column}” has over {limit:,} different values, so it holds neither "
                "stations nor kinds of tap. Choose another.",
                column=column,
                limit=_MOST_VALUES,
            )
        )
