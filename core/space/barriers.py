"""Rivers, motorways and railways, which a walker can cross only by a street."""

from __future__ import annotations

import numpy as np
import shapely

from ..arrays import Geometries
from .ground import Plane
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
        return bool(len(_meeting(self._lines, shape)) or len(_meeting(self._areas, shape)))

    def cut(self, shape: shapely.Geometry, ways: shapely.Geometry) -> shapely.Geometry | None:
        """Take away the barriers' own area, and the land that they part from all of `ways`."""
        shape = repaired(np.array([shape]))[0][0]
        for area in _meeting(self._areas, shape):
            shape = shape.difference(area)
        faces, _ = parts_of(np.array([shape]), 2)
        if not len(faces):
            return None
        shape = shapely.multipolygons(faces)
        if len(lines := _meeting(self._lines, shape)):
            edges = shapely.union_all([shape.boundary, *lines])
            faces = shapely.get_parts(shapely.polygonize([edges]))
            faces = faces[shapely.intersects(shape, shapely.point_on_surface(faces))]
        shapely.prepare(ways)
        return polygons_only(np.array([shapely.union_all(faces[shapely.intersects(ways, faces)])]))[
            0
        ]


def _meeting(tree: shapely.STRtree, shape: shapely.Geometry) -> Geometries:
    return np.asarray(tree.geometries[tree.query(shape, predicate="intersects")])
