"""Figures of the method: what is counted around a station, and how its area is cut."""

from __future__ import annotations

import numpy as np
import shapely

from ..arrays import Floats, Geometries
from ..i18n import tr
from ..space.entrances import AccessPoints
from ..space.ground import Plane
from ..space.shapes import for_drawing
from .document import Chart
from .drawing import ACCENT, INK, SECOND
from .drawing.canvas import Canvas
from .drawing.view import View
from .maps import MOST_AREAS, Basemap

_FILL = "#dce9f5"


def entrance_circles(entrances: AccessPoints, basemap: Basemap, radius: float) -> Chart:
    """Of the station with the most entrances."""
    row = int(np.bincount(entrances.station).argmax())
    plane = Plane.around(basemap.lonlat[[row]])
    station = plane.to_metres(basemap.lonlat[[row]])
    doors = plane.to_metres(entrances.lonlat[entrances.station == row])

    def draw(canvas: Canvas) -> None:
        view = _areas(canvas, plane, _circles(doors, radius), doors, 7)
        canvas.dots(view.pixels(station), SECOND, 10)
        if basemap.names is not None:
            view.names(station, basemap.names[[row]], doors)

    note = tr(
        "Trips count within {radius:g} m of an entrance. This is the station with the most.",
        radius=radius,
    )
    return Chart(tr("Circles around the entrances"), draw, (4.5, 4), note)


def circles_and_units(basemap: Basemap) -> list[Chart]:
    """None unless the areas are circles of one radius that have been cut where they overlap."""
    if basemap.areas is None or len(basemap.areas) > MOST_AREAS:
        return []
    plane = Plane.around(basemap.lonlat)
    units, points = shapely.transform(basemap.areas, plane.to_metres), basemap.points
    drawn = (shapely.area(units) > 0) & np.isfinite(points).all(axis=1)
    if not drawn.any():
        return []
    units, points = units[drawn], points[drawn]
    corners, owners = shapely.get_coordinates(units, return_index=True)
    reach = np.zeros(len(units))
    np.maximum.at(reach, owners, np.linalg.norm(corners - points[owners], axis=1))
    radius = float(f"{reach.max():.2g}")
    is_cut = shapely.area(units).mean() < 0.9 * np.pi * radius**2
    if not is_cut or (reach > 0.995 * reach.max()).mean() < 0.15:
        return []

    def draw(canvas: Canvas) -> None:
        panels = {
            tr("Circles of {radius:,g} m", radius=radius): _circles(points, radius),
            tr("The areas of the study"): for_drawing(units, radius / 50),
        }
        for (caption, shapes), cell in zip(panels.items(), canvas.cells(2), strict=True):
            cell.text(6, 8, caption)
            _areas(cell.part(0, 16, cell.width - 10, cell.height - 16), plane, shapes, points, 2.5)

    return [Chart(tr("Station areas"), draw, (9.5, 4.8))]


def _circles(points: Floats, radius: float) -> Geometries:
    return np.asarray(shapely.buffer(shapely.points(points), radius, quad_segs=8))


def _areas(canvas: Canvas, plane: Plane, shapes: Geometries, points: Floats, dot: float) -> View:
    """Every outline shows, also where another shape lies over it."""
    view = View(canvas, plane, shapely.total_bounds(shapes).reshape(2, 2))
    ground = np.array([shapely.union_all(shapely.make_valid(shapes))])
    canvas.shape(view.rings(ground)[0], _FILL)
    canvas.shape([ring for rings in view.rings(shapes) for ring in rings], "none", ACCENT, 0.5)
    canvas.dots(view.pixels(points), INK, dot)
    view.scale_bar()
    return view
