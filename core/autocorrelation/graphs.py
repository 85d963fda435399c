"""Weights that libpysal builds, and its graphs as ours."""

from __future__ import annotations

import warnings
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree, QhullError

from ..arrays import Bools, Floats
from ..errors import InputError
from ..i18n import listing, tr
from .weights import SHORTEST, TIE, Weights, band_width, linked


@dataclass(frozen=True)
class Links:
    """Neighbours that the user brings, among all the rows of a table."""

    matrix: sparse.csr_matrix
    description: str

    def among(self, used: Bools, coordinates: Floats) -> Weights:
        pairs = self.matrix[used][:, used].tocoo()
        return linked(
            coordinates[used], pairs.row, pairs.col, self.description, strengths=pairs.data
        )


def links_of(graph: Any, ids: Sequence[Hashable], description: str) -> Links:
    """A ``libpysal.graph.Graph``, matched to the rows by their ids and not by their order."""
    row_of = {key: row for row, key in enumerate(ids)}
    if len(row_of) < len(ids):
        repeated = dict.fromkeys(key for row, key in enumerate(ids) if row_of[key] != row)
        raise InputError(
            tr(
                "Weights need a different id in every row, and these repeat: {ids}.",
                ids=listing(repeated),
            )
        )
    adjacency = graph.adjacency
    ends = [adjacency.index.get_level_values(level).tolist() for level in (0, 1)]
    if unknown := [key for key in dict.fromkeys(ends[0] + ends[1]) if key not in row_of]:
        raise InputError(
            tr(
                "The weights name stations that are not among the rows: {ids}. Use the stations "
                "and the id field that they were made for.",
                ids=listing(unknown),
            )
        )
    strengths = np.asarray(adjacency, dtype=float)
    if not (np.isfinite(strengths) & (strengths >= 0)).all():
        raise InputError(tr("Weights must be numbers of 0 or more."))
    rows, columns = ([row_of[key] for key in end] for end in ends)
    return Links(sparse.csr_matrix((strengths, (rows, columns)), (len(ids),) * 2), description)


def triangulation(coordinates: Floats, method: Literal["delaunay", "gabriel"]) -> Weights:
    """Natural neighbours. Stations at one place are neighbours, and share that place's."""
    from libpysal.graph import Graph

    description = tr("Delaunay triangulation") if method == "delaunay" else tr("Gabriel graph")
    places, place_of = np.unique(coordinates[:, :2], axis=0, return_inverse=True)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The numba package")
            graph = Graph.build_triangulation(places, method=method, kernel="boxcar")
    except (QhullError, ValueError):
        raise InputError(
            tr("The stations lie on one line, so they have no triangles. Use nearest neighbours.")
        ) from None
    n = len(coordinates)
    standing = sparse.csr_matrix((np.ones(n), (np.arange(n), place_of.ravel())))
    between = links_of(graph, range(len(places)), description).matrix
    pairs = (standing @ (between + sparse.identity(len(places))) @ standing.T).tocoo()
    return linked(coordinates, pairs.row, pairs.col, description)


def gaussian_kernel(coordinates: Floats, distance: float | None = None) -> Weights:
    """exp(−d² / 2h²) within the distance h, as in GeoDa."""
    from libpysal.graph import Graph

    tree = KDTree(coordinates)
    distance = max(band_width(tree, distance), SHORTEST)
    pairs = tree.sparse_distance_matrix(tree, distance + TIE, output_type="coo_matrix")
    # A sparse matrix cannot tell a distance of 0 from no link.
    pairs.data = np.maximum(pairs.data, TIE)
    graph = Graph.build_kernel(
        sparse.csr_array(pairs), kernel="gaussian", bandwidth=distance, metric="precomputed"
    )
    description = tr("Gaussian kernel within {distance:,.0f} m", distance=distance)
    return links_of(graph, range(tree.n), description).among(np.ones(tree.n, bool), coordinates)
