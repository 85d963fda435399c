"""A CSV file as a layer of points, or as a plain table."""

from __future__ import annotations

from typing import Literal

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsProcessingParameterCrs,
    QgsProcessingParameterDefinition,
)

from ....core.errors import InputError
from ....core.i18n import tr
from ...framework.inputs import DATUMS
from ...framework.outputs import LayerOutput
from ...framework.parameters import Choice, number_format_option
from ...framework.tool import Group, Maybe, Parameter, Tool
from ..outcomes.base import FileColumn, RecordFiles, encoding_option

_ORDERS: dict[Literal["auto", "xy", "yx"], str] = {
    "auto": tr("As the numbers show"),
    "xy": tr("Longitude, latitude"),
    "yx": tr("Latitude, longitude"),
}


class _Crs(Parameter[QgsCoordinateReferenceSystem]):
    def definition(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterCrs(self.name, self.label, "EPSG:4326")

    def read(self, tool: Tool) -> QgsCoordinateReferenceSystem:
        crs = tool.job.algorithm.parameterAsCrs(tool.job.values, self.name, tool.job.context)
        if not crs.isValid():
            raise InputError(tr("QGIS does not know that CRS. Give one such as EPSG:4326."))
        return crs

    def shown(self, value: QgsCoordinateReferenceSystem) -> str:
        return value.userFriendlyIdentifier()


class ImportTable(Tool):
    id, title, group = "importtable", tr("Import table"), Group.PREPARE
    tags = tr("CSV, text, coordinates, longitude, latitude, points, XY, GBK, GCJ-02, Amap")
    help = tr(
        "Makes a layer of points from a CSV file with coordinates, such as a list of stations, "
        "POIs or grid cells. A file without coordinates becomes a plain table.\n\n"
        "Any usual separator will do. Titles above the header and rows of totals are skipped. "
        "Columns of plain numbers become numbers; codes with a leading zero stay text.\n\n"
        "Points from a Chinese web map are moved to their true place, so later steps need no "
        "datum option. The columns of coordinates keep the file's values."
    )

    files = RecordFiles("TABLE", tr("Table"))
    encoding = encoding_option()
    coordinates = Maybe(
        FileColumn(
            "COORDINATES",
            tr("Coordinates: longitude and latitude, or x and y"),
            help=tr(
                "Two columns written as lon,lat, or one that holds both; by name or number from "
                "1. If empty, columns with names such as lng and lat, x and y, or location."
            ),
            pair=True,
        )
    )
    crs = _Crs(
        "CRS",
        tr("CRS of the coordinates"),
        help=tr("EPSG:4326 is longitude and latitude, also for Chinese web maps."),
    )
    datum = Choice(
        "DATUM",
        tr("Datum of the coordinates"),
        DATUMS,
        help=tr("A file does not say which it holds, so go by where it came from."),
    )
    order = Choice(
        "ORDER",
        tr("Order of a pair"),
        _ORDERS,
        help=tr("For one column that holds both coordinates, where either could be the latitude."),
        advanced=True,
    )
    number_format = number_format_option()
    output = LayerOutput(
        "OUTPUT", tr("Imported"), "table", help=tr("Every row and column of the file.")
    )

    def run(self) -> None:
        import numpy as np

        from ....core.records.table import Records
        from ....core.records.whole_table import read_table
        from ....core.space.datum import convert
        from ....core.symbology import plain
        from ....core.tables.layout import split_columns
        from ...read.crs import Projection
        from ...write.output_layer import OutputLayer

        records = Records.at(self.files, encoding=self.encoding, number_format=self.number_format)
        table = read_table(
            records,
            coordinates=split_columns(self.coordinates) if self.coordinates else (),
            order=self.order,
            in_degrees=self.crs.isGeographic(),
            progress=self.progress.part(0, 0.3),
        )
        if table.xy is None:
            self.progress.info(
                tr("No column is named like a coordinate, so the result is a plain table.")
            )
            self.output.write(OutputLayer(table.columns))
            return
        name = records.sources[0].path.stem
        reference = Projection(self.crs, self.job.context.transformContext(), name)
        try:
            lonlat = convert(reference.to_lonlat(table.xy), self.datum, "wgs84")
        except InputError:
            x, y = table.xy[np.nanargmax(np.abs(table.xy).sum(axis=1))]
            raise InputError(
                tr(
                    "Coordinates such as ({x:.10g}, {y:.10g}) do not fit {crs}. Check the CRS, "
                    "that the longitude or x is named first, and that the row is not mistyped.",
                    x=x,
                    y=y,
                    crs=self.crs.userFriendlyIdentifier(),
                )
            ) from None
        styles = [plain(name, "#2c7fb8", size=2 if len(lonlat) < 2000 else 0.9)]
        content = OutputLayer(table.columns, None, styles, lonlat, Qgis.WkbType.Point, self.crs)
        self.output.write(content, title=name)


TOOLS = [ImportTable]
