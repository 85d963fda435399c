"""The distinct values of a field of kinds, whatever their case, width or spaces."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..arrays import Ints
from ..errors import InputError
from ..i18n import listing, tr
from .names import plain_name

Grouping: TypeAlias = Sequence[tuple[object, object]]
"""Pairs of category and group. A ``*`` in a category stands for any text; a blank group is none."""

MAX_CATEGORIES = 100_000


def spelling(category: object) -> str:
    """One spelling for all that differ in case, width or spaces; 11.0 is 11, and NULL is empty."""
    if isinstance(category, float | np.floating):
        category = None if np.isnan(category) else f"{category:.15g}"
    return "" if category is None else plain_name(str(category))


@dataclass(frozen=True)
class Categories:
    """The distinct spellings in a field, in order, and each row's index among them."""

    labels: list[str]
    codes: Ints

    @classmethod
    def of(cls, values: NDArray[Any]) -> Categories:
        items = values.tolist()
        if len(distinct := set(items)) > MAX_CATEGORIES:
            raise InputError(
                tr(
                    "A field of categories has {count:,} different values, such as {names} (the "
                    "limit is {most:,}). Choose a field of kinds, not of names or ids.",
                    count=len(distinct),
                    names=listing(items[:3]),
                    most=MAX_CATEGORIES,
                )
            )
        spelled = {value: spelling(value) for value in distinct}
        labels = sorted(set(spelled.values()), key=lambda s: (len(s) * s.isdecimal(), s))
        place = {label: index for index, label in enumerate(labels)}
        code = {value: place[label] for value, label in spelled.items()}
        return cls(labels, np.fromiter(map(code.__getitem__, items), np.int64, len(items)))

    def groups_under(self, grouping: Grouping) -> list[str | None]:
        """Each label's group. An exact entry goes first, and then the longest pattern."""
        table: dict[str, str] = {}
        for category, group in grouping:
            key, name = match_key(spelling(category)), spelling(group)
            if table.setdefault(key, name) != name:
                raise InputError(
                    tr("The category {name} is in two groups. Keep one of them.", name=category)
                )
        patterns = sorted((key for key in table if "*" in key), key=len, reverse=True)

        def group_of(key: str) -> str | None:
            entry = key if key in table else next((p for p in patterns if fnmatchcase(key, p)), key)
            return table.get(entry) or None

        return [group_of(match_key(label)) for label in self.labels]


def match_key(label: str) -> str:
    return label.replace(" ", "").replace("[", "(").replace("?", "？")
