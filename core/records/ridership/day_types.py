"""Types of day as operators name them, read as sets of weekdays: bit 0 is Monday."""

from __future__ import annotations

import re
from functools import reduce
from operator import or_

from ...tables.names import plain_name

WEEKDAYS, SATURDAY, SUNDAY, HOLIDAY = 0b11111, 1 << 5, 1 << 6, 1 << 7
WEEKEND = SATURDAY | SUNDAY | HOLIDAY
EVERY_DAY = WEEKDAYS | WEEKEND

_DAYS = [
    r"mon(?:days?|tags?)?|mo|lun(?:di|es|ed[iì])?|segunda|(?:周|週|星期)一|月曜?日?|월요일",
    r"tue(?:s|sdays?)?|tu|di(?:enstags?)?|mardi|martes|terça|(?:周|週|星期)二|火曜?日?|화요일",
    r"wed(?:nesdays?)?|mi(?:ttwochs?|[eé]rcoles)?|mercredi|quarta|(?:周|週|星期)三|水曜?日?|수요일",
    r"thu(?:rs?|rsdays?)?|th|do(?:nnerstags?)?|jeudi|jueves|quinta|(?:周|週|星期)四|木曜?日?|목요일",
    r"fri(?:days?)?|fr(?:eitags?)?|vendredi|viernes|sexta|(?:周|週|星期)五|金曜?日?|금요일",
    r"sat(?:urdays?)?|sa(?:mstags?|medi)?|s[aá]b(?:ados?|ato)?|(?:周|週|星期)六|土曜?日?|토요일",
    r"sun(?:days?)?|su|so(?:nn(?:tags?)?)?|dimanche|dom(?:ingos?|enica)?|(?:周|週|星期)[日天]|日曜日?|일요일",
]
_GROUPS = {
    r"non? ?(?:work|week)(?:ing)? ?days?|week ?ends?|wke?nd|off ?days?|wochenende"
    r"|fi[mn] de semana|非工作日|周末|週末|双休日|休息日|土休日|土日祝?|주말|выходн\w+": WEEKEND,
    r"week ?days?|wkdy?|wkday|wd|work(?:ing)? ?days?|business days?|werktags?|[uú]t(?:il|eis)"
    r"|laborables?|laboral|h[aá]bil(?:es)?|ouvr(?:é|able)s?|feriale"
    r"|工作日|平日|평일|будн\w+": WEEKDAYS,
    r"hol(?:idays?)?|feiertags?|festiv[oi]s?|feriados?|fériés?"
    r"|[节節]?假日|[休祝]日|공?휴일": HOLIDAY,
    r"mtt": 0b1111,
    r"twt|mid ?week": 0b1110,
}
_ALL = {**_GROUPS, **{day: 1 << n for n, day in enumerate(_DAYS)}}
_LETTER = r"[a-zà-ÿ]"
_TERM = re.compile(rf"(?<!{_LETTER})(?:{'|'.join(f'({term})' for term in _ALL)})(?!{_LETTER})")
_RANGE = re.compile(r"\s*(?:[-–~]|to|thru|through|bis|a|à|至|到)\s*")
_CODES = {"w": WEEKDAYS, "a": SATURDAY, "u": SUNDAY | HOLIDAY, "we": WEEKEND, "du": WEEKDAYS}
"""Whole cells only. W, A and U are Chicago's, and DU is Brazil's working day."""


def days_named(text: str) -> int:
    """The days of ``Weekday``, ``Mon-Thu``, ``SUNDAY/HOLIDAY`` or ``平日``; 0 for none."""
    text = plain_name(text).replace("_", " ")
    text = re.sub(r"\b(non?|week|work)-", r"\1 ", text)
    if text in _CODES:
        return _CODES[text]
    found = list(_TERM.finditer(text))
    days = [list(_ALL.values())[(term.lastindex or 1) - 1] for term in found]
    if len(days) == 2 and _RANGE.fullmatch(text[found[0].end() : found[1].start()]):
        first, last = days
        if first.bit_count() == last.bit_count() == 1 and HOLIDAY not in days:
            return 2 * last - first if first <= last else 127 - (first - 2 * last)
    return reduce(or_, days, 0)


def days_in_title(title: str) -> int:
    """As in ``avg_weekday_rides``. Short words such as "do" and "so" mean nothing in a title."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", title)
    return days_named(re.sub(r"\b[A-Za-z]{1,2}\b|[月火水木金土](?![曜休日])", " ", words))
