"""The tool that ranks stations by how far they fall short of what their surroundings predict."""

from __future__ import annotations

from dataclasses import replace

from ....core.i18n import tr
from ...framework.fields import Location
from ...framework.outputs import LayerOutput, ReportOutput
from ...framework.tool import Maybe
from ..models.results import basemap, result_layer
from .base import FromModel


class StationPriorities(FromModel):
    id, title = "stationpriorities", tr("Station priorities")
    tags = tr("under-performing, ranking, leave-one-out, residuals, core, periphery")
    help = tr(
        "Ranks the stations that do worse than their surroundings predict.\n\n"
        "Each station is predicted from the others, with a 95% interval in the outcome's own "
        "units. Priority 1 is the surest shortfall. The fields factor and why say what makes "
        "its expectation high. A station outside the model's experience is flagged, not ranked.\n\n"
        "The report also plots each effect against distance from the centre."
    )

    centre = Maybe(
        Location(
            "CENTRE",
            tr("City centre"),
            help=tr("For the view from centre to periphery. If empty, the middle of the stations."),
        )
    )
    output = LayerOutput(
        "OUTPUT", tr("Priorities"), help=tr("The stations, with their rank, shortfall and factor.")
    )
    ranking = LayerOutput(
        "RANKING",
        tr("Ranked list"),
        "table",
        optional=True,
        help=tr("The same results as a table, in order of priority."),
    )
    report = ReportOutput()

    def run(self) -> None:

        import numpy as np

        from ....core.arrays import Column
        from ....core.decisions.priorities import prioritise
        from ....core.report.decisions.priorities import priorities_report, priority_styles
        from ....core.study.layers import ResultFields
        from ...write.output_layer import OutputLayer

        fit = self.fit()
        centre = self.stations.in_metres(np.array([self.centre]))[0] if self.centre else None
        rule = self.stored.study.settings.rule if self.stored else self.rule()
        labels = self.stations.labels
        found = prioritise(
            fit, rule=rule, centre=centre, labels=labels, progress=self.progress.part(0.5, 0.8)
        )
        columns = found.columns()
        layer = ResultFields(columns, priority_styles(columns, labels))
        self.output.write(result_layer(layer, self.stations), title=self.title)

        unranked = np.flatnonzero(found.outside.astype(bool))
        rows = np.flatnonzero(fit.design.used)[np.append(found.order, unranked)]
        named = [
            Column("station", self.stations.names),
            Column("observed", fit.design.on_all_rows(found.observed)),
        ]
        self.ranking.write(
            OutputLayer([replace(c, values=c.values[rows]) for c in (*named, *columns)])
        )
        rails = self.stored.study.stations.shown_backdrop if self.stored else None
        self.report.write(
            lambda: priorities_report(
                found, replace(basemap(self.stations), backdrop=rails), self.settings()
            )
        )


TOOLS = (StationPriorities,)
