"""Lengths and densities of lines such as roads and bike lanes."""

from __future__ import annotations

from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from ..arrays import Column, Floats, Geometries, Ints
from ..i18n import tr
from ..progress import SILENT, Progress
from ..space.given import given_values
from ..space.identity import repeats, segment_keys
from ..space.paths import Paths
from ..space.segments import Segments
from ..space.shapes import middle_meridian
from ..space.units import Units
from ..tables.categories import Grouping
from .groups import Groups
from .measure import PIECE, batches
from .tally import NUDGE, TallyMeasure


class LineMeasure(TallyMeasure):
    """Gives ``km``, ``density``, ``<group>_density`` and ``cover`` of the lines in each unit.

    A stretch that is drawn twice, in either direction, counts once, in the first of its groups.
    """

    def __init__(
        self,
        lines: Geometries | Paths,
        *,
        prefix: str,
        categories: NDArray[Any] | None = None,
        groups: Grouping | None = None,
        absent_is_zero: bool = False,
        layer: str = "",
        progress: Progress = SILENT,
    ) -> None:
        super().__init__(prefix, layer, absent_is_zero=absent_is_zero)
        paths = lines if isinstance(lines, Paths) else Paths.of(lines)
        usable = np.bincount(paths.rows, minlength=paths.count) > 0
        self._report_unusable(usable, progress)
        self._groups = Groups.of(
            None if categories is None else given_values(categories, paths.count)[usable],
            groups,
            count=int(usable.sum()),
            layer=self.layer,
            progress=progress,
        )
        self._meridian = middle_meridian(paths.points[:, 0])
        points = self._beside(paths.points)
        start, end = points.take(paths.start, axis=0), points.take(paths.end, axis=0)
        segments = Segments(start, end, (np.cumsum(usable) - 1)[paths.rows])
        keys, direction = segment_keys(segments)
        again = repeats(keys, self._groups.codes[segments.rows]) & (direction != 0)
        self._report_repeats(len(np.unique(segments.rows[again])), progress)
        pieces = self._in_pieces(segments[~again] if again.any() else segments)
        pieces = Segments(pieces.start + NUDGE, pieces.end + NUDGE, pieces.rows)
        self._place(pieces.middle, pieces.metres() / 1000, self._groups.codes[pieces.rows])
        self._pieces = pieces[self._index.order]

    def measure(self, units: Units, progress: Progress = SILENT) -> list[Column]:
        """Short pieces count where their middles are, and those on an outline are put right."""
        groups, shapes = self._groups, units.beside(self._meridian)
        km, _ = self._tally(shapes, groups.slots, progress.part(0, 0.5))
        for batch, _part in progress.part(0.5, 1).over(batches(shapes)):
            row, piece, change = self._corrections(shapes[batch])
            np.add.at(km[batch], (row, self._codes[piece]), change * self._amounts[piece])
        self._require_contact(bool(np.nansum(km) > 0))
        cover, unknown = self._cover(units, shapes, progress)
        km[unknown] = np.nan
        total, area = km.sum(axis=1), units.area_km2 * cover
        per_area = tr("km per km²")
        return [
            self._column("km", total, "km", self.subject.length),
            self._column("density", total / area, per_area, self.subject.density()),
            *(
                self._column(f"{name}_density", length / area, per_area, self.subject.density(name))
                for name, length in zip(groups.names, km.T, strict=False)
            ),
            self._column("cover", cover, "0–1", self.subject.cover),
        ]

    def _corrections(self, shapes: Geometries) -> tuple[Ints, Ints, Floats]:
        """Each shape and piece that cross, and the share inside less 1 if the middle is inside."""
        edges = Segments.of_outlines(shapes).no_longer_than(PIECE)
        edge, piece = self._index.within(edges.boxes, PIECE / 2)
        on_piece, on_edge = self._pieces[piece].crossing(edges[edge])
        # A needless cut does no harm, but one lost to rounding at a corner would.
        crossing = (on_piece > 0) & (on_piece < 1) & (np.abs(on_edge - 0.5) < 0.501)
        keys = piece[crossing] * len(shapes) + edges.rows[edge[crossing]]
        pairs, which = np.unique(keys, return_inverse=True)
        piece, row = np.divmod(pairs, len(shapes))
        cut = self._pieces[piece]
        owners, starts, ends = cut.pieces(which, on_piece[crossing])
        inside = shapely.contains_xy(shapes[row[owners]], cut[owners].at((starts + ends) / 2))
        share = np.bincount(owners, (ends - starts) * inside, len(cut))
        return row, piece, share - shapely.contains_xy(shapes[row], cut.middle)
