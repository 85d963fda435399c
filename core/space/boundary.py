"""Station units cut by a coast or a city limit."""

from __future__ import annotations

import numpy as np
import shapely

from ..arrays import Geometries
from ..errors import InputError
from ..i18n import tr
from ..progress import SILENT, Progress
from .given import given_shapes
from .shapes import joined_at_180, near_meridian, polygons_only, present, repaired
from .units import Units


def within_boundary(units: Units, boundary: Geometries, progress: Progress = SILENT) -> Units:
    """Cut away the parts of units that lie outside some polygons."""
    shapes = parts_within(units, boundary, progress)
    if not present(shapes).any():
        raise InputError(
            tr("No station unit reaches into the boundary. Check the CRS of both layers.")
        )
    if (lost := units.drawn & ~present(shapes)).any():
        message = tr(
            "These stations lie too far outside the boundary to have a unit: {names}.",
            names=units.stations.listing(lost),
        )
        progress.warn(message)
    return Units(shapes, units.stations)


def parts_within(units: Units, boundary: Geometries, progress: Progress = SILENT) -> Geometries:
    """Each unit's part inside some polygons, or None."""
    shapes = np.full(len(units), None)
    boundary = given_shapes(boundary)
    if present(boundary).any():
        boundary, meridian = joined_at_180(boundary)
        boundary, broken = repaired(boundary)
        if broken.any():
            progress.info(tr("Repaired {count} invalid boundary polygons.", count=broken.sum()))
        moved, tree = units.beside(meridian), shapely.STRtree(boundary)
        land = shapely.union_all(boundary[np.unique(tree.query(moved)[1])])
        shapely.prepare(land)
        for row, _ in progress.over(np.flatnonzero(units.drawn).tolist()):
            shape = moved[row]
            shapes[row] = shape if land.contains(shape) else shape.intersection(land)
    return near_meridian(polygons_only(shapes), units.stations.lonlat[:, 0])
