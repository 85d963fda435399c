"""The report on one or more outcomes, from findings to methods."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ...i18n import tr
from ...study.layers import global_layer
from ...study.outcome import OutcomeStudy
from ..decisions.validation import validation_findings, validation_table
from ..document import Block, Report, Section, Text, about_layer
from ..maps import Basemap
from ..screening import screening_blocks
from .bandwidths import bandwidth_blocks
from .findings import associations_caution, findings
from .global_model import (
    baseline_table,
    comparison_table,
    descriptive_table,
    ols_table,
    variable_moran_table,
)
from .local_model import fit_maps, influence_table, local_sections
from .record import record_sections


def study_report(
    studies: Sequence[OutcomeStudy],
    basemap: Basemap,
    *,
    title: str,
    layer: str = "",
    settings: Sequence[tuple[str, str]] = (),
    labels: Mapping[str, str] | None = None,
) -> Report:
    """``basemap`` has the input's rows; ``labels`` name fields with their units."""
    summary: list[Block] = []
    for study in studies:
        blocks = findings(study, basemap.points[study.design.used], labels or {})
        if study.local:
            blocks += validation_findings(study.validations)
        summary.append(Section(study.design.outcome, blocks))
    summary += [
        Text(tr("Each step is one standard deviation, with the other variables held equal.")),
        associations_caution(),
    ]
    sections = [Section(tr("Findings"), summary)]
    if any(study.fits for study in studies):
        sections.append(Section(tr("Model fit"), [comparison_table(studies)]))
    for study in studies:
        heading = tr("Details: {outcome}", outcome=study.design.outcome)
        sections.append(Section(heading, _details(study, basemap)))
    return Report(title, [*sections, *record_sections(studies, settings)], about_layer(layer))


def _details(study: OutcomeStudy, basemap: Basemap) -> list[Block]:
    data: list[Block] = [descriptive_table(study.design)]
    if study.variable_moran:
        data.append(variable_moran_table(study))
    blocks: list[Block] = [Section(tr("Data"), data)]
    if screening := study.screening:
        steps = screening_blocks(screening)
        if screening.stepwise != screening.selected:
            steps.append(ols_table(screening.fit, tr("OLS after the last step")))
        blocks.append(Section(tr("Screening"), steps))
    if ols := study.ols:
        citywide: list[Block] = [ols_table(ols, tr("OLS coefficients"))]
        citywide += [*map(baseline_table, study.baselines)]
        citywide += [*fit_maps(ols, global_layer(ols), basemap), influence_table(ols)]
        blocks.append(Section(tr("One equation for the whole city"), citywide))
    if study.validations:
        table = validation_table(study.validations, is_logged=study.design.log_outcome)
        blocks.append(Section(tr("Validation"), [table]))
    if with_kernel := [result for result in study.local if result.fit.bandwidths]:
        blocks.append(Section(tr("Scale of the effects"), bandwidth_blocks(with_kernel)))
    for result in reversed(study.local):
        blocks += local_sections(result, basemap)
    return blocks
