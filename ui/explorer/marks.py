"""The chosen station and its neighbours, marked on the map."""

from __future__ import annotations

import numpy as np
from qgis.core import Qgis, QgsGeometry, QgsPointXY
from qgis.gui import QgsMapCanvas, QgsRubberBand
from qgis.PyQt.QtGui import QColor

from ...core.arrays import Floats
from ...processing.read.crs import wgs84

SIZES = (3, 5, 7, 9, 11)
"""Pixels, for each fifth of the full weight."""


class Marks:
    def __init__(self, canvas: QgsMapCanvas) -> None:
        self.canvas = canvas
        self.bands: list[QgsRubberBand] = []

    def show(self, lonlat: Floats, row: int, weights: Floats | None) -> None:
        self.clear()
        if weights is not None:
            fifths = np.ceil(np.minimum(weights, 1) * len(SIZES))
            for fifth, size in enumerate(SIZES, start=1):
                self._add(lonlat[fifths == fifth], size, "#222222", "#ffffff")
        self._add(lonlat[[row]], 16, "#ffd92f", "#222222")

    def clear(self) -> None:
        while self.bands:
            self.canvas.scene().removeItem(self.bands.pop())

    def _add(self, lonlat: Floats, size: int, fill: str, edge: str) -> None:
        places = [QgsPointXY(*place) for place in lonlat[np.isfinite(lonlat).all(axis=1)].tolist()]
        if not places:
            return
        band = QgsRubberBand(self.canvas, Qgis.GeometryType.Point)
        band.setIcon(QgsRubberBand.IconType.ICON_CIRCLE)
        band.setIconSize(size)
        band.setFillColor(QColor(fill))
        band.setStrokeColor(QColor(edge))
        band.setToGeometry(QgsGeometry.fromMultiPointXY(places), wgs84())
        self.bands.append(band)
