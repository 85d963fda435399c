"""Stations, entrances, bus stops and lines from a GTFS feed."""

from __future__ import annotations

import datetime
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import shapely

from ..arrays import Column, Floats, Geometries, Ints
from ..errors import InputError
from ..i18n import listing, tr
from ..progress import SILENT, Progress
from ..space.entrances import report_bare
from ..stations.merging import CLOSE, close_pairs, merge_stations
from ..stations.names import without_platform
from .feed import Table, open_feed
from .timetable import Timetable, read_timetable

STATION_MODES = ("metro", "tram", "rail")
_NUMBERED = re.compile(r"(?:_\d+){1,9}$")


@dataclass(frozen=True)
class Features:
    """Geometries on WGS 84, with their fields."""

    geometries: Geometries
    columns: list[Column]


@dataclass(frozen=True)
class Network:
    day: datetime.date
    stations: Features
    entrances: Features
    bus_stops: Features
    lines: Features


def import_gtfs(
    path: Path,
    *,
    day: datetime.date | None = None,
    modes: Collection[str] = STATION_MODES,
    distance: float = 400.0,
    encoding: str = "UTF-8",
    progress: Progress = SILENT,
) -> Network:
    """Read a feed, counting lines and departures on one service day.

    A station is the parent of platforms that one of `modes` serves. Platforms with no parent are
    merged by name within `distance`. A departure is a call at which riders may board, other than
    the last of its trip. Places that are served only on other days are kept, with 0 departures.
    """
    feed = open_feed(path, encoding)
    stops = feed.table(
        "stops.txt",
        ["stop_id", "stop_name", "stop_lat", "stop_lon"],
        ["location_type", "parent_station"],
    ).keyed("stop_id", progress=progress)
    timetable = read_timetable(feed, pd.Index(stops.rows.stop_id), day, progress.part(0, 0.9))
    kind = stops.choice("location_type", "", "0", "1", "2", "3", "4").to_numpy()
    lonlat = stop_positions(stops)
    calls = timetable.calls
    mode = timetable.lines["mode"].to_numpy()[calls.line]
    rail, bus = calls[np.isin(mode, list(modes))], calls[mode == "bus"]
    if rail.empty and bus.empty:
        raise InputError(
            tr(
                "The feed has neither buses nor the chosen modes. It has: {modes}.",
                modes=listing(sorted(set(mode))),
            )
        )

    parent = _parents(stops, kind, progress)
    station_of_stop, heads, places, names = _stations(stops, lonlat, parent, rail.stop, distance)
    entrance = np.flatnonzero((kind == "2") & (station_of_stop[parent] >= 0))
    owner = station_of_stop[parent[entrance]]
    ids, stop_names = (stops.rows[name].to_numpy(dtype=object) for name in ("stop_id", "stop_name"))
    bus_stops, bus_stop_of_call = np.unique(bus.stop, return_inverse=True)
    network = Network(
        day=timetable.day,
        stations=Features(
            _points(places),
            [
                Column("stop_id", ids[heads]),
                Column("name", np.array(names, dtype=object)),
                Column("n_exits", np.bincount(owner, minlength=len(heads))),
                *_service(timetable, rail, station_of_stop[rail.stop], len(heads)),
            ],
        ),
        entrances=Features(
            _points(lonlat[entrance]),
            [
                Column("stop_id", ids[entrance]),
                Column("name", stop_names[entrance]),
                Column("parent_station", ids[heads][owner]),
            ],
        ),
        bus_stops=Features(
            _points(lonlat[bus_stops]),
            [
                Column("stop_id", ids[bus_stops]),
                Column("name", stop_names[bus_stops]),
                *_service(timetable, bus, bus_stop_of_call, len(bus_stops)),
            ],
        ),
        lines=_lines(timetable, rail, station_of_stop, places),
    )
    unused = np.isin(kind, ["", "0", "1", "2"]) & (station_of_stop[:-1] < 0)
    unused[np.append(entrance, bus_stops)] = False
    _summarise(network, int(unused.sum()), progress)
    return network


def stop_positions(stops: Table) -> Floats:
    placed = ((stops.rows.stop_lon != "") | (stops.rows.stop_lat != "")).to_numpy()
    lonlat, table = np.full((len(placed), 2), np.nan), stops.where(placed)
    lon, lat = table.numbers("stop_lon", -180, 180), table.numbers("stop_lat", -90, 90)
    lonlat[placed] = np.column_stack([lon, lat])
    # Feeds write 0, 0 for a place that nobody has surveyed.
    lonlat[(lonlat == 0).all(axis=1)] = np.nan
    return lonlat


def _points(lonlat: Floats) -> Geometries:
    return np.where(np.isnan(lonlat).any(axis=1), np.array(None), shapely.points(lonlat))


def _parents(stops: Table, kind: pd.Series, progress: Progress) -> Ints:
    """The row of each stop's parent station, or -1. A station is its own parent."""
    parent: Ints = pd.Index(stops.rows.stop_id).get_indexer(stops.rows.parent_station)
    if orphans := int(((parent < 0) & (stops.rows.parent_station != "")).sum()):
        progress.warn(
            tr(
                "{count} stops name a parent_station that is not in stops.txt, and are treated "
                "as having none.",
                count=orphans,
            )
        )
    parent = np.where(kind == "1", np.arange(len(parent)), parent)
    # A boarding area's parent is a platform, whose own is the station.
    above = np.append(parent, -1)[parent]
    return np.where(above >= 0, above, parent)


def _stations(
    stops: Table, lonlat: Floats, parent: Ints, served: pd.Series, distance: float
) -> tuple[Ints, Ints, Floats, list[str]]:
    """The station of each stop (then a last -1); and each station's first row, place and name."""
    platforms = np.unique(served)
    housed, loose = platforms[parent[platforms] >= 0], platforms[parent[platforms] < 0]
    parents, parent_of_housed = np.unique(parent[housed], return_inverse=True)
    heads = np.append(parents, loose)
    places, names = lonlat[heads], stops.rows.stop_name.to_numpy(dtype=object)[heads]
    for index in np.flatnonzero(np.isnan(lonlat[parents, 0])):
        places[index] = lonlat[housed[parent_of_housed == index][0]]
    names[len(parents) :] = [
        without_platform(_NUMBERED.sub("", name)) for name in names[len(parents) :]
    ]
    # A platform without a parent joins the parent station of its name, or else its namesakes.
    ids = np.array([*map(str, parents), *[None] * len(loose)], dtype=object)
    merged = merge_stations(places, ids=ids, names=names, distance=distance)
    first = np.array([rows[0] for rows in merged.rows], np.int64)

    station = np.full(len(parent) + 1, -1)
    station[housed] = merged.station_of_row[parent_of_housed]
    station[heads] = merged.station_of_row
    places = np.where((first < len(parents))[:, None], places[first], merged.lonlat)
    return station, heads[first], places, list(names[first])


def _service(timetable: Timetable, calls: pd.DataFrame, place: Ints, count: int) -> list[Column]:
    today = calls.assign(place=place)[calls.visits > 0].drop_duplicates(["place", "line"])
    names = timetable.lines["name"].to_numpy()[today.line]
    lines: list[list[str]] = [[] for _ in range(count)]
    for at, name in zip(today.place, names, strict=True):
        lines[at].append(name)
    departures = np.bincount(place, calls.departures, count).astype(np.int64)
    return [
        Column("n_lines", np.bincount(today.place, minlength=count)),
        Column("lines", np.array([", ".join(sorted(each)) for each in lines], dtype=object)),
        Column("departures", departures, tr("per day")),
    ]


def _lines(timetable: Timetable, calls: pd.DataFrame, station: Ints, places: Floats) -> Features:
    """Each line that runs on the day, drawn straight from station to station."""
    hops = calls[(calls.next >= 0) & (calls.visits > 0)]
    numbers, tracks = [], []
    for number, own in hops.groupby("line"):
        ends = places[np.unique(np.sort(station[own[["stop", "next"]].to_numpy()]), axis=0)]
        ends = ends[np.isfinite(ends).all(axis=(1, 2))]
        track = shapely.line_merge(shapely.MultiLineString(list(ends)))
        numbers.append(number)
        tracks.append(shapely.MultiLineString(list(shapely.get_parts(track))))
    lines = timetable.lines.iloc[numbers]
    return Features(
        np.array(tracks, dtype=object),
        [Column(name, lines[name].to_numpy(dtype=object)) for name in ("name", "mode", "colour")],
    )


def _summarise(network: Network, unused: int, progress: Progress) -> None:
    stations = {column.name: column.values for column in network.stations.columns}
    progress.info(
        tr(
            "{stations} stations, {entrances} entrances and {bus_stops} bus stops. Lines and "
            "departures are those of {day}. Left out, as no bus or chosen mode calls there: "
            "{unused} stops, stations and entrances.",
            stations=len(stations["name"]),
            entrances=len(network.entrances.geometries),
            bus_stops=len(network.bus_stops.geometries),
            day=network.day,
            unused=unused,
        )
    )
    for found in (network.stations, network.entrances, network.bus_stops):
        if len(lost := found.columns[0].values[shapely.is_missing(found.geometries)]):
            progress.warn(tr("These stops have no position: {ids}.", ids=listing(lost)))
    if not len(stations["name"]):
        progress.warn(tr("The feed has no route of the chosen modes, so there are no stations."))
    if len(closed := stations["name"][stations["n_lines"] == 0]):
        progress.warn(
            tr("These stations have no service that day: {names}.", names=listing(closed))
        )
    if pairs := close_pairs(network.stations.geometries, stations["name"]):
        progress.info(
            tr(
                "These stations lie within {distance:g} m of each other: {pairs}. If two are one "
                "interchange, give them one name and run Merge stations.",
                distance=CLOSE,
                pairs=listing(pairs),
            )
        )
    report_bare(stations["n_exits"], progress)
