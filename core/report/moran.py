"""Reports on spatial autocorrelation: the table of Moran's I, its scatter plot, and clusters."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ..arrays import Column, Floats, Texts
from ..autocorrelation.moran import CLUSTERS, NO_NEIGHBOURS, NOT_SIGNIFICANT, LocalMoran, Moran
from ..autocorrelation.weights import Weights
from ..formatting import fixed, p_value, percent
from ..i18n import tr
from ..symbology import BLUES, GREY, NEAR_ZERO, REDS, Symbology, categories
from .document import Block, Chart, Table, Text
from .drawing import ACCENT, INK
from .drawing.canvas import Canvas
from .drawing.plot import Axis, Plot, keys_above

MOST_LISTED = 200
MOST_SCATTERS = 40


def cluster_kinds() -> dict[str, tuple[str, str]]:
    """The label and colour of each value of ``cluster``."""
    high_high, low_high, low_low, high_low = CLUSTERS
    return {
        high_high: (tr("High among high"), REDS[2]),
        low_low: (tr("Low among low"), BLUES[2]),
        high_low: (tr("High among low"), REDS[0]),
        low_high: (tr("Low among high"), BLUES[0]),
        NOT_SIGNIFICANT: (tr("Not significant"), GREY),
        NO_NEIGHBOURS: (tr("No neighbours"), NEAR_ZERO),
    }


def cluster_style(column: Column, heading: str) -> Symbology:
    kinds = cluster_kinds()
    if NO_NEIGHBOURS not in column.values:
        del kinds[NO_NEIGHBOURS]
    return categories(column, kinds, heading)


def moran_sentence(name: str, result: Moran) -> str:
    values = {"field": name, "i": fixed(result.i).text, "z": fixed(result.z, 2).text}
    if not result.p <= 0.05:
        return tr("“{field}” shows no clear spatial pattern (I = {i}, z = {z}).", **values)
    if result.z > 0:
        return tr("“{field}” is clustered: neighbours are alike (I = {i}, z = {z}).", **values)
    return tr("“{field}” is dispersed: neighbours are unlike (I = {i}, z = {z}).", **values)


def moran_table(results: Mapping[str, tuple[Moran, Weights]]) -> Table:
    return Table(
        tr("Moran's I"),
        [
            tr("Variable"),
            tr("Stations"),
            tr("Weights"),
            tr("Moran's I"),
            tr("Expected"),
            "z",
            "p",
            tr("p by permutation"),
        ],
        [
            [
                name,
                weights.n,
                weights.description,
                fixed(result.i, marked=result.p <= 0.05),
                fixed(result.expected),
                fixed(result.z, 2),
                p_value(result.p),
                p_value(result.p_sim),
            ]
            for name, (result, weights) in results.items()
        ],
        note=tr(
            "Weights are row-standardised. z and p use the variance under randomisation, and "
            "both p-values are two-sided."
        ),
    )


def moran_scatters(fields: Mapping[str, tuple[Floats, Weights]]) -> list[Block]:
    blocks: list[Block] = [moran_scatter(name, *fields[name]) for name in [*fields][:MOST_SCATTERS]]
    if len(fields) > MOST_SCATTERS:
        blocks.append(Text(tr("Only the first {count} fields are plotted.", count=MOST_SCATTERS)))
    return blocks


def moran_scatter(
    name: str, values: Floats, weights: Weights, clusters: Texts | None = None
) -> Chart:
    """Each station against its neighbours. The line through the origin has slope I."""
    linked = ~weights.islands
    scores = (values - values.mean()) / values.std()
    lag = weights.matrix @ scores
    slope = scores @ lag / linked.sum()

    def draw(canvas: Canvas) -> None:
        kinds = {"": ("", ACCENT)}
        if clusters is not None:
            kinds = {
                kind: look for kind, look in cluster_kinds().items() if kind in clusters[linked]
            }
            canvas = keys_above(canvas, list(kinds.values()))
        ends = np.array([scores.min(), scores.max()])
        y = Axis.around([*lag[linked], *slope * ends], tr("Mean of its neighbours (z-score)"))
        plot = Plot(canvas, Axis.around(scores, tr("Station (z-score)")), y)
        plot.horizontal(0)
        plot.vertical(0)
        for kind, (_, colour) in reversed(kinds.items()):
            rows = linked if clusters is None else linked & (clusters == kind)
            plot.dots(scores[rows], lag[rows], colour)
        plot.line(ends, slope * ends, INK)

    size = (4.6, 3.6) if clusters is None else (6.4, 3.8)
    note = tr("The line's slope is Moran's I, {i}.", i=fixed(slope).text)
    return Chart(tr("Moran scatter plot of {field}", field=name), draw, size, note)


def cluster_blocks(local: LocalMoran, stations: Texts, rule: str) -> list[Block]:
    kinds, n = cluster_kinds(), len(stations)
    counts = {kind: int((local.cluster == kind).sum()) for kind in kinds}
    rows = [(kinds[kind][0], count, percent(count / n)) for kind, count in counts.items() if count]
    header = [tr("Cluster"), tr("Stations"), tr("Share")]
    blocks: list[Block] = [Table(tr("Clusters and outliers"), header, rows, note=rule)]
    found = np.flatnonzero(np.isin(local.cluster, CLUSTERS))
    if not len(found):
        return [*blocks, Text(tr("No station is a significant cluster or outlier."))]
    listed = found[np.argsort(-np.abs(local.i[found]))][:MOST_LISTED]
    table = Table(
        tr("Significant stations"),
        [tr("Station"), tr("Cluster"), tr("Local I"), "p", tr("Adjusted p")],
        [
            [
                stations[row],
                kinds[local.cluster[row]][0],
                fixed(local.i[row]),
                p_value(local.p_sim[row]),
                p_value(local.p_adjusted[row]),
            ]
            for row in listed
        ],
        note=tr(
            "The {count} strongest of {total}; the output layer has all of them.",
            count=len(listed),
            total=len(found),
        )
        if len(listed) < len(found)
        else "",
    )
    return [*blocks, table]
