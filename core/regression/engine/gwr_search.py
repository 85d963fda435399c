"""GWR's bandwidth: the search for it, and why one may be of no use."""

from __future__ import annotations

from functools import partial

import numpy as np

from ...arrays import Bools, Floats
from ...errors import InputError
from ...i18n import tr
from ...progress import SILENT, Progress
from ..design import Design
from .bounds import in_words, search_bounds
from .checks import require_freedom, singular_error, skipped_note
from .criteria import fit_totals
from .gwr_smoother import GwrSmoother
from .local_systems import gwr_totals
from .neighbourhoods import Neighbourhoods
from .search import Search
from .smoother import Singular


def search_bandwidth(
    design: Design, around: Neighbourhoods, local: Bools, progress: Progress = SILENT
) -> Search:
    """Search the settings' bounds; if every score is infinite, `Search.best` is the upper one."""
    bounds = search_bounds(around, int(local.sum()))
    totals = (
        gwr_totals(around, design.x, design.y)
        if local.all()
        else partial(bandwidth_totals, design, around, local)
    )
    # A small table has a rough curve and is cheap to score, so its grid is finer.
    fewest = int(np.clip(8 * (300 / design.n) ** 3, 8, 160))
    return Search(totals, bounds, around.settings.criterion, design.n).run(progress, fewest=fewest)


def bandwidth_totals(
    design: Design, around: Neighbourhoods, local: Bools, bandwidths: Floats
) -> Floats:
    """RSS, tr S and the leave-one-out sum of squares (3, B); NaN at a singular bandwidth."""
    if local.all():
        return gwr_totals(around, design.x, design.y)(bandwidths)
    totals = np.full((3, len(bandwidths)), np.nan)
    for index, bandwidth in enumerate(bandwidths):
        try:
            smoother = GwrSmoother(around, design.x, local, bandwidth)
        except Singular:
            continue
        residuals = design.y - smoother.fitted(design.y[:, None])[:, 0]
        totals[:, index] = fit_totals(residuals, smoother.leverage)
    return totals


def checked_smoother(
    design: Design, around: Neighbourhoods, local: Bools, bandwidth: float
) -> GwrSmoother:
    """The smoother, or an `InputError` that says why there is none at this bandwidth."""
    settings = around.settings
    if settings.adaptive and settings.kernel == "bisquare" and bandwidth <= local.sum():
        raise InputError(
            tr(
                "{bandwidth} are too few to estimate {terms} local terms. Use a wider bandwidth.",
                bandwidth=in_words(bandwidth, settings),
                terms=local.sum(),
            )
        )

    try:
        smoother = GwrSmoother(around, design.x, local, bandwidth)
    except Singular as singular:
        totals = partial(bandwidth_totals, design, around, local)
        raise singular_error(design, around, singular, totals) from None
    require_freedom(float(smoother.leverage.sum()), design)
    return smoother


def skipped_notes(
    design: Design, around: Neighbourhoods, local: Bools, search: Search
) -> list[str]:
    for skipped in search.bandwidths[np.isinf(search.scores)][-1:]:
        try:
            GwrSmoother(around, design.x, local, skipped)
        except Singular as singular:
            return [skipped_note(design, around.settings, singular)]
    return []
