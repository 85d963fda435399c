"""The parameters of the Bayesian tools: priors and chains."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ....core.errors import InputError
from ....core.i18n import tr
from ...framework.outputs import Result
from ...framework.parameters import Choice, Flag, Integer, Number, Numbers, random_seed
from ...framework.tool import Maybe, Tool

if TYPE_CHECKING:
    from ....core.sem.model import Model
    from ....core.sem.priors import Priors
    from ....core.sem.study import Study


def _override(name: str, label: str, help: str, minimum: float = 1e-6) -> Maybe[float]:
    return Maybe(Number(name, label, help=help, minimum=minimum, maximum=1000, advanced=True))


def chain_count(default: int) -> Integer:
    return Integer(
        "CHAINS",
        tr("Chains"),
        default=default,
        minimum=1,
        maximum=512,
        help=tr("Four times as many halve the sampling error, in a little over twice the time."),
        advanced=True,
    )


class Sampled(Tool):
    preset = Choice(
        "PRIORS",
        tr("Priors"),
        {0: tr("Weakly informative"), 1: tr("The mode share paper's")},
        help=tr(
            "The weakly informative priors favour neither sign. The paper's expect certain signs, "
            "and with few rows they decide the result. The advanced options change single values."
        ),
    )
    standardize = Flag(
        "STANDARDIZE",
        tr("Standardise the variables"),
        default=True,
        help=tr(
            "Results, and any fixed values and constraints in the model, then refer to z-scores "
            "instead of the fields' own units. The priors suit either."
        ),
    )
    chains = chain_count(64)
    iterations = Maybe(
        Integer(
            "ITERATIONS",
            tr("Iterations per chain"),
            minimum=1,
            maximum=1_000_000,
            help=tr(
                "The burn-in is included. If empty, the chains run until every R-hat is at most "
                "1.01, for between 1,000 and 10,000 iterations."
            ),
            advanced=True,
        )
    )
    burn_in = Maybe(
        Integer(
            "BURN_IN",
            tr("Burn-in"),
            maximum=1_000_000,
            help=tr("The first iterations, which are discarded. If empty, a fifth of the run."),
            advanced=True,
        )
    )
    seed = random_seed()
    path_means = Maybe(
        Numbers(
            "PATH_MEAN",
            tr("Prior mean of paths"),
            help=tr(
                "One number for all paths, or a list for the paths into each outcome that has as "
                "many. The presets have 0, and 0.5, −0.5, 0.5, 0.5, 0.5."
            ),
            advanced=True,
        )
    )
    path_variance = _override(
        "PATH_VARIANCE",
        tr("Prior variance of paths"),
        tr("The presets have 1. The paper's multiplies it by the residual variance."),
    )
    loading_mean = _override(
        "LOADING_MEAN", tr("Prior mean of loadings"), tr("The presets have 0 and 0.8."), -1000
    )
    loading_variance = _override(
        "LOADING_VARIANCE",
        tr("Prior variance of loadings"),
        tr("The presets have 1 and 4. The paper's multiplies it by the error variance."),
    )
    error_shape = _override(
        "ERROR_SHAPE",
        tr("Indicators' errors: gamma shape"),
        tr("Of the prior on the inverse variance. The presets have 1 and 6."),
    )
    error_rate = _override(
        "ERROR_RATE",
        tr("Indicators' errors: gamma rate"),
        tr("Of the prior on the inverse variance. The presets have at most 0.1, and 10."),
    )
    disturbance_shape = _override(
        "DISTURBANCE_SHAPE",
        tr("Outcomes' residuals: gamma shape"),
        tr("Of the prior on the inverse variance. The presets have 1 and 6."),
    )
    disturbance_rate = _override(
        "DISTURBANCE_RATE",
        tr("Outcomes' residuals: gamma rate"),
        tr("Of the prior on the inverse variance. The presets have at most 0.1, and 10."),
    )
    wishart_df = _override(
        "WISHART_DF",
        tr("Covariances: Wishart degrees of freedom"),
        tr("The presets have one more than the number of correlated variables, and 10."),
    )
    wishart_scale = Maybe(
        Numbers(
            "WISHART_SCALE",
            tr("Covariances: inverse Wishart scale"),
            help=tr(
                "One number for a multiple of the identity, or the whole matrix row by row. The "
                "presets have 1, and 2 on the diagonal with −1 beside it."
            ),
            advanced=True,
        )
    )
    n = Result[int]("N", tr("Rows used"))
    predictive_p = Result[float]("PPP", tr("Posterior predictive p (the least of the groups)"))
    rhat = Result[float]("MAX_RHAT", tr("Largest R-hat"))
    ess = Result[float]("MIN_ESS", tr("Least effective sample size"))
    converged = Result[bool]("CONVERGED", tr("The chains converged"), "flag")

    def priors(self) -> Priors:
        from ....core.sem.priors import PRESETS

        names = (
            "path_variance", "loading_mean", "loading_variance", "error_shape", "error_rate",
            "disturbance_shape", "disturbance_rate", "wishart_df",
        )  # fmt: skip
        changes: dict[str, Any] = {
            name: value for name in names if (value := getattr(self, name)) is not None
        }
        if means := _numbers(self.path_means):
            changes["path_means"] = means if len(means) > 1 else ()
            if len(means) == 1:
                changes["path_mean"] = means[0]
        if cells := _numbers(self.wishart_scale):
            size = round(len(cells) ** 0.5)
            rows = tuple(cells[i : i + size] for i in range(0, len(cells), size))
            changes |= {"wishart_scale": rows if len(cells) > 1 else cells[0], "wishart_band": 0.0}
        return replace(PRESETS[self.preset], **changes)

    def sampler_options(self, model: Model) -> dict[str, Any]:
        from ....core.sem.chains import Sampling

        priors = self.priors()
        listed = len(priors.path_means)
        if self.path_means and listed and listed not in model.free_paths().values():
            raise InputError(
                tr(
                    "{count} prior means are given, but no outcome has that many free paths.",
                    count=listed,
                )
            )
        sampling = Sampling(self.chains, self.iterations, self.burn_in, self.seed)
        return {"priors": priors, "sampling": sampling, "standardize": self.standardize}

    def note_convergence(self, study: Study) -> None:
        from ....core.sem.bayes import BayesianFit

        fits = [group.fit for group in study.groups if isinstance(group.fit, BayesianFit)]
        self.n = sum(len(group.rows) for group in study.groups)
        self.predictive_p = min(fit.predictive_p for fit in fits)
        self.rhat = max(fit.chains.convergence.rhat.max() for fit in fits)
        self.ess = min(fit.chains.convergence.ess.min() for fit in fits)
        self.converged = all(fit.converged for fit in fits)


def _numbers(text: str | None) -> tuple[float, ...]:
    return tuple(Numbers.numbers((text or "").replace("−", "-")))
