"""The study panel: its form, its buttons, and what it says about a run."""

from __future__ import annotations

import html
from pathlib import Path
from typing import cast

from qgis.gui import QgisInterface, QgsDockWidget, QgsMapCanvas
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import (
    QMessageBox,
    QPlainTextEdit,
    QProgressBar,
    QVBoxLayout,
    QWidget,
)

from ...core.errors import InputError
from ...core.i18n import listing, tr
from ...core.packages import packages
from ..memory import project, recall, remember
from ..widgets import button, note, row, scrolling, zoom_to
from .form import StudyForm
from .inputs import Settings
from .run import Run
from .steps import (
    Step,
    Steps,
    algorithm,
    check,
    example_settings,
    study_path,
    study_steps,
    unused_path,
)

_PATHS = ("OUTPUT", "FEED")
_COLOURS = {"warning": "#b35900", "error": "#d0342c"}


class StudyPanel(QgsDockWidget):
    finished = pyqtSignal(str)
    """The GeoPackage of results."""
    packages_wanted = pyqtSignal()

    def __init__(self, iface: QgisInterface) -> None:
        super().__init__(tr("StationLens study"))
        self.setObjectName("stationlens_study_panel")
        self.iface = iface
        self.run: Run | None = None
        self._last_error = ""
        self._warnings = 0
        self._known: Settings | None = None
        """What the project holds; None while one project gives way to another."""
        self.form = StudyForm(cast(QgsMapCanvas, iface.mapCanvas()))
        self.example = button(tr("Try the example city"), self._try_example)
        self.example.setIcon(algorithm("examplecity").icon())
        self.example.setToolTip(tr("Makes a synthetic city, fills in the steps and runs them."))
        self.lacking = note()
        self.get_packages = button(tr("Install…"), self.packages_wanted.emit)
        self.banner = row(self.lacking, self.get_packages)
        self.banner.layout().setStretch(0, 1)
        self.status = note()
        self.progress = QProgressBar()
        self.log = QPlainTextEdit(readOnly=True, maximumHeight=130)
        self.start = button(tr("Run the study"), self._run_study, "mActionStart")
        self.stop = button(tr("Cancel"), lambda: self.run.cancel())
        self.show_log = button(tr("Log"), lambda: self.log.setVisible(self.log.isHidden()))
        buttons = row(self.start, self.progress, self.stop, self.show_log)
        buttons.layout().setStretch(0, 1)

        self.setWidget(QWidget())
        layout = QVBoxLayout(self.widget())
        layout.setContentsMargins(4, 4, 4, 4)
        for widget in (self.banner, self.example):
            layout.addWidget(widget)
        layout.addWidget(scrolling(self.form), 1)
        for widget in (self.status, self.log, buttons):
            layout.addWidget(widget)

        self._recall()
        self.check_packages()
        self.visibilityChanged.connect(self.form.centre.set_marked)
        self.form.changed.connect(self._changed)
        self.form.refused.connect(lambda text: self._say(text, "error"))
        project().aboutToBeCleared.connect(self._leave)
        project().cleared.connect(self._recall)
        project().readProject.connect(self._recall)
        project().writeProject.connect(self._remember)

    def check_packages(self) -> None:
        lacking = [p.requirement for p in packages() if p.for_study and p.state != "present"]
        self.lacking.setText(
            tr("A study needs these Python packages: {names}.", names=listing(lacking))
        )
        self.banner.setVisible(bool(lacking))

    def shut_down(self) -> None:
        self._leave()
        self.visibilityChanged.disconnect(self.form.centre.set_marked)
        self.form.centre.shut_down()
        project().aboutToBeCleared.disconnect(self._leave)
        project().cleared.disconnect(self._recall)
        project().readProject.disconnect(self._recall)
        project().writeProject.disconnect(self._remember)

    def _recall(self) -> None:
        self._known = None
        self.form.show_settings(recall("study", *_PATHS))
        self._known = self.form.settings()
        self.log.clear()
        self.log.hide()
        self._say("")
        self._show_running()

    def _changed(self) -> None:
        if self._known is not None and self._known != (settings := self.form.settings()):
            self._known = settings
            remember("study", settings, *_PATHS)

    def _remember(self) -> None:
        """The output's path is relative to the project, which may be being saved elsewhere."""
        if recall("study"):
            remember("study", self.form.settings(), *_PATHS)

    def _run_study(self) -> None:
        settings = self.form.settings()
        try:
            check(settings)
        except InputError as error:
            self._say(str(error), "error")
            return
        settings["OUTPUT"] = str(study_path(settings.get("OUTPUT", "")))
        self.form.output.setFilePath(settings["OUTPUT"])
        self._start(study_steps(settings))

    def _try_example(self) -> None:
        if "INPUT" in self.form.settings():
            question = tr("This replaces the choices in the panel. Go on?")
            if (
                QMessageBox.question(self, "StationLens", question)
                != QMessageBox.StandardButton.Yes
            ):
                return
        self._start(self._example_steps())

    def _example_steps(self) -> Steps:
        if not example_settings():
            folder = unused_path("stationlens_example")
            yield Step(algorithm("examplecity"), {"OUTPUT": str(folder)}, 0.25)
        self.form.show_settings(example_settings())
        stations = self.form.inputs["INPUT"].vector
        if group := project().layerTreeRoot().findLayer(stations).parent():
            group.setExpanded(False)
        zoom_to(self.iface, stations)
        yield from study_steps(self.form.settings())

    def _start(self, steps: Steps) -> None:
        self.log.clear()
        self._last_error, self._warnings = "", 0
        self.progress.setValue(0)
        self.run = Run(steps, self)
        self.run.began.connect(self._began)
        self.run.said.connect(self._logged)
        self.run.advanced.connect(self.progress.setValue)
        self.run.ended.connect(self._ended)
        self._show_running()
        self.run.start()

    def _began(self, title: str) -> None:
        self._say(f"{title}…")
        self.log.appendHtml(f"<b>{html.escape(title)}</b>")

    def _logged(self, kind: str, text: str) -> None:
        self._warnings += kind == "warning"
        if kind == "error":
            self._last_error = text
        self.log.appendHtml(f'<span style="{_style(kind)}">{html.escape(text)}</span>')

    def _ended(self, succeeded: bool) -> None:
        run, self.run = self.run, None
        run.deleteLater()
        self._show_running()
        if not succeeded:
            self._say(*((tr("Cancelled."),) if run.cancelled else (self._last_error, "error")))
            return
        study = run.results["OUTPUT"]
        self._say(tr("Done. The results are in {file}.", file=Path(study).name))
        if self._warnings:
            self.log.show()
            self.iface.messageBar().pushWarning(
                "StationLens",
                tr(
                    "The study ran, with warnings ({count}). Read them in the study panel's log.",
                    count=self._warnings,
                ),
            )
        if run.results.get("BEST_LAYER"):
            self.finished.emit(study)

    def _leave(self) -> None:
        self._known = None
        if self.run:
            self.run.abandon()

    def _say(self, text: str, kind: str = "info") -> None:
        self.status.setText(text)
        self.status.setStyleSheet(_style(kind))
        self.status.setVisible(bool(text))

    def _show_running(self) -> None:
        running = self.run is not None
        self.form.setEnabled(not running)
        self.example.setEnabled(not running)
        self.start.setVisible(not running)
        self.progress.setVisible(running)
        self.stop.setVisible(running)


def _style(kind: str) -> str:
    return f"color: {_COLOURS[kind]}" if kind in _COLOURS else ""
