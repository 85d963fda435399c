"""A GeoDataFrame as a map layer, and results as frames again."""

from __future__ import annotations

import logging
import warnings
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import shapely
from geopandas import GeoDataFrame, GeoSeries
from pyproj import Transformer

from ..arrays import Column, Floats, Geometries, Texts
from ..errors import InputError, StationLensWarning
from ..i18n import listing, tr
from ..layers.layer import MapLayer
from ..layers.positions import not_converted, require_plausible
from ..progress import Progress
from ..space.shapes import positions, present
from ..tables.numbers import parse_numbers
from ..wording.labels import Labels

LOG = Progress(
    info=logging.getLogger("stationlens").info,
    warn=lambda message: warnings.warn(message, StationLensWarning, stacklevel=2),
)
LABELS = "stationlens_labels"
"""The key in a frame's ``attrs`` under which its columns' labels travel."""


class Frame(MapLayer):
    """Rows are read by position and given back under their index, so its order never matters."""

    def __init__(self, frame: GeoDataFrame, name: str) -> None:
        self.frame, self.name, self.progress = frame, name, LOG
        if not len(frame):
            raise InputError(tr("“{layer}” has no rows.", layer=name))
        if frame.active_geometry_name not in frame.columns or frame.crs is None:
            raise InputError(
                tr(
                    "“{layer}” has no geometry with a CRS. Give it one with set_geometry and "
                    "set_crs.",
                    layer=name,
                )
            )
        if frame.columns.has_duplicates:
            repeated = listing(frame.columns[frame.columns.duplicated()])
            raise InputError(
                tr("“{layer}” has several columns called {fields}.", layer=name, fields=repeated)
            )
        self._shapes = shapely.force_2d(frame.geometry.to_numpy())
        dimensions = shapely.get_dimensions(self._shapes[present(self._shapes)])
        self.has_points, self.has_polygons = (bool((dimensions == d).all()) for d in (0, 2))
        is_flat = not frame.crs.is_geographic
        self.unit_length = frame.crs.axis_info[0].unit_conversion_factor if is_flat else None
        self._to_degrees = Transformer.from_crs(frame.crs, 4326, always_xy=True)
        self._columns = {str(c): c for c in frame.columns if c != frame.active_geometry_name}

    @classmethod
    def maybe(cls, frame: GeoDataFrame | None, name: str) -> Frame | None:
        return None if frame is None else cls(frame, name)

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def field_names(self) -> list[str]:
        return list(self._columns)

    @property
    def labels(self) -> Labels:
        return Labels.from_aliases(self.frame.attrs.get(LABELS, {}))

    @cached_property
    def geometries(self) -> Geometries:
        shapes = np.where(present(self._shapes), self._shapes, np.array(None))
        return np.asarray(shapely.transform(shapes, self.to_lonlat))

    def is_numeric(self, field: str) -> bool:
        return bool(pd.api.types.is_numeric_dtype(self._column(field).infer_objects()))

    def texts(self, field: str) -> Texts:
        column = self._column(field)
        texts = np.array([_text(value) for value in column], dtype=object)
        texts[column.isna().to_numpy()] = None
        return texts

    def numbers(self, field: str) -> Floats:
        if not self.is_numeric(field):
            return parse_numbers(self.texts(field), field, self.progress)
        numbers = self._column(field).to_numpy(float, na_value=np.nan)
        return np.where(np.isfinite(numbers), numbers, np.nan)

    def to_lonlat(self, xy: Floats) -> Floats:
        known = np.isfinite(xy).all(axis=1)
        require_plausible(xy[known], self.unit_length is None, self.name)
        lonlat = np.column_stack(self._to_degrees.transform(*xy.T))
        if not np.isfinite(lonlat[known]).all():
            raise not_converted(self.name, self.frame.crs.name)
        return np.where(known[:, None], lonlat, np.nan)

    def from_lonlat(self, lonlat: Floats) -> Floats:
        lon, lat = lonlat.T
        return np.column_stack(self._to_degrees.transform(lon, lat, direction="INVERSE"))

    def middles(self) -> tuple[Floats, list[int]]:
        shapes = self._shapes
        several = (shapely.get_dimensions(shapes) == 0) & (shapely.get_num_geometries(shapes) > 1)
        if self.unit_length is None:
            return positions(self.geometries), np.flatnonzero(several).tolist()
        return shapely.bounds(shapely.centroid(shapes))[:, :2], np.flatnonzero(several).tolist()

    def chosen(self, fields: Sequence[str]) -> list[str]:
        """In their own spelling."""
        if not fields:
            raise InputError(tr("Choose at least one field for “{label}”.", label=self.name))
        return list(dict.fromkeys(map(self.field, fields)))

    def with_columns(
        self,
        columns: Sequence[Column],
        *,
        shapes: Geometries | None = None,
        stale: Collection[str] = (),
    ) -> GeoDataFrame:
        """A copy with the results. ``shapes``, in longitude and latitude, replace the geometry."""
        replaced = {name.casefold() for name in (*stale, *(column.name for column in columns))}
        dropped = [own for name, own in self._columns.items() if name.casefold() in replaced]
        frame = self.frame.drop(columns=dropped).assign(**{c.name: c.values for c in columns})
        if shapes is not None:
            frame[frame.active_geometry_name] = self.as_series(shapes).array
        frame.attrs[LABELS] = {**self.labels.aliases, **Labels.from_columns(columns).aliases}
        return frame

    def as_series(self, shapes: Geometries) -> GeoSeries:
        return GeoSeries(shapely.transform(shapes, self.from_lonlat), crs=self.frame.crs)

    def _column(self, field: str) -> pd.Series:
        return self.frame[self._columns[self.field(field)]]


def table_of(columns: Iterable[Column]) -> pd.DataFrame:
    return pd.DataFrame({column.name: column.values for column in columns})


def _text(value: Any) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
