"""The ranked list of stations, its map, and each effect from the centre to the periphery."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ...arrays import Column
from ...decisions.priorities import Priorities
from ...formatting import fixed
from ...i18n import listing, tr
from ...study.styles import location_caption
from ...symbology import BLUES, DISTINCT, GREY, NEAR_ZERO, REDS, Symbology, categories
from ...wording.labels import Labels
from ..document import (
    Block,
    Caution,
    Cell,
    Chart,
    Lead,
    Report,
    Section,
    Table,
    Text,
    associations_caution,
    settings_table,
)
from ..drawing import ACCENT, MUTED, SECOND
from ..drawing.canvas import Canvas
from ..drawing.plot import Axis, Plot
from ..maps import Basemap

LISTED = 20


def priority_styles(columns: Sequence[Column], labels: Labels | None = None) -> list[Symbology]:
    named, labels = {column.name: column for column in columns}, labels or Labels()
    standings = {
        "below": (tr("Below the 95% interval"), REDS[2]),
        "low": (tr("Somewhat low"), REDS[0]),
        "usual": (tr("About as expected"), NEAR_ZERO),
        "above": (tr("Above the 95% interval"), BLUES[1]),
        "outside": (tr("Outside the model's experience"), GREY),
    }
    standing = categories(named["standing"], standings, tr("Against expectation"))
    factors = {
        name: (labels[name].text, DISTINCT[index % len(DISTINCT)])
        for index, name in enumerate(sorted(set(named["factor"].values) - {None}))
    }
    factor = categories(named["factor"], factors, tr("What makes the expectation high"))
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
        outcome=priorities.effects.outcome.in_sentence,
        model=fit.model,
        chance=0.025 * design.n,
        stations=listing(design.stations[priorities.order[:5]]),
    )
    advice = tr(
        "A shortfall may be chance, or something that the variables do not measure, such as poor "
        "access, a rival station or a closure. Treat the list as places to visit."
    )
    top = np.flatnonzero(design.used)[priorities.order[:8]].tolist()
    styles = priority_styles(columns, priorities.effects.labels)
    maps = [basemap.chart(style.heading, style, columns, named=top) for style in styles]
    method = tr(
        "Each station is predicted without its own outcome, and ranked by its shortfall over the "
        "prediction's standard error. A reason is the station's own value of a variable, less the "
        "median, times the coefficient there, if that is significant."
    )
    findings: list[Block] = [Lead(lead), Text(advice)]
    if (outside := priorities.outside.astype(bool)).any():
        unranked = tr(
            "These stations are not ranked, as they lie outside the model's experience, with a "
            "value far beyond all others, an expectation above the busiest, or next to no riders: "
            "{stations}.",
            stations=listing(design.stations[outside]),
        )
        findings.append(Caution(unranked))
    sections = [
        Section(tr("Findings"), [*findings, associations_caution()]),
        Section(tr("Priorities"), [_table(priorities), *maps]),
    ]
    if fit.local:
        sections.append(
            Section(tr("From the centre to the periphery"), _gradients(priorities), folded=True)
        )
    sections += [
        Section(tr("Settings"), [settings_table(settings)], folded=True),
        Section(tr("Methods"), [Text(method)]),
    ]
    return Report(
        tr("Station priorities: {outcome}", outcome=priorities.effects.outcome.text), sections
    )


def _table(priorities: Priorities) -> Table:
    fit, expected = priorities.fit, priorities.expected
    numbers = (priorities.observed, expected.predicted, expected.lower, expected.upper)
    rows: list[list[Cell]] = []
    for rank, row in enumerate(priorities.order[:LISTED], start=1):
        rows.append([
            rank, fit.design.stations[row], *(values[row] for values in numbers),
            priorities.shortfall[row],
            fixed(priorities.shortfall_z[row], 1, marked=priorities.below[row]),
            priorities.why(row),
        ])  # fmt: skip
    header = ["", tr("Station"), tr("Observed"), tr("Expected"), tr("95% from"), tr("95% to")]
    header += [tr("Shortfall"), "z", tr("What makes the expectation high")]
    return Table(tr("Stations furthest below expectation"), header, rows)


def _gradients(priorities: Priorities) -> list[Block]:
    effects, charts = priorities.effects, []
    for term, name in enumerate(priorities.fit.design.variables, start=1):
        title = f"{effects.name(name)}, {effects.step(name).text}"
        note = location_caption() if priorities.confounded[term] else ""
        charts.append(Chart(title, partial(_gradient, priorities, term), (3.6, 2.4), note))
    return [
        Text(tr("Each dot is the effect at a station; grey ones are not significant.")),
        *charts,
    ]


def _gradient(priorities: Priorities, term: int, canvas: Canvas) -> None:
    effects, shown = priorities.effects, priorities.significant[:, term]
    values = effects.column(effects.design.terms[term], priorities.coefficients[:, term]).values
    x = Axis.around(priorities.centre_km, tr("Distance from the centre (km)"))
    plot = Plot(canvas, x, Axis.around([0, *values], effects.title))
    for rows, colour in [
        (~shown, MUTED),
        (shown & (values > 0), SECOND),
        (shown & (values < 0), ACCENT),
    ]:
        plot.dots(priorities.centre_km[rows], values[rows], colour, 3.5)
    plot.horizontal(0)
