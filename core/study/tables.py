"""Models and their terms as tables, for scripts, the results explorer and the print layout."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ..arrays import Column
from ..regression.inference.masking import MaskedTerm
from ..regression.ols import OlsFit
from .local import LocalResult
from .outcome import OutcomeStudy

Row = dict[str, Any]

COMPARISON: dict[str, type] = {
    "outcome": object, "model": object, "r2": float, "adj_r2": float, "aicc": float,
    "moran_i": float, "moran_p": float, "enp": float, "n": int, "preferred": int, "layer": object,
    "rmse_random": float, "r2_random": float, "rmse_blocked": float, "r2_blocked": float,
    "converged": int, "model_id": object, "typical_random": float, "typical_blocked": float,
}  # fmt: skip
SUMMARY: dict[str, type] = {
    "term": object, "rule": object, "n_significant": int, "share_significant": float,
    "share_positive": float, "share_negative": float, "sig_min": float, "sig_max": float,
    "confounded": int,
}  # fmt: skip
TERMS: dict[str, type] = {
    "outcome": object, "model": object, **SUMMARY, "bandwidth": float, "bandwidth_km": float,
    "bandwidth_lower": float, "bandwidth_upper": float, "enp": float, "p_varies": float,
    "ols_estimate": float, "ols_se": float, "kernel": object, "adaptive": object,
    "correction": object, "alpha": float, "standardized": int, "log_outcome": int, "layer": object,
    "model_id": object,
}  # fmt: skip


def as_columns(rows: Iterable[Row], schema: Mapping[str, type]) -> list[Column]:
    """A value that a row lacks is NULL."""
    rows = list(rows)
    return [Column(n, np.array([row.get(n) for row in rows], kind)) for n, kind in schema.items()]


def coefficient_columns(fit: OlsFit) -> list[Column]:
    design = fit.design
    per_unit = fit.coefficients * design.y_scale / design.x_scale
    per_unit[0] += design.y_centre - per_unit[1:] @ design.x_centre[1:]
    return [
        Column("term", np.array(design.terms, dtype=object)),
        Column("estimate", fit.coefficients),
        Column("se", fit.standard_errors),
        Column("t", fit.t),
        Column("p", fit.p),
        Column("vif", fit.vif),
        Column("per_unit", per_unit),
    ]


def comparison_rows(study: OutcomeStudy, layers: Mapping[str, str]) -> list[Row]:
    """``layers`` names each model's layer, by its id."""
    best, rows = study.best_fit, []
    for fit in study.fits:
        id = fit.model.id
        row: Row = {
            "outcome": study.design.outcome, "model": fit.model.name, "model_id": id,
            "r2": fit.r2, "adj_r2": fit.adj_r2, "aicc": fit.aicc, "enp": fit.hat_trace,
            "n": study.design.n, "preferred": fit is best, "layer": layers.get(id),
            "converged": fit.converged,
        }  # fmt: skip
        if found := study.residual_moran.get(id):
            row |= {"moran_i": found.i, "moran_p": found.p}
        for check in (check for check in study.validations if id in check.errors):
            row[f"rmse_{check.scheme}"] = check.rmse(id)
            row[f"r2_{check.scheme}"] = check.r2(id)
            row[f"typical_{check.scheme}"] = check.typical[id].share
        rows.append(row)
    return rows


def summary_row(masked: MaskedTerm) -> Row:
    shown = masked.term.coefficients[masked.significant]
    rows = max(1, np.isfinite(masked.term.coefficients).sum())
    return {
        "term": masked.term.name,
        "rule": masked.rule_name,
        "n_significant": len(shown),
        "share_significant": masked.share,
        "share_positive": (shown > 0).sum() / rows,
        "share_negative": (shown < 0).sum() / rows,
        "sig_min": shown.min() if len(shown) else np.nan,
        "sig_max": shown.max() if len(shown) else np.nan,
        "confounded": masked.term.confounded,
    }


def term_rows(result: LocalResult, ols: OlsFit | None, layer: str | None = None) -> Sequence[Row]:
    fit, design = result.fit, result.fit.design
    shared = {
        "outcome": design.outcome, "model": fit.model.name, "model_id": fit.model.id,
        "layer": layer, "standardized": design.is_standardized, "log_outcome": design.log_outcome,
    }  # fmt: skip
    rows = []
    for j, masked in enumerate(result.terms):
        row = shared | summary_row(masked)
        row |= {"correction": masked.rule.correction, "alpha": masked.rule.alpha}
        for bandwidth in fit.bandwidths[j : j + 1]:
            row |= {"bandwidth": bandwidth.value, "bandwidth_km": bandwidth.kilometres}
            row |= {"kernel": fit.settings.kernel, "adaptive": int(fit.settings.adaptive)}
        row["enp"] = masked.term.enp
        if result.curves and (curve := result.curves[j]):
            row |= {"bandwidth_lower": curve.lower, "bandwidth_upper": curve.upper}
        if result.variability:
            row["p_varies"] = result.variability.p[j]
        if ols and masked.term.name in ols.design.terms:
            k = ols.design.terms.index(masked.term.name)
            row |= {"ols_estimate": ols.coefficients[k], "ols_se": ols.standard_errors[k]}
        rows.append(row)
    return rows
