"""Finding the stations of a layer by the names that a fare system gives them."""

from __future__ import annotations

import difflib
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse

from ..arrays import Floats, Ints, Texts
from ..errors import InputError
from ..i18n import listing, tr
from ..progress import Progress
from ..space.ground import geocentric
from ..tables.names import name_keys

NO_NAME, UNMATCHED, AMBIGUOUS = -1, -2, -3

MOST_NAMED = 30
ONE_STATION = 400.0
"""Metres from their middle within which rows of one name are one station's platforms."""


class StationFinder:
    """Maps a name to a *place*: the one or more rows of the layer that bear it.

    A name is tried as written, then without its line, then without "station" and punctuation.
    There is no fuzzy matching: 三林 and 三林东 are different stations.
    """

    def __init__(
        self, names: Texts, lonlat: Floats, aliases: Sequence[tuple[str, str]] = ()
    ) -> None:
        self.names = names
        rows_by_key: list[dict[str, list[int]]] = [defaultdict(list) for _ in name_keys("")]
        for row, name in enumerate(names):
            for rows, key in zip(rows_by_key, name_keys(name), strict=True):
                if key:
                    rows[key].append(row)
        self.places = sorted({tuple(rows) for level in rows_by_key for rows in level.values()})
        if not self.places:
            raise InputError(tr("No station has a name in the chosen field. Choose another field."))
        xyz = geocentric(lonlat)
        place_of = {
            rows: AMBIGUOUS if _is_scattered(xyz[list(rows)]) else place
            for place, rows in enumerate(self.places)
        }
        self._levels = [
            {key: place_of[tuple(rows)] for key, rows in level.items()} for level in rows_by_key
        ]
        self._add_aliases(aliases)

    def find(self, name: str) -> int:
        """A place's number; or `NO_NAME`, `UNMATCHED`, or `AMBIGUOUS` for distant namesakes."""
        keys = name_keys(name.replace("\0", ""))
        if not keys[0]:
            return NO_NAME
        found = (level[key] for level, key in zip(self._levels, keys, strict=True) if key in level)
        return next(found, UNMATCHED)

    def by_row(self, by_place: Ints) -> Ints:
        """Counts for each place, (places, ...), as counts for each row of the layer."""
        rows = [row for place in self.places for row in place]
        places = [number for number, place in enumerate(self.places) for _ in place]
        shape = len(self.names), len(self.places)
        membership = sparse.csr_array((np.ones(len(rows), np.int64), (rows, places)), shape=shape)
        return np.asarray(membership @ by_place)

    def idle_rows(self, found: Iterable[int]) -> Ints:
        """The rows that belong to none of the places that `find` gave."""
        rows = [row for place in set(found) if place >= 0 for row in self.places[place]]
        return np.setdiff1d(np.arange(len(self.names)), rows)

    def listed(self, rows: Iterable[int]) -> str:
        return listing(dict.fromkeys(self.names[row] or "?" for row in rows), MOST_NAMED)

    def warn_of_shared(self, found: Iterable[int], progress: Progress) -> None:
        used = (self.places[place] for place in sorted(set(found)) if place >= 0)
        if shared := [rows[0] for rows in used if len(rows) > 1]:
            progress.warn(
                tr(
                    "These stations have several rows, and each row gets the whole station's "
                    "counts: {names}. Run Merge stations first to model each once.",
                    names=self.listed(shared),
                )
            )

    def closest(self, name: str, among: Ints) -> str:
        """The likeliest of some rows' names, as a suggestion for an alias."""
        by_key = {name_keys(self.names[row])[-1]: self.names[row] for row in among}
        close = difflib.get_close_matches(name_keys(name)[-1], by_key, n=1, cutoff=0.55)
        return by_key[close[0]] if close else ""

    def _add_aliases(self, aliases: Sequence[tuple[str, str]]) -> None:
        targets = [(name_keys(alias), self.find(name), name) for alias, name in aliases]
        if unknown := [f"“{name}”" for _, place, name in targets if place < 0]:
            raise InputError(
                tr(
                    "The aliases' second column must name one station of the layer. These do "
                    "not: {names}.",
                    names=listing(dict.fromkeys(unknown)),
                )
            )
        exact: dict[str, int] = {}
        for keys, place, _ in targets:
            if exact.setdefault(keys[0], place) != place:
                raise InputError(tr("The alias “{name}” is given for two stations.", name=keys[0]))
        self._levels[0].update(exact)
        # An alias without a line speaks for every line; one with a line, for that line alone.
        general = [(keys, place) for keys, place, _ in targets if keys[0] == keys[1]]
        self._levels[1].update({keys[1]: place for keys, place in general})
        self._levels[2] = {keys[2]: place for keys, place in general} | self._levels[2]


def _is_scattered(xyz: Floats) -> bool:
    placed = xyz[np.isfinite(xyz).all(axis=1)]
    return len(placed) > 1 and bool(
        np.linalg.norm(placed - placed.mean(0), axis=1).max() > ONE_STATION
    )
