"""The report on one or more outcomes: the answer first, and the evidence folded beneath it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ...i18n import listing, tr
from ...progress import SILENT, Progress
from ...regression.independence import independent
from ...regression.ols import fit_ols
from ...study.differences import Difference, differences
from ...study.layers import global_layer
from ...study.outcome import OutcomeStudy
from ...study.study import Study
from ...wording.labels import Labels
from ...wording.places import Places
from ..decisions.validation import validation_table
from ..document import (
    MOST_BYTES,
    Block,
    Bullets,
    Report,
    Section,
    Text,
    about_layer,
    associations_caution,
)
from ..maps import Basemap
from ..screening import screening_blocks
from .bandwidths import bandwidth_blocks
from .fitted import local_sentences
from .global_model import (
    citywide_table,
    comparison_table,
    descriptive_table,
    ols_table,
    variable_moran_table,
)
from .local_model import fit_maps, influence_table, local_blocks
from .opening import opening
from .outcomes import side_by_side
from .paper import paper_blocks
from .record import record_sections
from .subject import Subject

MOST_IN_FULL = 4
"""Outcomes whose every table is given: as many as the Beijing paper has."""


def report_of(
    study: Study, settings: Sequence[tuple[str, str]] = (), progress: Progress = SILENT
) -> Report:
    stations = study.stations
    outcomes = listing((stations.labels[outcome].in_sentence for outcome in study.outcomes), 4)
    if len(study.outcomes) > 3:
        outcomes = tr("{count} outcomes", count=len(study.outcomes))
    basemap = Basemap(stations.lonlat, stations.shapes, stations.names, stations.shown_backdrop)
    subjects = [Subject.of(each, stations, basemap) for each in study.complete(progress).results]
    title = tr("What goes with {outcomes}, and where", outcomes=outcomes)
    return _report(subjects, title, stations.name, settings, stations.method, progress)


def study_report(
    studies: Sequence[OutcomeStudy],
    basemap: Basemap,
    *,
    title: str,
    layer: str = "",
    settings: Sequence[tuple[str, str]] = (),
    labels: Mapping[str, str] | None = None,
) -> Report:
    """For models that are no part of a `Study`. ``labels`` are the fields' aliases."""
    named, places = Labels.from_aliases(labels or {}), Places(basemap.lonlat, basemap.names)
    subjects = [Subject(study, basemap, places, named) for study in studies]
    return _report(subjects, title, layer, settings, "", SILENT)


def _report(
    subjects: Sequence[Subject],
    title: str,
    layer: str,
    settings: Sequence[tuple[str, str]],
    recipe: str,
    progress: Progress,
) -> Report:
    first: list[Block] = []
    tested: Sequence[Difference] = ()
    if len(subjects) == 1:
        first, folded = opening(subjects[0]), _evidence(subjects[0])
    else:
        if all(subject.findings for subject in subjects):
            tested = differences([s.study.design for s in subjects], subjects[0].labels, progress)
            first = side_by_side(subjects, tested)
        evidence = _fit_alone if first and len(subjects) > MOST_IN_FULL else _evidence
        folded = [
            Section(
                each.outcome, [*opening(each), *evidence(each)], folded=bool(first) or index > 0
            )
            for index, each in enumerate(subjects)
        ]
    sections = [Section("", [*first, associations_caution()]), *folded]
    sections.append(Section(tr("For a paper"), paper_blocks(subjects), folded=True))
    sections += record_sections(subjects, settings, recipe, compares_outcomes=bool(tested))
    return Report(title, sections, about_layer(layer), MOST_BYTES * len(subjects))


def _fit(study: OutcomeStudy) -> list[Block]:
    if not study.validations:
        return [comparison_table(study)]
    checks = validation_table(study.validations, is_logged=study.design.log_outcome)
    return [checks, comparison_table(study)]


def _fit_alone(subject: Subject) -> list[Section]:
    note = tr(
        "The coefficients are under “For a paper”, and in the study's layers and tables. For each "
        "model's diagnostics, study {count} outcomes or fewer at a time.",
        count=MOST_IN_FULL,
    )
    return [Section(tr("Model fit"), [_fit(subject.study)[0], Text(note)], folded=True)]


def _evidence(subject: Subject) -> list[Section]:
    study, labels = subject.study, subject.labels
    data: list[Block] = [descriptive_table(subject.effects)]
    if study.variable_moran:
        data.append(variable_moran_table(study, subject.effects))
    parts = {tr("Model fit"): _fit(study), tr("Data and transforms"): data}
    if screening := study.screening:
        steps = parts[tr("Screening")] = screening_blocks(screening, subject.effects.name)
        everything = independent(study.design)
        if (
            everything.n >= len(everything.terms) + 3
            and everything.terms != screening.fit.design.terms
        ):
            steps.append(ols_table(fit_ols(everything), tr("OLS before selection"), labels))
        if screening.stepwise != screening.selected:
            steps.append(ols_table(screening.fit, tr("OLS after the last step"), labels))
    if ols := study.ols:
        parts[tr("One equation for the whole city")] = [
            *_apart_from_findings(subject),
            ols_table(ols, tr("OLS coefficients"), labels),
            *(table for each in study.baselines for table in citywide_table(each, labels)),
            *fit_maps(ols, global_layer(ols), subject),
            influence_table(ols),
        ]
    for result in study.local:
        title = tr("{model}: local coefficients", model=result.fit.model)
        parts[title] = local_blocks(result, subject)
        if subject.findings and all(each.fit.bandwidths for each in study.local):
            # A study of the papers' models alone also says what they would say.
            parts[title].insert(1, Bullets(local_sentences(subject, result)))
    if with_kernel := [result for result in study.local if result.fit.bandwidths]:
        parts[tr("Scale of the effects")] = bandwidth_blocks(with_kernel, subject.effects.name)
    return [Section(title, blocks, folded=True) for title, blocks in parts.items()]


def _apart_from_findings(subject: Subject) -> list[Block]:
    if not subject.findings:
        return []
    note = tr(
        "OLS is here for comparison with published work. It takes no account of neighbouring "
        "stations being alike, so its stars need not match the findings, which do."
    )
    return [Text(note)]
