"""The options that the tests of neighbours share, and the weights that they define."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ....core.i18n import tr
from ....core.report.document import (
    Block,
    Caution,
    Report,
    Section,
    about_layer,
    settings_table,
)
from ...framework.fields import Field
from ...framework.outputs import FileOutput
from ...framework.parameters import Choice, File, Integer, Metres, random_seed
from ...framework.tool import Maybe, Tool

if TYPE_CHECKING:
    from ....core.autocorrelation.tester import Kind, Sample, Tester

KINDS: dict[Kind, str] = {
    "nearest": tr("Nearest neighbours"),
    "queen": tr("Queen contiguity"),
    "band": tr("Distance band"),
    "inverse": tr("Inverse distance"),
    "delaunay": tr("Delaunay triangulation"),
    "gabriel": tr("Gabriel graph"),
    "kernel": tr("Gaussian kernel"),
}
WEIGHTS_FILES = "GAL (*.gal);;GWT (*.gwt)"


class Neighbours(Tool):
    """How neighbours are defined, and how the test is drawn."""

    kind = Choice(
        "WEIGHTS",
        tr("How neighbours are chosen"),
        KINDS,
        help=tr(
            "Nearest neighbours suit stations, whose spacing varies. Queen contiguity needs "
            "polygons, and the last three need libpysal."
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
            tr("Reach of the band, inverse distance or kernel"),
            help=tr("If empty, the shortest distance that gives every station a neighbour."),
        )
    )
    weights_file = Maybe(
        File(
            "WEIGHTS_FILE",
            tr("Read the neighbours from a file"),
            kinds=WEIGHTS_FILES,
            help=tr("A GAL or GWT file from GeoDa or PySAL, in place of the choices above."),
            advanced=True,
        )
    )
    id_field = Maybe(
        Field(
            "ID_FIELD",
            tr("Station id in weights files"),
            help=tr("If empty, the field that the file names, or else the rows' numbers."),
            advanced=True,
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

    weights_output = FileOutput(
        "WEIGHTS_OUTPUT",
        tr("Weights file"),
        WEIGHTS_FILES,
        help=tr("The neighbours that were used, for GeoDa or PySAL."),
        optional=True,
    )

    def tester(self) -> Tester:
        from ....core.autocorrelation.files import read_weights
        from ....core.autocorrelation.tester import Tester

        layer, file = self.value_of("INPUT"), self.weights_file
        links = file and read_weights(Path(file), layer.coordinates, layer.texts, self.id_field)
        return Tester(
            coordinates=layer.coordinates, names=layer.names, kind=links or self.kind,
            polygons=layer.geometries if self.kind == "queen" else None,
            neighbours=self.neighbours, distance=self.distance or None,
            permutations=self.permutations, seed=self.seed, progress=self.progress,
        )  # fmt: skip

    def save_weights(self, sample: Sample) -> None:
        if self.weights_output:
            from ....core.autocorrelation.files import ROW_ORDER, write_weights

            path, field = self.job.stage.draft(self.weights_output), self.id_field
            ids = self.value_of("INPUT").texts(field) if field else None
            write_weights(path, sample.weights, sample.used, ids, field or ROW_ORDER)

    def page(self, blocks: Sequence[Block]) -> Report:
        cautions = [Caution(warning) for warning in self.job.warnings]
        settings = settings_table(self.settings())
        sections = [Section(tr("Findings"), blocks), Section(tr("Settings"), [settings, *cautions])]
        return Report(self.title, sections, about_layer(self.value_of("INPUT").name))
