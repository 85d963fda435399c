"""Totals, densities and class shares of rasters, weighted by exact overlap."""

from __future__ import annotations

from dataclasses import replace
from typing import Literal, TypeAlias

import numpy as np
import shapely

from ..arrays import Bools, Column, Floats
from ..errors import InputError
from ..i18n import listing, tr
from ..progress import SILENT, Progress
from ..space.units import Units
from ..tables.categories import Grouping
from ..tables.missing import missing_codes
from .cells import Raster, cells_around, footprints, strips
from .dots import Dots
from .groups import Groups
from .measure import PIECE, batches
from .surface import Overlap, SurfaceMeasure

Cells: TypeAlias = Literal["count", "density", "class", "mean"]

MAX_CELLS = 10_000_000_000
MAX_CLASS_CELLS = 1_000_000_000
SMALL = 250_000
"""Cells. Reading this many at once is quicker than a window for each unit."""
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
        self._stored, self._cells = raster, cells
        self._raster = replace(raster, read=self._without_codes)
        self._codes_met: set[float] = set()
        if raster.height * raster.width <= SMALL:
            whole = self._without_codes(slice(0, raster.height), slice(0, raster.width))
            self._raster = replace(raster, read=lambda rows, columns: whole[rows, columns])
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
        if self._codes_met:
            message = tr(
                "Cells of {layer} that hold {codes} are taken for no data.",
                layer=self.layer,
                codes=listing(f"{code:.10g}" for code in sorted(self._codes_met)),
            )
            progress.warn(message)
        has_values, is_rate = self._cells != "class", self._cells == "mean"
        return self._columns(
            units, overlap, groups, progress, has_values=has_values, is_rate=is_rate
        )

    def covers(self, lonlat: Floats) -> Bools:
        raster, covered = self._raster, np.zeros(len(lonlat), bool)
        grid = np.floor(raster.to_grid(lonlat))
        if raster.columns_per_turn:
            grid[:, 0] %= raster.columns_per_turn
        places = np.flatnonzero(((grid >= 0) & (grid < (raster.width, raster.height))).all(axis=1))
        if len(places):
            column, row = grid[places].astype(np.int64).T
            columns = slice(int(column.min()), int(column.max()) + 1)
            for rows in strips(int(row.min()), row.max() + 1, columns.stop - columns.start):
                if (here := (row >= rows.start) & (row < rows.stop)).any():
                    at = row[here] - rows.start, column[here] - columns.start
                    covered[places[here]] = np.isfinite(raster.read(rows, columns)[at])
        return covered

    def dots(self, near: Floats) -> Dots | None:
        if self._cells not in {"count", "density"}:
            return None
        return Dots.of_raster(self._raster, near, per_km2=self._cells == "density")

    def _without_codes(self, rows: slice, columns: slice) -> Floats:
        """Files often leave their no-data value undeclared."""
        values = self._stored.read(rows, columns)
        # The 0 gives a window that holds nothing but a code something to stand apart from.
        codes = missing_codes(np.append(values, 0))[:-1].reshape(values.shape)
        if not codes.any():
            return values
        self._codes_met.update(np.unique(values[codes]).tolist())
        return np.where(codes, np.nan, values)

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
