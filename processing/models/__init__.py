"""The shipped graphical models. tools/build_models.py writes the files beside this one."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessingModelAlgorithm,
    QgsProcessingMultiStepFeedback,
    QgsProcessingParameterEnum,
)
from qgis.PyQt.QtCore import QCoreApplication

from ...core.i18n import tr as translated
from ..framework.outputs import name_reports

_LAST = {"report": 1, "ledger": 2, "project": 3, "report_tables": 4, "report_figures": 5}


class _WithoutAliasWarnings(QgsProcessingMultiStepFeedback):
    """QGIS's own steps warn twice for each field with an alias that passes through them."""

    def pushWarning(self, warning: str | None) -> None:
        texts = (f"%1: {s} are not compatible with scratch layers" for s in ("Aliases", "Comments"))
        endings = (QCoreApplication.translate("QObject", text).partition("%1")[2] for text in texts)
        if not (warning or "").endswith(tuple(filter(None, endings))):
            super().pushWarning(warning)


class ShippedModel(QgsProcessingModelAlgorithm):
    """A model in the user's language."""

    def __init__(self, file: Path) -> None:
        super().__init__()
        self.file = file
        self.fromFile(str(file))
        self._order_outputs()
        self.setGroup(translated(self.group()))
        texts = {key: translated(text) for key, text in self.helpContent().items()}
        tooltip = texts["ALG_DESC"].partition("\n")[0]
        self.setHelpContent({**texts, "SHORT_DESCRIPTION": tooltip})
        for parameter in self.parameterDefinitions():
            parameter.setDescription(translated(parameter.description()))
            parameter.setHelp(texts.get(parameter.name(), ""))
            if isinstance(parameter, QgsProcessingParameterEnum):
                parameter.setOptions([translated(option) for option in parameter.options()])
        name_reports(self)

    def _order_outputs(self) -> None:
        """QGIS asks for them in alphabetical order. The main results should come first."""
        outputs = [output.clone() for output in self.destinationParameterDefinitions()]
        for output in sorted(outputs, key=lambda output: _LAST.get(output.name(), 0)):
            self.removeParameter(output.name())
            self.addParameter(output)

    def createInstance(self) -> ShippedModel:
        """QGIS's own copy, which a dialog shows, would lose the title and the outputs' labels."""
        return ShippedModel(self.file)

    def processAlgorithm(self, parameters: Any, context: Any, feedback: Any) -> dict[Any, Any]:
        """QGIS names a model's outputs in lower case, and would ignore a tool's spelling."""
        outputs = {output.name() for output in self.destinationParameterDefinitions()}
        parameters = {
            name.lower() if name.lower() in outputs else name: value
            for name, value in parameters.items()
        }
        # Outside the dialog, QGIS gives a step its own default in place of the model's.
        inputs = (p for p in self.parameterDefinitions() if not p.isDestination())
        parameters = {p.name(): p.defaultValue() for p in inputs if p.defaultValue()} | parameters
        # QGIS sends the warnings about aliases to the context's feedback.
        usual, quieter = context.feedback(), _WithoutAliasWarnings(1, feedback)
        context.setFeedback(quieter)
        try:
            return super().processAlgorithm(parameters, context, feedback)
        finally:
            context.setFeedback(usual)

    def displayName(self) -> str:
        """A model's name is also its id, so the title comes from its help."""
        return str(self.helpContent()["TITLE"])

    def shortHelpString(self) -> str:
        """As for the tools, the help on each parameter is its tooltip."""
        return str(self.helpContent()["ALG_DESC"])


def shipped_models() -> list[ShippedModel]:
    return [ShippedModel(file) for file in sorted(Path(__file__).parent.glob("*.model3"))]
