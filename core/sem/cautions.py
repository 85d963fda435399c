"""What the reader of a fit must know before using its numbers."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np

from ..formatting import p_value
from ..i18n import listing, tr
from .bayes import BayesianFit
from .chains import TARGET_RHAT
from .findings import Wording
from .likelihood import LikelihoodFit
from .study import Group
from .syntax import COVARIANCE

ROWS_PER_PARAMETER = 5
"""Bentler and Chou's (1987) rule of thumb."""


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
