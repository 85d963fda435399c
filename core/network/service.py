"""Which lines call at which stations, where they end, and how long journeys take."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

from ..arrays import Bools, Floats, Ints, Texts
from ..space.places import tree_of
from .tracks import SPEED, Tracks, one_sided

STOP_REACH, LINE_REACH = 300.0, 120.0
"""Metres from a station within which a stop or a line's end is its own, and a drawn line calls."""
TRANSFER_REACH = 400.0
WALKING, BUS = 80.0, 250.0
"""Metres a minute."""
USUAL_WAIT, LONGEST_WAIT = 4.0, 15.0
_SERVICE_MINUTES = 18 * 60
_HEAVIEST_FIRST = ("metro", "rail", "tram")
_CELLS = 4_000_000


@dataclass(frozen=True)
class Service:
    """A call is one line at one station. `hops` are pairs of calls that follow one another."""

    xyz: Floats
    station: Ints
    mode: Texts
    departures: Floats
    hops: Ints
    minutes: Floats

    @classmethod
    def of(cls, tracks: Tracks, xyz: Floats) -> Service:
        candidates = np.flatnonzero(tracks.is_stop | tracks.open_to_all)
        metres, station = tree_of(xyz).query(
            tracks.xyz[candidates], distance_upper_bound=STOP_REACH
        )
        own = metres <= np.where(tracks.is_stop[candidates], STOP_REACH, LINE_REACH)
        points, station = candidates[own], station[own].astype(np.int64)
        line = np.unique(tracks.line[points].astype(str), return_inverse=True)[1]
        _, first, call = np.unique(
            station * len(points) + line, return_index=True, return_inverse=True
        )
        order = np.argsort(-tracks.departures[points], kind="stable")
        runs = call.astype(np.int64) * len(tracks.run) + tracks.run[points]
        once = order[np.unique(runs[order], return_index=True)[1]]
        departures = np.bincount(call[once], tracks.departures[points[once]], len(first))
        hops, minutes = _hops(
            tracks, points, call, np.where(tracks.is_stop[points], 0, metres[own])
        )
        return cls(xyz, station[first], tracks.mode[points[first]], departures, hops, minutes)

    @cached_property
    def n_lines(self) -> Ints:
        return np.bincount(self.station, minlength=len(self.xyz)).astype(np.int64)

    @property
    def terminus(self) -> Bools:
        """Where every line ends: the stations that follow on it also follow one another."""
        count = len(self.station)
        graph = _graph(self.hops, np.ones(len(self.hops)), count)
        graph = graph + graph.T
        degree = np.asarray(graph.sum(axis=1)).ravel()
        among = np.asarray((graph @ graph).multiply(graph).sum(axis=1)).ravel()
        ends = (degree > 0) & (among == degree * (degree - 1))
        # A stop that expresses skip has such neighbours too, but lies between them.
        ends &= one_sided(self.xyz[self.station], self.hops)
        ending = np.bincount(self.station, ends, len(self.xyz))
        return np.asarray((ending == self.n_lines) & (ending > 0))

    @property
    def station_departures(self) -> Floats:
        return np.asarray(np.bincount(self.station, self.departures, len(self.xyz)), float)

    @property
    def station_mode(self) -> Texts:
        """The heaviest mode that calls."""
        rank = [_HEAVIEST_FIRST.index(m) if m in _HEAVIEST_FIRST else 9 for m in self.mode]
        modes = np.full(len(self.xyz), None)
        for call in np.argsort(rank, kind="stable")[::-1]:
            modes[self.station[call]] = self.mode[call] or modes[self.station[call]]
        return modes

    def minutes_to(self, place: Floats) -> Floats:
        """The quickest way to an earth-centred place: the last kilometre on foot, more by bus."""
        metres = np.linalg.norm(self.xyz - place, axis=1)
        street = metres.clip(max=1000) / WALKING + (metres - 1000).clip(min=0) / BUS
        links, minutes = self._journeys
        end = len(self.xyz) + len(self.station)
        last = np.column_stack([np.arange(len(self.xyz)), np.full(len(self.xyz), end)])
        graph = _graph(np.vstack([links, last])[:, ::-1], np.append(minutes, street), end + 1)
        return np.asarray(dijkstra(graph, indices=end)[: len(self.xyz)])

    def within_reach(self, amounts: Floats, minutes: float) -> Floats:
        """The sum of the amounts at the other stations that a journey of this long reaches."""
        count, nodes = len(self.xyz), len(self.xyz) + len(self.station)
        graph, totals = _graph(*self._journeys, nodes), np.empty(count)
        for rows in np.array_split(np.arange(count), count * nodes // _CELLS + 1):
            reached = np.isfinite(dijkstra(graph, indices=rows, limit=minutes)[:, :count])
            totals[rows] = reached @ amounts - amounts[rows]
        return totals.clip(min=0)

    @cached_property
    def _journeys(self) -> tuple[Ints, Floats]:
        """Links among the stations and then the calls. Boarding takes half a headway."""
        calls = len(self.xyz) + np.arange(len(self.station))
        boarding = np.column_stack([self.station, calls])
        # Departures count both directions.
        wait = np.minimum(_SERVICE_MINUTES / self.departures.clip(min=1), LONGEST_WAIT)
        walks = tree_of(self.xyz).query_pairs(TRANSFER_REACH, output_type="ndarray")
        walking = np.linalg.norm(self.xyz[walks[:, 0]] - self.xyz[walks[:, 1]], axis=1) / WALKING
        links = np.vstack([boarding, walks, calls[self.hops]])
        there = np.concatenate([np.nan_to_num(wait, nan=USUAL_WAIT), walking, self.minutes])
        back = np.concatenate([np.zeros(len(calls)), walking, self.minutes])
        return np.vstack([links, links[:, ::-1]]), np.append(there, back)


def _graph(links: Ints, minutes: Floats, nodes: int) -> csr_matrix:
    """The quickest of each repeated link. scipy takes a weight of 0 for no link."""
    order = np.argsort(minutes, kind="stable")
    keys = links[order].astype(np.int64) @ np.array([nodes, 1], np.int64)
    kept = order[np.unique(keys, return_index=True)[1]]
    ends = tuple(links[kept].T.astype(np.int32))
    return csr_matrix((minutes[kept].clip(min=1e-9), ends), shape=(nodes, nodes))


def _hops(tracks: Tracks, points: Ints, call: Ints, metres: Floats) -> tuple[Ints, Floats]:
    """Each point belongs to the call nearest along its line; a hop is where that changes."""
    if not len(points):
        return np.empty((0, 2), np.int64), np.empty(0)
    graph = _graph(tracks.links, tracks.minutes, len(tracks.xyz))
    minutes, _, source = dijkstra(graph, False, points, return_predecessors=True, min_only=True)
    call_of, extra = np.full(len(tracks.xyz), -1), np.zeros(len(tracks.xyz))
    call_of[points], extra[points] = call, metres / SPEED
    owner = np.where(source >= 0, call_of[source.clip(min=0)], -1)
    pairs = np.sort(owner[tracks.links], axis=1)
    crossing = (pairs[:, 0] != pairs[:, 1]) & (pairs[:, 0] >= 0)
    total = (minutes + extra[source.clip(min=0)])[tracks.links].sum(axis=1) + tracks.minutes
    quickest = _graph(pairs[crossing], total[crossing], int(call.max()) + 1).tocoo()
    return np.column_stack([quickest.row, quickest.col]).astype(np.int64), quickest.data
