"""Walksheds in synthetic cities and a real one, beside QGIS's service areas and an earlier version.

See ``--help``.
"""

from __future__ import annotations

import argparse
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from .contest import column, serve, step, timed


def write_grid(path: Path, side: int = 501, stations: int = 400) -> None:
    """A synthetic grid of 80 m blocks, with one feature for each of its 501,000 segments."""
    import geopandas
    import numpy as np
    import shapely

    random = np.random.default_rng(side)
    corners = 80.0 * np.indices((side, side)).transpose(1, 2, 0) + np.array([430_000, 4_400_000])
    corners += random.normal(0, 8, corners.shape)
    across = np.stack([corners[:-1], corners[1:]], axis=2).reshape(-1, 2, 2)
    down = np.stack([corners[:, :-1], corners[:, 1:]], axis=2).reshape(-1, 2, 2)
    layers = {
        "roads": shapely.linestrings(np.concatenate([across, down])),
        "stations": shapely.points(random.uniform(corners[0, 0], corners[-1, -1], (stations, 2))),
    }
    for name, shapes in layers.items():
        geopandas.GeoDataFrame(geometry=shapes, crs=32650).to_file(path, layer=name)


def copy_in_metres(city: str, path: Path) -> None:
    """With no project, QGIS would take the distance in degrees, and walk the whole city."""
    import geopandas

    for name in ("stations", "roads"):
        layer = geopandas.read_file(city, layer=name)
        layer.to_crs(layer.estimate_utm_crs()).to_file(path, layer=name)


def _layer(folder: Path, name: str) -> str:
    return f"{folder / 'city.gpkg'}|layername={name}"


def stationlens(folder: Path, exclusive: bool = False) -> dict[str, list[float]]:
    stations, roads = _layer(folder, "stations"), _layer(folder, "roads")
    sheds = step("stationlens:walksheds", INPUT=stations, NETWORK=roads, EXCLUSIVE=exclusive)
    return {"area_km2": column(sheds, "area_km2", "fid")}


def split(folder: Path) -> dict[str, list[float]]:
    return stationlens(folder, exclusive=True)


def service_areas(folder: Path) -> dict[str, list[float]]:
    """The streets within reach only: turning them into areas would take more steps."""
    lines = step(
        "native:serviceareafromlayer",
        "OUTPUT_LINES",
        INPUT=_layer(folder, "roads"),
        START_POINTS=_layer(folder, "stations"),
        STRATEGY=0,
        TRAVEL_COST2=800,
    )
    return {"features": [lines.featureCount()]}


JOBS = {"qgis": service_areas, "stationlens": stationlens, "split": split}


def write_example(path: Path, stations: int) -> None:
    import geopandas

    from ..core.example.city import example_city

    layers = example_city(stations=stations).layers
    for name, source in (("stations", "stations"), ("roads", "streets")):
        geopandas.GeoSeries(layers[source].geometries, crs=4326).to_file(path, layer=name)


def _least(job: str, folder: Path, checkout: str = "") -> float:
    """CPU seconds of a first run after QGIS starts, once the code has been compiled."""
    return float(min(timed("walksheds", job, folder, checkout=checkout)["cpu"] for _ in range(2)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("city", nargs="?", help="a GeoPackage with the layers stations and roads")
    parser.add_argument("--earlier", default="", help="a checkout of an earlier version")
    parser.add_argument("--qgis", action="store_true", help="time QGIS's service areas in the city")
    parser.add_argument("--stations", type=int, nargs="*", default=[300, 3000])
    options = parser.parse_args()
    inputs: dict[str, Callable[[Path], None]] = {
        f"example city, {count:,} stations": partial(write_example, stations=count)
        for count in options.stations
    }
    inputs["400 stations, 501,000 synthetic street segments"] = write_grid
    if options.city:
        inputs[options.city] = partial(copy_in_metres, options.city)
    for title, write in inputs.items():
        print(title, flush=True)
        with tempfile.TemporaryDirectory() as name:
            write((folder := Path(name)) / "city.gpkg")
            cpu = {job: _least(job, folder) for job in ("stationlens", "split")}
            if options.earlier:
                for job, seconds in cpu.items():
                    before = _least(job, folder, options.earlier)
                    print(f"  {job}: {before / seconds:.1f}x the earlier version's speed")
            if options.qgis and title == options.city:
                theirs = timed("walksheds", "qgis", folder)["cpu"]
                print(f"  {theirs / cpu['stationlens']:.1f}x the speed of QGIS's service areas")


if __name__ == "__main__" and not serve(JOBS):
    main()
