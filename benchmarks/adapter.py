"""CPU time of reading a layer, and of writing it again with 50 result fields and 10 styles."""

from __future__ import annotations

import argparse
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from qgis.core import (
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
)

from ..core.arrays import Column
from ..core.symbology import diverging
from ..processing.framework.adapter import Algorithm
from ..processing.framework.inputs import Places
from ..processing.framework.outputs import LayerOutput
from ..processing.framework.parameters import Integer
from ..processing.framework.tool import Group, Tool
from ..processing.write.output_layer import OutputLayer
from .headless import start_qgis

VARIABLES = [f"x{index}" for index in range(6)]


class Stations(Tool):
    """Synthetic stations."""

    id, title, group, help, tags = "stations", "", Group.PREPARE, "", ""
    rows = Integer("ROWS", "Rows", help="")
    output = LayerOutput("OUTPUT", "Output", help="")

    def run(self) -> None:
        import shapely

        random = np.random.default_rng(1)
        columns = [Column(name, random.normal(size=self.rows)) for name in VARIABLES]
        names = Column("name", np.array([f"Station {row}" for row in range(self.rows)], object))
        places = shapely.points(random.uniform((121, 31), (121.5, 31.5), (self.rows, 2)))
        self.output.write(OutputLayer([names, *columns], geometries=np.asarray(places)))


class Model(Tool):
    """Reads and writes as a local model does, and fits nothing."""

    id, title, group, help, tags = "model", "", Group.MODELS, "", ""
    stations = Places("INPUT", "Stations", help="")
    output = LayerOutput("OUTPUT", "Output", help="")
    read_at = 0.0

    def run(self) -> None:
        values = self.stations.table(VARIABLES)["x0"]
        assert len(self.stations.coordinates) == len(self.stations.names)
        Model.read_at = time.process_time()
        masked = np.where(values > 0, values, np.nan)
        columns = [Column(f"r{i}", values + i if i % 5 else masked) for i in range(50)]
        self.output.write(OutputLayer(columns, self.stations, [diverging(c) for c in columns[:10]]))


def seconds(tool: type[Tool], **parameters: Any) -> tuple[float, float]:
    """Until the layer was read, and from then on."""
    context, project = QgsProcessingContext(), QgsProject()
    context.setProject(project)
    if parameters.pop("opens", False):
        parameters["OUTPUT"] = QgsProcessingOutputLayerDefinition(parameters["OUTPUT"], project)
    start = time.process_time()
    _, succeeded = Algorithm(tool).create().run(parameters, context, QgsProcessingFeedback())
    assert succeeded
    return Model.read_at - start, time.process_time() - Model.read_at


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", type=int, default=[1000, 2000, 100_000])
    start_qgis()
    print("| rows | output | reading, s | writing and styling, s |\n|--:|---|--:|--:|")
    for rows in parser.parse_args().rows:
        with tempfile.TemporaryDirectory() as folder:
            source = str(Path(folder, "stations.gpkg"))
            seconds(Stations, ROWS=rows, OUTPUT=source)
            for label, file, opens in (
                ("temporary layer", "", False),
                ("new GeoPackage", "{}.gpkg", False),
                ("new GeoPackage, opened", "open {}.gpkg", True),
                ("existing GeoPackage", "0.gpkg", False),
            ):
                runs = []
                for turn in range(5 if rows <= 10_000 else 1):
                    output = str(Path(folder, file.format(turn))) if file else "TEMPORARY_OUTPUT"
                    runs.append(seconds(Model, INPUT=source, OUTPUT=output, opens=opens))
                reading, writing = np.median(runs, axis=0)
                print(f"| {rows:,} | {label} | {reading:.3f} | {writing:.3f} |")


if __name__ == "__main__":
    main()
