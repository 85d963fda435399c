"""Rivers, motorways and railways, which a walker can cross only by a street."""

from __future__ import annotations

import numpy as np
import shapely

from ..arrays import Bools, Floats, Geometries
from .ground import Plane
from .segments import Segments
from .shapes import parts_of, polygons_only, repaired


class Barriers:
    """The lines and polygons among some WGS 84 shapes, in metres on a plane."""

    def __init__(self, shapes: Geometries, plane: Plane) -> None:
        shapes = np.concatenate([parts_of(shapes, 1)[0], parts_of(shapes, 2)[0]])
        lonlat, rows = shapely.get_coordinates(shapes, return_index=True)
        # The plane would fold the far side of the earth onto the city.
        near_side = np.unique(rows[plane.east_north_up(lonlat)[:, 2] > -1e6])
        flat = shapely.transform(shapes[near_side], plane.to_metres)
        self._lines = shapely.STRtree(parts_of(flat, 1)[0])
        self._areas = shapely.STRtree(repaired(parts_of(flat, 2)[0])[0])

    def touch(self, shape: shapely.Geometry) -> bool:
        return any(len(tree) and len(_meeting(tree, shape)) for tree in (self._lines, self._areas))

    def cross(self, steps: Segments, starts: Floats, longest: float) -> Bools:
        """Which steps meet a barrier. Their `rows` say from which of the `starts` they go."""
        crossed = np.zeros(len(steps), bool)
        around = shapely.box(*(starts - longest).T, *(starts + longest).T)
        for tree in (self._lines, self._areas):
            near = np.flatnonzero(np.isin(steps.rows, tree.query(around, "intersects")[0]))
            lines = shapely.linestrings(np.stack([steps.start[near], steps.end[near]], axis=1))
            step, barrier = tree.query(lines)
            shapely.prepare(met := tree.geometries[barrier])
            crossed[near[step[shapely.intersects(met, lines[step])]]] = True
        return crossed

    def cut(
        self, shape: shapely.Geometry, ways: Segments | shapely.Geometry
    ) -> shapely.Geometry | None:
        """Take away the barriers' own area, and the land that they part from all of `ways`."""
        shape = repaired(np.array([shape]))[0][0]
        for area in _meeting(self._areas, shape):
            shape = shape.difference(area)
        faces, _ = parts_of(np.array([shape]), 2)
        if not len(faces):
            return None
        shape = shapely.multipolygons(faces)
        if len(lines := _meeting(self._lines, shape)):
            edges = shapely.union(shape.boundary, shapely.multilinestrings(lines))
            faces = shapely.get_parts(shapely.polygonize([edges]))
            faces = faces[shapely.intersects(shape, shapely.point_on_surface(faces))]
        shapely.prepare(faces)
        met = (
            _walked(faces, ways) if isinstance(ways, Segments) else shapely.intersects(faces, ways)
        )
        if met.all():
            return shape
        return polygons_only(np.array([shapely.union_all(faces[met])]))[0]


def _walked(faces: Geometries, ways: Segments) -> Bools:
    """Most faces hold one of a few starts, which spares making lines of all the ways."""
    x, y = ways.start[:: len(ways) // 30 + 1].T
    met = shapely.intersects_xy(faces[:, None], x, y).any(axis=1)
    boxes = ways.boxes
    for face in np.flatnonzero(~met).tolist():
        west, south, east, north = faces[face].bounds
        near = (boxes[:, 0] <= east) & (boxes[:, 2] >= west)
        near &= (boxes[:, 1] <= north) & (boxes[:, 3] >= south)
        lines = shapely.linestrings(np.stack([ways.start[near], ways.end[near]], axis=1))
        met[face] = shapely.intersects(faces[face], lines).any()
    return np.asarray(met)


def _meeting(tree: shapely.STRtree, shape: shapely.Geometry) -> Geometries:
    return np.asarray(tree.geometries[tree.query(shape, predicate="intersects")])
