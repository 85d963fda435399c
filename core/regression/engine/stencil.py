"""Kernel-weighted sums for one strip of targets at a few similar bandwidths.

Leaves beyond every radius of a tile are skipped. The bisquare is a polynomial inside its radius,
so leaves within every radius enter through their moments. Only the rim needs explicit weights.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy.spatial.distance import cdist

from ...arrays import Floats, Ints
from ...progress import Progress
from ..settings import Kernel
from .kernels import (
    REACH,
    bisquare_weights,
    centre_powers,
    centre_slopes,
    kernel_weights,
    point_powers,
)
from .tiles import Tiles

BLOCK = 100_000
"""Weights computed at a time: enough to outweigh Python's overhead, few enough for the cache."""
LARGE_BLOCK, FEWEST_FOR_THREADS = 400_000, 5000
"""Threads wait for Python's lock between blocks. On fewer rows, that costs more than they gain."""
FARTHEST_CENTRE = 8.0
"""Moments lose digits as (distance from the origin / radius)⁴; at this ratio 11 are left."""
WIDEST_TILE = 30.0
"""In radii. Beyond it, squared distances from a matrix product would lose over three digits."""
FEWEST_FOR_MOMENTS = 500


class Sources(Tiles):
    """The stations whose values are summed."""

    def __init__(self, points: Floats, progress: Progress) -> None:
        super().__init__(points, progress)
        self.origin = np.median(points, axis=0)

    @cached_property
    def powers(self) -> Floats:
        """(leaves, 10 or 15, leaf)."""
        powers = point_powers(self.points - self.origin)
        return powers.reshape(len(self.leaves), self.leaf, -1).transpose(0, 2, 1).copy()


class Summands:
    """Columns (n, m) to be summed, arranged in the sources' leaves."""

    def __init__(self, sources: Sources, values: NDArray[Any]) -> None:
        self._sources = sources
        self.leaves = sources.in_leaves(values)

    @cached_property
    def moments(self) -> Floats:
        """(leaves, powers × m), always in double precision."""
        return np.asarray(self._sources.powers @ self.leaves).reshape(len(self.leaves), -1)


class Stencil:
    """Which leaves matter to tiles (T, t, 2) of targets with radii (B, T t), and how."""

    def __init__(
        self,
        sources: Sources,
        tiles: Floats,
        radii: Floats,
        kernel: Kernel,
        progress: Progress,
        *,
        squared: bool = False,
    ) -> None:
        self._sources, self._tiles, self._kernel = sources, tiles, kernel
        self._squared, self._progress = squared, progress
        progress.check()
        self._radii = radii.reshape(len(radii), *tiles.shape[:2])
        least, most = np.zeros(tiles.shape[:2]), self._radii.max(axis=0) * REACH[kernel]
        if kernel == "bisquare" and not squared and sources.n >= FEWEST_FOR_MOMENTS:
            least = self._radii.min(axis=0)
            least[np.linalg.norm(tiles - sources.origin, axis=2) > FARTHEST_CENTRE * least] = 0
        self._inner, self._rim = sources.between(tiles, least, most)
        self._powers: Floats | None = None
        if self._inner.any():
            powers = centre_powers(tiles.reshape(radii.shape[1], -1) - sources.origin, radii)
            self._powers = powers.reshape(*self._radii.shape, -1)
        self._kept: list[tuple[int, Ints, NDArray[Any]]] | None = None

    @property
    def size(self) -> int:
        """How many explicit weights there are."""
        return int(self._rim.sum()) * self._sources.leaf * self._radii[:, 0].size

    def keep(self, dtype: DTypeLike) -> None:
        """Store the explicit weights, for sums that are taken many times."""
        self._kept = [(tile, rim, w.astype(dtype, copy=False)) for tile, rim, w in self._blocks()]

    def sums(self, values: Summands) -> NDArray[Any]:
        """Σₖ wᵢₖ vₖ, (B, T t, m)."""
        count, tiles, size = self._radii.shape
        columns, dtype = values.leaves.shape[2], values.leaves.dtype
        sums = np.zeros((count, tiles, size, columns), dtype)
        if self._powers is not None:
            used = np.flatnonzero(self._inner.any(axis=0))
            moments = self._inner[:, used] @ values.moments.take(used, axis=0)
            sums[:] = self._powers @ moments.reshape(tiles, -1, columns)
        for tile, rim, weights in self._blocks():
            near = values.leaves.take(rim, axis=0).reshape(-1, columns)
            sums[:, tile] += (weights.astype(dtype, copy=False) @ near).reshape(count, size, -1)
        return sums.reshape(count, -1, columns)

    def spread(self, values: Floats, into: Floats) -> None:
        """Add Σᵢ wᵢₖ vᵢ to ``into`` (leaves, leaf, m), for values (T t, m) and one bandwidth."""
        values = values.reshape(*self._tiles.shape[:2], -1)
        if self._powers is not None:
            moments = (self._powers[0].transpose(0, 2, 1) @ values).reshape(len(values), -1)
            by_leaf = (self._inner.T @ moments).reshape(len(into), -1, values.shape[2])
            into += self._sources.powers.transpose(0, 2, 1) @ by_leaf
        for tile, rim, weights in self._blocks():
            into[rim] += (weights.T @ values[tile]).reshape(len(rim), self._sources.leaf, -1)

    def _blocks(self) -> Iterator[tuple[int, Ints, NDArray[Any]]]:
        """A tile, some leaves of its rim, and their weights (B t, points)."""
        self._progress.check()
        if self._kept is not None:
            yield from self._kept
            return
        sources, count = self._sources, len(self._radii)
        block = LARGE_BLOCK if sources.n >= FEWEST_FOR_THREADS else BLOCK
        most = max(block // (self._radii[:, 0].size * sources.leaf), 4)
        offsets = self._tiles - self._tiles[:, :1]
        slopes = centre_slopes(
            offsets.reshape(-1, offsets.shape[2]), self._radii.reshape(count, -1)
        )
        slopes = slopes.reshape(*self._radii.shape, -1)
        is_compact = np.abs(offsets).max(axis=(1, 2)) <= WIDEST_TILE * self._radii.min(axis=(0, 2))
        for index, tile in enumerate(self._tiles):
            self._progress.check()
            whole = self._rim[index].nonzero()[0]
            for first in range(0, len(whole), most):
                rim = whole[first : first + most]
                points = sources.leaves.take(rim, axis=0).reshape(-1, tile.shape[1])
                if self._kernel == "bisquare" and is_compact[index]:
                    own = slopes[:, index].reshape(-1, slopes.shape[-1])
                    weights = bisquare_weights(own, points - tile[0])
                else:
                    distances = cdist(tile, points, "sqeuclidean")
                    weights = kernel_weights(self._kernel, distances, self._radii[:, index])
                if self._squared:
                    weights *= weights
                yield index, rim, weights.reshape(-1, len(points))
