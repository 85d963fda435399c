"""The model to decide by, where there is no stored study to say."""

from __future__ import annotations

from dataclasses import replace

from ..errors import InputError
from ..prediction.validation import validate
from ..progress import SILENT, Progress
from ..regression.design import Design
from ..regression.models import DEFAULT_MODELS, MODELS
from ..regression.results import Fit
from ..regression.settings import DEFAULT_SETTINGS, LocalSettings
from ..study.outcome import OutcomeStudy
from ..study.settings import StudySettings


def chosen_fit(
    design: Design,
    model: str | None = None,
    settings: LocalSettings = DEFAULT_SETTINGS,
    *,
    local_only: bool = False,
    progress: Progress = SILENT,
) -> Fit:
    """A model by its id, or else the best as a study finds it, of those that can be fitted."""
    if model is not None:
        return MODELS[model].fit(design, settings, progress)
    fits, refusals = [], []
    for each, part in progress.part(0, 0.3).over(DEFAULT_MODELS):
        try:
            fits.append(MODELS[each].fit(design, settings, part))
        except InputError as refusal:
            refusals.append(refusal)
    if not fits:
        raise refusals[0]
    fits = [fit for fit in fits if fit.local or not local_only] or fits
    study, usual = OutcomeStudy(design=design, fits=tuple(fits)), StudySettings()
    if len(fits) > 1 and design.n <= (usual.validate_up_to or design.n):
        found = validate(design, fits, "random", folds=usual.folds, progress=progress.part(0.3, 1))
        study = replace(study, validations=(found,) if found else ())
    return study.best_fit
