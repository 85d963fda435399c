"""Tools that test whether neighbouring stations are alike."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ....core.i18n import tr
from ....core.report.document import Bullets, Text
from ...framework.fields import Field, Fields
from ...framework.inputs import Places
from ...framework.outputs import LayerOutput, ReportOutput, Result
from ...framework.parameters import Flag, Number
from ...framework.tool import Group, Maybe, Tool
from .neighbours import Neighbours
from .results import basemap

if TYPE_CHECKING:
    from ....core.autocorrelation.moran import LocalMoran
    from ....core.autocorrelation.tester import Sample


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
        "For a model's residuals, read the model's own report, which allows for the fit."
    )

    geary = Flag(
        "GEARY",
        tr("Also Geary's C"),
        help=tr("Adds geary_c, geary_z and geary_p. It needs esda."),
        advanced=True,
    )
    second = Maybe(
        Field(
            "SECOND_FIELD",
            tr("Also against the neighbours' value of"),
            help=tr("Adds bivariate Moran's I, as bivariate_i and bivariate_p_sim. It needs esda."),
            advanced=True,
        )
    )
    output = LayerOutput("OUTPUT", tr("Moran's I"), "table", help=tr("A row for each field."))
    report = ReportOutput()

    def run(self) -> None:
        from ....core.autocorrelation.tester import geary_columns, moran_columns
        from ....core.report.moran import moran_scatters, moran_sentence, moran_table
        from ....core.report.neighbours import bivariate_table, geary_table
        from ...write.output_layer import OutputLayer

        tester, table = self.tester(), self.layer.table(self.fields)
        samples = {field: tester.sample(field, values) for field, values in table.items()}
        results = tester.morans(samples)
        sentences = [moran_sentence(field, found) for field, found in results.items()]
        for sentence in sentences:
            self.progress.info(sentence)
        columns = moran_columns(samples, results)
        tables = [moran_table({f: (results[f], s.weights) for f, s in samples.items()})]
        if self.geary:
            columns += (found := geary_columns(samples))
            tables.append(geary_table(self.fields, found))
        if self.second:
            found = tester.bivariate(table, self.second, self.layer.numbers(self.second))
            columns += found
            tables.append(bivariate_table(self.fields, self.second, found))
        self.output.write(OutputLayer(columns))
        self.save_weights(samples[self.fields[0]])
        scatters = {field: (sample.values, sample.weights) for field, sample in samples.items()}
        self.report.write(
            lambda: self.page([Bullets(sentences), *tables, *moran_scatters(scatters)])
        )


class LocalTest(OneField, Neighbours):
    group = Group.MODELS
    alpha = Number(
        "ALPHA",
        tr("Significance level"),
        default=0.05,
        minimum=1e-6,
        maximum=0.5,
        help=tr("A station is marked if its adjusted p is at most this."),
    )
    correct = Flag(
        "FDR",
        tr("Control the false discovery rate"),
        default=True,
        help=tr("Without this, about 5% of stations look significant when there is no pattern."),
        advanced=True,
    )
    significant: Result[int] = Result("SIGNIFICANT", tr("Significant stations"))

    def test(self) -> tuple[Sample, LocalMoran]:
        tester = self.tester()
        sample = tester.sample(self.field, self.layer.numbers(self.field))
        self.save_weights(sample)
        return sample, tester.local(sample, self.alpha, self.correct)

    @property
    def rule(self) -> str:
        if self.correct:
            return tr("False discovery rate of {alpha:g}", alpha=self.alpha)
        return tr("Uncorrected p ≤ {alpha:g}", alpha=self.alpha)


class Clusters(LocalTest):
    id = "localmoran"
    title = tr("Local Moran clusters")
    tags = tr("LISA, hot spots, cold spots, clusters, outliers, Anselin, Moran, PySAL, esda")
    help = tr(
        "Maps where high values, or low ones, stand together, and which stations are unlike their "
        "neighbours.\n\n"
        "The field cluster is High-High, Low-Low, High-Low or Low-High: the station first, then "
        "its neighbours. Otherwise it is Not significant, or No neighbours. p_sim is two-sided, "
        "and p_adjusted allows for testing every station. GeoDa and esda give a one-sided p with "
        "no such allowance, so they show more clusters."
    )

    output = LayerOutput(
        "OUTPUT", tr("Moran clusters"), help=tr("The input with each station's cluster.")
    )
    report = ReportOutput()

    def run(self) -> None:
        from ....core.autocorrelation.moran import CLUSTERS, moran
        from ....core.autocorrelation.tester import cluster_columns
        from ....core.report import moran as parts
        from ....core.symbology import diverging
        from ...write.output_layer import OutputLayer

        sample, local = self.test()
        values, used, weights = sample
        self.significant = sum(cluster in CLUSTERS for cluster in local.cluster)
        statistic, _, _, cluster, *_ = columns = cluster_columns(sample, local)
        styles = [parts.cluster_style(cluster, f"{self.field}: {self.rule}"), diverging(statistic)]
        self.output.write(OutputLayer(columns, self.layer, styles))
        self.report.write(
            lambda: self.page(
                [
                    Text(parts.moran_sentence(self.field, moran(values, weights))),
                    basemap(self.layer).chart(tr("Moran clusters"), styles[0], columns, self.rule),
                    parts.moran_scatter(self.field, values, weights, local.cluster),
                    *parts.cluster_blocks(local, self.layer.names[used], self.rule),
                ]
            )
        )


class HotSpots(LocalTest):
    id = "hotspots"
    title = tr("Hot spots (Getis-Ord Gi*)")
    tags = tr("hot spots, cold spots, clusters, Getis, Ord, Gi*, PySAL, esda")
    help = tr(
        "Maps the stations that, together with their neighbours, are higher or lower than chance "
        "would give.\n\n"
        "gi_z is Gi* as a z-score. The field spot is Hot spot, Cold spot, Not significant or No "
        "neighbours, by p_sim adjusted for testing every station. It needs esda."
    )

    output = LayerOutput("OUTPUT", tr("Hot spots"), help=tr("The input with each station's spot."))
    report = ReportOutput()

    def run(self) -> None:
        from ....core.autocorrelation.esda_statistics import SPOTS
        from ....core.autocorrelation.tester import hot_spot_columns
        from ....core.report.neighbours import spot_blocks, spot_style
        from ....core.symbology import diverging
        from ...write.output_layer import OutputLayer

        statistic, _, _, spot = columns = hot_spot_columns(*self.test())
        self.significant = sum(value in SPOTS for value in spot.values)
        styles = [spot_style(spot, f"{self.field}: {self.rule}"), diverging(statistic)]
        self.output.write(OutputLayer(columns, self.layer, styles))
        self.report.write(
            lambda: self.page(
                [
                    basemap(self.layer).chart(tr("Hot spots"), styles[0], columns, self.rule),
                    *spot_blocks(columns, self.layer.names),
                ]
            )
        )


TOOLS = (MoransI, Clusters, HotSpots)
