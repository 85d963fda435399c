"""A local model's coefficients: their table, their masked maps and their diagnostics."""

from __future__ import annotations

import numpy as np

from ...formatting import fixed, p_value, percent
from ...i18n import tr
from ...regression.results import Fit
from ...study.layers import ResultFields, fit_styles, local_layer
from ...study.local import LocalResult
from ...study.styles import location_caption, mask_caption
from ...study.tables import summary_row
from ..collinearity import collinearity_blocks
from ..document import Block, Caution, Cell, Chart, Section, Table, Text
from ..maps import Basemap
from .effects import term_name
from .global_model import scale_note

MOST_INFLUENTIAL = 5


def local_sections(result: LocalResult, basemap: Basemap) -> list[Block]:
    fit, layer = result.fit, local_layer(result)
    checks: list[Block] = [*fit_maps(fit, layer, basemap), influence_table(fit)]
    if result.collinearity:
        checks += collinearity_blocks(result.collinearity, basemap)
    if result.cross_check:
        checks.insert(0, Text(result.cross_check.sentence))
    effects: list[Block] = [*map(Caution, result.notes), _coefficients(result)]
    effects += _maps(result, layer, basemap)
    return [
        Section(tr("{model}: local coefficients", model=fit.model), effects),
        Section(tr("{model}: diagnostics", model=fit.model), checks),
    ]


def fit_maps(fit: Fit, layer: ResultFields, basemap: Basemap) -> list[Chart]:
    charts = []
    for style in fit_styles(layer.columns):
        title, _, note = style.heading.partition("\n")
        charts.append(basemap.chart(f"{fit.model}: {title}", style, layer.columns, note))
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


def _coefficients(result: LocalResult) -> Table:
    def value(number: float) -> Cell:
        return fixed(number) if result.fit.design.is_standardized else number

    rows: list[list[Cell]] = []
    for j, masked in enumerate(result.terms):
        summary = summary_row(masked)
        rows.append([
            term_name(masked.term.name) + (" ⚠" if masked.term.confounded else ""),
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
    return Table(title, header, rows, " ".join(notes))


def _maps(result: LocalResult, layer: ResultFields, basemap: Basemap) -> list[Chart]:
    styles = {style.name: style for style in layer.styles}
    charts = []
    for masked in (*result.terms[1:], result.terms[0]):
        note = tr(
            "Significant at {share} of stations. Mask: {rule}.",
            share=percent(masked.share).text,
            rule=masked.rule_name,
        )
        title = f"{result.fit.model}: {term_name(masked.term.name)}"
        if masked.term.confounded:
            title += f" ({location_caption()})"
        charts.append(basemap.chart(title, styles[masked.term.name], layer.columns, note))
    return charts
