"""What GWR and MGWR have in common once their bandwidths are known: both are linear in y."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from ...arrays import Bools, Floats

STATION_SCALE = 1500
"""The most rows for which n × n matrices are formed."""


class Singular(Exception):
    """A term cannot be estimated, with this bandwidth, at the stations marked in ``rows``."""

    def __init__(self, term: int, rows: Bools, bandwidth: float) -> None:
        super().__init__(term)
        self.term, self.rows, self.bandwidth = term, rows, bandwidth


@dataclass(frozen=True)
class Inference:
    variances: Floats
    """(n, p): each coefficient's variance over σ², the squared row norms of Cⱼ."""
    leverage: Floats
    term_enp: Floats
    standard_error_noise: float = 0.0
    """Where estimated, the typical relative error of the worst term's standard errors."""
    hat_trace_noise: float = 0.0
    """Where estimated, the standard error of tr S."""
    converged: bool = True

    @classmethod
    def left_out(cls, n: int, p: int) -> Inference:
        return cls(np.full((n, p), np.nan), np.full(n, np.nan), np.full(p, np.nan))


class Smoother(ABC):
    """The maps Cⱼ from an outcome y to the coefficients βⱼ = Cⱼ y, at fixed bandwidths."""

    x: Floats

    @abstractmethod
    def coefficients(self, outcomes: Floats) -> Floats:
        """Cⱼ Y, (p, n, m), for outcomes (n, m)."""

    def fitted(self, outcomes: Floats) -> Floats:
        """S Y = Σⱼ diag(xⱼ) Cⱼ Y, (n, m), for outcomes (n, m)."""
        return np.asarray(np.einsum("ij,jim->im", self.x, self.coefficients(outcomes)))

    def dense(self) -> Floats:
        """The matrices Cⱼ, (p, n, n), for up to `STATION_SCALE` rows."""
        if len(self.x) > STATION_SCALE:
            raise ValueError(f"Dense maps are formed for at most {STATION_SCALE} rows.")
        return self._dense()

    def hat(self) -> Floats:
        """S, (n, n), for up to `STATION_SCALE` rows."""
        return np.asarray(np.einsum("ij,jik->ik", self.x, self.dense()))

    def _dense(self) -> Floats:
        return self.coefficients(np.eye(len(self.x)))
