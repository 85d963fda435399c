"""Which variables move together so closely that their effects cannot be told apart."""

from __future__ import annotations

from collections.abc import Callable
from itertools import combinations

import numpy as np

from ...arrays import Floats

TWINS = 0.9
"""The correlation from which two variables are one measure."""
DETERMINED = 0.9
"""The share of a variable's variance that those outside its group may explain: a VIF of 10."""
ALIKE = 0.7
"""The correlation from which two unclear variables may share a finding."""


def inseparable(correlations: Floats, rows: int) -> list[list[int]]:
    """Groups of variables that depend on the variables alone, and so hold for every outcome."""
    groups = [[j] for j in range(len(correlations))]
    while (pairs := _closest(correlations, groups)) and pairs[0][0] >= TWINS:
        groups = _merged(groups, *pairs[0][1:])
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
    correlations: Floats,
    groups: list[list[int]],
    is_clear: Callable[[list[int]], bool],
    is_certain: Callable[[list[int]], bool],
) -> list[list[int]]:
    """Join alike groups that hide each other: none is clear alone, yet together they are."""
    unclear = [group for group in groups if not is_clear(group)]
    while (pairs := _closest(correlations, unclear)) and pairs[0][0] >= ALIKE:
        unclear = _merged(unclear, *pairs[0][1:])
        if is_certain(new := unclear[-1]):
            groups = [*(group for group in groups if group[0] not in new), unclear.pop()]
    return groups


def central_first(correlations: Floats, group: list[int]) -> list[int]:
    closeness = (correlations[np.ix_(group, group)] ** 2).sum(axis=0).round(9)
    return [group[index] for index in np.argsort(-closeness, kind="stable")]


def _closest(
    correlations: Floats, groups: list[list[int]]
) -> list[tuple[float, list[int], list[int]]]:
    """Pairs of groups by their members' mean absolute correlation, falling."""
    members = np.zeros((len(groups), len(correlations)))
    for row, group in zip(members, groups, strict=True):
        row[group] = 1 / len(group)
    means = (members @ np.abs(correlations) @ members.T).round(9)
    pairs = combinations(range(len(groups)), 2)
    return sorted(((means[a, b], groups[a], groups[b]) for a, b in pairs), key=lambda p: -p[0])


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
