"""Which station each entrance belongs to, and the points at which a station can be entered."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints, Texts
from ..errors import InputError
from ..i18n import tr
from ..progress import SILENT, Progress
from .ground import geocentric
from .places import nearest_of

REACH = 500.0
"""Metres within which an entrance without a station id belongs to the nearest station."""


@dataclass(frozen=True)
class AccessPoints:
    """Entrances, and the stations' own points where they have none."""

    lonlat: Floats
    station: Ints
    """The row of each point's station."""


def first_at_same_spot(lonlat: Floats) -> Ints:
    """For each row, the first row with the same coordinates. A NaN row stands alone."""
    first: dict[tuple[float, ...], int] = {}
    spots = map(tuple, lonlat.tolist())
    return np.array([first.setdefault(spot, row) for row, spot in enumerate(spots)], np.int64)


def assign_entrances(
    stations: Floats,
    entrances: Floats,
    *,
    station_ids: Texts | None = None,
    parent_ids: Texts | None = None,
    progress: Progress = SILENT,
) -> Ints:
    """The row of each entrance's station, or -1. Positions are (n, 2) degrees, NaN for none.

    An entrance with a parent id belongs to the nearest station with that id, at any distance.
    The others belong to the nearest station within `REACH`. Among rows at one spot it is the first.
    """
    owners = np.full(len(entrances), -1, dtype=np.int64)
    station_xyz, entrance_xyz = geocentric(stations), geocentric(entrances)
    placed = np.isfinite(station_xyz).all(axis=1)
    by_distance = np.isfinite(entrance_xyz).all(axis=1)
    if station_ids is not None and parent_ids is not None:
        rows_with_id = defaultdict(list)
        for row in np.flatnonzero(placed):
            rows_with_id[_id_text(station_ids[row])].append(row)
        for entrance in np.flatnonzero(by_distance):
            if parent := _id_text(parent_ids[entrance]):
                by_distance[entrance] = False
                if rows := rows_with_id.get(parent):
                    distances = np.linalg.norm(station_xyz[rows] - entrance_xyz[entrance], axis=1)
                    owners[entrance] = rows[distances.argmin()]
    spots = np.unique(first_at_same_spot(stations)[placed])
    if len(spots):
        apart, nearest = nearest_of(station_xyz[spots], entrance_xyz[by_distance])
        owners[by_distance] = np.where(apart < REACH, spots[nearest], -1)

    if len(entrances) and (owners < 0).all():
        raise InputError(
            tr(
                "No entrance belongs to a station, by id or by lying within {reach:g} m. Check "
                "that both layers cover the same city, with the right CRS, datum and id fields.",
                reach=REACH,
            )
        )
    if strays := int((owners < 0).sum()):
        progress.warn(
            tr(
                "{count} of {total} entrances were left out: they have no position, an unknown "
                "station id, or no station within {reach:g} m.",
                count=strays,
                total=len(entrances),
                reach=REACH,
            )
        )
    return owners


def access_points(
    stations: Floats,
    entrances: Floats | None = None,
    *,
    station_ids: Texts | None = None,
    parent_ids: Texts | None = None,
    progress: Progress = SILENT,
) -> AccessPoints:
    """Every way into every station that has a position, ordered by station.

    Rows at one spot each get all of that spot's entrances.
    """
    placed = np.flatnonzero(np.isfinite(stations).all(axis=1))
    if entrances is None:
        return AccessPoints(stations[placed], placed)
    owners = assign_entrances(
        stations, entrances, station_ids=station_ids, parent_ids=parent_ids, progress=progress
    )
    spot = first_at_same_spot(stations)
    at_spot = defaultdict(list)
    for entrance in np.flatnonzero(owners >= 0):
        at_spot[spot[owners[entrance]]].append(entrances[entrance])
    if bare := sum(spot[row] not in at_spot for row in placed):
        progress.info(
            tr(
                "{count} of {total} stations have no entrance, and use their own point.",
                count=bare,
                total=len(placed),
            )
        )
    return _listed([at_spot.get(spot[row], [stations[row]]) for row in placed], placed)


def access_at(stations: Floats, known: AccessPoints, known_stations: Floats) -> AccessPoints:
    """The ways into other stations: those known at the same spot, or else their own points."""
    spots = first_at_same_spot(np.concatenate([known_stations, stations]))[len(known_stations) :]
    at_spot = defaultdict(list)
    for point, row in zip(known.lonlat, known.station.tolist(), strict=True):
        at_spot[row].append(point)
    placed = np.flatnonzero(np.isfinite(stations).all(axis=1))
    return _listed([at_spot.get(spots[row], [stations[row]]) for row in placed], placed)


def _listed(ways_in: list[list[Floats]], rows: Ints) -> AccessPoints:
    return AccessPoints(
        np.array([point for points in ways_in for point in points]).reshape(-1, 2),
        np.repeat(rows, [len(points) for points in ways_in]),
    )


def _id_text(value: object) -> str:
    """One layer may store as 12.0 the id that another stores as "12"."""
    if isinstance(value, float):
        return "" if np.isnan(value) else str(value).removesuffix(".0")
    return "" if value is None else str(value).strip()


def report_bare(exits: Ints, progress: Progress) -> None:
    if bare := int((exits == 0).sum()):
        progress.warn(
            tr("{count} stations have no mapped entrance; their n_exits is 0.", count=bare)
        )
