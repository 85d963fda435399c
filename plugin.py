"""What QGIS loads and unloads."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

from qgis.core import Qgis, QgsApplication, QgsMessageLog

from .core.i18n import set_language, tr
from .ui.packages.folder import attach, detach

if TYPE_CHECKING:
    from qgis.gui import QgisInterface

    from .processing.provider import Provider
    from .ui.menu import Menu

OLDEST_PYTHON = (3, 10)


class Plugin:
    def __init__(self, iface: QgisInterface | None) -> None:
        self.iface = iface
        self.provider: Provider | None = None
        self.menu: Menu | None = None
        # Labels are translated as their modules are imported, so the language comes first.
        set_language(QgsApplication.locale())

    def initProcessing(self) -> None:
        if self.provider is not None or not self._python_suits():
            return
        from .processing.provider import Provider
        from .ui.dialogs.choice import dialog_for

        attach()
        self.provider = Provider(dialog_for)
        QgsApplication.processingRegistry().addProvider(self.provider)
        # The shipped models find their steps only once the provider is registered.
        self.provider.refreshAlgorithms()

    def initGui(self) -> None:
        self.initProcessing()
        if self.provider is not None and self.iface is not None:
            from .ui.menu import Menu

            self.menu = Menu(self.iface)

    def unload(self) -> None:
        if self.menu is not None:
            self.menu.remove()
        if self.provider is not None:
            QgsApplication.processingRegistry().removeProvider(self.provider)
        self.menu = self.provider = None
        detach()
        if self.iface is not None:
            # QGIS forgets only the modules that an import statement named, and a reload would
            # mix the others, such as the algorithms, with new ones.
            for name in [name for name in sys.modules if name.startswith(f"{__package__}.")]:
                del sys.modules[name]

    def _python_suits(self) -> bool:
        if sys.version_info >= OLDEST_PYTHON:
            return True
        message = tr(
            "This QGIS has Python {version}, and StationLens needs 3.10 or newer. "
            "Install a newer build of QGIS.",
            version=sys.version.split()[0],
        )
        QgsMessageLog.logMessage(message, "StationLens", Qgis.MessageLevel.Critical)
        if self.iface is not None:
            self.iface.messageBar().pushCritical("StationLens", message)
        return False
