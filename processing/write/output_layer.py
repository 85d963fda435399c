"""An output layer's content, turned from arrays into QGIS fields and features."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransformContext,
    QgsFeature,
    QgsField,
    QgsFields,
    QgsGeometry,
    QgsWkbTypes,
)
from qgis.PyQt.QtCore import QMetaType

from ...core.arrays import Column, Floats, Geometries
from ...core.symbology import Symbology
from ..read.crs import Projection, alive, wgs84
from ..read.layers import Layer
from ..read.positions import point_wkb

_FIELD_TYPES = {
    "f": QMetaType.Type.Double,
    "i": QMetaType.Type.LongLong,
    "u": QMetaType.Type.LongLong,
    "b": QMetaType.Type.Bool,
}
_BATCH = 2048


@dataclass(frozen=True)
class OutputLayer:
    """Result columns, after the rows and fields of ``source`` if there is one.

    A result takes the place of a source field with the same name.
    """

    columns: Sequence[Column]
    source: Layer | None = None
    styles: Sequence[Symbology] = ()
    """The first is the default."""
    geometries: Geometries | Floats | None = None
    """In longitude and latitude; points may be (n, 2) numbers. Without them the source's are kept,
    or it is a plain table."""
    shape: Qgis.WkbType | None = None
    """The type of ``geometries``, where there may be none to tell it from."""
    crs: QgsCoordinateReferenceSystem | None = None
    """The source's if not given, or else WGS 84."""
    rows: Sequence[int] | None = None
    """The source's row for each output row, where they are not the same."""
    stale: Collection[str] = ()
    """Source fields to leave out, being an earlier run's results."""

    def __len__(self) -> int:
        if self.source is not None:
            return len(self.source if self.rows is None else self.rows)
        return len(self.columns[0].values if self.geometries is None else self.geometries)

    @cached_property
    def replaced(self) -> list[str]:
        taken = {name.casefold() for name in (*self.stale, *(c.name for c in self.columns))}
        names = self.source.fields.names() if self.source else []
        return [name for name in names if name.casefold() in taken]

    @cached_property
    def fields(self) -> QgsFields:
        fields = QgsFields()
        for field in self.source.fields if self.source else ():
            if field.name() not in self.replaced:
                fields.append(field)
        for column in self.columns:
            field = QgsField(column.name, _field_type(column))
            if column.title != column.name:
                field.setAlias(column.title)
            fields.append(field)
        return fields

    @property
    def bare_fields(self) -> QgsFields:
        """For scratch layers, where QGIS logs a warning for every alias and comment."""
        fields = QgsFields()
        for field in self.fields.toList():
            field.setAlias("")
            field.setComment("")
            fields.append(field)
        return fields

    @property
    def output_crs(self) -> QgsCoordinateReferenceSystem:
        if self.crs is not None:
            return alive(self.crs)
        return self.source.crs if self.source else wgs84()

    @cached_property
    def wkb_type(self) -> Qgis.WkbType:
        if self.new_wkb is None:
            return self.source.source.wkbType() if self.source else Qgis.WkbType.NoGeometry
        if self.shape is not None:
            return self.shape
        one_of_each = {wkb[:5]: wkb for wkb in self.new_wkb if wkb}.values()
        types = {_geometry(wkb).wkbType() for wkb in one_of_each}
        if len(types) > 1:
            types = set(map(QgsWkbTypes.multiType, types))
        return types.pop() if len(types) == 1 else Qgis.WkbType.Unknown

    def batches(
        self, converters: Mapping[int, Callable[[Any], Any]] | None = None
    ) -> Iterator[list[QgsFeature]]:
        """``converters`` change the values of the fields at their indexes."""
        source, new, fields = self.source, self.new_wkb, self.fields
        origins = range(len(self)) if self.rows is None else self.rows
        names = source.fields.names() if source else []
        kept = [index for index, name in enumerate(names) if name not in self.replaced]
        is_multi, blank = QgsWkbTypes.isMultiType(self.wkb_type), QgsFeature(fields)
        for start in range(0, len(self), _BATCH):
            part = slice(start, start + _BATCH)
            results = [_attributes(column.values[part]) for column in self.columns]
            batch = []
            for origin, *values in zip(origins[part], *results, strict=True):
                if source is None:
                    feature = QgsFeature(blank)
                else:
                    feature, carried = QgsFeature(source.features[origin]), source.rows[origin]
                    values = ([carried[i] for i in kept] if self.replaced else carried) + values
                    feature.setFields(fields, False)
                if converters:
                    for index, convert in converters.items():
                        values[index] = convert(values[index])
                feature.setAttributes(values)
                batch.append(feature)
            if new is not None:
                for feature, geometry in zip(batch, map(_geometry, new[part]), strict=True):
                    if is_multi:
                        geometry.convertToMultiType()
                    feature.setGeometry(geometry)
            yield batch

    @cached_property
    def new_wkb(self) -> list[bytes | None] | None:
        shapes, source = self.geometries, self.source
        if shapes is None and source is not None and source.datum != "wgs84":
            # Corrected positions go out, so that later steps need no datum option.
            shapes = source.geometries if self.rows is None else source.geometries[list(self.rows)]
        if shapes is None:
            return None
        context = source.reference.context if source else QgsCoordinateTransformContext()
        reference = Projection(self.output_crs, context, source.name if source else "")
        if shapes.ndim == 2:
            return point_wkb(reference.from_lonlat(shapes.astype(float)))
        import shapely

        wkb: list[bytes | None] = []
        # Transforming makes several copies of the vertices, so it takes a batch at a time.
        for start in range(0, len(shapes), _BATCH):
            if source:
                source.progress.check()
            part = shapes[start : start + _BATCH]
            if self.output_crs != wgs84():
                part = shapely.transform(part, reference.from_lonlat)
            filled = np.where(shapely.is_empty(part), np.array(None), part)
            wkb.extend(shapely.to_wkb(filled, flavor="iso"))
        return wkb


def _geometry(wkb: bytes | None) -> QgsGeometry:
    geometry = QgsGeometry()
    if wkb:
        geometry.fromWkb(wkb)
    return geometry


def _field_type(column: Column) -> QMetaType.Type:
    """An object column is text, unless all that it holds is whole numbers and None."""
    if column.values.dtype == object and set(map(type, column.values)) - {type(None)} == {int}:
        return QMetaType.Type.LongLong
    return _FIELD_TYPES.get(column.values.dtype.kind, QMetaType.Type.QString)


def _attributes(values: Any) -> list[Any]:
    if values.dtype.kind == "f" and not (known := np.isfinite(values)).all():
        values = np.where(known, values, np.array(None))
    listed: list[Any] = values.tolist()
    return listed
