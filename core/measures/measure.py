"""What all measures have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod

import numpy as np
import shapely

from ..arrays import Bools, Column, Floats, Geometries, portions
from ..errors import InputError
from ..i18n import tr
from ..progress import SILENT, Progress
from ..space.segments import Segments
from ..space.shapes import turns
from ..space.units import Stations, Units
from .dots import Dots
from .groups import field_word
from .labels import Subject

MIN_COVER = 0.5
PIECE = 0.002
"""Degrees, about 200 m. Pieces of line this short are straight on the ground and in any CRS."""
MAX_PIECES = 20_000_000
_EDGES_AT_ONCE = 4096
_SLIVER = 0.02


def batches(shapes: Geometries) -> list[slice]:
    """Runs of shapes whose outlines, in pieces, are few enough to work on at once."""
    edges = shapely.get_num_coordinates(shapes) + np.nan_to_num(shapely.length(shapes)) / PIECE
    return portions(edges, _EDGES_AT_ONCE)


class Measure(ABC):
    """A layer that is ready to be measured. `layer` is its name in messages.

    With `absent_is_zero` the layer is complete, so land where it has nothing is not a gap.
    """

    def __init__(self, prefix: str, layer: str, *, absent_is_zero: bool) -> None:
        self.absent_is_zero, self._meridian = absent_is_zero, 0.0
        self.prefix = field_word(prefix)
        if not self.prefix:
            raise InputError(tr("Give a prefix of letters or digits for the new fields."))
        self.layer = layer or self.prefix
        self.subject = Subject.of(self.prefix)

    @abstractmethod
    def measure(self, units: Units, progress: Progress = SILENT) -> list[Column]:
        """The variables, with one value per unit."""

    def dots(self, near: Floats) -> Dots | None:
        """The layer's counts as points, around some longitudes and latitudes, if it has counts."""
        return None

    def _beside(self, lonlat: Floats) -> Floats:
        """Places with their longitudes numbered as the layer's are."""
        return lonlat + np.outer(turns(lonlat[:, 0], self._meridian), (1, 0))

    @abstractmethod
    def _on_covered_land(self, stations: Floats) -> Bools:
        """Which stations stand on land that the layer has data for, or at its edge."""

    def _uncovered(self, units: Units, cover: Floats, progress: Progress) -> Bools:
        """The units that get no value: under half is covered, and the station is in the gap.

        Where the station stands on covered land, the rest is most often sea or a large park.
        """
        # The allowance keeps a unit that is exactly half covered.
        unknown = (cover < MIN_COVER - 1e-4) & (not self.absent_is_zero)
        doubtful = unknown & (cover >= _SLIVER)
        unknown[doubtful] = ~self._on_covered_land(units.stations.lonlat[doubtful])
        self._report_uncovered(units.stations, unknown, progress)
        return unknown

    def _report_uncovered(self, stations: Stations, unknown: Bools, progress: Progress) -> None:
        if unknown.any():
            message = tr(
                "{layer} does not cover {count} stations, so their {prefix} values are NULL: "
                "{names}. If the layer is complete, and there is truly nothing there, choose to "
                "count absent as zero.",
                layer=self.layer,
                count=unknown.sum(),
                prefix=self.prefix,
                names=stations.listing(unknown),
            )
            progress.warn(message)

    def _report_repeats(self, count: int, progress: Progress) -> None:
        if count:
            message = tr(
                "{count} features of {layer} repeat others, in whole or in part. Each point, "
                "stretch of line or polygon counts once.",
                count=count,
                layer=self.layer,
            )
            progress.info(message)

    def _column(self, name: str, values: Floats, unit: str, label: str) -> Column:
        return Column(f"{self.prefix}_{name}", values, unit, label)

    def _report_unusable(self, usable: Bools, progress: Progress) -> None:
        if not usable.any():
            raise InputError(
                tr(
                    "{layer} has no features that can be measured. Check its geometries, its "
                    "filter and the selection.",
                    layer=self.layer,
                )
            )
        if not usable.all():
            message = tr(
                "Left out {count} features of {layer} that have no usable geometry.",
                count=(~usable).sum(),
                layer=self.layer,
            )
            progress.warn(message)

    def _with_value(self, values: Floats, progress: Progress) -> Bools:
        known = np.isfinite(values)
        if not known.any():
            raise InputError(
                tr(
                    "The chosen field of {layer} holds no numbers. Choose another.",
                    layer=self.layer,
                )
            )
        if not known.all():
            message = tr(
                "Left out {count} features of {layer} that have no value.",
                count=(~known).sum(),
                layer=self.layer,
            )
            progress.warn(message)
        return known

    def _refuse_negative(self, counts: Floats) -> None:
        if (counts < 0).any():
            raise InputError(
                tr(
                    "{layer} has negative counts, such as {value:g}. If they stand for missing "
                    "values, set them to NULL, or for a raster add them as no data in the "
                    "layer's properties.",
                    layer=self.layer,
                    value=np.nanmin(counts),
                )
            )

    def _require_contact(self, touched: bool) -> None:
        if not touched:
            raise InputError(
                tr(
                    "{layer} touches none of the station units. Check that it is for the same "
                    "city, and that the CRS of both layers is right.",
                    layer=self.layer,
                )
            )

    def _check_work(self, pairs: float, most: int) -> None:
        """`pairs` counts the features or cells around each unit, over all the units."""
        if pairs > most:
            raise InputError(
                tr(
                    "{layer} has {count:,.0f} features or cells around the units, counting each "
                    "unit's anew (the limit is {most:,}). Use smaller or fewer units, or coarser "
                    "data.",
                    layer=self.layer,
                    count=pairs,
                    most=most,
                )
            )

    def _in_pieces(self, segments: Segments) -> Segments:
        if np.ceil(np.hypot(*segments.step.T) / PIECE).sum() > MAX_PIECES:
            raise InputError(
                tr(
                    "The lines of {layer} are too long or too many: they make over {most:,} "
                    "pieces of up to 200 m. Clip the layer to the region first.",
                    layer=self.layer,
                    most=MAX_PIECES,
                )
            )
        return segments.no_longer_than(PIECE)
