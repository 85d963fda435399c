"""A CSV file of synthetic places made into a GeoPackage, beside QGIS's own step for that.

Arguments: numbers of rows.
"""

from __future__ import annotations

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from .contest import best, ratios, serve, step


def write_places(folder: Path, rows: int) -> None:
    import numpy as np
    import pandas as pd

    rng = np.random.default_rng(rows)
    places = {
        "name": [f"Place {number}" for number in range(rows)],
        "category": rng.choice(["shop", "school", "office", "clinic"], rows),
        "visitors": rng.integers(0, 5000, rows),
        "lon": rng.normal(121.47, 0.1, rows).round(6),
        "lat": rng.normal(31.23, 0.1, rows).round(6),
    }
    pd.DataFrame(places).to_csv(folder / "places.csv", index=False)


def _extent(path: str) -> Iterator[float]:
    from qgis.core import QgsVectorLayer

    layer = QgsVectorLayer(path)
    box = layer.extent()
    yield from (layer.featureCount(), round(box.xMinimum(), 3), round(box.yMaximum(), 3))


def _import(algorithm: str, folder: Path, **parameters: str) -> dict[str, Iterator[float]]:
    output = Path(tempfile.mkdtemp(dir=folder), "places.gpkg")
    return {"found": _extent(step(algorithm, OUTPUT=str(output), **parameters))}


def ours(folder: Path) -> dict[str, Iterator[float]]:
    """Its first run also loads pyarrow, which loads pandas."""
    return _import("stationlens:importtable", folder, TABLE=str(folder / "places.csv"))


def stock_qgis(folder: Path) -> dict[str, Iterator[float]]:
    """It keeps every column as text, and adds no style."""
    columns = {"XFIELD": "lon", "YFIELD": "lat", "TARGET_CRS": "EPSG:4326"}
    table = str(folder / "places.csv")
    return _import("native:createpointslayerfromtable", folder, INPUT=table, **columns)


JOBS = {job.__name__: job for job in (ours, stock_qgis)}


def main() -> None:
    for rows in map(int, sys.argv[1:] or ["5000", "50000", "500000"]):
        with tempfile.TemporaryDirectory() as name:
            write_places(Path(name), rows)
            own, peer = best("importing", [*JOBS], Path(name))
        print(f"{rows:,} rows: {ratios(peer, own)}; same points: {own['found'] == peer['found']}")


if __name__ == "__main__" and not serve(JOBS):
    main()
