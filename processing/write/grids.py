"""Writing bands of numbers as a styled GeoTIFF."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from osgeo import gdal
from qgis.core import (
    Qgis,
    QgsColorRampShader,
    QgsCoordinateReferenceSystem,
    QgsRasterLayer,
    QgsRasterShader,
    QgsSingleBandPseudoColorRenderer,
)
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtXml import QDomDocument

from ...core.arrays import Column, Floats
from ...core.formatting import number_text
from ..read.crs import alive
from .geopackage import closing
from .style_files import write_style
from .swapping import confirm_written, not_written

NO_DATA = -9999.0


@dataclass(frozen=True)
class Grid:
    crs: QgsCoordinateReferenceSystem
    west: float
    north: float
    cell_width: float
    cell_height: float
    width: int
    height: int

    @property
    def centres(self) -> Floats:
        """(height × width, 2), row by row from the top."""
        rows, columns = np.indices((self.height, self.width)).reshape(2, -1) + 0.5
        return np.column_stack(
            [self.west + columns * self.cell_width, self.north - rows * self.cell_height]
        )

    def write(self, path: Path, bands: Sequence[Column], ramp: Sequence[tuple[float, str]]) -> None:
        """NaN is no data. The style beside the file draws the first band with the ramp's stops."""
        size = (self.width, self.height, len(bands), gdal.GDT_Float32)
        try:
            with (
                gdal.ExceptionMgr(),
                closing(gdal.GetDriverByName("GTiff").Create(str(path), *size)) as file,
            ):
                file.SetGeoTransform(
                    (self.west, self.cell_width, 0, self.north, 0, -self.cell_height)
                )
                file.SetProjection(alive(self.crs).toWkt(Qgis.CrsWktVariant.PreferredGdal))
                for number, column in enumerate(bands, start=1):
                    band = file.GetRasterBand(number)
                    band.SetNoDataValue(NO_DATA)
                    band.SetDescription(column.name)
                    cells = np.nan_to_num(column.values, nan=NO_DATA).astype("float32")
                    band.WriteRaster(0, 0, self.width, self.height, cells.tobytes())
        except RuntimeError as error:
            raise not_written(path.name, error) from None
        confirm_written(path, path.name)
        _save_style(path, ramp)


def _save_style(path: Path, stops: Sequence[tuple[float, str]]) -> None:
    low, high = stops[0][0], stops[-1][0]
    ramp = QgsColorRampShader(low, high, None, Qgis.ShaderInterpolationMethod.Linear)
    ramp.setColorRampItemList([ramp.ColorRampItem(v, QColor(c), number_text(v)) for v, c in stops])
    shader = QgsRasterShader(low, high)
    shader.setRasterShaderFunction(ramp)
    # Opening the file itself would have QGIS work out statistics, and save them beside it.
    layer = QgsRasterLayer()
    renderer = QgsSingleBandPseudoColorRenderer(None, 1, shader)
    renderer.setClassificationMin(low)
    renderer.setClassificationMax(high)
    layer.setRenderer(renderer)
    document = QDomDocument()
    layer.exportNamedStyle(document)
    write_style(path, document.toString(0))
