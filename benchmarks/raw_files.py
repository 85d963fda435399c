"""Synthetic inputs as the files that the import and structural equation tools read."""

from __future__ import annotations

from pathlib import Path
from xml.sax.saxutils import quoteattr

import pandas as pd
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransformContext,
    QgsFeatureRequest,
    QgsVectorLayer,
)

from ..core.sem.example import yearly_table


def points_as_csv(uri: str, field: str, path: Path) -> str:
    rows = (f"{value},{x:.6f},{y:.6f}\n" for value, [(x, y)] in _vertices(uri, field))
    path.write_text(f"{field},lon,lat\n{''.join(rows)}", encoding="utf-8")
    return str(path)


def counts_as_csv(uri: str, field: str, path: Path) -> str:
    """Two weeks of made-up entries by station and hour."""
    rows = (
        f"{name},2019-10-{day:02},{hour},{(50 + number % 90) * (3 if hour in (8, 17) else 1)}\n"
        for number, (name, _) in enumerate(_vertices(uri, field))
        for day in range(7, 21)
        for hour in range(5, 24)
    )
    path.write_text(f"station,date,hour,entries\n{''.join(rows)}", encoding="utf-8")
    return str(path)


def streets_as_osm(uri: str, path: Path) -> str:
    nodes: dict[tuple[float, float], int] = {}
    ways = []
    for number, (kind, line) in enumerate(_vertices(uri, "highway"), start=1):
        members = "".join(f'<nd ref="{nodes.setdefault(xy, len(nodes) + 1)}"/>' for xy in line)
        ways.append(f'<way id="{number}">{members}<tag k="highway" v={quoteattr(kind)}/></way>')
    points = (f'<node id="{n}" lon="{x:.7f}" lat="{y:.7f}"/>' for (x, y), n in nodes.items())
    path.write_text("\n".join(['<osm version="0.6">', *points, *ways, "</osm>"]), encoding="utf-8")
    return str(path)


def cities_as_csv(count: int, path: Path) -> str:
    """The yearly figures of that many synthetic cities."""
    tables = [pd.DataFrame({c.name: c.values for c in yearly_table(n)}) for n in range(count)]
    cities = [t[t.city == t.city[0]].assign(city=f"City {n}") for n, t in enumerate(tables)]
    pd.concat(cities).to_csv(path, index=False)
    return str(path)


def _vertices(uri: str, field: str) -> list[tuple[str, list[tuple[float, float]]]]:
    layer, degrees = QgsVectorLayer(uri), QgsCoordinateReferenceSystem("EPSG:4326")
    request = QgsFeatureRequest().setDestinationCrs(degrees, QgsCoordinateTransformContext())
    return [
        (feature[field], [(point.x(), point.y()) for point in feature.geometry().vertices()])
        for feature in layer.getFeatures(request)
    ]
