"""Points in k-d order: small leaves, four leaves to a tile, and a few tiles to a strip."""

from __future__ import annotations

from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from ...arrays import Bools, Floats, Ints
from ...progress import SILENT, Progress

TILE = 32
LEAVES_PER_TILE = 4
TILES_PER_STRIP = 16


def kd_order(points: Floats, leaf: int, tile: int, progress: Progress = SILENT) -> Ints:
    """An order in which each run of ``leaf`` points, and of ``tile`` points, is compact."""
    order = np.arange(len(points))
    axes = np.ascontiguousarray(points.T)
    pending = [order]
    while pending:
        part = pending.pop()
        if len(part) <= leaf:
            continue
        if len(part) > 1000:
            progress.check()
        along = axes.take(part, axis=1)
        widest = (along.max(axis=1) - along.min(axis=1)).argmax()
        part[:] = part[along[widest].argsort(kind="stable")]
        unit = tile if len(part) > tile else leaf
        half = unit * (ceil(len(part) / unit) // 2)
        pending += [part[:half], part[half:]]
    return order


class Tiles:
    """Points padded with copies of the last one, so that every leaf and tile is full."""

    def __init__(self, points: Floats, progress: Progress) -> None:
        self.n = len(points)
        count = ceil(self.n / TILE)
        self.leaf = ceil(self.n / (count * LEAVES_PER_TILE))
        self.tile = self.leaf * LEAVES_PER_TILE
        size = count * self.tile
        order = kd_order(points, self.leaf, self.tile, progress)
        self.order = order[np.minimum(np.arange(size), self.n - 1)]
        """The input row at each place."""
        self.place = np.argsort(order)
        """The place of each input row."""
        self.points = points[self.order]
        step = self.tile * TILES_PER_STRIP
        self.strips = [slice(first, min(first + step, size)) for first in range(0, size, step)]
        self.leaves = self.points.reshape(-1, self.leaf, points.shape[1])
        self.real = (np.arange(size) < self.n).reshape(-1, self.leaf)
        self.centres, offsets = enclose(self.leaves)
        self.spans = offsets.max(axis=1)

    def tiles(self, strip: slice) -> Floats:
        """The points of a strip, (T, t, 2)."""
        return self.points[strip].reshape(-1, self.tile, self.points.shape[1])

    def in_leaves(self, values: NDArray[Any]) -> NDArray[Any]:
        """Values (n, m) in input order as (leaves, leaf, m), with zeros for padding."""
        ordered = values.take(self.order, axis=0)
        ordered[self.n :] = 0
        return ordered.reshape(-1, self.leaf, values.shape[1])

    def between(self, tiles: Floats, least: Floats, most: Floats) -> tuple[Bools, Bools]:
        """Sort these leaves against tiles (T, t, 2) whose members have two radii each, (T, t).

        Returns two masks (T, leaves): the inner leaves, which are wholly within ``least`` of every
        member, and the rim, which is the others that may be within ``most`` of any member.
        """
        centres, offsets = enclose(tiles)
        apart = cdist(centres, self.centres)
        inner = apart + self.spans < (least - offsets).min(axis=1, keepdims=True)
        rim = (apart - self.spans <= (most + offsets).max(axis=1, keepdims=True)) & ~inner
        unsure = np.flatnonzero(rim.any(axis=0))
        discs = self.centres[unsure] - centres[0], self.spans[unsure]
        rim[:, unsure] &= _clearances(tiles - centres[0], most, *discs, -1).min(axis=1) <= 0
        if least.max() > 0:
            outside = _clearances(tiles - centres[0], -least, *discs, 1).max(axis=1) >= 0
            inner[:, unsure] |= ~outside & (least.min(axis=1, keepdims=True) > discs[1])
        return inner, rim & ~inner


def _clearances(tiles: Floats, radii: Floats, centres: Floats, spans: Floats, lean: int) -> Floats:
    """distance² − (radius + span)², (T, t, leaves), as one product, erring towards ``lean``."""
    points, radii, slack = tiles.reshape(radii.size, -1).T, radii.ravel(), lean * 1e-13
    own, other = (
        (1 + slack) * (places**2).sum(axis=0) - (1 - slack) * sizes**2
        for places, sizes in ((points, radii), (centres.T, spans))
    )
    left = np.vstack([points, radii, own, np.ones(len(own))])
    right = np.vstack([-2 * centres.T, -2 * spans, np.ones(len(other)), other])
    return np.asarray(left.T @ right).reshape(*tiles.shape[:2], len(spans))


def enclose(groups: Floats) -> tuple[Floats, Floats]:
    """The centre of each group of points (G, size, 2), and its members' distances from it."""
    centres = groups.mean(axis=1)
    offsets = groups - centres[:, None]
    return centres, np.sqrt(np.einsum("gpd,gpd->gp", offsets, offsets))
