"""Smart-card taps laid out like Shanghai's, holding a given number of transfers."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, Ints
from .metro import Metro

FIRST_DAY = np.datetime64("2015-04-01")
DAYS = 3
MINUTE, HOUR, DAY = 60, 3600, 86400


@dataclass(frozen=True)
class Journeys:
    """Metro journeys, by the stations where they start and end."""

    origin: Ints
    destination: Ints


def draw_journeys(rng: np.random.Generator, ridership: Floats) -> Journeys:
    """A sample of about 200 journeys a station, and at least 60 to and from each."""
    entries = 60 + rng.poisson(
        140 * ridership / ridership.mean() * rng.lognormal(0, 0.3, len(ridership))
    )
    stations = np.arange(len(entries))
    origin = rng.permutation(np.repeat(stations, entries))
    destination = rng.permutation(origin)
    spare = rng.random(len(origin)) < 0.1
    destination[spare] = rng.choice(stations, spare.sum(), p=entries / entries.sum())
    return Journeys(origin, destination)


def tap_files(
    rng: np.random.Generator,
    metro: Metro,
    journeys: Journeys,
    bus_to_metro: Ints,
    metro_to_bus: Ints,
) -> Iterator[tuple[str, bytes]]:
    """One file a day, in GBK with no header: card, date, time, place, mode, fare, discount.

    A card makes a morning and an evening journey, too far apart to share a bus. Late journeys
    end in the next day's file. Buses outside the transfer windows, and taxis, are there to be
    told apart from transfers.
    """
    count = len(journeys.origin)
    pair, evening = np.divmod(np.arange(count, dtype=np.int64), 2)
    card = 2_000_000_000 + 9973 * pair
    hour = np.where(evening, rng.triangular(16, 18, 23.9, count), rng.triangular(6, 8, 11, count))
    enter = pair % DAYS * DAY + (hour * HOUR).astype(np.int64)
    km = np.linalg.norm(metro.xy[journeys.origin] - metro.xy[journeys.destination], axis=1) / 1000
    leave = enter + (np.minimum(5 + 2 * km, 70) * MINUTE).astype(np.int64)
    fed = _first_at_each_station(journeys.origin, bus_to_metro)
    onward = _first_at_each_station(journeys.destination[::-1], metro_to_bus)[::-1]

    def wait(low: float, usual: float, high: float) -> Ints:
        return (rng.triangular(low, usual, high, count) * MINUTE).astype(np.int64)

    platform, line = metro.platforms
    first_line = line[np.unique(platform, return_index=True)[1]]
    gates = np.array(
        [f"{n}号线{name}" for n, name in zip(first_line, metro.chinese_names, strict=True)], object
    )
    routes = np.array([f"{number}路" for number in range(1, 300)], object)
    route = rng.integers(len(routes), size=count)
    # Rows share their texts, which would otherwise take most of the city's memory.
    first_bus, next_bus = (routes + ",公交,2.00,非优惠")[route], (routes + ",公交,1.00,优惠")[route]
    exits = gates[:, None] + np.array([f",地铁,{fare}.00,非优惠" for fare in range(10)], object)
    fare = np.minimum(3 + km // 8, 9).astype(int)
    everyone = np.ones(count, dtype=bool)
    early, late, taxi = rng.random((3, count)) < [[0.04], [0.04], [0.02]]
    kinds = [
        (everyone, enter, (gates + ",地铁,0.00,非优惠")[journeys.origin]),
        (everyone, leave, exits[journeys.destination, fare]),
        (fed, enter - wait(4, 16, 58), first_bus),
        (onward, leave + wait(1, 5, 28), next_bus),
        (early & ~fed, enter - wait(62, 65, 100), first_bus),
        (late & ~onward, leave + wait(32, 35, 90), next_bus),
        (
            taxi & ~onward & ~late,
            leave + wait(1, 4, 15),
            np.array(["无,出租,23.00,非优惠"] * count, object),
        ),
    ]
    cards = np.concatenate([card[rows] for rows, _, _ in kinds])
    seconds = np.concatenate([time[rows] for rows, time, _ in kinds])
    details = np.concatenate([text[rows] for rows, _, text in kinds])
    order = rng.permutation(len(cards))
    for day in np.unique(seconds // DAY):
        rows = order[seconds[order] // DAY == day]
        date = FIRST_DAY + day
        lines = zip(cards[rows].tolist(), clock(seconds[rows]), details[rows], strict=True)
        dated = f",{date},"
        text = "".join([f"{number}{dated}{time},{what}\n" for number, time, what in lines])
        yield f"taps_{date}.csv", text.encode("gbk")


def clock(seconds: Ints) -> list[str]:
    """The times of day, as 08:05:30."""
    moments, which = np.unique(seconds % DAY, return_inverse=True)
    texts = [f"{s // HOUR:02}:{s // MINUTE % 60:02}:{s % 60:02}" for s in moments.tolist()]
    return list(np.array(texts, object)[which])


def _first_at_each_station(station: Ints, wanted: Ints) -> Bools:
    order = np.argsort(station, kind="stable")
    rank = np.empty_like(order)
    rank[order] = np.arange(len(order)) - np.searchsorted(station[order], station[order])
    chosen: Bools = rank < wanted[station]
    return chosen
