"""Distance from each station to the nearest target, such as the city centre or a bus stop."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import shapely

from ..arrays import Bools, Column, Floats, Geometries
from ..i18n import tr
from ..progress import SILENT, Progress
from ..space.given import given_shapes
from ..space.ground import dot, geocentric
from ..space.index import PointIndex
from ..space.places import nearest_of, tree_of
from ..space.segments import Segments, nearest_fraction
from ..space.shapes import joined_at_180, parts_of, present, repaired, turns
from ..space.units import Stations, Units
from .coverage import CELL, Coverage
from .measure import Measure
from .tally import STRIP

if TYPE_CHECKING:
    from scipy.spatial import KDTree

MEAN_RADIUS = 6_371_008.8
FAR_KM = 200
_FEW_PAIRS = 10_000_000
"""Trying this many pairs of station and target takes less time than importing scipy's tree."""


class DistanceMeasure(Measure):
    """Gives ``km`` along the ground to the nearest point, line or polygon; 0 inside a polygon.

    A station in a gap of a dense layer of points gets NaN, as its nearest one is not mapped.
    """

    def __init__(
        self,
        targets: Geometries,
        *,
        prefix: str,
        absent_is_zero: bool = False,
        layer: str = "",
        progress: Progress = SILENT,
    ) -> None:
        super().__init__(prefix, layer, absent_is_zero=absent_is_zero)
        targets = given_shapes(targets)
        self._report_unusable(present(targets), progress)
        targets, self._meridian = joined_at_180(targets)
        self._polygons = shapely.STRtree(repaired(parts_of(targets, 2)[0])[0])
        points = shapely.get_coordinates(parts_of(targets, 0)[0])
        lines = self._in_pieces(Segments.of_lines(targets))
        outlines = self._in_pieces(Segments.of_outlines(targets))
        is_judged = len(points) and not (absent_is_zero or len(lines) or len(outlines))
        self._coverage = Coverage(PointIndex(points, STRIP)) if is_judged else None
        self._start = geocentric(np.concatenate([points, lines.start, outlines.start]))
        self._end = geocentric(np.concatenate([points, lines.end, outlines.end]))
        self._slack = np.linalg.norm(self._end - self._start, axis=1).max() / 2 + 0.001
        self._middles = (self._start + self._end) / 2

    def measure(self, units: Units, progress: Progress = SILENT) -> list[Column]:
        return self.from_stations(units.stations, progress)

    def from_stations(self, stations: Stations, progress: Progress = SILENT) -> list[Column]:
        lonlat = stations.lonlat[stations.placed]
        chords = self._chords(geocentric(lonlat), progress)
        lonlat[:, 0] += turns(lonlat[:, 0], self._meridian)
        chords[self._polygons.query(shapely.points(lonlat), predicate="intersects")[0]] = 0
        km = np.full(len(stations), np.nan)
        km[stations.placed] = MEAN_RADIUS / 500 * np.arcsin((chords / 2 / MEAN_RADIUS).clip(max=1))
        if np.nanmin(km) > FAR_KM:
            message = tr(
                "{layer} is {km:,.0f} km from the nearest station. Check its CRS, and the order "
                "of longitude and latitude.",
                layer=self.layer,
                km=np.nanmin(km),
            )
            progress.warn(message)
        unknown = km > CELL / 1000
        unknown[unknown] = ~self._on_covered_land(stations.lonlat[unknown])
        self._report_uncovered(stations, unknown, progress)
        km[unknown] = np.nan
        return [self._column("km", km, "km", self.subject.distance)]

    def _on_covered_land(self, stations: Floats) -> Bools:
        if self._coverage is None:
            return np.ones(len(stations), bool)
        return self._coverage.reaches(self._beside(stations))

    def _chords(self, places: Floats, progress: Progress) -> Floats:
        if np.array_equal(self._start, self._end):
            return nearest_of(self._start, places)[0]
        tree = tree_of(self._middles) if len(places) * len(self._middles) > _FEW_PAIRS else None
        return np.array([self._chord(xyz, tree) for xyz, _ in progress.over(list(places))])

    def _chord(self, xyz: Floats, tree: KDTree | None) -> float:
        if tree is None:
            apart = np.sqrt(dot(offsets := self._middles - xyz, offsets))
            near = np.flatnonzero(apart <= apart.min() + self._slack)
        else:
            near = tree.query_ball_point(xyz, tree.query(xyz)[0] + self._slack)
        start, end = self._start[near], self._end[near]
        nearest = start + (end - start) * nearest_fraction(xyz, start, end)[:, None]
        return float(np.linalg.norm(nearest - xyz, axis=1).min())
