"""A click on the map, as longitude and latitude."""

from __future__ import annotations

from qgis.core import (  # type: ignore[attr-defined]
    QgsCoordinateTransform,
    QgsCsException,
    QgsPointXY,
)
from qgis.gui import QgsMapCanvas, QgsMapToolEmitPoint
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QAbstractButton

from .memory import project


class PickTool(QgsMapToolEmitPoint):
    picked = pyqtSignal(float, float)

    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__(canvas)
        self.canvasClicked.connect(self._clicked)

    def use_button(self, button: QAbstractButton) -> None:
        """It stays pressed while this is the map's tool."""
        button.setCheckable(True)
        self.setButton(button)

    def toggle(self) -> None:
        if self.canvas().mapTool() is self:
            self.canvas().unsetMapTool(self)
        else:
            self.canvas().setMapTool(self)

    def _clicked(self, point: QgsPointXY) -> None:
        from ..processing.read.crs import wgs84

        crs = self.canvas().mapSettings().destinationCrs()
        try:
            place = QgsCoordinateTransform(crs, wgs84(), project()).transform(point)
        except QgsCsException:
            return
        self.picked.emit(place.x(), place.y())
