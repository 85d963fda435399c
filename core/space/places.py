"""Stations sorted into distinct places, and places into regions that can share a flat map.

scipy is imported only once it is needed: that takes longer than a small city's whole job.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Floats, Ints
from ..errors import InputError
from ..i18n import tr
from ..progress import SILENT, Progress
from .ground import PLANE_REACH, Plane, dot, geocentric
from .index import PointIndex
from .units import Stations

if TYPE_CHECKING:
    from scipy.spatial import KDTree

SAME_SPOT = 0.01
"""Metres within which two rows are one place."""
MAX_STATIONS = 250_000
_FEW_PAIRS = 30_000_000


def tree_of(points: Floats) -> KDTree:
    """A tree that is quick to build."""
    from scipy.spatial import KDTree

    return KDTree(points, balanced_tree=False, compact_nodes=False)


def nearest_of(sites: Floats, points: Floats) -> tuple[Floats, Ints]:
    """The distance from each point to the nearest site, and that site's row."""
    if len(sites) * len(points) > _FEW_PAIRS:
        apart, rows = tree_of(sites).query(points)
        return np.asarray(apart), np.asarray(rows, np.int64)
    rows = np.concatenate([part.argmin(axis=1) for part in _far(sites, points)])
    return np.linalg.norm(points - sites[rows], axis=1), rows


def several_nearest(sites: Floats, points: Floats, count: int) -> tuple[Floats, Ints]:
    """(points, count): the rising distances to the nearest sites, and their rows."""
    if len(sites) * len(points) > _FEW_PAIRS // 10:
        apart, rows = tree_of(sites).query(points, range(1, count + 1))
        return np.asarray(apart), np.asarray(rows, np.int64)
    parts = _far(sites, points)
    rows = np.concatenate([part.argpartition(count - 1)[:, :count].copy() for part in parts])
    apart = np.linalg.norm(points[:, None] - sites[rows], axis=2)
    rising = apart.argsort()
    return np.take_along_axis(apart, rising, 1), np.take_along_axis(rows, rising, 1)


def _far(sites: Floats, points: Floats) -> Iterator[Floats]:
    """For a few points at a time, numbers that rank the sites by distance."""
    sites, points = sites - sites[0], points - sites[0]
    ranking = np.ascontiguousarray(np.vstack([-sites.T, dot(sites, sites) / 2]))
    points = np.column_stack([points, np.ones(len(points))])
    for part in np.array_split(points, len(sites) * len(points) // 80_000 + 1):
        yield part @ ranking


def components(links: Ints, count: int) -> Ints:
    """Label the connected sets of `count` nodes, given (m, 2) links.

    Each round hangs every set on its lowest neighbour, until no link joins two of them.
    """
    labels, (one, other) = np.arange(count, dtype=np.int64), links.T
    while len(one):
        np.minimum.at(labels, np.maximum(one, other), np.minimum(one, other))
        while ((above := labels[labels]) != labels).any():
            labels = above
        one, other = labels[one], labels[other]
        one, other = one[one != other], other[one != other]
    return np.asarray((np.cumsum(labels == np.arange(count)) - 1)[labels], np.int64)


def distinct_places(stations: Stations, progress: Progress = SILENT) -> tuple[Floats, Ints]:
    """The distinct positions, in an order of their own, and each row's among them (-1 for none)."""
    if len(stations) > MAX_STATIONS:
        raise InputError(
            tr(
                "There are {count:,} stations, and areas are drawn for up to {most:,}. Check that "
                "this is the layer of stations, or run one region at a time.",
                count=len(stations),
                most=MAX_STATIONS,
            )
        )
    exact, inverse = np.unique(stations.lonlat[stations.placed], axis=0, return_inverse=True)
    labels = _same_spots(exact)
    place_of = np.full(len(stations), -1)
    place_of[stations.placed] = labels[inverse.ravel()]
    repeated = stations.placed & (np.bincount(place_of + 1)[place_of + 1] > 1)
    if repeated.any():
        message = tr(
            "{count} rows share their spot with another, and get the same unit: {names}. "
            "To count each station once, run Merge stations first.",
            count=repeated.sum(),
            names=stations.listing(repeated),
        )
        progress.warn(message)
    return exact[np.unique(labels, return_index=True)[1]], place_of


def regions(places: Floats, reach: float) -> tuple[list[Plane], Ints]:
    """Planes, and each place's among them. Places within `reach` metres have the same one."""
    xyz = geocentric(places)
    if np.linalg.norm(xyz - xyz[0], axis=1).max() < PLANE_REACH / 2:
        return [Plane.around(places)], np.zeros(len(places), np.int64)
    # Rounding the places keeps the pairs few, however long the reach.
    cells, cell_of = np.unique(np.round(10 * xyz / reach), axis=0, return_inverse=True)
    links = tree_of(cells).query_pairs(12, output_type="ndarray")
    cluster = components(links, len(cells))[cell_of.ravel()]
    region = np.full(len(places), -1)
    planes: list[Plane] = []
    while (left := region < 0).any():
        near = left & (np.linalg.norm(xyz - xyz[left.argmax()], axis=1) < PLANE_REACH / 2)
        members = np.isin(cluster, cluster[near])
        region[members] = len(planes)
        planes.append(Plane.around(places[members]))
    return planes, region


def _same_spots(lonlat: Floats) -> Ints:
    """Label the positions. Those that are linked by steps within `SAME_SPOT` share a label."""
    xyz, flat = geocentric(lonlat), Plane.around(lonlat[:1]).to_metres(lonlat)
    # Copies of one spot that differ by rounding go first, or their pairs would be countless.
    _, first, copy_of = np.unique(xyz.round(3), axis=0, return_index=True, return_inverse=True)
    xyz, flat = xyz[first], flat[first]
    index = PointIndex(flat, SAME_SPOT)
    one, found = index.within(np.tile(flat, 2), SAME_SPOT)
    other = index.order[found]
    linked = (one < other) & (np.linalg.norm(xyz[one] - xyz[other], axis=1) <= SAME_SPOT)
    return components(np.column_stack([one, other])[linked], len(xyz))[copy_of.ravel()]
