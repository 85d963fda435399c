"""Counting each rider once, where a station's rows repeat, overlap or add up one another."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...tables.names import plain_name
from ...tables.totals import is_total_label
from .rows import Codes, compact

_ALL = re.compile(r"all(?:[ _](?:lines|routes|gates|fares|types|directions))?|both|全部|全線|전체")
_MAYBE_ALL = re.compile(r"|-|\*|(?:all|alle|tous|toutes|tod[oa]s|tutt[ei]|total)\b.*|全.*|计|計|계")


class Labels:
    """A column of lines, gates or the like."""

    def __init__(self, texts: Sequence[str]) -> None:
        plain = [plain_name(re.sub(r"\.0$", "", text)) for text in texts]
        self.names, self.identity = np.unique(np.array(plain, dtype=object), return_inverse=True)
        self.is_total = np.array(
            [is_total_label(t) or bool(_ALL.fullmatch(t)) for t in plain], bool
        )
        self.doubtful = [code for code, text in enumerate(plain) if _MAYBE_ALL.fullmatch(text)]

    def totals(self, codes: Codes, riders: Floats) -> Bools | None:
        """Which of a station's rows are totals. For a blank label, the numbers decide."""
        is_total = self.is_total.copy()
        for code in self.doubtful if len(self.identity) > 2 else ():
            own, rest = codes == code, (codes != code) & ~is_total[codes]
            rest_sum = np.nansum(riders[rest])
            adds_up = abs(np.nansum(riders[own]) - rest_sum) < 0.001 * rest_sum
            is_total[code] |= adds_up and np.count_nonzero(rest) > np.count_nonzero(own)
        return is_total[codes] if is_total.any() else None


def finest(totals: Sequence[Bools], slot: Ints, kept: Bools) -> Bools:
    """The rows with their day's fewest "Total" labels: a total counts where it stands alone."""
    rank = np.sum(totals, axis=0)
    lowest = np.full(slot.max(initial=0) + 1, len(totals))
    for level in range(len(totals) - 1, -1, -1):
        lowest[slot[kept & (rank == level)]] = level
    return np.asarray(rank == lowest[slot.clip(0)])


@dataclass
class Overlap:
    """How the rows compare that several files have."""

    same: int = 0
    different: int = 0
    example: tuple[int, int] | None = None
    """Two files that differ."""


class Repeats(NamedTuple):
    copies: Bools
    replaced: Bools
    """By a different count in a later file."""
    conflicts: Bools


def find_repeats(
    keys: Ints, size: int, files: Codes, slot: Ints, counts: Floats, overlap: Overlap
) -> Repeats | None:
    """Among rows with the same key, below `size`. None if all keys differ.

    Of several files, the last counts. Within a file, different counts under one key are lines
    without a column if that is the rule at this station, and are otherwise conflicts.
    """
    if size <= 16 * len(keys):
        seen = np.zeros(size, dtype=bool)
        seen[keys] = True
        if np.count_nonzero(seen) == len(keys):
            return None
    elif np.diff(np.sort(keys)).all():
        return None
    values = np.nan_to_num(counts, nan=-1)
    order = np.lexsort([*values, files, keys])
    keys, files, slot, values = keys[order], files[order], slot[order], values[:, order]
    starts_key = np.append(True, keys[1:] != keys[:-1])
    starts_file = starts_key | np.append(True, files[1:] != files[:-1])
    is_first = starts_file | np.append(True, (values[:, 1:] != values[:, :-1]).any(axis=0))
    group = np.cumsum(starts_file) - 1
    rows, distinct = np.bincount(group), np.bincount(group, is_first)
    days, day = compact(slot)
    if 2 * len(np.unique(day[distinct[group] > 1])) > len(days):
        # Two gates may well count the same, so only rows beyond the usual number are copies.
        copies = ~is_first & (rows > np.quantile(distinct, 0.9, method="higher"))[group]
        conflicts = np.zeros(len(keys), dtype=bool)
    else:
        copies, conflicts = ~is_first, is_first & (distinct[group] > 1)

    key_of_group = np.cumsum(starts_key[starts_file]) - 1
    last = np.flatnonzero(np.append(np.diff(key_of_group), 1))[key_of_group]
    sums = np.array([np.bincount(group, column * ~copies) for column in values])
    is_earlier, differs = last != np.arange(len(last)), ~np.isclose(sums, sums[:, last]).all(axis=0)
    overlap.same += int(np.count_nonzero(is_earlier & ~differs & sums.any(axis=0)))
    overlap.different += int(np.count_nonzero(differs))
    if differs.any() and not overlap.example:
        file_of_group = files[starts_file]
        first = int(differs.argmax())
        overlap.example = int(file_of_group[first]), int(file_of_group[last[first]])
    back = np.argsort(order)
    copies |= (is_earlier & ~differs)[group]
    return Repeats(copies[back], differs[group][back], (conflicts & ~is_earlier[group])[back])
