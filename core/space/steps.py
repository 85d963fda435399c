"""The steps from station entrances onto the streets, and the walks that follow them.

The nearest line may be a driveway that leads nowhere, so an entrance joins several. What it must
not do is leap a river or a railway to the streets on the far side.
"""

from __future__ import annotations

from dataclasses import dataclass, fields

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..progress import Progress
from .barriers import Barriers
from .graph import LONGEST, Graph, Walks
from .ground import dot
from .segments import Segments, nearest_fraction

FORECOURT = 50.0
"""Metres from an entrance within which every street is joined."""
STUB = 2.0
"""Metres. A shorter edge has no direction to speak of, and is taken to have the worst."""
DETOUR = 200.0
"""Metres that a step may save. A street that is farther round than that lies beyond something."""


@dataclass(frozen=True)
class Steps:
    """From an entrance of one of the `walkers` to a foot, which lies part-way along an edge."""

    walkers: Ints
    entrances: Floats
    edges: Ints
    fractions: Floats
    feet: Floats
    metres: Floats
    """A slanting step to any but the nearest street is as long as round two sides of a square."""
    is_free: Bools
    """Whether it crosses no barrier."""
    is_sure: Bools

    @classmethod
    def of(
        cls, graph: Graph, entrances: Floats, walkers: Ints, barriers: Barriers, max_snap: float
    ) -> Steps:
        entrance, edges = graph.within(np.tile(entrances, 2), max_snap)
        streets, start = graph.segments(edges), entrances.take(entrance, axis=0)
        fractions = nearest_fraction(start, streets.start, streets.end)
        feet = streets.at(fractions)
        apart = np.sqrt(dot(feet - start, feet - start))
        # A generous limit is for remote entrances. It opens no way through the blocks to others.
        nearest = np.full(len(entrances), np.inf)
        np.minimum.at(nearest, entrance, apart)
        farthest = np.minimum(np.maximum(DETOUR, nearest + 2 * FORECOURT), max_snap)
        near = np.flatnonzero((apart <= farthest[entrance]) & (graph.lengths[edges] > 0.001))
        entrance, edges, apart = entrance[near], edges[near], apart[near]
        start, feet = start.take(near, axis=0), feet.take(near, axis=0)
        is_free = ~barriers.cross(Segments(start, feet, entrance), entrances, max_snap)
        rank, nearest = apart + 2 * max_snap * ~is_free, np.full(len(entrances), np.inf)
        np.minimum.at(nearest, entrance, rank)
        is_sure = (rank <= nearest[entrance] + 0.001) | (is_free & (apart <= FORECOURT))
        fractions = fractions[near]
        is_square = (fractions > 0) & (fractions < 1) & (graph.lengths[edges] >= STUB)
        metres = np.where(
            is_square | (rank <= nearest[entrance] + 0.001), apart, np.sqrt(2) * apart
        )
        return cls(walkers[entrance], start, edges, fractions, feet, metres, is_free, is_sure)

    def __getitem__(self, which: Bools) -> Steps:
        return Steps(*(getattr(self, field.name)[which] for field in fields(self)))

    def walk(self, graph: Graph, walks: Walks, limit: float, progress: Progress) -> Walks:
        lengths = graph.lengths[self.edges]
        walks.go(
            np.tile(self.walkers, 2),
            np.append(graph.start[self.edges], graph.end[self.edges]),
            np.append(
                self.metres + self.fractions * lengths, self.metres + (1 - self.fractions) * lengths
            ),
            limit,
            progress,
        )
        return walks

    def saving(self, walks: Walks) -> Floats:
        """How much shorter each step is than the walk to its foot."""
        return walks.along(self.walkers, self.edges, self.fractions) - self.metres


def walk_from(
    steps: Steps, graph: Graph, boxes: Floats, distance: float, progress: Progress
) -> tuple[Walks, Steps]:
    """The walks, and the steps that they take. `boxes` are those of each walker's entrances."""
    first = steps.metres.max(initial=0) + DETOUR
    boxes = boxes + (max(distance, first) + 2 * LONGEST) * np.array([-1, -1, 1, 1])
    around = steps[steps.is_sure].walk(graph, Walks(graph, boxes), first, progress)
    taken = steps.is_sure | (steps.is_free & (steps.saving(around) <= DETOUR))
    walks = steps[taken].walk(graph, Walks(graph, boxes), distance, progress)
    left = ~taken & (steps.saving(walks) > 0)
    close = left & steps.is_free & (steps.saving(walks) <= DETOUR)
    # Streets that lie beyond something are joined only if they lead much farther.
    own = _street_metres(graph, walks, len(boxes), distance)
    others = left & ~close & (steps.is_free | (own < distance)[steps.walkers])
    others &= graph.piece_lengths[steps.edges] > 2 * own[steps.walkers]
    if others.any():
        beyond = steps[others].walk(graph, Walks(graph, boxes), distance, progress)
        others &= (_street_metres(graph, beyond, len(boxes), distance) > 1.5 * own)[steps.walkers]
    others |= close
    steps[others].walk(graph, walks, distance, progress)
    return walks, steps[(taken | others) & (steps.saving(walks) > -0.001)]


def _street_metres(graph: Graph, walks: Walks, count: int, distance: float) -> Floats:
    """About how much street each walker reaches."""
    walkers, nodes, metres = walks.reached()
    which, edges = graph.leaving(nodes)
    halves = np.minimum(graph.lengths[edges] / 2, distance - metres[which])
    return np.asarray(np.bincount(walkers[which], halves, count), float)
