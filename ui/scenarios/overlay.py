"""A forecast drawn over the map. It is no layer, so a click does not wait for the map to redraw."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from qgis.core import (  # type: ignore[attr-defined]
    QgsCoordinateTransform,
    QgsCsException,
    QgsPointXY,
)
from qgis.gui import QgsMapCanvas, QgsMapCanvasItem
from qgis.PyQt.QtCore import QPointF, QRectF
from qgis.PyQt.QtGui import QColor, QFont, QPainter, QPainterPath, QPen

from ...core.decisions.scenarios.result import Forecast
from ...core.report.decisions.scenario import listed_rows, rounded, scenario_styles
from ...processing.read.crs import wgs84
from ..memory import project
from .drafts import Draft

ADDED = "#ffd92f"
_PIXELS_PER_MM = 4


@dataclass(frozen=True)
class _Mark:
    lon: float
    lat: float
    colour: str
    size: float
    text: str = ""
    is_square: bool = False


class Overlay(QgsMapCanvasItem):
    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__(canvas)
        self.canvas = canvas
        self.marks: list[_Mark] = []
        """The most important first: it gets its label where two would collide."""

    def draw(self, forecast: Forecast, draft: Draft, things: dict[str, str]) -> None:
        columns, future = forecast.columns(), forecast.future
        table = {column.name: column.values for column in columns}
        self.marks = [
            _Mark(edit.lon, edit.lat, ADDED, 3, edit.text(things), is_square=True)
            for edit in draft.of_kind("add")
        ]
        looks = {
            row: each
            for each in scenario_styles(columns)[0].classes
            for row in np.flatnonzero(each.members(table) & np.isfinite(future.lonlat[:, 0]))
        }
        listed = listed_rows(forecast).tolist()
        for row in dict.fromkeys([*(row for row in listed if row in looks), *looks]):
            text = _label(forecast, row) if row in listed else ""
            lon, lat = future.lonlat[row]
            self.marks.append(_Mark(lon, lat, looks[row].colour, looks[row].size or 2, text))
        self.updatePosition()

    def clear(self) -> None:
        self.marks = []
        self.update()

    def updatePosition(self) -> None:
        self.setRect(self.canvas.extent())

    def paint(self, painter: QPainter | None, option: Any = None, widget: Any = None) -> None:
        if painter is None:
            return
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        placed = self._placed()
        for mark, point in reversed(placed):
            radius = mark.size * _PIXELS_PER_MM / 2
            painter.setPen(QPen(QColor("#404040"), 0.8))
            painter.setBrush(QColor(mark.colour))
            box = QRectF(point.x() - radius, point.y() - radius, 2 * radius, 2 * radius)
            (painter.drawRect if mark.is_square else painter.drawEllipse)(box)
        font = QFont(self.canvas.font())
        font.setBold(True)
        taken: list[QRectF] = []
        for mark, point in placed:
            if not mark.text:
                continue
            path = QPainterPath()
            path.addText(point + QPointF(mark.size * _PIXELS_PER_MM / 2 + 3, 4), font, mark.text)
            box = path.boundingRect().adjusted(-2, -2, 2, 2)
            if not any(box.intersects(other) for other in taken):
                taken.append(box)
                painter.strokePath(path, QPen(QColor("#ffffff"), 3))
                painter.fillPath(path, QColor("#222222"))

    def _placed(self) -> list[tuple[_Mark, QPointF]]:
        crs = self.canvas.mapSettings().destinationCrs()
        to_map, placed = QgsCoordinateTransform(wgs84(), crs, project()), []
        for mark in self.marks:
            try:
                place = to_map.transform(QgsPointXY(mark.lon, mark.lat))
            except QgsCsException:
                continue
            placed.append((mark, self.toCanvasCoordinates(place) - self.pos()))
        return placed


def _label(forecast: Forecast, row: int) -> str:
    change, before = forecast.change[row], forecast.before[row]
    if forecast.future.is_planned[row]:
        return f"{forecast.future.names[row]}: {rounded(forecast.predicted[row]).text}"
    if np.isnan(change):
        return "?"
    return f"{change / before:+.0%}".replace("-", "−") if before else ""
