"""A report's blocks set on sheets of A4, one section to a sheet."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..document import Block, Bullets, Chart, Lead, Report, Section, Table, Text, cell_text
from ..drawing import ACCENT, FAINT, INK, SOFT_INK
from ..drawing.canvas import Canvas
from ..drawing.lettering import Measure, estimated_width

A4 = (794, 1123)
"""Pixels, at 96 to the inch."""
_MARGIN, _FOOT, _GUTTER, _TABLE_ROW, _TABLE_LINE = 46, 50, 14, 17, 12
_BODY, _SMALL = 11.5, 9.5
_LEAST_HEIGHT, _MOST_HEIGHT = 0.62, 1.25
"""Of a figure, over its own."""


def sheets(report: Report, footer: str, measure: Measure = estimated_width) -> list[Canvas]:
    """Figures shrink until a sheet holds its text; failing that, lists lose their last items."""
    pages = []
    for number, section in enumerate(report.sections, start=1):
        page = Canvas(*A4, measure=measure, has_tips=False)
        body = page.part(_MARGIN, _MARGIN, A4[0] - 2 * _MARGIN, A4[1] - 2 * _MARGIN - _FOOT + 16)
        if number == 1:
            body = body.paragraph(report.title, size=19, bold=True, most=2)
            body = body.paragraph(report.subtitle, size=_SMALL + 1, colour=SOFT_INK, most=1)
        ways, trial = list(_ways_to_fit(section.blocks)), replace(body, parts=[], words=[])
        fitting = (way for way in ways if _set(way[0], trial, way[1], draws=False).height >= 0)
        blocks, height = next(fitting, ways[-1])
        _set(blocks, body, height, draws=True)
        foot = page.part(_MARGIN, A4[1] - _MARGIN - _FOOT + 24, body.width - 40, _FOOT)
        foot.line([(0, -3), (body.width, -3)], FAINT)
        foot.paragraph(footer, size=_SMALL - 0.5, colour=SOFT_INK, most=4)
        folio = f"{number} / {len(report.sections)}"
        foot.text(body.width, 6, folio, size=_SMALL, colour=SOFT_INK, anchor="end")
        pages.append(page)
    return pages


def _ways_to_fit(blocks: Sequence[Block]) -> Iterator[tuple[Sequence[Block], float]]:
    for step in range(10):
        yield blocks, _MOST_HEIGHT - step * (_MOST_HEIGHT - _LEAST_HEIGHT) / 9
    for most in range(8, -1, -1):
        yield [_cut(block, most) for block in blocks], _LEAST_HEIGHT


def _cut(block: Block, most: int) -> Block:
    if isinstance(block, Section):
        return replace(block, blocks=[_cut(inner, most) for inner in block.blocks])
    return replace(block, items=block.items[:most]) if isinstance(block, Bullets) else block


def _set(blocks: Sequence[Block], rest: Canvas, height: float, *, draws: bool) -> Canvas:
    """Gives what is left. A table and a figure that follow one another stand side by side."""
    waiting = list(blocks)
    while waiting:
        block = waiting.pop(0)
        if isinstance(block, Section):
            rest = rest.below(12).paragraph(block.title, size=14, colour=ACCENT, bold=True, most=1)
            rest.line([(0, 2), (rest.width, 2)], ACCENT)
            rest = _set(block.blocks, rest.below(8), height, draws=draws)
        elif isinstance(block, Lead | Text):
            rest = rest.paragraph(block.text, size=_BODY + isinstance(block, Lead)).below(6)
        elif isinstance(block, Bullets):
            for item in block.items:
                rest.dots([(4, 8)], INK, 3.5)
                after = rest.part(13, 0, rest.width - 13, 0).paragraph(item, size=_BODY - 0.5)
                rest = rest.below(after.top - rest.top + 3)
        elif isinstance(block, Table) and waiting and isinstance(chart := waiting[0], Chart):
            across = 0.41 * rest.width
            table = _table(block, rest.part(0, 0, across - _GUTTER, 0))
            figure = _figure(chart, rest.part(across, 0, rest.width - across, 0), height, draws)
            rest = rest.below(max(table.top, figure.top) - rest.top)
            del waiting[0]
        elif isinstance(block, Table):
            rest = _table(block, rest)
        elif isinstance(block, Chart):
            rest = _figure(block, rest, height, draws)
    return rest


def _figure(chart: Chart, rest: Canvas, height: float, draws: bool) -> Canvas:
    rest = rest.paragraph(chart.title, size=_BODY - 0.5, bold=True, most=2)
    tall = 96 * chart.size[1] * (height if chart.is_map else min(max(height, 0.93), 1.1))
    if draws:
        chart.draw(rest.part(0, 3, rest.width, tall))
    return rest.below(tall + 6).paragraph(chart.note, size=_SMALL, colour=SOFT_INK).below(4)


def _table(table: Table, rest: Canvas) -> Canvas:
    """The first column takes the room that the others leave, on up to two lines."""
    rest = rest.paragraph(table.title, size=_BODY - 0.5, bold=True, most=2).below(4)
    texts = [list(table.header), *([cell_text(cell) for cell in row] for row in table.rows)]
    size = _SMALL + 0.5
    widths = [max(rest.text_width(row[i], size) for row in texts) + 9 for i in range(len(texts[0]))]
    for index, (name, *figures) in enumerate(texts):
        x, colour = rest.width - sum(widths[1:]), INK if index else SOFT_INK
        lines = rest.part(0, 0, x, 0).lines_of(name, size, most=2)
        for number, line in enumerate(lines):
            rest.text(0, _TABLE_ROW / 2 + number * _TABLE_LINE, line, size=size, colour=colour)
        for text, width in zip(figures, widths[1:], strict=True):
            x += width
            rest.text(x, _TABLE_ROW / 2, text, size=size, colour=colour, anchor="end")
        rest = rest.below(_TABLE_ROW + _TABLE_LINE * (len(lines) > 1))
        rest.line([(0, 0), (rest.width, 0)], FAINT if index else INK, 0.7)
    return rest.below(4).paragraph(table.note, size=_SMALL, colour=SOFT_INK).below(4)
