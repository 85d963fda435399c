"""The report on an operator's ridership table."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ..arrays import Texts
from ..formatting import fixed
from ..i18n import listing, tr
from ..records.ridership.counting import Ridership
from ..records.ridership.gaps import CLOSED, LONE_DAY, PART_MONTH
from ..records.ridership.means import Means
from .document import Block, Cell, Chart, Report, Section, Table, Text
from .drawing import ACCENT, INK, SECOND
from .drawing.canvas import Canvas
from .drawing.plot import Axis, Plot, keys_above
from .maps import Basemap
from .records import busiest_stations, closing_section, hours_axis, ledger_section, station_maps

_COLOURS = {"weekday": ACCENT, "weekend": SECOND, "daily": INK}
_MOST_ROWS = 300


def ridership_report(
    result: Ridership,
    names: Texts,
    basemap: Basemap,
    *,
    settings: Sequence[tuple[str, str]] = (),
    warnings: Sequence[str] = (),
) -> Report:
    """`names` are what to call the stations, which the table may know by their ids."""
    first = result.means[0]
    charts = [*_time_chart(first), *_hour_chart(result)]
    sections = [
        Section(tr("Summary"), _summary(result, names, basemap)),
        *([Section(tr("Over time"), charts)] if charts else []),
        *_closures(result, names),
        ledger_section(result.ledger, _open_names(result)),
        closing_section([Text(_method())], settings, warnings),
    ]
    return Report(tr("Ridership by station"), sections, first.slots.describe())


def _kinds() -> dict[str, str]:
    return {
        "weekday": tr("Weekdays"),
        "weekend": tr("Weekend days and holidays"),
        "daily": tr("All days"),
    }


def _summary(result: Ridership, names: Texts, basemap: Basemap) -> list[Block]:
    columns = [column for column in result.columns() if np.isfinite(column.values).any()]
    rows: list[list[Cell]] = [
        [
            column.label,
            column.name,
            int(np.isfinite(column.values).sum()),
            fixed(np.nanmedian(column.values), 0),
            fixed(np.nansum(column.values), 0),
        ]
        for column in columns
    ]
    header = [tr("Count"), tr("Field"), tr("Stations"), tr("Median station"), tr("All stations")]
    return [
        Table(tr("Riders a day"), header, rows),
        *station_maps(basemap, {column.label: column for column in columns[:2]}),
        busiest_stations(names, columns[:4]),
    ]


def _time_chart(means: Means) -> list[Chart]:
    slots = means.slots
    chosen = np.flatnonzero(slots.chosen)
    if not slots.is_dated or len(set(slots.start[chosen])) < 2:
        return []
    totals = np.nansum(means.levels, axis=0)
    kinds = {kind: own & slots.chosen for kind, own in slots.kinds().items() if own.any()}
    marked = chosen[np.linspace(0, len(chosen) - 1, 6).round().astype(int)]
    ticks = {float(slots.start[slot]): slots.label(slot) for slot in marked}
    around = Axis.around(slots.start[chosen])

    def draw(canvas: Canvas) -> None:
        below = keys_above(canvas, [(_kinds()[kind], _COLOURS[kind]) for kind in kinds])
        x = Axis(around.start, around.end, ticks=ticks)
        plot = Plot(below, x, Axis.counts(totals[chosen], tr("Riders a day")))
        for kind, own in kinds.items():
            tips = [f"{slots.label(n)}: {totals[n]:,.0f}" for n in np.flatnonzero(own).tolist()]
            plot.dots(slots.start[own], totals[own], _COLOURS[kind], tips=tips)

    note = tr("Closures are included here. A low weekday may be a holiday to list.")
    title = tr("All stations together: {count}", count=means.counted_with)
    return [Chart(title, draw, (9.5, 3), note)]


def _hour_chart(result: Ridership) -> list[Chart]:
    starts, means = result.bands.starts, result.means[0]
    if starts is None or np.diff(starts).max(initial=0) > 60 * 6:
        return []
    by_hour = {
        kind: np.bincount(starts // 60, np.nansum(bands, axis=0), 24)
        for kind, bands in means.by_band.items()
        if np.isfinite(bands).any()
    }

    def draw(canvas: Canvas) -> None:
        below = keys_above(canvas, [(_kinds()[kind], _COLOURS[kind]) for kind in by_hour])
        y = Axis.counts([0, *np.ravel(list(by_hour.values()))], tr("Riders a day"))
        plot = Plot(below, hours_axis(), y)
        for kind, riders in by_hour.items():
            plot.steps(range(25), riders, _COLOURS[kind], fill=False)

    return [Chart(tr("{count} by hour", count=means.title), draw, (9.5, 3))]


def _closures(result: Ridership, names: Texts) -> list[Section]:
    slots, days = result.means[0].slots, sum(result.means[0].days.values())
    rows: list[list[Cell]] = []
    for row, lost in result.left_out()[:_MOST_ROWS] if slots.is_dated else ():
        places = np.unique(slots.start, return_inverse=True)[1][lost]
        cuts = [0, *(np.flatnonzero(np.diff(places) > 1) + 1), len(lost)]
        ends = ((slots.label(lost[a]), slots.label(lost[b - 1])) for a, b in pairwise(cuts))
        runs = (a if a == b else tr("{low} to {high}", low=a, high=b) for a, b in ends)
        rows.append([names[row], listing(runs, 8), int(np.asarray(days)[result.station[row]])])
    header = [tr("Station"), tr("Left out"), tr("Days in the mean")]
    table = Table(tr("Days and months that do not count"), header, rows)
    return [Section(tr("Closures and part counts"), [table])] if rows else []


def _open_names(result: Ridership) -> list[Block]:
    rows: list[list[Cell]] = [
        [
            name.name,
            name.rows,
            tr("fits several stations") if name.is_ambiguous else name.suggestion,
        ]
        for name in result.review.open[:_MOST_ROWS]
    ]
    header = [tr("Name in the table"), tr("Rows"), tr("Similar station")]
    return [Table(tr("Names to settle"), header, rows)] if rows else []


def _method() -> str:
    return tr(
        "Each station's rows for one day and hour were added up, and each hour was averaged over "
        "the days on which it was counted. Days with under {day:.0%} of the station's usual "
        "riders ({lone:.0%} for one day alone), and months with under {month:.0%} of those around "
        "them, were taken for closures, after allowing for how the whole system did then.",
        lone=LONE_DAY,
        day=CLOSED,
        month=PART_MONTH,
    )
