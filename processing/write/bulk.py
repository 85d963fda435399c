"""Large new layers, handed to GDAL as whole columns rather than feature by feature."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from osgeo import gdal, ogr, osr
from qgis.core import Qgis, QgsWkbTypes
from qgis.PyQt.QtCore import QMetaType

from ...core.progress import Progress
from ..read.sources import is_geopackage
from .geopackage import closing
from .output_layer import OutputLayer
from .swapping import not_written

FEWEST_ROWS = 2000
_ROWS_AT_ONCE = 50_000
_TYPES = {
    QMetaType.Type.Double: (ogr.OFTReal, "float64"),
    QMetaType.Type.LongLong: (ogr.OFTInteger64, "int64"),
    QMetaType.Type.QString: (ogr.OFTString, "string"),
}


def suits(content: OutputLayer, draft: Path) -> bool:
    """Points or a table for a new GeoPackage, from a tool that has loaded pyarrow anyway."""
    return (
        content.source is None
        and len(content) >= FEWEST_ROWS
        and "pyarrow" in sys.modules
        and is_geopackage(draft)
        and not draft.exists()
        and content.wkb_type in (Qgis.WkbType.Point, Qgis.WkbType.NoGeometry)
        and all(field.type() in _TYPES for field in content.fields)
    )


def write_columns(
    content: OutputLayer, draft: Path, layer: str, options: Iterable[str | None], progress: Progress
) -> None:
    driver = gdal.GetDriverByName("GPKG")
    try:
        with (
            gdal.ExceptionMgr(),
            ogr.ExceptionMgr(),
            osr.ExceptionMgr(),
            closing(driver.Create(str(draft), 0, 0, 0, gdal.GDT_Unknown)) as dataset,
        ):
            table = _new_layer(dataset, content, layer, options)
            dataset.StartTransaction()
            for batch in _arrow(content, table.GetGeometryColumn()).to_batches(_ROWS_AT_ONCE):
                progress.check()
                table.WritePyArrow(batch, [f"GEOMETRY_NAME={table.GetGeometryColumn() or '-'}"])
            dataset.CommitTransaction()
    except RuntimeError as error:
        raise not_written(draft.name, str(error)) from None


def _new_layer(dataset: Any, content: OutputLayer, name: str, options: Iterable[str | None]) -> Any:
    crs, shape = None, ogr.wkbNone
    if QgsWkbTypes.geometryType(content.wkb_type) != Qgis.GeometryType.Null:
        crs, shape = osr.SpatialReference(), ogr.wkbPoint
        crs.SetFromUserInput(content.output_crs.toWkt(Qgis.CrsWktVariant.PreferredGdal))
        crs.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    table = dataset.CreateLayer(name, crs, shape, list(options))
    for field in content.fields:
        definition = ogr.FieldDefn(field.name(), _TYPES[field.type()][0])
        definition.SetAlternativeName(field.alias())
        table.CreateField(definition)
    return table


def _arrow(content: OutputLayer, geometry: str) -> Any:
    import pyarrow as pa

    columns = {}
    for field, column in zip(content.fields, content.columns, strict=True):
        values = column.values
        if values.dtype.kind == "f":
            values = np.where(np.isfinite(values), values, np.nan)
        columns[field.name()] = pa.array(values, _TYPES[field.type()][1], from_pandas=True)
    if geometry:
        columns[geometry] = pa.array(content.new_wkb, pa.binary())
    return pa.table(columns)
