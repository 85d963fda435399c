"""Local coefficients on a grid between the stations."""

from __future__ import annotations

import numpy as np
from scipy.spatial import cKDTree

from ..arrays import Column, Floats
from ..prediction.predictor import reach
from ..progress import SILENT, Progress
from ..study.local import LocalResult
from ..study.styles import most_telling_first

CELLS_AT_ONCE = 50_000


def coefficient_surfaces(
    result: LocalResult, cells: Floats, *, progress: Progress = SILENT
) -> list[Column]:
    """``sig_`` and ``beta_`` for each term at the cells' centres, NaN far from every station.

    A cell is masked where its nearest station is, or has the other sign.
    """
    design = result.fit.design
    gaps, nearest = cKDTree(design.coordinates).query(cells)
    near = np.flatnonzero(gaps <= max(reach(design.coordinates), gaps.min()))
    values = np.full((len(cells), len(design.terms)), np.nan)
    for block, _ in progress.over(np.array_split(near, -(-len(near) // CELLS_AT_ONCE))):
        values[block] = result.fit.coefficients_at(cells[block], progress)
    bands = []
    for masked in most_telling_first(result.terms):
        name = masked.term.name
        surface = values[:, design.terms.index(name)]
        shown = surface * masked.coefficients[nearest] > 0
        bands += [
            Column(f"sig_{name}", np.where(shown, surface, np.nan)),
            Column(f"beta_{name}", surface),
        ]
    return bands
