"""How far targets lie from stations. No kernel changes that, so fits and tests can share it."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from ...arrays import Floats, Ints
from ...progress import Progress
from .radii import NearestDistances
from .stencil import Sources
from .tiles import Tiles

ALL_PAIRS = 1500**2
"""Up to this many pairs of a target and a station, their distances are held in one matrix."""
MOST_ROWS_KEPT = 5000
_thread = threading.local()


class Spacing:
    """The targets are the stations themselves, or the locations ``at``."""

    def __init__(self, stations: Floats, at: Floats | None = None) -> None:
        self.stations = np.asarray(stations, dtype=float)
        self.locations = self.stations if at is None else np.asarray(at, dtype=float)
        self.pairs = len(self.locations) * len(self.stations)
        self._tiles: tuple[Sources, Tiles] | None = None
        self._nearest: NearestDistances | None = None

    def tiles(self, progress: Progress) -> tuple[Sources, Tiles]:
        """Of the stations, and of the targets."""
        if self._tiles is None:
            sources = Sources(self.stations, progress)
            is_same = self.locations is self.stations
            self._tiles = sources, sources if is_same else Tiles(self.locations, progress)
        return self._tiles

    def squared(self, rows: slice | Ints) -> Floats:
        """Squared metres (rows, n) from some targets to every station."""
        if self.pairs <= ALL_PAIRS:
            return self._squared[rows]
        return np.asarray(cdist(self.locations[rows], self.stations, "sqeuclidean"))

    def nearest(self, counts: Sequence[int], threads: int, progress: Progress) -> Floats:
        """Metres (counts, targets) to the k-th nearest station; a station counts itself."""
        if self.pairs <= ALL_PAIRS:
            return np.sqrt([self._sorted[:, count - 1] for count in counts])
        sources, targets = self.tiles(progress)
        self._nearest = self._nearest or NearestDistances(sources, targets)
        return self._nearest(counts, threads, progress).take(targets.place, axis=1)

    @cached_property
    def _squared(self) -> Floats:
        return np.asarray(cdist(self.locations, self.stations, "sqeuclidean"))

    @cached_property
    def _sorted(self) -> Floats:
        return np.sort(self._squared, axis=1)


def spacing_of(stations: Floats, at: Floats | None = None) -> Spacing:
    """Each thread keeps that of its last table, for as long as the array ``stations`` lives.

    Kept with each fit, they would take gigabytes in a study of many outcomes.
    """
    if at is not None or len(stations) > MOST_ROWS_KEPT:
        return Spacing(stations, at)
    kept: list[tuple[object, Spacing]] = vars(_thread).setdefault("kept", [])
    for _, spacing in kept[:]:
        if np.array_equal(spacing.stations, stations):
            return spacing
    spacing = Spacing(stations.copy())
    kept[:] = [(weakref.ref(stations, lambda _: kept.clear()), spacing)]
    return spacing
