"""The global regression tool."""

from __future__ import annotations

from ....core.i18n import tr
from ...framework.outputs import LayerOutput
from .base import transform_choice
from .results import SingleModel


class Ols(SingleModel):
    id = "ols"
    title = tr("OLS regression")
    tags = tr("ordinary least squares, linear regression, global model, VIF, residuals")
    help = tr(
        "Fits one linear equation to all the stations.\n\n"
        "The layer gets predictions and residuals, and opens as a map of the residuals: red "
        "stations have more than their surroundings predict. The report has the coefficients with "
        "their significance and VIFs, and Moran's I of the residuals. If those are clustered, try "
        "GWR or MGWR."
    )

    transform = transform_choice(default=False)
    coefficients = LayerOutput(
        "COEFFICIENTS",
        tr("Coefficients"),
        "table",
        optional=True,
        help=tr("A row for each term. per_unit is the coefficient in the fields' own units."),
    )

    def run(self) -> None:
        from ....core.regression.ols import fit_ols
        from ....core.study.layers import global_layer
        from ....core.study.outcome import OutcomeStudy
        from ....core.study.tables import coefficient_columns
        from ...write.output_layer import OutputLayer

        fit = fit_ols(self.design())
        self.progress.step(0.5)
        self.finish(OutcomeStudy(design=fit.design, fits=(fit,)), global_layer(fit))
        self.coefficients.write(OutputLayer(coefficient_columns(fit)))


TOOLS = (Ols,)
