"""Streets on a plane, joined into a graph."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
import shapely
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

from ..arrays import Bools, Floats, Ints
from ..errors import InputError
from ..i18n import tr
from ..progress import SILENT, Progress
from .places import components, tree_of
from .segments import Segments, nearest_fraction

Junctions: TypeAlias = Literal["automatic", "vertices", "crossings"]

GAP = 1.0
"""Metres by which the end of a street may miss the street that it joins."""
MAX_CROSSINGS = 2_000_000


@dataclass(frozen=True)
class Network:
    """Nodes, (n, 2) in metres; edges, (m, 2) of nodes; and each edge's level."""

    nodes: Floats
    edges: Ints
    levels: Ints

    @classmethod
    def of(
        cls, streets: Segments, levels: Ints, junctions: Junctions, progress: Progress = SILENT
    ) -> Network:
        """Join segments at shared vertices, and where `junctions` says so, where they cross.

        In mapped data, lines that cross without a vertex pass over one another. The automatic
        choice joins them only in a sketch, which has hardly any junctions and many crossings.
        """
        ends = np.stack([streets.start, streets.end], axis=1).reshape(-1, 2)
        centimetres = np.round((ends - ends.min(axis=0)) * 100).astype(np.int64)
        _, first, node = np.unique(
            centimetres[:, 0] << 32 | centimetres[:, 1], return_index=True, return_inverse=True
        )
        edges = np.sort(node.reshape(-1, 2))
        real = np.flatnonzero(edges[:, 0] != edges[:, 1])
        # In an order of their own, so that no tie is settled by the order of the layer's rows.
        real = real[np.lexsort((levels[real], edges[real, 1], edges[real, 0]))]
        network = cls(ends[first], edges[real], levels[real])._with_levels_apart()
        lines = np.count_nonzero(np.bincount(streets.rows))
        sketch = np.count_nonzero(network.degrees > 2) < lines / 4
        if junctions == "crossings" or (junctions == "automatic" and sketch):
            pairs, fractions = network._crossings(progress)
            if junctions == "crossings" or len(pairs) >= lines:
                message = tr(
                    "Joined streets at {count} crossings with no vertex.", count=len(pairs)
                )
                progress.info(message)
                network, added = network.with_nodes(pairs.ravel(), fractions.ravel())
                network = network._with_edges(added.reshape(-1, 2))
        return network

    @cached_property
    def segments(self) -> Segments:
        start, end = self.nodes[self.edges[:, 0]], self.nodes[self.edges[:, 1]]
        return Segments(start, end, np.arange(len(self.edges)))

    @cached_property
    def lengths(self) -> Floats:
        return np.asarray(np.hypot(*self.segments.step.T))

    @property
    def degrees(self) -> Ints:
        return np.bincount(self.edges.ravel(), minlength=len(self.nodes))

    def pieces(self) -> tuple[Ints, Floats]:
        """The connected piece that each edge is in, and the length of every piece."""
        piece = components(self.edges, len(self.nodes))[self.edges[:, 0]]
        return piece, np.asarray(np.bincount(piece, self.lengths), float)

    def part(self, which: Ints) -> tuple[Network, Ints]:
        """Some edges and only their nodes; and the numbers that those nodes have here, in order."""
        used, edges = np.unique(self.edges[which].ravel(), return_inverse=True)
        return Network(self.nodes[used], edges.reshape(-1, 2), self.levels[which]), used

    def near(self, points: Floats, reach: float) -> Bools:
        """The edges that may come within `reach` of some points."""
        apart = tree_of(points).query(self.segments.middle)[0]
        return np.asarray(apart <= reach + self.lengths / 2)

    def nearest(self, points: Floats, among: Bools, within: float) -> tuple[Ints, Ints]:
        """The points within a distance of some edges, and the nearest of those edges to each."""
        which = np.flatnonzero(among)
        tree = shapely.STRtree(shapely.linestrings(self.nodes[self.edges[which]]))
        point, edge = tree.query_nearest(shapely.points(points), within, all_matches=False)
        return point, which[edge]

    def with_nodes(self, which: Ints, fractions: Floats) -> tuple[Network, Ints]:
        """Split edges at fractions of their length. Also gives the new nodes."""
        count, added = len(self.edges), len(self.nodes) + np.arange(len(which))
        owners = np.concatenate([np.arange(count), which])
        order = np.lexsort((np.concatenate([np.full(count, -1), fractions]), owners))
        owners, start = owners[order], np.concatenate([self.edges[:, 0], added])[order]
        end = np.where(np.diff(owners, append=-1) == 0, np.roll(start, -1), self.edges[owners, 1])
        nodes = np.concatenate([self.nodes, self.segments[which].at(fractions)])
        return Network(nodes, np.column_stack([start, end]), self.levels[owners]), added

    def with_gaps_closed(self, among: Bools) -> Network:
        """Join dead ends to the edges of their own level that pass within `GAP` of them."""
        edge, side = np.nonzero((self.degrees[self.edges] == 1) & among[:, None])
        tips = self.edges[edge, side]
        pieces = self.segments[among].no_longer_than(50 * GAP)
        found = tree_of(self.nodes[tips]).sparse_distance_matrix(
            tree_of(pieces.middle), 26 * GAP, output_type="ndarray"
        )
        tip, other = found["i"], pieces.rows[found["j"]]
        points, targets = self.nodes[tips[tip]], self.segments[other]
        fractions = nearest_fraction(points, targets.start, targets.end)
        joins = (np.hypot(*(targets.at(fractions) - points).T) <= GAP) & (other != edge[tip])
        at_vertex = (fractions == 0) | (fractions == 1)
        joins &= at_vertex | (self.levels[other] == self.levels[edge[tip]])
        network, added = self.with_nodes(other[joins], fractions[joins])
        return network._with_edges(np.column_stack([tips[tip[joins]], added]))

    def walked(self, entries: Ints, costs: Floats, limit: float) -> Floats:
        """Metres to each node from the nearest of some entries, which cost so many to get to.

        Nodes beyond the limit get infinity.
        """
        source, size = len(self.nodes), len(self.nodes) + 1
        start = np.concatenate([self.edges[:, 0], self.edges[:, 1], np.full(len(entries), source)])
        end = np.concatenate([self.edges[:, 1], self.edges[:, 0], entries])
        # The matrix would add up the lengths of a street that is drawn twice, and ignore a zero.
        _, once = np.unique(start * size + end, return_index=True)
        lengths = np.concatenate([self.lengths, self.lengths, costs])[once] + 1e-9
        firsts = np.searchsorted(start[once], np.arange(size + 1))
        graph = csr_matrix((lengths, end[once], firsts), shape=(size, size))
        return np.asarray(dijkstra(graph, indices=source, limit=limit)[:source])

    def _with_edges(self, edges: Ints) -> Network:
        levels = np.concatenate([self.levels, np.zeros(len(edges), np.int64)])
        return Network(self.nodes, np.concatenate([self.edges, edges]), levels)

    def _with_levels_apart(self) -> Network:
        """Part streets that share a vertex while each goes on at its own level."""
        if not self.levels.any():
            return self
        node, level = self.edges.ravel(), np.repeat(self.levels, 2)
        span = int(np.ptp(level)) + 1
        keys, group, sizes = np.unique(
            node * span + level - level.min(), return_inverse=True, return_counts=True
        )
        at, through = keys // span, sizes > 1
        crossing = np.bincount(at, through)[at] > 1
        moved = crossing & through & (keys % span + level.min() != 0)
        renumbered = np.where(moved, len(self.nodes) + np.cumsum(moved) - 1, at)
        nodes = np.concatenate([self.nodes, self.nodes[at[moved]]])
        return replace(self, nodes=nodes, edges=renumbered[group].reshape(-1, 2))

    def _crossings(self, progress: Progress) -> tuple[Ints, Floats]:
        """Pairs of edges that cross at one level with no node in common, and where on each."""
        lines = shapely.linestrings(self.nodes[self.edges])
        tree, found = shapely.STRtree(lines), [self._crossed(np.empty((0, 2), np.int64))]
        first, size, count = 0, 1, 0
        while first < len(lines):
            progress.check()
            pairs = tree.query(lines[first : first + size]).T + np.array([first, 0])
            found.append(self._crossed(pairs))
            if (count := count + len(found[-1][0])) > MAX_CROSSINGS:
                raise InputError(
                    tr(
                        "The streets cross at over {most:,} places that have no vertex. Check "
                        "that this is the layer of streets.",
                        most=MAX_CROSSINGS,
                    )
                )
            # One long line can pass near all the others, so the batches follow what they find.
            first, size = first + size, min(2 * size, 1 + 100_000 * size // len(pairs))
        return np.concatenate([p for p, _ in found]), np.concatenate([f for _, f in found])

    def _crossed(self, pairs: Ints) -> tuple[Ints, Floats]:
        a, b = pairs.T
        shared = (self.edges[a][:, :, None] == self.edges[b][:, None, :]).any(axis=(1, 2))
        pairs = pairs[(a < b) & ~shared & (self.levels[a] == self.levels[b])]
        one, other = self.segments[pairs[:, 0]], self.segments[pairs[:, 1]]
        fractions = np.column_stack(one.crossing(other))
        crossed = ((fractions >= 0) & (fractions <= 1)).all(axis=1)
        return pairs[crossed], fractions[crossed]
