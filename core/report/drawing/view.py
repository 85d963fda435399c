"""A piece of ground on a canvas, and what helps a reader to find their way in it."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ...arrays import Bools, Floats, Geometries
from ...space.backdrop import Backdrop
from ...space.ground import Plane
from ...symbology import round_step
from . import INK, SOFT_INK
from .canvas import Canvas

_LAND, _COAST, _RAIL = "#f3f2ee", "#b4c3cf", "#a3adb6"
_STRIP = 20
"""Pixels beneath the map, for the scale bar."""
_NAME_SIZE = 9.5
_SIDES = [(way * r, d) for way in (1, -1) for r in (8, 22, 40) for d in (0, -12, 12, -25, 25)]
"""Pixels from a station to the near end of its name."""


class View:
    """Fits ``extent``, points in the plane's metres, with north at the top."""

    def __init__(self, canvas: Canvas, plane: Plane, extent: Floats) -> None:
        self.canvas, self._plane = canvas, plane
        low, high = np.nanmin(extent, axis=0), np.nanmax(extent, axis=0)
        self._room = np.array([canvas.width, canvas.height - _STRIP])
        self._middle = (low + high) / 2
        self._scale = float(((self._room - 16) / np.maximum(high - low, 100)).min())

    @property
    def frame(self) -> tuple[float, ...]:
        """Equal for views that draw the same things at the same pixels."""
        return (self.canvas.left, self.canvas.top, *self._room, *self._middle, self._scale)

    def pixels(self, metres: Floats) -> Floats:
        return np.asarray((metres - self._middle) * [self._scale, -self._scale] + self._room / 2)

    def holds(self, metres: Floats) -> Bools:
        pixels = self.pixels(metres)
        return np.asarray(((pixels >= 0) & (pixels <= self._room)).all(axis=1))

    def rings(self, shapes: Geometries) -> list[list[Floats]]:
        """Each shape's rings in pixels, from polygons in metres."""
        import shapely

        parts, owners = shapely.get_parts(shapes, return_index=True)
        rings, of_part = shapely.get_rings(parts, return_index=True)
        found: list[list[Floats]] = [[] for _ in shapes]
        for owner, ring in zip(owners[of_part], rings, strict=True):
            found[owner].append(self.pixels(shapely.get_coordinates(ring)[:-1]))
        return found

    def ground(self, backdrop: Backdrop | None) -> list[str]:
        """Parts to put on the canvas."""
        sheet = replace(self.canvas, parts=[])
        if backdrop is not None and backdrop.boundary is not None:
            rings = [ring for each in self.rings(self._seen(backdrop.boundary)) for ring in each]
            sheet.shape(rings, _LAND, _COAST, 0.8)
        return sheet.parts

    def rails(self, backdrop: Backdrop | None) -> list[str]:
        if backdrop is None or backdrop.rails is None:
            return []
        import shapely

        gap = np.full((1, 2), np.nan)
        lines = map(shapely.get_coordinates, shapely.get_parts(self._seen(backdrop.rails)))
        points = np.vstack([gap, *(piece for line in lines for piece in (line, gap))])
        sheet = replace(self.canvas, parts=[])
        sheet.line(self.pixels(points), _RAIL, 1)
        return sheet.parts

    def names(self, metres: Floats, names: Iterable[str], others: Floats) -> None:
        """In order, each where it is near and hides few of the ``others``, or else not at all."""
        points, x_all, y_all = self.pixels(metres), *self.pixels(others).T
        taken = [(x - 3, y - 3, x + 3, y + 3) for x, y in points]
        for (x, y), name in zip(points, map(short_name, names), strict=True):
            width, places = min(self.canvas.text_width(name, _NAME_SIZE), 125), []
            for right, down in _SIDES:
                left = x + right - width * (right < 0)
                box = (left, y + down - 6, left + width, y + down + 6)
                fits = min(box[:2]) >= 0 and box[2] <= self._room[0] and box[3] <= self._room[1]
                if fits and not any(_overlap(box, other) for other in taken):
                    hidden = (abs(x_all - left - width / 2) < width / 2 + 2) & (
                        abs(y_all - y - down) < 8
                    )
                    places.append((hidden.sum() + np.hypot(right, down) / 4, right, down, box))
            if places:
                _, right, down, box = min(places)
                taken.append(box)
                self.canvas.line([(x, y), (x + right - np.sign(right), y + down)], INK, 0.6)
                self.canvas.text(
                    x + right, y + down, name, size=_NAME_SIZE, halo=True, room=width + 0.01,
                    anchor="start" if right > 0 else "end",
                )  # fmt: skip

    def scale_bar(self) -> None:
        canvas, y = self.canvas, self.canvas.height - 6
        metres = round_step(canvas.width / 9 / self._scale, (1, 2, 5))
        end = 6 + metres * self._scale
        canvas.line([(6, y - 4), (6, y), (end, y), (end, y - 4)], SOFT_INK)
        label = f"{metres / 1000:g} km" if metres >= 1000 else f"{metres:g} m"
        canvas.text(end + 5, y - 3, label, size=10, colour=SOFT_INK)
        x = canvas.width - 8
        canvas.shape([[(x, y - 12), (x + 4, y + 1), (x, y - 2), (x - 4, y + 1)]], SOFT_INK)
        canvas.text(x - 7, y - 3, "N", size=10, anchor="end", colour=SOFT_INK)

    def _seen(self, shapes: Geometries) -> Geometries:
        """In metres, cut to the view, and no finer than it shows."""
        import shapely

        half = self._room / 2 / self._scale
        flat = shapely.simplify(shapely.transform(shapes, self._plane.to_metres), 0.5 / self._scale)
        corners = [*(self._middle - half), *(self._middle + half)]
        return np.asarray(shapely.intersection(shapely.make_valid(flat), shapely.box(*corners)))


def short_name(name: str) -> str:
    """Without a last bracket, such as its lines: a map shows which station is meant."""
    return re.sub(r"(?<=\S)\s*[(（][^()（）]*[)）]$", "", name)


def _overlap(a: tuple[float, ...], b: tuple[float, ...]) -> bool:
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]
