"""The chart of effects with their intervals, for one outcome or several."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from functools import partial

import numpy as np

from ...arrays import Floats
from ...i18n import tr
from ...study.effects import Effects
from ...study.findings.finding import Curve, Effect, Finding
from ...symbology import is_whole, round_step
from ...wording.labels import SHARE
from ...wording.steps import Step, effect_text
from ..document import Chart
from ..drawing import ACCENT, FAINT, INK, MUTED, SOFT_INK
from ..drawing.canvas import Canvas
from ..drawing.plot import Axis, Plot, keys_above

WIDTH = 6.1
"""Inches."""
_ROW, _SERIES, _AXIS, _VALUE = 27, 8, 24, 52
"""Pixels: a row, each further mark in it, an axis, and the column of figures."""


@dataclass(frozen=True)
class Mark:
    effect: Effect
    colour: str
    tip: str
    is_hollow: bool = False

    def scaled(self, factor: float) -> Mark:
        return replace(self, effect=Effect(*(factor * end for end in astuple(self.effect))))

    def for_axis(self, effects: Effects) -> Mark:
        """A relative effect stays a fraction, as its axis is logarithmic."""
        return self if effects.relative else self.scaled(effects.factor)


@dataclass(frozen=True)
class Row:
    name: str
    step: Step
    marks: Sequence[Mark | None]
    remark: str = ""

    @property
    def small_print(self) -> str:
        return (
            tr("{step}, {remark}", step=self.step.text, remark=self.remark)
            if self.remark
            else self.step.text
        )


def effects_chart(
    title: str,
    rows: Sequence[Row],
    axis: str,
    keys: Sequence[tuple[str, str]],
    *,
    relative: bool,
    note: str = "",
) -> Chart:
    """Steps of 10% have an axis of their own: beside a yes against no they would all be at 0."""
    kinds = dict.fromkeys(row.step.is_proportional for row in rows)
    groups = [[row for row in rows if row.step.is_proportional == kind] for kind in kinds]
    pitch = max(_ROW, min(36, 250 // len(rows)), _SERIES * (len(rows[0].marks) + 1))
    keyed = keys_above(Canvas(96 * WIDTH, 0), keys).top
    height = keyed + len(rows) * pitch + len(groups) * _AXIS + 18

    def draw(canvas: Canvas) -> None:
        canvas = keys_above(canvas, keys)
        widest = max(canvas.text_width(text) for r in rows for text in (r.name, r.small_print))
        left = min(widest + 8, 0.42 * canvas.width)
        each = (canvas.height - len(groups) * _AXIS - 18) / len(rows)
        for group in groups:
            _draw_rows(canvas.part(0, 0, canvas.width, each * len(group)), group, left, relative)
            canvas = canvas.below(each * len(group) + _AXIS)
        canvas.text(canvas.width - 4, 7, axis, anchor="end", room=canvas.width - 8)

    return Chart(title, draw, (WIDTH, height / 96), note)


def curve_chart(finding: Finding, curve: Curve, effects: Effects) -> Chart:
    label = effects.label(finding.variable)
    title = label.text
    note = tr("The shape of the link, beside a station at the median, with its 95% interval.")
    return Chart(title, partial(_draw_curve, finding, curve, effects), (3.9, 2.9), note)


def _draw_rows(canvas: Canvas, rows: Sequence[Row], left: float, relative: bool) -> None:
    is_single = len(rows[0].marks) == 1
    width = canvas.width - left - (_VALUE if is_single else 16)
    pitch = canvas.height / len(rows)
    marks = [mark for row in rows for mark in row.marks if mark]
    ends = _scaled(np.array([[m.effect.lower, m.effect.upper] for m in marks]), relative)
    # One boundless interval must not press all the others into a point.
    most = 3 * float(np.quantile(np.abs(ends).max(axis=1), 0.75, method="lower"))
    middles = _scaled(np.array([mark.effect.estimate for mark in marks]), relative)
    axis = Axis.around([0, *middles, *ends.clip(-most, most).ravel()])

    def at(effect: float) -> float:
        share = (_scaled(np.array(effect), relative) - axis.start) / (axis.end - axis.start)
        return left + width * float(np.clip(share, 0, 1))

    for value, text in _ticks(axis, relative, width).items():
        canvas.line([(at(value), 0), (at(value), canvas.height + 2)], FAINT if value else MUTED)
        canvas.text(at(value), canvas.height + 10, text, size=10, anchor="middle", colour=SOFT_INK)
    for index, row in enumerate(rows):
        y = (index + 0.5) * pitch
        canvas.text(0, y - 5.5, row.name, room=left - 6)
        canvas.text(0, y + 6, row.small_print, size=9.5, colour=SOFT_INK, room=left - 6)
        if not is_single:
            canvas.line([(0, index * pitch), (canvas.width, index * pitch)], FAINT)
        for place, mark in enumerate(row.marks):
            if mark is None:
                continue
            effect, level = mark.effect, y + _SERIES * (place - (len(row.marks) - 1) / 2)
            canvas.line([(at(effect.lower), level), (at(effect.upper), level)], mark.colour, 2)
            point = [(at(effect.estimate), level)]
            fill = "#ffffff" if mark.is_hollow else mark.colour
            canvas.dots(point, mark.colour, 9 if is_single else 7.5)
            canvas.dots(point, fill, 5.5 if is_single else 4.5, tips=[mark.tip])
            if is_single:
                text = effect_text(effect.estimate, relative=relative)
                colour = SOFT_INK if mark.colour == MUTED else INK
                canvas.text(canvas.width - 4, y, text, anchor="end", colour=colour)


def _scaled(effects: Floats, relative: bool) -> Floats:
    """Halving and doubling lie equally far from 0."""
    return np.log1p(effects.clip(-0.9999, 1e4)) if relative else effects


def _ticks(axis: Axis, relative: bool, pixels: float) -> Mapping[float, str]:
    """By the effect, from 0 outwards as far as each has room."""
    if not relative:
        return axis.labelled(pixels / 60)
    low, high = np.expm1([axis.start, axis.end])
    wanted = [-0.5, 1, -0.75, 3, -0.9, 9, -0.99, 99, 0.5, -0.25, 0.25]
    if high < 1 and low > -0.5:
        step = round_step((high - low) / max(pixels / 55, 3), (1, 2, 5))
        wanted = [k * step for k in range(int(low / step), int(high / step) + 1)]
    least, shown = 44 * (axis.end - axis.start) / pixels, [0.0]
    for value in wanted:
        if low <= value <= high and np.abs(np.log1p(shown) - np.log1p(value)).min() >= least:
            shown.append(value)
    return {v: f"{100 * v:+,.6g}%".replace("-", "−") if v else "0" for v in shown}


def _draw_curve(finding: Finding, curve: Curve, effects: Effects, canvas: Canvas) -> None:
    label, relative = effects.label(finding.variable), finding.relative
    factor = 1 if relative else effects.factor
    forward = effects.design.encoding_of(finding.variable).transform.forward
    lower, middle, upper = (
        _scaled(factor * v, relative) for v in (curve.lower, curve.effect, curve.upper)
    )
    x, y = forward(curve.values), Axis.around([lower, upper])
    ticks = _ticks(y, relative, 1.8 * canvas.height)
    ticks = {float(_scaled(np.array(value), relative)): text for value, text in ticks.items()}
    # Round values that lie about evenly on the scale that the model uses.
    marks = {float(f"{v:.1g}") for v in np.interp(np.linspace(x[0], x[-1], 9), x, curve.values)}
    if is_whole(curve.values):
        marks = {float(round(value)) for value in marks}
    across: dict[float, str] = {}
    for value in sorted(v for v in marks if curve.values[0] <= v <= curve.values[-1]):
        if not across or forward(value) - max(across) > (x[-1] - x[0]) / 5.5:
            across[float(forward(value))] = (
                f"{value:.0%}" if label.unit == SHARE else f"{value:,.10g}"
            )
    title = label.text if label.unit == SHARE else label.title
    plot = Plot(
        canvas,
        Axis(x[0], x[-1], title, across if len(across) > 1 or x[0] != curve.values[0] else None),
        Axis(y.start, y.end, effects.title, ticks),
    )
    plot.band(x, lower, upper, "#dce9f5")
    plot.horizontal(0)
    plot.vertical(float(forward(curve.threshold)), dashed=True)
    plot.line(x, middle, ACCENT, 2)
