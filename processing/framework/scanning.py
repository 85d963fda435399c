"""Bulk reading of a big map layer: its geometries and a few fields, with no rows kept."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import shapely
from osgeo import gdal, ogr
from qgis.core import (
    Qgis,
    QgsFeatureRequest,
    QgsGeometry,
    QgsProviderRegistry,
    QgsUnitTypes,
    QgsVectorLayer,
    QgsWkbTypes,
)
from qgis.PyQt.QtCore import QMetaType

from ...core.arrays import Floats, Geometries, Texts
from ...core.space.paths import Paths
from ..read.layers import Layer, as_texts
from ..read.positions import flat_lines, flat_points
from .inputs import Opened
from .tool import Tool

_Rows = tuple[list[bytes | None], list[list[Any]]]

STRAIGHT = 1000
"""Metres up to which a straight edge in a projection is straight in degrees too, to 4 cm."""

_PLAIN_TYPES = (
    QMetaType.Type.QString, QMetaType.Type.Int, QMetaType.Type.LongLong, QMetaType.Type.Double,
)  # fmt: skip


@dataclass(frozen=True)
class Scan:
    """What was read of a layer. Positions come out as WGS 84 longitude and latitude."""

    layer: Layer
    wkb: list[bytes | None]
    values: dict[str, list[Any]]

    @cached_property
    def shapes(self) -> Geometries:
        with np.errstate(invalid="ignore"):
            shapes = shapely.from_wkb(np.array(self.wkb, dtype=object), on_invalid="ignore")
        xy, owners = shapely.get_coordinates(shapes, return_index=True)
        shapes[owners[~np.isfinite(xy[:, 0] + xy[:, 1])]] = None
        shapes[shapely.is_empty(shapes)] = None
        if longest := self._straight:
            # Dividing the edges of an invalid polygon would drop parts of it.
            length = shapely.length(shapes)
            rows = np.flatnonzero((length > longest) & (length < 1e5 * longest))
            rows = rows[shapely.is_valid(shapes[rows])]
            shapes[rows] = shapely.segmentize(shapes[rows], longest)
        return np.asarray(shapely.transform(shapes, self.layer.to_lonlat))

    @property
    def points(self) -> Geometries | Floats:
        """An (n, 2) array where every row is one flat point, which is faster; else `shapes`."""
        if QgsWkbTypes.flatType(self.layer.source.wkbType()) == Qgis.WkbType.Point:
            points = flat_points(self.wkb)
            if points is not None:
                return self.layer.to_lonlat(points)
        return self.shapes

    @property
    def paths(self) -> Paths:
        """Lines without a geometry for each, and with each distinct vertex converted once."""
        paths = Paths.through(*flat_lines(self.wkb), len(self.wkb))
        paths = paths.no_longer_than(self._straight) if self._straight else paths
        return replace(paths, points=self.layer.to_lonlat(paths.points))

    @property
    def _straight(self) -> float | None:
        """`STRAIGHT` in the units of a projected CRS."""
        crs = self.layer.crs
        if not crs.isValid() or crs.isGeographic():
            return None
        return STRAIGHT * QgsUnitTypes.fromUnitToUnitFactor(
            Qgis.DistanceUnit.Meters, crs.mapUnits()
        )

    def texts(self, field: str | None) -> Texts | None:
        return None if field is None else as_texts(self.values[field])

    def numbers(self, field: str | None) -> Floats | None:
        return None if field is None else self.layer.to_numbers(self.values[field], field)


def scan(tool: Tool, parameter: str, *fields: str | None) -> Scan:
    """Read a layer parameter, with its selection, filter and unsaved edits."""
    return scan_layer(tool.value_of(parameter), tool.job.opened[parameter], *fields)


def scan_layer(layer: Layer, opened: Opened, *fields: str | None) -> Scan:
    names = [field for field in dict.fromkeys(fields) if field is not None]
    origin = _whole_layer(opened)
    wkb, columns = (origin and _from_file(layer, origin, names)) or _from_qgis(layer, names)
    if not wkb:
        raise layer.without_rows()
    return Scan(layer, wkb, dict(zip(names, columns, strict=True)))


def _from_qgis(layer: Layer, fields: Sequence[str]) -> _Rows:
    indexes = [layer.fields.indexOf(field) for field in fields]
    curved = QgsWkbTypes.isCurvedType(layer.source.wkbType())
    wkb: list[bytes | None] = []
    columns: list[list[Any]] = [[] for _ in fields]
    collectors = [(column.append, index) for column, index in zip(columns, indexes, strict=True)]
    for feature in layer.source.getFeatures(QgsFeatureRequest().setSubsetOfAttributes(indexes)):
        geometry = feature.geometry()
        if curved and not geometry.isNull():
            geometry = QgsGeometry(geometry.get().segmentize())
        wkb.append(geometry.asWkb().data() or None)
        for collect, index in collectors:
            collect(feature[index])
        if not len(wkb) % 4096:
            layer.progress.check()
    return wkb, columns


def _whole_layer(opened: Opened) -> QgsVectorLayer | None:
    """The layer behind a parameter, if its rows are those of a saved file, under any filter."""
    _, origin, is_whole = opened
    is_file = is_whole and origin is not None and origin.providerType() == "ogr"
    return origin if is_file and not origin.isEditable() else None


def _from_file(layer: Layer, origin: QgsVectorLayer, fields: Sequence[str]) -> _Rows | None:
    """Read through GDAL's columnar stream, where that gives just what QGIS would."""
    kind = layer.source.wkbType()
    uri = QgsProviderRegistry.instance().decodeUri("ogr", origin.source())
    indexes = [layer.fields.indexOf(field) for field in fields]
    is_shapefile = origin.storageType() == "ESRI Shapefile"
    if not (
        origin.storageType() in {"GPKG", "FlatGeobuf", "ESRI Shapefile"}
        and (not is_shapefile or origin.dataProvider().encoding() == "UTF-8")
        and not origin.subsetString().lstrip().upper().startswith("SELECT")
        and not (uri.get("geometryType") or uri.get("openOptions") or uri.get("vsiPrefix"))
        and not QgsWkbTypes.isCurvedType(kind)
        and all(layer.fields.fieldOrigin(i) == Qgis.FieldOrigin.Provider for i in indexes)
        and all(layer.fields.at(i).type() in _PLAIN_TYPES for i in indexes)
    ):
        return None
    with gdal.ExceptionMgr(useExceptions=False), ogr.ExceptionMgr(useExceptions=False):
        # Like QGIS, take a shapefile's text as stored, whatever its .cpg file says.
        options = ["ENCODING="] if is_shapefile else []
        dataset = gdal.OpenEx(uri["path"], gdal.OF_VECTOR, open_options=options)
        table = dataset and dataset.GetLayer(uri.get("layerName") or uri.get("layerId") or 0)
        if table is None or ogr.GT_Flatten(table.GetGeomType()) not in range(1, 7):
            return None
        if not all(field.name.isprintable() for field in table.schema):  # not UTF-8 after all
            return None
        if subset := origin.subsetString():
            if table.SetAttributeFilter(subset) != ogr.OGRERR_NONE:
                return None
        else:
            table.SetIgnoredFields([f.name for f in table.schema if f.name not in fields])
        rows = _stream(table, fields, layer)
        return rows if len(rows[0]) == layer.source.featureCount() else None


def _stream(table: Any, fields: Sequence[str], layer: Layer) -> _Rows:
    geometry = table.GetGeometryColumn() or "wkb_geometry"
    wkb: list[bytes | None] = []
    columns: list[list[Any]] = [[] for _ in fields]
    for batch in table.GetArrowStreamAsNumPy() or ():
        layer.progress.check()
        wkb += batch[geometry].tolist()
        for field, column in zip(fields, columns, strict=True):
            values = batch[field].tolist()
            if batch[field].dtype.kind in "SO":
                text = {v: v if v is None else v.decode(errors="replace") for v in set(values)}
                values = map(text.__getitem__, values)
            column += values
    return wkb, columns
