"""Toy tools, on which to show what the adapter promises every tool."""

import numpy as np
import processing
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsProcessingContext,
    QgsProcessingOutputLayerDefinition,
    QgsProperty,
    QgsRenderContext,
)

from stationlens.core.arrays import Column
from stationlens.core.errors import InputError
from stationlens.core.report.document import Report, Section, Table
from stationlens.core.symbology import diverging, sequential
from stationlens.processing.framework.adapter import Algorithm
from stationlens.processing.framework.destinations import save_project_when_done
from stationlens.processing.framework.fields import Field
from stationlens.processing.framework.inputs import Places
from stationlens.processing.framework.outputs import (
    FileOutput,
    LayerOutput,
    PackageOutput,
    RasterOutput,
    ReportOutput,
    Result,
)
from stationlens.processing.framework.parameters import Choice, Text
from stationlens.processing.framework.tool import Group, Tool
from stationlens.processing.write.grids import Grid
from stationlens.processing.write.output_layer import OutputLayer
from stationlens.processing.write.project import Entry
from stationlens.tests.support import Log, make_layer, opened

PLACES = [(10.0, 60.0), (10.01, 60.0), (10.02, 60.01)]


class Doubled(Tool):
    id, title, group, help, tags = "doubled", "Doubled", Group.PREPARE, "", ""
    stations = Places("INPUT", "Stations", help="")
    field = Field("FIELD", "Field", help="")
    ending = Choice("ENDING", "Ending", {"well": "", "error": "", "package": ""}, help="")
    output = LayerOutput("OUTPUT", "Doubled", help="")
    total = Result("TOTAL", "Total")

    def run(self):
        doubled = Column("road_primary", 2 * self.stations.numbers(self.field), "km")
        east = Column("road_private", self.stations.coordinates[:, 0])
        styles = [sequential(doubled), diverging(east)]
        self.output.write(OutputLayer([doubled, east], self.stations, styles))
        self.total = np.nansum(doubled.values)
        if self.ending == "error":
            raise InputError("Too late.")
        if self.ending == "package":
            import no_such_package  # noqa: F401


class Bundle(Tool):
    """Every other kind of output, filled with the field's values."""

    id, title, group, help, tags = "bundle", "Bundle", Group.PREPARE, "", ""
    stations = Places("INPUT", "Stations", help="")
    field = Field("FIELD", "Field", help="")
    layers = Text("LAYERS", "Layers", help="", default="first second")
    output = PackageOutput("OUTPUT", "Package", help="")
    table = LayerOutput("TABLE", "Table", "table", help="", optional=True)
    raster = RasterOutput("RASTER", "Raster", help="", optional=True)
    project = FileOutput("PROJECT", "Project", "", help="", optional=True)
    report = ReportOutput()

    def run(self):
        copy = Column("copy", self.stations.numbers(self.field))
        styles = [sequential(copy)]
        self.table.write(OutputLayer([copy]))
        entries = [
            Entry(
                "",
                name,
                self.output.write(name, OutputLayer([copy], self.stations, styles)),
                styles,
            )
            for name in self.layers.split()
        ]
        if self.raster:
            crs = QgsCoordinateReferenceSystem("EPSG:32632")
            ramp = [(0, "#ffffff"), (1, "#000000")]
            grid = Grid(crs, 0, 0, 1, 1, len(copy.values), 1)
            grid.write(self.job.stage.draft(self.raster), [copy], ramp)
        if self.project:
            save_project_when_done(self.job, self.project, entries)
        table = Table("Values", ["copy"], [[value] for value in copy.values])
        self.report.write(lambda: Report("Bundle", [Section("Values", [table])]))


def double(layer=None, output="TEMPORARY_OUTPUT", log=None, context=None, tool=Doubled, **more):
    layer = make_layer(PLACES, x=[1, None, 3]) if layer is None else layer
    if not isinstance(output, QgsProcessingOutputLayerDefinition | QgsProperty):
        output = str(output)
    parameters = {"INPUT": layer, "FIELD": "x", "OUTPUT": output, **more}
    finish = (lambda *_: None) if context else None
    return processing.run(Algorithm(tool).create(), parameters, finish, log or Log(), context)


def bundle(layer=None, output="TEMPORARY_OUTPUT", log=None, **more):
    return double(layer, output, log, tool=Bundle, **{k: str(v) for k, v in more.items()})


def context_of(project):
    context = QgsProcessingContext()
    context.setProject(project)
    return context


def contents(folder):
    return {file: file.is_file() and file.read_bytes() for file in folder.rglob("*")}


def drawn(layer):
    layer, context = opened(layer), QgsRenderContext()
    renderer = layer.renderer().clone()
    renderer.startRender(context, layer.fields())
    colours = []
    for feature in layer.getFeatures():
        context.expressionContext().setFeature(feature)
        colours += [s.color().name() for s in renderer.symbolsForFeature(feature, context)]
    renderer.stopRender(context)
    return colours
