"""The tool that repeats a study over several sizes and kinds of station area."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from typing import TYPE_CHECKING

from ....core.errors import InputError
from ....core.i18n import listing, tr
from ...framework.inputs import Fields, Places
from ...framework.outputs import LayerOutput, ReportOutput
from ...framework.parameters import Choices, Numbers, Text
from ...framework.tool import Group, Maybe
from ..areas.base import Bounded, stations_of
from ..areas.walksheds import WalkingRules, network_parameter
from ..measures.layers import MapLayers
from ..models.base import Scaling, outcome_field
from ..models.options import KernelOptions, MaskOptions, under_advanced
from ..models.screen import ScreeningOptions

if TYPE_CHECKING:
    from ....core.arrays import Column, Floats
    from ....core.progress import Progress
    from ....core.space.units import Units
    from ....core.study.outcome import OutcomeStudy

MOST_CATCHMENTS = 24
KINDS = {"buffer": tr("Buffer"), "thiessen": tr("Thiessen"), "walkshed": tr("Walkshed")}


class _Catchments(Scaling):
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


class _Streets(MapLayers):
    network = Maybe(network_parameter())


class CatchmentSensitivity(
    _Catchments, _Streets, WalkingRules, Bounded, ScreeningOptions, MaskOptions, KernelOptions
):
    id, title, group = "catchmentsensitivity", tr("Catchment sensitivity"), Group.DECISIONS
    tags = tr("robustness, buffer size, radius, modifiable areal unit, MAUP, sensitivity analysis")
    help = tr(
        "Repeats the study over several radii and kinds of station area, and shows which findings "
        "keep their sign and significance.\n\n"
        "Choose the map layers as in Built environment; each is read once. For every catchment "
        "the variables are measured, screened and modelled afresh. The report has one chart of "
        "all the findings, and the layer shows where each one holds."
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
        from ....core.decisions.sensitivity import Catchment, robustness, sensitivity_columns
        from ....core.report.decisions.sensitivity import agreement_style, sensitivity_report
        from ...write.output_layer import OutputLayer

        plan = self._plan()
        own = self.stations.table([self.outcome, *self.with_kept(self.own_fields)])
        measured = list(self._measure(plan, self.progress.part(0, 0.5)))
        variables = list(dict.fromkeys([*self._chosen(measured), *list(own)[1:]]))
        catchments, failures = [], []
        runs = list(zip(plan, measured, strict=True))
        for ((kind, radius), columns), part in self.progress.part(0.5, 0.9).over(runs):
            table = own | {c.name: c.values for c in columns if c.name != self.outcome}
            try:
                study = self._study(table, variables, self._about(part, kind, radius))
            except InputError as error:
                study = None
                failures.append(error)
                self._about(part, kind, radius).warn(str(error))
            catchments.append(Catchment(kind, radius, study))
        if len(failures) == len(plan):
            raise failures[0]

        found = robustness(catchments, variables, self.alpha)
        agreement = [each.agreement(len(self.stations)) for each in found]
        styles = [
            agreement_style(c, each.variable) for c, each in zip(agreement, found, strict=True)
        ]
        self.output.write(OutputLayer(agreement, self.stations, styles), title=self.title)
        self.table.write(OutputLayer(sensitivity_columns(catchments, found)))
        self.report.write(
            lambda: sensitivity_report(
                self.outcome, catchments, found, KINDS, self.job.warnings, self.settings()
            )
        )

    def _plan(self) -> list[tuple[str, float]]:
        radii = sorted(set(Numbers.numbers(self.radii)))
        plan = list(product(self.kinds, radii))
        if not 2 <= len(plan) <= MOST_CATCHMENTS or not all(50 <= r <= 10_000 for r in radii):
            raise InputError(
                tr(
                    "Choose radii from 50 to 10,000 m, and kinds of area, that make 2 to {most} "
                    "catchments in all.",
                    most=MOST_CATCHMENTS,
                )
            )
        if "walkshed" in self.kinds and self.network is None:
            raise InputError(tr("Walksheds need a layer of streets. Choose one, or untick them."))
        return plan

    def _measure(self, plan: list[tuple[str, float]], progress: Progress) -> Iterator[list[Column]]:
        from ....core.space.buffers import station_buffers, thiessen_units

        stations, boundary = stations_of(self.stations), self.read_boundary()
        survey = self.read_map_layers(progress.part(0, 0.3))
        draw: dict[str, Callable[..., Units]] = {
            "buffer": partial(station_buffers, stations),
            "thiessen": partial(thiessen_units, stations),
        }
        if "walkshed" in self.kinds:
            walk = self.read_walking(self.stations)
            draw["walkshed"] = lambda radius, **options: walk(stations, distance=radius, **options)
        for (kind, radius), part in progress.part(0.3, 1).over(plan):
            about = self._about(part, kind, radius)
            units = draw[kind](radius=radius, boundary=boundary, progress=about.part(0, 0.5))
            first = (kind, radius) == plan[0]
            yield survey.measure(units, part.part(0.5, 1) if first else part.quiet())

    def _chosen(self, measured: list[list[Column]]) -> list[str]:
        from ....core.measures.survey import model_variables

        if self.measured is None:
            names = [name for columns in measured for name in model_variables(columns)]
            return [name for name in dict.fromkeys(names) if name != self.outcome]
        known = [column.name for column in measured[0]]
        names = self.measured.replace(",", ";").replace(";", " ").split()
        if unknown := [name for name in names if name not in known]:
            raise InputError(
                tr(
                    "The layers give no variable called {unknown}. They give {known}.",
                    unknown=listing(unknown),
                    known=listing(known, most=60),
                )
            )
        return names

    def _study(
        self, table: dict[str, Floats], variables: list[str], progress: Progress
    ) -> OutcomeStudy:
        from ....core.study.outcome import fit_models

        design = self.design_from(
            table, self.stations, self.outcome, variables, progress=progress, droppable=True
        )
        settings = self.local_settings(variables)
        screening = self.screening().screen(design, settings, progress.quiet())
        return fit_models(
            design,
            models=("ols", "gwr", "mgwr"),
            screening=screening,
            settings=settings,
            rule=self.rule(),
            progress=progress,
        )

    @staticmethod
    def _about(progress: Progress, kind: str, radius: float) -> Progress:
        """Messages say which catchment they are about."""
        lead = f"{KINDS[kind]}, {radius:g} m: "
        return replace(
            progress,
            info=lambda message: progress.info(lead + message),
            warn=lambda message: progress.warn(lead + message),
        )


TOOLS = (CatchmentSensitivity,)
