"""A model's output layer: its columns on the input's rows, and its styles."""

from __future__ import annotations

from dataclasses import dataclass

from ..arrays import Column
from ..prediction.predictor import Predictor
from ..regression.results import Fit
from ..symbology import Symbology
from ..wording.labels import Labels
from .effects import Effects
from .fields import EXPECTED, estimate_columns, fit_columns, mask_columns, on_all_rows
from .local import LocalResult
from .outcome import OutcomeStudy
from .styles import local_r2_style, most_telling_first, residual_style, term_style


@dataclass(frozen=True)
class ResultFields:
    columns: list[Column]
    styles: list[Symbology]
    """The first is the one that the layer opens with."""


def study_layers(study: OutcomeStudy, labels: Labels | None = None) -> dict[str, ResultFields]:
    """By the model's id: the best first, and then the most flexible."""
    best, layers = study.best_fit, {}
    for fit in sorted(study.fits, key=lambda fit: (fit is best, bool(fit.local)))[::-1]:
        result = study.result_of(fit)
        layers[fit.model.id] = local_layer(result, labels) if result else global_layer(fit)
    layers[best.model.id].columns.extend(_expected(best))
    return layers


def _expected(fit: Fit) -> list[Column]:
    """What each station would be given if its own outcome were unknown."""
    found = Predictor(fit).left_out()
    ends = dict(zip(EXPECTED, (found.predicted, found.lower, found.upper), strict=True))
    return on_all_rows([Column(name, values) for name, values in ends.items()], fit)


def global_layer(fit: Fit) -> ResultFields:
    columns = on_all_rows(fit_columns(fit), fit)
    return ResultFields(columns, fit_styles(columns))


def local_layer(result: LocalResult, labels: Labels | None = None) -> ResultFields:
    fit, effects = result.fit, Effects.of(result.fit, labels)
    columns = fit_columns(fit)
    for masked, errors in zip(result.terms, fit.standard_errors.T, strict=True):
        columns += [*estimate_columns(masked.term, errors), *mask_columns(masked)]
    if result.collinearity is not None:
        columns += result.collinearity.columns()
    columns = on_all_rows(columns, fit)
    if result.collinearity is not None:
        columns.append(result.collinearity.fault_column())
    mapped = {m.term.name: term_columns(result, j, effects) for j, m in enumerate(result.terms)}
    columns += [effect for _, _, *natural in mapped.values() for effect in natural]
    varies = dict(zip(mapped, result.variability.p, strict=True)) if result.variability else {}
    terms = [
        term_style(m, *mapped[m.term.name], p_varies=varies.get(m.term.name))
        for m in most_telling_first(result.terms)
    ]
    return ResultFields(columns, terms + fit_styles(columns))


def term_columns(result: LocalResult, term: int, effects: Effects) -> list[Column]:
    """What `term_style` takes, on the input's rows. The intercept has no effects."""
    masked = result.terms[term]
    name, coefficients = masked.term.name, masked.term.coefficients
    columns = [Column(f"beta_{name}", coefficients), mask_columns(masked)[1]]
    if term:
        columns.append(effects.column(name, effects.of_step(name, coefficients)))
    return on_all_rows(columns, result.fit)


def fit_styles(columns: list[Column]) -> list[Symbology]:
    named = _named(columns)
    local = [local_r2_style(named["local_r2"])] if "local_r2" in named else []
    return [residual_style(named["std_residual"]), *local]


def _named(columns: list[Column]) -> dict[str, Column]:
    return {column.name: column for column in columns}
