"""Closures, part-days and part-months: counts that are low because something was not counted."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...arrays import Bools, Floats, Ints
from .slots import Slots

CLOSED, LONE_DAY = 0.25, 0.1
"""Days with less than this share of the station's usual riders were a closure; and one day alone,
as a holiday can take an office district below the first."""
TRICKLE = {0.75: 0.1, 0.9: 0.03}
"""The same where most days were closures: by quantile of the station's days, a share of that."""
_STAFF = 0.01
"""And where a whole type of day was: the share of its best days that staff alone may tap."""
PART_MONTH, FIRST_MONTH, CUT_MONTH = 0.6, 0.85, 0.75
"""Shares of the months around: for any month, one beside a closure, and a table's first or last."""
FEW = 10.0
"""Riders so few that none is no surprise."""
_LOST_SHARE = 0.15
_AROUND = 6


def quantile(values: Floats, share: float = 0.5) -> Floats:
    """Along the last axis, without NaN, and the higher of two. Quicker than `np.nanquantile`."""
    ordered = np.sort(values)
    if not np.isnan(ordered[..., -1]).any():
        return ordered[..., math.ceil(share * (values.shape[-1] - 1))]
    known = np.maximum(1, (~np.isnan(ordered)).sum(axis=-1, keepdims=True))
    return np.take_along_axis(ordered, np.ceil(share * (known - 1)).astype(np.int64), -1)[..., 0]


def short_of_a_part(slot: Ints, part: Ints, riders: Floats, classes: Sequence[Ints]) -> Bools:
    """The slots in which a station lacks rows of its usual lines or gates, and their riders too."""
    slots, parts = sum(map(len, classes)), int(part.max()) + 1
    cell = slot * parts + part
    all_riders = np.bincount(cell, riders, slots * parts).reshape(slots, parts)
    all_rows = np.bincount(cell, minlength=slots * parts).reshape(slots, parts)
    is_short = np.zeros(slots, dtype=bool)
    for own in classes:
        own = own[all_riders[own].sum(axis=1) > 0]
        counted, rows = all_riders[own], all_rows[own].astype(np.float64)
        if len(own) < 2 or (
            (rows == rows[0]).all() and (counted.min(axis=0) >= 0.1 * counted.max(axis=0)).all()
        ):
            continue
        usual, totals = quantile(counted.T), counted.sum(axis=1)
        ratio = counted / np.where(usual > 0, usual, np.inf)
        is_shut = ratio < 0.1 * ratio.max(axis=1, keepdims=True).clip(max=1)
        # Hours that all the parts lack are a gap in the day, which `Hours` mends.
        held = (rows / quantile(rows.T).clip(1)).clip(max=1)
        lacking = 1 - held / held.max(axis=1, keepdims=True)
        lost, level = np.maximum(is_shut, lacking) @ usual, quantile(totals)
        is_short[own] = (lost > max(FEW, 0.1 * level)) & (totals < level - lost / 2)
    return is_short


class Hours:
    """Tells the hours that were not counted from those in which nobody came."""

    def __init__(self, riders: Iterable[Floats], slots: Slots) -> None:
        """Each station's `riders` are (slots, bands): negative for no row, NaN for no number."""
        self._classes = slots.classes()
        self._is_dated = slots.is_dated
        holding = total = counting = np.zeros((len(slots), 1))
        for station in riders:
            holding = holding + (station >= 0)
            counting = counting + (station >= 0).any(axis=1, keepdims=True)
            total = total + np.fmax(station, 0)
        self.share = total.sum(axis=0) / (total.sum() or 1)
        """Each band's share of all riders."""
        self._is_rule = (holding >= 0.9 * counting) & (self.share > 0.05)
        self._uncovered = np.zeros(total.shape, dtype=bool)
        for own in self._classes:
            is_held = holding[own] > 0
            self._uncovered[own] = ~is_held & (2 * is_held.sum(axis=0) >= len(own))
            if slots.is_daily and self.share[is_held.any(axis=0)].sum() < 0.5:
                self._uncovered[own] = True

    def gaps(self, riders: Floats) -> tuple[Bools, Floats]:
        """A station's uncounted cells, and each slot's riders as if all had been counted."""
        is_held = (riders >= 0).any(axis=1)
        gaps = np.isnan(riders) | self._uncovered | ~is_held[:, None]
        known = np.where(gaps, np.nan, riders.clip(0))
        if riders.shape[1] == 1:
            return gaps, known[:, 0]
        if (
            self._is_dated
            and not gaps.any()
            and not ((known == 0) & (known.max(axis=0) >= FEW)).any()
        ):
            return gaps, known.sum(axis=1)
        level = np.full(len(riders), np.nan)
        for own in self._classes:
            usual = np.nan_to_num(quantile(known[own].T))
            is_missed = (known[own] == 0) & (usual >= FEW)
            is_shut = is_missed @ usual > _LOST_SHARE * usual.sum()
            gaps[own] |= is_missed & (is_shut[:, None] | (riders[own] < 0))
            if not self._is_dated:
                gaps[own] |= (riders[own] < 0) & self._is_rule[own]
            counted = np.where(gaps[own], 0, known[own]).sum(axis=1)
            share = ~gaps[own] @ usual / usual.sum() if usual.any() else np.ones(len(own))
            level[own] = counted / np.where(share > 0, share, 1)
        return gaps, np.where(is_held & ~self._uncovered.all(axis=1), level, np.nan)


def closures(levels: Floats, slots: Slots, *, are_totals: bool) -> Bools:
    """Which of the (stations, slots) riders a day are too low to be demand. NaN is no count.

    A station is compared with itself on the same type of day, after allowing for how the whole
    system did then; so holidays, seasons and a pandemic are no closures.
    """
    closed, is_slight = np.zeros((2, *levels.shape), dtype=bool)
    best = np.nan_to_num(quantile(levels, 0.9))[:, None]
    typical = np.nan_to_num(quantile(levels))[:, None] if slots.is_daily else np.inf
    # A long closure is one stretch. Between a stadium's events lie many.
    is_low = ~(levels >= LONE_DAY * best)
    is_one_stretch = (np.diff(is_low.astype(np.int8), prepend=0) > 0).sum(axis=1)[:, None] == 1
    # Within a table of days, a holiday may empty the system; at its ends, the export may be cut.
    least = np.full(len(slots), LONE_DAY if slots.is_daily else CLOSED)
    least[[0, -1]] = CLOSED
    for own in slots.classes():
        level = levels[:, own]
        usual = quantile(np.where(level > 0, level, np.nan))[:, None]
        ratio = level / usual
        system = quantile(ratio.T)
        is_down = (system == 0) | (system < least[own] * np.fmin(*_either_side(system[None]))[0])
        if are_totals and not slots.is_daily and len(own) > 1:
            for end, beside in ((0, system[1:3]), (-1, system[-3:-1])):
                is_down[end] |= system[end] < CUT_MONTH * beside.min()
        # Among a handful of stations, the median may be the closed one's own.
        system = np.where(np.count_nonzero(ratio >= 0, axis=0) < 3, 1, system)
        ratio = ratio / np.where(is_down, np.nan, system)
        shut = np.isnan(usual) | is_down | (ratio * usual < _STAFF * best) & (best >= FEW / 2)
        for place, share in {0.5: CLOSED, **TRICKLE}.items():
            good = quantile(np.where(ratio > 0, ratio, np.nan), place)[:, None]
            applies = is_one_stretch | (ratio * usual < CLOSED * typical) & (place not in TRICKLE)
            shut |= (ratio < share * good) & (good * usual >= FEW / 2) & applies
        is_slight[:, own] = (ratio >= LONE_DAY) & (ratio * usual >= 3 * _STAFF * best)
        if slots.is_dated and not slots.is_daily:
            shut = _with_part_months(ratio, shut | np.isnan(level), is_down, slots.start[own])
        closed[:, own] = shut
    if slots.is_daily:
        beside = np.pad(closed | np.isnan(levels), ((0, 0), (1, 1)))
        closed &= ~is_slight | beside[:, :-2] | beside[:, 2:]
    return np.asarray(closed & ~np.isnan(levels))


def _with_part_months(ratio: Floats, shut: Bools, is_down: Bools, start: Ints) -> Bools:
    """A dip counts. A lasting change of level does not, nor a dip that comes every year."""
    edge = np.pad(shut & ~is_down, ((0, 0), (1, 1)))
    is_edge = edge[:, :-2] | edge[:, 2:]
    for _ in range(2):
        usual = np.fmin(*_either_side(known := np.where(shut, np.nan, ratio)))
        if ratio.shape[1] > 1:  # an end has one side only, which a season may fill
            usual[:, [0, -1]] = np.fmin(usual[:, [0, -1]], known[:, [1, -2]])
        dip = ratio / usual
        is_season = np.zeros(dip.shape, dtype=bool)
        for days in (-365, 365):
            then = np.searchsorted(start, start + days - 3).clip(max=len(start) - 1)
            is_year = (abs(start[then] - start - days) <= 3) & (np.ptp(start) < 200 * len(start))
            is_season |= is_year & (dip[:, then] < 1.4 * dip) & (ratio[:, then] > CLOSED)
        shut = shut | np.where(is_edge, dip < FIRST_MONTH, (dip < PART_MONTH) & ~is_season)
    return shut


def _either_side(values: Floats) -> tuple[Floats, Floats]:
    """The medians of the slots before each, and of those after it."""
    padded = np.pad(values, ((0, 0), (_AROUND, _AROUND)), constant_values=np.nan)
    medians = quantile(sliding_window_view(padded, _AROUND, axis=1))
    return medians[:, : values.shape[1]], medians[:, _AROUND + 1 :]
