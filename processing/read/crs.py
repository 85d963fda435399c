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

from ...core.arrays import Bools, Floats
from ...core.errors import InputError
from ...core.i18n import tr
from ...core.layers.positions import not_converted, require_plausible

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
        self._check(xy.compress(_known(xy), axis=0))
        return self._transform(xy, self.crs, wgs84())

    def from_lonlat(self, lonlat: Floats) -> Floats:
        return self._transform(lonlat, wgs84(), self.crs)

    @property
    def unit_length(self) -> float | None:
        """In metres; None for degrees."""
        if self.crs.isGeographic():
            return None
        return QgsUnitTypes.fromUnitToUnitFactor(self.crs.mapUnits(), Qgis.DistanceUnit.Meters)

    def _transform(
        self, xy: Floats, source: QgsCoordinateReferenceSystem, to: QgsCoordinateReferenceSystem
    ) -> Floats:
        known, result = _known(xy), np.array(xy, float, order="C")
        result[~known] = np.nan
        source, to = alive(source), alive(to)
        if source == to or not known.any():
            return result
        # One line string carries all the points through QGIS's transform in a single call.
        line, given = QgsGeometry(), result.compress(known, axis=0)
        line.fromWkb(_LINE_HEADER.pack(1, 2, len(given)) + given.astype("<f8").tobytes())
        transform = QgsCoordinateTransform(source, to, self.context)
        try:
            line.transform(transform)
            moved = np.frombuffer(line.asWkb().data(), "<f8", offset=_LINE_HEADER.size)
        except QgsCsException:
            moved = np.array([np.inf])
        must_move = source.isGeographic() != to.isGeographic() and moved.any()
        is_stuck = must_move and np.array_equal(moved, given.ravel())
        if is_stuck or not transform.isValid() or not np.isfinite(moved).all():
            raise not_converted(self.owner, self.crs.userFriendlyIdentifier())
        np.place(result, known.repeat(2), moved)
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
        require_plausible(xy, self.crs.isGeographic(), self.owner)


def _known(xy: Floats) -> Bools:
    """By column, as numpy is slow to reduce rows of two."""
    return np.asarray(np.isfinite(xy[:, 0]) & np.isfinite(xy[:, 1]))
