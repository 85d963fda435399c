"""The first stage of screening: dropping variables that the others nearly determine."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..i18n import listing, tr
from ..progress import Progress
from ..regression.design import Design
from ..regression.independence import independent, require_independent
from ..regression.ols import variance_inflation
from ..statistics import centred

MOST_CANDIDATES = 300


class Candidates:
    """The variables that pass the VIF rule, held as the R of a QR so that n no longer counts."""

    def __init__(
        self, design: Design, keep: Sequence[str], max_vif: float, progress: Progress
    ) -> None:
        _check_candidates(design, keep, max_vif)
        self.design, self.max_vif = design, max_vif
        pinned = independent(design.with_variables(sorted(design.terms_of(keep))))
        require_independent(pinned)
        self.keep = pinned.variables
        """The terms to keep, but for those that the others of them determine."""
        self.names = sorted(design.variables)
        table = centred(np.column_stack([design.with_variables(self.names).x[:, 1:], design.y]))
        triangle = np.linalg.qr(table / np.linalg.norm(table, axis=0), mode="r")
        self._column = dict(zip(self.names, triangle.T, strict=False))
        self.outcome: Floats = triangle[:, -1]
        self.first_vif = self.final_vif = self._vif()
        self.collinear: dict[str, float] = {}
        while (worst := self._most_inflated()) is not None:
            progress.check()
            self.collinear[worst] = self.final_vif[worst]
            self.names.remove(worst)
            self.final_vif = self._vif()

    def columns(self, names: Sequence[str]) -> Floats:
        values = np.array([self._column[name] for name in names])
        return values.reshape(len(names), len(self.outcome)).T

    def vif_with(self, model: Sequence[str]) -> dict[str, float]:
        """Each variable's VIF in this model, or the one that it would have if added to it."""
        basis, every = np.linalg.qr(self.columns(model))[0], self.columns(self.names)
        left = ((every - basis @ (basis.T @ every)) ** 2).sum(axis=0)
        vif = dict(zip(self.names, (1 / np.maximum(left, 1e-300)).tolist(), strict=True))
        inside = variance_inflation(self.columns(model)).tolist() if model else []
        return vif | dict(zip(model, inside, strict=True))

    def _vif(self) -> dict[str, float]:
        vif = variance_inflation(self.columns(self.names)).tolist() if self.names else []
        return dict(zip(self.names, vif, strict=True))

    def _most_inflated(self) -> str | None:
        """Of equals, such as shares that sum to 1, the one least correlated with the outcome."""
        free = {name: vif for name, vif in self.final_vif.items() if name not in self.keep}
        highest = max(free.values(), default=0.0)
        if np.isfinite(highest) and highest <= self.max_vif * (1 + 1e-9):
            return None
        tied = [name for name, vif in free.items() if vif >= highest * (1 - 1e-9)]
        return min(reversed(tied), key=lambda v: round(abs(self._column[v] @ self.outcome), 9))


def _check_candidates(design: Design, keep: Sequence[str], max_vif: float) -> None:
    if not max_vif >= 1:
        raise InputError(tr("A VIF is never below 1. Give a limit of at least 1; 10 is usual."))
    known = {*design.variables, *design.values, *design.dropped}
    if unknown := [name for name in keep if name not in known]:
        raise InputError(
            tr(
                "These variables are to be kept, but are not among the explanatory variables: "
                "{variables}. Add them there.",
                variables=listing(unknown),
            )
        )
    if len(design.variables) > MOST_CANDIDATES:
        raise InputError(
            tr(
                "Screening takes up to {most} variables, and {count} were given. Choose fewer.",
                most=MOST_CANDIDATES,
                count=len(design.variables),
            )
        )
