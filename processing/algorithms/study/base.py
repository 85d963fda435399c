"""What the tools that make a study share: the models' options, and storing the results."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ....core.i18n import tr
from ...framework.fields import Fields
from ...framework.outputs import FileOutput, PackageOutput, ReportOutput, Result
from ...framework.parameters import Choice, Choices, Flag, Integer
from ...framework.tool import Group
from ...read.sources import STUDY_OWNER
from ..models.base import Scaling
from ..models.options import CheckOption, KernelOptions, MaskOptions
from ..models.screen import ScreeningOptions
from ..publish.brief import BriefOutput, write_brief

if TYPE_CHECKING:
    from ....core.progress import Progress
    from ....core.study.stations import StationTable
    from ....core.study.study import Study
    from ...write.output_layer import OutputLayer


class StudyTool(Scaling, ScreeningOptions, MaskOptions, KernelOptions, CheckOption):
    group = Group.MODELS

    outcomes = Fields(
        "DEPENDENT", tr("Outcomes"), help=tr("One or more fields. Each gets its own models.")
    )
    screens = Flag(
        "SCREEN",
        tr("Screen the variables first"),
        default=True,
        help=tr("Drops those that repeat others or add too little. If off, all are used."),
    )
    validates_up_to: Choice[int | None] = Choice(
        "VALIDATION",
        tr("Test predictions on stations left out"),
        {1500: tr("Up to 1,500 stations"), None: tr("Always"), 0: tr("Never")},
        advanced=True,
        help=tr(
            "Screens and fits everything again without each fold of stations, both random and in "
            "spatial blocks, and predicts that fold."
        ),
    )
    folds = Integer(
        "FOLDS",
        tr("Number of folds"),
        default=10,
        minimum=2,
        maximum=50,
        advanced=True,
        help=tr("How many parts the stations are split into for that test."),
    )
    models = Choices(
        "MODELS",
        tr("Models"),
        {"ols": "OLS", "gwr": "GWR", "mgwr": "MGWR", "svc": "SVC"},
        advanced=True,
        help=tr(
            "If none is chosen, all. The best is the one that predicts left-out stations best."
        ),
    )
    multiscale = Flag(
        "MGWR",
        tr("Fit MGWR"),
        default=True,
        advanced=True,
        help=tr("Switch off to leave it out, which is quicker for many thousand rows."),
    )
    baselines = Flag(
        "SPATIAL_BASELINES",
        tr("Also fit spatial lag and error models"),
        advanced=True,
        help=tr("Global models that allow for neighbours being alike. They need spreg."),
    )
    output = PackageOutput(
        "OUTPUT",
        tr("Results"),
        owner=STUDY_OWNER,
        help=tr("The stored study: a layer per outcome and model, its tables and its settings."),
    )
    report = ReportOutput()
    brief = BriefOutput()
    project = FileOutput(
        "PROJECT",
        tr("QGIS project"),
        "QGIS (*.qgz *.qgs)",
        optional=True,
        help=tr("A project that opens the results as styled maps, to hand on with them."),
    )
    best_layer: Result[str] = Result("BEST_LAYER", tr("The first outcome's best model"), "vector")
    comparison: Result[str] = Result("COMPARISON", tr("Comparison of the models"), "vector")

    def compare(self, table: StationTable, variables: Sequence[str], progress: Progress) -> Study:
        from ....core.regression.models import BASELINES, DEFAULT_MODELS
        from ....core.study.settings import StudySettings
        from ....core.study.study import compare_models

        variables = self.with_kept(list(variables))
        models = [id for id in self.models or DEFAULT_MODELS if self.multiscale or id != "mgwr"]
        settings = StudySettings(
            transform=self.transform,
            standardize=self.standardize,
            log_outcome=self.log_outcome,
            screening=self.screening() if self.screens else None,
            local=self.local_settings(variables),
            rule=self.rule(),
            models=(*models, *(BASELINES if self.baselines else ())),
            validate_up_to=self.validates_up_to,
            folds=self.folds,
            cross_check=self.check_with_mgwr,
        )
        return compare_models(table, self.outcomes, variables, settings, progress)

    def store(self, study: Study, stations: OutputLayer, recipe: Mapping[str, Any]) -> None:
        """``stations`` are the input's rows, with anything that was drawn and measured."""
        from ....core.study.fields import earlier_results
        from ....core.study.stored import BOUNDARY, RAILS, RECORD, STATIONS, Record
        from ....core.symbology import GREY, plain
        from ...write.output_layer import OutputLayer

        self.output.write(STATIONS, replace(stations, styles=[plain(tr("Stations"), GREY)]))
        self._write_results(
            study,
            replace(stations, stale=[*stations.stale, *earlier_results(stations.fields.names())]),
        )
        record = Record.of(study, recipe, self.settings())
        self.output.write(RECORD, OutputLayer(record.columns()))
        backdrop = study.stations.backdrop
        for name, shapes in ((RAILS, backdrop.rails), (BOUNDARY, backdrop.boundary)):
            if shapes is not None:
                self.output.write(name, OutputLayer([], None, [plain(name, GREY)], shapes))
        self.output.drop_leftovers()
        self.progress.step(0.9)
        self._write_report(study)

    def _write_results(self, study: Study, stations: OutputLayer) -> None:
        from ....core.regression.models import MODELS
        from ....core.study.layers import study_layers
        from ...framework.destinations import save_project_when_done
        from ...write.output_layer import OutputLayer
        from ...write.project import Entry

        entries: list[Entry] = []
        for result in study.results:
            outcome = result.design.outcome
            layers, names = study_layers(result, study.stations.labels), study.layer_names(outcome)
            for rank, (model, fields) in enumerate(layers.items()):
                title = f"{outcome}: {MODELS[model]}"
                new = {column.name.casefold() for column in fields.columns}
                measured = [c for c in stations.columns if c.name.casefold() not in new]
                content = replace(
                    stations, columns=[*measured, *fields.columns], styles=fields.styles
                )
                uri = self.output.write(
                    names[model], content, title=title, group=outcome, rank=len(layers) - rank,
                    visible=not entries,
                )  # fmt: skip
                entries.append(Entry(outcome, title, uri, fields.styles))
        self.comparison = self.output.write("comparison", OutputLayer(study.comparison))
        self.output.write("findings", OutputLayer(study.findings))
        self.output.write("terms", OutputLayer(study.terms))
        if entries:
            self.best_layer = entries[0].uri
        if self.project:
            table = Entry("", tr("Comparison of the models"), self.comparison or "", ())
            save_project_when_done(self.job, self.project, [*entries, table])

    def _write_report(self, study: Study) -> None:
        if self.report.wanted:
            from ....core.report.study.assembly import report_of

            report = report_of(study, self.settings(), self.progress.part(0.9, 0.97))
            self.report.write(lambda: report)
        write_brief(self, self.brief, study, self.progress.part(1, 1))
