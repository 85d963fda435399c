"""The results explorer's panel."""

from __future__ import annotations

from pathlib import Path
from typing import cast

from qgis.gui import QgisInterface, QgsDockWidget, QgsMapCanvas
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtWidgets import QGroupBox, QVBoxLayout, QWidget

from ...core.errors import InputError
from ...core.i18n import tr
from ..memory import project, recall, remember
from ..picking import PickTool
from ..widgets import button, choose, combo, note, refill, row, scrolling
from .actions import Actions
from .chart import EffectsChart
from .choices import Choices, State
from .marks import Marks
from .models import models_in_project
from .station import effects_at, riders_at, station_at


class Explorer(QgsDockWidget):
    def __init__(self, iface: QgisInterface) -> None:
        super().__init__(tr("StationLens results"))
        self.setObjectName("stationlens_explorer_panel")
        self.iface = iface
        self.canvas = cast(QgsMapCanvas, iface.mapCanvas())
        self.marks = Marks(self.canvas)
        self.tool = PickTool(self.canvas)
        self.choices, self.summary, self.riders = Choices(), note(), note()
        self.stations, self.chart, self.about_station = combo(), EffectsChart(), note()
        self.pick = button(tr("Pick on the map"), self.tool.toggle, "mActionIdentify")
        self.tool.use_button(self.pick)
        self.buttons = Actions(iface, self.choices)
        self._arrange()
        self._listed: tuple[str, list[str]] = "", []
        """The study whose stations are offered, and their names."""

        # Layers come and go in bursts, and are not ready while they do.
        self._soon = QTimer(self, singleShot=True, interval=100, timeout=self._reload)
        self._stale = ""
        self.canvas.mapCanvasRefreshed.connect(self._repaint_stale)
        self._watched: set[str] = set()
        project().layersAdded.connect(self._layers_changed)
        project().layersRemoved.connect(self._layers_changed)
        self.openedStateChanged.connect(self._opened_or_closed)
        self.choices.changed.connect(self._changed)
        self.chart.chosen.connect(self.choices.show_term)
        self.stations.activated.connect(self._show_station)
        self.tool.picked.connect(self._clicked)

    def open(self, study: str = "") -> None:
        """Show a study that has just been run, or else what was shown last."""
        self._reload({"study": str(Path(study).resolve())} if study else None)
        if self.choices.view is not None:
            self._changed()
            self.canvas.setMapTool(self.tool)

    def shut_down(self) -> None:
        project().layersAdded.disconnect(self._layers_changed)
        project().layersRemoved.disconnect(self._layers_changed)
        self.canvas.mapCanvasRefreshed.disconnect(self._repaint_stale)
        self.openedStateChanged.disconnect(self._opened_or_closed)
        self._opened_or_closed(False)
        self.tool.deleteLater()

    def _arrange(self) -> None:
        self.station_box = QGroupBox(tr("Station"))
        picker = row(self.stations, self.pick)
        picker.layout().setStretch(0, 1)
        inside = QVBoxLayout(self.station_box)
        for widget in (picker, self.riders, self.about_station, self.chart):
            inside.addWidget(widget)
        layout = QVBoxLayout(body := QWidget())
        layout.setContentsMargins(0, 0, 0, 0)
        for widget in (self.choices, self.summary, self.station_box):
            layout.addWidget(widget)
        layout.addStretch()
        self.setWidget(QWidget())
        outer = QVBoxLayout(self.widget())
        outer.setContentsMargins(4, 4, 4, 4)
        outer.addWidget(scrolling(body))
        outer.addWidget(self.buttons)

    def _layers_changed(self) -> None:
        if not self.isHidden():
            self._soon.start()

    def _opened_or_closed(self, opened: bool) -> None:
        if opened:
            self._soon.start()
        else:
            self._soon.stop()
            self.marks.clear()
            self.canvas.unsetMapTool(self.tool)

    def _reload(self, state: State | None = None) -> None:
        """Read the project's studies again, and leave the map as it is."""
        self._soon.stop()
        if state is None:
            state = recall("explorer")
            if state.get("outcome"):
                state["study"] = str(Path(project().readPath(state["study"])).resolve())
        models = models_in_project()
        for layer in (v for m in models for v in m.layers() if v.id() not in self._watched):
            self._watched.add(layer.id())
            # A new run into the same file changes the layer under the panel.
            layer.dataSourceChanged.connect(self._layers_changed)
        self._watched &= set(project().mapLayers())
        self.choices.offer(models, state)
        self._describe()

    def _changed(self) -> None:
        if self._describe():
            layer = self.choices.draw()
            self._stale = layer.id() if self.canvas.isDrawing() else ""
            state = self.choices.state()
            if state["outcome"]:
                state["study"] = project().writePath(state["study"])
            remember("explorer", state)

    def _repaint_stale(self) -> None:
        """A drawing that was under way puts the earlier map into QGIS's cache after the change."""
        stale, self._stale = project().mapLayer(self._stale), ""
        if stale is not None:
            stale.triggerRepaint()

    def _describe(self) -> bool:
        """Fill in the panel, and say whether there is a map to draw."""
        view, problem = self.choices.view, self.choices.problem
        try:
            self.summary.setText(view.summary(self.choices.masked) if view else problem)
        except InputError as error:
            view = None
            self.summary.setText(str(error))
        self.buttons.setVisible(view is not None)
        self.station_box.setVisible(view is not None)
        if view is None:
            self.marks.clear()
            return False
        self.buttons.enable()
        if self._listed != (listed := (view.model.study, view.rows.names.tolist())):
            names = sorted(enumerate(listed[1]), key=lambda pair: pair[1])
            refill(self.stations, [(None, tr("None chosen")), *names], None)
            self._listed = listed
        self._show_station()
        return True

    def _show_station(self) -> None:
        view, place, masked = self.choices.view, self.stations.currentData(), self.choices.masked
        self.marks.clear()
        self.riders.setVisible(place is not None)
        if place is None:
            self.chart.hide()
            self.about_station.setText(tr("Click a station on the map to see its effects."))
            return
        self.riders.setText(riders_at(place, view.model.outcome, view.best_rows))
        terms = list(view.masks(self.choices.rule).values())
        effects = effects_at(place, terms, view.model, view.rows, view.effects)
        current = masked.term.name if masked else ""
        self.chart.show_effects(effects, current)
        weights, sentence = view.neighbours(place, masked) if effects else (None, "")
        lines = [effect.description for effect in effects if effect.term == current]
        self.about_station.setText("\n".join(filter(None, [*lines, sentence])))
        self.marks.show(view.rows.lonlat, place, weights)

    def _clicked(self, lon: float, lat: float) -> None:
        if not self.station_box.isHidden():
            choose(self.stations, station_at(lon, lat, self.choices.view.rows))
            self._show_station()
            self.raise_()
