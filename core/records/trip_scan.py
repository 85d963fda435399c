"""One pass over trip files: each row's status, and the trips that come near a station."""

from __future__ import annotations

from collections import Counter
from contextlib import closing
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
from .bikes.docks import DockTable, trips_and_docks
from .bikes.ends import END, Entrances, Locator
from .bikes.identity import id_column, identify
from .coverage import Timeline
from .period import Period
from .piles import Piles, Rows
from .table import Batch, Records
from .thresholds import thresholds_with
from .times import Clock

ACCESS, EGRESS = range(2)
LENGTH_STEP, LENGTH_BINS = 100, 60

NEAR_TRIP = np.dtype([("key", "u8"), ("minute", "i4"), ("file", "i4"), ("ends", END.descr[2:], 2)])
"""A trip with an end within the largest radius. Its ``ends`` are by `ACCESS` and `EGRESS`."""

_USUAL_RADII = (50, 100, 150, 200, 250, 300)


@dataclass(frozen=True, kw_only=True)
class TripFormat:
    """Columns, by name or by number from 1."""

    start_time: str
    """One column, or ``date,time``."""
    origin: str
    """``lon,lat``, or one column of geohashes, of points or of docks."""
    destination: str
    datum: Datum = "wgs84"
    date_order: DateOrder = "auto"
    time_zone: str = ""
    docks: DockTable | None = None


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


class _Part(NamedTuple):
    ledger: Ledger
    seconds: Ints
    near: Rows
    lengths: Ints
    roundness: Ints
    sample: Rows
    sample_keys: Floats


class ScannedTrips:
    def __init__(self, locator: Locator) -> None:
        self.locator = locator
        self.ledger: Ledger = Counter()
        """Of all rows but the `near` ones."""
        self.near = Piles(NEAR_TRIP)
        self.timeline = Timeline()
        self.lengths = np.zeros(LENGTH_BINS + 1, dtype=np.int64)
        self.roundness = np.zeros(3, dtype=np.int64)
        """Ends on multiples of 0.01°; of 0.001°; and ends left unmatched as coarse."""
        self._sample, self._sample_keys = np.zeros(0, dtype=END), np.zeros(0)

    @property
    def sample(self) -> Floats:
        """Longitude and latitude of ends that are drawn evenly from all."""
        return self.locator.lonlat(self._sample)

    def close(self) -> None:
        self.near.close()

    def add(self, part: _Part) -> None:
        self.ledger.update(part.ledger)
        self.near.add(part.near)
        self.timeline.add(part.seconds)
        self.lengths += part.lengths
        self.roundness += part.roundness
        keys = np.concatenate([self._sample_keys, part.sample_keys])
        kept = keys.argpartition(SAMPLE)[:SAMPLE] if len(keys) > SAMPLE else np.arange(len(keys))
        self._sample = np.concatenate([self._sample, part.sample]).take(kept)
        self._sample_keys = keys[kept]


class TripScan:
    def __init__(
        self,
        records: Records,
        form: TripFormat,
        entrances: Entrances,
        rules: TripRules,
        progress: Progress,
    ) -> None:
        self._form, self._entrances, self._rules, self._progress = form, entrances, rules, progress
        origin, destination = split_columns(form.origin), split_columns(form.destination)
        if len(origin) not in (1, 2) or len(destination) not in (1, 2):
            raise InputError(tr("Give each end of a trip as one column, or as two: lon,lat."))
        if origin == destination:
            raise InputError(tr("Origin and destination are the same column. Choose another."))
        self._docks = None
        if len(origin) == len(destination) == 1:
            records, self._docks = trips_and_docks(
                records, origin + destination, form.docks, progress
            )
        times = split_columns(form.start_time)
        self._records = records
        self.clock = Clock(
            records, times, order=form.date_order, zone=form.time_zone, progress=progress
        )
        self._columns = [*origin, *destination, *times]
        self._splits = len(origin), len(origin) + len(destination), len(self._columns)
        self._columns += filter(None, [id_column(records, self._columns)])

    def run(self, *, hundredths_are_coarse: bool = True) -> ScannedTrips:
        locator = Locator(
            self._entrances,
            self._form.datum,
            self._rules.radii[0],
            hundredths_are_coarse=hundredths_are_coarse,
            docks=self._docks,
            number_format=self._records.number_format,
        )
        trips = ScannedTrips(locator)
        parts = self._records.scan(
            self._columns,
            lambda batch: self._read(batch, locator),
            trips.ledger,
            optional=self._columns[self._splits[-1] :],
            progress=self._progress,
        )
        with closing(parts):
            for part in parts:
                trips.add(part)
        return trips

    def _read(self, batch: Batch, locator: Locator) -> _Part:
        rules, (middle, last, ids) = self._rules, self._splits
        start, end = locator.both(batch[:middle], batch[middle:last])
        times = self.clock.seconds(batch[last:ids])
        sieve = Sieve(len(times))
        times[sieve.book(RowStatus.BAD_TIME, np.isnan(times))] = 0
        seconds = times.astype(np.int64)
        timed = seconds if sieve.kept.all() else seconds[sieve.kept]

        sieve.book(RowStatus.NO_POSITION, start["is_empty"] | end["is_empty"])
        metres = locator.manhattan_metres(start, end)
        sieve.book(RowStatus.BAD_POSITION, np.isnan(metres))
        sample = _sample(start, end, sieve.kept, seed=int(seconds.sum()))
        sieve.book(RowStatus.FAR_APART, metres > 500_000)
        roundness = _roundness(start, sieve.kept) + _roundness(end, sieve.kept)
        sieve.book(RowStatus.OUTSIDE_PERIOD, ~rules.period.contains(seconds))
        steps = (metres[sieve.kept] / LENGTH_STEP).clip(max=LENGTH_BINS).astype(np.int64)
        sieve.book(RowStatus.TOO_LONG, metres > (rules.max_distance or np.inf))
        is_far = np.minimum(start["reach"], end["reach"]) == len(rules.radii[0])
        sieve.book(RowStatus.COARSE, is_far & (start["is_coarse"] | end["is_coarse"]))
        sieve.book(RowStatus.NO_STATION_NEAR, is_far)

        rows = np.flatnonzero(sieve.kept)
        start, end, seconds = start.take(rows), end.take(rows), seconds.take(rows)
        near = np.empty(len(rows), dtype=NEAR_TRIP)
        trip_ids = batch[ids].take(rows) if len(batch) > ids else None
        near["key"], near["file"] = identify(seconds, start, end, trip_ids, batch.source)
        near["minute"] = seconds // 60
        # The second eight bytes of each end, copied whole.
        words = near.view(np.uint64).reshape(-1, 4)
        words[:, 2 + ACCESS], words[:, 2 + EGRESS] = (s.view(np.uint64)[1::2] for s in (end, start))
        lengths = np.bincount(steps, minlength=LENGTH_BINS + 1)
        return _Part(sieve.ledger, timed, near, lengths, roundness, *sample)


def _roundness(side: Rows, kept: Bools) -> Ints:
    digits = np.ascontiguousarray(side["round_digits"])
    kinds = digits == 2, digits > 0, side["is_coarse"]
    return np.array([np.count_nonzero(kind & kept) for kind in kinds])


def _sample(start: Rows, end: Rows, kept: Bools, seed: int) -> tuple[Rows, Floats]:
    """The batch's candidates for an even sample of all ends."""
    rng = np.random.default_rng(seed)
    rows = np.flatnonzero(kept)
    chosen = rng.choice(rows, min(len(rows), SAMPLE // 2), replace=False)
    # The smallest of one exponential key per row, drawn without drawing the rest (Rényi 1953).
    keys = (rng.exponential(size=len(chosen)) / (len(rows) - np.arange(len(chosen)))).cumsum()
    return np.concatenate([side.take(chosen) for side in (start, end)]), np.tile(keys, 2)
