"""Streets on a plane, joined into a graph."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
import shapely

from ..arrays import Bools, Floats, Ints, runs
from ..errors import InputError
from ..i18n import tr
from ..progress import SILENT, Progress
from .ground import dot
from .identity import numbered
from .index import PointIndex
from .paths import Paths
from .places import components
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
        cls,
        streets: Paths,
        levels: Ints,
        junctions: Junctions,
        *,
        vertices_join: bool,
        progress: Progress = SILENT,
    ) -> Network:
        """Join segments at shared vertices, and where `junctions` says so, where they cross.

        In mapped data, lines that cross without a vertex pass over one another. The automatic
        choice joins them only in a sketch, which has hardly any junctions and many crossings.
        Unless `vertices_join`, a vertex may be only where a bridge passes over a street.
        """
        east, north = np.rint(streets.points * 100).astype(np.int64).T
        first, node = numbered((north << 32) + east)
        start, end = node[streets.start], node[streets.end]
        # One sort drops the repeats, and leaves no tie to the order of the layer's rows.
        keys = np.minimum(start, end) << 35 | np.maximum(start, end) << 8 | levels + 128
        keys = np.sort(keys[start != end])
        keys = keys[np.diff(keys, prepend=-1) != 0]
        edges = np.column_stack([keys >> 35, keys >> 8 & (1 << 27) - 1])
        network = cls(streets.points.take(first, axis=0), edges, (keys & 255) - 128)
        network = network if vertices_join else network._with_levels_apart()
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
        start, end = (self.nodes.take(nodes, axis=0) for nodes in self.edges.T)
        return Segments(start, end, np.arange(len(self.edges)))

    @cached_property
    def lengths(self) -> Floats:
        return np.asarray(np.sqrt(dot(step := self.segments.step, step)))

    @cached_property
    def degrees(self) -> Ints:
        return np.bincount(self.edges.ravel(), minlength=len(self.nodes))

    def piece_lengths(self) -> Floats:
        """For each edge, the length of the connected piece that it is in."""
        piece = components(self.edges, len(self.nodes))[self.edges[:, 0]]
        return np.asarray(np.bincount(piece, self.lengths)[piece], float)

    def part(self, which: Bools) -> Network:
        """Some edges and only their nodes."""
        edges = self.edges.compress(which, axis=0)
        used = np.bincount(edges.ravel(), minlength=len(self.nodes)) > 0
        nodes = self.nodes.compress(used, axis=0)
        return Network(nodes, (np.cumsum(used) - 1)[edges], self.levels[which])

    def near(self, points: Floats, reach: float) -> Bools:
        """The edges that may come within `reach` of some points, judged on a coarse grid."""
        cell = max(reach / 4, np.ptp(points, axis=0).max() / 1000)
        corner = points.min(axis=0) - reach - 2 * cell
        low, high = (((points + way - corner) // cell).astype(np.int64) for way in (-reach, reach))
        grid = np.zeros(high.max(axis=0) + 3, bool)
        for (west, south), (east, north) in zip(low.tolist(), high.tolist(), strict=True):
            grid[west - 1 : east + 2, south - 1 : north + 2] = True
        x, y = (
            ((self.nodes[:, axis] - corner[axis]) / cell).clip(0, size - 1).astype(np.int64)
            for axis, size in enumerate(grid.shape)
        )
        return np.asarray(grid[x, y][self.edges[:, 0]] | (self.lengths > cell))

    def no_longer_than(self, length: float) -> tuple[Network, Ints]:
        """With long edges divided; and the edge here that each new one is part of."""
        long = np.flatnonzero(self.lengths > length)
        parts = np.ceil(self.lengths[long] / length).astype(np.int64)
        which, step = runs(parts - 1)
        network, _ = self.with_nodes(long[which], (step + 1) / parts[which])
        return network, np.append(np.arange(len(self.edges)), long[which])

    def with_nodes(self, which: Ints, fractions: Floats) -> tuple[Network, Ints]:
        """Split edges at fractions of their length. Also gives the new nodes."""
        added = len(self.nodes) + np.arange(len(which))
        if not len(which):
            return self, added
        order = np.lexsort((fractions, which))
        owners, start = which[order], added[order]
        is_last = np.diff(owners, append=-1) != 0
        end = np.where(is_last, self.edges[owners, 1], np.roll(start, -1))
        edges = np.concatenate([self.edges, np.column_stack([start, end])])
        is_first = np.roll(is_last, 1)
        edges[owners[is_first], 1] = start[is_first]
        nodes = np.concatenate([self.nodes, self.segments[which].at(fractions)])
        return Network(nodes, edges, np.append(self.levels, self.levels[owners])), added

    def with_gaps_closed(self, among: Bools) -> Network:
        """Join dead ends to the edges of their own level that pass within `GAP` of them."""
        ends = np.flatnonzero((self.degrees == 1)[self.edges.ravel()] & np.repeat(among, 2))
        if not len(ends):
            return self
        edge, tips = ends // 2, self.edges.ravel()[ends]
        index = PointIndex(self.nodes[tips], 20 * GAP)
        pieces = self.segments[among].no_longer_than(200 * GAP)
        piece, found = index.within(pieces.boxes, GAP)
        tip, other = index.order[found], pieces.rows[piece]
        points, targets = self.nodes[tips[tip]], self.segments[other]
        fractions = nearest_fraction(points, targets.start, targets.end)
        joins = (np.hypot(*(targets.at(fractions) - points).T) <= GAP) & (other != edge[tip])
        at_vertex = (fractions == 0) | (fractions == 1)
        joins &= at_vertex | (self.levels[other] == self.levels[edge[tip]])
        network, added = self.with_nodes(other[joins], fractions[joins])
        return network._with_edges(np.column_stack([tips[tip[joins]], added]))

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
