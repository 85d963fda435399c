"""Hours as operators label their rows or columns, gathered into the bands of a day."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...arrays import Bools, Ints
from ...errors import InputError
from ...i18n import listing, tr
from ...tables.calendar import two_years
from ...tables.names import plain_name
from ...tables.totals import is_total_label
from ..period import MINUTES, PEAKS, DayPart

UNREADABLE, TOTAL = -1, -2
MOST_NAMED = 24

_UNIT = r"(?:시|時|时|点|h|uhr)"
_CLOCK = rf"(\d\d?)(?:[:h.]?([0-5]\d)(?::[0-5]\d(?:\.0+)?)?)? ?{_UNIT}? ?(?:([ap])\.?m\.?)?"
_LABEL = re.compile(rf"(?:hr?|hour|before|after)?[ _]?{_CLOCK}(?: ?(?:[-–—~_]|to) ?{_CLOCK})?(\D*)")
_BEFORE = re.compile("before|이전|以前|前")
_IN_TITLE = re.compile(
    rf"(?<![\d/.-])(?:{_CLOCK} ?(?:[-–—~]|to) ?{_CLOCK}|\d\d?:\d\d(?::\d\d)?|\d\d? ?[ap]m\b"
    rf"|\d\d? ?(?:[시時时点]|h\b)(?: ?(?:이[전후]|以?[前后後]))?"
    r"|\b(?:hr?|hour) ?_?\d\d?)(?!\d)|^\d\d?$"
)
_PEAK = {"am": r"a\.?m\.?|morning|早", "pm": r"p\.?m\.?|(?:evening|afternoon|晚)(?=.)"}


@dataclass(frozen=True)
class Bands:
    """The stretches of a day that the table's hours are added up in."""

    of_label: Ints
    """Each label's band; or `UNREADABLE` or `TOTAL`."""
    identity: Ints
    """The same for labels that mean the same, as 7 and 07:00 do."""
    starts: Ints | None
    """Each band's first minute; None where the table names its periods or has no hours."""
    periods: dict[str, tuple[str, Bools]]
    """By the ending of their fields' names: a label, and which bands they hold."""
    count: int


def hours_in_title(title: str) -> tuple[str, str]:
    """``07-08`` and ``entries`` for ``entries 07-08``; the first is empty if there are no hours."""
    text = plain_name(title)
    if not (found := _IN_TITLE.search(text)) or _span(found[0]) is None or two_years(found[0]):
        return "", title
    return found[0], f"{text[: found.start()]} {text[found.end() :]}".strip(" _-:()")


def whole_day() -> Bands:
    return Bands(np.zeros(1, np.int64), np.zeros(1, np.int64), None, {}, 1)


def labelled_bands(labels: Sequence[str], parts: Sequence[DayPart]) -> Bands:
    """From hours such as 7, 07:15, 0700-0715 and 7 AM; or from names such as AM Peak."""
    texts = list(map(plain_name, labels))
    is_total = np.array(
        [is_total_label(t) or t in ("all", "all day", "daily") for t in texts], bool
    )
    spans = list(map(_span, texts))
    unread = [text for text, span in zip(texts, spans, strict=True) if text and not span]
    if len(unread) - is_total.sum() > len(spans) - spans.count(None):
        return _named_bands(texts, is_total, parts)
    starts, ends = np.array([span or (UNREADABLE, 0) for span in spans], np.int64).reshape(-1, 2).T
    return clock_bands(np.where(is_total, TOTAL, starts), parts, ends)


def clock_bands(starts: Ints, parts: Sequence[DayPart], ends: Ints | None = None) -> Bands:
    """From the minute at which each label starts, and where it says so, ends."""
    is_read = starts >= 0
    distinct = np.unique(starts[is_read] % MINUTES)
    step = math.gcd(MINUTES, *np.diff(distinct).tolist())
    if len(distinct) * step < MINUTES or len(distinct) < 3:
        step = math.gcd(step, 60)
    lengths = step if ends is None else np.where(ends > 0, (ends - starts) % MINUTES, step)
    first, last = starts % MINUTES, starts % MINUTES + lengths
    inside = {}
    for part in parts:
        held = np.append(0, np.cumsum(np.tile(part.minutes, 2)))
        minutes = (held[last] - held[first])[is_read]
        if ((minutes == 0) | (minutes == (last - first)[is_read])).all():
            inside[part] = minutes > 0
        elif tuple(parts) != PEAKS:
            raise InputError(
                tr(
                    "The period “{name}” starts or ends within one of the table's spans of hours. "
                    "Choose hours at which its rows start (PERIODS).",
                    name=part.name,
                )
            )
    marks = np.column_stack([first[is_read] // 60, *inside.values()])
    bands, band = np.unique(marks, axis=0, return_inverse=True)
    of_label = starts.copy()
    of_label[is_read] = band.ravel()
    periods = {p.name: (p.label, bands[:, n] > 0) for n, p in enumerate(inside, start=1)}
    identity = np.unique(starts, return_inverse=True)[1]
    return Bands(of_label, identity, 60 * bands[:, 0], periods, max(1, len(bands)))


def _named_bands(texts: Sequence[str], is_total: Bools, parts: Sequence[DayPart]) -> Bands:
    own = [text for text, total in zip(texts, is_total, strict=True) if text and not total]
    names = sorted(set(own))
    if len(names) > MOST_NAMED or tuple(parts) != PEAKS:
        raise InputError(
            tr(
                "The hour column (HOUR) holds {values}, not hours such as 7 or 07:00-08:00. Up to "
                "{most} named periods get a field each, if PERIODS is left empty.",
                values=listing(names, 5),
                most=MOST_NAMED,
            )
        )
    periods = {}
    for band, name in enumerate(names):
        peaks = (
            k
            for k, start in _PEAK.items()
            if re.fullmatch(rf"(?:{start})\W*(?:peak|rush|高峰)?", name)
        )
        key = next(peaks, None) or re.sub(r"\W+", "_", name).strip("_")
        periods[f"{key}_{band}" if key in periods else key] = name, np.arange(len(names)) == band
    of_label = np.array([names.index(t) if t in names else UNREADABLE for t in texts], np.int64)
    return Bands(np.where(is_total, TOTAL, of_label), of_label + 1, None, periods, len(names))


def _span(text: str) -> tuple[int, int] | None:
    """The first minute and the one after the last; 0 for that where only the start is given."""
    if re.fullmatch(r"\d\d?(?:[.,]0+|(?:\.\d+)?e\+\d\d)|0[.,]\d{3,}", text):
        number = float(text.replace(",", "."))
        # A spreadsheet's time is a fraction of a day.
        minute = number * (MINUTES if number < 1 else 60)
        return (round(minute), 0) if minute < 2 * MINUTES else None
    found = _LABEL.fullmatch(re.sub(r"^\d{4}-\d\d-\d\d[ t]", "", text))
    if not found or len(found[7]) > 5:
        return None
    start = _minute(found[1], found[2], found[3] or found[6])
    end = _minute(found[4], found[5], found[6]) if found[4] else 0
    if found[6] and not found[3] and start > end:
        start = (start + 720) % MINUTES
    if _BEFORE.search(text):
        start -= 60
    if not 0 <= start < 2 * MINUTES:
        return None
    # 07:00-07:59 ends at 08:00, and 23-0 at midnight.
    return start, (end + (end % 5 == 4) or MINUTES) if found[4] else 0


def _minute(hour: str, minute: str | None, half: str | None) -> int:
    hours = int(hour) % 12 + 12 * (half == "p") if half else int(hour)
    return 60 * hours + int(minute or 0)
