"""The kinds of array that pass between modules."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]
Texts: TypeAlias = NDArray[np.object_]
"""Strings, with None where there is no value."""
Geometries: TypeAlias = NDArray[np.object_]
"""Shapely geometries, with None where there is none."""


@dataclass(frozen=True)
class Column:
    """A result field. NaN and None are written as NULL; label and unit make its alias."""

    name: str
    values: NDArray[Any]
    unit: str = ""
    """Reads well after a number: "km", "residents per km²". A share from 0 to 1 has "0–1"."""
    label: str = ""
    """What a planner calls it, as a heading and without the unit: "Population density"."""

    @property
    def title(self) -> str:
        """For aliases and legends."""
        words = self.label or self.name
        return f"{words} ({self.unit})" if self.unit else words


def runs(counts: Ints) -> tuple[Ints, Ints]:
    """Expand counts into (which count, place within it): [2, 1] gives [0, 0, 1] and [0, 1, 0]."""
    owners = np.repeat(np.arange(len(counts), dtype=np.int64), counts)
    return owners, np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]


def portions(work: Ints | Floats, at_once: int) -> list[slice]:
    """Runs of rows whose ``work`` comes to about ``at_once``. No rows give none."""
    firsts = np.flatnonzero(np.diff(np.cumsum(work) // at_once, prepend=-1))
    return [slice(*ends) for ends in pairwise([*firsts.tolist(), len(work)])]
