"""A quick look at the first of some record files, for choosing columns."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace

from ..tables.cells import trimmed
from ..tables.layout import Layout
from ..tables.privacy import commonest, quotable, shown_rows
from .table import Columns, Records

_MOST_VALUES = 30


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
