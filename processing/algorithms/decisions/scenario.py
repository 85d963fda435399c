"""The tool that forecasts what opening, closing and building does to each station."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ....core.i18n import tr
from ...framework.inputs import Lines, Places
from ...framework.outputs import LayerOutput, ReportOutput, Result
from ...framework.parameters import Number, number_format_option
from ...framework.tool import Group, Maybe, Tool
from ..publish.brief import BriefOutput, write_brief
from ..study.stored import StudyInput
from .base import model_choice, outcome_name

if TYPE_CHECKING:
    pass


class Scenario(Tool):
    id, title, group = "scenario", tr("Scenario"), Group.DECISIONS
    tags = tr("forecast, what if, planned stations, closure, extension, development, new riders")
    help = tr(
        "Forecasts what opening or closing stations, adding lines, and building homes or "
        "workplaces does to each station's riders.\n\n"
        "It starts from a stored study and today's real counts, measures everything again, and "
        "gives each station before, after and the change, with 95% intervals. Riders drawn from "
        "neighbours and net new riders add up. A change that the model cannot see is NULL, with "
        "a note."
    )

    stored = StudyInput()
    outcome = outcome_name()
    planned = Maybe(
        Places(
            "PLANNED",
            tr("Planned stations"),
            help=tr(
                "Points. Give any of the study's variables that you know as fields, and "
                "opening_factor to set that for each."
            ),
            datum=True,
        )
    )
    closed = Maybe(
        Places(
            "CLOSED",
            tr("Stations to close"),
            help=tr("Such as the selected features of the stations. They are matched by place."),
            datum=True,
        )
    )
    changes = Maybe(
        Places(
            "CHANGES",
            tr("Changes in land use"),
            help=tr(
                "Points or polygons with the amounts to add there, in fields called residents, "
                "jobs, bus_stops, pois, car_parks or as a variable of the study. Negative amounts "
                "take away."
            ),
            datum=True,
        )
    )
    lines = Maybe(
        Lines(
            "LINES",
            tr("New lines"),
            help=tr(
                "For a study with a feed or lines. One with the name of today's line extends it. "
                "Without them, planned stations join the nearest line."
            ),
            datum=True,
        )
    )
    opening_factor = Maybe(
        Number(
            "OPENING_FACTOR",
            tr("Opening factor"),
            minimum=0.01,
            maximum=20,
            help=tr(
                "A new station's riders over a mature one's. If empty, that of real openings of "
                "its kind. Use 1 for the long run."
            ),
        )
    )
    model = model_choice(advanced=True)
    number_format = number_format_option()
    output = LayerOutput(
        "OUTPUT",
        tr("Forecast"),
        "points",
        help=tr("Today's stations and then the planned ones, with before, predicted and change."),
    )
    report = ReportOutput()
    brief = BriefOutput()
    net_new: Result[float] = Result("NET_NEW", tr("Net new riders"))
    drawn: Result[float] = Result("DRAWN", tr("Riders drawn from neighbours"))

    def run(self) -> None:
        from ....core.decisions.scenarios.forecaster import Forecaster
        from ....core.decisions.scenarios.layers import plan_of
        from ....core.decisions.scenarios.openings import record
        from ....core.report.decisions.scenario import headline, scenario_report
        from .scenario_layers import forecast_layer

        stored = self.stored
        plan = plan_of(
            stored.study, planned=self.planned, closed=self.closed, changes=self.changes,
            lines=self.lines, opening_factor=self.opening_factor,
        )  # fmt: skip
        stored.study.fit(self.outcome, self.model, progress=self.progress.part(0, 0.3))
        forecaster = Forecaster(stored.study, stored.recipe, self.outcome, self.model)
        forecast = forecaster.forecast(plan, self.progress.part(0.5, 0.9))
        for caution in forecast.cautions:
            self.progress.warn(caution)
        self.progress.info(headline(forecast))
        self.progress.info(record())
        self.job.results |= dict.fromkeys(("NET_NEW", "DRAWN"))
        if forecast.account:
            self.net_new, self.drawn = forecast.account.net, abs(forecast.account.drawn)
        self.output.write(forecast_layer(forecast, stored.stations, self.planned), title=self.title)
        self.report.write(lambda: scenario_report(forecast, self.settings()))
        write_brief(
            self, self.brief, stored.study, self.progress.part(0.9, 1), self.outcome, forecast
        )


TOOLS = (Scenario,)
