"""The areas around stations in which variables are measured."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely

from ..arrays import Bools, Column, Floats, Geometries
from ..errors import InputError
from ..i18n import listing, tr
from ..progress import SILENT, Progress
from .given import given_lonlat, given_shapes, given_values
from .shapes import area_km2, joined_at_180, near_meridian, positions, present, repaired, turns


@dataclass(frozen=True)
class Stations:
    """Positions, (n, 2) with NaN where there is none, and the names that messages use."""

    lonlat: Floats
    names: Sequence[str]

    @classmethod
    def of(
        cls, shapes: Geometries, *, names: Sequence[str] | None = None, progress: Progress = SILENT
    ) -> Stations:
        """Stations from shapely points in WGS 84. A multipoint stands at its centroid."""
        shapes = given_shapes(shapes)
        stations = cls.at(positions(shapes), names=names, progress=progress)
        if (several := shapely.get_num_coordinates(shapes) > 1).any():
            message = tr(
                "These stations have several points, and stand at the middle of them: {names}.",
                names=stations.listing(several),
            )
            progress.warn(message)
        return stations

    @classmethod
    def at(
        cls, lonlat: Floats, *, names: Sequence[str] | None = None, progress: Progress = SILENT
    ) -> Stations:
        stations = cls(given_lonlat(lonlat), _names_or_rows(names, len(lonlat)))
        if not stations.placed.any():
            raise InputError(tr("No station has a geometry. Choose a layer of points."))
        if not stations.placed.all():
            message = tr(
                "These stations have no geometry, so their results are NULL: {names}.",
                names=stations.listing(~stations.placed),
            )
            progress.warn(message)
        return stations

    def __len__(self) -> int:
        return len(self.lonlat)

    @property
    def placed(self) -> Bools:
        return np.asarray(np.isfinite(self.lonlat).all(axis=1))

    def listing(self, which: Bools) -> str:
        return listing(self.names[row] for row in np.flatnonzero(which).tolist())


@dataclass(frozen=True)
class Units:
    """One valid polygon in WGS 84 per station, or None. Longitudes pass ±180° rather than jump."""

    shapes: Geometries
    stations: Stations
    land: Floats | float = 1.0
    """The share of each unit that is not known to be water."""

    @classmethod
    def of(
        cls,
        shapes: Geometries,
        *,
        lonlat: Floats | None = None,
        names: Sequence[str] | None = None,
        progress: Progress = SILENT,
    ) -> Units:
        """Units from any polygons. Centroids stand in where `lonlat` gives no station position."""
        shapes = given_shapes(shapes)
        drawn = present(shapes)
        if drawn.any():
            shapes, broken = repaired(joined_at_180(shapes)[0])
            drawn = present(shapes)
        if not drawn.any():
            raise InputError(
                tr("No station unit has an area. Choose polygons, such as station buffers.")
            )
        if broken.any():
            progress.info(tr("Repaired {count} invalid station units.", count=broken.sum()))
        centres = positions(shapes)
        shapes = near_meridian(shapes, centres[:, 0])
        if lonlat is not None:
            lonlat = given_lonlat(lonlat)
            centres = np.where(np.isfinite(lonlat).all(axis=1, keepdims=True), lonlat, centres)
        stations = Stations(centres, _names_or_rows(names, len(shapes)))
        if not drawn.all():
            message = tr(
                "These units have no area, so their variables are NULL: {names}.",
                names=stations.listing(~drawn),
            )
            progress.warn(message)
        return cls(shapes, stations)

    def __len__(self) -> int:
        return len(self.shapes)

    @cached_property
    def area_km2(self) -> Floats:
        return area_km2(self.shapes)

    @cached_property
    def drawn(self) -> Bools:
        return present(self.shapes)

    def beside(self, meridian: float) -> Geometries:
        """The shapes, with longitudes numbered like those of a layer around this meridian."""
        west = shapely.bounds(self.shapes)[:, 0]
        shift = np.nan_to_num(turns(west, meridian))
        return near_meridian(self.shapes, west + shift) if shift.any() else self.shapes

    def columns(self) -> list[Column]:
        return [
            Column("area_km2", self.area_km2, "km²", tr("Area of the unit")),
            Column("station_lon", self.stations.lonlat[:, 0], "°", tr("Station longitude")),
            Column("station_lat", self.stations.lonlat[:, 1], "°", tr("Station latitude")),
        ]


def _names_or_rows(names: Sequence[str] | None, count: int) -> Sequence[str]:
    if names is not None:
        return list(given_values(names, count))
    return [tr("row {number}", number=row + 1) for row in range(count)]
