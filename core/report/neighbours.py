"""The tables and the map style of hot spots, Geary's C and bivariate Moran's I."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..arrays import Column, Texts
from ..autocorrelation.esda_statistics import SPOTS
from ..autocorrelation.moran import NO_NEIGHBOURS, NOT_SIGNIFICANT
from ..formatting import fixed, p_value
from ..i18n import tr
from ..symbology import BLUES, GREY, NEAR_ZERO, REDS, Symbology, categories
from .document import Block, Table, Text
from .moran import MOST_LISTED


def _spot_kinds() -> dict[str, tuple[str, str]]:
    return {
        SPOTS[0]: (tr("Hot spot"), REDS[2]),
        SPOTS[1]: (tr("Cold spot"), BLUES[2]),
        NOT_SIGNIFICANT: (tr("Not significant"), GREY),
        NO_NEIGHBOURS: (tr("No neighbours"), NEAR_ZERO),
    }


def spot_style(column: Column, heading: str) -> Symbology:
    kinds = _spot_kinds()
    if NO_NEIGHBOURS not in column.values:
        del kinds[NO_NEIGHBOURS]
    return categories(column, kinds, heading)


def spot_blocks(columns: Sequence[Column], stations: Texts) -> list[Block]:
    z, p, adjusted, spot = (column.values for column in columns)
    hot, cold = (int((spot == kind).sum()) for kind in SPOTS)
    count = tr(
        "Of {total} stations, {hot} are in a hot spot and {cold} in a cold spot.",
        total=np.isfinite(z).sum(),
        hot=hot,
        cold=cold,
    )
    found, kinds = np.flatnonzero((spot == SPOTS[0]) | (spot == SPOTS[1])), _spot_kinds()
    rows = [
        [stations[i], kinds[spot[i]][0], fixed(z[i], 2), p_value(p[i]), p_value(adjusted[i])]
        for i in found[np.argsort(-np.abs(z[found]))][:MOST_LISTED]
    ]
    header = [tr("Station"), tr("Cluster"), "Gi* z", "p", tr("Adjusted p")]
    return [Text(count), *([Table(tr("Significant stations"), header, rows)] if rows else [])]


def geary_table(fields: Sequence[str], columns: Sequence[Column]) -> Table:
    rows = zip(fields, *(column.values for column in columns), strict=True)
    return Table(
        tr("Geary's C"),
        [tr("Variable"), "C", "z", "p"],
        [[name, fixed(c), fixed(z, 2), p_value(p)] for name, c, z, p in rows],
        note=tr("C is 1 with no pattern, and falls towards 0 as neighbours grow alike."),
    )


def bivariate_table(fields: Sequence[str], other: str, columns: Sequence[Column]) -> Table:
    rows = zip(fields, *(column.values for column in columns), strict=True)
    return Table(
        tr("Bivariate Moran's I, against the neighbours' {field}", field=other),
        [tr("Variable"), tr("Moran's I"), tr("p by permutation")],
        [[name, fixed(i), p_value(p)] for name, i, p in rows],
        note=tr(
            "Two variables that are each clustered often pass this test by chance. To learn "
            "whether one goes with the other, use Compare models."
        ),
    )
