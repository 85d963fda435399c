"""Categories sorted into groups, with names fit for fields, and the mix of those groups."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Ints
from ..errors import InputError
from ..i18n import listing, tr
from ..progress import SILENT, Progress
from ..tables.categories import Categories, Grouping, match_key, spelling

MANY_GROUPS = 20
MAX_GROUPS = 120
"""Two fields for each of these still fit in a shapefile."""


def field_word(text: str) -> str:
    """Letters of any script, digits and underscores, which every format takes in a field name."""
    return re.sub(r"\W+", "_", text).strip("_")[:40]


@dataclass(frozen=True)
class Groups:
    """Group names, and each row's index among them; ``len(names)`` for a row in no group."""

    names: list[str]
    codes: Ints
    kinds: Ints
    """Each row's category, before grouping."""

    @classmethod
    def of(
        cls,
        categories: NDArray[Any] | None,
        grouping: Grouping | None,
        *,
        count: int,
        layer: str,
        progress: Progress = SILENT,
    ) -> Groups:
        """Sort `count` rows into groups. With no grouping, each category is one, and so is NULL."""
        if categories is None:
            if grouping:
                raise InputError(
                    tr("{layer} has groups but no category field. Choose the field.", layer=layer)
                )
            return cls([], np.zeros(count, np.int64), np.zeros(count, np.int64))
        found = Categories.of(categories)
        assigned: Sequence[str | None]
        if grouping:
            assigned = found.groups_under(grouping)
            names = list(filter(None, dict.fromkeys(spelling(group) for _, group in grouping)))
            if len(names) > MAX_GROUPS:
                raise InputError(
                    tr(
                        "The grouping of {layer} has {count} groups (the limit is {most}). Join "
                        "some of them.",
                        layer=layer,
                        count=len(names),
                        most=MAX_GROUPS,
                    )
                )
            _report_left_out(found, assigned, names, layer, progress)
        else:
            first: dict[str, str] = {}
            assigned = [first.setdefault(match_key(label), label) for label in found.labels]
            names = list(first.values())
            _check_number(len(names), layer, progress)
        place = {name: index for index, name in enumerate(names)}
        codes = [len(names) if group is None else place[group] for group in assigned]
        return cls(_field_words(names), np.array(codes, np.int64)[found.codes], found.codes)

    @property
    def slots(self) -> int:
        """The groups, and one more for the rows in none."""
        return len(self.names) + 1

    def mix(self, amounts: Floats) -> Floats:
        """Entropy −Σ p ln p / ln K of amounts, (units, slots); K counts the layer's groups."""
        kinds = np.count_nonzero(np.bincount(self.codes, minlength=self.slots)[:-1])
        p = ratio(amounts[:, :-1], amounts[:, :-1].sum(axis=1, keepdims=True))
        entropy = (p * np.log(1 / np.where(p > 0, p, 1))).sum(axis=1)
        return np.asarray(entropy / np.log(kinds) if kinds > 1 else entropy * 0)


def ratio(part: Floats, whole: Floats) -> Floats:
    """A share that is 0 where the whole is 0, and NaN where it is NaN."""
    return np.asarray(part / np.where(whole == 0, np.inf, whole))


def _field_words(names: Iterable[str]) -> list[str]:
    words: list[str] = []
    for name in names:
        word = stem = field_word(name) or "unknown"
        number = 1
        while word in words:
            number += 1
            word = f"{stem}_{number}"
        words.append(word)
    return words


def _check_number(count: int, layer: str, progress: Progress) -> None:
    if count > MAX_GROUPS:
        raise InputError(
            tr(
                "The category field of {layer} has {count} different values, and each would get "
                "its own fields (the limit is {most}). Choose a ready-made grouping, fill in the "
                "table of groups, or choose a broader field.",
                layer=layer,
                count=count,
                most=MAX_GROUPS,
            )
        )
    if count > MANY_GROUPS:
        message = tr(
            "Each of the {count} categories of {layer} gets its own fields. For a model, sort "
            "them into a few groups.",
            layer=layer,
            count=count,
        )
        progress.warn(message)


def _report_left_out(
    found: Categories,
    assigned: Sequence[str | None],
    names: Sequence[str],
    layer: str,
    progress: Progress,
) -> None:
    sizes = np.bincount(found.codes, minlength=len(found.labels))
    left = [
        index for index in np.argsort(-sizes, kind="stable").tolist() if assigned[index] is None
    ]
    commonest = listing(found.labels[index] or "NULL" for index in left)
    if len(left) == len(assigned):
        raise InputError(
            tr(
                "No category of {layer} is in the grouping. Its categories are: {names}. Check "
                "the category field and the groups.",
                layer=layer,
                names=commonest,
            )
        )
    if left:
        message = tr(
            "{count} features of {layer} are in no group, and count in the total only: {names}.",
            count=sizes[left].sum(),
            layer=layer,
            names=commonest,
        )
        progress.info(message)
    if unused := [name for name in names if name not in assigned]:
        message = tr(
            "Nothing in {layer} belongs to these groups, so their values are 0: {names}.",
            layer=layer,
            names=listing(unused),
        )
        progress.warn(message)
