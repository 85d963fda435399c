"""Carrying a fitted model's coefficients to other places."""

from __future__ import annotations

import numpy as np
from scipy.spatial import cKDTree

from ...arrays import Floats, Ints
from ...progress import SILENT, Progress
from ..engine.local_systems import conditioned, symmetric
from ..engine.neighbourhoods import Neighbourhoods, Weights
from ..results import LocalFit

_PULL = 1e-10
"""Towards the nearest station's coefficients. It decides only what the neighbours leave open."""


class Interpolation:
    """The same weighted regressions that gave the stations' coefficients, centred on new places.

    GWR's local terms are fitted together, and each of MGWR's alone, to what the other terms leave
    of the outcome. At a station's own place this gives back that station's coefficients.
    """

    def __init__(self, fit: LocalFit, places: Floats, *, progress: Progress = SILENT) -> None:
        self._fit, self._x = fit, fit.design.x
        stations = fit.design.coordinates
        self._nearest = cKDTree(stations).query(places)[1]
        around = Neighbourhoods(stations, fit.settings, at=places, progress=progress)
        bandwidths = np.array([bandwidth.value for bandwidth in fit.bandwidths])
        local = np.flatnonzero(np.isfinite(bandwidths))
        blocks = list(local[:, None]) if fit.multiscale else [local][: len(local)]
        self._blocks = [_Block(self._x, b, Weights(around, bandwidths[b[0]])) for b in blocks]

    def fitted_coefficients(self) -> Floats:
        """(places, p), for the model's own outcome."""
        fit = self._fit
        return self.coefficients(fit.design.y[:, None], fit.coefficients.T[:, :, None])[:, :, 0].T

    def coefficients(self, outcomes: Floats, at_stations: Floats) -> Floats:
        """(p, places, m), from m outcomes (n, m) and their coefficients at stations (p, n, m)."""
        parts = self._x.T[:, :, None] * at_stations
        residuals = outcomes - parts.sum(axis=0)
        result = at_stations[:, self._nearest]
        for block in self._blocks:
            partial = residuals + parts[block.terms].sum(axis=0)
            result[block.terms] = block.solve(partial, result[block.terms])
        return result


class _Block:
    def __init__(self, x: Floats, terms: Ints, weights: Weights) -> None:
        self.terms, self._weights = terms, weights
        self._z, self._back = conditioned(x[:, terms], has_intercept=terms[0] == 0)
        first, second = np.triu_indices(len(terms))
        gram = symmetric(weights.sums(self._z[:, first] * self._z[:, second]), len(terms))
        self._pull = _PULL * np.einsum("ijj->i", gram)[:, None, None] + 1e-200
        self._inverses = np.linalg.inv(gram + self._pull * np.eye(len(terms)))

    def solve(self, outcomes: Floats, nearest: Floats) -> Floats:
        n, size = self._z.shape
        products = (self._z[:, :, None] * outcomes[:, None]).reshape(n, -1)
        sums = self._weights.sums(products).reshape(-1, size, outcomes.shape[1])
        guess = np.tensordot(np.linalg.inv(self._back), nearest, 1).transpose(1, 0, 2)
        solved = self._inverses @ (sums + self._pull * guess)
        return np.tensordot(self._back, solved.transpose(1, 0, 2), 1)
