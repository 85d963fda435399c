"""Mean riders a day at each station, by type of day and period."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...arrays import Bools, Column, Floats
from ...i18n import tr
from ...progress import Progress
from ...wording.labels import Label
from .columns import TableFormat
from .day_types import EVERY_DAY, days_in_title
from .gaps import Hours, closures
from .hours import Bands
from .scale import holds_totals
from .slots import Slots
from .tally import ABSENT, StationCounts

_NO_NOUN = {"", "avg", "average", "mean", "total", "count", "value", "daily"}


@dataclass(frozen=True)
class Means:
    """One count's."""

    name: str
    by_band: dict[str, Floats]
    """For each kind of day, (stations, bands) riders a day."""
    days: dict[str, Floats]
    """For each kind of day, how many each station's means rest on."""
    levels: Floats
    """(stations, slots) riders a day, in all the counts that share its closures."""
    left_out: Bools
    """(stations, slots): counted, but closed or in part."""
    slots: Slots
    counted_with: str
    """The names of those counts."""

    @property
    def title(self) -> str:
        words = self.name.replace("_", " ").strip()
        return words[:1].upper() + words[1:]

    def columns(self, bands: Bands) -> list[Column]:
        """A row for each station of the table."""
        count = Label(self.title).in_sentence
        words = [w for w in re.split(r"[\W_]+", self.name) if w.casefold() not in _NO_NOUN]
        if not words:
            count = tr("ridership")
        kinds = {
            "weekday": tr("Weekday {count}", count=count),
            "weekend": tr("Weekend {count}", count=count),
            "daily": tr("Daily {count}", count=count),
        }
        if len(self.by_band) == 1 and days_in_title(self.name):
            is_bare = (
                len(words) == 1 and words[0].isascii() and not re.search("[a-z][A-Z]", words[0])
            )
            own = tr("{day} ridership", day=words[0].capitalize()) if is_bare else self.title
            kinds = dict.fromkeys(self.by_band, own)
        stem = re.sub(r"\W+", "_", self.name).strip("_") or "riders"
        whole, parts = [], []
        for kind, means in self.by_band.items():
            label = kinds[kind]
            whole.append(Column(f"{stem}_{kind}", means.sum(axis=1), tr("riders a day"), label))
            for ending, (hours, held) in bands.periods.items():
                values = means[:, held].sum(axis=1) if held.any() else np.full(len(means), np.nan)
                name = f"{stem}_{kind}_{ending}"
                parts.append(Column(name, values, tr("riders a day"), f"{label} {hours}"))
        return [*whole, *parts]


def find_means(
    stations: Sequence[StationCounts],
    counts: Sequence[tuple[str, str]],
    slots: Slots,
    form: TableFormat,
    progress: Progress,
) -> list[Means]:
    """Counts that are for the same days, such as entries and exits, share their closures."""
    may_name_days = not slots.is_daily and bool((slots.days == EVERY_DAY).all())
    groups: dict[tuple[int, bool], list[int]] = {}
    for index, (name, _) in enumerate(counts):
        days = days_in_title(name) if may_name_days else 0
        are_totals = form.values == "totals"
        if form.values == "auto" and not slots.is_daily:
            riders = np.array([np.fmax(own.values[index], 0).sum(axis=1) for own in stations])
            are_totals, reason = holds_totals(name, riders, slots.only(days) if days else slots)
            held = tr("totals") if are_totals else tr("means per day")
            progress.info(
                tr("“{column}” holds {what}, {reason}.", column=name, what=held, reason=reason)
                if slots.is_dated
                else tr("The table has no dates, so its counts are taken for those of one day.")
            )
        groups.setdefault((days, are_totals), []).append(index)
    names = [f"{name} {value}".strip() for name, value in counts]
    found: dict[int, Means] = {}
    for ((days, are_totals), own), part in progress.over(list(groups.items())):
        means = _group(stations, own, slots.only(days) if days else slots, are_totals, names, part)
        found.update(zip(own, means, strict=True))
    return [found[index] for index in range(len(counts))]


def _group(
    stations: Sequence[StationCounts],
    counts: list[int],
    slots: Slots,
    are_totals: bool,
    names: Sequence[str],
    progress: Progress,
) -> list[Means]:
    days = slots.day_counts()
    scale = 1 / np.where(days > 0, days, np.inf) if are_totals else np.ones(len(days))
    # Added up twice rather than kept, which would take as much memory as another count.
    hours = Hours((_together(own.values, counts) for own in stations), slots)
    gaps, found = zip(*(hours.gaps(_together(own.values, counts)) for own in stations), strict=True)
    levels = np.array(found) * scale
    is_short = np.array([own.is_short for own in stations]) & ~np.isnan(levels)
    left_out = is_short | closures(np.where(is_short, np.nan, levels), slots, are_totals=are_totals)
    weights = days * slots.chosen * ~(left_out | np.isnan(levels))
    kinds = slots.kinds()
    shown = [
        kind for kind, own in kinds.items() if own.any() or (slots.is_daily and kind != "daily")
    ]
    of_kind = np.array([kinds[kind] for kind in shown], dtype=np.float64)

    means = np.full((len(counts), len(shown), len(stations), len(hours.share)), np.nan)
    for station, own in enumerate(stations):
        progress.step(station / len(stations))
        weight = of_kind * weights[station]
        for place, count in enumerate(counts):
            values = own.values[count]
            is_known = ~(gaps[station] | np.isnan(values))
            total = (weight * scale) @ np.where(is_known, values.clip(0), 0)
            basis = weight @ is_known
            mean = total / np.where(basis > 0, basis, np.nan)
            # A pivot table leaves blank the hours of the night in which nobody travels.
            mean[np.isnan(mean) & (hours.share < 0.01) & basis.any(axis=1, keepdims=True)] = 0
            means[place, :, station] = mean
    basis_days = dict(zip(shown, of_kind @ weights.T, strict=True))
    shared = basis_days, levels, left_out, slots, " + ".join(names[count] for count in counts)
    return [
        Means(names[count], dict(zip(shown, own, strict=True)), *shared)
        for count, own in zip(counts, means, strict=True)
    ]


def _together(values: Floats, counts: list[int]) -> Floats:
    """The sum of the counts that a station has at all."""
    if len(counts) == 1:
        return np.asarray(values[counts[0]])
    own = values if len(counts) == len(values) else values[counts]
    if own.min() >= 0:
        return np.asarray(own.sum(axis=0))
    own = values[[count for count in counts if (values[count] >= 0).any()] or counts]
    total = np.fmax(own, 0).sum(axis=0)
    return np.where(
        (own >= 0).any(axis=0), total, np.where(np.isnan(own).any(axis=0), np.nan, ABSENT)
    )
