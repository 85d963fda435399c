"""What every layer offers: its fields by any spelling, its rows' names, and their positions."""

from __future__ import annotations

import difflib
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Geometries, Texts
from ..errors import InputError
from ..formatting import row_names
from ..i18n import listing, tr
from ..progress import Progress
from ..space.ground import ground_coordinates
from ..tables.missing import is_missing_mark
from ..wording.labels import Labels
from .positions import never_placed, true_unit

_NUMBER_LIKE = re.compile(r"\W*\d[\d\W]*(?:[eE][+-]?\d+)?")
_NAMING = (
    re.compile(r"(poi|stop|osm|place|u|full)?[ _]?id", re.IGNORECASE),
    re.compile(r"(poi|stop|station)?[ _]?name|(站点|站)?名称?", re.IGNORECASE),
)
_NAME_FIELD = re.compile(r"(station|stop)?[ _]?name|station|(车?站|站点)?名称?|车站", re.IGNORECASE)
_NAME_WORD = re.compile(r"name|nom|naam|navn|名|명", re.IGNORECASE)
_MOST_SEARCHED = 20_000
_STATION_FIELDS = (("station_lon", "station_lat"), ("station_lo", "station_la"))
"""As they are written, and as a shapefile cuts them."""


def _are_names(texts: Texts) -> bool:
    """An interchange may have a row for each line, so some recur. Codes are mostly figures."""
    short = {text for text in texts if text and len(text) <= 60}
    words = [t for t in short if sum(map(str.isalpha, t)) > 2 * sum(map(str.isdigit, t))]
    return len(words) >= 0.6 * len(texts)


class MapLayer(ABC):
    name: str
    progress: Progress
    has_points: bool
    has_polygons: bool
    unit_length: float | None
    """Of the CRS, in metres; None for degrees."""
    is_shifted = False
    """Whether the coordinates are in a Chinese web map's datum."""

    @abstractmethod
    def __len__(self) -> int: ...

    def __bool__(self) -> bool:
        return True

    @property
    @abstractmethod
    def field_names(self) -> list[str]: ...

    @property
    @abstractmethod
    def labels(self) -> Labels: ...

    @property
    @abstractmethod
    def geometries(self) -> Geometries:
        """Flat shapely geometries in longitude and latitude."""

    @abstractmethod
    def is_numeric(self, field: str) -> bool: ...

    @abstractmethod
    def texts(self, field: str) -> Texts: ...

    @abstractmethod
    def numbers(self, field: str) -> Floats: ...

    @abstractmethod
    def to_lonlat(self, xy: Floats) -> Floats: ...

    @abstractmethod
    def from_lonlat(self, lonlat: Floats) -> Floats: ...

    @abstractmethod
    def middles(self) -> tuple[Floats, list[int]]:
        """Each row's point or centroid in the layer's CRS, and the rows with several points."""

    def has(self, field: str) -> bool:
        return field.casefold() in map(str.casefold, self.field_names)

    def field(self, name: str) -> str:
        """The field's own spelling, given any letter case or stray spaces."""
        names = self.field_names
        if name in names:
            return name
        folded = {own.strip().casefold(): own for own in names}
        wanted = name.strip().casefold()
        if wanted not in folded:
            message = tr("Layer “{layer}” has no field “{field}”.", layer=self.name, field=name)
            raise InputError(f"{message} {self._field_advice(wanted, folded)}")
        return folded[wanted]

    def _field_advice(self, wanted: str, folded: dict[str, str]) -> str:
        message = ""
        for nearest in difflib.get_close_matches(wanted, folded, n=1):
            message += tr("Did you mean “{field}”?", field=folded[nearest]) + " "
        return message + tr("Its fields are {fields}.", fields=listing(folded.values(), most=40))

    def variables(self, fields: Sequence[str]) -> dict[str, NDArray[Any]]:
        """A text field is a category unless half or more of its values look like numbers."""
        return {field: self._variable(field) for field in fields}

    def _variable(self, field: str) -> NDArray[Any]:
        if self.is_numeric(field):
            return self.numbers(field)
        # Among kinds, such as of parking, "none" is one.
        texts = [
            text
            if text and (text.strip().casefold() == "none" or not is_missing_mark(text))
            else None
            for text in self.texts(field)
        ]
        known = [text for text in texts if text and not is_missing_mark(text)]
        if 2 * sum(bool(_NUMBER_LIKE.fullmatch(text)) for text in known) >= len(known):
            return self.numbers(field)
        return np.array(texts, dtype=object)

    @property
    def naming_field(self) -> str | None:
        """The field that tells apart two points at one spot: an id, or else a name."""
        return next((f for words in _NAMING for f in self.field_names if words.fullmatch(f)), None)

    def table(self, fields: Sequence[str]) -> dict[str, Floats]:
        return {field: self.numbers(field) for field in fields}

    @cached_property
    def name_field(self) -> str | None:
        """One that is called so; or else, in any language, one of distinct short words."""
        if called := next(filter(_NAME_FIELD.fullmatch, self.field_names), None):
            return called
        if not 10 <= len(self) <= _MOST_SEARCHED:
            return None
        texts = [field for field in self.field_names if not self.is_numeric(field)]
        texts.sort(key=lambda field: not _NAME_WORD.search(field))
        return next((field for field in texts if _are_names(self.texts(field))), None)

    @cached_property
    def names(self) -> Texts:
        """What to call each row in a message: its name if the layer has names, else its number."""
        numbered = row_names(len(self))
        named = numbered if self.name_field is None else self.texts(self.name_field)
        lines = (a if not a or a.isprintable() else " ".join(a.split()) for a in named)
        return np.array([a or b for a, b in zip(lines, numbered, strict=True)], dtype=object)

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
        if self._unit is None or self._carries_stations or self.is_shifted:
            return self.in_metres(self.lonlat)
        return self._unit * self._centres

    def in_metres(self, lonlat: Floats) -> Floats:
        """Any places, in the same frame as `coordinates`."""
        if self._unit is None:
            return ground_coordinates(lonlat, like=self.lonlat)
        return self._unit * self.from_lonlat(lonlat)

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
        return true_unit(self.lonlat, self.from_lonlat, self.unit_length)

    @cached_property
    def station_fields(self) -> tuple[str, ...]:
        """The fields with the longitude and latitude of each unit's station, if there are any."""
        return next((pair for pair in _STATION_FIELDS if all(map(self.has, pair))), ())

    @property
    def _carries_stations(self) -> bool:
        return not self.has_points and bool(self.station_fields)

    @cached_property
    def _centres(self) -> Floats:
        places, several = self.middles()
        if (unplaced := never_placed(places, self.unit_length is None)).any():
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
