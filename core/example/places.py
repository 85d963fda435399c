"""What stands on the example city's land: places, bus stops, parking, people and land use."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import shapely

from ..arrays import Floats, Geometries, Ints, Texts
from ..measures.cells import Raster
from .streets import MAIN_ROADS, Streets
from .terrain import PLANE, Patches, Terrain, scatter

POI_PER_STATION = {
    "restaurant": 20, "shopping": 22, "company": 20, "bank": 5, "hotel": 6, "residence": 30,
    "school": 8, "sport": 6, "tourism": 8,
}  # fmt: skip
NEAR_HOMES = ("residence", "school", "sport", "shopping")
CELL = 30 / 3600
"""Degrees: the grid of WorldPop's 1 km rasters."""
NO_DATA = -9999.0


@dataclass(frozen=True)
class PopulationGrid:
    """People per cell, in rows from the north, on WGS 84."""

    counts: Floats
    west: float
    north: float

    @property
    def raster(self) -> Raster:
        counts = np.where(self.counts == NO_DATA, np.nan, self.counts)
        return Raster.in_degrees(
            counts, west=self.west, north=self.north, cell_width=CELL, cell_height=CELL
        )

    @property
    def transform(self) -> tuple[float, float, float, float, float, float]:
        """GDAL's geotransform."""
        return (self.west, CELL, 0.0, self.north, 0.0, -CELL)


@dataclass(frozen=True)
class Places:
    poi: Floats
    poi_category: Texts
    bus_stops: Floats
    bus_street: Ints
    """The street that each stop is on; a street's stops are in order."""
    parking: Floats
    tracts: Geometries
    population: Ints
    jobs: Ints
    parcels: Geometries
    land_use: Texts
    grid: PopulationGrid


def make_places(
    rng: np.random.Generator, terrain: Terrain, streets: Streets, stations: int
) -> Places:
    usable = ~streets.bridge & (streets.street >= 0)
    frontage = streets.middles[usable]
    homes, jobs = terrain.residents(frontage), terrain.jobs(frontage)

    def patchy(strength: float) -> Floats:
        # Each kind of place has its own small patches, or no model could tell them apart.
        return np.exp(strength * Patches.random(rng, 800).at(frontage))

    def draw(count: int, weight: Floats) -> Floats:
        xy = scatter(rng, rng.choice(frontage, count, p=weight / weight.sum()), 15, 120)
        return xy[terrain.is_land(xy)]

    poi = [
        draw(each * stations, np.sqrt(homes if kind in NEAR_HOMES else jobs) * patchy(0.6))
        for kind, each in POI_PER_STATION.items()
    ]
    on_main_road = np.isin(streets.highway[usable], MAIN_ROADS)
    served = on_main_road & (
        rng.random(len(frontage)) < 0.42 * patchy(0.55) * (homes / 15e3) ** 0.4
    )
    street = streets.street[usable]
    served &= np.bincount(street, weights=served)[street] > 1  # a bus route needs two stops

    tracts = _cells(terrain, draw(4 * stations, np.sqrt(homes)))
    centres, km2 = _inner_points(tracts), shapely.area(tracts) / 1e6
    parcels = _cells(terrain, draw(8 * stations, np.ones(len(frontage))))
    return Places(
        poi=np.vstack(poi),
        poi_category=np.repeat(np.array(list(POI_PER_STATION), object), [len(p) for p in poi]),
        bus_stops=scatter(rng, frontage[served], 8, 15),
        bus_street=street[served],
        parking=draw(22 * stations, patchy(0.5)),
        tracts=tracts,
        population=np.rint(terrain.residents(centres) * km2).astype(np.int64),
        jobs=np.rint(terrain.jobs(centres) * km2).astype(np.int64),
        parcels=parcels,
        land_use=_land_use(rng, terrain, _inner_points(parcels)),
        grid=_population_grid(terrain),
    )


def _cells(terrain: Terrain, seeds: Floats) -> Geometries:
    """The land, shared out among the seeds."""
    land = terrain.boundary.difference(terrain.river)
    diagram = shapely.voronoi_polygons(shapely.multipoints(seeds), extend_to=land)
    cells: Geometries = shapely.get_parts(diagram)
    shapely.prepare(land)
    cut = ~shapely.contains(land, cells)
    cells[cut] = shapely.intersection(cells[cut], land)
    return cells


def _inner_points(polygons: Geometries) -> Floats:
    xy: Floats = shapely.get_coordinates(shapely.point_on_surface(polygons))
    return xy


def _land_use(rng: np.random.Generator, terrain: Terrain, xy: Floats) -> Texts:
    remoteness, work = terrain.remoteness(xy), terrain.workplaces.at(xy)
    appeal = {
        "residential": 1.2 + 0.6 * terrain.homes.at(xy),
        "commercial": 1.8 + 0.7 * work - 4 * remoteness,
        "industrial": -1.0 + 0.9 * work + remoteness,
        "park": -0.3 - 0.6 * terrain.homes.at(xy),
        "farmland": 9 * (remoteness - 0.82),
    }
    scores = np.array(list(appeal.values())) + rng.gumbel(0, 0.4, (len(appeal), len(xy)))
    uses: Texts = np.array(list(appeal), dtype=object)[scores.argmax(axis=0)]
    return uses


def _population_grid(terrain: Terrain) -> PopulationGrid:
    """Each cell's count is the mean density at 3 × 3 points in it, times its area."""
    outline = PLANE.to_lonlat(shapely.get_coordinates(terrain.boundary)) / CELL
    (west, south), (east, north) = np.floor(outline.min(axis=0)), np.ceil(outline.max(axis=0))
    lon, lat = np.meshgrid(
        np.arange(3 * west, 3 * east) + 0.5, np.arange(3 * north, 3 * south, -1) - 0.5
    )
    lonlat = np.column_stack([lon.ravel(), lat.ravel()]) * CELL / 3
    xy = PLANE.to_metres(lonlat)
    km2 = (111.2 * CELL / 3) ** 2 * np.cos(np.radians(lonlat[:, 1]))
    shape = (int(north - south), 3, int(east - west), 3)
    counts = (terrain.residents(xy) * km2 * terrain.is_land(xy)).reshape(shape).sum(axis=(1, 3))
    return PopulationGrid(np.where(counts > 0, np.rint(counts), NO_DATA), west * CELL, north * CELL)
