"""The ranked list of stations, its map, and each effect from the centre to the periphery."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ...arrays import Column
from ...decisions.priorities import Priorities
from ...formatting import fixed
from ...i18n import listing, tr
from ...study.styles import location_caption
from ...symbology import BLUES, DISTINCT, NEAR_ZERO, REDS, Symbology, categories
from ..document import Block, Cell, Chart, Report, Section, Table, Text, settings_table
from ..drawing import ACCENT, MUTED, SECOND
from ..drawing.canvas import Canvas
from ..drawing.plot import Axis, Plot
from ..maps import Basemap
from ..study.effects import effect
from ..study.findings import associations_caution
from ..study.global_model import scale_note

LISTED = 20


def priority_styles(priorities: Priorities, columns: Sequence[Column]) -> list[Symbology]:
    named, design = {column.name: column for column in columns}, priorities.fit.design
    standings = {
        "below": (tr("Below the 95% interval"), REDS[2]),
        "low": (tr("Somewhat low"), REDS[0]),
        "usual": (tr("About as expected"), NEAR_ZERO),
        "above": (tr("Above the 95% interval"), BLUES[1]),
    }
    heading = tr("{outcome} against expectation", outcome=design.outcome)
    standing = categories(named["standing"], standings, heading)
    factors = {
        name: (name, DISTINCT[index % len(DISTINCT)])
        for index, name in enumerate(design.variables)
        if index + 1 in priorities.factor
    }
    factor = categories(named["factor"], factors, tr("Strongest significant factor"))
    classes = [replace(c, label=tr("None")) if c.is_null else c for c in factor.classes]
    return [
        replace(standing, name=tr("Priorities")),
        replace(factor, name=factor.heading, classes=classes),
    ]


def priorities_report(
    priorities: Priorities, basemap: Basemap, settings: Sequence[tuple[str, str]]
) -> Report:
    fit, design, columns = priorities.fit, priorities.fit.design, priorities.columns()
    lead = tr(
        "{count} of {rows:,} stations fall below the 95% interval that {model} predicts for "
        "{outcome} from their surroundings; chance alone would give about {chance:.0f}. The "
        "furthest below expectation are {stations}.",
        count=priorities.below.sum(),
        rows=design.n,
        outcome=design.outcome,
        model=fit.model,
        chance=0.025 * design.n,
        stations=listing(design.stations[priorities.order[:5]]),
    )
    advice = tr(
        "A shortfall says that something the variables do not measure holds the station back, "
        "such as poor access, a rival station or a closure. Treat the list as places to visit."
    )
    styles = priority_styles(priorities, columns)
    maps: list[Block] = [basemap.chart(style.heading, style, columns) for style in styles]
    if not priorities.factor.any():
        maps[1] = Text(tr("No variable is significant at any station, so no factor is named."))
    method = tr(
        "Each station is predicted without its own outcome, at the bandwidths of the whole fit, "
        "and ranked by its shortfall over the prediction's standard error. Its factor is the "
        "variable with the largest significant effect per standard deviation there."
    )
    sections = [
        Section(tr("Findings"), [Text(lead), Text(advice), associations_caution()]),
        Section(tr("Priorities"), [_table(priorities), *maps]),
    ]
    if fit.local:
        sections.append(Section(tr("From the centre to the periphery"), _gradients(priorities)))
    sections += [
        Section(tr("Settings"), [settings_table(settings)]),
        Section(tr("Methods"), [Text(method)]),
    ]
    return Report(tr("Station priorities: {outcome}", outcome=design.outcome), sections)


def _table(priorities: Priorities) -> Table:
    fit, expected = priorities.fit, priorities.expected
    numbers = (priorities.observed, expected.predicted, expected.lower, expected.upper)
    rows: list[list[Cell]] = []
    for rank, row in enumerate(priorities.order[:LISTED], start=1):
        term = int(priorities.factor[row])
        rows.append([
            rank, fit.design.stations[row], *(values[row] for values in numbers),
            priorities.shortfall[row],
            fixed(priorities.shortfall_z[row], 1, marked=priorities.below[row]),
            fit.design.terms[term] if term else "",
            effect(fit, term, priorities.coefficients[row, term]) if term else None,
        ])  # fmt: skip
    header = ["", tr("Station"), tr("Observed"), tr("Predicted"), tr("95% from"), tr("95% to")]
    header += [tr("Shortfall"), "z", tr("Strongest significant factor"), tr("Effect of one SD")]
    return Table(tr("Stations furthest below expectation"), header, rows)


def _gradients(priorities: Priorities) -> list[Block]:
    design = priorities.fit.design
    note = tr("Each dot is a station's coefficient; grey ones are not significant.")
    charts = [
        Chart(
            f"{name} ({location_caption()})" if priorities.confounded[term] else name,
            partial(_gradient, priorities, term),
            (3.2, 2.4),
        )
        for term, name in enumerate(design.variables, start=1)
    ]
    return [Text(f"{note} {scale_note(design)}"), *charts]


def _gradient(priorities: Priorities, term: int, canvas: Canvas) -> None:
    values, shown = priorities.coefficients[:, term], priorities.significant[:, term]
    x = Axis.around(priorities.centre_km, tr("Distance from the centre (km)"))
    plot = Plot(canvas, x, Axis.around([0, *values], tr("Coefficient")))
    for rows, colour in [
        (~shown, MUTED),
        (shown & (values > 0), SECOND),
        (shown & (values < 0), ACCENT),
    ]:
        plot.dots(priorities.centre_km[rows], values[rows], colour, 3.5)
    plot.horizontal(0)
