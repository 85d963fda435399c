"""Which rows of a table a model may use: those that are complete, and no repeat of another."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..arrays import Bools, Floats, Texts
from ..errors import InputError
from ..formatting import row_names
from ..i18n import listing, tr
from ..space.platforms import repeated_rows, repeats_warning
from ..tables.missing import as_modelled, modelled_codes
from .transforms import as_field, is_known

FEWEST_ROWS = 5
ENOUGH_ROWS = 50
"""From so many complete rows, no variable is given up for the sake of more."""


@dataclass(frozen=True, kw_only=True)
class Rows:
    """The usable rows of a table, in the fields' own units."""

    values: Mapping[str, NDArray[Any]]
    """By field: floats, or texts for a category."""
    coordinates: Floats
    """(n, 2) or (n, 3), in metres."""
    stations: Texts
    """What to call each row in a message."""
    used: Bools
    """Which rows of the input table these are."""
    left_out: tuple[tuple[str, tuple[str, ...]], ...] = ()
    """Each row that is incomplete: its name, and the fields (or position) that it lacks."""
    repeats: tuple[str, ...] = ()
    """The rows that are not used because they repeat another."""

    def row_warnings(self, outcome: str) -> list[str]:
        """Sentences that count and name the rows that are not used."""
        warnings = []
        if self.left_out:
            warning = tr(
                "{outcome}: {count} of {total} rows are left out for lack of {fields}: {stations}.",
                count=len(self.left_out),
                fields=listing(dict.fromkeys(need for _, needs in self.left_out for need in needs)),
                stations=listing(name for name, _ in self.left_out),
                outcome=outcome,
                total=len(self.used),
            )
            warnings.append(warning)
        if self.repeats:
            warnings.append(repeats_warning(outcome, self.repeats, len(self.used)))
        return warnings


def is_empty(column: ArrayLike) -> bool:
    """Whether a field has too few values for any model."""
    return bool(is_known(as_field(column)).sum() < FEWEST_ROWS)


def too_sparse(
    table: Mapping[str, ArrayLike], outcome: str, variables: Sequence[str], keep: Sequence[str]
) -> list[str]:
    """The variables, emptiest first, whose gaps would leave few rows and under half of them."""
    _require_same_rows({name: table[name] for name in (outcome, *variables)}, table[outcome], None)
    counted = is_known(as_modelled(as_field(table[outcome])))
    known = {name: is_known(as_modelled(as_field(table[name])))[counted] for name in variables}
    sparse: list[str] = []
    for name in sorted(set(variables) - set(keep), key=lambda name: (known[name].sum(), name)):
        complete = np.all(list(known.values()), axis=0).sum()
        if complete >= min(counted.sum() / 2, ENOUGH_ROWS) or known[name].all() or len(known) == 1:
            break
        sparse.append(name)
        del known[name]
    return sparse


def usable_rows(
    table: Mapping[str, ArrayLike],
    fields: Sequence[str],
    coordinates: ArrayLike,
    stations: Sequence[str] | Texts | None,
) -> Rows:
    """The first of the ``fields`` is the outcome."""
    _require_same_rows({name: table[name] for name in fields}, coordinates, stations)
    values = {name: as_field(table[name]) for name in fields}
    places = np.asarray(coordinates, dtype=float)
    names = np.array(row_names(len(places)) if stations is None else stations, dtype=object)
    needs, known = [], []
    for name, column in values.items():
        needs.append(name)
        known.append(is_known(column))
        if column.dtype != object and (coded := modelled_codes(column)).any():
            code = f"{column[coded][0]:.12g}"
            needs.append(tr("{field} (coded {code})", field=name, code=code))
            known.append(~coded)
    needs.append(tr("a position"))
    known.append(np.isfinite(places).all(axis=1))
    lacking = ~np.column_stack(known)
    used = ~lacking.any(axis=1)
    _require_enough(used, lacking[:, :-1], needs)
    _require_metres(places[used])
    left_out = tuple(
        (names[row], tuple(needs[j] for j in np.flatnonzero(lacking[row])))
        for row in np.flatnonzero(~used)
    )
    rows = np.flatnonzero(used)
    repeated = rows[
        repeated_rows([column[rows] for column in values.values()], places[rows], names[rows])
    ]
    used[repeated] = False
    _require_enough(used, lacking[:, :-1], needs)
    return Rows(
        values={name: column[used] for name, column in values.items()},
        coordinates=places[used],
        stations=names[used],
        used=used,
        left_out=left_out,
        repeats=tuple(names[repeated]),
    )


def _require_same_rows(columns: Mapping[str, Any], coordinates: Any, stations: Any) -> None:
    """Rows go together by position, so pandas objects must not label them in different orders."""
    given = {**columns, "coordinates": coordinates}
    given |= {} if stations is None else {"stations": stations}
    (first, rows), *others = given.items()
    for name, column in others:
        if len(column) != len(rows):
            raise InputError(
                tr(
                    "“{field}” has {count} rows, and “{other}” has {rows}.",
                    field=name,
                    count=len(column),
                    other=first,
                    rows=len(rows),
                )
            )
    indexes = [(name, each.index) for name, each in given.items() if hasattr(each, "iloc")]
    for name, index in indexes[1:]:
        if not index.equals(indexes[0][1]) and set(index) == set(indexes[0][1]):
            raise InputError(
                tr(
                    "“{field}” and “{other}” have the same index in different orders. Take both "
                    "from one frame, or reindex one like the other.",
                    field=name,
                    other=indexes[0][0],
                )
            )


def _require_metres(places: Floats) -> None:
    """A city in degrees lies away from (0, 0); the small grids of simulations begin there."""
    sizes, extent = np.abs(places).max(axis=0), np.ptp(places, axis=0).max()
    gap = np.maximum(places.min(axis=0), -places.max(axis=0)).max()
    if sizes.max() <= 180 and sizes.min() <= 90 and gap > max(2, extent / 5) and extent > 0:
        raise InputError(
            tr(
                "The coordinates look like longitude and latitude, and models need metres. "
                "Convert them with ground_coordinates, or give the layer its true CRS."
            )
        )


def _require_enough(used: Bools, lacking: Bools, needs: list[str]) -> None:
    if used.sum() >= FEWEST_ROWS:
        return
    message = tr(
        "Only {rows} of {total} rows have a position and a value in every field; "
        "a model needs at least 5.",
        rows=used.sum(),
        total=len(used),
    )
    if (gaps := lacking.sum(axis=0)).any():
        message += " " + tr(
            "“{field}” is empty in {count} rows: fill it or leave it out.",
            field=needs[gaps.argmax()],
            count=gaps.max(),
        )
    raise InputError(message)
