"""The varying-coefficient tool."""

from __future__ import annotations

from ....core.i18n import tr
from ...framework.outputs import LayerOutput
from .options import MaskOptions
from .results import SingleModel


class Svc(SingleModel, MaskOptions):
    id = "svc"
    title = tr("SVC (spatially varying coefficients)")
    tags = tr("Gaussian process, kriging, local regression, nonlinear, threshold, varying effects")
    help = tr(
        "Gives each variable a citywide effect between neighbouring stations, local effects that "
        "depart from it only as far as the data demand, and a curve. It needs no bandwidth and no "
        "screening.\n\n"
        "The layer has GWR's fields and styles."
    )

    terms = LayerOutput(
        "TERMS",
        tr("Table of terms"),
        "table",
        optional=True,
        help=tr("The share and range of each term's significant coefficients."),
    )
    effects = LayerOutput(
        "EFFECTS",
        tr("Citywide effects"),
        "table",
        optional=True,
        help=tr("Each term's effect with its 95% interval, and tests of varying and of a curve."),
    )

    def run(self) -> None:
        from ....core.regression.svc.model import fit_svc
        from ....core.study.findings.evidence import findings
        from ....core.study.layers import local_layer
        from ....core.study.local import diagnosed, masked
        from ....core.study.outcome import OutcomeStudy
        from ....core.study.tables import TERMS, as_columns, term_rows
        from ...write.output_layer import OutputLayer

        design = self.design(droppable=True)
        fit = fit_svc(design, progress=self.progress.part(0, 0.8))
        result = masked(fit, self.rule(), progress=self.progress.part(0.8, 0.9))
        if self.terms.wanted or self.report.wanted:
            result = diagnosed(result, progress=self.progress.part(0.9, 1))
        found = findings(design, [fit], self.stations.labels) if self.report.wanted else ()
        study = OutcomeStudy(design=design, fits=(fit,), local=(result,), findings=found)
        self.finish(study, local_layer(result))
        if self.terms.wanted:
            self.terms.write(OutputLayer(as_columns(term_rows(result, None), TERMS)))
        if self.effects.wanted:
            self.effects.write(OutputLayer(fit.effect_columns()))


TOOLS = (Svc,)
