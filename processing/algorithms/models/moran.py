"""Tools that test whether neighbouring stations are alike."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ....core.errors import InputError
from ....core.i18n import listing, tr
from ....core.report.document import (
    Block,
    Bullets,
    Caution,
    Report,
    Section,
    Text,
    settings_table,
)
from ...inputs import Field, Fields, Places
from ...outputs import LayerOutput, ReportOutput, Result
from ...parameters import Choice, Flag, Integer, Metres, Number
from ...tool import Group, Job, Maybe, Tool
from .results import basemap

if TYPE_CHECKING:
    from ....core.arrays import Bools, Floats, Texts
    from ....core.regression.weights import Weights

TOUCHING = 1e-6
"""Degrees, about 10 cm: the gap that reprojecting can open between polygons that touch."""


class Layered(Tool):
    layer = Places(
        "INPUT", tr("Stations or station units"), help=tr("A layer with the values to test.")
    )


class Neighbours(Tool):
    """How neighbours are defined, and how the test is drawn."""

    kind = Choice(
        "WEIGHTS",
        tr("How neighbours are chosen"),
        {
            "nearest": tr("Nearest neighbours"),
            "queen": tr("Queen contiguity"),
            "band": tr("Distance band"),
            "inverse": tr("Inverse distance"),
        },
        help=tr(
            "Nearest neighbours suit stations, whose spacing varies. Queen contiguity links "
            "polygons that touch or overlap, and can leave some with no neighbour."
        ),
    )
    neighbours = Integer(
        "NEIGHBORS",
        tr("Number of nearest neighbours"),
        default=8,
        minimum=1,
        help=tr("Stations that tie for the last place all count."),
    )
    distance = Maybe(
        Metres(
            "DISTANCE",
            tr("Reach of the distance band or inverse distance"),
            help=tr(
                "How far the distance band and inverse distance reach. If empty, the shortest "
                "distance that gives every station a neighbour."
            ),
        )
    )
    permutations = Integer(
        "PERMUTATIONS",
        tr("Permutations"),
        default=999,
        maximum=99_999,
        help=tr(
            "How many times the values are shuffled. 999 can give a p as small as 0.002. A "
            "station that needs a smaller one to be a cluster gets more."
        ),
        advanced=True,
    )
    seed = Integer(
        "SEED",
        tr("Random seed"),
        default=1,
        help=tr("The same seed gives the same result."),
        advanced=True,
    )

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self._weights: dict[bytes, Weights] = {}

    def prepare(self, field: str) -> tuple[Floats, Bools, Weights]:
        """A field's values, the rows that have one and a position, and the weights among them."""
        import numpy as np

        from ....core.regression.moran import require_testable

        layer = self.value_of("INPUT")
        values = layer.numbers(field)
        used = np.isfinite(values) & np.isfinite(layer.coordinates).all(axis=1)
        if self.kind == "queen":
            used &= [shape is not None for shape in layer.geometries]
        require_testable(values[used], field)
        if not used.all():
            self.progress.warn(
                tr(
                    "{count} rows have no position or no value in “{field}”, and are left out: "
                    "{stations}.",
                    count=(~used).sum(),
                    field=field,
                    stations=listing(layer.names[~used]),
                )
            )
        if used.tobytes() not in self._weights:
            self._weights[used.tobytes()] = self._link(used)
        return values[used], used, self._weights[used.tobytes()]

    def _link(self, used: Bools) -> Weights:
        from ....core.regression.weights import distance_band, nearest_neighbours, queen

        layer = self.value_of("INPUT")
        if self.kind == "nearest":
            weights = nearest_neighbours(layer.coordinates[used], self.neighbours)
        elif self.kind == "queen":
            weights = queen(layer.geometries[used], tolerance=TOUCHING)
        else:
            inverse = self.kind == "inverse"
            weights = distance_band(layer.coordinates[used], self.distance or None, inverse=inverse)
        self.progress.info(tr("Weights: {weights}.", weights=weights.description))
        for note in weights.notes:
            self.progress.warn(note)
        if weights.islands.any():
            islands = listing(layer.names[used][weights.islands])
            self.progress.warn(tr("Stations with no neighbour: {stations}.", stations=islands))
        return weights

    def page(self, blocks: Sequence[Block]) -> Report:
        cautions = [Caution(warning) for warning in self.job.warnings]
        settings = settings_table(self.settings())
        sections = [Section(tr("Findings"), blocks), Section(tr("Settings"), [settings, *cautions])]
        return Report(self.title, sections, self.value_of("INPUT").name)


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


class MoransI(Neighbours, SeveralFields):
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
        from ....core.regression.moran import moran
        from ....core.report.moran import moran_scatters, moran_sentence, moran_table
        from ...sheets import Sheet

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
        self.output.write(Sheet(columns))
        self.report.write(
            lambda: self.page(
                [
                    Bullets([moran_sentence(field, r) for field, (r, _) in results.items()]),
                    moran_table(results),
                    *moran_scatters({field: (v, w) for field, (v, _, w) in prepared.items()}),
                ]
            )
        )


class LocalMoran(Neighbours, OneField):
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
        from ....core.regression.moran import CLUSTERS, local_moran, moran
        from ....core.report import moran as parts
        from ....core.symbology import diverging
        from ...sheets import Sheet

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
        self.output.write(Sheet(columns, self.layer, styles))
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
