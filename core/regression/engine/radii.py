"""Distances to the k-th nearest station, for any k, in memory that is linear in n."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist

from ...arrays import Floats, Ints
from ...progress import Progress
from .threads import in_threads
from .tiles import LEAVES_PER_TILE, Tiles, enclose

REMEMBERED = 25_000_000
"""How many distances are kept between calls, for the nearest neighbours and again for the rest."""
LONGEST_RUN = 1500
"""Beyond this many neighbours, only the distances that are asked for are kept."""
FIRST_PAIRS = 1_000_000
"""How many distances it is always worth finding at once."""


class NearestDistances:
    """From each target, in tile order, to its k-th nearest source; a station counts itself."""

    def __init__(self, sources: Tiles, targets: Tiles) -> None:
        self._sources, self._targets = sources, targets
        self._runs: list[tuple[range, Floats]] = []
        """Squared distances (targets, counts) for every count up to `_reached`."""
        self._reached = 0
        self._others: dict[int, Floats] = {}

    def __call__(self, counts: Sequence[int], threads: int, progress: Progress) -> Floats:
        """(len(counts), padded targets)."""
        n, room = self._sources.n, REMEMBERED // self._targets.n
        # A search goes on to ask for the counts below these, and a small table's for all.
        wanted = min(max(*counts, FIRST_PAIRS // self._targets.n), n)
        if self._reached < max(counts) and wanted <= min(room, LONGEST_RUN):
            run = range(self._reached + 1, wanted + 1)
            self._runs.append((run, self._find(np.array(run), threads, progress)))
            self._reached = wanted
        if len(self._others) > room:
            self._others.clear()
        new = np.unique([k for k in counts if k > self._reached and k not in self._others])
        # Counts that are far apart would not share the distances that each needs sorted.
        for close in np.split(new, np.flatnonzero(np.diff(new) > 60 * np.sqrt(new[1:])) + 1):
            if len(close):
                found = self._find(close, threads, progress).T
                self._others.update(zip(close.tolist(), found, strict=True))
        return np.sqrt([self._squared(count) for count in counts])

    def _squared(self, count: int) -> Floats:
        for run, distances in self._runs:
            if count in run:
                return distances[:, count - run.start]
        return self._others[count]

    def _find(self, counts: Ints, threads: int, progress: Progress) -> Floats:
        """Sort only the distances to the leaves in which the wanted neighbours can lie."""
        sources, targets = self._sources, self._targets
        if len(counts) == sources.n:
            distances = cdist(targets.points, sources.points[: sources.n], "sqeuclidean")
            distances.sort(axis=1)
            return np.asarray(distances)
        found = np.empty((len(targets.points), len(counts)))

        def fill(strip: slice) -> None:
            tiles = targets.tiles(strip)
            inner, rim = sources.between(tiles, *self._bounds(strip, counts[0], counts[-1]))
            parts = found[strip].reshape(len(tiles), targets.tile, -1)
            for tile, within, unsure, part in zip(tiles, inner, rim, parts, strict=True):
                progress.check()
                distances = cdist(tile, sources.leaves[unsure][sources.real[unsure]], "sqeuclidean")
                ranks = counts - 1 - sources.real[within].sum()
                if len(ranks) == 1:
                    distances.partition(ranks[0], axis=1)
                else:
                    distances.sort(axis=1)
                distances.take(ranks, axis=1, out=part, mode="clip")

        list(in_threads(fill, targets.strips, threads))
        return found

    def _bounds(self, strip: slice, fewest: int, most: int) -> tuple[Floats, Floats]:
        """Distances (T, t) below that of the ``fewest``-th neighbour, and above the ``most``-th."""
        sources = self._sources
        centres, offsets = enclose(self._targets.tiles(strip))
        apart = cdist(centres, sources.centres)
        first = (fewest - 1) // sources.leaf
        last = min(most // sources.leaf + LEAVES_PER_TILE, len(sources.spans) - 1)
        below = np.sort(apart - sources.spans)[:, first, None] - offsets
        above = np.sort(apart + sources.spans)[:, last, None] + offsets
        if smaller := max([self._reached, *(count for count in self._others if count < fewest)]):
            below = np.maximum(below, np.sqrt(self._squared(smaller)[strip]).reshape(below.shape))
        if larger := min((count for count in self._others if count > most), default=0):
            above = np.minimum(above, np.sqrt(self._squared(larger)[strip]).reshape(above.shape))
        # A millimetre covers the rounding of these sums.
        return below - 1e-3, above + 1e-3
