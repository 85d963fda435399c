"""Options of the local models and of their masks."""

from __future__ import annotations

from copy import copy
from typing import TYPE_CHECKING, Any, TypeVar

from ....core.errors import InputError
from ....core.i18n import tr
from ....core.regression.settings import Criterion, Kernel, LocalSettings
from ...framework.fields import Fields
from ...framework.parameters import Choice, Flag, Number
from ...framework.tool import Maybe, Parameter, Tool

if TYPE_CHECKING:
    from collections.abc import Sequence

    from ....core.regression.inference.masking import Correction, Rule


P = TypeVar("P", bound=Parameter[Any])


def under_advanced(parameter: P) -> P:
    """A shared parameter, for a tool that seldom needs it."""
    moved = copy(parameter)
    moved.advanced = True
    return moved


class MaskOptions(Tool):
    alpha = Number(
        "ALPHA",
        tr("Significance level"),
        default=0.05,
        maximum=1,
        help=tr("Coefficients that are not significant at this level are masked, and drawn grey."),
    )
    correction: Choice[Correction] = Choice(
        "CORRECTION",
        tr("Masking rule"),
        {
            "fdr": tr("False discovery rate, on the robust test"),
            "da_silva": tr("Da Silva–Fotheringham, on pseudo-t (as in mgwr)"),
            "none": tr("None: plain pseudo-t (as in many papers)"),
            "fdr_pseudo_t": tr("False discovery rate, on pseudo-t"),
        },
        help=tr(
            "Hundreds of stations are tested at once, so some pass by chance. The first rule "
            "allows for that, and for variables that are clustered in space. The others show "
            "more false effects; use them to compare with published work."
        ),
    )

    def rule(self, t_threshold: float | None = None) -> Rule:
        from ....core.regression.inference.masking import Rule

        return Rule(correction=self.correction, alpha=self.alpha, t_threshold=t_threshold)


class KernelOptions(Tool):
    kernel: Choice[Kernel] = Choice(
        "KERNEL",
        tr("Kernel"),
        {"bisquare": tr("Bisquare"), "gaussian": tr("Gaussian"), "exponential": tr("Exponential")},
        advanced=True,
        help=tr("How a station's weight falls with distance. The bisquare is usual and fastest."),
    )
    adaptive = Choice(
        "BANDWIDTH_TYPE",
        tr("Bandwidth type"),
        {True: tr("Number of neighbours (adaptive)"), False: tr("Distance in metres (fixed)")},
        advanced=True,
        help=tr("Neighbours suit networks that are dense downtown and sparse outside."),
    )
    criterion: Choice[Criterion] = Choice(
        "CRITERION",
        tr("Criterion for the bandwidth"),
        {"aicc": "AICc", "cv": tr("Cross-validation (CV)"), "aic": "AIC", "bic": "BIC"},
        advanced=True,
        help=tr("The search takes the bandwidth at which this is lowest."),
    )
    min_bandwidth = Maybe(
        Number(
            "MIN_BANDWIDTH",
            tr("Smallest bandwidth to try"),
            advanced=True,
            help=tr("In neighbours or metres. If empty, a bound that suits the stations."),
        )
    )
    max_bandwidth = Maybe(
        Number(
            "MAX_BANDWIDTH",
            tr("Largest bandwidth to try"),
            advanced=True,
            help=tr("In neighbours or metres. If empty, one that spans all stations."),
        )
    )
    global_terms = Fields(
        "GLOBAL_TERMS",
        tr("Variables to hold global"),
        optional=True,
        advanced=True,
        help=tr("Each gets one coefficient for the whole city, which makes this a mixed model."),
    )
    global_intercept = Flag(
        "GLOBAL_INTERCEPT",
        tr("Hold the intercept global"),
        advanced=True,
        help=tr("The baseline is then the same everywhere."),
    )

    def local_settings(self, variables: Sequence[str]) -> LocalSettings:
        from ....core.regression.design import INTERCEPT

        for name in self.global_terms:
            if name not in variables:
                raise InputError(
                    tr(
                        "“{field}” is to be held global, but is not an explanatory variable. "
                        "Add it there too.",
                        field=name,
                    )
                )
        return LocalSettings(
            kernel=self.kernel,
            adaptive=self.adaptive,
            criterion=self.criterion,
            global_terms=(*[INTERCEPT][: self.global_intercept], *self.global_terms),
            min_bandwidth=self.min_bandwidth,
            max_bandwidth=self.max_bandwidth,
        )


class CheckOption(Tool):
    check_with_mgwr = Flag(
        "CHECK_WITH_MGWR",
        tr("Check the numbers with the mgwr package"),
        advanced=True,
        help=tr("Refits at the same bandwidths, and gives the largest difference. Slow."),
    )
