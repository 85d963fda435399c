"""GWR at one bandwidth, as a linear map from outcomes to coefficients."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from ...arrays import Bools, Floats
from .local_systems import conditioned, eliminate, products, symmetric
from .neighbourhoods import Neighbourhoods, Weights
from .smoother import Singular, Smoother

CELLS_AT_ONCE = 4_000_000
CANCELLED = 1e-8
"""A variance below this share of its terms' size has lost half its digits, and is found again."""


class GwrSmoother(Smoother):
    """βᵢ = (XᵀWᵢX)⁻¹XᵀWᵢ y, for the ``local`` columns of x.

    With global columns X_g, the local fit S is made to y − X_g a, where a = G y is the regression
    of (I − S) y on R = (I − S) X_g (Fotheringham, Brunsdon and Charlton 2002, section 3.3).
    Raises `Singular` if some station's system is.
    """

    def __init__(self, around: Neighbourhoods, x: Floats, local: Bools, bandwidth: float) -> None:
        self.x, self._around, self._local, self._bandwidth = x, around, local, bandwidth
        self._z, self._back = conditioned(x[:, local], has_intercept=bool(local[0]))
        self._weights = Weights(around, bandwidth)
        self._inverses = self._invert()
        self._own = np.einsum("ijk,ik->ij", self._inverses, self._z)
        """Row i of S is this times ZᵀWᵢ."""
        self._global_map = np.empty((0, len(x)))
        if not local.all():
            self._fit_global_terms()

    def coefficients(self, outcomes: Floats) -> Floats:
        result = np.empty((self.x.shape[1], *outcomes.shape))
        result[self._local] = self._local_coefficients(outcomes)
        if not self._local.all():
            held = self._global_map @ outcomes
            result[self._local] -= self._leaks @ held
            result[~self._local] = held[:, None]
        return result

    @cached_property
    def leverage(self) -> Floats:
        leverage: Floats = np.einsum("ij,ij->i", self._own, self._z)
        if not self._local.all():
            leverage += np.einsum("iq,qi->i", self._unexplained, self._global_map)
        return leverage

    def hat(self) -> Floats:
        if not self._local.all():
            return super().hat()
        return np.asarray(self._around.weights(self._bandwidth) * (self._own @ self._z.T))

    def variances(self) -> Floats:
        """The variance of βᵢ over σ² is the diagonal of (XᵀWᵢX)⁻¹ XᵀWᵢ²X (XᵀWᵢX)⁻¹."""
        z, local, held = self._z, self._local, self._global_map
        first, second = np.triu_indices(z.shape[1])
        squares = self._around.sums(z[:, first] * z[:, second], self._bandwidth, squared=True)
        variances = np.empty(self.x.shape)
        for rows in self._row_blocks():
            variances[rows, local] = self._sandwich(rows, symmetric(squares[rows], z.shape[1]))
        if not local.all():
            covariance = held @ held.T
            shared = self._leaks @ covariance - 2 * self._local_coefficients(held.T)
            variances[:, local] += np.einsum("jiq,jiq->ij", shared, self._leaks)
            variances[:, ~local] = covariance.diagonal()
        return variances

    def _sandwich(self, rows: slice, filling: Floats) -> Floats:
        """Where an effect rests on stations of tiny weight, rounding drops them from XᵀWᵢ²X."""
        solved = self._back @ self._inverses[rows]
        variances = np.einsum("ijk,ijk->ij", solved @ filling, solved)
        sizes = np.einsum("ijk,ikk->ij", solved**2, filling)
        for row in np.flatnonzero((variances < CANCELLED * sizes).any(axis=1)):
            self._around.progress.check()
            weights = self._around.weights(self._bandwidth, np.array([rows.start + row]))
            variances[row] = ((solved[row] @ self._z.T * weights) ** 2).sum(axis=1)
        return np.asarray(variances)

    def _invert(self) -> Floats:
        z, terms = self._z, self._z.shape[1]
        sums = self._weights.sums(np.column_stack([products(z, np.zeros(len(z))), np.ones(len(z))]))
        ends = np.cumsum(range(terms + 1, 1, -1))
        upper = np.delete(np.arange(ends[-1]), ends - 1)
        inverses = np.empty((len(z), terms, terms))
        singular = np.empty((terms, len(z)), dtype=bool)
        for rows in self._row_blocks():
            singular[:, rows] = eliminate(sums[rows, :-1].T.copy(), sums[rows, -1], z[rows])[2]
            if not singular[:, rows].any():
                inverses[rows] = np.linalg.inv(symmetric(sums[rows][:, upper], terms))
        for term in np.flatnonzero(singular.any(axis=1))[:1]:
            raise Singular(int(np.flatnonzero(self._local)[term]), singular[term], self._bandwidth)
        return inverses

    def _fit_global_terms(self) -> None:
        z, held = self._z, self.x[:, ~self._local]
        # A local intercept takes up a column's mean exactly, and no digits need be lost to it.
        centre = held.mean(axis=0) * self._local[0]
        held = held - centre
        self._leaks = self._local_coefficients(held)
        """(local terms, n, global terms): how the local fit takes up each global column."""
        self._unexplained = held - np.einsum("ij,jiq->iq", self.x[:, self._local], self._leaks)
        self._leaks[0] += centre
        basis, triangle = np.linalg.qr(self._unexplained)
        lost = np.abs(triangle.diagonal()) <= 1e-7 * np.linalg.norm(held, axis=0)
        for term in np.flatnonzero(~self._local)[lost][:1]:
            raise Singular(int(term), np.ones(len(z), dtype=bool), self._bandwidth)
        spread = self._weights.spread((self._own[:, :, None] * basis[:, None]).reshape(len(z), -1))
        smoothed = np.einsum("ij,ijq->iq", z, spread.reshape(*z.shape, -1))
        self._global_map = np.linalg.solve(triangle, (basis - smoothed).T)

    def _local_coefficients(self, outcomes: Floats) -> Floats:
        z = self._z
        result = np.empty((z.shape[1], *outcomes.shape))
        step = max(CELLS_AT_ONCE // z.size, 1)
        for first in range(0, outcomes.shape[1], step):
            self._around.progress.check()
            values = z[:, :, None] * outcomes[:, None, first : first + step]
            sums = self._weights.sums(values.reshape(len(z), -1)).reshape(values.shape)
            solved = (self._inverses @ sums).transpose(1, 0, 2)
            result[:, :, first : first + step] = np.tensordot(self._back, solved, 1)
        return result

    def _row_blocks(self) -> Iterator[slice]:
        step = CELLS_AT_ONCE // (4 * self._z.shape[1] ** 2)
        for first in range(0, len(self._z), step):
            self._around.progress.check()
            yield slice(first, first + step)
