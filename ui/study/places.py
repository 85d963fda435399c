"""Inputs that take more than one layer: further POI layers, a clicked centre, a feed."""

from __future__ import annotations

from typing import Any

from qgis.core import Qgis, QgsGeometry, QgsPointXY
from qgis.gui import QgsFileWidget, QgsMapCanvas, QgsRubberBand
from qgis.PyQt.QtGui import QColor

from ...core.i18n import tr
from ..memory import project
from ..picking import PickTool
from ..widgets import note, row, small_button
from .inputs import Grouped, LayerInput, Settings


class PoiLayers(Grouped):
    """The first layer's category field, groups and datum hold for the further ones too."""

    def __init__(self, presets: Any, *kinds: Qgis.LayerFilter) -> None:
        super().__init__("POIS", "POI", presets, *kinds)
        self._kinds = kinds
        self.further: list[LayerInput] = []
        self.more = small_button(tr("Add another layer of POIs"), self._add, "symbologyAdd")
        self.top.layout().addWidget(self.more)

    def settings(self) -> Settings:
        further = [part.vector.id() for part in self.further if part.vector is not None]
        return super().settings() | ({"MORE_POIS": further} if further else {})

    def show_settings(self, settings: Settings) -> None:
        super().show_settings(settings)
        while self.further:
            gone = self.further.pop()
            gone.hide()
            gone.deleteLater()
        for layer in filter(None, map(project().mapLayer, settings.get("MORE_POIS", []))):
            self._add().layers.setLayer(layer)

    def _add(self) -> LayerInput:
        part = LayerInput("MORE_POIS", *self._kinds, datum=False)
        part.changed.connect(self.changed)
        self.further.append(part)
        self.rows.addWidget(part)
        return part


class CentreInput(LayerInput):
    """A layer of centres, a point clicked on the map, or both."""

    def __init__(self, canvas: QgsMapCanvas, *kinds: Qgis.LayerFilter) -> None:
        super().__init__("CBD", *kinds)
        self.canvas, self.tool = canvas, PickTool(canvas)
        self._point: tuple[float, ...] | None = None
        self._marked = False
        self._mark: QgsRubberBand | None = None
        self.pick = small_button(
            tr("Click the city centre on the map"), self.tool.toggle, "mActionCapturePoint"
        )
        self.tool.use_button(self.pick)
        self.tool.picked.connect(self._clicked)
        self.top.layout().addWidget(self.pick)
        self.where = note()
        self.forget = small_button(tr("Forget this point"), self._set, "symbologyRemove")
        self.rows.addWidget(clicked := row(self.where, self.forget))
        clicked.hide()

    def settings(self) -> Settings:
        point = self._point and "{},{} [EPSG:4326]".format(*self._point)
        return super().settings() | ({"CBD_POINT": point} if point else {})

    def show_settings(self, settings: Settings) -> None:
        super().show_settings(settings)
        text = settings.get("CBD_POINT", "").partition(" ")[0]
        self._set(tuple(map(float, text.split(","))) if text else None)

    def shut_down(self) -> None:
        self._unmark()
        self.canvas.unsetMapTool(self.tool)
        self.tool.deleteLater()

    def set_marked(self, marked: bool) -> None:
        """The point is on the map only while its panel is in view."""
        self._marked = marked
        self._show_mark()

    def _clicked(self, lon: float, lat: float) -> None:
        self.canvas.unsetMapTool(self.tool)
        self._set((round(lon, 6), round(lat, 6)))

    def _set(self, point: tuple[float, ...] | None = None) -> None:
        self._point = point
        self.where.setText("{:.4f}, {:.4f}".format(*point) if point else "")
        self.where.parentWidget().setVisible(point is not None)
        self._show_mark()
        self.changed.emit()

    def _show_mark(self) -> None:
        self._unmark()
        if self._point and self._marked:
            from ...processing.read.crs import wgs84

            self._mark = mark = QgsRubberBand(self.canvas, Qgis.GeometryType.Point)
            mark.setIcon(QgsRubberBand.IconType.ICON_FULL_DIAMOND)
            mark.setIconSize(14)
            mark.setColor(QColor("#d0342c"))
            mark.setToGeometry(QgsGeometry.fromPointXY(QgsPointXY(*self._point)), wgs84())

    def _unmark(self) -> None:
        if self._mark is not None:
            self.canvas.scene().removeItem(self._mark)
        self._mark = None


class LinesInput(LayerInput):
    """The rail lines, as a layer or as a GTFS feed."""

    def __init__(self) -> None:
        super().__init__("LINES", Qgis.LayerFilter.LineLayer)
        self.feed = QgsFileWidget()
        self.feed.setFilter("GTFS (*.zip stops.txt)")
        self.feed.lineEdit().setPlaceholderText(tr("or a GTFS feed"))
        self.feed.fileChanged.connect(self.changed)
        self.rows.addWidget(self.feed)

    def settings(self) -> Settings:
        feed = self.feed.filePath().strip()
        return super().settings() | ({"FEED": feed} if feed else {})

    def show_settings(self, settings: Settings) -> None:
        super().show_settings(settings)
        self.feed.setFilePath(settings.get("FEED", ""))
