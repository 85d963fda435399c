"""Dockless bike trips laid out like Mobike's in Beijing, with given numbers at each station."""

from __future__ import annotations

import io
from collections.abc import Mapping

import numpy as np
from scipy.spatial import KDTree

from ..arrays import Floats, Ints
from ..space.datum import convert
from ..space.geohash import encode
from .metro import Metro
from .taps import DAY, HOUR, clock
from .terrain import PLANE, scatter

FIRST_DAY = np.datetime64("2017-05-10")
DAYS = {"weekday": (0, 1, 2, 5, 6), "weekend": (3, 4)}
HEADER = "orderid,userid,bikeid,biketype,starttime,geohashed_start_loc,geohashed_end_loc\n"

# A geohash moves a point by up to 100 m, and must not carry it across the 150 m radius.
NEAR, CLEAR = 40.0, 260.0


def trip_file(
    rng: np.random.Generator, metro: Metro, totals: Mapping[tuple[str, str], Ints]
) -> bytes:
    """A week of trips. `totals` are by direction (access, egress), kind of day and station.

    Trips away from the metro, and trips of over 2 km, are there to be left out.
    """
    entrances = KDTree(metro.entrances)
    first_entrance = np.searchsorted(metro.entrance_station, np.arange(len(metro.xy)))

    def at_entrance(station: Ints) -> Floats:
        entrance = first_entrance[station] + rng.integers(metro.n_exits[station])
        return scatter(rng, metro.entrances[entrance], 0, NEAR)

    def away_from(xy: Floats, nearest: float, farthest: float) -> Floats:
        moved, again = xy.copy(), np.arange(len(xy))
        while len(again):
            moved[again] = scatter(rng, xy[again], nearest, farthest)
            again = again[entrances.query(moved[again], distance_upper_bound=CLEAR)[0] < CLEAR]
        return moved

    starts, ends, days = [], [], []
    for (direction, kind), total in totals.items():
        near = at_entrance(np.repeat(np.arange(len(total)), total))
        far = away_from(near, 300, 1200)
        starts.append(far if direction == "access" else near)
        ends.append(near if direction == "access" else far)
        days.append(rng.choice(DAYS[kind], len(near)))
    elsewhere = away_from(rng.choice(metro.xy, 40 * len(metro.xy)), 400, 2000)
    distant = at_entrance(rng.integers(len(metro.xy), size=8 * len(metro.xy)))
    starts += [elsewhere, distant]
    ends += [away_from(elsewhere, 200, 1200), away_from(distant, 2500, 5000)]
    days.append(rng.integers(7, size=len(elsewhere) + len(distant)))

    day = np.concatenate(days)
    count = len(day)
    peak = rng.integers(3, size=count)
    hour = rng.normal(np.array([8, 13, 18.3])[peak], np.array([0.9, 3.2, 1.5])[peak]) % 24
    seconds = day * DAY + (hour * HOUR).astype(np.int64)
    order = np.argsort(seconds, kind="stable")
    origin, destination = (
        encode(convert(PLANE.to_lonlat(np.vstack(xy)[order]), "wgs84", "gcj02"))
        for xy in (starts, ends)
    )
    dates = np.datetime_as_string(FIRST_DAY + np.arange(8)).astype(object)[seconds[order] // DAY]
    users, bikes = rng.integers(1, count // 3, (2, count)).tolist()
    rows = zip(users, bikes, dates, clock(seconds[order]), origin, destination, strict=True)
    text = io.BytesIO()
    text.write(HEADER.encode())
    text.writelines(
        f"{number},{user},{bike},{1 + bike % 2},{date} {time},{start},{end}\n".encode()
        for number, (user, bike, date, time, start, end) in enumerate(rows, start=1)
    )
    return text.getvalue()
