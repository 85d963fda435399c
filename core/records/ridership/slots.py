"""The days, months or typical days that a table's rows are for."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import pyarrow as pa

from ...arrays import Bools, Floats, Ints
from ...errors import InputError
from ...i18n import listing, tr
from ...tables.calendar import fiscal_years, month_span, parse_span
from ...tables.dates import EPOCH, DateOrder, parse_date, proven_order, to_date, year_last
from ...tables.names import plain_name
from ...tables.totals import is_total_label
from ..period import Period
from ..table import Records
from ..times import DAY, Clock
from .columns import Roles, TableFormat
from .day_types import HOLIDAY, SATURDAY, SUNDAY, WEEKDAYS, WEEKEND, days_named
from .hours import TOTAL, UNREADABLE

FAR_OUTSIDE = -3
_CONTEXT = 366
"""Days beyond the chosen ones that are kept, to tell what is usual at a station."""
_MONDAY = 4
_MONTHLY = re.compile(r"month|mois|monat|\bm[eê]s\b|年月$|月份|^[月월]$|사용월")
_WEEKLY = re.compile(r"week(?! ?day|end\b)|woche|semaine|semana|[周週]")


@dataclass(frozen=True)
class Window:
    """The first and the last day to count, from 1970."""

    first: float = -np.inf
    last: float = np.inf

    @classmethod
    def parse(cls, first: str = "", last: str = "") -> Window:
        """From days, months or years: 2019-10-01, 2019-10, 2019."""
        window = cls(
            _limit(first)[0] if first.strip() else -np.inf,
            sum(_limit(last)) - 1 if last.strip() else np.inf,
        )
        if window.first > window.last:
            raise InputError(tr("The first day (FROM) comes after the last (TO)."))
        return window


@dataclass(frozen=True)
class Slots:
    """In order of time. Without dates, each is a type of day in a week that has no holidays."""

    start: Ints
    length: Ints
    days: Ints
    """Which days of the week within it are counted, as in `day_types`."""
    chosen: Bools
    is_dated: bool
    period: Period

    def __len__(self) -> int:
        return len(self.start)

    @property
    def is_daily(self) -> bool:
        return self.is_dated and bool(self.length.max() == 1)

    def only(self, days: int) -> Slots:
        """For a column that holds one type of day."""
        return replace(self, days=np.full(len(self), days, np.int64))

    def kinds(self) -> dict[str, Bools]:
        """Which slots are weekdays, weekend days, or of all days together."""
        weekday, weekend = self.days & ~WEEKDAYS == 0, self.days & ~WEEKEND == 0
        return {"weekday": weekday, "weekend": weekend, "daily": ~weekday & ~weekend}

    def classes(self) -> list[Ints]:
        """The slots whose counts can be compared with one another."""
        return [np.flatnonzero(self.days == days) for days in np.unique(self.days)]

    def day_counts(self) -> Floats:
        if self.is_daily:
            return np.ones(len(self))
        calendar = np.arange(self.start.min(), (self.start + self.length).max())
        days = _days_of(calendar, self.period if self.is_dated else Period())
        spans = zip(self.start - calendar[0], self.length, self.days, strict=True)
        return np.array([np.count_nonzero(days[a : a + n] & own) for a, n, own in spans], float)

    def describe(self) -> str:
        if not self.is_dated:
            return ""
        first, last = np.flatnonzero(self.chosen)[[0, -1]]
        low, high = int(self.start[first]), int(self.start[last] + self.length[last] - 1)
        return tr("{low} to {high}", low=to_date(low), high=to_date(high))

    def label(self, slot: int) -> str:
        first = to_date(int(self.start[slot])).isoformat()
        return first[: 4 if self.length[slot] > 300 else 7 if self.length[slot] > 7 else 10]


@dataclass(frozen=True)
class Times:
    """What each of the table's combinations of date and type of day means."""

    slots: Slots
    slot: Ints
    """Or `UNREADABLE`, `TOTAL` or `FAR_OUTSIDE`."""
    second: Ints | None
    """After midnight, where the dates have times of day."""


def read_times(
    values: Sequence[tuple[str, ...]],
    records: Records,
    roles: Roles,
    form: TableFormat,
    period: Period,
    window: Window,
) -> Times:
    dates = [" ".join(cells[: len(roles.date)]).strip() for cells in values]
    labels = [cells[-1] if roles.day_type else "" for cells in values]
    is_total = np.array([any(map(_is_total, cells)) for cells in values], bool)
    start, length = np.full(len(values), float(_MONDAY)), np.full(len(values), 7)
    second = None
    if roles.date:
        start, length, second = _dated(dates, records, roles, form)
        is_total |= length > 1.5 * _commonest(length[np.isfinite(start)])
    elif form.values == "totals" and np.isfinite(window.first + window.last):
        start[:], length[:] = window.first, window.last - window.first + 1
    elif form.values == "totals" or np.isfinite(window.first) or np.isfinite(window.last):
        raise InputError(
            tr(
                "Choose the date column (DATE). A table of totals that has none needs their first "
                "and last day (FROM, TO), and “Totals” (VALUES)."
            )
        )
    is_dated = bool(roles.date) or form.values == "totals"
    is_read = np.isfinite(start) & ~is_total
    if not is_read.any():
        raise InputError(
            tr(
                "The date column (DATE) holds {values}, not days such as 2019-10-31 or months such "
                "as 2019-10. Give year, month and day in separate columns as year,month,day.",
                values=listing((f"“{text[:30]}”" for text in dict.fromkeys(dates)), 3),
            )
        )
    first = np.where(is_read, start, start[is_read][0]).astype(np.int64)
    is_daily = bool(roles.date) and length[is_read].max() == 1
    days = _labelled_days(labels, is_read, form, is_daily) if roles.day_type else None
    if is_daily:
        days = _days_by_date(first, days, period)
    elif days is None:
        days = np.full(len(values), roles.days, np.int64)
    is_read &= days > 0
    chosen = is_read & (first >= window.first) & (first <= window.last)
    if not chosen.any():
        raise InputError(
            tr(
                "No row lies between the first and last day (FROM, TO). The table runs from "
                "{first} to {last}.",
                first=to_date(int(first.min())),
                last=to_date(int(first.max())),
            )
        )
    near = is_read & (first >= window.first - _CONTEXT) & (first <= window.last + _CONTEXT)
    found, own = np.unique(
        np.column_stack([first, length, days])[near], axis=0, return_inverse=True
    )
    slot = np.select([is_total, is_read], [TOTAL, FAR_OUTSIDE], UNREADABLE).astype(np.int64)
    slot[near] = own.ravel()
    starts, lengths, types = found.T
    inside = (starts >= window.first) & (starts <= window.last)
    return Times(Slots(starts, lengths, types, inside, is_dated, period), slot, second)


def _is_total(text: str) -> bool:
    return not text[-1:].isdigit() and (
        is_total_label(text) or text.casefold() in ("all", "all days")
    )


def _commonest(lengths: Ints) -> int:
    return int(np.median(lengths)) if len(lengths) else 1


def _limit(text: str) -> tuple[int, int]:
    if span := parse_span(text):
        return span
    if not (day := parse_date(text.partition("T")[0])):
        raise InputError(
            tr("“{text}” is no day or month. Write them as 2019-10-31 or 2019-10.", text=text)
        )
    return (day - EPOCH).days, 1


def _dated(
    texts: Sequence[str], records: Records, roles: Roles, form: TableFormat
) -> tuple[Floats, Ints, Ints | None]:
    """Each text's first day, its number of days, and its time of day if the times differ."""
    years = fiscal_years(texts)
    texts = [years.get(text, text) for text in texts]
    order = form.date_order if form.date_order != "auto" else _order(texts)
    clock = Clock(records, roles.date[:1], order=order, zone=form.time_zone)
    spans = [parse_span(text) if len(text) < 16 and ":" not in text else None for text in texts]
    column = pa.array(["" if s else t for t, s in zip(texts, spans, strict=True)], pa.string())
    start, second = clock.days(column), None
    if len({text.partition(":")[0][-2:] for text in texts if ":" in text}) > 1:
        seconds = clock.seconds([column])
        start = np.where(np.isnan(seconds), start, seconds // DAY)
        second = np.nan_to_num(seconds % DAY).astype(np.int64)
    length = np.ones(len(texts), np.int64)
    distinct = np.unique(start[np.isfinite(start)]).astype(np.int64).tolist()
    title = plain_name(roles.date_title) if len(roles.date) == 1 else ""
    longer = _longer_spans(distinct, title, form, has_hours=bool(roles.hour) or second is not None)
    for row, span in enumerate(spans) if longer or any(spans) else ():
        start[row], length[row] = span or longer.get(start[row], (start[row], 1))
    return start, length, second


def _order(texts: Sequence[str]) -> DateOrder:
    """As a day above 12 shows; or else that in which every date of several years starts a month."""
    dates = {re.split(r"[ T]\d+:", text)[0] for text in texts}
    found = [match for text in dates if (match := year_last(text))]
    if len(proven := {proven_order(match[0]) for match in found} - {"auto"}) == 1:
        return proven.pop()
    if len({match[4] for match in found}) > 1 and len(found) > 12:
        firsts, seconds = ({int(match[n]) for match in found} for n in (1, 3))
        return "dmy" if firsts == {1} else "mdy" if seconds == {1} else "auto"
    return "auto"


def _longer_spans(
    days: Sequence[int], title: str, form: TableFormat, *, has_hours: bool
) -> dict[float, tuple[int, int]]:
    """Where each date stands for its month, quarter, year or week."""
    dates: list[date] = list(map(to_date, days))
    are_firsts = all(day.day == 1 for day in dates)
    are_lasts = all(to_date(day + 1).day == 1 for day in days)
    if dates and (are_firsts or are_lasts) and (len(dates) > 1 or _MONTHLY.search(title)):
        apart = set(np.diff([12 * day.year + day.month for day in dates]).tolist())
        months = min(apart) if apart in ({3}, {12}) and not _MONTHLY.search(title) else 1
        back = (months - 1) * (not are_firsts)
        firsts = (divmod(12 * day.year + day.month - 1 - back, 12) for day in dates)
        return {d: month_span(y, m + 1, months) for d, (y, m) in zip(days, firsts, strict=True)}
    steps = Counter(np.diff(days).tolist())
    if has_hours or not steps or any(step % 7 for step in steps) or form.values == "means":
        return {}
    if form.values == "totals" or _WEEKLY.search(title):
        return {day: (day - 6 * ("end" in title), 7) for day in days}
    if steps[7] > 4:
        raise InputError(
            tr(
                "The dates are a week apart. Say whether each row is its week's total or one day's "
                "count (VALUES: totals or means)."
            )
        )
    return {}


def _labelled_days(
    labels: Sequence[str], is_read: Bools, form: TableFormat, is_daily: bool
) -> Ints:
    given = {plain_name(label): days_named(days) for label, days in form.day_names}
    used = {label for label, read in zip(labels, is_read, strict=True) if read}
    days = {label: given.get(plain_name(label), days_named(label)) for label in used}
    unknown = sorted(label for label in used if label and not days[label])
    if not all(given.values()) or (not is_daily and (unknown or not any(days.values()))):
        raise InputError(
            tr(
                "These types of day are not known: {values}. Check the column (DAY_TYPE), or say "
                "which days each stands for, such as Mon-Fri, Sat or weekend (DAY_NAMES).",
                values=listing(f"“{label}”" for label in unknown or given or [""]),
            )
        )
    # Beside weekdays alone, "holiday" means every day off.
    is_off = not any(own & (SATURDAY | SUNDAY) for own in days.values())
    days = {label: WEEKEND if own == HOLIDAY and is_off else own for label, own in days.items()}
    if not any(own & HOLIDAY for own in days.values()):
        days = {label: own | HOLIDAY * bool(own & SUNDAY) for label, own in days.items()}
    return np.array([days.get(label, 0) for label in labels], np.int64)


def _days_of(dates: Ints, period: Period) -> Ints:
    """Each date's bit. A working Saturday counts as a Monday."""
    bits, is_off = 1 << (dates + 3) % 7, period.is_weekend(dates)
    return np.where(is_off == (bits & WEEKEND > 0), bits, np.where(is_off, HOLIDAY, 1))


def _days_by_date(dates: Ints, labelled: Ints | None, period: Period) -> Ints:
    """Weekdays, Saturdays, or Sundays and holidays. The user's dates overrule the labels."""
    bits = _days_of(dates, period)
    if labelled is not None:
        is_usual = bits == 1 << (dates + 3) % 7
        is_clear = (labelled > 0) & ((labelled & WEEKDAYS > 0) != (labelled & WEEKEND > 0))
        bits = np.where(is_usual & is_clear & (labelled & bits == 0), labelled, bits)
    return np.select(
        [bits & WEEKDAYS > 0, bits == SATURDAY], [WEEKDAYS, SATURDAY], SUNDAY | HOLIDAY
    )
