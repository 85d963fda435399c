"""GAL and GWT files, in which GeoDa and PySAL exchange weights.

The first line is ``0 rows layer field``, or the number of rows alone. Without a field, or with
``ogc_fid``, the ids count the rows.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import sparse

from ..arrays import Bools, Floats, Texts
from ..errors import InputError
from ..i18n import tr
from .graphs import Links, links_of
from .weights import Weights

ROW_ORDER = "ogc_fid"


def read_weights(
    path: Path, coordinates: Floats, texts: Callable[[str], Texts], field: str | None = None
) -> Links:
    """``texts`` gives a field of the stations: ``field``, or else the one that the file names."""
    from libpysal import graph as graphs

    _check_suffix(path)
    try:
        with path.open(encoding="utf-8-sig") as file:
            header = re.findall(r'"[^"]*"|\S+', file.readline())
        count = int(header[min(1, len(header) - 1)])
        graph = (graphs.read_gal if _is_gal(path) else graphs.read_gwt)(str(path))
    except (ValueError, IndexError, KeyError):
        raise InputError(
            tr("“{file}” is not a GAL or GWT file as GeoDa or PySAL writes them.", file=path.name)
        ) from None
    if count != len(coordinates):
        raise InputError(
            tr(
                "“{file}” is for {count} stations, and the layer has {rows}. Use the layer that "
                "it was made for, with no selection or filter.",
                file=path.name,
                count=count,
                rows=len(coordinates),
            )
        )
    if not field and len(header) > 3 and header[-1] not in {ROW_ORDER, "Unknown"}:
        field = header[-1].strip('"')
    known = graph.unique_ids.tolist()
    if field:
        # Both readers turn ids that look like numbers into numbers, and so lose leading zeros.
        spelt = {str(key): key for key in known}
        ids = [spelt.get(name, spelt.get(name.lstrip("0"), name)) for name in _ids(texts(field))]
    else:
        ids = [row + (0 not in known) for row in range(count)]
    return _without_distances(links_of(graph, ids, f"“{path.name}”"), coordinates)


def write_weights(
    path: Path, weights: Weights, used: Bools, ids: Texts | None = None, field: str = ROW_ORDER
) -> None:
    """The rows that are not ``used`` have no neighbours, so that the file fits the whole layer."""
    from libpysal.graph import Graph

    _check_suffix(path)
    names = [str(row + 1) for row in range(len(used))] if ids is None else _ids(ids)
    if len(set(names)) < len(names):
        raise InputError(
            tr("“{field}” needs a different value in every row to serve as the id.", field=field)
        )
    spread = sparse.identity(len(used), format="csr")[used]
    graph = Graph.from_sparse(sparse.csr_array(spread.T @ weights.matrix @ spread), ids=names)
    (graph.to_gal if _is_gal(path) else graph.to_gwt)(str(path))
    # GeoDa looks for the field that the first line names, and libpysal names none.
    body = path.read_bytes().partition(b"\n")[2]
    path.write_bytes(f"0 {len(used)} stations {field}\n".encode() + body)


def _without_distances(links: Links, coordinates: Floats) -> Links:
    """GeoDa writes distances where PySAL writes weights, and then gives all neighbours the same."""
    pairs = links.matrix.tocoo()
    apart = np.linalg.norm(coordinates[pairs.row] - coordinates[pairs.col], axis=1)
    known = np.isfinite(apart) & (pairs.row != pairs.col)
    values, apart = pairs.data[known], apart[known]
    if len(np.unique(values)) > 1 and np.ptp(apart) and np.corrcoef(values, apart)[0, 1] > 0.9:
        pairs.data = np.ones(len(pairs.data))
        return replace(links, matrix=pairs.tocsr())
    return links


def _ids(texts: Texts) -> list[str]:
    return [re.sub(r"\s", "_", text or "_") for text in texts]


def _is_gal(path: Path) -> bool:
    return path.suffix.lower() == ".gal"


def _check_suffix(path: Path) -> None:
    if path.suffix.lower() not in {".gal", ".gwt", ".kwt"}:
        raise InputError(tr("The name of “{file}” must end in .gal or .gwt.", file=path.name))
