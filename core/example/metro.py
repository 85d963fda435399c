"""The example city's metro: cross-town and ring lines, stations and entrances."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import shapely
from scipy.interpolate import CubicSpline

from ..arrays import Floats, Ints, Texts
from .names import station_names
from .terrain import Terrain, heading, loop

LEAST_SPACING = 650.0
ENTRANCE_REACH = 120.0
INTERCHANGE_REACH = 220.0
MOST_PLANNED = 8


@dataclass(frozen=True)
class Line:
    number: int
    stops: Ints
    """Stations in order; a ring ends where it starts."""
    track: shapely.LineString


@dataclass(frozen=True)
class Metro:
    xy: Floats
    ids: Texts
    names: Texts
    chinese_names: Texts
    lines: list[Line]
    entrances: Floats
    entrance_station: Ints
    planned: Floats
    planned_names: Texts

    @property
    def platforms(self) -> tuple[Ints, Ints]:
        return _platforms(self.lines)

    @property
    def n_lines(self) -> Ints:
        return np.bincount(self.platforms[0])

    @property
    def n_exits(self) -> Ints:
        return np.bincount(self.entrance_station)


def make_metro(rng: np.random.Generator, terrain: Terrain, stations: int) -> Metro:
    routes = _routes(rng, terrain.radius, stations)
    xy = _place_stations(terrain, routes, stations)
    lines = [_line(number, route, xy) for number, route in enumerate(routes, start=1)]
    exits = 1 + np.bincount(_platforms(lines)[0]) + rng.poisson(1.5, stations)
    owner = np.repeat(np.arange(stations), exits)
    angle = 2 * np.pi * (np.arange(len(owner)) / exits[owner] + rng.random(stations)[owner])
    entrances = xy[owner] + heading(angle) * rng.uniform(50, ENTRANCE_REACH, (len(owner), 1))
    orbital = _along(shapely.LineString(loop(rng, 0.78 * terrain.radius, wobble=0.1)))
    planned = _spaced(orbital[terrain.is_land(orbital, bank=200)], 1000, xy)[:MOST_PLANNED]
    names, chinese = station_names(rng, stations + len(planned))
    return Metro(
        xy=xy,
        ids=np.array([f"S{number:04d}" for number in range(1, stations + 1)], dtype=object),
        names=names[:stations],
        chinese_names=chinese[:stations],
        lines=lines,
        entrances=entrances,
        entrance_station=owner,
        planned=planned,
        planned_names=names[stations:],
    )


def _platforms(lines: list[Line]) -> tuple[Ints, Ints]:
    """The station and the line number of every platform."""
    pairs = np.unique([(stop, line.number) for line in lines for stop in line.stops], axis=0)
    return pairs[:, 0], pairs[:, 1]


def _routes(rng: np.random.Generator, radius: float, stations: int) -> list[shapely.LineString]:
    """Cross-town lines pass the centre on alternate sides, so they meet at different places."""
    count = max(3, round(0.46 * np.sqrt(stations)))
    routes = []
    for index in range(count):
        angle = np.pi * (index + rng.uniform(0.3, 0.7)) / count
        along = np.linspace(-rng.uniform(0.8, 0.97), rng.uniform(0.8, 0.97), 120)
        aside = (-1) ** index * rng.uniform(0.03, 0.24) * np.exp(-2 * along**2)
        aside += 0.03 * np.sin(rng.uniform(4, 8) * along + rng.uniform(0, 6))
        axes = heading(np.array([angle, angle + np.pi / 2]))
        routes.append(shapely.LineString(radius * np.column_stack([along, aside]) @ axes))
    rings = max(1, round(np.sqrt(stations) / 8.5))
    for share in np.linspace(0.62, 0, rings, endpoint=False)[::-1]:
        routes.append(shapely.LineString(loop(rng, share * radius, wobble=0.16)))
    return routes


def _place_stations(terrain: Terrain, routes: list[shapely.LineString], count: int) -> Floats:
    """Termini and crossings first, then always the site that is worst served."""
    # From north to south: GEOS lists the two crossings of a ring in an order of its version's own.
    crossings = [
        point
        for a, b in combinations(routes, 2)
        for point in sorted(shapely.get_parts(a.intersection(b)), key=lambda p: -p.bounds[1])
    ]
    fixed = shapely.get_coordinates([*shapely.boundary(routes), *crossings])
    chosen = list(_spaced(fixed[terrain.is_land(fixed, bank=200)], LEAST_SPACING, fixed[:0]))
    sites = np.vstack([_along(route) for route in routes])
    sites = sites[terrain.is_land(sites, bank=200)]
    east, north = sites.T.copy()
    usual_spacing = 1 + 0.6 * terrain.remoteness(sites)
    squared_gap = np.full(len(sites), np.inf)
    for index in range(count):
        if index == len(chosen):
            need = (squared_gap >= LEAST_SPACING**2) * squared_gap / usual_spacing**2
            chosen.append(sites[np.argmax(need)])
        x, y = chosen[index]
        np.minimum(squared_gap, (east - x) ** 2 + (north - y) ** 2, out=squared_gap)
    return np.array(chosen[:count])


def _along(route: shapely.LineString) -> Floats:
    sites: Floats = shapely.get_coordinates(
        shapely.line_interpolate_point(route, np.arange(0, route.length, 100))
    )
    return sites


def _spaced(sites: Floats, spacing: float, taken: Floats) -> Floats:
    """The sites, in order, that keep their distance from each other and from those taken."""
    kept = taken
    for site in sites:
        if np.all(np.linalg.norm(kept - site, axis=1) >= spacing):
            kept = np.vstack([kept, site])
    return kept[len(taken) :]


def _line(number: int, route: shapely.LineString, xy: Floats) -> Line:
    """A line calls at every station near its route, and its track bends to pass through them."""
    points = shapely.points(xy)
    near = np.flatnonzero(shapely.distance(route, points) <= INTERCHANGE_REACH)
    stops = near[np.argsort(shapely.line_locate_point(route, points[near]))]
    if route.is_closed:
        stops = np.append(stops, stops[0])
    chainage = np.append(0, np.linalg.norm(np.diff(xy[stops], axis=0), axis=1).cumsum())
    curve = CubicSpline(chainage, xy[stops], bc_type="periodic" if route.is_closed else "natural")
    steps = np.interp(np.arange(6 * len(stops) - 5) / 6, np.arange(len(stops)), chainage)
    return Line(number, stops, shapely.LineString(curve(steps)))
