"""The steps of a study for one outcome: prepare, screen, fit, examine and validate."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..i18n import tr
from ..prediction.validation import SCHEMES, Validation, validate
from ..progress import SILENT, Progress
from ..regression.design import Design, prepare, rows_left_out
from ..regression.spatial_baselines import require_few_enough
from .local import cross_checked
from .log import fit_summary, warnings_of
from .outcome import OutcomeStudy, examined, fit_models
from .settings import StudySettings
from .stations import StationTable


def design_of(
    stations: StationTable,
    outcome: str,
    variables: Sequence[str],
    settings: StudySettings,
    progress: Progress = SILENT,
) -> Design:
    """The complete rows; those left out are named in the log."""
    design = prepare(
        stations.columns, outcome, variables, stations.metres, stations=stations.names,
        standardize=settings.standardize, log_outcome=settings.log_outcome,
    )  # fmt: skip
    if design.left_out:
        progress.warn(rows_left_out(design))
    return design


def analyse(design: Design, settings: StudySettings, progress: Progress = SILENT) -> OutcomeStudy:
    if settings.baselines:
        require_few_enough(design)
    screening = None
    if settings.screening:
        screening = settings.screening.screen(design, settings.local, progress.part(0, 0.1))
    study = fit_models(
        design,
        screening=screening,
        settings=settings.local,
        rule=settings.rule,
        multiscale=settings.multiscale,
        progress=progress.part(0.1, 0.3),
    )
    study = examined(study, baselines=settings.baselines, progress=progress.part(0.3, 0.5))
    if study.fits and (settings.validate_up_to is None or design.n <= settings.validate_up_to):
        validations = _validations(design, settings, progress.part(0.5, 1))
        study = replace(study, validations=tuple(validations))
    if settings.cross_check:
        checked = (cross_checked(r, progress=progress.part(1, 1)) for r in study.local)
        study = replace(study, local=tuple(checked))
    for fit in study.fits:
        progress.info(fit_summary(fit))
    for warning in warnings_of(study):
        progress.warn(warning)
    return study


def _validations(
    design: Design, settings: StudySettings, progress: Progress
) -> Iterator[Validation]:
    def select(fold: Design) -> Sequence[str]:
        if settings.screening is None:
            return fold.variables
        return settings.screening.screen(fold, settings.local, progress.quiet()).selected

    for scheme, part in progress.over(SCHEMES):
        validation = validate(
            design, scheme, folds=settings.folds, select=select, settings=settings.local,
            multiscale=settings.multiscale, progress=part,
        )  # fmt: skip
        if validation is None:
            progress.warn(tr("Too few stations are left in the folds to validate the models."))
        else:
            yield validation
