"""The short-range surface and the noise, whose covariance is D.

Up to `MOST_EXACT_ROWS` it is factorised whole. Beyond, each block of neighbouring rows is
conditioned on the nearest earlier rows alone (Vecchia, 1988; Stein, Chi and Welty, 2004), so time
and memory grow in step with the rows.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from ...arrays import Floats, Ints
from ...progress import Progress
from .space import Layout, matern
from .variances import inverse_root

MOST_EXACT_ROWS = 500
BLOCK = 64
GIVEN = 48
"""How many earlier rows a block is conditioned on."""


@dataclass(frozen=True)
class Block:
    own: slice
    around: Ints
    """The rows next to it, the nearest first."""

    @cached_property
    def rows(self) -> Ints:
        """Those that it is conditioned on, and then its own."""
        return np.asarray(np.r_[self.around[self.around < self.own.start][:GIVEN], self.own])


def blocks_of(layout: Layout) -> list[Block]:
    """Of rows that are in `tree_order`."""
    n = layout.tree.n
    if n <= MOST_EXACT_ROWS:
        return [Block(slice(0, n), np.zeros(0, dtype=np.int64))]
    blocks = []
    for start in range(0, n, BLOCK):
        own = slice(start, min(start + BLOCK, n))
        places = layout.tree.data[own]
        rows = layout.tree.query(places.mean(axis=0), min(5 * BLOCK, n))[1]
        rows = rows[(rows < own.start) | (rows >= own.stop)]
        gaps = cdist(places, layout.tree.data[rows], "sqeuclidean").min(axis=0)
        blocks.append(Block(own, rows[np.argsort(gaps, kind="stable")[: 3 * BLOCK]]))
    return blocks


@dataclass(frozen=True)
class Surface:
    layout: Layout
    blocks: list[Block]
    variances: Floats
    """At the near and the district range."""
    noise: Floats

    def between(self, these: Floats, those: Floats) -> Floats:
        distances = cdist(these, those)
        near, district = (matern(distances, r) for r in (self.layout.near, self.layout.district))
        return np.asarray(self.variances[0] * near + self.variances[1] * district)

    def _root(self, rows: Ints) -> Floats:
        places = self.layout.tree.data[rows]
        covariance = self.between(places, places)
        covariance.flat[:: len(rows) + 1] += self.noise[rows]
        return inverse_root(covariance.T)

    @cached_property
    def _factors(self) -> list[Floats]:
        """Each block's rows of B, where BᵀB = D⁻¹."""
        return [self._root(b.rows)[b.own.start - b.own.stop :].copy() for b in self.blocks]

    def whiten(self, values: Floats, progress: Progress) -> Floats:
        """B values, for (n, m)."""
        white = np.empty(values.shape)
        for block, factor in zip(self.blocks, self._factors, strict=True):
            progress.check()
            np.matmul(factor, values[block.rows], out=white[block.own])
        return white

    def finish_solving(self, white: Floats) -> Floats:
        """Bᵀ white, in its place: D⁻¹ times the values that were whitened."""
        for block, factor in zip(self.blocks, self._factors, strict=True):
            spread = factor.T @ white[block.own]
            given = len(spread) - len(factor)
            white[block.own] = spread[given:]
            white[block.rows[:given]] += spread[:given]
        return white

    @cached_property
    def precision(self) -> Floats:
        """The diagonal of D⁻¹."""
        diagonal = np.zeros(len(self.noise))
        for block, factor in zip(self.blocks, self._factors, strict=True):
            diagonal[block.rows] += np.einsum("ij,ij->j", factor, factor)
        return diagonal

    def neighbourhoods(self, places: Floats) -> Iterator[tuple[Ints, Ints, Floats]]:
        """Groups of ``places``, each with the rows to krige it from and L⁻¹ of their D."""
        if len(self.blocks) == 1 or not len(places):
            yield np.arange(len(places)), self.blocks[0].rows, self._factors[0]
            return
        owner = self.layout.tree.query(places)[1] // BLOCK
        order = np.argsort(owner, kind="stable")
        for group in np.split(order, np.flatnonzero(np.diff(owner[order])) + 1):
            block = self.blocks[owner[group[0]]]
            rows = np.r_[block.around, block.own]
            yield group, rows, self._root(rows)
