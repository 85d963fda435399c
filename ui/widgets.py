"""Small pieces that the plugin's windows share."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from qgis.core import QgsApplication, QgsMapLayer
from qgis.gui import QgisInterface, QgsScrollArea
from qgis.PyQt.QtCore import QSignalBlocker, Qt
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import (
    QComboBox,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QToolButton,
    QWidget,
)

from ..processing.framework.adapter import ICONS


def icon(name: str) -> QIcon:
    return QIcon(str(ICONS / f"{name}.svg"))


def note(text: str = "") -> QLabel:
    """Wrapped text. It is never read as HTML, as it may quote the user's names."""
    label = QLabel(text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setWordWrap(True)
    label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return label


def button(text: str, action: Callable[[], object], theme_icon: str = "") -> QPushButton:
    made = QPushButton(text)
    made.setAutoDefault(False)
    if theme_icon:
        made.setIcon(QgsApplication.getThemeIcon(f"/{theme_icon}.svg"))
    made.clicked.connect(lambda: action())
    return made


def small_button(tip: str, action: Callable[[], object], theme_icon: str) -> QToolButton:
    made = QToolButton()
    made.setToolTip(tip)
    made.setIcon(QgsApplication.getThemeIcon(f"/{theme_icon}.svg"))
    made.clicked.connect(lambda: action())
    return made


def row(*widgets: QWidget) -> QWidget:
    holder = QWidget()
    layout = QHBoxLayout(holder)
    layout.setContentsMargins(0, 0, 0, 0)
    for widget in widgets:
        layout.addWidget(widget)
    return holder


def form(parent: QWidget | None = None) -> QFormLayout:
    layout = QFormLayout(parent)
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    return layout


def show_row(field: QWidget, shown: bool) -> None:
    """Show or hide a field of a form, with its label."""
    field.setVisible(shown)
    field.parentWidget().layout().labelForField(field).setVisible(shown)


def scrolling(content: QWidget) -> QgsScrollArea:
    """QGIS's own, in which the wheel does not change a combo box that it passes over."""
    area = QgsScrollArea()
    area.setWidgetResizable(True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setWidget(content)
    return area


def narrow(box: Any) -> Any:
    """Keep a combo box's longest entry from widening its panel."""
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setMinimumContentsLength(4)
    return box


def combo(options: Iterable[tuple[Any, str]] = ()) -> QComboBox:
    box = narrow(QComboBox())
    refill(box, options, None)
    return box


def refill(box: QComboBox, options: Iterable[tuple[Any, str]], chosen: object) -> None:
    """Offer these values and labels, silently, and choose one if it is there, or else the first."""
    with QSignalBlocker(box):
        box.clear()
        for value, label in options:
            box.addItem(label, value)
        choose(box, chosen)


def zoom_to(iface: QgisInterface, layer: QgsMapLayer) -> None:
    canvas = iface.mapCanvas()
    extent = canvas.mapSettings().layerExtentToOutputExtent(layer, layer.extent())
    extent.scale(1.1)
    canvas.setExtent(extent)
    canvas.refresh()


def choose(box: QComboBox, value: object) -> None:
    box.setCurrentIndex(max(0, box.findData(value)))
