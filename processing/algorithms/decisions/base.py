"""What the tools that start from one fitted model share."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ....core.i18n import tr
from ...framework.parameters import Choice
from ...framework.tool import Group
from ..models.base import ModelTool
from ..models.options import KernelOptions, MaskOptions

if TYPE_CHECKING:
    from ....core.regression.results import Fit


class _ModelChoice(ModelTool):
    model: Choice[str] = Choice(
        "MODEL",
        tr("Model"),
        {"mgwr": "MGWR", "gwr": "GWR", "ols": "OLS"},
        help=tr("Take the one that predicted best in the report of Compare models."),
    )


class FromModel(_ModelChoice, MaskOptions, KernelOptions):
    group = Group.DECISIONS

    def fit(self) -> Fit:
        from ....core.regression.models import MODELS
        from ....core.study.log import fit_summary

        settings = self.local_settings(self.variables)
        fit = MODELS[self.model].fit(self.design(), settings, self.progress.part(0, 0.5))
        self.progress.info(fit_summary(fit))
        for note in fit.notes:
            self.progress.warn(note)
        return fit
