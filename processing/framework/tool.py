"""What an algorithm's author writes: a class of parameters with a ``run`` method."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import cache
from typing import Any, ClassVar, Generic, TypeVar, overload

from qgis.core import (
    Qgis,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingParameterDefinition,
    QgsProperty,
)

from ...core.i18n import tr
from ...core.progress import Progress
from ..write.staging import Stage

T = TypeVar("T")
P = TypeVar("P", bound="Parameter[Any]")


class Group(Enum):
    """The toolbox sorts groups by name, so the numbers keep them in the order of work."""

    PREPARE = tr("1 Prepare data")
    AREAS = tr("2 Station areas")
    OUTCOMES = tr("3 Outcomes")
    MEASURES = tr("4 Built environment")
    MODELS = tr("5 Models")
    DECISIONS = tr("6 Decisions")
    SEM = tr("7 Structural equation models")
    PUBLISH = tr("8 Publish")


@dataclass
class Job:
    """One run of one tool."""

    algorithm: QgsProcessingAlgorithm
    values: dict[str, Any]
    opened: dict[str, Any]
    """What `Parameter.open` gave."""
    context: QgsProcessingContext
    progress: Progress
    stage: Stage
    warnings: list[str]
    """Every warning logged so far, for the report."""
    read: dict[str, Any] = field(default_factory=dict)
    results: dict[str, Any] = field(default_factory=dict)
    finishing: list[Callable[[], None]] = field(default_factory=list)
    """Steps for once the run has succeeded and its files are in place."""
    afterwards: list[Callable[[QgsProcessingContext], None]] = field(default_factory=list)
    """Steps for the main thread, after those."""


class Parameter(Generic[T]):
    """Declared once on a tool's class; on the running tool it reads as its value."""

    def __init__(self, name: str, label: str, *, help: str, advanced: bool = False) -> None:
        self.name, self.label, self.help, self.advanced = name, label, help, advanced
        self.optional = False

    def definition(self) -> QgsProcessingParameterDefinition:
        raise NotImplementedError

    def open(
        self, algorithm: QgsProcessingAlgorithm, values: Any, context: QgsProcessingContext
    ) -> Any:
        """Find a layer for `read`, on the main thread.

        Looking one up frees the project's cached expression scope. From a worker, that crashes
        QGIS if the main thread is filling the cache just then, as it does to draw a legend.
        """

    def read(self, tool: Tool) -> T:
        raise NotImplementedError

    def shown(self, value: T) -> str:
        """The value as a report's table of settings gives it."""
        return str(value)

    def declare(self, algorithm: QgsProcessingAlgorithm) -> None:
        definition = self.definition()
        definition.setHelp(self.help)
        if self.optional:
            definition.setFlags(definition.flags() | Qgis.ProcessingParameterFlag.Optional)
        if self.advanced:
            definition.setFlags(definition.flags() | Qgis.ProcessingParameterFlag.Advanced)
        algorithm.addParameter(definition)

    def is_given(self, job: Job) -> bool:
        given = job.values.get(self.name)
        if isinstance(given, QgsProperty):
            given = given.value(job.context.expressionContext())[0]
        elif given is None:
            given = job.algorithm.parameterDefinition(self.name).defaultValue()
        is_null = getattr(given, "isNull", bool)
        return not (given is None or is_null() or (isinstance(given, str | list) and not given))

    def value(self, tool: Tool) -> T:
        if self.name not in tool.job.read:
            tool.job.read[self.name] = self.read(tool)
        value: T = tool.job.read[self.name]
        return value

    @overload
    def __get__(self: P, tool: None, owner: type) -> P: ...
    @overload
    def __get__(self, tool: Tool, owner: type) -> T: ...
    def __get__(self, tool: Tool | None, owner: type) -> Any:
        return self if tool is None else self.value(tool)


class Maybe(Parameter[T | None]):
    """Makes a parameter optional: it reads as None when left empty."""

    def __init__(self, inner: Parameter[T]) -> None:
        super().__init__(inner.name, inner.label, help=inner.help)
        self.inner = inner
        inner.optional = True

    def declare(self, algorithm: QgsProcessingAlgorithm) -> None:
        self.inner.declare(algorithm)

    def open(
        self, algorithm: QgsProcessingAlgorithm, values: Any, context: QgsProcessingContext
    ) -> Any:
        return self.inner.open(algorithm, values, context)

    def read(self, tool: Tool) -> T | None:
        return self.inner.read(tool) if self.inner.is_given(tool.job) else None

    def shown(self, value: T | None) -> str:
        return "" if value is None else self.inner.shown(value)


class Tool:
    """An algorithm. Mixins that hold shared parameters are subclasses too."""

    id: ClassVar[str]
    title: ClassVar[str]
    group: ClassVar[Group]
    help: ClassVar[str]
    """Plain paragraphs, with a blank line between them. The first is the toolbox's tooltip."""
    tags: ClassVar[str]
    """Search words, separated by commas."""
    main_thread: ClassVar[bool] = False
    """For tools that use the project or Qt's painting, which worker threads must not."""
    first: ClassVar[Sequence[str]] = ("INPUT",)
    """The names of the parameters that lead the dialog, in their order."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.progress = job.progress

    def run(self) -> None:
        raise NotImplementedError

    @classmethod
    @cache
    def parameters(cls) -> Sequence[Parameter[Any]]:
        """In the dialog's order: `first`, then as the class reads, from its bases to its body."""
        members = (getattr(cls, name) for name in dict.fromkeys(_declared(cls)))
        found = {member.name: member for member in members if isinstance(member, Parameter)}
        return [found[name] for name in dict.fromkeys([*cls.first, *found]) if name in found]

    def value_of(self, name: str) -> Any:
        return next(p for p in self.parameters() if p.name == name).value(self)

    def settings(self) -> list[tuple[str, str]]:
        """The label and value of every input that is set."""
        shown = [(p.label, p.shown(p.value(self))) for p in self.parameters()]
        return [(label, value) for label, value in shown if value]


def _declared(tool: type) -> list[str]:
    return [*(name for base in tool.__bases__ for name in _declared(base)), *vars(tool)]
