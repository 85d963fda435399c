"""A band of a QGIS raster layer, as core reads it."""

from __future__ import annotations

import numpy as np
from osgeo import gdal
from qgis.core import QgsCoordinateTransformContext, QgsRasterLayer

from ...core.arrays import Floats
from ...core.errors import InputError
from ...core.i18n import tr
from ...core.measures.cells import Raster
from .crs import Projection

FILL = 1e30
"""Larger values are fillers, such as −3.4e38, whether or not the file declares them."""


def open_band(layer: QgsRasterLayer, number: int, context: QgsCoordinateTransformContext) -> Raster:
    """Cells are read as stored, since QGIS's own blocks may be resampled."""
    name, dataset = layer.name(), _opened(layer)
    if not 1 <= number <= dataset.RasterCount:
        raise InputError(
            tr(
                "“{layer}” has no band {band}: it has {count}.",
                layer=name,
                band=number,
                count=dataset.RasterCount,
            )
        )
    transform = np.reshape(dataset.GetGeoTransform(), (2, 3))
    corner, cell = transform[:, 0], transform[:, 1:].T
    if dataset.GetGeoTransform(can_return_null=True) is None or not np.linalg.det(cell):
        raise InputError(
            tr(
                "The cells of “{layer}” have no size and position of their own. Make a copy with "
                "Warp (reproject), and use that.",
                layer=name,
            )
        )
    reference = Projection(layer.crs(), context, name)
    middle = np.array([dataset.RasterXSize, dataset.RasterYSize]) / 2
    reference.to_lonlat(corner + np.array([middle, middle + 1]) @ cell)  # refuses a wrong CRS
    provider = layer.dataProvider()
    honoured = provider.useSourceNoDataValue(number)
    ignored = [(span.min(), span.max()) for span in provider.userNoDataValues(number)]

    def read(rows: slice, columns: slice) -> Floats:
        band = dataset.GetRasterBand(number)
        stored = _window(band, rows, columns, name)
        values: Floats = stored * (band.GetScale() or 1) + (band.GetOffset() or 0)
        absent = np.abs(values) > FILL
        flags = band.GetMaskFlags()
        if flags != gdal.GMF_ALL_VALID and (honoured or flags != gdal.GMF_NODATA):
            absent |= _window(band.GetMaskBand(), rows, columns, name) == 0
        # A mask of the file's own takes the place of its no-data value in GDAL, but not in QGIS.
        if honoured and flags != gdal.GMF_NODATA:
            absent |= stored == band.GetNoDataValue()
        for low, high in ignored:
            absent |= ~(values < low) & ~(values > high)
        values[absent] = np.nan
        return values

    to_cells = np.linalg.inv(cell)
    along_meridians = layer.crs().isGeographic() and not cell[0, 1] and not cell[1, 0]
    return Raster(
        dataset.RasterYSize,
        dataset.RasterXSize,
        read,
        lambda lonlat: (reference.from_lonlat(lonlat) - corner) @ to_cells,
        360 / abs(cell[0, 0]) if along_meridians else 0.0,
    )


def _opened(layer: QgsRasterLayer) -> gdal.Dataset:
    dataset = None
    if layer.providerType() == "gdal":
        # QGIS keeps a file's open options in the layer's source, where GDAL would not know them.
        source, *options = layer.source().split("|option:")
        with gdal.ExceptionMgr(useExceptions=False):
            dataset = gdal.OpenEx(source, gdal.OF_RASTER, open_options=options)
    if dataset is None:
        raise InputError(
            tr("“{layer}” is not a raster file. Save it as a GeoTIFF first.", layer=layer.name())
        )
    return dataset


def _window(band: gdal.Band, rows: slice, columns: slice, name: str) -> Floats:
    """Read as bytes, because GDAL's own bridge to numpy breaks when numpy is upgraded."""
    width, height = columns.stop - columns.start, rows.stop - rows.start
    with gdal.ExceptionMgr(useExceptions=False):
        cells = band.ReadRaster(columns.start, rows.start, width, height, buf_type=gdal.GDT_Float64)
    if cells is None:
        raise InputError(
            tr("The cells of “{layer}” could not be read. The file may be damaged.", layer=name)
        )
    return np.frombuffer(cells).reshape(height, width)
