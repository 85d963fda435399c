"""Whether a row for a month or a year holds its total or its mean day."""

from __future__ import annotations

import re

import numpy as np

from ...arrays import Floats
from ...errors import InputError
from ...i18n import tr
from ...tables.names import plain_name
from .day_types import days_in_title
from .gaps import quantile
from .slots import Slots

_MEANS = re.compile(
    r"avg|average|mean|daily|per.?day|typical|m[eé]dia|promedio|moyen|mittel|schnitt|均|평균|средн"
)
_TOTALS = re.compile(r"total|sum|monthly|annual|yearly|gesamt|[总總累合][计計量数]|총|합계")
_OF_A_SPAN = re.compile(r"monthly|annual|yearly|month.?total")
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
        return False, ""
    if (shown := _by_length(riders, slots)) is not None:
        return shown, tr("as the counts of long and short months show")
    if _TOTALS.search(title):
        return True, tr("as its name says")
    if (np.abs(riders - np.round(riders)) > 1e-6).sum() > 0.25 * (riders > 0).sum():
        return False, tr("as its numbers have decimals")
    if days_in_title(name):
        return False, tr("as its name says")
    raise _undecided(name)


def _by_length(riders: Floats, slots: Slots) -> bool | None:
    """Totals rise and fall with the number of days, and means do not.

    The system's change from each month to the next is taken as Cauchy noise, so that a season's
    start or a part-month is no evidence.
    """
    days, changes, expected = slots.day_counts(), [], []
    for own in slots.classes():
        own = own[days[own] > 0]
        logs = np.log(np.where(riders[:, own] > 0, riders[:, own], np.nan))
        changes.append(quantile(np.diff(logs).T))
        expected.append(np.diff(np.log(days[own])))
    change, by_days = np.concatenate(changes), np.concatenate(expected)
    change, by_days = change[~np.isnan(change)], by_days[~np.isnan(change)]
    scales = np.geomspace(1e-4, 1, 30)[:, None]
    as_means, as_totals = (
        np.log(scales / (scales**2 + noise**2)).sum(axis=1).max()
        for noise in (change, change - by_days)
    )
    return bool(as_totals > as_means) if abs(as_totals - as_means) > np.log(_DECISIVE) else None


def _undecided(name: str) -> InputError:
    return InputError(
        tr(
            "The table does not show whether “{column}” holds totals or means per day. Say which "
            "(VALUES).",
            column=name,
        )
    )
