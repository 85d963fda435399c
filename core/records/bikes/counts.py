"""The trips that come near a station, counted once each and averaged over the time covered."""

from __future__ import annotations

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...tables.ledger import Ledger, RowStatus, Sieve
from ..coverage import Coverage
from ..period import MINUTES
from ..piles import Rows
from ..thresholds import tally
from ..trip_scan import ACCESS, EGRESS, TripRules
from .identity import repeats


class TripCounts:
    def __init__(self, stations: int, rules: TripRules, coverage: Coverage) -> None:
        self._rules, self._coverage = rules, coverage
        # Minutes that share a type of day, a number of days and the named periods are one group.
        traits = [np.arange(2).repeat(MINUTES), coverage.divisors.ravel()]
        traits += [np.tile(part.minutes, 2) for part in rules.period.parts]
        _, self._examples, groups = np.unique(
            np.column_stack(traits), axis=0, return_index=True, return_inverse=True
        )
        self._group = groups.ravel()
        self._by_group = np.zeros((2, len(self._examples), stations), dtype=np.int64)
        self._by_minute = np.zeros((2, 2 * MINUTES), dtype=np.int64)
        self._by_radius = np.zeros((2, stations, len(rules.radii[0]) + 1), dtype=np.int64)

    def add(self, trips: Rows) -> Ledger:
        radii, chosen = self._rules.radii
        sieve = Sieve(len(trips))
        sieve.book(RowStatus.REPEAT, repeats(trips["key"], trips["file"]))
        slots = self._coverage.slots(trips["minute"].astype(np.int64))
        sieve.book(RowStatus.STRAY_DAY, slots < 0)
        stations, reach, is_coarse = (
            np.ascontiguousarray(trips["ends"][name].T)
            for name in ("station", "reach", "is_coarse")
        )
        # From the radius at which both ends reach one station, the trip stops counting.
        is_one = (stations[0] == stations[1]) & (not self._rules.count_one_station)
        until = np.maximum(reach.max(axis=0), ~is_one * np.int8(len(radii)))
        counts = (reach <= chosen) & (chosen < until) & sieve.kept
        for way in (ACCESS, EGRESS):
            rows = np.flatnonzero(sieve.kept & (reach[way] < until))
            shape, at = self._by_radius.shape[1:], stations[way].take(rows)
            self._by_radius[way] += tally(shape, at, reach[way].take(rows))
            self._by_radius[way] -= tally(shape, at, until.take(rows))
            rows = np.flatnonzero(counts[way])
            when, shape = slots.take(rows), self._by_group.shape[1:]
            self._by_group[way] += tally(shape, self._group.take(when), stations[way].take(rows))
            self._by_minute[way] += np.bincount(when, minlength=2 * MINUTES)

        sieve.book(RowStatus.ACCESS_AND_EGRESS, counts[ACCESS] & counts[EGRESS])
        sieve.book(RowStatus.ACCESS, counts[ACCESS])
        sieve.book(RowStatus.EGRESS, counts[EGRESS])
        sieve.book(RowStatus.ONE_STATION, until <= chosen)
        sieve.book(RowStatus.COARSE, is_coarse.any(axis=0))
        sieve.book(RowStatus.NO_STATION_NEAR, sieve.kept)
        return sieve.ledger

    def within(self) -> Ints:
        """(access or egress, station, radius): trips over all days."""
        return self._by_radius.cumsum(axis=-1)[..., :-1]

    def per_day(self, minutes: Bools | None = None) -> Floats:
        """(access or egress, weekday or weekend, station), in the minutes of a named period.

        NaN for a type of day whose records do not cover them.
        """
        minutes = np.ones(MINUTES, dtype=bool) if minutes is None else minutes
        divisors = self._coverage.divisors.ravel()[self._examples]
        means = np.full((2, 2, self._by_group.shape[-1]), np.nan)
        for weekend in self._known(minutes):
            own = (self._examples // MINUTES == weekend) & minutes[self._examples % MINUTES]
            means[:, weekend] = sum(
                self._by_group[:, own & (divisors == days)].sum(axis=1) / days
                for days in set(divisors[own].tolist()) - {0}
            )
        return means

    def per_hour(self) -> Floats:
        """(access or egress, weekday or weekend, hour), per day, at all stations together."""
        per_minute = self._by_minute / self._coverage.divisors.ravel().clip(1)
        means = np.full((2, 2, 24), np.nan)
        known = self._known(np.ones(MINUTES, dtype=bool))
        means[:, known] = per_minute.reshape(2, 2, 24, 60).sum(axis=-1)[:, known]
        return means

    def _known(self, minutes: Bools) -> list[int]:
        period = self._rules.period
        types = {"all": (0, 1), "weekday": (0,), "weekend": (1,)}[period.days]
        return [own for own in types if self._coverage.knows(bool(own), minutes & period.minutes)]
