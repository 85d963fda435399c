"""Find the best bandwidth: scan a grid, then close in on its best dips.

The criteria have many local minima, so a golden-section search often ends in the wrong one.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ...arrays import Floats
from ...progress import SILENT, Progress
from ..settings import Criterion
from .bounds import Bounds
from .criteria import deviance_scores

GRID_RATIO = 1.35
STAGE = 4
"""How many of the grid's bandwidths are scored before asking whether wider ones can still win."""
BEHIND = 20.0
DIPS = 3
RIVAL = 3.0
"""A dip is followed while it is within this much of the best score."""
FLAT = 0.08
"""A dip is settled when the scores on both sides are within this much of it."""


class Search:
    """The scores found so far. ``totals`` gives `fit_totals`, (3, B), for rising bandwidths."""

    def __init__(
        self, totals: Callable[[Floats], Floats], bounds: Bounds, criterion: Criterion, n: int
    ) -> None:
        self._totals, self._criterion, self._n = totals, criterion, n
        self.bounds = bounds
        self.bandwidths: Floats = np.empty(0)
        self.scores: Floats = np.empty(0)

    @property
    def best(self) -> float:
        """The widest of the best bandwidths: equal distances make some of them the same fit."""
        return float(self.bandwidths[self.scores <= self.scores.min() + 1e-7][-1])

    def run(self, progress: Progress = SILENT, *, fewest: int = 5) -> Search:
        """Go up the grid while wider bandwidths can still win, then close in on the dips."""
        left = grid = self.bounds.grid(GRID_RATIO, fewest=fewest)
        step = max(STAGE, fewest // 2)
        while len(left):
            progress.step(0.6 * (1 - len(left) / len(grid)))
            far_behind = len(self.scores) and np.inf > self.scores[-1] > self.scores.min() + BEHIND
            # Where the score is far from the best, every other bandwidth shows its course.
            stage, left = np.split(left, [step // 2 if far_behind else step])
            rss = self._score(stage[::-2][::-1] if far_behind else stage)[0, -1]
            if self._is_hopeless(rss):
                break
        to_do = 0.4
        while len(candidates := self._around_dips()):
            progress.step(1 - to_do)
            self._score(candidates)
            to_do /= 2
        return self

    def _score(self, bandwidths: Floats) -> Floats:
        totals = self._totals(bandwidths)
        scores = np.concatenate([self.scores, deviance_scores(self._criterion, totals, self._n)])
        merged = np.concatenate([self.bandwidths, bandwidths])
        order = merged.argsort()
        self.bandwidths, self.scores = merged[order], scores[order]
        return totals

    def _is_hopeless(self, rss: float) -> bool:
        """Wider kernels leave a larger RSS. Would this one lose even with no penalty at all?"""
        floor = deviance_scores(self._criterion, np.array([rss, 0.0, rss]), self._n)
        return bool(np.isfinite(floor) and floor > self.scores.min() + RIVAL)

    def _around_dips(self) -> Floats:
        """New bandwidths that cut the gaps beside the best unsettled dips in three."""
        scores, bandwidths = self.scores.tolist(), self.bandwidths.tolist()
        best, last = min(scores), len(scores) - 1
        if best == np.inf:
            return np.empty(0)
        dips = [i for i, score in enumerate(scores) if score == min(scores[max(i - 1, 0) : i + 2])]
        wanted: list[float] = []
        for dip in sorted(dips, key=scores.__getitem__)[:DIPS]:
            sides = [side for side in (dip - 1, dip + 1) if 0 <= side <= last]
            rise = max((scores[side] - scores[dip] for side in sides), default=0.0)
            if scores[dip] > best + min(RIVAL, FLAT + rise):
                continue
            for side in sides:
                ratio = bandwidths[side] / bandwidths[dip]
                first, end = sorted((bandwidths[side], bandwidths[dip]))
                if self.bounds.whole and end - first <= 6 and self._n <= 1000:
                    wanted += np.arange(first, end).tolist()
                elif abs(ratio - 1) > (1e-4 if rise > FLAT else 0.03):
                    wanted += [bandwidths[dip] * ratio**share for share in (1 / 3, 2 / 3)]
        return np.array([b for b in self.bounds.tidy(np.array(wanted)) if b not in bandwidths])
