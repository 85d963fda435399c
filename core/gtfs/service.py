"""When a GTFS feed's trips run: calendars, their exceptions, and headways."""

from __future__ import annotations

import datetime
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats, Ints
from ..errors import InputError
from ..i18n import tr
from ..progress import Progress
from .feed import Feed, Table

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
FULL_SERVICE = 0.8
"""Weekdays with less than this share of the busiest one's trips are holidays or loose ends."""


@dataclass(frozen=True)
class Calendar:
    """Days are `date.toordinal()` numbers, and services are positions in `services`."""

    services: pd.Index
    first: Ints
    last: Ints
    weekly: Bools
    """(services, 7), from Monday."""
    changed_service: Ints
    changed_day: Ints
    change: Ints
    """1 where an exception adds a service, -1 where it removes one, 0 where it is idle."""

    def running(self, day: int) -> Bools:
        """Which services run on a day."""
        running: Bools = self.weekly[:, _weekday(day)] & (self.first <= day) & (day <= self.last)
        today = (self.changed_day == day) & (self.change != 0)
        running[self.changed_service[today]] = self.change[today] > 0
        return running

    def typical_day(self, trips: Floats) -> int:
        """The median full-service weekday, given the trips of each service; earliest on a tie."""
        # Past the last start and the last exception, service can only fall away.
        starts = np.append(self.first[self.weekly.any(axis=1)], self.changed_day)
        if not len(starts):
            raise InputError(tr("The feed's calendar has no day of service."))
        days = np.arange(starts.min(), starts.max() + 366)
        total = np.bincount(
            self.changed_day - days[0], self.change * trips[self.changed_service], len(days)
        ).astype(float)
        for weekday in range(7):
            runs = self.weekly[:, weekday] & (self.first <= self.last)
            begin, end = self.first[runs] - days[0], np.minimum(self.last[runs], days[-1]) - days[0]
            steps = np.bincount(begin, trips[runs], len(days) + 1)
            steps -= np.bincount(end + 1, trips[runs], len(days) + 1)
            total += steps.cumsum()[:-1] * (_weekday(days) == weekday)
        on_weekdays = total * (_weekday(days) < 5)
        total = on_weekdays if on_weekdays.any() else total
        full = np.sort(total[total >= FULL_SERVICE * total.max()])
        return int(days[np.argmax(total == full[len(full) // 2])])


def read_calendar(feed: Feed, progress: Progress) -> Calendar:
    regular = feed.optional_table("calendar.txt", ["service_id", *DAYS, "start_date", "end_date"])
    changes = feed.optional_table("calendar_dates.txt", ["service_id", "date", "exception_type"])
    regular = regular.keyed("service_id", progress=progress)
    changes = changes.keyed("service_id", "date", progress=progress)
    services = pd.Index(pd.unique(np.append(regular.rows.service_id, changes.rows.service_id)))
    if services.empty:
        raise InputError(tr("The feed has neither calendar.txt nor calendar_dates.txt."))
    irregular = (0, len(services) - len(regular.rows))
    first, last = (np.pad(_days(regular, name), irregular) for name in ("start_date", "end_date"))
    weekly = np.column_stack([regular.choice(day, "0", "1") == "1" for day in DAYS])
    weekly = np.pad(weekly, (irregular, (0, 0)))
    service, day = services.get_indexer(changes.rows.service_id), _days(changes, "date")
    usual = weekly[service, _weekday(day)] & (first[service] <= day) & (day <= last[service])
    added = (changes.choice("exception_type", "1", "2") == "1").to_numpy(dtype=np.int64)
    return Calendar(services, first, last, weekly, service, day, added - usual)


def runs_per_day(feed: Feed, trip_ids: pd.Index, progress: Progress) -> Floats:
    """How often each trip runs: once, or at every headway from a start time up to an end time."""
    table = feed.optional_table(
        "frequencies.txt", ["trip_id", "start_time", "end_time", "headway_secs"]
    ).keyed("trip_id", "start_time", progress=progress)
    trip = table.positions("trip_id", trip_ids, "trips.txt")
    start, end = times_of_day(table, "start_time"), times_of_day(table, "end_time")
    table.require("end_time", end >= start, tr("a time after start_time; write 1 a.m. as 25:00:00"))
    headway = table.whole_numbers("headway_secs", 1, 7 * 86400)
    spans = pd.DataFrame({"trip": trip, "start": start, "end": end}).sort_values(["start", "end"])
    covered = spans.groupby("trip").end.cummax().groupby(spans.trip).shift(fill_value=0)
    fresh = np.maximum(start, covered.sort_index().to_numpy())
    if overlapping := int((fresh > start).sum()):
        progress.warn(
            tr(
                "{count} rows of frequencies.txt overlap an earlier one of their trip, and count "
                "only from its end.",
                count=overlapping,
            )
        )
    runs = np.maximum(fresh == start, np.ceil((end - fresh) / headway))
    by_trip = pd.Series(runs).groupby(trip).sum()
    return np.asarray(by_trip.reindex(range(len(trip_ids)), fill_value=1), dtype=np.float64)


def _weekday(day: int | Ints) -> Ints:
    return (np.asarray(day) - 1) % 7


def _days(table: Table, column: str) -> Ints:
    ordinals = {text: _ordinal(text) for text in table.rows[column].unique()}
    days = np.asarray(table.rows[column].map(ordinals), dtype=np.int64)
    table.require(column, days > 0, tr("a date such as 20250131"))
    return days


def _ordinal(text: str) -> int:
    """0 if it is no date. Not through pandas, whose dates end in 2262 while feeds use 9999."""
    digits = text.replace("-", "").removesuffix(".0")
    try:
        return datetime.date.fromisoformat(f"{digits[:4]}-{digits[4:6]}-{digits[6:]}").toordinal()
    except ValueError:
        return 0


def times_of_day(table: Table, column: str) -> Floats:
    parts = table.rows[column].str.extract(r"^([0-9]{1,3}):([0-5][0-9])(?::([0-5][0-9]))?$")
    table.require(column, parts[0].notna(), tr("a time such as 06:30:00"))
    seconds: Floats = np.nan_to_num(parts.to_numpy(dtype=float)) @ [3600.0, 60.0, 1.0]
    return seconds
