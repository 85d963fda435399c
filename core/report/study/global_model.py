"""The data, the OLS table, Moran's I and the comparison of models."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...arrays import Floats
from ...autocorrelation.moran import Moran
from ...formatting import Number, fixed, number_text, p_value, stars
from ...i18n import tr
from ...regression.design import Design
from ...regression.models import MODELS
from ...regression.ols import OlsFit
from ...regression.results import Fit
from ...study.outcome import CLEAR_AICC_GAIN, OutcomeStudy
from ...study.tables import coefficient_columns, comparison_rows
from ..document import Cell, Table
from .effects import effect, term_name


def descriptive_table(design: Design) -> Table:
    terms = zip(design.variables, (design.x * design.x_scale + design.x_centre).T[1:], strict=True)
    columns = [
        design.observed,
        *(x if design.encoding_of(name).levels else design.values[name] for name, x in terms),
    ]
    rows: list[list[Cell]] = [
        [name, values.mean(), values.std(ddof=1), *_tidy(np.quantile(values, [0, 0.5, 1]), values)]
        for name, values in zip((design.outcome, *design.variables), columns, strict=True)
    ]
    header = [tr("Variable"), tr("Mean"), tr("SD"), tr("Minimum"), tr("Median"), tr("Maximum")]
    note = tr("{rows:,} stations; values in their own units.", rows=design.n)
    return Table(tr("Descriptive statistics"), header, rows, note)


def variable_moran_table(study: OutcomeStudy) -> Table:
    rows = [[name, *_moran_cells(found)] for name, found in study.variable_moran.items()]
    header = [tr("Variable"), tr("Moran's I"), tr("Expected"), "z", "p"]
    note = tr(
        "Above its expected value, neighbouring stations are alike. Weights: {weights}.",
        weights=study.weights.description if study.weights else "",
    )
    return Table(tr("Moran's I of the variables"), header, rows, note)


def ols_table(fit: OlsFit, title: str) -> Table:
    per_unit = coefficient_columns(fit)[-1].values
    rows: list[list[Cell]] = [
        [
            term_name(name),
            _coefficient(fit.coefficients[j], fit.design),
            stars(fit.p[j]),
            _coefficient(fit.standard_errors[j], fit.design),
            fixed(fit.t[j], 2),
            p_value(fit.p[j]),
            fixed(fit.vif[j], 2),
            per_unit[j],
            effect(fit, j, fit.coefficients[j]) if j else None,
        ]
        for j, name in enumerate(fit.design.terms)
    ]
    header = [tr("Term"), tr("Coefficient"), "", tr("SE"), "t", "p", "VIF"]
    header += [tr("In own units"), tr("Effect of one SD")]
    note = tr(
        "*** p ≤ 0.01, ** p ≤ 0.05, * p ≤ 0.1. R² {r2:.3f}, adjusted R² {adjusted:.3f}, "
        "F({slopes}, {df}) = {f:.2f}, p {p}. {scale}",
        r2=fit.r2,
        adjusted=fit.adj_r2,
        slopes=len(fit.design.variables),
        df=fit.residual_df,
        f=fit.f,
        p=p if (p := p_value(fit.f_p).text).startswith("<") else f"= {p}",
        scale=scale_note(fit.design),
    )
    return Table(title, header, rows, note)


def baseline_table(fit: Fit) -> Table:
    found = fit.citywide
    rows: list[list[Cell]] = (
        [
            [
                term_name(name),
                _coefficient(b, fit.design),
                stars(p),
                _coefficient(se, fit.design),
                fixed(z, 2),
                p_value(p),
            ]
            for name, b, se, z, p in zip(
                found.terms, found.estimates, found.standard_errors, found.t, found.p, strict=True
            )
        ]
        if found
        else []
    )
    return Table(fit.model.label, [tr("Term"), tr("Coefficient"), "", tr("SE"), "z", "p"], rows)


def comparison_table(studies: Sequence[OutcomeStudy]) -> Table:
    rows: list[list[Cell]] = []
    for study in studies:
        models = comparison_rows(study, {})
        for model in models:
            gain = model["aicc"] - models[0]["aicc"]
            best = model["aicc"] - min(other["aicc"] for other in models)
            found = study.residual_moran.get(model["model_id"])
            rows.append([
                model["outcome"] if model is models[0] else "",
                MODELS[model["model_id"]].label,
                fixed(model["r2"]),
                fixed(model.get("adj_r2", np.nan)),
                fixed(model["enp"], 1),
                fixed(model["aicc"], 1),
                None if model is models[0] else fixed(gain, 1, marked=abs(gain) > CLEAR_AICC_GAIN),
                fixed(best, 1, marked=best > CLEAR_AICC_GAIN),
                *([fixed(found.i), fixed(found.z, 2), p_value(found.p)] if found else [None] * 3),
            ])  # fmt: skip
    header = [
        tr("Outcome"),
        tr("Model"),
        "R²",
        tr("Adjusted R²"),
        tr("Effective parameters"),
        "AICc",
    ]
    header += [
        tr("AICc less OLS's"),
        tr("AICc less the lowest"),
        tr("Residual Moran's I"),
        "z",
        "p",
    ]
    note = tr(
        "A lower AICc is better, and differences over 3 are marked. For OLS, z and p use the "
        "moments of regression residuals; for the other models they are approximate."
    )
    if any(study.baselines for study in studies):
        note += " " + tr("The spatial lag and error models' R² is a pseudo R².")
    return Table(tr("Comparison of the models"), header, rows, note)


def scale_note(design: Design) -> str:
    if not design.is_standardized:
        note = tr("Coefficients are in the variables' own units.")
    elif design.y_scale == 1 and design.y_centre == 0:
        note = tr("Coefficients are per standard deviation of each variable.")
    else:
        note = tr("Coefficients are in standard deviations (z-scores).")
    return (
        f"{note} {tr('The outcome is modelled as its logarithm.')}" if design.log_outcome else note
    )


def _coefficient(value: float, design: Design) -> Number:
    return fixed(value) if design.is_standardized else Number(value, number_text(value, 4))


def _moran_cells(found: Moran) -> list[Cell]:
    return [fixed(found.i), fixed(found.expected), fixed(found.z, 2), p_value(found.p)]


def _tidy(numbers: Floats, among: Floats) -> list[float]:
    """Undoing the scaling leaves a 0 as 1e-16."""
    return [0.0 if abs(number) < 1e-12 * np.abs(among).max() else number for number in numbers]
