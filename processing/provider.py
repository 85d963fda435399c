"""The provider that lists every tool and shipped model in the toolbox."""

from __future__ import annotations

import importlib
import pkgutil

from qgis.core import QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from . import algorithms
from .framework.adapter import ICONS, Algorithm, Dialogs
from .framework.tool import Tool
from .models import shipped_models


def all_tools() -> list[type[Tool]]:
    modules = pkgutil.walk_packages(algorithms.__path__, f"{algorithms.__name__}.")
    return [
        tool
        for module in modules
        for tool in getattr(importlib.import_module(module.name), "TOOLS", ())
    ]


class Provider(QgsProcessingProvider):
    def __init__(self, dialogs: Dialogs | None = None) -> None:
        super().__init__()
        self._dialogs = dialogs

    def id(self) -> str:
        return "stationlens"

    def name(self) -> str:
        return "StationLens"

    def icon(self) -> QIcon:
        return QIcon(self.svgIconPath())

    def svgIconPath(self) -> str:
        return str(ICONS / "stationlens.svg")

    def supportsNonFileBasedOutput(self) -> bool:
        return True

    def load(self) -> bool:
        """Shipped models need their steps registered, so the plugin loads the algorithms later."""
        return True

    def loadAlgorithms(self) -> None:
        for tool in all_tools():
            self.addAlgorithm(Algorithm(tool, self._dialogs))
        for model in shipped_models():
            self.addAlgorithm(model)
