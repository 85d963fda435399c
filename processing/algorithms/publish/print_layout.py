"""The tool that prints maps of a study, of coefficients, of priorities or of a scenario."""

from __future__ import annotations

from itertools import count
from typing import cast

from qgis.core import (
    Qgis,
    QgsLayoutManager,
    QgsMapLayer,
    QgsMapLayerStore,
    QgsPrintLayout,
    QgsProject,
    QgsVectorLayer,
)

from ....core.errors import InputError
from ....core.i18n import sentences, tr
from ...framework.outputs import FileOutput, Result
from ...framework.parameters import Choice, Flag, Integer
from ...framework.tool import Group
from ...read.sources import layer_name
from .content import MapContent


class PrintLayout(MapContent):
    id, title, group = "printlayout", tr("Print maps"), Group.PUBLISH
    tags = tr("print, layout, PDF, PNG, export, figure, coefficient maps, publish")
    help = tr(
        "Lays out maps with legends, station names and a scale bar, and saves them as a PDF or "
        "PNG file.\n\n"
        "A variable whose map would have one colour is described beneath the maps instead. A PDF "
        "has up to six maps on a page; a PNG is one picture. To change the design, add the layout "
        "to the project and open it from Project ▸ Layouts."
    )
    main_thread = True

    paper = Choice(
        "PAPER",
        tr("Paper"),
        {
            (297.0, 210.0): tr("A4, landscape"),
            (210.0, 297.0): tr("A4, portrait"),
            (420.0, 297.0): tr("A3, landscape"),
            (279.4, 215.9): tr("Letter, landscape"),
            (215.9, 279.4): tr("Letter, portrait"),
        },
        help=tr("A PNG takes the paper's width, and the height that its maps need."),
    )
    dpi = Integer(
        "DPI",
        tr("Resolution (dots per inch)"),
        default=300,
        minimum=50,
        maximum=1200,
        advanced=True,
        help=tr("Journals usually ask for 300 to 600."),
    )
    keeps = Flag(
        "ADD_TO_PROJECT",
        tr("Add the layout to the project"),
        help=tr("Under a new name: layouts that the project has are left alone."),
    )
    output = FileOutput(
        "OUTPUT",
        tr("Maps"),
        "PDF (*.pdf);;PNG (*.png)",
        optional=True,
        by_default=True,
        help=tr("A PDF or PNG file."),
    )
    layout_name: Result[str] = Result("LAYOUT", tr("The layout's name in the project"), "text")

    def run(self) -> None:
        from ...styling.layout import Plate, build_layout, export, true_view
        from ...styling.masks import StoredResults
        from ...styling.panels import backdrop_layers

        project, layer = self._project(), self.chosen_layer()
        results = StoredResults(layer, self.job.context.transformContext(), self.progress)
        panels, notes = self.chosen_panels(results)
        crs, extent = true_view(layer, results.rows, panels[0].focus)
        backdrop = self.chosen_backdrop(results)
        notes += [tr("Rail lines are sketched from station to station.")] * backdrop.is_sketch
        layers = [layer, *self.surroundings, *backdrop_layers(backdrop)]
        plate = Plate(
            title=self.heading or layer_name(layer),
            footnote=sentences(notes),
            panels=panels,
            layer=layer,
            layers=sorted(dict.fromkeys(layers), key=_depth),
            crs=crs,
            extent=extent,
            paper=self.paper,
            one_page=self.output is not None and self.output.suffix.lower() == ".png",
        )
        layout = build_layout(plate, project)
        self.progress.step(0.3)
        if self.output is not None:
            export(layout, self.job.stage.draft(self.output), self.dpi)
        self.progress.check()
        if self.keeps:
            self._keep(layout, project, plate.title, layers)

    def _project(self) -> QgsProject:
        if self.output is None and not self.keeps:
            raise InputError(tr("Choose a file for the maps, or add the layout to the project."))
        if self.output is not None and self.output.suffix.lower() not in {".pdf", ".png"}:
            raise InputError(tr("End the name of the maps' file with .pdf or .png."))
        project = self.job.context.project()
        if project is None and self.keeps:
            raise InputError(tr("No project is open, so the layout cannot be added to one."))
        # A layout only points to its project, and must not outlive it.
        return project or cast(QgsProject, QgsProject.instance())

    def _keep(
        self, layout: QgsPrintLayout, project: QgsProject, title: str, layers: list[QgsMapLayer]
    ) -> None:
        """A layer that was opened from a path joins the project, as the layout needs it."""
        manager = cast(QgsLayoutManager, project.layoutManager())
        opened = cast(QgsMapLayerStore, self.job.context.temporaryLayerStore())
        for layer in layers:
            if project.mapLayer(layer.id()) is None:
                project.addMapLayer(opened.takeMapLayer(layer) or layer)
        names = (title if n == 1 else f"{title} ({n})" for n in count(1))
        self.layout_name = next(name for name in names if manager.layoutByName(name) is None)
        layout.setName(self.layout_name)
        manager.addLayout(layout)


def _depth(layer: QgsMapLayer) -> int:
    """Points over lines over polygons over rasters."""
    order = [Qgis.GeometryType.Point, Qgis.GeometryType.Line, Qgis.GeometryType.Polygon]
    shape = layer.geometryType() if isinstance(layer, QgsVectorLayer) else None
    return order.index(shape) if shape in order else len(order)


TOOLS = [PrintLayout]
