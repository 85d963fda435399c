"""A station's effects and their intervals, drawn against the citywide ones."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from qgis.PyQt.QtCore import QEvent, QLineF, QPointF, QRectF, Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor, QPainter, QPen
from qgis.PyQt.QtWidgets import QToolTip, QWidget

from ...core.i18n import tr
from ...core.symbology import BLUES, REDS
from .station import Effect, Interval

_MASKED = "#8c8c8c"
_MIDDLE = Qt.AlignmentFlag.AlignVCenter


class EffectsChart(QWidget):
    """Each row has a scale of its own about a shared zero, as their steps differ in size."""

    chosen = pyqtSignal(str)
    """The term whose row was clicked."""

    def __init__(self) -> None:
        super().__init__()
        self.effects: Sequence[Effect] = ()
        self._current = ""
        self.hide()

    def show_effects(self, effects: Sequence[Effect], current: str) -> None:
        self.effects, self._current = effects, current
        self.setFixedHeight(round(self._row_height * (len(effects) + 0.7)))
        self.setVisible(bool(effects))
        self.update()

    def event(self, event: Any) -> bool:
        kinds = QEvent.Type
        if event.type() in (kinds.ToolTip, kinds.MouseButtonPress):
            row = int(event.pos().y() // self._row_height)
            if 0 <= row < len(self.effects):
                effect = self.effects[row]
                if event.type() == kinds.ToolTip:
                    text = Qt.convertFromPlainText(f"{effect.name}\n{effect.description}")
                    QToolTip.showText(event.globalPos(), text, self)
                else:
                    self.chosen.emit(effect.term)
            return True
        return bool(super().event(event))

    def paintEvent(self, _: object) -> None:
        if not self.effects:
            return
        painter = QPainter(self)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillRect(self.rect(), self.palette().base())
        metrics, height, width = self.fontMetrics(), self._row_height, self.width()
        values = [effect.text(effect.local.estimate) for effect in self.effects]
        left, right = 0.58 * width, width - max(map(metrics.horizontalAdvance, values)) - 14
        for row, (effect, value) in enumerate(zip(self.effects, values, strict=True)):
            x = _scale(-effect.reach, effect.reach, left, right)
            box = QRectF(0, row * height, width, height)
            if effect.term == self._current:
                painter.fillRect(box, QColor(128, 128, 128, 40))
            self._caption(painter, effect, QRectF(4, box.top() + 2, left - 10, height - 4))
            painter.setPen(self._ink if effect.significant else QColor(_MASKED))
            painter.drawText(
                box.adjusted(0, 0, -4, 0), _MIDDLE | Qt.AlignmentFlag.AlignRight, value
            )
            painter.setPen(QPen(QColor(_MASKED), 1))
            painter.drawLine(QLineF(x(0), box.top(), x(0), box.bottom()))
            colour = (REDS if effect.local.estimate > 0 else BLUES)[1]
            shade = colour if effect.significant else None
            self._local(painter, effect.local, x, box.top() + 0.35 * height, shade)
            if effect.citywide:
                self._citywide(painter, effect.citywide, x, box.top() + 0.68 * height)
        self._key(painter, height * (len(self.effects) + 0.35))
        painter.end()

    @property
    def _row_height(self) -> float:
        return 2.4 * float(self.fontMetrics().height())

    @property
    def _ink(self) -> QColor:
        return self.palette().text().color()

    def _caption(self, painter: QPainter, effect: Effect, box: QRectF) -> None:
        sides = Qt.AlignmentFlag
        for text, colour, side in (
            (effect.name, self._ink, sides.AlignTop if effect.step else _MIDDLE),
            (effect.step, QColor(_MASKED), sides.AlignBottom),
        ):
            cut = self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(box.width()))
            painter.setPen(colour)
            painter.drawText(box, side, cut)

    def _local(
        self,
        painter: QPainter,
        at: Interval,
        x: Callable[[float], float],
        y: float,
        colour: str | None,
    ) -> None:
        painter.setPen(QPen(QColor(colour or _MASKED), 2))
        if math.isfinite(at.low):
            painter.drawLine(QLineF(x(at.low), y, x(at.high), y))
        painter.setBrush(QColor(colour) if colour else self.palette().base())
        painter.drawEllipse(QPointF(x(at.estimate), y), 3.5, 3.5)

    def _citywide(
        self, painter: QPainter, at: Interval, x: Callable[[float], float], y: float
    ) -> None:
        painter.setPen(QPen(self._ink, 1))
        painter.drawLine(QLineF(x(at.low), y, x(at.high), y))
        painter.fillRect(QRectF(x(at.estimate) - 2.5, y - 2.5, 5, 5), self._ink)

    def _key(self, painter: QPainter, y: float) -> None:
        has_citywide = any(effect.citywide for effect in self.effects)
        labels = [tr("Clear here"), tr("Unclear here")] + [tr("Citywide")] * has_citywide
        start, mark = 6.0, Interval(0.5, 0, 1)
        for index, label in enumerate(labels):
            x = _scale(0, 1, start, start + 16)
            if index < 2:
                self._local(painter, mark, x, y, None if index else REDS[1])
            else:
                self._citywide(painter, mark, x, y)
            painter.setPen(self._ink)
            painter.drawText(QRectF(start + 21, y - 20, 300, 40), _MIDDLE, label)
            start += self.fontMetrics().horizontalAdvance(label) + 32


def _scale(low: float, high: float, left: float, right: float) -> Callable[[float], float]:
    return lambda value: float(left + (value - low) / (high - low) * (right - left))
