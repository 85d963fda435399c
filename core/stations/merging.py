"""Platforms, or stations listed once per line, merged into one point per station."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import shapely
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial import KDTree

from ..arrays import Floats, Geometries, Ints, Texts
from ..errors import InputError
from ..i18n import listing, tr
from ..progress import SILENT, Progress
from ..space.entrances import first_at_same_spot
from ..space.ground import geocentric, geographic
from ..tables.names import normalise_name, plain_name

T = TypeVar("T")

MOST_NAMESAKES = 2000
WIDEST_STATION = 1000.0
"""Metres from its middle beyond which a platform is more likely a mistake in the ids."""
CLOSE = 200.0
"""Metres within which two stations may be the halves of an interchange."""
_LINE_SEPARATOR = re.compile(r"[,;/|、，；]")


@dataclass(frozen=True)
class Merged:
    """Stations in the order in which they first appear."""

    rows: list[list[int]]
    """The input rows of each station."""
    lonlat: Floats
    """The middle of each station's distinct spots; NaN if it has none."""

    @property
    def station_of_row(self) -> Ints:
        stations = np.empty(sum(map(len, self.rows)), dtype=np.int64)
        for station, rows in enumerate(self.rows):
            stations[rows] = station
        return stations

    def held(self, values: Sequence[T | None]) -> list[list[T]]:
        """The values that each station's rows hold."""
        present = ((values[row] for row in rows) for rows in self.rows)
        return [[value for value in own if value is not None] for own in present]

    def total(self, values: Floats) -> Floats:
        """Sums. A station with any value missing has NaN, as the rest would understate it."""
        return np.array([values[rows].sum() for rows in self.rows], dtype=np.float64)

    def lines(self, values: Texts) -> list[list[str]]:
        """Each station's lines. One value may list several, as in ``Red, Blue``."""
        found = []
        for listed in self.held(list(values)):
            parts = sorted(part.strip() for text in listed for part in _LINE_SEPARATOR.split(text))
            found.append(sorted({plain_name(part): part for part in parts[::-1] if part}.values()))
        return found


def merge_stations(
    lonlat: Floats,
    *,
    ids: Texts | None = None,
    names: Texts | None = None,
    distance: float = 400.0,
    progress: Progress = SILENT,
) -> Merged:
    """Merge rows by id; those with no id by name within `distance`; those with neither by spot.

    Names merge by complete linkage: every two rows of a station are within `distance`, so a
    string of close stations never chains into one. The result does not depend on row order.
    """
    spots, xyz = first_at_same_spot(lonlat), geocentric(lonlat)
    placed = np.isfinite(lonlat).all(axis=1)
    keys: list[Hashable] = spots.tolist()
    namesakes = defaultdict(list)
    for row in range(len(lonlat)):
        if ids is not None and (given := (ids[row] or "").strip()):
            keys[row] = given
        elif names is not None and placed[row] and (name := normalise_name(names[row])):
            namesakes[name].append(row)
    for name, rows in namesakes.items():
        progress.check()
        for row, cluster in zip(rows, _clusters(name, xyz[rows], distance), strict=True):
            keys[row] = (name, cluster)
    members = defaultdict(list)
    for row, key in enumerate(keys):
        members[key].append(row)

    middles, sprawling = np.full((len(members), 2), np.nan), []
    for station, (key, rows) in enumerate(members.items()):
        own = list(dict.fromkeys(spots[row] for row in rows if placed[row]))
        if len(own) == 1:
            middles[station] = lonlat[own[0]]
        elif own:
            middle = xyz[own].mean(axis=0, keepdims=True)
            middles[station] = geographic(middle)[0]
            reach = np.linalg.norm(xyz[own] - middle, axis=1).max()
            if isinstance(key, str) and reach > WIDEST_STATION:
                sprawling.append(key)
    if sprawling:
        progress.warn(
            tr(
                "Check these station ids, whose rows lie over {metres:g} m from their middle: "
                "{ids}.",
                metres=WIDEST_STATION,
                ids=listing(sprawling),
            )
        )
    return Merged(list(members.values()), middles)


def _clusters(name: str, xyz: Floats, distance: float) -> list[int]:
    if len(xyz) == 1:
        return [0]
    spots, spot_of_row = np.unique(xyz, axis=0, return_inverse=True)
    if len(spots) > MOST_NAMESAKES:
        raise InputError(
            tr(
                "More than {most} places are named “{name}”. Check that the name field holds "
                "station names.",
                most=MOST_NAMESAKES,
                name=name,
            )
        )
    if len(spots) == 1:
        return [0] * len(xyz)
    cluster = fcluster(linkage(spots, "complete"), distance, "distance")
    return [int(label) for label in cluster[spot_of_row.ravel()]]


def close_pairs(points: Geometries, names: Texts) -> list[str]:
    """Each station with its nearest, if they may be one under two names, for the user to judge."""
    lonlat, rows = shapely.get_coordinates(points, return_index=True)
    xyz = geocentric(lonlat)
    _, nearest = KDTree(xyz).query(xyz, k=2, distance_upper_bound=CLOSE)
    pairs = {(a, b) for a, b in np.sort(nearest).tolist() if b < len(rows)}
    return [f"{names[rows[a]]} – {names[rows[b]]}" for a, b in sorted(pairs)]
