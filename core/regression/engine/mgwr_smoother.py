"""MGWR at given bandwidths, as a linear map from outcomes to coefficients."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...arrays import Floats
from ...progress import Progress
from .backfitting import Term, backfit, outcomes_at_once
from .direct import coefficient_maps
from .local_systems import conditioned
from .neighbourhoods import Neighbourhoods
from .probes import probed_inference
from .smoother import STATION_SCALE, Inference, Smoother

TOLERANCE = 1e-11


class MgwrSmoother(Smoother):
    """The solution of βⱼ = Aⱼ (y − Σₗ≠ⱼ xₗ βₗ) (Fotheringham, Yang and Kang 2017).

    Raises `Singular` if a column is zero throughout some station's kernel.
    """

    def __init__(
        self,
        around: Neighbourhoods,
        x: Floats,
        bandwidths: Sequence[float],
        tolerance: float = TOLERANCE,
    ) -> None:
        self.x, self._around, self._bandwidths, self._tolerance = x, around, bandwidths, tolerance
        # Centring would change the model, so the columns are only scaled.
        self._z, back = conditioned(x, has_intercept=False)
        self._back = back.diagonal()
        self._terms = [Term(around, self._z, j, width) for j, width in enumerate(bandwidths)]
        self._maps: Floats | None = None
        self.converged = True
        """Whether every solution so far has converged."""

    def coefficients(self, outcomes: Floats) -> Floats:
        if self._maps is None and outcomes.shape[1] * 10 > len(self.x) <= STATION_SCALE:
            self._dense()
        if self._maps is not None:
            return self._maps @ outcomes
        return self._iterate(outcomes)

    def inference(self, progress: Progress) -> Inference:
        """Exact at station scale (Yu et al. 2020), and estimated from probes above it."""
        if len(self.x) > STATION_SCALE:
            self._terms = []  # frees their weights for the probes' own
            found = probed_inference(self._around, self._z, self._bandwidths, progress)
            return replace(found, variances=found.variances * self._back**2)
        maps = self._dense()
        shares = self.x * np.einsum("jii->ij", maps)
        variances = np.einsum("jik,jik->ij", maps, maps)
        return Inference(variances, shares.sum(axis=1), shares.sum(axis=0))

    def _iterate(self, outcomes: Floats) -> Floats:
        around = self._around
        terms = self._terms or [
            Term(around, self._z, *term) for term in enumerate(self._bandwidths)
        ]
        self._terms = terms
        sizes = np.maximum(np.abs(outcomes).max(axis=0), 1e-300)
        scaled, sweeps = outcomes / sizes, around.settings.max_sweeps
        result = np.empty((len(terms), *outcomes.shape))
        step = outcomes_at_once(self._z, np.float64)
        for first in range(0, outcomes.shape[1], step):
            part = slice(first, first + step)
            result[:, :, part], converged = backfit(
                terms,
                scaled[:, part],
                tolerance=self._tolerance,
                sweeps=sweeps,
                progress=around.progress,
            )
            self.converged &= converged
        result *= self._back[:, None, None] * sizes
        return result

    def _dense(self) -> Floats:
        if self._maps is None:
            try:
                self._maps = coefficient_maps(self._around, self._z, self._bandwidths)
                self._maps *= self._back[:, None, None]
            except np.linalg.LinAlgError:
                self._maps = self._iterate(np.eye(len(self.x)))
        return self._maps
