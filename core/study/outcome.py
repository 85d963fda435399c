"""The main job for one outcome: several models on the same rows, and which predicts best."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from ..autocorrelation.moran import Moran, moran
from ..autocorrelation.weights import Weights
from ..errors import InputError
from ..i18n import listing, tr
from ..prediction.validation import SCHEMES, Select, TypicalError, Validation, is_smaller, validate
from ..progress import SILENT, Progress
from ..regression.design import Design
from ..regression.engine.checks import require_few_rows
from ..regression.engine.threads import one_blas_thread
from ..regression.inference.masking import Rule
from ..regression.models import DEFAULT_MODELS, FAVOURITE, MODELS, REFERENCE
from ..regression.ols import OlsFit
from ..regression.results import Fit
from ..regression.settings import DEFAULT_SETTINGS, LocalSettings
from ..regression.spatial_baselines import station_weights
from ..selection.screening import Screening
from .findings.finding import Finding
from .local import LocalResult, diagnosed, masked

CLEAR_AICC_GAIN = 3.0
"""Fotheringham, Brunsdon and Charlton's rule, which the Beijing paper follows."""


@dataclass(frozen=True, kw_only=True)
class OutcomeStudy:
    design: Design
    """With every candidate variable."""
    fits: tuple[Fit, ...]
    """In the order of `MODELS`."""
    local: tuple[LocalResult, ...] = ()
    """The masks and checks of those that have local coefficients."""
    screening: Screening | None = None
    weights: Weights | None = None
    variable_moran: Mapping[str, Moran] = field(default_factory=dict)
    residual_moran: Mapping[str, Moran] = field(default_factory=dict)
    """By the model's id."""
    validations: tuple[Validation, ...] = ()
    findings: tuple[Finding, ...] = ()
    """One for each offered term, the surest first."""

    def fit(self, model: str) -> Fit | None:
        """By the model's id."""
        return next((fit for fit in self.fits if fit.model.id == model), None)

    def result_of(self, fit: Fit) -> LocalResult | None:
        return next((result for result in self.local if result.fit is fit), None)

    @property
    def ols(self) -> OlsFit | None:
        """The reference, whose table every paper prints."""
        return next((fit for fit in self.fits if isinstance(fit, OlsFit)), None)

    @property
    def baselines(self) -> tuple[Fit, ...]:
        """The other models with one equation for the whole city."""
        return tuple(fit for fit in self.fits if not fit.local and fit.model.id != REFERENCE)

    @property
    def validation(self) -> Validation | None:
        """The one that decides: random folds stand for a new station among existing ones."""
        return next((each for each in self.validations if each.scheme == "random"), None)

    @property
    def best_fit(self) -> Fit:
        """The one that predicts left-out stations best; of equals, the first.

        A lead over the `FAVOURITE` counts only if it is clear.
        Without validation, by the errors with one station left out and nothing tuned again.
        """
        if found := self.validation:
            fits = [fit for fit in self.fits if fit.model.id in found.errors]
            errors = np.array([found.errors[fit.model.id] for fit in fits]) / self.design.y_scale
        else:
            fits, errors = list(self.fits), np.array([fit.left_out_errors for fit in self.fits])
        errors = errors[:, np.isfinite(errors).all(axis=0)]
        squares, ids = (errors**2).sum(axis=1), [fit.model.id for fit in fits]
        if FAVOURITE in ids:
            usual = ids.index(FAVOURITE)
            behind = [j != usual and not is_smaller(e, errors[usual]) for j, e in enumerate(errors)]
            squares[behind] = np.inf
        return fits[int((squares / self.design.y.var()).round(6).argmin())]

    @property
    def preferred(self) -> LocalResult | None:
        """The best model's local results, if it has any."""
        return self.result_of(self.best_fit)

    @property
    def typical_error(self) -> TypicalError:
        """The best model's, at stations left out."""
        fit = self.best_fit
        if self.validation:
            return self.validation.typical[fit.model.id]
        predicted = fit.design.in_outcome_units(fit.design.y - fit.left_out_errors)
        return TypicalError.of(fit.design.observed, predicted)


def fit_models(
    design: Design,
    *,
    models: Collection[str] = DEFAULT_MODELS,
    screening: Screening | None = None,
    settings: LocalSettings = DEFAULT_SETTINGS,
    rule: Rule | None = None,
    progress: Progress = SILENT,
) -> OutcomeStudy:
    """Fit the ``models``, given by id, and mask their local coefficients."""
    screened = design.with_variables(screening.modelled) if screening else design
    chosen = [(m, screened if m.screened else design) for m in MODELS.values() if m.id in models]
    if not chosen:
        raise InputError(tr("Choose at least one of these models: {ids}.", ids=listing(MODELS)))
    for model, own in chosen:
        require_few_rows(own, model)
    fits = [model.fit(own, settings, p) for (model, own), p in progress.part(0, 0.9).over(chosen)]
    local = [fit.local for fit in fits if fit.local]
    results = [masked(fit, rule, progress=part) for fit, part in progress.part(0.9, 1).over(local)]
    return OutcomeStudy(design=design, screening=screening, fits=tuple(fits), local=tuple(results))


def examined(study: OutcomeStudy, *, progress: Progress = SILENT) -> OutcomeStudy:
    """Add the local models' diagnostics, and Moran's I."""
    local = tuple(diagnosed(result, progress=part) for result, part in progress.over(study.local))
    return with_autocorrelation(replace(study, local=local), progress=progress.quiet())


@one_blas_thread()
def with_autocorrelation(study: OutcomeStudy, *, progress: Progress = SILENT) -> OutcomeStudy:
    """Add Moran's I of the outcome, each variable and each model's residuals."""
    design = study.design
    weights = station_weights(design)
    columns = zip((design.outcome, *design.variables), [design.y, *design.x.T[1:]], strict=True)
    variables = {name: moran(values, weights) for name, values in columns}
    exact = Moran(i=np.nan, expected=np.nan, variance=np.nan)
    residuals = {
        fit.model.id: exact if fit.r2 > 1 - 1e-14 else fit.residual_moran(weights, progress)
        for fit in study.fits
    }
    return replace(study, weights=weights, variable_moran=variables, residual_moran=residuals)


def validated(
    study: OutcomeStudy,
    *,
    folds: int = 10,
    select: Select | None = None,
    progress: Progress = SILENT,
) -> OutcomeStudy:
    """Add the errors at stations left out. ``select`` screens each fold's candidates."""
    found = [
        validate(study.design, study.fits, scheme, folds=folds, select=select, progress=part)
        for scheme, part in progress.over(SCHEMES)
    ]
    if None in found:
        progress.warn(tr("Too few stations are left in the folds to validate the models."))
    return replace(study, validations=tuple(filter(None, found)))
