"""Which variables move together so closely that their effects cannot be told apart."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ...arrays import Floats
from ...regression.svc.evidence import Test
from ...regression.svc.levels import FURTHER_LEVEL, LEVEL

TWINS = 0.9
"""The correlation from which two variables are one measure."""
DETERMINED = 0.9
"""The share of a variable's variance that those outside its group may explain: a VIF of 10."""
ALIKE = 0.7
"""The correlation from which variables share a finding, unless the outcome tells them apart."""
ONE_FACTOR = 0.8
"""The correlation with their first principal component from which members follow it."""


def inseparable(correlations: Floats, rows: int) -> list[list[int]]:
    """Groups of variables that depend on the variables alone, and so hold for every outcome."""
    groups = _clustered(correlations, [[j] for j in range(len(correlations))], TWINS)
    # With few rows any variable can be fitted by the rest, and only twins are worth naming.
    while len(groups) > 1 and rows > 2 * len(correlations):
        shares = [_explained(correlations, group, rows) for group in groups]
        worst = int(np.argmax([share for share, _ in shares]))
        share, partner = shares[worst]
        if share < DETERMINED:
            break
        groups = _merged(groups, groups[worst], next(g for g in groups if partner in g))
    return groups


def joined(
    correlations: Floats, groups: list[list[int]], test: Callable[[list[int]], Test]
) -> list[list[int]]:
    """Join alike groups, unless one is certain on its own, or is clear and would be hidden."""
    found = [group for group in groups if test(group).holds(FURTHER_LEVEL)]
    for cluster in _clustered(correlations, [g for g in groups if g not in found], ALIKE):
        parts = [group for group in groups if group[0] in cluster]
        if len(parts) > 1 and not test(cluster).holds(LEVEL):
            clear = [part for part in parts if test(part).holds(LEVEL)]
            found += clear + _clustered(correlations, [p for p in parts if p not in clear], ALIKE)
        else:
            found.append(cluster)
    return found


def moving_with(correlations: Floats, variable: int, group: list[int]) -> Floats:
    """How far each variable moves, on average, when this one rises by 1; 0 outside its group.

    Members that all follow one common factor move along it, and so share one test.
    """
    moves, among = np.zeros(len(correlations)), correlations[np.ix_(group, group)]
    sizes, axes = np.linalg.eigh(among)
    loadings, own = axes[:, -1] * np.sqrt(sizes[-1]), group.index(variable)
    moves[group] = loadings / loadings[own] if np.abs(loadings).min() >= ONE_FACTOR else among[own]
    return moves


def central_first(correlations: Floats, group: list[int]) -> list[int]:
    closeness = (correlations[np.ix_(group, group)] ** 2).sum(axis=0).round(9)
    return [group[index] for index in np.argsort(-closeness, kind="stable")]


def _clustered(correlations: Floats, groups: list[list[int]], least: float) -> list[list[int]]:
    """Merge the closest two, while their members' mean absolute correlation is ``least``."""
    while len(groups) > 1:
        members = np.zeros((len(groups), len(correlations)))
        for row, group in zip(members, groups, strict=True):
            row[group] = 1 / len(group)
        means = np.triu(members @ np.abs(correlations) @ members.T, 1).round(9)
        if means.max() < least:
            break
        one, other = divmod(int(means.argmax()), len(groups))
        groups = _merged(groups, groups[one], groups[other])
    return groups


def _merged(groups: list[list[int]], one: list[int], other: list[int]) -> list[list[int]]:
    return [*(group for group in groups if group not in (one, other)), sorted(one + other)]


def _explained(correlations: Floats, group: list[int], rows: int) -> tuple[float, int]:
    """The adjusted R² of a group's central member on the outsiders, and the weightiest of them."""
    others = [j for j in range(len(correlations)) if j not in group]
    links = correlations[others, central_first(correlations, group)[0]]
    among = correlations[np.ix_(others, others)] + 0.01 * np.eye(len(others))
    weights = np.linalg.solve(among, links)
    share = 1 - (1 - weights @ links) * (rows - 1) / (rows - 1 - len(others))
    return round(float(share), 9), others[int((weights * links).round(9).argmax())]
