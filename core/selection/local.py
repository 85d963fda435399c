"""Stepwise selection by the fit of GWR, which keeps an effect whose sign flips across the city."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from scipy import special

from ..progress import SILENT, Progress
from ..regression.design import Design
from ..regression.engine.checks import MOST_TERMS, local_terms, require_within_limits
from ..regression.engine.gwr_search import bandwidth_totals, search_bandwidth
from ..regression.engine.neighbourhoods import Neighbourhoods
from ..regression.engine.search import Search
from ..regression.engine.threads import one_blas_thread
from ..regression.gwr import GWR
from ..regression.results import aicc
from ..regression.settings import DEFAULT_SETTINGS, LocalSettings
from .candidates import Candidates
from .screening import EXACT_FIT, Screening, Step, Stepwise, Trial

CLEAR_GAIN = 3.0
"""The fall in AICc that a variable must bring to enter."""


@one_blas_thread()
def select_locally(
    design: Design,
    *,
    settings: LocalSettings = DEFAULT_SETTINGS,
    keep: Sequence[str] = (),
    max_vif: float = 10,
    p_enter: float = 0.10,
    p_remove: float = 0.15,
    progress: Progress = SILENT,
) -> Screening:
    """As `screen`, but each model is a GWR at its own best bandwidth, judged by its AICc.

    A variable is tried with a varying and with a constant effect, and the better one counts.
    Only the kernel, the type of bandwidth and its bounds are taken from ``settings``.
    """
    candidates = Candidates(design, keep, max_vif, progress)
    settings = replace(settings, criterion="aicc", global_terms=())
    around = Neighbourhoods(design.coordinates, settings, progress=progress)
    return _LocalFit(candidates, p_enter, p_remove, progress, around).run()


class _LocalFit(Stepwise):
    method = "local"

    def __init__(
        self,
        candidates: Candidates,
        p_enter: float,
        p_remove: float,
        progress: Progress,
        around: Neighbourhoods,
    ) -> None:
        super().__init__(candidates, p_enter, p_remove, progress)
        self.around, self.design = around, candidates.design
        self.total = float(self.design.n * self.design.y.var())
        self._search, self._totals = cache(self._find_bandwidth), cache(self._find_totals)

    def may_enter(self, trial: Trial) -> bool:
        return trial.strength > CLEAR_GAIN and super().may_enter(trial)

    def must_leave(self, trial: Trial) -> bool:
        return not trial.strength > 0 or super().must_leave(trial)

    def trials(self, inside: list[str]) -> list[Trial]:
        # The number of rounds is not known, so each takes a share of what is left of the bar.
        this_round, self.progress = self.progress.part(0, 0.25), self.progress.part(0.25, 1)
        has_room = len(inside) + 2 <= min(MOST_TERMS, self.design.n - 3)
        names = self.candidates.names if has_room else inside
        return [self._trial(frozenset(inside), name) for name, _ in this_round.over(names)]

    def _trial(self, inside: frozenset[str], name: str) -> Trial:
        others, n = inside - {name}, self.design.n
        varying = self._test(others, name, self._search(others | {name}).best, held=False)
        # A weak effect that is the same everywhere cannot pay for a coefficient at every station.
        constant = self._test(others, name, self._search(others).best, held=True)
        gain, f, p = max(varying, constant)
        after = self._search(inside ^ {name})
        rss, trace = self._totals(inside ^ {name}, after.best)
        step = Step(
            action="remove" if name in inside else "enter",
            variable=name,
            f=f,
            p=p,
            r2=1 - rss / self.total,
            adj_r2=1 - rss / self.total * (n - 1) / max(n - trace - 1, 1),
            aicc=float(after.scores.min()),
            bandwidth=after.best,
        )
        return Trial(step, gain)

    def _test(
        self, others: frozenset[str], name: str, bandwidth: float, *, held: bool
    ) -> tuple[float, float, float]:
        """The fall in AICc from the best model of the others, and F and p at this bandwidth.

        The degrees of freedom, 2 tr S − tr SᵀS, are taken as 1.25 tr S − 0.5 (Hastie and
        Tibshirani, 1990).
        """
        n = self.design.n
        rss, trace = self._totals(others | {name}, bandwidth, name if held else None)
        rss_without, trace_without = self._totals(others, bandwidth)
        if not trace < n - 2:
            return -np.inf, np.nan, np.nan
        added = 1 if held else max(1.25 * (trace - trace_without), 1)
        left = max(n - 1.25 * trace + 0.5, 1)
        f = max(rss_without - rss, 0) / added / (rss / left)
        gain = float(self._search(others).scores.min() - aicc(rss, trace, n))
        return gain, f, float(special.fdtrc(added, left, f))

    def _find_bandwidth(self, names: frozenset[str]) -> Search:
        design = self.design.with_variables(sorted(names))
        require_within_limits(design, GWR)
        return search_bandwidth(design, self.around, local_terms(design, self.around.settings))

    def _find_totals(
        self, names: frozenset[str], bandwidth: float, held: str | None = None
    ) -> tuple[float, float]:
        """RSS and tr S, with one term ``held`` global if named; NaN if the fit is singular."""
        design = self.design.with_variables(sorted(names))
        local = np.array([term != held for term in design.terms])
        rss, trace, _ = bandwidth_totals(design, self.around, local, np.array([bandwidth]))[:, 0]
        return max(float(rss), EXACT_FIT * self.total), float(trace)
