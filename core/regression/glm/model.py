"""Poisson and binomial GWR. At the same bandwidth, the estimates equal ``mgwr``'s."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...arrays import Floats
from ...errors import InputError
from ...i18n import tr
from ...progress import SILENT, Progress
from ..design import Design
from ..engine.bounds import checked_bandwidth, describe, in_words
from ..engine.checks import local_terms, require_freedom, require_within_limits
from ..engine.gwr_search import checked_smoother
from ..engine.neighbourhoods import Neighbourhoods
from ..engine.threads import one_blas_thread
from ..ols import standard_terms
from ..results import Model
from ..settings import DEFAULT_SETTINGS, LocalSettings
from ..transforms import Transform
from .dispersion import estimate_spread
from .families import FAMILIES, FamilyName, check_outcome
from .results import GlmFit
from .scoring import FINAL, Diverged, LocalEstimates, LocalLikelihood
from .search import search_glm_bandwidth

MOST_ROWS = 5_000


@one_blas_thread()
def fit_glm(
    design: Design,
    settings: LocalSettings = DEFAULT_SETTINGS,
    *,
    family: FamilyName,
    offset: Floats | None = None,
    offset_name: str = "OFFSET",
    bandwidth: float | None = None,
    overdispersion: bool = True,
    progress: Progress = SILENT,
) -> GlmFit:
    """Fit ln E yᵢ = ln offsetᵢ + xᵢᵀβᵢ, or logit E yᵢ = xᵢᵀβᵢ, to an unscaled outcome.

    As in GWR4 and ``mgwr``, ``offset`` (n,) is the exposure and not its logarithm. Without
    ``overdispersion``, the search and the standard errors are those of GWR4 and ``mgwr``.
    """
    check_outcome(design, family, offset, offset_name)
    if settings.global_terms:
        raise InputError(tr("Only the Gaussian family can hold terms global. Let them all vary."))
    model = POISSON if family == "poisson" else BINOMIAL
    require_within_limits(design, model)
    local = local_terms(design, settings)
    around = Neighbourhoods(design.coordinates, settings, progress=progress)
    exposure = np.ones(design.n) if offset is None else np.asarray(offset, dtype=float)
    z, back = standard_terms(design)
    likelihood = LocalLikelihood(around, z, design.y, exposure, FAMILIES[family])
    allow = overdispersion and family == "poisson"

    with np.errstate(all="ignore"):
        if bandwidth is None:
            found, notes = search_glm_bandwidth(design, likelihood, allow, progress.part(0, 0.6))
        else:
            found, notes = describe(around, checked_bandwidth(bandwidth, settings, design.n)), []
        checked_smoother(design, around, local, found.value)
        estimates = _estimate(design, likelihood, found.value)
        require_freedom(float(estimates.leverage.sum()), design)
        spread = estimate_spread(likelihood, found.value, estimates, allow)
        local_r2 = likelihood.explained_deviance(found.value, estimates.fitted)

    progress.step(1)
    ceiling = 1 if family == "binomial" else np.inf
    return GlmFit(
        model=model,
        design=replace(design, transform=Transform(floor=0, ceiling=ceiling)),
        settings=settings,
        family=family,
        exposure=exposure,
        fitted=estimates.fitted,
        leverage=estimates.leverage,
        bandwidths=(found,) * len(local),
        coefficients=estimates.coefficients @ back.T,
        standard_errors=np.sqrt(np.einsum("jk,ikl,jl->ij", back, spread.covariances, back)),
        classic_errors=np.sqrt(np.einsum("jk,ikl,jl->ij", back, spread.classic, back)),
        dispersion=spread.dispersion,
        overdispersion=spread.factors,
        term_enp=np.full(len(local), estimates.leverage.sum() / len(local)),
        local_r2=local_r2,
        notes=(*notes, *spread.notes),
    )


def _model(family: FamilyName) -> Model:
    return Model(
        id=family,
        name="GWR",
        fit=lambda design, settings, progress: fit_glm(
            design, settings, family=family, progress=progress
        ),
        most_rows=lambda _: MOST_ROWS,
        in_default_study=False,
    )


POISSON, BINOMIAL = _model("poisson"), _model("binomial")


def _estimate(design: Design, likelihood: LocalLikelihood, bandwidth: float) -> LocalEstimates:
    settings = likelihood.around.settings
    try:
        return likelihood.maximise(bandwidth, FINAL)
    except Diverged as diverged:
        raise InputError(
            tr(
                "With a bandwidth of {bandwidth} the model has no finite estimate at {station}: "
                "“{field}” is the same at nearly all stations in reach, or the variables predict "
                "it perfectly. Use a wider bandwidth or fewer variables.",
                bandwidth=in_words(bandwidth, settings),
                station=design.stations[diverged.row],
                field=design.outcome,
            )
        ) from None
