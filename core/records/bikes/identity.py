"""Which rows are the same trip, so that files may overlap.

Rows with one id, start and ends are one trip. Without an id, equal rows of one file are riders
who set off together, and count apart; a trip counts as often as the file that has it most often.
"""

from __future__ import annotations

import re

import numpy as np
import pyarrow as pa

from ...arrays import Bools, Ints
from ...tables.cells import lengths, trimmed
from ...tables.layout import Layout, column_key
from ..piles import Hashes, Rows, mix, text_hashes
from ..table import Records

IDENTIFIED = -1
"""In place of the number of a row's file."""

_ID_COLUMNS = (
    re.compile(r"(ride|trip|rental|order|hire|journey)(id|no|number)?|number|订单(编?号|id)"),
    re.compile(r"(id)?(bike|bicycle|vehicle|scooter)(id|no|number)?|(车辆|单车)(编?号|id)"),
)
"""No bike starts twice at once, so its number serves too."""


def id_column(records: Records, named: list[str]) -> str | None:
    """How to ask for a column that tells trips apart, if every file has one."""
    layouts = [records.layout(source, named) for source in records.sources]
    for pattern in _ID_COLUMNS:
        names = [_id_in(layout, pattern) for layout in layouts if layout.width]
        if names and all(names):
            option = "|".join(dict.fromkeys(names))
            if all(len(layout.find(option)) == 1 for layout in layouts if layout.width):
                return option
    return None


def identify(
    seconds: Ints, start: Rows, end: Rows, ids: pa.Array | None, file: int
) -> tuple[Hashes, Ints | int]:
    """Each trip's key, and its file or `IDENTIFIED`."""
    # An end's first eight bytes are its position.
    first, second = (side.view(np.uint64)[:: side.itemsize // 8] for side in (start, end))
    keys = mix(mix(first + seconds.view(np.uint64)) ^ second)
    if ids is None:
        return keys, file
    ids = trimmed(ids)
    return keys ^ text_hashes(ids), np.where(lengths(ids) > 0, IDENTIFIED, file)


def repeats(keys: Hashes, files: Ints) -> Bools:
    """All rows but those that stand for a trip."""
    found = np.zeros(len(keys), dtype=bool)
    in_order = np.sort(keys)
    if not (in_order[1:] == in_order[:-1]).any():
        return found
    order = np.lexsort((files, keys))
    keys, files, places = keys[order], files[order], np.arange(len(keys))
    is_first = np.append(True, (keys[1:] != keys[:-1]) | (files[1:] != files[:-1]))
    turn = (places - np.maximum.accumulate(places * is_first)) * (files != IDENTIFIED)
    _, kept = np.unique(mix(keys) + turn.astype(np.uint64), return_index=True)
    found[:] = True
    found[order[kept]] = False
    return found


def _id_in(layout: Layout, pattern: re.Pattern[str]) -> str:
    """A column that merely bears such a name, and hardly varies, tells nothing apart."""
    for place, name in enumerate(layout.header):
        if pattern.fullmatch(column_key(name)):
            cells = [row[place] for row in layout.first_rows if len(row) > place and row[place]]
            if cells and len(set(cells)) >= min(len(cells), max(2, len(cells) / 3)):
                return name
    return ""
