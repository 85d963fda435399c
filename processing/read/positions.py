"""One place for each of a layer's geometries, in the layer's own coordinates."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from qgis.core import Qgis, QgsGeometry

from ...core.arrays import Bools, Floats

_WKB_POINT = np.dtype([("order", "u1"), ("type", "<u4"), ("xy", "<f8", 2)])


def flat_points(wkb: Sequence[bytes | None]) -> Floats | None:
    """(n, 2) coordinates if every geometry is one flat point or missing; otherwise None."""
    missing = np.array((1, 1, [np.nan, np.nan]), _WKB_POINT).tobytes()
    packed = b"".join([shape or missing for shape in wkb])
    if len(packed) != len(missing) * len(wkb):
        return None
    points = np.frombuffer(packed, _WKB_POINT)
    is_flat = (points["order"] == 1).all() and (points["type"] == 1).all()
    return points["xy"].copy() if is_flat else None


def centres(geometries: Sequence[QgsGeometry], in_degrees: bool) -> tuple[Floats, list[int]]:
    """Points or centroids, with NaN for none; and the rows that are several points."""
    places, several = flat_points([geometry.asWkb().data() for geometry in geometries]), []
    if places is None:
        places = np.full((len(geometries), 2), np.nan)
        for row, geometry in enumerate(geometries):
            if geometry.isEmpty():
                continue
            if geometry.type() == Qgis.GeometryType.Point and geometry.constGet().partCount() > 1:
                several.append(row)
            is_cut = in_degrees and geometry.boundingBox().width() > 180
            centre = (_rejoined(geometry) if is_cut else geometry).centroid()
            if not centre.isEmpty():
                x, y = centre.asPoint().x(), centre.asPoint().y()
                places[row] = x - 360 * (is_cut and x > 180), y
    places[~np.isfinite(places).all(axis=1)] = np.nan
    return places, several


def never_placed(places: Floats, in_degrees: bool) -> Bools:
    """Rows at exactly (0, 0), far from all the others: how geocoders and forms say "unknown"."""
    distance = np.abs(places).max(axis=1)
    others = distance[distance > 0]
    return np.asarray(
        (distance == 0) & bool(len(others) and others.min() > (3 if in_degrees else 1e5))
    )


def _rejoined(geometry: QgsGeometry) -> QgsGeometry:
    """The parts west of Greenwich, moved round to meet those across the 180° meridian."""
    parts = geometry.asGeometryCollection()
    for part in parts:
        if part.boundingBox().xMaximum() < 0:
            part.translate(360, 0)
    return QgsGeometry.collectGeometry(parts)
