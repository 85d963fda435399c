"""Masking a result layer again by its style alone. Only qgis.core, so that it works headless."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from qgis.core import (
    QgsCoordinateTransformContext,
    QgsExpression,
    QgsFeatureRenderer,
    QgsProviderRegistry,
    QgsRuleBasedRenderer,
    QgsVectorLayer,
)

from ...core.arrays import Column
from ...core.progress import SILENT, Progress
from ...core.regression.inference.masking import LocalTerm, MaskedTerm
from ...core.study.fields import field_beside, mask_columns, stored_terms
from ...core.study.styles import term_style
from ...core.symbology import Symbology
from ..read.layers import Layer
from .renderers import renderer


class StoredResults:
    """All rows of a model's layer: a filter must not change which stations are significant."""

    def __init__(
        self,
        layer: QgsVectorLayer,
        context: QgsCoordinateTransformContext,
        progress: Progress = SILENT,
    ) -> None:
        self.layer = layer
        self.rows = Layer(_unfiltered(layer), context, progress)
        # Read now, as the layer may be removed from the project later.
        _ = self.rows.features

    @cached_property
    def terms(self) -> dict[str, LocalTerm]:
        """By their coefficient's field."""
        return stored_terms(self.rows.fields.names(), self.rows.numbers)

    def renderer(
        self,
        field: str,
        masked: MaskedTerm,
        *,
        for_print: bool = False,
        p_varies: float | None = None,
    ) -> QgsFeatureRenderer:
        """The style that the model itself would give under this mask."""
        columns = mapped_columns(self.rows, field, masked)
        style, significant = term_style(masked, *columns, p_varies=p_varies), columns[1]
        if for_print:
            style = for_printing(style, {column.name: column.values for column in columns})
        drawn = cast(QgsRuleBasedRenderer, renderer(style, self.rows.shape))
        stored = QgsExpression.quotedColumnRef(significant.name)
        live = f"if({self._test(field, masked)}, {QgsExpression.quotedColumnRef(field)}, NULL)"
        for rule in drawn.rootRule().descendants():
            rule.setFilterExpression(rule.filterExpression().replace(stored, live))
        return drawn

    def _test(self, coefficients: str, masked: MaskedTerm) -> str:
        """Every rule comes down to a cut-off on one p-value. Failing that, the rows are listed."""
        passed = masked.significant
        if not passed.any():
            return "false"
        names = self.rows.fields.names()
        beside = (field_beside(names, coefficients, each) for each in ("pmodel", "ptest", "p"))
        for field in filter(None, beside):
            values = self.rows.numbers(field)
            cut_off = float(values[passed].max())
            if np.array_equal(values <= cut_off, passed):
                return f"{QgsExpression.quotedColumnRef(self.rows.field(field))} <= {cut_off!r}"
        ids = (str(self.rows.features[row].id()) for row in np.flatnonzero(passed))
        return f"$id IN ({', '.join(ids)})"


def for_printing(style: Symbology, table: Mapping[str, NDArray[Any]]) -> Symbology:
    """With dots that suit their number, and without a heading or a class that no station is in."""
    millimetres = float(np.clip(24 / np.sqrt(len(next(iter(table.values())))), 0.8, 2))
    classes = [
        replace(each, size=each.size and each.size / 2.4 * millimetres)
        for each in style.classes
        if each.members(table).any()
    ]
    return replace(style, heading="", classes=classes, size=millimetres)


def mapped_columns(rows: Layer, field: str, masked: MaskedTerm) -> list[Column]:
    """What `term_style` takes, for the term whose coefficients are in ``field``."""
    columns = [Column(field, masked.term.coefficients), mask_columns(masked)[1]]
    if rows.has(effect := f"effect_{masked.term.name}"):
        label = rows.labels[effect := rows.field(effect)]
        # A format that keeps no alias has lost the step and the unit.
        if label.text != effect:
            columns.append(Column(effect, rows.numbers(effect), label.unit, label.text))
    return columns


def _unfiltered(layer: QgsVectorLayer) -> QgsVectorLayer:
    if not layer.subsetString():
        return layer
    whole, registry = cast(QgsVectorLayer, layer.clone()), QgsProviderRegistry.instance()
    if layer.providerType() == "ogr":
        # Changing the filter would switch a GeoPackage's journal under its other open layers.
        parts = registry.decodeUri("ogr", layer.source()) | {"subset": ""}
        whole.setDataSource(registry.encodeUri("ogr", parts), layer.name(), "ogr")
    else:
        whole.setSubsetString("")
    return whole
