"""Who is whose neighbour: row-standardised spatial weights.

No station is its own neighbour. All stations tied with the k-th nearest are neighbours, so the
order of the rows never matters. A station with no neighbour, an island, has a row of zeros.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from ..arrays import Bools, Floats, Geometries, Ints
from ..errors import InputError
from ..i18n import tr

MOST_LINKS = 10_000_000
TIE = 1e-6
"""Metres within which two distances are the same."""
SHORTEST = 1.0
"""Metres; inverse distance treats stations that are closer as this far apart."""


@dataclass(frozen=True)
class Weights:
    matrix: sparse.csr_matrix
    """(n, n); each row sums to 1, or to 0 for an island."""
    description: str
    """A translated phrase, such as “8 nearest neighbours”."""
    notes: tuple[str, ...]
    positions: Floats
    """Where the stations are, which orders them whatever the order of the rows."""

    @property
    def n(self) -> int:
        return int(self.matrix.shape[0])

    @property
    def counts(self) -> Ints:
        return np.asarray(np.diff(self.matrix.indptr), dtype=np.int64)

    @property
    def islands(self) -> Bools:
        return np.asarray(self.counts == 0)

    @cached_property
    def sums(self) -> tuple[float, float, float]:
        """S₀ = Σwᵢⱼ, S₁ = ½ Σ(wᵢⱼ + wⱼᵢ)² and S₂ = Σᵢ (wᵢ. + w.ᵢ)² (Cliff and Ord, 1981)."""
        both = self.matrix + self.matrix.T
        totals = both @ np.ones(self.n)
        return float(totals.sum() / 2), float(both.data @ both.data / 2), float(totals @ totals)


def nearest_neighbours(coordinates: Floats, neighbours: int = 8) -> Weights:
    """Equal weights on the nearest stations. Coordinates are metres, (n, 2) or (n, 3)."""
    n = len(coordinates)
    if not 1 <= neighbours <= n - 2:
        raise InputError(
            tr(
                "With {rows} stations the number of neighbours must be from 1 to {most}, "
                "not {count}.",
                rows=n,
                most=n - 2,
                count=neighbours,
            )
        )
    _check_links(n * neighbours)
    tree = KDTree(coordinates)
    distances, nearest = tree.query(coordinates, neighbours + 2)
    reach = distances[:, neighbours] + TIE
    is_tied = distances[:, -1] <= reach
    plain, tied = np.flatnonzero(~is_tied), np.flatnonzero(is_tied)
    rows, columns = [np.repeat(plain, neighbours + 1)], [nearest[plain, :-1].ravel()]
    notes: tuple[str, ...] = ()
    if len(tied):
        counts = tree.query_ball_point(coordinates[tied], reach[tied], return_length=True)
        _check_links(counts.sum())
        rows.append(np.repeat(tied, counts))
        columns.extend(tree.query_ball_point(coordinates[tied], reach[tied]))
        notes = (
            tr(
                "At {count} stations several others tie for the last place among the nearest "
                "neighbours; all of them count as neighbours.",
                count=len(tied),
            ),
        )
    description = tr("{count} nearest neighbours", count=neighbours)
    return linked(
        coordinates, np.concatenate(rows), np.concatenate(columns), description, notes=notes
    )


def distance_band(
    coordinates: Floats, distance: float | None = None, *, inverse: bool = False
) -> Weights:
    """Equal weights, or 1 / d, on the stations within a distance.

    The default distance is the shortest that gives every station a neighbour.
    """
    tree = KDTree(coordinates)
    distance = band_width(tree, distance)
    pairs = tree.sparse_distance_matrix(tree, distance + TIE, output_type="ndarray")
    if not inverse:
        description = tr("stations within {distance:,.0f} m", distance=distance)
        return linked(coordinates, pairs["i"], pairs["j"], description)
    close = len(np.unique(pairs["i"][(pairs["v"] < SHORTEST) & (pairs["i"] != pairs["j"])]))
    note = tr(
        "{count} stations are less than 1 m from another; they are weighted as if 1 m apart.",
        count=close,
    )
    return linked(
        coordinates,
        pairs["i"],
        pairs["j"],
        tr("inverse distance within {distance:,.0f} m", distance=distance),
        strengths=1 / np.maximum(pairs["v"], SHORTEST),
        notes=(note,) if close else (),
    )


def band_width(tree: KDTree, distance: float | None) -> float:
    """The given distance, or the shortest that leaves no station alone, if its links will fit."""
    if distance is None:
        distance = float(tree.query(tree.data, 2)[0][:, 1].max())
    _check_links(tree.count_neighbors(tree, distance + TIE))
    return distance


def queen(polygons: Geometries, *, tolerance: float = 0.0) -> Weights:
    """Equal weights on polygons that touch or overlap, or lie within a tolerance in their units.

    Matching vertices would miss station units, whose shared edges are cut at different points.
    """
    import shapely

    if (shapely.get_dimensions(polygons) != 2).any():
        raise InputError(
            tr(
                "Queen contiguity needs polygons. Use nearest neighbours, or make station units "
                "first."
            )
        )
    tree, pairs, links = shapely.STRtree(polygons), [], 0
    for start in range(0, len(polygons), 256):
        found = tree.query(polygons[start : start + 256], "dwithin", distance=tolerance)
        pairs.append(found + np.array([[start], [0]]))
        links += found.shape[1]
        _check_links(links)
    rows, columns = np.hstack(pairs)
    return linked(shapely.bounds(polygons), rows, columns, tr("queen contiguity"))


def linked(
    positions: Floats,
    rows: Ints,
    columns: Ints,
    description: str,
    *,
    strengths: Floats | None = None,
    notes: tuple[str, ...] = (),
) -> Weights:
    """Row-standardised weights from pairs of stations, less each station's link to itself."""
    n, others = len(positions), rows != columns
    if strengths is not None:
        others &= strengths > 0
    if not others.any():
        raise InputError(
            tr(
                "No station has a neighbour under these weights ({weights}). Use a longer "
                "distance, or nearest neighbours.",
                weights=description,
            )
        )
    rows, columns = rows[others], columns[others]
    values = np.ones(len(rows)) if strengths is None else strengths[others]
    if len(rows) == n * (n - 1) and np.ptp(values) == 0:
        raise InputError(
            tr(
                "Every station is a neighbour of every other under these weights ({weights}), so "
                "there is no pattern to test. Use fewer neighbours or a shorter distance.",
                weights=description,
            )
        )
    totals = np.bincount(rows, values, minlength=n)
    if islands := int((totals == 0).sum()):
        note = tr(
            "{count} stations have no neighbour. They count towards the mean and the variance, "
            "and have no local statistic.",
            count=islands,
        )
        notes = (*notes, note)
    matrix = sparse.csr_matrix((values / totals[rows], (rows, columns)), shape=(n, n))
    return Weights(matrix, description, notes, positions)


def _check_links(count: int) -> None:
    if count > MOST_LINKS:
        raise InputError(
            tr(
                "These weights link more than {most:,} pairs of stations. Use fewer neighbours "
                "or a shorter distance, and merge rows that lie at one spot.",
                most=MOST_LINKS,
            )
        )
