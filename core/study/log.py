"""What the log says of fitted models."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ..formatting import number_text
from ..i18n import listing, tr
from ..regression.results import Fit
from .outcome import OutcomeStudy


def fit_summary(fit: Fit) -> str:
    summary = tr(
        "{outcome}, {model}: {rows:,} stations, R² {r2:.3f}, adjusted R² {adjusted:.3f}{aicc}.",
        outcome=fit.design.outcome,
        model=fit.model,
        rows=fit.design.n,
        r2=fit.r2,
        adjusted=fit.adj_r2,
        aicc=tr(", AICc {aicc:.1f}", aicc=fit.aicc) * fit.model.ranks_by_aicc,
    )
    if wide := [t for t, b in zip(fit.design.terms, fit.bandwidths, strict=False) if b.is_global]:
        summary += " " + tr("These terms are global: {terms}.", terms=listing(wide))
    return summary


def best_summary(study: OutcomeStudy) -> str:
    error = study.typical_error
    return tr(
        "{outcome}: the best model is {model}, typically within {error} at left-out stations.",
        outcome=study.design.outcome,
        model=study.best_fit.model,
        error=number_text(error.amount) if math.isnan(error.share) else f"{error.share:.0%}",
    )


def warnings_of(study: OutcomeStudy, fits: Sequence[Fit] | None = None) -> Sequence[str]:
    warnings = []
    for fit in study.fits if fits is None else fits:
        result = study.result_of(fit)
        notes = list(result.notes if result else fit.notes)
        if result and result.collinearity and result.collinearity.affected.any():
            notes.append(result.collinearity.sentence)
        warnings += [f"{study.design.outcome}, {fit.model}: {note}" for note in notes]
    return warnings
