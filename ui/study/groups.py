"""The window in which a field's real categories are sorted into groups."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
from qgis.core import Qgis, QgsFeatureRequest, QgsVectorLayer
from qgis.PyQt.QtCore import QSignalBlocker, Qt
from qgis.PyQt.QtWidgets import (
    QAbstractItemView,
    QDialog,
    QDialogButtonBox,
    QHeaderView,
    QTableWidget,
    QTableWidgetItem,
    QVBoxLayout,
    QWidget,
)
from qgis.utils import OverrideCursor

from ...core.arrays import Texts
from ...core.errors import InputError
from ...core.i18n import listing, tr
from ...core.measures.presets import poi_grouping, road_grouping
from ...core.tables.categories import Categories, Grouping, spelling
from ...processing.read.layers import as_texts
from ..widgets import button, combo, form, note, refill, row

MOST_CATEGORIES = 5000
CATEGORY, COUNT, GROUP = range(3)


class GroupsDialog(QDialog):
    """``chosen`` is what `choice` gave before."""

    def __init__(
        self,
        layer: QgsVectorLayer,
        field: str,
        presets: Mapping[Any, str],
        chosen: tuple[int, list[str]],
        *,
        roads: bool,
        parent: QWidget,
    ) -> None:
        preset, groups = chosen
        with OverrideCursor(Qt.CursorShape.WaitCursor):
            self.values = _read(layer, field)
            self.found = Categories.of(self.values)
        if len(self.found.labels) > MOST_CATEGORIES:
            raise InputError(
                tr(
                    "“{field}” has {count:,} different values, too many to be categories. "
                    "Choose a broader field.",
                    field=field,
                    count=len(self.found.labels),
                )
            )
        super().__init__(parent)
        self._grouping: Any = road_grouping if roads else poi_grouping
        self.setWindowTitle(tr("Groups of {layer}", layer=layer.name()))
        presets = presets or {"none": tr("Each category on its own")}
        self.presets = combo([*presets.items(), ("own", tr("My own groups"))])
        counts = np.bincount(self.found.codes, minlength=len(self.found.labels))
        self.order = np.argsort(-counts, kind="stable").tolist()
        self.table = self._table(counts.tolist())
        self.name = combo()
        self.name.setEditable(True)
        self.name.lineEdit().setPlaceholderText(tr("Name of a group"))
        self.assign = button(tr("Put the selected rows in this group"), self._assign)
        self.summary = note()
        standard = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(standard.Ok | standard.Cancel)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)

        layout = QVBoxLayout(self)
        layout.addLayout(top := form())
        top.addRow(tr("Start from"), self.presets)
        for widget in (self.table, row(self.name, self.assign), self.summary, buttons):
            layout.addWidget(widget)
        self.resize(620, 520)

        if groups:
            self._show(list(zip(groups[::2], groups[1::2], strict=True)))
            self._edited()
        else:
            self.presets.setCurrentIndex(preset)
            self._show_preset()
        self.presets.activated.connect(self._show_preset)
        self.table.itemChanged.connect(self._edited)

    def choice(self) -> tuple[int, list[str]]:
        """The preset's index, and the user's own groups as the algorithm's matrix."""
        if self.presets.currentData() != "own":
            return self.presets.currentIndex(), []
        pairs = zip(self.order, self._groups(), strict=True)
        return 0, [cell for index, group in pairs for cell in (self.found.labels[index], group)]

    def _table(self, counts: list[int]) -> QTableWidget:
        table = QTableWidget(len(counts), 3)
        table.setHorizontalHeaderLabels([tr("Category"), tr("Features"), tr("Group")])
        table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        table.horizontalHeader().setSectionResizeMode(COUNT, QHeaderView.ResizeMode.Fixed)
        table.verticalHeader().hide()
        table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        for place, index in enumerate(self.order):
            label = QTableWidgetItem(self.found.labels[index] or "NULL")
            count = QTableWidgetItem(f"{counts[index]:,}")
            count.setTextAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            for column, item in enumerate((label, count, QTableWidgetItem())):
                if column != GROUP:
                    item.setFlags(item.flags() & ~Qt.ItemFlag.ItemIsEditable)
                table.setItem(place, column, item)
        return table

    def _groups(self) -> list[str]:
        return [spelling(self.table.item(r, GROUP).text()) for r in range(len(self.order))]

    def _show_preset(self) -> None:
        preset = self.presets.currentData()
        if preset != "own" and self.order:
            self._show(self._grouping(preset, self.values))

    def _show(self, grouping: Grouping) -> None:
        own = [label or "unknown" for label in self.found.labels]
        groups = self.found.groups_under(grouping) if grouping else own
        with QSignalBlocker(self.table):
            for place, index in enumerate(self.order):
                self.table.item(place, GROUP).setText(groups[index] or "")
        self._summarise()

    def _assign(self) -> None:
        with QSignalBlocker(self.table):
            for index in self.table.selectionModel().selectedRows():
                self.table.item(index.row(), GROUP).setText(self.name.currentText())
        self._edited()

    def _edited(self) -> None:
        self.presets.setCurrentIndex(self.presets.count() - 1)
        self._summarise()

    def _summarise(self) -> None:
        groups = Counter(self._groups())
        left_out = groups.pop("", 0)
        refill(self.name, ((group, group) for group in groups), None)
        self.name.setEditText("")
        self.summary.setText(
            tr(
                "Groups ({count}): {names}.\nCategories with no group ({left_out}) count in the "
                "total only.",
                count=len(groups),
                names=listing(groups),
                left_out=left_out,
            )
        )


def _read(layer: QgsVectorLayer, field: str) -> Texts:
    index = layer.fields().indexOf(field)
    request = QgsFeatureRequest().setFlags(Qgis.FeatureRequestFlag.NoGeometry)
    return as_texts([f[index] for f in layer.getFeatures(request.setSubsetOfAttributes([index]))])
