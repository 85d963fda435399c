"""Fitting a stored study's models and reading its layers, in the background."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from qgis.core import QgsTask

from ...core.decisions.scenarios.forecaster import Forecaster
from ...core.errors import Cancelled, StationLensError
from ...core.i18n import tr
from ...core.progress import Progress
from ...processing.algorithms.study.stored import StoredStudy


class Loading(QgsTask):
    """``done`` gets the forecaster, or else why there is none, on the main thread."""

    def __init__(
        self, stored: StoredStudy, outcome: str, done: Callable[[Forecaster | str], None]
    ) -> None:
        flags: Any = QgsTask.Flag.CanCancel | QgsTask.Flag.Silent
        super().__init__(tr("Opening the study"), flags)
        self._stored, self._outcome, self._done = stored, outcome, done
        self._result: Forecaster | str = ""
        self._fault: Exception | None = None
        self._wanted = True

    def run(self) -> bool:
        stored, progress = self._stored, Progress(is_cancelled=self.isCanceled)
        try:
            stored.study.fit(self._outcome, progress=progress)
            self._result = Forecaster(stored.study, stored.recipe, self._outcome).warmed_up()
        except Cancelled:
            self._result = tr("Cancelled.")
        except (StationLensError, ModuleNotFoundError) as error:
            self._result = str(error)
        except Exception as error:  # a task would swallow it
            self._result, self._fault = str(error), error
        return True

    def finished(self, result: bool) -> None:
        if self._wanted:
            self._done(self._result)
        if self._fault is not None:
            raise self._fault

    def abandon(self) -> None:
        self._wanted = False
        self.cancel()
        self.waitForFinished(0)
