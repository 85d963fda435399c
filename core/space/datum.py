"""WGS 84 and the two shifted datums of Chinese web maps, GCJ-02 and Baidu's BD-09.

Neither shift is officially published. These are the formulas in common use, which move a point
by 100 to 700 m (GCJ-02) and by about 900 m more (BD-09). Points outside China are not moved.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal, TypeAlias

import numpy as np

from ..arrays import Bools, Floats

Datum: TypeAlias = Literal["wgs84", "gcj02", "bd09"]

DATUMS: tuple[Datum, ...] = ("wgs84", "gcj02", "bd09")
"""In the order in which they are derived from one another."""
DATUM_NAMES: dict[Datum, str] = {"wgs84": "WGS 84", "gcj02": "GCJ-02", "bd09": "BD-09"}

_KRASOVSKY_RADIUS = 6378245.0
_KRASOVSKY_ECCENTRICITY_SQUARED = 0.00669342162296594323
_LAST_STEP = 1e-6
"""Degrees: about 10 cm. A step leaves under 3% of its length to go."""
_OUTLINE = """
73.4 39, 73.8 40.2, 74.7 40.7, 76.3 40.7, 76.8 41.3, 78 41.3, 80 42.3, 79.9 42.7, 80.4 43.5,
79.7 45.1, 81.6 45.6, 82 45.5, 82.9 47.5, 85.3 47.3, 85.5 48.5, 86.4 48.8, 86.8 49.4, 87.9 49.4,
88.8 48.4, 90.5 47.9, 91.3 46.6, 91 45.5, 93.6 45.2, 95.5 44.5, 96.6 43, 101.6 42.8, 105 41.9,
106.7 42.6, 110.2 43, 111.5 43.8, 111.1 44.4, 111.8 45.3, 113.6 45, 114.4 45.6, 115.6 45.7,
116.4 46.5, 117.3 46.8, 119.5 46.9, 118.4 47.7, 117.4 47.4, 115.8 47.4, 115.3 48.2, 116.6 50.1,
117.8 49.8, 118.9 50.3, 119.9 51.8, 120.4 52.1, 119.8 52.4, 119.8 52.9, 120.8 53.5, 123.6 53.8,
125.8 53.3, 126.8 52.3, 127.9 49.9, 129.5 49.7, 130.8 49.1, 131.2 48, 132.4 48, 134.4 48.7,
135 48.3, 135 47.6, 133.3 44.9, 131.9 45, 131.4 44.7, 131.6 43.4, 131.3 42.7, 130.6 42.3,
130 42.6, 129.8 42.2, 128.5 41.7, 128.2 41.1, 126.8 41.4, 126.2 40.7, 124.2 39.6, 123.5 37.5,
123.9 30.5, 122.8 26, 122.5 21.8, 110.5 17.5, 108 17.8, 107.8 21.2, 106.5 21.7, 106.3 22.6,
105.3 23, 104 22.2, 103 22.2, 102.6 22.4, 101.9 22.1, 102.1 21.2, 101.8 20.9, 101.1 20.9,
100.9 21.3, 100.1 21.2, 99.7 21.8, 99 21.9, 99.1 22.8, 98.6 23, 98.4 23.8, 97.6 23.6, 97.2 23.9,
97.3 24.9, 98.3 26, 98.4 27.3, 97.8 28.1, 96.3 28.2, 95.9 29, 95.3 28.8, 94.6 29, 92 27.5, 90 28,
88.9 27, 88.5 27.3, 88.6 27.8, 85.9 27.6, 81.8 30.1, 81 29.8, 78.6 31.1, 78.1 32.6, 79.1 32.8,
78.5 33.5, 78.5 34.3, 78.1 34.4, 77.7 35.2, 76.1 35.6, 75.6 36.5, 74.2 36.9, 74.1 37.3, 74.6 37.6,
74.5 38.3, 73.7 38.4, 73.4 39
"""
"""Not a border: where Chinese web maps are shifted, with about 25 km to spare. It was widened and
simplified from Natural Earth's countries (public domain)."""
_CORNERS = np.array(_OUTLINE.replace(",", " ").split(), float).reshape(-1, 2)


def convert(lonlat: Floats, source: Datum, target: Datum) -> Floats:
    """Longitude and latitude, (n, 2), in another datum, as a new array. NaN passes through."""
    result = np.array(lonlat, dtype=np.float64)
    if source == target:
        return result
    inside = in_china(result)
    rows = slice(None) if inside.all() else inside
    points = result[rows]
    shifts = (_to_gcj02, _to_bd09)
    first, last = DATUMS.index(source), DATUMS.index(target)
    for shift in shifts[first:last]:
        points = shift(points)
    for shift in reversed(shifts[last:first]):
        points = _undo(shift, points)
    result[rows] = points
    return result


def in_china(lonlat: Floats) -> Bools:
    """Which points lie within the rough outline where the shifts apply."""
    import shapely

    lon, lat = lonlat.T
    outline = shapely.Polygon(_CORNERS)
    shapely.prepare(outline)
    inside = np.zeros(len(lonlat), bool)
    # Most layers lie in one city, and a box around it is much quicker to test.
    some = lonlat[:: len(lonlat) // 100 + 1]
    if len(some := some[np.isfinite(some).all(axis=1)]):
        middle = np.median(some, axis=0)
        if outline.contains(shapely.box(*middle - 0.5, *middle + 0.5)):
            inside = (np.abs(lon - middle[0]) < 0.5) & (np.abs(lat - middle[1]) < 0.5)
    rest = np.flatnonzero(~inside)
    inside[rest] = shapely.contains_xy(outline, lon[rest], lat[rest])
    return inside


def _to_gcj02(lonlat: Floats) -> Floats:
    """A polynomial plus sine waves gives metres east and north, on the Krasovsky ellipsoid."""
    x, y = lonlat[:, 0] - 105, lonlat[:, 1] - 35

    def waves(degrees: Floats, *terms: tuple[float, float]) -> Floats:
        return np.asarray(
            sum(height * 2 / 3 * _sine(degrees * (pace / 2)) for height, pace in terms)
        )

    ripple, root = waves(x, (20, 6), (20, 2)), np.sqrt(np.abs(x))
    east = 300 + x + 2 * y + 0.1 * (x * x + x * y + root) + ripple
    east += waves(x, (20, 1), (40, 1 / 3), (150, 1 / 12), (300, 1 / 30))
    north = -100 + 2 * x + 3 * y + 0.2 * (y * y + root) + 0.1 * x * y + ripple
    north += waves(y, (20, 1), (40, 1 / 3), (160, 1 / 12), (320, 1 / 30))

    lat = np.radians(lonlat[:, 1])
    squeeze = 1 - _KRASOVSKY_ECCENTRICITY_SQUARED * np.sin(lat) ** 2
    normal = _KRASOVSKY_RADIUS / np.sqrt(squeeze)
    meridian = normal * (1 - _KRASOVSKY_ECCENTRICITY_SQUARED) / squeeze
    shift = np.column_stack([east / (normal * np.cos(lat)), north / meridian])
    return np.asarray(lonlat + np.degrees(shift))


def _sine(turns: Floats) -> Floats:
    """Single precision is several times faster, and moves no point by a tenth of a millimetre."""
    angle = (turns - np.rint(turns)) * (2 * np.pi)
    return np.sin(angle.astype(np.float32)).astype(np.float64)


def _to_bd09(gcj02: Floats) -> Floats:
    """A wobble of radius and angle about (0°, 0°), then a constant shift."""
    lon, lat = gcj02[:, 0], gcj02[:, 1]
    pace = np.pi * 3000 / 180
    radius = np.hypot(lon, lat) + 0.00002 * np.sin(lat * pace)
    angle = np.arctan2(lat, lon) + 0.000003 * np.cos(lon * pace)
    return np.column_stack([radius * np.cos(angle) + 0.0065, radius * np.sin(angle) + 0.006])


def _undo(shift: Callable[[Floats], Floats], shifted: Floats) -> Floats:
    """Fixed-point iteration. The shifts vary slowly, so each round gains about two digits."""
    guess = shifted.copy()
    for _ in range(20):
        miss = shift(guess) - shifted
        guess -= miss
        if np.abs(miss).max(initial=0) < _LAST_STEP:
            break
    return guess
