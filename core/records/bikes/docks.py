"""The positions of docks, for trip files that name a trip's ends by id."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Floats
from ...errors import InputError
from ...i18n import tr
from ...progress import Progress
from ...tables.coordinates import coordinate_columns
from ...tables.files import Source
from ...tables.names import plain_name
from ..table import Records
from ..whole_table import read_table

_DOCK_FILE = re.compile(r".*(dock|station|estaci|stasjon|站点).*\.(csv|tsv|txt)", re.IGNORECASE)
_SAME_DOCK = 0.003
"""Degrees within which rows of one id are one dock, as after a move across the street."""


@dataclass(frozen=True)
class DockTable:
    name: str
    fields: Mapping[str, Iterable[object]]
    """Any of them may hold the ids or names that the trips use."""
    lonlat: Floats
    """In the trips' datum."""


class Docks:
    """Docks by the field of their table that most of some `examples` from the trips match."""

    def __init__(self, table: DockTable, examples: Iterable[str]) -> None:
        wanted = set(map(_key, examples)) - {""}
        keys = {name: list(map(_key, values)) for name, values in table.fields.items()}
        # A row's number, which a GeoPackage adds, would match small ids by accident.
        ranks = {
            name: (len(wanted & {*own}), name.casefold() != "fid") for name, own in keys.items()
        }
        self.field = max(ranks, key=lambda name: (ranks[name][1] and ranks[name][0], ranks[name]))
        self.share_matched = ranks[self.field][0] / max(len(wanted), 1)
        self._spots: dict[str, Floats] = {}
        for key, spot in zip(keys[self.field], table.lonlat, strict=True):
            if key and np.isfinite(spot).all():
                first = self._spots.setdefault(key, spot)
                if np.abs(first - spot).max() > _SAME_DOCK:
                    self._spots[key] = np.full(2, np.nan)

    def positions(self, ids: Sequence[str]) -> Floats:
        """NaN for a dock that the table lacks, or has at two distant places."""
        return np.array([self._spots.get(_key(i), (np.nan, np.nan)) for i in ids]).reshape(-1, 2)


def trips_and_docks(
    records: Records, ends: Sequence[str], given: DockTable | None, progress: Progress
) -> tuple[Records, Docks | None]:
    """The files of trips, and the docks that the columns `ends` name, if they name any.

    Without a `given` table, one is looked for among the files, and beside the first.
    """
    listed = [source for source in records.sources if _lists_docks(records, source, ends)]
    if len(listed) < len(records.sources):
        records = replace(records, sources=[s for s in records.sources if s not in listed])
    first = records.sources[0]
    layout = records.layout(first, ends)
    places = [layout.position(column, first.name) for column in ends] if layout.width else []
    examples = [row[n] for row in layout.first_rows if len(row) == layout.width for n in places]
    if given is None:
        candidates = listed or [s for s in _beside(first) if _lists_docks(records, s, ends)]
        tables = [table for source in candidates for table in _read(records, source)]
    else:
        tables = [given] if given.fields else []
    found = [(Docks(table, examples), table) for table in tables]
    docks, table = max(found, key=lambda pair: pair[0].share_matched, default=(None, None))
    if docks is None or table is None or docks.share_matched < (1e-9 if given else 0.5):
        if given is not None:
            raise InputError(
                tr(
                    "No field of “{table}” holds the ids in the origin and destination columns.",
                    table=given.name,
                )
            )
        return records, None
    progress.info(
        tr(
            "The docks come from “{table}”, by its field {field}.",
            table=table.name,
            field=docks.field,
        )
    )
    return records, docks


def _beside(source: Source) -> list[Source]:
    with suppress(OSError):
        paths = sorted(p for p in source.path.parent.iterdir() if _DOCK_FILE.fullmatch(p.name))
        return [Source(path, path.stat().st_size) for path in paths if path.is_file()]
    return []


def _lists_docks(records: Records, source: Source, ends: Sequence[str]) -> bool:
    with suppress(InputError):
        layout = records.layout(source, ends)
        lacks_ends = not all(map(layout.find, ends))
        return lacks_ends and len(coordinate_columns(layout.header, layout.first_rows)) == 2
    return False


def _read(records: Records, source: Source) -> list[DockTable]:
    with suppress(InputError):
        table = read_table(replace(records, sources=[source]))
        if table.xy is not None:
            return [DockTable(source.name, {c.name: c.values for c in table.columns}, table.xy)]
    return []


def _key(value: object) -> str:
    text = "" if value is None else plain_name(str(value))
    return code[1] if (code := re.fullmatch(r"0*(\d+)(\.0*)?", text)) else text
