"""A parameter that takes any number of layers of one kind."""

from __future__ import annotations

from copy import copy
from typing import TYPE_CHECKING, Any

from qgis.core import (
    Qgis,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterMultipleLayers,
)

from ...core.i18n import listing
from .inputs import Opened, Rows
from .tool import Parameter, Tool

if TYPE_CHECKING:
    from ..read.layers import Layer


class Several(Parameter[list[tuple["Layer", Opened]]]):
    """Layers that are each read as `each` is, in one datum. None is an empty list."""

    def __init__(self, each: Rows) -> None:
        super().__init__(each.name, each.label, help=each.help)
        self.optional, self._each, self.datum = True, each, each.datum

    def declare(self, algorithm: QgsProcessingAlgorithm) -> None:
        super().declare(algorithm)
        if self.datum:
            self.datum.declare(algorithm)

    def definition(self) -> QgsProcessingParameterDefinition:
        kind = Qgis.ProcessingSourceType.VectorAnyGeometry
        return QgsProcessingParameterMultipleLayers(self.name, self.label, kind, optional=True)

    def open(
        self, algorithm: QgsProcessingAlgorithm, values: Any, context: QgsProcessingContext
    ) -> list[Opened | None]:
        given = values.get(self.name) or []
        if not isinstance(given, list | tuple):
            given = algorithm.parameterAsLayerList(values, self.name, context) or [given]
        return [self._each.open(algorithm, {self.name: one}, context) for one in given]

    def read(self, tool: Tool) -> list[tuple[Layer, Opened]]:
        layers = []
        for number, opened in enumerate(tool.job.opened[self.name]):
            one = copy(self._each)
            one.name = f"{self.name} {number}"
            tool.job.opened[one.name] = opened
            layers.append((one.read(tool), opened))
            del tool.job.opened[one.name]
        return layers

    def shown(self, value: list[tuple[Layer, Opened]]) -> str:
        return listing((layer.name for layer, _ in value), most=len(value))
