"""Parameters that are read against a layer: its fields, and a place in its CRS."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from qgis.core import (
    QgsProcessingParameterDefinition,
    QgsProcessingParameterField,
    QgsProcessingParameterPoint,
)

from ...core.errors import InputError
from ...core.i18n import listing, tr
from .tool import Parameter, Tool

if TYPE_CHECKING:
    from ..read.layers import Layer


class Field(Parameter[str]):
    """A field of the layer parameter named ``of``.

    Fields of every type are offered, because a CSV file's numbers arrive as text. The dialog
    starts a required one on ``suggest`` if the layer has that field, and otherwise blank.
    """

    def __init__(
        self,
        name: str,
        label: str,
        *,
        help: str,
        of: str = "INPUT",
        suggest: str = "",
        advanced: bool = False,
    ) -> None:
        super().__init__(name, label, help=help, advanced=advanced)
        self.of, self.suggest = of, suggest

    def definition(self) -> QgsProcessingParameterDefinition:
        definition = QgsProcessingParameterField(self.name, self.label, None, self.of)
        if not self.optional:
            definition.setGuiDefaultValueOverride(self.suggest or " ")
        return definition

    def read(self, tool: Tool) -> str:
        given = tool.job.algorithm.parameterAsString(tool.job.values, self.name, tool.job.context)
        return _parent(tool, self, self.of).field(given)


class Fields(Parameter[list[str]]):
    """Several fields. With ``optional``, none is an empty list."""

    def __init__(
        self,
        name: str,
        label: str,
        *,
        help: str,
        of: str = "INPUT",
        optional: bool = False,
        advanced: bool = False,
    ) -> None:
        super().__init__(name, label, help=help, advanced=advanced)
        self.of, self.optional = of, optional

    def definition(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterField(self.name, self.label, None, self.of, allowMultiple=True)

    def read(self, tool: Tool) -> list[str]:
        job = tool.job
        texts = job.algorithm.parameterAsStrings(job.values, self.name, job.context)
        if not isinstance(job.values.get(self.name), list):
            texts = [";".join(texts)]
        if not "".join(texts).replace(";", "").strip():
            if self.optional:
                return []
            raise InputError(tr("Choose at least one field for “{label}”.", label=self.label))
        layer = _parent(tool, self, self.of)
        # A model hands a step's text output over as a list of one.
        names = [name for text in texts for name in _listed(text, layer.fields.names())]
        return list(dict.fromkeys(self.among(layer, names, tool)))

    def among(self, layer: Layer, names: list[str], tool: Tool) -> list[str]:
        return [layer.field(name) for name in names]

    def shown(self, value: list[str]) -> str:
        return listing(value, most=len(value))


class Location(Parameter[tuple[float, float]]):
    """A point on the map, read as longitude and latitude.

    One typed without a CRS is in that of the layer parameter named ``of``.
    """

    def __init__(
        self, name: str, label: str, *, help: str, of: str = "INPUT", advanced: bool = False
    ) -> None:
        super().__init__(name, label, help=help, advanced=advanced)
        self.of = of

    def definition(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterPoint(self.name, self.label)

    def read(self, tool: Tool) -> tuple[float, float]:
        import numpy as np

        from ..read.crs import Projection

        job = tool.job
        point = job.algorithm.parameterAsPoint(job.values, self.name, job.context)
        given = job.values.get(self.name)
        crs = job.algorithm.parameterAsPointCrs(job.values, self.name, job.context)
        if not crs.isValid() or (isinstance(given, str) and "[" not in given):
            crs = _parent(tool, self, self.of).crs
        reference = Projection(crs, job.context.transformContext(), self.label)
        lon, lat = reference.to_lonlat(np.array([[point.x(), point.y()]]))[0]
        return float(lon), float(lat)

    def shown(self, value: tuple[float, float]) -> str:
        return f"{value[0]:.5f}, {value[1]:.5f}"


def _listed(text: str, fields: list[str]) -> list[str]:
    """Split at semicolons, but not at one inside the name of a field."""
    whole = sorted((field.strip() for field in fields if ";" in field), key=len, reverse=True)
    name = "|".join([*map(re.escape, whole), "[^;]+"])
    return [found for found in re.findall(rf"(?i)\s*({name})\s*(?=;|$)", text) if found.strip()]


def _parent(tool: Tool, parameter: Field | Fields | Location, name: str) -> Layer:
    layer: Layer | None = tool.value_of(name)
    if layer is None:
        raise InputError(
            tr(
                "“{parameter}” is set, but “{layer}” is empty. Choose that layer too.",
                parameter=parameter.label,
                layer=tool.job.algorithm.parameterDefinition(name).description(),
            )
        )
    return layer
