"""Which rows are the same point, stretch of line or polygon, listed again."""

from __future__ import annotations

import numpy as np
import shapely

from ..arrays import Bools, Floats, Geometries, Ints, Texts, runs
from .segments import Segments

CENTIMETRE = 1e-7
"""In degrees."""
_FEWEST_SPOTS, _MOST_COPIES = 3, 3
_ALIKE = 1e-3
"""Of a polygon's width: how far its copy may stray, as after rounding or another projection."""
_ODD = np.int64(0x5851F42D4C957F2D)


def joined(first: Ints, *others: Ints) -> Ints:
    """A 64-bit key that is equal where all of these are."""
    for other in others:
        first = first * _ODD
        first = (first ^ first >> 29) * _ODD + other
    return first


def spot_keys(xy: Floats, precision: float = CENTIMETRE) -> Ints:
    return joined(*np.rint(xy / precision).astype(np.int64).T)


def segment_keys(segments: Segments, precision: float = CENTIMETRE) -> tuple[Ints, Ints]:
    """A key that is the same in either direction; and the direction, as 1, −1, or 0 for none."""
    start, end = spot_keys(segments.start, precision), spot_keys(segments.end, precision)
    direction = (start < end).astype(np.int64) - (start > end)
    return joined(np.minimum(start, end), np.maximum(start, end)), direction


def number_keys(numbers: Floats) -> Ints:
    return np.asarray(numbers + 0.0).view(np.int64)


def numbered(keys: Ints) -> tuple[Ints, Ints]:
    """A row for each distinct key, and each row's number among those."""
    order = np.argsort(keys)
    ordered = keys[order]
    is_new = np.append(True, ordered[1:] != ordered[:-1])[: len(keys)]
    numbers = np.empty(len(keys), np.int64)
    numbers[order] = np.cumsum(is_new) - 1
    return order[is_new], numbers


def shared(keys: Ints) -> Ints:
    """The rows whose key another row has too. Most layers have none, and cost only a sort."""
    ordered = np.sort(keys)
    twice = ordered[1:][ordered[1:] == ordered[:-1]]
    if not len(twice):
        return np.empty(0, np.int64)
    return np.flatnonzero(twice[twice.searchsorted(keys).clip(max=len(twice) - 1)] == keys)


def repeats(keys: Ints, rank: Ints | None = None) -> Bools:
    """All rows but one of each key. The one of lowest `rank` stays, whatever the rows' order."""
    rows = shared(keys)
    rows = rows[np.lexsort((rows if rank is None else rank[rows], keys[rows]))]
    again = np.zeros(len(keys), bool)
    again[rows[1:][keys[rows[1:]] == keys[rows[:-1]]]] = True
    return again


def repeated_points(keys: Ints, names: Texts | None) -> Bools:
    """Shops in a mall share a spot and a kind, so it takes more to show that two points are one.

    They have the same name or id, or else the whole layer is there two or three times.
    """
    rows, again = shared(keys), np.zeros(len(keys), bool)
    if names is not None:
        named = np.array([row for row in rows.tolist() if names[row]], np.int64)
        numbers: dict[object, int] = {}
        own = np.array([numbers.setdefault(name, len(numbers)) for name in names[named]], np.int64)
        keys = keys.copy()
        keys[named] = joined(keys[named], own)
        again[named] = repeats(keys[named])
    if len(rows) == len(keys):
        order = np.argsort(keys, kind="stable")
        counts = np.unique(keys, return_counts=True)[1]
        times = np.gcd.reduce(counts)
        # Points that were all placed at their station or postcode also come in round numbers.
        if len(counts) >= _FEWEST_SPOTS and times <= _MOST_COPIES and np.median(counts) == times:
            again[order] |= runs(counts)[1] % times > 0
    return again


def repeated_polygons(polygons: Geometries, keys: Ints) -> Bools:
    """All but one of those that have one key and one outline, in metres, whatever its vertices."""
    sizes, centres = np.sqrt(shapely.area(polygons)), shapely.centroid(polygons)
    marks = np.column_stack([shapely.get_coordinates(centres), shapely.bounds(polygons), sizes])
    # Along a slant, no two cells of a grid tie and come between a polygon and its copy.
    order = np.lexsort((sizes, marks[:, 0] + marks[:, 1] * 0.618034, keys))
    is_alike = np.abs(np.diff(marks[order], axis=0)).max(axis=1) <= _ALIKE * sizes[order[1:]]
    rows = np.flatnonzero(is_alike & (np.diff(keys[order]) == 0))
    first, second = order[rows], order[rows + 1]
    differ = shapely.area(shapely.symmetric_difference(polygons[first], polygons[second]))
    again = np.zeros(len(polygons), bool)
    again[second[differ <= 4 * _ALIKE * sizes[second] ** 2]] = True
    return again
