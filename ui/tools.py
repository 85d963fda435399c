"""Running the algorithms from a panel's buttons, and saying where their files are."""

from __future__ import annotations

import html
from pathlib import Path
from typing import Any

import qgis.utils
from qgis.core import Qgis, QgsProcessingException  # type: ignore[attr-defined]
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import Qt, QUrl
from qgis.PyQt.QtWidgets import QDockWidget, QFileDialog, QWidget

from ..core.i18n import tr

_LINK_SECONDS = 30


def open_dialog(tool: str, parameters: dict[str, Any]) -> None:
    """A link to the report takes the place of Processing's list, which would cover the panel."""
    import processing

    iface: Any = qgis.utils.iface
    reports = iface.mainWindow().findChild(QDockWidget, "ResultsViewer")
    was_hidden = reports is not None and reports.isHidden()
    results = processing.execAlgorithmDialog(f"stationlens:{tool}", parameters) or {}
    if report := results.get("REPORT"):
        if was_hidden:
            reports.hide()
        _announce(iface, _link(report, tr("Open the report")))


def ask_file(parent: QWidget, title: str, stem: Path, suffixes: list[str]) -> str:
    kinds = {f"{suffix.upper()} (*.{suffix})": suffix for suffix in suffixes}
    name, kind = QFileDialog.getSaveFileName(
        parent, title, f"{stem}.{suffixes[0]}", ";;".join(kinds)
    )
    if name and Path(name).suffix[1:].lower() not in suffixes:
        name += f".{kinds.get(kind, suffixes[0])}"
    return str(name)


def ask_brief(parent: QWidget, study: str) -> str:
    stem = Path(study).with_name(f"{Path(study).stem}_brief")
    return ask_file(parent, tr("Save the brief"), stem, ["pdf"])


def save(iface: QgisInterface, tool: str, file: str, parameters: dict[str, Any]) -> None:
    """``file`` is among the ``parameters``."""
    if run(iface, tool, parameters):
        _announce(iface, tr("Saved {file}.", file=_link(file, Path(file).name)))


def run(iface: QgisInterface, tool: str, parameters: dict[str, Any]) -> dict[str, Any] | None:
    import processing

    try:
        with qgis.utils.OverrideCursor(Qt.CursorShape.WaitCursor):
            return dict(processing.run(f"stationlens:{tool}", parameters))
    except QgsProcessingException as error:
        iface.messageBar().pushCritical("StationLens", html.escape(str(error)))
        return None


def _link(file: str, text: str) -> str:
    return f'<a href="{html.escape(QUrl.fromLocalFile(file).toString())}">{html.escape(text)}</a>'


def _announce(iface: QgisInterface, text: str) -> None:
    iface.messageBar().pushMessage("StationLens", text, Qgis.MessageLevel.Success, _LINK_SECONDS)
