"""A quick look at the first of some record files, for choosing columns."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from ..progress import Progress
from ..stations.matching import StationFinder
from ..tables.cells import categories, trimmed
from ..tables.layout import Layout, split_columns
from ..tables.names import plain_name
from ..tables.privacy import CardForms, commonest, quotable, shown_rows
from ..tables.totals import is_total_label
from .cards.taps import card_forms
from .table import Columns, Records

_MOST_VALUES = 30
_TAP_BATCHES = 25
_MOST_NAMES = 50_000


@dataclass(frozen=True)
class Preview:
    records: Records
    layout: Layout

    @property
    def file(self) -> str:
        return self.records.sources[0].name

    @property
    def rows(self) -> Sequence[Sequence[str]]:
        rows = [row for row in self.layout.first_rows if any(row)]
        return shown_rows(rows) if self.records.private else rows

    @property
    def titles(self) -> list[str]:
        names = self.layout.shown_header or [""] * self.layout.width
        return [f"{number}  {name}".strip() for number, name in enumerate(names, start=1)]

    @property
    def options(self) -> list[str]:
        return self.layout.options

    def values(self, column: str) -> list[str]:
        """The commonest values in the column's first megabytes."""

        def count(columns: Columns) -> Counter[str]:
            return Counter(filter(None, trimmed(columns[0]).to_pylist()))

        with closing(self.records.scan([column], count, Counter())) as batches:
            found = next(batches, Counter())
        found = quotable(found) if self.records.private else found
        return [value for value, _ in commonest(found)[:_MOST_VALUES]]


def preview(location: str, encoding: str, *, private: bool = False) -> Preview:
    """Of a `private` file, a cell that might be a card number is given only as its shape."""
    records = replace(Records.at(location, encoding=encoding, first_only=True), private=private)
    return Preview(records, records.layout(records.sources[0]))


def station_names(
    location: str,
    encoding: str,
    column: str,
    stations: StationFinder,
    buses: tuple[str, str, str] | None,
    progress: Progress,
) -> Counter[str]:
    """The rows of each name in a column.

    For taps, `buses` are the column and the values that mark a bus boarding, and the card column.
    Only their first batches are read, and no name is given that might be a card number.
    """
    records = replace(Records.at(location, encoding=encoding), private=buses is not None)
    skipped = set(map(plain_name, split_columns(buses[1]))) if buses else set()

    cards = CardForms()

    def count(columns: Columns) -> Counter[str]:
        names, rows = categories(trimmed(columns[0]))
        if buses:
            cards.update(card_forms(trimmed(columns[2])))
            kinds, kind = categories(columns[1])
            rows = rows[np.array([plain_name(k) not in skipped for k in kinds.to_pylist()])[kind]]
        return +Counter(dict(zip(names.to_pylist(), np.bincount(rows).tolist(), strict=False)))

    found: Counter[str] = Counter()
    columns = [column, buses[0], buses[2]] if buses else [column]
    with closing(records.scan(columns, count, Counter(), progress=progress)) as batches:
        for batch in islice(batches, _TAP_BATCHES if buses else None):
            found.update(batch)
            if len(found) > _MOST_NAMES:
                break
    found = Counter({n: rows for n, rows in found.items() if n and not is_total_label(n)})
    if not buses:
        return found
    matched = Counter({name: rows for name, rows in found.items() if stations.find(name) >= 0})
    return quotable(found, cards) | matched
