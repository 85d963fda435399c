"""Longitude and latitude on WGS 84, turned into metres on the ground.

This is done in numpy because pyproj's CRS objects crash QGIS in Processing's worker threads.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from .given import given_lonlat

EQUATORIAL_RADIUS = 6378137.0
ECCENTRICITY_SQUARED = 6.69437999014e-3

PLANE_REACH = 200_000.0
"""Metres from its origin within which a tangent plane is true to 0.05%."""


def dot(a: Floats, b: Floats) -> Floats:
    """Row by row. It is several times faster than a sum over rows this short."""
    return np.asarray(np.einsum("...i,...i->...", a, b))


def geocentric(lonlat: Floats) -> Floats:
    """Earth-centred metres, (n, 3). Straight lines are within 0.1% of the ground to 1,000 km."""
    lon, lat = np.radians(lonlat[:, 0]), np.radians(lonlat[:, 1])
    sine = np.sin(lat)
    normal = EQUATORIAL_RADIUS / np.sqrt(1 - ECCENTRICITY_SQUARED * sine**2)
    ring = normal * np.cos(lat)
    height = normal * (1 - ECCENTRICITY_SQUARED) * sine
    return np.column_stack([ring * np.cos(lon), ring * np.sin(lon), height])


def degree_lengths(cosine: Floats) -> tuple[Floats, Floats]:
    """Metres in a degree of longitude and of latitude, from the cosine of the latitude."""
    squeeze = 1 - ECCENTRICITY_SQUARED * (1 - cosine**2)
    along_normal = np.pi / 180 * EQUATORIAL_RADIUS / np.sqrt(squeeze)
    return along_normal * cosine, along_normal * (1 - ECCENTRICITY_SQUARED) / squeeze


def geographic(xyz: Floats) -> Floats:
    """Longitude and latitude, (n, 2), of earth-centred points on the ellipsoid."""
    x, y, z = xyz[..., 0], xyz[..., 1], xyz[..., 2]
    ring = np.sqrt(x * x + y * y) * (1 - ECCENTRICITY_SQUARED)
    return np.degrees(np.stack([np.arctan2(y, x), np.arctan2(z, ring)], axis=-1))


@dataclass(frozen=True)
class Plane:
    """A plane that touches the ellipsoid, with metres east and north of the point of contact."""

    origin: Floats
    axes: Floats
    """Rows east, north and up, in earth-centred coordinates."""

    @classmethod
    def around(cls, lonlat: Floats) -> Plane:
        """The plane at the middle of some points, on whichever side of 180° they lie."""
        middle = geographic(np.nanmean(geocentric(lonlat), axis=0, keepdims=True))
        return cls(geocentric(middle)[0], _axes(middle)[0])

    def east_north_up(self, lonlat: Floats) -> Floats:
        return (geocentric(lonlat) - self.origin) @ self.axes.T

    def to_metres(self, lonlat: Floats) -> Floats:
        """East and north, (n, 2). The far side of the earth folds back onto the near one."""
        return np.ascontiguousarray(self.east_north_up(lonlat)[:, :2])

    def to_lonlat(self, metres: Floats) -> Floats:
        """The exact inverse of `to_metres`: drop each point along the plane's normal."""
        return _dropped(self.origin + metres @ self.axes[:2], self.axes[2])


def offset_from(places: Floats, metres: Floats) -> Floats:
    """Longitude and latitude, (n, m, 2), of m offsets east and north of each of n places."""
    axes = _axes(places)
    return _dropped(geocentric(places)[:, None] + metres @ axes[:, :2], axes[:, 2:])


def _axes(lonlat: Floats) -> Floats:
    """East, north and up at each place, (n, 3, 3)."""
    lon, lat = np.radians(lonlat.T)
    east = np.column_stack([-np.sin(lon), np.cos(lon), np.zeros(len(lon))])
    up = np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    return np.stack([east, np.cross(up, east), up], axis=1)


def _dropped(xyz: Floats, normal: Floats) -> Floats:
    """Longitude and latitude where lines down a normal from some points meet the ellipsoid."""
    to_sphere = np.array([1, 1, (1 - ECCENTRICITY_SQUARED) ** -0.5]) / EQUATORIAL_RADIUS
    point, up = xyz * to_sphere, normal * to_sphere
    along, excess = dot(point, up), dot(point, point) - 1
    drop = excess / (along + np.sqrt(along**2 - dot(up, up) * excess))
    return geographic(xyz - drop[..., None] * normal)


def ground_coordinates(lonlat: Floats, like: Floats | None = None) -> Floats:
    """Metres whose straight-line distances are ground distances; the first two make a map.

    The result is (n, 2) for a city and (n, 3) for points too far apart to share a plane.
    With ``like``, it is in the frame that those points would get.
    """
    lonlat = given_lonlat(lonlat)
    like = lonlat if like is None else given_lonlat(like)
    plane = Plane.around(like)
    flat = np.nanmax(np.linalg.norm(plane.east_north_up(like), axis=1)) <= PLANE_REACH
    local = plane.east_north_up(lonlat)
    return np.ascontiguousarray(local[:, :2]) if flat else local
