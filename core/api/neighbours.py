"""Whether neighbouring stations are alike.

``weights`` is a kind of neighbours, a GAL or GWT file as a `Path`, or a ``libpysal.graph.Graph``
whose ids are the frame's index.
"""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any, Protocol, runtime_checkable

import pandas as pd
from geopandas import GeoDataFrame

from ..autocorrelation.files import read_weights
from ..autocorrelation.graphs import Links, links_of
from ..autocorrelation.tester import (
    Kind,
    Tester,
    cluster_columns,
    geary_columns,
    hot_spot_columns,
    moran_columns,
)
from .arguments import Between, Level, Metres, Names, as_list, checked
from .frames import LOG, Frame, table_of


@runtime_checkable
class Graph(Protocol):
    adjacency: Any


@checked
def morans_i(
    stations: GeoDataFrame,
    fields: Names,
    *,
    geary: bool = False,
    second_field: str | None = None,
    **options: Any,
) -> pd.DataFrame:
    """A row for each field. ``options`` are those of `neighbours`."""
    layer = Frame(stations, "stations")
    tester, table = neighbours(layer, **options), layer.table(layer.chosen(as_list(fields)))
    samples = {field: tester.sample(field, values) for field, values in table.items()}
    columns = moran_columns(samples, tester.morans(samples))
    if geary:
        columns += geary_columns(samples)
    if second_field:
        columns += tester.bivariate(table, second_field, layer.numbers(second_field))
    return table_of(columns).set_index("variable")


@checked
def local_moran(
    stations: GeoDataFrame, field: str, *, alpha: Level = 0.05, fdr: bool = True, **options: Any
) -> GeoDataFrame:
    """Each station's cluster. ``options`` are those of `neighbours`."""
    layer = Frame(stations, "stations")
    tester = neighbours(layer, **options)
    sample = tester.sample(field, layer.numbers(field))
    return layer.with_columns(cluster_columns(sample, tester.local(sample, alpha, fdr)))


@checked
def hotspots(
    stations: GeoDataFrame, field: str, *, alpha: Level = 0.05, fdr: bool = True, **options: Any
) -> GeoDataFrame:
    """Getis and Ord's Gi*. ``options`` are those of `neighbours`."""
    layer = Frame(stations, "stations")
    tester = neighbours(layer, **options)
    sample = tester.sample(field, layer.numbers(field))
    return layer.with_columns(hot_spot_columns(sample, tester.local(sample, alpha, fdr)))


@checked
def neighbours(
    layer: Frame,
    *,
    weights: Kind | Path | Graph = "nearest",
    neighbours: int = 8,
    distance: Metres | None = None,
    permutations: int = 999,
    seed: Annotated[int, Between(0, 2**31)] = 1,
) -> Tester:
    kind: Kind | Links
    if isinstance(weights, str):
        kind = weights
    elif isinstance(weights, Graph):
        kind = links_of(weights, layer.frame.index.tolist(), "libpysal")
    else:
        kind = read_weights(Path(weights), layer.coordinates, layer.texts)
    return Tester(
        coordinates=layer.coordinates, names=layer.names, kind=kind,
        polygons=layer.geometries if kind == "queen" else None, neighbours=neighbours,
        distance=distance, permutations=permutations, seed=seed, progress=LOG,
    )  # fmt: skip
