"""The main job for one outcome: OLS, residual tests, GWR and MGWR on the same rows."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from ..autocorrelation.moran import Moran, moran
from ..autocorrelation.weights import Weights, nearest_neighbours
from ..progress import SILENT, Progress
from ..regression.design import Design
from ..regression.engine.checks import require_within_limits
from ..regression.gwr import fit_gwr
from ..regression.inference.masking import Rule
from ..regression.inference.residuals import residual_moran
from ..regression.mgwr import fit_mgwr, most_rows
from ..regression.ols import OlsFit, fit_ols
from ..regression.results import Fit
from ..regression.settings import DEFAULT_SETTINGS, LocalSettings, settings_for
from ..regression.spatial_baselines import SpatialFit, fit_spatial
from ..selection.screening import Screening
from .local import LocalResult, diagnosed, masked

if TYPE_CHECKING:
    from ..prediction.validation import Validation

NEIGHBOURS = 8
CLEAR_AICC_GAIN = 3.0
"""Fotheringham, Brunsdon and Charlton's rule, which the Beijing paper follows."""


@dataclass(frozen=True, kw_only=True)
class OutcomeStudy:
    design: Design
    """With every candidate variable."""
    screening: Screening | None = None
    ols: OlsFit | None = None
    """None if no variable passed the screening, or the outcome is a count or yes/no."""
    local: tuple[LocalResult, ...] = ()
    baselines: tuple[SpatialFit, ...] = ()
    weights: Weights | None = None
    variable_moran: Mapping[str, Moran] = field(default_factory=dict)
    residual_moran: Mapping[str, Moran] = field(default_factory=dict)
    """By the model's name."""
    validations: tuple[Validation, ...] = ()

    @property
    def fits(self) -> list[Fit]:
        return [*([self.ols] if self.ols else []), *(result.fit for result in self.local)]

    @property
    def preferred(self) -> LocalResult | None:
        """The local model with the lowest AICc, if that is clearly below OLS's."""
        best = min(self.local, key=lambda result: result.fit.aicc, default=None)
        if best and self.ols and best.fit.aicc > self.ols.aicc - CLEAR_AICC_GAIN:
            return None
        return best

    @property
    def best_fit(self) -> Fit | None:
        """The preferred local model's, or else OLS; None if nothing was fitted."""
        return self.preferred.fit if self.preferred else self.ols


def fit_models(
    design: Design,
    *,
    screening: Screening | None = None,
    settings: LocalSettings = DEFAULT_SETTINGS,
    rule: Rule | None = None,
    multiscale: bool = True,
    progress: Progress = SILENT,
) -> OutcomeStudy:
    """Fit and mask the three models, on the variables that ``screening`` selected."""
    chosen = design.with_variables(screening.selected) if screening else design
    if not chosen.variables:
        return OutcomeStudy(design=design, screening=screening)
    ols, settings = fit_ols(chosen), settings_for(chosen.terms, settings)
    if multiscale:
        require_within_limits(chosen, "MGWR", most_rows)
    fits = [fit_gwr(chosen, settings, progress=progress.part(0, 0.2))]
    if multiscale:
        fits.append(fit_mgwr(chosen, settings, start=fits[0], progress=progress.part(0.2, 0.9)))
    local = [masked(fit, rule, progress=part) for fit, part in progress.part(0.9, 1).over(fits)]
    return OutcomeStudy(design=design, screening=screening, ols=ols, local=tuple(local))


def examined(
    study: OutcomeStudy, *, baselines: bool = False, progress: Progress = SILENT
) -> OutcomeStudy:
    """Add the local models' diagnostics, Moran's I, and the spatial lag and error models."""
    local = tuple(diagnosed(result, progress=part) for result, part in progress.over(study.local))
    study = with_autocorrelation(replace(study, local=local))
    if not (baselines and study.ols and study.weights):
        return study
    lag = fit_spatial(study.ols.design, study.weights, "lag", progress=progress.quiet())
    error = fit_spatial(study.ols.design, study.weights, "error", progress=progress.quiet())
    residuals = {fit.label: moran(fit.residuals, study.weights) for fit in (lag, error)}
    return replace(
        study, baselines=(lag, error), residual_moran={**study.residual_moran, **residuals}
    )


def with_autocorrelation(study: OutcomeStudy) -> OutcomeStudy:
    """Add Moran's I of the outcome, each variable and each model's residuals."""
    design = study.design
    weights = nearest_neighbours(design.coordinates, min(NEIGHBOURS, design.n - 2))
    columns = zip((design.outcome, *design.variables), [design.y, *design.x.T[1:]], strict=True)
    variables = {name: moran(values, weights) for name, values in columns}
    residuals: dict[str, Moran] = {fit.model: residual_moran(fit, weights) for fit in study.fits}
    return replace(study, weights=weights, variable_moran=variables, residual_moran=residuals)
