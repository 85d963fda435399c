"""The stations of a study, with their fields as they were given."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Bools, Column, Floats, Geometries, Texts
from ..layers.layer import MapLayer
from ..space.backdrop import Backdrop, sketched_rails
from ..space.ground import geocentric, ground_coordinates
from ..space.places import tree_of
from ..wording.labels import Labels
from ..wording.places import Places

STRAY = 100_000.0
"""Metres."""
CONTEXT = ("lines", "cbd_km")
"""Fields that are carried if they are there, to say where in the city an effect holds."""
TOTALS = ("_total", "_count")
"""How the names of the measured amounts end."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class StationTable:
    """Every row of the input, also those that no model can use."""

    columns: Mapping[str, NDArray[Any]]
    lonlat: Floats
    names: Texts
    labels: Labels = field(default_factory=Labels)
    name: str = ""
    """Of the layer."""
    shapes: Geometries | None = None
    """The stations' areas in WGS 84, if they have any."""
    coordinates: Floats | None = None
    frame: Callable[[Floats], Floats] | None = None
    """Positions in a projected CRS's metres, and the way there from longitude and latitude.
    Without them, distances are measured on the ground."""
    backdrop: Backdrop = field(default_factory=Backdrop)
    method: str = ""
    """Sentences that say how the variables were measured."""

    def __len__(self) -> int:
        return len(self.lonlat)

    @cached_property
    def places(self) -> Places:
        lines, km = (self.columns.get(name) for name in CONTEXT)
        lines = lines if lines is not None and lines.dtype == object else None
        km = km if km is not None and km.dtype != object else None
        return Places(self.lonlat, self.names, lines, km)

    @cached_property
    def shown_backdrop(self) -> Backdrop:
        """Without rail lines, they are sketched from the field that lists each station's."""
        if self.backdrop.rails is not None:
            return self.backdrop
        rails = sketched_rails(self.lonlat, self.places.on_line.values())
        return replace(self.backdrop, rails=rails, is_sketch=rails is not None)

    @property
    def metres(self) -> Floats:
        """The positions that models are fitted at."""
        return self.in_metres(self.lonlat) if self.coordinates is None else self.coordinates

    @cached_property
    def is_stray(self) -> Bools:
        """Stations so far from every other that a coordinate must have been mistyped."""
        placed, stray = np.isfinite(self.lonlat[:, 0]), np.zeros(len(self), bool)
        if placed.sum() > 2:
            xyz = geocentric(self.lonlat[placed])
            gaps = tree_of(xyz).query(xyz, [2, 3])[0]
            stray[placed] = gaps[:, 0] > max(STRAY, 50 * np.median(gaps[:, 1]))
        return stray

    def in_metres(self, lonlat: Floats) -> Floats:
        """Any places, in the frame of `metres`."""
        return self.frame(lonlat) if self.frame else ground_coordinates(lonlat, like=self.lonlat)


def station_table(
    layer: MapLayer,
    fields: Sequence[str],
    measured: Sequence[Column] = (),
    also: Sequence[str] = (),
) -> StationTable:
    """Some fields of a layer. A measured column takes the place of a field of its name.

    ``also`` are fields that no model reads, and are taken as they are.
    """
    new = {column.name: column.values for column in measured}
    columns = layer.variables([name for name in fields if name not in new]) | new
    for name in (*also, *CONTEXT):
        if name not in columns and layer.has(name):
            columns[name] = layer.numbers(name) if layer.is_numeric(name) else layer.texts(name)
    return StationTable(
        columns=columns,
        lonlat=layer.lonlat,
        names=layer.names,
        labels=Labels(layer.labels | Labels.from_columns(measured)),
        name=layer.name,
        shapes=layer.geometries if layer.has_polygons else None,
        coordinates=layer.coordinates,
        frame=layer.in_metres,
    )
