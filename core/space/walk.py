"""The walks from the station entrances of one region, in metres on its plane."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import shapely

from ..arrays import Floats, Geometries, Ints, portions
from ..progress import Progress
from .barriers import Barriers
from .graph import LONGEST, TIE, Graph, Walks
from .ground import dot
from .network import Junctions
from .reach import Reach, reach_of
from .segments import Segments
from .steps import DETOUR, STUB, Steps, walk_from

SMALL_HOLE = 25_000.0
"""Square metres. Smaller holes are back lanes and the middles of blocks, and are filled."""
TIE_BREAK = 0.002
"""Share of the straight distance that is added, since on a grid of streets whole blocks tie."""
_NODES_AT_ONCE = 500_000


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
        return max(self.distance, 1.5 * self.max_snap + DETOUR) + 3 * LONGEST


@dataclass(frozen=True)
class Outing:
    """How far the walk from one place gets."""

    place: int
    reach: Reach
    ways: Segments
    """The stretches of street that are walked, and the steps from the entrances to them."""
    is_cut_off: bool
    """Whether its entrances all lie off the longest piece of the network."""


def outings(
    graph: Graph, points: Floats, owners: Ints, barriers: Barriers, rules: Rules, progress: Progress
) -> Iterator[Outing]:
    """One for each place that is joined to a street, from its entrances among `points`."""
    places, walkers = np.unique(owners, return_inverse=True)
    boxes = np.tile([np.inf, np.inf, -np.inf, -np.inf], (len(places), 1))
    np.minimum.at(boxes[:, :2], walkers, points)
    np.maximum.at(boxes[:, 2:], walkers, points)
    outward = np.array([-1, -1, 1, 1])
    work = graph.index.counts(boxes + rules.reach * outward)
    for run, part in progress.over(portions(work, _NODES_AT_ONCE)):
        first, last = run.start, run.stop
        here = (walkers >= first) & (walkers < last)
        steps = Steps.of(graph, points[here], walkers[here] - first, barriers, rules.max_snap)
        walks, steps = walk_from(steps, graph, boxes[first:last], rules.distance, part)
        ways, spare, widths = _stretches(graph, walks, steps, rules)
        is_main = graph.piece_lengths[steps.edges] == graph.longest_piece
        on_main = set(steps.walkers[is_main].tolist())
        bounds = ways.rows.searchsorted(np.arange(last - first + 1))
        for walker, _ in part.over(np.flatnonzero(np.diff(bounds)).tolist()):
            own, box = np.arange(*bounds[walker : walker + 2]), boxes[first + walker]
            mine, wide = ways[own], box + rules.distance * outward
            reach = reach_of(mine, spare[own], widths[own], wide, rules.cell)
            if rules.exclusive:
                reach = reach.with_cost(_costs(graph, walks, walker, reach, box, rules))
            yield Outing(int(places[first + walker]), reach, mine, walker not in on_main)


def outlines(found: list[Outing], progress: Progress) -> list[shapely.Geometry | None]:
    """Of several outings, which give each spot to the one that is the shortest walk from it."""
    reaches = [outing.reach for outing in found]
    boxes = [shapely.box(*reach.corner, *reach.far_corner) for reach in reaches]
    tree = shapely.STRtree(boxes)
    split = [
        reaches[own].outline([reaches[other] for other in tree.query(boxes[own]) if other != own])
        for own, _ in progress.over(range(len(reaches)))
    ]
    taken = shapely.STRtree(shapely.point_on_surface(np.concatenate([np.empty(0, object), *split])))
    return [without_small_holes(polygons, taken) for polygons in split]


def without_small_holes(
    polygons: Geometries, taken: shapely.STRtree | None = None
) -> shapely.Geometry | None:
    """Fill the small holes that have none of the `taken` land, or of the polygons, inside them."""
    holed = np.flatnonzero(shapely.get_num_interior_rings(polygons))
    if taken is None and len(holed) and len(polygons) > 1:
        taken = shapely.STRtree(shapely.point_on_surface(polygons))
    for row in holed.tolist():
        rings = shapely.get_rings(polygons[row])
        holes = shapely.polygons(rings[1:])
        keep = shapely.area(holes) > SMALL_HOLE
        if taken is not None:
            keep[taken.query(holes, predicate="contains")[0]] = True
        polygons[row] = shapely.Polygon(rings[0], rings[1:][keep].tolist())
    return shapely.multipolygons(polygons) if len(polygons) else None


def _stretches(
    graph: Graph, walks: Walks, steps: Steps, rules: Rules
) -> tuple[Segments, Floats, Floats]:
    """What is walked, by walker; the metres left at the start of each stretch; and its width.

    Bridges, tunnels and the steps from the entrances serve only a narrow strip of land.
    """
    walkers, nodes, metres = walks.reached()
    which, edges = graph.leaving(nodes)
    walkers, metres = walkers[which], metres[which]
    onward = walks.to(walkers, graph.end[edges]) + graph.lengths[edges] > metres + 2 * TIE
    streets, entered = graph.segments(edges[onward]), graph.segments(steps.edges)
    ways = Segments(
        np.concatenate([streets.start, steps.feet, steps.feet, steps.entrances]),
        np.concatenate([streets.end, entered.start, entered.end, steps.feet]),
        np.concatenate([walkers[onward], np.tile(steps.walkers, 3)]),
    )
    spare = rules.distance - np.concatenate(
        [metres[onward], steps.metres, steps.metres, 0 * steps.metres]
    )
    is_wide = graph.on_ground[np.concatenate([streets.rows, steps.edges, steps.edges])]
    widths = np.where(np.append(is_wide, np.zeros(len(steps.edges), bool)), rules.off_street, 0)
    lengths = np.sqrt(dot(ways.step, ways.step))
    kept = np.flatnonzero((lengths > 0.001) & (spare > 0.001))
    kept = kept[np.argsort(ways.rows[kept], kind="stable")]
    ways, spare = ways[kept], spare[kept]
    ways = Segments(ways.start, ways.at(np.minimum(spare / lengths[kept], 1)), ways.rows)
    spare = np.where(lengths[kept] < STUB, spare / np.sqrt(2), spare)
    return ways, spare, np.maximum(widths[kept], rules.cell)


def _costs(
    graph: Graph, walks: Walks, walker: int, reach: Reach, box: Floats, rules: Rules
) -> Floats:
    """The walk to each node of a grid by its nearest street, up to twice the distance."""
    side, cell = len(reach.inside), reach.cell
    edges = graph.within(box[None], rules.distance - LONGEST)[1]
    edges = edges[graph.on_ground[edges]]
    x, y = (np.arange(side) + reach.corner[:, None]) * cell
    east, north = (box[:2] + box[2:]) / 2
    cost = np.full(side * side, 2 * rules.distance)
    if len(edges):
        streets = replace(graph.segments(edges), rows=np.arange(len(edges)))
        pieces = streets.no_longer_than(cell)
        column, row = (
            (np.rint(pieces.middle / cell).astype(np.int64) - reach.corner).clip(0, side - 1).T
        )
        street = _nearest_drawn(row, column, pieces.rows, side, int(rules.off_street / cell) + 4)
        near = np.flatnonzero((reach.inside > -2 * cell) & (street >= 0))
        street = street.take(near)
        lengths = graph.lengths[edges]
        own = np.full(len(edges), walker)
        first, last = (walks.to(own, nodes[edges])[street] for nodes in (graph.start, graph.end))
        cosine, sine = (streets.step.T / np.maximum(lengths, TIE)).take(street, axis=1)
        across = x[near % side] - streets.start[:, 0][street]
        up = y[near // side] - streets.start[:, 1][street]
        along = (across * cosine + up * sine).clip(0, lengths[street])
        off = np.sqrt((across - along * cosine) ** 2 + (up - along * sine) ** 2)
        walked = np.minimum(first + along, last + lengths[street] - along)
        cost[near] = np.minimum(walked + off, 2 * rules.distance)
    straight = np.sqrt((x - east) ** 2 + (y[:, None] - north) ** 2)
    return np.asarray(cost.reshape(side, side) + TIE_BREAK * straight)


def _nearest_drawn(rows: Ints, columns: Ints, labels: Ints, side: int, reach: int) -> Ints:
    """At each node of a grid, the label that is drawn nearest; −1 if none is within `reach` cells.

    A squared distance and a label make one number, and the least spreads along one axis and then
    along the other. The k-th step adds 2k − 1, so that k steps add k².
    """
    bits, far = int(labels.max()).bit_length(), reach**2 + 1
    least = np.full((side, side), far << bits, np.min_scalar_type(-(2 * far << bits)))
    np.minimum.at(least.ravel(), rows * side + columns, labels.astype(least.dtype))
    for _ in range(2):
        for step in range(min(reach, side)):
            moved = least + (2 * step + 1 << bits)
            np.minimum(least[1:], moved[:-1], out=least[1:])
            np.minimum(least[:-1], moved[1:], out=least[:-1])
        least = least.T.copy()
    return np.where(least >> bits < far, least & (1 << bits) - 1, -1).astype(np.int64)
