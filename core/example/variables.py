"""The example city's variables, measured by the same code that users run on it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import shapely

from ..arrays import Column, Floats
from ..measures.areas import AreaMeasure
from ..measures.distance import DistanceMeasure
from ..measures.lines import LineMeasure
from ..measures.measure import Measure
from ..measures.points import PointMeasure
from ..measures.presets import POI_PRESETS, ROAD_PRESETS
from ..measures.rasters import RasterMeasure
from ..measures.survey import Survey
from ..progress import Progress
from ..space.units import Units
from .places import Places
from .streets import Streets
from .terrain import PLANE, on_earth

CBD = shapely.points([[0.0, 0.0]])
VARIABLES = (
    "pop_density", "job_density", "poi_mix", "bus_density", "road_density", "parking_density",
    "cbd_km",
)  # fmt: skip


class Surveyor:
    """The city's layers, ready to be measured in any units."""

    def __init__(self, streets: Streets, places: Places) -> None:
        tracts, roads = on_earth(places.tracts), on_earth(shapely.linestrings(streets.ends))
        poi, kinds = PLANE.to_lonlat(places.poi), places.poi_category
        bus_stops = on_earth(shapely.points(places.bus_stops))
        parking = PointMeasure(PLANE.to_lonlat(places.parking), prefix="parking")
        cbd = DistanceMeasure(on_earth(CBD), prefix="cbd")
        self.general: list[Measure] = [
            AreaMeasure(tracts, prefix="pop", values=places.population.astype(float)),
            AreaMeasure(tracts, prefix="job", values=places.jobs.astype(float)),
            PointMeasure(poi, prefix="poi", categories=kinds),
            PointMeasure(bus_stops, prefix="bus"),
            LineMeasure(roads, prefix="road"),
            parking,
            cbd,
        ]
        self.shanghai: list[Measure] = [DistanceMeasure(bus_stops, prefix="bus"), parking, cbd]
        self.beijing: list[Measure] = [
            RasterMeasure(places.grid.raster, prefix="pop"),
            PointMeasure(poi, prefix="poi", categories=kinds, groups=POI_PRESETS["beijing"]),
            LineMeasure(
                roads, prefix="road", categories=streets.highway, groups=ROAD_PRESETS["beijing"]
            ),
            cbd,
        ]


def measure(
    measures: Sequence[Measure], units: Units, progress: Progress, *, over_land: bool = True
) -> dict[str, Column]:
    columns = Survey(measures, over_land).measure(units, progress.quiet())
    return {column.name: column for column in columns}


def values_of(columns: Iterable[Column]) -> dict[str, Floats]:
    return {column.name: column.values for column in columns}
