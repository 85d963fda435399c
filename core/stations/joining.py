"""Giving stations the numbers that a table holds under their names."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from statistics import median_high
from typing import Literal, TypeAlias

import numpy as np

from ..arrays import Column, Floats, Ints, Texts
from ..errors import InputError
from ..i18n import listing, tr
from ..progress import SILENT, Progress
from ..tables.calendar import holds_dates, names_time
from ..tables.missing import without_codes
from ..tables.totals import is_total_label
from .matching import NO_NAME, StationFinder
from .review import NameReview

Repeats: TypeAlias = Literal["refuse", "sum", "mean"]


def join_by_name(
    stations: StationFinder,
    names: Texts,
    table: Mapping[str, Floats],
    *,
    repeats: Repeats = "refuse",
    labels: Mapping[str, Texts] | None = None,
    dates: Sequence[str] = (),
    progress: Progress = SILENT,
) -> list[Column]:
    """Each field of the table by station: NaN where it has no row, or a row without a value.

    `labels` are the table's other fields. Among them, `dates` say which day a row is for; they
    are looked for if none is given. A mean adds up each day's rows, and averages the days.
    """
    named = [name or "" for name in names]
    labels = labels or {}
    dates = dates or _date_fields(named, labels)
    days = _keys([labels[field] for field in dates], len(named))
    days_of = defaultdict(set)
    for name, day in zip(named, days, strict=True):
        days_of[name].add(day)
    review = NameReview(
        stations,
        Counter(named),
        is_regular=True,
        overlap=lambda first, second: not days_of[first].isdisjoint(days_of[second]),
    )
    review.require_a_match()
    rows_of: dict[int, list[int]] = defaultdict(list)
    for row, name in enumerate(named):
        for station in stations.places[place] if (place := review.places[name]) >= 0 else ():
            rows_of[station].append(row)
    _log_matches(review, named, len(rows_of), progress)
    for station in review.doubts:
        del rows_of[station]

    values = np.column_stack([without_codes(own, f, progress) for f, own in table.items()])
    repeated = [stations.names[station] for station, rows in rows_of.items() if len(rows) > 1]
    if repeated and repeats == "refuse":
        raise InputError(
            tr(
                "These stations have several rows in the table: {names}. Choose to add them up, "
                "as for lines or entrances, or to average them, as for days (REPEATS).",
                names=listing(dict.fromkeys(repeated)),
            )
        )
    if repeated:
        keys = _keys(list(labels.values()), len(named))
        rows_of = _counted_once(rows_of, named, keys, values, progress)
    if repeated and dates and repeats == "mean":
        progress.info(
            tr(
                "Rows with the same {fields} were added up, and those sums averaged.",
                fields=listing(dates),
            )
        )
    joined = np.full((len(stations.names), len(table)), np.nan)
    for (station, rows), _ in progress.over(list(rows_of.items())):
        if repeats == "mean" and dates:
            joined[station] = _mean_of_days(values[rows], days[rows])
        else:
            joined[station] = values[rows].sum(axis=0) / (len(rows) if repeats == "mean" else 1)
    partial = [
        station
        for station, rows in rows_of.items()
        if (np.isnan(joined[station]) & ~np.isnan(values[rows]).all(axis=0)).any()
    ]
    if partial:
        progress.warn(
            tr(
                "These stations have a value in only some of their rows, so it is NULL: {names}. "
                "Fill or delete the other rows.",
                names=stations.listed(partial),
            )
        )
    return [Column(field, column) for field, column in zip(table, joined.T, strict=True)]


def _keys(fields: Sequence[Texts], rows: int) -> Ints:
    """A number for each combination of the fields' values; -1 where one of them says "Total"."""
    numbers: dict[tuple[Hashable, ...], int] = {}
    keys = [numbers.setdefault(cells, len(numbers)) for cells in zip(*fields, strict=True)]
    totals = {text for field in fields for text in set(field) if text and is_total_label(text)}
    kept = np.array([-1 if totals.intersection(c) else key for c, key in numbers.items()], np.int64)
    return kept[keys] if fields else np.zeros(rows, dtype=np.int64)


def _date_fields(names: Sequence[str], labels: Mapping[str, Texts]) -> list[str]:
    """Fields of dates or named so; else one whose every value nearly every station has."""
    pairs = {field: set(zip(names, values, strict=True)) for field, values in labels.items()}
    stations = len(set(names))
    varying = {field: set(labels[field]) for field in labels if len(pairs[field]) > stations}
    dated = [field for field in labels if names_time(field)]
    dated += [field for field in varying if field not in dated and holds_dates(varying[field])]
    is_uneven = len(set(Counter(names).values())) > 1
    crossed = [f for f, values in varying.items() if len(pairs[f]) > 0.9 * stations * len(values)]
    return [f for f in dated if len(set(labels[f])) > 1] or (crossed if is_uneven else [])


def _counted_once(
    rows_of: Mapping[int, list[int]],
    names: Sequence[str],
    keys: Ints,
    values: Floats,
    progress: Progress,
) -> dict[int, list[int]]:
    """Without stations' own totals, and without copies of rows where the labels tell rows apart."""
    parts = {s: [row for row in rows if keys[row] >= 0] or rows for s, rows in rows_of.items()}
    used = sorted({row for rows in parts.values() for row in rows})
    first = {(names[row], keys[row], values[row].tobytes()): row for row in used[::-1]}
    labelled = {(name, key) for name, key, _ in first}
    are_keys = len(first) == len(labelled) > len({name for name, _ in labelled})
    kept = set(first.values() if are_keys else used)
    if dropped := len({row for rows in rows_of.values() for row in rows}) - len(kept):
        progress.warn(
            tr("{count} rows repeat or add up other rows, and are left out.", count=dropped)
        )
    return {station: [row for row in rows if row in kept] for station, rows in parts.items()}


def _mean_of_days(values: Floats, days: Ints) -> Floats:
    """A day that lacks one of the station's usual rows would understate it, and does not count."""
    _, day, rows = np.unique(days, return_inverse=True, return_counts=True)
    whole = rows >= median_high(rows.tolist())
    return np.asarray(values[whole[day]].sum(axis=0) / whole.sum())


def _log_matches(
    review: NameReview, names: Sequence[str], matched: int, progress: Progress
) -> None:
    places = np.array([review.places[name] for name in names])
    progress.info(
        tr(
            "{used:,} of the table's {rows:,} rows matched {matched:,} of {stations:,} stations.",
            used=(places >= 0).sum(),
            rows=len(names),
            matched=matched,
            stations=len(review.stations.names),
        )
    )
    if nameless := (places == NO_NAME).sum():
        progress.warn(tr("{count} rows of the table have no name.", count=nameless))
    review.log(progress)
