"""A station's effects and their intervals, drawn against the citywide ones."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from qgis.PyQt.QtCore import QEvent, QLineF, QPointF, QRectF, Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor, QPainter, QPen
from qgis.PyQt.QtWidgets import QToolTip, QWidget

from ...core.formatting import number_text
from ...core.i18n import tr
from ...core.symbology import BLUES, REDS, round_step
from .station import Effect, Interval

_MASKED = "#8c8c8c"
_MIDDLE = Qt.AlignmentFlag.AlignVCenter


class EffectsChart(QWidget):
    chosen = pyqtSignal(str)
    """The term whose row was clicked."""

    def __init__(self) -> None:
        super().__init__()
        self.effects: Sequence[Effect] = ()
        self._current, self._one_axis = "", True
        self.hide()

    def show_effects(self, effects: Sequence[Effect], current: str, *, one_axis: bool) -> None:
        """Without ``one_axis`` each row has its own scale, for variables in different units."""
        self.effects, self._current, self._one_axis = effects, current, one_axis
        self.setFixedHeight(round(self._row_height * (len(effects) + 1.4)))
        self.setVisible(bool(effects))
        self.update()

    def event(self, event: Any) -> bool:
        kinds = QEvent.Type
        if event.type() in (kinds.ToolTip, kinds.MouseButtonPress):
            row = int(event.pos().y() // self._row_height)
            if 0 <= row < len(self.effects):
                if event.type() == kinds.ToolTip:
                    QToolTip.showText(event.globalPos(), describe(self.effects[row]), self)
                else:
                    self.chosen.emit(self.effects[row].term)
            return True
        return bool(super().event(event))

    def paintEvent(self, _: object) -> None:
        if not self.effects:
            return
        painter = QPainter(self)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillRect(self.rect(), self.palette().base())
        metrics, height, width = self.fontMetrics(), self._row_height, self.width()
        left = min(0.4 * width, max(metrics.horizontalAdvance(e.term) for e in self.effects)) + 14
        values = [number_text(effect.local.estimate, 2) for effect in self.effects]
        right = width - max(map(metrics.horizontalAdvance, values)) - 14
        for row, (effect, value) in enumerate(zip(self.effects, values, strict=True)):
            low, high = _range(self.effects if self._one_axis else [effect])
            x = _scale(low, high, left, right)
            box = QRectF(0, row * height, width, height)
            if effect.term == self._current:
                painter.fillRect(box, QColor(128, 128, 128, 40))
            painter.setPen(self._ink)
            name = metrics.elidedText(effect.term, Qt.TextElideMode.ElideMiddle, round(left - 12))
            painter.drawText(box.adjusted(4, 0, 0, 0), _MIDDLE, name)
            painter.drawText(
                box.adjusted(0, 0, -4, 0), _MIDDLE | Qt.AlignmentFlag.AlignRight, value
            )
            painter.setPen(QPen(QColor(_MASKED), 1))
            painter.drawLine(QLineF(x(0), box.top(), x(0), box.bottom()))
            colour = (REDS if effect.local.estimate > 0 else BLUES)[1]
            shade = colour if effect.significant else None
            self._local(painter, effect.local, x, box.top() + 0.35 * height, shade)
            if effect.citywide:
                self._citywide(painter, effect.citywide, x, box.top() + 0.72 * height)
        bottom = height * len(self.effects)
        if self._one_axis:
            self._axis(painter, low, high, x, bottom)
        self._key(painter, bottom + height)
        painter.end()

    @property
    def _row_height(self) -> float:
        return 1.9 * float(self.fontMetrics().height())

    @property
    def _ink(self) -> QColor:
        return self.palette().text().color()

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

    def _axis(
        self, painter: QPainter, low: float, high: float, x: Callable[[float], float], y: float
    ) -> None:
        step = round_step((high - low) * 2 * self.fontMetrics().height() / max(x(high) - x(low), 1))
        painter.setPen(QColor(_MASKED))
        painter.drawLine(QLineF(x(low), y, x(high), y))
        for k in range(math.ceil(low / step), math.floor(high / step) + 1):
            painter.drawLine(QLineF(x(k * step), y, x(k * step), y + 3))
            box = QRectF(x(k * step) - 40, y + 3, 80, self._row_height)
            painter.drawText(box, Qt.AlignmentFlag.AlignHCenter, f"{k * step:g}".replace("-", "−"))

    def _key(self, painter: QPainter, y: float) -> None:
        labels = [tr("Significant"), tr("Masked")] + [tr("Citywide")] * bool(
            self.effects[0].citywide
        )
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


def describe(effect: Effect) -> str:
    def words(at: Interval) -> dict[str, str]:
        return {name: number_text(value) for name, value in vars(at).items()}

    lines = [tr("Here: {estimate} (95% interval {low} to {high})", **words(effect.local))]
    if effect.citywide:
        text = tr("Citywide, by OLS: {estimate} ({low} to {high})", **words(effect.citywide))
        lines.append(text)
    return "\n".join(lines)


def _range(effects: Sequence[Effect]) -> tuple[float, float]:
    intervals = [at for effect in effects for at in (effect.local, effect.citywide) if at]
    ends = [end for at in intervals for end in (at.low, at.high) if math.isfinite(end)]
    ends += [0, *(end for effect in effects for end in effect.span)]
    return min(ends), max(ends) if max(ends) > min(ends) else 1


def _scale(low: float, high: float, left: float, right: float) -> Callable[[float], float]:
    return lambda value: float(left + (value - low) / (high - low) * (right - left))
