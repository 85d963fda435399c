"""Rows that list a station again, as its platforms do, and so are no further evidence."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import cKDTree

from ..arrays import Bools, Floats, Ints, Texts
from ..errors import InputError
from ..i18n import listing, tr

SAME_SPOT = 1.0
ONE_STATION = 300.0
"""Metres within which a station's platforms lie."""
MANY_REPEATS = 0.3
"""The share of the rows from which a table is taken to list platforms, and not stations."""
_FEWEST_ROWS = 5


def repeated_rows(
    columns: list[NDArray[Any]], places: Floats, names: Texts, *, by_name: bool = False
) -> Bools:
    """Rows that say again what a row at the same station says. Raises if they partly do.

    The first of the `columns` is the outcome, and `places` are in metres. With `by_name`, a
    repeat has the same name too.
    """
    outcome = _kinds(columns[:1])
    repeated = np.zeros(len(places), dtype=bool)
    if outcome.max() + 1 < len(places):
        kinds = _kinds([*columns, names.astype(str)] if by_name else columns)
        reach = ONE_STATION if _is_telling(kinds) else SAME_SPOT
        # Whatever the order of the rows, the same one stands for its station.
        order = np.lexsort([*places.T, kinds])
        steps = np.linalg.norm(np.diff(places[order], axis=0), axis=1)
        repeated[order[1:]] = (np.diff(kinds[order]) == 0) & (steps <= reach)
    rest = np.flatnonzero(~repeated)
    if len(rest) < _FEWEST_ROWS:
        return repeated
    gaps, pairs = cKDTree(places[rest]).query(places[rest], 2, distance_upper_bound=ONE_STATION)
    near = np.flatnonzero(np.isfinite(gaps[:, 1]))
    if len(near) < MANY_REPEATS * len(rest):
        return repeated
    first, second = rest[pairs[near].T]
    namesakes = (names[first] == names[second]) & _names_one_place(names, places)[first]
    one_place = (gaps[near, 1] <= SAME_SPOT) | namesakes
    alike = namesakes | (outcome[first] == outcome[second]) & (one_place | _is_telling(outcome))
    if len(columns) > 1:
        variables = _kinds(columns[1:])
        alike |= (variables[first] == variables[second]) & one_place
    if alike.sum() >= MANY_REPEATS * len(rest) and (_is_telling(outcome) or one_place.all()):
        raise InputError(
            tr(
                "{count} of {total} rows share their place, and their name or values, with "
                "another row: {stations}. Each station would count more than once. Make one row "
                "of each station with Merge stations.",
                count=alike.sum(),
                total=len(rest),
                stations=listing(sorted({*names[first[alike]], *names[second[alike]]}, key=str), 5),
            )
        )
    return repeated


def _names_one_place(names: Texts, places: Floats) -> Bools:
    """Not so where the names are those of lines or districts."""
    _, first, own = np.unique(names.astype(str), return_index=True, return_inverse=True)
    is_far = np.linalg.norm(places - places[first[own]], axis=1) > 2 * ONE_STATION
    return np.asarray(np.bincount(own, is_far)[own] == 0)


def _kinds(columns: list[NDArray[Any]]) -> Ints:
    """A number for each row, the same for rows that agree in every column."""
    kinds = np.zeros(len(columns[0]), dtype=np.int64)
    for column in columns:
        codes = np.unique(column, return_inverse=True)[1]
        kinds = np.unique(kinds * len(kinds) + codes, return_inverse=True)[1].astype(np.int64)
    return kinds


def _is_telling(kinds: Ints) -> bool:
    """Whether two different stations would seldom be of one kind by chance."""
    counts, n = np.bincount(kinds).astype(float), len(kinds)
    return bool(counts @ (counts - 1) / (n * (n - 1)) < max(0.01, min(4 / n, 0.1)))


def repeats_warning(outcome: str, stations: Collection[str], total: int) -> str:
    """Counts and names the repeated rows, of ``total``, that are left out."""
    return tr(
        "{outcome}: {count} of {total} rows repeat the values of another row at the same "
        "station, and are left out so that it counts once: {stations}.",
        outcome=outcome,
        count=len(stations),
        total=total,
        stations=listing(stations),
    )
