"""Picking columns from a record file's own, with its first rows in view.

The parameters stay plain texts, and this only adds to the stock dialog's widgets. So models,
batch mode and the command line are not involved.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import Qt, QTimer
from qgis.PyQt.QtWidgets import (
    QAbstractItemView,
    QLabel,
    QLineEdit,
    QMenu,
    QTableWidget,
    QTableWidgetItem,
    QVBoxLayout,
    QWidget,
)

from ...core.errors import InputError
from ...core.i18n import tr
from ...core.packages import missing_package_message

if TYPE_CHECKING:
    from ...core.records.preview import Preview

_ROWS = 4
_TYPING_PAUSE_MS = 300


def add_columns(
    wrapper: Callable[[str], Any],
    *,
    files: str,
    columns: Mapping[str, int],
    values: Mapping[str, str],
) -> None:
    """Give a dialog a preview of the parameter ``files``, and menus to pick from.

    ``columns`` says how many columns each parameter takes; ``values`` names, for each parameter
    that takes a column's values, the parameter with that column.
    """
    edits = {name: wrapper(name).wrappedWidget() for name in ("ENCODING", *columns, *values)}
    preview = FilePreview(wrapper(files).parameterValue, edits["ENCODING"].text, "CARD" in columns)
    insert_below(edits["ENCODING"], preview)
    for name in (files, "ENCODING"):
        wrapper(name).widgetValueHasChanged.connect(preview.load_soon)

    Picker(edits["ENCODING"], 1, _encodings)
    for name, most in columns.items():
        Picker(edits[name], most, preview.columns)
    for name, column in values.items():
        Picker(edits[name], 1, partial(preview.values_of, edits[column].text))


def insert_below(field: QWidget, widget: QWidget) -> None:
    layout: Any = field.parentWidget().layout()
    layout.insertWidget(layout.indexOf(field) + 1, widget)


class FilePreview(QWidget):
    def __init__(
        self, location: Callable[[], object], encoding: Callable[[], str], private: bool
    ) -> None:
        super().__init__()
        self._location, self._encoding = location, encoding
        self.private = private
        self._preview: Preview | None = None
        self.note = QLabel()
        self.note.setTextFormat(Qt.TextFormat.PlainText)
        self.note.setWordWrap(True)
        self.table = QTableWidget()
        self.table.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.table.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.table.verticalHeader().hide()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.note)
        layout.addWidget(self.table)
        self._timer = QTimer(self)
        self._timer.setSingleShot(True)
        self._timer.timeout.connect(self.load)
        self.load()

    def load_soon(self, *_: object) -> None:
        self._timer.start(_TYPING_PAUSE_MS)

    def load(self) -> None:
        self._timer.stop()
        self._preview, note = self._read()
        self.note.setText(note)
        self.table.setVisible(self._preview is not None)
        if self._preview is not None:
            self._show(self._preview)

    def columns(self) -> dict[str, str]:
        """Each column as a parameter would name it, and its line in the menu."""
        if self._timer.isActive():
            self.load()
        if self._preview is None:
            return {}
        found = zip(self._preview.options, self._preview.titles, strict=True)
        examples = [*(self._preview.rows or [[]])[0], *[""] * len(self._preview.titles)]
        return {
            option: f"{title}\t{example[:30]}"
            for (option, title), example in zip(found, examples, strict=False)
        }

    def values_of(self, column: Callable[[], str]) -> dict[str, str]:
        if self._preview is None or not column().strip():
            return {}
        try:
            return {value: value for value in self._preview.values(column().strip())}
        except InputError:
            return {}

    def _read(self) -> tuple[Preview | None, str]:
        if not self._location():
            return None, tr("Choose a file to see its first rows here.")
        try:
            from ...core.records.preview import preview

            found = preview(str(self._location()), self._encoding(), private=self.private)
        except InputError as error:
            return None, str(error)
        except ModuleNotFoundError as error:
            return None, missing_package_message(error)
        if self.private:
            return found, tr(
                "The first rows of {file}, with 9 and x for what could be a card number:",
                file=found.file,
            )
        return found, tr("The first rows of {file}:", file=found.file)

    def _show(self, preview: Preview) -> None:
        table, rows = self.table, preview.rows[:_ROWS]
        table.clear()
        table.setColumnCount(len(preview.titles))
        table.setRowCount(len(rows))
        table.setHorizontalHeaderLabels(preview.titles)
        height = table.fontMetrics().height() + 6
        for row, cells in enumerate(rows):
            table.setRowHeight(row, height)
            for column, cell in enumerate(cells[: len(preview.titles)]):
                table.setItem(row, column, QTableWidgetItem(cell[:60]))
        table.resizeColumnsToContents()
        frame = table.horizontalHeader().sizeHint() + table.horizontalScrollBar().sizeHint()
        table.setFixedHeight(frame.height() + sum(map(table.rowHeight, range(len(rows)))) + 4)


class Picker(QMenu):
    """A menu at the end of a text field. Where several choices are wanted, each is appended."""

    def __init__(
        self, edit: QLineEdit, most: int, choices: Callable[[], Mapping[str, str]]
    ) -> None:
        super().__init__(edit)
        self._edit, self._most, self._choices = edit, most, choices
        icon = QgsApplication.getThemeIcon("/mActionArrowDown.svg")
        button = edit.addAction(icon, QLineEdit.ActionPosition.TrailingPosition)
        button.setToolTip(tr("Pick one") if most == 1 else tr("Pick one, or several in turn"))
        button.triggered.connect(self.open)

    def open(self) -> None:
        self.clear()
        for choice, label in self._choices().items():
            action = self.addAction(label.replace("&", "&&"))
            action.setCheckable(True)
            action.setChecked(choice in self._chosen())
            action.triggered.connect(partial(self._pick, choice))
        if self.isEmpty():
            self.addAction(tr("Fill in the fields above first")).setEnabled(False)
        corner = self._edit.mapToGlobal(self._edit.rect().bottomRight())
        corner.setX(corner.x() - self.sizeHint().width())
        self.popup(corner)

    def _chosen(self) -> Sequence[str]:
        return [part.strip() for part in self._edit.text().split(",") if part.strip()]

    def _pick(self, choice: str, _: bool = False) -> None:
        chosen = self._chosen()
        if self._most > 1 and choice in chosen:
            chosen = [other for other in chosen if other != choice]
        else:
            chosen = [*chosen, choice] if len(chosen) < self._most else [choice]
        self._edit.setText(",".join(chosen))


def _encodings() -> dict[str, str]:
    names = "UTF-8", "GBK", "GB18030", "Big5", "Shift_JIS", "EUC-KR", "windows-1252", "UTF-16"
    return {name: name for name in names}
