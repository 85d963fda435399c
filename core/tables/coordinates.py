"""Positions in a table: two columns of numbers, or one of pairs such as (41.85, -87.74)."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Literal, TypeAlias

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..i18n import listing, tr
from ..progress import SILENT, Progress
from .names import plain_name
from .numbers import parse_numbers

PairOrder: TypeAlias = Literal["auto", "xy", "yx"]

_AXES = (
    (r"(?<![a-z])(longitude|long|lon|lng)(?![a-z])|经度", r"(?<![a-z])lat(itude)?(?![a-z])|纬度"),
    (r"^(point_)?x$|^easting$", r"^(point_)?y$|^northing$"),
)
_BOTH = r"^(location|coordinates?|lonlat|lnglat|latlon|latlng|坐标)$|经纬度"
_NUMBER = r"([-+]?\d+(?:\.\d+)?)"
_PAIR = re.compile(rf"(point)?\s*[(\[]?\s*{_NUMBER}\s*[,;\s]\s*{_NUMBER}\s*[)\]]?")


def coordinate_columns(header: Sequence[str]) -> list[str]:
    """The columns that hold positions, going by their names; none if no names fit."""

    def named(pattern: str) -> list[str]:
        return [name for name in header if re.search(pattern, plain_name(name))]

    for x, y in ((named(x), named(y)) for x, y in _AXES):
        if x and y:
            found = list(dict.fromkeys(x + y))
            if len(x) > 1 or len(y) > 1:
                raise InputError(
                    tr(
                        "Several columns could be the coordinates: {columns}. Name the two to "
                        "use, as lon,lat.",
                        columns=listing(found),
                    )
                )
            return found
    return named(_BOTH)[:1]


def read_coordinates(
    columns: Mapping[str, Sequence[str | None]],
    order: PairOrder = "auto",
    progress: Progress = SILENT,
) -> Floats:
    """(n, 2) x and y. A row is NaN if it lacks either, or has the (0, 0) of a failed geocoder."""
    if len(columns) > 2:
        raise InputError(tr("Give two columns of coordinates as lon,lat, or one that holds both."))
    if len(columns) == 2:
        xy = np.column_stack([parse_numbers(v, name, progress) for name, v in columns.items()])
    else:
        xy = _pairs(*next(iter(columns.items())), order)
    lost = np.isnan(xy).any(axis=1) | (xy == 0).all(axis=1)
    if lost.all():
        raise InputError(tr("No row has a position in {columns}.", columns=listing(columns)))
    progress.info(tr("The positions come from {columns}.", columns=listing(columns)))
    if lost.any():
        progress.warn(
            tr(
                "{count} rows have no position, and get no point. Counted from the first row of "
                "data, they are {rows}.",
                count=lost.sum(),
                rows=listing(np.flatnonzero(lost) + 1),
            )
        )
    return np.where(lost[:, None], np.nan, xy)


def _pairs(name: str, texts: Sequence[str | None], order: PairOrder) -> Floats:
    found = [_PAIR.fullmatch(plain_name(text)) for text in texts]
    pairs = [match.group(2, 3) if match else ("nan", "nan") for match in found]
    xy = np.array(pairs, dtype=float).reshape(-1, 2)
    known = xy[np.isfinite(xy).all(axis=1) & xy.any(axis=1)]
    if order == "auto" and len(known) and not all(match[1] for match in found if match):
        # No city lies further south or north, which settles China's and most of America's.
        could_be_latitude = [-60 < value < 72 for value in np.median(known, axis=0)]
        if sum(could_be_latitude) != 1:
            raise InputError(
                tr(
                    "In “{column}”, either number of {x:g}, {y:g} could be the latitude. Choose "
                    "the order of a pair (ORDER).",
                    column=name,
                    x=known[0, 0],
                    y=known[0, 1],
                )
            )
        order = "yx" if could_be_latitude[0] else "xy"
    return xy[:, ::-1] if order == "yx" else xy
