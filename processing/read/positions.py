"""The places of a layer's geometries, in the layer's own coordinates."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from qgis.core import Qgis, QgsGeometry

from ...core.arrays import Floats, Ints, runs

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


def point_wkb(xy: Floats) -> list[bytes | None]:
    """The reverse of `flat_points`."""
    points = np.ones(len(xy), _WKB_POINT)
    points["xy"] = xy
    wkb: list[bytes | None] = points.view(f"V{_WKB_POINT.itemsize}").tolist()
    for row in np.flatnonzero(np.isnan(xy[:, 0])).tolist():
        wkb[row] = None
    return wkb


def flat_lines(wkb: Sequence[bytes | None]) -> tuple[Floats, Ints, Ints]:
    """The vertices of all lines, the line of each, and the row of each line.

    Rows of one flat line, as nearly all are, are read straight from their bytes.
    """
    import shapely

    from ...core.space.shapes import parts_of

    shapes = [shape or b"" for shape in wkb]
    sizes = np.fromiter(map(len, shapes), np.int64, len(shapes))
    packed, starts = (
        np.frombuffer(b"".join([*shapes, bytes(16)]), np.uint8),
        np.cumsum(sizes) - sizes,
    )
    # The 8 bytes from each offset: byte order, type, and a multiline's number of parts.
    heads = np.ndarray(len(packed) - 7, "<u8", packed, strides=(1,))[starts]
    header = np.where(heads == 0x01_0000_0005_01, 18, 9)
    is_flat = ((header == 18) | (heads & 0xFF_FFFF_FFFF == 0x02_01)) & (sizes > header)
    counts = np.where(is_flat, (sizes - header) // 16, 0)
    line, step = runs(counts)
    pairs = np.ndarray(len(packed) - 15, "V16", packed, strides=(1,))
    xy = pairs[(starts + header)[line] + 16 * step].view("<f8").reshape(-1, 2)
    others = np.flatnonzero(~is_flat & (sizes > 0))
    with np.errstate(invalid="ignore"):
        odd = shapely.from_wkb(
            np.array([shapes[row] for row in others.tolist()], object), on_invalid="ignore"
        )
    parts, owners = parts_of(odd, 1)
    rows = np.append(np.arange(len(wkb)), others[owners])
    if len(parts):
        more, part = shapely.get_coordinates(parts, return_index=True)
        xy, line = np.concatenate([xy, more]), np.append(line, len(wkb) + part)
    if not np.isfinite(xy).all():
        sound = ~np.isin(rows[line], rows[line[~np.isfinite(xy).all(axis=1)]])
        xy, line = xy[sound], line[sound]
    return xy, line, rows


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


def _rejoined(geometry: QgsGeometry) -> QgsGeometry:
    """The parts west of Greenwich, moved round to meet those across the 180° meridian."""
    parts = geometry.asGeometryCollection()
    for part in parts:
        if part.boundingBox().xMaximum() < 0:
            part.translate(360, 0)
    return QgsGeometry.collectGeometry(parts)
