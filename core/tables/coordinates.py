"""Positions in a table: two columns of numbers, or one of pairs such as (41.85, -87.74)."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import chain
from typing import Literal, TypeAlias

import numpy as np

from ..arrays import Bools, Floats
from ..errors import InputError
from ..i18n import listing, tr
from ..progress import SILENT, Progress
from .header import cells_in
from .names import plain_name
from .numbers import readings

PairOrder: TypeAlias = Literal["auto", "xy", "yx"]
_Axes: TypeAlias = tuple[list[str], list[str]]
"""The columns that could hold x, and those for y. One column of pairs stands for both."""

_WORD = r"(?<![^\W\d_])(?:{})(?![^\W\d_])"
_LONGITUDE = (
    "longitud[eo]?|longitudine|long|lon|lng|l(?:ä|ae)ngengrad|lengtegraad|pituusaste|boylam|"
    "długość geograficzna|zeměpisná délka|долгота|довгота|kinh độ|bujur|خط الطول"
)
_LATITUDE = (
    "latitud[eo]?|latitudine|lat|breitengrad|breedtegraad|leveysaste|enlem|"
    "szerokość geograficzna|zeměpisná šířka|широта|vĩ độ|lintang|خط العرض"
)
_POINT = r"(?:[ck]oord\w*|wgs.?84|gps|geo|pos\w*|좌표|坐标|座標)"
_OF_A_POINT = rf"^{_POINT}[\W_]*{{0}}$|^{{0}}[\W_]*{_POINT}$"
_AXES = (
    (
        _WORD.format(_LONGITUDE) + "|[经經経]度|경도|ลองจิจูด",
        _WORD.format(_LATITUDE) + "|[纬緯]度|위도|ละติจูด",
    ),
    (r"^(point_)?x$|^easting$|^rechtswert$", r"^(point_)?y$|^northing$|^hochwert$"),
)
_LIKELY_AXES = (
    (_OF_A_POINT.format("x"), _OF_A_POINT.format("y")),
    (_WORD.format("eastings?|rechtswert"), _WORD.format("northings?|hochwert")),
)
"""These are passed over, and not refused, where their numbers do not suit the CRS."""
_LENGTH_AND_WIDTH = _WORD.format("l(?:ä|ae)nge|długość"), _WORD.format("breite|szerokość")
"""These name coordinates only over numbers with the decimals of degrees."""
_DEGREES = re.compile(r"-?\d{1,3}[.,]\d{3,}")
_BOTH = r"^(location|coordinates?|lonlat|lnglat|latlon|latlng|坐标)$|经纬度"
_GEO_POINT = "^geo.?(point|pos)"
"""As open data portals export it, with the latitude first."""
_LONGEST = 200
_NUMBER = r"([-+]?\d+(?:\.\d+)?)"
_PAIR = re.compile(
    rf"""(point|\{{.*coordinates["']?\s*:)?\s*[(\[]?\s*{_NUMBER}\s*[,;\s]\s*{_NUMBER}"""
    r"\s*[)\]]?(?:[^\d]*\})?"
)
"""A bare pair, or a point in WKT or GeoJSON, which put the longitude first."""


def coordinate_columns(
    header: Sequence[str], rows: Sequence[Sequence[str]] = (), *, in_degrees: bool = True
) -> list[str]:
    """The columns that hold positions, going by their names, or else by cells that are points.

    Where a table has several sets, the first whose numbers are of the CRS's kind is taken.
    """

    def named(pattern: str) -> list[str]:
        return [name for name in header if re.search(pattern, plain_name(name))]

    def cells(name: str) -> list[str]:
        return cells_in(rows, header.index(name))

    def has_decimals(name: str) -> bool:
        return any(map(_DEGREES.fullmatch, cells(name)))

    def are_points(name: str) -> bool:
        xy, is_bare = written_pairs([name, *cells(name)[:5]])
        is_ordered = not is_bare.any() or re.search(_GEO_POINT, plain_name(name))
        return bool(len(xy) > 1 and np.isnan(xy[0, 0]) and np.isfinite(xy[1:]).all() and is_ordered)

    def fits(axes: _Axes) -> bool:
        columns = map(header.index, dict.fromkeys(axes[0] + axes[1]))
        sizes = _sizes([cell for column in columns for cell in cells_in(rows[:20], column)])
        return not len(sizes) or bool(np.median(sizes) <= 360) == in_degrees

    length, width = (list(filter(has_decimals, named(pattern))) for pattern in _LENGTH_AND_WIDTH)
    sure = list(filter(all, [*((named(x), named(y)) for x, y in _AXES), (length, width)]))
    sure += [([name], [name]) for name in named(_BOTH)]
    loose = ((named(x), named(y)) for x, y in _LIKELY_AXES)
    likely = (axes for axes in loose if len(axes[0]) == len(axes[1]) == 1)
    points = (([name], [name]) for name in header if name and are_points(name))
    x, y = next(filter(fits, chain(sure, likely, points)), sure[0] if sure else ([], []))
    found = list(dict.fromkeys(x + y))
    if len(x) > 1 or len(y) > 1:
        raise InputError(
            tr(
                "Several columns could be the coordinates: {columns}. Name the two to use, as "
                "lon,lat.",
                columns=listing(found),
            )
        )
    return found


def _sizes(cells: Sequence[str]) -> Floats:
    """Of each cell that is a number, by its smaller reading, or else a pair."""
    alone = np.fmin(*np.abs(np.reshape([readings(cell) for cell in cells], (-1, 2))).T)
    sizes = np.where(np.isnan(alone), np.abs(written_pairs(cells)[0]).max(axis=1), alone)
    return np.asarray(sizes[~np.isnan(sizes)])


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
        is_conventional = all(could_be_latitude) and re.search(_GEO_POINT, plain_name(name))
        if sum(could_be_latitude) != 1 and not is_conventional:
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
