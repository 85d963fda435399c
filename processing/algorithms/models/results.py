"""From a study's records to output layers and a report."""

from __future__ import annotations

from typing import TYPE_CHECKING

from qgis.core import Qgis

from ....core.i18n import tr
from ...framework.outputs import LayerOutput, ReportOutput, Result
from .base import ModelTool

if TYPE_CHECKING:
    from ....core.report.maps import Basemap
    from ....core.study.layers import ResultFields
    from ....core.study.outcome import OutcomeStudy
    from ...read.layers import Layer
    from ...write.output_layer import OutputLayer


def result_layer(result: ResultFields, stations: Layer) -> OutputLayer:
    from ....core.study.fields import earlier_results
    from ...write.output_layer import OutputLayer

    stale = earlier_results(stations.fields.names())
    return OutputLayer(result.columns, stations, result.styles, stale=stale)


def basemap(stations: Layer) -> Basemap:
    from ....core.report.maps import Basemap

    is_areas = stations.shape == Qgis.GeometryType.Polygon
    return Basemap(stations.lonlat, stations.geometries if is_areas else None, stations.names)


class SingleModel(ModelTool):
    """A tool that fits one model, and writes its layer, numbers and report."""

    output = LayerOutput(
        "OUTPUT", tr("Model results"), help=tr("The stations, with the results as new fields.")
    )
    report = ReportOutput()
    rows: Result[int] = Result("N", tr("Stations used"))
    r2: Result[float] = Result("R2", "R²")
    adj_r2: Result[float] = Result("ADJ_R2", tr("Adjusted R²"))
    aicc: Result[float] = Result("AICC", "AICc")
    enp: Result[float] = Result("ENP", tr("Effective parameters"))

    def finish(self, study: OutcomeStudy, layer: ResultFields) -> None:
        from ....core.study.log import fit_summary, warnings_of

        fit = study.fits[-1]
        self.rows, self.r2, self.adj_r2 = fit.design.n, fit.r2, fit.adj_r2
        self.aicc, self.enp = fit.aicc, fit.hat_trace
        self.progress.info(fit_summary(fit))
        self.output.write(result_layer(layer, self.stations), title=f"{self.outcome}: {fit.model}")
        if self.report.wanted:
            from ....core.report.study.assembly import study_report
            from ....core.study.outcome import with_autocorrelation

            study = with_autocorrelation(study, progress=self.progress.quiet())
            report = study_report(
                [study],
                basemap(self.stations),
                title=f"{fit.model}: {self.stations.labels[self.outcome].text}",
                layer=self.stations.name,
                settings=self.settings(),
                labels=self.stations.labels.aliases,
            )
            self.report.write(lambda: report)
        for warning in warnings_of(study):
            self.progress.warn(warning)
