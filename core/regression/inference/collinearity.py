"""Variables that move together around a station, although they do not across the city.

The measures are Wheeler's (2007), with ``mgwr``'s conventions.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations, combinations_with_replacement

import numpy as np
from scipy.spatial.distance import cdist

from ...arrays import Bools, Column, Floats, Ints
from ...i18n import listing, tr
from ...progress import SILENT, Progress
from ..design import Design
from ..engine.kernels import kernel_weights
from ..engine.local_systems import symmetric
from ..engine.neighbourhoods import Neighbourhoods
from ..engine.threads import one_blas_thread
from ..ols import DEPENDENT_VIF, standard_terms
from ..results import LocalFit

HIGH_CONDITION = 30
HIGH_PROPORTION = 0.5
HIGH_VIF = 10
SINGULAR_CONDITION = 1e7
"""Rounding decides any higher condition number, so this one is given instead."""
_CELLS = 200_000


@dataclass(frozen=True, kw_only=True)
class Collinearity:
    design: Design
    condition: Floats
    """(n,) the largest singular value of the weighted terms over the smallest."""
    proportions: Floats
    """(n, p) the share of each coefficient's variance that is due to the smallest."""
    vif: Floats
    """(n, p − 1) for each variable at its own bandwidth, and at most `DEPENDENT_VIF`."""

    @property
    def at_fault(self) -> Bools:
        """(n, p): a high VIF, or a high proportion where the condition number is high."""
        fault = (self.condition > HIGH_CONDITION)[:, None] & (self.proportions > HIGH_PROPORTION)
        fault[:, 1:] |= self.vif > HIGH_VIF
        return fault

    @property
    def affected(self) -> Bools:
        return np.asarray((self.condition > HIGH_CONDITION) | self.at_fault.any(axis=1))

    @property
    def sentence(self) -> str:
        """The finding, for the log and the report: a warning if any station is `affected`."""
        limits = {"condition": HIGH_CONDITION, "vif": HIGH_VIF}
        if not self.affected.any():
            return tr(
                "Local collinearity is low: no station has a condition number over {condition} or "
                "a local VIF over {vif}.",
                **limits,
            )
        counts = self.at_fault.sum(axis=0)
        return tr(
            "At {count} of {total} stations the condition number is over {condition} or a local "
            "VIF is over {vif}, so coefficients there are unstable. The terms at fault, with "
            "their numbers of stations: {terms}.",
            count=self.affected.sum(),
            total=self.design.n,
            terms=listing(
                f"{self.design.terms[j]} ({counts[j]})"
                for j in np.argsort(-counts, kind="stable")
                if counts[j]
            )
            or "–",
            **limits,
        )

    def fault_column(self) -> Column:
        """On all the input's rows: the terms at fault, joined by semicolons."""
        terms, names = np.array(self.design.terms), np.full(len(self.design.used), None)
        names[self.design.used] = [";".join(terms[row]) or None for row in self.at_fault]
        return Column("collinear", names)

    def columns(self) -> list[Column]:
        """On the fitted rows."""
        terms = self.design.terms
        return [
            Column("local_cn", self.condition),
            *(Column(f"vif_{name}", self.vif[:, j]) for j, name in enumerate(terms[1:])),
            *(Column(f"vdp_{name}", self.proportions[:, j]) for j, name in enumerate(terms)),
        ]


@one_blas_thread()
def local_collinearity(fit: LocalFit, *, progress: Progress = SILENT) -> Collinearity:
    """At each station, multiply every column by its term's weights and scale it to length 1.

    The squared singular values of that matrix are the eigenvalues of Σₖ wᵢₖʲ wᵢₖˡ xₖⱼ xₖₗ.
    """
    design, bandwidths = fit.design, np.array([each.value for each in fit.bandwidths])
    around = Neighbourhoods(design.coordinates, fit.settings, progress=progress)
    gram = _weighted_gram(around, design.x, bandwidths, progress.part(0, 0.6))
    condition, proportions = np.empty(design.n), np.empty(design.x.shape)
    for rows, _ in progress.part(0.6, 0.8).over(_blocks(design.n, gram[0].size)):
        values, axes = np.linalg.eigh(_unit_diagonal(gram[rows]))
        values = np.maximum(values, values[:, -1:] / SINGULAR_CONDITION**2)
        variances = axes**2 / values[:, None]
        condition[rows] = np.sqrt(values[:, -1] / values[:, 0])
        proportions[rows] = variances[:, :, 0] / variances.sum(axis=2)
    vif = _local_vif(around, standard_terms(design)[0], bandwidths[1:], progress.part(0.8, 1))
    return Collinearity(design=design, condition=condition, proportions=proportions, vif=vif)


def _weighted_gram(
    around: Neighbourhoods, x: Floats, bandwidths: Floats, progress: Progress
) -> Floats:
    n, p = x.shape
    gram, distinct = np.empty((n, p, p)), np.unique(bandwidths).tolist()

    def terms(narrow: float, wide: float) -> tuple[Ints, ...]:
        pairs = np.outer(bandwidths == narrow, bandwidths == wide)
        return np.nonzero(np.triu(pairs) if narrow == wide else pairs)

    for narrow, wide in combinations_with_replacement(distinct, 2):
        if wide in (narrow, np.inf):
            j, k = terms(narrow, wide)
            sums = around.sums(x[:, j] * x[:, k], narrow, squared=narrow == wide)
            gram[:, j, k] = gram[:, k, j] = sums
    radii = {bandwidth: around.radii(bandwidth) for bandwidth in distinct if bandwidth < np.inf}
    crossed = {pair: terms(*pair) for pair in combinations(radii, 2)}
    products = {pair: x[:, j] * x[:, k] for pair, (j, k) in crossed.items()}
    # The product of two different kernels is no kernel, so these sums need explicit weights.
    for rows, _ in progress.over(_blocks(n, n) if crossed else []):
        squares = cdist(around.stations[rows], around.stations, "sqeuclidean")
        weights = {
            b: kernel_weights(around.settings.kernel, squares, radii[b][rows]) for b in radii
        }
        for (narrow, wide), (j, k) in crossed.items():
            sums = (weights[narrow] * weights[wide]) @ products[narrow, wide]
            gram[rows, j, k] = gram[rows, k, j] = sums
    return gram


def _local_vif(around: Neighbourhoods, z: Floats, bandwidths: Floats, progress: Progress) -> Floats:
    """The diagonal of the inverse of the weighted correlation matrix."""
    n, p = z.shape
    first, second = np.triu_indices(p)
    vif = np.empty((n, p - 1))
    for bandwidth, part in progress.over(np.unique(bandwidths).tolist()):
        sums, own = around.sums(z[:, first] * z[:, second], bandwidth), bandwidths == bandwidth
        for rows, _ in part.over(_blocks(n, p * p)):
            moments = symmetric(sums[rows] / sums[rows, :1], p)
            covariance = moments[:, 1:, 1:] - moments[:, 1:, :1] * moments[:, :1, 1:]
            # A variable that is constant nearby cannot be told from the intercept.
            flat = np.einsum("ijj->ij", covariance) <= 1e-10 * np.einsum("ijj->ij", moments)[:, 1:]
            covariance[flat[:, :, None] | flat[:, None]] = 0
            inverse = np.linalg.inv(_unit_diagonal(covariance) + 1e-12 * np.eye(p - 1))
            vif[rows, own] = np.abs(np.einsum("ijj->ij", inverse))[:, own]
    return np.minimum(vif, DEPENDENT_VIF)


def _unit_diagonal(matrices: Floats) -> Floats:
    lengths = np.sqrt(np.maximum(np.einsum("ijj->ij", matrices), 1e-300))
    return np.asarray(matrices / lengths[:, :, None] / lengths[:, None])


def _blocks(rows: int, width: int) -> list[slice]:
    height = max(_CELLS // width, 8)
    return [slice(first, first + height) for first in range(0, rows, height)]
