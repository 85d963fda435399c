"""The report on transfers between bus and metro."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..formatting import percent
from ..i18n import tr
from ..records.transfers import Direction, Transfers
from ..tables.ledger import RowStatus
from .document import Block, Caution, Cell, Chart, Report, Section, Table, Text
from .drawing import ACCENT, INK, MUTED
from .maps import Basemap
from .records import (
    busiest_stations,
    closing_section,
    date_range,
    label_counts,
    label_hours,
    ledger_section,
    sensitivity_table,
    station_maps,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure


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
        shares = (
            [transfers / taps, *np.percentile(rates, [0, 50, 100])] if len(rates) else [np.nan] * 4
        )
        rows.append([side.label, taps, transfers, *(percent(share, 1) for share in shares)])
    header = [tr("Direction"), tr("Metro taps"), tr("Transfers"), tr("Rate")]
    header += [tr("Lowest station"), tr("Median station"), tr("Highest station")]
    blocks: list[Block] = [Table(tr("All stations together"), header, rows)]
    if lost := sum(
        result.ledger[f] for f in (RowStatus.UNMATCHED, RowStatus.AMBIGUOUS, RowStatus.NO_NAME)
    ):
        text = tr("{count:,} metro taps match no station, and count nowhere.", count=lost)
        blocks.append(Caution(text))
    columns = result.columns()
    maps = station_maps(
        basemap, dict(zip((side.label for side in sides), columns[4:], strict=False))
    )
    return [*blocks, *maps, busiest_stations(result.names, columns)]


def _gap_chart(sides: Sequence[_Side]) -> Chart:
    def draw(figure: Figure) -> None:
        for axes, side in zip(figure.subplots(1, len(sides), squeeze=False)[0], sides, strict=True):
            gaps, window = side.counts.gaps, side.counts.window
            minutes = np.arange(len(gaps) + 1)
            axes.stairs(gaps, minutes, fill=True, color=MUTED, alpha=0.55)
            axes.stairs(np.where(minutes[1:] <= window, gaps, 0), minutes, fill=True, color=ACCENT)
            axes.axvline(window, color=INK, linewidth=0.8, linestyle="--")
            axes.set(title=side.label, xlabel=side.gap_label, xlim=(0, len(gaps)))
            axes.set_ylabel(side.taps_label)
            label_counts(axes)

    note = tr(
        "Blue gaps count as transfers. A good window (dashed) lies where the hump has fallen to "
        "the flat level of separate journeys."
    )
    return Chart(
        tr("Gaps between a metro tap and the adjoining bus boarding"), draw, (9.5, 3), note
    )


def _hour_chart(sides: Sequence[_Side]) -> Chart:
    def draw(figure: Figure) -> None:
        for axes, side in zip(figure.subplots(1, len(sides), squeeze=False)[0], sides, strict=True):
            hours, counts = range(25), side.counts
            axes.stairs(
                counts.taps_by_hour,
                hours,
                fill=True,
                color=MUTED,
                alpha=0.55,
                label=side.taps_label,
            )
            axes.stairs(counts.transfers_by_hour, hours, fill=True, color=ACCENT, label=side.label)
            axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
            label_hours(axes)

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
    sentences.append(tr("A station's rate is its transfers over its entries, or over its exits."))
    return [Text(" ".join(sentences))]
