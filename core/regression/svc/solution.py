"""The weights of the columns, given every variance."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import blas

from ...arrays import Floats
from ...progress import Progress
from .surface import Surface
from .variances import inverse_root


@dataclass(frozen=True)
class Equations:
    """What the columns W and the outcome y give, whatever the weights' prior."""

    surface: Surface
    products: Floats
    """[W y]ᵀ D⁻¹ [W y]"""
    solved: Floats
    """D⁻¹ [W y]"""

    @classmethod
    def of(cls, table: Floats, surface: Surface, progress: Progress) -> Equations:
        white = surface.whiten(table, progress)
        products = white.T @ white
        return cls(surface, products, surface.finish_solving(white))


class Solution:
    """The weights' normal posterior. V = D + W diag(prior) Wᵀ is the outcome's covariance."""

    def __init__(self, equations: Equations, prior: Floats) -> None:
        self.prior, self.surface, products = prior, equations.surface, equations.products
        self.solved = equations.solved[:, :-1]
        self.root = inverse_root((products[:-1, :-1] + np.diag(1 / prior)).T)
        """The weights' covariance is rootᵀ root."""
        self.weights = self.root.T @ (self.root @ products[:-1, -1])
        self.alpha = equations.solved @ np.r_[-self.weights, 1]
        """V⁻¹y"""

    def variances(self, rows: Floats) -> Floats:
        """Of each of ``rows`` @ weights."""
        found = np.empty(len(rows))
        for start in range(0, len(rows), 1024):
            part = blas.dtrmm(1.0, self.root, rows[start : start + 1024].T, lower=1)
            found[start : start + 1024] = np.einsum("ij,ij->j", part, part)
        return found

    @cached_property
    def precision(self) -> Floats:
        """The diagonal of V⁻¹. A row's error when it is left out is alpha / precision."""
        return np.asarray(np.maximum(self.surface.precision - self.variances(self.solved), 1e-9))
