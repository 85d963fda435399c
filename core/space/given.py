"""What callers hand over, as plain arrays. Rows go by position, whatever index a Series has."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Geometries
from ..errors import InputError
from ..i18n import tr


def given_shapes(shapes: Any) -> Geometries:
    """Shapely geometries in longitude and latitude."""
    import shapely

    shapes = np.asarray(shapes, dtype=object)
    given_lonlat(shapely.bounds(shapes).reshape(-1, 2))
    return np.asarray(shapes)


def given_lonlat(lonlat: Any) -> Floats:
    """Longitude and latitude, (n, 2). Longitudes may run past ±180°."""
    lonlat = np.asarray(lonlat, dtype=float)
    if len(beyond := np.flatnonzero(np.abs(lonlat) > (540, 90.001))):
        x, y = lonlat[beyond[0] // 2]
        if np.isfinite(x + y):
            raise InputError(
                tr(
                    "({x:.7g}, {y:.7g}) is not a longitude and a latitude. Convert the "
                    "coordinates to WGS 84 (EPSG:4326) first, with the longitude first.",
                    x=x,
                    y=y,
                )
            )
    return np.asarray(lonlat)


def given_values(values: Any, rows: int, kind: type = object) -> NDArray[Any]:
    """One value for each row, with NaN or None where pandas has a missing one."""
    if hasattr(values, "to_numpy") and hasattr(values, "isna"):
        values = np.where(values.isna(), np.array(None), values.to_numpy(dtype=object))
    if len(values) != rows:
        raise InputError(
            tr(
                "There are {values:,} values for {rows:,} rows. Give one for each row.",
                values=len(values),
                rows=rows,
            )
        )
    return np.asarray(values, dtype=kind)
