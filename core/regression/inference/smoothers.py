"""A fitted local model as linear maps, to apply to other outcomes at the same bandwidths."""

from __future__ import annotations

import numpy as np

from ...progress import SILENT, Progress
from ..engine.gwr_smoother import GwrSmoother
from ..engine.mgwr_smoother import TOLERANCE, MgwrSmoother
from ..engine.neighbourhoods import Neighbourhoods
from ..engine.smoother import Smoother
from ..results import LocalFit


def linear_maps(
    fit: LocalFit, *, tolerance: float = TOLERANCE, progress: Progress = SILENT
) -> Smoother:
    """The maps Cⱼ and S of a Gaussian GWR, mixed GWR or MGWR."""
    around = Neighbourhoods(fit.design.coordinates, fit.settings, progress=progress)
    bandwidths = [bandwidth.value for bandwidth in fit.bandwidths]
    if fit.multiscale:
        return MgwrSmoother(around, fit.design.x, bandwidths, tolerance)
    return GwrSmoother(around, fit.design.x, np.isfinite(bandwidths), min(bandwidths))
