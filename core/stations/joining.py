"""Giving stations the numbers that a table holds under their names."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import Literal, TypeAlias

import numpy as np

from ..arrays import Column, Floats, Ints, Texts
from ..errors import InputError
from ..i18n import listing, tr
from ..progress import SILENT, Progress
from .matching import AMBIGUOUS, MOST_NAMED, NO_NAME, UNMATCHED, StationFinder

Repeats: TypeAlias = Literal["refuse", "sum", "mean"]


def join_by_name(
    stations: StationFinder,
    names: Texts,
    table: Mapping[str, Floats],
    *,
    repeats: Repeats = "refuse",
    progress: Progress = SILENT,
) -> list[Column]:
    """Each field of the table by station: NaN where it has no row, or a row without a value."""
    place_of = {name: stations.find(name or "") for name in set(names)}
    places = np.array([place_of[name] for name in names], dtype=np.int64)
    rows_of: dict[int, list[int]] = defaultdict(list)
    for row in np.flatnonzero(places >= 0).tolist():
        for station in stations.places[places[row]]:
            rows_of[station].append(row)
    if not rows_of and AMBIGUOUS not in places:
        raise InputError(
            tr(
                "No name in the table matches a station. The table has: {table}. The layer has: "
                "{layer}. Check the two name fields. If the text looks garbled, read the file "
                "with Import table and set its encoding.",
                table=listing(dict.fromkeys(filter(None, names))),
                layer=listing(filter(None, stations.names)),
            )
        )
    repeated = [stations.names[station] for station, rows in rows_of.items() if len(rows) > 1]
    if repeated and repeats == "refuse":
        raise InputError(
            tr(
                "These stations have several rows in the table: {names}. Choose to add them up, "
                "as for lines or entrances, or to average them, as for days (REPEATS).",
                names=listing(dict.fromkeys(repeated)),
            )
        )
    _log(stations, names, places, progress)
    combine = np.mean if repeats == "mean" else np.sum
    columns = [Column(field, np.full(len(stations.names), np.nan)) for field in table]
    for (station, rows), _ in progress.over(list(rows_of.items())):
        for column in columns:
            column.values[station] = combine(table[column.name][rows])
    return columns


def _log(stations: StationFinder, names: Texts, places: Ints, progress: Progress) -> None:
    idle = stations.idle_rows(places.tolist())
    matched = len(stations.names) - len(idle)
    progress.info(
        tr(
            "{used:,} of the table's {rows:,} rows matched {matched:,} of {stations:,} stations.",
            used=(places >= 0).sum(),
            rows=len(names),
            matched=matched,
            stations=len(stations.names),
        )
    )
    if nameless := (places == NO_NAME).sum():
        progress.warn(tr("{count} rows of the table have no name.", count=nameless))
    if unmatched := list(dict.fromkeys(names[places == UNMATCHED])):
        for index, name in enumerate(unmatched[:MOST_NAMED]):
            if similar := stations.closest(name, idle):
                unmatched[index] = f"{name} ({similar}?)"
        progress.warn(
            tr(
                "These names in the table match no station; any in brackets is a similar one that "
                "is still free: {names}. An alias can match them.",
                names=listing(unmatched, MOST_NAMED),
            )
        )
    if AMBIGUOUS in places:
        message = tr(
            "Each of these names fits several distant stations, so its rows go to none: {names}. "
            "Match on a field that tells the stations apart, such as an id.",
            names=listing(dict.fromkeys(names[places == AMBIGUOUS])),
        )
        if not matched:
            raise InputError(message)
        progress.warn(message)
    if len(idle):
        progress.warn(
            tr(
                "These stations have no row in the table, so their values are NULL: {names}.",
                names=stations.listed(idle),
            )
        )
    stations.warn_of_shared(places.tolist(), progress)
