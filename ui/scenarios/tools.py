"""The buttons that turn a click on the map into an edit of the scenario."""

from __future__ import annotations

from functools import partial

import numpy as np
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QDoubleSpinBox, QSpinBox, QWidget

from ...core.decisions.scenarios.forecaster import Forecaster
from ...core.decisions.scenarios.land_use import thing_label, things_seen
from ...core.i18n import tr
from ...core.space.ground import geocentric
from ...core.study.stations import StationTable
from ..picking import PickTool
from ..widgets import button, combo, form, refill, row, show_row
from .drafts import Draft, Edit, Kind

HOMES = "homes"
_USUAL_AMOUNT = {HOMES: 2000, "residents": 5000, "jobs": 5000, "bus_stops": 5, "pois": 20}


class EditTools(QWidget):
    clicked = pyqtSignal(str, float, float)
    """The kind of edit, and its longitude and latitude."""

    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__()
        self.canvas = canvas
        self.things: dict[str, str] = {}
        """What the study can see, with its label."""
        labels: dict[Kind, tuple[str, str]] = {
            "open": (tr("Add a station"), "mActionCapturePoint"),
            "close": (tr("Close a station"), "mActionDeleteSelected"),
            "add": (tr("Build"), "symbologyAdd"),
        }
        self.tools = {kind: PickTool(canvas) for kind in labels}
        self.buttons = {k: button(text, self.tools[k].toggle, i) for k, (text, i) in labels.items()}
        for kind, tool in self.tools.items():
            tool.use_button(self.buttons[kind])
            tool.picked.connect(partial(self.clicked.emit, kind))
        self.amount = QSpinBox(minimum=-1_000_000, maximum=1_000_000)
        self.thing = combo()
        self.thing.currentIndexChanged.connect(self._thing_chosen)
        self.household = QDoubleSpinBox(
            minimum=1, maximum=10, singleStep=0.1, decimals=1, value=2.3
        )
        layout = form(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addRow(row(self.buttons["open"], self.buttons["close"]))
        layout.addRow(building := row(self.buttons["add"], self.amount, self.thing))
        building.layout().setStretch(2, 1)
        layout.addRow(tr("Residents in a home"), self.household)

    def offer(self, forecaster: Forecaster) -> None:
        stations = forecaster.study.stations
        fields = [
            f for f in forecaster.effects.design.fields if stations.columns[f].dtype != object
        ]
        self.things = {t: thing_label(t, stations.labels).title for t in things_seen(fields)}
        homes = {HOMES: tr("Homes")} if "residents" in self.things else {}
        refill(self.thing, (homes | self.things).items(), self.thing.currentData())
        self.buttons["add"].setEnabled(bool(self.things))
        self._thing_chosen()

    def edit(
        self, kind: Kind, lon: float, lat: float, draft: Draft, stations: StationTable
    ) -> Edit:
        if kind == "add":
            thing, amount = self.thing.currentData(), float(self.amount.value())
            if thing == HOMES and HOMES not in self.things:
                thing, amount = "residents", float(round(amount * self.household.value()))
            return Edit(kind, lon, lat, thing, amount)
        if kind == "open":
            taken = {edit.name for edit in draft.edits}
            names = (tr("Planned {number}", number=n + 1) for n in range(len(taken) + 1))
            return Edit(kind, lon, lat, next(name for name in names if name not in taken))
        apart = geocentric(stations.lonlat) - geocentric(np.array([[lon, lat]]))
        nearest = int(np.nanargmin(np.linalg.norm(apart, axis=1)))
        lon, lat = stations.lonlat[nearest].tolist()
        return Edit(kind, lon, lat, str(stations.names[nearest]))

    def put_away(self) -> None:
        for tool in self.tools.values():
            self.canvas.unsetMapTool(tool)

    def _thing_chosen(self) -> None:
        thing = self.thing.currentData()
        self.amount.setValue(_USUAL_AMOUNT.get(thing, 1))
        show_row(self.household, thing == HOMES and HOMES not in self.things)
