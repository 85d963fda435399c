"""Which local coefficients count as significant."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from scipy import special

from ...arrays import Bools, Floats
from ...errors import InputError
from ...i18n import tr
from ...statistics import false_discovery_rate

Correction = Literal["fdr", "da_silva", "none", "fdr_pseudo_t"]


@dataclass(frozen=True, kw_only=True)
class LocalTerm:
    """One term's local estimates, (n,), with NaN at rows that have none."""

    name: str
    coefficients: Floats
    t: Floats
    p: Floats
    """From pseudo-t."""
    p_test: Floats | None = None
    """From the test that holds its level for clustered variables; other programs give none."""
    p_model: Floats | None = None
    """From a model whose own test already allows for testing every station."""
    enp: float | None = None
    """The term's effective number of parameters."""
    confounded: bool = False
    """Whether the variable cannot be told apart from location."""


@dataclass(frozen=True, kw_only=True)
class Rule:
    correction: Correction = "fdr"
    alpha: float = 0.05
    t_threshold: float | None = None
    """Overrides the other two."""

    def __post_init__(self) -> None:
        if not 0 < self.alpha < 1:
            raise InputError(tr("The significance level must lie between 0 and 1, such as 0.05."))


@dataclass(frozen=True)
class MaskedTerm:
    term: LocalTerm
    rule: Rule

    @cached_property
    def p_adjusted(self) -> Floats:
        term, correction = self.term, self.rule.correction
        if self.rule.t_threshold is not None or correction == "none":
            return term.p
        if correction == "da_silva":
            if term.enp is None:
                raise InputError(
                    tr(
                        "Da Silva and Fotheringham's rule needs the effective number of "
                        "parameters, which this table does not hold. Copy it from the model's "
                        "summary into the ENP option."
                    )
                )
            return np.minimum(1, term.p * term.enp)
        return self.tested if self.tested is term.p_model else false_discovery_rate(self.tested)

    @cached_property
    def significant(self) -> Bools:
        if self.rule.t_threshold is not None:
            return np.abs(self.term.t) > self.rule.t_threshold
        return self.p_adjusted < self.rule.alpha

    @property
    def coefficients(self) -> Floats:
        """NaN where masked."""
        return np.where(self.significant, self.term.coefficients, np.nan)

    @property
    def share(self) -> float:
        """Of the rows that have an estimate."""
        return float(self.significant.sum() / max(1, np.isfinite(self.term.coefficients).sum()))

    @property
    def rule_name(self) -> str:
        """The rule as it was applied, for legends and tables."""
        rule = self.rule
        level = f"{100 * rule.alpha:g}%"
        if rule.t_threshold is not None:
            return tr("|pseudo-t| > {threshold:g}", threshold=rule.t_threshold)
        if rule.correction == "none":
            return tr("pseudo-t, uncorrected, {level}", level=level)
        if rule.correction == "da_silva":
            return tr("pseudo-t, da Silva–Fotheringham, {level}", level=level)
        if self.tested is self.term.p_model:
            return tr("the model's own test, {level}", level=level)
        if self.tested is self.term.p:
            return tr("pseudo-t, false discovery rate {level}", level=level)
        return tr("robust test, false discovery rate {level}", level=level)

    @property
    def tested(self) -> Floats:
        """The p-values that the rule starts from."""
        term = self.term
        better = (term.p_model, term.p_test) if self.rule.correction == "fdr" else ()
        return next((p for p in better if p is not None), term.p)


def pseudo_t_p(t: Floats) -> Floats:
    """Two-sided, on n − 1 degrees of freedom, as in ``mgwr``. The first axis holds the n rows."""
    return np.asarray(2 * special.stdtr(len(t) - 1, -np.abs(t)))
