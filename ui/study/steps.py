"""Which algorithms the panel runs, and with what."""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsApplication,
    QgsProcessing,
    QgsProcessingAlgorithm,
    QgsProcessingFeatureSourceDefinition,
)
from qgis.PyQt.QtCore import QStandardPaths

from ...core.errors import InputError
from ...core.i18n import tr
from ...processing.algorithms.measures.layers import MapLayers
from ...processing.algorithms.study.compare import CompareModels
from ...processing.read.sources import file_of
from ..memory import project, report_of
from .inputs import Settings


@dataclass(frozen=True)
class Step:
    algorithm: QgsProcessingAlgorithm
    parameters: Settings
    done_after: float
    """The share of the whole run."""


Steps = Generator[Step, Settings, None]
"""Each step is sent its results. A temporary ``OUTPUT`` comes as the layer itself."""

_EXAMPLE_LAYERS = {
    "INPUT": "stations", "POPULATION": "census", "JOBS": "census", "POIS": "poi",
    "ROADS": "streets", "PARKING": "parking", "CBD": "cbd", "BUS_STOPS": "bus_stops",
}  # fmt: skip
_EXAMPLE_FIELDS = {
    "DEPENDENT": ["ridership"], "POPULATION_FIELD": "population", "JOBS_FIELD": "jobs",
    "POI_CATEGORY": "category", "ROAD_CATEGORY": "highway",
}  # fmt: skip


def algorithm(name: str) -> QgsProcessingAlgorithm:
    found = QgsApplication.processingRegistry().algorithmById(f"stationlens:{name}")
    assert found is not None
    return found


def reach_parameter(areas: str) -> Any:
    return algorithm(areas).parameterDefinition("DISTANCE" if areas == "walksheds" else "RADIUS")


def check(settings: Settings) -> None:
    """Name the first step of the form that is not ready."""
    if "INPUT" not in settings:
        raise InputError(tr("Step 1: choose the layer of stations."))
    if settings["SELECTED"] and not project().mapLayer(settings["INPUT"]).selectedFeatureCount():
        raise InputError(tr("Step 1: select some stations, or untick “Selected stations only”."))
    if settings["AREAS"] == "walksheds" and "NETWORK" not in settings:
        raise InputError(tr("Step 2: choose the streets along which people walk."))
    if not settings["AREAS"] and settings["INPUT_DATUM"]:
        raise InputError(
            tr(
                "Step 2: these polygons need their datum corrected first. Use Convert "
                "Chinese map coordinates."
            )
        )
    if not settings["DEPENDENT"]:
        raise InputError(tr("Step 3: tick the outcome, such as the stations' ridership."))
    if not settings["EXPLANATORY"] and not _measures(settings):
        raise InputError(tr("Step 4: choose at least one layer or station field."))


def study_steps(settings: Settings, start: float = 0) -> Steps:
    def step(name: str, done_after: float, **parameters: Any) -> Step:
        known = {definition.name() for definition in algorithm(name).parameterDefinitions()}
        given = {key: value for key, value in settings.items() if key in known}
        given |= {"INPUT": units, "OUTPUT": QgsProcessing.TEMPORARY_OUTPUT, **parameters}
        return Step(algorithm(name), given, start + (1 - start) * done_after)

    name = project().mapLayer(settings["INPUT"]).name()
    units: Any = QgsProcessingFeatureSourceDefinition(settings["INPUT"], settings["SELECTED"])
    variables = list(settings["EXPLANATORY"])
    if areas := settings["AREAS"]:
        reach = {reach_parameter(areas).name(): settings["REACH"]}
        units = (yield step(areas, 0.1, **reach))["OUTPUT"]
        settings = settings | {"INPUT_DATUM": 0}
        units.setName(name)
    if _measures(settings):
        measured = yield step("builtenvironment", 0.3)
        units = measured["OUTPUT"]
        units.setName(name)
        variables += filter(None, measured["VARIABLES"].split(";"))
    never = list(CompareModels.validates_up_to.options).index(0)
    settings = settings | ({} if settings["VALIDATE"] else {"VALIDATION": never})
    output = Path(settings["OUTPUT"])
    yield step(
        "comparemodels", 1, EXPLANATORY=variables, OUTPUT=str(output), REPORT=str(report_of(output))
    )


def example_settings() -> Settings:
    """The form for the example city, or nothing if the project lacks any of its layers."""
    ids = {place: key for key, layer in project().mapLayers().items() if (place := file_of(layer))}
    for city in sorted({file for file, _ in ids if file.match("stationlens_example*/city.gpkg")}):
        layers = {key: ids.get((city, name)) for key, name in _EXAMPLE_LAYERS.items()}
        if all(layers.values()):
            return layers | _EXAMPLE_FIELDS | {"OUTPUT": str(city.with_name("study.gpkg"))}
    return {}


def study_path(typed: str) -> Path:
    """A full path, from a name, a path or nothing."""
    if not typed:
        return unused_path("study", ".gpkg")
    return _results_folder() / (typed if Path(typed).suffix else f"{typed}.gpkg")


def _results_folder() -> Path:
    """Beside the project or, until that is saved, in Documents: results must outlive QGIS."""
    documents = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
    return Path(project().homePath() or Path(documents, "StationLens"))


def unused_path(stem: str, suffix: str = "") -> Path:
    folder = _results_folder()
    paths = (folder / f"{stem}{f'_{n}' if n > 1 else ''}{suffix}" for n in count(1))
    return next(path for path in paths if not (path.exists() or report_of(path).exists()))


def _measures(settings: Settings) -> bool:
    return any(parameter.name in settings for parameter in MapLayers.parameters())
