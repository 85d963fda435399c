"""A local model's coefficients: their table, their masked maps and their diagnostics."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ...formatting import fixed, p_value, percent
from ...i18n import sentences, tr
from ...regression.results import Fit
from ...study.effects import Effects
from ...study.layers import ResultFields, fit_styles, global_layer, term_columns
from ...study.local import LocalResult
from ...study.styles import location_caption, mask_caption, term_style, unmapped
from ...study.tables import summary_row
from ..collinearity import collinearity_blocks
from ..document import Block, Caution, Cell, Chart, Section, Table, Text
from .global_model import citywide_table, scale_note
from .subject import Subject

MOST_INFLUENTIAL = 5


def local_blocks(result: LocalResult, subject: Subject) -> list[Block]:
    fit, effects = result.fit, Effects.of(result.fit, subject.labels)
    gave_findings = bool(subject.findings) and not fit.bandwidths
    blocks: list[Block] = [*map(Caution, fit.notes if gave_findings else result.notes)]
    if subject.findings and fit.bandwidths:
        note = tr(
            "{model} is here for comparison with published work. Grey means too little evidence "
            "around a station, not that the effect is absent there; only the test in the last "
            "column says whether an effect varies.",
            model=fit.model,
        )
        blocks.insert(0, Text(note))
    order = [*range(1, len(result.terms)), 0]
    blocks += [*citywide_table(fit, subject.labels), _coefficients(result, effects)]
    # The findings have already mapped those effects of their own model that are shown to vary.
    if not gave_findings:
        blocks += [*term_maps(result, subject, order), *_unmapped(result, effects)]
    checks: list[Block] = [*fit_maps(fit, global_layer(fit), subject)]
    if fit is subject.study.best_fit or not subject.findings:
        checks.append(influence_table(fit))
    if result.collinearity:
        found = collinearity_blocks(result.collinearity, subject.basemap, effects.name)
        # It is no warning if the findings do not rest on this model.
        checks += [Text(result.collinearity.sentence)] if subject.findings else found[:1]
        checks += found[1:] if result.collinearity.affected.any() or not subject.findings else []
    if result.cross_check:
        checks.insert(0, Text(result.cross_check.sentence))
    return [*blocks, Section(tr("{model}: diagnostics", model=fit.model), checks)]


def _unmapped(result: LocalResult, effects: Effects) -> list[Block]:
    words = []
    for j, term in enumerate(result.fit.design.variables, start=1):
        columns, name = term_columns(result, j, effects), effects.label(term).text
        style = term_style(result.terms[j], *columns)
        words.append(unmapped(effects.step(term).of(name), style, columns))
    names = tr("; ").join(filter(None, words))
    return [Text(tr("Not mapped: {variables}.", variables=names))] if names else []


def term_maps(result: LocalResult, subject: Subject, terms: Iterable[int]) -> list[Chart]:
    """Those that have more than one colour."""
    effects, charts = Effects.of(result.fit, subject.labels), []
    for j in terms:
        masked, columns = result.terms[j], term_columns(result, j, effects)
        style, name = term_style(masked, *columns), masked.term.name
        if not style.shows_pattern({column.name: column.values for column in columns}):
            continue
        note = tr(
            "Significant at {share} of stations. Mask: {rule}.",
            share=percent(masked.share).text,
            rule=masked.rule_name,
        )
        title = effects.label(name).text
        title = f"{result.fit.model}: {effects.step(name).of(title) if j else title}"
        title += f" ({location_caption()})" * masked.term.confounded
        style = replace(style, heading=effects.title if j else tr("Coefficient"))
        charts.append(
            subject.basemap.chart(title, style, columns, note, named=subject.landmarks[:5])
        )
    return charts


def fit_maps(fit: Fit, layer: ResultFields, subject: Subject) -> list[Chart]:
    charts, table = [], {column.name: column.values for column in layer.columns}
    for style in fit_styles(layer.columns):
        title, _, key = style.heading.partition("\n")
        if style.shows_pattern(table):
            keyed = replace(style, heading=key)
            charts.append(subject.basemap.chart(f"{fit.model}: {title}", keyed, layer.columns))
    return charts


def influence_table(fit: Fit) -> Table:
    distance = fit.cooks_distance
    rows: list[list[Cell]] = [
        [
            fit.design.stations[row],
            fixed(distance[row], marked=distance[row] > 1),
            fixed(fit.leverage[row]),
            fixed(fit.std_residuals[row], 2),
        ]
        for row in np.argsort(-distance, kind="stable")[:MOST_INFLUENTIAL]
    ]
    header = [tr("Station"), tr("Cook's distance"), tr("Leverage"), tr("Standardised residual")]
    note = tr("Check the data at any station whose Cook's distance is far above the others'.")
    return Table(tr("{model}: most influential stations", model=fit.model), header, rows, note)


def _coefficients(result: LocalResult, effects: Effects) -> Table:
    def value(number: float) -> Cell:
        return fixed(number) if result.fit.design.is_standardized else number

    rows: list[list[Cell]] = []
    for j, masked in enumerate(result.terms):
        summary = summary_row(masked)
        rows.append([
            effects.name(masked.term.name) + (" ⚠" if masked.term.confounded else ""),
            *map(value, np.quantile(masked.term.coefficients, [0, 0.5, 1])),
            *map(percent, [masked.share, summary["share_positive"], summary["share_negative"]]),
            value(summary["sig_min"]),
            value(summary["sig_max"]),
            p_value(result.variability.p[j]) if result.variability else None,
        ])  # fmt: skip
    header = [tr("Term"), tr("Minimum"), tr("Median"), tr("Maximum"), tr("Share significant")]
    header += [tr("Positive"), tr("Negative"), tr("Lowest significant"), tr("Highest significant")]
    header.append(tr("Varies over space, p"))
    notes = [tr("{phrase}.", phrase=mask_caption(result.terms[0])), scale_note(result.fit.design)]
    if any(masked.term.confounded for masked in result.terms):
        notes.append(tr("{phrase}.", phrase=location_caption()))
    title = tr("{model}: local coefficients", model=result.fit.model)
    return Table(title, header, rows, sentences(notes))
