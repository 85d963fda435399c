"""The GWR and MGWR tools."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from ....core.i18n import tr
from ...framework.fields import Field
from ...framework.outputs import LayerOutput, Result
from ...framework.parameters import Choice, Flag, Number, Numbers
from ...framework.tool import Maybe
from .base import ModelTool, transform_choice
from .options import CheckOption, KernelOptions, MaskOptions
from .results import SingleModel

if TYPE_CHECKING:
    from ....core.regression.design import Design
    from ....core.regression.results import LocalFit
    from ....core.regression.settings import LocalSettings

_FIELDS_HELP = tr(
    "For each term the layer gets the coefficient (beta_), its standard error (se_), pseudo-t and "
    "its p (t_, p_), the robust test's p (ptest_), p under the masking rule (padj_), and the "
    "coefficient where it is significant (sig_). Each term has a saved style: right-click the "
    "layer and choose Styles."
)


class LocalModel(SingleModel, MaskOptions, KernelOptions, CheckOption):
    transform = transform_choice(default=False)
    diagnostics = Flag(
        "DIAGNOSTICS",
        tr("Add local collinearity fields"),
        advanced=True,
        help=tr(
            "The condition number (local_cn), and each term's VIF (vif_) and variance "
            "decomposition (vdp_). They are also added whenever a report or table of terms is."
        ),
    )
    terms = LayerOutput(
        "TERMS",
        tr("Table of terms"),
        "table",
        optional=True,
        help=tr(
            "Each term's bandwidth with its interval, its test of spatial variability, and the "
            "share and range of its significant coefficients."
        ),
    )

    def settings_for(self, design: Design) -> LocalSettings:
        from ....core.regression.kernel_fit import held_terms

        return held_terms(design, self.local_settings(self.variables))

    def finish_local(self, fit: LocalFit) -> None:
        from ....core.regression.ols import fit_ols
        from ....core.study.layers import local_layer
        from ....core.study.local import cross_checked, diagnosed, masked
        from ....core.study.outcome import OutcomeStudy
        from ....core.study.tables import TERMS, as_columns, term_rows
        from ...write.output_layer import OutputLayer

        result = masked(fit, self.rule(), progress=self.progress.part(0.6, 0.7))
        if self.diagnostics or self.terms.wanted or self.report.wanted:
            result = diagnosed(result, progress=self.progress.part(0.7, 0.9))
        if self.check_with_mgwr:
            result = cross_checked(result, progress=self.progress.part(0.9, 1))
        compared = fit.family == "gaussian" and (self.terms.wanted or self.report.wanted)
        ols = fit_ols(fit.design) if compared else None
        fits = (ols, fit) if ols else (fit,)
        self.finish(
            OutcomeStudy(design=fit.design, fits=fits, local=(result,)),
            local_layer(result, self.stations.labels),
        )
        if self.terms.wanted:
            self.terms.write(OutputLayer(as_columns(term_rows(result, ols), TERMS)))


class _Family(ModelTool):
    family: Choice[Literal["gaussian", "poisson", "binomial"]] = Choice(
        "FAMILY",
        tr("Kind of outcome"),
        {
            "gaussian": tr("Continuous (Gaussian)"),
            "poisson": tr("Count (Poisson)"),
            "binomial": tr("Yes or no (binomial)"),
        },
        help=tr("Counts and yes/no outcomes are fitted by local likelihood, which is slower."),
    )
    offset = Maybe(
        Field(
            "OFFSET",
            tr("Offset (exposure) for a count"),
            advanced=True,
            help=tr("What the count is out of, such as entries. Give it as it is, not its log."),
        )
    )
    overdispersion = Flag(
        "OVERDISPERSION",
        tr("Allow for overdispersion in a count"),
        default=True,
        advanced=True,
        help=tr("Real counts vary more than Poisson's do. Switch off only to match GWR4 or mgwr."),
    )


class Gwr(_Family, LocalModel):
    id = "gwr"
    title = tr("GWR (geographically weighted regression)")
    tags = tr("local regression, spatial heterogeneity, bandwidth, Poisson, logistic, mixed model")
    help = "\n\n".join([
        tr(
            "Fits an equation at every station from the stations around it, to show where each "
            "variable matters. All terms share one bandwidth, which is searched for unless given."
        ),
        _FIELDS_HELP,
    ])  # fmt: skip

    bandwidth = Maybe(
        Number(
            "BANDWIDTH",
            tr("Bandwidth to use without a search"),
            advanced=True,
            help=tr("In neighbours or metres, as the bandwidth type says. If empty, the best."),
        )
    )
    bandwidth_used: Result[float] = Result("BANDWIDTH_USED", tr("Bandwidth used"))

    def run(self) -> None:
        from ....core.regression.any_family import fit_any_family

        design = self.design(also_needs=self.offset, scale_outcome=self.family == "gaussian")
        fit = fit_any_family(
            design, self.settings_for(design), self.family, offset=self.offset,
            read=self.stations.numbers, bandwidth=self.bandwidth,
            overdispersion=self.overdispersion, progress=self.progress.part(0, 0.6),
        )  # fmt: skip
        self.bandwidth_used = min(bandwidth.value for bandwidth in fit.bandwidths)
        self.progress.info(tr("Bandwidth: {value:.10g}.", value=self.bandwidth_used))
        self.finish_local(fit)


class Mgwr(LocalModel):
    id = "mgwr"
    title = tr("MGWR (multiscale GWR)")
    tags = tr("multiscale geographically weighted regression, local regression, scale, bandwidth")
    help = "\n\n".join([
        tr(
            "Like GWR, but each term has its own bandwidth, so that one effect can change from "
            "district to district while another is the same across the city."
        ),
        _FIELDS_HELP,
    ])  # fmt: skip

    bandwidths = Maybe(
        Numbers(
            "BANDWIDTHS",
            tr("Bandwidths to use without a search, intercept first"),
            advanced=True,
            help=tr(
                "One for each term, intercept first, separated by commas; inf holds a term "
                "global. If empty, they are searched for."
            ),
        )
    )
    bandwidths_used: Result[str] = Result("BANDWIDTHS_USED", tr("Bandwidths used"), "text")
    converged: Result[bool] = Result("CONVERGED", tr("Converged"), "flag")

    def run(self) -> None:
        from ....core.regression.mgwr import fit_mgwr

        design = self.design()
        fit = fit_mgwr(
            design,
            self.settings_for(design),
            bandwidths=Numbers.numbers(self.bandwidths) if self.bandwidths else None,
            progress=self.progress.part(0, 0.6),
        )
        self.bandwidths_used = ",".join(f"{b.value:.15g}" for b in fit.bandwidths)
        self.converged = fit.converged
        self.progress.info(
            tr("Bandwidths, intercept first: {values}.", values=self.bandwidths_used)
        )
        self.finish_local(fit)


TOOLS = (Gwr, Mgwr)
