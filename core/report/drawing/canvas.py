"""A rectangle to draw on, in pixels from its top left corner.

Its shapes keep to the part of SVG that Qt can draw too, as the brief is printed through Qt.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from html import escape
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Floats
from . import INK
from .lettering import Measure, estimated_width, shortened, wrapped

Anchor: TypeAlias = Literal["start", "middle", "end"]

FONTS = "Arial,Helvetica,'Liberation Sans','Microsoft YaHei','PingFang SC',sans-serif"
TYPE_SIZE = 11.0
LEADING = 1.3
BOLD_WIDTH = 1.13
HALO = 2.5
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Words:
    """A line of text, with the point of its baseline that it is anchored at."""

    text: str
    x: float
    y: float
    size: float
    anchor: Anchor
    colour: str
    bold: bool
    upright: bool
    halo: bool

    def svg(self) -> str:
        look = f'x="{self.x:.1f}" y="{self.y:.1f}" font-size="{self.size:g}"'
        look += f' text-anchor="{self.anchor}"' * (self.anchor != "start")
        look += ' font-weight="bold"' * self.bold
        look += f' transform="rotate(-90 {self.x:.1f} {self.y:.1f})"' * self.upright
        look += f' stroke="#fff" stroke-width="{HALO}" paint-order="stroke"' * self.halo
        return f'<text {look} fill="{escape(self.colour)}">{plain(self.text)}</text>'


@dataclass(frozen=True)
class Canvas:
    width: float
    height: float
    left: float = 0.0
    top: float = 0.0
    measure: Measure = estimated_width
    has_tips: bool = True
    """Whether marks say what they are on hover."""
    parts: list[str] = field(default_factory=list)
    words: list[Words] = field(default_factory=list)
    """They lie over all the parts."""
    shared: dict[str, str] = field(default_factory=dict)
    """Outlines by their id. A page holds them once, however many of its maps use them."""

    def part(self, left: float, top: float, width: float, height: float) -> Canvas:
        return replace(self, left=self.left + left, top=self.top + top, width=width, height=height)

    def below(self, top: float) -> Canvas:
        return self.part(0, top, self.width, self.height - top)

    def cells(self, columns: int, rows: int = 1) -> list[Canvas]:
        width, height = self.width / columns, self.height / rows
        corners = [(c * width, r * height) for r in range(rows) for c in range(columns)]
        return [self.part(left, top, width, height) for left, top in corners]

    def svg(self, *, alone: bool = True) -> str:
        """A file of its own if ``alone``, or else an element of a page that holds `shared`."""
        size = f'width="{self.width:g}" height="{self.height:g}"'
        outlines = f"<defs>{''.join(self.shared.values())}</defs>" * bool(alone and self.shared)
        return (
            '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
            f'{size} viewBox="0 0 {self.width:g} {self.height:g}" font-family="{FONTS}" '
            f'stroke-linejoin="round">{outlines}{"".join(self.parts)}'
            f"{''.join(each.svg() for each in self.words)}</svg>"
        )

    def text_width(self, text: str, size: float = TYPE_SIZE) -> float:
        return self.measure(text) * size

    def text(
        self,
        x: float,
        y: float,
        text: str,
        *,
        size: float = TYPE_SIZE,
        anchor: Anchor = "start",
        colour: str = INK,
        bold: bool = False,
        upright: bool = False,
        halo: bool = False,
        room: float | None = None,
    ) -> None:
        """One line, centred on ``y``, and cut short at ``room``. A halo sets it off from a map."""
        if room is not None:
            text = shortened(text, room / size / (BOLD_WIDTH if bold else 1), self.measure)
        x, y = x + self.left, y + self.top
        x, y = (x + 0.35 * size, y) if upright else (x, y + 0.35 * size)
        self.words.append(Words(text, x, y, size, anchor, colour, bold, upright, halo))

    def lines_of(self, text: str, size: float = TYPE_SIZE, most: int = 99) -> list[str]:
        return wrapped(text, self.width / size, self.measure, most)

    def paragraph(
        self, text: str, *, size: float = TYPE_SIZE, colour: str = INK, bold: bool = False,
        most: int = 99,
    ) -> Canvas:  # fmt: skip
        """Fill the top with wrapped text, and give what is left."""
        lines = self.lines_of(text, size * (BOLD_WIDTH if bold else 1), most) if text else []
        for index, line in enumerate(lines):
            self.text(0, (index + 0.5) * LEADING * size, line, size=size, colour=colour, bold=bold)
        return self.below(len(lines) * LEADING * size)

    def line(
        self, points: ArrayLike, colour: str, width: float = 1.0, *, dashed: bool = False
    ) -> None:
        """A point with NaN breaks the line."""
        look = f'fill="none" stroke="{escape(colour)}" stroke-width="{width:.2g}"'
        look += ' stroke-dasharray="5,3"' * dashed
        self.parts.append(f'<path {look} d="{path_data([self.placed(points)])}"/>')

    def shape(
        self, rings: Iterable[ArrayLike], fill: str, edge: str = "none", width: float = 0.6
    ) -> None:
        data = path_data(map(self.placed, rings), closed=True)
        self.parts.append(f'<path {paint(fill, edge, width)} d="{data}"/>')

    def box(
        self, x: float, y: float, width: float, height: float, fill: str, edge: str = "none"
    ) -> None:
        self.shape([[(x, y), (x + width, y), (x + width, y + height), (x, y + height)]], fill, edge)

    def oval(self, x: float, y: float, across: float, down: float, fill: str, edge: str) -> None:
        place = (
            f'cx="{x + self.left:.1f}" cy="{y + self.top:.1f}" rx="{across:.1f}" ry="{down:.1f}"'
        )
        self.parts.append(f"<ellipse {place} {paint(fill, edge, 1)}/>")

    def dots(
        self,
        points: ArrayLike,
        colour: str,
        size: float,
        *,
        edge: str | None = None,
        tips: Sequence[str] | None = None,
    ) -> None:
        """Each is the round end of a stroke, which takes a third of a circle's bytes.

        ``tips`` show on hover. Without them, dots that hide one another are drawn once.
        """
        xy = self.placed(points)
        known, tips = np.isfinite(xy).all(axis=1), tips if self.has_tips else None
        if tips is None and len(xy) > 1000:
            _, first = np.unique(np.round(xy[known] / size), axis=0, return_index=True)
            known = np.isin(np.arange(len(xy)), np.flatnonzero(known)[first])
        marks = [f"M{x:g} {y:g}h.1" for x, y in xy[known].round(int(len(xy) <= 200)).tolist()]
        together = f'<path d="{"".join(marks)}"/>'
        if edge is not None:
            self._strokes(together, edge, size + min(1, size / 5))
        if tips is not None:
            shown = zip(marks, (tips[row] for row in np.flatnonzero(known).tolist()), strict=True)
            together = "".join(f'<path d="{d}">{tip_element(tip)}</path>' for d, tip in shown)
        self._strokes(together, colour, size)

    def placed(self, points: ArrayLike) -> Floats:
        return np.asarray(
            np.add(np.reshape(np.asarray(points, float), (-1, 2)), [self.left, self.top])
        )

    def _strokes(self, paths: str, colour: str, width: float) -> None:
        look = f'fill="none" stroke="{escape(colour)}" stroke-width="{width:.1f}"'
        self.parts.append(f'<g {look} stroke-linecap="round">{paths}</g>')


def plain(text: str) -> str:
    """Any text as the content of an element."""
    return escape(_NOT_XML.sub(" ", text), quote=False)


def tip_element(text: str) -> str:
    return f"<title>{plain(text)}</title>"


def paint(fill: str, edge: str, width: float) -> str:
    look = f'fill="{escape(fill)}" fill-rule="evenodd"'
    return look + f' stroke="{escape(edge)}" stroke-width="{width:g}"' * (edge != "none")


def path_data(lines: Iterable[Floats], *, closed: bool = False) -> str:
    pieces = []
    for line in lines:
        move = "M"
        for x, y in line.round(1).tolist():
            is_known = x - x == y - y
            pieces.append(f"{move}{x:g} {y:g}" if is_known else "")
            move = " " if is_known else "M"
        pieces.append("z" * (closed and len(line) > 0))
    return "".join(pieces)
