"""A layer as stations, as their entrances, or as their areas."""

from __future__ import annotations

from ..errors import InputError
from ..i18n import tr
from ..space.entrances import AccessPoints, access_points
from ..space.units import Stations, Units
from .layer import MapLayer


def stations_of(layer: MapLayer) -> Stations:
    return Stations.at(layer.lonlat, names=list(layer.names), progress=layer.progress)


def ways_in(
    stations: MapLayer, entrances: MapLayer | None, station_id: str | None, parent_id: str | None
) -> AccessPoints:
    """Each station's entrances, matched by the two id fields if they are chosen."""
    if (station_id is None) != (parent_id is None):
        raise InputError(tr("To match entrances by id, choose an id field in both layers."))
    return access_points(
        stations.lonlat,
        entrances.lonlat if entrances else None,
        station_ids=stations.texts(station_id) if station_id else None,
        parent_ids=entrances.texts(parent_id) if entrances and parent_id else None,
        progress=stations.progress,
    )


def units_of(layer: MapLayer) -> Units:
    names = list(layer.names)
    return Units.of(layer.geometries, lonlat=layer.lonlat, names=names, progress=layer.progress)
