"""The checked and scaled table that every model is fitted to."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Bools, Floats, Texts
from ..errors import InputError
from ..i18n import listing, tr
from ..statistics import is_constant

INTERCEPT = "Intercept"


@dataclass(frozen=True)
class Design:
    """The n complete rows of a table, with p terms of which the first is the intercept.

    ``y`` and ``x`` are as the model sees them: original = value * scale + centre.
    """

    outcome: str
    terms: tuple[str, ...]
    y: Floats
    x: Floats
    """(n, p), with ones in the first column."""
    coordinates: Floats
    """(n, 2) or (n, 3), in metres."""
    stations: Texts
    """What to call each row in a message."""
    used: Bools
    """Which rows of the input table these are."""
    y_centre: float
    y_scale: float
    x_centre: Floats
    x_scale: Floats
    log_outcome: bool = False
    """Whether the outcome was replaced by its natural logarithm before scaling."""
    left_out: tuple[tuple[str, tuple[str, ...]], ...] = ()
    """Each row that is not used: its name, and the fields (or position) that it lacks."""

    @property
    def n(self) -> int:
        return len(self.y)

    @property
    def variables(self) -> tuple[str, ...]:
        return self.terms[1:]

    @property
    def is_standardized(self) -> bool:
        return bool(self.x_centre.any() or (self.x_scale != 1).any())

    def with_variables(self, variables: Sequence[str]) -> Design:
        """The same rows with only some of the variables."""
        keep = [0, *(self.terms.index(variable) for variable in variables)]
        return replace(
            self,
            terms=(INTERCEPT, *variables),
            x=self.x[:, keep],
            x_centre=self.x_centre[keep],
            x_scale=self.x_scale[keep],
        )

    def in_outcome_units(self, fitted: Floats) -> Floats:
        """Undo the scaling and the logarithm; a logged outcome comes back as its median."""
        values = fitted * self.y_scale + self.y_centre
        with np.errstate(over="ignore"):
            return np.exp(values) if self.log_outcome else values

    def on_all_rows(self, values: Floats) -> Floats:
        """Spread one value per fitted row over the input's rows, with NaN at those left out."""
        spread = np.full(len(self.used), np.nan)
        spread[self.used] = values
        return spread


def prepare(
    table: Mapping[str, ArrayLike],
    outcome: str,
    variables: Sequence[str],
    coordinates: ArrayLike,
    *,
    stations: Sequence[str] | Texts | None = None,
    also_needs: Sequence[str] = (),
    standardize: bool = True,
    scale_outcome: bool = True,
    log_outcome: bool = False,
) -> Design:
    """Keep the rows that have a position and every value, and scale to z-scores if asked.

    ``table`` is a dict of columns or a data frame. Dependence among the variables is left to
    `require_independent`, because screening starts from dependent ones. ``also_needs`` names
    further columns, such as an offset, that a row must have.
    """
    variables = list(dict.fromkeys(variables))
    _check_names(outcome, variables)
    names = [outcome, *variables, *also_needs]
    values = np.column_stack([np.asarray(table[name], dtype=float) for name in names])
    places = np.asarray(coordinates, dtype=float)
    labels = np.array(row_names(len(values)) if stations is None else stations, dtype=object)
    used = np.isfinite(values).all(axis=1) & np.isfinite(places).all(axis=1)
    _check_enough_rows(values, used, names)
    known = np.column_stack([np.isfinite(values), np.isfinite(places).all(axis=1)])
    needs = np.array([*names, tr("a position")], dtype=object)
    left_out = tuple((labels[row], tuple(needs[~known[row]])) for row in np.flatnonzero(~used))
    names = [outcome, *variables]
    values, labels = values[used, : len(names)], labels[used]
    if log_outcome:
        values[:, 0] = _logarithm(values[:, 0], outcome, labels)
    _check_not_constant(values, names)

    centre, scale = np.zeros(len(names)), np.ones(len(names))
    if standardize:
        scaled = slice(0 if scale_outcome else 1, None)
        centre[scaled], scale[scaled] = values.mean(axis=0)[scaled], values.std(axis=0)[scaled]
    x = (values - centre) / scale
    y, y_centre, y_scale = x[:, 0].copy(), float(centre[0]), float(scale[0])
    x[:, 0], centre[0], scale[0] = 1.0, 0.0, 1.0
    terms = (INTERCEPT, *variables)
    return Design(
        outcome, terms, y, x, places[used], labels, used, y_centre, y_scale, centre, scale,
        log_outcome, left_out,
    )  # fmt: skip


def rows_left_out(design: Design) -> str:
    """A sentence for the log that counts and names the rows that are not used."""
    return tr(
        "{outcome}: {count} of {total} rows are left out for lack of {fields}: {stations}.",
        outcome=design.outcome,
        count=len(design.left_out),
        total=len(design.used),
        fields=listing(dict.fromkeys(need for _, needs in design.left_out for need in needs)),
        stations=listing(name for name, _ in design.left_out),
    )


def row_names(count: int) -> list[str]:
    """What to call stations that have no name."""
    pattern = tr("row {number}", number="{}")
    return [pattern.format(number) for number in range(1, count + 1)]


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
    for index in np.flatnonzero(np.abs(np.diag(triangle)) < 1e-6)[:1]:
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


def _check_names(outcome: str, variables: list[str]) -> None:
    if outcome in variables:
        raise InputError(
            tr(
                "“{field}” is the outcome and also an explanatory variable. "
                "Take it out of the explanatory variables.",
                field=outcome,
            )
        )
    if INTERCEPT.casefold() in map(str.casefold, variables):
        raise InputError(tr("“Intercept” is the name of the constant term. Rename that field."))


def _check_enough_rows(values: Floats, used: Bools, names: list[str]) -> None:
    if used.sum() >= 5:
        return
    message = tr(
        "Only {rows} of {total} rows have a position and a value in every field; "
        "a model needs at least 5.",
        rows=used.sum(),
        total=len(used),
    )
    gaps = (~np.isfinite(values)).sum(axis=0)
    if gaps.any():
        message += " " + tr(
            "“{field}” is empty in {count} rows: fill it or leave it out.",
            field=names[gaps.argmax()],
            count=gaps.max(),
        )
    raise InputError(message)


def _logarithm(values: Floats, outcome: str, stations: Texts) -> Floats:
    if (values <= 0).any():
        raise InputError(
            tr(
                "“{field}” is 0 or less at {stations}, so it has no logarithm. "
                "Switch the logarithm off, or use a Poisson model for counts.",
                field=outcome,
                stations=listing(stations[values <= 0]),
            )
        )
    return np.log(values)


def _check_not_constant(values: Floats, names: list[str]) -> None:
    for index in np.flatnonzero(is_constant(values))[:1]:
        raise InputError(
            tr(
                "“{field}” is {value:g} at every station, so it cannot be modelled. Leave it out.",
                field=names[index],
                value=values[0, index],
            )
        )
