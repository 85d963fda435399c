"""The report on bike trips to and from stations."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..i18n import tr
from ..records.trip_scan import ACCESS, EGRESS, LENGTH_STEP
from ..records.trips import BikeTrips
from ..space.entrances import AccessPoints
from ..tables.ledger import RowStatus
from .catchments import entrance_circles
from .document import Block, Caution, Chart, Report, Section, Table, Text
from .drawing import ACCENT, SECOND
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


def trips_report(
    result: BikeTrips,
    basemap: Basemap,
    *,
    settings: Sequence[tuple[str, str]] = (),
    warnings: Sequence[str] = (),
    entrances: AccessPoints | None = None,
) -> Report:
    radii = sensitivity_table(
        tr("Trips by radius, over all days"),
        tr("Radius (m)"),
        {tr("Access"): result.sensitivity[ACCESS], tr("Egress"): result.sensitivity[EGRESS]},
        tr(
            "The correlation is between the stations' counts at that radius and at the chosen one. "
            "Near 1, a regression will find much the same with either."
        ),
    )
    method: list[Block] = [Text(_method(result))]
    if entrances is not None and len(entrances.station):
        method.append(entrance_circles(entrances, basemap, result.rules.radius))
    sections = [
        Section(tr("Summary"), _summary(result, basemap)),
        Section(tr("Do the radius and the length limit matter?"), [radii, _length_chart(result)]),
        *([Section(tr("By hour"), [_hour_chart(result)])] if _day_types(result) else []),
        ledger_section(result.ledger),
        closing_section(method, settings, warnings),
    ]
    subtitle = f"{date_range(result.days)} · {result.rules.period.describe()}"
    return Report(tr("Bike trips to and from stations"), sections, subtitle)


def _day_types(result: BikeTrips) -> dict[int, str]:
    labels = tr("Weekdays"), tr("Weekend days and holidays")
    is_known = np.isfinite(result.per_hour).all(axis=(0, 2))
    return {weekend: label for weekend, label in enumerate(labels) if is_known[weekend]}


def _summary(result: BikeTrips, basemap: Basemap) -> list[Block]:
    header = [
        tr("Type of day"),
        tr("Number of days"),
        tr("Access trips per day"),
        tr("Egress trips per day"),
    ]
    rows = [
        (label, int(result.day_counts[weekend]), *result.per_hour[:, weekend].sum(axis=1).tolist())
        for weekend, label in _day_types(result).items()
    ]
    blocks: list[Block] = [Table(tr("All stations together"), header, rows)]
    if result.coarse_ends:
        text = tr(
            "{count:,} trip ends are too coarse to match, so the true counts are higher.",
            count=result.coarse_ends,
        )
        blocks.append(Caution(text))
    columns = [column for column in result.columns()[:4] if np.isfinite(column.values).any()]
    if not columns:
        return blocks
    maps = station_maps(basemap, {tr("Access"): columns[0], tr("Egress"): columns[1]})
    return [*blocks, *maps, busiest_stations(result.names, columns)]


def _length_chart(result: BikeTrips) -> Chart:
    limit, trips = result.rules.max_distance or np.inf, result.lengths[:-1]
    metres = LENGTH_STEP * np.arange(len(trips) + 1)

    def draw(canvas: Canvas) -> None:
        x, y = Axis(0, metres[-1], tr("Manhattan length (m)")), Axis.counts(trips, tr("Trips"))
        limit_plot(Plot(canvas, x, y), metres, trips, min(limit, 2 * metres[-1]))

    note = tr(
        "{dropped:.1%} of the trips are longer than the limit. {beyond:.1%} lie beyond the chart.",
        dropped=result.ledger[RowStatus.TOO_LONG] / result.lengths.sum(),
        beyond=result.lengths[-1] / result.lengths.sum(),
    )
    return Chart(tr("Lengths of all trips"), draw, (9.5, 2.6), note)


def _hour_chart(result: BikeTrips) -> Chart:
    day_types = _day_types(result)

    def draw(canvas: Canvas) -> None:
        cells = keys_above(canvas, [(tr("Access"), ACCENT), (tr("Egress"), SECOND)])
        y = Axis.counts(np.nan_to_num(result.per_hour), tr("Trips per day"))
        for cell, weekend in zip(cells.cells(len(day_types)), day_types, strict=True):
            plot = Plot(cell, hours_axis(), y, day_types[weekend])
            for way, colour in ((ACCESS, ACCENT), (EGRESS, SECOND)):
                plot.steps(range(25), result.per_hour[way, weekend], colour, fill=False)

    return Chart(tr("Access and egress trips by the hour of their start"), draw, (9.5, 3))


def _method(result: BikeTrips) -> str:
    rules = result.rules
    sentences = [
        tr(
            "A trip counts as access if it ends within {radius:g} m of a station's entrance, and "
            "as egress if it starts there. Each end goes to its nearest entrance only.",
            radius=rules.radius,
        ),
        tr("A trip with both ends at one station counts as both.")
        if rules.count_one_station
        else tr("A trip with both ends at one station counts as neither."),
    ]
    if rules.max_distance:
        sentences.append(
            tr(
                "Trips with a Manhattan length of over {limit:,g} m were dropped.",
                limit=rules.max_distance,
            )
        )
    sentences.append(tr("Each time of day was averaged over the days of each type that cover it."))
    return " ".join(sentences)
