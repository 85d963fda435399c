"""How the stations' results move with a threshold that the analyst had to choose."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Ints


@dataclass(frozen=True)
class Sensitivity:
    thresholds: Floats
    chosen: int
    """The place among them of the one that was used."""
    totals: Ints
    """Transfers or trips at all stations together."""
    by_station: Floats
    """(stations, thresholds): the outcome that each threshold would give."""

    def correlations(self) -> Floats:
        """Pearson's r, across stations, between each threshold's outcome and the chosen one's."""
        known = self.by_station[np.isfinite(self.by_station).all(axis=1)]
        centred = known - known.sum(axis=0) / max(len(known), 1)
        lengths = np.linalg.norm(centred, axis=0)
        return ratio(centred.T @ centred[:, self.chosen], lengths * lengths[self.chosen])


def thresholds_with(chosen: float, usual: Sequence[float]) -> tuple[Floats, int]:
    """The usual thresholds and the chosen one, in order, and the chosen one's place."""
    thresholds = np.unique(np.array([*usual, chosen], dtype=np.float64))
    return thresholds, int(thresholds.searchsorted(chosen))


def ratio(above: Floats | Ints, below: Floats | Ints) -> Floats:
    """NaN where the divisor is 0."""
    return np.asarray(above / np.where(below == 0, np.nan, below))


def tally(shape: tuple[int, ...], *indices: NDArray[Any]) -> Ints:
    """A table of how often each combination of indices occurs."""
    cells = indices[0].astype(np.int64)
    for size, index in zip(shape[1:], indices[1:], strict=True):
        cells = cells * size + index
    return np.bincount(cells, minlength=int(np.prod(shape))).reshape(shape)
