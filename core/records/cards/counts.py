"""Entries or exits, and those of them that are transfers, by station and by named period."""

from __future__ import annotations

import math
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...stations.matching import StationFinder
from ..coverage import Coverage, Timeline
from ..period import MINUTES, DayPart, Period
from ..thresholds import Sensitivity, ratio, tally, thresholds_with

_USUAL_WINDOWS = (5, 10, 15, 20, 30, 45, 60, 90, 120)
_NEARLY_BEST = 0.9


class StationCounts(NamedTuple):
    """By row of the station layer."""

    taps: Ints
    transfers: Ints
    rates: Floats
    """Over the taps at times that the bus records cover."""


@dataclass(frozen=True)
class Direction:
    """Bus to metro, counted on entries; or metro to bus, counted on exits."""

    window: float
    taps: Ints
    """Entries or exits at each row of the station layer."""
    transfers: Ints
    rates: Floats
    in_parts: Mapping[DayPart, StationCounts | None]
    """None for a named period in which the files have no such tap at all."""
    rate: float
    """At all stations together."""
    unrated: int
    """Taps at times that the bus records do not cover."""
    gaps: Ints
    """Metro taps next to a boarding, by their gap: up to 1 minute, up to 2, and so on."""
    taps_by_hour: Ints
    transfers_by_hour: Ints
    sensitivity: Sensitivity


class DirectionCounts:
    """Running totals. Safe on several threads."""

    def __init__(
        self, stations: StationFinder, window: float, period: Period, unrated: Ints
    ) -> None:
        """Taps in the sorted minutes `unrated` count as taps, but enter no rate."""
        self._stations, self._window, self._period = stations, window, period
        self._unrated, self._lock = unrated, threading.Lock()
        self._windows, self._chosen = thresholds_with(window, _USUAL_WINDOWS)
        self._gaps = np.zeros(max(120, 2 * math.ceil(window)), dtype=np.int64)
        # By a gap's seconds, the shortest window that holds it.
        seconds = np.arange(60 * max(len(self._gaps), *_USUAL_WINDOWS) + 2)
        self._window_of = np.round(self._windows * 60, 6).searchsorted(seconds)
        # Minutes that lie in the same named periods are one group.
        traits = np.column_stack([period.minutes, *(part.minutes for part in period.parts)])
        _, self._examples, group = np.unique(traits, axis=0, return_index=True, return_inverse=True)
        self._group = group.ravel()
        shape = len(self._examples), 2, len(stations.places), len(self._windows) + 1
        self._counts = np.zeros(shape, dtype=np.int64)
        self._by_minute = np.zeros((2, MINUTES), dtype=np.int64)

    @property
    def has_gaps(self) -> bool:
        return bool(self._gaps.any())

    def add(self, places: Ints, seconds: Ints, gaps: Ints) -> None:
        """Gaps are seconds to the adjoining bus boarding, and huge where there is none."""
        minutes = seconds // 60
        of_day, windows = (
            minutes - minutes // MINUTES * MINUTES,
            self._window_of.take(gaps, mode="clip"),
        )
        unrated = np.isin(minutes, self._unrated) if len(self._unrated) else np.zeros(1, bool)
        counts = tally(self._counts.shape, self._group.take(of_day), unrated, places, windows)
        by_minute = tally(self._by_minute.shape, windows <= self._chosen, of_day)
        near = gaps[gaps <= 60 * len(self._gaps)]
        by_gap = np.bincount((near - 1).clip(0) // 60, minlength=len(self._gaps))
        with self._lock:
            self._counts += counts
            self._by_minute += by_minute
            self._gaps += by_gap

    def direction(self) -> Direction:
        rated, unrated = self._counts.sum(axis=0).cumsum(axis=-1)
        by_row, totals = self._stations.by_row(rated), rated.sum(axis=0)
        rates = ratio(by_row[:, :-1], by_row[:, -1:])
        by_hour = self._by_minute.reshape(2, 24, 60).sum(axis=-1)
        return Direction(
            self._window,
            *self._in(np.ones(MINUTES, dtype=bool)),
            {
                part: self._in(part.minutes) if self._by_minute[:, part.minutes].any() else None
                for part in self._period.parts
            },
            float(ratio(totals[self._chosen], totals[-1])),
            int(unrated[:, -1].sum()),
            self._gaps,
            by_hour.sum(axis=0),
            by_hour[1],
            Sensitivity(self._windows, self._chosen, (totals + unrated.sum(axis=0))[:-1], rates),
        )

    def _in(self, minutes: Bools) -> StationCounts:
        within = self._counts[minutes[self._examples]].sum(axis=0).cumsum(axis=-1)
        rated, unrated = (self._stations.by_row(own[:, [-1, self._chosen]]).T for own in within)
        taps, transfers = rated + unrated
        return StationCounts(taps, transfers, ratio(rated[1], rated[0]))


def unrated_minutes(metro: Timeline, bus: Coverage, reach: float) -> Ints:
    """The minutes of metro taps whose boarding, up to `reach` minutes away, would not be on file.

    A window that only touches a gap could hide a boarding too, so it gives no rate. Where the
    bus records are so brief that nearly all windows do, the best covered are used.
    """
    days, counts = metro.table()
    minutes, taps = (days[:, None] * MINUTES + np.arange(MINUTES))[counts > 0], counts[counts > 0]
    # The last trains, after the midnight at which both modes' files end, go with the day before.
    own = minutes // MINUTES
    is_late = np.isin(own, list(Coverage.of(metro, Period()).left_out)) & ~np.isin(own, bus.days)
    asked = np.where(is_late & np.isin(own - 1, bus.days), own * MINUTES - 1, minutes)
    some, gap = bus.spans(asked, int(math.copysign(math.ceil(abs(reach)), reach)))
    is_rated = (some > 0) & (gap == 0)
    if 4 * taps[is_rated].sum() < taps[some > 0].sum():
        is_rated |= some >= _NEARLY_BEST * some.max()
    return np.asarray(minutes[~is_rated])
