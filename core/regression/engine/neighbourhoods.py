"""Kernel radii, weights and weighted sums: what every local statistic is made of."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ...arrays import Floats, Ints
from ...progress import SILENT, Progress
from ..settings import LocalSettings
from .kernels import kernel_weights
from .spacing import spacing_of
from .stencil import FEWEST_FOR_THREADS, Sources, Stencil, Summands
from .threads import in_threads, thread_count
from .tiles import Tiles

WIDENING = 1.0000001
"""As in ``mgwr``, an adaptive radius ends just beyond the last neighbour."""
SMALLEST_RADIUS = 1e-6
"""Metres. Where all neighbours share one spot, every station on that spot gets full weight."""
FEW_WEIGHTS = 1500**2
"""Up to this many weights are held in one matrix."""
BISQUARE_SHARE = 0.36
"""Or this share of that many, if they are a bisquare's, which tiles mostly skip."""
FEW_PAIRS = 400**2
"""Up to this many pairs, a search too forms every weight, and no tiles are made."""
KEPT_BYTES = 400_000_000
SUMS_AT_ONCE = 1_000_000


class Neighbourhoods:
    """The stations around each target, under the settings' kernel and type of bandwidth.

    The targets are the stations themselves, or the locations ``at``. Build this once and use it
    for any number of bandwidths; an infinite one gives every station a weight of 1. Arrays go in
    and come out in the caller's row order. ``progress`` is used for cancelling only.
    """

    def __init__(
        self,
        coordinates: Floats,
        settings: LocalSettings,
        *,
        at: Floats | None = None,
        progress: Progress = SILENT,
    ) -> None:
        self.settings, self.progress = settings, progress
        self._spacing = spacing = spacing_of(np.asarray(coordinates, dtype=float), at)
        self.stations, self.locations = spacing.stations, spacing.locations
        self.pairs = spacing.pairs
        large = len(self.locations) >= FEWEST_FOR_THREADS
        self.threads = thread_count(settings.threads) if large else 1

    @property
    def sources(self) -> Sources:
        return self._spacing.tiles(self.progress)[0]

    @property
    def targets(self) -> Tiles:
        return self._spacing.tiles(self.progress)[1]

    def nearest(self, count: int) -> Floats:
        """Metres from each target to its ``count``-th nearest station; a station counts itself."""
        return self._spacing.nearest([count], self.threads, self.progress).ravel()

    def radii(self, bandwidth: float) -> Floats:
        """The kernel's radius at each target, in metres."""
        return self._radii([bandwidth]).ravel()

    def weights(self, bandwidth: float, rows: slice | Ints = slice(None)) -> Floats:
        """The dense weights (rows, n) that some targets give to every station."""
        distances = self._spacing.squared(rows)
        return kernel_weights(self.settings.kernel, distances, self.radii(bandwidth)[rows])

    def sums(self, values: Floats, bandwidth: float, *, squared: bool = False) -> Floats:
        """Σₖ wᵢₖ vₖ, or Σₖ wᵢₖ² vₖ, at each target i, for values (n,) or (n, m)."""
        values = np.asarray(values, dtype=float)
        return Weights(self, bandwidth, squared=squared, kept_bytes=0).sums(values)

    def totals(
        self, values: Floats, bandwidths: Floats, measure: Callable[[Floats, Ints], Floats]
    ) -> Floats:
        """Add up something computed from the sums of values (n, m), at rising finite bandwidths.

        ``measure`` gets sums (m, B, rows) and the targets' rows, and returns its total over those
        rows, with B as the last axis. The sums of all targets are never held at once.
        """
        if self.pairs <= FEW_PAIRS:
            at_once = max(SUMS_AT_ONCE // (values.shape[1] * len(self.locations)), 1)
            batches = np.split(bandwidths, range(at_once, len(bandwidths), at_once))
            everyone = np.arange(len(self.locations))
            return np.concatenate(
                [measure(self._dense_sums(values, batch), everyone) for batch in batches], axis=-1
            )
        at_once = max(SUMS_AT_ONCE // (values.shape[1] * self.targets.strips[0].stop), 1)
        summands = Summands(self.sources, values)
        radii = self._radii(bandwidths).take(self.targets.order, axis=1)

        def total(strip: slice) -> Floats:
            rows = self.targets.order[strip.start : min(strip.stop, self.targets.n)]
            parts = []
            for first in range(0, len(radii), at_once):
                batch = radii[first : first + at_once, strip]
                sums = np.empty((values.shape[1], len(batch), len(rows)))
                for group in self._similar(bandwidths[first : first + at_once]):
                    found = self._stencil(strip, batch[group]).sums(summands)
                    sums[:, group] = found[:, : len(rows)].transpose(2, 0, 1)
                parts.append(measure(sums, rows))
            return np.concatenate(parts, axis=-1)

        return np.asarray(sum(in_threads(total, self.targets.strips, self.threads)))

    def stencils(self, bandwidth: float, *, squared: bool) -> list[Stencil]:
        """One for each strip of targets."""
        radii = self._radii([bandwidth]).take(self.targets.order, axis=1)
        return [self._stencil(strip, radii[:, strip], squared) for strip in self.targets.strips]

    def _dense_sums(self, values: Floats, bandwidths: Floats) -> Floats:
        sums = np.empty((values.shape[1], len(bandwidths), len(self.locations)))
        for index, bandwidth in enumerate(bandwidths):
            self.progress.check()
            sums[:, index] = (self.weights(bandwidth) @ values).T
        return sums

    def _radii(self, bandwidths: Sequence[float] | Floats) -> Floats:
        if not self.settings.adaptive or np.isinf(bandwidths[0]):
            return np.outer(bandwidths, np.ones(len(self.locations)))
        counts = [int(bandwidth) for bandwidth in bandwidths]
        distances = self._spacing.nearest(counts, self.threads, self.progress)
        return np.maximum(distances * WIDENING, SMALLEST_RADIUS)

    def _stencil(self, strip: slice, radii: Floats, squared: bool = False) -> Stencil:
        tiles, kernel = self.targets.tiles(strip), self.settings.kernel
        return Stencil(self.sources, tiles, radii, kernel, self.progress, squared=squared)

    def _similar(self, bandwidths: Floats) -> Iterator[slice]:
        """Runs of bandwidths that are close enough to share their distances and their rim."""
        widest = 2.5 if self.settings.adaptive else 1.6
        first = 0
        while first < len(bandwidths):
            count = np.count_nonzero(bandwidths[first : first + 8] <= widest * bandwidths[first])
            yield slice(first, first + count)
            first += int(count)


class Weights:
    """The matrix W of weights at one bandwidth, for repeated products. It need not fit in memory.

    Up to ``kept_bytes`` of weights are stored as ``dtype``, and the rest are computed when needed.
    """

    def __init__(
        self,
        neighbourhoods: Neighbourhoods,
        bandwidth: float,
        *,
        squared: bool = False,
        kept_bytes: int = KEPT_BYTES,
        dtype: DTypeLike = np.float64,
    ) -> None:
        self._around = neighbourhoods
        self._matrix: NDArray[Any] | None = None
        self._stencils: list[Stencil] = []
        if np.isinf(bandwidth):
            return
        share = BISQUARE_SHARE if neighbourhoods.settings.kernel == "bisquare" else 1
        if neighbourhoods.pairs <= share * FEW_WEIGHTS:
            matrix = neighbourhoods.weights(bandwidth)
            self._matrix = (matrix * matrix if squared else matrix).astype(dtype, copy=False)
            return
        self._stencils = neighbourhoods.stencils(bandwidth, squared=squared)
        sizes = np.cumsum([stencil.size for stencil in self._stencils]) * np.dtype(dtype).itemsize
        kept = self._stencils[: np.count_nonzero(sizes <= kept_bytes)]
        self._all_kept = len(kept) == len(self._stencils)
        list(in_threads(lambda stencil: stencil.keep(dtype), kept, neighbourhoods.threads))

    def sums(self, values: NDArray[Any]) -> NDArray[Any]:
        """W v, for values (n,) or (n, m)."""
        around = self._around
        if self._matrix is not None:
            return np.asarray(self._matrix @ values)
        if not self._stencils:
            return np.repeat(values.sum(axis=0, keepdims=True), len(around.locations), axis=0)
        summands = Summands(around.sources, values.reshape(len(values), -1))
        # With stored weights, one column's products are too short to be worth Python's lock.
        threads = 1 if self._all_kept and values.size == len(values) else around.threads
        parts = in_threads(lambda part: part.sums(summands)[0], self._stencils, threads)
        sums = np.concatenate(list(parts)).take(around.targets.place, axis=0)
        return sums.reshape(-1, *values.shape[1:])

    def spread(self, values: Floats) -> Floats:
        """Wᵀ v, for values (targets, m): each station's sum over the targets that weigh it."""
        around = self._around
        if self._matrix is not None:
            return np.asarray(self._matrix.T @ values)
        if not self._stencils:
            return np.repeat(values.sum(axis=0, keepdims=True), len(around.stations), axis=0)
        ordered = around.targets.in_leaves(values).reshape(-1, values.shape[1])
        sums = np.zeros((*around.sources.real.shape, values.shape[1]))
        for strip, stencil in zip(around.targets.strips, self._stencils, strict=True):
            stencil.spread(ordered[strip], sums)
        return sums.reshape(-1, values.shape[1])[around.sources.place]
