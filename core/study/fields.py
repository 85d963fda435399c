"""The fields that a model adds to the station layer."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from typing import get_args

import numpy as np

from ..arrays import Column, Floats
from ..errors import InputError
from ..regression.inference.imported import SHAPEFILE_NAME, ImportedTerm, imported_terms
from ..regression.inference.masking import Correction, LocalTerm, MaskedTerm, Rule
from ..regression.results import Fit

PER_TERM = (
    "beta",
    "se",
    "t",
    "p",
    "ptest",
    "pmodel",
    "padj",
    "sig",
    "effect",
    "enp",
    "confounded",
    "vif",
    "vdp",
)
PER_MODEL = (
    "predicted", "residual", "std_residual", "leverage", "cooks_d", "local_r2", "local_cn",
    "collinear",
)  # fmt: skip
EXPECTED = ("expected", "expected_lower", "expected_upper")


def fit_columns(fit: Fit) -> list[Column]:
    design = fit.design
    predicted = design.in_outcome_units(fit.fitted)
    return [
        Column("predicted", predicted),
        Column("residual", design.observed - predicted),
        Column("std_residual", fit.std_residuals),
        Column("leverage", fit.leverage),
        Column("cooks_d", fit.cooks_distance),
        *fit.columns(),
    ]


def estimate_columns(term: LocalTerm, standard_errors: Floats) -> list[Column]:
    """With these, `stored_terms` can mask the term again from the layer alone."""
    rows = np.ones(len(term.t))
    optional = {
        "ptest": term.p_test,
        "pmodel": term.p_model,
        "enp": None if term.enp is None else term.enp * rows,
        "confounded": rows if term.confounded else None,
    }
    fields = {"beta": term.coefficients, "se": standard_errors, "t": term.t, "p": term.p}
    fields |= {prefix: values for prefix, values in optional.items() if values is not None}
    return [Column(f"{prefix}_{term.name}", values) for prefix, values in fields.items()]


def mask_columns(masked: MaskedTerm) -> list[Column]:
    name = masked.term.name
    return [Column(f"padj_{name}", masked.p_adjusted), Column(f"sig_{name}", masked.coefficients)]


def stored_terms(fields: Sequence[str], read: Callable[[str], Floats]) -> dict[str, LocalTerm]:
    """The terms of a result table, ours or another program's, by their coefficient's field."""

    def beside(prefix: str, found: ImportedTerm) -> Floats | None:
        field = field_beside(fields, found.field, prefix)
        return None if field is None else read(field)

    terms = {}
    for found in imported_terms(fields, read):
        enp = beside("enp", found)
        terms[found.field] = LocalTerm(
            name=found.name,
            coefficients=found.coefficients,
            t=found.t,
            p=found.p,
            p_test=beside("ptest", found),
            p_model=beside("pmodel", found),
            enp=None if enp is None or np.isnan(enp).all() else float(np.nanmax(enp)),
            confounded=beside("confounded", found) is not None,
        )
    return terms


def field_beside(fields: Sequence[str], coefficients: str, prefix: str) -> str | None:
    """A term's field with another prefix.

    A shapefile cuts the names, and numbers those that then clash; but a term's fields still follow
    its coefficients.
    """
    wanted = f"{prefix}_{coefficients.strip().partition('_')[2]}".casefold()
    if any(len(field.encode()) > SHAPEFILE_NAME for field in fields):
        return next((field for field in fields if field.casefold() == wanted), None)
    after = fields[fields.index(coefficients) + 1 :]
    for field in takewhile(lambda field: not field.casefold().startswith("beta_"), after):
        if field.casefold().startswith(f"{prefix}_"[:7]):
            return field
    return None


def stored_rule(
    terms: Mapping[str, LocalTerm], fields: Sequence[str], read: Callable[[str], Floats]
) -> Rule | None:
    """The rule that gives a layer's own ``padj_`` and ``sig_`` fields, if it has them."""
    own = [
        [field_beside(fields, field, prefix) or "" for field in terms] for prefix in ("padj", "sig")
    ]
    if not all(map(all, own)):
        return None
    stored, shown = (np.concatenate([read(field) for field in each]) for each in own)
    passed = np.isfinite(shown)
    low = stored[passed].max(initial=0)
    high = np.fmin.reduce(stored[~passed], initial=1)
    roundest = (float(f"{(low + high) / 2:.{digits}g}") for digits in range(1, 17))
    levels = [a for a in (0.05, 0.01, 0.1, 0.001, *roundest) if low < a <= high and a < 1]
    for correction in get_args(Correction) if levels else ():
        rule = Rule(correction=correction, alpha=levels[0])
        with suppress(InputError):
            adjusted = np.concatenate(
                [MaskedTerm(term, rule).p_adjusted for term in terms.values()]
            )
            if np.allclose(adjusted, stored, atol=1e-9, equal_nan=True):
                return rule
    return None


def earlier_results(fields: Sequence[str]) -> list[str]:
    """The fields of an earlier model. A user's own ``p_income`` has no ``beta_income`` with it."""
    present = set(fields)
    terms = [name.removeprefix("beta_") for name in fields if name.startswith("beta_")]
    terms = [term for term in terms if {f"se_{term}", f"t_{term}"} <= present]
    stale = {f"{prefix}_{term}" for term in terms for prefix in PER_TERM}
    if {"predicted", "std_residual"} <= present:
        stale |= set(PER_MODEL)
    if "expected_lower" in present and "std_residual" in present:
        stale |= set(EXPECTED)
    return [name for name in fields if name in stale]


def on_all_rows(columns: Sequence[Column], fit: Fit) -> list[Column]:
    return [replace(column, values=fit.design.on_all_rows(column.values)) for column in columns]
