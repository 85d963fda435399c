"""The spatial lag and spatial error models, by spreg's maximum likelihood (Anselin, 1988).

They answer a reviewer's question: is a local model better than a global one that merely allows
for neighbours being alike?
"""

from __future__ import annotations

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.spatial import cKDTree

from ..arrays import Floats
from ..autocorrelation.weights import Weights, nearest_neighbours
from ..errors import InputError
from ..i18n import tr
from ..progress import SILENT, Progress
from .design import Design
from .engine.checks import require_few_rows
from .independence import require_independent
from .inference.noise import measured_noise
from .ols import standard_terms
from .results import Coefficients, Estimate, Fit, Model

NEIGHBOURS = 8
MOST_STATIONS = 2_000
"""spreg inverts n × n matrices, and cannot be stopped while it does."""

SpatialModel = Literal["lag", "error"]


@dataclass(frozen=True, kw_only=True)
class SpatialFit(Fit):
    """Lag: y = ρ W y + X β + ε. Error: y = X β + u, with u = λ W u + ε. The residuals are ε."""

    coefficients: Floats
    """(p + 1,): the design's terms, then ρ or λ."""
    standard_errors: Floats
    log_likelihood: float
    pseudo_r2: float
    """spreg's: the squared correlation of y with ρ W y + X β (lag), or with X β (error)."""
    passed_on: Floats
    """What a station passes to its neighbours: y, or u."""

    @property
    def citywide(self) -> Coefficients:
        return Coefficients(
            terms=(*self.design.terms, "ρ" if self.model is LAG else "λ"),
            estimates=self.coefficients,
            standard_errors=self.standard_errors,
        )

    @property
    def method(self) -> str:
        return tr("Spatial lag and error models were fitted by maximum likelihood (spreg).")

    @property
    def hat_trace(self) -> float:
        return float(len(self.coefficients))

    @property
    def r2(self) -> float:
        return self.pseudo_r2

    @property
    def adj_r2(self) -> float:
        return np.nan

    @property
    def aicc(self) -> float:
        """−2 ln L + 2 n k / (n − k − 1), with σ² counted in k, as in the other models' AICc."""
        n, k = self.design.n, len(self.coefficients) + 1
        return -2 * self.log_likelihood + 2 * n * k / (n - k - 1) if n > k + 1 else np.inf

    def predict(self, x: Floats, places: Floats, progress: Progress = SILENT) -> Estimate:
        """A new station takes from its nearest stations, and changes none of them."""
        count = min(NEIGHBOURS, self.design.n - 2)
        nearest = cKDTree(self.design.coordinates).query(places, range(1, count + 1))[1]
        lag = self.passed_on[nearest].mean(axis=1)
        return self._around(x @ self.coefficients[:-1] + self.coefficients[-1] * lag)

    def left_out(self, progress: Progress = SILENT) -> Estimate:
        return self._around(self.design.y - self.left_out_errors)

    def _around(self, centre: Floats) -> Estimate:
        errors = self.left_out_errors
        noise = measured_noise(self.design.y - errors, errors, self.design.n - self.hat_trace)
        return noise.around(centre, np.zeros(len(centre)))


def station_weights(design: Design) -> Weights:
    """The neighbours of a study's spatial models, and of its Moran's I."""
    return nearest_neighbours(design.coordinates, min(NEIGHBOURS, design.n - 2))


def fit_spatial(
    design: Design, weights: Weights, model: SpatialModel, *, progress: Progress = SILENT
) -> SpatialFit:
    # The classes that users of spreg call print their names, and build a summary besides.
    from libpysal.weights import W
    from spreg.ml_error import BaseML_Error
    from spreg.ml_lag import BaseML_Lag

    require_independent(design)
    kind = LAG if model == "lag" else ERROR
    require_few_rows(design, kind)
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
    residuals = scale * (found.u if model == "lag" else found.e_filtered).ravel()
    regressors = np.column_stack([x, weights.matrix @ y])
    passed_on = design.y
    if model == "error":
        regressors = x - coefficients[-1] * (weights.matrix @ x)
        passed_on = design.y - design.x @ coefficients[:-1]
    return SpatialFit(
        model=kind,
        design=design,
        fitted=design.y - residuals,
        leverage=(np.linalg.qr(regressors)[0] ** 2).sum(axis=1),
        coefficients=coefficients,
        standard_errors=np.sqrt(np.diag(back @ found.vm @ back.T)),
        log_likelihood=float(np.squeeze(found.logll) - design.n * np.log(scale)),
        pseudo_r2=float(np.corrcoef(y, found.predy.ravel())[0, 1] ** 2),
        passed_on=passed_on,
    )


def _model(model: SpatialModel, name: str, translated: Callable[[], str]) -> Model:
    return Model(
        id=model,
        name=name,
        translated=translated,
        fit=lambda design, _, progress: fit_spatial(
            design, station_weights(design), model, progress=progress
        ),
        most_rows=lambda _: MOST_STATIONS,
        in_default_study=False,
    )


LAG = _model("lag", "Spatial lag", lambda: tr("Spatial lag"))
ERROR = _model("error", "Spatial error", lambda: tr("Spatial error"))
