"""What holds for every algorithm in the toolbox."""

import sys

import pytest
from qgis.core import (
    Qgis,
    QgsProcessingException,
    QgsProviderRegistry,
    QgsVectorLayer,
)

from stationlens.benchmarks import calls
from stationlens.processing.provider import all_tools
from stationlens.tests.support import City, Log, run

TOOLS = {tool.id: tool for tool in all_tools()}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small city")
    city = City(run("examplecity", STATIONS=60, OUTPUT=str(folder)))
    fitted = str(folder / "fitted.gpkg")
    run("gwr", **calls.inputs(city, fitted)["gwr"], OUTPUT=fitted)
    return calls.inputs(city, fitted)


@pytest.mark.parametrize("name", TOOLS)
def test_it_explains_itself(name):
    algorithm = calls.algorithm(name)
    assert len(algorithm.shortHelpString()) > 100
    assert len(algorithm.tags()) >= 3
    assert not algorithm.icon().isNull()
    assert [p.name() for p in algorithm.parameterDefinitions() if not p.help()] == []


@pytest.mark.parametrize("name", TOOLS)
def test_it_survives_background_runs_with_no_console_and_saves_styles(
    name, inputs, tmp_path, monkeypatch
):
    monkeypatch.setattr(sys, "stdout", None)
    monkeypatch.setattr(sys, "stderr", None)
    folder = tmp_path / "my 结果"
    parameters = inputs[name] | calls.outputs(name, folder)
    for _ in range(3):
        if TOOLS[name].main_thread:
            run(name, **parameters)
        else:
            calls.in_background(calls.algorithm(name), parameters)
    assert list(folder.iterdir())
    assert not list(folder.rglob(".*"))
    for file in folder.rglob("*.gpkg"):
        for part in QgsProviderRegistry.instance().querySublayers(str(file)):
            if part.wkbType() != Qgis.WkbType.NoGeometry:
                assert QgsVectorLayer(part.uri()).listStylesInDatabase()[0] > 0, part.uri()


@pytest.mark.parametrize("name", TOOLS)
def test_cancelling_midway_writes_nothing(name, inputs, tmp_path):
    log = Log()
    log.progressChanged.connect(lambda done: log.cancel() if 0 < done < 100 else None)
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        run(name, log, **inputs[name], **calls.outputs(name, tmp_path))
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []
