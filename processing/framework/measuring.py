"""Layer parameters read into measures, for the tools that offer the same kind of input."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from qgis.core import QgsRasterLayer

from ...core.arrays import Floats, Geometries, Texts
from ...core.i18n import listing, tr
from ...core.measures.areas import AreaMeasure
from ...core.measures.distance import DistanceMeasure
from ...core.measures.lines import LineMeasure
from ...core.measures.points import PointMeasure
from ...core.measures.presets import PoiPreset, poi_grouping, with_own_groups
from ...core.measures.rasters import Cells, RasterMeasure
from ...core.tables.categories import Grouping
from ..read.layers import Layer
from ..read.rasters import open_band
from .inputs import Opened
from .scanning import Scan, scan, scan_layer
from .tool import Tool

Grouper = Callable[[Texts | None], Grouping]
"""Chooses a grouping once it has seen the categories."""


def _ungrouped(_: Texts | None) -> Grouping:
    return []


def _names(found: Scan) -> Texts | None:
    field = found.layer.naming_field
    return found.texts(field) if field in found.values else None


def scan_points(tool: Tool, parameter: str, *fields: str | None) -> Scan:
    return scan(tool, parameter, *fields, tool.value_of(parameter).naming_field)


def point_measure(
    found: Scan,
    prefix: str,
    *,
    category: str | None = None,
    grouper: Grouper = _ungrouped,
    weight: str | None = None,
    absent_is_zero: bool = False,
) -> PointMeasure:
    categories = found.texts(category)
    return PointMeasure(
        found.points,
        prefix=prefix,
        categories=categories,
        groups=grouper(categories),
        weights=found.numbers(weight),
        names=_names(found),
        absent_is_zero=absent_is_zero,
        layer=found.layer.name,
        progress=found.layer.progress,
    )


def poi_measure(
    layers: Sequence[tuple[Layer, Opened]],
    category: str | None,
    preset: PoiPreset,
    groups: Grouping,
    *,
    absent_is_zero: bool,
) -> PointMeasure:
    """Several layers as one. A layer without the category field is a category of its own."""
    points: list[NDArray[Any]] = []
    kinds, own, titles = [], [], []
    for layer, opened in layers:
        field = layer.field(category) if category and layer.has(category) else None
        found = scan_layer(layer, opened, field, layer.naming_field)
        named = _names(found)
        titles.append(np.full(len(found.wkb), None) if named is None else named)
        points.append(found.points)
        texts = found.texts(field)
        kinds.append(np.full(len(found.wkb), layer.name, object) if texts is None else texts)
        own.append(field is None)
    if len({each.ndim for each in points}) > 1:
        points = [each if each.ndim == 1 else _as_shapes(each) for each in points]
    progress = layers[0][0].progress
    if not groups:
        classed = [each for each, is_own in zip(kinds, own, strict=True) if not is_own]
        groups = poi_grouping(preset, np.concatenate(classed) if classed else None, progress)
        names = [layer.name for (layer, _), is_own in zip(layers, own, strict=True) if is_own]
        groups = with_own_groups(groups, names) if preset == "automatic" else groups
    return PointMeasure(
        np.concatenate(points),
        prefix="poi",
        categories=np.concatenate(kinds) if category or len(layers) > 1 else None,
        groups=groups,
        names=np.concatenate(titles),
        absent_is_zero=absent_is_zero,
        layer=listing(layer.name for layer, _ in layers),
        progress=progress,
    )


def _as_shapes(lonlat: Floats) -> Geometries:
    return np.where(np.isnan(lonlat[:, 0]), np.array(None), shapely.points(lonlat))


def line_measure(
    found: Scan,
    prefix: str,
    *,
    category: str | None = None,
    grouper: Grouper = _ungrouped,
    absent_is_zero: bool = False,
) -> LineMeasure:
    categories = found.texts(category)
    return LineMeasure(
        found.paths,
        prefix=prefix,
        categories=categories,
        groups=grouper(categories),
        absent_is_zero=absent_is_zero,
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
    found: Scan | None,
    prefix: str,
    point: tuple[float, float] | None = None,
    *,
    absent_is_zero: bool = False,
) -> DistanceMeasure:
    targets = shapely.points(np.reshape(point or [], (-1, 2)))
    if found is None:
        return DistanceMeasure(targets, prefix=prefix, layer=tr("The target point"))
    targets = np.concatenate([targets, found.shapes])
    layer = found.layer
    return DistanceMeasure(
        targets,
        prefix=prefix,
        absent_is_zero=absent_is_zero,
        layer=layer.name,
        progress=layer.progress,
    )
