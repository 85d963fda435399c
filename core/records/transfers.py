"""Transfers between bus and metro at each station, from card taps."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Column, Floats, Ints, Texts
from ..errors import InputError
from ..i18n import tr
from ..progress import SILENT, Progress
from ..stations.matching import StationFinder
from ..tables.ledger import Ledger, RowStatus, log_ledger, stop_above, stop_if_mostly_faulty
from .cards.chains import Chains
from .cards.taps import BUS, ENTRY, EXIT, NOWHERE, Seen, TapFormat, TapReader, unpack
from .cards.unmatched import NameAudit, UnmatchedName
from .period import Period
from .table import Records
from .thresholds import Sensitivity, ratio, tally, thresholds_with
from .times import DAY

_USUAL_WINDOWS = (5, 10, 15, 20, 30, 45, 60, 90, 120)


@dataclass(frozen=True)
class Direction:
    """Bus to metro, counted on entries; or metro to bus, counted on exits."""

    window: float
    taps: Ints
    """Entries or exits at each row of the station layer."""
    transfers: Ints
    rates: Floats
    gaps: Ints
    """Metro taps next to a boarding, by their gap: up to 1 minute, up to 2, and so on."""
    taps_by_hour: Ints
    transfers_by_hour: Ints
    sensitivity: Sensitivity


@dataclass(frozen=True)
class Transfers:
    names: Texts
    bus_to_metro: Direction
    metro_to_bus: Direction | None
    """None for a system without exit taps."""
    ledger: Ledger
    unmatched: Sequence[UnmatchedName]
    """Without any that could be a card number."""
    period: Period
    days: Sequence[int]
    """Those with a counted metro tap, from 1970."""
    unknown: Sequence[int]
    """Rows whose taps seem to be among the unmatched."""

    def columns(self) -> list[Column]:
        access, egress = self.bus_to_metro, self.metro_to_bus
        unknown = np.full(len(self.names), np.nan)

        def known(counts: Ints) -> Ints | Floats:
            is_unknown = np.isin(np.arange(len(counts)), self.unknown)
            return np.where(is_unknown, np.nan, counts) if is_unknown.any() else counts

        return [
            Column("entries", known(access.taps), tr("taps")),
            Column("exits", known(egress.taps) if egress else unknown, tr("taps")),
            Column("bus_to_metro", known(access.transfers), tr("transfers")),
            Column("metro_to_bus", known(egress.transfers) if egress else unknown, tr("transfers")),
            Column("rate_bus_to_metro", access.rates, tr("share of entries")),
            Column("rate_metro_to_bus", egress.rates if egress else unknown, tr("share of exits")),
        ]


def count_transfers(
    records: Records,
    form: TapFormat,
    stations: StationFinder,
    *,
    bus_to_metro: float = 60,
    metro_to_bus: float = 30,
    period: Period | None = None,
    max_dropped: float = 0.5,
    progress: Progress = SILENT,
) -> Transfers:
    """Count entries that follow a bus boarding, and exits that precede one, within the windows.

    Windows are minutes. The period applies to the metro tap; its boarding may lie outside.
    """
    period = period or Period()
    ledger: Ledger = Counter()
    reader = TapReader(records, form, stations, progress.part(0, 0.8))
    access, egress = _Counts(stations, bus_to_metro), _Counts(stations, metro_to_bus)
    days: set[int] = set()
    with closing(Chains()) as chains:
        seen = reader.read_into(chains, ledger)
        if seen.kinds.total() > ledger[RowStatus.BAD_TIME]:
            reader.check_values(seen)
        has_clock = False
        for events, follows in chains.in_order(progress.part(0.8, 1)):
            repeat = follows & (events == np.roll(events, 1))
            seconds, kinds, places = unpack(events[~repeat])
            ledger[RowStatus.REPEAT] += int(np.count_nonzero(events[repeat] & NOWHERE != NOWHERE))
            counted = _book(seconds, kinds, places, period, ledger)
            has_clock = has_clock or bool((seconds % DAY).any())
            days.update(_days_among(seconds[counted]))
            follows = follows[~repeat]
            gaps = np.where(follows, np.diff(seconds, prepend=0), np.inf)
            boards = kinds == BUS
            entries, exits = (np.flatnonzero(counted & (kinds == kind)) for kind in (ENTRY, EXIT))
            after_bus = np.where(np.roll(boards, 1), gaps, np.inf)
            before_bus = np.roll(np.where(boards, gaps, np.inf), -1)
            access.add(places[entries], seconds[entries], after_bus[entries])
            egress.add(places[exits], seconds[exits], before_bus[exits])

    names = NameAudit(seen, stations)
    advice = reader.advice(seen) | names.advice()
    _stop_if_unusable(ledger, seen, max_dropped, advice)
    if not has_clock:
        raise InputError(
            tr("Every tap is at 00:00:00. Choose a time column that has the time of day.")
        )
    if not days:
        raise InputError(
            tr("No metro tap lies in the chosen period: {period}.", period=period.describe())
        )
    log_ledger(ledger, progress)
    names.log(progress)
    has_bus = reader.has_bus(seen)
    result = Transfers(
        stations.names,
        access.direction(has_bus),
        egress.direction(has_bus) if form.exit_value.strip() else None,
        ledger,
        names.unmatched,
        period,
        sorted(days),
        names.unknown,
    )
    if has_bus and not access.gaps.any() and not egress.gaps.any():
        progress.warn(
            tr(
                "No card has a bus boarding next to a metro tap. Check the card column, and that "
                "the bus and metro records cover the same days and number cards alike."
            )
        )
    return result


def _book(seconds: Ints, kinds: Ints, places: Ints, period: Period, ledger: Ledger) -> Bools:
    """Enter the taps in the ledger, and return the metro taps that count."""
    metro = (kinds != BUS) & (places != NOWHERE)
    counted = metro & period.contains(seconds)
    for status, rows in (
        (RowStatus.BUS, kinds == BUS),
        (RowStatus.OUTSIDE_PERIOD, metro & ~counted),
        (RowStatus.ENTRY, counted & (kinds == ENTRY)),
        (RowStatus.EXIT, counted & (kinds == EXIT)),
    ):
        ledger[status] += int(np.count_nonzero(rows))
    return np.asarray(counted)


def _days_among(seconds: Ints) -> list[int]:
    return list(np.flatnonzero(np.bincount(seconds // DAY)).tolist())


def _stop_if_unusable(
    ledger: Ledger, seen: Seen, limit: float, advice: dict[RowStatus, str]
) -> None:
    stop_if_mostly_faulty(ledger, limit, advice)
    # Bus rows need no station, so they must not hide that most metro taps have none.
    lost = Counter(
        {
            status: ledger[status]
            for status in (RowStatus.UNMATCHED, RowStatus.AMBIGUOUS, RowStatus.NO_NAME)
        }
    )
    if lost.total():
        message = tr(
            "{lost:,} of {taps:,} metro taps match no station of the layer. {advice}",
            lost=lost.total(),
            taps=seen.names.total(),
            advice=advice[lost.most_common(1)[0][0]],
        )
        stop_above(limit, lost.total() / seen.names.total(), message)


class _Counts:
    """One direction's running totals."""

    def __init__(self, stations: StationFinder, window: float) -> None:
        self._stations, self._window = stations, window
        self._windows, self._chosen = thresholds_with(window, _USUAL_WINDOWS)
        self._by_window = np.zeros((len(stations.places), len(self._windows) + 1), dtype=np.int64)
        self._by_hour = np.zeros((2, 24), dtype=np.int64)
        self.gaps = np.zeros(max(120, 2 * math.ceil(window)), dtype=np.int64)

    def add(self, places: Ints, seconds: Ints, gaps: Floats) -> None:
        """Gaps are seconds to the adjoining bus boarding, infinite where there is none."""
        shortest_window = np.round(self._windows * 60, 6).searchsorted(gaps)
        self._by_window += tally(self._by_window.shape, places, shortest_window)
        is_transfer = (shortest_window <= self._chosen).astype(np.int64)
        self._by_hour += tally(self._by_hour.shape, is_transfer, seconds % DAY // 3600)
        minutes = (gaps[gaps <= 60 * len(self.gaps)] - 1).clip(0).astype(np.int64) // 60
        self.gaps += np.bincount(minutes, minlength=len(self.gaps))

    def direction(self, has_bus: bool) -> Direction:
        """Without any bus records, a rate is unknown rather than 0."""
        within = self._by_window.cumsum(axis=1)
        by_row = self._stations.by_row(within)
        rates = ratio(by_row[:, :-1], by_row[:, -1:] * has_bus)
        return Direction(
            self._window,
            by_row[:, -1],
            by_row[:, self._chosen],
            rates[:, self._chosen],
            self.gaps,
            self._by_hour.sum(axis=0),
            self._by_hour[1],
            Sensitivity(self._windows, self._chosen, within[:, :-1].sum(axis=0), rates),
        )
