"""Transfers between bus and metro at each station, from card taps."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Bools, Column, Texts
from ..errors import InputError
from ..i18n import listing, tr
from ..progress import SILENT, Progress
from ..stations.matching import StationFinder
from ..tables.dates import to_date
from ..tables.ledger import Ledger, RowStatus, log_ledger, stop_above, stop_if_mostly_faulty
from .cards.chains import BUS, ENTRY, EXIT, NEVER, NOWHERE, Chains, Taps, in_order
from .cards.counts import Direction, DirectionCounts, StationCounts, unrated_minutes
from .cards.taps import Seen, TapFormat, TapReader
from .cards.unmatched import NameAudit, UnmatchedName
from .coverage import Coverage
from .period import DayPart, Period
from .piles import Rows
from .table import Records, on_threads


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
    """The chosen ones that have metro taps, from 1970."""
    unknown: Sequence[int]
    """Rows whose taps seem to be among the unmatched."""

    def columns(self) -> list[Column]:
        in_parts = (part.of(column) for part in self.period.parts for column in self._six(part))
        return [*self._six(None), *in_parts]

    def _six(self, part: DayPart | None) -> list[Column]:
        is_unknown = np.isin(np.arange(len(self.names)), self.unknown)

        def values(side: Direction | None) -> Sequence[NDArray[Any]]:
            whole = StationCounts(side.taps, side.transfers, side.rates) if side else None
            counts = side.in_parts[part] if side and part else whole
            if counts is None:
                return [np.full(len(self.names), np.nan)] * 3
            return [np.where(is_unknown, np.nan, c) if is_unknown.any() else c for c in counts]

        access, egress = values(self.bus_to_metro), values(self.metro_to_bus)
        return [
            Column("entries", access[0], tr("taps"), tr("Entries")),
            Column("exits", egress[0], tr("taps"), tr("Exits")),
            Column("bus_to_metro", access[1], tr("transfers"), tr("Bus to metro")),
            Column("metro_to_bus", egress[1], tr("transfers"), tr("Metro to bus")),
            Column("rate_bus_to_metro", access[2], "0–1", tr("Share of entries that follow a bus")),
            Column("rate_metro_to_bus", egress[2], "0–1", tr("Share of exits that lead to a bus")),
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

    Windows are minutes. The period applies to the metro tap; its boarding may lie outside. Rates
    rest on the days and hours that both modes cover.
    """
    period = period or Period()
    ledger: Ledger = Counter()
    reader = TapReader(records, form, stations, progress.part(0, 0.7))
    with closing(Chains()) as chains:
        seen = reader.read_into(chains, ledger)
        if seen.kinds.total() > ledger[RowStatus.BAD_TIME]:
            reader.check_values(seen)
        bus = Coverage.of(reader.bus, period, beside=reader.metro)
        access, egress = (
            DirectionCounts(stations, window, period, unrated_minutes(reader.metro, bus, reach))
            for window, reach in ((bus_to_metro, -bus_to_metro), (metro_to_bus, metro_to_bus))
        )
        parts = chains.parts(progress.part(0.7, 1))
        for booked in on_threads(lambda part: _count(part, period, access, egress), parts):
            ledger.update(booked)

    names = NameAudit(seen, stations)
    _stop_if_unusable(ledger, seen, max_dropped, reader.advice(seen) | names.advice())
    days, by_minute = reader.metro.table()
    if len(days) and not by_minute[:, 1:].any() and not reader.bus.table()[1][:, 1:].any():
        raise InputError(
            tr("Every tap is at 00:00:00. Choose a time column that has the time of day.")
        )
    if not ledger[RowStatus.ENTRY] + ledger[RowStatus.EXIT]:
        raise InputError(
            tr("No metro tap lies in the chosen period: {period}.", period=period.describe())
        )
    log_ledger(ledger, progress)
    names.log(progress)
    result = Transfers(
        stations.names,
        access.direction(),
        egress.direction() if form.exit_value.strip() else None,
        ledger,
        names.unmatched,
        period,
        days[period.has_day(days) & by_minute[:, period.minutes].any(axis=1)].tolist(),
        names.unknown,
    )
    if len(bus.days):
        _log_coverage(result, bus, progress)
        if not access.has_gaps and not egress.has_gaps:
            progress.warn(
                tr(
                    "No card has a bus boarding next to a metro tap. Check the card column, and "
                    "that the bus and metro records cover the same days and number cards alike."
                )
            )
    return result


def _count(part: Rows, period: Period, access: DirectionCounts, egress: DirectionCounts) -> Ledger:
    ledger: Ledger = Counter()
    taps = in_order(part, ledger)
    counted = _book(taps, period, ledger)
    for counts, kind, step in ((access, ENTRY, -1), (egress, EXIT, 1)):
        rows = np.flatnonzero(counted & (taps.kinds == kind))
        # Past either end lies a card's first tap, whose gap is endless.
        boards = taps.kinds.take(rows + step, mode="wrap") == BUS
        gaps = np.where(boards, taps.gaps.take(rows + max(step, 0), mode="wrap"), np.int64(NEVER))
        counts.add(taps.places.take(rows), taps.seconds.take(rows), gaps)
    return ledger


def _book(taps: Taps, period: Period, ledger: Ledger) -> Bools:
    """Enter the taps in the ledger, and return the metro taps that count."""
    boards = taps.kinds == BUS
    metro = ~boards & (taps.places != NOWHERE)
    counted = metro & period.contains(taps.seconds)
    for status, rows in (
        (RowStatus.BUS, boards),
        (RowStatus.OUTSIDE_PERIOD, metro & ~counted),
        (RowStatus.ENTRY, counted & (taps.kinds == ENTRY)),
        (RowStatus.EXIT, counted & (taps.kinds == EXIT)),
    ):
        ledger[status] += int(np.count_nonzero(rows))
    return np.asarray(counted)


def _log_coverage(result: Transfers, bus: Coverage, progress: Progress) -> None:
    if unrated := sum(side.unrated for side in (result.bus_to_metro, result.metro_to_bus) if side):
        absent = [str(to_date(day)) for day in result.days if day not in bus.days]
        progress.warn(
            tr(
                "The bus records lack these days and hours: {times}. The {count:,} metro taps of "
                "those times count as entries and exits, but are left out of the rates.",
                times=listing([*absent, *bus.gaps()]),
                count=unrated,
            )
        )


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
