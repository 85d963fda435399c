"""The mode share paper's model, as a form to fill in."""

from __future__ import annotations

from typing import Literal

from ....core.i18n import tr
from ...framework.fields import Field
from ...framework.outputs import LayerOutput, Result
from ...framework.parameters import Choice
from ...framework.tool import Tool
from .base import FurtherOutputs, TableTool
from .sampler import Sampled, chain_count

READINGS: dict[Literal["paths", "equation"], str] = {
    "paths": tr("As its text: H1–H11 are paths"),
    "equation": tr("As its equation 8: H1–H5 are paths, and the causes are correlated"),
}


def _indicator(name: str, label: str, latent: str) -> Field:
    help = tr("An indicator of “{latent}”, in any unit.", latent=latent)
    return Field(name, label, help=help, suggest=name.lower())


class Indicators(Tool):
    """In the order of the paper's Table 1."""

    bus_share = _indicator("BUS_SHARE", tr("Bus mode share"), tr("Mode share"))
    rail_share = _indicator("RAIL_SHARE", tr("Rail mode share"), tr("Mode share"))
    permanent = _indicator("PERMANENT_POP", tr("Permanent population"), tr("Population"))
    registered = _indicator("REGISTERED_POP", tr("Registered population"), tr("Population"))
    primary = _indicator("GDP_PRIMARY", tr("GDP of primary industry"), tr("Economy"))
    secondary = _indicator("GDP_SECONDARY", tr("GDP of secondary industry"), tr("Economy"))
    tertiary = _indicator("GDP_TERTIARY", tr("GDP of tertiary industry"), tr("Economy"))
    rail_km = _indicator("RAIL_KM", tr("Length of urban rail"), tr("Public transport"))
    buses = _indicator("BUSES", tr("Number of buses"), tr("Public transport"))
    vehicles = _indicator("MOTOR_VEHICLES", tr("Private motor vehicles"), tr("Private transport"))
    cars = _indicator("PRIVATE_CARS", tr("Private cars"), tr("Private transport"))
    expressways = _indicator("EXPRESSWAY_KMH", tr("Speed on expressways"), tr("Road speed"))
    main_roads = _indicator("MAIN_ROAD_KMH", tr("Speed on main roads"), tr("Road speed"))


class Reading(Tool):
    reading = Choice(
        "READING",
        tr("Reading of the paper"),
        READINGS,
        help=tr(
            "Its text draws paths among the five causes, which gives indirect effects. Its "
            "equation 8 only lets them correlate, so H6–H12 are covariances."
        ),
    )


class HypothesisOutput(Tool):
    output = LayerOutput(
        "OUTPUT",
        tr("Hypotheses H1–H12"),
        "table",
        help=tr("Each hypothesis with its posterior mean, its 95% interval and a verdict."),
    )
    estimates = LayerOutput(
        "PARAMETERS",
        tr("Parameter estimates"),
        "table",
        help=tr("Every parameter, with loadings and variances."),
        optional=True,
    )
    syntax = Result[str]("MODEL", tr("Model, in lavaan's syntax"), "text")


class ModeShare(Indicators, Reading, TableTool, Sampled, HypothesisOutput, FurtherOutputs):
    id, title = "modeshare", tr("Mode share model (H1–H12)")
    help = tr(
        "Tests how population, the economy, public transport, private transport and road speed go "
        "with a city's public transport mode share.\n\n"
        "Choose the 13 indicator fields of a yearly table. The tool fits the Bayesian structural "
        "equation model of the Guangzhou and Beijing mode share paper, and gives its table of 12 "
        "hypotheses, for each city if you choose a group field.\n\n"
        "Yearly figures nearly always trend, which makes unrelated ones look related. Choose the "
        "year as the time field, and compare the result with “Use changes over time”."
    )
    tags = tr("mode share, public transport, yearbook, BSEM, hypotheses, Guangzhou, Beijing")

    chains = chain_count(16)

    def run(self) -> None:
        from ....core.sem.mode_share import mode_share_model, mode_share_study
        from ....core.sem.model import read_model
        from ....core.sem.tables import hypothesis_table, parameter_table
        from ...write.output_layer import OutputLayer

        fields = [parameter.value(self) for parameter in Indicators.parameters()]
        model = read_model(mode_share_model(fields, self.reading).text)
        options = self.sampler_options(model) | self.row_options()
        study, template = mode_share_study(
            self.layer.table(fields), fields, self.reading, **options
        )
        self.note_convergence(study)
        self.output.write(OutputLayer(hypothesis_table(study, template.wording)))
        self.estimates.write(OutputLayer(parameter_table(study)))
        self.syntax = template.text
        self.finish(study, template.wording)


TOOLS = [ModeShare]
