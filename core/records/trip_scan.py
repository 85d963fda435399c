"""One pass over trip files: each trip's status, and running totals by station."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..errors import InputError
from ..i18n import tr
from ..progress import Progress
from ..space.datum import Datum
from ..tables.dates import DateOrder
from ..tables.layout import split_columns
from ..tables.ledger import Ledger, RowStatus, Sieve
from .bikes.alignment import SAMPLE
from .bikes.ends import Entrances, Locator, TripEnds, manhattan_metres
from .period import Period
from .table import Columns, Records
from .thresholds import tally, thresholds_with
from .times import DAY, Clock

ACCESS, EGRESS = range(2)
LENGTH_STEP, LENGTH_BINS = 100, 60

_USUAL_RADII = (50, 100, 150, 200, 250, 300)


@dataclass(frozen=True, kw_only=True)
class TripFormat:
    """Columns, by name or by number from 1."""

    start_time: str
    """One column, or ``date,time``."""
    origin: str
    """One column of geohashes, or ``lon,lat``."""
    destination: str
    datum: Datum = "wgs84"
    date_order: DateOrder = "auto"
    time_zone: str = ""


@dataclass(frozen=True, kw_only=True)
class TripRules:
    radius: float = 150
    max_distance: float = 2000
    """Manhattan metres; 0 for no limit."""
    count_one_station: bool = False
    """Whether a trip with both ends at one station is both access and egress, or neither."""
    period: Period = field(default_factory=Period)

    @property
    def radii(self) -> tuple[Floats, int]:
        return thresholds_with(self.radius, _USUAL_RADII)


class Assumptions(NamedTuple):
    """What only a whole pass can confirm."""

    hundredths_are_coarse: bool = True
    stray_days: frozenset[int] = frozenset()


@dataclass
class TripTotals:
    ledger: Ledger
    days: Counter[int]
    """Trips with a readable time, by day from 1970."""
    by_station: Ints
    """(direction, weekend, station, radius): trips that count from this radius on."""
    by_hour: Ints
    """(direction, weekend, hour)."""
    lengths: Ints
    roundness: Ints
    """Ends on multiples of 0.01°; of 0.001°; and ends left unmatched as coarse."""
    sample: Floats
    sample_keys: Floats
    """Random; the sample is the ends with the smallest."""

    def add(self, other: TripTotals) -> None:
        self.ledger.update(other.ledger)
        self.days.update(other.days)
        self.by_station += other.by_station
        self.by_hour += other.by_hour
        self.lengths += other.lengths
        self.roundness += other.roundness
        keys = np.concatenate([self.sample_keys, other.sample_keys])
        kept = keys.argsort()[:SAMPLE]
        self.sample, self.sample_keys = (
            np.concatenate([self.sample, other.sample])[kept],
            keys[kept],
        )


class TripScan:
    def __init__(
        self,
        records: Records,
        form: TripFormat,
        entrances: Entrances,
        rules: TripRules,
        progress: Progress,
    ) -> None:
        self._records, self._form, self._entrances, self._rules = records, form, entrances, rules
        self._progress = progress
        origin, destination = split_columns(form.origin), split_columns(form.destination)
        if len(origin) not in (1, 2) or len(destination) not in (1, 2):
            raise InputError(
                tr("Give each end of a trip as one column of geohashes, or two as lon,lat.")
            )
        if origin == destination:
            raise InputError(tr("Origin and destination are the same column. Choose another."))
        times = split_columns(form.start_time)
        self.clock = Clock(
            records, times, order=form.date_order, zone=form.time_zone, progress=progress
        )
        self._columns = [*origin, *destination, *times]
        self._splits = len(origin), len(origin) + len(destination)

    def run(self, assumed: Assumptions) -> TripTotals:
        skipped: Ledger = Counter()
        locator = Locator(
            self._entrances, self._form.datum, self._rules.radii[0], assumed.hundredths_are_coarse
        )
        batches = self._records.scan(
            self._columns,
            lambda columns: self._count(columns, locator, assumed.stray_days),
            skipped,
            progress=self._progress,
        )
        totals = next(batches, None)
        if totals is None:
            raise InputError(tr("The files have no rows of data."))
        for batch in batches:
            totals.add(batch)
        totals.ledger.update(skipped)
        return totals

    def _count(self, columns: Columns, locator: Locator, stray_days: frozenset[int]) -> TripTotals:
        rules, (middle, last) = self._rules, self._splits
        start, end = locator.locate(columns[:middle]), locator.locate(columns[middle:last])
        times = self.clock.seconds(columns[last:])
        sieve = Sieve(len(times))
        times[sieve.book(RowStatus.BAD_TIME, np.isnan(times))] = 0
        seconds = times.astype(np.int64)
        day = seconds // DAY
        trips_by_day = np.bincount(day[sieve.kept])
        days = Counter({int(d): int(trips_by_day[d]) for d in np.flatnonzero(trips_by_day)})

        sieve.book(RowStatus.NO_POSITION, start.is_empty | end.is_empty)
        metres = manhattan_metres(start.lonlat, end.lonlat)
        sieve.book(RowStatus.BAD_POSITION, np.isnan(metres))
        sample = _sample(start, end, sieve.kept, seed=int(seconds.sum()))
        sieve.book(RowStatus.FAR_APART, metres > 500_000)
        roundness = _roundness(start, sieve.kept) + _roundness(end, sieve.kept)
        sieve.book(RowStatus.STRAY_DAY, np.isin(day, list(stray_days)))
        sieve.book(RowStatus.OUTSIDE_PERIOD, ~rules.period.contains(seconds))
        steps = (metres[sieve.kept] / LENGTH_STEP).astype(np.int64).clip(max=LENGTH_BINS)
        sieve.book(RowStatus.TOO_LONG, metres > (rules.max_distance or np.inf))

        lengths = np.bincount(steps, minlength=LENGTH_BINS + 1)
        by_station, by_hour = self._match(start, end, seconds, sieve)
        return TripTotals(sieve.ledger, days, by_station, by_hour, lengths, roundness, *sample)

    def _match(
        self, start: TripEnds, end: TripEnds, seconds: Ints, sieve: Sieve
    ) -> tuple[Ints, Ints]:
        """Book the trips that are left, and count them by station and by hour."""
        rules, (radii, chosen) = self._rules, self._rules.radii
        never = len(radii)
        reach = [np.ascontiguousarray(side.smallest_radius, np.int8) for side in (end, start)]
        # From the radius at which both ends reach one station, the trip stops counting.
        until = np.maximum(*reach)
        until[(start.station != end.station) | rules.count_one_station] = never
        shape = 2, len(self._entrances.station_spot), never + 1
        by_station, by_hour, counts = [], [], []
        for side, since in zip((end, start), reach, strict=True):
            counts.append((since <= chosen) & (chosen < until))
            rows = np.flatnonzero(sieve.kept & (since < until))
            day, second = seconds[rows] // DAY, seconds[rows] % DAY
            where = rules.period.is_weekend(day), side.station[rows]
            by_station.append(tally(shape, *where, since[rows]) - tally(shape, *where, until[rows]))
            by_hour.append(tally((2, 2, 24), counts[-1][rows], where[0], second // 3600)[1])

        sieve.book(RowStatus.ACCESS_AND_EGRESS, counts[ACCESS] & counts[EGRESS])
        sieve.book(RowStatus.ACCESS, counts[ACCESS])
        sieve.book(RowStatus.EGRESS, counts[EGRESS])
        sieve.book(RowStatus.ONE_STATION, until <= chosen)
        sieve.book(RowStatus.COARSE, start.is_coarse | end.is_coarse)
        sieve.book(RowStatus.NO_STATION_NEAR, sieve.kept)
        return np.array(by_station), np.array(by_hour)


def _roundness(side: TripEnds, kept: Bools) -> Ints:
    kinds = side.round_digits == 2, side.round_digits > 0, side.is_coarse
    return np.array([np.count_nonzero(kind & kept) for kind in kinds])


def _sample(start: TripEnds, end: TripEnds, kept: Bools, seed: int) -> tuple[Floats, Floats]:
    """The batch's candidates for an even sample of all ends."""
    generator = np.random.default_rng(seed)
    rows = np.flatnonzero(kept)
    chosen = generator.choice(rows, min(len(rows), SAMPLE // 2), replace=False)
    # The smallest of one exponential key per row, drawn without drawing the rest (Rényi 1953).
    keys = (generator.exponential(size=len(chosen)) / (len(rows) - np.arange(len(chosen)))).cumsum()
    return np.concatenate([side.lonlat[chosen] for side in (start, end)]), np.tile(keys, 2)
