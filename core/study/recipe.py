"""How a study measured its stations, ready to be used again at other ones."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Column
from ..errors import InputError
from ..i18n import listing, tr
from ..measures.survey import Survey
from ..network.survey import NetworkSurvey
from ..progress import SILENT, Progress
from ..space.units import Stations, Units
from .stations import StationTable

Draw = Callable[[Stations, float, Progress], Units]
"""Draws areas of a radius in metres."""


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The layers have been read and indexed. A study of ready-made variables has an empty one."""

    drawing: Draw | None = None
    """None if the stations came with their own polygons."""
    radius: float = 0
    survey: Survey | None = None
    network: NetworkSurvey | None = None
    line_layer: str = ""
    area_layers: tuple[str, ...] = ()
    """The names of the layers that shape the areas, such as the boundary."""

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


def is_same(values: NDArray[Any], stored: NDArray[Any] | None) -> bool:
    if stored is None:
        return False
    if values.dtype == object or stored.dtype == object:
        return [value or None for value in values] == [value or None for value in stored]
    slack = 1e-6 * np.abs(stored[np.isfinite(stored)]).max(initial=0)
    return bool(np.allclose(values, stored, rtol=1e-4, atol=slack, equal_nan=True))
