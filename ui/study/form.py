"""The five steps of the study panel."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any

from qgis.core import Qgis, QgsFeatureRequest, QgsVectorLayer
from qgis.gui import QgsFileWidget, QgsMapCanvas
from qgis.PyQt.QtCore import QMetaObject, QObject, pyqtSignal
from qgis.PyQt.QtWidgets import QFormLayout, QGroupBox, QSpinBox, QVBoxLayout, QWidget

from ...core.errors import InputError
from ...core.i18n import tr
from ...core.progress import SILENT
from ...core.study.areas import USUAL_RADIUS
from ...processing.algorithms.measures.base import POI_PRESETS, ROAD_PRESETS
from ...processing.algorithms.study.compare import CompareModels
from ...processing.algorithms.study.measuring import Measuring
from ..memory import project
from ..tools import open_dialog
from ..widgets import button, choose, combo, form, row, show_row
from .inputs import Counts, FieldsInput, FlagInput, Grouped, LayerInput, ScaleInput, Settings
from .places import CentreInput, LinesInput, PoiLayers
from .steps import AREAS, algorithm

POINTS, LINES = Qgis.LayerFilter.PointLayer, Qgis.LayerFilter.LineLayer
POLYGONS, RASTERS = Qgis.LayerFilter.PolygonLayer, Qgis.LayerFilter.RasterLayer
_NUMBER = re.compile(r"\W*\d[\d\W]*|True|False")


class StudyForm(QWidget):
    changed = pyqtSignal()
    refused = pyqtSignal(str)

    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__()
        self.centre = CentreInput(canvas, POINTS, LINES, POLYGONS)
        self.inputs: dict[str, Any] = {}
        self._field_watch: QMetaObject.Connection | None = None
        self._steps = QVBoxLayout(self)
        self._steps.setContentsMargins(0, 0, 0, 0)
        self._step = form()
        for build in (self._stations, self._areas, self._outcome, self._variables, self._run):
            build()
        self._steps.addStretch()
        self.inputs["INPUT"].layers.layerChanged.connect(self._stations_changed)
        self.show_settings({})

    def settings(self) -> Settings:
        settings = {"AREAS": self.areas.currentData(), "REACH": self.reach.value()}
        if path := self.output.filePath().strip():
            settings["OUTPUT"] = path
        for part in self.inputs.values():
            settings |= part.settings()
        return settings

    def show_settings(self, settings: Settings) -> None:
        for part in self.inputs.values():
            part.show_settings(settings)
        choose(self.areas, settings.get("AREAS"))
        self._areas_changed()
        self.reach.setValue(settings.get("REACH", self.reach.value()))
        self.output.setFilePath(settings.get("OUTPUT", ""))

    def _begin(self, title: str) -> QFormLayout:
        box = QGroupBox(title)
        self._steps.addWidget(box)
        self._step = form(box)
        return self._step

    def _add(self, label: str, part: Any) -> None:
        self.inputs[part.name] = part
        part.changed.connect(self.changed)
        if isinstance(part, Grouped):
            part.refused.connect(self.refused)
        self._step.addRow(*([label] if label else []), part)

    def _stations(self) -> None:
        self._begin(tr("1  Stations"))
        self._add("", LayerInput("INPUT", POINTS, POLYGONS))
        self._add("", FlagInput("SELECTED", tr("Selected stations only")))

    def _areas(self) -> None:
        self._area_rows = self._begin(tr("2  Station areas"))
        self.areas = combo((key, Measuring.area.options[area]) for key, area in AREAS.items())
        self.reach = QSpinBox(minimum=50, maximum=100_000, singleStep=100, suffix=" m")
        self._step.addRow(self.areas)
        self._step.addRow(tr("Radius"), self.reach)
        self._add(tr("Streets"), LayerInput("NETWORK", LINES))
        self._add(tr("Entrances"), LayerInput("ENTRANCES", POINTS))
        self._add(tr("Boundary"), LayerInput("BOUNDARY", POLYGONS))
        self.areas.currentIndexChanged.connect(self._areas_changed)
        self.reach.valueChanged.connect(self.changed)

    def _outcome(self) -> None:
        self._begin(tr("3  Outcome"))
        self._add("", FieldsInput("DEPENDENT", tr("Tick the fields to explain")))
        self.from_table = button(tr("From the operator's table…"), lambda: self._count("ridership"))
        self._step.addRow(self.from_table)
        self.from_trips = button(tr("From bike trips…"), lambda: self._count("biketrips"))
        self.from_taps = button(tr("From card taps…"), lambda: self._count("transferrates"))
        self._step.addRow(row(self.from_trips, self.from_taps))

    def _variables(self) -> None:
        self._begin(tr("4  Variables: give the layers that you have"))
        self._add(tr("Population"), Counts("POPULATION"))
        self._add(tr("Jobs"), Counts("JOBS"))
        self._add(tr("POIs"), PoiLayers(POI_PRESETS, POINTS, POLYGONS))
        self._add(tr("Land use"), Grouped("LAND_USE", "LAND_USE", {}, POLYGONS, RASTERS))
        self._add(tr("Roads"), Grouped("ROADS", "ROAD", ROAD_PRESETS, LINES))
        self._add(tr("Bike lanes"), LayerInput("BIKE_LANES", LINES))
        self._add(tr("Car parks"), LayerInput("PARKING", POINTS, POLYGONS))
        self._add(tr("City centre"), self.centre)
        self._add(tr("Bus stops"), LayerInput("BUS_STOPS", POINTS))
        self._add(tr("Rail lines"), LinesInput())
        self._add(tr("Station fields"), own := FieldsInput("EXPLANATORY", tr("None")))
        own.setToolTip(tr("Numbers, yes/no fields and station types, such as terminus or mode."))

    def _run(self) -> None:
        self._begin(tr("5  Run"))
        self._add(tr("Scale"), ScaleInput())
        self._add("", _flag(CompareModels.screens))
        validates = CompareModels.validates_up_to
        self._add("", FlagInput("VALIDATE", validates.label, validates.help, default=True))
        self.output = QgsFileWidget()
        self.output.setStorageMode(QgsFileWidget.StorageMode.SaveFile)
        self.output.setFilter("GeoPackage (*.gpkg)")
        self.output.lineEdit().setPlaceholderText(tr("A new GeoPackage"))
        self.output.fileChanged.connect(self.changed)
        self._step.addRow(tr("Save as"), self.output)

    def _stations_changed(self) -> None:
        layer = self.inputs["INPUT"].vector
        if self._field_watch is not None:
            QObject.disconnect(self._field_watch)
        self._field_watch = (
            None if layer is None else layer.updatedFields.connect(self._offer_fields)
        )
        self._offer_fields()
        is_areas = layer is not None and layer.geometryType() == Qgis.GeometryType.Polygon
        self.areas.model().item(self.areas.findData("")).setEnabled(is_areas)
        if is_areas == bool(self.areas.currentData()):
            choose(self.areas, "" if is_areas else None)

    def _offer_fields(self) -> None:
        layer = self.inputs["INPUT"].vector
        numbers, types = ([], []) if layer is None else _usable_fields(layer)
        self.inputs["DEPENDENT"].offer(numbers)
        self.inputs["EXPLANATORY"].offer([*numbers, *types])

    def _areas_changed(self) -> None:
        kind = self.areas.currentData()
        if kind:
            self.reach.setValue(USUAL_RADIUS[AREAS[kind]])
        walks = kind == "walksheds"
        label = tr("Walking distance") if walks else tr("Radius")
        self._area_rows.labelForField(self.reach).setText(label)
        rows = [self.reach, *map(self.inputs.get, ("BOUNDARY", "NETWORK", "ENTRANCES"))]
        for widget, shown in zip(rows, (kind, kind, walks, walks), strict=True):
            show_row(widget, bool(shown))
        self.changed.emit()

    def _count(self, tool: str) -> None:
        """Open the tool that counts an outcome, and carry on with the stations that it gives."""
        stations = self.inputs["INPUT"]
        before = set(project().mapLayers())
        open_dialog(tool, stations.settings() | _name_field(stations.vector))
        added = [layer for key, layer in project().mapLayers().items() if key not in before]
        known = stations.vector.fields().names() if stations.vector is not None else []
        counted = [v for v in added if isinstance(v, QgsVectorLayer) and v.isSpatial()]
        if counted:
            # A tool that takes a datum gives corrected positions.
            kept = {} if algorithm(tool).parameterDefinition("INPUT_DATUM") else stations.settings()
            stations.show_settings(kept | {"INPUT": counted[-1].id()})
            self.inputs["SELECTED"].setChecked(False)
            new = [name for name in counted[-1].fields().names() if name not in known]
            if not self.inputs["DEPENDENT"].checkedItems():
                self.inputs["DEPENDENT"].setCheckedItems(
                    [n for n in new if n.endswith(("_weekday", "_daily"))][:1]
                )


def _name_field(layer: QgsVectorLayer | None) -> Settings:
    """If it cannot be found, the tool's dialog asks for it, and says what is wrong."""
    with suppress(InputError, ModuleNotFoundError):
        from ...processing.read.layers import Layer

        if layer is not None:
            field = Layer(layer, project().transformContext(), SILENT).name_field
            return {"NAME_FIELD": field} if field else {}
    return {}


def _flag(parameter: Any) -> FlagInput:
    return FlagInput(parameter.name, parameter.label, parameter.help, default=parameter.default)


def _usable_fields(layer: QgsVectorLayer) -> tuple[list[str], list[str]]:
    """Those of numbers, which in a CSV file are text; and those of a few recurring types."""
    rows = [
        feature.attributes() for feature in layer.getFeatures(QgsFeatureRequest().setLimit(500))
    ]
    numbers, types = [], []
    for index, field in enumerate(layer.fields()):
        values = {str(row[index]) for row in rows}
        if field.isNumeric() or any(map(_NUMBER.fullmatch, values)):
            numbers.append(field.name())
        elif 1 < len(values) <= len(rows) / 3:
            types.append(field.name())
    return [name for name in numbers if name != "fid"], types
