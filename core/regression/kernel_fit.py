"""What GWR and MGWR answer alike, because both are weighted regressions and linear in y."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from ..arrays import Column, Floats
from ..autocorrelation.moran import Moran
from ..autocorrelation.weights import Weights
from ..progress import SILENT, Progress
from .curves import bandwidth_curves
from .design import Design
from .engine.smoother import STATION_SCALE
from .inference.interpolation import Interpolation
from .inference.noise import Noise, measured_noise
from .inference.records import Curve, LocalTests, Variability
from .inference.residuals import allowing_for_smoothing, sampled_moran, smoothed_moran
from .inference.smoothers import linear_maps
from .results import Estimate, LocalFit
from .settings import LocalSettings
from .significance import local_tests
from .variability import variability_test

MOST_EXACT_ROWS = 512
PROBES = 128
"""Above `MOST_EXACT_ROWS`, this many random outcomes give the estimates' share of the variance to
about 12%, which is under 1% of a usual interval's width."""
MORAN_PROBES, BIAS_PROBES = 48, 7
PROBE_TOLERANCE = 1e-6
"""Random outcomes need not be backfitted to more digits than their sampling error leaves."""
_CELLS = 4_000_000


def held_terms(design: Design, settings: LocalSettings) -> LocalSettings:
    """A field that is to be held global may have several terms, or have been screened out."""
    return replace(settings, global_terms=design.terms_of(settings.global_terms))


@dataclass(frozen=True, kw_only=True)
class KernelFit(LocalFit):
    """The noise about a prediction lᵀy is measured from the leave-one-out errors, each over its
    own 1 + ‖l‖², so that it includes the bias that smoothing leaves.
    """

    term_enp: Floats
    local_r2: Floats
    known_hat: Floats | None = field(default=None, repr=False)
    """S, if the fit had to form it anyway."""
    _kept: list[tuple[Floats, Floats]] = field(default_factory=list, init=False, repr=False)

    @property
    def adj_r2(self) -> float:
        """As in ``mgwr``, with one degree of freedom fewer than the textbook formula."""
        return 1 - (1 - self.r2) * (self.design.n - 1) / (self.design.n - self.hat_trace - 1)

    def columns(self) -> list[Column]:
        return [Column("local_r2", self.local_r2)]

    def tests(self, progress: Progress = SILENT) -> LocalTests:
        return local_tests(self, progress=progress)

    def variability(self, progress: Progress = SILENT) -> Variability:
        return variability_test(self, progress=progress)

    def curves(self, progress: Progress = SILENT) -> tuple[Curve | None, ...]:
        return bandwidth_curves(self, progress=progress)

    def coefficients_at(self, places: Floats, progress: Progress = SILENT) -> Floats:
        return Interpolation(self, places, progress=progress).fitted_coefficients()

    def residual_moran(self, weights: Weights, progress: Progress = SILENT) -> Moran:
        smooth: Callable[[Floats], Floats]
        if self.design.n > STATION_SCALE:
            smooth = linear_maps(self, tolerance=PROBE_TOLERANCE, progress=progress).fitted
            noise = self._signs(MORAN_PROBES)
            smoothed = smooth(noise)
            found = sampled_moran(self.residuals, noise - smoothed, weights)
            smoothed = smoothed[:, :BIAS_PROBES] / np.sqrt(BIAS_PROBES)
        else:
            hat = self.known_hat
            smoothed = linear_maps(self, progress=progress).hat() if hat is None else hat
            smooth, found = smoothed.__matmul__, smoothed_moran(self.residuals, smoothed, weights)
        twice = np.column_stack([self.fitted, np.sqrt(self.sigma2) * smoothed])
        twice -= smooth(twice)
        return allowing_for_smoothing(found, self.residuals, twice[:, 0], twice[:, 1:], weights)

    def predict(self, x: Floats, places: Floats, progress: Progress = SILENT) -> Estimate:
        moving, variance = Interpolation(self, places, progress=progress), np.zeros(len(places))
        for probes, coefficients in self._probed(len(places), progress):
            moved = moving.coefficients(probes, coefficients)
            variance += (np.einsum("ij,jim->im", x, moved) ** 2).sum(axis=1)
        centre = np.einsum("ij,ij->i", x, moving.fitted_coefficients())
        return self._noise(self._left_out_variance(progress)).around(centre, variance)

    def left_out(self, progress: Progress = SILENT) -> Estimate:
        variance = self._left_out_variance(progress)
        return self._noise(variance).around(self.design.y - self.left_out_errors, variance)

    def _noise(self, variance: Floats) -> Noise:
        errors, freedom = self.left_out_errors, self.design.n - self.hat_trace
        return measured_noise(self.design.y - errors, errors / np.sqrt(1 + variance), freedom)

    def _left_out_variance(self, progress: Progress) -> Floats:
        """‖l‖² of each station's prediction from the others."""
        squares = np.zeros(self.design.n)
        for probes, coefficients in self._probed(self.design.n, progress):
            fitted = np.einsum("ij,jim->im", self.design.x, coefficients)
            squares += ((fitted - self.leverage[:, None] * probes) ** 2).sum(axis=1)
        return squares / self.freedom**2

    def _probed(self, rows: int, progress: Progress) -> Iterator[tuple[Floats, Floats]]:
        """Outcomes Y with E[YYᵀ] = I, and their coefficients, a few columns at a time."""
        if not self._kept:
            maps, n = linear_maps(self, tolerance=PROBE_TOLERANCE, progress=progress), self.design.n
            probes = np.eye(n) if n <= MOST_EXACT_ROWS else self._signs(PROBES) / np.sqrt(PROBES)
            found = maps.dense() if n <= MOST_EXACT_ROWS else maps.coefficients(probes)
            self._kept.append((probes, found))
        probes, coefficients = self._kept[0]
        width = max(1, _CELLS // (rows * len(coefficients)))
        for first in range(0, probes.shape[1], width):
            progress.check()
            yield probes[:, first : first + width], coefficients[:, :, first : first + width]

    def _signs(self, count: int) -> Floats:
        """Columns of random ±1 that follow the stations, whatever their order."""
        signs = np.empty((self.design.n, count))
        drawn = np.random.default_rng(0).choice([-1.0, 1.0], signs.shape)
        signs[self.design.canonical_order()] = drawn
        return signs
