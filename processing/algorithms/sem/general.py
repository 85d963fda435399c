"""Structural equation models that the user writes."""

from __future__ import annotations

from ....core.i18n import tr
from ...framework.outputs import LayerOutput, Result
from ...framework.parameters import Text
from ...framework.tool import Tool
from .base import FurtherOutputs, TableTool
from .sampler import Sampled


class Written(Tool):
    text = Text(
        "MODEL",
        tr("Model, in lavaan's syntax"),
        multiline=True,
        help=tr(
            "One statement on each line, or separated by semicolons. “supply =~ km + buses” "
            "defines a latent variable, “trips ~ supply + fare” draws paths, and “km ~~ fare” a "
            "covariance. “0.5*x” fixes a value, “a*x” labels it, and “both := a*b” defines a "
            "quantity. Put a field's name between backticks if it holds spaces."
        ),
    )


class LikelihoodOutput(Tool):
    output = LayerOutput(
        "OUTPUT",
        tr("Parameter estimates"),
        "table",
        help=tr("Each parameter's estimate, standard error, z, p and standardised value."),
    )
    n = Result[int]("N", tr("Rows used"))
    chi2 = Result[float | None]("CHI2", tr("χ²"))
    df = Result[int]("DF", tr("Degrees of freedom"))
    p = Result[float | None]("P", tr("p of χ²"))
    cfi = Result[float | None]("CFI", tr("CFI"))
    tli = Result[float | None]("TLI", tr("TLI"))
    rmsea = Result[float | None]("RMSEA", tr("RMSEA"))
    srmr = Result[float | None]("SRMR", tr("SRMR"))
    aic = Result[float | None]("AIC", tr("AIC"))
    bic = Result[float | None]("BIC", tr("BIC"))
    admissible = Result[bool]("ADMISSIBLE", tr("The fit converged to a proper solution"), "flag")


class Sem(Written, TableTool, LikelihoodOutput, FurtherOutputs):
    id, title = "sem", tr("Structural equation model")
    help = tr(
        "Tests a theory of how observed and latent variables affect each other, by maximum "
        "likelihood.\n\n"
        "The syntax and the defaults are those of sem() in R's lavaan. You get estimates, standard "
        "errors, the standardised solution, direct, indirect and total effects, and fit "
        "indices.\n\n"
        "For example, “supply =~ km + buses; trips ~ supply + fare” measures supply by two "
        "fields, and draws paths from supply and fare to trips.\n\n"
        "It needs many more rows than variables; five for each parameter is a usual minimum. For "
        "a short yearly table, use the Bayesian structural equation model. A fit that does not "
        "converge, or that has a negative variance, gives no p-values."
    )
    tags = tr("SEM, lavaan, path analysis, factor analysis, CFA, mediation, latent variable")

    def run(self) -> None:
        from ....core.sem.findings import Wording
        from ....core.sem.indices import pooled
        from ....core.sem.likelihood import LikelihoodFit
        from ....core.sem.model import read_model
        from ....core.sem.study import sem
        from ....core.sem.tables import parameter_table
        from ...write.output_layer import OutputLayer

        model = read_model(self.text)
        self.check_scores(model)
        study = sem(self.columns(model), model, **self.row_options())
        fits = [group.fit for group in study.groups if isinstance(group.fit, LikelihoodFit)]
        indices = [fit.indices for fit in fits if fit.indices]
        together = pooled(indices) if len(indices) == len(fits) else None
        for name in ("chi2", "cfi", "tli", "rmsea", "srmr", "aic", "bic"):
            setattr(self, name, getattr(together, name, None))
        self.n = sum(len(group.rows) for group in study.groups)
        self.df = sum(fit.structure.df for fit in fits)
        self.admissible = not any(fit.problem for fit in fits)
        self.p = together.p if together and together.df and self.admissible else None
        self.output.write(OutputLayer(parameter_table(study)))
        self.finish(study, Wording())


class PosteriorOutput(Tool):
    output = LayerOutput(
        "OUTPUT",
        tr("Parameter estimates"),
        "table",
        help=tr(
            "Each parameter's posterior mean, SD, 95% interval, R-hat and effective sample size, "
            "and whether its sign flips with the prior."
        ),
    )


class BayesianSem(Written, TableTool, Sampled, PosteriorOutput, FurtherOutputs):
    id, title = "bayesiansem", tr("Bayesian structural equation model")
    help = tr(
        "Fits a structural equation model by Gibbs sampling, which works with few rows.\n\n"
        "The model is written in lavaan's syntax, and its paths must form no loop. You get "
        "posterior means, 95% intervals, checks of convergence and of fit, and latent scores.\n\n"
        "With few rows the priors matter. The model is therefore refitted under other priors, and "
        "every sign that changes is flagged. To give one parameter its own prior, write "
        'y ~ prior("normal(0.5, 0.2)")*x, with the mean and SD.'
    )
    tags = tr("BSEM, SEM, Bayesian, Gibbs, MCMC, prior, small sample, latent variable, blavaan")

    def run(self) -> None:
        from ....core.sem.findings import Wording
        from ....core.sem.model import read_model
        from ....core.sem.study import bayesian_sem
        from ....core.sem.tables import parameter_table
        from ...write.output_layer import OutputLayer

        model = read_model(self.text)
        self.check_scores(model)
        options = self.sampler_options(model) | self.row_options()
        study = bayesian_sem(self.columns(model), model, **options)
        self.note_convergence(study)
        self.output.write(OutputLayer(parameter_table(study)))
        self.finish(study, Wording())


TOOLS = [Sem, BayesianSem]
