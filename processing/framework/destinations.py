"""Where a running tool sends its results."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from qgis.core import (
    Qgis,
    QgsFeature,
    QgsFeatureSink,
    QgsProcessingContext,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsVectorLayer,
    QgsWkbTypes,
)

from ...core.errors import InputError
from ...core.i18n import listing, tr
from ..read.sources import is_geopackage
from ..write.addresses import Address, address_of, check_format
from ..write.opening import Arrange, forget_cached, group_apart, show, withdraw
from ..write.swapping import not_written
from .tool import Job

if TYPE_CHECKING:
    from ...core.report.document import Report
    from ...core.symbology import Symbology
    from ..write.output_layer import OutputLayer
    from ..write.project import Entry


class LayerDestination:
    """One output layer: in a file, in memory or in a database."""

    def __init__(self, job: Job, name: str, label: str, wanted: bool) -> None:
        self.job, self.name, self.label, self.wanted = job, name, label, wanted
        self._to = to = address_of(job.values.get(name), job.context) if wanted else Address()
        if to.path is not None:
            is_one_layer = is_geopackage(to.path) or not to.is_staged
            job.stage.claim(to.path, to.layer if is_one_layer else None)
            if to.is_staged:
                check_format(to.path, to.layer)

    def write(self, content: OutputLayer, *, title: str = "") -> None:
        """Does nothing if the user skipped this output. ``title`` names a temporary layer."""
        if not self.wanted:
            return
        from ..write.writing import batches

        if self._to.path and self._to.is_staged:
            self._to_file(content, self._to.path, self._to.layer)
        elif self._to.is_temporary:
            self._to_sink(content, batches(content, self.job), title)
        else:
            # Rows in a database cannot be taken back, so they wait until the run has succeeded.
            rows = list(batches(content, self.job))
            self.job.finishing.append(partial(self._to_sink, content, rows, title))

    def _to_file(self, content: OutputLayer, path: Path, layer: str) -> None:
        job, details = self.job, None
        stored_as = _write_file(job, content, path, layer)
        given = job.values.get(self.name)
        if isinstance(given, QgsProcessingOutputLayerDefinition) and given.destinationProject:
            name = given.destinationName or self.label
            details = QgsProcessingContext.LayerDetails(name, given.destinationProject, self.name)
            details.layerSortKey = _rank(content)

        def announce() -> None:
            is_shared = is_geopackage(path) and (
                self._to.named or job.stage.has_several_layers(path)
            )
            job.results[self.name] = uri = f"{path}|layername={layer}" if is_shared else str(path)
            open_when_done(job, uri, details, content.styles, stored_as)

        job.finishing.append(announce)

    def _to_sink(
        self, content: OutputLayer, batches: Iterable[list[QgsFeature]], title: str
    ) -> None:
        from ..styling.renderers import apply_styles

        job = self.job
        sink, uri = job.algorithm.parameterAsSink(
            job.values,
            self.name,
            job.context,
            content.bare_fields,
            content.wkb_type,
            content.output_crs,
            QgsFeatureSink.SinkFlags(),
        )
        if sink is None:
            raise not_written(self.label, uri)
        written = all(sink.addFeatures(rows, QgsFeatureSink.Flag.FastInsert) for rows in batches)
        if not (written and sink.flushBuffer()):
            raise not_written(self.label, sink.lastError())
        job.results[self.name] = uri
        if job.context.willLoadLayerOnCompletion(uri):
            details = job.context.layerToLoadOnCompletionDetails(uri)
            details.name = title if title and details.name == self.label else details.name
            details.layerSortKey = _rank(content)
        styles = content.styles
        aliases = {field.name(): field.alias() for field in content.fields if field.alias()}

        def style(context: QgsProcessingContext) -> None:
            layer = QgsProcessingUtils.mapLayerFromString(uri, context)
            if isinstance(layer, QgsVectorLayer):
                for name, alias in aliases.items():
                    layer.setFieldAlias(layer.fields().indexOf(name), alias)
                apply_styles(layer, styles)

        if not self._to.appends:
            job.afterwards.append(style)


@dataclass(frozen=True)
class Package:
    """A GeoPackage of layers that the tool names. It replaces only those of its earlier runs."""

    job: Job
    path: Path
    owner: str = ""
    """Tools that share an owner replace one another's layers. By default, the tool's id."""
    _written: set[str] = field(default_factory=set)
    _groups: list[str] = field(default_factory=list)

    def write(
        self,
        layer: str,
        content: OutputLayer,
        *,
        title: str = "",
        group: str = "",
        rank: int = 0,
        visible: bool = True,
    ) -> str:
        """Return the layer's source. With a title it opens in the project, higher ranks on top.

        Groups stand in the order in which they were first written to.
        """
        job, details = self.job, None
        job.stage.claim(self.path, layer)
        for name, description in self._earlier.items():
            if name.casefold() == layer.casefold() and description != self._signature:
                raise InputError(
                    tr(
                        "“{file}” already has a layer “{layer}” that this tool did not write. "
                        "Choose another file, or rename or delete that layer.",
                        file=self.path.name,
                        layer=name,
                    )
                )
        if not self._written:
            job.finishing.append(self._name_leftovers)
        self._written.add(layer.casefold())
        stored_as = _write_file(job, content, self.path, layer, self._signature)
        uri = f"{self.path}|layername={layer}"
        if title and (project := job.context.project()):
            details = QgsProcessingContext.LayerDetails(title, project, layer)
            details.forceName, details.groupName, details.layerSortKey = True, group, rank
            self._groups.append(group)
            job.afterwards.append(partial(group_apart, self.path, details, self._groups))
        open_when_done(
            job, uri, details, content.styles, stored_as, visible=visible, groups=self._groups
        )
        return uri

    def drop_leftovers(self) -> None:
        """Delete the layers of earlier runs that this one has not written anew."""
        left = self._leftovers()
        self.job.stage.clear(self.path, self._signature)
        for name in left:
            self.job.stage.claim(self.path, name)
            self.job.afterwards.append(partial(withdraw, self.path, name))
        self._written.update(map(str.casefold, left))
        if left:
            self.job.progress.info(
                tr(
                    "These results replace the earlier ones in “{file}”, including {layers}.",
                    file=self.path.name,
                    layers=listing(left),
                )
            )

    @property
    def _signature(self) -> str:
        return f"StationLens {self.owner or self.job.algorithm.name()}"

    @cached_property
    def _earlier(self) -> dict[str, str]:
        from ..write.geopackage import descriptions

        return descriptions(self.path)

    def _leftovers(self) -> list[str]:
        own = (name for name, text in self._earlier.items() if text == self._signature)
        return [name for name in own if name.casefold() not in self._written]

    def _name_leftovers(self) -> None:
        if left := self._leftovers():
            self.job.progress.warn(
                tr(
                    "These layers of “{file}” are from an earlier run, and do not belong to these "
                    "results: {layers}.",
                    file=self.path.name,
                    layers=listing(left),
                )
            )


@dataclass(frozen=True)
class Folder:
    """A folder of outputs. Files that the run does not write are left alone."""

    job: Job
    path: Path

    def draft(self, name: str) -> Path:
        """Where to write the folder's file of this name."""
        self.job.stage.claim(self.path / name)
        return self.job.stage.draft(self.path / name)

    def package(self, name: str) -> Package:
        return Package(self.job, self.path / name)


@dataclass(frozen=True)
class ReportDestination:
    """A report as a page, its tables as a spreadsheet, and its figures as SVG files."""

    job: Job
    page: Path | None
    tables: Path | None
    figures: Folder | None

    @property
    def wanted(self) -> bool:
        return any((self.page, self.tables, self.figures))

    def write(self, build: Callable[[], Report]) -> None:
        """Build and save the report, unless the user wants none of it."""
        if not self.wanted:
            return
        from ...core.report.saving import save_report

        stage = self.job.stage
        save_report(
            build(),
            page=self.page and stage.draft(self.page),
            tables=self.tables and stage.draft(self.tables),
            figures=self.figures.draft if self.figures else None,
            progress=self.job.progress.part(1, 1),
        )


def open_when_done(
    job: Job,
    uri: str,
    details: QgsProcessingContext.LayerDetails | None,
    styles: Sequence[Symbology] = (),
    stored_as: Mapping[str, str] | None = None,
    *,
    visible: bool = True,
    groups: Sequence[str] = (),
) -> None:
    """Refresh a file's layer if it is in the project; else, with ``details``, have it added."""
    if details and (groups or not visible):
        details.setPostProcessor(Arrange(visible, groups))
    job.afterwards.append(partial(show, uri, details, styles, stored_as))


def _rank(content: OutputLayer) -> int:
    """Points open above lines, and lines above areas."""
    ranks = {Qgis.GeometryType.Point: 3, Qgis.GeometryType.Line: 2, Qgis.GeometryType.Polygon: 1}
    return ranks.get(QgsWkbTypes.geometryType(content.wkb_type), 0)


def _write_file(
    job: Job, content: OutputLayer, path: Path, layer: str, description: str = ""
) -> dict[str, str]:
    from ..write.writing import write_file

    if is_geopackage(path) and path.exists():
        job.afterwards.append(lambda _: forget_cached(path, layer))
    return write_file(content, path, layer, job, description)


def save_project_when_done(job: Job, path: Path, entries: Sequence[Entry]) -> None:
    """A project reads its layers from their final place, and belongs to the main thread."""
    from ..write.project import save_project

    if path.suffix.lower() not in {".qgz", ".qgs"}:
        raise InputError(tr("End the name of the QGIS project with .qgz or .qgs."))
    job.afterwards.append(lambda _: save_project(path, entries))
