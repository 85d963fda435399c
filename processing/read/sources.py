"""Which file, and which layer of it, a map layer is read from."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path

from qgis.core import (
    QgsMapLayer,
    QgsProject,
    QgsProviderRegistry,
    QgsVectorLayer,
    QgsVirtualLayerDefinition,
)
from qgis.PyQt.QtCore import QUrl

Place = tuple[Path, str | None]
"""A file, and a layer of it if one is named."""

EVERY_LAYER = "*"
STUDY_OWNER = "comparemodels"
"""In the description of each layer of a stored study, whichever tool wrote it."""
_SHAPEFILE_PARTS = (".dbf", ".shx", ".prj", ".cpg")


def is_geopackage(path: Path) -> bool:
    return path.suffix.lower() == ".gpkg"


def file_of(layer: QgsMapLayer) -> Place | None:
    """The file that a layer is read from, and its name there if the source gives one."""
    return _place(layer.providerType(), layer.source())


def files_behind(layer: QgsMapLayer) -> set[Place]:
    """Every file that a layer's values come from, however indirectly."""
    layers, places = [layer], set()
    for each in layers:
        layers += [other for other in _drawn_on(each) if other not in layers]
        places.add(file_of(each))
        places |= {_place(part.provider(), part.source()) for part in _query(each).sourceLayers()}
    return {part for place in places if place for part in _with_parts(place, set())}


def _place(provider: str, source: str) -> Place | None:
    parts = QgsProviderRegistry.instance().decodeUri(provider, source)
    if not parts.get("path"):
        return None
    return Path(parts["path"]).resolve(), parts.get("layerName") or None


def _query(layer: QgsMapLayer) -> QgsVirtualLayerDefinition:
    """Empty unless the layer is virtual."""
    source = layer.source() if layer.providerType() == "virtual" else ""
    return QgsVirtualLayerDefinition.fromUrl(QUrl.fromEncoded(source.encode()))


def _drawn_on(layer: QgsMapLayer) -> list[QgsMapLayer]:
    """The layers that are joined to this one, or named in its query or its virtual fields."""
    if not isinstance(layer, QgsVectorLayer):
        return []
    query = _query(layer)
    texts = [query.query(), *(part.reference() for part in query.sourceLayers())]
    for index in range(layer.fields().count()):
        texts += re.findall(r"'([^']+)'", layer.expressionField(index))
    text = "\n".join(texts)
    named = [
        other
        for other in (layer.project() or QgsProject.instance()).mapLayers().values()
        if re.search(rf"(?i)(?<!\w)({re.escape(other.name())}|{re.escape(other.id())})(?!\w)", text)
    ]
    return [*named, *filter(None, (join.joinLayer() for join in layer.vectorJoins()))]


def _with_parts(place: Place, seen: set[Path]) -> Iterator[Place]:
    """A shapefile's other files, and those that a GDAL virtual dataset refers to."""
    yield place
    path = place[0]
    seen.add(path)
    if path.suffix.lower() == ".shp":
        yield from ((path.with_suffix(part), None) for part in _SHAPEFILE_PARTS)
    if path.suffix.lower() == ".vrt":
        from osgeo import gdal

        with gdal.ExceptionMgr(useExceptions=False):
            dataset = gdal.OpenEx(str(path))
            names = dataset.GetFileList() if dataset else []
        for file in {Path(name).resolve() for name in names} - seen:
            yield from _with_parts((file, EVERY_LAYER), seen)


def open_table(path: Path, table: str, name: str) -> QgsVectorLayer:
    """A layer of a GeoPackage, for its rows alone.

    An option keeps it off the handle that QGIS shares among a GeoPackage's layers, which fails
    every query once a filter has been set on any of them.
    """
    options = QgsVectorLayer.LayerOptions(loadDefaultStyle=False)
    options.forceReadOnly = True
    source = f"{path}|layername={table}|option:LIST_ALL_TABLES=NO"
    return QgsVectorLayer(source, name, "ogr", options)


def layer_name(layer: QgsMapLayer) -> str:
    """QGIS names a layer that it opens from a path after the file, whichever layer it is."""
    path, inside = file_of(layer) or (None, None)
    return inside if path and inside and layer.name() == path.stem else layer.name()


def same_file(one: Path, other: Path) -> bool:
    """Also under another letter case, where the disk ignores it."""
    return one == other or (
        os.path.exists(one) and os.path.exists(other) and one.samefile(other)  # noqa: PTH110
    )
