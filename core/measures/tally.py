"""Variables of points and lines, which cannot say where their survey stopped."""

from __future__ import annotations

import numpy as np
import shapely

from ..arrays import Bools, Floats, Geometries, Ints
from ..i18n import tr
from ..progress import Progress
from ..space.index import PointIndex
from ..space.units import Units
from .measure import MIN_COVER, Measure

NUDGE = np.array([1e-9, 0.618e-9])
"""Degrees, about 0.1 mm, that move whatever lies on the edge between two units into one."""

MAX_PAIRS = 1_000_000_000
_STRIP = 0.001
_NEARLY_ALL = 0.8
_SURVEY_POINTS = 100


class TallyMeasure(Measure):
    """Adds up amounts that stand at points.

    A `gapless` layer maps what every station has around it, such as streets or residents, so
    where it ends the data ends.
    """

    def __init__(self, prefix: str, layer: str, *, gapless: bool) -> None:
        super().__init__(prefix, layer)
        self._gapless = gapless

    def _place(self, lonlat: Floats, amounts: Floats, codes: Ints) -> None:
        self._index = PointIndex(lonlat, _STRIP)
        self._amounts, self._codes = amounts[self._index.order], codes[self._index.order]

    def _tally(self, shapes: Geometries, slots: int, progress: Progress) -> tuple[Floats, bool]:
        """The amounts by shape and group, NaN for no shape; and whether any point is in one."""
        totals, boxes = np.full((len(shapes), slots), np.nan), shapely.bounds(shapes)
        self._check_work(self._index.count(boxes), MAX_PAIRS)
        shapely.prepare(shapes)
        touched = False
        for row, _ in progress.over(np.flatnonzero(np.isfinite(boxes[:, 0])).tolist()):
            near = self._index.within(boxes[row : row + 1])[1]
            inside = near[shapely.contains_xy(shapes[row], self._index.points.take(near, axis=0))]
            totals[row] = np.bincount(self._codes[inside], self._amounts[inside], slots)
            touched |= len(inside) > 0
        return totals, touched

    def _unmapped(self, units: Units, shapes: Geometries, progress: Progress) -> Bools:
        """The units that get no value. The log names all that the layer stops short of."""
        box = shapely.envelope(shapely.multipoints(self._index.bounds.reshape(2, 2)))
        outside = units.drawn & ~shapely.intersects(box, shapes)

        def named(rows: Bools) -> dict[str, object]:
            return {"count": rows.sum(), "layer": self.layer, "names": units.stations.listing(rows)}

        # A few points have no extent to speak of.
        if not self._gapless or len(self._amounts) < _SURVEY_POINTS:
            if outside.any():
                message = tr(
                    "{count} units lie wholly outside the extent of {layer}. They get 0, which "
                    "may only mean that nothing was mapped there: {names}.",
                    **named(outside),
                )
                progress.warn(message)
            return np.zeros(len(units), dtype=bool)
        cover = np.where(outside, 0.0, 1.0)
        cut = units.drawn & ~outside & ~shapely.contains(box, shapes)
        cover[cut] = shapely.area(shapely.intersection(box, shapes[cut])) / shapely.area(
            shapes[cut]
        )
        if (thin := cover < MIN_COVER).any():
            message = tr(
                "{count} units lie mostly outside the extent of {layer}, so their values are "
                "NULL: {names}.",
                **named(thin),
            )
            progress.warn(message)
        if (short := ~thin & (cover < _NEARLY_ALL)).any():
            message = tr(
                "{count} units reach well past the extent of {layer}, so their values may be too "
                "low: {names}. Use data that reaches further, or cut the units with a boundary.",
                **named(short),
            )
            progress.warn(message)
        return thin
