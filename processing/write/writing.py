"""Writing an output layer, with its styles, to a draft file."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import count, pairwise
from pathlib import Path
from typing import Any, Protocol

from osgeo import gdal
from qgis.core import (
    Qgis,
    QgsFeature,
    QgsFeatureSink,
    QgsProcessingContext,
    QgsVectorFileWriter,
    QgsWkbTypes,
)

from ...core.errors import InputError
from ...core.i18n import listing, tr
from ...core.progress import Progress
from ..read.sources import is_geopackage
from ..styling.renderers import renderer, style_xml
from . import bulk, geopackage
from .formats import StoredFields
from .output_layer import OutputLayer
from .staging import Stage
from .style_files import write_style
from .swapping import confirm_written, not_written

_FOR_DRAFTS = {
    "OGR_SQLITE_SYNCHRONOUS": "OFF",
    "OGR_SQLITE_JOURNAL": "MEMORY",
    "OGR_SQLITE_CACHE": "64",
}
"""A draft need not survive a crash: it is flushed to disk once, before it takes its place. The
cache, of up to so many MB, holds a large layer's spatial index while that is built."""


class Run(Protocol):
    """What writing needs of a running tool."""

    context: QgsProcessingContext
    progress: Progress
    stage: Stage


def batches(
    content: OutputLayer, job: Run, converters: Mapping[int, Callable[[Any], Any]] | None = None
) -> Iterator[list[QgsFeature]]:
    if content.replaced:
        job.progress.info(
            tr("New results replace these fields: {fields}.", fields=listing(content.replaced))
        )
    for batch in content.batches(converters):
        job.progress.check()
        yield batch


def write_file(
    content: OutputLayer, path: Path, layer: str, job: Run, description: str
) -> dict[str, str]:
    """Stage a vector file, and return the names of the fields that it had to rename."""
    if path.suffix.lower() == ".shp" and content.wkb_type == Qgis.WkbType.NoGeometry:
        raise InputError(
            tr(
                "“{file}” cannot be a shapefile, as this output has no geometry. "
                "End the name with .csv or .gpkg.",
                file=path.name,
            )
        )
    draft, fitted = job.stage.draft(path), StoredFields(content.fields, path, job.progress)
    options = _options(content, draft, layer, description)
    with gdal.config_options(_FOR_DRAFTS):
        if bulk.suits(content, draft):
            bulk.write_columns(content, draft, layer, options.layerOptions, job.progress)
        else:
            _write_features(content, draft, fitted, options, job)
        confirm_written(draft, path.name)
        _save_styles(content, draft, layer, fitted.stored_as)
    return fitted.stored_as


def _write_features(
    content: OutputLayer,
    draft: Path,
    fitted: StoredFields,
    options: QgsVectorFileWriter.SaveVectorOptions,
    job: Run,
) -> None:
    writer = QgsVectorFileWriter.create(
        str(draft), fitted.fields, content.wkb_type, content.output_crs,
        job.context.transformContext(), options,
    )  # fmt: skip
    with _heeding_gdal(draft.name, job):
        try:
            written = writer.hasError() == QgsVectorFileWriter.WriterError.NoError
            for batch in batches(content, job, fitted.converters):
                written = written and writer.addFeatures(batch, QgsFeatureSink.Flag.FastInsert)
            if not written:
                raise not_written(draft.name, writer.errorMessage())
        finally:
            del writer  # closes the file


@contextmanager
def _heeding_gdal(file: str, job: Run) -> Iterator[None]:
    """QGIS's writer drops GDAL's errors on closing, and its warnings about values cut short."""
    first: dict[int, str] = {}
    gdal.PushErrorHandler(lambda kind, _, message: first.setdefault(kind, message))
    try:
        yield
    finally:
        gdal.PopErrorHandler()
    if gdal.CE_Failure in first:
        raise not_written(file, first[gdal.CE_Failure])
    if gdal.CE_Warning in first:
        job.progress.warn(f"{file}: {first[gdal.CE_Warning]}")


def _options(
    content: OutputLayer, draft: Path, layer: str, description: str
) -> QgsVectorFileWriter.SaveVectorOptions:
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.layerName, options.fileEncoding = layer, "UTF-8"
    if is_geopackage(draft):
        options.driverName = "GPKG"
        options.layerOptions = [*_geopackage_options(content), f"DESCRIPTION={description}"]
        if draft.exists():
            options.actionOnExistingFile = (
                QgsVectorFileWriter.ActionOnExistingFile.CreateOrOverwriteLayer
            )
        return options
    options.driverName = QgsVectorFileWriter.driverForExtension(draft.suffix)
    options.datasourceOptions = QgsVectorFileWriter.defaultDatasetOptions(options.driverName)
    options.layerOptions = QgsVectorFileWriter.defaultLayerOptions(options.driverName)
    if options.driverName == "FlatGeobuf":
        # Its index would reorder the rows, and refuse those with no geometry.
        options.layerOptions = ["SPATIAL_INDEX=NO"]
    return options


def _save_styles(content: OutputLayer, draft: Path, layer: str, stored_as: dict[str, str]) -> None:
    shape = QgsWkbTypes.geometryType(content.wkb_type)
    if shape == Qgis.GeometryType.Null or draft.suffix.lower() in {".csv", ".xlsx", ".ods"}:
        return
    styles = {style.name: style_xml(renderer(style, shape, stored_as)) for style in content.styles}
    if styles and is_geopackage(draft):
        geopackage.save_styles(draft, layer, styles)
        return
    for index, (name, qml) in enumerate(styles.items()):
        write_style(draft, qml, name if index else "")


def _geopackage_options(content: OutputLayer) -> list[str]:
    """A field ``fid`` can stay the key only if it rises row by row: rows are read in its order."""
    taken = {name.casefold() for name in content.fields.names()}
    source = content.source
    if source and source.has("fid") and source.field("fid") not in content.replaced:
        ids = source.values("fid")
        ids = ids if content.rows is None else [ids[row] for row in content.rows]
        if set(map(type, ids)) == {int} and all(a < b for a, b in pairwise([-1, *ids])):
            taken.discard("fid")

    def free(name: str) -> str:
        return next(n for i in count() if (n := f"{name}_{i}" if i else name) not in taken)

    return [f"FID={free('fid')}", f"GEOMETRY_NAME={free('geom')}"]
