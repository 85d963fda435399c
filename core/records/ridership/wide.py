"""Tables with a column for each day, month, year or station, turned into a row for each."""

from __future__ import annotations

import io
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ...errors import InputError
from ...i18n import tr
from ...progress import Progress
from ...tables.calendar import fiscal_years, parse_span, two_years
from ...tables.dates import parse_date, year_last
from ...tables.files import Source
from ...tables.layout import Layout, field_names, split_columns
from ...tables.names import plain_name
from ...tables.numbers import readings
from ...tables.totals import is_total_label
from ..table import Records
from ..whole_table import read_cells
from .columns import TableFormat, matching

EVERY_COLUMN = "*"
"""As the station column, this says that the columns of counts are named after the stations."""
_TITLE, _RIDERS = "column title", "riders"
_MONTHS = [
    "jan(?:uary?|vier|eiro)?|ene(?:ro)?|gennaio",
    "f[eé][bv](?:ruary?|rero|rier|ereiro|braio)?",
    "m[aä]r(?:ch|z|zo|s|ço)?",
    "a[pbv]r(?:il|ile)?",
    "ma[yi]o?|maggio",
    "jun(?:e|io?|ho)?|juin|giugno",
    "jul(?:y|io?|ho)?|juillet|luglio",
    "aug(?:ust)?|ago(?:sto)?|août",
    "se(?:pt?|t)(?:i?emb(?:er|re|ro))?|settembre",
    "o[cktu]t(?:ober|[ou]bre|ubro)?",
    "nov(?:i?emb(?:er|re|ro))?",
    "d[eéi][cz](?:i?emb(?:er|re|ro))?",
]
_MONTH = re.compile(rf"(?<![^\W\d_])(?:{'|'.join(f'({m})' for m in _MONTHS)})(?![^\W\d_])")
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_NUMBERED = re.compile(r"(\d\d?) ?[月월日일号]?")
_DIGITS = re.compile(r"\d(?:.*\d)?[年月日년월일]?")


def in_rows(records: Records, form: TableFormat, progress: Progress) -> tuple[Records, TableFormat]:
    """The tables with a row for each count, and the form to read them by. Most already are."""
    by_station = form.station.strip() == EVERY_COLUMN
    given = split_columns(",".join([form.station, form.date, form.hour, form.split]))
    named = [name for name in given if name != EVERY_COLUMN]
    records = _without_other_sheets(records, named, progress)
    first = records.layout(records.sources[0], named)
    if not by_station and not _times(first, form, named):
        return records, form
    sources = []
    counts: dict[str, None] = {}
    for source in records.sources:
        if (layout := records.layout(source, named)).width:
            own = replace(records, sources=[source])
            table, names = _melted(own, layout, form, named, progress)
            sources.append(_as_source(table, source, layout.separator))
            counts |= dict.fromkeys(names)

    def by_name(option: str) -> list[str]:
        titles = _titles(first.header)
        return [titles[at[0]] if (at := first.find(c)) else c for c in split_columns(option)]

    station, date = ([_TITLE], by_name(form.date)) if by_station else (by_name(form.station), [])
    date = date if by_station else [*by_name(form.date), _TITLE]
    options = {key: by_name(getattr(form, key)) for key in ("day_type", "hour", "split")}
    options |= {"station": station, "date": date, "counts": list(counts)}
    progress.info(tr("Each column of counts is read as rows, for the time or station in its name."))
    renamed = {key: ",".join(names) for key, names in options.items()}
    return replace(records, sources=sources), replace(form, **renamed)  # type: ignore[arg-type]


def _without_other_sheets(records: Records, named: Sequence[str], progress: Progress) -> Records:
    def is_other(source: Source) -> bool:
        return source.text is not None and not all(map(records.layout(source, named).find, named))

    others = list(filter(is_other, records.sources))
    if len(others) == len(records.sources):
        return records
    for source in others:
        progress.warn(tr("{sheet} lacks the chosen columns, and is left out.", sheet=source.name))
    return replace(records, sources=[s for s in records.sources if s not in others])


def _chosen(layout: Layout, form: TableFormat, named: Sequence[str]) -> list[int]:
    keys = [at for name in (*named, form.day_type) if name for at in layout.find(name)]
    found = (matching(n, layout, keys) or layout.find(n) for n in split_columns(form.counts))
    return sorted({at for own in found for at in own})


def _times(layout: Layout, form: TableFormat, named: Sequence[str]) -> dict[int, tuple[str, str]]:
    """The chosen columns that are named after a time, each with that time and the rest."""
    chosen = _chosen(layout, form, named) if layout.header else []
    # One word alone is no month: "out" is October in Portuguese, and "Mar" Tuesday in Spanish.
    months = {month.lastindex for at in chosen if (month := _month_in(layout.header[at]))}
    found = {at: _time_in(layout.header[at], bool(form.date), len(months) > 1) for at in chosen}
    times = {at: when for at, when in found.items() if when}
    if not (fiscal := fiscal_years(when for when, _ in times.values())):
        # Beside other times, "2018-2019 change" is no count.
        times = {at: t for at, t in times.items() if parse_span(t[0]) or not two_years(t[0])}
    if len(times) < len(chosen) and "*" not in form.counts:
        return {}
    bare = [when for at, (when, rest) in times.items() if not rest or "\n" in layout.header[at]]
    if bare and all(len(when) <= 2 for when in bare):
        # Numbers from 0, or up to 24, are hours.
        numbers = {int(when) for when in bare}
        marked = any(not layout.header[at].partition("\n")[0].isdecimal() for at in times)
        return (
            times if marked or (min(numbers) == 1 and max(numbers) in (12, *range(28, 32))) else {}
        )
    # A year's total is no count beside months.
    shorter = {at: own for at, own in times.items() if not _YEAR.fullmatch(own[0])}
    if shorter and not fiscal and (bare or len({when for when, _ in shorter.values()}) > 1):
        return shorter
    # Chosen by name, entries_2019 and entries_2023 are two counts.
    years = Counter(rest for _, rest in times.values()) if "*" in form.counts else Counter()
    return {at: own for at, own in times.items() if not own[1] or years[own[1]] > 1}


def _month_in(title: str) -> re.Match[str] | None:
    return min(_MONTH.finditer(plain_name(title)), key=lambda m: m[0] == "out", default=None)


def _time_in(
    title: str, has_date: bool = False, has_months: bool = False
) -> tuple[str, str] | None:
    """Beside a date column, a title need only give the month or the day."""
    upper, _, lower = title.partition("\n")
    if lower and (found := _time_in(upper, has_date, has_months)) and not found[1]:
        return found[0], lower
    text = re.sub(r"[ t]00:00(?::00)?$", "", plain_name(title))
    month, year, digits = _month_in(text), _YEAR.search(text), _DIGITS.search(text)
    if has_date and (numbered := _NUMBERED.fullmatch(text)):
        return numbered[1], ""
    if parse_date(text) or year_last(text) or parse_span(text):
        return None if re.fullmatch(r"\d{5}", text) and text > "50000" else (text, "")
    if month and has_months:
        number = str(month.lastindex)
        rest = re.sub(r"[\W\d_]+", " ", text.replace(month[0], " ")).strip()
        if not digits:
            return number, rest
        whole = year[0] if year else f"20{digits[0]}" if len(digits[0]) == 2 else ""
        return (f"{whole}-{number}", rest) if whole else None
    if month and month[0] != "out" and year and digits and len(digits[0]) < 8:
        return None  # Jan 2019 beside Jan 2020 is no year
    if years := two_years(text):
        return years[0], text.replace(years[0], " ").strip(" _-:()")
    if year and digits and (parse_date(digits[0]) or parse_span(digits[0])):
        return digits[0], text.replace(digits[0], " ").strip(" _-:()")
    return None


def _melted(
    records: Records, layout: Layout, form: TableFormat, named: Sequence[str], progress: Progress
) -> tuple[pa.Table, list[str]]:
    """One file in rows, and the names of its counts."""
    header, cells = read_cells(records, named, progress)
    chosen = _chosen(layout, form, named)
    if form.station.strip() == EVERY_COLUMN:
        keys = {at: header[at].partition("\n")[::2] for at in chosen if _has_numbers(cells[at])}
    else:
        keys = _times(layout, form, named)
        if not form.date and any(len(when) <= 2 for when, _ in keys.values()):
            raise InputError(
                tr("The columns name months without their year. Choose the year's column (DATE).")
            )
    if not keys:
        raise InputError(
            tr("{file} has none of the columns of counts (COUNTS).", file=records.sources[0].name)
        )
    whens = list(dict.fromkeys(when for when, _ in keys.values()))
    counts: dict[str, dict[str, pa.Array]] = defaultdict(dict)
    for at, (when, rest) in keys.items():
        if when in (own := counts[_titles([rest or _RIDERS])[0]]):
            raise InputError(tr("Several columns of counts are for “{title}”.", title=header[at]))
        own[when] = cells[at]
    size = len(cells[0])
    rows, blank = np.tile(np.arange(size), len(whens)), pa.nulls(size, pa.string())
    columns = {
        title: cells[at].take(rows)
        for at, title in enumerate(_titles(header))
        if at not in keys
        and (
            any(at in layout.find(name) for name in (*named, form.day_type) if name)
            or not (_time_in(header[at]) or is_total_label(header[at]))
        )
    }
    columns[_TITLE] = pa.array(whens).take(np.repeat(np.arange(len(whens)), size))
    is_counted = pa.repeat(False, len(rows))
    for name, own in counts.items():
        columns[name] = pa.concat_arrays([own.get(when, blank) for when in whens])
        is_counted = pc.or_(is_counted, columns[name].is_valid())
    return pa.table(columns).filter(is_counted), list(counts)


def _titles(header: Sequence[str]) -> list[str]:
    """Distinct, and fit to stand in an option."""
    return field_names([re.sub(r'[,，"*|]', " ", title) for title in header])


def _has_numbers(column: pa.Array) -> bool:
    return any(readings(cell).is_number for cell in column.drop_null()[:50].to_pylist())


def _as_source(table: pa.Table, source: Source, separator: str) -> Source:
    """With the file's own separator, which is evidence of its number format."""
    text = io.BytesIO()
    pyarrow.csv.write_csv(table, text, pyarrow.csv.WriteOptions(delimiter=separator))
    return replace(source, size=text.tell(), text=text.getvalue())
