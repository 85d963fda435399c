"""Each station's counts by slot and band of hours, with every row accounted for."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...errors import InputError
from ...i18n import listing, tr
from ...stations.names import parse_name
from ...tables.ledger import Ledger, RowStatus, Sieve
from ...tables.numbers import readings
from ..period import Period
from .columns import Roles, TableFormat, refuse_summed_days
from .gaps import short_of_a_part
from .hours import TOTAL, UNREADABLE, Bands, clock_bands, labelled_bands, whole_day
from .repeats import Labels, Overlap, find_repeats, finest
from .rows import CodedTable, Codes, StationRows, Vocabulary, combined, compact
from .slots import FAR_OUTSIDE, Times

MOST_SPLITS = 12
ABSENT = -1.0
_Coded: TypeAlias = tuple[Codes, int]


@dataclass(frozen=True)
class StationCounts:
    values: Floats
    """(counts, slots, bands): `ABSENT` where there is no row, NaN where one has no number."""
    is_short: Bools
    """For each slot, whether a line's rows are missing, or rows contradict one another."""
    rows: Ints
    """How many rows each slot rests on."""


class Tally:
    def __init__(
        self, table: CodedTable, times: Times, roles: Roles, form: TableFormat, period: Period
    ) -> None:
        self._table, self._times, self._form = table, times, form
        self.ledger: Ledger = Counter()
        self.overlap = Overlap()
        self.summed: set[str] = set()
        """The columns whose values were added up."""
        self._names = table.names.texts
        self._booked: set[int] = set()
        self._checked: set[str] = set()
        self._parts = [Labels(part.texts) for part in table.parts]
        self._plainest = sorted(table.parts, key=_obscurity)
        self._split = Labels(table.splits.texts)
        self._classes = times.slots.classes()
        self.bands = self._find_bands(roles, period)
        self._by_time = not roles.hour and not roles.counts[0].hours and times.second is not None
        second = np.zeros_like(times.slot) if times.second is None else times.second
        moments, self._moment = np.unique(times.slot << 20 | second, return_inverse=True)
        self._moments = len(moments)

        kept = sorted({*self._split.names[self._split.identity[~self._split.is_total]]})
        if not 0 < len(kept) <= MOST_SPLITS:
            raise InputError(
                tr(
                    "The column to keep apart (SPLIT) has {count} values; the limit is {most}.",
                    count=len(kept),
                    most=MOST_SPLITS,
                )
            )
        self._split_of = np.searchsorted(kept, self._split.names[self._split.identity])
        self._splits = len(kept)
        counted = list(dict.fromkeys(count.name for count in roles.counts))
        self.counts = [(name, value) for name in counted for value in kept]
        """Each count's name, and its value of the column that is kept apart."""
        wide = self.bands.of_label if roles.counts[0].hours else np.zeros(len(roles.counts), int)
        self._targets = [
            (counted.index(c.name), b) for c, b in zip(roles.counts, wide, strict=True)
        ]
        self._is_wide = bool(roles.counts[0].hours)

    def station(self, names: Sequence[int]) -> StationCounts:
        """From the rows of the table's names for one station."""
        rows, times = self._table.of(names), self._times
        slot = times.slot.take(rows.when)
        band = self.bands.of_label.take(rows.when if self._by_time else rows.hour) * (
            not self._is_wide
        )
        sieve = Sieve(len(slot))
        if min(slot.min(), band.min()) < 0 or self._split.is_total.any():
            is_total = (slot == TOTAL) | (band == TOTAL) | self._split.is_total[rows.split]
            sieve.book(RowStatus.TOTAL, is_total)
            sieve.book(RowStatus.BAD_TIME, (slot == UNREADABLE) | (band == UNREADABLE))
            sieve.book(RowStatus.OUTSIDE_PERIOD, slot == FAR_OUTSIDE)
        labelled = zip(self._parts, rows.parts, strict=True)
        totals = [
            t for own, codes in labelled if (t := own.totals(codes, rows.counts[0])) is not None
        ]
        if totals:
            sieve.book(RowStatus.TOTAL, ~finest(totals, slot, sieve.kept))
        part, parts = self._part(rows, names)
        is_short = np.zeros(len(times.slots), dtype=bool)
        if band.min() < 0:
            is_short[slot[(band == UNREADABLE) & (slot >= 0) & (rows.counts > 0).any(axis=0)]] = (
                True
            )
        is_short[self._drop_repeats(rows, slot, part, parts, sieve)] = True

        kept: Bools | slice = slice(None) if sieve.kept.all() else sieve.kept.copy()
        if np.isnan(rows.counts).any():
            is_blank = np.isnan(rows.counts).all(axis=0) & times.slots.chosen[slot.clip(0)]
            sieve.book(RowStatus.NO_COUNT, is_blank)
        used = np.bincount(slot if sieve.kept.all() else slot[sieve.kept], minlength=len(is_short))
        slot, counts = slot[kept], rows.counts[:, kept]
        if 1 < parts <= 20 * len(slot) / len(is_short) + 64 and times.slots.is_dated and len(slot):
            is_short |= short_of_a_part(slot, part[kept], counts.sum(axis=0), self._classes)
        values = self._added_up(slot, band[kept], self._split_of.take(rows.split[kept]), counts)
        # Rows of the layer may share some names; their rows of the table are booked once.
        share = sum(self._table.rows_by_name[n] for n in names if n not in self._booked)
        self._booked.update(names)
        if share == len(rows.name):
            self.ledger.update(sieve.ledger)
            return StationCounts(values, is_short, used)
        self.ledger[RowStatus.COUNT] += int(share)
        return StationCounts(values, is_short, 0 * used)

    def check_overlap(self) -> None:
        overlap = self.overlap
        if overlap.example and overlap.different > overlap.same and self._form.overlap == "auto":
            raise InputError(
                tr(
                    "{files} give different counts for the same stations and times. Say whether "
                    "the last file replaces the others, or whether they add up, as files for "
                    "different lines do (OVERLAP).",
                    files=listing(self._table.files[file] for file in overlap.example),
                )
            )

    def _find_bands(self, roles: Roles, period: Period) -> Bands:
        if roles.hour:
            return labelled_bands(self._table.hours.texts, period.parts)
        if roles.counts[0].hours:
            return labelled_bands([count.hours for count in roles.counts], period.parts)
        if self._times.second is not None:
            minutes = np.where(self._times.slot < 0, UNREADABLE, self._times.second // 60)
            return clock_bands(minutes, period.parts)
        return whole_day()

    def _part(self, rows: StationRows, names: Sequence[int]) -> tuple[Ints, int]:
        """Each row's line, gate and so on as one code. A line may also stand in the name."""
        parsed = [parse_name(self._names[name]) for name in names]
        identities = [(name.core, name.marks) for name in parsed]
        columns = [(np.array([identities.index(own) for own in identities])[rows.name], len(names))]
        varied = {
            vocabulary: (labels.identity.take(codes), len(labels.names))
            for vocabulary, labels, codes in zip(
                self._table.parts, self._parts, rows.parts, strict=True
            )
            if codes.min() != codes.max()
        }
        self._note_summed(varied, rows)
        columns += varied.values()
        if self._form.overlap == "sum":
            columns.append((rows.file, len(self._table.files)))
        part, parts = combined(columns, len(rows.name))
        if parts > 64:
            distinct, part = compact(part)
            parts = len(distinct)
        return part, parts

    def _note_summed(self, varied: Mapping[Vocabulary, _Coded], rows: StationRows) -> None:
        """Those with several values at one time, but none that a plainer column accounts for."""
        if not varied or all(column.columns[0] in self.summed for column in varied):
            return
        keys = [(rows.when, len(self._moment)), (rows.hour, len(self._table.hours))]
        keys.append((rows.split, len(self._table.splits)))
        alone = list(keys)
        for column in filter(varied.__contains__, self._plainest):
            if _varies_within(varied[column][0], alone):
                (title,) = column.columns
                if title not in self._checked:
                    refuse_summed_days(title, column.texts, is_daily=self._times.slots.is_daily)
                    self._checked.add(title)
                if _varies_within(varied[column][0], keys):
                    self.summed.add(title)
                    keys.append(varied[column])

    def _drop_repeats(
        self, rows: StationRows, slot: Ints, part: Ints, parts: int, sieve: Sieve
    ) -> Ints:
        """Book copies, and give the slots whose rows contradict one another."""
        columns = [(self._moment.take(rows.when), self._moments), (part, parts)]
        if self._table.hours.columns:
            hours = self.bands.identity
            columns.append((hours.take(rows.hour), int(hours.max()) + 1))
        if self._splits > 1:
            columns.append((self._split.identity.take(rows.split), len(self._split.names)))
        keys, size = combined(columns, len(slot))
        at: Ints | slice = slice(None) if sieve.kept.all() else np.flatnonzero(sieve.kept)
        found = find_repeats(
            keys[at], size, rows.file[at], slot[at], rows.counts[:, at], self.overlap
        )
        if found is None:
            return slot[:0]
        for status, own in ((RowStatus.COPY, found.copies), (RowStatus.REPLACED, found.replaced)):
            taken = np.zeros(len(slot), dtype=bool)
            taken[at] = own
            sieve.book(status, taken)
        return np.asarray(slot[at][found.conflicts])

    def _added_up(self, slot: Ints, band: Ints, split: Ints, counts: Floats) -> Floats:
        shape = self._splits, len(self._times.slots), self.bands.count
        cell = slot * shape[2] + band
        if self._splits > 1:
            cell += split * (shape[1] * shape[2])
        size = int(np.prod(shape))
        values = np.zeros((len(self.counts) // self._splits, size))
        is_held = np.zeros(values.shape, dtype=bool)
        for (count, own_band), column in zip(self._targets, counts, strict=True):
            own = cell + own_band if own_band else cell
            values[count] += np.bincount(own, column, size)
            is_held[count, own] = True
        return np.where(is_held, values, ABSENT).reshape(-1, *shape[1:])


def _varies_within(codes: Ints, keys: Sequence[_Coded]) -> bool:
    groups, group = compact(combined(keys, len(codes))[0])
    last = np.zeros(len(groups), np.int64)
    last[group] = codes
    return bool((last[group] != codes).any())


def _obscurity(part: Vocabulary) -> tuple[bool, int]:
    """A few words tell rows apart more plainly than numbers, which may be further counts."""
    return any(readings(text).is_number for text in part.texts[:50]), len(part)
