"""A scene for tools/desktop.py: what a planner does in a QGIS that has never seen the plugin."""

import math
import sys

import pyplugin_installer
import qgis.utils
from driver import click, click_map, iface, open_window, pause, pick, save_as, wait_until, window
from qgis.core import NULL, QgsApplication, QgsLayoutItemMap, QgsProject
from qgis.gui import QgsRubberBand
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtWidgets import QAction, QDialog, QDockWidget

project = QgsProject.instance()


def play(folder):
    install(folder)
    panel = open_window("study")
    cancel_then_run_the_example(panel, folder)
    explorer = window("explorer")
    explore(explorer)
    publish(explorer, folder)
    reopen(folder, panel.form.settings(), explorer.choices.state())


def provider():
    return QgsApplication.processingRegistry().providerById("stationlens")


def shown_layer():
    return project.layerTreeRoot().checkedLayers()[0]


def grey_pixels():
    pause(0.2)
    iface.mapCanvas().waitWhileRendering()
    picture = iface.mapCanvas().grab().toImage()
    grey = QColor("#c9c9c9").rgb()
    across, down = range(0, picture.width(), 4), range(0, picture.height(), 4)
    return sum(picture.pixel(x, y) == grey for x in across for y in down)


def marks():
    bands = [i for i in iface.mapCanvas().scene().items() if isinstance(i, QgsRubberBand)]
    return sum(band.numberOfVertices() for band in bands)


def install(folder):
    assert provider() is None
    pyplugin_installer.instance().installFromZipFile(str(next(folder.glob("stationlens-*.zip"))))
    assert sys.modules["stationlens"].__file__.startswith(str(folder))
    assert provider().algorithm("comparemodels") and not iface.messageBar().items()
    assert not {"scipy", "matplotlib", "pandas"} & set(sys.modules)
    packages = open_window("packages")
    assert packages.status.text() == "Everything is installed."
    packages.close()


def cancel_then_run_the_example(panel, folder):
    click(panel.example)
    click(panel.stop)
    wait_until(lambda: panel.run is None)
    assert panel.status.text() == "Cancelled." and not list(folder.rglob("*.gpkg"))
    click(panel.example)
    seen = set()
    wait_until(lambda: seen.add(panel.progress.value()) or panel.run is None, 600)
    assert panel.status.text().startswith("Done"), panel.log.toPlainText()
    assert len(seen) > 5


def explore(explorer):
    choices = explorer.choices
    found = {term for term, row in choices.view.model.findings.items() if row["strength"]}
    assert found == {"pop_density", "bus_density", "parking_density"}
    assert explorer.isUserVisible() and explorer.buttons.report.isEnabled()
    pick(choices.models, "GWR")
    assert shown_layer().name() == "ridership: GWR"
    pick(choices.models, "MGWR")
    pick(choices.maps, choices.view.name("parking_density"))
    layer = shown_layer()
    stored = sum(row["sig_parking_density"] != NULL for row in layer.getFeatures())
    assert f"Significant at {stored} of 300" in explorer.summary.text()
    usual = grey_pixels()
    choices.level.setValue(0)
    assert grey_pixels() > usual > 0

    unit = layer.getFeature(120)
    click_map(unit.geometry().poleOfInaccessibility(10)[0].asPoint())
    assert explorer.stations.currentText() == unit["name"]
    effects = {effect.term: effect for effect in explorer.chart.effects}
    assert math.isclose(effects["bus_density"].local.estimate, unit["effect_bus_density"])
    assert f"{unit['ridership']:,.0f}" in explorer.riders.text()
    assert marks() == 1 + choices.view.model.terms["parking_density"]["bandwidth"]


def publish(explorer, folder):
    save_as(folder / "maps.pdf")
    click(explorer.buttons.export)
    assert "maps.pdf" in iface.messageBar().currentItem().text()
    save_as(folder / "brief.pdf")
    click(explorer.buttons.brief)
    assert "brief.pdf" in iface.messageBar().currentItem().text()
    click(explorer.buttons.edit)
    (designer,) = iface.openLayoutDesigners()
    maps = [item.id() for item in designer.layout().items() if isinstance(item, QgsLayoutItemMap)]
    assert any(title.startswith(explorer.choices.view.name("parking_density")) for title in maps), (
        maps
    )
    designer.close()
    pause()

    # The model behind the findings prints from the stored study, and its layer must be kept.
    pick(explorer.choices.models, "SVC")
    click(explorer.buttons.edit)
    (designer,) = iface.openLayoutDesigners()
    maps = [item for item in designer.layout().items() if isinstance(item, QgsLayoutItemMap)]
    assert len(maps) == 4 and all(item.layers() for item in maps)
    designer.close()
    pick(explorer.choices.models, "MGWR")


def reopen(folder, settings, state):
    """With the plugin unloaded in between, nothing but the project file carries the study over."""
    assert project.write(str(folder / "project.qgz"))
    assert qgis.utils.unloadPlugin("stationlens")
    pause()
    assert provider() is None and marks() == 0
    assert not [name for name in sys.modules if name.startswith("stationlens")]
    for kind in (QAction, QDockWidget, QDialog):
        left = [
            w
            for w in iface.mainWindow().findChildren(kind)
            if "stationlens" in (w.objectName() + type(w).__module__)
        ]
        assert not left, left
    project.clear()
    assert qgis.utils.loadPlugin("stationlens") and qgis.utils.startPlugin("stationlens")
    panel = open_window("study")
    assert project.read(str(folder / "project.qgz"))
    pause(0.3)
    assert panel.form.settings() | {"OUTPUT": ""} == settings | {"OUTPUT": ""}
    assert panel.form.output.filePath() == state["study"] and not project.isDirty()
    explorer = open_window("explorer")
    assert explorer.choices.state() == state
    click_map(iface.mapCanvas().center())
    assert explorer.chart.isVisible() and marks() > 1

    # A second run replaces the results under the open explorer, and adds no layer.
    layers = set(project.mapLayers())
    panel.form.inputs["POIS"].layers.setLayer(None)
    panel.form.inputs["VALIDATE"].setChecked(False)
    panel.form.reach.setValue(1500)
    panel.raise_()
    click(panel.start)
    wait_until(lambda: panel.run is None, 600)
    assert panel.status.text().startswith("Done"), panel.log.toPlainText()
    assert set(project.mapLayers()) == layers
    assert not [name for name in shown_layer().fields().names() if name.startswith("poi_")]
    assert explorer.choices.view.rows.fields.names() == shown_layer().fields().names()
