"""A model fitted to a table, whole or group by group. This is the entry point for notebooks."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, Ints
from ..errors import InputError
from ..i18n import listing, tr
from ..progress import SILENT, Progress
from ..tables.names import plain_name
from .bayes import BayesianFit, fit_bayesian
from .chains import Sampling
from .likelihood import LikelihoodFit, fit_likelihood
from .model import Model, read_model
from .priors import WEAK, Priors
from .sample import prepare_sample
from .structure import Structure, build_structure
from .trends import Trends, find_trends

MAX_GROUPS = 500
GROUPS_IN_FULL = 4
"""Later groups keep their summaries but only a few draws, so memory does not grow with them."""
SCORE_DRAWS = 1000

Fit = LikelihoodFit | BayesianFit


@dataclass(frozen=True)
class Group:
    name: str
    """Empty where the table is fitted whole."""
    rows: Ints
    """The table's row behind each row of the sample."""
    fit: Fit
    trends: Trends

    @property
    def structure(self) -> Structure:
        return self.fit.structure

    @property
    def reliable(self) -> bool:
        return not self.fit.problem if isinstance(self.fit, LikelihoodFit) else self.fit.converged

    @property
    def draws(self) -> Floats:
        """(draws, t): θ from the posterior, or the one estimate."""
        fit = self.fit
        return (
            fit.theta[None]
            if isinstance(fit, LikelihoodFit)
            else fit.chains.spread_out(SCORE_DRAWS)
        )

    def says(self, message: str) -> str:
        return _about(self.name, message)


@dataclass(frozen=True)
class Study:
    model: Model
    groups: tuple[Group, ...]
    table_rows: int

    @property
    def in_full(self) -> tuple[Group, ...]:
        """The groups that the log and the report describe one by one."""
        return self.groups[:GROUPS_IN_FULL]

    @property
    def grouped(self) -> bool:
        return bool(self.groups[0].name)


def sem(
    table: Mapping[str, ArrayLike],
    model: Model | str,
    *,
    groups: Sequence[str | None] | None = None,
    time: ArrayLike | None = None,
    difference: bool = False,
    progress: Progress = SILENT,
) -> Study:
    """Fit by maximum likelihood. `groups` and `time` hold one value for each row."""

    def fit(structure: Structure, part: Progress) -> Fit:
        return fit_likelihood(structure, progress=part)

    return _study(table, model, fit, groups, time, difference, False, progress)


def bayesian_sem(
    table: Mapping[str, ArrayLike],
    model: Model | str,
    *,
    priors: Priors = WEAK,
    sampling: Sampling = Sampling(),  # noqa: B008
    standardize: bool = True,
    groups: Sequence[str | None] | None = None,
    time: ArrayLike | None = None,
    difference: bool = False,
    progress: Progress = SILENT,
) -> Study:
    """Fit by Gibbs sampling. Each group gets the result that it would get alone."""

    def fit(structure: Structure, part: Progress) -> Fit:
        return fit_bayesian(structure, priors=priors, sampling=sampling, progress=part)

    return _study(table, model, fit, groups, time, difference, standardize, progress)


def _study(
    table: Mapping[str, ArrayLike],
    model: Model | str,
    fit: Callable[[Structure, Progress], Fit],
    groups: Sequence[str | None] | None,
    time: ArrayLike | None,
    difference: bool,
    standardize: bool,
    progress: Progress,
) -> Study:
    model = read_model(model) if isinstance(model, str) else model
    fields = model.fields_among(list(table))
    columns = {name: np.asarray(table[field], dtype=float) for name, field in fields.items()}
    count = len(columns[model.observed[0]])
    members = group_rows(groups, count, progress)
    fitted: list[Group] = []
    failures: dict[str, str] = {}
    for (name, rows), part in progress.over(list(members.items())):
        named = _naming(name, part)
        try:
            sample = prepare_sample(
                {variable: values[rows] for variable, values in columns.items()},
                model.observed,
                time=None if time is None else np.asarray(time, dtype=float)[rows],
                difference=difference,
                standardize=standardize,
                progress=named,
            )
            result = fit(build_structure(model, sample), named)
        except InputError as error:
            failures[name] = str(error)
            continue
        if isinstance(result, BayesianFit) and len(fitted) >= GROUPS_IN_FULL:
            result = replace(result, chains=result.chains.reduced(SCORE_DRAWS))
        fitted.append(Group(name, rows[sample.rows], result, find_trends(sample)))
    _report_failures(failures, bool(fitted), progress)
    return Study(model, tuple(fitted), count)


def group_rows(
    groups: Sequence[str | None] | None, count: int, progress: Progress = SILENT
) -> dict[str, Ints]:
    """Rows by group, in order of first appearance. Letter case and spaces make no new group."""
    if groups is None:
        return {"": np.arange(count)}
    texts = ["" if text is None else str(text).strip() for text in groups]
    keys = {text: plain_name(text) for text in dict.fromkeys(texts) if text}
    names = {key: text for text, key in reversed(keys.items())}
    if not 0 < len(names) <= MAX_GROUPS:
        raise InputError(
            tr(
                "The group field has {count} different values. Choose one with between 1 and "
                "{most}, such as the city.",
                count=len(names),
                most=MAX_GROUPS,
            )
        )
    if "" in texts:
        progress.warn(
            tr("Rows that have no group and are left out: {count}.", count=texts.count(""))
        )
    members: dict[str, list[int]] = {}
    for row, text in enumerate(texts):
        if text:
            members.setdefault(names[keys[text]], []).append(row)
    return {name: np.array(rows) for name, rows in members.items()}


def _report_failures(failures: Mapping[str, str], some_fitted: bool, progress: Progress) -> None:
    """One group's bad data does not stop the others."""
    reasons: dict[str, list[str]] = {}
    for name, reason in failures.items():
        reasons.setdefault(reason, []).append(name)
    if not some_fitted:
        reason, names = next(iter(reasons.items()))
        raise InputError(reason if len(reasons) == 1 else _about(listing(names), reason))
    for reason, names in reasons.items():
        progress.warn(tr("Not fitted: {groups}. {reason}", groups=listing(names), reason=reason))


def _naming(name: str, progress: Progress) -> Progress:
    return replace(progress, warn=lambda text: progress.warn(_about(name, text)))


def _about(name: str, message: str) -> str:
    return tr("{group}: {message}", group=name, message=message) if name else message
