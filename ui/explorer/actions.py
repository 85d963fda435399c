"""The explorer's buttons: the tools that start from the study, and printing what is shown."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import Qgis, QgsVectorLayer
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import QUrl, pyqtSignal
from qgis.PyQt.QtGui import QDesktopServices
from qgis.PyQt.QtWidgets import QVBoxLayout, QWidget

from ...core.i18n import tr
from ..memory import project, report_of
from ..tools import ask_brief, ask_file, open_dialog, run, save
from ..widgets import button, row
from .choices import Choices


class Actions(QWidget):
    scenario_wanted = pyqtSignal(str, str)
    """The study's GeoPackage, and the outcome."""

    def __init__(self, iface: QgisInterface, choices: Choices) -> None:
        super().__init__()
        self.iface, self.choices = iface, choices
        self.predict = button(tr("Predict…"), lambda: open_dialog("predict", self._study))
        self.priorities = button(
            tr("Priorities…"), lambda: open_dialog("stationpriorities", self._study)
        )
        self.scenario = button(tr("What if…"), self._start_scenario)
        self.scenario.setToolTip(tr("Add or close stations, or change the land use around them."))
        self.report = button(tr("Report"), self._open_report)
        self.brief = button(tr("Brief…"), self._write_brief)
        self.brief.setToolTip(tr("Two pages for a board, as a PDF."))
        self.export = button(tr("Export maps…"), self._export_maps)
        self.edit = button(tr("Layout"), self._edit_layout)
        self.edit.setToolTip(tr("Opens the maps as a print layout that you can change."))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(row(self.predict, self.priorities, self.scenario))
        layout.addWidget(row(self.report, self.brief, self.export, self.edit))

    def enable(self) -> None:
        view = self.choices.view
        is_study = bool(view.model.table)
        for each in (self.predict, self.priorities, self.scenario, self.brief):
            each.setEnabled(is_study)
        self.report.setEnabled(is_study and report_of(Path(view.model.study)).is_file())
        self.export.setEnabled(bool(view.terms))
        self.edit.setEnabled(bool(view.terms))

    @property
    def _study(self) -> dict[str, Any]:
        model = self.choices.view.model
        return {"STUDY": model.study, "OUTCOME": model.outcome}

    def _start_scenario(self) -> None:
        self.scenario_wanted.emit(*self._study.values())

    def _open_report(self) -> None:
        report = report_of(Path(self.choices.view.model.study))
        QDesktopServices.openUrl(QUrl.fromLocalFile(str(report)))

    def _write_brief(self) -> None:
        if name := ask_brief(self, self.choices.view.model.study):
            lines = next(iter(self._lines_above(self.choices.draw())), None)
            save(self.iface, "brief", name, {"OUTPUT": name, "LINES": lines, **self._study})

    def _export_maps(self) -> None:
        model = self.choices.view.model
        folder = Path(model.study).parent if model.table else Path(project().homePath())
        stem = folder / (model.table or "maps")
        if name := ask_file(self, tr("Export maps"), stem, ["pdf", "png"]):
            save(self.iface, "printlayout", name, {"OUTPUT": name, **self._maps()})

    def _edit_layout(self) -> None:
        if results := run(self.iface, "printlayout", {"ADD_TO_PROJECT": True, **self._maps()}):
            layout = project().layoutManager().layoutByName(results["LAYOUT"])
            self.iface.openLayoutDesigner(layout)

    def _maps(self) -> dict[str, Any]:
        """The model behind the findings prints what the report maps, so that the two agree."""
        layer, model = self.choices.draw(), self.choices.view.model
        title = f"{self.choices.outcomes.currentText()}: {model.name}" if model.table else ""
        return {
            **(self._study if model.gave_findings else {"INPUT": layer}),
            "TITLE": title,
            "CONTEXT": self._lines_above(layer),
            "ALPHA": self.choices.rule.alpha,
            "CORRECTION": self.choices.rules.currentIndex(),
        }

    @staticmethod
    def _lines_above(layer: QgsVectorLayer) -> list[QgsVectorLayer]:
        """The lines drawn over the map on the canvas, such as the metro, are printed too."""
        root = project().layerTreeRoot()
        order = root.layerOrder()
        return [
            above
            for above in order[: order.index(layer) if layer in order else 0]
            if isinstance(above, QgsVectorLayer)
            and above.geometryType() == Qgis.GeometryType.Line
            and root.findLayer(above).isVisible()
        ]
