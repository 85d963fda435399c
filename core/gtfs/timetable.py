"""A GTFS feed boiled down to which line calls where, and how often on one day."""

from __future__ import annotations

import datetime
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..arrays import Floats, Ints
from ..errors import InputError
from ..i18n import tr
from ..progress import Progress
from .feed import Feed, Table, warn_of_repeats
from .service import read_calendar, runs_per_day, times_of_day

_BASIC_TYPES = {
    0: "tram", 1: "metro", 2: "rail", 3: "bus", 4: "ferry", 5: "tram", 6: "cable", 7: "cable",
    11: "bus", 12: "metro",
}  # fmt: skip
_EXTENDED_HUNDREDS = {
    1: "rail", 2: "bus", 3: "rail", 4: "metro", 5: "metro", 6: "metro", 7: "bus", 8: "bus",
    9: "tram", 10: "ferry", 12: "ferry", 13: "cable", 14: "cable",
}  # fmt: skip


@dataclass(frozen=True)
class Timetable:
    day: datetime.date
    lines: pd.DataFrame
    """`name`, `mode` and `colour`. Routes of one agency, mode and name are one line."""
    calls: pd.DataFrame
    """Per `line`, `stop` and `next` stop (-1 for none): that day's `visits` and `departures`;
    and how many of the rides to the next stop are `timed`, with their `seconds` in all."""


def mode_of(route_type: int) -> str:
    """The mode is "other" for aircraft, taxis and unknown codes."""
    return _BASIC_TYPES.get(route_type) or _EXTENDED_HUNDREDS.get(route_type // 100, "other")


def read_timetable(
    feed: Feed,
    stop_ids: pd.Index,
    day: datetime.date | None,
    progress: Progress,
    *,
    timed: bool = False,
) -> Timetable:
    """Stops are positions in `stop_ids`. With no day given, a typical weekday is taken."""
    lines, route_ids, line_of_route = _lines(feed, progress)
    trips = feed.table("trips.txt", ["trip_id", "route_id", "service_id"])
    trips = trips.keyed("trip_id", progress=progress)
    trip_ids = pd.Index(trips.rows.trip_id)
    line = line_of_route[trips.positions("route_id", route_ids, "routes.txt")]
    day, runs = _runs_on(feed, trips, day, progress)

    trip, stop, boards, clock = _calls_in_order(feed, trip_ids, stop_ids, timed, progress)
    goes_on = np.append(trip[1:] == trip[:-1], False)
    ride = np.roll(clock, -1) - clock
    timed_runs = runs[trip] * (goes_on & (clock >= 0) & (ride >= 0))
    calls = pd.DataFrame(
        {
            "line": line[trip],
            "stop": stop,
            "next": np.where(goes_on, np.roll(stop, -1), -1),
            "visits": runs[trip],
            "departures": runs[trip] * (goes_on & (boards == 1)),
            "timed": timed_runs,
            "seconds": timed_runs * ride,
        }
    )
    return Timetable(day, lines, calls.groupby(["line", "stop", "next"], as_index=False).sum())


def _lines(feed: Feed, progress: Progress) -> tuple[pd.DataFrame, pd.Index, Ints]:
    table = feed.table(
        "routes.txt",
        ["route_id", "route_type"],
        ["agency_id", "route_short_name", "route_long_name", "route_color"],
    ).keyed("route_id", progress=progress)
    routes = table.rows
    names = zip(routes.route_short_name, routes.route_long_name, routes.route_id, strict=True)
    routes = routes.assign(
        name=[short or long or route_id for short, long, route_id in names],
        mode=[mode_of(code) for code in table.whole_numbers("route_type", 0, 9999).tolist()],
        colour=routes.route_color,
        # With one agency, a route may leave out its id.
        agency_id=routes.agency_id if len(set(routes.agency_id) - {""}) > 1 else "",
    )
    lines = routes.groupby(["agency_id", "mode", "name"], as_index=False, sort=False)
    return lines.colour.first(), pd.Index(routes.route_id), lines.ngroup().to_numpy()


def _runs_on(
    feed: Feed, trips: Table, day: datetime.date | None, progress: Progress
) -> tuple[datetime.date, Floats]:
    """The day, and how many times each trip runs on it."""
    calendar = read_calendar(feed, progress)
    service = calendar.services.get_indexer(trips.rows.service_id)
    if undated := int((service < 0).sum()):
        progress.warn(
            tr("{count} trips never run: their service_id is in no calendar.", count=undated)
        )
    runs = runs_per_day(feed, pd.Index(trips.rows.trip_id), progress) * (service >= 0)
    per_service = np.bincount(service.clip(0), runs, len(calendar.services)).astype(float)
    typical = datetime.date.fromordinal(calendar.typical_day(per_service))
    runs *= calendar.running((day or typical).toordinal())[service]
    if runs.any():
        return day or typical, runs
    if day is None or day == typical:
        raise InputError(tr("The feed's calendar has no day of service."))
    raise InputError(
        tr(
            "No trip runs on {day}. Leave the date empty to use {typical}, a typical day of this "
            "feed.",
            day=day,
            typical=typical,
        )
    )


def _calls_in_order(
    feed: Feed, trip_ids: pd.Index, stop_ids: pd.Index, timed: bool, progress: Progress
) -> NDArray[np.int32]:
    """Rows trip, stop, whether riders may board and the time, wherever a vehicle calls."""
    parts, roaming = [], 0
    for table in feed.parts(
        "stop_times.txt",
        ["trip_id", "stop_id", "stop_sequence"],
        [
            "pickup_type",
            "drop_off_type",
            "location_id",
            "location_group_id",
            *["departure_time"] * timed,
        ],
        progress=progress,
    ):
        zonal = (table.rows[["location_id", "location_group_id"]].to_numpy() != "").any(axis=1)
        roaming += int(zonal.sum())
        table = table.where(~zonal) if zonal.any() else table
        columns = [
            table.positions("trip_id", trip_ids, "trips.txt"),
            # GTFS takes it as unsigned. Only its order matters.
            table.whole_numbers("stop_sequence", 0, 2**32 - 1) - 2**31,
            table.positions("stop_id", stop_ids, "stops.txt"),
            table.choice("pickup_type", "", "0", "1", "2", "3").to_numpy() != "1",
            table.choice("drop_off_type", "", "0", "1", "2", "3").to_numpy() != "1",
            _clock(table) if timed else np.full(len(table.rows), -1),
        ]
        parts.append(np.array(columns, dtype=np.int32))
    if roaming:
        progress.info(
            tr("{count} on-demand calls have no fixed stop, and were left out.", count=roaming)
        )
    calls = np.hstack(parts)
    calls = calls[:, np.lexsort(calls[1::-1])]
    same = np.diff(calls, prepend=np.int32(-1)) == 0
    repeated = same[:5].all(axis=0)
    if (clash := same[0] & same[1] & ~repeated).any():
        raise InputError(
            tr(
                "stop_times.txt gives trip {trip} two different calls with one stop_sequence.",
                trip=trip_ids[calls[0, clash.argmax()]],
            )
        )
    warn_of_repeats("stop_times.txt", int(repeated.sum()), progress)
    served = calls[[0, 2, 3, 5]][:, ~repeated & calls[3:5].any(axis=0)]
    if not served.size:
        raise InputError(tr("stop_times.txt has no call at any stop."))
    return served


def _clock(table: Table) -> Floats:
    """Seconds into the day; -1 at the stops between a feed's timing points."""
    codes, texts = pd.factorize(table.rows.departure_time.to_numpy())
    distinct = Table(table.name, pd.DataFrame({"departure_time": texts}, dtype=object))
    distinct.rows.index = table.rows.index[np.unique(codes, return_index=True)[1]]
    seconds = np.full(len(texts), -1.0)
    if (given := texts != "").any():
        seconds[given] = times_of_day(distinct.where(given), "departure_time")
    return np.asarray(seconds[codes])
