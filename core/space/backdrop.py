"""What a map of stations shows behind them: the rail lines, and the coast or boundary."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, Geometries
from .ground import geocentric

MOST_ON_A_LINE = 500
_DETAIL = 3000
"""Outlines are true to the map's width over this."""


@dataclass(frozen=True)
class Backdrop:
    """In longitude and latitude."""

    rails: Geometries | None = None
    boundary: Geometries | None = None
    """The land or the study area, as polygons."""
    is_sketch: bool = False
    """Whether the rails only join each line's stations."""

    def around(self, lonlat: Floats) -> Backdrop:
        """Cut to what a map of these stations can show, and no finer."""
        import shapely

        low, high = np.nanmin(lonlat, axis=0), np.nanmax(lonlat, axis=0)
        span = max(float((high - low).max()), 0.02)

        def trimmed(shapes: Geometries | None, dimension: int) -> Geometries | None:
            if shapes is None:
                return None
            cut = shapely.clip_by_rect(shapes, *(low - 1.5 * span), *(high + 1.5 * span))
            parts = shapely.get_parts(shapely.get_parts(shapely.make_valid(cut)))
            parts = parts[(shapely.get_dimensions(parts) == dimension) & ~shapely.is_empty(parts)]
            if dimension == 2:
                parts = shapely.get_parts(shapely.union_all(parts))
            return np.asarray(shapely.simplify(parts, span / _DETAIL)) if len(parts) else None

        return Backdrop(trimmed(self.rails, 1), trimmed(self.boundary, 2), self.is_sketch)


def sketched_rails(lonlat: Floats, lines: Iterable[Bools]) -> Geometries | None:
    """Each line's stations joined by the shortest tree, without hops that no railway would make."""
    hops: set[tuple[int, int]] = set()
    for rows in (np.flatnonzero(line & np.isfinite(lonlat).all(axis=1)) for line in lines):
        if not 2 <= len(rows) <= MOST_ON_A_LINE:
            continue
        xyz = geocentric(lonlat[rows])
        apart = np.linalg.norm(xyz[:, None] - xyz, axis=2)
        nearest, is_joined, tree = np.zeros(len(rows), int), np.arange(len(rows)) == 0, []
        for _ in rows[1:]:
            reach = apart[np.arange(len(rows)), nearest]
            new = int(np.where(is_joined, np.inf, reach).argmin())
            tree.append((reach[new], *sorted([int(rows[new]), int(rows[nearest[new]])])))
            is_joined[new] = True
            nearest[apart[new] < reach] = new
        longest = 8 * np.median([hop[0] for hop in tree])
        hops |= {(one, other) for metres, one, other in tree if 0 < metres <= longest}
    return joined_hops(lonlat[np.array(sorted(hops))]) if hops else None


def joined_hops(hops: Floats) -> Geometries:
    """Lines from (n, 2, 2) pairs of positions."""
    import shapely

    together = shapely.multilinestrings(shapely.linestrings(hops))
    return np.asarray(shapely.get_parts(shapely.line_merge(together)))
