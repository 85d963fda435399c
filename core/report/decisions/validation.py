"""How well each model predicts stations that it has not seen."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...formatting import Number, fixed
from ...i18n import tr
from ...prediction.validation import Validation
from ...regression.models import MODELS, REFERENCE
from ..document import Block, Cell, Table, Text


def validation_findings(validations: Sequence[Validation]) -> list[Block]:
    if not validations:
        return [Text(tr("The fit is measured on the stations that were fitted, not on new ones."))]
    sentences = [_verdict(validation) for validation in validations]
    errors = validations[0].errors.get(REFERENCE, np.zeros(1)) ** 2
    if errors.max() > errors.sum() / 3:
        sentences.append(
            tr(
                "{station} alone makes {share:.0%} of OLS's squared error, so compare the mean "
                "absolute errors (MAE) too.",
                station=validations[0].stations[errors.argmax()],
                share=errors.max() / errors.sum(),
            )
        )
    return [Text(" ".join(sentences))]


def _verdict(validation: Validation) -> str:
    local = [model for model in validation.errors if model != REFERENCE]
    best = min(filter(validation.beats_ols, local), key=validation.rmse, default=None)
    where = {
        "random": tr("At stations left out at random"),
        "blocked": tr("In whole districts left out"),
    }[validation.scheme]
    if all(validation.r2(model) <= 0 for model in validation.errors):
        return tr("{where}, no model predicts better than the plain average.", where=where)
    if best is None:
        return tr("{where}, the local models predict no better than OLS.", where=where)
    sentence = tr(
        "{where}, the error of {model} is {share:.0%} lower than that of OLS.",
        where=where,
        model=MODELS[best],
        share=-validation.against_ols(best),
    )
    rest = [model for model in local if not validation.beats_ols(model)]
    return " ".join(
        [sentence, *(tr("{model} does no better than OLS.", model=MODELS[m]) for m in rest)]
    )


def validation_table(validations: Sequence[Validation], *, is_logged: bool) -> Table:
    schemes = {"random": tr("Random"), "blocked": tr("Spatial blocks")}
    rows: list[list[Cell]] = []
    for validation in validations:
        for model in validation.errors:
            change = validation.against_ols(model)
            gain = Number(change, f"{change:+.1%}".replace("-", "−"), validation.beats_ols(model))
            rows.append([
                schemes[validation.scheme], MODELS[model].label, len(validation.observed),
                validation.rmse(model), validation.mae(model), fixed(validation.r2(model)),
                None if model == REFERENCE else gain,
            ])  # fmt: skip
    header = [tr("Folds"), tr("Model"), tr("Stations"), "RMSE", "MAE", "R²", tr("RMSE against OLS")]
    notes = [
        tr(
            "{folds} folds. Scaling, screening and bandwidths were chosen again inside each. "
            "Random folds stand for a new station among existing ones, and blocks for a new "
            "district. A gain is marked when it is over two standard errors.",
            folds=validations[0].folds,
        )
    ]
    if is_logged:
        notes.append(tr("Errors are in the outcome's logarithm."))
    if failed := max(validation.failed for validation in validations):
        notes.append(
            tr(
                "Up to {count} stations lie in folds where a model could not be fitted.",
                count=failed,
            )
        )
    return Table(tr("Out-of-sample error"), header, rows, " ".join(notes))
