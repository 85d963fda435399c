"""Tests of the windows that need Qt but no map.

Where QGIS is absent, as in Windows Python under Wine, they run on PyQt 6, which QGIS 4 uses.
"""

import gc
import importlib
import sys
from importlib.util import find_spec
from types import ModuleType
from unittest.mock import MagicMock

import pytest

HAS_QGIS = find_spec("qgis") is not None


def stand_in_for_qgis():
    from PyQt6 import QtGui, QtWidgets

    for name in ("qgis", "qgis.PyQt"):
        sys.modules[name] = ModuleType(name)
    for name in ("sip", "QtCore", "QtGui", "QtWidgets", "QtTest", "QtXml", "QtSvg"):
        module = sys.modules[f"qgis.PyQt.{name}"] = importlib.import_module(f"PyQt6.{name}")
        setattr(sys.modules["qgis.PyQt"], name, module)
    # qgis.PyQt offers these where Qt 5 had them.
    for name in ("QAction", "QActionGroup", "QShortcut"):
        setattr(QtWidgets, name, getattr(QtGui, name))
    sys.modules["qgis.core"] = sys.modules["qgis.gui"] = core = MagicMock()
    core.QgsApplication.getThemeIcon = lambda _: QtGui.QIcon()


if not HAS_QGIS:
    stand_in_for_qgis()


@pytest.fixture(scope="session")
def application():
    if HAS_QGIS:
        from stationlens.benchmarks.headless import start_qgis

        return start_qgis()[0]
    from qgis.PyQt.QtWidgets import QApplication

    return QApplication(["tests", "-platform", "offscreen"])


@pytest.fixture
def keep(application):
    """Delete a window after the test. Left to the garbage collector, it may die in a worker."""
    from qgis.PyQt import sip

    windows = []
    yield lambda window: windows.append(window) or window
    for window in windows:
        sip.delete(window)
    gc.collect()
