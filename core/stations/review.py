"""All of a table's names against the layer's: what is left over, and whose counts are in doubt."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ..errors import InputError
from ..i18n import listing, tr
from ..progress import Progress
from .likeness import is_misspelling
from .matching import AMBIGUOUS, MOST_NAMED, UNMATCHED, StationFinder
from .names import Name, parse_name

_MOST_SUGGESTIONS = 300


@dataclass(frozen=True)
class OpenName:
    """A name that an alias could settle."""

    name: str
    rows: int
    is_ambiguous: bool
    suggestion: str


class NameReview:
    """A station is *in doubt* if its counts could be a part of the true ones, or another's too.

    That is so where an unmatched name looks like a misspelling of it, or where it collects names
    that may be different stations, such as Alder and Alder (Airport). An alias settles either.
    """

    def __init__(
        self,
        stations: StationFinder,
        rows_by_name: Mapping[str, int],
        *,
        is_regular: bool = False,
        overlap: Callable[[str, str], bool] = lambda _first, _second: True,
    ) -> None:
        """In a table that `is_regular`, each station should have as many rows as the others.

        Two names that do not `overlap` in time are a renaming, and raise no doubt.
        """
        self.stations, self._rows = stations, rows_by_name
        self.places = {name: stations.find(name) for name in rows_by_name}
        self.idle = stations.idle_rows(self.places.values()).tolist()
        self._names_of: dict[int, list[str]] = defaultdict(list)
        for name, place in sorted(self.places.items()):
            for row in stations.places[place] if place >= 0 else ():
                self._names_of[row].append(name)
        self.doubts: dict[int, list[str]] = defaultdict(list)
        """The rows of the layer that are in doubt, and the names that cause it."""
        self.sought: set[int] = set()
        """The rows without a name in the table that an unmatched name is like."""
        self._find_namesakes(overlap)
        mixed = [
            OpenName(name, rows_by_name[name], False, stations.names[row])
            for name, row in {n: row for row, names in self.doubts.items() for n in names}.items()
        ]
        lost = [name for name, place in self.places.items() if place in (UNMATCHED, AMBIGUOUS)]
        lost = [name for name in lost if not stations.has_alias(name)]
        lost.sort(key=lambda name: (-rows_by_name[name], name))
        lacking = self._lacking_rows() if is_regular else {}
        self.unmatched = [
            OpenName(name, rows_by_name[name], True, "")
            if self.places[name] == AMBIGUOUS
            else OpenName(
                name,
                rows_by_name[name],
                False,
                self._suggest(name, lacking) if rank < _MOST_SUGGESTIONS else "",
            )
            for rank, name in enumerate(lost)
        ]
        self.open = [*mixed, *self.unmatched]

    def require_a_match(self) -> None:
        if self._names_of:
            return
        if AMBIGUOUS in self.places.values():
            raise InputError(self._ambiguity())
        raise InputError(
            tr(
                "No name in the table matches a station. The table has: {table}. The layer has: "
                "{layer}. Check the two name fields, and the encoding if the text looks garbled.",
                table=listing(filter(None, self.places)) or tr("No station name"),
                layer=listing(filter(None, self.stations.names)),
            )
        )

    def log(self, progress: Progress) -> None:
        if unmatched := [name for name in self.unmatched if not name.is_ambiguous]:
            shown = (f"{n.name} ({n.suggestion}?)" if n.suggestion else n.name for n in unmatched)
            progress.warn(
                tr(
                    "These names in the table match no station; any in brackets is a similar one: "
                    "{names}. An alias can match them.",
                    names=listing(shown, MOST_NAMED),
                )
            )
        if AMBIGUOUS in self.places.values():
            progress.warn(self._ambiguity())
        self.log_doubts(progress)
        if self.idle:
            progress.warn(
                tr(
                    "These stations have no row in the table, so their values are NULL: {names}.",
                    names=self.stations.listed(self.idle),
                )
            )
        self.stations.warn_of_shared(self.places.values(), progress)

    def log_doubts(self, progress: Progress) -> None:
        if self.doubts:
            cases = (
                f"{self.stations.names[row]} ({listing(f'“{name}”' for name in names)})"
                for row, names in sorted(self.doubts.items())
            )
            progress.warn(
                tr(
                    "These stations are NULL, as the names in brackets may or may not be theirs: "
                    "{names}. Give each such name an alias: the station, or nothing to leave it "
                    "out.",
                    names=listing(cases, MOST_NAMED),
                )
            )

    def _ambiguity(self) -> str:
        return tr(
            "Each of these names fits several distant stations, so its rows go to none: {names}. "
            "Match on a field that tells the stations apart, such as an id.",
            names=listing(name.name for name in self.unmatched if name.is_ambiguous),
        )

    def _find_namesakes(self, overlap: Callable[[str, str], bool]) -> None:
        # A table that gives an interchange one name with all its lines has one name a station.
        lines_differ = any(_lists_lines(parse_name(name)) for name in self.places)
        for row, names in self._names_of.items():
            own = self.stations.parsed[row]
            free = [name for name in names if not self.stations.has_alias(name)]
            suspects = {
                name
                for a, b in combinations(names[:50], 2)
                if _may_differ(parse_name(a), parse_name(b), lines_differ and not own.lines)
                and overlap(a, b)
                for name in (a, b)
            }
            if doubtful := [n for n in free if n in suspects and not _is_same(parse_name(n), own)]:
                self.doubts[row] += doubtful

    def _lacking_rows(self) -> dict[int, float]:
        held = {row: sum(map(self._rows.__getitem__, own)) for row, own in self._names_of.items()}
        usual = np.quantile(list(held.values()), 0.5, method="higher") if held else 0
        return {row: float(usual - count) for row, count in held.items() if count < usual}

    def _suggest(self, name: str, lacking: Mapping[int, float]) -> str:
        """A station without rows if one is similar; else one that this name may complete."""
        stations, parsed = self.stations, parse_name(name)
        misspelt = [row for row in self._names_of if is_misspelling(parsed, stations.parsed[row])]
        room = [row for row, rows in lacking.items() if rows >= self._rows[name] > rows / 2]
        similar = misspelt or stations.similar(name, [*self.idle, *room])
        self.sought.update(row for row in similar if row not in self._names_of)
        for row in similar if self.sought.isdisjoint(similar) else ():
            self.doubts[row].append(name)
        names = {stations.names[row] for row in similar}
        return str(names.pop()) if len(names) == 1 else ""


def _lists_lines(name: Name) -> bool:
    return len(name.lines) > 1 and any(mark in name.plain.partition("(")[2] for mark in ",&")


def _is_same(name: Name, own: Name) -> bool:
    return (name.core, name.marks) == (own.core, own.marks) and not _may_differ(name, own, False)


def _may_differ(first: Name, second: Name, by_line: bool) -> bool:
    if first.is_code and second.is_code and not (first.marks or second.marks):
        return False
    if first.core != second.core:
        return bool(first.notes or second.notes)
    if ("ヶ" in first.plain) != ("ヶ" in second.plain):  # 霞ケ関 and 霞ヶ関 are 40 km apart
        return True
    return first.notes != second.notes or (by_line and not first.agrees_with(second))
