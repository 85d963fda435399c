"""Tables and figures in the form that journals print: the study area, and outcomes in columns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...arrays import Column
from ...formatting import Number, fixed, p_value, stars
from ...i18n import tr
from ...study.local import LocalResult
from ...study.styles import mask_caption
from ...symbology import BLUES, GREY, MapClass, Symbology, diverging
from ..catchments import circles_and_units
from ..document import Block, Cell, Chart, Table
from .global_model import descriptive_table, scale_note
from .subject import Subject

MOST_ACROSS = 8
"""Outcomes in one figure."""


def paper_blocks(subjects: Sequence[Subject]) -> list[Block]:
    blocks: list[Block] = [_study_area(subjects[0]), *circles_and_units(subjects[0].basemap)]
    if len(subjects) > 1:
        blocks += [_descriptives(subjects), *_regressions(subjects), _fits(subjects)]
        blocks += _coefficient_maps(subjects[:MOST_ACROSS])
    return blocks


def _study_area(subject: Subject) -> Chart:
    used = Column("used", subject.study.design.used.astype(float))
    kinds = {1: (tr("Stations in the models"), BLUES[0]), 0: (tr("Left out"), GREY)}
    classes = [MapClass(*look, used.name, equals=value) for value, look in kinds.items()]
    style, basemap = Symbology("", "", classes), replace(subject.basemap, marks_stations=True)
    is_sketch = basemap.backdrop is not None and basemap.backdrop.is_sketch
    note = tr("Rail lines are sketched from station to station.") * is_sketch
    chart = basemap.chart(tr("Study area"), style, [used], note, named=subject.landmarks)
    return replace(chart, size=(7.5, 5.5), is_map=False)


def _descriptives(subjects: Sequence[Subject]) -> Table:
    tables = [descriptive_table(subject.effects) for subject in subjects]
    rows = [*(table.rows[0] for table in tables), *tables[0].rows[1:]]
    return replace(tables[0], title=tr("The outcomes and the variables"), rows=rows)


def _regressions(subjects: Sequence[Subject]) -> list[Table]:
    fits = [(subject, subject.study.ols) for subject in subjects if subject.study.ols]
    names = {term: s.effects.name(term) for s, fit in fits for term in fit.design.variables}
    rows: list[list[Cell]] = [[name] for name in names.values()]
    header = [tr("Variable")]
    for subject, fit in fits:
        header += [subject.outcome, "p", "VIF"]
        for row, term in zip(rows, names, strict=True):
            if term not in fit.design.terms:
                row += [fixed(np.nan), None, None]
                continue
            j = fit.design.terms.index(term)
            coefficient = fixed(fit.coefficients[j])
            starred = replace(coefficient, text=coefficient.text + stars(fit.p[j]))
            row += [starred, p_value(fit.p[j]), fixed(fit.vif[j], 2)]
    note = tr("*** p ≤ 0.01, ** p ≤ 0.05, * p ≤ 0.1. A dash means that it was screened out.")
    return [
        Table(tr("OLS of each outcome"), header, rows, f"{note} {scale_note(fit.design)}")
        for _, fit in fits[:1]
    ]


def _fits(subjects: Sequence[Subject]) -> Table:
    rows: list[list[Cell]] = []
    for subject in subjects:
        for index, fit in enumerate(subject.study.fits):
            found = subject.study.residual_moran.get(fit.model.id)
            moran: list[Number | None] = [fixed(found.i), p_value(found.p)] if found else [None] * 2
            aicc = fit.aicc if fit.model.ranks_by_aicc else np.nan
            numbers = [fixed(fit.r2), fixed(fit.adj_r2), fixed(aicc, 1), *moran]
            rows.append(["" if index else subject.outcome, fit.model.label, *numbers])
    header = [tr("Outcome"), tr("Model"), "R²", tr("Adjusted R²"), "AICc"]
    return Table(tr("Fit of each model"), [*header, tr("Residual Moran's I"), "p"], rows)


def _coefficient_maps(subjects: Sequence[Subject]) -> list[Chart]:
    """Of the most flexible model with a kernel: each variable on one scale for all outcomes."""
    results: dict[str, LocalResult] = {
        s.outcome: result for s in subjects for result in s.study.local if result.fit.bandwidths
    }
    names = {
        t: subjects[0].effects.name(t) for r in results.values() for t in r.fit.design.variables
    }
    charts = []
    for term, name in names.items():
        panels = {}
        for outcome, result in results.items():
            for masked in (each for each in result.terms if each.term.name == term):
                spread = result.fit.design.on_all_rows
                columns = {"sig": masked.coefficients, "beta": masked.term.coefficients}
                panels[outcome] = {field: spread(values) for field, values in columns.items()}
                note = f"{mask_caption(masked)}. {scale_note(result.fit.design)}"
                title = f"{result.fit.model}: {name}"
        together = {f: np.concatenate([p[f] for p in panels.values()]) for f in ("sig", "beta")}
        shown, estimates = (Column(field, values) for field, values in together.items())
        style = diverging(shown, tr("Coefficient"), masked_from=estimates)
        if len(panels) > 1 and style.shows_pattern(together):
            charts.append(subjects[0].basemap.side_by_side(title, style, panels, note))
    return charts
