"""Trip ends: where each lies, how precisely that is known, and which entrance is nearest."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy.spatial import KDTree

from ...arrays import Bools, Floats, Ints
from ...space import geohash
from ...space.datum import Datum, convert
from ...space.entrances import AccessPoints, first_at_same_spot
from ...space.ground import degree_lengths, geocentric
from ...tables.cells import is_blank, lengths, texts, trimmed, words
from ..numbers import decimals
from ..table import Columns

_SHORTEST_GEOHASH = 7
"""Six characters give a cell of 0.011° by 0.005°, as coarse as two decimals."""
_REMEMBERED_CELLS = 1 << 20
_DIGITS = np.array([geohash.ALPHABET.find(chr(byte).lower()) % 32 for byte in range(256)], np.int32)
_PAIRS = np.add.outer(_DIGITS, _DIGITS << 5).ravel()
"""The number that two characters spell, by their two bytes."""
_NO_KEY = 2**64 - 1
_ENTRY = np.dtype(
    [("key", "u8"), ("lonlat", "f8", 2), ("station", "i4")]
    + [(small, "i1") for small in ("smallest_radius", "round_digits")]
    + [(flag, "?") for flag in ("is_empty", "is_coarse")],
    align=True,
)
"""A remembered cell's key and `TripEnds`, in 32 bytes that one read from memory fetches."""


class TripEnds(NamedTuple):
    """The origins, or the destinations, of some trips."""

    lonlat: Floats
    """On WGS 84; NaN where empty or invalid."""
    is_empty: Bools
    is_coarse: Bools
    round_digits: Ints
    """2 where both coordinates are multiples of 0.01°, 1 where of 0.001°, and otherwise 0."""
    station: Ints
    smallest_radius: Ints
    """The place among the radii of the first that reaches the station; past them if none does."""


class Entrances:
    """Finds the nearest way into a station."""

    def __init__(self, points: AccessPoints, stations: Floats) -> None:
        self.station_spot = first_at_same_spot(stations)
        """Rows of the layer at one spot are one station, known by its first row."""
        distinct = np.unique(first_at_same_spot(points.lonlat))
        self._station = np.append(self.station_spot[points.station[distinct]], 0)
        self._tree = KDTree(geocentric(points.lonlat[distinct]), leafsize=8, balanced_tree=False)

    def nearest(self, lonlat: Floats, reach: float) -> tuple[Ints, Floats]:
        """The station, and the metres to its entrance: infinite if none is within reach."""
        metres, entrance = np.full(len(lonlat), np.inf), np.full(len(lonlat), -1)
        known = np.flatnonzero(np.isfinite(lonlat[:, 0]))
        metres[known], entrance[known] = self._tree.query(
            geocentric(lonlat.take(known, axis=0)), distance_upper_bound=reach * (1 + 1e-9)
        )
        return self._station[entrance], metres


class Locator:
    """Turns a column of geohashes, or a pair of longitude and latitude, into `TripEnds`."""

    def __init__(
        self, entrances: Entrances, datum: Datum, radii: Floats, hundredths_are_coarse: bool
    ) -> None:
        self.entrances, self.datum, self.radii = entrances, datum, radii
        self.hundredths_are_coarse = hundredths_are_coarse
        self._cells = _CellMemory(self._decoded)

    def locate(self, columns: Columns) -> TripEnds:
        if len(columns) == 1:
            return self._cells.ends(texts(columns[0]))
        return self._coordinates(columns)

    def _decoded(self, column: pa.Array) -> TripEnds:
        column = trimmed(column)
        lonlat = geohash.decode(column.to_numpy(zero_copy_only=False))
        sizes = lengths(column)
        # A converter that was handed (0, 0) writes s000… or 7zzz…
        is_empty = (sizes == 0) | (np.hypot(*lonlat.T) < 0.01)
        return self._placed(lonlat, is_empty, sizes < _SHORTEST_GEOHASH, np.zeros(len(sizes), int))

    def _coordinates(self, columns: Columns) -> TripEnds:
        lon, lat = map(decimals, columns)
        is_empty = (lon == 0) & (lat == 0)
        invalid = np.flatnonzero(~((np.abs(lon) <= 180) & (np.abs(lat) <= 90)))
        is_empty[invalid] = is_blank(columns[0].take(invalid)) | is_blank(columns[1].take(invalid))
        lonlat = np.column_stack([lon, lat])
        lonlat[invalid] = np.nan
        # Single precision holds 121.47 only to some millionths of a degree.
        slack = 8e-6 if pa.types.is_float32(columns[0].type) else 1e-9
        hundredths, thousandths = (
            _is_multiple(lon, step, slack) & _is_multiple(lat, step, slack)
            for step in (0.01, 0.001)
        )
        is_coarse = hundredths & self.hundredths_are_coarse
        return self._placed(lonlat, is_empty, is_coarse, thousandths.astype(int) + hundredths)

    def _placed(self, written: Floats, is_empty: Bools, is_coarse: Bools, digits: Ints) -> TripEnds:
        written[is_empty] = np.nan
        lonlat = convert(written, self.datum, "wgs84")
        station, metres = self.entrances.nearest(lonlat, self.radii[-1])
        smallest = self.radii.searchsorted(np.where(is_coarse, np.inf, metres))
        return TripEnds(lonlat, is_empty, is_coarse, digits, station, smallest)


class _CellMemory:
    """Millions of trips share some 100,000 geohashes, so each is worked out once.

    A geohash is filed under its last four characters, which for the usual seven do not repeat
    within 150 km. Where they do, the cell is only worked out again. Entries are complete before
    they are filed, and never change, so reading needs no lock.
    """

    def __init__(self, work_out: Callable[[pa.Array], TripEnds]) -> None:
        self._work_out, self._lock = work_out, threading.Lock()
        self._entry_of = np.zeros(32**4, dtype=np.int32)
        self._entries = np.zeros(_REMEMBERED_CELLS, dtype=_ENTRY)
        self._entries["key"][0], self._count = _NO_KEY, 1

    def ends(self, column: pa.Array) -> TripEnds:
        sizes = lengths(column)
        usual = int(np.median(sizes[:101]))
        if usual < 4 or sizes.max() > 8 or self._count > _REMEMBERED_CELLS:
            return self._work_out(column)
        keys = next(words(column))
        digits = _PAIRS.take((keys >> np.uint64(8 * usual - 32)).astype("<u4").view("<u2"))
        slots = digits[0::2] << 10 | digits[1::2]
        found = self._entries.take(self._entry_of.take(slots))
        if len(new := np.flatnonzero(found["key"] != keys)):
            _, first, places = np.unique(keys[new], return_index=True, return_inverse=True)
            examples = new[first]
            entries = np.zeros(len(examples), dtype=_ENTRY)
            entries["key"] = keys[examples]
            for name, values in self._work_out(column.take(examples))._asdict().items():
                entries[name] = values
            np.put(found, new, entries.take(places))
            self._file(entries, slots[examples])
        return TripEnds._make(found[name] for name in TripEnds._fields)

    def _file(self, entries: NDArray[Any], slots: Ints) -> None:
        with self._lock:
            start, self._count = self._count, self._count + len(entries)
            if self._count <= _REMEMBERED_CELLS:
                self._entries[start : self._count] = entries
                self._entry_of[slots] = np.arange(start, self._count)


def manhattan_metres(start: Floats, end: Floats) -> Floats:
    """East–west plus north–south distance, with the ellipsoid's radii at the middle latitude."""
    middle = (start[:, 1] + end[:, 1]) * (np.pi / 360)
    cosine = np.cos(middle.astype(np.float32))  # several times faster, and true to a millimetre
    per_east, per_north = degree_lengths(cosine)
    east, north = np.abs(end[:, 0] - start[:, 0]), np.abs(end[:, 1] - start[:, 1])
    return np.asarray(np.minimum(east, 360 - east) * per_east + north * per_north)


def _is_multiple(degrees: Floats, step: float, slack: float) -> Bools:
    return np.asarray(np.abs(degrees - np.round(degrees / step) * step) < slack)
