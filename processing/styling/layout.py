"""A print layout with one map per variable. Only qgis.core, so that it works headless.

Lengths are millimetres.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from qgis.core import (
    Qgis,
    QgsAbstractVectorLayerLabeling,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsFeatureRenderer,
    QgsFillSymbol,
    QgsGeometry,
    QgsLayoutExporter,
    QgsLayoutItemLabel,
    QgsLayoutItemMap,
    QgsLayoutItemPage,
    QgsLayoutItemPicture,
    QgsLayoutItemScaleBar,
    QgsLayoutItemShape,
    QgsLayoutMeasurement,
    QgsLayoutSize,
    QgsMapLayer,
    QgsPrintLayout,
    QgsProject,
    QgsRectangle,
    QgsTextFormat,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QRectF, Qt
from qgis.PyQt.QtGui import QColor, QFont

from ...core.errors import InputError
from ...core.i18n import tr
from ...core.layers.positions import true_unit
from ...core.report.drawing.lettering import estimated_width, wrapped
from ...core.symbology import round_step
from ..read.layers import Layer
from .renderers import style_xml

MARGIN, GAP, HEAD, FOOT = 12, 4, 11, 12
CAPTION, LEGEND, SCALE = 6, 29, 9
"""Around each map: the caption's height, the legend's width, and the scale bar's height."""
LEGEND_ROW, KEY_TYPE = 3.8, 2.3
MAPS_PER_PAGE = 6
NORTH_ARROW = ":/images/north_arrows/layout_default_north_arrow.svg"


@dataclass(frozen=True)
class Panel:
    title: str
    note: str
    renderer: QgsFeatureRenderer
    key: str = ""
    """Stands over the legend, and gives its unit."""
    names: QgsAbstractVectorLayerLabeling | None = None
    focus: Sequence[int] = ()
    """The ids of the features to zoom in on, if not all."""


@dataclass(frozen=True, kw_only=True)
class Plate:
    """Everything that the layout shows."""

    title: str
    footnote: str
    panels: Sequence[Panel]
    layer: QgsVectorLayer
    layers: Sequence[QgsMapLayer]
    """All that are drawn, from the top down."""
    crs: QgsCoordinateReferenceSystem
    extent: QgsRectangle
    paper: tuple[float, float]
    one_page: bool
    """As tall as the maps need: an image has no pages."""


def true_view(
    layer: QgsVectorLayer, rows: Layer, focus: Sequence[int] = ()
) -> tuple[QgsCoordinateReferenceSystem, QgsRectangle]:
    """A CRS that is true to scale, the layer's own if possible, and the layer's extent in it."""
    places = rows.lonlat[np.isfinite(rows.lonlat).all(axis=1)]
    features = layer.getFeatures(list(focus)) if focus else layer.getFeatures()
    shapes = [f.geometry() for f in features if not f.geometry().isEmpty()]
    if not shapes:
        raise InputError(tr("No row of layer “{layer}” has a position.", layer=rows.name))
    crs = rows.crs
    if true_unit(places, rows.from_lonlat, rows.unit_length) is None:
        # A station's own longitude, as a mean would miss a city that spans the 180° meridian.
        lon, lat = np.quantile(places, 0.5, axis=0, method="lower")
        crs = crs.fromProj(f"+proj=aeqd +lon_0={lon:.4f} +lat_0={lat:.4f} +datum=WGS84 +units=m")
    together = QgsGeometry.collectGeometry(shapes)
    together.transform(QgsCoordinateTransform(rows.crs, crs, rows.reference.context))
    extent = together.boundingBox()
    return crs, extent.buffered(
        (0.4 if focus else 0.04) * max(extent.width(), extent.height(), 2500)
    )


def build_layout(plate: Plate, project: QgsProject) -> QgsPrintLayout:
    width, height = plate.paper
    count = len(plate.panels)
    per_page = math.ceil(count / math.ceil(count / MAPS_PER_PAGE))
    shape = plate.extent.height() / plate.extent.width()
    columns = max(range(1, per_page + 1), key=lambda c: _map_width(plate, per_page, c, shape))
    cell_width = (width - 2 * MARGIN + GAP) / columns
    room = (height - 2 * MARGIN - HEAD - FOOT) / math.ceil(per_page / columns)
    map_width = cell_width - GAP - LEGEND
    map_height = min(room - CAPTION - SCALE, max(map_width * shape, 50))
    cell_height = map_height + CAPTION + SCALE
    per_page = count if plate.one_page else per_page
    maps_end = MARGIN + HEAD + math.ceil(per_page / columns) * cell_height
    height = maps_end + FOOT + MARGIN if plate.one_page else height

    layout = QgsPrintLayout(project)
    layout.undoStack().blockCommands(True)
    for first in range(0, count, per_page):
        page = QgsLayoutItemPage(layout)
        page.setPageSize(QgsLayoutSize(width, height))
        layout.pageCollection().addPage(page)
        top, across = page.pos().y(), width - 2 * MARGIN
        _label(layout, plate.title, QRectF(MARGIN, top + MARGIN, across, HEAD), 14, bold=True)
        for index, panel in enumerate(plate.panels[first : first + per_page]):
            row, column = divmod(index, columns)
            x, y = MARGIN + column * cell_width, top + MARGIN + HEAD + row * cell_height
            _panel(layout, plate, panel, QRectF(x, y + CAPTION, map_width, map_height))
        _label(layout, plate.footnote, QRectF(MARGIN, top + maps_end, across, FOOT + 8), 7.5)
    layout.undoStack().blockCommands(False)
    return layout


def export(layout: QgsPrintLayout, path: Path, dpi: int) -> None:
    exporter = QgsLayoutExporter(layout)
    settings: Any
    if path.suffix.lower() == ".pdf":
        settings = QgsLayoutExporter.PdfExportSettings()
        settings.dpi, settings.appendGeoreference, settings.exportMetadata = dpi, False, False
        settings.textRenderFormat = Qgis.TextRenderFormat.AlwaysText
        result = exporter.exportToPdf(str(path), settings)
    else:
        settings = QgsLayoutExporter.ImageExportSettings()
        settings.dpi, settings.exportMetadata = dpi, False
        result = exporter.exportToImage(str(path), settings)
    if result == QgsLayoutExporter.ExportResult.MemoryError:
        raise MemoryError
    if result != QgsLayoutExporter.ExportResult.Success:
        raise OSError(exporter.errorMessage() or path.name)


def _map_width(plate: Plate, count: int, columns: int, shape: float) -> float:
    """How wide the city is drawn, with this many columns."""
    width, height = plate.paper
    across = (width - 2 * MARGIN + GAP) / columns - GAP - LEGEND
    down = (height - 2 * MARGIN - HEAD - FOOT) / math.ceil(count / columns) - CAPTION - SCALE
    return min(across, down / shape) if across >= 40 and down >= 38 else min(across, down) - 100


def _panel(layout: QgsPrintLayout, plate: Plate, panel: Panel, box: QRectF) -> None:
    item = QgsLayoutItemMap(layout)
    item.setId(panel.title)
    _place(layout, item, box)
    item.setCrs(plate.crs)
    item.zoomToExtent(plate.extent)
    item.setLayers(plate.layers)
    item.setKeepLayerSet(True)
    item.setKeepLayerStyles(True)
    item.setLayerStyleOverrides({plate.layer.id(): style_xml(panel.renderer, panel.names)})
    item.setFrameEnabled(True)
    item.setFrameStrokeColor(QColor("#999999"))
    item.setFrameStrokeWidth(QgsLayoutMeasurement(0.15))
    caption = QRectF(box.left(), box.top() - CAPTION + 1, box.width() + LEGEND, CAPTION - 1)
    _fit(_label(layout, panel.title, caption, 10, bold=True), 10, bold=True)
    _legend(layout, panel, QRectF(box.right() + 1.5, box.top(), LEGEND - 1.5, box.height()))
    _label(
        layout,
        panel.note,
        QRectF(box.center().x(), box.bottom() + 1, box.width() / 2 + LEGEND, SCALE - 1),
        7,
    )
    _scale_bar(item, QRectF(box.left(), box.bottom(), box.width() / 2, SCALE))
    arrow = QgsLayoutItemPicture(layout)
    arrow.setPicturePath(NORTH_ARROW)
    arrow.setLinkedMap(item)
    arrow.setNorthMode(QgsLayoutItemPicture.NorthMode.TrueNorth)
    _place(layout, arrow, QRectF(box.right() - 6, box.top() + 4, 5, 6))
    north = _label(layout, "N", QRectF(box.right() - 6, box.top() + 0.8, 5, 3.5), 7)
    north.setHAlign(Qt.AlignmentFlag.AlignHCenter)


def _legend(layout: QgsPrintLayout, panel: Panel, box: QRectF) -> None:
    """A group of patches and labels. In a reopened project, QGIS's own legend would show the
    layer's current style instead of this map's."""
    parts: list[Any] = []
    start = box.top()
    if panel.key:
        lines = wrapped(panel.key, box.width() / KEY_TYPE, estimated_width)
        place = QRectF(box.left(), start, box.width() + GAP, 1.35 * KEY_TYPE * len(lines) + 1.5)
        parts.append(_label(layout, "\n".join(lines), place, 6.5))
        start = place.bottom()
    for index, entry in enumerate(panel.renderer.legendSymbolItems()):
        top = start + index * LEGEND_ROW
        patch = QgsLayoutItemShape(layout)
        fill = {"color": entry.symbol().color().name(), "outline_width": "0.1"}
        patch.setSymbol(QgsFillSymbol.createSimple({**fill, "outline_color": "#707070"}))
        _place(layout, patch, QRectF(box.left(), top + 0.3, 4, LEGEND_ROW - 0.8))
        place = QRectF(box.left() + 5, top, box.width() + GAP - 5, LEGEND_ROW)
        label = _label(layout, entry.label(), place, 7)
        label.setVAlign(Qt.AlignmentFlag.AlignVCenter)
        _fit(label, 7)
        parts += [patch, label]
    if group := layout.groupItems(parts):
        group.setId(tr("Legend of {term}", term=panel.title))


def _scale_bar(item: QgsLayoutItemMap, box: QRectF) -> None:
    bar = QgsLayoutItemScaleBar(item.layout())
    bar.setLinkedMap(item)
    bar.setStyle("Line Ticks Up")
    bar.setUnits(Qgis.DistanceUnit.Kilometers)
    bar.setUnitLabel("km")
    bar.setNumberOfSegmentsLeft(0)
    bar.setNumberOfSegments(1)
    bar.setUnitsPerSegment(round_step(item.scale() * box.width() * 0.45 / 1e6))
    bar.setTextFormat(font(7))
    bar.setHeight(1.2)
    bar.setLabelBarSpace(0.6)
    bar.setBoxContentSpace(0.8)
    _place(item.layout(), bar, box)


def _label(
    layout: QgsPrintLayout, text: str, box: QRectF, points: float, *, bold: bool = False
) -> QgsLayoutItemLabel:
    label = QgsLayoutItemLabel(layout)
    # QGIS would evaluate a name that holds [% … %].
    label.setText(text.replace("[%", "[%'['%]%"))
    label.setTextFormat(font(points, bold=bold))
    _place(layout, label, box)
    return label


def _fit(label: QgsLayoutItemLabel, points: float, *, bold: bool = False) -> None:
    """Long text gets smaller type rather than a second line."""
    shrunk = points * min(1, 0.95 * label.rect().width() / label.sizeForText().width())
    label.setTextFormat(font(shrunk, bold=bold))


def font(points: float, *, bold: bool = False) -> QgsTextFormat:
    text = QgsTextFormat()
    text.setFont(QFont())
    text.setSize(points)
    text.setForcedBold(bold)
    return text


def _place(layout: Any, item: Any, box: QRectF) -> None:
    layout.addLayoutItem(item)
    item.attemptSetSceneRect(box)
