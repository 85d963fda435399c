"""A layer's rows as arrays, read once and kept so that an output can carry them on."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import compress, islice
from typing import TYPE_CHECKING, Any

import numpy as np
from qgis.core import (
    Qgis,
    QgsCoordinateTransformContext,
    QgsFeature,
    QgsFeatureRequest,
    QgsFeatureSource,
    QgsGeometry,
    QgsWkbTypes,
)
from qgis.PyQt.QtCore import QDate, QDateTime, Qt, QTime, QVariant

from ...core.arrays import Floats, Geometries, Texts
from ...core.errors import InputError
from ...core.i18n import tr
from ...core.layers.layer import MapLayer
from ...core.progress import Progress
from ...core.space.datum import convert
from ...core.tables.numbers import UNKNOWN, NumberFormat, Surroundings, parse_numbers
from ...core.wording.labels import Labels
from .crs import Projection, alive
from .positions import centres

if TYPE_CHECKING:
    from ...core.space.datum import Datum


class Layer(MapLayer):
    """Stations, units or a table. Big map layers go through `scanning`, which keeps no rows."""

    def __init__(
        self,
        source: QgsFeatureSource,
        context: QgsCoordinateTransformContext,
        progress: Progress,
        datum: Datum = "wgs84",
        name: str = "",
        most_rows: float = np.inf,
        number_format: NumberFormat = "auto",
        separator: str = "",
    ) -> None:
        self.source, self.progress, self.datum = source, progress, datum
        self._most_rows, self._number_format, self._separator = most_rows, number_format, separator
        self.name = name or source.sourceName()
        self.fields = source.fields()
        self.crs = alive(source.sourceCrs())
        self.shape = QgsWkbTypes.geometryType(source.wkbType())
        self.reference = Projection(self.crs, context, self.name)
        self.has_points = self.shape == Qgis.GeometryType.Point
        self.has_polygons = self.shape == Qgis.GeometryType.Polygon
        self.is_shifted, self.unit_length = datum != "wgs84", self.reference.unit_length

    def __len__(self) -> int:
        return len(self.features)

    @cached_property
    def features(self) -> list[QgsFeature]:
        """All but a spreadsheet's rows of totals."""
        self._check_size(self.source.featureCount())
        features: list[QgsFeature] = []
        rows: Any = self.source.getFeatures(QgsFeatureRequest())
        while batch := list(islice(rows, 4096)):
            features += batch
            self._check_size(len(features))
            self.progress.check()
        if not features:
            raise self.without_rows()
        placed = np.array([feature.hasGeometry() for feature in features])
        if placed.all():
            return features
        from ...core.tables.totals import total_rows

        columns = list(zip(*(feature.attributes() for feature in features), strict=True))
        return list(compress(features, ~total_rows(columns, placed, self.name, self.progress)))

    def without_rows(self) -> InputError:
        return InputError(
            tr("Layer “{layer}” has no rows. Check its filter and its selection.", layer=self.name)
        )

    def _check_size(self, count: int) -> None:
        if count > self._most_rows:
            raise InputError(
                tr(
                    "Layer “{layer}” has more than {most:,} rows, which is the limit here. "
                    "Check that it is the right layer, or filter it.",
                    layer=self.name,
                    most=self._most_rows,
                )
            )

    @cached_property
    def rows(self) -> list[list[Any]]:
        return [feature.attributes() for feature in self.features]

    @property
    def field_names(self) -> list[str]:
        return list(self.fields.names())

    def is_numeric(self, field: str) -> bool:
        return bool(self.fields.field(self.field(field)).isNumeric())

    @cached_property
    def labels(self) -> Labels:
        """What to call each field, from its alias."""
        return Labels.from_aliases({field.name(): field.alias() for field in self.fields})

    def values(self, field: str) -> list[Any]:
        index = self.fields.indexOf(self.field(field))
        return [row[index] for row in self.rows]

    def texts(self, field: str) -> Texts:
        return as_texts(self.values(field))

    def numbers(self, field: str) -> Floats:
        return self.to_numbers(self.values(field), field)

    def to_numbers(self, values: Sequence[Any], field: str) -> Floats:
        """A field's values as numbers, however they were read."""
        around = Surroundings(self._number_format, self._separator, self._first_cells)
        return as_numbers(values, field, self.progress, around)

    def _first_cells(self) -> Iterator[Sequence[Any]]:
        """By column. Read only if a column is ambiguous, and not kept."""
        features: Any = self.source.getFeatures(QgsFeatureRequest().setLimit(5000))
        return zip(*(feature.attributes() for feature in features), strict=True)

    def to_lonlat(self, xy: Floats) -> Floats:
        """The layer's coordinates as true WGS 84, with a Chinese datum's shift taken out."""
        return convert(self.reference.to_lonlat(xy), self.datum, "wgs84")

    @cached_property
    def geometries(self) -> Geometries:
        """Flat shapely geometries in longitude and latitude."""
        return self.to_shapely([feature.geometry() for feature in self.features])

    def to_shapely(self, geometries: Sequence[QgsGeometry]) -> Geometries:
        import shapely

        if QgsWkbTypes.isCurvedType(self.source.wkbType()):
            geometries = [
                g if g.isNull() else QgsGeometry(g.get().segmentize()) for g in geometries
            ]
        wkb = np.array([g.asWkb().data() or None for g in geometries], dtype=object)
        shapes: Geometries = shapely.from_wkb(wkb, on_invalid="ignore")
        shapes[shapely.is_empty(shapes)] = None
        return np.asarray(shapely.transform(shapes, self.to_lonlat))

    def from_lonlat(self, lonlat: Floats) -> Floats:
        return self.reference.from_lonlat(lonlat)

    def middles(self) -> tuple[Floats, list[int]]:
        return centres([feature.geometry() for feature in self.features], self.unit_length is None)

    def _field_advice(self, wanted: str, folded: dict[str, str]) -> str:
        for feature in self.source.getFeatures(QgsFeatureRequest().setLimit(10)):
            cells = re.split(r"[,;\t|]", ";".join(map(str, feature.attributes())).casefold())
            if wanted in (cell.strip('" ') for cell in cells):
                return tr(
                    "That name stands in one of the first rows, so the header was not recognised. "
                    "Delete any title above the header, or add the file with Add Delimited Text "
                    "Layer and choose its separator and header line."
                )
        return super()._field_advice(wanted, folded)


def as_texts(values: Sequence[Any]) -> Texts:
    """Attribute values as text: None for NULL, and 7 rather than 7.0."""
    return np.array([value if type(value) is str else _text(value) for value in values], object)


def as_numbers(
    values: Sequence[Any], field: str, progress: Progress, around: Surroundings = UNKNOWN
) -> Floats:
    """Attribute values as numbers, with NaN for NULL and infinity. Text is read as numbers."""
    kinds = set(map(type, values))
    if not kinds <= {int, float, bool, QVariant, type(None)}:
        return parse_numbers(as_texts(values), field, progress, around)
    if QVariant in kinds:
        values = [None if isinstance(value, QVariant) else value for value in values]
    numbers = np.array(values, dtype=float)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _text(value: Any) -> str | None:
    if value is None or isinstance(value, QVariant) or value != value:
        return None
    if isinstance(value, QDate | QDateTime | QTime):
        return value.toString(Qt.DateFormat.ISODate) or None
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
