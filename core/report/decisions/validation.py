"""How well each model predicts stations that it has not seen."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np

from ...formatting import Number, fixed, number_text
from ...i18n import sentences, tr
from ...prediction.validation import TypicalError, Validation
from ...regression.models import FAVOURITE, MODELS, REFERENCE
from ..document import Cell, Table


def error_text(error: TypicalError) -> str:
    """Follows "within"."""
    if np.isnan(error.share):
        return number_text(float(f"{error.amount:.2g}"), 2)
    return f"{error.share:.0%}" if error.share >= 0.0095 else f"{error.share:.1%}"


def favourite_note(models: Collection[str]) -> str:
    """Why the best of these need not have the lowest error; empty if it must."""
    if FAVOURITE not in models or len(set(models)) == 1:
        return ""
    return tr(
        "{model} counts as the best unless another model's squared errors are lower by over two "
        "standard errors.",
        model=MODELS[FAVOURITE],
    )


def validation_table(validations: Sequence[Validation], *, is_logged: bool) -> Table:
    schemes = {"random": tr("Random"), "blocked": tr("Spatial blocks")}
    rows: list[list[Cell]] = []
    for validation in validations:
        for model in validation.errors:
            typical, has_ols = validation.typical[model], REFERENCE in validation.errors
            change = validation.against_ols(model) if has_ols else np.nan
            gain = Number(
                change, f"{change:+.1%}".replace("-", "−"), has_ols and validation.beats_ols(model)
            )
            rows.append([
                schemes[validation.scheme], MODELS[model].label, len(validation.observed),
                Number(np.nan_to_num(typical.share, nan=typical.amount), error_text(typical)),
                validation.rmse(model), validation.mae(model), fixed(validation.r2(model)),
                gain if has_ols and model != REFERENCE else None,
            ])  # fmt: skip
    header = [
        tr("Folds"),
        tr("Model"),
        tr("Stations"),
        tr("Typical error"),
        "RMSE",
        "MAE",
        "R²",
        tr("RMSE against OLS"),
    ]
    notes = [
        tr(
            "{folds} folds. Scaling, screening and bandwidths were chosen again inside each. "
            "Random folds stand for a new station among existing ones, and blocks for a new "
            "district. A gain is marked when it is over two standard errors.",
            folds=validations[0].folds,
        ),
        favourite_note(validations[0].errors),
    ]
    if is_logged:
        notes.append(tr("RMSE, MAE and R² are of the outcome's logarithm."))
    if failed := max(validation.failed for validation in validations):
        notes.append(
            tr(
                "Up to {count} stations lie in folds where a model could not be fitted.",
                count=failed,
            )
        )
    return Table(tr("Out-of-sample error"), header, rows, sentences(notes))
