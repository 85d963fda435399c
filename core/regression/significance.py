"""Tests of local coefficients that keep their level when the variables are spatially clustered."""

from __future__ import annotations

import numpy as np
from scipy import special

from ..i18n import tr
from ..progress import SILENT, Progress
from .engine.threads import one_blas_thread
from .inference.records import CONFOUNDED_SHARE, LocalTests
from .inference.scores import NOISE_NEIGHBOURS, Evidence
from .results import LocalFit

OWN_BANDWIDTH_ALLOWANCE = 1.5
"""MGWR fits each term's bandwidth to that term's own noise, so its p-values are multiplied by this.

It was set by simulation: without it, white noise is a finding in 5% of cities, with no margin.
"""


@one_blas_thread()
def local_tests(fit: LocalFit, *, progress: Progress = SILENT) -> LocalTests:
    """Test, at each station, that a term's effect averages zero over its kernel.

    With scores s and their variances v from `Evidence`, t = Σₖ wᵢₖ sₖ / √(Σₖ wᵢₖ² vₖ). The
    intercept has its pseudo-t, corrected for the noise within its kernel.
    """
    evidence = Evidence(fit, progress.part(0, 0.6))
    scores, n = evidence.variables(), fit.design.n
    values = np.column_stack([np.zeros(n), scores.values])
    variances = np.column_stack([evidence.noise, scores.variances])
    bandwidths = np.array([bandwidth.value for bandwidth in fit.bandwidths])
    t, freedom = np.empty_like(values), np.empty_like(values)
    for bandwidth, _ in progress.part(0.7, 1).over(np.unique(bandwidths).tolist()):
        terms = bandwidths == bandwidth
        columns = np.column_stack([np.ones(n), variances[:, terms]])
        squares = evidence.windows.sums(columns, bandwidth, squared=True)
        size, spread = squares[:, :1], np.sqrt(np.maximum(squares[:, 1:], 1e-300))
        t[:, terms] = evidence.windows.sums(values[:, terms], bandwidth) / spread
        if terms[0]:
            t[:, 0] = fit.t[:, 0] * np.sqrt(evidence.noise.mean() * size[:, 0]) / spread[:, 0]
        freedom[:, terms] = evidence.freedom * np.minimum(NOISE_NEIGHBOURS / 2 + 3 * size, n)
    p = np.where(t * fit.coefficients > 0, 2 * special.stdtr(freedom, -np.abs(t)), 1.0)
    if fit.multiscale:
        p = np.minimum(p * np.where(np.isinf(bandwidths), 1, OWN_BANDWIDTH_ALLOWANCE), 1)
    progress.step(1)
    return LocalTests(
        p=p,
        location_share=np.concatenate([[np.nan], evidence.location_share]),
        method=_method(),
        notes=_notes(fit),
    )


def _method() -> str:
    return tr(
        "Local coefficients were tested with a robust local score test: a local linear trend "
        "in space was removed from the outcome and from every variable, each variable was "
        "cleared of the others, and the kernel-weighted sum of its products with the partial "
        "residuals was compared with a standard error that lets the noise differ between "
        "stations. A variable was marked as not separable from location if that trend "
        "explained {share:.0%} or more of its variance.",
        share=CONFOUNDED_SHARE,
    )


def _notes(fit: LocalFit) -> tuple[str, ...]:
    if fit.family == "gaussian":
        return ()
    note = tr(
        "For a count or yes/no outcome, the significance test uses a linear approximation around "
        "the fitted values. It is less exact where there are few events."
    )
    return (note,)
