"""What the log says of fitted models."""

from __future__ import annotations

from collections.abc import Sequence

from ..i18n import listing, tr
from ..regression.results import Fit
from .outcome import OutcomeStudy


def fit_summary(fit: Fit) -> str:
    summary = tr(
        "{outcome}, {model}: {rows:,} stations, R² {r2:.3f}, adjusted R² {adjusted:.3f}, "
        "AICc {aicc:.1f}.",
        outcome=fit.design.outcome,
        model=fit.model,
        rows=fit.design.n,
        r2=fit.r2,
        adjusted=fit.adj_r2,
        aicc=fit.aicc,
    )
    if wide := [t for t, b in zip(fit.design.terms, fit.bandwidths, strict=False) if b.is_global]:
        summary += " " + tr("These terms are global: {terms}.", terms=listing(wide))
    return summary


def warnings_of(study: OutcomeStudy) -> Sequence[str]:
    warnings = []
    for fit in study.fits:
        result = study.result_of(fit)
        notes = list(result.notes if result else fit.notes)
        if result and result.collinearity and result.collinearity.affected.any():
            notes.append(result.collinearity.sentence)
        warnings += [f"{study.design.outcome}, {fit.model}: {note}" for note in notes]
    return warnings
