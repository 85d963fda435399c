"""Positions in a table: two columns of numbers, or one of pairs such as (41.85, -87.74)."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np

from ..arrays import Bools, Floats
from ..errors import InputError
from ..i18n import listing, tr
from ..progress import SILENT, Progress
from .names import plain_name

PairOrder: TypeAlias = Literal["auto", "xy", "yx"]

_WORD = r"(?<![^\W\d_])(?:{})(?![^\W\d_])"
_LONGITUDE = (
    "longitud[eo]?|longitudine|long|lon|lng|l(?:ä|ae)ngengrad|lengtegraad|pituusaste|boylam|"
    "długość geograficzna|zeměpisná délka|долгота|довгота|kinh độ|bujur|خط الطول"
)
_LATITUDE = (
    "latitud[eo]?|latitudine|lat|breitengrad|breedtegraad|leveysaste|enlem|"
    "szerokość geograficzna|zeměpisná šířka|широта|vĩ độ|lintang|خط العرض"
)
_AXES = (
    (
        _WORD.format(_LONGITUDE) + "|[经經経]度|경도|ลองจิจูด",
        _WORD.format(_LATITUDE) + "|[纬緯]度|위도|ละติจูด",
    ),
    (r"^(point_)?x$|^easting$|^rechtswert$", r"^(point_)?y$|^northing$|^hochwert$"),
)
_LENGTH_AND_WIDTH = _WORD.format("l(?:ä|ae)nge|długość"), _WORD.format("breite|szerokość")
"""These name coordinates only over numbers with the decimals of degrees."""
_DEGREES = re.compile(r"-?\d{1,3}[.,]\d{3,}")
_BOTH = r"^(location|coordinates?|lonlat|lnglat|latlon|latlng|坐标)$|经纬度"
_LONGEST = 200
_NUMBER = r"([-+]?\d+(?:\.\d+)?)"
_PAIR = re.compile(
    rf"""(point|\{{.*coordinates["']?\s*:)?\s*[(\[]?\s*{_NUMBER}\s*[,;\s]\s*{_NUMBER}"""
    r"\s*[)\]]?(?:[^\d]*\})?"
)
"""A bare pair, or a point in WKT or GeoJSON, which put the longitude first."""


def coordinate_columns(header: Sequence[str], rows: Sequence[Sequence[str]] = ()) -> list[str]:
    """The columns that hold positions, going by their names; none if no names fit."""

    def named(pattern: str) -> list[str]:
        return [name for name in header if re.search(pattern, plain_name(name))]

    def in_degrees(name: str) -> bool:
        column = header.index(name)
        return any(_DEGREES.fullmatch(row[column]) for row in rows if column < len(row))

    axes = [list(map(named, patterns)) for patterns in _AXES]
    axes.append([list(filter(in_degrees, named(pattern))) for pattern in _LENGTH_AND_WIDTH])
    for x, y in axes:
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


def known_positions(xy: Floats, columns: Sequence[str], progress: Progress = SILENT) -> Floats:
    """(n, 2) x and y. A row is NaN if it lacks either, or has the (0, 0) of a failed geocoder."""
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


def written_pairs(texts: Sequence[str | None]) -> tuple[Floats, Bools]:
    """Each cell's two numbers, or NaN; and which are bare pairs, whose order is open."""
    found = [_PAIR.fullmatch(plain_name(text)[:_LONGEST]) for text in texts]
    pairs = [match.group(2, 3) if match else ("nan", "nan") for match in found]
    is_bare = np.array([bool(match and not match[1]) for match in found], dtype=bool)
    return np.array(pairs, dtype=float).reshape(-1, 2), is_bare


def read_pairs(name: str, texts: Sequence[str | None], order: PairOrder = "auto") -> Floats:
    xy, is_bare = written_pairs(texts)
    known = xy[np.isfinite(xy).all(axis=1) & xy.any(axis=1)]
    if order == "auto" and len(known) and is_bare.any():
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
