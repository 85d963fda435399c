"""The spatial lag and spatial error models, by spreg's maximum likelihood (Anselin, 1988).

They answer a reviewer's question: is a local model better than a global one that merely allows
for neighbours being alike?
"""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import special

from ..arrays import Floats
from ..autocorrelation.weights import Weights
from ..errors import InputError
from ..i18n import tr
from ..progress import SILENT, Progress
from .design import Design, require_independent
from .ols import standard_terms

MOST_STATIONS = 2_000
"""spreg inverts n × n matrices, and cannot be stopped while it does."""

SpatialModel = Literal["lag", "error"]


@dataclass(frozen=True, kw_only=True)
class SpatialFit:
    """Lag: y = ρ W y + X β + ε. Error: y = X β + u, with u = λ W u + ε."""

    model: SpatialModel
    design: Design
    coefficients: Floats
    """(p + 1,): the design's terms, then ρ or λ."""
    standard_errors: Floats
    log_likelihood: float
    pseudo_r2: float
    """spreg's: the squared correlation of y with ρ W y + X β (lag), or with X β (error)."""
    residuals: Floats
    """ε, which is what should be free of spatial pattern."""

    @property
    def label(self) -> str:
        return tr("Spatial lag") if self.model == "lag" else tr("Spatial error")

    @property
    def terms(self) -> tuple[str, ...]:
        return (*self.design.terms, "ρ" if self.model == "lag" else "λ")

    @property
    def z(self) -> Floats:
        return self.coefficients / self.standard_errors

    @property
    def p(self) -> Floats:
        return np.asarray(2 * special.ndtr(-np.abs(self.z)))

    @property
    def aicc(self) -> float:
        """−2 ln L + 2 n k / (n − k − 1), with σ² counted in k, as in the other models' AICc."""
        n, k = self.design.n, len(self.coefficients) + 1
        return -2 * self.log_likelihood + 2 * n * k / (n - k - 1) if n > k + 1 else np.inf


def require_few_enough(design: Design) -> None:
    if design.n > MOST_STATIONS:
        raise InputError(
            tr(
                "The spatial lag and error models take up to {most:,} stations, and there are "
                "{rows:,}. Switch them off.",
                most=MOST_STATIONS,
                rows=design.n,
            )
        )


def fit_spatial(
    design: Design, weights: Weights, model: SpatialModel, *, progress: Progress = SILENT
) -> SpatialFit:
    # The classes that users of spreg call print their names, and build a summary besides.
    from libpysal.weights import W
    from spreg.ml_error import BaseML_Error
    from spreg.ml_lag import BaseML_Lag

    require_independent(design)
    require_few_enough(design)
    if weights.islands.any():
        raise InputError(tr("The spatial lag and error models need a neighbour for every station."))
    progress.check()
    x, to_design = standard_terms(design)
    centre, scale = design.y.mean(), design.y.std()
    y = (design.y - centre) / scale
    estimator = BaseML_Lag if model == "lag" else BaseML_Error
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            found = estimator(y[:, None], x, W.from_sparse(weights.matrix), method="LU")
    except Exception as error:  # spreg raises the bare class when its power series diverges.
        raise InputError(
            tr(
                "spreg could not fit a spatial model to “{outcome}” ({reason}). Switch the "
                "spatial lag and error models off.",
                outcome=design.outcome,
                reason=error,
            )
        ) from error
    progress.step(1)
    back = np.eye(len(to_design) + 1)
    back[:-1, :-1] = scale * to_design
    back[0, -1] = -centre if model == "lag" else 0
    coefficients = back @ found.betas.ravel()
    coefficients[0] += centre
    return SpatialFit(
        model=model,
        design=design,
        coefficients=coefficients,
        standard_errors=np.sqrt(np.diag(back @ found.vm @ back.T)),
        log_likelihood=float(np.squeeze(found.logll) - design.n * np.log(scale)),
        pseudo_r2=float(np.corrcoef(y, found.predy.ravel())[0, 1] ** 2),
        residuals=scale * (found.u if model == "lag" else found.e_filtered).ravel(),
    )
