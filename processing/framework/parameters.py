"""Parameters that hold a plain value."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Literal, TypeVar

from qgis.core import (
    Qgis,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterDistance,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFile,
    QgsProcessingParameterMatrix,
    QgsProcessingParameterNumber,
    QgsProcessingParameterString,
)

from ...core.errors import InputError
from ...core.i18n import listing, tr
from .tool import Parameter, Tool

T = TypeVar("T")
N = TypeVar("N", int, float)


class Flag(Parameter[bool]):
    def __init__(
        self, name: str, label: str, *, help: str, default: bool = False, advanced: bool = False
    ) -> None:
        super().__init__(name, label, help=help, advanced=advanced)
        self.default = default

    def definition(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterBoolean(self.name, self.label, self.default)

    def read(self, tool: Tool) -> bool:
        return tool.job.algorithm.parameterAsBoolean(tool.job.values, self.name, tool.job.context)

    def shown(self, value: bool) -> str:
        return tr("yes") if value else tr("no")


class _Bounded(Parameter[N]):
    def __init__(
        self,
        name: str,
        label: str,
        *,
        help: str,
        default: N | None = None,
        minimum: float = 0,
        maximum: float = 2**31 - 1,
        advanced: bool = False,
    ) -> None:
        super().__init__(name, label, help=help, advanced=advanced)
        self.default: N | None = default
        self.minimum, self.maximum = minimum, maximum

    def bounded(self, definition: QgsProcessingParameterNumber) -> QgsProcessingParameterNumber:
        definition.setDefaultValue(self.default)
        definition.setMinimum(self.minimum)
        definition.setMaximum(self.maximum)
        return definition

    def number(self, tool: Tool) -> float:
        # QGIS checks the range of a typed value, but not of one that a model's step computed.
        value = tool.job.algorithm.parameterAsDouble(tool.job.values, self.name, tool.job.context)
        if math.isnan(value) or not self.minimum <= value <= self.maximum:
            raise InputError(
                tr(
                    "“{parameter}” is {value:g}; it must lie between {low:g} and {high:g}.",
                    parameter=self.label,
                    value=value,
                    low=self.minimum,
                    high=self.maximum,
                )
            )
        return value

    def shown(self, value: N) -> str:
        return f"{value:.10g}"


class Integer(_Bounded[int]):
    def definition(self) -> QgsProcessingParameterDefinition:
        kind = Qgis.ProcessingNumberParameterType.Integer
        return self.bounded(QgsProcessingParameterNumber(self.name, self.label, kind))

    def read(self, tool: Tool) -> int:
        return round(self.number(tool))


def random_seed() -> Integer:
    help = tr("The same seed gives the same result.")
    return Integer("SEED", tr("Random seed"), default=1, help=help, advanced=True)


class Number(_Bounded[float]):
    def definition(self) -> QgsProcessingParameterDefinition:
        kind = Qgis.ProcessingNumberParameterType.Double
        definition = QgsProcessingParameterNumber(self.name, self.label, kind)
        # The dialog rounds to these, so the default and the least value must survive them.
        needed = (
            len(f"{v:.12f}".rstrip("0").partition(".")[2])
            for v in (self.default or 0, self.minimum)
        )
        decimals = max(4 if self.maximum <= 1 else 2, *needed)
        definition.setMetadata({"widget_wrapper": {"decimals": decimals}})
        return self.bounded(definition)

    def read(self, tool: Tool) -> float:
        return self.number(tool)


class Metres(Number):
    """A distance on the ground, whatever the layer's CRS."""

    def definition(self) -> QgsProcessingParameterDefinition:
        definition = QgsProcessingParameterDistance(self.name, self.label)
        definition.setDefaultUnit(Qgis.DistanceUnit.Meters)
        definition.setMetadata({"widget_wrapper": {"decimals": 1}})
        return self.bounded(definition)

    def shown(self, value: float) -> str:
        return f"{value:.10g} m"


class Choice(Parameter[T]):
    """One of ``options``, a mapping from the value that core takes to its label, in index order."""

    def __init__(
        self,
        name: str,
        label: str,
        options: Mapping[T, str],
        *,
        help: str,
        default: int = 0,
        advanced: bool = False,
    ) -> None:
        super().__init__(name, label, help=help, advanced=advanced)
        self.options, self.default = options, default

    def definition(self) -> QgsProcessingParameterDefinition:
        labels = list(self.options.values())
        return QgsProcessingParameterEnum(self.name, self.label, labels, defaultValue=self.default)

    def read(self, tool: Tool) -> T:
        index = tool.job.algorithm.parameterAsEnum(tool.job.values, self.name, tool.job.context)
        return list(self.options)[index]

    def shown(self, value: T) -> str:
        return self.options[value]


def number_format_option() -> Choice[Literal["auto", "point", "comma"]]:
    """The tool's layers obey it by themselves."""
    return Choice(
        "NUMBER_FORMAT",
        tr("Number format"),
        {"auto": tr("As the numbers show"), "point": "1,234.5", "comma": "1.234,5"},
        help=tr("Needed only where the table leaves it open whether 1.234 is over a thousand."),
        advanced=True,
    )


class Choices(Parameter[list[T]]):
    """Any number of ``options``."""

    def __init__(
        self,
        name: str,
        label: str,
        options: Mapping[T, str],
        *,
        help: str,
        default: Sequence[int] = (),
        advanced: bool = False,
    ) -> None:
        super().__init__(name, label, help=help, advanced=advanced)
        self.options, self.default, self.optional = options, list(default), not default

    def definition(self) -> QgsProcessingParameterDefinition:
        labels = list(self.options.values())
        return QgsProcessingParameterEnum(self.name, self.label, labels, True, self.default or None)

    def read(self, tool: Tool) -> list[T]:
        if self.optional and tool.job.values.get(self.name) in (None, "", []):
            return []  # QGIS would read no value as the first option
        chosen = tool.job.algorithm.parameterAsEnums(tool.job.values, self.name, tool.job.context)
        return [option for index, option in enumerate(self.options) if index in chosen]

    def shown(self, value: list[T]) -> str:
        return listing(self.options[option] for option in value)


class Text(Parameter[str]):
    def __init__(
        self,
        name: str,
        label: str,
        *,
        help: str,
        default: str | None = None,
        multiline: bool = False,
        advanced: bool = False,
    ) -> None:
        super().__init__(name, label, help=help, advanced=advanced)
        self.default, self.multiline = default, multiline

    def definition(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterString(self.name, self.label, self.default, self.multiline)

    def read(self, tool: Tool) -> str:
        return tool.job.algorithm.parameterAsString(tool.job.values, self.name, tool.job.context)


class Numbers(Text):
    """Text that `numbers` reads as a list, such as ``400, 800``."""

    @staticmethod
    def numbers(text: str) -> list[float]:
        try:
            return [float(part) for part in text.translate(_SEPARATORS).split()]
        except ValueError:
            raise InputError(
                tr("“{text}” is not a list of numbers separated by commas.", text=text)
            ) from None


_SEPARATORS = str.maketrans(dict.fromkeys(",;，；、[]", " "))


class File(Parameter[str]):
    """A path. It may name a folder or hold a wildcard, and QGIS does not check that it exists."""

    def __init__(
        self, name: str, label: str, *, help: str, kinds: str, advanced: bool = False
    ) -> None:
        super().__init__(name, label, help=help, advanced=advanced)
        self.kinds = kinds

    def definition(self) -> QgsProcessingParameterDefinition:
        # Only this exact filter, untranslated, makes QGIS accept folders and wildcards.
        kinds = f"{self.kinds};;All files (*)"
        return QgsProcessingParameterFile(self.name, self.label, fileFilter=kinds)

    def read(self, tool: Tool) -> str:
        path = tool.job.algorithm.parameterAsFile(tool.job.values, self.name, tool.job.context)
        tool.job.stage.protect(path)
        return path

    def shown(self, value: str) -> str:
        return PurePath(value).name


class Pairs(Parameter[list[tuple[str, str]]]):
    """An optional table of two columns. Blank rows are ignored."""

    def __init__(
        self, name: str, label: str, headers: tuple[str, str], *, help: str, advanced: bool = False
    ) -> None:
        super().__init__(name, label, help=help, advanced=advanced)
        self.headers, self.optional = headers, True

    def definition(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterMatrix(self.name, self.label, 1, False, list(self.headers))

    def read(self, tool: Tool) -> list[tuple[str, str]]:
        from ..read.layers import as_texts

        job = tool.job
        # From a command line's text, QGIS would turn the code 0111 into the number 111.0.
        if isinstance(given := job.values.get(self.name), str):
            matrix = given.split(",")
        else:
            matrix = job.algorithm.parameterAsMatrix(job.values, self.name, job.context)
        cells = [(cell or "").strip() for cell in as_texts(matrix)]
        if len(cells) % 2 and any(cells):
            raise InputError(
                tr("“{parameter}” needs two values in every row.", parameter=self.label)
            )
        return [pair for pair in zip(cells[::2], cells[1::2], strict=False) if any(pair)]

    def shown(self, value: list[tuple[str, str]]) -> str:
        return listing((f"{left} → {right}" for left, right in value), most=len(value))
