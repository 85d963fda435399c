"""What a fit does and does not support, as verdicts and as plain sentences."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from ..i18n import listing, tr
from .bayes import BayesianFit
from .model import Model
from .study import Fit, Group
from .syntax import COVARIANCE, LOADING, PATH

Verdict = Literal["positive", "negative", "unclear", "prior", "trend", "opposed", "unreliable"]


def verdict_text(verdict: Verdict) -> str:
    return {
        "positive": tr("Supported: positive"),
        "negative": tr("Supported: negative"),
        "unclear": tr("Not supported"),
        "prior": tr("Depends on the prior"),
        "trend": tr("May be a shared trend"),
        "opposed": tr("Its indicators disagree"),
        "unreliable": tr("Cannot be judged"),
    }[verdict]


@dataclass(frozen=True)
class Wording:
    """How a template names things. By default, every free path and covariance is a hypothesis."""

    titles: Mapping[str, str] = field(default_factory=dict)
    hypotheses: Sequence[str] = ()
    """The labels of the parameters to test, in order."""
    totals: Sequence[str] = ()
    """The latent variables that stand for the sum of their indicators."""

    def title(self, name: str) -> str:
        return self.titles.get(name, name)

    def statement(self, model: Model, row: int) -> str:
        parameter = model.parameters[row]
        arrow = "→" if parameter.is_coefficient else "↔"
        ends = parameter.source, parameter.target
        first, second = ends if parameter.is_coefficient else ends[::-1]
        return f"{self.title(first)} {arrow} {self.title(second)}"

    def link(self, model: Model, row: int) -> str:
        label, statement = model.parameters[row].modifiers.label, self.statement(model, row)
        return f"{label}: {statement}" if label else statement

    def brief(self, model: Model, rows: Sequence[int]) -> str:
        """A list for a sentence. Many hypotheses go by their numbers alone."""
        if self.hypotheses and len(rows) > 4:
            return listing((model.parameters[row].modifiers.label for row in rows), most=12)
        return listing((self.statement(model, row) for row in rows), most=12)

    def rows(self, group: Group) -> list[int]:
        """The parameters to test. A model with no path or covariance has only its loadings."""
        structure = group.structure
        if self.hypotheses:
            return [structure.model.labelled()[label][0] for label in self.hypotheses]
        parameters = structure.model.parameters
        free = [int(r) for r in np.flatnonzero(structure.is_free) if not parameters[r].is_variance]
        paths, covariances, loadings = (
            [row for row in free if parameters[row].op == op] for op in (PATH, COVARIANCE, LOADING)
        )
        return paths + covariances or loadings


def is_clear(fit: Fit, row: int) -> bool:
    """Whether an estimate's 95% interval leaves out 0. A fixed value has no interval."""
    return bool(fit.lower[row] < fit.upper[row] and (fit.lower[row] > 0 or fit.upper[row] < 0))


def verdict(group: Group, row: int, wording: Wording = Wording()) -> Verdict:  # noqa: B008
    """Supported means that the 95% interval leaves out 0, and that nothing else explains why."""
    fit, model = group.fit, group.structure.model
    if not group.reliable:
        return "unreliable"
    if isinstance(fit, BayesianFit) and fit.rests_on_prior[row]:
        return "prior"
    if not is_clear(fit, row):
        return "unclear"
    link = model.parameters[row]
    if link.op != LOADING and {link.lhs, link.rhs} & _opposed(group, wording):
        return "opposed"
    trending = _trending(group)
    if link.lhs in trending and link.rhs in trending:
        return "trend"
    return "positive" if fit.lower[row] > 0 else "negative"


def _opposed(group: Group, wording: Wording) -> set[str]:
    """The latent variables whose first indicator, which gives them their direction, runs against
    their total, or else against at least half of their indicators."""
    model, sample, opposed = group.structure.model, group.structure.sample, set()
    for latent in model.latent:
        loadings = (p for p in model.parameters if p.op == LOADING and p.lhs == latent)
        own = [p.rhs for p in loadings if p.rhs in sample.names]
        if not own:
            continue
        first, *others = map(sample.names.index, own)
        signs = np.sign(np.trunc(sample.correlation[first, others] * sample.n**0.5 / 2))
        if sample.with_total(own)[0] < 0 if latent in wording.totals else signs.sum() < 0:
            opposed.add(latent)
    return opposed


def _trending(group: Group) -> set[str]:
    """The observed variables that trend, and the latent ones that they measure."""
    trends, model = group.trends, group.structure.model
    names = {name for name, trend in zip(trends.names, trends.trending, strict=True) if trend}
    for _ in model.latent if trends.found else ():
        names |= {p.lhs for p in model.parameters if p.op == LOADING and p.rhs in names}
    return names


def conclusions(group: Group, wording: Wording) -> list[str]:
    """One sentence for each kind of verdict."""
    found: dict[Verdict, list[int]] = {}
    for row in wording.rows(group):
        found.setdefault(verdict(group, row, wording), []).append(row)
    links = {kind: wording.brief(group.structure.model, rows) for kind, rows in found.items()}
    sentences = {
        "positive": tr("The data support a positive link: {links}.", links=links.get("positive")),
        "negative": tr("The data support a negative link: {links}.", links=links.get("negative")),
        "trend": tr(
            "These links are clear in the data, but a shared trend alone could make them so: "
            "{links}.",
            links=links.get("trend"),
        ),
        "prior": tr(
            "These links are clear under some priors, but not under others: {links}.",
            links=links.get("prior"),
        ),
        "opposed": tr(
            "These links have no verdict, because the indicators of {latents} move in opposite "
            "directions, and the sign follows the first of them: {links}. Model those apart.",
            latents=listing(map(wording.title, sorted(_opposed(group, wording)))),
            links=links.get("opposed"),
        ),
        "unclear": tr(
            "The data do not settle the sign of these links, which is no proof that they are "
            "absent: {links}.",
            links=links.get("unclear"),
        ),
        "unreliable": tr("This fit is not reliable enough to support any conclusion."),
    }
    return [sentence for kind, sentence in sentences.items() if kind in found]
