"""A scene for tools/desktop.py, in Chinese: open every algorithm's dialog, and run a few."""

import re
from pathlib import Path

import processing
from driver import click, pause, wait_until
from processing.core.ProcessingResults import resultsList
from qgis.core import QgsApplication, QgsProcessingFeatureSourceDefinition, QgsProject
from qgis.PyQt.QtWidgets import QGroupBox, QTextEdit

project = QgsProject.instance()


def play(folder):
    for algorithm in QgsApplication.processingRegistry().providerById("stationlens").algorithms():
        look_at(algorithm)
    run("examplecity", STATIONS=40, OUTPUT=str(folder / "city"))
    (units,) = [
        layer for layer in project.mapLayers().values() if layer.source().endswith("=units")
    ]
    buffer_a_selection(units)
    compare_twice(units, folder)
    plan(folder)


def is_chinese(text):
    return bool(re.search("[一-鿿]", text))


def look_at(algorithm):
    dialog = processing.createAlgorithmDialog(algorithm.id())
    dialog.show()
    pause(0)
    shown = dialog.algorithm()
    assert shown.displayName() == algorithm.displayName()
    texts = [shown.displayName(), shown.shortHelpString()]
    texts += [parameter.description() for parameter in shown.parameterDefinitions()]
    if datum := shown.parameterDefinition("POIS_DATUM"):
        texts += datum.options()
    assert all(map(is_chinese, texts)), (algorithm.id(), [t for t in texts if not is_chinese(t)])
    assert set(dialog.mainWidget().wrappers) == {p.name() for p in shown.parameterDefinitions()}
    assert dialog.findChild(QGroupBox, "grpAdvanced").isVisible() == any(
        p.flags() & p.Flag.FlagAdvanced and not p.isDestination()
        for p in shown.parameterDefinitions()
    ), algorithm.id()
    dialog.close()


def run(name, **parameters):
    """Return the layer tree's new nodes."""
    before, finished = set(project.mapLayers()), []
    dialog = processing.createAlgorithmDialog(f"stationlens:{name}", parameters)
    dialog.algorithmFinished.connect(lambda succeeded, _: finished.append(succeeded))
    dialog.show()
    click(dialog.runButton())
    wait_until(lambda: finished)
    assert finished == [True], dialog.findChild(QTextEdit, "txtLog").toPlainText()
    dialog.close()
    return [node for node in project.layerTreeRoot().findLayers() if node.layerId() not in before]


def buffer_a_selection(units):
    units.selectByIds([1, 2, 3])
    (node,) = run("stationbuffers", INPUT=QgsProcessingFeatureSourceDefinition(units.id(), True))
    assert (node.name(), node.layer().featureCount()) == ("车站缓冲区", 3)


def plan(folder):
    """A shipped model, whose steps go to and fro between a worker and the main thread."""
    layers = {"STATIONS": "stations", "PLANNED": "cbd", "CBD": "cbd", "BUS_STOPS": "bus_stops"}
    inputs = {key: f"{folder}/city/city.gpkg|layername={name}" for key, name in layers.items()}
    node, *models = run("planned_study", DEPENDENT="ridership", **inputs)
    assert len(models) == 4
    assert node.layer().featureCount() == 41


def compare_twice(units, folder):
    study = {"INPUT": units, "DEPENDENT": ["job_density", "ridership"], "SCREEN": False}
    study |= {"VALIDATION": 2, "OUTPUT": str(folder / "study.gpkg")}
    nodes = run("comparemodels", EXPLANATORY=["pop_density", "bus_density"], **study)
    assert sorted(node.parent().name() for node in nodes) == ["job_density"] * 4 + ["ridership"] * 4
    groups = project.layerTreeRoot().findGroups()
    assert [group.name() for group in groups[:2]] == study["DEPENDENT"]
    best = groups[0].children()[0]
    assert [node for node in nodes if node.isVisible()] == [best]
    assert {node.layer().renderer().type() for node in nodes} == {"RuleRenderer"}
    (report,) = resultsList.getResults()
    assert "OLS" in report.name
    page = Path(report.filename).read_text(encoding="utf-8")
    assert "人口密度" in page
    assert all(map(is_chinese, re.findall(r"<caption>(.*?)</caption>", page)))

    assert run("comparemodels", EXPLANATORY=["cbd_km"], **study, REPORT=None) == []
    (gwr,) = project.mapLayersByName("ridership: GWR")
    assert {"beta_cbd_km", "beta_bus_density"} & set(gwr.fields().names()) == {"beta_cbd_km"}
    assert {"cbd_km", "bus_density"} & set(gwr.styleManager().styles()) == {"cbd_km"}
