"""GWR for whichever kind of outcome a user has chosen."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal

from ..arrays import Floats
from ..errors import InputError
from ..i18n import tr
from ..progress import SILENT, Progress
from .design import Design
from .gwr import fit_gwr
from .results import LocalFit
from .settings import LocalSettings


def fit_any_family(
    design: Design,
    settings: LocalSettings,
    family: Literal["gaussian", "poisson", "binomial"],
    *,
    offset: str | None,
    read: Callable[[str], Floats],
    bandwidth: float | None,
    overdispersion: bool = True,
    progress: Progress = SILENT,
) -> LocalFit:
    """``read`` gives the ``offset`` field on the input's rows."""
    if offset and family != "poisson":
        raise InputError(tr("An offset goes with a count. Choose Poisson, or clear the offset."))
    if family == "gaussian":
        return fit_gwr(design, settings, bandwidth=bandwidth, progress=progress)
    from .glm.model import fit_glm

    return fit_glm(
        design, settings, family=family, offset=read(offset)[design.used] if offset else None,
        offset_name=offset or "", bandwidth=bandwidth, overdispersion=overdispersion,
        progress=progress,
    )  # fmt: skip
