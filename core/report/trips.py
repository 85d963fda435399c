"""The report on bike trips to and from stations."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..i18n import tr
from ..records.trip_scan import ACCESS, EGRESS, LENGTH_STEP
from ..records.trips import BikeTrips
from ..tables.ledger import RowStatus
from .document import Block, Caution, Chart, Report, Section, Table, Text
from .drawing import ACCENT, INK, MUTED, SECOND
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


def trips_report(
    result: BikeTrips,
    basemap: Basemap,
    *,
    settings: Sequence[tuple[str, str]] = (),
    warnings: Sequence[str] = (),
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
    sections = [
        Section(tr("Summary"), _summary(result, basemap)),
        Section(tr("Do the radius and the length limit matter?"), [radii, _length_chart(result)]),
        Section(tr("By hour"), [_hour_chart(result)]),
        ledger_section(result.ledger),
        closing_section([Text(_method(result))], settings, warnings),
    ]
    subtitle = f"{date_range(result.days)} · {result.rules.period.describe()}"
    return Report(tr("Bike trips to and from stations"), sections, subtitle)


def _day_types(result: BikeTrips) -> dict[int, str]:
    labels = tr("Weekdays"), tr("Weekend days and holidays")
    return {weekend: label for weekend, label in enumerate(labels) if result.day_counts[weekend]}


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
    columns = [column for column in result.columns() if np.isfinite(column.values).any()]
    maps = station_maps(basemap, {tr("Access"): columns[0], tr("Egress"): columns[1]})
    return [*blocks, *maps, busiest_stations(result.names, columns)]


def _length_chart(result: BikeTrips) -> Chart:
    limit, trips = result.rules.max_distance or np.inf, result.lengths[:-1]
    metres = LENGTH_STEP * np.arange(len(trips) + 1)

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        axes.stairs(trips, metres, fill=True, color=MUTED, alpha=0.55)
        axes.stairs(np.where(metres[1:] <= limit, trips, 0), metres, fill=True, color=ACCENT)
        axes.axvline(min(limit, 2 * metres[-1]), color=INK, linewidth=0.8, linestyle="--")
        axes.set(xlabel=tr("Manhattan length (m)"), ylabel=tr("Trips"), xlim=(0, metres[-1]))
        label_counts(axes)

    note = tr(
        "{dropped:.1%} of the trips are longer than the limit. {beyond:.1%} lie beyond the chart.",
        dropped=result.ledger[RowStatus.TOO_LONG] / result.lengths.sum(),
        beyond=result.lengths[-1] / result.lengths.sum(),
    )
    return Chart(tr("Lengths of all trips"), draw, (9.5, 2.6), note)


def _hour_chart(result: BikeTrips) -> Chart:
    day_types = _day_types(result)

    def draw(figure: Figure) -> None:
        panels = figure.subplots(1, len(day_types), sharey=True, squeeze=False)[0]
        for axes, (weekend, label) in zip(panels, day_types.items(), strict=True):
            for way, name, colour in (
                (ACCESS, tr("Access"), ACCENT),
                (EGRESS, tr("Egress"), SECOND),
            ):
                trips = result.per_hour[way, weekend]
                axes.stairs(trips, range(25), color=colour, linewidth=1.6, label=name)
            axes.set_title(label)
        for axes in panels:
            label_hours(axes)
        panels[0].set_ylabel(tr("Trips per day"))
        panels[-1].legend()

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
    sentences.append(tr("Counts were divided by the number of days of each type in the files."))
    return " ".join(sentences)
