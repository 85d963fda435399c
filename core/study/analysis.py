"""The steps of a study for one outcome: prepare, screen, fit, examine and validate."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..progress import SILENT, Progress
from ..regression.design import Design, prepare
from ..wording.labels import Labels
from .findings.evidence import findings
from .local import cross_checked
from .log import best_summary, fit_summary, warnings_of
from .outcome import OutcomeStudy, examined, fit_models, validated
from .settings import StudySettings
from .stations import StationTable


def design_of(
    stations: StationTable,
    outcome: str,
    variables: Sequence[str],
    settings: StudySettings,
    progress: Progress = SILENT,
) -> Design:
    """The usable rows; the log says what was left out and what was transformed."""
    design = prepare(
        stations.columns, outcome, variables, stations.metres, stations=stations.names,
        standardize=settings.standardize, log_outcome=settings.log_outcome,
        transform=settings.transform, droppable=settings.screening is not None,
        keep=settings.screening.keep if settings.screening else (),
    )  # fmt: skip
    design.log(progress)
    return design


def analyse(
    design: Design,
    settings: StudySettings,
    progress: Progress = SILENT,
    labels: Labels | None = None,
) -> OutcomeStudy:
    screening, select = None, None
    if screener := settings.screening:
        screening = screener.screen(design, settings.local, progress.part(0, 0.1))

        def select(fold: Design) -> Sequence[str]:
            return screener.screen(fold, settings.local, progress.quiet()).modelled

    study = fit_models(
        design,
        models=settings.models,
        screening=screening,
        settings=settings.local,
        rule=settings.rule,
        progress=progress.part(0.1, 0.5),
    )
    study = examined(study, progress=progress.part(0.5, 0.7))
    study = replace(study, findings=findings(design, study.fits, labels, progress=progress.quiet()))
    if settings.validate_up_to is None or design.n <= settings.validate_up_to:
        study = validated(
            study, folds=settings.folds, select=select, progress=progress.part(0.7, 1)
        )
    if settings.cross_check:
        checked = (cross_checked(r, progress=progress.part(1, 1)) for r in study.local)
        study = replace(study, local=tuple(checked))
    for fit in study.fits:
        progress.info(fit_summary(fit))
    progress.info(best_summary(study))
    for fit in study.fits:
        # Neither the findings nor the forecasts rest on a model that is there for comparison.
        is_aside = bool(study.findings) and fit.model.screened and fit is not study.best_fit
        for warning in warnings_of(study, [fit]):
            (progress.info if is_aside and fit.converged else progress.warn)(warning)
    return study
