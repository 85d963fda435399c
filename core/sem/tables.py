"""A study's results as columns, one group after another."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Column
from .findings import Wording, verdict, verdict_text
from .likelihood import LikelihoodFit
from .solution import latent_scores
from .study import Fit, Group, Study

_Fields = dict[str, NDArray[Any]]


def parameter_table(study: Study) -> list[Column]:
    """Every parameter, fixed or free, and every ``:=`` line."""

    def fields(group: Group) -> _Fields:
        rows = [i for i, q in enumerate(group.fit.quantities) if not q.is_effect]
        named = {key: _texts(group, rows, key) for key in ("lhs", "op", "rhs", "label")}
        return named | _numbers(group.fit, rows)

    return _stacked(study, fields)


def effect_table(study: Study) -> list[Column]:
    """The direct, indirect and total effect of each cause on each outcome that it reaches."""

    def fields(group: Group) -> _Fields:
        rows = [i for i, q in enumerate(group.fit.quantities) if q.is_effect]
        keys = {"outcome": "lhs", "cause": "rhs", "effect": "op"}
        named = {name: _texts(group, rows, key) for name, key in keys.items()}
        numbers = _numbers(group.fit, rows)
        return named | {key: numbers[key] for key in numbers if key not in ("rhat", "ess")}

    return _stacked(study, fields)


def hypothesis_table(study: Study, wording: Wording) -> list[Column]:
    def fields(group: Group) -> _Fields:
        rows = wording.rows(group)
        return {
            "hypothesis": _texts(group, rows, "label"),
            "link": np.array([wording.statement(study.model, r) for r in rows], dtype=object),
            **{key: _texts(group, rows, key) for key in ("lhs", "op", "rhs")},
            **_numbers(group.fit, rows),
            "verdict": np.array([verdict_text(verdict(group, r, wording)) for r in rows], object),
        }

    return _stacked(study, fields)


def score_columns(study: Study) -> list[Column]:
    """``score_<latent>`` and its uncertainty ``score_sd_<latent>``, for every row of the table."""
    latent = study.model.latent
    scores = np.full((2, study.table_rows, len(latent)), np.nan)
    for group in study.groups:
        if group.reliable or not isinstance(group.fit, LikelihoodFit):
            scores[:, group.rows] = latent_scores(group.structure, group.draws)
    return [
        Column(f"{prefix}_{name}", values[:, i])
        for prefix, values in zip(("score", "score_sd"), scores, strict=True)
        for i, name in enumerate(latent)
    ]


def _texts(group: Group, rows: Sequence[int], key: str) -> NDArray[Any]:
    return np.array([getattr(group.fit.quantities[r], key) or None for r in rows], dtype=object)


def _numbers(fit: Fit, rows: Sequence[int]) -> _Fields:
    if isinstance(fit, LikelihoodFit):
        keys = ["estimate", "se", "z", "p", "lower", "upper", "std", "std_se"]
        return {key: getattr(fit, key)[rows] for key in keys}
    keys = ["mean", "sd", "lower", "upper", "rhat", "ess", "std"]
    return {key: getattr(fit, key)[rows] for key in keys} | {"sign_flips": fit.flips[rows]}


def _stacked(study: Study, fields: Callable[[Group], _Fields]) -> list[Column]:
    parts = [fields(group) for group in study.groups]
    columns = [Column(key, np.concatenate([part[key] for part in parts])) for key in parts[0]]
    if not study.grouped:
        return columns
    names = np.array([group.name for group in study.groups], dtype=object)
    sizes = [len(next(iter(part.values()))) for part in parts]
    return [Column("group", np.repeat(names, sizes)), *columns]
