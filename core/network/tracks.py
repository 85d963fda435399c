"""Lines as a graph of points along them, which stands apart from any list of stations."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from ..arrays import Bools, Floats, Geometries, Ints, Texts, runs
from ..errors import InputError
from ..i18n import listing, tr
from ..progress import SILENT, Progress
from ..space.ground import geocentric
from ..space.places import tree_of
from ..space.segments import Segments
from ..space.shapes import joined_at_180, present

SPEED = 35_000 / 60
"""Metres a minute, stops included, where no timetable gives the time."""
PIECE = 50.0
"""Metres between the points of a line."""
MOST_POINTS = 5_000_000
BESIDE = 400.0
"""Metres from a line within which a planned station is on it."""
_MOST_PER_HOP = 40


@dataclass(frozen=True)
class Tracks:
    """All but `links` and `minutes` have a value for each point."""

    xyz: Floats
    line: Texts
    mode: Texts
    open_to_all: Bools
    """Whether any station beside it is served, as on a drawn line. A timetable's trains pass."""
    is_stop: Bools
    """Whether a station is known to be there: a timetable's stop, or the end of a drawn line."""
    run: Ints
    """Points of one run count its `departures` once at a station."""
    departures: Floats
    """A day; NaN if unknown."""
    links: Ints
    minutes: Floats

    @classmethod
    def of_lines(
        cls,
        shapes: Geometries,
        *,
        names: Texts | None = None,
        modes: Texts | None = None,
        departures: Floats | None = None,
        layer: str = "",
    ) -> Tracks:
        """Features of one name are one line. `departures` are a day's, at each of its stations."""
        count = len(shapes)
        pieces = Segments.of_lines(joined_at_180(shapes)[0] if present(shapes).any() else shapes)
        if not len(pieces):
            raise InputError(tr("“{layer}” has no lines. Check its geometries.", layer=layer))
        start, end = geocentric(pieces.start), geocentric(pieces.end)
        xyz, piece, _ = _along(start, end, MOST_POINTS)
        given = [None] * count if names is None else names
        line = np.array([(name or "").strip() or f"#{row + 1}" for row, name in enumerate(given)])
        code = np.unique(np.char.lower(line), return_index=True, return_inverse=True)
        rows = pieces.rows[piece]
        run = code[2][rows].astype(np.int64)
        # One point in each small cube keeps the links few where a line has many vertices.
        cubes = np.column_stack([np.floor(xyz / (PIECE / 4)), run])
        kept = np.unique(cubes, axis=0, return_index=True)[1]
        xyz, rows, run = xyz[kept], rows[kept], run[kept]
        links = tree_of(np.column_stack([xyz, 1e3 * run])).query_pairs(
            2 * PIECE, output_type="ndarray"
        )
        return cls(
            xyz=xyz,
            line=line[code[1]][run].astype(object),
            mode=np.full(len(rows), None) if modes is None else modes[rows],
            open_to_all=np.ones(len(rows), bool),
            is_stop=one_sided(xyz, links),
            run=run,
            departures=np.full(len(rows), np.nan) if departures is None else departures[rows],
            links=links.astype(np.int64),
            minutes=_riding(xyz, links),
        )

    @classmethod
    def of_feed(
        cls,
        path: Path,
        *,
        modes: Collection[str] = ("metro", "tram", "rail"),
        progress: Progress = SILENT,
    ) -> Tracks:
        """The lines of a typical weekday, straight from stop to stop, at the timetable's times."""
        from ..gtfs.hops import read_hops

        hops = read_hops(path, progress)
        if not (chosen := np.isin(hops.mode, list(modes))).any():
            raise InputError(
                tr(
                    "The feed has no line of the chosen modes. It has: {modes}.",
                    modes=listing(sorted(set(hops.mode))),
                )
            )
        rows = np.flatnonzero(chosen)
        start, end = geocentric(hops.start[rows]), geocentric(hops.end[rows])
        xyz, hop, fraction = _along(start, end, _MOST_PER_HOP)
        first = np.flatnonzero(hop[1:] == hop[:-1])
        links = np.column_stack([first, first + 1])
        minutes = hops.minutes[rows][hop[first]] * np.diff(fraction)[first]
        minutes = np.where(np.isfinite(minutes), minutes, _riding(xyz, links))
        line = hops.line[rows][hop]
        stops = np.flatnonzero((fraction == 0) | (fraction == 1))
        code = np.unique(line[stops].astype(str), return_inverse=True)[1]
        _, head, same = np.unique(
            np.column_stack([xyz[stops].round(), code]),
            axis=0,
            return_index=True,
            return_inverse=True,
        )
        return cls(
            xyz=xyz,
            line=line,
            mode=hops.mode[rows][hop],
            open_to_all=np.zeros(len(hop), bool),
            is_stop=(fraction == 0) | (fraction == 1),
            run=hop,
            departures=np.where(fraction < 1, hops.departures[rows][hop], 0.0),
            links=np.vstack([links, np.column_stack([stops, stops[head][same.ravel()]])]),
            minutes=np.append(minutes, np.zeros(len(stops))),
        )

    def __add__(self, other: Tracks) -> Tracks:
        """A line of `other` that has the name of one of these is joined to it where they meet."""
        parts = {f.name: [getattr(self, f.name), getattr(other, f.name)] for f in fields(self)}
        known = {name.casefold(): name for name in set(self.line)}
        line = np.array([known.get(name.casefold(), name) for name in other.line], dtype=object)
        run, mode = other.run + self.run.max() + 1, other.mode.copy()
        departures = other.departures.copy()
        parts |= {"line": [self.line, line], "run": [self.run, run], "mode": [self.mode, mode]}
        parts["departures"][1], parts["links"][1] = departures, other.links + len(self.xyz)
        for name in set(line) & set(known.values()):
            old, new = np.flatnonzero(self.line == name), np.flatnonzero(line == name)
            metres, nearest = tree_of(self.xyz[old]).query(other.xyz[new])
            joint = old[nearest[metres.argmin()]]
            parts["links"].append(np.array([[joint, len(self.xyz) + new[metres.argmin()]]]))
            parts["minutes"].append(metres.min(keepdims=True) / SPEED)
            mode[new], run[new] = self.mode[joint], self.run[joint]
            departures[new[np.isnan(departures[new])]] = self._departures_near(joint)
        return Tracks(**{name: np.concatenate(values) for name, values in parts.items()})

    def calling_at(self, lonlat: Floats) -> Tracks:
        """With planned stations on the nearest lines, which are extended to them if need be."""
        tracks, waiting = self, geocentric(lonlat)
        while len(waiting):
            gaps = [np.linalg.norm(tracks.xyz - place, axis=1).min() for place in waiting]
            tracks = tracks._spur(waiting[np.argmin(gaps)])
            waiting = np.delete(waiting, np.argmin(gaps), axis=0)
        return tracks

    def _spur(self, place: Floats) -> Tracks:
        """One more stop on each of the nearest lines, linked to each run that passes there."""
        metres = np.linalg.norm(self.xyz - place, axis=1)
        near = np.flatnonzero(metres <= metres.min() + 2 * PIECE)
        near = near[np.argsort(metres[near], kind="stable")]
        near = near[np.unique(self.run[near], return_index=True)[1]]
        on_line = metres.min() <= BESIDE
        added = len(self.xyz) + np.arange(len(near))
        more = {
            "xyz": np.tile(place, (len(near), 1)),
            "open_to_all": np.zeros(len(near), bool),
            "is_stop": np.ones(len(near), bool),
            "links": np.column_stack([near, added]),
            "minutes": metres[near] / SPEED * (not on_line),
        }
        grown = {
            name: np.concatenate([values, more[name] if name in more else values[near]])
            for name, values in vars(self).items()
        }
        # Trains that passed now call, so the way along the line leads through the station.
        grown["is_stop"][near] |= on_line & ~self.is_stop[near]
        moved = near[on_line & ~self.is_stop[near]]
        grown["xyz"][moved] = place
        return Tracks(**grown)

    def _departures_near(self, point: int) -> float:
        own = np.flatnonzero(self.line == self.line[point])
        own = own[np.linalg.norm(self.xyz[own] - self.xyz[point], axis=1) <= 2 * PIECE]
        own = own[np.argsort(-self.departures[own], kind="stable")]
        return float(self.departures[own][np.unique(self.run[own], return_index=True)[1]].sum())


def _along(start: Floats, end: Floats, most: int) -> tuple[Floats, Ints, Floats]:
    """Points along segments, ends included; each one's segment; and how far along it is."""
    counts = np.ceil(np.linalg.norm(end - start, axis=1) / PIECE).clip(1, most).astype(np.int64)
    if counts.sum() > MOST_POINTS:
        raise InputError(
            tr(
                "The lines are over {km:,.0f} km long. Clip them to the region first.",
                km=MOST_POINTS * PIECE / 1000,
            )
        )
    segment, place = runs(counts + 1)
    fraction = place / counts[segment]
    return start[segment] + (end - start)[segment] * fraction[:, None], segment, fraction


def one_sided(xyz: Floats, links: Ints) -> Bools:
    """The points whose neighbours all lie to one side."""
    one, other = np.vstack([links, links[:, ::-1]]).T
    way = xyz[other] - xyz[one]
    way /= np.linalg.norm(way, axis=1, keepdims=True).clip(min=1e-9)
    pull = np.linalg.norm([np.bincount(one, axis, len(xyz)) for axis in way.T], axis=0)
    return np.asarray(pull > 0.85 * np.bincount(one, minlength=len(xyz)))


def _riding(xyz: Floats, links: Ints) -> Floats:
    return np.asarray(np.linalg.norm(xyz[links[:, 0]] - xyz[links[:, 1]], axis=1) / SPEED)
