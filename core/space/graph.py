"""Shortest walks along a network, from many stations at once."""

from __future__ import annotations

import numpy as np

from ..arrays import Bools, Floats, Ints, runs
from ..progress import Progress
from .index import PointIndex
from .network import Network
from .segments import Segments

LONGEST = 100.0
"""Metres. Longer edges are divided, so that an edge is never far from its nodes."""
TIE = 1e-6
"""Metres within which two walks are as long."""


class Graph:
    """Each edge once in either direction, listed by the node that it leaves."""

    def __init__(self, whole: Network, wanted: Bools) -> None:
        """Of the `wanted` edges of a network."""
        network, owners = whole.part(wanted).no_longer_than(LONGEST)
        pieces = whole.piece_lengths()
        self.index = PointIndex(network.nodes, LONGEST)
        self.nodes, self.strips = self.index.points, self.index.strips(self.index.points[:, 1])
        number = np.empty(len(self.nodes), np.int64)
        number[self.index.order] = np.arange(len(number))
        ends = number[network.edges.ravel()]
        keys = np.sort(ends << 32 | np.arange(len(ends)))
        side = keys & 0xFFFFFFFF
        self.start, self.end, edge = keys >> 32, ends[side ^ 1], side >> 1
        self.lengths, self.on_ground = network.lengths[edge], (network.levels == 0)[edge]
        self.piece_lengths, self.longest_piece = pieces[wanted][owners][edge], pieces.max()
        self._degrees = np.bincount(ends, minlength=len(number))
        self._firsts = np.cumsum(self._degrees) - self._degrees

    def leaving(self, nodes: Ints) -> tuple[Ints, Ints]:
        """Pairs of a place in `nodes` and an edge that leaves that node."""
        which, step = runs(self._degrees[nodes])
        return which, self._firsts[nodes][which] + step

    def within(self, boxes: Floats, margin: float) -> tuple[Ints, Ints]:
        """Pairs of a box and an edge, once each, for all the edges within a margin of it."""
        box, node = self.index.within(boxes, margin + LONGEST)
        which, edge = self.leaving(node)
        once = self.start[edge] < self.end[edge]
        return box[which[once]], edge[once]

    def segments(self, edges: Ints) -> Segments:
        start, end = (self.nodes.take(nodes[edges], axis=0) for nodes in (self.start, self.end))
        return Segments(start, end, edges)


class Walks:
    """Metres from each of some walkers' starts to each node in that walker's box.

    All the walkers advance one edge at a time together (Bellman and Ford's method), which in
    numpy is much faster than a search for each. A box must hold every edge that its walker meets.
    """

    def __init__(self, graph: Graph, boxes: Floats) -> None:
        self._graph = graph
        # A box's nodes are one run in each strip of the index. The runs are laid end to end.
        self._walkers, strips, first, last = graph.index.ranges(boxes)
        self._ends = np.cumsum(last - first)
        self._shifts = self._ends - last
        self._bases = np.zeros(len(boxes), np.int64)
        self._bases[self._walkers] = np.arange(len(strips)) - strips
        self._metres = np.full((last - first).sum(), np.inf)

    def to(self, walkers: Ints, nodes: Ints) -> Floats:
        """Infinite where a walker did not get."""
        return self._metres[self._slots(walkers, nodes)]

    def along(self, walkers: Ints, edges: Ints, fractions: Floats) -> Floats:
        graph = self._graph
        start, end = (self.to(walkers, nodes[edges]) for nodes in (graph.start, graph.end))
        lengths = graph.lengths[edges]
        return np.asarray(np.minimum(start + fractions * lengths, end + (1 - fractions) * lengths))

    def reached(self) -> tuple[Ints, Ints, Floats]:
        """Walkers in order, nodes, and the metres between them."""
        slots = np.flatnonzero(self._metres < np.inf)
        run = np.repeat(
            np.arange(len(self._ends)), np.diff(slots.searchsorted(self._ends), prepend=0)
        )
        return self._walkers[run], slots - self._shifts[run], self._metres[slots]

    def go(
        self, walkers: Ints, nodes: Ints, metres: Floats, limit: float, progress: Progress
    ) -> None:
        """Start from some further nodes, which took so many metres to get to."""
        graph, known = self._graph, self._metres
        marks = np.empty(len(known), np.int64)
        while len(walkers):
            progress.check()
            slots = self._slots(walkers, nodes)
            better = np.flatnonzero((metres < known[slots] - TIE) & (metres <= limit))
            np.minimum.at(known, slots[better], metres[better])
            marks[slots[better]] = better
            better = better[marks[slots[better]] == better]
            which, edges = graph.leaving(nodes[better])
            metres = known[slots[better]][which] + graph.lengths[edges]
            walkers, nodes = walkers[better][which], graph.end[edges]

    def _slots(self, walkers: Ints, nodes: Ints) -> Ints:
        return np.asarray(self._shifts[self._bases[walkers] + self._graph.strips[nodes]] + nodes)
