"""From an operator's table to fields on the stations."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from ...arrays import Column, Floats, Ints, Texts
from ...errors import InputError
from ...i18n import listing, tr
from ...progress import SILENT, Progress
from ...stations.matching import AMBIGUOUS, MOST_NAMED, NO_NAME, StationFinder
from ...stations.review import NameReview
from ...tables.calendar import fiscal_years
from ...tables.ledger import Ledger, RowStatus, log_ledger, stop_if_mostly_faulty
from ...tables.totals import is_total_label
from ..period import PEAKS, Period
from ..table import Records
from .columns import TableFormat, find_roles
from .hours import Bands
from .means import Means, find_means
from .rows import CodedTable
from .slots import FAR_OUTSIDE, Slots, Times, Window, read_times
from .tally import StationCounts, Tally
from .wide import in_rows

MOST_CELLS = 100_000_000
_ALL_TIME, _WITH_PEAKS = Window(), Period(parts=PEAKS)


@dataclass(frozen=True)
class Ridership:
    names: Texts
    """The layer's."""
    station: Ints
    """For each row of the layer, its place in the `means`, or -1."""
    means: Sequence[Means]
    bands: Bands
    ledger: Ledger
    review: NameReview

    def by_row(self, values: Floats) -> Floats:
        return np.asarray(np.append(values, np.nan)[self.station])

    def columns(self) -> list[Column]:
        columns = [column for means in self.means for column in means.columns(self.bands)]
        taken: Counter[str] = Counter()
        for index, column in enumerate(columns):
            taken[column.name.casefold()] += 1
            ending = f"_{count}" if (count := taken[column.name.casefold()]) > 1 else ""
            values = self.by_row(column.values)
            columns[index] = replace(column, name=column.name + ending, values=values)
        return columns

    def left_out(self) -> list[tuple[int, Ints]]:
        """Rows of the layer with their chosen slots that do not count; those with most first."""
        lost = np.any([means.left_out for means in self.means], axis=0) & self.means[0].slots.chosen
        found = [
            (row, np.flatnonzero(lost[station]))
            for row, station in enumerate(self.station)
            if station >= 0 and lost[station].any()
        ]
        return sorted(found, key=lambda item: -len(item[1]))


def count_ridership(
    records: Records,
    form: TableFormat,
    stations: StationFinder,
    *,
    period: Period = _WITH_PEAKS,
    window: Window = _ALL_TIME,
    max_dropped: float = 0.5,
    progress: Progress = SILENT,
) -> Ridership:
    """Add up each station's lines and gates, and average the days on which it was counted."""
    records, form = in_rows(records, form, progress.part(0, 0))
    roles = find_roles(records, form)
    table = CodedTable(records, roles, progress.part(0, 0.7))
    if not len(table.names):
        raise InputError(tr("The files have no rows of data."))
    times = read_times(table.whens.values, records, roles, form, period, window)
    if roles.date and fiscal_years(cells[0] for cells in table.whens.values):
        progress.info(tr("A year such as 2019-20 counts as the calendar year in which it begins."))
    tally = Tally(table, times, roles, form, period)
    review, names_of, ledger = _match(table, times, stations)
    distinct = {names: place for place, names in enumerate(dict.fromkeys(names_of.values()))}
    if len(distinct) * len(times.slots) * tally.bands.count * len(tally.counts) > MOST_CELLS:
        raise InputError(
            tr(
                "Stations × days × hours × counts come to over {most:,}. Choose fewer counts, or "
                "a first and a last day (FROM, TO).",
                most=MOST_CELLS,
            )
        )
    counted = [tally.station(names) for names, _ in progress.part(0.7, 0.9).over(list(distinct))]
    tally.check_overlap()
    ledger.update(tally.ledger)
    _require_rows(ledger, counted, max_dropped)
    means = find_means(counted, tally.counts, times.slots, form, progress.part(0.9, 1))

    station = np.full(len(stations.names), -1, dtype=np.int64)
    for row, names in names_of.items():
        station[row] = -1 if row in review.doubts else distinct[names]
    rows = np.array([own.rows for own in counted])
    is_used = np.isin(np.arange(len(rows)), station)
    ledger[RowStatus.IN_DOUBT] += int(rows[~is_used].sum())
    rows[~is_used] = 0
    is_lost = np.all([own.left_out for own in means], axis=0)
    ledger[RowStatus.OUTSIDE_PERIOD] += int(rows[:, ~times.slots.chosen].sum())
    ledger[RowStatus.CLOSED] += int((rows * is_lost)[:, times.slots.chosen].sum())
    ledger[RowStatus.COUNT] += int((rows * ~is_lost)[:, times.slots.chosen].sum())
    result = Ridership(stations.names, station, means, tally.bands, +ledger, review)
    _log(result, times.slots, tally, progress)
    return result


def _match(
    table: CodedTable, times: Times, stations: StationFinder
) -> tuple[NameReview, dict[int, tuple[int, ...]], Ledger]:
    """The table's names for each row of the layer; the rows of other names are booked."""
    ledger: Ledger = Counter(table.ledger)
    codes: dict[str, list[int]] = defaultdict(list)
    for code, name in enumerate(table.names.texts):
        codes[name].append(code)
    rows = {name: int(table.rows_by_name[own].sum()) for name, own in codes.items()}
    for name in [name for name in rows if is_total_label(name) and stations.find(name) < 0]:
        ledger[RowStatus.TOTAL] += rows.pop(name)

    @cache
    def slots_of(name: str) -> set[int]:
        held = np.unique(times.slot[table.of(codes[name]).when]).tolist()
        return {slot for slot in held if slot >= 0 and times.slots.chosen[slot]}

    def overlap(first: str, second: str) -> bool:
        return not slots_of(first).isdisjoint(slots_of(second))

    if not times.slots.chosen.all() or (times.slot == FAR_OUTSIDE).any():
        for name in [name for name in rows if stations.find(name) < 0 and not slots_of(name)]:
            ledger[RowStatus.OUTSIDE_PERIOD] += rows.pop(name)
    review = NameReview(stations, rows, overlap=overlap)
    review.require_a_match()
    names_of: dict[int, tuple[int, ...]] = defaultdict(tuple)
    lost = {NO_NAME: RowStatus.NO_STATION, AMBIGUOUS: RowStatus.AMBIGUOUS}
    for name, place in sorted(review.places.items()):
        if place < 0:
            ledger[lost.get(place, RowStatus.UNMATCHED)] += rows[name]
        for row in stations.places[place] if place >= 0 else ():
            names_of[row] += tuple(codes[name])
    return review, names_of, ledger


def _require_rows(ledger: Ledger, counted: Sequence[StationCounts], limit: float) -> None:
    """A layer may well hold a part of the table's stations, so other names are no fault here."""
    own: Ledger = Counter({s: n for s, n in ledger.items() if s is not RowStatus.UNMATCHED})
    own[RowStatus.COUNT] += sum(int(station.rows.sum()) for station in counted)
    advice = {
        RowStatus.BAD_TIME: tr("Check the columns for the date, the type of day and the hour."),
        RowStatus.NO_COUNT: tr("Check the columns of counts (COUNTS)."),
        RowStatus.NO_STATION: tr("Check the station column."),
    }
    stop_if_mostly_faulty(own, limit, advice)


def _log(result: Ridership, slots: Slots, tally: Tally, progress: Progress) -> None:
    log_ledger(result.ledger, progress)
    if slots.is_dated:
        progress.info(tr("The means are over {days}.", days=slots.describe()))
    if tally.summed:
        progress.info(
            tr(
                "A station's rows were added up over: {columns}. To keep one apart, such as the "
                "direction, choose it under SPLIT.",
                columns=listing(sorted(tally.summed)),
            )
        )
    result.review.log(progress)
    if left_out := result.left_out():
        names = (f"{result.names[row]} ({len(own)})" for row, own in left_out)
        progress.warn(
            tr(
                "These stations were closed or counted in part on some days or months, which do "
                "not enter their means: {names}. The report says when.",
                names=listing(names, MOST_NAMED),
            )
        )
    columns = result.columns()
    is_null = np.all([np.isnan(column.values) for column in columns], axis=0) & (
        result.station >= 0
    )
    if is_null.any():
        progress.warn(
            tr(
                "These stations have no whole count in the chosen time, so their values are NULL: "
                "{names}.",
                names=result.review.stations.listed(np.flatnonzero(is_null)),
            )
        )
    progress.info(tr("New fields: {fields}.", fields=listing((c.name for c in columns), 40)))
