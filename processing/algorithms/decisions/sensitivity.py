"""The tool that repeats a study over several sizes and kinds of station area."""

from __future__ import annotations

from ....core.i18n import tr
from ....core.study.areas import Area
from ...framework.fields import Fields
from ...framework.inputs import Places
from ...framework.outputs import LayerOutput, ReportOutput
from ...framework.parameters import Choices, Numbers, Text
from ...framework.tool import Group, Maybe
from ..models.base import Scaling, outcome_field
from ..models.options import KernelOptions, MaskOptions, under_advanced
from ..models.screen import ScreeningOptions
from ..study.base import StudyTool
from ..study.measuring import Surroundings

KINDS: dict[Area, str] = {
    "buffer": tr("Buffer"),
    "thiessen": tr("Thiessen"),
    "walkshed": tr("Walkshed"),
}


class CatchmentSensitivity(Surroundings, Scaling, ScreeningOptions, MaskOptions, KernelOptions):
    id, title, group = "catchmentsensitivity", tr("Catchment sensitivity"), Group.DECISIONS
    tags = tr("robustness, buffer size, radius, modifiable areal unit, MAUP, sensitivity analysis")
    help = tr(
        "Repeats the study over several radii and kinds of station area, and shows which findings "
        "keep their sign and significance.\n\n"
        "Choose the map layers as in Built environment; each is read once. For every catchment "
        "the variables are measured and modelled afresh. The report has one chart of "
        "all the findings, and the layer shows where each one holds."
    )

    first = ("INPUT", "DEPENDENT", "RADII", "UNIT_TYPES", "EXPLANATORY")

    stations = Places("INPUT", tr("Stations"), help=tr("One point for each, with the outcome."))
    outcome = outcome_field()
    radii = Numbers(
        "RADII",
        tr("Radii in metres"),
        default="400, 800, 1200",
        help=tr("Separated by commas. For walksheds, each is the walking distance."),
    )
    kinds = Choices(
        "UNIT_TYPES",
        tr("Kinds of station area"),
        KINDS,
        default=(0, 1),
        help=tr("Each is tried at each radius. Walksheds need the streets, further down."),
    )
    own_fields = Fields(
        "EXPLANATORY",
        tr("The stations' own variables"),
        optional=True,
        help=tr("Fields that do not depend on the area, such as the number of lines."),
    )
    measured = Maybe(
        Text(
            "VARIABLES",
            tr("Measured variables to use"),
            advanced=True,
            help=tr(
                "Names as Built environment gives them, separated by semicolons. If empty, all "
                "its densities, mixes and distances."
            ),
        )
    )
    models = Choices(
        "MODELS",
        tr("Models"),
        StudyTool.models.options,
        default=(3,),
        advanced=True,
        help=tr("SVC gives a study's findings. Without it, the best model's masked maps count."),
    )
    selection = under_advanced(ScreeningOptions.selection)
    alpha = under_advanced(MaskOptions.alpha)
    correction = under_advanced(MaskOptions.correction)
    output = LayerOutput(
        "OUTPUT",
        tr("Agreement across catchments"),
        help=tr(
            "The stations, with agree_ for each variable: 1 where it is significantly positive in "
            "every catchment, −1 where negative in every one."
        ),
    )
    table = LayerOutput(
        "FINDINGS",
        tr("Findings by catchment"),
        "table",
        optional=True,
        help=tr("A row for each variable and catchment."),
    )
    report = ReportOutput()

    def run(self) -> None:
        from ....core.decisions import sensitivity
        from ....core.report.decisions.sensitivity import agreement_style, sensitivity_report
        from ....core.study.settings import StudySettings
        from ....core.study.stations import station_table
        from ...write.output_layer import OutputLayer

        radii, own = sorted(set(Numbers.numbers(self.radii))), self.with_kept(self.own_fields)
        sensitivity.check_plan(self.kinds, radii)
        settings = StudySettings(
            transform=self.transform,
            standardize=self.standardize,
            log_outcome=self.log_outcome,
            screening=self.screening(),
            local=self.local_settings(self.global_terms),
            rule=self.rule(),
            models=tuple(self.models),
        )
        titles = {str(kind): title for kind, title in KINDS.items()}
        catchments = sensitivity.try_catchments(
            station_table(self.stations, [self.outcome, *own]),
            self.outcome,
            own=own,
            measured=(self.measured or "").replace(",", " ").replace(";", " ").split(),
            drawings={kind: self.read_drawing(kind) for kind in self.kinds},
            radii=radii,
            survey=self.read_map_layers(self.progress.part(0, 0.15)),
            settings=settings,
            titles=titles,
            progress=self.progress.part(0.15, 0.9),
        )
        found = sensitivity.robustness(catchments)
        agreement = [each.agreement(len(self.stations)) for each in found]
        styles = [agreement_style(c, each.label) for c, each in zip(agreement, found, strict=True)]
        self.output.write(OutputLayer(agreement, self.stations, styles), title=self.title)
        self.table.write(OutputLayer(sensitivity.sensitivity_columns(catchments, found)))
        self.report.write(
            lambda: sensitivity_report(
                self.outcome, catchments, found, titles, self.job.warnings, self.settings()
            )
        )


TOOLS = (CatchmentSensitivity,)
