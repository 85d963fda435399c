"""Trip ends: where each lies, how precisely that is known, and which entrance is nearest."""

from __future__ import annotations

import threading
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from scipy.spatial import KDTree

from ...arrays import Bools, Floats, Ints
from ...space import geohash
from ...space.datum import Datum, convert
from ...space.entrances import AccessPoints, first_at_same_spot
from ...space.ground import degree_lengths, geocentric
from ...tables.cells import characters, is_blank, lengths, texts, trimmed, words
from ...tables.coordinates import written_pairs
from ...tables.numbers import NumberFormat
from ..numbers import decimals
from ..piles import Rows, mix, text_hashes
from ..table import Columns
from .docks import Docks

SERVED_WITHIN = 1000.0
"""Metres. A station that no trip comes so near lies outside the service area."""

_SHORTEST_GEOHASH = 7
"""Six characters give a cell of 0.011° by 0.005°, as coarse as two decimals."""
_MOST_KNOWN = 1 << 20

END = np.dtype(
    [
        ("east", "f4"),  # degrees from the middle of the stations; NaN where empty or invalid
        ("north", "f4"),
        ("station", "i4"),
        ("reach", "i1"),  # the first of the radii that reaches the station; past them if none
        ("round_digits", "i1"),  # 2 on multiples of 0.01°, 1 on those of 0.001°, otherwise 0
        ("is_empty", "?"),
        ("is_coarse", "?"),
    ]
)
"""The origin or the destination of a trip. In a city, it is true to a few millimetres."""


class Entrances:
    """Finds the nearest way into a station."""

    def __init__(self, points: AccessPoints, stations: Floats) -> None:
        self.station_spot = first_at_same_spot(stations)
        """Rows of the layer at one spot are one station, known by its first row."""
        distinct = np.unique(first_at_same_spot(points.lonlat))
        self.lonlat = points.lonlat[distinct]
        self.middle: Floats = self.lonlat[self.lonlat[:, 0].argsort()[len(distinct) // 2]]
        self.station = np.append(self.station_spot[points.station[distinct]], 0)
        self._tree = KDTree(geocentric(self.lonlat), leafsize=8, balanced_tree=False)

    def nearest(self, lonlat: Floats, reach: float) -> tuple[Ints, Floats]:
        """The station, and the metres to its entrance: infinite if none is within reach."""
        metres, entrance = np.full(len(lonlat), np.inf), np.full(len(lonlat), -1)
        known = np.flatnonzero(np.isfinite(lonlat[:, 0]))
        metres[known], entrance[known] = self._tree.query(
            geocentric(lonlat.take(known, axis=0)), distance_upper_bound=reach * (1 + 1e-9)
        )
        return self.station[entrance], metres


class Locator:
    """Turns a column of geohashes, points or docks, or a pair of longitude and latitude, into
    `END`s. Safe on several threads."""

    def __init__(
        self,
        entrances: Entrances,
        datum: Datum,
        radii: Floats,
        *,
        hundredths_are_coarse: bool = True,
        docks: Docks | None = None,
        number_format: NumberFormat = "auto",
    ) -> None:
        self._entrances, self._datum, self._radii, self._docks = entrances, datum, radii, docks
        self._hundredths_are_coarse, self._number_format = hundredths_are_coarse, number_format
        self._lock = threading.Lock()
        self._known = pd.Index(np.zeros(0, np.uint64)), np.zeros(1, dtype=END)
        self._visited = [np.zeros(0, np.int64)]

    def both(self, origin: Columns, destination: Columns) -> list[Rows]:
        """Cells and docks are looked up together, as the two ends share most of theirs."""
        if len(origin) == len(destination) == 1:
            joined = pa.concat_arrays([texts(origin[0]), texts(destination[0])])
            return np.split(self._looked_up(joined), 2)
        return [self.locate(origin), self.locate(destination)]

    def locate(self, columns: Columns) -> Rows:
        if len(columns) == 1:
            return self._looked_up(texts(columns[0]))
        lon, lat = (decimals(column, self._number_format) for column in columns)
        invalid = np.flatnonzero(np.isnan(lon + lat))
        is_blank_end = np.zeros(len(lon), dtype=bool)
        is_blank_end[invalid] = np.any([is_blank(c.take(invalid)) for c in columns], axis=0)
        # Single precision holds 121.47 only to some millionths of a degree.
        slack = 8e-6 if pa.types.is_float32(columns[0].type) else 1e-9
        return self._from_degrees(np.column_stack([lon, lat]), is_blank_end, slack)

    def lonlat(self, ends: Rows) -> Floats:
        """On WGS 84."""
        lon, lat = self._entrances.middle
        east, north = (ends[axis].astype(np.float64) for axis in ("east", "north"))
        return np.column_stack([(east + lon + 180) % 360 - 180, north + lat])

    def manhattan_metres(self, start: Rows, end: Rows) -> NDArray[np.float32]:
        """East–west plus north–south distance, by the ellipsoid's radii at the middle latitude."""
        latitude = (start["north"] + end["north"]) / 2 + np.float32(self._entrances.middle[1])
        per_east, per_north = degree_lengths(np.cos(latitude * np.float32(np.pi / 180)))
        east, north = np.abs(end["east"] - start["east"]), np.abs(end["north"] - start["north"])
        return np.asarray(east * per_east + north * per_north)

    def served(self, stations: Ints) -> Bools:
        """Which of these stations any end that was located so far has come near."""
        if not len(stations):
            return np.zeros(0, dtype=bool)
        cells = pd.unique(np.concatenate(self._visited))
        spots = np.column_stack([cells >> 20, cells & (1 << 20) - 1]) / 1000 - [180, 90]
        ways_in = np.flatnonzero(np.isin(self._entrances.station[:-1], stations))
        tree = KDTree(geocentric(spots), balanced_tree=False)
        metres, _ = tree.query(geocentric(self._entrances.lonlat[ways_in]))
        return np.isin(stations, self._entrances.station[ways_in[metres <= SERVED_WITHIN]])

    def _looked_up(self, column: pa.Array) -> Rows:
        """Millions of trips share some 100,000 cells or docks, so each is worked out once."""
        is_short = 0 < lengths(column).max() <= 8
        # Unmixed, the bytes of nearby cells would crowd into a few of pandas's buckets.
        keys = mix(next(words(column))) if is_short else text_hashes(column)
        known, ends = self._known
        places = known.get_indexer(keys)
        found: Rows = ends.take(places)
        if len(new := np.flatnonzero(places < 0)):
            rows, distinct = pd.factorize(keys[new])
            examples = np.zeros(len(distinct), dtype=np.int64)
            examples[rows] = new
            fresh = self._from_texts(trimmed(column.take(examples)))
            np.put(found, new, fresh.take(rows))
            # The index is built anew, which a few more cells do not repay.
            if len(known) < min(30 * len(new), _MOST_KNOWN):
                self._remember(distinct, fresh)
        return found

    def _remember(self, keys: NDArray[Any], fresh: Rows) -> None:
        with self._lock:
            known, ends = self._known
            is_new = known.get_indexer(keys) < 0
            known = pd.Index(np.concatenate([known.to_numpy(), keys[is_new]]))
            known.get_indexer(keys[:1])  # builds the hash table before other threads share it
            self._known = known, np.concatenate([ends[: len(known) - is_new.sum()], fresh[is_new]])

    def _from_texts(self, column: pa.Array) -> Rows:
        sizes = lengths(column)
        exact = np.zeros(len(column), dtype=bool)
        if self._docks is not None:
            return self._placed(self._docks.positions(column.to_pylist()), sizes == 0, exact)
        lonlat = geohash.decode_bytes(*characters(column))
        # A converter that was handed (0, 0) writes s000… or 7zzz…
        is_empty = (sizes == 0) | (np.abs(lonlat[:, 0]) + np.abs(lonlat[:, 1]) < 0.02)
        others = np.flatnonzero(np.isnan(lonlat[:, 0]) & ~is_empty)
        ends = self._placed(lonlat, is_empty, sizes < _SHORTEST_GEOHASH)
        if len(others):
            pairs, is_bare = written_pairs(column.take(others).to_pylist())
            off = [np.abs(p - self._entrances.middle).sum(axis=1) for p in (pairs, pairs[:, ::-1])]
            pairs = np.where((is_bare & (off[1] < off[0]))[:, None], pairs[:, ::-1], pairs)
            ends[others] = self._from_degrees(pairs, exact[others], 1e-9)
        return ends

    def _from_degrees(self, lonlat: Floats, is_blank_end: Bools, slack: float) -> Rows:
        lon, lat = lonlat.T
        is_empty = is_blank_end | ((lon == 0) & (lat == 0))
        lonlat[~((np.abs(lon) <= 180) & (np.abs(lat) <= 90))] = np.nan
        hundredths, thousandths = (
            _is_multiple(lon, step, slack) & _is_multiple(lat, step, slack)
            for step in (0.01, 0.001)
        )
        ends = self._placed(lonlat, is_empty, hundredths & self._hundredths_are_coarse)
        ends["round_digits"] = thousandths.astype(np.int8) + hundredths
        return ends

    def _placed(self, written: Floats, is_empty: Bools, is_coarse: Bools) -> Rows:
        written[is_empty] = np.nan
        lonlat = convert(written, self._datum, "wgs84")
        ends = np.zeros(len(lonlat), dtype=END)
        ends["station"], metres = self._entrances.nearest(lonlat, self._radii[-1])
        ends["reach"] = self._radii.searchsorted(np.where(is_coarse, np.inf, metres))
        east = lonlat[:, 0] - self._entrances.middle[0]
        ends["east"] = east - 360 * np.rint(east / 360)
        ends["north"] = lonlat[:, 1] - self._entrances.middle[1]
        ends["is_empty"], ends["is_coarse"] = is_empty, is_coarse
        self._visit(lonlat)
        return ends

    def _visit(self, lonlat: Floats) -> None:
        """Note the cells of 0.001° that trips reach."""
        cells = np.rint((lonlat[:, 0] + 180) * 1000) * 2**20 + np.rint((lonlat[:, 1] + 90) * 1000)
        cells = cells[np.isfinite(cells)].astype(np.int64)
        with self._lock:
            self._visited.append(cells)
            if sum(map(len, self._visited[1:])) > len(self._visited[0]) + _MOST_KNOWN:
                self._visited = [pd.unique(np.concatenate(self._visited))]


def _is_multiple(degrees: Floats, step: float, slack: float) -> Bools:
    return np.asarray(np.abs(degrees - np.round(degrees / step) * step) < slack)
