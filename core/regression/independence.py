"""Variables that others determine, which leave a model with no single answer."""

from __future__ import annotations

import numpy as np

from ..errors import InputError
from ..i18n import listing, tr
from .design import Design

DEPENDENT = 1e-6
"""A column of length 1 is a combination of others if they leave less of it than this."""


def require_independent(design: Design) -> None:
    """Refuse too few rows for the terms, or a variable that is a combination of others."""
    needed = len(design.terms) + 3
    if design.n < needed:
        raise InputError(
            tr(
                "{count} variables need at least {needed} complete rows, and there are {rows}. "
                "Use fewer variables or more stations.",
                count=len(design.variables),
                needed=needed,
                rows=design.n,
            )
        )
    centred = design.x[:, 1:] - design.x[:, 1:].mean(axis=0)
    triangle = np.linalg.qr(centred / np.linalg.norm(centred, axis=0), mode="r")
    for index in np.flatnonzero(np.abs(np.diag(triangle)) < DEPENDENT)[:1]:
        weights = np.linalg.solve(triangle[:index, :index], triangle[:index, index])
        raise InputError(
            tr(
                "“{variable}” can be worked out from {others}, so their effects cannot be told "
                "apart. Leave one of them out.",
                variable=design.variables[index],
                others=listing(
                    f"“{design.variables[j]}”" for j in np.flatnonzero(weights**2 > 1e-10)
                ),
            )
        )


def independent(design: Design) -> Design:
    """The design without each variable that those before it determine."""
    rest = design.x[:, 1:] - design.x[:, 1:].mean(axis=0)
    rest /= np.linalg.norm(rest, axis=0)
    kept = []
    for name, column in zip(design.variables, rest.T, strict=True):
        if (length := np.linalg.norm(column)) >= DEPENDENT:
            kept.append(name)
            rest -= np.outer(column, column @ rest) / length**2
    return design.with_variables(kept)
