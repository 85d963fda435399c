"""How a table is laid out: its separator, its header if it has one, and where its rows start."""

from __future__ import annotations

import codecs
import csv
import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, product

from ..errors import InputError
from ..i18n import listing, tr
from .header import likeliest_start, padded, titles_above
from .names import plain_name
from .privacy import shape, shown_header

HEAD_BYTES = 1 << 16
_SEPARATORS = ",\t;|\x01"
_TOP_ROWS = 50
_DECIMAL_COMMA = re.compile(r"[-+−]?\d[\d.]*,\d+")
_TRIP_COLUMN = re.compile(
    r"(?:trip|ride|rental)?(?:(?P<start>start(?:ed)?|from|origin|begin)|"
    r"(?P<end>end(?:ed)?|stop|to|dest(?:ination)?))(?:station|dock|location|point)?"
    r"(?:(?P<lon>lng|lon|long|longitude)|(?P<lat>lat|latitude)|(?P<time>at|time|datetime|date)|"
    r"(?P<id>id|number|code))"
)


@dataclass(frozen=True)
class Layout:
    width: int
    header: Sequence[str] = ()
    """Empty where the table has none."""
    separator: str = ","
    lines_above: int = 0
    """Titles, notes and the header."""
    bytes_above: int = 0
    first_rows: Sequence[Sequence[str]] = ()
    private: bool = False
    """Whether the table holds card numbers, and so may its supposed header."""

    @property
    def shown_header(self) -> Sequence[str]:
        header = shown_header(self.header, self.first_rows) if self.private else self.header
        return [title.replace("\n", " ") for title in header]

    @property
    def options(self) -> list[str]:
        """How to ask for each column: by name, or by number where the name would not do."""
        counts, taken = Counter(self.shown_header), set(map(column_key, self.header))
        options = []
        for number, name in enumerate(self.shown_header or [""] * self.width, start=1):
            option = str(number)
            while option in taken:
                option = "0" + option
            is_plain = name and counts[name] == 1 and not set(name) & set(',，"')
            options.append(name if is_plain else option)
        return options

    def find(self, column: str) -> list[int]:
        """The places of the columns that go by a name, or by a number from 1.

        ``old|new`` gives several names. Operators' usual renamings need none.
        """
        keys: list[Callable[[str], str]] = [str.strip, column_key, _last_line_key]
        for key, name in product(keys, (column, *column.split("|"))):
            if found := [n for n, own in enumerate(self._keys(key)) if own == key(name)]:
                return found
        if column.isdecimal() and len(column) < 20 and 1 <= int(column) <= self.width:
            return [int(column) - 1]
        meaning = _meaning(column)
        return [n for n, own in enumerate(self._keys(_meaning)) if meaning and own == meaning]

    def _keys(self, key: Callable[[str], object]) -> Sequence[object]:
        return _keys(tuple(self.header), key)

    def position(self, column: str, file: str) -> int:
        """The one place that `find` gives."""
        found = self.find(column)
        if len(found) == 1:
            return found[0]
        if found:
            raise InputError(
                tr(
                    "{file} has several columns named “{column}”. Give its number instead: "
                    "{numbers}.",
                    file=file,
                    column=column,
                    numbers=listing(index + 1 for index in found),
                )
            )
        if self.width == 1 and self.private:
            raise InputError(
                tr(
                    "{file} has no columns that commas, semicolons, tabs or bars separate. Save "
                    "it as CSV.",
                    file=file,
                )
            )
        if self.header:
            raise InputError(
                tr(
                    "{file} has no column “{column}”. Its columns are: {columns}.",
                    file=file,
                    column=column,
                    columns=listing(self.shown_header, 60),
                )
            )
        cells = self.first_rows[0] if self.first_rows else ()
        raise InputError(
            tr(
                "{file} has no column “{column}”. It has no header, so give a number from 1 to "
                "{width}. With 9 for a digit and x for a letter, its columns look like: {shapes}.",
                file=file,
                column=column,
                width=self.width,
                shapes=listing((f"{n} = {shape(cell)}" for n, cell in enumerate(cells, 1)), 60),
            )
        )


def find_layout(head: bytes, named: Sequence[str] = (), *, ragged: bool = False) -> Layout:
    """The layout of delimited text, from its first bytes in UTF-8.

    The header is the first row that has all the columns that the user `named`, or else the
    likeliest. The table is as wide as most of its rows, or as its header if rows may be `ragged`.
    """
    mark = len(codecs.BOM_UTF8) if head.startswith(codecs.BOM_UTF8) else 0
    raw_lines = head[mark:].splitlines(keepends=True)
    if len(head) >= HEAD_BYTES and not head.endswith(b"\n"):
        raw_lines = raw_lines[:-1]
    lines = [line.decode().replace("\0", "") for line in raw_lines[: 4 * _TOP_ROWS]]
    text = "".join(lines)
    readings = {mark: _read(lines, mark) for mark in _SEPARATORS if mark in text + ","}
    separator = ","
    if len(readings) > 1:
        separator = max(readings, key=lambda candidate: _plausibility(readings[candidate][0]))
    rows, line_ends = readings[separator]
    _, width = _regularity(rows)

    wanted = {column_key(name) for name in named if not name.isdecimal()}
    top = range(1, min(len(rows), _TOP_ROWS) + 1) if wanted else ()
    headers = chain(((n, rows[n - 1]) for n in top), ((n, titles_above(rows, n)[0]) for n in top))
    found = next((n for n, titles in headers if wanted <= set(map(column_key, titles))), None)
    start, has_header = likeliest_start(rows) if found is None else (found, True)
    header, start = titles_above(rows, start) if has_header else ([], start)
    lines_above = line_ends[start - 1] if start else 0
    # R writes the rows' numbers in a column for which its header has no cell.
    if len(header) == width - 1 > 0 and "".join(lines[lines_above:]).startswith('"1"'):
        header = ["", *header]
    if ragged:
        width = max([width, *(number for number, name in enumerate(header, start=1) if name)])
    header = header and padded(header, width)
    skipped = mark + sum(map(len, raw_lines[:lines_above]))
    return Layout(width, header, separator, lines_above, skipped, rows[start:])


def split_columns(text: str) -> list[str]:
    """The columns in an option such as ``date,time``. Quote a name that holds a comma."""
    line = " ".join(text[:HEAD_BYTES].replace("，", ",").replace("\0", "").split())
    names = next(csv.reader([line], skipinitialspace=True))
    return [name.strip() for name in names if name.strip()]


def field_names(header: Sequence[str]) -> list[str]:
    """Distinct in any letter case, and not the names that a GeoPackage keeps for itself."""
    names: dict[str, str] = {}
    for number, title in enumerate(header, start=1):
        name = " ".join(title.split()) or f"column_{number}"
        while name.casefold() in {"fid", "geom"} or name.casefold() in names:
            name = f"{name}_{number}"
        names[name.casefold()] = name
    return list(names.values())


def _read(lines: Sequence[str], separator: str) -> tuple[list[list[str]], list[int]]:
    """Rows, and the number of the line on which each ends."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows = []
    with suppress(csv.Error):  # a cell past the module's limit, which pyarrow reads
        for row in reader:
            rows.append(([cell.strip() for cell in row], reader.line_num))
    return [row for row, _ in rows], [end for _, end in rows]


def _plausibility(rows: Sequence[Sequence[str]]) -> tuple[int, int]:
    """The rows that agree with a header; then the separators, and cells such as 31,5, whose
    commas this separator explains as well."""
    separators, width = _regularity(rows)
    regular = [row for row in rows if len(row) == width > 1]
    start, has_header = likeliest_start(rows) if regular else (0, False)
    is_headed = has_header and len(rows[start - 1]) == width
    agreeing = len(regular) * (is_headed and 2 * len(regular) > sum(map(any, rows)))
    commas = sum(1 for row in regular for cell in row if _DECIMAL_COMMA.fullmatch(cell))
    return agreeing, separators + commas


def _regularity(rows: Sequence[Sequence[str]]) -> tuple[int, int]:
    """How many separators lie in rows of the prevailing width, and that width."""
    widths = Counter(len(row) for row in rows if any(row))
    return max((((width - 1) * count, width) for width, count in widths.items()), default=(0, 0))


@lru_cache(maxsize=16)
def _keys(header: tuple[str, ...], key: Callable[[str], object]) -> list[object]:
    return list(map(key, header))


def _meaning(name: str) -> tuple[str, str] | None:
    """Which end of a trip a column is about, and what it says of it."""
    if match := _TRIP_COLUMN.fullmatch(column_key(name)):
        end, fact = (key for key, text in match.groupdict().items() if text)
        return end, fact
    return None


def column_key(name: str) -> str:
    return re.sub(r"[\s_-]", "", plain_name(name))


def _last_line_key(title: str) -> str:
    """A title of two rows also goes by its lower one."""
    return column_key(title.rpartition("\n")[2])
