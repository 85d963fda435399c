"""Totals, densities and class shares of rasters, weighted by exact overlap."""

from __future__ import annotations

from typing import Literal, TypeAlias

import numpy as np
import shapely

from ..arrays import Column, Floats
from ..errors import InputError
from ..i18n import tr
from ..progress import SILENT, Progress
from ..space.units import Units
from ..tables.categories import Grouping
from .cells import Raster, cells_around, footprints, strips
from .dots import Dots
from .groups import Groups
from .measure import PIECE, batches
from .surface import Overlap, SurfaceMeasure

Cells: TypeAlias = Literal["count", "density", "class", "mean"]

MAX_CELLS = 10_000_000_000
MAX_CLASS_CELLS = 1_000_000_000
MAX_CLASSES = 5000


class RasterMeasure(SurfaceMeasure):
    """`cells` hold a count per cell, a density per km², a class, or any value to average."""

    def __init__(
        self,
        raster: Raster,
        *,
        prefix: str,
        cells: Cells = "count",
        absent_is_zero: bool = False,
        groups: Grouping | None = None,
        layer: str = "",
        progress: Progress = SILENT,
    ) -> None:
        super().__init__(prefix, layer, absent_is_zero=absent_is_zero)
        self._raster, self._cells = raster, cells
        self._classes = self._all_classes(progress) if cells == "class" else None
        count = 0 if self._classes is None else len(self._classes)
        self._groups = Groups.of(
            self._classes,
            groups if cells == "class" else None,
            count=count,
            layer=self.layer,
            progress=progress,
        )

    def measure(self, units: Units, progress: Progress = SILENT) -> list[Column]:
        groups = self._groups
        overlap = Overlap.empty(units, groups.slots)
        self._check_work(cells_around(self._raster, units.shapes), MAX_CELLS)
        for batch, _ in progress.over(batches(units.shapes)):
            shapes = shapely.segmentize(units.shapes[batch], PIECE)
            for row, footprint in footprints(self._raster, shapes, units.area_km2[batch]):
                for cells in footprint.cells(self._raster):
                    progress.check()
                    self._add(overlap, batch.start + row, *cells)
        has_values, is_rate = self._cells != "class", self._cells == "mean"
        return self._columns(
            units, overlap, groups, progress, has_values=has_values, is_rate=is_rate
        )

    def dots(self, near: Floats) -> Dots | None:
        if self._cells not in {"count", "density"}:
            return None
        return Dots.of_raster(self._raster, near, per_km2=self._cells == "density")

    def _add(self, overlap: Overlap, row: int, values: Floats, share: Floats, km2: Floats) -> None:
        if self._cells in {"count", "density"}:
            self._refuse_negative(values)
        overlap.covered[row] += km2.sum()
        overlap.total[row] += values @ (share if self._cells == "count" else km2)
        if self._classes is not None:
            codes = self._groups.codes[np.searchsorted(self._classes, values)]
            overlap.by_group[row] += np.bincount(codes, km2, self._groups.slots)

    def _all_classes(self, progress: Progress) -> Floats:
        """The whole raster is read because the mix depends on how many classes it has."""
        raster, classes = self._raster, np.empty(0)
        if raster.height * raster.width > MAX_CLASS_CELLS:
            raise InputError(
                tr(
                    "{layer} has over {most:,} cells, too many to list its classes. Clip it to "
                    "the region first.",
                    layer=self.layer,
                    most=MAX_CLASS_CELLS,
                )
            )
        for rows, _ in progress.over(strips(0, raster.height, raster.width)):
            values = raster.read(rows, slice(0, raster.width)).ravel()
            values = values[np.diff(values, prepend=np.nan) != 0]
            classes = np.union1d(classes, values[np.isfinite(values)])
            if len(classes) > MAX_CLASSES or (classes % 1).any():
                raise InputError(
                    tr(
                        "The cells of {layer} do not look like classes, which are a few whole "
                        "numbers. Say that they hold counts, densities or values to average.",
                        layer=self.layer,
                    )
                )
        self._require_contact(len(classes) > 0)
        return classes
