"""Telling the user which names in the taps found no station, and which stations found no taps."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from ...i18n import listing, tr
from ...progress import Progress
from ...stations.matching import AMBIGUOUS, NO_NAME, UNMATCHED, StationFinder
from ...stations.review import NameReview
from ...tables.ledger import RowStatus
from ...tables.privacy import commonest, digits_in, quotable, quote
from .chains import MOST_TAPS_A_DAY
from .taps import Seen

_FEWEST_NAMELESS = 20


@dataclass(frozen=True)
class UnmatchedName:
    name: str
    taps: int
    is_ambiguous: bool
    suggestion: str


class NameAudit:
    """How the names in the taps met those of the layer."""

    def __init__(self, seen: Seen, stations: StationFinder) -> None:
        self._seen, self._stations = seen, stations
        self._places = {name: stations.find(name) for name in seen.names}
        self._lost = {
            code: Counter({n: taps for n, taps in seen.names.items() if self._places[n] == code})
            for code in (UNMATCHED, AMBIGUOUS)
        }
        self._confirmed = 2 * self._lost[UNMATCHED].total() < seen.names.total()
        digits = [digits_in(name or "") for name in stations.names] if self._confirmed else []
        self._digits = max([3, *digits])
        self._idle = stations.idle_rows(self._places.values())
        lost = self._lost[UNMATCHED] + self._lost[AMBIGUOUS]
        self._safe = quotable(lost, seen.cards, confirmed=self._confirmed, digits=self._digits)
        safe = commonest(self._safe)
        # A name that a station bears is no card.
        self._review = NameReview(stations, seen.names - lost + self._safe)
        similar = {name.name: name.suggestion for name in self._review.unmatched}
        self.unmatched = [
            UnmatchedName(name, taps, True, "")
            if self._places[name] == AMBIGUOUS
            else UnmatchedName(name, taps, False, similar.get(name, ""))
            for name, taps in safe
        ]
        nameless = sum(taps for name, taps in seen.names.items() if self._places[name] == NO_NAME)
        # So many taps without a name could be those of any station that has none.
        is_any = nameless >= max(
            _FEWEST_NAMELESS, seen.names.total() / max(len(stations.names), 1) / 10
        )
        self._unnamed = [row for row in self._idle if is_any or row in self._review.sought]
        self.unknown = [*self._unnamed, *self._review.doubts]
        """The rows of the layer whose taps may bear a name that is unmatched, or not theirs."""

    def advice(self) -> dict[RowStatus, str]:
        return {
            RowStatus.NO_CARD: tr(
                "Check the card column. A number with over {most} taps in a day is a placeholder.",
                most=MOST_TAPS_A_DAY,
            ),
            RowStatus.BAD_FARE: tr("Check the fare column."),
            RowStatus.NO_NAME: tr("Check the station column."),
            RowStatus.UNMATCHED: tr(
                "The taps have: {taps}. The layer has: {layer}. Check the station column and the "
                "name field, or give aliases.",
                taps=self._quoted(UNMATCHED),
                layer=listing(filter(None, self._stations.names)),
            ),
            RowStatus.AMBIGUOUS: self._ambiguity(),
        }

    def log(self, progress: Progress) -> None:
        if self._lost[UNMATCHED]:
            progress.warn(
                tr(
                    "These names, with their numbers of taps, match no station: {names}. An alias "
                    "can match them.",
                    names=self._quoted(UNMATCHED),
                )
            )
        if self._lost[AMBIGUOUS]:
            progress.warn(self._ambiguity())
        self._review.log_doubts(progress)
        if self._unnamed:
            progress.warn(
                tr(
                    "The taps of these stations may be among the unmatched or unnamed, so their "
                    "results are NULL: {names}.",
                    names=self._stations.listed(self._unnamed),
                )
            )
        if unused := sorted({*self._idle} - {*self.unknown}):
            progress.warn(
                tr(
                    "No tap names these stations, so their counts are 0 and their rates NULL: "
                    "{names}.",
                    names=self._stations.listed(unused),
                )
            )
        self._stations.warn_of_shared(self._places.values(), progress)

    def _ambiguity(self) -> str:
        return tr(
            "Each of these names fits several distant stations, so its taps count for none: "
            "{names}. Match on a field that tells the stations apart, such as an id.",
            names=self._quoted(AMBIGUOUS),
        )

    def _quoted(self, code: int) -> str:
        return quote(self._lost[code], self._safe)
