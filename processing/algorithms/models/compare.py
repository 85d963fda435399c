"""The main job: screen, fit OLS, GWR and MGWR, mask and compare, for each outcome."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ....core.i18n import listing, tr
from ...framework.inputs import Fields
from ...framework.outputs import FileOutput, PackageOutput, ReportOutput, Result
from ...framework.parameters import Choice, Flag, Integer
from ...framework.tool import Group
from .base import Scaling, stations_input, variable_fields
from .options import CheckOption, KernelOptions, MaskOptions
from .results import basemap, field_labels, fit_summary, result_layer, warnings_of
from .screen import ScreeningOptions

if TYPE_CHECKING:
    from ....core.arrays import Floats
    from ....core.prediction.validation import Validation
    from ....core.progress import Progress
    from ....core.regression.design import Design
    from ....core.regression.settings import LocalSettings
    from ....core.study.outcome import OutcomeStudy
    from ....core.study.tables import Row
    from ...write.project import Entry


class _Inputs(Scaling):
    stations = stations_input()
    outcomes = Fields(
        "DEPENDENT", tr("Outcomes"), help=tr("One or more fields. Each gets its own models.")
    )
    variables = variable_fields()
    screens = Flag(
        "SCREEN",
        tr("Screen the variables first"),
        default=True,
        help=tr("Drops those that repeat others or add too little. If off, all are used."),
    )


class CompareModels(_Inputs, ScreeningOptions, MaskOptions, KernelOptions, CheckOption):
    id = "comparemodels"
    title = tr("Compare models (OLS, GWR, MGWR)")
    group = Group.MODELS
    tags = tr("study, ridership, OLS, GWR, MGWR, Moran, stepwise, coefficient maps, report")
    help = tr(
        "The whole analysis in one step: which variables go with each outcome, where, and how "
        "surely.\n\n"
        "It screens the variables, fits OLS, tests the residuals with Moran's I, fits GWR and MGWR "
        "to the same rows, masks the coefficients that are not significant, and compares the "
        "models. Read the report first.\n\n"
        "Each outcome gets a group of layers, with the best model on top. To see another "
        "variable, right-click a layer and choose Styles, or open the results explorer."
    )

    validates_up_to = Choice(
        "VALIDATION",
        tr("Test predictions on stations left out"),
        {1000: tr("Up to 1,000 stations"), math.inf: tr("Always"), 0: tr("Never")},
        advanced=True,
        help=tr(
            "Screens and fits everything again without each fold of stations, both random and in "
            "spatial blocks, and predicts that fold. This takes about twenty times one fit."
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
    multiscale = Flag(
        "MGWR",
        tr("Fit MGWR"),
        default=True,
        advanced=True,
        help=tr("Switch off to compare only OLS and GWR, which is quicker for many thousand rows."),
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
        help=tr("A layer per outcome and model, and the tables comparison and terms."),
    )
    report = ReportOutput()
    project = FileOutput(
        "PROJECT",
        tr("QGIS project"),
        "QGIS (*.qgz *.qgs)",
        optional=True,
        help=tr("A project that opens the results as styled maps, to hand on with them."),
    )
    best_layer: Result[str] = Result("BEST_LAYER", tr("The first outcome's best model"), "vector")
    comparison: Result[str] = Result("COMPARISON", tr("Comparison of the models"), "vector")

    def run(self) -> None:
        from ....core.report.study.assembly import study_report

        variables = self.with_kept(self.variables)
        table = self.stations.table([*self.outcomes, *variables])
        studies = [
            self._study(table, outcome, variables, part)
            for outcome, part in self.progress.part(0, 0.8).over(self.outcomes)
        ]
        self._write(studies)
        self.progress.step(0.9)
        self.report.write(
            lambda: study_report(
                studies,
                basemap(self.stations),
                title=tr(
                    "What goes with {outcomes}, and where", outcomes=listing(self.outcomes, 4)
                ),
                layer=self.stations.name,
                settings=self.settings(),
                labels=field_labels(self.stations),
            )
        )

    def _study(
        self, table: dict[str, Floats], outcome: str, variables: list[str], progress: Progress
    ) -> OutcomeStudy:
        from ....core.regression.spatial_baselines import require_few_enough
        from ....core.study.local import cross_checked
        from ....core.study.outcome import examined, fit_models

        design = self.design_from(table, self.stations, outcome, variables)
        if self.baselines:
            require_few_enough(design)
        settings = self.local_settings(variables)
        study = fit_models(
            design,
            screening=self.screen(design, progress.part(0, 0.1), settings)
            if self.screens
            else None,
            settings=settings,
            rule=self.rule(),
            multiscale=self.multiscale,
            progress=progress.part(0.1, 0.3),
        )
        study = examined(study, baselines=self.baselines, progress=progress.part(0.3, 0.5))
        if study.fits and design.n <= self.validates_up_to:
            validations = self._validate(design, settings, progress.part(0.5, 1))
            study = replace(study, validations=tuple(validations))
        if self.check_with_mgwr:
            checked = (cross_checked(r, progress=progress.part(1, 1)) for r in study.local)
            study = replace(study, local=tuple(checked))
        for fit in study.fits:
            progress.info(fit_summary(fit))
        for warning in warnings_of(study):
            progress.warn(warning)
        return study

    def _validate(
        self, design: Design, settings: LocalSettings, progress: Progress
    ) -> Iterator[Validation]:
        from ....core.prediction.validation import SCHEMES, validate

        def select(fold: Design) -> Sequence[str]:
            return self.screen(fold, progress.quiet(), settings).selected

        for scheme, part in progress.over(SCHEMES):
            validation = validate(
                design, scheme, folds=self.folds, select=select if self.screens else None,
                settings=settings, multiscale=self.multiscale, progress=part,
            )  # fmt: skip
            if validation is None:
                progress.warn(tr("Too few stations are left in the folds to validate the models."))
            else:
                yield validation

    def _write(self, studies: list[OutcomeStudy]) -> None:
        from ....core.study.layers import global_layer, local_layer
        from ....core.study.tables import COMPARISON, TERMS, as_columns, comparison_rows, term_rows
        from ...framework.destinations import save_project_when_done
        from ...write.output_layer import OutputLayer
        from ...write.project import Entry

        entries: list[Entry] = []
        models: list[Row] = []
        terms: list[Row] = []
        for study, stem in zip(studies, _layer_stems(self.outcomes), strict=True):
            layers = {result.fit.model: local_layer(result) for result in reversed(study.local)}
            if study.ols:
                layers["OLS"] = global_layer(study.ols)
            names = {model: f"{stem}_{model.lower()}" for model in layers}
            best = study.best_fit.model if study.best_fit else None
            for rank, model in enumerate(sorted(layers, key=lambda model: model != best)):
                title, is_shown = f"{study.design.outcome}: {model}", not entries
                uri = self.output.write(
                    names[model], result_layer(layers[model], self.stations), title=title,
                    group=study.design.outcome, rank=len(layers) - rank, visible=is_shown,
                )  # fmt: skip
                entries.append(Entry(study.design.outcome, title, uri, layers[model].styles))
            models += comparison_rows(study, {str(model): name for model, name in names.items()})
            terms += [
                row for r in study.local for row in term_rows(r, study.ols, names[r.fit.model])
            ]
        self.comparison = self.output.write(
            "comparison", OutputLayer(as_columns(models, COMPARISON))
        )
        self.output.write("terms", OutputLayer(as_columns(terms, TERMS)))
        if entries:
            self.best_layer = entries[0].uri
        if self.project:
            table = Entry("", tr("Comparison of the models"), self.comparison or "", ())
            save_project_when_done(self.job, self.project, [*entries, table])


def _layer_stems(outcomes: list[str]) -> list[str]:
    """Distinct names that are safe in a layer's source, and not reserved in a GeoPackage."""
    stems: list[str] = []
    for outcome in outcomes:
        stem = re.sub(r"\W+", "_", outcome).strip("_") or "outcome"
        stem = re.sub(r"(?i)^(?=gpkg|sqlite|rtree)", "outcome_", stem)
        while stem.casefold() in map(str.casefold, stems):
            stem += "_2"
        stems.append(stem)
    return stems


TOOLS = (CompareModels,)
