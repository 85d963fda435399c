"""A recursive model as regressions and blocks of residuals, each with its conjugate prior."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..errors import InputError
from ..i18n import listing, tr
from .priors import Priors
from .structure import Structure, reachable
from .syntax import LOADING, PATH

USUAL_RATE = 0.1
LEAST_RATE = 1e-5


@dataclass(frozen=True)
class Block:
    """Variables whose residuals all covary, with an inverse Wishart prior."""

    members: Ints
    df: float
    scale: Floats


@dataclass(frozen=True)
class Equations:
    """`coefficients` index θ; `lone`, `hidden` and the blocks' members index variables."""

    structure: Structure
    priors: Priors
    coefficients: Ints
    means: Floats
    """Of the coefficients' priors. The sampler also takes a row of them for each chain."""
    variances: Floats
    scaled: Bools
    """Whether each prior variance is a multiple of its equation's residual variance."""
    lone: Ints
    """Variables with a free residual variance and no covariance."""
    shapes: Floats
    rates: Floats
    blocks: tuple[Block, ...]
    hidden: Ints
    """The latent variables that must be drawn."""
    known: Floats
    """(m, p): the other variables, as multiples of the observed ones."""

    @property
    def rows(self) -> int:
        """Independent rows. Integrating out unknown means uses one up."""
        return self.structure.sample.n - self.priors.intercepts

    @property
    def is_path(self) -> Bools:
        parameters = self.structure.model.parameters
        rows = self.structure.free[self.coefficients]
        return np.array([parameters[row].op == PATH for row in rows], dtype=bool)

    def prior_draws(self, count: int, random: np.random.Generator) -> Floats:
        """(count, t) draws of θ from the prior."""
        structure = self.structure
        residuals = np.tile(structure.matrices(structure.start())[1], (count, 1, 1))
        precisions = random.gamma(self.shapes, 1 / self.rates, (count, len(self.lone)))
        residuals[:, self.lone, self.lone] = 1 / np.maximum(precisions, 1e-100)
        for block in self.blocks:
            size = len(block.members)
            root = np.linalg.inv(bartlett(size, block.df, count, random))
            root = root @ np.linalg.cholesky(block.scale).T
            residuals[:, block.members[:, None], block.members] = root.swapaxes(1, 2) @ root
        targets = structure.targets[structure.free]
        theta = residuals[:, targets, structure.sources[structure.free]]
        own = targets[self.coefficients]
        variances = self.variances * np.where(self.scaled, residuals[:, own, own], 1)
        theta[:, self.coefficients] = random.normal(self.means, np.sqrt(variances))
        return theta


def bartlett(size: int, df: float, count: int, random: np.random.Generator) -> Floats:
    """Lower triangular L such that L Lᵀ ~ Wishart(df, I), singular if df is below the size."""
    left = df - np.arange(size)
    root = np.tril(random.standard_normal((count, size, size)), -1) * (left > 0)
    chi = np.sqrt(2 * random.standard_gamma(np.maximum(left, 0) / 2, (count, size)))
    root[:, np.arange(size), np.arange(size)] = np.maximum(chi, 1e-50)
    return root


def build_equations(structure: Structure, priors: Priors) -> Equations:
    """Give each parameter its prior, and refuse by name what the sampler cannot draw."""
    _check_recursive(structure)
    _check_scales(structure)
    _check_variances_unconstrained(structure)
    known, hidden = _known_and_hidden(structure)
    groups = _covarying_groups(structure)
    blocks = tuple(Block(group, *priors.wishart(len(group))) for group in groups if len(group) > 1)
    lone = np.array([group[0] for group in groups if len(group) == 1], dtype=np.int64)
    shapes, rates = np.reshape([_gamma_prior(structure, priors, i) for i in lone], (-1, 2)).T
    coefficients = np.flatnonzero(structure.directed[structure.free])
    rows = structure.free[coefficients]
    means, variances = np.reshape([_normal_prior(structure, priors, r) for r in rows], (-1, 2)).T
    in_block = {member for block in blocks for member in block.members}
    parameters = structure.model.parameters
    scaled = [
        priors.scaled and not parameters[r].modifiers.prior and structure.targets[r] not in in_block
        for r in rows
    ]
    return Equations(
        structure, priors, coefficients, means, variances, np.array(scaled, dtype=bool),
        lone, shapes, rates, blocks, hidden, known,
    )  # fmt: skip


def _refusal(reason: str) -> InputError:
    return InputError(
        tr(
            "The Bayesian sampler cannot fit this model. {reason} Maximum likelihood has no such "
            "limit.",
            reason=reason,
        )
    )


def _check_recursive(structure: Structure) -> None:
    looped = np.diag(reachable(structure.links(directed=True)))
    if looped.any():
        names = listing(np.array(structure.model.variables)[looped])
        raise _refusal(tr("Its paths form a loop through {variables}.", variables=names))


def _check_scales(structure: Structure) -> None:
    """Without a fixed loading, the posterior has a mirror image and its mean says nothing."""
    fixed = ~structure.is_free & (structure.offset != 0)
    anchored = set(structure.sources[structure.directed & fixed])
    for index, name in enumerate(structure.model.latent, start=structure.p):
        if index not in anchored:
            raise _refusal(tr("“{name}” needs one fixed loading to set its sign.", name=name))


def _check_variances_unconstrained(structure: Structure) -> None:
    cells = np.count_nonzero(structure.weights, axis=0)
    for row in np.flatnonzero(~structure.directed & structure.is_free):
        if row not in structure.free or cells[structure.free == row][0] > 1:
            name = structure.model.parameters[row].name
            raise _refusal(tr("“{name}” is a variance or covariance in a constraint.", name=name))
    for index, parameter in enumerate(structure.model.parameters):
        if parameter.modifiers.prior and index not in structure.free:
            raise InputError(
                tr(
                    "“{name}” is fixed or follows another parameter, so it can have no prior.",
                    name=parameter.name,
                )
            )


def _known_and_hidden(structure: Structure) -> tuple[Floats, Ints]:
    """A latent variable whose one indicator has no error is not hidden: it is that indicator."""
    known = np.eye(structure.m, structure.p)
    for row, parameter in enumerate(structure.model.parameters):
        if not parameter.is_variance or structure.is_free[row] or structure.offset[row] > 0:
            continue
        variable = structure.targets[row]
        arrows = np.flatnonzero(structure.directed & (structure.targets == variable))
        if (
            variable >= structure.p
            or len(arrows) != 1
            or structure.is_free[arrows[0]]
            or structure.offset[arrows[0]] == 0
            or known[structure.sources[arrows[0]]].any()
        ):
            raise _refusal(tr("The variance of “{name}” is fixed at 0.", name=parameter.lhs))
        known[structure.sources[arrows[0]], variable] = 1 / structure.offset[arrows[0]]
    return known, np.flatnonzero(~known.any(axis=1))


def _covarying_groups(structure: Structure) -> list[Ints]:
    """The variables with a free variance, split into groups that covary only among themselves."""
    given = len(structure.model.covariates)
    free = np.zeros((structure.m, structure.m), dtype=bool)
    cells = ~structure.directed & structure.is_free
    free[structure.targets[cells], structure.sources[cells]] = True
    free |= free.T
    names = np.array(structure.model.variables)
    groups = []
    for first, linked in enumerate(reachable(structure.links(directed=False))):
        members = np.flatnonzero(linked)
        if first < given or not len(members) or members[0] != first:
            continue
        if free[np.ix_(members, members)].all():
            groups.append(members)
        elif len(members) > 1:
            i, j = members[np.argwhere(~free[np.ix_(members, members)])[0]]
            raise _refusal(
                tr(
                    "Covariances link {variables}, so all their variances and covariances must be "
                    "free, and “{name}” is not.",
                    variables=listing(names[members]),
                    name=f"{names[i]} ~~ {names[j]}",
                )
            )
    blocked = {names[i] for group in groups if len(group) > 1 for i in group}
    for p in structure.model.parameters:
        if p.is_variance and p.modifiers.prior and p.lhs in blocked:
            raise InputError(tr("“{name}” takes its prior from the Wishart settings.", name=p.name))
    return groups


def _gamma_prior(structure: Structure, priors: Priors, variable: int) -> tuple[float, float]:
    row = np.flatnonzero((structure.targets == variable) & (structure.sources == variable))[0]
    parameters = structure.model.parameters
    if own := parameters[row].modifiers.prior:
        return own[0], own[1] / structure.units[row]
    if not (structure.directed & (structure.targets == variable)).any():
        df, scale = priors.wishart(1)
        return df / 2, scale[0, 0] / 2
    if variable < structure.p and any(
        p.op == LOADING and p.rhs == parameters[row].lhs for p in parameters
    ):
        return priors.error_shape, priors.error_rate or _usual_rate(structure, variable)
    return priors.disturbance_shape, priors.disturbance_rate or _usual_rate(structure, variable)


def _usual_rate(structure: Structure, variable: int) -> float:
    """0.1, or half of a rough upper bound on the residual variance if that is less.

    Yearbook series often correlate at 0.99, and a fixed rate would then outweigh the data. The
    bound is what a regression leaves: on the variable's causes' markers, or on any one field.
    """
    sample, own = structure.sample, structure.markers[variable]
    causes = structure.markers[
        structure.sources[structure.directed & (structure.targets == variable)]
    ]
    choices = [np.setdiff1d(causes, own)]
    if variable < structure.p:
        choices.append(np.argsort(np.abs(sample.correlation[own]))[-2:-1])
    rate = USUAL_RATE
    for others in choices:
        if 0 < len(others) < sample.n - 3:
            shared = sample.correlation[own, others]
            explained = shared @ np.linalg.pinv(sample.correlation[np.ix_(others, others)]) @ shared
            rate = min(rate, (1 - explained) * (sample.n - 1) / (sample.n - 1 - len(others)) / 2)
    return max(rate, LEAST_RATE)


def _normal_prior(structure: Structure, priors: Priors, row: int) -> tuple[float, float]:
    parameters = structure.model.parameters
    if own := parameters[row].modifiers.prior:
        return own[0] / structure.units[row], (own[1] / structure.units[row]) ** 2
    if parameters[row].op == LOADING:
        return priors.loading_mean, priors.loading_variance
    paths = [
        other
        for other, p in enumerate(parameters)
        if p.op == PATH and p.lhs == parameters[row].lhs and p.modifiers.fixed is None
    ]
    listed = len(paths) == len(priors.path_means)
    return priors.path_means[paths.index(row)] if listed else priors.path_mean, priors.path_variance
