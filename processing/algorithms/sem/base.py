"""What the structural equation tools share: their table and their outputs."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ....core.errors import InputError
from ....core.i18n import tr
from ...framework.fields import Field
from ...framework.inputs import Rows
from ...framework.outputs import LayerOutput, ReportOutput
from ...framework.parameters import Flag, number_format_option
from ...framework.tool import Group, Maybe, Tool

if TYPE_CHECKING:
    from ....core.arrays import Floats
    from ....core.sem.findings import Wording
    from ....core.sem.model import Model
    from ....core.sem.study import Study


class TableTool(Tool):
    group = Group.SEM

    layer = Rows(
        "INPUT",
        tr("Table"),
        help=tr("One row for each year, city or station. Rows that lack a value are left out."),
    )
    group_field = Maybe(
        Field(
            "GROUP_FIELD",
            tr("Group field"),
            help=tr("Each group, such as each city, is fitted on its own and shown side by side."),
        )
    )
    time_field = Maybe(
        Field(
            "TIME_FIELD",
            tr("Time field"),
            help=tr("The year or date. It puts the rows in order, so that trends can be tested."),
        )
    )
    difference = Flag(
        "DIFFERENCE",
        tr("Use changes over time"),
        help=tr(
            "Fits the change from each period to the next instead of the level. Series that "
            "merely rise together then no longer look related. Needs a time field."
        ),
    )
    number_format = number_format_option()

    def columns(self, model: Model) -> dict[str, Floats]:
        if not any(map(self.layer.has, model.observed)):
            # The layer's own message knows when a title has been taken for the header.
            self.layer.field(model.observed[0])
        return self.layer.table(list(model.fields_among(self.layer.fields.names()).values()))

    def row_options(self) -> dict[str, Any]:
        from ....core.sem.times import read_times

        group, time = self.group_field, self.time_field
        return {
            "groups": list(self.layer.texts(group)) if group else None,
            "time": read_times(list(self.layer.texts(time)), time, self.progress) if time else None,
            "difference": self.difference,
            "progress": self.progress.part(0.05, 0.9),
        }


class FurtherOutputs(Tool):
    effects = LayerOutput(
        "EFFECTS",
        tr("Direct, indirect and total effects"),
        "table",
        help=tr("For each cause and each outcome that its paths lead to."),
        optional=True,
    )
    scores = LayerOutput(
        "SCORES",
        tr("Latent scores"),
        help=tr(
            "The input, with each latent variable's value in score_<name> and its uncertainty in "
            "score_sd_<name>, ready to map or to use in GWR."
        ),
        optional=True,
    )
    report = ReportOutput()

    def check_scores(self, model: Model) -> None:
        if self.scores.wanted and not model.latent:
            raise InputError(
                tr("The model has no latent variable to score. Skip the latent scores output.")
            )

    def finish(self, study: Study, wording: Wording) -> None:
        """Log the findings, and write everything but the main table."""
        from ....core.report.sem import sem_report
        from ....core.sem.cautions import cautions, shared_cautions
        from ....core.sem.findings import conclusions
        from ....core.sem.tables import effect_table, score_columns
        from ....core.symbology import diverging
        from ...write.output_layer import OutputLayer

        notes = list(self.job.warnings)
        for group in study.in_full:
            for sentence in conclusions(group, wording):
                self.progress.info(group.says(sentence))
            for sentence in cautions(group, wording):
                self.progress.warn(group.says(sentence))
        if len(study.groups) > len(study.in_full):
            for sentence in shared_cautions(study.groups):
                self.progress.warn(sentence)
        if self.effects.wanted:
            self.effects.write(OutputLayer(effect_table(study)))
        if self.scores.wanted:
            scores = score_columns(study)
            styles = [diverging(column) for column in scores[: len(study.model.latent)]]
            self.scores.write(OutputLayer(scores, self.value_of("INPUT"), styles))
        self.report.write(
            lambda: sem_report(
                study,
                title=self.title,
                source=self.value_of("INPUT").name,
                wording=wording,
                notes=notes,
                settings=[(key, text) for key, text in self.settings() if text != study.model.text],
                progress=self.progress.quiet(),
            )
        )
