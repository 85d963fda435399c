"""Thiessen units and their variables in a synthetic city, beside the stock QGIS steps.

Arguments: the numbers of stations, POIs and roads.
"""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path

from .contest import best, column, ratios, serve, step

POI_KINDS = ("restaurant", "company", "hotel", "school")
ROAD_KINDS = ("primary", "secondary", "branch")
CRS = "EPSG:32650"
CENTRE = (450_000, 4_420_000)


def write_city(folder: Path, stations: int, pois: int, roads: int) -> None:
    """Inputs that suit the stock steps: one GeoPackage in metres, with spatial indexes."""
    import geopandas
    import numpy as np
    import shapely
    from osgeo import gdal, osr

    random = np.random.default_rng(stations + pois + roads)
    spread = 600 * stations**0.5

    def scatter(count: int) -> np.ndarray[tuple[int, ...], np.dtype[np.float64]]:
        return random.normal(CENTRE, spread, (count, 2))

    def save(name: str, shapes: object, **fields: object) -> None:
        layer = geopandas.GeoDataFrame(fields, geometry=shapes, crs=CRS)
        layer.to_file(folder / "city.gpkg", layer=name)

    save("stations", shapely.points(scatter(stations)), station=np.arange(stations))
    save("pois", shapely.points(scatter(pois)), kind=random.choice(POI_KINDS, pois))
    save("stops", shapely.points(scatter(pois // 50)))
    save("centre", shapely.points([CENTRE]))
    steps = random.normal(0, 45, (roads, 1, 2)) + random.normal(0, 15, (roads, 6, 2))
    lines = shapely.linestrings(scatter(roads)[:, None] + steps.cumsum(axis=1))
    save("roads", lines, kind=random.choice(ROAD_KINDS, roads, p=[0.1, 0.3, 0.6]))
    size = int(spread / 100)
    raster = gdal.GetDriverByName("GTiff").Create(
        str(folder / "people.tif"), size, size, 1, gdal.GDT_Float32
    )
    raster.SetGeoTransform((CENTRE[0] - 500 * size, 1000, 0, CENTRE[1] + 500 * size, 0, -1000))
    raster.SetProjection(osr.GetUserInputAsWKT(CRS))
    raster.GetRasterBand(1).WriteArray(random.gamma(2, 5000, (size, size)))


def _layer(folder: Path, name: str, kind: str = "") -> str:
    return f"{folder / 'city.gpkg'}|layername={name}" + (kind and f"|subset=kind = '{kind}'")


def stationlens(folder: Path) -> dict[str, list[float]]:
    units = step(
        "stationlens:builtenvironment",
        INPUT=step("stationlens:thiessenunits", INPUT=_layer(folder, "stations")),
        POPULATION_RASTER=str(folder / "people.tif"),
        POIS=_layer(folder, "pois"),
        POI_CATEGORY="kind",
        ROADS=_layer(folder, "roads"),
        ROAD_CATEGORY="kind",
        BUS_STOPS=_layer(folder, "stops"),
        CBD=_layer(folder, "centre"),
    )
    return {name: column(units, name, "station") for name in ("poi_count", "road_km", "pop_total")}


def stock(folder: Path) -> dict[str, list[float]]:
    """Counts, lengths and distances only: densities, shares and the mix would take more steps."""
    stations = _layer(folder, "stations")
    units = step(
        "native:intersection",
        INPUT=step("native:buffer", INPUT=stations, DISTANCE=2000, SEGMENTS=16),
        OVERLAY=step("native:voronoipolygons", INPUT=stations, BUFFER=20),
        INPUT_FIELDS=["station"],
        OVERLAY_FIELDS=["station"],
    )
    units = step("native:extractbyexpression", INPUT=units, EXPRESSION="station = station_2")
    count, length = "native:countpointsinpolygon", "native:sumlinelengths"
    for kind in POI_KINDS:
        units = step(count, POLYGONS=units, POINTS=_layer(folder, "pois", kind), FIELD=kind)
    units = step(count, POLYGONS=units, POINTS=_layer(folder, "stops"), FIELD="stops")
    for kind in ROAD_KINDS:
        lines = _layer(folder, "roads", kind)
        units = step(length, POLYGONS=units, LINES=lines, LEN_FIELD=kind, COUNT_FIELD=f"n_{kind}")
    raster = str(folder / "people.tif")
    units = step("native:zonalstatisticsfb", INPUT=units, INPUT_RASTER=raster, STATISTICS=[1])
    for targets in ("stops", "centre"):
        step("native:joinbynearest", INPUT=stations, INPUT_2=_layer(folder, targets))

    def total(fields: tuple[str, ...], unit: float = 1) -> list[float]:
        columns = [column(units, field, "station") for field in fields]
        return [sum(row) / unit for row in zip(*columns, strict=True)]

    return {
        "poi_count": total(POI_KINDS),
        "road_km": total(ROAD_KINDS, 1000),
        "pop_total": total(("_sum",)),
    }


JOBS = {"stock": stock, "stationlens": stationlens}


def main(stations: int = 300, pois: int = 500_000, roads: int = 100_000) -> None:
    import numpy as np

    print(f"{stations:,} stations, {pois:,} POIs, {roads:,} roads", flush=True)
    with tempfile.TemporaryDirectory() as name:
        write_city(Path(name), stations, pois, roads)
        theirs, ours = best("built_environment", [*JOBS], Path(name), 6 if pois < 100_000 else 3)
    print(ratios(theirs, ours))
    for field in ("poi_count", "road_km", "pop_total"):
        apart = np.abs(np.subtract(theirs[field], ours[field])) / np.maximum(ours[field], 1)
        print(f"  {field}: the median unit differs by {np.median(apart):.2%}")


if __name__ == "__main__" and not serve(JOBS):
    main(*map(int, sys.argv[1:]))
