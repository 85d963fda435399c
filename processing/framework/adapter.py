"""The one QGIS algorithm class: it runs a `Tool`, and owns errors, progress and cancelling."""

from __future__ import annotations

import errno
import threading
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from qgis.core import (  # type: ignore[attr-defined]
    Qgis,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QIcon

from ...core.errors import InputError, StationLensError
from ...core.i18n import tr
from ...core.packages import missing_package_message
from ...core.progress import Progress
from ...core.regression.engine.threads import one_blas_thread
from ..read.sources import Place, file_of
from ..write.opening import layers_of
from ..write.staging import Stage
from .outputs import Output, ReportOutput, name_reports
from .tool import Group, Job, Tool

ICONS = Path(__file__).resolve().parents[1] / "icons"
_MODELLING = (Group.MODELS, Group.DECISIONS, Group.SEM)

Dialogs = Callable[["Algorithm", Any], Any]
"""Gives a dialog for an algorithm and a parent window, or None for the one that QGIS builds."""


class Algorithm(QgsProcessingAlgorithm):
    def __init__(self, tool: type[Tool], dialogs: Dialogs | None = None) -> None:
        super().__init__()
        self.tool, self._dialogs = tool, dialogs
        self._afterwards: list[Callable[[QgsProcessingContext], None]] = []
        self._edited: list[Place] = []
        self._project = ""
        self._opened: dict[str, Any] = {}
        self._main_thread: int | None = None

    def createInstance(self) -> Algorithm:
        return Algorithm(self.tool, self._dialogs)

    def name(self) -> str:
        return self.tool.id

    def displayName(self) -> str:
        return self.tool.title

    def group(self) -> str:
        return self.tool.group.value

    def groupId(self) -> str:
        return self.tool.group.name.lower()

    def tags(self) -> list[str]:
        return [tag.strip() for tag in self.tool.tags.replace("，", ",").split(",")]

    def shortHelpString(self) -> str:
        return self.tool.help

    def shortDescription(self) -> str:
        return self.tool.help.partition("\n")[0]

    def icon(self) -> QIcon:
        return QIcon(self.svgIconPath())

    def svgIconPath(self) -> str:
        return str(ICONS / f"{self.groupId()}.svg")

    def flags(self) -> Qgis.ProcessingAlgorithmFlags:
        flags = super().flags()
        return flags | Qgis.ProcessingAlgorithmFlag.NoThreading if self.tool.main_thread else flags

    def createCustomParametersWidget(self, parent: Any = None) -> Any:
        return self._dialogs(self, parent) if self._dialogs else None

    def initAlgorithm(self, configuration: Any = None) -> None:
        def place(parameter: object) -> int:
            return isinstance(parameter, Output) + isinstance(parameter, ReportOutput)

        for parameter in sorted(self.tool.parameters(), key=place):
            parameter.declare(self)
        name_reports(self)

    def prepareAlgorithm(
        self, parameters: Any, context: QgsProcessingContext, feedback: QgsProcessingFeedback | None
    ) -> bool:
        """QGIS calls this and `postProcessAlgorithm` on the main thread, in models too."""
        self._main_thread = threading.get_ident()
        self._opened = {p.name: p.open(self, parameters, context) for p in self.tool.parameters()}
        self._project = project.fileName() if (project := context.project()) else ""
        self._edited = [
            place
            for layer in layers_of(context.project())
            if isinstance(layer, QgsVectorLayer) and layer.isEditable()
            if (place := file_of(layer))
        ]
        return True

    def processAlgorithm(
        self, parameters: Any, context: QgsProcessingContext, feedback: QgsProcessingFeedback | None
    ) -> dict[str, Any]:
        try:
            job = self._run(parameters, context, feedback or QgsProcessingFeedback())
            self._afterwards = job.afterwards
            # QGIS only logs a failure in postProcessAlgorithm, and qgis_process would exit with 0.
            if threading.get_ident() == self._main_thread:
                self._finish(context)
        except StationLensError as error:
            message = str(error)
        except ModuleNotFoundError as error:
            message = missing_package_message(error)
        except MemoryError:
            message = tr("The computer ran out of memory. Close other programs or use less data.")
        except OSError as error:
            message = _file_message(error)
        else:
            return job.results
        # Raised out here, so that QGIS prints no chain of Python exceptions with it.
        raise QgsProcessingException(message)

    def postProcessAlgorithm(
        self, context: QgsProcessingContext, feedback: QgsProcessingFeedback | None
    ) -> dict[str, Any]:
        try:
            self._finish(context)
        except StationLensError as error:
            raise QgsProcessingException(str(error)) from None
        return {}

    def _finish(self, context: QgsProcessingContext) -> None:
        steps, self._afterwards = self._afterwards, []
        for step in steps:
            step(context)

    def _run(
        self, parameters: Any, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Job:
        warnings: list[str] = []
        said: set[str] = set()

        def info(message: str) -> None:
            if message not in said:
                said.add(message)
                feedback.pushInfo(message)

        def warn(message: str) -> None:
            if message not in warnings:
                warnings.append(message)
                feedback.pushWarning(message)

        progress = Progress(
            show=lambda done: feedback.setProgress(round(100 * done)),
            info=info,
            warn=warn,
            is_cancelled=feedback.isCanceled,
        )
        _check_gdal()
        with Stage(self._edited, self._project) as stage:
            job = Job(
                self, parameters, self._opened, context, progress.part(0, 0.95), stage, warnings
            )
            # These point back at the job. Left to Python's collector, the layers that they hold
            # would keep their files open, and be destroyed later in any thread.
            stage.callback(job.opened.clear)
            stage.callback(job.read.clear)
            stage.callback(job.finishing.clear)
            tool = self.tool(job)
            # Reading every parameter now finds a bad field or destination before the work.
            for parameter in sorted(tool.parameters(), key=lambda p: isinstance(p, Output)):
                parameter.value(tool)
            # The library's idle threads spin after each product, for a quarter of a study's CPU.
            with one_blas_thread() if tool.group in _MODELLING else nullcontext():
                tool.run()
            progress.show(0.95)
            progress.check()
            stage.commit(progress)
            for step in job.finishing:
                step()
        progress.show(1)
        return job


def _check_gdal() -> None:
    """Older bindings can neither close a file on demand nor raise errors in one thread only."""
    from osgeo import gdal

    if int(gdal.VersionInfo()) < 3_080_000:
        raise InputError(
            tr(
                "StationLens needs GDAL 3.8 or later, and this QGIS has {version}. "
                "Install a newer build of QGIS.",
                version=gdal.VersionInfo("RELEASE_NAME"),
            )
        )


def _file_message(error: OSError) -> str:
    if error.errno in {errno.ENOSPC, errno.EDQUOT}:
        return tr("The disk is full. Free some space, or save the results on another disk.")
    return tr("A file could not be read or written: {reason}", reason=error)
