"""Maps for reports and the brief, with a legend, a scale bar, and each station's value on hover."""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, TypeAlias

import numpy as np

from ..arrays import Column, Floats, Geometries, Ints, Texts
from ..formatting import number_text
from ..space.backdrop import Backdrop
from ..space.ground import Plane
from ..space.shapes import for_drawing
from ..symbology import GREY, NO_DATA, MapClass, Symbology
from .document import Chart
from .drawing import INK, SOFT_INK
from .drawing.canvas import Canvas, paint, path_data, tip_element
from .drawing.plot import keys_above, keys_down
from .drawing.view import View

SIZE = (5.7, 3.9)
MOST_AREAS = 1_500
MOST_EDGED = 2_000
MOST_TIPS = 10_000
_LEGEND_WIDTH = 132

Members: TypeAlias = Sequence[tuple[MapClass, Ints]]
"""Each class that has rows, with them."""


@dataclass(frozen=True)
class Basemap:
    """Where each row is drawn. Areas are drawn as such unless they would hide one another."""

    lonlat: Floats
    areas: Geometries | None = None
    names: Texts | None = None
    backdrop: Backdrop | None = None
    marks_stations: bool = False
    """Whether areas get a dot at their station."""

    def chart(
        self,
        title: str,
        style: Symbology,
        columns: Sequence[Column],
        note: str = "",
        *,
        named: Iterable[int] = (),
        tips: Sequence[str] | None = None,
    ) -> Chart:
        """The rows that are ``named`` get their names on the map, as far as there is room.

        ``tips`` follow each row's name on hover, in place of the value that is mapped.
        """
        table = {column.name: column.values for column in columns}
        heading = style.heading.removeprefix(title).strip()
        draw = partial(self._draw, style, heading, table, list(named), tips)
        return Chart(title, draw, SIZE, note, is_map=True)

    def side_by_side(
        self, title: str, style: Symbology, tables: Mapping[str, Mapping[str, Any]], note: str = ""
    ) -> Chart:
        """A small map of each table under its caption, with one legend and one frame."""
        columns = min(len(tables), 4)
        rows = -(-len(tables) // columns)

        def draw(canvas: Canvas) -> None:
            drawn = [_members(style, table) for table in tables.values()]
            every = [pair for members in drawn for pair in members]
            used = {each.label for each, _ in every}
            keys = [(each.label, each.colour) for each in style.classes if each.label in used]
            cells = _beside_legend(canvas, style.heading, keys).cells(columns, rows)
            for (caption, table), members, cell in zip(tables.items(), drawn, cells, strict=False):
                cell.text(6, 8, caption, room=cell.width - 12)
                inner = cell.part(0, 16, cell.width - 10, cell.height - 20)
                self._paint(View(inner, self._plane, self._extent(every)), members, table, (), None)

        width = min(3.2 * columns + 1.4, 11.8)
        return Chart(title, draw, (width, 3.1 * rows), note, is_map=True)

    @cached_property
    def _plane(self) -> Plane:
        return Plane.around(self.lonlat)

    @cached_property
    def points(self) -> Floats:
        return self._plane.to_metres(self.lonlat)

    @cached_property
    def _shapes(self) -> Geometries | None:
        if self.areas is None or len(self.areas) > MOST_AREAS:
            return None
        import shapely

        shapes = shapely.transform(self.areas, self._plane.to_metres)
        stations_inside = shapely.STRtree(shapes).query(shapely.points(self.points), "intersects")
        if stations_inside.shape[1] > 1.2 * len(shapes):
            return None
        span = np.ptp(shapely.total_bounds(shapes).reshape(2, 2), axis=0).max()
        if not np.sqrt(np.nanmedian(shapely.area(shapes))) >= span / 50:
            return None
        return for_drawing(shapes, span / 800)

    def _extent(self, members: Members) -> Floats:
        """A distant station without a value is not worth shrinking the map for."""
        if self._shapes is None:
            rows = [row for each, rows in members if each.colour != NO_DATA for row in rows]
            return self.points[rows] if np.isfinite(self.points[rows]).any() else self.points
        import shapely

        return np.asarray(shapely.total_bounds(self._shapes).reshape(2, 2))

    @cached_property
    def _outlines(self) -> dict[tuple[float, ...], dict[str, str]]:
        """By the frame of the view: each row's id and element."""
        return {}

    @cached_property
    def _backdrops(self) -> dict[tuple[float, ...], tuple[list[str], list[str]]]:
        return {}

    def _backdrop_in(self, view: View) -> tuple[list[str], list[str]]:
        """The ground and the rails, drawn once for all the maps that share a frame."""
        if view.frame not in self._backdrops:
            self._backdrops[view.frame] = view.ground(self.backdrop), view.rails(self.backdrop)
        return self._backdrops[view.frame]

    def _draw(
        self,
        style: Symbology,
        heading: str,
        table: Mapping[str, Any],
        named: Sequence[int],
        tips: Sequence[str] | None,
        canvas: Canvas,
    ) -> None:
        members = _members(style, table)
        keys = [(each.label, each.colour) for each, _ in members]
        view = View(_beside_legend(canvas, heading, keys), self._plane, self._extent(members))
        self._paint(view, members, table, named, tips)

    def _paint(
        self,
        view: View,
        members: Members,
        table: Mapping[str, Any],
        named: Sequence[int],
        tips: Sequence[str] | None,
    ) -> None:
        canvas = view.canvas
        seen = view.holds(self.points) | (self._shapes is not None)
        members = [(each, rows[seen[rows]]) for each, rows in members if seen[rows].any()]
        hovers = canvas.has_tips and len(self.points) <= MOST_TIPS
        ground, rails = self._backdrop_in(view)
        canvas.parts.extend(ground)
        if self._shapes is None:
            canvas.parts.extend(rails)
        for each, rows in sorted(members, key=lambda pair: _prominence(*pair)):
            self._fill(view, each, rows, self._tips(each, rows, table, tips) if hovers else None)
        if self._shapes is not None:
            canvas.parts.extend(rails)
        if self._shapes is not None and self.marks_stations:
            canvas.dots(view.pixels(self.points[view.holds(self.points)]), INK, 3)
        if self.names is not None:
            view.names(self.points[list(named)], self.names[list(named)], self.points)
        view.scale_bar()

    def _tips(
        self, each: MapClass, rows: Ints, table: Mapping[str, Any], given: Sequence[str] | None
    ) -> list[str]:
        if given is not None:
            values = [given[row] for row in rows]
        elif each.field is None or each.is_null or each.equals is not None:
            values = [each.label] * len(rows)
        else:
            values = [number_text(v) + each.suffix for v in table[each.field][rows].tolist()]
        if self.names is None:
            return values
        return [f"{name}: {value}" for name, value in zip(self.names[rows], values, strict=True)]

    def _fill(self, view: View, each: MapClass, rows: Ints, tips: list[str] | None) -> None:
        canvas, is_faint = view.canvas, each.colour in (GREY, NO_DATA)
        if self._shapes is None:
            size = np.sqrt(canvas.width * canvas.height / len(self.points)) / 4
            size = float(np.clip(size, 3.2, 8)) * (0.7 if is_faint else 1)
            edge = None if each.colour == GREY or len(self.points) > MOST_EDGED else "#606060"
            canvas.dots(view.pixels(self.points[rows]), each.colour, size, edge=edge, tips=tips)
            return
        outlines = self._outlines_in(view)
        canvas.shared.update(outlines)
        ids, hovers = list(outlines), map(tip_element, tips) if tips else [""] * len(rows)
        uses = "".join(
            f'<use xlink:href="#{ids[row]}">{tip}</use>'
            for row, tip in zip(rows, hovers, strict=True)
        )
        edge = "#ffffff" if each.colour == GREY else "#707070"
        canvas.parts.append(f"<g {paint(each.colour, edge, 0.35)}>{uses}</g>")

    def _outlines_in(self, view: View) -> dict[str, str]:
        canvas, place = view.canvas, view.frame
        if place not in self._outlines and self._shapes is not None:
            data = [path_data(map(canvas.placed, r), closed=True) for r in view.rings(self._shapes)]
            mark = f"{zlib.crc32(''.join(data).encode()):x}"
            ids = (f"u{mark}{row:x}" for row in range(len(data)))
            self._outlines[place] = {
                i: f'<path id="{i}" d="{d}"/>' for i, d in zip(ids, data, strict=True)
            }
        return self._outlines[place]


def _members(style: Symbology, table: Mapping[str, Any]) -> Members:
    found = ((each, np.flatnonzero(each.members(table))) for each in style.classes)
    return [(each, rows) for each, rows in found if len(rows)]


def _beside_legend(canvas: Canvas, heading: str, keys: Sequence[tuple[str, str]]) -> Canvas:
    """Draw the legend, over the map if the canvas is narrow, and give the room that is left."""
    if canvas.width < 3.5 * _LEGEND_WIDTH:
        return keys_above(canvas.paragraph(heading, size=10, colour=SOFT_INK, most=2), keys)
    across = canvas.width - _LEGEND_WIDTH
    keys_down(canvas.part(across, 0, _LEGEND_WIDTH, canvas.height), heading, keys)
    return canvas.part(0, 0, across - 6, canvas.height)


def _prominence(each: MapClass, rows: Ints) -> tuple[bool, int]:
    """Grey lies at the bottom, and the rarest class on top."""
    return each.colour not in (GREY, NO_DATA), -len(rows)
