"""Running algorithms one after another in the background."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsApplication,
    QgsMapLayer,
    QgsProcessingAlgRunnerTask,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsTask,
)
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ...core.errors import InputError
from ..memory import project
from .inputs import Settings
from .steps import Step, Steps


class _Feedback(QgsProcessingFeedback):
    """Its methods are called from the worker thread, so they only send signals."""

    said = pyqtSignal(str, str)

    def pushInfo(self, info: str | None) -> None:
        self.said.emit("info", info)

    def pushWarning(self, warning: str | None) -> None:
        self.said.emit("warning", warning)

    def reportError(self, error: str | None, fatalError: bool = False) -> None:
        self.said.emit("error", error)


class Run(QObject):
    began = pyqtSignal(str)
    said = pyqtSignal(str, str)
    """The kind of message, which is info, warning or error, and its text."""
    advanced = pyqtSignal(int)
    ended = pyqtSignal(bool)

    def __init__(self, steps: Steps, parent: QObject) -> None:
        super().__init__(parent)
        self.steps = steps
        self.results: Settings = {}
        self.cancelled = False
        self._span = 0.0, 0.0
        self._task: Any = None

    def start(self) -> None:
        self._start(next(self.steps))

    def cancel(self) -> None:
        self.cancelled = True
        if self._task is not None:
            self._task.cancel()

    def abandon(self) -> None:
        """Stop before the project or the plugin goes away."""
        self.cancelled = True
        if self._task is not None:
            self._task.executed.disconnect(self._executed)
            self._task.cancel()
            self._task.waitForFinished(0)
        self._end(False)

    def _start(self, step: Step) -> None:
        import processing

        self._step, self._span = step, (self._span[1], step.done_after)
        feedback = _Feedback()
        feedback.said.connect(self.said)
        feedback.progressChanged.connect(self._show_progress)
        context = processing.createContext(feedback)
        self.began.emit(step.algorithm.displayName())
        flags: Any = QgsTask.Flag.CanCancel | QgsTask.Flag.Silent
        task: Any = QgsProcessingAlgRunnerTask(
            step.algorithm, step.parameters, context, feedback, flags
        )
        # The task does not own what it uses, and may outlive this object.
        task.uses = feedback, context
        task.setDependentLayers(_layers_in(step.parameters))
        task.executed.connect(self._executed)
        self._task = task
        QgsApplication.taskManager().addTask(task)

    def _show_progress(self, percent: float) -> None:
        start, end = self._span
        self.advanced.emit(round(100 * start + (end - start) * percent))

    def _executed(self, succeeded: bool, results: Settings) -> None:
        task, self._task = self._task, None
        if not succeeded:
            self.cancelled |= task.algorithmCanceled()
            self._end(False)
            return
        from processing.gui.Postprocessing import handleAlgorithmResults

        handleAlgorithmResults(self._step.algorithm, task.uses[1])
        self.results = results
        try:
            step = next(self.steps)
        except StopIteration:
            self._end(True)
        except InputError as error:
            self.said.emit("error", str(error))
            self._end(False)
        else:
            if self.cancelled:
                self._end(False)
            else:
                self._start(step)

    def _end(self, succeeded: bool) -> None:
        self._task = None
        self.steps.close()
        self.ended.emit(succeeded)


def _layers_in(parameters: Settings) -> list[QgsMapLayer]:
    """QGIS does not let the user remove these from the project while the task reads them."""
    given = (
        v.source.staticValue() if isinstance(v, QgsProcessingFeatureSourceDefinition) else v
        for value in parameters.values()
        for v in (value if isinstance(value, list) else [value])
    )
    layers = (project().mapLayer(value) for value in given if isinstance(value, str))
    return [layer for layer in layers if layer is not None]
