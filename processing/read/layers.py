"""A layer's rows as arrays, read once and kept so that an output can carry them on."""

from __future__ import annotations

import difflib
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
from ...core.formatting import row_names
from ...core.i18n import listing, tr
from ...core.progress import Progress
from ...core.space.datum import convert
from ...core.space.ground import ground_coordinates
from ...core.tables.numbers import UNKNOWN, NumberFormat, Surroundings, parse_numbers
from ...core.wording.labels import Labels
from .crs import Projection, alive
from .positions import centres, never_placed

if TYPE_CHECKING:
    from ...core.space.datum import Datum

_NAME_FIELD = re.compile(r"(station|stop)?[ _]?name|station|(车?站|站点)?名称?|车站", re.IGNORECASE)
_STATION_FIELDS = (("station_lon", "station_lat"), ("station_lo", "station_la"))
"""As they are written, and as a shapefile cuts them."""


class Layer:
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

    def __len__(self) -> int:
        return len(self.features)

    def __bool__(self) -> bool:
        return True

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
            raise InputError(
                tr(
                    "Layer “{layer}” has no rows. Check its filter and its selection.",
                    layer=self.name,
                )
            )
        placed = np.array([feature.hasGeometry() for feature in features])
        if placed.all():
            return features
        from ...core.tables.totals import total_rows

        columns = list(zip(*(feature.attributes() for feature in features), strict=True))
        return list(compress(features, ~total_rows(columns, placed, self.name, self.progress)))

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

    def has(self, field: str) -> bool:
        return field.casefold() in map(str.casefold, self.fields.names())

    def field(self, name: str) -> str:
        """The field's own spelling, given any letter case or stray spaces."""
        names = self.fields.names()
        if name in names:
            return name
        folded = {own.strip().casefold(): own for own in names}
        wanted = name.strip().casefold()
        if wanted not in folded:
            raise InputError(self._no_such_field(name, wanted, folded))
        return folded[wanted]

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

    def table(self, fields: Sequence[str]) -> dict[str, Floats]:
        return {field: self.numbers(field) for field in fields}

    @cached_property
    def name_field(self) -> str | None:
        return next(filter(_NAME_FIELD.fullmatch, self.fields.names()), None)

    @cached_property
    def names(self) -> Texts:
        """What to call each row in a message: its name if the layer has names, else its number."""
        numbered = row_names(len(self))
        named = numbered if self.name_field is None else self.texts(self.name_field)
        return np.array([a or b for a, b in zip(named, numbered, strict=True)], dtype=object)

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

    @cached_property
    def lonlat(self) -> Floats:
        """(n, 2) positions: a unit's station, else the point or centroid; NaN if there is none."""
        if not self._carries_stations:
            return self.to_lonlat(self._centres)
        stations = np.column_stack([self.numbers(field) for field in self.station_fields])
        lacking = ~np.isfinite(stations).all(axis=1)
        if lacking.any():
            stations[lacking] = self.to_lonlat(self._centres[lacking])
        return stations

    @cached_property
    def coordinates(self) -> Floats:
        """Positions in metres for models: the CRS's own where it is true to 1%, as in other
        software, and otherwise on the ground."""
        if self._unit is None or self._carries_stations or self.datum != "wgs84":
            return self.in_metres(self.lonlat)
        return self._unit * self._centres

    def in_metres(self, lonlat: Floats) -> Floats:
        """Any places, in the same frame as `coordinates`."""
        if self._unit is None:
            return ground_coordinates(lonlat, like=self.lonlat)
        return self._unit * self.reference.from_lonlat(lonlat)

    @cached_property
    def _unit(self) -> float | None:
        if np.isnan(self.lonlat).all():
            raise InputError(
                tr(
                    "No row of layer “{layer}” has a position. If it was made from a table, make "
                    "it again with Import table (importtable), which also reads decimal commas.",
                    layer=self.name,
                )
            )
        return self.reference.metres_per_unit(self.lonlat)

    @cached_property
    def station_fields(self) -> tuple[str, ...]:
        """The fields with the longitude and latitude of each unit's station, if there are any."""
        return next((pair for pair in _STATION_FIELDS if all(map(self.has, pair))), ())

    @property
    def _carries_stations(self) -> bool:
        return self.shape != Qgis.GeometryType.Point and bool(self.station_fields)

    @cached_property
    def _centres(self) -> Floats:
        in_degrees = self.crs.isGeographic()
        places, several = centres([feature.geometry() for feature in self.features], in_degrees)
        if (unplaced := never_placed(places, in_degrees)).any():
            places[unplaced] = np.nan
            self.progress.warn(
                tr(
                    "These rows of “{layer}” lie at (0, 0), and count as having no position: "
                    "{stations}.",
                    layer=self.name,
                    stations=listing(self.names[unplaced]),
                )
            )
        if several:
            self.progress.warn(
                tr(
                    "These rows of “{layer}” have several points, and are placed at their middle: "
                    "{stations}.",
                    layer=self.name,
                    stations=listing(self.names[several]),
                )
            )
        return places

    def _no_such_field(self, name: str, wanted: str, folded: dict[str, str]) -> str:
        message = tr("Layer “{layer}” has no field “{field}”.", layer=self.name, field=name) + " "
        for feature in self.source.getFeatures(QgsFeatureRequest().setLimit(10)):
            cells = re.split(r"[,;\t|]", ";".join(map(str, feature.attributes())).casefold())
            if wanted in (cell.strip('" ') for cell in cells):
                return message + tr(
                    "That name stands in one of the first rows, so the header was not recognised. "
                    "Delete any title above the header, or add the file with Add Delimited Text "
                    "Layer and choose its separator and header line."
                )
        for nearest in difflib.get_close_matches(wanted, folded, n=1):
            message += tr("Did you mean “{field}”?", field=folded[nearest]) + " "
        return message + tr("Its fields are {fields}.", fields=listing(folded.values(), most=40))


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
