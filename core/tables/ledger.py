"""The ledger: what became of every row of the input."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from enum import Enum, auto
from typing import TypeAlias

import numpy as np

from ..arrays import Bools
from ..errors import InputError
from ..i18n import tr
from ..progress import Progress


class RowStatus(Enum):
    """Each row has exactly one: the first fault or rule that applies to it, or else its use."""

    ENTRY = auto()
    EXIT = auto()
    BUS = auto()
    ACCESS = auto()
    EGRESS = auto()
    ACCESS_AND_EGRESS = auto()
    COUNT = auto()

    HEADER = auto()
    EMPTY = auto()
    OUTSIDE_PERIOD = auto()
    TOO_LONG = auto()
    ONE_STATION = auto()
    NO_STATION_NEAR = auto()
    TOTAL = auto()
    COPY = auto()
    REPLACED = auto()
    CLOSED = auto()

    MALFORMED = auto()
    BAD_TIME = auto()
    STRAY_DAY = auto()
    NO_CARD = auto()
    OTHER_KIND = auto()
    REFUND = auto()
    BAD_FARE = auto()
    REPEAT = auto()
    NO_COUNT = auto()
    NO_STATION = auto()
    IN_DOUBT = auto()
    NO_NAME = auto()
    UNMATCHED = auto()
    AMBIGUOUS = auto()
    NO_POSITION = auto()
    BAD_POSITION = auto()
    FAR_APART = auto()
    COARSE = auto()

    @property
    def is_used(self) -> bool:
        return self.value < RowStatus.HEADER.value

    @property
    def is_fault(self) -> bool:
        """Whether the row was lost to the state of the data, rather than to the method."""
        return self.value >= RowStatus.MALFORMED.value

    @property
    def label(self) -> str:
        return {
            RowStatus.ENTRY: tr("Metro entry"),
            RowStatus.EXIT: tr("Metro exit"),
            RowStatus.BUS: tr("Bus boarding"),
            RowStatus.ACCESS: tr("Access trip: ends at a station"),
            RowStatus.EGRESS: tr("Egress trip: starts at a station"),
            RowStatus.ACCESS_AND_EGRESS: tr("Both access and egress"),
            RowStatus.COUNT: tr("Count of riders"),
            RowStatus.TOTAL: tr("Total of other rows"),
            RowStatus.COPY: tr("Repeat of another row"),
            RowStatus.REPLACED: tr("Corrected in a later file"),
            RowStatus.CLOSED: tr("Station closed or counted in part"),
            RowStatus.NO_COUNT: tr("Count blank, negative or no number"),
            RowStatus.IN_DOUBT: tr("Of a station whose names are in doubt"),
            RowStatus.NO_STATION: tr("No station name"),
            RowStatus.HEADER: tr("Header or title"),
            RowStatus.EMPTY: tr("Empty row"),
            RowStatus.OUTSIDE_PERIOD: tr("Outside the chosen days or hours"),
            RowStatus.TOO_LONG: tr("Longer than the limit"),
            RowStatus.ONE_STATION: tr("Both ends at one station"),
            RowStatus.NO_STATION_NEAR: tr("Neither end near a station"),
            RowStatus.MALFORMED: tr("Too few or too many columns"),
            RowStatus.BAD_TIME: tr("Date or time missing or unreadable"),
            RowStatus.STRAY_DAY: tr("On a stray date, or in a sliver of a day"),
            RowStatus.NO_CARD: tr("No card number, or a placeholder for one"),
            RowStatus.OTHER_KIND: tr("Neither bus nor metro"),
            RowStatus.REFUND: tr("Refund (negative fare)"),
            RowStatus.BAD_FARE: tr("No readable fare to tell entry from exit"),
            RowStatus.REPEAT: tr("Repeat of another row"),
            RowStatus.NO_NAME: tr("Metro tap with no station name"),
            RowStatus.UNMATCHED: tr("Station name not in the layer"),
            RowStatus.AMBIGUOUS: tr("Station name shared by distant stations"),
            RowStatus.NO_POSITION: tr("An end is empty or at (0, 0)"),
            RowStatus.BAD_POSITION: tr(
                "An end is no geohash, known dock, or longitude and latitude"
            ),
            RowStatus.FAR_APART: tr("Ends over 500 km apart"),
            RowStatus.COARSE: tr("An end too coarse to match, and no match at the other"),
        }[self]


Ledger: TypeAlias = Counter[RowStatus]


class Sieve:
    """Takes rows out of a batch, and books each under the first reason that applies."""

    def __init__(self, rows: int) -> None:
        self.kept: Bools = np.ones(rows, dtype=bool)
        self.ledger: Ledger = Counter()

    def book(self, status: RowStatus, rows: Bools) -> Bools:
        """Book those of the rows that are still kept, and return them."""
        taken = rows & self.kept
        self.ledger[status] += int(np.count_nonzero(taken))
        self.kept ^= taken
        return taken


def data_rows(ledger: Ledger) -> int:
    return ledger.total() - ledger[RowStatus.HEADER] - ledger[RowStatus.EMPTY]


def stop_if_mostly_faulty(ledger: Ledger, limit: float, advice: Mapping[RowStatus, str]) -> None:
    """Refuse a result that rests on a remnant of the rows, with advice on the main cause."""
    if not data_rows(ledger):
        raise InputError(tr("The files have no rows of data."))
    # Overlapping files repeat any share of their rows, and lose nothing by it.
    ledger = ledger - Counter({RowStatus.REPEAT: ledger[RowStatus.REPEAT]})
    faults = Counter({status: rows for status, rows in ledger.items() if status.is_fault})
    if faults.total():
        reasons = "; ".join(f"{status.label}: {rows:,}" for status, rows in faults.most_common())
        message = tr(
            "{dropped:,} of {rows:,} rows would be dropped. {reasons}. {advice}",
            dropped=faults.total(),
            rows=data_rows(ledger),
            reasons=reasons,
            advice=advice.get(faults.most_common(1)[0][0], ""),
        )
        stop_above(limit, faults.total() / data_rows(ledger), message)


def stop_above(limit: float, share_lost: float, message: str) -> None:
    if share_lost >= 1:
        raise InputError(message)
    if share_lost > limit:
        way_out = tr("If that is expected, raise the largest share of faulty rows (MAX_DROPPED).")
        raise InputError(f"{message.strip()} {way_out}")


def log_ledger(ledger: Ledger, progress: Progress) -> None:
    progress.info(tr("Rows read: {rows:,}.", rows=ledger.total()))
    for status in RowStatus:
        if ledger[status] and status.is_used:
            progress.info(tr("Used: {rows:,} ({fate}).", rows=ledger[status], fate=status.label))
        elif ledger[status]:
            log = progress.warn if status.is_fault else progress.info
            log(tr("Dropped: {rows:,} ({fate}).", rows=ledger[status], fate=status.label))
