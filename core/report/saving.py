"""Saving a report as one offline page, its tables as a spreadsheet, its figures as SVG."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from ..i18n import language
from ..progress import SILENT, Progress
from .document import Block, Caution, Chart, Report, Section, Table, cell_text
from .drawing.canvas import Canvas
from .files import write_whole
from .spreadsheet import save_tables

TEMPLATES = Path(__file__).parent / "templates"
PIXELS_PER_INCH = 96


def save_report(
    report: Report,
    *,
    page: Path | None = None,
    tables: Path | None = None,
    figures: Callable[[str], Path] | None = None,
    progress: Progress = SILENT,
) -> None:
    """``figures`` gives the path at which to write a figure, from its file name."""
    blocks = list(_flattened(report.sections))
    charts = [block for block in blocks if isinstance(block, Chart)]
    drawn = _drawings(charts, report.most_bytes, progress) if page or figures else {}
    if page:
        write_whole(page, _html(report, drawn).encode("utf-8"))
    if tables:
        save_tables([block for block in blocks if isinstance(block, Table)], tables)
    if figures:
        for number, chart in enumerate(charts, start=1):
            name = re.sub(r"\W+", "_", chart.title).strip("_")[:60]
            figures(f"{number:02}_{name}.svg").write_text(drawn[id(chart)].svg(), encoding="utf-8")


def _drawings(charts: Sequence[Chart], most_bytes: int, progress: Progress) -> dict[int, Canvas]:
    """By each chart's id."""

    def size(canvas: Canvas) -> int:
        return len("".join(canvas.parts).encode())

    drawn = {id(chart): drawing_of(chart) for chart, _ in progress.over(charts)}
    excess = sum(map(size, drawn.values())) - most_bytes
    for chart in [chart for chart in charts if chart.is_map][:0:-1]:
        if excess > 0:
            full, drawn[id(chart)] = drawn[id(chart)], drawing_of(chart, has_tips=False)
            excess -= size(full) - size(drawn[id(chart)])
    return drawn


def drawing_of(chart: Chart, *, has_tips: bool = True) -> Canvas:
    width, height = (round(PIXELS_PER_INCH * side) for side in chart.size)
    canvas = Canvas(width, height, has_tips=has_tips)
    chart.draw(canvas)
    return canvas


def _flattened(blocks: Sequence[Block]) -> Iterator[Block]:
    for block in blocks:
        yield from _flattened(block.blocks) if isinstance(block, Section) else [block]


@cache
def _template() -> Any:
    import jinja2

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template("report.html")


def _html(report: Report, drawn: dict[int, Canvas]) -> str:
    said: set[str] = set()

    def is_new(caution: Caution) -> bool:
        before = len(said)
        said.add(caution.text)
        return len(said) > before

    outlines = {key: path for canvas in drawn.values() for key, path in canvas.shared.items()}
    html: str = _template().render(
        report=report,
        language=language(),
        drawing=lambda chart: drawn[id(chart)],
        outlines="".join(outlines.values()),
        is_new=is_new,
        cell_text=cell_text,
        kind=lambda block: type(block).__name__,
    )
    return html
