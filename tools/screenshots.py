"""A scene that retakes the manual's pictures: python3 tools/dev.py screenshots"""

from __future__ import annotations

from pathlib import Path
from typing import Any
from unittest.mock import patch

from driver import (
    answer,
    click,
    click_map,
    iface,
    open_window,
    photograph,
    save_as,
    wait_until,
    window,
)
from PIL import Image
from qgis.core import QgsProject
from qgis.PyQt.QtWidgets import QDockWidget

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"


def play(folder: Path) -> None:
    main = iface.mainWindow()
    main.findChild(QDockWidget, "Browser").hide()
    # As in a QGIS that lacks some of the packages.
    with patch.dict("sys.modules", dict.fromkeys(["libpysal", "mgwr", "spreg", "pyarrow"])):
        packages = open_window("packages")
    take(packages, "packages")
    packages.close()

    panel = open_window("study")
    click(panel.example)
    wait_until(lambda: panel.run is None, 600)
    explorer = window("explorer")
    iface.messageBar().clearWidgets()
    explorer.choices.show_term("parking_density")
    results = explorer.choices.draw()
    north = max(results.getFeatures(), key=lambda unit: unit["beta_parking_density"])
    click_map(north.geometry().pointOnSurface().asPoint())
    take(main, "explorer")

    save_as(folder / "maps.png")
    click(explorer.buttons.export)
    shrink(folder / "maps.png", IMAGES / "maps.png")

    iface.messageBar().clearWidgets()
    explorer.close()
    root: Any = QgsProject.instance().layerTreeRoot()  # type: ignore[union-attr]
    study, city = root.findGroups()
    study.setItemVisibilityChecked(False)
    study.setExpanded(False)
    city.setExpanded(True)
    for node in city.children():
        node.setExpanded(False)
    panel.form.output.setFilePath("")
    take(main, "study")
    answer(take_groups)
    click(panel.form.inputs["ROADS"].edit)


def take_groups(dialog: Any) -> None:
    take(dialog, "groups")
    dialog.reject()


def take(widget: Any, name: str) -> None:
    photograph(widget, IMAGES / f"{name}.png")
    shrink(IMAGES / f"{name}.png", IMAGES / f"{name}.png")


def shrink(source: Path, target: Path) -> None:
    picture = Image.open(source).convert("RGB")
    picture.thumbnail((1500, 1500), Image.Resampling.LANCZOS)
    picture.quantize(256, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE).save(
        target, optimize=True
    )
