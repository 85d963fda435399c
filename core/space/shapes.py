"""Shapely geometries in longitude and latitude: repair, the 180° meridian, and ground areas."""

from __future__ import annotations

import numpy as np
import shapely

from ..arrays import Bools, Floats, Geometries, Ints
from .ground import ECCENTRICITY_SQUARED, EQUATORIAL_RADIUS


def present(shapes: Geometries) -> Bools:
    return np.asarray(shapely.is_geometry(shapes) & ~shapely.is_empty(shapes))


def parts_of(shapes: Geometries, dimension: int) -> tuple[Geometries, Ints]:
    """The single points (0), lines (1) or polygons (2) in some shapes, and the row of each."""
    parts, rows = shapes, np.arange(len(shapes))
    while (several := shapely.get_type_id(parts) >= shapely.GeometryType.MULTIPOINT).any():
        inner, owners = shapely.get_parts(parts[several], return_index=True)
        parts = np.concatenate([parts[~several], inner])
        rows = np.concatenate([rows[~several], rows[several][owners]])
    keep = np.flatnonzero((shapely.get_dimensions(parts) == dimension) & present(parts))
    keep = keep[np.argsort(rows[keep], kind="stable")]
    return parts[keep], rows[keep]


def polygons_only(shapes: Geometries) -> Geometries:
    """Drop the stray points and lines that clipping leaves; None where no area is left."""
    result = np.where((shapely.get_dimensions(shapes) == 2) & present(shapes), shapes, None)  # type: ignore[call-overload]
    for row in np.flatnonzero(
        shapely.get_type_id(result) == shapely.GeometryType.GEOMETRYCOLLECTION
    ):
        polygons, _ = parts_of(result[row : row + 1], 2)
        result[row] = shapely.union_all(polygons) if len(polygons) else None
    return np.asarray(result)


def repaired(shapes: Geometries) -> tuple[Geometries, Bools]:
    """Valid polygons (None where there is no area), and which of them needed repair."""
    broken = present(shapes) & ~shapely.is_valid(shapes)
    shapes = shapes.copy()
    for row in np.flatnonzero(broken):
        # Part by part: repairing them together would cut a hole where two parts overlap.
        parts, _ = parts_of(shapes[row : row + 1], 2)
        shapes[row] = shapely.union_all(shapely.make_valid(parts))
    return polygons_only(shapes), broken


def turns(lon: Floats, meridian: Floats | float) -> Floats:
    """The multiples of 360° that bring longitudes within 180° of a meridian."""
    return np.asarray(360 * np.round((meridian - lon) / 360))


def near_meridian(shapes: Geometries, meridians: Floats) -> Geometries:
    """Renumber each shape's longitudes to within 180° of its meridian, which may pass ±180°."""
    if not (np.abs(turns(shapely.bounds(shapes)[:, ::2].T, meridians)) > 0).any():
        return shapes
    lonlat, rows = shapely.get_coordinates(shapes, return_index=True)
    lonlat[:, 0] += turns(lonlat[:, 0], meridians[rows])
    return np.asarray(shapely.set_coordinates(shapes.copy(), lonlat))


def middle_meridian(lon: Floats) -> float:
    """The meridian opposite the widest gap in some longitudes, so that a city stays whole."""
    if np.ptp(lon) < 180:
        return float(lon.min() + lon.max()) / 2
    degrees = np.flatnonzero(np.bincount(np.floor(lon[np.abs(lon) != 180]).astype(int) % 360))
    gaps = np.diff(degrees, append=degrees[:1] + 360)
    if not len(gaps) or gaps.max() < 10:
        return 0.0
    return float(degrees[gaps.argmax()] + (gaps.max() + 1) / 2) % 360 - 180


def joined_at_180(shapes: Geometries) -> tuple[Geometries, float]:
    """A layer with no jump in its longitudes, and its middle meridian."""
    meridian = middle_meridian(shapely.get_coordinates(shapes)[:, 0])
    return near_meridian(shapes, np.full(len(shapes), meridian)), meridian


def equal_area(lonlat: Floats) -> Floats:
    """Lambert's cylindrical equal-area metres on the ellipsoid (Snyder 1987, eq. 3-12, 10-15)."""
    sine, e = np.sin(np.radians(lonlat[:, 1])), ECCENTRICITY_SQUARED**0.5
    q = (1 - e**2) * (sine / (1 - (e * sine) ** 2) + np.arctanh(e * sine) / e)
    return EQUATORIAL_RADIUS * np.column_stack([np.radians(lonlat[:, 0]), q / 2])


def area_km2(shapes: Geometries) -> Floats:
    """Ground areas; NaN where there is no shape."""
    parts = np.array_split(shapes, len(shapes) // 2048 + 1)  # or all vertices are copied at once
    return np.concatenate([shapely.area(shapely.transform(p, equal_area)) for p in parts]) / 1e6


def positions(shapes: Geometries) -> Floats:
    """Longitude and latitude, (n, 2), of each shape's centroid; NaN where there is no shape."""
    lonlat = np.full((len(shapes), 2), np.nan)
    rows = present(shapes)
    if rows.any():
        centres = shapely.get_coordinates(shapely.centroid(joined_at_180(shapes[rows])[0]))
        centres[:, 0] += turns(centres[:, 0], 0)
        lonlat[rows] = centres
    return lonlat


def for_drawing(shapes: Geometries, tolerance: float) -> Geometries:
    """With fewer vertices. Keeping their topology is slow, and is for those that would vanish."""
    simple: Geometries = shapely.simplify(shapes, tolerance, preserve_topology=False)
    lost = shapely.is_empty(simple)
    simple[lost] = shapely.simplify(shapes[lost], tolerance)
    return simple
