"""The land under the example city, in metres east and north of its centre."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from ..arrays import Bools, Floats
from ..space.ground import Plane

PLANE = Plane.around(np.array([[123.0, 35.0]]))
"""In the Yellow Sea: no base map lends it a false reality, and the GCJ-02 offset applies."""
EPSG = 32651

RIVER_WIDTH = 320.0
OUTSKIRTS = 2500.0
"""Land beyond the last stations, so that census tracts cover their 2 km units."""


@dataclass(frozen=True)
class Patches:
    """A smooth random surface of mean 0 and variance 1: a sum of plane waves."""

    waves: Floats
    phases: Floats

    @classmethod
    def random(cls, rng: np.random.Generator, size: float) -> Patches:
        """Values about `size` metres apart have a correlation of 0.6."""
        return cls(rng.normal(0, 1 / size, (2, 40)), rng.uniform(0, 2 * np.pi, 40))

    def at(self, xy: Floats) -> Floats:
        parts = np.array_split(xy, 1 + len(xy) // 4096)
        heights = np.concatenate([np.cos(p @ self.waves + self.phases).sum(axis=1) for p in parts])
        return heights * float(np.sqrt(2 / len(self.phases)))


@dataclass(frozen=True)
class Terrain:
    radius: float
    """How far the metro reaches from the centre."""
    boundary: shapely.Polygon
    river: shapely.Polygon
    """It runs on beyond the boundary."""
    homes: Patches
    workplaces: Patches

    def is_land(self, xy: Floats, *, bank: float = 0.0) -> Bools:
        """Inside the city, and at least `bank` metres from the water."""
        land = self.boundary.difference(self.river.buffer(bank))
        shapely.prepare(land)
        inside: Bools = shapely.contains_xy(land, xy)
        return inside

    def remoteness(self, xy: Floats) -> Floats:
        """0 at the centre, and 1 where the metro ends."""
        distance: Floats = np.hypot(xy[:, 0], xy[:, 1])
        return distance / self.radius

    def residents(self, xy: Floats) -> Floats:
        """People per km²."""
        return 17_000 * np.exp(0.42 * self.homes.at(xy) - 1.1 * self.remoteness(xy) ** 2)

    def jobs(self, xy: Floats) -> Floats:
        """Jobs per km²."""
        return 16_000 * np.exp(0.5 * self.workplaces.at(xy) - 2.0 * self.remoteness(xy))


def make_terrain(rng: np.random.Generator, stations: int) -> Terrain:
    """A city whose area grows in step with its number of stations."""
    radius = 1150 * float(np.sqrt(stations))
    boundary = shapely.Polygon(loop(rng, 1.03 * radius + OUTSKIRTS, wobble=0.05))
    along = np.linspace(-2, 2, 400)
    bends = 0.13 * np.sin(4.5 * along + rng.uniform(-1, 1)) + 0.04 * np.sin(11 * along + 1)
    course = radius * np.column_stack([along, 0.35 * along - 0.24 + bends])
    river = shapely.LineString(course).buffer(RIVER_WIDTH / 2)
    return Terrain(radius, boundary, river, Patches.random(rng, 1100), Patches.random(rng, 1100))


def loop(rng: np.random.Generator, radius: float, *, wobble: float) -> Floats:
    """A closed curve around the centre, within `wobble` times its radius of a circle."""
    angle = np.linspace(0, 2 * np.pi, 181)
    lobes = np.sin(np.outer(angle, [2, 3, 5]) + rng.uniform(0, 2 * np.pi, 3)).mean(axis=1)
    curve = heading(angle) * (radius * (1 + wobble * lobes))[:, None]
    return np.vstack([curve[:-1], curve[:1]])


def heading(angle: Floats) -> Floats:
    """Unit vectors, (n, 2), anticlockwise from east."""
    return np.column_stack([np.cos(angle), np.sin(angle)])


def scatter(rng: np.random.Generator, xy: Floats, nearest: float, farthest: float) -> Floats:
    """Move each point in a random direction."""
    distance = rng.uniform(nearest, farthest, (len(xy), 1))
    return xy + distance * heading(rng.uniform(0, 2 * np.pi, len(xy)))


def on_earth(geometries: Any) -> Any:
    """The same geometries in longitude and latitude."""
    return shapely.transform(geometries, PLANE.to_lonlat)
