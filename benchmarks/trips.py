"""Bike trips in a synthetic Beijing, beside a tuned geopandas script and the stock QGIS steps.

Arguments: the number of trips, and ``stock`` to time the stock steps too, which takes minutes.
Stock QGIS knows neither geohashes nor GCJ-02, so it gets the same trips as WGS 84 coordinates.
"""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path
from typing import Any

import geopandas
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import scipy.spatial  # noqa: F401 (no contestant's time includes loading its libraries)

from ..core.arrays import Floats
from ..core.space import geohash
from ..core.space.datum import convert
from ..core.space.ground import Plane
from .contest import best, column, ratios, serve, step

STATIONS = 288
CENTRE = np.array([[116.39, 39.91]])
# True to scale at the city, so that the peers' distances are ground distances too.
CRS = "+proj=tmerc +lon_0=116.39 +lat_0=39.91 +datum=WGS84"
FIELDS = ("access_weekday", "egress_weekday", "access_weekend", "egress_weekend")
DAYS = (5, 2)


def write_city(folder: Path, trips: int) -> None:
    """A week in the Mobike Cup's columns. A third of the trips touch a station."""
    random, plane = np.random.default_rng(trips), Plane.around(CENTRE)
    grid = np.stack(np.meshgrid(range(-9, 9), range(-8, 8)), axis=-1).reshape(-1, 2)
    stations = 1800.0 * grid + random.uniform(-350, 350, (STATIONS, 2))
    entrances = stations.repeat(4, axis=0) + random.uniform(-100, 100, (4 * STATIONS, 2))
    for name, points in (("stations", stations), ("entrances", entrances)):
        shapes = geopandas.points_from_xy(*plane.to_lonlat(points).T, crs=4326)
        number = np.arange(len(points)) * STATIONS // len(points)
        geopandas.GeoDataFrame({"n": number}, geometry=shapes).to_file(folder / f"{name}.gpkg")

    at_station = entrances[random.integers(0, len(entrances), trips)]
    first = np.where(
        random.random((trips, 1)) < 1 / 3,
        at_station + random.normal(0, 50, (trips, 2)),
        random.normal(0, 9000, (trips, 2)),
    )
    ends = np.stack([first, first + random.normal(0, 600, (trips, 2))])
    ends[:, ::2] = ends[::-1, ::2].copy()
    seconds = np.datetime64("2017-05-10") + random.integers(0, 7 * 86_400, trips).astype("m8[s]")
    common = {
        "orderid": np.arange(trips),
        "userid": random.integers(0, 1_700_000, trips),
        "bikeid": random.integers(0, 480_000, trips),
        "biketype": random.integers(1, 3, trips),
        "starttime": seconds,
    }
    start, end = (plane.to_lonlat(side).round(6) for side in ends)
    cells = [geohash.encode(convert(side, "wgs84", "gcj02")) for side in (start, end)]
    for name, columns in (
        ("geohash", {"start": cells[0], "end": cells[1]}),
        ("lonlat", {"x0": start[:, 0], "y0": start[:, 1], "x1": end[:, 0], "y1": end[:, 1]}),
    ):
        options = pyarrow.csv.WriteOptions(quoting_style="none")
        pyarrow.csv.write_csv(pa.table(common | columns), folder / f"{name}.csv", options)


def _ours(folder: Path, file: str, **columns: Any) -> dict[str, list[float]]:
    layer = step(
        "stationlens:biketrips",
        INPUT=str(folder / "stations.gpkg"),
        ENTRANCES=str(folder / "entrances.gpkg"),
        TRIPS=str(folder / file),
        START_TIME="starttime",
        **columns,
    )
    return {field: column(layer, field, "n") for field in FIELDS}


def ours_geohash(folder: Path) -> dict[str, list[float]]:
    return _ours(folder, "geohash.csv", ORIGIN="start", DESTINATION="end", DATUM=1)


def ours_lonlat(folder: Path) -> dict[str, list[float]]:
    return _ours(folder, "lonlat.csv", ORIGIN="x0,y0", DESTINATION="x1,y1")


def script_geohash(folder: Path) -> dict[str, list[float]]:
    """Reads on all cores, and decodes, converts and joins each distinct geohash once."""
    trips = pd.read_csv(
        folder / "geohash.csv", engine="pyarrow", usecols=["starttime", "start", "end"]
    )
    spot, cells = pd.factorize(pd.concat([trips["start"], trips["end"]]))
    lonlat = convert(geohash.decode(cells.tolist()), "gcj02", "wgs84")
    return _script(folder, trips["starttime"], lonlat, spot)


def script_lonlat(folder: Path) -> dict[str, list[float]]:
    columns = ["starttime", "x0", "y0", "x1", "y1"]
    trips = pd.read_csv(folder / "lonlat.csv", engine="pyarrow", usecols=columns)
    lonlat = np.concatenate([trips[["x0", "y0"]], trips[["x1", "y1"]]])
    return _script(folder, trips["starttime"], lonlat, slice(None))


def _script(folder: Path, times: pd.Series, lonlat: Floats, spot: slice) -> dict[str, list[float]]:
    from pyproj import Transformer

    xy = np.column_stack(Transformer.from_crs(4326, CRS, always_xy=True).transform(*lonlat.T))
    spots = geopandas.GeoDataFrame(geometry=geopandas.points_from_xy(*xy.T), crs=CRS)
    entrances = geopandas.read_file(folder / "entrances.gpkg").to_crs(CRS)
    near, entrance = entrances.sindex.nearest(spots.geometry, max_distance=150, return_all=False)
    station = np.full(len(spots), -1)
    station[near] = entrances["n"].to_numpy()[entrance]
    origin, destination = station[spot].reshape(2, -1)
    start, end = xy[spot].reshape(2, -1, 2)
    valid = (np.abs(end - start).sum(axis=1) <= 2000) & (origin != destination)
    weekend = (times.dt.dayofweek >= 5).to_numpy()
    counts = [
        np.bincount(side[valid & (weekend == is_weekend) & (side >= 0)], minlength=STATIONS) / days
        for is_weekend, days in enumerate(DAYS)
        for side in (destination, origin)
    ]
    return {field: values.tolist() for field, values in zip(FIELDS, counts, strict=True)}


def stock_qgis(folder: Path) -> dict[str, list[float]]:
    crs = f"PROJ:{CRS}"
    entrances = step("native:reprojectlayer", INPUT=str(folder / "entrances.gpkg"), TARGET_CRS=crs)
    manhattan = "abs(x1 - x0) * 111473 * cos(radians((y0 + y1) / 2)) + abs(y1 - y0) * 111033"
    trips = step(
        "native:extractbyexpression",
        INPUT=f"delimitedtext://{(folder / 'lonlat.csv').as_uri()}?geomType=none",
        EXPRESSION=f"{manhattan} <= 2000",
    )
    for end in "01":
        points = step(
            "native:createpointslayerfromtable",
            INPUT=trips,
            XFIELD=f"x{end}",
            YFIELD=f"y{end}",
            TARGET_CRS="EPSG:4326",
        )
        trips = step(
            "native:joinbynearest",
            INPUT=step("native:reprojectlayer", INPUT=points, TARGET_CRS=crs),
            INPUT_2=entrances,
            FIELDS_TO_COPY=["n"],
            PREFIX=f"s{end}_",
            MAX_DISTANCE=150,
        )
    trips = step(
        "native:extractbyexpression",
        INPUT=trips,
        EXPRESSION="coalesce(s0_n, -1) != coalesce(s1_n, -1)",
    )
    trips = step(
        "native:fieldcalculator",
        INPUT=trips,
        FIELD_NAME="weekend",
        FIELD_TYPE=1,
        FORMULA="day_of_week(starttime) IN (0, 6)",
    )
    counts = np.zeros((2, 2, STATIONS))
    for way, field in enumerate(("s1_n", "s0_n")):
        table = step(
            "qgis:statisticsbycategories", INPUT=trips, CATEGORIES_FIELD_NAME=[field, "weekend"]
        )
        for row in table.getFeatures():
            if isinstance(row[field], int):
                counts[row["weekend"], way, row[field]] = row["count"] / DAYS[row["weekend"]]
    return dict(zip(FIELDS, counts.reshape(4, -1).tolist(), strict=True))


JOBS = {
    job.__name__: job
    for job in (ours_geohash, script_geohash, ours_lonlat, script_lonlat, stock_qgis)
}


def main() -> None:
    trips = int(sys.argv[1]) if len(sys.argv) > 1 else 1_830_000
    peers = {"ours_geohash": ["script_geohash"], "ours_lonlat": ["script_lonlat"]}
    peers["ours_lonlat"] += ["stock_qgis"] if "stock" in sys.argv else []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_city(folder, trips)
        for job, rivals in peers.items():
            ours, *others = best("trips", [job, *rivals], folder, 2 if "stock" in sys.argv else 4)
            for rival, peer in zip(rivals, others, strict=True):
                counts, theirs = (np.array([run[f] for f in FIELDS]) for run in (ours, peer))
                apart = np.abs(counts - theirs).sum() / counts.sum()
                print(f"{rival}: {ratios(peer, ours)}; counts differ by {apart:.3%}")


if __name__ == "__main__" and not serve(JOBS):
    main()
