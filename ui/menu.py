"""The plugin's menu and toolbar buttons. Each window is built when it is first opened."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QAction, QDockWidget

from ..core.i18n import tr
from .widgets import icon

if TYPE_CHECKING:
    from qgis.gui import QgisInterface

    from .explorer.panel import Explorer
    from .packages.dialog import PackagesDialog
    from .scenarios.panel import ScenarioPanel
    from .study.panel import StudyPanel

MENU = "&StationLens"


class Menu:
    def __init__(self, iface: QgisInterface) -> None:
        self.iface = iface
        self.actions: list[QAction] = []
        self._windows: list[Any] = []
        iface.addToolBarIcon(self._action("study", tr("Study"), "stationlens", self.show_study))
        explore = self._action("explorer", tr("Results explorer"), "explorer", self.show_explorer)
        iface.addToolBarIcon(explore)
        what_if = self._action("scenarios", tr("Scenarios"), "decisions", self.show_scenarios)
        iface.addToolBarIcon(what_if)
        self._action("packages", tr("Python packages"), "packages", self.show_packages)

    @cached_property
    def packages(self) -> PackagesDialog:
        from .packages.dialog import PackagesDialog

        self._windows.append(dialog := PackagesDialog(self.iface.mainWindow()))
        return dialog

    @cached_property
    def study(self) -> StudyPanel:
        from .study.panel import StudyPanel

        panel = StudyPanel(self.iface)
        panel.packages_wanted.connect(self.show_packages)
        panel.finished.connect(self.show_explorer)
        self.packages.changed.connect(panel.check_packages)
        self._dock(panel)
        return panel

    @cached_property
    def explorer(self) -> Explorer:
        from .explorer.panel import Explorer

        self._dock(panel := Explorer(self.iface))
        panel.buttons.scenario_wanted.connect(self.show_scenarios)
        return panel

    @cached_property
    def scenarios(self) -> ScenarioPanel:
        from .scenarios.panel import ScenarioPanel

        self._dock(panel := ScenarioPanel(self.iface))
        return panel

    def show_packages(self) -> None:
        self.packages.refresh()
        _bring_up(self.packages)

    def show_study(self) -> None:
        _bring_up(self.study)

    def show_explorer(self, study: str = "") -> None:
        try:
            explorer = self.explorer
        except ModuleNotFoundError:
            self.show_packages()
            return
        _bring_up(explorer)
        explorer.open(study)

    def show_scenarios(self, study: str = "", outcome: str = "") -> None:
        try:
            scenarios = self.scenarios
        except ModuleNotFoundError:
            self.show_packages()
            return
        scenarios.open(study, outcome)
        _bring_up(scenarios)

    def remove(self) -> None:
        for window in self._windows:
            window.shut_down()
            window.hide()
            if isinstance(window, QDockWidget):
                self.iface.removeDockWidget(window)
            window.setParent(None)
            window.deleteLater()
        for action in self.actions:
            self.iface.removePluginMenu(MENU, action)
            self.iface.removeToolBarIcon(action)
            action.setParent(None)
            action.deleteLater()

    def _action(self, name: str, text: str, picture: str, show: Callable[[], None]) -> QAction:
        action = QAction(icon(picture), text, self.iface.mainWindow())
        action.setObjectName(f"stationlens_{name}")
        action.setToolTip(f"StationLens: {text}")
        action.triggered.connect(lambda: show())
        self.iface.addPluginToMenu(MENU, action)
        self.actions.append(action)
        return action

    def _dock(self, panel: QDockWidget) -> None:
        self._windows.append(panel)
        self.iface.addTabifiedDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, panel, [], True)
        width = 26 * panel.fontMetrics().height()
        self.iface.mainWindow().resizeDocks([panel], [width], Qt.Orientation.Horizontal)


def _bring_up(window: Any) -> None:
    window.show()
    window.raise_()
