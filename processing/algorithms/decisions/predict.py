"""The tool that predicts at planned stations, or at existing ones under changed variables."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ....core.errors import InputError
from ....core.i18n import tr
from ...framework.inputs import Places
from ...framework.outputs import LayerOutput, RasterOutput, ReportOutput
from ...framework.parameters import Integer
from ...framework.tool import Tool
from ..models.options import MaskOptions, under_advanced
from ..models.results import basemap, result_layer
from .base import FromModel

if TYPE_CHECKING:
    from pathlib import Path

    from ....core.regression.results import LocalFit
    from ...write.grids import Grid


class _Places(Tool):
    locations = Places(
        "LOCATIONS",
        tr("Places to predict at"),
        help=tr("With the variables as fields. A stored study measures any that it can."),
    )


class Predict(_Places, FromModel):
    id, title = "predict", tr("Predict")
    tags = tr("forecast, planned stations, scenario, what if, prediction interval, surface, raster")
    help = tr(
        "Predicts the outcome at planned stations, or at existing ones under changed variables.\n\n"
        "It takes a stored study's model, or fits one, and gives each place a prediction with a "
        "95% interval. A place far from every station, or with a value outside today's range, is "
        "flagged in the fields extrapolated and outside.\n\n"
        "It answers for a mature station: for one that is about to open, and for its neighbours, "
        "use Scenario."
    )

    # Only the coefficient surfaces are masked.
    alpha = under_advanced(MaskOptions.alpha)
    correction = under_advanced(MaskOptions.correction)
    cells = Integer(
        "SURFACE_CELLS",
        tr("Cells along the surfaces' longer side"),
        default=200,
        minimum=10,
        maximum=1000,
        advanced=True,
        help=tr("More cells give a finer raster, and take longer."),
    )
    output = LayerOutput(
        "OUTPUT", tr("Predictions"), help=tr("The places, with predicted, lower and upper.")
    )
    surfaces = RasterOutput(
        "SURFACES",
        tr("Coefficient surfaces"),
        optional=True,
        help=tr(
            "For a local model: a GeoTIFF with two bands for each term, its coefficient where "
            "significant (sig_) and everywhere near the stations (beta_)."
        ),
    )
    report = ReportOutput()

    def run(self) -> None:
        from ....core.decisions.places import predicted_at, unseen_edits
        from ....core.report.decisions import prediction as shown
        from ....core.study.layers import ResultFields

        places, positions = self.locations, self.stations.in_metres(self.locations.lonlat)
        for name in self.variables or ():
            places.field(name)
        fit = self.fit(local_only=bool(self.surfaces))
        if self.surfaces and not fit.local:
            raise InputError(
                tr("OLS has no coefficient surfaces. Choose GWR or MGWR, or skip them.")
            )
        study = (self.stored.study.stations, self.stored.recipe) if self.stored else None
        prediction = predicted_at(places, fit, positions, study, self.progress.part(0.5, 0.7))
        warnings = unseen_edits(places, self.stations, fit.design.fields)
        warnings += shown.prediction_warnings(prediction, places.names)
        for warning in warnings:
            self.progress.warn(warning)
        self.progress.step(0.7)
        columns = shown.prediction_columns(prediction)
        style = shown.prediction_style(columns[0], fit)
        self.output.write(result_layer(ResultFields(columns, [style]), places), title=style.heading)
        if self.surfaces and fit.local:
            self._write_surfaces(fit.local, self.surfaces)
        drawn = basemap(places) if self.report.wanted and len(places) > 2 else None
        self.report.write(
            lambda: shown.prediction_report(
                fit, prediction, places.names, warnings, drawn, self.settings()
            )
        )

    def _write_surfaces(self, fit: LocalFit, path: Path) -> None:
        import numpy as np

        from ....core.decisions.surfaces import coefficient_surfaces
        from ....core.study.local import masked
        from ....core.symbology import BLUES, NEAR_ZERO, REDS

        grid, progress = self._grid(fit), self.progress.part(0.7, 0.9)
        cells = self.stations.in_metres(self.stations.to_lonlat(grid.centres))
        result = masked(fit, self.rule(), progress=progress)
        bands = coefficient_surfaces(result, cells, progress=progress)
        colours = [*BLUES[2::-1], NEAR_ZERO, *REDS[:3]]
        stops = np.linspace(-1, 1, len(colours)) * np.nanmax(np.abs(bands[1].values))
        ramp = list(zip(stops.tolist(), colours, strict=True))
        grid.write(self.job.stage.draft(path), bands, ramp)

    def _grid(self, fit: LocalFit) -> Grid:
        import numpy as np

        from ...write.grids import Grid

        xy = self.stations.reference.from_lonlat(self.stations.lonlat[fit.design.used])
        if self.stations.crs.isGeographic() and np.ptp(xy[:, 0]) > 180:
            xy[:, 0] %= 360
        low, high = xy.min(axis=0), xy.max(axis=0)
        span = max(float((high - low).max()), 1e-6)
        cell = 1.2 * span / self.cells
        width, height = np.ceil((high - low + 0.2 * span) / cell - 1e-9).astype(int).tolist()
        return Grid(
            self.stations.crs, low[0] - 0.1 * span, high[1] + 0.1 * span, cell, cell, width, height
        )


TOOLS = (Predict,)
