"""The data, the OLS table, Moran's I and the comparison of models."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...arrays import Floats
from ...autocorrelation.moran import Moran
from ...formatting import Number, fixed, number_text, p_value, stars
from ...i18n import tr
from ...regression.design import Design
from ...regression.models import MODELS
from ...regression.ols import OlsFit
from ...regression.results import Fit
from ...study.effects import Effects
from ...study.outcome import CLEAR_AICC_GAIN, OutcomeStudy
from ...study.tables import coefficient_columns, comparison_rows
from ...wording.labels import Labels
from ..document import Cell, Table


def descriptive_table(effects: Effects) -> Table:
    design = effects.design

    def row(name: str, values: Floats, formula: str) -> list[Cell]:
        ends = _tidy(np.quantile(values, [0, 0.5, 1]), values)
        return [name, values.mean(), values.std(ddof=1), *ends, formula]

    outcome = effects.labels[design.outcome].title
    rows = [row(outcome, design.observed, design.transform.formula(design.outcome))]
    terms = (design.x * design.x_scale + design.x_centre).T[1:]
    for term, x in zip(design.variables, terms, strict=True):
        encoding = design.encoding_of(term)
        if encoding.levels:
            rows.append(row(effects.name(term), x, effects.step(term).text))
        else:
            rows.append(
                row(
                    effects.label(term).title, design.values[term], encoding.transform.formula(term)
                )
            )
    header = [tr("Variable"), tr("Mean"), tr("SD"), tr("Minimum"), tr("Median"), tr("Maximum")]
    note = tr("{rows:,} stations; values in their own units.", rows=design.n)
    return Table(tr("Descriptive statistics"), [*header, tr("Modelled as")], rows, note)


def variable_moran_table(study: OutcomeStudy, effects: Effects) -> Table:
    rows = [
        [effects.name(name), *_moran_cells(found)] for name, found in study.variable_moran.items()
    ]
    header = [tr("Variable"), tr("Moran's I"), tr("Expected"), "z", "p"]
    note = tr(
        "Above its expected value, neighbouring stations are alike. Weights: {weights}.",
        weights=study.weights.description if study.weights else "",
    )
    return Table(tr("Moran's I of the variables"), header, rows, note)


def ols_table(fit: OlsFit, title: str, labels: Labels) -> Table:
    per_unit, effects = coefficient_columns(fit)[-1].values, Effects.of(fit, labels)
    rows: list[list[Cell]] = [
        [
            effects.name(name),
            _coefficient(fit.coefficients[j], fit.design),
            stars(fit.p[j]),
            _coefficient(fit.standard_errors[j], fit.design),
            fixed(fit.t[j], 2),
            p_value(fit.p[j]),
            fixed(fit.vif[j], 2),
            per_unit[j],
            effects.cell(name, fit.coefficients[j]),
            effects.step(name).text if j else "",
        ]
        for j, name in enumerate(fit.design.terms)
    ]
    header = [tr("Term"), tr("Coefficient"), "", tr("SE"), "t", "p", "VIF"]
    header += [tr("Unstandardised"), tr("Effect"), tr("For")]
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


def citywide_table(fit: Fit, labels: Labels) -> list[Table]:
    """None for a model that has only local coefficients."""
    if (found := fit.citywide) is None:
        return []
    effects, design = Effects.of(fit, labels), fit.design
    rows: list[list[Cell]] = [
        [
            effects.name(name),
            _coefficient(b, design),
            stars(p),
            _coefficient(se, design),
            fixed(z, 2),
            p_value(p),
        ]
        for name, b, se, z, p in zip(
            found.terms, found.estimates, found.standard_errors, found.t, found.p, strict=True
        )
    ]
    header = [
        tr("Term"),
        tr("Coefficient"),
        "",
        tr("SE"),
        "t" if np.isfinite(found.freedom) else "z",
        "p",
    ]
    title = tr("{model}: citywide coefficients", model=fit.model)
    return [Table(title, header, rows, scale_note(design))]


def comparison_table(study: OutcomeStudy) -> Table:
    rows: list[list[Cell]] = []
    models = comparison_rows(study, {})
    ranked = [fit for fit in study.fits if fit.model.ranks_by_aicc]
    for fit, model in zip(study.fits, models, strict=True):
        aicc: list[Cell] = [fixed(np.nan)] * 3
        if fit.model.ranks_by_aicc:
            gain = fixed(fit.aicc - ranked[0].aicc, 1)
            gain = replace(gain, marked=abs(fit.aicc - ranked[0].aicc) > CLEAR_AICC_GAIN)
            behind = fixed(fit.aicc - min(other.aicc for other in ranked), 1)
            aicc = [fixed(fit.aicc, 1), None if fit is ranked[0] else gain, behind]
        found = study.residual_moran.get(model["model_id"])
        rows.append([
            MODELS[model["model_id"]].label,
            fixed(model["r2"]),
            fixed(model.get("adj_r2", np.nan)),
            fixed(model["enp"], 1),
            *aicc,
            *([fixed(found.i), fixed(found.z, 2), p_value(found.p)] if found else [None] * 3),
        ])  # fmt: skip
    header = [
        tr("Model"),
        "R²",
        tr("Adjusted R²"),
        tr("Effective parameters"),
        "AICc",
    ]
    header += [
        tr("AICc less {model}'s", model=(ranked or study.fits)[0].model),
        tr("AICc less the lowest"),
        tr("Residual Moran's I"),
        "z",
        "p",
    ]
    note = tr(
        "These measure the fit to the stations that each model has seen. A lower AICc is better, "
        "and differences over 3 are marked. The best model is chosen by its error at stations "
        "left out, not by these."
    )
    if others := [fit.model for fit in study.fits if not fit.model.ranks_by_aicc]:
        note += " " + tr(
            "{model} is not tuned to AICc and keeps every variable, so none is given for it.",
            model=others[0],
        )
    if study.baselines:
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
