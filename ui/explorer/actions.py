"""The explorer's buttons: the tools that start from the study, and printing what is shown."""

from __future__ import annotations

import html
from pathlib import Path
from typing import Any

from qgis.core import Qgis, QgsProcessingException, QgsVectorLayer  # type: ignore[attr-defined]
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import Qt, QUrl, pyqtSignal
from qgis.PyQt.QtGui import QDesktopServices
from qgis.PyQt.QtWidgets import QFileDialog, QVBoxLayout, QWidget
from qgis.utils import OverrideCursor

from ...core.i18n import tr
from ..memory import project, report_of
from ..widgets import button, row
from .choices import Choices


class Actions(QWidget):
    scenario_wanted = pyqtSignal(str, str)
    """The study's GeoPackage, and the outcome."""

    def __init__(self, iface: QgisInterface, choices: Choices) -> None:
        super().__init__()
        self.iface, self.choices = iface, choices
        self.predict = button(tr("Predict…"), lambda: self._open_tool("predict"))
        self.priorities = button(tr("Priorities…"), lambda: self._open_tool("stationpriorities"))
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

    def _open_tool(self, name: str) -> None:
        import processing

        processing.execAlgorithmDialog(f"stationlens:{name}", self._study)

    def _start_scenario(self) -> None:
        self.scenario_wanted.emit(*self._study.values())

    def _open_report(self) -> None:
        report = report_of(Path(self.choices.view.model.study))
        QDesktopServices.openUrl(QUrl.fromLocalFile(str(report)))

    def _write_brief(self) -> None:
        stem = Path(self.choices.view.model.study).stem
        if name := self._ask_file(tr("Save the brief"), f"{stem}_brief", ["pdf"]):
            lines = next(iter(self._lines_above(self.choices.draw())), None)
            self._save("brief", name, LINES=lines, **self._study)

    def _export_maps(self) -> None:
        stem = self.choices.view.model.table or "maps"
        if name := self._ask_file(tr("Export maps"), stem, ["pdf", "png"]):
            self._save("printlayout", name, **self._maps())

    def _edit_layout(self) -> None:
        if results := self._run("printlayout", ADD_TO_PROJECT=True, **self._maps()):
            layout = project().layoutManager().layoutByName(results["LAYOUT"])
            self.iface.openLayoutDesigner(layout)

    def _maps(self) -> dict[str, Any]:
        layer = self.choices.draw()
        return {
            "INPUT": layer,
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

    def _ask_file(self, title: str, stem: str, suffixes: list[str]) -> str:
        model = self.choices.view.model
        folder = Path(model.study).parent if model.table else Path(project().homePath())
        kinds = {f"{suffix.upper()} (*.{suffix})": suffix for suffix in suffixes}
        name, kind = QFileDialog.getSaveFileName(
            self, title, str(folder / f"{stem}.{suffixes[0]}"), ";;".join(kinds)
        )
        if name and Path(name).suffix[1:].lower() not in suffixes:
            name += f".{kinds.get(kind, suffixes[0])}"
        return str(name)

    def _save(self, tool: str, name: str, **parameters: Any) -> None:
        if self._run(tool, OUTPUT=name, **parameters):
            link = html.escape(QUrl.fromLocalFile(name).toString())
            file = f'<a href="{link}">{html.escape(Path(name).name)}</a>'
            self.iface.messageBar().pushSuccess("StationLens", tr("Saved {file}.", file=file))

    def _run(self, tool: str, **parameters: Any) -> dict[str, Any] | None:
        import processing

        try:
            with OverrideCursor(Qt.CursorShape.WaitCursor):
                return dict(processing.run(f"stationlens:{tool}", parameters))
        except QgsProcessingException as error:
            self.iface.messageBar().pushCritical("StationLens", html.escape(str(error)))
            return None
