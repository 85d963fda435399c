"""Checks of a layer's coordinates against its CRS."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..arrays import Bools, Floats
from ..errors import InputError
from ..i18n import tr
from ..space.ground import geocentric


def true_unit(
    lonlat: Floats, from_lonlat: Callable[[Floats], Floats], unit: float | None
) -> float | None:
    """The length of a CRS's unit, if it is true to 1% in every direction at these places."""
    if unit is None:
        return None
    corners = lonlat[[*np.nanargmin(lonlat, axis=0), *np.nanargmax(lonlat, axis=0)]]
    steps = 1e-3 * np.array([[0, 0], [1, 0], [0, 1], [1, 1], [1, -1]])
    probes = (corners[:, None] + steps).reshape(-1, 2)

    def lengths(points: Floats) -> Floats:
        stars = points.reshape(len(corners), len(steps), -1)
        return np.asarray(np.linalg.norm(stars[:, 1:] - stars[:, :1], axis=2))

    scale = unit * lengths(from_lonlat(probes)) / lengths(geocentric(probes))
    return unit if np.abs(scale - 1).max() <= 0.01 else None


def never_placed(places: Floats, in_degrees: bool) -> Bools:
    """Rows at exactly (0, 0), far from all the others: how geocoders and forms say "unknown"."""
    distance = np.abs(places).max(axis=1)
    others = distance[distance > 0]
    return np.asarray(
        (distance == 0) & bool(len(others) and others.min() > (3 if in_degrees else 1e5))
    )


def require_plausible(xy: Floats, in_degrees: bool, layer: str) -> None:
    """Refuse degrees given as metres, metres given as degrees, and swapped axes."""
    if not len(xy):
        return
    across, up = np.abs(xy[:, 0]), np.abs(xy[:, 1])
    x, y, farthest = across.max(), up.max(), xy[(across + up).argmax()]
    example = {"layer": layer, "x": farthest[0], "y": farthest[1]}
    if not in_degrees:
        if 3 < max(x, y) <= 180 and y <= 90 and 0 < np.ptp(xy, axis=0).max() < 3:
            raise InputError(
                tr(
                    "“{layer}” has a projected CRS, but coordinates such as ({x:.5f}, "
                    "{y:.5f}) are degrees. Give it EPSG:4326 with Assign projection.",
                    **example,
                )
            )
    elif (x > 360 or y > 180) and (np.median(np.abs(xy), axis=0) <= (180, 90)).all():
        raise InputError(
            tr(
                "“{layer}” has a point at ({x:.10g}, {y:.10g}), which is no place on earth. "
                "Correct that row, or delete it if it is a total.",
                **example,
            )
        )
    elif x > 360 or y > 180:
        raise InputError(
            tr(
                "The CRS of “{layer}” is in degrees, but coordinates such as ({x:.0f}, "
                "{y:.0f}) are metres or feet. Give it its real CRS with Assign projection.",
                **example,
            )
        )
    # No stations lie in Antarctica or at the pole, but Chicago's do when x and y are swapped.
    elif y > 90.000001 or (x <= 90 and not -60 < np.median(xy[:, 1]) < 72):
        raise InputError(
            tr(
                "“{layer}” has a point at longitude {x:.4f}, latitude {y:.4f}: latitude and "
                "longitude look swapped. Correct them with Swap X and Y coordinates.",
                **example,
            )
        )


def not_converted(layer: str, crs: str) -> InputError:
    return InputError(
        tr(
            "The coordinates of “{layer}” could not be converted between {crs} and WGS 84. Check "
            "that this is the right CRS. If it is, a datum grid could not be downloaded: set the "
            "environment variable PROJ_NETWORK to OFF.",
            layer=layer,
            crs=crs,
        )
    )
