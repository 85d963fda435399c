"""Drawn sheets as a PDF file, with real text in the fonts that Qt has."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from qgis.PyQt.QtCore import QBuffer, QByteArray, QIODevice, QMarginsF, QRectF
from qgis.PyQt.QtGui import QFont, QFontInfo, QFontMetricsF, QPageSize, QPainter, QPdfWriter
from qgis.PyQt.QtSvg import QSvgRenderer

from ....core.report.drawing.canvas import Canvas


class Printer:
    def __init__(self) -> None:
        font = QFont("Arial")
        font.setStyleHint(QFont.StyleHint.SansSerif)
        font.setPixelSize(100)
        self._family, self._metrics = QFontInfo(font).family(), QFontMetricsF(font)

    def measure(self, text: str) -> float:
        return float(self._metrics.horizontalAdvance(text)) / 100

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
                drawing = QSvgRenderer(QByteArray(sheet.svg(fonts=self._family).encode()))
                drawing.render(painter, QRectF(0, 0, writer.width(), writer.height()))
        finally:
            painter.end()
        path.write_bytes(buffer.data().data())
