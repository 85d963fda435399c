"""A user's hands, for scenes that desktop.py plays inside QGIS."""

from __future__ import annotations

import faulthandler
import runpy
import sys
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

import qgis.utils
from qgis.core import QgsPointXY, QgsProject
from qgis.PyQt.QtCore import QEvent, QEventLoop, QPoint, Qt, QTimer
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QAction, QApplication, QLineEdit

iface: Any = qgis.utils.iface
_errors: list[str] = []


def start(scene: str, folder: str) -> None:
    """Play the scene once QGIS is up, write the verdict, and quit as a user would."""

    def play() -> None:
        faulthandler.enable(sys.__stderr__ or 2)
        # An exception in a slot would otherwise open a window and wait.
        sys.excepthook = lambda *error: _errors.append("".join(traceback.format_exception(*error)))
        iface.mainWindow().setGeometry(0, 0, 1400, 900)
        try:
            runpy.run_path(scene)["play"](Path(folder))
        except Exception:
            _errors.append(traceback.format_exc())
            iface.mainWindow().screen().grabWindow(0).save(f"{folder}/failure.png")
        Path(folder, "verdict.txt").write_text("\n".join(_errors))
        # QGIS would otherwise ask about changes and temporary layers, and never quit.
        QgsProject.instance().clear()  # type: ignore[union-attr]
        QTimer.singleShot(0, iface.actionExit().trigger)

    QTimer.singleShot(200, play)


def pause(seconds: float = 0.05) -> None:
    loop = QEventLoop()
    QTimer.singleShot(round(1000 * seconds), loop.quit)
    loop.exec()
    # Qt would otherwise keep closed windows until the scene has ended.
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def wait_until(condition: Callable[[], object], seconds: float = 300) -> None:
    end = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < end, f"still waiting after {seconds} s"
        assert not _errors, "an exception was raised in a slot"
        pause()


def click(button: Any) -> None:
    pause()
    assert button.isVisible() and button.isEnabled(), f"“{button.text()}” cannot be clicked"
    button.click()
    pause()


def click_map(place: QgsPointXY) -> None:
    canvas = iface.mapCanvas()
    pixel = canvas.getCoordinateTransform().transform(place)
    where = QPoint(round(pixel.x()), round(pixel.y()))
    QTest.mouseClick(canvas.viewport(), Qt.MouseButton.LeftButton, pos=where)
    pause()


def pick(combo: Any, text: str) -> None:
    index = combo.findText(text, Qt.MatchFlag.MatchStartsWith)
    assert index >= 0, f"“{text}” is not among {[combo.itemText(i) for i in range(combo.count())]}"
    combo.setCurrentIndex(index)
    combo.activated.emit(index)
    pause()


def answer(reply: Callable[[Any], object]) -> None:
    """Have ``reply`` deal with the next modal window."""

    def look() -> None:
        if (modal := QApplication.activeModalWidget()) is None:
            QTimer.singleShot(50, look)
            return
        try:
            reply(modal)
        except Exception:
            modal.reject()
            raise

    QTimer.singleShot(50, look)


def save_as(path: Path) -> None:
    """Answer the next file dialog."""

    def reply(dialog: Any) -> None:
        name = dialog.findChild(QLineEdit, "fileNameEdit")
        name.setText(str(path))
        QTest.keyClick(name, Qt.Key.Key_Return)

    answer(reply)


def open_window(name: str) -> Any:
    """Choose study, explorer or packages from the plugin's menu."""
    iface.mainWindow().findChild(QAction, f"stationlens_{name}").trigger()
    pause()
    return window(name)


def window(name: str) -> Any:
    return getattr(qgis.utils.plugins["stationlens"].menu, name)


def photograph(widget: Any, path: Path) -> None:
    pause(0.4)
    wait_until(lambda: not iface.mapCanvas().isDrawing())
    pause(0.1)
    assert widget.grab().save(str(path))
