"""Finding the stations of a layer by the names that a table or a fare system gives them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np

from ..arrays import Floats, Ints, Texts
from ..errors import InputError
from ..i18n import listing, tr
from ..progress import Progress
from ..space.ground import geocentric
from .likeness import likeliest
from .names import Name, parse_name

NO_NAME, UNMATCHED, AMBIGUOUS = -1, -2, -3

MOST_NAMED = 30
ONE_STATION = 400.0
"""Metres from their middle within which rows of one name are one station's platforms."""

_Index: TypeAlias = dict[str, list[int]]


class StationFinder:
    """Maps a name to a *place*: the one or more rows of the layer that bear it.

    A name is tried in each of its forms (see `Name`), and last by a second name. It never goes
    to a station whose line or bracket says otherwise, and there is no fuzzy matching: 三林 and
    三林东 are different stations. An alias to nothing says that a name is not in the layer.
    """

    def __init__(
        self, names: Texts, lonlat: Floats, aliases: Sequence[tuple[str, str]] = ()
    ) -> None:
        self.names = names
        self.parsed = list(map(parse_name, names))
        self._indexes: list[_Index] = [defaultdict(list) for _ in range(5)]
        for row, name in enumerate(self.parsed):
            forms = [name.plain], [name.whole], [name.stem], [name.core], name.others
            for index, keys in zip(self._indexes, forms, strict=True):
                for key in {*keys} - {""}:
                    index[key].append(row)
        groups = {tuple(rows) for index in self._indexes for rows in index.values()}
        self.places = sorted(groups.union(*(self._by_marks(g) for g in groups if len(g) > 1)))
        if not self.places:
            raise InputError(tr("No station has a name in the chosen field. Choose another field."))
        xyz = geocentric(lonlat)
        self._place_of = {
            rows: place for place, rows in enumerate(self.places) if self._is_one(rows, xyz)
        }
        self._aliases: dict[str, int] = {}
        self._general_aliases: dict[str, int] = {}
        self._add_aliases(aliases)

    def find(self, name: str) -> int:
        """A place's number; or `NO_NAME`, `UNMATCHED`, or `AMBIGUOUS` for distant namesakes."""
        wanted = parse_name(name)
        if not wanted.plain:
            return NO_NAME
        if (aliased := self._aliased(wanted)) is not None:
            return aliased
        if rows := self._rows(wanted):
            return self._place_of.get(tuple(rows), AMBIGUOUS)
        return UNMATCHED

    def has_alias(self, name: str) -> bool:
        return self._aliased(parse_name(name)) is not None

    def by_row(self, by_place: Ints) -> Ints:
        """Counts for each place, (places, ...), as counts for each row of the layer."""
        rows = [row for place in self.places for row in place]
        places = [number for number, place in enumerate(self.places) for _ in place]
        counts = np.zeros(
            (len(self.names), *by_place.shape[1:]), np.result_type(by_place, np.int64)
        )
        np.add.at(counts, rows, by_place[places])
        return counts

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
                    "counts: {names}. To model each once, run Merge stations first, with a "
                    "distance that spans its rows.",
                    names=self.listed(shared),
                )
            )

    def similar(self, name: str, among: Iterable[int]) -> list[int]:
        """Those of some rows whose names are most like this one."""
        return likeliest(parse_name(name), {row: self.parsed[row] for row in among})

    def _rows(self, wanted: Name) -> list[int]:
        plain, whole, stem, core, others = self._indexes
        if rows := plain.get(wanted.plain) or whole.get(wanted.whole):
            return rows
        for rows in (stem.get(wanted.stem, []), core.get(wanted.core, [])):
            if agreeing := [row for row in rows if wanted.agrees_with(self.parsed[row])]:
                same = [row for row in agreeing if self.parsed[row].marks == wanted.marks]
                return same or agreeing
        if rows:
            return []
        found = {
            *others.get(wanted.core, []),
            *(row for key in wanted.others for row in core.get(key, [])),
        }
        if wanted.is_code:
            found.update(row for key in wanted.others for row in others.get(key, []))
        return [
            row
            for row in sorted(found)
            if wanted.lines <= self.parsed[row].lines or self.parsed[row].lines <= wanted.lines
        ]

    def _by_marks(self, rows: Sequence[int]) -> set[tuple[int, ...]]:
        groups = defaultdict(list)
        for row in rows:
            groups[self.parsed[row].marks].append(row)
        return set(map(tuple, groups.values()))

    def _is_one(self, rows: Sequence[int], xyz: Floats) -> bool:
        if len(rows) == 1:
            return True
        own = xyz[list(rows)]
        placed = own[np.isfinite(own).all(axis=1)]
        reach = np.linalg.norm(placed - placed.mean(0), axis=1).max() if len(placed) else 0
        return bool(reach <= ONE_STATION) and len({self.parsed[row].notes for row in rows}) == 1

    def _aliased(self, name: Name) -> int | None:
        """An alias without a line speaks for every line; one with a line, for that line alone."""
        exact = self._aliases.get(name.plain)
        if exact is not None or name.whole in self._indexes[1]:
            return exact
        general = self._general_aliases.get(name.stem)
        is_own = name.stem in self._indexes[2]
        return self._general_aliases.get(name.core) if general is None and not is_own else general

    def _add_aliases(self, aliases: Sequence[tuple[str, str]]) -> None:
        targets = [(parse_name(alias), self.find(name), name) for alias, name in aliases]
        if unknown := [f"“{name}”" for _, place, name in targets if place < NO_NAME]:
            raise InputError(
                tr(
                    "The aliases' second column must name one station of the layer. These do "
                    "not: {names}.",
                    names=listing(dict.fromkeys(unknown)),
                )
            )
        for alias, found, _ in targets:
            place = UNMATCHED if found == NO_NAME else found
            if self._aliases.setdefault(alias.plain, place) != place:
                raise InputError(
                    tr("The alias “{name}” is given for two stations.", name=alias.plain)
                )
            if not alias.marks:
                self._general_aliases[alias.stem] = place
                self._general_aliases.setdefault(alias.core, place)
