"""The areas that units share with polygons, from their edges alone and without cutting either.

A polygon is the land under its upper edges less the land under its lower ones. So two of them
share −½ Σ s t ∫ |e − f| dx, over their pairs of edges e and f that lie one above the other, where
s and t are 1 for an upper edge and −1 for a lower one.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints, portions, runs
from ..progress import Progress
from .segments import Segments

MOST_UNITS = 2048
"""In one `Overlay`, so that a unit's number and an x make one integer."""
SCAN_LINES = 256
_STEP, _X_BITS = 2.0**-24, 51
"""x is a whole number of steps, each this many metres long."""
_AT_ONCE = 30_000


@dataclass(frozen=True)
class Edges:
    """Of polygons in metres, by row. Without upright ones, which have nothing under them."""

    rows: Ints
    west: Ints
    east: Ints
    y: Floats
    """At the western end."""
    slope: Floats
    sign: Floats

    @classmethod
    def of(cls, outlines: Segments) -> Edges:
        (first, y0), (last, y1) = (_slanted(*ends.T) for ends in (outlines.start, outlines.end))
        x0, x1 = (np.rint(x / _STEP).astype(np.int64) for x in (first, last))
        edges = cls(
            outlines.rows, np.minimum(x0, x1), np.maximum(x0, x1), np.where(x0 < x1, y0, y1),
            (y1 - y0) / np.where(x0 == x1, 1, x1 - x0), np.where(x0 < x1, -1.0, 1.0),
        )  # fmt: skip
        kept = np.flatnonzero(x0 != x1)
        kept = kept[np.argsort(edges.rows[kept], kind="stable")]
        return edges.taken(kept, edges.rows[kept])

    def taken(self, which: Ints, rows: Ints) -> Edges:
        return Edges(
            rows.astype(np.int64), self.west.take(which), self.east.take(which),
            self.y.take(which), self.slope.take(which), self.sign.take(which),
        )  # fmt: skip

    def spans(self, rows: Ints) -> tuple[Ints, Ints]:
        """Where the edges of each of these rows start, and how many they are."""
        first = self.rows.searchsorted(rows)
        return first, self.rows.searchsorted(rows, "right") - first

    def height(self, which: Ints, x: Ints) -> Floats:
        return self.y.take(which) + self.slope.take(which) * (x - self.west.take(which))


class Overlay:
    """Of pairs of a `unit` and a polygon that is `near` it, each by its row."""

    def __init__(
        self, units: Edges, polygons: Edges, unit: Ints, near: Ints, progress: Progress
    ) -> None:
        self._unit, self._progress = unit, progress
        self._west, self._east = np.full((2, MOST_UNITS), [[1 << _X_BITS], [-1 << _X_BITS]])
        np.minimum.at(self._west, units.rows, units.west)
        np.maximum.at(self._east, units.rows, units.east)
        order = np.argsort((units.rows << _X_BITS) + units.west)
        self._units = units.taken(order, units.rows[order])
        first, counts = polygons.spans(near)
        pair, step = runs(counts)
        edge, own = first[pair] + step, unit.astype(np.int64)[pair]
        west = polygons.west.take(edge)
        kept = np.flatnonzero((west < self._east[own]) & (polygons.east[edge] > self._west[own]))
        kept = kept[np.argsort((own[kept] << _X_BITS) + west[kept])]
        self._polygons = polygons.taken(edge[kept], own[kept])
        self._pair = pair[kept]

    def shared(self) -> Floats:
        """The square metres of each pair, but for rounding."""
        one, other, areas = self._polygons, self._units, np.zeros(len(self._unit))
        for e, f in self._above_each_other():
            west = np.maximum(one.west.take(e), other.west.take(f))
            width = np.minimum(one.east.take(e), other.east.take(f)) - west
            first = one.height(e, west) - other.height(f, west)
            last = first + (one.slope.take(e) - other.slope.take(f)) * width
            apart = np.abs(first) + np.abs(last)
            # Edges that cross enclose two triangles.
            apart += 2 * np.minimum(first * last, 0) / (apart + 1e-300)
            apart *= width * one.sign.take(e) * other.sign.take(f)
            areas += np.bincount(self._pair.take(e), apart, len(areas))
        return areas * (-_STEP / 4)

    def counted_again(self, unit: int, kinds: Ints, slots: int) -> tuple[float, Floats]:
        """About how many square metres the polygons in a unit exceed their union by: in all, and
        within each of the pairs' `kinds`. Infinite if its parts are too scattered to tell.

        Up each scan line, a running sum of the edges crossed gives the number of layers.
        """
        spacing = (self._east[unit] - self._west[unit]) // SCAN_LINES + 1
        (edge, line, y), (rim, rim_line, rim_y) = (
            _crossings(edges, unit, self._west[unit] + spacing // 2, spacing)
            for edges in (self._polygons, self._units)
        )
        if len(rim) < SCAN_LINES:
            return np.inf, np.full(slots, np.inf)
        low, high = rim_y.min(), rim_y.max()
        along = np.append(y.clip(low, high), rim_y) + np.append(line, rim_line) * (high - low + 1)
        order = along.argsort()
        inside = -np.append(np.zeros(len(edge)), self._units.sign.take(rim))[order].cumsum()
        passed = np.append(0, np.cumsum(np.diff(along[order]) * inside[:-1])) * (spacing * _STEP)
        is_edge = order < len(edge)
        edge, passed = edge[order[is_edge]], passed[is_edge]

        def excess(which: Ints | slice) -> Floats:
            layers = -self._polygons.sign.take(edge[which]).cumsum()[:-1]
            return np.asarray(np.diff(passed[which]) * (layers - 1).clip(min=0))

        in_all, kind = float(excess(slice(None)).sum()), kinds[self._pair[edge]]
        by_kind = kind.astype(np.min_scalar_type(slots)).argsort(kind="stable")
        return in_all, np.bincount(kind[by_kind][:-1], excess(by_kind), slots)

    def _above_each_other(self) -> Iterator[tuple[Ints, Ints]]:
        """Of two such edges, one starts within the other's span."""
        yield from self._starting_within(self._polygons, self._units, 0)
        for f, e in self._starting_within(self._units, self._polygons, 1):
            yield e, f

    def _starting_within(
        self, spans: Edges, edges: Edges, past: int
    ) -> Iterator[tuple[Ints, Ints]]:
        starts, offsets = (edges.rows << _X_BITS) + edges.west, spans.rows << _X_BITS
        first = starts.searchsorted(offsets + spans.west + past)
        counts = starts.searchsorted(offsets + spans.east) - first
        for part in portions(counts, _AT_ONCE):
            self._progress.check()
            which, step = runs(counts[part])
            yield part.start + which, first[part][which] + step


def _crossings(edges: Edges, unit: int, origin: int, spacing: int) -> tuple[Ints, Ints, Floats]:
    """Of one unit's edges with its scan lines: the edge, the line and the height."""
    own = slice(*edges.rows.searchsorted([unit, unit + 1]))
    first, last = (
        np.clip(-((origin - x[own]) // spacing), 0, SCAN_LINES) for x in (edges.west, edges.east)
    )
    which, step = runs(last - first)
    line, which = first[which] + step, which + own.start
    return which, line, edges.height(which, origin + line * spacing)


def _slanted(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Turn the map, so that scan lines cannot miss a thin overlap along a north-south street."""
    return 0.8 * x + 0.6 * y, 0.8 * y - 0.6 * x
