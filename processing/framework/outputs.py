"""Parameters that name a destination, and a tool's plain results."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Generic, Literal, TypeVar

from qgis.core import (
    Qgis,
    QgsProcessingAlgorithm,
    QgsProcessingOutputBoolean,
    QgsProcessingOutputFile,
    QgsProcessingOutputHtml,
    QgsProcessingOutputNumber,
    QgsProcessingOutputRasterLayer,
    QgsProcessingOutputString,
    QgsProcessingOutputVectorLayer,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterFolderDestination,
    QgsProcessingParameterRasterDestination,
)

from ...core.errors import InputError
from ...core.i18n import tr
from ..read.sources import is_geopackage
from .destinations import Folder, LayerDestination, Package, ReportDestination
from .tool import Parameter, Tool

T = TypeVar("T")

LAYER_KINDS = {
    "any": Qgis.ProcessingSourceType.VectorAnyGeometry,
    "points": Qgis.ProcessingSourceType.VectorPoint,
    "lines": Qgis.ProcessingSourceType.VectorLine,
    "polygons": Qgis.ProcessingSourceType.VectorPolygon,
    "table": Qgis.ProcessingSourceType.Vector,
}

RESULT_KINDS: dict[str, Any] = {
    "number": QgsProcessingOutputNumber,
    "text": QgsProcessingOutputString,
    "flag": QgsProcessingOutputBoolean,
    "file": QgsProcessingOutputFile,
    "vector": QgsProcessingOutputVectorLayer,
    "raster": QgsProcessingOutputRasterLayer,
}


class Output(Parameter[T]):
    """``optional`` outputs may be skipped; the dialog starts with them on if ``by_default``.

    None is advanced: the dialog would list it with the others, under an empty Advanced box.
    """

    def __init__(
        self,
        name: str,
        label: str,
        *,
        help: str,
        optional: bool = False,
        by_default: bool = False,
    ) -> None:
        super().__init__(name, label, help=help)
        self.optional, self.by_default = optional, by_default or not optional

    def shown(self, value: T) -> str:
        return ""

    def path(self, tool: Tool) -> Path | None:
        job = tool.job
        if self.optional and not self.is_given(job):
            return None
        given = job.algorithm.parameterAsFileOutput(job.values, self.name, job.context)
        path = Path(given or self.definition().generateTemporaryDestination(job.context))
        job.results[self.name] = str(path.absolute())
        return path.absolute()


class LayerOutput(Output[LayerDestination]):
    def __init__(
        self,
        name: str,
        label: str,
        kind: Literal["any", "points", "lines", "polygons", "table"] = "any",
        **options: Any,
    ) -> None:
        super().__init__(name, label, **options)
        self.kind = LAYER_KINDS[kind]

    def definition(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterFeatureSink(
            self.name, self.label, self.kind, createByDefault=self.by_default
        )

    def read(self, tool: Tool) -> LayerDestination:
        wanted = self.is_given(tool.job) or not self.optional
        return LayerDestination(tool.job, self.name, self.label, wanted)


class FileOutput(Output[Path | None]):
    """Reads as the file's final path, or None if skipped. Write to ``job.stage.draft(path)``."""

    def __init__(self, name: str, label: str, kinds: str, **options: Any) -> None:
        super().__init__(name, label, **options)
        self.kinds = kinds

    def definition(self) -> QgsProcessingParameterFileDestination:
        return QgsProcessingParameterFileDestination(
            self.name, self.label, self.kinds, createByDefault=self.by_default
        )

    def read(self, tool: Tool) -> Path | None:
        path = self.path(tool)
        if path is not None:
            tool.job.stage.claim(path)
        return path


class RasterOutput(Output[Path | None]):
    """A GeoTIFF. Reads as its final path, or None if skipped."""

    def definition(self) -> QgsProcessingParameterRasterDestination:
        return QgsProcessingParameterRasterDestination(
            self.name, self.label, createByDefault=self.by_default
        )

    def read(self, tool: Tool) -> Path | None:
        job = tool.job
        if not self.is_given(job):
            return None
        path = Path(job.algorithm.parameterAsOutputLayer(job.values, self.name, job.context))
        if path.suffix.lower() not in {".tif", ".tiff"}:
            raise InputError(
                tr("“{parameter}” is a GeoTIFF. End its name with .tif.", parameter=self.label)
            )
        job.stage.claim(path)
        job.results[self.name] = str(path)
        return path


class PackageOutput(Output[Package]):
    def __init__(self, name: str, label: str, *, owner: str = "", **options: Any) -> None:
        super().__init__(name, label, **options)
        self.owner = owner

    def definition(self) -> QgsProcessingParameterFileDestination:
        return QgsProcessingParameterFileDestination(self.name, self.label, "GeoPackage (*.gpkg)")

    def read(self, tool: Tool) -> Package:
        path = self.path(tool)
        if path is None or not is_geopackage(path):
            raise InputError(
                tr("“{parameter}” is a GeoPackage. End its name with .gpkg.", parameter=self.label)
            )
        tool.job.stage.check_writable(path)
        return Package(tool.job, path, self.owner)


class FolderOutput(Output[Folder | None]):
    """Reads as None if it is optional and skipped."""

    def definition(self) -> QgsProcessingParameterFolderDestination:
        return QgsProcessingParameterFolderDestination(
            self.name, self.label, createByDefault=self.by_default
        )

    def read(self, tool: Tool) -> Folder | None:
        path = self.path(tool)
        return None if path is None else Folder(tool.job, path)


class ReportOutput(Output[ReportDestination]):
    """``REPORT``, with ``REPORT_TABLES`` and ``REPORT_FIGURES`` for those who publish from it."""

    def __init__(self) -> None:
        super().__init__("REPORT", tr("Report"), help=tr("One HTML file that opens offline."))
        self.page = FileOutput(
            self.name, self.label, "HTML (*.html)", help=self.help, optional=True, by_default=True
        )
        self.tables = FileOutput(
            "REPORT_TABLES",
            tr("The report's tables"),
            "Excel (*.xlsx)",
            help=tr("A spreadsheet with a sheet for each table, at full precision."),
            optional=True,
        )
        self.figures = FolderOutput(
            "REPORT_FIGURES",
            tr("The report's figures"),
            help=tr("A folder with an SVG file for each chart and map."),
            optional=True,
        )

    def declare(self, algorithm: QgsProcessingAlgorithm) -> None:
        for part in (self.page, self.tables, self.figures):
            part.declare(algorithm)

    def read(self, tool: Tool) -> ReportDestination:
        page, tables = self.page.read(tool), self.tables.read(tool)
        if tables:
            from ...core.report.spreadsheet import require_replaceable

            require_replaceable(tables)
        return ReportDestination(tool.job, page, tables, self.figures.read(tool))


def name_reports(algorithm: QgsProcessingAlgorithm) -> None:
    """The results viewer lists each page by its output's description alone."""
    for output in algorithm.outputDefinitions():
        if isinstance(output, QgsProcessingOutputHtml):
            label = algorithm.parameterDefinition(output.name()).description()
            output.setDescription(f"{label} – {algorithm.displayName()}")


class Result(Output[T | None], Generic[T]):
    """A value for later steps of a model. The tool assigns to it."""

    def __init__(
        self,
        name: str,
        label: str,
        kind: Literal["number", "text", "flag", "file", "vector", "raster"] = "number",
    ) -> None:
        super().__init__(name, label, help="")
        self.kind = RESULT_KINDS[kind]

    def declare(self, algorithm: QgsProcessingAlgorithm) -> None:
        algorithm.addOutput(self.kind(self.name, self.label))

    def read(self, tool: Tool) -> T | None:
        return None

    def __set__(self, tool: Tool, value: T) -> None:
        # QGIS cannot pass numpy's scalars on.
        plain = getattr(value, "item", lambda: value)()
        tool.job.read[self.name] = tool.job.results[self.name] = plain
