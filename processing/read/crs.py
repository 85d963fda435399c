"""Coordinates between a layer's CRS and WGS 84, in bulk, with the checks for mislabelled ones."""

from __future__ import annotations

import struct
from dataclasses import dataclass

import numpy as np
from qgis.core import (  # type: ignore[attr-defined]
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsCsException,
    QgsGeometry,
    QgsUnitTypes,
)

from ...core.arrays import Floats
from ...core.errors import InputError
from ...core.i18n import tr
from ...core.space.ground import geocentric

_LINE_HEADER = struct.Struct("<BII")


def alive(crs: QgsCoordinateReferenceSystem) -> QgsCoordinateReferenceSystem:
    """The CRS, made again if the worker thread that first made it has ended.

    QGIS then still calls it valid and hands it out from its cache, but it has no definition, and
    transforming with it silently moves nothing.
    """
    if not crs.isValid() or crs.toWkt():
        return crs
    QgsCoordinateReferenceSystem.invalidateCache()
    QgsCoordinateTransform.invalidateCache()
    return QgsCoordinateReferenceSystem(crs.authid() or crs.toWkt(Qgis.CrsWktVariant.Preferred))


def wgs84() -> QgsCoordinateReferenceSystem:
    return alive(QgsCoordinateReferenceSystem("EPSG:4326"))


@dataclass(frozen=True)
class Projection:
    """A CRS, and the name of what uses it. Arrays are (n, 2); rows of NaN pass through."""

    crs: QgsCoordinateReferenceSystem
    context: QgsCoordinateTransformContext
    owner: str

    def to_lonlat(self, xy: Floats) -> Floats:
        self._check(xy[np.isfinite(xy).all(axis=1)])
        return self._transform(xy, self.crs, wgs84())

    def from_lonlat(self, lonlat: Floats) -> Floats:
        return self._transform(lonlat, wgs84(), self.crs)

    def metres_per_unit(self, lonlat: Floats) -> float | None:
        """The length of the CRS's unit, if it is true to 1% in every direction at these places."""
        if self.crs.isGeographic():
            return None
        unit = QgsUnitTypes.fromUnitToUnitFactor(self.crs.mapUnits(), Qgis.DistanceUnit.Meters)
        corners = lonlat[[*np.nanargmin(lonlat, axis=0), *np.nanargmax(lonlat, axis=0)]]
        steps = 1e-3 * np.array([[0, 0], [1, 0], [0, 1], [1, 1], [1, -1]])
        probes = (corners[:, None] + steps).reshape(-1, 2)

        def lengths(points: Floats) -> Floats:
            stars = points.reshape(len(corners), len(steps), -1)
            return np.asarray(np.linalg.norm(stars[:, 1:] - stars[:, :1], axis=2))

        scale = unit * lengths(self.from_lonlat(probes)) / lengths(geocentric(probes))
        return unit if np.abs(scale - 1).max() <= 0.01 else None

    def _transform(
        self, xy: Floats, source: QgsCoordinateReferenceSystem, to: QgsCoordinateReferenceSystem
    ) -> Floats:
        known = np.isfinite(xy).all(axis=1)
        result = np.where(known[:, None], xy, np.nan)
        source, to = alive(source), alive(to)
        if source == to or not known.any():
            return result
        # One line string carries all the points through QGIS's transform in a single call.
        line = QgsGeometry()
        line.fromWkb(_LINE_HEADER.pack(1, 2, known.sum()) + xy[known].astype("<f8").tobytes())
        transform = QgsCoordinateTransform(source, to, self.context)
        try:
            line.transform(transform)
            moved = np.frombuffer(line.asWkb().data(), "<f8", offset=_LINE_HEADER.size)
        except QgsCsException:
            moved = np.array([np.inf])
        must_move = source.isGeographic() != to.isGeographic() and moved.any()
        is_stuck = must_move and np.array_equal(moved, xy[known].ravel())
        if is_stuck or not transform.isValid() or not np.isfinite(moved).all():
            raise InputError(
                tr(
                    "The coordinates of “{layer}” could not be converted between {crs} and "
                    "WGS 84. Check that this is the right CRS. If it is, a datum grid could not "
                    "be downloaded: set the environment variable PROJ_NETWORK to OFF.",
                    layer=self.owner,
                    crs=self.crs.userFriendlyIdentifier(),
                )
            )
        result[known] = moved.reshape(-1, 2)
        return result

    def _check(self, xy: Floats) -> None:
        if not self.crs.isValid():
            raise InputError(
                tr(
                    "“{layer}” has no coordinate reference system (CRS). Set it in the layer's "
                    "properties, or with Assign projection.",
                    layer=self.owner,
                )
            )
        if not len(xy):
            return
        x, y = np.abs(xy).max(axis=0)
        farthest = xy[np.abs(xy).sum(axis=1).argmax()]
        example = {"layer": self.owner, "x": farthest[0], "y": farthest[1]}
        if not self.crs.isGeographic():
            if 3 < max(x, y) <= 180 and y <= 90 and 0 < np.ptp(xy, axis=0).max() < 3:
                raise InputError(
                    tr(
                        "“{layer}” has a projected CRS, but coordinates such as ({x:.5f}, "
                        "{y:.5f}) are degrees. Give it EPSG:4326 with Assign projection.",
                        **example,
                    )
                )
        elif (x > 360 or y > 180) and (np.median(np.abs(xy), axis=0) <= (180, 90)).all():
            raise InputError(
                tr(
                    "“{layer}” has a point at ({x:.10g}, {y:.10g}), which is no place on earth. "
                    "Correct that row, or delete it if it is a total.",
                    **example,
                )
            )
        elif x > 360 or y > 180:
            raise InputError(
                tr(
                    "The CRS of “{layer}” is in degrees, but coordinates such as ({x:.0f}, "
                    "{y:.0f}) are metres or feet. Give it its real CRS with Assign projection.",
                    **example,
                )
            )
        # No stations lie in Antarctica or at the pole, but Chicago's do when x and y are swapped.
        elif y > 90.000001 or (x <= 90 and not -60 < np.median(xy[:, 1]) < 72):
            raise InputError(
                tr(
                    "“{layer}” has a point at longitude {x:.4f}, latitude {y:.4f}: latitude and "
                    "longitude look swapped. Correct them with Swap X and Y coordinates.",
                    **example,
                )
            )
