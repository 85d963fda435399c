"""Platforms, or stations listed once per line, merged into one point per station."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import shapely
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist

from ..arrays import Floats, Geometries, Ints, Texts
from ..errors import InputError
from ..i18n import listing, tr
from ..progress import SILENT, Progress
from ..space.entrances import first_at_same_spot
from ..space.ground import geocentric, geographic
from .lines import line_key, split_lines
from .names import parse_name, shared_name

T = TypeVar("T")

MOST_NAMESAKES = 2000
WIDEST_STATION = 1000.0
"""Metres from its middle beyond which a platform is more likely a mistake in the ids."""
CLOSE = 200.0
"""Metres within which two stations may be the halves of an interchange."""
WIDE = 150.0
"""Metres beyond which rows of one name may be two stations on the same cross street."""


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
        lines_in, found = split_lines(set(filter(None, values)) | {""}), []
        for listed in self.held(list(values)):
            parts = sorted(part for text in listed for part in lines_in[text])
            found.append(sorted({line_key(part): part for part in parts[::-1]}.values()))
        return found

    def names(self, values: Texts) -> list[str | None]:
        """The first row's name, unless that is the name of one line's platform only."""
        held = ([name for name in own if name.strip()] for own in self.held(list(values)))
        return [shared_name(own) if len(own) > 1 else next(iter(own), None) for own in held]


def merge_stations(
    lonlat: Floats,
    *,
    ids: Texts | None = None,
    names: Texts | None = None,
    distance: float = 400.0,
    apart: Collection[str] = (),
    progress: Progress = SILENT,
) -> Merged:
    """Merge rows by id; those with no id by name within `distance`; those with neither by spot.

    Names merge by complete linkage: every two rows of a station are within `distance`, so a
    string of close stations never chains into one. Rows without an id join a namesake that has
    one. The names in `apart` do not merge. The result does not depend on row order.
    """
    spots, xyz = first_at_same_spot(lonlat), geocentric(lonlat)
    placed = np.isfinite(lonlat).all(axis=1)
    keys: list[Hashable] = spots.tolist()
    given = {} if ids is None else {r: i.strip() for r, i in enumerate(ids) if i and i.strip()}
    by_name: dict[int, Hashable] = {}
    if names is not None and len(given) < len(lonlat):
        namesakes = _namesakes(names, np.flatnonzero(placed).tolist(), apart)
        for name, rows in namesakes.items():
            progress.check()
            by_name |= _by_distance(name, rows, given, xyz, distance)
        split = [
            rows for rows in namesakes.values() if len({by_name.get(r) for r in rows} - {None}) > 1
        ]
        _list_split(split, names, xyz, distance, progress)
    members = defaultdict(list)
    for row, key in enumerate(keys):
        members[given.get(row, by_name.get(row, key))].append(row)
    if names is not None:
        named = [rows for rows in members.values() if any(row in by_name for row in rows)]
        _list_wide(named, names, xyz, progress)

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


def _namesakes(names: Texts, rows: Sequence[int], apart: Collection[str]) -> dict[str, list[int]]:
    """Lines and platforms make no difference; brackets do, where a name has different ones."""
    by_core = defaultdict(list)
    for row in rows:
        by_core[parse_name(names[row]).core].append(row)
    if unknown := [name for name in apart if parse_name(name).core not in by_core]:
        raise InputError(
            tr("No row has these names, which are to stay apart: {names}.", names=listing(unknown))
        )
    skipped = {"", *(parse_name(name).core for name in apart)}
    namesakes = defaultdict(list)
    for core, own in by_core.items():
        notes = [" ".join(sorted(parse_name(names[row]).notes)) for row in own]
        differ = len(set(notes) - {""}) > 1
        for row, note in zip(own, notes, strict=True) if core not in skipped else ():
            namesakes[f"{core} {note}" if differ else core].append(row)
    return namesakes


def _by_distance(
    name: str, rows: Sequence[int], ids: Mapping[int, str], xyz: Floats, distance: float
) -> dict[int, Hashable]:
    """The station of each row without an id: the nearest namesake with one, or else a cluster."""
    free, anchors = [r for r in rows if r not in ids], [r for r in rows if r in ids]
    keys: dict[int, Hashable] = {}
    if free and anchors:
        anchors.sort(key=ids.__getitem__)
        metres, nearest = KDTree(xyz[anchors]).query(xyz[free])
        pairs = zip(free, nearest, metres, strict=True)
        keys = {row: ids[anchors[anchor]] for row, anchor, far in pairs if far <= distance}
    if left := [row for row in free if row not in keys]:
        clusters = _clusters(name, xyz[left], distance)
        keys.update((row, (name, cluster)) for row, cluster in zip(left, clusters, strict=True))
    return keys


def _list_wide(stations: list[list[int]], names: Texts, xyz: Floats, progress: Progress) -> None:
    wide = []
    for rows in stations:
        own = xyz[rows][np.isfinite(xyz[rows, 0])] if len(rows) > 1 else xyz[:0]
        if len(own) > 1 and (width := pdist(np.unique(own, axis=0)).max(initial=0)) > WIDE:
            wide.append((-round(width), min(filter(None, names[rows]))))
    if wide:
        progress.warn(
            tr(
                "These stations were merged by name from rows over {metres:g} m apart: {names}. "
                "To undo one, name it under “Names to keep apart” (KEEP_APART) in Merge stations.",
                metres=WIDE,
                names=listing((f"{name} ({-width} m)" for width, name in sorted(wide)), 200),
            )
        )


def _list_split(
    namesakes: list[list[int]], names: Texts, xyz: Floats, distance: float, progress: Progress
) -> None:
    widths = ((pdist(np.unique(xyz[rows], axis=0)).max(), names[rows[0]]) for rows in namesakes)
    if near := sorted(pair for pair in widths if pair[0] <= 2 * distance):
        progress.warn(
            tr(
                "These names stay several stations, as their rows are over {metres:g} m apart: "
                "{names}. If each is one station, raise the distance (DISTANCE).",
                metres=distance,
                names=listing(f"{name} ({width:.0f} m)" for width, name in near),
            )
        )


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
