"""The checked, transformed and scaled table that every model is fitted to."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..arrays import Bools, Floats, Ints, Texts
from ..errors import InputError
from ..i18n import listing, tr
from ..progress import Progress
from ..statistics import is_constant
from ..tables.missing import as_modelled
from .rows import Rows, is_empty, too_sparse, usable_rows
from .transforms import (
    LOGARITHM,
    UNCHANGED,
    Encoding,
    Transform,
    as_field,
    better_fitting,
    encodings,
    outcome_transform,
    require_terms,
    transform_notes,
)

INTERCEPT = "Intercept"


@dataclass(frozen=True, kw_only=True)
class Scaling:
    """What `prepare` was asked to do, so that it can be done again on other rows."""

    standardize: bool
    scale_outcome: bool
    log_outcome: bool
    automatic: bool


@dataclass(frozen=True, kw_only=True)
class Design(Rows):
    """The n usable rows of a table, with p terms of which the first is the intercept.

    ``y`` and ``x`` are as the model sees them: transformed = value * scale + centre.
    """

    outcome: str
    terms: tuple[str, ...]
    y: Floats
    x: Floats
    """(n, p), with ones in the first column."""
    y_centre: float
    y_scale: float
    x_centre: Floats
    x_scale: Floats
    scaling: Scaling
    transform: Transform
    """The outcome's."""
    encodings: tuple[Encoding, ...]
    """How each explanatory field became terms."""
    dropped: tuple[str, ...] = ()
    """Candidate fields that are `sparse` or the same at every station, and so have no term."""
    sparse: tuple[str, ...] = ()
    """Those that too few stations have."""

    @property
    def n(self) -> int:
        return len(self.y)

    @property
    def variables(self) -> tuple[str, ...]:
        """The terms but the intercept. A number's is named as its field."""
        return self.terms[1:]

    @property
    def fields(self) -> tuple[str, ...]:
        """The fields that the terms come from."""
        return tuple(encoding.field for encoding in self.encodings)

    @property
    def observed(self) -> Floats:
        """The outcome in its own units."""
        return self.values[self.outcome]

    @property
    def log_outcome(self) -> bool:
        return self.transform.is_log

    @property
    def is_standardized(self) -> bool:
        return bool(self.x_centre.any() or (self.x_scale != 1).any())

    @property
    def notes(self) -> list[str]:
        """Sentences that say what was transformed."""
        return transform_notes(self.outcome, self.transform, self.encodings)

    @property
    def warnings(self) -> list[str]:
        """Sentences that count and name the rows and fields that are not used."""
        warnings = self.row_warnings(self.outcome)
        if self.dropped:
            warning = tr(
                "{outcome}: these variables are empty at too many stations, or the same at every "
                "one, and are left out: {fields}.",
                outcome=self.outcome,
                fields=listing(self.dropped, len(self.dropped)),
            )
            warnings.append(warning)
        return warnings

    def log(self, progress: Progress) -> None:
        for warning in self.warnings:
            progress.warn(warning)
        for note in self.notes:
            progress.info(note)

    def encoding_of(self, term: str) -> Encoding:
        return next(encoding for encoding in self.encodings if term in encoding.terms)

    def terms_of(self, fields: Iterable[str]) -> tuple[str, ...]:
        """The terms that some fields have here. A term's own name stands for it too."""
        named = set(fields)
        named |= {term for each in self.encodings if each.field in named for term in each.terms}
        return tuple(term for term in self.terms if term in named)

    def with_variables(self, variables: Sequence[str]) -> Design:
        """The same rows with only some of the terms."""
        keep = [0, *(self.terms.index(variable) for variable in variables)]
        return replace(
            self,
            terms=(INTERCEPT, *variables),
            x=self.x[:, keep],
            x_centre=self.x_centre[keep],
            x_scale=self.x_scale[keep],
            encodings=tuple({e.field: e for e in map(self.encoding_of, variables)}.values()),
        )

    def on_rows(self, rows: Bools | Ints) -> Design:
        """The design that some of these rows would give alone: every scale is decided again."""
        part = Rows(
            values={name: column[rows] for name, column in self.values.items()},
            coordinates=self.coordinates[rows],
            stations=self.stations[rows],
            used=np.ones(len(self.y[rows]), dtype=bool),
        )
        return _designed(part, self.outcome, self.fields, self.scaling, droppable=True)

    def terms_at(self, table: Mapping[str, ArrayLike], rows: int) -> Floats:
        """(rows, p) as the model sees them, from fields in their own units; NaN for no value."""
        columns = {INTERCEPT: np.ones(rows)}
        for each in self.encodings:
            values = as_field(table[each.field])
            if each.reference is None:
                _require_numbers(values, each.field)
                # Among the fitted values, even a single row's code stands out.
                values = as_modelled(np.concatenate([values, self.values[each.field]]))[:rows]
            columns |= zip(each.terms, each.columns(values).T, strict=True)
        x = np.column_stack([columns[term] for term in self.terms])
        return np.asarray((x - self.x_centre) / self.x_scale)

    def in_outcome_units(self, fitted: Floats) -> Floats:
        """Undo the scaling and the transform; a logged outcome comes back as its median."""
        return self.transform.back(fitted * self.y_scale + self.y_centre)

    def on_all_rows(self, values: Floats) -> Floats:
        """Spread one value per fitted row over the input's rows, with NaN at those left out."""
        spread = np.full(len(self.used), np.nan)
        spread[self.used] = values
        return spread

    def canonical_order(self) -> Ints:
        """An order of the rows that does not depend on the order in which they were given."""
        return np.lexsort(np.round([*self.coordinates.T, self.y], 9))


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
    transform: bool = False,
    droppable: bool = False,
    keep: Sequence[str] = (),
) -> Design:
    """Keep the usable rows, make terms of the fields, and scale them to z-scores if asked.

    ``table`` is a dict of columns or a data frame, and ``coordinates`` are in metres. With
    ``transform``, skewed fields get logarithms. A constant or empty variable is refused unless
    ``droppable``; with both, one that is `too_sparse` goes too, but for those to ``keep``.
    Dependence among the variables is left to `require_independent`, because screening starts from
    dependent ones. ``also_needs`` names further columns, such as an offset, that a row must have.
    """
    variables = list(dict.fromkeys(variables))
    _check_names(outcome, variables)
    empty = [name for name in variables if is_empty(table[name])] if droppable else []
    if droppable and transform:
        empty += too_sparse(table, outcome, [v for v in variables if v not in empty], keep)
    variables = [name for name in variables if name not in empty] or variables
    rows = usable_rows(table, [outcome, *variables, *also_needs], coordinates, stations)
    # A variable that tells no stations apart must not cost those that lack it.
    same = [name for name in variables if droppable and _is_same(rows.values[name])]
    lacking = {need for _, needs in rows.left_out for need in needs}
    idle = [name for name in same if name in lacking and len(same) < len(variables)]
    if idle:
        variables = [name for name in variables if name not in idle]
        rows = usable_rows(table, [outcome, *variables, *also_needs], coordinates, stations)
    for name in (outcome, *also_needs):
        _require_numbers(rows.values[name], name)
    scaling = Scaling(
        standardize=standardize,
        scale_outcome=scale_outcome,
        log_outcome=log_outcome,
        automatic=transform,
    )
    texts = {name: rows.values[name] for name in variables if rows.values[name].dtype == object}
    varying = {name: column for name, column in texts.items() if not _is_same(column)}
    require_terms(encodings(varying, automatic=False))
    design = _designed(rows, outcome, variables, scaling, droppable=droppable)
    return replace(design, dropped=(*design.dropped, *idle, *empty), sparse=tuple(empty))


def _designed(
    rows: Rows, outcome: str, fields: Sequence[str], scaling: Scaling, *, droppable: bool
) -> Design:
    observed = rows.values[outcome]
    constant = [name for name in (outcome, *fields) if _is_same(rows.values[name])]
    if constant and (constant[0] == outcome or not droppable or len(constant) == len(fields)):
        value = rows.values[constant[0]][0]
        raise InputError(
            tr(
                "“{field}” is {value} at every station, so it cannot be modelled. Leave it out.",
                field=constant[0],
                value=value if isinstance(value, str) else f"{value:g}",
            )
        )
    varying = {name: rows.values[name] for name in fields if name not in constant}
    transform = _outcome_transform(rows, outcome, scaling)
    encoded = tuple(e for e in encodings(varying, automatic=scaling.automatic) if e.terms)
    if scaling.automatic and scaling.scale_outcome and not transform.is_log:
        encoded = better_fitting(encoded, varying, observed)
    columns = [each.columns(varying[each.field]) for each in encoded]
    values = np.column_stack([transform.forward(observed), *columns])
    centre, scale = np.zeros(values.shape[1]), np.ones(values.shape[1])
    if scaling.standardize:
        scaled = slice(0 if scaling.scale_outcome else 1, None)
        centre[scaled], scale[scaled] = values.mean(axis=0)[scaled], values.std(axis=0)[scaled]
    x = (values - centre) / scale
    y, y_centre, y_scale = x[:, 0].copy(), float(centre[0]), float(scale[0])
    x[:, 0], centre[0], scale[0] = 1.0, 0.0, 1.0
    return Design(
        **vars(rows),
        outcome=outcome,
        terms=(INTERCEPT, *(term for each in encoded for term in each.terms)),
        y=y,
        x=x,
        y_centre=y_centre,
        y_scale=y_scale,
        x_centre=centre,
        x_scale=scale,
        scaling=scaling,
        transform=transform,
        encodings=encoded,
        dropped=tuple(constant),
    )


def _outcome_transform(rows: Rows, outcome: str, scaling: Scaling) -> Transform:
    observed, transform = rows.values[outcome], UNCHANGED
    if scaling.automatic and scaling.scale_outcome:
        transform = outcome_transform(observed)
    if transform.is_log or not scaling.log_outcome:
        return transform
    if (observed <= 0).any():
        raise InputError(
            tr(
                "“{field}” is 0 or less at {stations}, so it has no logarithm. "
                "Switch the logarithm off, or use a Poisson model for counts.",
                field=outcome,
                stations=listing(rows.stations[observed <= 0]),
            )
        )
    return LOGARITHM


def _is_same(column: NDArray[Any]) -> bool:
    return bool((column == column[0]).all() if column.dtype == object else is_constant(column))


def _require_numbers(column: NDArray[Any], field: str) -> None:
    if column.dtype == object:
        raise InputError(
            tr(
                "“{field}” must hold numbers, and has text such as {values}.",
                field=field,
                values=listing(sorted(set(filter(None, column)), reverse=True)[:3]),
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
