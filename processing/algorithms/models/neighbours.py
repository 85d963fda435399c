"""The options that both Moran tools share, and the weights that they define."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ....core.i18n import listing, tr
from ....core.report.document import (
    Block,
    Caution,
    Report,
    Section,
    about_layer,
    settings_table,
)
from ...framework.parameters import Choice, Integer, Metres, random_seed
from ...framework.tool import Job, Maybe, Tool

if TYPE_CHECKING:
    from ....core.arrays import Bools, Floats
    from ....core.autocorrelation.weights import Weights

TOUCHING = 1e-6
"""Degrees, about 10 cm: the gap that reprojecting can open between polygons that touch."""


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
    seed = random_seed()

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self._weights: dict[bytes, Weights] = {}

    def prepare(self, field: str) -> tuple[Floats, Bools, Weights]:
        """A field's values, the rows that have one and a position, and the weights among them."""
        import numpy as np

        from ....core.autocorrelation.moran import require_testable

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
        from ....core.autocorrelation.weights import distance_band, nearest_neighbours, queen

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
        return Report(self.title, sections, about_layer(self.value_of("INPUT").name))
