"""The window that shows which packages are missing, and installs them."""

from __future__ import annotations

import sys
from importlib.util import find_spec

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtWidgets import (
    QApplication,
    QDialog,
    QHeaderView,
    QPlainTextEdit,
    QProgressBar,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from ...core.i18n import listing, tr
from ...core.packages import Package, packages
from ..widgets import button, note, row
from .folder import attach
from .pip import Installation, manual_commands


class PackagesDialog(QDialog):
    changed = pyqtSignal()

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("StationLens: Python packages"))
        self.installation: Installation | None = None
        self.table = QTreeWidget()
        self.table.setRootIsDecorated(False)
        self.table.setHeaderLabels([tr("Package"), tr("Needed for"), tr("Status")])
        self.table.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.table.itemChanged.connect(self._enable)
        self.status = note()
        self.busy = QProgressBar(maximum=0)
        self.log = QPlainTextEdit(readOnly=True, maximumHeight=110)
        self.command = QPlainTextEdit(readOnly=True, maximumHeight=90)
        self.copy = button(tr("Copy the command"), self._copy, "mActionEditCopy")
        self.install = button(tr("Install"), self._start)
        self.stop = button(tr("Cancel"), self.shut_down)
        self.check = button(tr("Check again"), self.refresh)
        buttons = row(
            self.copy, self.check, self.install, self.stop, button(tr("Close"), self.hide)
        )
        buttons.layout().insertStretch(1)
        layout = QVBoxLayout(self)
        layout.addWidget(self.table, 1)
        for widget in (self.status, self.command, self.busy, self.log, buttons):
            layout.addWidget(widget)
        self.resize(680, 480)

    def refresh(self) -> None:
        if self.installation:
            return
        attach()
        self.table.clear()
        states = {package: package.state for package in packages()}
        for package, state in states.items():
            text, picture = {
                "present": (package.version or tr("Installed"), "mIconSuccess"),
                "missing": (tr("Missing"), "mIconWarning"),
                "old": (tr("{version} is too old", version=package.version), "mIconCritical"),
            }[state]
            item = QTreeWidgetItem([package.name, package.purpose, text])
            item.setIcon(2, QgsApplication.getThemeIcon(f"/{picture}.svg"))
            if state == "missing":
                item.setCheckState(0, Qt.CheckState.Checked)
            self.table.addTopLevelItem(item)
        lines = []
        if "missing" in states.values():
            lines.append(
                tr(
                    "Install downloads the ticked packages with pip into your QGIS profile. "
                    "QGIS's own packages stay as they are."
                )
            )
        if old := [package.requirement for package, state in states.items() if state == "old"]:
            lines.append(
                tr(
                    "StationLens needs {packages}, and never replaces a package that QGIS uses. "
                    "Update QGIS, or the system's package.",
                    packages=listing(old),
                )
            )
        self.status.setText("\n".join(lines) or tr("Everything is installed."))
        for widget in (self.command, self.copy, self.log):
            widget.hide()
        self._enable()
        self.changed.emit()

    def shut_down(self) -> None:
        if self.installation:
            self.installation.cancel()

    def _ticked(self) -> list[Package]:
        items = map(self.table.topLevelItem, range(self.table.topLevelItemCount()))
        ticked = {item.text(0) for item in items if item.checkState(0) == Qt.CheckState.Checked}
        return [package for package in packages() if package.name in ticked]

    def _enable(self) -> None:
        running = self.installation is not None
        self.install.setEnabled(bool(self._ticked()))
        for widget in (self.busy, self.stop):
            widget.setVisible(running)
        for widget in (self.install, self.check):
            widget.setVisible(not running)

    def _start(self) -> None:
        self.command.hide()
        self.copy.hide()
        self.log.clear()
        self.log.show()
        self.status.setText(tr("Installing. This takes a few minutes, and you can go on working."))
        self.installation = Installation(self._ticked(), self)
        self.installation.said.connect(self.log.appendPlainText)
        self.installation.ended.connect(self._ended)
        self._enable()
        self.installation.start()

    def _ended(self, succeeded: bool) -> None:
        ended, self.installation = self.installation, None
        if succeeded or ended.cancelled:
            self.refresh()
            return
        if ended.unsigned:
            self.refresh()
            self.status.setText(
                tr(
                    "Nothing was installed: macOS lets this QGIS load only compiled packages that "
                    "came with it. For the tools that need these, use QGIS from conda-forge."
                )
            )
            return
        if find_spec("pip") is None:
            advice = tr(
                "This QGIS has no pip. Paste these commands into a terminal, and then click "
                "Check again."
            )
        elif sys.platform == "win32":
            advice = tr(
                "Nothing was installed; the log below says why. Check your internet connection, "
                "or paste this command into the OSGeo4W Shell, in QGIS's folder of the Start "
                "menu. Then click Check again."
            )
        else:
            advice = tr(
                "Nothing was installed; the log below says why. Check your internet connection, "
                "or paste this command into a terminal. Then click Check again."
            )
        self.status.setText(advice)
        self.command.setPlainText(manual_commands(ended.requirements))
        self.command.show()
        self.copy.show()
        self._enable()

    def _copy(self) -> None:
        QApplication.clipboard().setText(self.command.toPlainText())
