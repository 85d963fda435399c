"""The panel's inputs. Each shows, and gives back, some of the algorithms' parameters."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from qgis.core import Qgis, QgsApplication, QgsRasterLayer, QgsVectorLayer
from qgis.gui import QgsCheckableComboBox, QgsFieldComboBox, QgsMapLayerComboBox
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtWidgets import (
    QActionGroup,
    QCheckBox,
    QComboBox,
    QLabel,
    QMenu,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from ...core.errors import InputError
from ...core.i18n import tr
from ...core.packages import missing_package_message
from ...processing.algorithms.measures.base import AMOUNTS
from ...processing.framework.inputs import DATUMS
from ..memory import project
from ..widgets import button, combo, narrow, row

if TYPE_CHECKING:
    from .groups import GroupsDialog

Settings = dict[str, Any]
"""Parameters by name, with layers given by id: fit for both Processing and JSON."""


class LayerInput(QWidget):
    """A layer of the project, with its datum."""

    changed = pyqtSignal()

    def __init__(self, name: str, *kinds: Qgis.LayerFilter, datum: bool = True) -> None:
        super().__init__()
        self.name, self._has_datum = name, datum
        # Connected before the combo box is, which would move on to whichever layer is next.
        project().layersWillBeRemoved.connect(self._let_go)
        self.layers = narrow(QgsMapLayerComboBox())
        filters = Qgis.LayerFilters()
        for kind in kinds:
            filters |= kind
        self.layers.setFilters(filters)
        self.layers.setAllowEmptyLayer(True)
        self.layers.setLayer(None)
        self.datums = QActionGroup(self)
        self.datum = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        self.datum.setIcon(QgsApplication.getThemeIcon("/mIconProjectionEnabled.svg"))
        self.datum.setToolTip(tr("Datum: set it if the layer comes from a Chinese web map"))
        self.datum.setMenu(QMenu(self))
        for label in DATUMS.values():
            action = self.datums.addAction(label)
            action.setCheckable(True)
            self.datum.menu().addAction(action)
        self.datums.actions()[0].setChecked(True)
        self.rows = QVBoxLayout(self)
        self.rows.setContentsMargins(0, 0, 0, 0)
        self.rows.setSpacing(2)
        self.top = row(self.layers, self.datum)
        self.rows.addWidget(self.top)
        self.datum.hide()
        self.layers.layerChanged.connect(self._layer_changed)
        self.datums.triggered.connect(self._datum_changed)

    @property
    def vector(self) -> QgsVectorLayer | None:
        layer = self.layers.currentLayer()
        return layer if isinstance(layer, QgsVectorLayer) else None

    def settings(self) -> Settings:
        if self.vector is None:
            return {}
        return {self.name: self.vector.id(), f"{self.name}_DATUM": self._datum_index}

    def show_settings(self, settings: Settings) -> None:
        layer = settings.get(self.name) or settings.get(f"{self.name}_RASTER") or ""
        self.layers.setLayer(project().mapLayer(layer))
        self.datums.actions()[settings.get(f"{self.name}_DATUM", 0)].trigger()

    @property
    def _datum_index(self) -> int:
        return int(self.datums.actions().index(self.datums.checkedAction()))

    def _layer_changed(self) -> None:
        self.datum.setVisible(self._has_datum and self.vector is not None)
        self.datums.actions()[0].trigger()

    def _let_go(self, removed: list[str]) -> None:
        if (layer := self.layers.currentLayer()) is not None and layer.id() in removed:
            self.layers.setLayer(None)

    def _datum_changed(self) -> None:
        style = Qt.ToolButtonStyle
        shifted = self._datum_index > 0
        self.datum.setText(self.datums.checkedAction().text().replace("（", " ").split()[0])
        self.datum.setToolButtonStyle(
            style.ToolButtonTextOnly if shifted else style.ToolButtonIconOnly
        )
        self.changed.emit()


class LayerAndField(LayerInput):
    """The field appears once there is a layer. A raster has no field."""

    def __init__(self, name: str, field: str, hint: str, *kinds: Qgis.LayerFilter) -> None:
        super().__init__(name, *kinds)
        self.field_name = field
        self.field = narrow(QgsFieldComboBox())
        self.field.setAllowEmptyFieldName(True)
        self.field.setToolTip(hint)
        self.field.fieldChanged.connect(self.changed)
        self.details = row(self.field)
        self.details.layout().insertWidget(0, QLabel(hint))
        self.details.layout().setStretch(1, 1)
        self.rows.addWidget(self.details)
        self.details.hide()

    def settings(self) -> Settings:
        if isinstance(layer := self.layers.currentLayer(), QgsRasterLayer):
            return {f"{self.name}_RASTER": layer.id()}
        field = self.field.currentField()
        return super().settings() | ({self.field_name: field} if self.vector and field else {})

    def show_settings(self, settings: Settings) -> None:
        super().show_settings(settings)
        self.field.setField(settings.get(self.field_name, ""))

    def _layer_changed(self) -> None:
        self.field.setLayer(self.vector)
        self.field.setField("")
        self.details.setVisible(self.vector is not None)
        super()._layer_changed()


class Counts(LayerAndField):
    """People or jobs: polygons, points or a raster."""

    def __init__(self, name: str) -> None:
        kinds = Qgis.LayerFilter
        super().__init__(
            name,
            f"{name}_FIELD",
            tr("Count"),
            kinds.PointLayer,
            kinds.PolygonLayer,
            kinds.RasterLayer,
        )
        self.cells = combo(AMOUNTS.items())
        self.cells.currentIndexChanged.connect(self.changed)
        self.rows.addWidget(self.cells)
        self.cells.hide()

    def settings(self) -> Settings:
        cells = {f"{self.name}_CELLS": self.cells.currentIndex()}
        return super().settings() | ({} if self.cells.isHidden() else cells)

    def show_settings(self, settings: Settings) -> None:
        super().show_settings(settings)
        self.cells.setCurrentIndex(settings.get(f"{self.name}_CELLS", 0))

    def _layer_changed(self) -> None:
        self.cells.setVisible(isinstance(self.layers.currentLayer(), QgsRasterLayer))
        super()._layer_changed()
        if self.vector is not None and self.vector.geometryType() == Qgis.GeometryType.Polygon:
            numbers = [f.name() for f in self.vector.fields() if f.isNumeric()]
            numbers = [name for name in numbers if name.casefold() not in ("fid", "id")]
            likely = [name for name in numbers if name.upper() == self.name] or numbers
            self.field.setField(likely[0] if len(likely) == 1 else "")


class Grouped(LayerAndField):
    """A layer whose categories can be sorted into groups. Its parameters start with ``stem``."""

    refused = pyqtSignal(str)

    def __init__(
        self, name: str, stem: str, presets: Mapping[Any, str], *kinds: Qgis.LayerFilter
    ) -> None:
        super().__init__(name, f"{stem}_CATEGORY", tr("Category"), *kinds)
        self.stem, self.presets = stem, presets
        self.preset, self.groups = 0, list[str]()
        self.edit = button(tr("Groups…"), self._edit)
        self.details.layout().addWidget(self.edit)
        self.field.fieldChanged.connect(lambda: self._group(0, []))
        self._group(0, [])

    def settings(self) -> Settings:
        settings = super().settings()
        if self.field_name in settings:
            settings |= {f"{self.stem}_PRESET": self.preset} if self.presets else {}
            settings |= {f"{self.stem}_GROUPS": self.groups} if self.groups else {}
        return settings

    def show_settings(self, settings: Settings) -> None:
        super().show_settings(settings)
        self._group(settings.get(f"{self.stem}_PRESET", 0), settings.get(f"{self.stem}_GROUPS", []))

    def groups_dialog(self) -> GroupsDialog:
        from .groups import GroupsDialog

        return GroupsDialog(
            self.layers.currentLayer(), self.field.currentField(), self.presets,
            (self.preset, self.groups), roads=self.stem == "ROAD", parent=self,
        )  # fmt: skip

    def _group(self, preset: int, groups: list[str]) -> None:
        self.preset, self.groups = preset, groups
        self.edit.setEnabled(bool(self.field.currentField()))
        self.changed.emit()

    def _edit(self) -> None:
        try:
            dialog = self.groups_dialog()
        except ModuleNotFoundError as error:
            self.refused.emit(missing_package_message(error))
        except InputError as error:
            self.refused.emit(str(error))
        else:
            if dialog.exec():
                self._group(*dialog.choice())
            dialog.deleteLater()


class FieldsInput(QgsCheckableComboBox):
    """Some fields of the stations."""

    changed = pyqtSignal()

    def __init__(self, name: str, hint: str) -> None:
        super().__init__()
        self.name = name
        narrow(self).setDefaultText(hint)
        self.checkedItemsChanged.connect(self.changed)

    def offer(self, fields: Iterable[str]) -> None:
        ticked = self.checkedItems()
        self.clear()
        self.addItems(list(fields))
        self.show_settings({self.name: ticked})

    def settings(self) -> Settings:
        return {self.name: self.checkedItems()}

    def show_settings(self, settings: Settings) -> None:
        self.deselectAllOptions()
        self.setCheckedItems(settings.get(self.name, []))


class ScaleInput(QComboBox):
    """``TRANSFORM`` and ``LOG_OUTCOME`` as one choice."""

    changed = pyqtSignal()
    name = "TRANSFORM"

    def __init__(self) -> None:
        super().__init__()
        narrow(self).addItems(
            [tr("Automatic"), tr("All as they are"), tr("Take the outcome's logarithm")]
        )
        self.setToolTip(tr("Automatic takes the logarithm of any skewed outcome or variable."))
        self.currentIndexChanged.connect(self.changed)

    def settings(self) -> Settings:
        return {"TRANSFORM": min(self.currentIndex(), 1), "LOG_OUTCOME": self.currentIndex() == 2}

    def show_settings(self, settings: Settings) -> None:
        self.setCurrentIndex(2 if settings.get("LOG_OUTCOME") else settings.get("TRANSFORM", 0))


class FlagInput(QCheckBox):
    changed = pyqtSignal()

    def __init__(self, name: str, label: str, help: str = "", *, default: bool = False) -> None:
        super().__init__(label)
        self.name, self.default = name, default
        self.setToolTip(help)
        self.toggled.connect(self.changed)

    def settings(self) -> Settings:
        return {self.name: self.isChecked()}

    def show_settings(self, settings: Settings) -> None:
        self.setChecked(settings.get(self.name, self.default))
