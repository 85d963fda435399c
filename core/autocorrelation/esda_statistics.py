"""The statistics that esda computes. Their permutations are ours, which take a seed."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse, special

from ..arrays import Floats, Texts
from ..i18n import tr
from ..progress import SILENT, Progress
from .moran import CLUSTERS, NO_NEIGHBOURS, NOT_SIGNIFICANT, LocalMoran, Moran, z_scores
from .permutations import global_p
from .weights import Weights

SPOTS = ("Hot spot", "Cold spot")
"""Stored untranslated, so that scripts can rely on them."""


@dataclass(frozen=True)
class HotSpots:
    z: Floats
    spot: Texts


def hot_spots(local: LocalMoran, weights: Weights) -> HotSpots:
    """Gᵢ* as a z-score (Ord and Getis, 1995); a station weighs as much as its closest neighbour.

    With a station's own value held, Gᵢ* and local Moran's I both rise with its neighbours' values,
    so they have the same permutation p.
    """
    import esda

    own = np.where(weights.islands, 1, weights.matrix.max(axis=1).toarray().ravel())
    star = sparse.diags(1 / (own + ~weights.islands)) @ (weights.matrix + sparse.diags(own))
    positive = local.scores - local.scores.min() + 1
    z = esda.G_Local(positive, _pysal(star), star=None, permutations=0).Zs
    # esda's variance is that of weights of 0 and 1. This is the ratio of the general one to it.
    squares = np.asarray(star.multiply(star).sum(axis=1)).ravel()
    with np.errstate(divide="ignore", invalid="ignore"):
        z = z / np.sqrt((weights.n * squares - 1) / (weights.n - 1))
    z[weights.islands | ~np.isfinite(z)] = np.nan
    spot = np.full(weights.n, NOT_SIGNIFICANT, dtype=object)
    significant = np.isin(local.cluster, CLUSTERS)
    spot[significant & (z > 0) & (local.lag > 0)] = SPOTS[0]
    spot[significant & (z < 0) & (local.lag < 0)] = SPOTS[1]
    spot[weights.islands] = NO_NEIGHBOURS
    return HotSpots(z, spot)


def geary(values: Floats, weights: Weights) -> tuple[float, float, float]:
    """Geary's C, with its z under randomisation and a two-sided p."""
    import esda

    found = esda.Geary(z_scores(values), _pysal(weights.matrix), permutations=0)
    return float(found.C), float(found.z_rand), float(2 * special.ndtr(-abs(found.z_rand)))


def bivariate_moran(
    values: Floats,
    around: Floats,
    weights: Weights,
    *,
    permutations: int = 999,
    seed: int = 1,
    progress: Progress = SILENT,
) -> tuple[float, float]:
    """I of ``values`` against the neighbours' values of ``around``, and p from shuffling those."""
    import esda

    own, other = z_scores(values), z_scores(around, permutations)
    i = float(esda.Moran_BV(own, other, _pysal(weights.matrix), permutations=0).I)
    if not permutations:
        return i, np.nan
    return i, global_p(other, weights, permutations, seed, progress, held=own)


def cross_check(values: Floats, weights: Weights, ours: Moran) -> str:
    """A sentence on how far esda's Moran's I and z are from ours."""
    import esda

    theirs = esda.Moran(values, _pysal(weights.matrix), permutations=0)
    return tr(
        "Computed again with esda {version}, the outcome's Moran's I differs by {i:.1e} and its z "
        "by {z:.1e}.",
        version=esda.__version__,
        i=abs(theirs.I - ours.i),
        z=abs(theirs.z_rand - ours.z),
    )


def _pysal(matrix: sparse.spmatrix) -> Any:
    from libpysal.weights import WSP

    return WSP(sparse.csr_matrix(matrix)).to_W(silence_warnings=True)
