"""Which algorithms the panel runs, and with what."""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import cast

from qgis.core import (
    QgsApplication,
    QgsProcessingAlgorithm,
    QgsProcessingFeatureSourceDefinition,
)
from qgis.PyQt.QtCore import QStandardPaths

from ...core.errors import InputError
from ...core.i18n import tr
from ...core.study.areas import Area
from ...processing.algorithms.measures.layers import MapLayers
from ...processing.algorithms.study.study import RunStudy
from ...processing.read.sources import file_of
from ..memory import project, report_of
from .inputs import Settings


@dataclass(frozen=True)
class Step:
    algorithm: QgsProcessingAlgorithm
    parameters: Settings
    done_after: float
    """The share of the whole run."""


Steps = Generator[Step, None, None]

AREAS: dict[str, Area] = {
    "thiessenunits": "thiessen", "stationbuffers": "buffer", "walksheds": "walkshed", "": "own",
}  # fmt: skip

_EXAMPLE_LAYERS = {
    "INPUT": "stations", "POPULATION": "census", "JOBS": "census", "POIS": "poi",
    "ROADS": "streets", "PARKING": "parking", "CBD": "cbd", "BUS_STOPS": "bus_stops",
}  # fmt: skip
_EXAMPLE_FIELDS = {
    "DEPENDENT": ["ridership"], "POPULATION_FIELD": "population", "JOBS_FIELD": "jobs",
    "ROAD_CATEGORY": "highway",
}  # fmt: skip


def algorithm(name: str) -> QgsProcessingAlgorithm:
    registry = QgsApplication.processingRegistry()
    return cast(QgsProcessingAlgorithm, registry.algorithmById(f"stationlens:{name}"))


def check(settings: Settings) -> None:
    """Name the first step of the form that is not ready."""
    if "INPUT" not in settings:
        raise InputError(tr("Step 1: choose the layer of stations."))
    if settings["SELECTED"] and not project().mapLayer(settings["INPUT"]).selectedFeatureCount():
        raise InputError(tr("Step 1: select some stations, or untick “Selected stations only”."))
    if settings["AREAS"] == "walksheds" and "NETWORK" not in settings:
        raise InputError(tr("Step 2: choose the streets along which people walk."))
    if not settings["DEPENDENT"]:
        raise InputError(tr("Step 3: tick the outcome, such as the stations' ridership."))
    if not settings["EXPLANATORY"] and not _measures(settings):
        raise InputError(tr("Step 4: choose at least one layer or station field."))


def study_steps(settings: Settings) -> Steps:
    """The form keeps names of its own for a few choices, as saved projects have them."""
    study, output = algorithm("study"), Path(settings["OUTPUT"])
    known = {definition.name() for definition in study.parameterDefinitions()}
    parameters = {key: value for key, value in settings.items() if key in known} | {
        "INPUT": QgsProcessingFeatureSourceDefinition(settings["INPUT"], settings["SELECTED"]),
        "AREA": list(RunStudy.area.options).index(AREAS[settings["AREAS"]]),
        "RADIUS": settings["REACH"],
        "STATION_FIELDS": settings["EXPLANATORY"],
        "EXPLANATORY": None,
        "REPORT": str(report_of(output)),
    }
    if not settings["VALIDATE"]:
        parameters["VALIDATION"] = list(RunStudy.validates_up_to.options).index(0)
    yield Step(study, parameters, 1)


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
    layers = ["FEED", "LINES", *(parameter.name for parameter in MapLayers.parameters())]
    return any(name in settings for name in layers)
