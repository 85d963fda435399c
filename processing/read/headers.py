"""Tables whose header QGIS has missed: under a title, or in a workbook that holds only text."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qgis.core import QgsFeature, QgsFeatureRequest, QgsFeatureSource, QgsField, QgsVectorLayer
from qgis.PyQt.QtCore import QMetaType

from .layers import as_texts
from .sources import file_of

if TYPE_CHECKING:
    from ...core.tables.layout import Layout

_MADE_UP = re.compile(r"field_?\d+", re.IGNORECASE)


def text_file(layer: QgsVectorLayer) -> tuple[Path, Layout] | None:
    """The delimited file behind a layer. Its layout needs only the separators to be legible."""
    path, _ = file_of(layer) or (None, None)
    if path is None or path.suffix.lower() not in {".csv", ".tsv", ".txt"} or not path.is_file():
        return None
    from ...core.tables.layout import HEAD_BYTES, find_layout

    with path.open("rb") as file:
        return path, find_layout(file.read(HEAD_BYTES).decode(errors="replace").encode())


def with_header(
    source: QgsFeatureSource, file: tuple[Path, Layout] | None, encoding: str, named: Sequence[str]
) -> QgsFeatureSource:
    """The table under its real header, unless the user has `named` fields as QGIS sees them."""
    names = source.fields().names()
    if named and {name.casefold() for name in named} <= {name.casefold() for name in names}:
        return source
    if file:
        path, layout = file
        differs = not set(layout.header) <= {"", *names}
        if not (differs and (layout.lines_above > 1 or len(names) != layout.width)):
            return source
        from ...core.records.table import Records
        from ...core.records.whole_table import read_cells

        header, columns = read_cells(Records.at(path, encoding=encoding))
        return _table(header, list(zip(*(column.to_pylist() for column in columns), strict=True)))
    if not any(map(_MADE_UP.fullmatch, names)):
        return source
    from ...core.tables.header import likeliest_start, titles_above

    features: Any = source.getFeatures(QgsFeatureRequest())
    rows = [as_texts(feature.attributes()).tolist() for feature in islice(features, 200)]
    top = ["" if _MADE_UP.fullmatch(name) else name for name in names]
    texts = [top, *([(cell or "").strip() for cell in row] for row in rows)]
    start, has_header = likeliest_start(texts)
    header, start = titles_above(texts, start) if has_header else ([], 0)
    if start < 2:
        return source
    rows += (as_texts(feature.attributes()).tolist() for feature in features)
    return _table(header, list(filter(any, rows[start - 1 :])))


def _table(header: Sequence[str], rows: Sequence[Sequence[str | None]]) -> QgsVectorLayer:
    from ...core.tables.layout import field_names

    table = QgsVectorLayer("None", "", "memory")
    provider = table.dataProvider()
    provider.addAttributes([QgsField(name, QMetaType.Type.QString) for name in field_names(header)])
    table.updateFields()
    features = [QgsFeature(table.fields()) for _ in rows]
    for feature, row in zip(features, rows, strict=True):
        feature.setAttributes(list(row))
    provider.addFeatures(features)
    return table
