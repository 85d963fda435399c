"""A graphical model as a column of steps, each with its inputs to the left."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from qgis.core import (
    Qgis,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelComment,
    QgsProcessingModelOutput,
    QgsProcessingModelParameter,
)
from qgis.PyQt.QtCore import QPointF, QSizeF

from stationlens.core.i18n import tr

Source = QgsProcessingModelChildParameterSource

SIDE_X, INPUT_X, STEP_X, OUTPUT_X = 140, 410, 790, 1100
"""Fields and advanced options stand beside the input that they follow."""
ROW = 56
BOX = QSizeF(230, 30)


@dataclass(frozen=True)
class Ask:
    """A parameter that the model's user fills in. Its type, help and default are the tool's."""

    name: str
    label: str = ""
    help: str | None = None
    required: bool = False
    """For a parameter that the tool can do without, but the study cannot."""
    advanced: bool = False
    of: str | None = None
    """The model's layer input whose field this is."""
    suggest: str | None = None
    """The field that the dialog starts with, if the layer has it."""
    like: str | None = None
    """An earlier input whose type this has, instead of the tool's."""
    default: Any = None
    """In place of the tool's."""


@dataclass(frozen=True)
class From:
    """An earlier step's output."""

    step: str
    output: str = "OUTPUT"


@dataclass(frozen=True)
class Keep:
    """A destination that becomes an output of the model. Its name is its label in lower case."""

    name: str
    help: str | None = None


class Study:
    def __init__(self, name: str, title: str, help: str, group: str = "") -> None:
        """The help's first paragraph is the toolbox's tooltip."""
        self.model = QgsProcessingModelAlgorithm(name, group or tr("Published studies"))
        self._help = {"TITLE": title, "ALG_DESC": help}
        self._inputs: list[str] = []
        self._top = 50.0

    def step(self, name: str, tool: str, title: str, note: str = "", /, **parameters: Any) -> From:
        """Add a step. A parameter is an `Ask`, `From` or `Keep`, a tuple of them, or a value."""
        child = QgsProcessingModelChildAlgorithm(tool if ":" in tool else f"stationlens:{tool}")
        child.setChildId(name)
        child.setDescription(title)
        algorithm = child.algorithm()
        if algorithm is None:
            raise ValueError(f"there is no tool {tool}")
        kept: dict[str | None, QgsProcessingModelOutput] = {}
        top = bottom = self._top
        side = top - ROW
        if parameters.get("REPORT") and parameters["REPORT"].name == "Report":
            parameters["REPORT_TABLES"] = Keep(tr("Report tables"))
            parameters["REPORT_FIGURES"] = Keep(tr("Report figures"))
        for key, value in parameters.items():
            definition = algorithm.parameterDefinition(key)
            if definition is None:
                raise ValueError(f"{tool} has no parameter {key}")
            if isinstance(value, Keep):
                kept[value.name] = output = QgsProcessingModelOutput(value.name, value.name)
                output.setChildId(name)
                output.setChildOutputName(key)
                self._help[value.name.lower().replace(" ", "_")] = value.help or definition.help()
                continue
            sources = value if isinstance(value, tuple) else (value,)
            child.addParameterSources(key, [_source(source) for source in sources])
            value = sources[-1]
            if not isinstance(value, Ask) or value.name in self._inputs:
                continue
            if value.of or value.advanced:
                side = max(side + ROW, bottom - ROW)
                self._ask(value, definition, SIDE_X, side)
            else:
                bottom = max(bottom, side + ROW)
                self._ask(value, definition, INPUT_X, bottom)
                bottom += ROW
        bottom = max(bottom, side + ROW, top + ROW)
        middle = (top + bottom - ROW) / 2
        _place(child, STEP_X, middle)
        for row, output in enumerate(kept.values()):
            _place(output, OUTPUT_X, middle + ROW * row)
        child.setModelOutputs(kept)
        if note:
            comment = QgsProcessingModelComment(note)
            _place(comment, OUTPUT_X, middle - ROW)
            comment.setSize(QSizeF(BOX.width(), 56))
            child.setComment(comment)
        self.model.addChildAlgorithm(child)
        self._top = bottom + 50
        return From(name)

    def _ask(self, ask: Ask, offered: Any, x: float, y: float) -> None:
        definition: Any = (self.model.parameterDefinition(ask.like) or offered).clone()
        definition.setName(ask.name)
        definition.setDescription(ask.label or offered.description())
        definition.setHelp(ask.help or offered.help())
        flags = definition.flags() & ~Qgis.ProcessingParameterFlag.Advanced
        if ask.advanced:
            flags |= Qgis.ProcessingParameterFlag.Advanced
        if ask.required:
            flags &= ~Qgis.ProcessingParameterFlag.Optional
        definition.setFlags(Qgis.ProcessingParameterFlags(flags))
        if ask.default is not None:
            definition.setDefaultValue(ask.default)
        if ask.of:
            definition.setParentLayerParameterName(ask.of)
            definition.setGuiDefaultValueOverride(ask.suggest)
        component = QgsProcessingModelParameter(ask.name)
        _place(component, x, y)
        self._help[ask.name] = definition.help()
        self._inputs.append(ask.name)
        self.model.addModelParameter(definition, component)

    def ask_first(self, *names: str) -> None:
        """The dialog otherwise asks in the order of the steps."""
        self._inputs = list(dict.fromkeys([*names, *self._inputs]))

    def save(self, path: Path) -> None:
        model = self.model
        model.setHelpContent(self._help)
        model.setParameterOrder(self._inputs)
        model.updateDestinationParameters()
        valid, issues = model.validate()
        if not valid:
            raise ValueError(issues)
        model.toFile(str(path))
        # Qt writes attributes in random order, which would change every line at every build.
        text = ElementTree.canonicalize(from_file=path).replace("></Option>", "/>")
        path.write_text(f"<!DOCTYPE model>\n{text}\n", encoding="utf-8")


def _source(value: Any) -> QgsProcessingModelChildParameterSource:
    if isinstance(value, Ask):
        return Source.fromModelParameter(value.name)
    if isinstance(value, From):
        return Source.fromChildOutput(value.step, value.output)
    return Source.fromStaticValue(value)


def _place(component: Any, x: float, y: float) -> None:
    component.setSize(BOX)
    component.setPosition(QPointF(x, y))
