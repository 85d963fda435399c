"""Masking a result layer again by its style alone. Only qgis.core, so that it works headless."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

import numpy as np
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
from ..read.layers import Layer
from .renderers import renderer

PRINTED_POINT = 1.7
"""Millimetres."""


class StoredResults:
    """All rows of a model's layer: a filter must not change which stations are significant."""

    def __init__(
        self,
        layer: QgsVectorLayer,
        context: QgsCoordinateTransformContext,
        progress: Progress = SILENT,
    ) -> None:
        self.rows = Layer(_unfiltered(layer), context, progress)
        # Read now, as the layer may be removed from the project later.
        _ = self.rows.features

    @cached_property
    def terms(self) -> dict[str, LocalTerm]:
        """By their coefficient's field."""
        return stored_terms(self.rows.fields.names(), self.rows.numbers)

    def renderer(
        self, field: str, masked: MaskedTerm, *, for_print: bool = False
    ) -> QgsFeatureRenderer:
        """The style that the model itself would give under this mask."""
        significant = mask_columns(masked)[1]
        style = term_style(masked, Column(field, masked.term.coefficients), significant)
        if for_print:
            style = replace(style, heading="", size=PRINTED_POINT)
        drawn = renderer(style, self.rows.shape)
        assert isinstance(drawn, QgsRuleBasedRenderer)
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


def _unfiltered(layer: QgsVectorLayer) -> QgsVectorLayer:
    if not layer.subsetString():
        return layer
    whole, registry = layer.clone(), QgsProviderRegistry.instance()
    assert whole is not None
    if layer.providerType() == "ogr":
        # Changing the filter would switch a GeoPackage's journal under its other open layers.
        parts = registry.decodeUri("ogr", layer.source()) | {"subset": ""}
        whole.setDataSource(registry.encodeUri("ogr", parts), layer.name(), "ogr")
    else:
        whole.setSubsetString("")
    return whole
