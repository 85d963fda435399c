"""Time in a table: reading it, and testing whether each row resembles the one before."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
from scipy import special

from ..arrays import Bools, Floats
from ..progress import SILENT, Progress
from ..tables.numbers import parse_numbers
from .sample import Sample

LEVEL = 0.01
LEAST_AUTOCORRELATION = 0.3
LEAST_WITHOUT_TIME = 0.5
"""The order of rows may mean nothing, so it takes more to raise the alarm."""

_NUMBER = re.compile(r"[+-]?\d+([.,]\d*)?")
_DATE = re.compile(r"(\d{4})[-/年](0?[1-9]|1[0-2])(?:[-/月](\d\d?)?日?)?(?:[T ].*)?")
_YEAR = re.compile(r"(?<!\d)[12]\d{3}(?!\d)")


@dataclass(frozen=True)
class Trends:
    """One value for each observed variable."""

    names: tuple[str, ...]
    autocorrelation: Floats
    p: Floats
    trending: Bools

    @property
    def found(self) -> bool:
        """It takes two such series to fake an association."""
        return int(self.trending.sum()) >= 2


def find_trends(sample: Sample) -> Trends:
    """Von Neumann's (1941) test, which finds random walks as well as steady trends.

    For independent rows, d = Σ(xₜ − xₜ₋₁)² / Σ(xₜ − x̄)² has mean 2 and variance
    4(n − 2)/(n² − 1); d/4 is taken as beta distributed. The autocorrelation is 1 − d/2.
    """
    n = sample.n
    ratio = (np.diff(sample.scores, axis=0) ** 2).sum(axis=0) / (n - 1)
    shape = ((n**2 - 1) / (n - 2) - 1) / 2
    p, autocorrelation = special.betainc(shape, shape, ratio / 4), 1 - ratio / 2
    least = LEAST_AUTOCORRELATION if sample.timed else LEAST_WITHOUT_TIME
    return Trends(sample.names, autocorrelation, p, (p < LEVEL) & (autocorrelation > least))


def read_times(texts: Sequence[str | None], field: str, progress: Progress = SILENT) -> Floats:
    """Numbers as they are; dates that start with the year, as years; else the year in the text."""
    cells = [(text or "").strip() for text in texts]
    dated = [cell for cell in cells if _YEAR.search(cell)]
    if all(_NUMBER.fullmatch(cell) for cell in dated):
        return parse_numbers(cells, field, progress)
    dates = {cell: found for cell in dated if (found := _DATE.fullmatch(cell))}
    if len(dates) < len(set(dated)):
        years = {cell: float(_YEAR.findall(cell)[0]) for cell in dated}
    else:
        years = {cell: _in_years(*map(int, found.groups("1"))) for cell, found in dates.items()}
    return np.array([years.get(cell, np.nan) for cell in cells])


def _in_years(year: int, month: int, day: int) -> float:
    try:
        return year + (date(year, month, day) - date(year, 1, 1)).days / 365.25
    except ValueError:
        return np.nan
