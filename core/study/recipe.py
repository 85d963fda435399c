"""How a study measured its stations, ready to be used again at other ones."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Column, Geometries
from ..errors import InputError
from ..i18n import listing, sentences, tr
from ..layers.layer import MapLayer
from ..measures.survey import Survey
from ..network.survey import NetworkSurvey
from ..network.tracks import Tracks
from ..progress import SILENT, Progress
from ..space.buffers import station_buffers, thiessen_units
from ..space.units import Stations, Units
from .areas import USUAL_RADIUS, Area
from .stations import StationTable

Draw = Callable[[Stations, float, Progress], Units]
"""Draws areas of a radius in metres."""


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The layers have been read and indexed. A study of ready-made variables has an empty one."""

    area: Area = "own"
    drawing: Draw | None = None
    """None if the stations came with their own polygons."""
    radius: float = 0
    survey: Survey | None = None
    network: NetworkSurvey | None = None
    line_layer: str = ""
    area_layers: tuple[str, ...] = ()
    """The names of the layers that shape the areas, such as the boundary."""

    @classmethod
    def of(
        cls,
        stations: MapLayer,
        area: Area,
        *,
        drawing: Draw | None,
        radius: float | None,
        survey: Survey | None,
        tracks: Tracks | None,
        centre: Any,
        line_layer: str,
        area_layers: tuple[str, ...],
    ) -> Recipe:
        if area == "own" and not stations.has_polygons:
            raise InputError(
                tr(
                    "Layer “{layer}” has no polygons of its own. Choose other station areas.",
                    layer=stations.name,
                )
            )
        measures = survey.measures if survey else ()
        network = NetworkSurvey.of(
            Stations.at(stations.lonlat), measures=measures, tracks=tracks, centre=centre
        )
        recipe = cls(survey=survey, network=network, line_layer=line_layer)
        if area == "own":
            return recipe
        radius = radius or USUAL_RADIUS[area]
        return replace(recipe, area=area, drawing=drawing, radius=radius, area_layers=area_layers)

    def method(self) -> str:
        size = {"radius": self.radius}
        areas = {
            "thiessen": tr("Station areas were Thiessen polygons, cut at {radius:,g} m.", **size),
            "buffer": tr("Station areas were circles with a radius of {radius:,g} m.", **size),
            "walkshed": tr(
                "Station areas were walksheds of {radius:,g} m along the streets.", **size
            ),
            "own": tr("Station areas were the layer's own polygons."),
        }
        measures = self.survey.measures if self.survey else ()
        sources = dict.fromkeys(f"“{measure.layer}”" for measure in measures)
        parts = [areas[self.area]]
        if self.area_layers:
            layers = listing(f"“{layer}”" for layer in self.area_layers)
            parts.append(tr("They were shaped by {layers}.", layers=layers))
        if sources:
            parts.append(
                tr("The variables were measured from {layers}.", layers=listing(sources, 99))
            )
        if self.line_layer:
            parts.append(tr("The lines came from “{layer}”.", layer=self.line_layer))
        return sentences(parts)

    def measure(
        self, stations: Stations, units: Units | None = None, progress: Progress = SILENT
    ) -> tuple[Units | None, list[Column]]:
        """The areas and their variables. ``units`` are needed if the recipe draws none."""
        columns = []
        if self.drawing:
            units = self.drawing(stations, self.radius, progress.part(0, 0.4))
            columns += units.columns()
        if self.survey and units:
            columns += self.survey.measure(units, progress.part(0.4, 0.8))
        if self.network:
            columns += self.network.measure(stations, progress.part(0.8, 1))
        return units, columns

    def confirm(self, table: StationTable, progress: Progress = SILENT) -> None:
        """Refuse layers that no longer give the study's own values at the study's own stations.

        This sees an edit whatever the format, and passes a file that was only copied.
        """
        names = list(table.names)
        units = None
        if not self.drawing and table.shapes is not None:
            units = Units.of(table.shapes, lonlat=table.lonlat, names=names)
        _, columns = self.measure(Stations(table.lonlat, names), units, progress.quiet())
        changed = [c.name for c in columns if not is_same(c.values, table.columns.get(c.name))]
        if not changed:
            return
        layers = self.area_layers if "area_km2" in changed else self._layers_of(changed)
        raise InputError(
            tr(
                "These layers have changed since the study was run: {layers}. They now give other "
                "values of {fields} at its stations. Restore them, or run the study again.",
                layers=listing(f"“{layer}”" for layer in layers or [self.line_layer or table.name]),
                fields=listing(changed),
            )
        )

    def _layers_of(self, fields: list[str]) -> tuple[str, ...]:
        measures = self.survey.measures if self.survey else ()
        used = (m.layer for m in measures if any(f.startswith(f"{m.prefix}_") for f in fields))
        return tuple(dict.fromkeys(used))


def drawing_of(area: Area, boundary: Geometries | None, walk: Callable[..., Units] | None) -> Draw:
    """``walk`` is `walksheds` with its streets and rules."""
    if area == "walkshed" and walk is None:
        raise InputError(tr("Walksheds need a layer of streets. Choose one, or other areas."))

    def draw(stations: Stations, radius: float, progress: Progress) -> Units:
        if walk:
            return walk(stations, distance=radius, boundary=boundary, progress=progress)
        around = thiessen_units if area == "thiessen" else station_buffers
        return around(stations, radius=radius, boundary=boundary, progress=progress)

    return draw


def is_same(values: NDArray[Any], stored: NDArray[Any] | None) -> bool:
    if stored is None:
        return False
    if values.dtype == object or stored.dtype == object:
        return [value or None for value in values] == [value or None for value in stored]
    slack = 1e-6 * np.abs(stored[np.isfinite(stored)]).max(initial=0)
    return bool(np.allclose(values, stored, rtol=1e-4, atol=slack, equal_nan=True))
