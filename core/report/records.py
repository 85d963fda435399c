"""The parts that the reports on card taps and on bike trips share."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Column, Texts
from ..formatting import Number, fixed, percent
from ..i18n import tr
from ..records.thresholds import Sensitivity
from ..symbology import sequential
from ..tables.dates import to_date
from ..tables.ledger import Ledger, RowStatus
from .document import Block, Bullets, Cell, Chart, Section, Table, settings_table
from .drawing import ACCENT, INK, PALE
from .drawing.plot import Axis, Plot
from .maps import Basemap

_LISTED_STATIONS = 15


def date_range(days: Sequence[int]) -> str:
    first, last = to_date(days[0]), to_date(days[-1])
    return str(first) if first == last else tr("{low} to {high}", low=first, high=last)


def ledger_section(ledger: Ledger, more: Sequence[Block] = ()) -> Section:
    total = ledger.total()
    rows: list[list[Cell]] = [
        [
            status.label,
            tr("used") if status.is_used else tr("dropped"),
            count,
            percent(count / total, 1),
        ]
        for status in RowStatus
        if (count := ledger[status])
    ]
    table = Table(
        tr("Ledger"),
        [tr("Rows"), tr("Fate"), tr("Count"), tr("Share")],
        [*rows, [tr("All rows"), "", total, percent(1, 1)]],
        tr("Each row of the files stands in one line, under the first reason that applies to it."),
    )
    return Section(tr("What became of every row"), [table, *more])


def sensitivity_table(
    title: str, threshold: str, by_direction: Mapping[str, Sensitivity], note: str
) -> Table:
    """For each threshold, each direction's total, its change, and the stations' correlation."""
    header, columns = [threshold], []
    thresholds = sorted({float(t) for s in by_direction.values() for t in s.thresholds})
    for label, sensitivity in by_direction.items():
        header += [label, tr("Change"), tr("Correlation")]
        used = sensitivity.totals[sensitivity.chosen] or np.nan
        cells: dict[float, list[Cell]] = {}
        for place, (limit, total, r) in enumerate(
            zip(sensitivity.thresholds, sensitivity.totals, sensitivity.correlations(), strict=True)
        ):
            chosen, change = place == sensitivity.chosen, total / used - 1
            text = f"{change:+.0%}".replace("-", "−") if np.isfinite(change) else "–"
            cells[limit] = [
                fixed(total, 0, marked=chosen),
                Number(change, tr("chosen") if chosen else text, chosen),
                fixed(r, marked=chosen),
            ]
        columns.append(cells)
    rows = [
        [Number(t, f"{t:g}"), *(cell for cells in columns for cell in cells.get(t, [None] * 3))]
        for t in thresholds
    ]
    return Table(title, header, rows, note)


def station_maps(basemap: Basemap, by_title: Mapping[str, Column]) -> list[Chart]:
    return [
        basemap.chart(title, style := sequential(column), [column], style.heading)
        for title, column in by_title.items()
        if np.isfinite(column.values + basemap.lonlat[:, 0]).any()
    ]


def busiest_stations(names: Texts, columns: Sequence[Column]) -> Table:
    """The top stations by the first column that has values. The output layer has them all."""
    known = [column for column in columns if np.isfinite(column.values).any()]
    top = np.argsort(-np.nan_to_num(known[0].values), kind="stable")[:_LISTED_STATIONS]
    return Table(
        tr("The busiest stations"),
        [tr("Station"), *(column.name for column in known)],
        [[names[row], *(column.values[row].item() for column in known)] for row in top],
        tr("The output layer has every station."),
    )


def closing_section(
    method: Sequence[Block], settings: Sequence[tuple[str, str]], warnings: Sequence[str]
) -> Section:
    blocks = list(method)
    if warnings:
        blocks.append(Section(tr("Warnings"), [Bullets(warnings)]))
    if settings:
        blocks.append(settings_table(settings))
    return Section(tr("Method"), blocks)


def hours_axis() -> Axis:
    return Axis(0, 24, tr("Hour of the day"), {hour: str(hour) for hour in range(0, 25, 3)})


def limit_plot(plot: Plot, edges: ArrayLike, counts: ArrayLike, limit: float) -> None:
    """A histogram that is blue up to a limit."""
    plot.steps(edges, counts, PALE)
    plot.steps(edges, np.where(np.asarray(edges)[1:] <= limit, counts, 0), ACCENT)
    plot.vertical(limit, INK, dashed=True)
