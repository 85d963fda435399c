"""The tool that prints a masked map for each variable."""

from __future__ import annotations

from itertools import count
from typing import TYPE_CHECKING

from qgis.core import (
    Qgis,
    QgsMapLayer,
    QgsPrintLayout,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterVectorLayer,
    QgsProject,
    QgsVectorLayer,
)

from ....core.errors import InputError
from ....core.i18n import listing, tr
from ...framework.outputs import FileOutput, Result
from ...framework.parameters import Choice, Flag, Integer, Text
from ...framework.tool import Group, Parameter, Tool
from ...read.sources import file_of, layer_name
from ..models.options import MaskOptions

if TYPE_CHECKING:
    from ....core.regression.inference.masking import MaskedTerm
    from ...styling.masks import StoredResults


class _MapLayer(Parameter[QgsVectorLayer]):
    """The layer itself rather than its features, because a layout draws it."""

    def definition(self) -> QgsProcessingParameterDefinition:
        kinds = [Qgis.ProcessingSourceType.VectorPoint, Qgis.ProcessingSourceType.VectorPolygon]
        return QgsProcessingParameterVectorLayer(self.name, self.label, kinds)

    def read(self, tool: Tool) -> QgsVectorLayer:
        job = tool.job
        layer = job.algorithm.parameterAsVectorLayer(job.values, self.name, job.context)
        if layer is None or not layer.isSpatial():
            raise InputError(tr("Choose a layer of points or polygons with local coefficients."))
        return layer


class _MapLayers(Parameter[list[QgsMapLayer]]):
    def definition(self) -> QgsProcessingParameterDefinition:
        kind = Qgis.ProcessingSourceType.MapLayer
        return QgsProcessingParameterMultipleLayers(self.name, self.label, kind, optional=True)

    def read(self, tool: Tool) -> list[QgsMapLayer]:
        job = tool.job
        layers = job.algorithm.parameterAsLayerList(job.values, self.name, job.context)
        opened = job.context.temporaryLayerStore()
        # Processing opens a path without the style that is saved with it.
        for layer in layers:
            if opened is not None and opened.mapLayer(layer.id()) and file_of(layer):
                layer.loadDefaultStyle()
        return layers


class _Content(Tool):
    results = _MapLayer(
        "INPUT",
        tr("Local regression results"),
        help=tr("A GWR or MGWR layer, from its own tool or from Compare models."),
    )
    variables = Text(
        "VARIABLES",
        tr("Variables to map"),
        help=tr("Names separated by semicolons. If empty, all of them and then the intercept."),
    )
    heading = Text("TITLE", tr("Title"), help=tr("If empty, the layer's name."))
    variables.optional = heading.optional = True
    surroundings = _MapLayers(
        "CONTEXT",
        tr("Other layers to draw"),
        help=tr("Such as metro lines or a river, in their own styles. Lines go over the areas."),
    )


class PrintLayout(_Content, MaskOptions):
    id, title, group = "printlayout", tr("Print coefficient maps"), Group.PUBLISH
    tags = tr("print, layout, PDF, PNG, export, figure, coefficient maps, publish")
    help = tr(
        "Lays out a masked map for each variable, with a legend, a scale bar and a north arrow, "
        "and saves it as a PDF or PNG file.\n\n"
        "The maps are masked by the level and rule chosen here, which the page names. A PDF has up "
        "to six maps on a page; a PNG is one picture. To change the design, add the layout to the "
        "project and open it from Project ▸ Layouts."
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
        from ....core.study.styles import location_caption, mask_caption
        from ...styling.layout import Panel, Plate, build_layout, export, true_view
        from ...styling.masks import StoredResults

        project = self._project()
        results = StoredResults(self.results, self.job.context.transformContext(), self.progress)
        masks = self._masks(results)
        crs, extent = true_view(self.results, results.rows)
        plate = Plate(
            title=self.heading or layer_name(self.results),
            footnote=tr(
                "Local coefficients: red is positive, blue negative, and grey not significant. "
                "Each map has its own colour scale. {mask}.",
                mask=mask_caption(next(iter(masks.values()))),
            ),
            panels=[
                Panel(
                    masked.term.name,
                    location_caption() if masked.term.confounded else _share(masked),
                    results.renderer(field, masked, for_print=True),
                )
                for field, masked in masks.items()
            ],
            layer=self.results,
            layers=sorted(dict.fromkeys([self.results, *self.surroundings]), key=_depth),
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
            self._keep(layout, project, plate.title)

    def _project(self) -> QgsProject:
        if self.output is None and not self.keeps:
            raise InputError(tr("Choose a file for the maps, or add the layout to the project."))
        if self.output is not None and self.output.suffix.lower() not in {".pdf", ".png"}:
            raise InputError(tr("End the name of the maps' file with .pdf or .png."))
        project = self.job.context.project()
        if project is None and self.keeps:
            raise InputError(tr("No project is open, so the layout cannot be added to one."))
        # A layout only points to its project, and must not outlive it.
        project = project or QgsProject.instance()
        assert project is not None
        return project

    def _masks(self, results: StoredResults) -> dict[str, MaskedTerm]:
        import numpy as np

        from ....core.regression.design import INTERCEPT
        from ....core.regression.inference.masking import MaskedTerm

        fields = {term.name.casefold(): field for field, term in results.terms.items()}
        wanted = [name.strip() for name in self.variables.split(";") if name.strip()]
        if unknown := [name for name in wanted if name.casefold() not in fields]:
            raise InputError(
                tr(
                    "The layer has no coefficients for {unknown}. It has them for {known}.",
                    unknown=listing(unknown),
                    known=listing((term.name for term in results.terms.values()), most=40),
                )
            )
        wanted = wanted or sorted(fields, key=lambda name: name == INTERCEPT.casefold())
        chosen = (fields[name.casefold()] for name in wanted)
        masks = {field: MaskedTerm(results.terms[field], self.rule()) for field in chosen}
        for masked in masks.values():
            stored = f"sig_{masked.term.name}"
            rows = results.rows
            if rows.has(stored) and (np.isfinite(rows.numbers(stored)) != masked.significant).any():
                self.progress.warn(
                    tr(
                        "The layer's sig_ fields were masked by another level or rule. The maps "
                        "follow the one chosen here: {rule}.",
                        rule=masked.rule_name,
                    )
                )
        return masks

    def _keep(self, layout: QgsPrintLayout, project: QgsProject, title: str) -> None:
        """A layer that was opened from a path joins the project, as the layout needs it."""
        manager, opened = project.layoutManager(), self.job.context.temporaryLayerStore()
        assert manager is not None and opened is not None
        for layer in (self.results, *self.surroundings):
            if project.mapLayer(layer.id()) is None:
                project.addMapLayer(opened.takeMapLayer(layer) or layer)
        names = (title if n == 1 else f"{title} ({n})" for n in count(1))
        self.layout_name = next(name for name in names if manager.layoutByName(name) is None)
        layout.setName(self.layout_name)
        manager.addLayout(layout)


def _share(masked: MaskedTerm) -> str:
    return tr("Significant at {share:.0%} of the stations", share=masked.share)


def _depth(layer: QgsMapLayer) -> int:
    """Points over lines over polygons over rasters."""
    order = [Qgis.GeometryType.Point, Qgis.GeometryType.Line, Qgis.GeometryType.Polygon]
    shape = layer.geometryType() if isinstance(layer, QgsVectorLayer) else None
    return order.index(shape) if shape in order else len(order)


TOOLS = [PrintLayout]
