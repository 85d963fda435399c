"""A valid call of every algorithm on the example city, for checks that all of them must pass."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsApplication,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProject,
)
from qgis.PyQt.QtCore import QEventLoop

from ..core.sem.example import INDICATORS
from .raw_files import counts_as_csv, points_as_csv, streets_as_osm

VARIABLES = ["pop_density", "bus_density", "parking_density"]
SEM = f"econ =~ {' + '.join(INDICATORS[4:7])}\n{INDICATORS[0]} ~ econ"


def inputs(city: Mapping[str, str], fitted: str) -> dict[str, dict[str, Any]]:
    """By algorithm. ``city`` holds examplecity's results, and ``fitted`` is a GWR's output.

    Files for the import tools are written beside ``fitted``.
    """
    folder = Path(fitted).parent

    def layer(name: str) -> str:
        return f"{city['CITY']}|layername={name}"

    stations, units = {"INPUT": layer("stations")}, {"INPUT": layer("units")}
    model = {**units, "DEPENDENT": "ridership", "EXPLANATORY": VARIABLES}
    by_city = {"GROUP_FIELD": "city", "TIME_FIELD": "year", "DIFFERENCE": True}
    yearly = {"INPUT": city["YEARLY"], **by_city}
    census = {"POPULATION": layer("census"), "POPULATION_FIELD": "population"}
    study = {"STUDY": stored_study(model, folder / "stored_study.gpkg")}
    return {
        "examplecity": {"STATIONS": 30},
        "convertdatum": {**stations, "FROM": 0, "TO": 1},
        "mergestations": {"INPUT": layer("platforms"), "ID_FIELD": "station_id"},
        "importgtfs": {"FEED": city["GTFS"]},
        "importtable": {"TABLE": points_as_csv(layer("poi"), "category", folder / "poi.csv")},
        "importosm": {"FILE": streets_as_osm(layer("streets"), folder / "streets.osm")},
        "jointable": {
            **stations, "NAME_FIELD": "name_zh", "TABLE": layer("stations"),
            "TABLE_NAME_FIELD": "name_zh", "FIELDS": "ridership",
        },
        "ridership": {
            **stations, "NAME_FIELD": "name_zh", "STATION": "station", "COUNTS": "entries",
            "TABLE": counts_as_csv(layer("stations"), "name_zh", folder / "counts.csv"),
            "DATE": "date", "HOUR": "hour",
        },
        "stationbuffers": stations,
        "thiessenunits": stations,
        "walksheds": {**stations, "NETWORK": layer("streets"), "ENTRANCES": layer("entrances")},
        "biketrips": {
            **stations, "ENTRANCES": layer("entrances"), "TRIPS": city["TRIPS"], "DATUM": 1,
            "START_TIME": "starttime", "ORIGIN": "geohashed_start_loc",
            "DESTINATION": "geohashed_end_loc",
        },
        "transferrates": {
            **stations, "NAME_FIELD": "name_zh", "TAPS": city["TAPS"], "CARD": "1", "TIME": "2,3",
            "STATION": "4", "KIND": "5", "FARE": "6", "BUS_VALUE": "公交", "ENTRY_VALUE": "地铁",
            "EXIT_VALUE": "地铁", "ENCODING": "GBK",
        },
        "measurepoints": {**units, "POINTS": layer("poi"), "PREFIX": "x"},
        "measurelines": {**units, "LINES": layer("streets"), "PREFIX": "x"},
        "measureareas": {**units, "AREAS": layer("census"), "VALUE_FIELD": "jobs", "PREFIX": "x"},
        "measureraster": {**units, "RASTER": city["RASTER"], "PREFIX": "x"},
        "measuredistance": {**units, "TARGETS": layer("cbd"), "PREFIX": "x"},
        "builtenvironment": {**units, **census, "POIS": layer("poi"), "ROADS": layer("streets")},
        "measurenetwork": {**stations, **census, "FEED": city["GTFS"]},
        "screenvariables": model,
        "ols": model,
        "gwr": model,
        "mgwr": model,
        "svc": model,
        "comparemodels": {**model, "FOLDS": 2},
        "study": {**stations, **census, "DEPENDENT": "ridership", "FOLDS": 2},
        "masksignificance": {"INPUT": fitted},
        "moransi": {**units, "FIELDS": VARIABLES},
        "localmoran": {**units, "FIELD": "pop_density"},
        "hotspots": {**units, "FIELD": "pop_density"},
        "predict": {**model, "LOCATIONS": layer("planned_stations")},
        "stationpriorities": model,
        "scenario": {**study, "PLANNED": layer("planned_stations")},
        "catchmentsensitivity": {**stations, **census, "DEPENDENT": "ridership", "RADII": "800"},
        "sem": {**yearly, "MODEL": SEM},
        "bayesiansem": {**yearly, "MODEL": SEM},
        "modeshare": {**yearly, **{name.upper(): name for name in INDICATORS}},
        "brief": study,
        "printlayout": {"INPUT": fitted},
    }  # fmt: skip


def stored_study(model: Mapping[str, Any], path: Path) -> str:
    """Made on first use, for the tools that start from one."""
    if not path.exists():
        in_background(algorithm("comparemodels"), {**model, "VALIDATION": 2, "OUTPUT": str(path)})
    return str(path)


def algorithm(name: str) -> Any:
    return QgsApplication.processingRegistry().createAlgorithmById(f"stationlens:{name}")


def outputs(name: str, folder: Path) -> dict[str, str]:
    """A file in the folder for each output, but for a report's tables and figures."""
    files, tool = {}, algorithm(name)
    for definition in tool.destinationParameterDefinitions():
        if not definition.name().startswith("REPORT_"):
            suffix = definition.defaultFileExtension()
            files[definition.name()] = str(folder / f"{definition.name()}.{suffix}".rstrip("."))
    return files


def in_background(tool: Any, parameters: Mapping[str, Any]) -> None:
    """Run an algorithm as its dialog does, and raise its log if it fails."""
    project, context, log = QgsProject(), QgsProcessingContext(), QgsProcessingFeedback()
    context.setProject(project)
    loop = QEventLoop()
    task = QgsProcessingAlgRunnerTask(tool, dict(parameters), context, log)
    task.executed.connect(lambda succeeded, _: loop.exit(not succeeded))
    QgsApplication.taskManager().addTask(task)
    if loop.exec():
        raise RuntimeError(log.textLog())
