"""Whether a row for a month or a year holds its total or its mean day."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np

from ...arrays import Floats
from ...errors import InputError
from ...i18n import tr
from ...tables.names import plain_name
from .day_types import WEEKDAYS, days_in_title
from .gaps import quantile
from .slots import Slots

_MEANS = re.compile(
    r"avg|average|mean|daily|per.?day|typical|m[eé]dia|promedio|moyen|mittel|schnitt|均|평균|средн"
)
_TOTALS = re.compile(r"total|sum|monthly|annual|yearly|gesamt|[总總累合][计計量数]|총|합계")
_OF_A_SPAN = re.compile(
    r"monthly|(?<!m)ann?u[ae]l|yearly|month.?total|mensu?[ae]l|jahres|jährlich|年[间間]|[연월]간"
)
_QUIETEST_WEEKEND = 4.5
"""How many times a weekend day's riders a metro may have on a weekday."""
_BUSIEST_SYSTEM = 100_000
"""Hardly any system's median station has so many riders a day, which is odds of 100 on totals."""
_BUSIEST_STATION = 5_000_000
"""More than any station's entries and exits in a day."""
_DECISIVE = 1000.0
"""The odds at which the lengths of the months settle it."""


def holds_totals(name: str, riders: Floats, slots: Slots) -> tuple[bool, str]:
    """The answer for a column of (stations, slots) counts, and the reason for it."""
    title = plain_name(name)
    if slots.is_daily or _MEANS.search(title):
        return False, tr("as its name says")
    if not slots.is_dated:
        if _OF_A_SPAN.search(title):
            raise _undecided(name)
        if _is_beyond_a_day(riders):
            raise InputError(
                tr(
                    "“{column}” has up to {most:,.0f} riders, which is too many for one day. If it "
                    "holds totals, choose “Totals” (VALUES) and give their first and last day "
                    "(FROM, TO); otherwise choose “Means per day”.",
                    column=name,
                    most=riders.max(),
                )
            )
        return False, ""
    if (shown := _by_length(riders, slots)) is not None:
        return shown, tr("as the counts of long and short months show")
    # "Total" may only mean all hours or fares.
    if (shown := _by_weekends(riders, slots)) is False:
        return False, tr("as its weekdays and weekends show")
    if _TOTALS.search(title):
        return True, tr("as its name says")
    if (np.abs(riders - np.round(riders)) > 1e-6).sum() > 0.25 * (riders > 0).sum():
        return False, tr("as its numbers have decimals")
    if days_in_title(name):
        return False, tr("as its name says")
    if shown:
        return True, tr("as its weekdays and weekends show")
    raise _undecided(name)


def _is_beyond_a_day(riders: Floats) -> bool:
    busiest = riders.max(axis=1)
    is_huge_system = len(riders) >= 20 and np.median(busiest) > _BUSIEST_SYSTEM
    return bool(is_huge_system or busiest.max() > _BUSIEST_STATION)


def _by_weekends(riders: Floats, slots: Slots) -> bool | None:
    """A month's weekdays together have several times the riders of its Saturdays."""
    kinds, days, total = slots.kinds(), slots.day_counts(), riders.sum(axis=0)
    weekday, weekend = kinds["weekday"], kinds["weekend"] & (days > 0)
    if not (total[weekday].any() and total[weekend].any()):
        return None
    ratio = total[weekday].mean() / total[weekend].mean()
    if ratio < 0.8 * days[weekday].mean() / days[weekend].mean():
        return False
    return True if ratio > _QUIETEST_WEEKEND else None


def _by_length(riders: Floats, slots: Slots) -> bool | None:
    """Totals rise and fall with the number of days, and means do not.

    The system's change from each month to the next is taken as Cauchy noise, so that a season's
    start or a part-month is no evidence.
    """
    days = slots.day_counts()
    # A weekend day may bring about half a weekday's riders, or as many.
    working = days + replace(slots, days=slots.days & WEEKDAYS).day_counts()
    changes = []
    for own in slots.classes():
        own = own[days[own] > 0]
        logs = np.log(np.where(riders[:, own] > 0, riders[:, own], np.nan))
        by_days = np.diff(np.log([days[own], working[own]]))
        changes.append(np.vstack([quantile(np.diff(logs).T), by_days]))
    known = np.hstack(changes)
    change, by_days, by_work = known[:, ~np.isnan(known[0])]
    scales = np.geomspace(1e-4, 1, 30)[:, None]
    as_means, as_totals = (
        max(
            np.log(scales / (scales**2 + (change - own) ** 2)).sum(axis=1).max() for own in expected
        )
        for expected in ((0, by_work - by_days), (by_days, by_work))
    )
    if _is_beyond_a_day(riders):
        as_totals += np.log(100)
    return bool(as_totals > as_means) if abs(as_totals - as_means) > np.log(_DECISIVE) else None


def _undecided(name: str) -> InputError:
    return InputError(
        tr(
            "The table does not show whether “{column}” holds totals or means per day. Say which "
            "(VALUES).",
            column=name,
        )
    )
