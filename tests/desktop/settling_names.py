"""A scene for tools/desktop.py: settle unmatched names by clicking, in each tool that has them."""

import json

import processing
from driver import click, pause, photograph, pick, wait_until
from qgis.core import QgsProject, QgsVectorLayer
from qgis.PyQt.QtWidgets import QScrollArea, QTextEdit

NAMES = ["Alder", "Birch Grove", "Cedar Avenue", "Dogwood"]
IN_TABLE = {"Alder": 10, "Birch Grv": 20, "Old Mill": 30, "Dogwood": 40, "Depot": 1}
project = QgsProject.instance()


def play(folder):
    features = [
        {
            "type": "Feature",
            "properties": {"name": name},
            "geometry": {"type": "Point", "coordinates": [10 + n / 50, 50]},
        }
        for n, name in enumerate(NAMES)
    ]
    stations = folder / "stations.geojson"
    stations.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    table, taps = folder / "counts.csv", folder / "taps.csv"
    rows = (f"2021-07-05,{name},{riders}\n" for name, riders in IN_TABLE.items())
    table.write_text("date,station,riders\n" + "".join(rows))
    stops = [*((name, "in") for name, n in IN_TABLE.items() for _ in range(n)), ("Route X", "bus")]
    rows = (f"{7000 + n},2021-07-05 08:00,{stop},{kind}\n" for n, (stop, kind) in enumerate(stops))
    taps.write_text("card,time,station,kind\n" + "".join(rows))
    layers = [project.addMapLayer(QgsVectorLayer(str(p), p.stem)) for p in (stations, table)]
    common = {"INPUT": layers[0], "NAME_FIELD": "name"}

    asked = {"TABLE": str(table), "STATION": "station", "COUNTS": "riders", "DATE": "date"}
    assert settled("ridership", "riders_weekday", common | asked, folder) == [10, 20, 30, 40]
    asked = {"TABLE": layers[1], "TABLE_NAME_FIELD": "station", "FIELDS": ["riders"]}
    assert settled("jointable", "riders", common | asked, folder) == [10, 20, 30, 40]
    asked = {"TAPS": str(taps), "CARD": "card", "TIME": "time", "STATION": "station"}
    asked |= {"KIND": "kind", "BUS_VALUE": "bus", "ENTRY_VALUE": "in"}
    assert settled("transferrates", "entries", common | asked, folder) == [10, 20, 30, 40]


def settled(tool, field, parameters, folder):
    before, finished = set(project.mapLayers()), []
    dialog = processing.createAlgorithmDialog(f"stationlens:{tool}", parameters)
    dialog.algorithmFinished.connect(lambda succeeded, _: finished.append(succeeded))
    dialog.resize(1000, 1050)
    dialog.show()
    names = dialog.names
    click(names.check_button)
    wait_until(names.check_button.isEnabled)
    rows = {names.table.item(row, 0).text(): row for row in range(names.table.rowCount())}
    assert set(rows) == {"Birch Grv", "Old Mill", "Depot"}, names.note.text()
    click(names.accept_button)
    pick(names.table.cellWidget(rows["Old Mill"], 3), "Cedar")
    pick(names.table.cellWidget(rows["Depot"], 3), "(not in")
    pause()
    dialog.mainWidget().findChild(QScrollArea).ensureWidgetVisible(names)
    photograph(dialog, folder / f"{tool}.png")
    click(dialog.runButton())
    wait_until(lambda: finished)
    log = dialog.findChild(QTextEdit, "txtLog").toPlainText()
    assert finished == [True], log
    dialog.close()
    pause()  # A dialog that is closed but not yet deleted must not see its layers go.
    (output,) = set(project.mapLayers()) - before
    return [feature[field] for feature in project.mapLayer(output).getFeatures()]
