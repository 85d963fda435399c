"""Counts, densities, shares and mix of points such as POIs and bus stops."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from ..arrays import Column, Floats, Geometries, Ints
from ..progress import SILENT, Progress
from ..space.given import given_lonlat, given_shapes, given_values
from ..space.identity import joined, number_keys, repeated_points, spot_keys
from ..space.shapes import middle_meridian, present, turns
from ..space.units import Units
from ..tables.categories import Grouping
from ..tables.missing import without_codes
from .dots import Dots
from .groups import Groups, ratio
from .tally import NUDGE, TallyMeasure


class PointMeasure(TallyMeasure):
    """Gives ``count``, ``density``, ``<group>_density``, ``<group>_share``, ``mix``, ``cover``.

    `points` are shapely geometries, or an (n, 2) array of longitude and latitude. Each point of
    a multipoint counts once, or takes an equal part of its weight. A line or a polygon counts
    at one point on it. Points with the same spot, category, weight and entry in `names` are one.
    """

    def __init__(
        self,
        points: Geometries | Floats,
        *,
        prefix: str,
        categories: NDArray[Any] | None = None,
        groups: Grouping | None = None,
        weights: Floats | None = None,
        names: NDArray[Any] | None = None,
        absent_is_zero: bool = False,
        layer: str = "",
        progress: Progress = SILENT,
    ) -> None:
        super().__init__(prefix, layer, absent_is_zero=absent_is_zero)
        lonlat, rows = point_coordinates(points)
        if categories is not None:
            categories = given_values(categories, len(points))
        sizes = np.bincount(rows, minlength=len(points))
        self._report_unusable(sizes > 0, progress)
        amounts = np.ones(len(rows))
        if weights is not None:
            weights = without_codes(given_values(weights, len(points), float), self.layer, progress)
            if self.prefix not in {"pop", "job"}:
                self.subject = replace(self.subject, things="")
            self._refuse_negative(weights)
            known = self._with_value(weights, progress)[rows]
            self._require_contact(bool(known.any()))
            lonlat, rows = lonlat[known], rows[known]
            amounts = weights[rows] / sizes[rows]
        self._groups = Groups.of(
            None if categories is None else categories[rows],
            groups,
            count=len(rows),
            layer=self.layer,
            progress=progress,
        )
        self._meridian = middle_meridian(lonlat[:, 0])
        lonlat[:, 0] += turns(lonlat[:, 0], self._meridian)
        keys = joined(spot_keys(lonlat), self._groups.kinds, number_keys(amounts))
        own = None if names is None else given_values(names, len(points))[rows]
        once = ~repeated_points(keys, own)
        self._report_repeats(len(np.unique(rows[~once])), progress)
        self._place(lonlat[once] + NUDGE, amounts[once], self._groups.codes[once])

    def measure(self, units: Units, progress: Progress = SILENT) -> list[Column]:
        groups, shapes = self._groups, units.beside(self._meridian)
        amounts, touched = self._tally(shapes, groups.slots, progress)
        self._require_contact(touched)
        cover, unknown = self._cover(units, shapes, progress)
        amounts[unknown] = np.nan
        total, area, subject = amounts.sum(axis=1), units.area_km2 * cover, self.subject
        columns = [
            self._column("count", total, subject.things, subject.heading),
            self._column("density", total / area, subject.per_km2, subject.density()),
        ]
        for name, amount in zip(groups.names, amounts.T, strict=False):
            columns += [
                self._column(
                    f"{name}_density", amount / area, subject.per_km2, subject.density(name)
                ),
                self._column(f"{name}_share", ratio(amount, total), "0–1", subject.share(name)),
            ]
        if groups.names:
            columns.append(self._column("mix", groups.mix(amounts), "0–1", subject.mix))
        return [*columns, self._column("cover", cover, "0–1", subject.cover)]

    def dots(self, near: Floats) -> Dots:
        return Dots.of_points(self._index.points, self._amounts, near)


def point_coordinates(points: NDArray[Any]) -> tuple[Floats, Ints]:
    """Longitude and latitude of every point, (m, 2), and the input row of each."""
    if np.ndim(points) == 2:
        points = given_lonlat(points)
        rows = np.flatnonzero(np.isfinite(points).all(axis=1))
        return points[rows], rows
    points = given_shapes(points)
    if (extended := (shapely.get_dimensions(points) > 0) & present(points)).any():
        points = points.copy()
        points[extended] = shapely.point_on_surface(points[extended])
    lonlat, rows = shapely.get_coordinates(points, return_index=True)
    return lonlat, rows
