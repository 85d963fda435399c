"""Tools that test whether neighbouring stations are alike."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ....core.errors import InputError
from ....core.i18n import tr
from ....core.report.document import Bullets, Text
from ...framework.inputs import Field, Fields, Places
from ...framework.outputs import LayerOutput, ReportOutput, Result
from ...framework.parameters import Flag, Number
from ...framework.tool import Group, Tool
from .neighbours import Neighbours
from .results import basemap

if TYPE_CHECKING:
    from ....core.arrays import Floats, Texts


class Layered(Tool):
    layer = Places(
        "INPUT", tr("Stations or station units"), help=tr("A layer with the values to test.")
    )


class SeveralFields(Layered):
    fields = Fields(
        "FIELDS",
        tr("Fields to test"),
        help=tr("Outcomes, explanatory variables or residuals. Each is tested by itself."),
    )


class OneField(Layered):
    field = Field(
        "FIELD", tr("Field to test"), help=tr("An outcome, an explanatory variable or a residual.")
    )


class MoransI(SeveralFields, Neighbours):
    id = "moransi"
    title = tr("Moran's I")
    group = Group.MODELS
    tags = tr("spatial autocorrelation, clustering, Moran, residuals, PySAL, esda")
    help = tr(
        "Tests whether neighbouring stations have more alike values than chance would give.\n\n"
        "Moran's I is near 0 when there is no pattern, and rises towards 1 as values cluster. "
        "The table has a row per field, with a z and p from the variance under randomisation, and "
        "a p from shuffling the values. Both are two-sided, and weights are row-standardised.\n\n"
        "For a model's residuals this test is approximate. The reports of OLS and Compare models "
        "give the exact moments for OLS residuals."
    )

    output = LayerOutput("OUTPUT", tr("Moran's I"), "table", help=tr("A row for each field."))
    report = ReportOutput()

    def run(self) -> None:
        import numpy as np

        from ....core.arrays import Column
        from ....core.autocorrelation.moran import moran
        from ....core.report.moran import moran_scatters, moran_sentence, moran_table
        from ...write.output_layer import OutputLayer

        prepared = {field: self.prepare(field) for field in self.fields}
        results = {}
        for field, part in self.progress.over(self.fields):
            values, _, weights = prepared[field]
            found = moran(
                values, weights, permutations=self.permutations, seed=self.seed, progress=part
            )
            results[field] = found, weights
            self.progress.info(moran_sentence(field, found))
        rows = [(r.i, r.expected, r.z, r.p, r.p_sim) for r, _ in results.values()]
        columns = [
            Column("variable", np.array(self.fields, dtype=object)),
            *map(Column, ("moran_i", "expected", "z", "p", "p_sim"), np.array(rows).T),
            Column("n", np.array([weights.n for _, weights in results.values()])),
        ]
        self.output.write(OutputLayer(columns))
        self.report.write(
            lambda: self.page(
                [
                    Bullets([moran_sentence(field, r) for field, (r, _) in results.items()]),
                    moran_table(results),
                    *moran_scatters({field: (v, w) for field, (v, _, w) in prepared.items()}),
                ]
            )
        )


class LocalMoran(OneField, Neighbours):
    id = "localmoran"
    title = tr("Local Moran clusters")
    group = Group.MODELS
    tags = tr("LISA, hot spots, cold spots, clusters, outliers, Anselin, Moran, PySAL, esda")
    help = tr(
        "Maps where high values, or low ones, stand together, and which stations are unlike their "
        "neighbours.\n\n"
        "The field cluster is High-High, Low-Low, High-Low or Low-High: the station first, then "
        "its neighbours. Otherwise it is Not significant, or No neighbours. p_sim is two-sided, "
        "and p_adjusted allows for testing every station. GeoDa and esda give a one-sided p with "
        "no such allowance, so they show more clusters."
    )

    alpha = Number(
        "ALPHA",
        tr("Significance level"),
        default=0.05,
        minimum=1e-6,
        maximum=0.5,
        help=tr("A station is a cluster or an outlier if its adjusted p is at most this."),
    )
    correct = Flag(
        "FDR",
        tr("Control the false discovery rate"),
        default=True,
        help=tr("Without this, about 5% of stations look significant when there is no pattern."),
        advanced=True,
    )
    output = LayerOutput(
        "OUTPUT", tr("Moran clusters"), help=tr("The input with each station's cluster.")
    )
    report = ReportOutput()
    significant: Result[int] = Result("SIGNIFICANT", tr("Significant stations"))

    def run(self) -> None:
        import numpy as np

        from ....core.arrays import Column
        from ....core.autocorrelation.moran import CLUSTERS, local_moran, moran
        from ....core.report import moran as parts
        from ....core.symbology import diverging
        from ...write.output_layer import OutputLayer

        if 2 / (self.permutations + 1) > self.alpha:
            raise InputError(
                tr(
                    "With {count} permutations no p can be as small as {alpha:g}. Use more "
                    "permutations or a higher significance level.",
                    count=self.permutations,
                    alpha=self.alpha,
                )
            )
        values, used, weights = self.prepare(self.field)
        local = local_moran(
            values,
            weights,
            permutations=self.permutations,
            seed=self.seed,
            alpha=self.alpha,
            correct=self.correct,
            progress=self.progress,
        )
        for note in local.notes:
            self.progress.warn(note)
        self.significant = int(np.isin(local.cluster, CLUSTERS).sum())

        def column(name: str, known: Floats | Texts, unit: str = "") -> Column:
            spread = np.full(len(used), None, dtype=known.dtype)
            spread[used] = known
            return Column(name, spread, unit)

        rule = (
            tr("False discovery rate of {alpha:g}", alpha=self.alpha)
            if self.correct
            else tr("Uncorrected p ≤ {alpha:g}", alpha=self.alpha)
        )
        statistic, cluster = column("local_i", local.i), column("cluster", local.cluster)
        columns = [
            statistic,
            column("p_sim", local.p_sim),
            column("p_adjusted", local.p_adjusted),
            cluster,
            column("z_score", local.scores, tr("SD")),
            column("z_lag", local.lag, tr("SD")),
        ]
        styles = [parts.cluster_style(cluster, f"{self.field}: {rule}"), diverging(statistic)]
        self.output.write(OutputLayer(columns, self.layer, styles))
        self.report.write(
            lambda: self.page(
                [
                    Text(parts.moran_sentence(self.field, moran(values, weights))),
                    basemap(self.layer).chart(tr("Moran clusters"), styles[0], columns, rule),
                    parts.moran_scatter(self.field, values, weights, local.cluster),
                    *parts.cluster_blocks(local, self.layer.names[used], rule),
                ]
            )
        )


TOOLS = (MoransI, LocalMoran)
