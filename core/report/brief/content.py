"""What the brief says: ridership and what goes with it; then priorities, and any scenario."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...arrays import Texts
from ...decisions.priorities import prioritise
from ...decisions.scenarios.openings import record
from ...decisions.scenarios.result import Forecast
from ...i18n import sentences, tr
from ...progress import SILENT, Progress
from ...study.study import Study
from ...version import version
from ..decisions.priorities import priority_styles
from ..decisions.scenario import change_map, headline, listed_rows, rounded, what_is_built
from ..document import (
    Block,
    Bullets,
    Cell,
    Lead,
    Report,
    Section,
    Table,
    Text,
    associations_caution,
)
from ..drawing.canvas import Canvas
from ..drawing.lettering import Measure, estimated_width
from ..maps import Basemap
from ..study.opening import answer, findings_chart, opening, trust
from ..study.subject import Subject
from .pages import sheets

LISTED = 10


def brief_of(
    study: Study,
    outcome: str | None = None,
    *,
    forecast: Forecast | None = None,
    measure: Measure = estimated_width,
    progress: Progress = SILENT,
) -> tuple[str, list[Canvas]]:
    """The title, and the two sheets."""
    stations, outcome = study.stations, study.outcome(outcome)
    results = (
        replace(study, choices={outcome: study.choices[outcome]})
        .complete(progress.part(0, 0.8))
        .results
    )
    result = next(each for each in results if each.design.outcome == outcome)
    basemap = Basemap(stations.lonlat, None, stations.names, stations.shown_backdrop)
    subject = Subject.of(result, stations, basemap)
    first = [_ridership(subject, stations.names), _links(subject)]
    second = [
        _priorities(subject, progress.part(0.8, 1)),
        _scenario(forecast, subject) if forecast else _findings(subject),
    ]
    title = tr("{outcome}: a brief", outcome=subject.outcome)
    footer = [associations_caution().text, f"StationLens {version()}."]
    if subject.basemap.backdrop and subject.basemap.backdrop.is_sketch:
        footer.insert(1, tr("Rail lines are sketched from station to station."))
    pages = [Section("", first), Section("", [section for section in second if section.blocks])]
    return title, sheets(Report(title, pages, stations.name), sentences(footer), measure)


def _ridership(subject: Subject, all_names: Texts) -> Section:
    known = np.isfinite(subject.observed) & np.isfinite(subject.places.lonlat).all(axis=1)
    values, places = subject.observed[known], subject.places.rows(known)
    names, order = all_names[known], np.argsort(-values, kind="stable")
    low, median, high = (rounded(value).text for value in np.quantile(values, [0.1, 0.5, 0.9]))
    parts = [
        tr(
            "Of {count:,} stations, the median has {median}; eight in ten have from {low} to "
            "{high}.",
            count=len(values),
            median=f"{median} {subject.effects.outcome.unit}".strip(),
            low=low,
            high=high,
        )
    ]
    top = values >= values[order[max(len(order) // 5, 1) - 1]]
    if places.place(top):
        parts.append(tr("The highest fifth are {where}.", where=places.where(top)))
    rows: list[list[Cell]] = [[names[row], values[row]] for row in order[:LISTED]]
    table = Table(tr("The highest"), [tr("Station"), ""], rows)
    return Section(
        subject.outcome, [Text(sentences(parts)), table, replace(subject.outcome_map(), title="")]
    )


def _links(subject: Subject) -> Section:
    title, design = tr("What goes with it"), subject.study.design
    if not subject.findings:
        first, second, *_, said = opening(subject)
        return Section(
            title, [first, second, *(said.blocks[:1] if isinstance(said, Section) else [])]
        )
    basis = tr("This rests on the {count:,} stations that have every value.", count=design.n)
    basis *= bool(design.n < np.isfinite(subject.observed).sum())
    chart = findings_chart(subject, most=8)
    return Section(
        title,
        [Lead(answer(subject)), replace(chart, title=""), Text(sentences([basis, trust(subject)]))],
    )


def _findings(subject: Subject) -> Section:
    clear = [finding for finding in subject.findings if finding.is_clear]
    blocks: list[Block] = [Bullets([subject.narrator.sentence(f) for f in clear])] if clear else []
    blocks += [chart for finding in clear if (chart := subject.effect_map(finding))][:1]
    return Section(tr("Findings"), blocks)


def _scenario(forecast: Forecast, subject: Subject) -> Section:
    listed = listed_rows(forecast)
    rows: list[list[Cell]] = [
        [
            forecast.future.names[row],
            forecast.before[row],
            rounded(forecast.change[row], signed=True),
        ]
        for row in listed[:LISTED]
    ]
    table = Table(tr("The largest changes"), [tr("Station"), tr("Before"), tr("Change")], rows)
    chart = change_map(forecast, listed, forecast.columns(), subject.basemap.backdrop)
    untested = [tr("Effects of land use and lines have not been tested on real developments.")]
    untested *= forecast.rests_on_effects
    said = Bullets([*what_is_built(forecast), *forecast.cautions, *untested, record()])
    return Section(
        tr("Scenario"), [Lead(headline(forecast)), *([table] if rows else []), chart, said]
    )


def _priorities(subject: Subject, progress: Progress) -> Section:
    found = prioritise(subject.study.best_fit, labels=subject.labels, progress=progress.quiet())
    design, columns = found.fit.design, found.columns()
    lead = tr(
        "These stations fall furthest below what their surroundings lead one to expect. They are "
        "places to visit, to look for what the study does not measure. Below the 95% interval: "
        "{count} of {rows:,}, where chance alone would put about {chance:.0f}.",
        count=found.below.sum(),
        rows=design.n,
        chance=0.025 * design.n,
    )
    first = found.order[:LISTED]
    rows: list[list[Cell]] = [
        [design.stations[row], found.observed[row], rounded(found.expected.predicted[row])]
        for row in first
    ]
    header = [tr("Station"), tr("Observed"), tr("Expected")]
    table = Table(tr("Furthest below expectation"), header, rows)
    style = priority_styles(columns, subject.labels)[0]
    chart = subject.basemap.chart(
        tr("Observed against expected"),
        replace(style, heading=""),
        columns,
        named=np.flatnonzero(design.used)[first],
    )
    return Section(tr("Priorities"), [Text(lead), table, chart])
