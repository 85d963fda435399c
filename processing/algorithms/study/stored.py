"""Opening a stored study, and the parameter that does so."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from qgis.core import (
    QgsCoordinateTransformContext,
    QgsProcessingContext,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterFile,
)

from ....core.errors import InputError
from ....core.i18n import tr
from ....core.progress import SILENT, Progress
from ...framework.adapter import Algorithm
from ...framework.tool import Job, Parameter, Tool
from ...read.sources import open_table
from ...write.staging import Stage
from .measuring import Measuring
from .sources import restored_values

if TYPE_CHECKING:
    from ....core.study.recipe import Recipe
    from ....core.study.stored import Record
    from ....core.study.study import Study
    from ...read.layers import Layer


@dataclass(frozen=True, eq=False)
class StoredStudy:
    path: Path
    record: Record
    study: Study
    stations: Layer
    """Every row and field of the study's input, and what was measured, on the station areas."""
    progress: Progress = SILENT
    stage: Stage = field(default_factory=Stage)
    """Is told of the recipe's layers, so that no output replaces them."""

    @cached_property
    def recipe(self) -> Recipe:
        """Reads the layers on first use, and names one that has moved or changed."""
        from ....core.study.recipe import Recipe
        from ....core.study.stored import refusing_damage

        if not self.record.recipe:
            return Recipe()
        with refusing_damage(self.path.name):
            values = restored_values(self.record.recipe, self.path)
        values["INPUT"] = self.stations.source
        algorithm, context = Algorithm(Measuring), QgsProcessingContext()
        algorithm.initAlgorithm()
        context.setTransformContext(self.stations.reference.context)
        opened = {p.name: p.open(algorithm, values, context) for p in Measuring.parameters()}
        quiet = self.progress.quiet()
        job = Job(algorithm, values, opened, context, quiet, self.stage, [])
        recipe = Measuring(job).read_recipe(quiet)
        recipe.confirm(self.study.stations, quiet)
        return recipe


class StudyInput(Parameter[StoredStudy]):
    def __init__(self, name: str = "STUDY", *, help: str = "") -> None:
        help = help or tr("The GeoPackage that Study or Compare models wrote.")
        super().__init__(name, tr("Stored study"), help=help)

    def definition(self) -> QgsProcessingParameterDefinition:
        kinds = "GeoPackage (*.gpkg);;All files (*)"
        return QgsProcessingParameterFile(self.name, self.label, fileFilter=kinds)

    def read(self, tool: Tool) -> StoredStudy:
        from ...write.geopackage import study_layers

        job = tool.job
        given = job.algorithm.parameterAsFile(job.values, self.name, job.context)
        path = Path(given.partition("|layername=")[0])
        stored = open_study(path, job.context.transformContext(), job.progress)
        for layer in study_layers(path):
            job.stage.protect(str(path), layer)
        return replace(stored, stage=job.stage)

    def shown(self, value: StoredStudy) -> str:
        return value.path.name


def open_study(
    path: Path, context: QgsCoordinateTransformContext, progress: Progress = SILENT
) -> StoredStudy:
    """It fits no model and reads no source layer until one is asked for."""
    import numpy as np

    from ....core.space.backdrop import Backdrop
    from ....core.study.stations import station_table
    from ....core.study.stored import BOUNDARY, RAILS, STATIONS, damaged
    from ...read.layers import Layer
    from ...write.geopackage import is_intact, study_layers

    def read(name: str, title: str) -> Layer:
        source = open_table(path, name, title)
        if not source.isValid() or not source.featureCount():
            raise damaged(path.name)
        return Layer(source, context, progress.quiet(), name=title)

    record, results = read_record(path)
    if not is_intact(path):
        raise damaged(path.name)
    stations = read(next(iter(results.values()), STATIONS), record.name)
    if not all(map(stations.has, record.fields)):
        raise damaged(path.name)
    modelled = [*record.choices, *record.variables]
    table = station_table(stations, modelled, also=record.fields)
    # Format 1 did not store the variables that were screened out, whose gaps cost rows too.
    fitted = {
        outcome: np.where(
            np.isnan(read(layer, layer).numbers("predicted")), np.nan, table.columns[outcome]
        )
        for outcome, layer in results.items()
    }
    kept = study_layers(path)
    drawn = (read(name, name).geometries if name in kept else None for name in (RAILS, BOUNDARY))
    table = replace(
        table, columns={**table.columns, **fitted}, backdrop=Backdrop(next(drawn), next(drawn))
    )
    return StoredStudy(path, record, record.study(table, path.name), stations, progress)


def read_record(path: Path) -> tuple[Record, Mapping[str, str]]:
    """And for format 1, whose stations are in the results, a layer of each outcome."""
    from ....core.study.stored import RECORD, STATIONS, Record, damaged
    from ...write.geopackage import read_tables, study_layers

    if not path.is_file():
        raise InputError(tr("There is no file “{file}”. Choose a stored study.", file=path))
    try:
        layers = study_layers(path)
        record, comparison, terms = read_tables(path, RECORD, "comparison", "terms")
    except InputError:
        raise InputError(
            tr("“{file}” cannot be read: it is no GeoPackage, or it is damaged.", file=path.name)
        ) from None
    if record:
        return Record.from_rows(record, path.name), {}
    if not layers:
        raise InputError(
            tr(
                "“{file}” holds no study. Choose one that Study or Compare models wrote.",
                file=path.name,
            )
        )
    if STATIONS in layers:
        raise damaged(path.name)
    stored = Record.from_results(comparison, terms, path.name)
    return stored, {row["outcome"]: row["layer"] for row in comparison if row["layer"]}
