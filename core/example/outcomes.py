"""The three studies that the example city is made for: ridership, transfers and bike trips."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..arrays import Column, Floats
from ..i18n import tr
from .effects import Planted, cycling_effects, plant, ridership_effects, transfer_effects
from .metro import Metro
from .taps import draw_journeys, tap_files
from .trips import DAYS, trip_file


@dataclass(frozen=True)
class Records:
    """Raw files by name, and the true counts and coefficients at each station."""

    files: dict[str, bytes]
    truth: list[Column]


@dataclass(frozen=True)
class Ridership:
    planted: Planted
    variables: Mapping[str, Floats]
    columns: list[Column]

    def expected(self, place: Floats, variables: Mapping[str, Floats]) -> Floats:
        """Ridership without noise at new stations."""
        score = ridership_effects(place).score(variables, self.variables)
        return self.planted.base + self.planted.unit * score


def plant_ridership(
    rng: np.random.Generator, place: Floats, variables: Mapping[str, Floats]
) -> Ridership:
    effects = ridership_effects(place)
    promising = np.argsort(effects.score(variables, variables))[len(place) // 3 :]
    short = np.isin(np.arange(len(place)), rng.choice(promising, 1 + len(place) // 75, False))
    planted = plant(rng, effects, variables, mean=18_000, short=short)
    riders = np.rint(planted.values)
    columns = [
        Column("ridership", riders.astype(np.int64), tr("entries per day"), tr("Ridership")),
        *planted.truth(riders),
        Column("underperformer", short.astype(np.int64)),
    ]
    return Ridership(planted, variables, columns)


def plant_transfers(
    rng: np.random.Generator,
    metro: Metro,
    place: Floats,
    variables: Mapping[str, Floats],
    ridership: Floats,
) -> Records:
    journeys = draw_journeys(rng, ridership)
    entries, exits = np.bincount(journeys.origin), np.bincount(journeys.destination)
    variables = {**variables, "entries": entries.astype(float)}
    truth, transfers = [Column("entries", entries), Column("exits", exits)], []
    for name, riders in (("bus_to_metro", entries), ("metro_to_bus", exits)):
        effects = transfer_effects(place, to_metro=name == "bus_to_metro")
        planted = plant(rng, effects, variables, mean=0.2, ceiling=0.8)
        transfers.append(np.rint(planted.values * riders).astype(np.int64))
        rate = transfers[-1] / riders
        truth += [Column(name, transfers[-1]), Column(f"rate_{name}", rate)]
        truth += planted.truth(rate, f"true_rate_{name}")
    return Records(dict(tap_files(rng, metro, journeys, *transfers)), truth)


def plant_cycling(
    rng: np.random.Generator, metro: Metro, place: Floats, variables: Mapping[str, Floats]
) -> Records:
    truth, totals = [], {}
    for kind, days in DAYS.items():
        effects = cycling_effects(place, weekend=kind == "weekend")
        for direction in ("access", "egress"):
            planted = plant(rng, effects, variables, mean=16 if kind == "weekend" else 22)
            totals[direction, kind] = np.rint(planted.values * len(days)).astype(np.int64)
            name, daily = f"{direction}_{kind}", totals[direction, kind] / len(days)
            truth += [Column(name, daily, tr("per day")), *planted.truth(daily, f"true_{name}")]
    return Records({"bike_trips.csv": trip_file(rng, metro, totals)}, truth)
