"""Drawn sheets as a PDF file, with real text in the fonts that Qt has."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from qgis.PyQt.QtCore import QBuffer, QByteArray, QIODevice, QMarginsF, QPointF, QRectF, Qt
from qgis.PyQt.QtGui import (
    QColor,
    QFont,
    QFontMetricsF,
    QPageSize,
    QPainter,
    QPainterPath,
    QPdfWriter,
    QPen,
)
from qgis.PyQt.QtSvg import QSvgRenderer

from ...core.report.drawing.canvas import HALO, Canvas, Words

_EM = 100
"""Text is set at this size and scaled, so that its width does not depend on hinting."""


def _font(*, bold: bool = False) -> QFont:
    font = QFont("Arial")
    font.setStyleHint(QFont.StyleHint.SansSerif)
    font.setPixelSize(_EM)
    font.setBold(bold)
    return font


class Printer:
    def __init__(self) -> None:
        self._metrics = QFontMetricsF(_font())

    def measure(self, text: str) -> float:
        return float(self._metrics.horizontalAdvance(text)) / _EM

    def save(self, sheets: Sequence[Canvas], title: str, path: Path) -> None:
        """Through memory, as Qt would not say that the disk is full."""
        buffer = QBuffer()
        buffer.open(QIODevice.OpenModeFlag.WriteOnly)
        writer = QPdfWriter(buffer)
        writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
        writer.setPageMargins(QMarginsF())
        writer.setTitle(title)
        writer.setCreator("StationLens")
        painter = QPainter(writer)
        try:
            for number, sheet in enumerate(sheets):
                if number:
                    writer.newPage()
                painter.resetTransform()
                painter.scale(writer.width() / sheet.width, writer.height() / sheet.height)
                shapes = QSvgRenderer(QByteArray(replace(sheet, words=[]).svg().encode()))
                shapes.render(painter, QRectF(0, 0, sheet.width, sheet.height))
                for words in sheet.words:
                    _write(painter, words)
        finally:
            painter.end()
        path.write_bytes(buffer.data().data())


def _write(painter: QPainter, words: Words) -> None:
    """Qt's SVG renderer would turn text into outlines, which cannot be searched or copied."""
    font, scale = _font(bold=words.bold), words.size / _EM
    share = {"start": 0, "middle": 0.5, "end": 1}[words.anchor]
    start = QPointF(-share * QFontMetricsF(font).horizontalAdvance(words.text), 0)
    painter.save()
    painter.translate(words.x, words.y)
    painter.rotate(-90 * words.upright)
    painter.scale(scale, scale)
    if words.halo:
        outline, pen = QPainterPath(), QPen(QColor("white"), HALO / scale)
        outline.addText(start, font, words.text)
        pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
        painter.strokePath(outline, pen)
    painter.setFont(font)
    painter.setPen(QColor(words.colour))
    painter.drawText(start, words.text)
    painter.restore()
