"""Axes on a canvas, and marks placed by their values."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Floats
from ...symbology import round_step
from . import INK, MUTED, SOFT_INK
from .canvas import LEADING, TYPE_SIZE, Canvas

_TICK_SIZE = 10.0


@dataclass(frozen=True)
class Axis:
    """From ``start``, at the left or the bottom, to ``end``."""

    start: float
    end: float
    title: str = ""
    ticks: Mapping[float, str] | None = None
    """Round numbers if not given."""

    @classmethod
    def around(cls, values: ArrayLike, title: str = "") -> Axis:
        known = np.asarray(values, dtype=float)
        known = known[np.isfinite(known)]
        low, high = (float(known.min()), float(known.max())) if known.size else (0.0, 1.0)
        margin = 0.05 * (high - low) or 0.05 * abs(high) or 1.0
        return cls(low - margin, high + margin, title)

    @classmethod
    def counts(cls, values: ArrayLike, title: str = "") -> Axis:
        return cls(0, max(4.0, 1.05 * float(np.asarray(values, dtype=float).max())), title)

    @classmethod
    def rows(cls, names: Sequence[str]) -> Axis:
        """Row 0 is at the top."""
        return cls(len(names) - 0.5, -0.5, ticks=dict(enumerate(names)))

    def labelled(self, room: float) -> Mapping[float, str]:
        """The ticks, about ``room`` of them."""
        if self.ticks is not None:
            return self.ticks
        low, high = sorted([self.start, self.end])
        step = round_step((high - low) / max(room, 2.5), (1, 2, 5))
        counts = range(math.ceil(low / step), math.floor(high / step) + 1)
        return {k * step: f"{k * step:,.10g}".replace("-", "−") for k in counts}


class Plot:
    """Draws its axes at once, inside the canvas. Marks beyond them are left out."""

    def __init__(self, canvas: Canvas, x: Axis, y: Axis, title: str = "") -> None:
        self.x, self.y = x, y
        top = 8 + 16 * bool(title)
        bottom = 22 + 16 * bool(x.title)
        ticks = y.labelled((canvas.height - top - bottom) / 34)
        widest = max((canvas.text_width(t, _TICK_SIZE) for t in ticks.values()), default=0)
        widest = min(widest, 0.42 * canvas.width)
        left = widest + 12 + 16 * bool(y.title)
        width, height = canvas.width - left - 18, canvas.height - top - bottom
        self.area = area = canvas.part(left, top, width, height)
        if title:
            area.text(width / 2, -14, title, anchor="middle", room=width + 30)
        area.line([(0, 0 if ticks else height), (0, height), (width, height)], MUTED)
        for value, text in ticks.items():
            down = self.at(0, value)[0, 1]
            area.line([(-3, down), (0, down)], MUTED)
            area.text(-6, down, text, size=_TICK_SIZE, anchor="end", room=widest + 0.01)
        for value, text in x.labelled(width / 60).items():
            across = self.at(value, 0)[0, 0]
            area.line([(across, height), (across, height + 3)], MUTED)
            area.text(across, height + 11, text, size=_TICK_SIZE, anchor="middle")
        if x.title:
            area.text(width / 2, height + 28, x.title, anchor="middle", room=width + 30)
        if y.title:
            room = height + 2 * top
            area.text(8 - left, height / 2, y.title, anchor="middle", upright=True, room=room)

    def at(self, x: ArrayLike, y: ArrayLike) -> Floats:
        """Pixels in `area`, (n, 2)."""
        across, up = (
            (np.atleast_1d(np.asarray(values, dtype=float)) - axis.start)
            / (axis.end - axis.start or 1)
            for values, axis in ((x, self.x), (y, self.y))
        )
        return np.column_stack(
            np.broadcast_arrays(across * self.area.width, (1 - up) * self.area.height)
        )

    def line(
        self, x: ArrayLike, y: ArrayLike, colour: str, width: float = 1.3, *, dashed: bool = False
    ) -> None:
        self.area.line(self._inside(x, y), colour, width, dashed=dashed)

    def horizontal(self, y: float, colour: str = MUTED, *, dashed: bool = False) -> None:
        self.line([self.x.start, self.x.end], y, colour, 1, dashed=dashed)

    def vertical(self, x: float, colour: str = MUTED, *, dashed: bool = False) -> None:
        self.line(x, [self.y.start, self.y.end], colour, 1, dashed=dashed)

    def dots(
        self,
        x: ArrayLike,
        y: ArrayLike,
        colour: str,
        size: float = 4.5,
        tips: Sequence[str] | None = None,
    ) -> None:
        self.area.dots(self._inside(x, y), colour, size, tips=tips)

    def band(self, x: ArrayLike, low: ArrayLike, high: ArrayLike, colour: str) -> None:
        ring = np.vstack([self.at(x, low), self.at(x, high)[::-1]])
        self.area.shape([ring.clip(0, [self.area.width, self.area.height])], colour)

    def steps(
        self, edges: ArrayLike, heights: ArrayLike, colour: str, *, fill: bool = True
    ) -> None:
        """A histogram, with one more edge than heights."""
        x, y = np.repeat(np.asarray(edges), 2)[1:-1], np.repeat(np.asarray(heights), 2)
        if fill:
            self.band(x, 0, y, colour)
        else:
            self.line(x, y, colour, 2)

    def _inside(self, x: ArrayLike, y: ArrayLike) -> Floats:
        points = self.at(x, y)
        inside = (points >= -1) & (points <= [self.area.width + 1, self.area.height + 1])
        return np.where(inside.all(axis=1, keepdims=True), points, np.nan)


def keys_above(canvas: Canvas, keys: Sequence[tuple[str, str]]) -> Canvas:
    """A legend of labels and colours, in rows across the top. Gives what is left."""
    x, y = 6.0, 9.0
    for label, colour in keys:
        width = min(canvas.text_width(label, _TICK_SIZE), canvas.width - 30)
        if x > 6 and x + width + 16 > canvas.width:
            x, y = 6.0, y + 15
        canvas.box(x, y - 5, 11, 10, colour, MUTED)
        canvas.text(x + 15, y, label, size=_TICK_SIZE, room=width + 0.01)
        x += width + 28
    return canvas.below(y + 9)


def keys_down(canvas: Canvas, heading: str, keys: Sequence[tuple[str, str]]) -> None:
    """A legend in a column, in the middle of the canvas's height."""
    labels = canvas.part(17, 0, canvas.width - 17, canvas.height)
    lines: float = len(canvas.lines_of(heading, _TICK_SIZE, 7)) if heading else 0
    lines += sum(len(labels.lines_of(label, _TICK_SIZE, 3)) + 0.25 for label, _ in keys)
    rest = canvas.below(max(0.0, (canvas.height - lines * LEADING * _TICK_SIZE) / 2))
    rest = rest.paragraph(heading, size=_TICK_SIZE, colour=SOFT_INK, most=7).below(4)
    for label, colour in keys:
        rest.box(0, 1, 12, TYPE_SIZE, colour, "#707070")
        after = rest.part(17, 0, labels.width, rest.height)
        after = after.paragraph(label, size=_TICK_SIZE, colour=INK, most=3)
        rest = rest.below(max(after.top - rest.top, 13) + 3)
