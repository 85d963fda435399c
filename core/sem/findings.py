"""What a fit does and does not support, as verdicts and as plain sentences."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from ..formatting import p_value
from ..i18n import listing, tr
from .bayes import BayesianFit
from .chains import TARGET_RHAT
from .likelihood import LikelihoodFit
from .model import Model
from .study import Fit, Group
from .syntax import COVARIANCE, LOADING, PATH

ROWS_PER_PARAMETER = 5
"""Bentler and Chou's (1987) rule of thumb."""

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


def cautions(group: Group, wording: Wording) -> list[str]:
    """What the reader must know before using the numbers, the gravest first."""
    fit = group.fit
    if isinstance(fit, LikelihoodFit):
        found = [_improper(fit), _trend(group), _likelihood_misfit(fit), _size(group)]
    else:
        found = [
            _unconverged(fit), _trend(group), _bayesian_misfit(fit), _size(group),
            _flips(group, fit, wording),
        ]  # fmt: skip
    return [sentence for sentence in (*found, _assumed_unrelated(group)) if sentence]


def shared_cautions(groups: Sequence[Group]) -> list[str]:
    """The gravest cautions, said once for many groups."""
    found = []
    if unreliable := [group.name for group in groups if not group.reliable]:
        found.append(
            tr(
                "The fit is improper or has not converged in {count} of {total} groups, whose "
                "numbers should not be used: {groups}.",
                count=len(unreliable),
                total=len(groups),
                groups=listing(unreliable),
            )
        )
    if trending := [group.name for group in groups if group.trends.found]:
        found.append(
            tr(
                "The rows follow trends in {count} of {total} groups, which can make unrelated "
                "series look related: {groups}.",
                count=len(trending),
                total=len(groups),
                groups=listing(trending),
            )
        )
    return found


def _improper(fit: LikelihoodFit) -> str:
    if not fit.problem:
        return ""
    return tr(
        "{problem} The estimates therefore have no standard errors or p-values, and should not be "
        "used. Simplify the model, or use the Bayesian structural equation model.",
        problem=fit.problem,
    )


def _size(group: Group) -> str:
    n, free = group.structure.sample.n, len(group.structure.free)
    if n >= ROWS_PER_PARAMETER * free:
        return ""
    if isinstance(group.fit, BayesianFit):
        return tr(
            "There are {n} rows for {free} free parameters. With so few, the priors can shape the "
            "result, and only strong links can be told from 0.",
            n=n,
            free=free,
        )
    return tr(
        "There are {n} rows for {free} free parameters. Maximum likelihood's standard errors and "
        "χ² are large-sample approximations; a usual minimum for this model is {least} rows.",
        n=n,
        free=free,
        least=ROWS_PER_PARAMETER * free,
    )


def _trend(group: Group) -> str:
    trends, sample = group.trends, group.structure.sample
    if not trends.found:
        return ""
    names = listing(np.array(trends.names)[trends.trending], most=6)
    if sample.differenced:
        return tr(
            "Even the changes in {fields} run in long swings, so the intervals are too narrow.",
            fields=names,
        )
    if sample.timed:
        return tr(
            "These fields trend over time: {fields}. Unrelated series that trend look strongly "
            "related. Turn on “Use changes over time” to test whether they also move together "
            "from one period to the next.",
            fields=names,
        )
    return tr(
        "In {fields}, each row resembles the row before. If the rows are years, that is a trend, "
        "which makes unrelated series look related: choose a time field and turn on “Use changes "
        "over time”. If the table is merely sorted by value, ignore this.",
        fields=names,
    )


def _assumed_unrelated(group: Group) -> str:
    """lavaan's defaults leave some causes uncorrelated, which few users intend."""
    structure = group.structure
    model, markers, sample = structure.model, structure.markers, structure.sample
    outcomes = {p.target for p in model.parameters if p.is_coefficient}
    stated = {frozenset((p.lhs, p.rhs)) for p in model.parameters if p.op == COVARIANCE}
    causes = [(i, name) for i, name in enumerate(model.variables) if name not in outcomes]
    missing = [
        f"{first} ~~ {second}"
        for (i, first), (j, second) in itertools.combinations(causes, 2)
        if frozenset((first, second)) not in stated
        and abs(sample.correlation[markers[i], markers[j]]) > max(0.1, 2 / sample.n**0.5)
    ]
    if not missing:
        return ""
    return tr(
        "As in lavaan, the model takes some causes to be uncorrelated, but in these data they are "
        "not, which can bias the paths. Consider adding: {lines}.",
        lines=listing(missing),
    )


def _likelihood_misfit(fit: LikelihoodFit) -> str:
    indices = fit.indices
    if fit.problem or indices is None or not (indices.p < 0.05 and indices.rmsea > 0.08):
        return ""
    return tr(
        "The model fits the covariances poorly (RMSEA {rmsea:.3f}, CFI {cfi:.3f}). A missing path "
        "or covariance can bias the others.",
        rmsea=indices.rmsea,
        cfi=indices.cfi,
    )


def _bayesian_misfit(fit: BayesianFit) -> str:
    if 0.05 <= fit.predictive_p <= 0.95:
        return ""
    return tr(
        "Data simulated from the fitted model do not look like these data (posterior predictive "
        "p: {p}). The model may lack a link, or the priors may not suit the data.",
        p=p_value(fit.predictive_p).text,
    )


def _unconverged(fit: BayesianFit) -> str:
    rhat, ess = fit.chains.convergence.rhat, fit.chains.convergence.ess
    if fit.converged and rhat.max() <= TARGET_RHAT:
        return ""
    name = fit.quantities[fit.structure.free[rhat.argmax()]].name
    if fit.converged:
        return tr(
            "The chains nearly agree (R-hat {rhat:.3f} for “{name}”). Use more iterations before "
            "publishing.",
            rhat=rhat.max(),
            name=name,
        )
    return tr(
        "The chains have not converged (R-hat {rhat:.2f} for “{name}”, least effective sample size "
        "{ess:.0f}), so do not use these numbers. Use more iterations, and put each latent "
        "variable's best indicator first.",
        rhat=rhat.max(),
        name=name,
        ess=ess.min(),
    )


def _flips(group: Group, fit: BayesianFit, wording: Wording) -> str:
    rows = [row for row in wording.rows(group) if fit.flips[row]]
    if not rows:
        return ""
    return tr(
        "These estimates change sign when the prior changes, so do not report their direction: "
        "{links}.",
        links=wording.brief(group.structure.model, rows),
    )
