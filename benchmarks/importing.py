"""A CSV file of synthetic places made into a GeoPackage, beside QGIS's own step for that.

Arguments: numbers of rows.
"""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from .contest import serve, step, timed


def write_places(folder: Path, rows: int) -> None:
    rng = np.random.default_rng(rows)
    places = {
        "name": [f"Place {number}" for number in range(rows)],
        "category": rng.choice(["shop", "school", "office", "clinic"], rows),
        "visitors": rng.integers(0, 5000, rows),
        "lon": rng.normal(121.47, 0.1, rows).round(6),
        "lat": rng.normal(31.23, 0.1, rows).round(6),
    }
    pd.DataFrame(places).to_csv(folder / "places.csv", index=False)


def _extent(path: str) -> dict[str, list[float]]:
    from qgis.core import QgsVectorLayer

    layer = QgsVectorLayer(path)
    box = layer.extent()
    return {"found": [layer.featureCount(), round(box.xMinimum(), 3), round(box.yMaximum(), 3)]}


def ours(folder: Path) -> dict[str, list[float]]:
    table, output = str(folder / "places.csv"), str(folder / "ours.gpkg")
    return _extent(step("stationlens:importtable", TABLE=table, OUTPUT=output))


def stock_qgis(folder: Path) -> dict[str, list[float]]:
    """It keeps every column as text, and adds no style."""
    table, output = str(folder / "places.csv"), str(folder / "stock.gpkg")
    columns = {"XFIELD": "lon", "YFIELD": "lat", "TARGET_CRS": "EPSG:4326"}
    return _extent(step("native:createpointslayerfromtable", INPUT=table, OUTPUT=output, **columns))


JOBS = {job.__name__: job for job in (ours, stock_qgis)}


def main() -> None:
    for rows in map(int, sys.argv[1:] or ["5000", "50000", "500000"]):
        with tempfile.TemporaryDirectory() as name:
            write_places(Path(name), rows)
            own, peer = (timed("importing", job, Path(name)) for job in JOBS)
        print(
            f"{rows:,} rows: {peer['seconds'] / own['seconds']:.1f}x elapsed, "
            f"{peer['cpu'] / own['cpu']:.1f}x CPU; same points: {own['found'] == peer['found']}"
        )


if __name__ == "__main__" and not serve(JOBS):
    main()
