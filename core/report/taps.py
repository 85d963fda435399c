"""The report on transfers between bus and metro."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..formatting import percent
from ..i18n import tr
from ..records.cards.counts import Direction
from ..records.transfers import Transfers
from ..tables.ledger import RowStatus
from .document import Block, Caution, Cell, Chart, Report, Section, Table, Text
from .drawing import ACCENT, PALE
from .drawing.canvas import Canvas
from .drawing.plot import Axis, Plot, keys_above
from .maps import Basemap
from .records import (
    busiest_stations,
    closing_section,
    date_range,
    hours_axis,
    ledger_section,
    limit_plot,
    sensitivity_table,
    station_maps,
)


class _Side(NamedTuple):
    label: str
    taps_label: str
    gap_label: str
    counts: Direction


def transfers_report(
    result: Transfers,
    basemap: Basemap,
    *,
    settings: Sequence[tuple[str, str]] = (),
    warnings: Sequence[str] = (),
) -> Report:
    gap = tr("Minutes from boarding the bus to entering the metro")
    sides = [_Side(tr("Bus to metro"), tr("Entries"), gap, result.bus_to_metro)]
    if result.metro_to_bus is not None:
        gap = tr("Minutes from leaving the metro to boarding the bus")
        sides.append(_Side(tr("Metro to bus"), tr("Exits"), gap, result.metro_to_bus))
    windows = sensitivity_table(
        tr("Transfers by window"),
        tr("Window (minutes)"),
        {side.label: side.counts.sensitivity for side in sides},
        tr(
            "The correlation is between the stations' rates at that window and at the chosen one. "
            "Near 1, a regression will find much the same with either."
        ),
    )
    sections = [
        Section(tr("Summary"), _summary(result, sides, basemap)),
        Section(tr("Does the window matter?"), [_gap_chart(sides), windows]),
        Section(tr("By hour"), [_hour_chart(sides)]),
        ledger_section(result.ledger, _unmatched(result)),
        closing_section(_method(result), settings, warnings),
    ]
    subtitle = f"{date_range(result.days)} · {result.period.describe()}"
    return Report(tr("Transfers between bus and metro"), sections, subtitle)


def _summary(result: Transfers, sides: Sequence[_Side], basemap: Basemap) -> list[Block]:
    rows: list[list[Cell]] = []
    for side in sides:
        counts = side.counts
        taps, transfers = int(counts.taps_by_hour.sum()), int(counts.transfers_by_hour.sum())
        rates = counts.rates[np.isfinite(counts.rates)]
        shares = [counts.rate, *np.percentile(rates, [0, 50, 100])] if len(rates) else [np.nan] * 4
        rows.append([side.label, taps, transfers, *(percent(share, 1) for share in shares)])
    header = [tr("Direction"), tr("Metro taps"), tr("Transfers"), tr("Rate")]
    header += [tr("Lowest station"), tr("Median station"), tr("Highest station")]
    blocks: list[Block] = [Table(tr("All stations together"), header, rows)]
    if lost := sum(
        result.ledger[f] for f in (RowStatus.UNMATCHED, RowStatus.AMBIGUOUS, RowStatus.NO_NAME)
    ):
        text = tr("{count:,} metro taps match no station, and count nowhere.", count=lost)
        blocks.append(Caution(text))
    columns = result.columns()[:6]
    maps = station_maps(
        basemap, dict(zip((side.label for side in sides), columns[4:], strict=False))
    )
    return [*blocks, *maps, busiest_stations(result.names, columns)]


def _gap_chart(sides: Sequence[_Side]) -> Chart:
    def draw(canvas: Canvas) -> None:
        for cell, side in zip(canvas.cells(len(sides)), sides, strict=True):
            gaps = side.counts.gaps
            x, y = Axis(0, len(gaps), side.gap_label), Axis.counts(gaps, side.taps_label)
            limit_plot(Plot(cell, x, y, side.label), range(len(gaps) + 1), gaps, side.counts.window)

    note = tr(
        "Blue gaps count as transfers. A good window (dashed) lies where the hump has fallen to "
        "the flat level of separate journeys."
    )
    return Chart(
        tr("Gaps between a metro tap and the adjoining bus boarding"), draw, (9.5, 3), note
    )


def _hour_chart(sides: Sequence[_Side]) -> Chart:
    def draw(canvas: Canvas) -> None:
        for cell, side in zip(canvas.cells(len(sides)), sides, strict=True):
            rest = keys_above(cell, [(side.taps_label, PALE), (side.label, ACCENT)])
            plot = Plot(rest, hours_axis(), Axis.counts(side.counts.taps_by_hour))
            plot.steps(range(25), side.counts.taps_by_hour, PALE)
            plot.steps(range(25), side.counts.transfers_by_hour, ACCENT)

    return Chart(tr("Metro taps and transfers by hour"), draw, (9.5, 3))


def _unmatched(result: Transfers) -> list[Block]:
    rows = [
        (
            name.name,
            name.taps,
            tr("fits several distant stations") if name.is_ambiguous else name.suggestion,
        )
        for name in result.unmatched
    ]
    header = [tr("Name in the taps"), tr("Taps"), tr("Similar station without taps")]
    note = tr(
        "Similar names are only suggestions: add the right ones as aliases. Names that could be "
        "card numbers are not listed."
    )
    return [Table(tr("Names that match no station"), header, rows, note)] if rows else []


def _method(result: Transfers) -> list[Block]:
    sentences = [
        tr(
            "Each card's taps were put in order of time. An entry counts as a bus-to-metro "
            "transfer if the card's previous tap was a bus boarding at most {minutes:g} minutes "
            "earlier; the gap includes the bus ride.",
            minutes=result.bus_to_metro.window,
        )
    ]
    if result.metro_to_bus is not None:
        sentences.append(
            tr(
                "An exit counts as a metro-to-bus transfer if the card's next tap was a bus "
                "boarding at most {minutes:g} minutes later.",
                minutes=result.metro_to_bus.window,
            )
        )
    sentences.append(
        tr(
            "A station's rate is its transfers over its entries, or over its exits, in the days "
            "and hours that the bus records cover."
        )
    )
    return [Text(" ".join(sentences))]
