"""Station areas."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from geopandas import GeoDataFrame

from ..arrays import Geometries
from ..layers.stations import stations_of, ways_in
from ..space import buffers
from ..space import walksheds as walking
from ..space.entrances import access_at
from ..space.streets import CLASS_FIELDS, TAG_FIELDS, Streets
from ..space.units import Units
from .arguments import Metres, checked
from .frames import LOG, Frame


@checked
def station_buffers(
    stations: GeoDataFrame, *, radius: Metres = 1000, boundary: GeoDataFrame | None = None
) -> GeoDataFrame:
    """A circle around each station, true on the ground, cut to the boundary."""
    return _drawn(
        Frame(stations, "stations"), partial(buffers.station_buffers, radius=radius), boundary
    )


@checked
def thiessen_units(
    stations: GeoDataFrame, *, radius: Metres = 2000, boundary: GeoDataFrame | None = None
) -> GeoDataFrame:
    """The land within the radius that is nearer to each station than to any other."""
    return _drawn(
        Frame(stations, "stations"), partial(buffers.thiessen_units, radius=radius), boundary
    )


@checked
def walksheds(
    stations: GeoDataFrame,
    streets: GeoDataFrame,
    *,
    distance: Metres = 800,
    exclusive: bool = False,
    entrances: GeoDataFrame | None = None,
    barriers: GeoDataFrame | None = None,
    boundary: GeoDataFrame | None = None,
) -> GeoDataFrame:
    """The land within a walk of each station's entrances. ``exclusive`` areas do not overlap."""
    layer = Frame(stations, "stations")
    walk = walker(layer, streets, entrances, barriers)
    return _drawn(layer, partial(walk, distance=distance, exclusive=exclusive), boundary)


def walker(
    layer: Frame,
    streets: GeoDataFrame,
    entrances: GeoDataFrame | None = None,
    barriers: GeoDataFrame | None = None,
) -> Callable[..., Units]:
    lines = Frame(streets, "streets")
    tags = {field: lines.texts(field) for field in (*CLASS_FIELDS, *TAG_FIELDS) if lines.has(field)}
    walk = partial(
        walking.walksheds,
        streets=Streets.of(lines.geometries, tags, progress=LOG),
        barriers=shapes_of(barriers, "barriers"),
    )
    if entrances is None:
        return walk
    access = ways_in(layer, Frame(entrances, "entrances"), None, None)
    return lambda stations, **sizes: walk(
        stations, access=access_at(stations.lonlat, access, layer.lonlat), **sizes
    )


def shapes_of(frame: GeoDataFrame | None, name: str) -> Geometries | None:
    return None if frame is None else Frame(frame, name).geometries


def _drawn(layer: Frame, draw: Callable[..., Units], boundary: GeoDataFrame | None) -> GeoDataFrame:
    units = draw(stations_of(layer), boundary=shapes_of(boundary, "boundary"), progress=LOG)
    return layer.with_columns(units.columns(), shapes=units.shapes)
