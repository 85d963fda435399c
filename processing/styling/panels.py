"""The maps of a print layout, from a layer of coefficients, priorities or a scenario."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from qgis.core import (
    Qgis,
    QgsExpression,
    QgsFeature,
    QgsGeometry,
    QgsPalLayerSettings,
    QgsTextBufferSettings,
    QgsVectorLayer,
    QgsVectorLayerSimpleLabeling,
)

from ...core.arrays import Column, Floats, Geometries, Ints
from ...core.i18n import tr
from ...core.regression.inference.masking import MaskedTerm
from ...core.space.backdrop import Backdrop
from ...core.study.styles import location_caption, residual_style, term_style, unmapped
from ...core.symbology import Symbology, plain, sequential
from ...core.tables.missing import as_modelled
from ...core.wording.places import Places
from .layout import Panel, font
from .masks import StoredResults, for_printing, mapped_columns
from .renderers import renderer

NAMED = 6


class Panels:
    def __init__(self, results: StoredResults) -> None:
        self.results, self.rows = results, results.rows

    def of_terms(
        self, masks: Mapping[str, MaskedTerm], *, every: bool, even: Sequence[str] = ()
    ) -> tuple[list[Panel], list[str]]:
        """Unless ``every`` one is wanted, a map of one colour gives way to a few words.

        ``even`` names the terms that are not shown to vary.
        """
        panels, left_out = [], []
        for field, masked in masks.items():
            columns = mapped_columns(self.rows, field, masked)
            p_varies = 1.0 if masked.term.name in even else None
            style = term_style(masked, *columns, p_varies=p_varies)
            title, key, *_ = style.heading.split("\n")
            if len(columns) < 3:
                title, key = self.rows.labels[masked.term.name].text, tr("Coefficient")
            if not every and (words := unmapped(title, style, columns)):
                left_out.append(words)
                continue
            note = tr("Significant at {share:.0%} of the stations", share=masked.share)
            note += f"\n{tr('Not shown to vary from place to place')}" * (masked.term.name in even)
            note = location_caption() if masked.term.confounded else note
            drawn = self.results.renderer(field, masked, for_print=True, p_varies=p_varies)
            key = key[:1].upper() + key[1:] if key.partition(" ")[0].isalpha() else key
            panels.append(Panel(title, note, drawn, key, self._names(self._landmarks)))
        return panels, left_out

    def of_field(self, field: str) -> Panel:
        column = self.column(field)
        counted = replace(column, values=as_modelled(column.values))
        style = replace(sequential(counted), heading=column.label)
        return self.of_style(style, self._landmarks, column.unit)

    def of_residuals(self) -> Panel:
        column = self.column("std_residual")
        extreme = np.argsort(-np.abs(np.nan_to_num(column.values)))[:NAMED]
        return self.of_style(residual_style(column), extreme)

    def of_style(self, style: Symbology, named: Ints, key: str = "") -> Panel:
        fields = {name for each in style.classes for name in (each.field, each.given) if name}
        table = {field: self.column(field).values for field in fields}
        title, _, note = style.heading.partition("\n")
        printed = for_printing(style, table)
        return Panel(title, note, renderer(printed, self.rows.shape), key, self._names(named))

    def column(self, field: str) -> Column:
        rows = self.rows
        is_number = rows.fields.field(field := rows.field(field)).isNumeric()
        values = rows.numbers(field) if is_number else rows.texts(field)
        return Column(field, values, rows.labels[field].unit, rows.labels[field].text)

    @cached_property
    def _landmarks(self) -> Ints:
        rows = self.rows
        placed = np.flatnonzero(np.isfinite(rows.lonlat).all(axis=1))
        sizes: Floats = rows.numbers("predicted") if rows.has("predicted") else np.ones(len(rows))
        return placed[Places(rows.lonlat[placed]).landmarks(sizes[placed], NAMED)]

    def _names(self, named: Ints) -> QgsVectorLayerSimpleLabeling | None:
        if self.rows.name_field is None or not len(named):
            return None
        ids = ", ".join(str(self.rows.features[row].id()) for row in named)
        settings = QgsPalLayerSettings()
        name = QgsExpression.quotedColumnRef(self.rows.name_field)
        settings.fieldName, settings.isExpression = f"if($id IN ({ids}), {name}, NULL)", True
        settings.placement, settings.dist = Qgis.LabelPlacement.AroundPoint, 0.8
        settings.obstacleSettings().setIsObstacle(False)
        halo, text = QgsTextBufferSettings(), font(6)
        halo.setEnabled(True)
        halo.setSize(0.5)
        text.setBuffer(halo)
        settings.setFormat(text)
        return QgsVectorLayerSimpleLabeling(settings)


def backdrop_layers(backdrop: Backdrop) -> list[QgsVectorLayer]:
    looks = [
        ("MultiLineString", backdrop.rails, plain(tr("Rail lines"), "#8d99a4", size=0.25)),
        ("MultiPolygon", backdrop.boundary, plain(tr("Boundary"), "#f3f2ee")),
    ]
    return [_layer(kind, shapes, style) for kind, shapes, style in looks if shapes is not None]


def _layer(kind: str, shapes: Geometries, style: Symbology) -> QgsVectorLayer:
    layer, features = QgsVectorLayer(f"{kind}?crs=EPSG:4326", style.name, "memory"), []
    for shape in shapes:
        features.append(QgsFeature())
        features[-1].setGeometry(QgsGeometry.fromWkt(shape.wkt))
    layer.dataProvider().addFeatures(features)
    layer.setRenderer(renderer(style, layer.geometryType()))
    return layer
