"""The kernel, its ranges, and smooth surfaces over the stations."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import linalg
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist, pdist, squareform

from ...arrays import Floats, Ints
from ...space.places import components

CITY_GAP = 20_000.0
"""Metres, at the least, with no station."""
RUN = 16
"""The most rows in a leaf of `tree_order`."""


def matern(distances: Floats, reach: float) -> Floats:
    """(1 + u) e⁻ᵘ with u = √3 d / reach: Matérn's correlation of smoothness 3/2."""
    # The floor keeps products clear of subnormal numbers, which are a hundred times slower.
    u = np.maximum(distances * (-(3**0.5) / reach), -50)
    correlation: Floats = np.exp(u)
    correlation *= np.subtract(1, u, out=u)
    return correlation


def tree_order(places: Floats, rows: Ints) -> Ints:
    """``rows`` halved again and again across the longer side, so that runs of them are compact."""
    if len(rows) <= RUN:
        return rows
    own = places[rows]
    rows = rows[np.argsort(own[:, np.ptp(own, axis=0).argmax()], kind="stable")]
    half = -(-len(rows) // (2 * RUN)) * RUN
    return np.concatenate([tree_order(places, rows[:half]), tree_order(places, rows[half:])])


@dataclass(frozen=True)
class Layout:
    """What the model takes from the positions alone."""

    tree: cKDTree
    near: float
    """About one and a half station spacings, in metres."""
    far: float
    """The median distance between stations of one city."""
    sparseness: Floats
    """(n,) the logarithm of the distance to the eighth neighbour."""
    knots: Floats
    """Stations, each the farthest from those before it."""

    @property
    def district(self) -> float:
        return float(np.sqrt(self.near * self.far))

    @classmethod
    def of(cls, places: Floats) -> Layout:
        n, tree = len(places), cKDTree(places)
        apart = squareform(pdist(places[:: -(-n // 200)]))
        city = _cities(apart)
        apart = apart[np.triu(city[:, None] == city, 1)]
        far = float(np.median(apart[apart > 1])) if (apart > 1).any() else 1.0
        gaps = tree.query(places, min(9, n))[0]
        # The third neighbour, unlike the first, is not a second platform of the same station.
        spacing = gaps[:, min(3, n - 1)]
        near = 0.8 * float(np.median(spacing)) if np.median(spacing) > far / 1000 else far / 20
        near = min(near, far / 4)
        cities = max(int((np.bincount(city) >= 5).sum()), 1)
        knots = _spread_out(places[:: -(-n // 2000)], min(64 * cities + n // 12, 256))
        return cls(tree, near, far, np.log(gaps[:, -1] + near / 10), knots)


def _cities(apart: Floats) -> Ints:
    """A number for each place, the same for those that no wide gap parts."""
    spacing = np.median(np.where(apart > 1, apart, np.inf).min(axis=1))
    return components(np.argwhere(np.triu(apart <= max(CITY_GAP, 20 * spacing))), len(apart))


def _spread_out(places: Floats, count: int) -> Floats:
    chosen: list[int] = []
    gaps = np.full(len(places), np.inf)
    next_one = int(((places - places.mean(axis=0)) ** 2).sum(axis=1).argmin())
    axes = np.ascontiguousarray(places.T)
    while len(chosen) < count and gaps[next_one] > 1:
        chosen.append(next_one)
        offsets = axes - axes[:, next_one, None]
        np.minimum(gaps, np.einsum("ij,ij->j", offsets, offsets), out=gaps)
        next_one = int(gaps.argmax())
    return places[chosen]


@dataclass(frozen=True)
class Surfaces:
    """Smooth functions of a point: sums of kernels at knots, less their means over the stations."""

    knots: Floats
    reach: float
    weights: Floats
    """(knots, surfaces)"""
    means: Floats

    def at(self, points: Floats) -> Floats:
        return matern(cdist(points, self.knots), self.reach) @ self.weights - self.means

    def combined(self, weights: Floats) -> Surfaces:
        return Surfaces(self.knots, self.reach, self.weights @ weights, self.means @ weights)


def principal_surfaces(
    points: Floats, knots: Floats, reach: float, most: int
) -> tuple[Surfaces, Floats, Floats]:
    """The centred kernel's leading eigenvectors over ``points``, by Nyström's method.

    Gives the surfaces, which are uncorrelated and have variance 1; their share of the process's
    variance, falling; and the centred kernels (n, knots) that ``weights`` turns into their values.
    """
    kernels = matern(cdist(points, knots), reach)
    means = kernels.mean(axis=0)
    kernels -= means
    among = matern(cdist(knots, knots), reach) + 1e-7 * np.eye(len(knots))
    shares, axes = linalg.eigh(kernels.T @ kernels / len(points), among, check_finite=False)
    keep = np.flatnonzero(shares > 1e-7)[::-1][:most]
    weights = axes[:, keep] / np.sqrt(shares[keep])
    return Surfaces(knots, reach, weights, means @ weights), shares[keep], kernels


@dataclass(frozen=True)
class Districts:
    """Each variable as a smooth surface plus what is a station's own."""

    surfaces: Surfaces
    own: Floats
    """(variables,) the variance of the own part, over that of the surface."""
    location_share: Floats

    @classmethod
    def of(cls, z: Floats, places: Floats, layout: Layout) -> tuple[Districts, Floats]:
        """Also the surfaces' values R (R + λI)⁻¹ z at the stations.

        λ is the likeliest among those whose smoother has a trace of at most n/3.
        """
        n = len(z)
        surfaces, shares, kernels = principal_surfaces(places, layout.knots, layout.district, n)
        scores = surfaces.weights.T @ (kernels.T @ z) / n
        ratios = np.geomspace(0.01, 1000, 41)
        kept = n * shares / (n * shares + ratios[:, None])
        misfit = n * np.log(np.maximum(1 - kept @ scores**2, 1e-12))
        misfit -= np.log1p(-kept).sum(axis=1, keepdims=True)
        misfit[:-1][kept.sum(axis=1)[:-1] > n / 3] = np.inf
        best = misfit.argmin(axis=0)
        kept = kept[best].T
        lost = 2 * kept - kept**2
        rest = (1 - (lost * scores**2).sum(axis=0)) / (1 - lost.sum(axis=0) / n)
        surfaces = surfaces.combined(kept * scores)
        return cls(surfaces, ratios[best], np.clip(1 - rest, 0, 1)), kernels @ surfaces.weights

    def at(self, z: Floats, places: Floats, layout: Layout) -> Floats:
        """Away from the stations, a row's own value is the best guide to its district's."""
        known = self.surfaces.at(places)
        unknown = 1 - matern(layout.tree.query(places)[0], layout.district)[:, None] ** 2
        return np.asarray(known + unknown / (unknown + self.own) * (z - known))
