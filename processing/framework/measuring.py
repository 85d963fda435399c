"""Layer parameters read into measures, for the tools that offer the same kind of input."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import shapely
from qgis.core import QgsRasterLayer

from ...core.arrays import Texts
from ...core.i18n import tr
from ...core.measures.areas import AreaMeasure
from ...core.measures.distance import DistanceMeasure
from ...core.measures.lines import LineMeasure
from ...core.measures.points import PointMeasure
from ...core.measures.rasters import Cells, RasterMeasure
from ...core.tables.categories import Grouping
from ..read.rasters import open_band
from .scanning import Scan
from .tool import Tool

Grouper = Callable[[Texts | None], Grouping]
"""Chooses a grouping once it has seen the categories."""


def _ungrouped(_: Texts | None) -> Grouping:
    return []


def point_measure(
    found: Scan,
    prefix: str,
    *,
    category: str | None = None,
    grouper: Grouper = _ungrouped,
    weight: str | None = None,
    gapless: bool = False,
) -> PointMeasure:
    categories = found.texts(category)
    return PointMeasure(
        found.points,
        prefix=prefix,
        categories=categories,
        groups=grouper(categories),
        weights=found.numbers(weight),
        gapless=gapless,
        layer=found.layer.name,
        progress=found.layer.progress,
    )


def line_measure(
    found: Scan,
    prefix: str,
    *,
    category: str | None = None,
    grouper: Grouper = _ungrouped,
    gapless: bool = False,
) -> LineMeasure:
    categories = found.texts(category)
    return LineMeasure(
        found.shapes,
        prefix=prefix,
        categories=categories,
        groups=grouper(categories),
        gapless=gapless,
        layer=found.layer.name,
        progress=found.layer.progress,
    )


def area_measure(
    found: Scan,
    prefix: str,
    *,
    value: str | None = None,
    is_rate: bool = False,
    absent_is_zero: bool = False,
    category: str | None = None,
    groups: Grouping = (),
) -> AreaMeasure:
    return AreaMeasure(
        found.shapes,
        prefix=prefix,
        values=found.numbers(value),
        is_rate=is_rate,
        absent_is_zero=absent_is_zero,
        categories=found.texts(category),
        groups=groups,
        layer=found.layer.name,
        progress=found.layer.progress,
    )


def raster_measure(
    tool: Tool,
    layer: QgsRasterLayer,
    prefix: str,
    cells: Cells,
    *,
    band: int = 1,
    absent_is_zero: bool = False,
    groups: Grouping = (),
) -> RasterMeasure:
    return RasterMeasure(
        open_band(layer, band, tool.job.context.transformContext()),
        prefix=prefix,
        cells=cells,
        absent_is_zero=absent_is_zero,
        groups=groups,
        layer=layer.name(),
        progress=tool.progress.part(0, 0),
    )


def distance_measure(
    found: Scan | None, prefix: str, point: tuple[float, float] | None = None
) -> DistanceMeasure:
    targets = shapely.points(np.reshape(point or [], (-1, 2)))
    if found is None:
        return DistanceMeasure(targets, prefix=prefix, layer=tr("The target point"))
    targets = np.concatenate([targets, found.shapes])
    layer = found.layer
    return DistanceMeasure(targets, prefix=prefix, layer=layer.name, progress=layer.progress)
