"""The walks from the station entrances of one region, in metres on its plane."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import shapely

from ..arrays import Floats, Geometries, Ints
from ..errors import InputError
from ..i18n import tr
from ..progress import Progress
from .barriers import Barriers
from .clipping import Clipping
from .index import PointIndex
from .network import Junctions, Network
from .reach import Land, Reach
from .segments import Segments, nearest_fraction

SMALL_HOLE = 25_000.0
"""Square metres. Smaller holes are back lanes and the middles of blocks, and are filled."""
MAX_CELLS_OF_STREET = 5_000_000
"""The length of the streets around one station, in cells of its grid."""


@dataclass(frozen=True)
class Rules:
    distance: float
    exclusive: bool
    off_street: float
    max_snap: float
    junctions: Junctions

    @property
    def cell(self) -> float:
        """Metres between the nodes of the grid on which outlines are interpolated."""
        return min(self.distance / 50, max(20, self.distance / 100))

    @property
    def reach(self) -> float:
        """No street farther than this from an entrance has a bearing on its walkshed."""
        return max(self.distance + self.off_street + 6 * self.cell, self.max_snap)


@dataclass(frozen=True)
class Outing:
    """The streets around one place, and the metres of walking from its entrances to each node."""

    network: Network
    walked: Floats
    entrances: Floats
    entries: Floats
    """Where each entrance meets its street."""

    def reach(self, rules: Rules) -> Reach:
        if self.network.lengths.sum() > MAX_CELLS_OF_STREET * rules.cell:
            raise InputError(
                tr(
                    "The lines that pass one station are {km:,.0f} km long in all. Check that "
                    "this is the layer of streets.",
                    km=self.network.lengths.sum() / 1000,
                )
            )
        land = Land(self.network, cell=rules.cell, off_street=rules.off_street)
        return land.reach(self.walked, self.entrances, self.entries, rules.distance)

    def ways(self, distance: float) -> shapely.Geometry:
        """The stretches of street within the distance, and the steps from the entrances to them."""
        network, spare = self.network, distance - self.walked
        edge, side = np.nonzero((spare > 0)[network.edges])
        start, end = network.edges[edge, side], network.edges[edge, 1 - side]
        ways = Segments(network.nodes[start], network.nodes[end], edge)
        reached = ways.at(spare[start] / np.maximum(network.lengths[edge], spare[start]))
        first = np.concatenate([ways.start, self.entrances])
        last = np.concatenate([reached, self.entries])
        return shapely.multilinestrings(np.stack([first, last], axis=1))


@dataclass(frozen=True)
class Walkshed:
    place: int
    shape: shapely.Geometry | None
    unmapped: shapely.Geometry | None
    """The land within the distance, in a straight line, that the street layer was cut short of."""


class Walk:
    """Entrances at `points`, each of the place in `owners`, joined to the nearest streets."""

    def __init__(self, network: Network, points: Floats, owners: Ints, rules: Rules) -> None:
        piece, piece_lengths = network.pieces()
        # A stray path, such as a platform, must neither trap a station nor claim the land by it.
        scrap = piece_lengths[piece] < min(rules.distance, piece_lengths.max())
        edge, close = np.full(len(points), -1), network.near(points, rules.max_snap)
        for choice in (close & ~scrap, close & scrap):
            left = np.flatnonzero(edge < 0)
            found, nearest = network.nearest(points[left], choice, rules.max_snap)
            edge[left[found]] = nearest
        points, owners, edge = points[edge >= 0], owners[edge >= 0], edge[edge >= 0]
        self.cut_off = np.setdiff1d(owners, owners[piece[edge] == piece_lengths.argmax()])
        """The places whose entrances all lie off the longest piece of the network."""
        self._points, self._owners, self._rules = points, owners, rules
        if not len(points):
            return
        streets = network.segments[edge]
        fractions = nearest_fraction(points, streets.start, streets.end)
        keep = network.near(points, rules.reach) & (~scrap | np.isin(piece, piece[edge]))
        self._network, self._entries = network.part(np.flatnonzero(keep))[0].with_nodes(
            (np.cumsum(keep) - 1)[edge], fractions
        )
        pieces = self._network.segments.no_longer_than(rules.reach / 4)
        self._index = PointIndex(pieces.middle, rules.reach / 16)
        self._edge_at = pieces.rows[self._index.order]

    def walksheds(
        self, barriers: Barriers, clipping: Clipping, progress: Progress
    ) -> Iterator[Walkshed]:
        """One for each place that is joined to a street."""
        rules, places = self._rules, np.unique(self._owners).tolist()
        split, taken = None, _marks([])
        if rules.exclusive:
            reaches = [self._outing(p).reach(rules) for p, _ in progress.part(0, 0.7).over(places)]
            split = dict(zip(places, _split(reaches, progress.part(0.7, 0.8)), strict=True))
            taken = _marks([polygon for outline in split.values() for polygon in outline])
            progress = progress.part(0.8, 1)
        for place, _ in progress.over(places):
            outing = self._outing(place)
            outline = outing.reach(rules).outline([]) if split is None else split[place]
            if len(outline):
                shape = _without_small_holes(outline, taken)
                if barriers.touch(shape):
                    shape = barriers.cut(shape, outing.ways(rules.distance))
                yield Walkshed(place, shape, self._unmapped(outing, shape, barriers, clipping))

    def _outing(self, place: int) -> Outing:
        rules, mine = self._rules, self._owners == place
        entrances, entries = self._points[mine], self._network.nodes[self._entries[mine]]
        box = np.append(entrances.min(axis=0), entrances.max(axis=0))
        near = self._index.within(box[None], rules.reach * 9 / 8)[1]
        network, nodes = self._network.part(np.unique(self._edge_at[near]))
        walked = network.walked(
            np.searchsorted(nodes, self._entries[mine]),
            np.hypot(*(entries - entrances).T),
            limit=rules.distance + rules.off_street + 4 * rules.cell,
        )
        return Outing(network, walked, entrances, entries)

    def _unmapped(
        self, outing: Outing, shape: shapely.Geometry | None, barriers: Barriers, clipping: Clipping
    ) -> shapely.Geometry | None:
        circle = shapely.Point(outing.entrances.mean(axis=0)).buffer(self._rules.distance)
        beyond = clipping.beyond(circle, outing.network.nodes)
        if beyond is None or shape is None:
            return None
        # Only what the walk runs into. One that ends at a barrier does not touch the far side.
        return barriers.cut(beyond, shape.buffer(-1))


def _split(reaches: list[Reach], progress: Progress) -> list[Geometries]:
    boxes = [shapely.box(*reach.corner, *reach.far_corner) for reach in reaches]
    tree = shapely.STRtree(boxes)
    return [
        reaches[own].outline([reaches[other] for other in tree.query(boxes[own]) if other != own])
        for own, _ in progress.over(range(len(reaches)))
    ]


def _marks(polygons: list[shapely.Geometry]) -> shapely.STRtree:
    return shapely.STRtree(shapely.point_on_surface(np.array(polygons, object)))


def _without_small_holes(polygons: Geometries, taken: shapely.STRtree) -> shapely.Geometry:
    """Fill the small holes that have none of the `taken` land, or of the polygons, inside them."""
    if not shapely.get_num_interior_rings(polygons).any():
        return shapely.multipolygons(polygons)
    filled, own = [], _marks(polygons.tolist())
    for polygon in polygons:
        rings = shapely.get_rings(polygon)
        holes = shapely.polygons(rings[1:])
        keep = shapely.area(holes) > SMALL_HOLE
        for tree in (taken, own):
            keep[tree.query(holes, predicate="contains")[0]] = True
        filled.append(shapely.Polygon(rings[0], rings[1:][keep].tolist()))
    return shapely.MultiPolygon(filled)
