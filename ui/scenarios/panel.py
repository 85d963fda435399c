"""The scenarios' panel."""

from __future__ import annotations

from pathlib import Path
from typing import Any, cast

from qgis.core import QgsApplication
from qgis.gui import QgisInterface, QgsDockWidget, QgsDoubleSpinBox, QgsFileWidget, QgsMapCanvas
from qgis.PyQt.QtCore import QSignalBlocker
from qgis.PyQt.QtWidgets import QInputDialog, QListWidget, QVBoxLayout, QWidget

from ...core.decisions.scenarios.forecaster import Forecaster
from ...core.decisions.scenarios.openings import record
from ...core.decisions.scenarios.result import Forecast
from ...core.errors import InputError
from ...core.i18n import tr
from ...core.report.decisions.scenario import associations_note, headline
from ...processing.algorithms.study.stored import open_study
from ..memory import project
from ..tools import ask_brief, open_dialog, save
from ..widgets import button, combo, form, note, refill, row, scrolling, small_button
from .drafts import Draft, Edit, Kind, Saved
from .loading import Loading
from .overlay import Overlay
from .table import ChangesTable
from .tools import EditTools


class ScenarioPanel(QgsDockWidget):
    def __init__(self, iface: QgisInterface) -> None:
        super().__init__(tr("StationLens scenarios"))
        self.setObjectName("stationlens_scenario_panel")
        self.iface = iface
        self.canvas = cast(QgsMapCanvas, iface.mapCanvas())
        self.saved = Saved()
        self.forecaster: Forecaster | None = None
        self.forecast: Forecast | None = None
        self.loading: Loading | None = None
        self._known: dict[tuple[object, ...], Forecast] = {}
        """The last two forecasts, so that the one beside is not made again at each click."""
        self.overlay, self.tools = Overlay(self.canvas), EditTools(self.canvas)
        self.file = QgsFileWidget()
        self.file.setFilter("GeoPackage (*.gpkg)")
        self.outcome, self.drafts, self.beside = combo(), combo(), combo()
        self.factor = QgsDoubleSpinBox()
        self.factor.setRange(0, 20)
        self.factor.setSingleStep(0.1)
        self.factor.setKeyboardTracking(False)
        self.factor.setClearValue(0, tr("As at real openings"))
        self.edits, self.table = QListWidget(), ChangesTable()
        self.status, self.answer, self.cautions = note(), note(), note()
        self._arrange()

        self.file.fileChanged.connect(self.open)
        self.outcome.activated.connect(
            lambda: self.open(self.saved.study, self.outcome.currentData())
        )
        for box in (self.drafts, self.beside):
            box.activated.connect(self._chosen)
        self.factor.valueChanged.connect(self._factor_set)
        self.tools.clicked.connect(self._clicked)
        self.openedStateChanged.connect(self._opened_or_closed)
        project().readProject.connect(self._project_changed)
        project().cleared.connect(self._project_changed)
        self._project_changed()

    @property
    def draft(self) -> Draft:
        if not self.saved.drafts:
            self.saved.drafts.append(Draft(self._free_name()))
        return self.saved.drafts[self.saved.chosen]

    def open(self, study: str = "", outcome: str = "") -> None:
        """With no study, the project's own. The scenarios stay, as they are places on the map."""
        if study:
            self.saved.study, self.saved.outcome = study, outcome
        if study or not (self.forecaster or self.loading):
            self._load()

    def shut_down(self) -> None:
        project().readProject.disconnect(self._project_changed)
        project().cleared.disconnect(self._project_changed)
        self.openedStateChanged.disconnect(self._opened_or_closed)
        self._unload()
        self.canvas.scene().removeItem(self.overlay)
        for tool in self.tools.tools.values():
            tool.deleteLater()

    def _arrange(self) -> None:
        self.copy = small_button(tr("Copy the scenario"), self._copy, "mActionEditCopy")
        self.new = small_button(
            tr("New scenario"), lambda: self._add(Draft(self._free_name())), "symbologyAdd"
        )
        rename = small_button(tr("Rename the scenario"), self._rename, "mActionToggleEditing")
        delete = small_button(tr("Delete the scenario"), self._delete, "mActionDeleteSelected")
        self.undo = small_button(
            tr("Remove the chosen change, or the last"), self._remove, "mActionUndo"
        )
        self.export = button(tr("Layer and report…"), self._export)
        self.brief = button(tr("Brief…"), self._write_brief)
        self.brief.setToolTip(tr("Two pages for a board, with this scenario, as a PDF."))
        self.edits.setFixedHeight(4 * self.fontMetrics().height() + 12)
        font = self.answer.font()
        font.setBold(True)
        self.answer.setFont(font)
        self.working = QWidget()
        inside = form(self.working)
        inside.setContentsMargins(0, 0, 0, 0)
        inside.addRow(tr("Scenario"), row(self.drafts, self.new, self.copy, rename, delete))
        inside.addRow(tr("Beside it"), self.beside)
        inside.addRow(tr("Opening factor"), self.factor)
        for widget in (self.tools, row(self.edits, self.undo), self.answer, self.table):
            inside.addRow(widget)
        for widget in (row(self.export, self.brief), note(record()), self.cautions):
            inside.addRow(widget)
        layout = QVBoxLayout(body := QWidget())
        layout.addLayout(top := form())
        top.addRow(tr("Stored study"), self.file)
        top.addRow(tr("Outcome"), self.outcome)
        layout.addWidget(self.status)
        layout.addWidget(self.working)
        layout.addStretch()
        self.setWidget(scrolling(body))

    def _project_changed(self) -> None:
        self.saved = Saved.from_project()
        self._unload()
        if self.isVisible():
            self._load()

    def _opened_or_closed(self, opened: bool) -> None:
        self.overlay.setVisible(opened)
        if opened:
            self.open()
        else:
            self.tools.put_away()

    def _unload(self) -> None:
        if self.loading is not None:
            self.loading.abandon()
        self.loading = self.forecaster = self.forecast = None
        self._known.clear()
        self.tools.put_away()
        self.overlay.clear()
        self.working.hide()
        with QSignalBlocker(self.file):
            self.file.setFilePath(self.saved.study)
        self._say(tr("Choose the GeoPackage of a study."))

    def _load(self) -> None:
        self._unload()
        if not self.saved.study:
            return
        try:
            stored = open_study(Path(self.saved.study), project().transformContext())
        except InputError as error:
            self._say(str(error))
            return
        outcomes, labels = stored.study.outcomes, stored.study.stations.labels
        refill(self.outcome, ((name, labels[name].text) for name in outcomes), self.saved.outcome)
        self.saved.outcome = self.outcome.currentData()
        self._say(tr("Opening the study") + "…")
        self.loading = Loading(stored, self.saved.outcome, self._loaded)
        QgsApplication.taskManager().addTask(self.loading)

    def _loaded(self, result: Forecaster | str) -> None:
        self.loading = None
        if isinstance(result, str):
            self._say(result)
            return
        self.forecaster = result
        self._say("")
        self.working.show()
        self.tools.offer(result)
        self._show()

    def _say(self, text: str) -> None:
        self.status.setText(text)
        self.status.setVisible(bool(text))

    def _clicked(self, kind: Kind, lon: float, lat: float) -> None:
        if self.forecaster is not None:
            self._toggle(
                self.tools.edit(kind, lon, lat, self.draft, self.forecaster.study.stations)
            )

    def _toggle(self, edit: Edit) -> None:
        """A second click on a closed station opens it again."""
        if edit.kind == "close" and edit in self.draft.edits:
            self.draft.edits.remove(edit)
        else:
            self.draft.edits.append(edit)
        self._changed()

    def _remove(self) -> None:
        if self.draft.edits:
            del self.draft.edits[self.edits.currentRow()]
            self._changed()

    def _factor_set(self, value: float) -> None:
        self.draft.opening_factor = value
        self._changed()

    def _chosen(self) -> None:
        self.saved.chosen, self.saved.beside = self.drafts.currentData(), self.beside.currentData()
        self._changed()

    def _free_name(self) -> str:
        taken = {draft.name for draft in self.saved.drafts}
        names = (tr("Scenario {number}", number=n + 1) for n in range(len(taken) + 1))
        return next(name for name in names if name not in taken)

    def _add(self, draft: Draft) -> None:
        self.saved.drafts.append(draft)
        self.saved.chosen = len(self.saved.drafts) - 1
        self._changed()

    def _copy(self) -> None:
        self._add(Draft(self._free_name(), list(self.draft.edits), self.draft.opening_factor))

    def _rename(self) -> None:
        title = tr("Rename the scenario")
        name, accepted = QInputDialog.getText(self, title, tr("Name"), text=self.draft.name)
        if accepted and name.strip():
            self.draft.name = name.strip()
            self._changed()

    def _delete(self) -> None:
        del self.saved.drafts[self.saved.chosen]
        self.saved.chosen, self.saved.beside = max(self.saved.chosen - 1, 0), -1
        self._changed()

    def _changed(self) -> None:
        self._show()
        self.saved.to_project()

    def _show(self) -> None:
        saved, draft, things = self.saved, self.draft, self.tools.things
        names = list(enumerate(each.name for each in saved.drafts))
        refill(self.drafts, names, saved.chosen)
        others = [(-1, tr("Nothing")), *(each for each in names if each[0] != saved.chosen)]
        refill(self.beside, others, saved.beside)
        saved.beside = self.beside.currentData()
        with QSignalBlocker(self.factor):
            self.factor.setValue(draft.opening_factor)
        self.edits.clear()
        self.edits.addItems([edit.text(things) for edit in draft.edits])
        self.edits.scrollToBottom()
        for each in (self.export, self.brief):
            each.setEnabled(bool(draft.edits))
        try:
            self._show_forecasts([draft, *saved.drafts[saved.beside :][: saved.beside >= 0]])
        except InputError as error:
            self.forecast = None
            self.answer.setText(str(error))
            self.cautions.clear()
            self.table.setRowCount(0)
            self.overlay.clear()

    def _show_forecasts(self, drafts: list[Draft]) -> None:
        if (forecaster := self.forecaster) is None:
            return
        keys = [(*draft.edits, draft.opening_factor) for draft in drafts]
        self._known = {
            key: self._known.get(key) or forecaster.forecast(draft.plan(forecaster.study.stations))
            for key, draft in zip(keys, drafts, strict=True)
        }
        self.forecast = forecast = self._known[keys[0]]
        invitation = tr("Choose a button above, and click on the map.")
        self.answer.setText(headline(forecast) if drafts[0].edits else invitation)
        associations = [associations_note()] if drafts[0].of_kind("add") else []
        self.cautions.setText("\n\n".join([*forecast.cautions, *associations]))
        self.overlay.draw(forecast, drafts[0], self.tools.things)
        if len(drafts) == 1:
            self.table.show_one(forecast)
        else:
            self.table.show_two([draft.name for draft in drafts], [self._known[k] for k in keys])

    def _parameters(self) -> dict[str, Any]:
        factor = {"OPENING_FACTOR": self.draft.opening_factor} if self.draft.opening_factor else {}
        return {"STUDY": self.saved.study, "OUTCOME": self.saved.outcome, **factor}

    def _export(self) -> None:
        """The tool's dialog can choose only among the project's layers."""
        layers = self.draft.layers()
        project().addMapLayers(list(layers.values()))
        ids = [layer.id() for layer in layers.values()]
        open_dialog("scenario", self._parameters() | layers)
        project().removeMapLayers(ids)

    def _write_brief(self) -> None:
        if name := ask_brief(self, self.saved.study):
            outputs = {"BRIEF": name, "OUTPUT": "TEMPORARY_OUTPUT", "REPORT": None}
            save(self.iface, "scenario", name, self._parameters() | self.draft.layers() | outputs)
