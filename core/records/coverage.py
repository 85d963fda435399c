"""Which days, and which hours of them, a source of records really covers.

A file may start at noon, spill a few rows into the next day, or lack an afternoon. Such a gap
must not pass for low demand, while a day of snow must: it has few records, but at all hours.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Bools, Floats, Ints
from ..i18n import listing, tr
from ..progress import Progress
from ..tables.dates import to_date
from .period import MINUTES, Period

_ALL_DAYS = 131 * 366
"""From 1970 to past the last that `Clock` reads."""

_STRAY, _STRAY_ALONE, _THIN = 1 / 500, 1 / 50, 1 / 5
"""Of the usual day's records: a wrong date; one far from other days; what may be a spill."""
_DAWN, _DUSK = 5 * 60, 20 * 60
_FEWEST_HOURS = 5
"""Records at fewer hours of the clock show no daily pattern to judge a gap by."""
_EXPECTED_AT_EDGE, _EXPECTED_INSIDE = 7, 12
"""Records that a gap must lack. By chance, none come in 1 of 1,000 and of 160,000 such gaps."""
_SHARE_AT_EDGE, _SHARE_INSIDE, _SHARE_OTHER_TYPE, _SHARE_OTHER_MODE = 0.02, 0.15, 0.18, 0.05
"""Of a day's records, that a gap must lack. Weekends differ from weekdays, so that takes more."""
_JOURNEY = 90
"""Minutes by which one mode's records may lead or trail another's."""


class Timeline:
    """Records by day and minute, over all stations."""

    def __init__(self) -> None:
        self._row_of = np.full(_ALL_DAYS, -1, dtype=np.int64)
        self._counts = np.zeros((0, MINUTES), dtype=np.int64)
        self._rows = 0

    def add(self, seconds: Ints, counts: NDArray[Any] | None = None) -> None:
        minutes = seconds // 60
        days = minutes // MINUTES
        rows = self._row_of.take(days)
        if len(new := np.unique(days[rows < 0])):
            self._row_of[new] = self._rows + np.arange(len(new))
            self._rows += len(new)
            if self._rows > len(self._counts):
                self._counts = np.pad(self._counts, ((0, self._rows), (0, 0)))
            rows = self._row_of.take(days)
        added = np.int64(1) if counts is None else np.ceil(counts).astype(np.int64)
        np.add.at(self._counts.ravel(), minutes + (rows - days) * MINUTES, added)

    def table(self) -> tuple[Ints, Ints]:
        """The days that have records, in order, and their records by minute."""
        days = np.flatnonzero(self._row_of >= 0).astype(np.int64)
        counts = self._counts[self._row_of[days]]
        return days[counts.any(axis=1)], counts[counts.any(axis=1)]


@dataclass(frozen=True)
class Coverage:
    days: Ints
    """Those that count, wholly or in part, from 1970."""
    weekend: Bools
    covered: Bools
    """(days, minutes)."""
    left_out: dict[int, int]
    """Records on stray dates, and in slivers of days, by day."""
    pattern: Ints
    """Records by minute, over the days that count."""

    @classmethod
    def of(cls, timeline: Timeline, period: Period, beside: Timeline | None = None) -> Coverage:
        """With records of another mode `beside`, their busy hours show gaps too."""
        days, counts = timeline.table()
        totals = counts.sum(axis=1)
        is_stray, is_spill = _slivers(days, counts)
        left_out = dict(zip(days[is_stray].tolist(), totals[is_stray].tolist(), strict=True))
        days, counts, is_spill = days[~is_stray], counts[~is_stray], is_spill[~is_stray]
        weekend = period.is_weekend(days)
        covered = ~_gaps_by_other_days(days, counts, weekend, is_spill)
        if beside is not None:
            covered &= ~_gaps_by_other_mode(days, counts, beside)
        # A sliver is of use only where it completes a day of its type, as from 04:00 to 04:00.
        kept = ~is_spill
        for own in (weekend, ~weekend):
            if (own & kept).any() and not covered[own & kept].all(axis=1).any():
                kept |= own
        left_out |= zip(days[~kept].tolist(), counts[~kept].sum(axis=1).tolist(), strict=True)
        return cls(days[kept], weekend[kept], covered[kept], left_out, counts[kept].sum(axis=0))

    @cached_property
    def divisors(self) -> Ints:
        """(weekday or weekend, minute): how many days cover it."""
        return np.array([self.covered[self.weekend == own].sum(axis=0) for own in (False, True)])

    def slots(self, minutes: NDArray[Any]) -> Ints:
        """Each minute since 1970 as a place in the flat `divisors`; -1 on a day left out."""
        days = minutes // MINUTES
        starts = self._starts.take(days)
        return np.where(starts < 0, -1, starts + (minutes - days * MINUTES))

    def weights(self, seconds: Ints) -> Floats:
        """Each record's part in the mean per day of its type; 0 on a day left out."""
        return np.append(1 / self.divisors.ravel().clip(1), 0)[self.slots(seconds // 60)]

    def knows(self, weekend: bool, minutes: Bools) -> bool:
        """Whether days of this type give a mean for these minutes of the day."""
        usual = self.pattern[minutes].sum()
        unseen = self.pattern[minutes & (self.divisors[int(weekend)] == 0)].sum()
        return bool((self.weekend == weekend).any() and unseen < _SHARE_AT_EDGE * usual)

    def spans(self, minutes: Ints, reach: int) -> tuple[Ints, Ints]:
        """How many are covered, and how many lie in a gap, from each minute to its reach."""
        ends = minutes + min(reach, 0), minutes + max(reach, 0) + 1
        absolute = self.days[:, None] * MINUTES + np.arange(MINUTES)
        some, gap = (
            np.diff(absolute[chosen].searchsorted(ends), axis=0)[0]
            for chosen in (self.covered, ~self.covered)
        )
        return some, gap

    def gaps(self) -> list[str]:
        """The hours that are missing from days that count, for a message."""
        steps = np.diff(self.covered.astype(np.int8), axis=1, prepend=1, append=1)
        (rows, starts), (_, ends) = np.nonzero(steps < 0), np.nonzero(steps > 0)
        return [
            f"{to_date(int(self.days[row]))} {a // 60:02}:{a % 60:02}–{b // 60:02}:{b % 60:02}"
            for row, a, b in zip(rows, starts, ends, strict=True)
        ]

    def log(self, progress: Progress) -> None:
        if self.left_out:
            days = (f"{to_date(day)} ({rows:,})" for day, rows in sorted(self.left_out.items()))
            progress.info(
                tr(
                    "These dates hold only a sliver of a day, and are left out: {days}.",
                    days=listing(days),
                )
            )
        if not self.covered.all():
            progress.info(
                tr(
                    "The files lack these hours, so each time of day is averaged over the days "
                    "that have it: {hours}.",
                    hours=listing(self.gaps()),
                )
            )

    @cached_property
    def _starts(self) -> Ints:
        starts = np.full(_ALL_DAYS, -1, dtype=np.int64)
        starts[self.days] = self.weekend * MINUTES
        return starts


def _slivers(days: Ints, counts: Ints) -> tuple[Bools, Bools]:
    """Stray dates; and the few records that a file spills over the midnight of a full day."""
    totals = counts.sum(axis=1)
    sizes = np.sort(np.append(totals, 0))
    # The size of the median record's day, which any number of stray dates leaves alone.
    share = totals / max(sizes[sizes.cumsum().searchsorted(sizes.sum() / 2)], 1)
    follows, precedes = (np.isin(days + step, days[share >= _THIN]) for step in (-1, 1))
    early, late = (
        4 * part.sum(axis=1) >= 3 * totals for part in (counts[:, :_DAWN], counts[:, _DUSK:])
    )
    is_alone = ~np.isin(days - 1, days) & ~np.isin(days + 1, days)
    is_stray = share < np.where(is_alone, _STRAY_ALONE, _STRAY)
    return is_stray, (share < _THIN) & ((follows & early) | (precedes & late))


def _gaps_by_other_days(days: Ints, counts: Ints, weekend: Bools, is_spill: Bools) -> Bools:
    """Runs of empty minutes in which other days, of the same type if there are any, are busy."""
    gaps = np.zeros(counts.shape, dtype=bool)
    by_type = [counts[weekend == own].sum(axis=0) for own in (False, True)]
    full_days = np.bincount(weekend[~is_spill], minlength=2)
    has_pattern, present = _has_pattern(counts), set(days.tolist())
    for row, (day, own) in enumerate(zip(days.tolist(), weekend.astype(int), strict=True)):
        starts, ends = _empty_runs(counts[row])
        if is_spill[row]:
            longest = [np.argmax(ends - starts)]
            _mark(gaps[row], starts[longest], ends[longest])
        elif has_pattern:
            usual, further = (by_type[own] - counts[row]) / max(full_days[own] - 1, 1), 0.0
            if full_days[own] == 1 and full_days[1 - own]:
                usual, further = by_type[1 - own] / full_days[1 - own], _SHARE_OTHER_TYPE
            inside, total = _between(usual, starts, ends), counts[row].sum()
            outside = np.maximum(usual.sum() - inside, total)
            at_edge = (starts == 0) & (day - 1 not in present)
            at_edge |= (ends == MINUTES) & (day + 1 not in present)
            expected = np.where(at_edge, _EXPECTED_AT_EDGE, _EXPECTED_INSIDE)
            share = np.where(at_edge, _SHARE_AT_EDGE, _SHARE_INSIDE) + further
            found = (inside * total >= expected * outside) & (inside >= share * (inside + outside))
            _mark(gaps[row], starts[found], ends[found])
    return gaps


def _gaps_by_other_mode(days: Ints, counts: Ints, other: Timeline) -> Bools:
    gaps = np.zeros(counts.shape, dtype=bool)
    other_days, other_counts = other.table()
    if not _has_pattern(other_counts):
        return gaps
    _, rows, beside = np.intersect1d(days, other_days, return_indices=True)
    for row, usual in zip(rows, other_counts[beside], strict=True):
        starts, ends = _empty_runs(counts[row])
        first, last = starts + _JOURNEY * (starts > 0), ends - _JOURNEY * (ends < MINUTES)
        inside = _between(usual, first.clip(max=MINUTES), last.clip(min=0)).clip(min=0)
        found = inside * counts[row].sum() >= _EXPECTED_INSIDE * (usual.sum() - inside)
        found &= inside >= max(_SHARE_OTHER_MODE * usual.sum(), _EXPECTED_INSIDE)
        # A day that is known to be cut is trusted only from its first record to its last.
        found |= found.any() & ((starts == 0) | (ends == MINUTES))
        _mark(gaps[row], starts[found], ends[found])
    return gaps


def _has_pattern(counts: Ints) -> bool:
    return bool(counts.sum(axis=0).reshape(24, 60).any(axis=1).sum() >= _FEWEST_HOURS)


def _empty_runs(counts: Ints) -> tuple[Ints, Ints]:
    steps = np.diff((counts == 0).astype(np.int8), prepend=0, append=0)
    return np.flatnonzero(steps > 0), np.flatnonzero(steps < 0)


def _between(counts: NDArray[Any], starts: Ints, ends: Ints) -> NDArray[Any]:
    running = np.append(0, counts.cumsum())
    return np.asarray(running[ends] - running[starts])


def _mark(gaps: Bools, starts: Ints, ends: Ints) -> None:
    for start, end in zip(starts, ends, strict=True):
        gaps[start:end] = True
