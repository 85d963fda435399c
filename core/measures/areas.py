"""Totals, densities and shares of polygons such as census tracts and land uses."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from ..arrays import Bools, Column, Floats, Geometries, Ints, portions
from ..errors import InputError
from ..i18n import tr
from ..progress import SILENT, Progress
from ..space.given import given_shapes, given_values
from ..space.identity import joined, number_keys, repeated_polygons, segment_keys
from ..space.index import PointIndex
from ..space.overlay import MOST_UNITS, Edges, Overlay
from ..space.segments import Segments
from ..space.shapes import equal_area, joined_at_180, present, repaired
from ..space.units import Units
from ..tables.categories import Grouping
from ..tables.missing import without_codes
from .dots import Dots
from .groups import Groups
from .surface import Overlap, SurfaceMeasure

MAX_PAIRS = 100_000_000
_EDGES_AT_ONCE = 60_000
_ROUNDING = 1e-9
SLIVERS = 0.003
"""Up to this share of a unit, overlaps between polygons are estimated, to about 0.01% of it."""


class AreaMeasure(SurfaceMeasure):
    """Polygons weighted by exact overlap. Land under several of them is covered once.

    `values` are counts to share out by area, or with `is_rate`, rates to average. Without
    them, the total is the polygons' own area. Those with one outline, value and category are one.
    """

    def __init__(
        self,
        polygons: Geometries,
        *,
        prefix: str,
        values: Floats | None = None,
        is_rate: bool = False,
        absent_is_zero: bool = False,
        categories: NDArray[Any] | None = None,
        groups: Grouping | None = None,
        layer: str = "",
        progress: Progress = SILENT,
    ) -> None:
        super().__init__(prefix, layer, absent_is_zero=absent_is_zero)
        if is_rate and values is None:
            raise InputError(tr("Choose the field of {layer} to average.", layer=self.layer))
        polygons = given_shapes(polygons)
        usable, drawn = present(polygons), polygons
        if usable.any():
            drawn, self._meridian = joined_at_180(polygons)
            polygons, broken = repaired(shapely.transform(drawn, equal_area))
            usable = present(polygons)
            if broken.any():
                message = tr(
                    "Repaired {count} invalid polygons of {layer}.",
                    count=broken.sum(),
                    layer=self.layer,
                )
                progress.info(message)
        self._report_unusable(usable, progress)
        if values is not None:
            values = without_codes(given_values(values, len(polygons), float), self.layer, progress)
            usable &= self._with_value(values, progress)
            if not is_rate:
                self._refuse_negative(values)
        self._groups = Groups.of(
            None if categories is None else given_values(categories, len(polygons))[usable],
            groups,
            count=int(usable.sum()),
            layer=self.layer,
            progress=progress,
        )
        rows = np.flatnonzero(usable)
        edges = Segments.of_outlines(polygons[rows])
        keys, direction = segment_keys(edges, precision=0.001)
        amounts = np.zeros(len(rows)) if values is None else values[rows]
        once = ~repeated_polygons(polygons[rows], joined(self._groups.kinds, number_keys(amounts)))
        self._report_repeats(int((~once).sum()), progress)
        self._loose = _has_unshared_edge(edges.rows, keys, direction * once[edges.rows])[once]
        edges = edges[once[edges.rows]]
        self._edges = Edges.of(replace(edges, rows=(np.cumsum(once) - 1)[edges.rows]))
        self._codes, rows = self._groups.codes[once], rows[once]
        self._polygons, self._is_rate = polygons[rows], is_rate
        self._tree, self._km2 = shapely.STRtree(self._polygons), _km2(self._polygons)
        self._per_km2 = None if values is None else values[rows]
        self._counts = None if values is None or is_rate else (drawn[rows], values[rows])
        if self._per_km2 is not None and not is_rate:
            self._per_km2 = self._per_km2 / self._km2

    def measure(self, units: Units, progress: Progress = SILENT) -> list[Column]:
        groups = self._groups
        shapes, _ = repaired(shapely.transform(units.beside(self._meridian), equal_area))
        overlap = Overlap.empty(units, groups.slots)
        rows = np.flatnonzero(present(shapes))
        if len(rows) * len(self._polygons) > MAX_PAIRS:
            corners = PointIndex(shapely.bounds(self._polygons)[:, :2], strip=100)
            self._check_work(corners.count(shapely.bounds(shapes)), MAX_PAIRS)
        work = np.maximum(
            shapely.get_num_coordinates(shapes[rows]), _EDGES_AT_ONCE // MOST_UNITS + 1
        )
        for part in np.array_split(np.arange(len(rows)), len(rows) // 64 + 1):
            unit, near = self._tree.query(shapes[rows[part]])
            np.add.at(work, part[unit], self._edges.spans(near)[1])
        for batch, _ in progress.over([rows[run] for run in portions(work, _EDGES_AT_ONCE)]):
            self._overlay(batch, shapes[batch], overlap, progress)
        has_values = self._per_km2 is not None
        return self._columns(
            units, overlap, groups, progress, has_values=has_values, is_rate=self._is_rate
        )

    def covers(self, lonlat: Floats) -> Bools:
        xy = equal_area(self._beside(lonlat))
        place, near = self._tree.query(shapely.points(xy))
        shapely.prepare(polygons := self._polygons[near])
        inside = shapely.intersects_xy(polygons, xy[place])
        return np.bincount(place[inside], minlength=len(xy)) > 0

    def dots(self, near: Floats) -> Dots | None:
        if self._counts is None:
            return None
        polygons, counts = repaired(self._counts[0])[0], self._counts[1]
        usable = present(polygons) & np.isfinite(counts)
        return Dots.of_polygons(polygons[usable], counts[usable], near)

    def _overlay(self, rows: Ints, units: Geometries, overlap: Overlap, progress: Progress) -> None:
        unit, near = self._tree.query(units)
        laid = Overlay(Edges.of(Segments.of_outlines(units)), self._edges, unit, near, progress)
        km2, whole = np.minimum(laid.shared() / 1e6, self._km2[near]), _km2(units)
        km2[km2 <= _ROUNDING * np.minimum(whole[unit], self._km2[near])] = 0
        codes, slots = self._codes[near], self._groups.slots

        def per_unit(weights: NDArray[Any] | None = None) -> Floats:
            return np.bincount(unit, weights, len(rows)).astype(float)

        overlap.covered[rows] = summed = per_unit(km2)
        by_group = np.bincount(unit * slots + codes, km2, len(rows) * slots)
        overlap.by_group[rows] = by_group.reshape(-1, slots)
        # Where every edge has a neighbour on its other side, the layers are as many throughout.
        is_loose = per_unit(self._loose[near] * km2) > 0
        suspect = (per_unit(km2 > 0) > 1) & (is_loose | (summed > (1 + 1e-6) * whole))
        for index in np.flatnonzero(suspect).tolist():
            progress.check()
            in_all, by_kind = (m2 / 1e6 for m2 in laid.counted_again(index, codes, slots))
            if in_all > SLIVERS * whole[index]:
                own = np.flatnonzero((unit == index) & (km2 > 0))
                pieces = self._polygons[near[own]]
                in_all, by_kind = _counted_again(pieces, codes[own], units[index], slots)
            if in_all > _ROUNDING * whole[index]:
                overlap.covered[rows[index]] -= in_all
                overlap.by_group[rows[index]] = (overlap.by_group[rows[index]] - by_kind).clip(0)
        if self._per_km2 is not None:
            once = overlap.covered[rows] / np.where(summed, summed, 1) if self._is_rate else 1
            overlap.total[rows] = per_unit(km2 * self._per_km2[near]) * once


def _counted_again(
    polygons: Geometries, codes: Ints, unit: shapely.Geometry, slots: int
) -> tuple[float, Floats]:
    """The km² by which the polygons' parts in a unit exceed their union; in all, and by code."""
    shapely.prepare(unit)
    cut = ~shapely.contains_properly(unit, polygons)
    polygons[cut] = shapely.intersection(polygons[cut], unit)
    km2, kinds = _km2(polygons), np.unique(codes)
    merged = np.array([shapely.union_all(polygons[codes == code]) for code in kinds], object)
    by_kind = np.bincount(codes, km2, slots) - np.bincount(kinds, _km2(merged), slots)
    return float(km2.sum() - shapely.union_all(merged).area / 1e6), by_kind


def _has_unshared_edge(owners: Ints, keys: Ints, direction: Ints) -> Bools:
    """The polygons with an edge along which no other runs the opposite way."""
    _, edge = np.unique(keys, return_inverse=True)
    return np.bincount(owners, np.bincount(edge, direction)[edge] != 0) > 0


def _km2(shapes: Geometries) -> Floats:
    return np.asarray(shapely.area(shapes) / 1e6)
