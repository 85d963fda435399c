"""The whole example city, from one seed."""

from __future__ import annotations

import csv
import io
from dataclasses import dataclass

import numpy as np
import shapely

from ..arrays import Column
from ..errors import InputError
from ..i18n import tr
from ..progress import SILENT, Progress
from ..sem.example import yearly_table
from ..space.buffers import station_buffers, thiessen_units
from ..space.units import Stations, Units
from .feed import gtfs_feed
from .limits import FEWEST_STATIONS, MOST_STATIONS
from .maps import MapLayer, base_layers, station_layers
from .metro import make_metro
from .outcomes import plant_cycling, plant_ridership, plant_transfers
from .places import PopulationGrid, make_places
from .streets import make_streets
from .terrain import PLANE, make_terrain, on_earth
from .variables import VARIABLES, Surveyor, measure, values_of


@dataclass(frozen=True)
class City:
    layers: dict[str, MapLayer]
    """From the top of the map down."""
    population: PopulationGrid
    files: dict[str, bytes]
    """By path within the city's folder."""


def example_city(*, stations: int = 300, seed: int = 1, progress: Progress = SILENT) -> City:
    if not FEWEST_STATIONS <= stations <= MOST_STATIONS:
        raise InputError(
            tr(
                "The example city has from {fewest} to {most} stations.",
                fewest=FEWEST_STATIONS,
                most=MOST_STATIONS,
            )
        )
    rng = np.random.default_rng(seed)
    terrain = make_terrain(rng, stations)
    metro = make_metro(rng, terrain, stations)
    progress.step(0.05)
    streets = make_streets(rng, terrain, metro.xy)
    progress.step(0.15)
    places = make_places(rng, terrain, streets, stations)
    progress.step(0.3)

    surveyor = Surveyor(streets, places)
    open_today = Stations(PLANE.to_lonlat(metro.xy), list(metro.names))
    units = thiessen_units(open_today, radius=2000, progress=progress.quiet())
    general = measure(surveyor.general, units, progress.part(0.35, 0.5))
    variables = [general[name] for name in VARIABLES]
    place = metro.xy / terrain.radius
    ridership = plant_ridership(rng, place, values_of(variables))

    everywhere = Stations.of(on_earth(shapely.points(np.vstack([metro.planned, metro.xy]))))
    future = thiessen_units(everywhere, radius=2000, progress=progress.quiet())
    new_units = Units.of(future.shapes[: len(metro.planned)])
    general = measure(surveyor.general, new_units, progress.part(0.6, 0.65))
    planned = [general[name] for name in VARIABLES]
    expected = ridership.expected(metro.planned / terrain.radius, values_of(planned))
    planned.append(Column("true_ridership", expected, tr("entries per day")))

    buffers = station_buffers(open_today, radius=1000, progress=progress.quiet())
    shanghai = values_of(measure(surveyor.shanghai, buffers, progress.part(0.65, 0.7)).values())
    transfers = plant_transfers(rng, metro, place, shanghai, ridership.planted.values)
    as_in_paper = measure(surveyor.beijing, units, progress.part(0.8, 0.85), over_land=False)
    beijing = values_of(as_in_paper.values())
    cycling = plant_cycling(rng, metro, place, beijing)
    progress.step(0.95)

    layers = [
        *station_layers(
            metro,
            units,
            ridership=ridership.columns,
            variables=variables,
            planned=planned,
            transfers=transfers.truth,
            cycling=cycling.truth,
        ),
        *base_layers(terrain, streets, places),
    ]
    files = {
        **{f"taps/{name}": content for name, content in transfers.files.items()},
        **cycling.files,
        "gtfs.zip": gtfs_feed(metro, places),
        "yearly.csv": _csv(yearly_table(seed)),
    }
    return City({layer.name: layer for layer in layers}, places.grid, files)


def _csv(columns: list[Column]) -> bytes:
    text = io.StringIO()
    rows = zip(*(column.values.tolist() for column in columns), strict=True)
    csv.writer(text).writerows([[column.name for column in columns], *rows])
    return text.getvalue().encode()
