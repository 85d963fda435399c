"""Settling the names that match no station, by picking a station for each.

The choices are written into the ALIASES parameter, so that the run can be repeated without them.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from threading import Event
from typing import TYPE_CHECKING, Any, TypeAlias

from qgis.core import QgsProcessingAlgorithm, QgsProcessingContext, QgsProject
from qgis.PyQt.QtCore import Qt, QTimer
from qgis.PyQt.QtWidgets import (
    QAbstractItemView,
    QComboBox,
    QGridLayout,
    QHeaderView,
    QLabel,
    QPushButton,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from ...core.errors import InputError
from ...core.i18n import tr
from ...core.packages import missing_package_message
from ...core.progress import SILENT, Progress

if TYPE_CHECKING:
    from ...core.stations.matching import StationFinder
    from ...core.stations.review import NameReview, OpenName
    from ...processing.read.layers import Layer

Count: TypeAlias = Callable[[Progress], Mapping[str, int]]
"""Gives the rows of each name in the table. It runs off the main thread."""

_SHOWN, _MOST = 6, 200
_POLL_MS = 50
_UNSETTLED, _LEFT_OUT = 0, 1


class NameTable(QWidget):
    def __init__(
        self, algorithm: QgsProcessingAlgorithm, wrapper: Callable[[str], Any], files: str | None
    ) -> None:
        """`files` names the parameter with the record files; without it, the table is a layer."""
        super().__init__()
        self._algorithm, self._wrapper, self._files = algorithm, wrapper, files
        self._context = QgsProcessingContext()
        self._context.setProject(QgsProject.instance())
        self._names: list[OpenName] = []
        self._work: Future[NameReview] | None = None
        self._stop = Event()
        self.destroyed.connect(self._stop.set)
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._poll)

        self.check_button = QPushButton(tr("Check the names"))
        self.check_button.clicked.connect(self.check)
        self.accept_button = QPushButton(tr("Take all suggestions"))
        self.accept_button.clicked.connect(self._accept)
        self.note = QLabel(tr("Lists the names that match no station."))
        self.note.setTextFormat(Qt.TextFormat.PlainText)
        self.note.setWordWrap(True)
        self.table = QTableWidget(0, 4)
        self.table.setHorizontalHeaderLabels(
            [tr("Name in the table"), tr("Rows"), tr("Similar station"), tr("Station")]
        )
        self.table.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.table.verticalHeader().hide()
        header = self.table.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        header.setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.check_button, 0, 0)
        layout.addWidget(self.note, 0, 1)
        layout.addWidget(self.accept_button, 0, 2)
        layout.addWidget(self.table, 1, 0, 1, 3)
        layout.setColumnStretch(1, 1)
        self._clear(self.note.text())

    def check(self) -> None:
        progress, is_regular = Progress(is_cancelled=self._stop.is_set), self._files is None
        try:
            from ...core.stations.matching import StationFinder
            from ...core.stations.review import NameReview

            layer = self._layer("INPUT")
            stations = StationFinder(layer.texts(self._text("NAME_FIELD")), layer.lonlat)
            count = self._counter(stations)
        except (InputError, ModuleNotFoundError) as error:
            self._fail(error)
            return
        pool = ThreadPoolExecutor(1)
        self._work = pool.submit(
            lambda: NameReview(stations, count(progress), is_regular=is_regular)
        )
        pool.shutdown(wait=False)
        self._clear(tr("Reading the names…"))
        self.check_button.setEnabled(False)
        self._timer.start(_POLL_MS)

    def _counter(self, stations: StationFinder) -> Count:
        if self._files is None:
            rows = Counter(filter(None, self._layer("TABLE").texts(self._text("TABLE_NAME_FIELD"))))
            return lambda _: rows
        from ...core.records.preview import station_names

        asked = self._text(self._files), self._text("ENCODING"), self._text("STATION")
        if self._files != "TAPS":
            return partial(station_names, *asked, stations, None)
        buses = self._text("KIND"), self._text("BUS_VALUE"), self._text("CARD")
        return partial(station_names, *asked, stations, buses)

    def _text(self, name: str) -> str:
        if not (value := str(self._wrapper(name).parameterValue() or "").strip()):
            raise self._unfilled(name)
        return value

    def _unfilled(self, name: str) -> InputError:
        label = self._algorithm.parameterDefinition(name).description()
        return InputError(tr("First fill in “{parameter}”, above.", parameter=label))

    def _layer(self, name: str) -> Layer:
        from ...processing.read.layers import Layer

        values = {name: self._wrapper(name).parameterValue()}
        source = self._algorithm.parameterAsSource(values, name, self._context)
        if source is None:
            raise self._unfilled(name)
        return Layer(source, self._context.transformContext(), SILENT)

    def _poll(self) -> None:
        if self._work is None or not self._work.done():
            return
        self._timer.stop()
        self.check_button.setEnabled(True)
        try:
            self._show(self._work.result())
        except (InputError, ModuleNotFoundError) as error:
            self._fail(error)

    def _fail(self, error: InputError | ModuleNotFoundError) -> None:
        self._clear(str(error) if isinstance(error, InputError) else missing_package_message(error))

    def _clear(self, note: str) -> None:
        self.note.setText(note)
        self.table.setRowCount(0)
        self.table.hide()
        self.accept_button.hide()

    def _show(self, review: NameReview) -> None:
        stations, self._names = review.stations, review.open[:_MOST]
        self._clear(
            tr(
                "Stations with rows: {matched} of {stations}. Names to settle: {names}.",
                matched=len(stations.names) - len(review.idle),
                stations=len(stations.names),
                names=len(review.open),
            )
        )
        idle = {stations.names[row] for row in review.idle}
        offered = [name for name in set(stations.names) if name and stations.find(name) >= 0]
        offered.sort(key=lambda name: (name not in idle, name))
        aliases = dict(self._aliases())
        self.table.setRowCount(len(self._names))
        for row, name in enumerate(self._names):
            similar = tr("fits several stations") if name.is_ambiguous else name.suggestion
            for column, text in enumerate((name.name, f"{name.rows:,}", similar)):
                self.table.setItem(row, column, item := QTableWidgetItem(text))
                item.setToolTip(text.replace("<", "< "))
            choice = _Choice()
            choice.addItems(["", tr("(not in the layer)"), *offered])
            choice.insertSeparator(2 + len(idle.intersection(offered)))
            if name.name in aliases:
                target = aliases[name.name]
                choice.setCurrentIndex(choice.findText(target) if target else _LEFT_OUT)
            choice.currentIndexChanged.connect(partial(self._store, row))
            self.table.setCellWidget(row, 3, choice)
        rows = min(_SHOWN, len(self._names))
        height = self.table.horizontalHeader().sizeHint().height() + 4
        self.table.setFixedHeight(height + sum(map(self.table.rowHeight, range(rows))))
        self.table.setVisible(bool(rows))
        self.accept_button.setVisible(any(name.suggestion for name in self._names))

    def _accept(self) -> None:
        for row, name in enumerate(self._names):
            choice = self.table.cellWidget(row, 3)
            if name.suggestion and choice.currentIndex() == _UNSETTLED:
                choice.setCurrentIndex(max(_UNSETTLED, choice.findText(name.suggestion)))

    def _aliases(self) -> list[tuple[str, str]]:
        from ...processing.read.layers import as_texts

        cells = [cell or "" for cell in as_texts(self._wrapper("ALIASES").parameterValue() or [])]
        return [pair for pair in zip(cells[::2], cells[1::2], strict=False) if any(pair)]

    def _store(self, row: int, index: int) -> None:
        name = self._names[row].name
        aliases = [pair for pair in self._aliases() if pair[0] != name]
        if index > _UNSETTLED:
            target = "" if index == _LEFT_OUT else self.table.cellWidget(row, 3).currentText()
            aliases.append((name, target))
        cells = [cell for pair in aliases for cell in pair]
        self._wrapper("ALIASES").setParameterValue(cells, self._context)


class _Choice(QComboBox):
    def wheelEvent(self, event: Any) -> None:
        """Scrolling through the table must not give a name to another station."""
        event.ignore()
