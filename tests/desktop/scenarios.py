"""A scene for tools/desktop.py: a planner tries stations and homes in London."""

import time
from pathlib import Path

import processing
from driver import (
    click,
    click_map,
    iface,
    open_window,
    pause,
    photograph,
    pick,
    save_as,
    wait_until,
)
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsPointXY,
    QgsProject,
    QgsRectangle,
    QgsVectorLayer,
)
from qgis.gui import QgsProcessingAlgorithmDialogBase
from qgis.PyQt.QtCore import QTimer

LONDON = Path(__file__).resolve().parents[3] / "shared/data/cities/london"
project = QgsProject.instance()


def place(lon, lat):
    crs = iface.mapCanvas().mapSettings().destinationCrs()
    transform = QgsCoordinateTransform(QgsCoordinateReferenceSystem("EPSG:4326"), crs, project)
    return transform.transform(QgsPointXY(lon, lat))


def timed_click(lon, lat):
    start = time.process_time()
    click_map(place(lon, lat))
    return round(time.process_time() - start, 3)


def study(folder):
    uri = f"{(LONDON / 'stations.csv').as_uri()}?xField=lon&yField=lat&crs=EPSG:4326"
    zones, path = LONDON / "zones.gpkg", folder / "london.gpkg"
    people = QgsVectorLayer(f"{zones}|layername=population", "population")
    given = {"INPUT": people, "TARGET_CRS": "EPSG:3857", "OUTPUT": str(folder / "backdrop.gpkg")}
    backdrop = QgsVectorLayer(processing.run("native:reprojectlayer", given)["OUTPUT"], "districts")
    backdrop.setOpacity(0.15)
    project.addMapLayer(backdrop)
    if not path.exists():
        given = {
            "INPUT": QgsVectorLayer(uri, "stations", "delimitedtext"),
            "DEPENDENT": "weekday_entries_2019", "STATION_FIELDS": ["n_lines", "underground"],
            "POPULATION": people, "POPULATION_FIELD": "population", "MODELS": [0, 3], "FOLDS": 3,
            "JOBS": f"{zones}|layername=jobs", "JOBS_FIELD": "jobs", "OUTPUT": str(path),
        }  # fmt: skip
        processing.run("stationlens:study", given)
    return path


def play(folder):
    path, canvas = study(folder), iface.mapCanvas()
    pause(0.3)
    canvas.setExtent(QgsRectangle(place(-0.16, 51.46), place(-0.03, 51.53)))
    panel = open_window("scenarios")
    panel.file.setFilePath(str(path))
    wait_until(lambda: panel.forecaster)

    click(panel.tools.buttons["open"])
    seconds = [timed_click(-0.085, 51.496), timed_click(-0.068, 51.485)]
    assert panel.forecast.future.is_planned.sum() == 2 and panel.forecast.account.drawn < 0
    click(panel.tools.buttons["add"])
    seconds.append(timed_click(-0.11, 51.486))
    assert panel.draft.edits[-1].amount == 4600 and panel.forecast.account.surroundings
    photograph(iface.mainWindow(), folder / "one.png")

    click(panel.new)
    click(panel.tools.buttons["close"])
    seconds.append(timed_click(-0.094, 51.501))
    assert panel.forecast.future.names[panel.forecast.future.is_closed].tolist() == ["Borough"]
    pick(panel.beside, "Scenario 1")
    assert panel.table.horizontalHeaderItem(2).text() == "Scenario 1"
    photograph(iface.mainWindow(), folder / "two.png")
    (folder / "seconds.txt").write_text(str(seconds), encoding="utf-8")

    net = panel.forecast.account.net
    project.write(str(folder / "plans.qgz"))
    project.clear()
    assert panel.forecaster is None and not panel.overlay.marks
    project.read(str(folder / "plans.qgz"))
    wait_until(lambda: panel.forecaster)
    assert panel.forecast.account.net == net and panel.saved.beside == 0

    pick(panel.drafts, "Scenario 1")
    save_as(folder / "brief.pdf")
    click(panel.brief)
    assert (folder / "brief.pdf").read_bytes().startswith(b"%PDF")
    results = {}

    def run():
        dialog = iface.mainWindow().findChild(QgsProcessingAlgorithmDialogBase)
        dialog.runButton().click()
        wait_until(dialog.wasExecuted)
        results.update(dialog.results())
        dialog.close()

    QTimer.singleShot(1500, run)
    click(panel.export)
    assert abs(results["NET_NEW"] - panel.forecast.account.net) < 1e-3
