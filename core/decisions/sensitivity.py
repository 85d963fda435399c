"""Which findings survive a change in the size or kind of the station areas."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..arrays import Column, Floats
from ..regression.results import Fit
from ..study.outcome import OutcomeStudy

Verdict = Literal["positive", "negative", "both", "insignificant", "screened", "location", "absent"]
FINDINGS: tuple[Verdict, ...] = ("positive", "negative", "both")
LEAST_SHARE = 0.05
"""A sign counts when it is significant at this share of the stations."""


@dataclass(frozen=True)
class Catchment:
    kind: str
    radius: float
    study: OutcomeStudy | None
    """None where too few stations could be measured."""

    @property
    def fit(self) -> Fit | None:
        return self.study.best_fit if self.study else None

    @property
    def model(self) -> str:
        return self.fit.model.name if self.fit else ""


@dataclass(frozen=True)
class Finding:
    """What one catchment's preferred model says about one variable."""

    verdict: Verdict
    signs: Floats | None = None
    """On the input's rows: ±1 where significant, 0 where not, NaN where left out."""
    coefficient: float = np.nan
    """The median over the stations."""

    @property
    def share(self) -> float:
        return np.nan if self.signs is None else float(np.nanmean(np.abs(self.signs)))


def finding(study: OutcomeStudy | None, variable: str, alpha: float = 0.05) -> Finding:
    if study is None or variable not in study.design.variables:
        return Finding("absent")
    design = study.design
    if study.ols is None or variable not in study.ols.design.variables:
        return Finding("screened", design.on_all_rows(np.zeros(design.n)))
    term = study.ols.design.terms.index(variable)
    if study.preferred is None:
        coefficient = float(study.ols.coefficients[term])
        signs = np.full(design.n, np.sign(coefficient) * (study.ols.p[term] < alpha))
    else:
        masked = study.preferred.terms[study.preferred.fit.design.terms.index(variable)]
        coefficient = float(np.median(masked.term.coefficients))
        if masked.term.confounded:
            return Finding("location", design.on_all_rows(np.zeros(design.n)), coefficient)
        signs = np.sign(masked.term.coefficients) * masked.significant
    verdicts: list[Verdict] = ["insignificant", "positive", "negative", "both"]
    index = int(np.mean(signs > 0) >= LEAST_SHARE) + 2 * int(np.mean(signs < 0) >= LEAST_SHARE)
    return Finding(verdicts[index], design.on_all_rows(signs), coefficient)


@dataclass(frozen=True)
class Robustness:
    """One variable's findings, one for each catchment."""

    variable: str
    findings: Sequence[Finding]

    @property
    def commonest(self) -> tuple[Verdict | None, int]:
        """The significant finding that most catchments give, and how many give it."""
        counts = Counter(f.verdict for f in self.findings if f.verdict in FINDINGS)
        return counts.most_common(1)[0] if counts else (None, 0)

    @property
    def tried(self) -> int:
        return sum(f.verdict != "absent" for f in self.findings)

    @property
    def reverses(self) -> bool:
        return {"positive", "negative"} <= {f.verdict for f in self.findings}

    def agreement(self, rows: int) -> Column:
        """At each station, the share of significantly positive catchments less negative ones."""
        signs = np.array([f.signs for f in self.findings if f.signs is not None]).reshape(-1, rows)
        counts = np.isfinite(signs).sum(axis=0)
        net = np.nansum(signs, axis=0) / np.where(counts, counts, np.nan)
        return Column(f"agree_{self.variable}", net)


def robustness(
    catchments: Sequence[Catchment], variables: Sequence[str], alpha: float = 0.05
) -> list[Robustness]:
    """The most dependable variable first."""
    found = [Robustness(v, [finding(c.study, v, alpha) for c in catchments]) for v in variables]
    return sorted(found, key=lambda each: (each.reverses, -each.commonest[1]))


def sensitivity_columns(
    catchments: Sequence[Catchment], found: Sequence[Robustness]
) -> list[Column]:
    cells = [
        (c, each.variable, f)
        for each in found
        for c, f in zip(catchments, each.findings, strict=True)
    ]
    return [
        Column("variable", np.array([variable for _, variable, _ in cells], dtype=object)),
        Column("unit", np.array([c.kind for c, _, _ in cells], dtype=object)),
        Column("radius", np.array([c.radius for c, _, _ in cells], dtype=float), "m"),
        Column("model", np.array([c.model or None for c, _, _ in cells], dtype=object)),
        Column("finding", np.array([f.verdict for _, _, f in cells], dtype=object)),
        Column("coefficient", np.array([f.coefficient for _, _, f in cells])),
        Column("share_significant", np.array([f.share for _, _, f in cells])),
    ]
