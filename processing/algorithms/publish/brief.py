"""The two-page brief: an output of several tools, and a tool for a stored study."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ....core.errors import InputError
from ....core.i18n import tr
from ...framework.inputs import Lines, Polygons
from ...framework.outputs import FileOutput
from ...framework.parameters import Text
from ...framework.tool import Group, Maybe, Tool
from ..study.stored import StudyInput

if TYPE_CHECKING:
    from pathlib import Path

    from ....core.decisions.scenarios.result import Forecast
    from ....core.progress import Progress
    from ....core.study.study import Study


class BriefOutput(FileOutput):
    def __init__(self, name: str = "BRIEF", *, optional: bool = True) -> None:
        help = tr("Two pages for a board: ridership, what goes with it, and priorities.")
        super().__init__(name, tr("Brief"), "PDF (*.pdf)", help=help, optional=optional)

    def read(self, tool: Tool) -> Path | None:
        path = super().read(tool)
        if path is not None and path.suffix.lower() != ".pdf":
            raise InputError(tr("End the name of the brief with .pdf."))
        return path


def write_brief(
    tool: Tool,
    path: Path | None,
    study: Study,
    progress: Progress,
    outcome: str | None = None,
    forecast: Forecast | None = None,
) -> None:
    if path is None:
        return
    from ....core.report.brief.content import brief_of
    from ...write.sheets import Printer

    printer = Printer()
    title, sheets = brief_of(
        study, outcome, forecast=forecast, measure=printer.measure, progress=progress
    )
    printer.save(sheets, title, tool.job.stage.draft(path))


class Brief(Tool):
    id, title, group = "brief", tr("Write a brief"), Group.PUBLISH
    tags = tr("brief, summary, board, PDF, print, publish")
    help = tr(
        "Two pages on a stored study: ridership, what goes with it, and the stations that do "
        "worse than expected.\n\n"
        "For a brief with a scenario, use the Brief output of the scenario tool."
    )

    stored = StudyInput()
    outcome = Text("OUTCOME", tr("Outcome"), help=tr("If empty, the study's first."))
    outcome.optional = True
    lines = Maybe(
        Lines(
            "LINES",
            tr("Rail lines"),
            help=tr("If empty, the study's, or a sketch from the stations' field “lines”."),
        )
    )
    boundary = Maybe(
        Polygons(
            "BOUNDARY", tr("Boundary"), help=tr("Land or city polygons. If empty, the study's.")
        )
    )
    output = BriefOutput("OUTPUT", optional=False)

    def run(self) -> None:
        study = self.stored.study
        stations, backdrop = study.stations, study.stations.backdrop
        if self.lines:
            backdrop = replace(backdrop, rails=self.lines.geometries)
        if self.boundary:
            backdrop = replace(backdrop, boundary=self.boundary.geometries)
        study = replace(
            study, stations=replace(stations, backdrop=backdrop.around(stations.lonlat))
        )
        write_brief(self, self.output, study, self.progress, self.outcome)


TOOLS = (Brief,)
