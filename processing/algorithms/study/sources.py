"""A recipe's parameters as plain values, and back: above all, where its layers are."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsMapLayer,
    QgsProcessingUtils,
    QgsProviderRegistry,
    QgsRasterLayer,
    QgsRasterRange,
    QgsVectorLayer,
)

from ....core.errors import InputError
from ....core.i18n import tr
from ...framework.fields import Location
from ...framework.inputs import DATUMS, Opened, Raster, Rows
from ...framework.parameters import Choice, Choices, File, Pairs
from ...framework.several import Several
from ...framework.tool import Maybe, Parameter, Tool
from ...read.sources import file_of, same_file

if TYPE_CHECKING:
    from ...framework.destinations import Package
    from ...read.layers import Layer

Stored = dict[str, Any]


def stored_values(tool: Tool, parameters: Iterable[Parameter[Any]], package: Package) -> Stored:
    """Defaults are stored too, as a later version may change them."""
    stored: Stored = {}
    for declared in parameters:
        parameter = declared.inner if isinstance(declared, Maybe) else declared
        name, value = parameter.name, declared.value(tool)
        if isinstance(parameter, Rows | Several) and parameter.datum and name != "INPUT":
            stored[parameter.datum.name] = list(DATUMS).index(parameter.datum.read(tool))
        if value is None or name == "INPUT":
            continue
        if isinstance(parameter, Rows):
            stored[name] = _vector(name, value, tool.job.opened[name], package)
        elif isinstance(parameter, Several):
            stored[name] = [
                _vector(f"{name}_{number}", layer, opened, package)
                for number, (layer, opened) in enumerate(value)
            ]
        elif isinstance(parameter, Raster):
            stored[name] = _raster(name, value, package)
        elif isinstance(parameter, File):
            stored[name] = {"name": Path(value).name, **_whereabouts(Path(value), package.path)}
        elif isinstance(parameter, Choice):
            stored[name] = list(parameter.options).index(value)
        elif isinstance(parameter, Choices):
            stored[name] = [list(parameter.options).index(each) for each in value]
        elif isinstance(parameter, Pairs):
            stored[name] = [cell for pair in value for cell in pair]
        elif isinstance(parameter, Location):
            stored[name] = f"{value[0]!r},{value[1]!r} [EPSG:4326]"
        else:
            stored[name] = value
    return stored


def restored_values(stored: Mapping[str, Any], study: Path) -> Stored:
    """With the layers opened afresh, whatever the project holds."""

    def restored(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(restored, value))
        return _restored(value, study) if isinstance(value, dict) else value

    return {name: restored(value) for name, value in stored.items()}


def _vector(name: str, layer: Layer, opened: Opened, package: Package) -> Stored:
    """A saved file is referred to. Any other layer is copied into the study: a scratch layer or a
    selection will be gone, and the address of a database may hold a password."""
    from ...write.output_layer import OutputLayer

    _, origin, is_whole = opened
    if is_whole and origin is not None and _is_saved(origin):
        encoding = origin.dataProvider().encoding()
        return _reference(origin, package.path) | {"name": layer.name, "encoding": encoding}
    table, as_given = f"study_source_{name.lower()}", copy(layer)
    as_given.datum = "wgs84"  # the datum option is stored, and corrects the copy when it is read
    package.write(table, OutputLayer([], as_given))
    return {"name": layer.name, "provider": "ogr", "parts": {"layerName": table}, "paths": []}


def _is_saved(layer: QgsVectorLayer) -> bool:
    place, fields = file_of(layer), layer.fields()
    return (
        place is not None
        and layer.providerType() in {"ogr", "delimitedtext"}
        and place[0].exists()
        and not _is_temporary(place[0])
        and not layer.isModified()
        and all(fields.fieldOrigin(i) == Qgis.FieldOrigin.Provider for i in range(len(fields)))
    )


def _is_temporary(file: Path) -> bool:
    return file.resolve().is_relative_to(Path(QgsProcessingUtils.tempFolder()).resolve())


def _raster(name: str, layer: QgsRasterLayer, package: Package) -> Stored:
    """Another tool's temporary GeoTIFF goes when QGIS closes, so it is copied beside the study."""
    provider, study, file = layer.dataProvider(), package.path, Path(layer.source())
    stored = _reference(layer, study)
    if (
        file.suffix.lower() in {".tif", ".tiff"}
        and _is_temporary(file)
        and not _is_temporary(study)
    ):
        kept = study.with_name(f"{study.stem}.study_source_{name.lower()}.tif")
        shutil.copyfile(file, package.job.stage.draft(kept))
        stored |= _whereabouts(kept, study)
    return stored | {
        "no_data": [[span.min(), span.max()] for span in provider.userNoDataValues(1)],
        "own_no_data": provider.useSourceNoDataValue(1),
    }


def _reference(layer: QgsMapLayer, study: Path) -> Stored:
    parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    crs = layer.crs()
    return {
        "name": layer.name(),
        "provider": layer.providerType(),
        **_whereabouts(Path(parts.pop("path", "")), study),
        "parts": {key: part for key, part in parts.items() if isinstance(part, str | int | list)},
        "crs": crs.authid() if crs.authid().startswith("EPSG:") else crs.toWkt(),
    }


def _whereabouts(file: Path, study: Path) -> Stored:
    file, study = file.resolve(), study.resolve()
    if same_file(file, study):
        return {"paths": []}
    paths = [file.as_posix(), file.name]
    with suppress(ValueError):  # on another drive
        paths.insert(0, Path(os.path.relpath(file, study.parent)).as_posix())
    return {"paths": paths}


def _restored(stored: Stored, study: Path) -> QgsMapLayer | str:
    """Paths are tried in turn: as seen from the study, as they were, and beside the study."""
    study = study.resolve()
    paths = [Path(os.path.normpath(study.parent / path)) for path in stored["paths"]] or [study]
    for path in filter(Path.exists, paths):
        if "provider" not in stored:
            return str(path)
        if (layer := _layer(stored, path)).isValid():
            return layer
    raise InputError(
        tr(
            "The study measured the layer “{layer}”, which is no longer at {path}. Put its file "
            "back or beside the study, or run the study again.",
            layer=stored["name"],
            path=paths[0],
        )
    )


def _layer(stored: Stored, path: Path) -> QgsMapLayer:
    provider, layer = stored["provider"], None
    parts = stored["parts"] | {"path": str(path)}
    source = QgsProviderRegistry.instance().encodeUri(provider, parts)
    if "no_data" in stored:
        layer = raster = QgsRasterLayer(source, stored["name"], provider)
        if raster.isValid():
            spans = [QgsRasterRange(*span) for span in stored["no_data"]]
            raster.dataProvider().setUserNoDataValue(1, spans)
            raster.dataProvider().setUseSourceNoDataValue(1, stored["own_no_data"])
    else:
        options = QgsVectorLayer.LayerOptions(loadDefaultStyle=False)
        layer = vector = QgsVectorLayer(source, stored["name"], provider, options)
        if stored.get("encoding"):
            vector.setProviderEncoding(stored["encoding"])
    if stored.get("crs"):
        layer.setCrs(QgsCoordinateReferenceSystem(stored["crs"]))
    return layer
