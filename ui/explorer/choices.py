"""The explorer's choices: which study, outcome, model and variable, under which mask."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsVectorLayer
from qgis.PyQt.QtCore import QSignalBlocker, Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QLabel, QSlider, QWidget

from ...core.errors import InputError
from ...core.i18n import tr
from ...core.regression.inference.masking import MaskedTerm, Rule
from ...processing.algorithms.models.options import MaskOptions
from ..widgets import choose, combo, form, refill, row, show_row
from .models import Model
from .view import ModelView

LEVELS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.025, 0.05, 0.1, 0.15, 0.2)
State = dict[str, Any]


class Choices(QWidget):
    changed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.all_models: list[Model] = []
        self.view: ModelView | None = None
        self.problem = ""
        """Why there is no view."""
        self._levels = list(LEVELS)
        self.studies, self.outcomes, self.models, self.maps = combo(), combo(), combo(), combo()
        self.rules = combo(MaskOptions.correction.options.items())
        self.rules.setToolTip(MaskOptions.correction.help)
        self.level, self.percent = QSlider(Qt.Orientation.Horizontal, pageStep=1), QLabel()
        self.level.setTickPosition(QSlider.TickPosition.TicksBelow)
        self.level.setToolTip(
            tr("Changes the map only. The layer's fields and the report keep the study's own mask.")
        )
        self.percent.setMinimumWidth(self.fontMetrics().horizontalAdvance("0.25%"))
        layout = form(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addRow(tr("Study"), self.studies)
        layout.addRow(tr("Outcome"), self.outcomes)
        layout.addRow(tr("Model"), self.models)
        layout.addRow(tr("Variable"), self.maps)
        layout.addRow(tr("Mask"), self.rules)
        layout.addRow(tr("Level"), row(self.level, self.percent))
        self.studies.activated.connect(lambda: self._chose("study"))
        self.outcomes.activated.connect(lambda: self._chose(*self.state().keys() - {"model"}))
        self.models.activated.connect(lambda: self._chose(*self.state()))
        for signal in (self.maps.activated, self.rules.activated, self.level.valueChanged):
            signal.connect(self._announce)

    @property
    def rule(self) -> Rule:
        return Rule(correction=self.rules.currentData(), alpha=self._levels[self.level.value()])

    @property
    def masked(self) -> MaskedTerm | None:
        """None for a map of something other than coefficients."""
        term = self.view.terms.get(self.maps.currentData())
        return None if term is None else MaskedTerm(term, self.rule)

    def state(self) -> State:
        boxes = {"study": self.studies, "outcome": self.outcomes, "model": self.models}
        state = {name: box.currentData() for name, box in boxes.items()}
        state |= {"correction": self.rule.correction, "alpha": self.rule.alpha}
        # A citywide model offers only its residuals: no reason to show those of the next model.
        return state | ({"map": self.maps.currentData()} if self.maps.count() > 1 else {})

    def offer(self, models: list[Model], state: State) -> None:
        """Choose as ``state`` says where that is possible, and else the best that there is."""
        self.all_models = models
        refill(self.studies, {m.study: m.title for m in models}.items(), state.get("study"))
        models = [m for m in models if m.study == self.studies.currentData()]
        refill(self.outcomes, {m.outcome: m.outcome for m in models}.items(), state.get("outcome"))
        models = [m for m in models if m.outcome == self.outcomes.currentData()]
        models.sort(key=lambda model: (not model.gave_findings, not model.fit.get("preferred")))
        refill(self.models, ((m.name, _title(m)) for m in models), state.get("model"))
        self.view = None
        self.problem = tr(
            "There is no study in this project. Run one from the study panel, or add a layer of "
            "its results."
        )
        self.setVisible(bool(models))
        if not models:
            return
        model = models[self.models.currentIndex()]
        show_row(self.studies, self.studies.count() > 1 or not model.table)
        show_row(self.outcomes, bool(model.table))
        show_row(self.models, bool(model.table))
        try:
            self.view = ModelView(model, next((m for m in models if m.fit.get("preferred")), model))
        except InputError as error:
            self.problem = str(error)
            return
        maps = self.view.maps()
        has_own = any(term.p_model is not None for term in self.view.terms.values())
        usual = MaskOptions.correction.options["fdr"]
        self.rules.setItemText(0, tr("The model's own test") if has_own else usual)
        for index in range(self.outcomes.count()):
            label = self.view.rows.labels[self.outcomes.itemData(index)]
            self.outcomes.setItemText(index, label.text)
        wanted = state.get("map") if state.get("map") in dict(maps) else self.view.first_map()
        refill(self.maps, maps, wanted)
        terms = (term for other in models for term in other.terms.values())
        ran_with = next(terms, vars(Rule()))
        alpha: float = (ran_with | state)["alpha"]
        self._levels = sorted({*LEVELS, alpha, ran_with["alpha"]})
        with QSignalBlocker(self.level):
            self.level.setMaximum(len(self._levels) - 1)
            self.level.setValue(self._levels.index(alpha))
        choose(self.rules, (ran_with | state)["correction"])
        self._enable()

    def draw(self) -> QgsVectorLayer:
        """Put the chosen map on the canvas, and return its layer."""
        return self.view.draw(self.maps.currentData(), self.masked, self.all_models)

    def show_term(self, name: str) -> None:
        choose(self.maps, next(f for f, term in self.view.terms.items() if term.name == name))
        self._announce()

    def _chose(self, *kept: str) -> None:
        self.offer(self.all_models, {k: v for k, v in self.state().items() if k in kept})
        self.changed.emit()

    def _enable(self) -> None:
        self.percent.setText(f"{100 * self.rule.alpha:g}%")
        for widget in (self.rules, self.level):
            widget.setEnabled(bool(self.view and self.view.terms))

    def _announce(self) -> None:
        self._enable()
        self.changed.emit()


def _title(model: Model) -> str:
    if not model.fit:
        return ""
    if (error := model.fit.get("typical_random")) is None:
        title = tr("{model}, adjusted R² {r2:.2f}", model=model.name, r2=model.fit["adj_r2"] or 0)
    else:
        title = tr("{model}, typically within {error:.0%}", model=model.name, error=error)
    return tr("{model} (best)", model=title) if model.fit["preferred"] else title
