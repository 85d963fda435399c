"""What a planner proposes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Geometries, Ints, Texts
from ...errors import InputError
from ...i18n import listing, tr
from ...network.tracks import Tracks
from ...space.ground import geocentric
from ...space.places import tree_of
from ...space.platforms import SAME_SPOT
from ...space.shapes import positions
from ...study.stations import StationTable

MOST_PLANNED = 2000
MOST_FACTOR = 20
FARTHEST = 200_000.0
"""Metres from the stations beyond which a place is taken for a mistake."""
SAME_STATION = 150.0
"""Metres within which a closed station is one of the study's."""
OPENING_FACTOR = "opening_factor"


@dataclass(frozen=True)
class Addition:
    """Amounts of one thing, such as residents, at points or over polygons in WGS 84."""

    what: str
    shapes: Geometries
    amounts: Floats
    """Negative to take away."""


@dataclass(frozen=True, kw_only=True)
class Plan:
    planned: StationTable | None = None
    """Its columns are any values that the planner knows, and perhaps an ``opening_factor``."""
    closed: Sequence[int] = ()
    """Rows of the study's stations."""
    additions: Sequence[Addition] = ()
    lines: Tracks | None = None
    opening_factor: float | None = None

    def check(self, stations: StationTable) -> None:
        _require_few_closed(stations, len(set(self.closed)))
        for addition in self.additions:
            places = positions(addition.shapes[np.nan_to_num(addition.amounts) != 0])
            if len(places) and _nearest(stations, places)[0].min() > FARTHEST:
                raise InputError(
                    tr(
                        "The changes in “{thing}” are over 200 km from the study's stations. Check "
                        "their CRS, and the order of longitude and latitude.",
                        thing=addition.what,
                    )
                )
        if self.planned is None:
            return
        if len(self.planned) > MOST_PLANNED:
            raise InputError(tr("Plan up to {most:,} stations at a time.", most=MOST_PLANNED))
        if (unplaced := np.isnan(self.planned.lonlat).any(axis=1)).any():
            names = listing(self.planned.names[unplaced])
            raise InputError(tr("These planned stations have no position: {names}.", names=names))
        if (far := _nearest(stations, self.planned.lonlat)[0] > FARTHEST).any():
            raise InputError(
                tr(
                    "These planned stations are over 200 km from the study's: {names}. Check "
                    "their CRS, and the order of longitude and latitude.",
                    names=listing(self.planned.names[far]),
                )
            )
        factors = np.asarray(self.planned.columns.get(OPENING_FACTOR, [1.0]), dtype=float)
        if ((factors <= 0) | (factors > MOST_FACTOR)).any():
            message = tr(
                "The field opening_factor must be above 0 and at most {most}, or NULL.",
                most=MOST_FACTOR,
            )
            raise InputError(message)

    def replaced(self, stations: StationTable, counts: Floats) -> Ints:
        """The study's rows that are planned stations: at the same spot, and with no count yet."""
        if self.planned is None:
            return np.empty(0, np.int64)
        rows = np.flatnonzero(np.isnan(counts) & np.isfinite(stations.lonlat[:, 0]))
        metres = tree_of(geocentric(self.planned.lonlat)).query(geocentric(stations.lonlat[rows]))
        return np.setdiff1d(rows[metres[0] <= SAME_SPOT], self.closed).astype(np.int64)


def _require_few_closed(stations: StationTable, count: int) -> None:
    if count > np.isfinite(stations.lonlat[:, 0]).sum() - 2:
        raise InputError(
            tr(
                "The scenario closes nearly every station. Give only the ones to close, such "
                "as the selected features of the layer."
            )
        )


def rows_to_close(stations: StationTable, lonlat: Floats, names: Texts) -> list[int]:
    """Each is the station at its place: the one of its name, where several share that."""
    _require_few_closed(stations, len(np.unique(lonlat, axis=0)))
    rows, lost = [], []
    xyz = geocentric(stations.lonlat)
    for place, name in zip(geocentric(lonlat), names, strict=True):
        metres = np.linalg.norm(xyz - place, axis=1)
        near = np.flatnonzero(metres <= SAME_STATION)
        named = stations.names == name
        if len(near):
            rows.append(int(near[np.lexsort((~named[near], metres[near].round(-1)))[0]]))
        elif np.isnan(place).any() and named.sum() == 1:
            rows.append(int(named.argmax()))
        else:
            lost.append(name)
    if lost:
        raise InputError(
            tr(
                "These stations to close are not within {metres:g} m of one in the study: {names}.",
                metres=SAME_STATION,
                names=listing(lost),
            )
        )
    return list(dict.fromkeys(rows))


def _nearest(stations: StationTable, lonlat: Floats) -> tuple[Floats, Floats]:
    xyz = geocentric(stations.lonlat)
    metres, rows = tree_of(xyz[np.isfinite(xyz[:, 0])]).query(geocentric(lonlat))
    return metres, rows
