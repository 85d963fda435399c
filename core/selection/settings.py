"""The choices that variables are screened with."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict, dataclass

from ..i18n import listing, tr
from ..progress import SILENT, Progress
from ..regression.design import Design
from ..regression.settings import DEFAULT_SETTINGS, LocalSettings
from .screening import Method, Screening, screen


@dataclass(frozen=True, kw_only=True)
class ScreeningSettings:
    method: Method = "stepwise"
    keep: tuple[str, ...] = ()
    max_vif: float = 10
    p_enter: float = 0.10
    p_remove: float = 0.15

    def screen(
        self, design: Design, local: LocalSettings = DEFAULT_SETTINGS, progress: Progress = SILENT
    ) -> Screening:
        """Screen, and log the result. ``local`` is for selection by local fit."""
        limits = asdict(self)
        if limits.pop("method") == "local":
            from .local import select_locally

            screening = select_locally(design, settings=local, progress=progress, **limits)
        else:
            screening = screen(design, progress=progress, **limits)
        progress.info(screening_summary(screening))
        for note in screening.notes:
            progress.warn(note)
        return screening


def screening_summary(screening: Screening, name_of: Callable[[str], str] = str) -> str:
    """The result in a sentence or two, for the log as well."""
    counts = tr(
        "Candidates for “{outcome}”: {candidates}. Dropped for a VIF over {limit:g}: {collinear}. "
        "Selected: {selected}.",
        outcome=name_of(screening.design.outcome),
        candidates=len(screening.first_vif),
        limit=screening.max_vif,
        collinear=len(screening.collinear),
        selected=len(screening.selected),
    )
    if not screening.selected:
        return counts
    names = listing(map(name_of, screening.selected), most=len(screening.selected))
    return counts + " " + tr("It keeps {variables}.", variables=names)
