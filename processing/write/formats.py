"""Fitting an output's fields and values to what a file format can hold."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any

from qgis.core import QgsField, QgsFields
from qgis.PyQt.QtCore import QByteArray, QMetaType, QVariant

from ...core.errors import InputError
from ...core.i18n import listing, tr
from ...core.progress import Progress
from ..read.sources import is_geopackage

_SHAPEFILE_NAME_BYTES = 10
_SHAPEFILE_FIELDS = 255
_Type = QMetaType.Type
_NESTED = (_Type.QVariantMap, _Type.QVariantList, _Type.QStringList, _Type.QByteArray)
# What a spreadsheet would calculate. A signed number, or a dash for "none", is not a formula.
_FORMULAS = {
    ".csv": re.compile(r"\s*([=@]|[+-](?!([\d\s.,]*(e[+-]?\d+)?%?|-+)$))", re.IGNORECASE),
    ".ods": re.compile("of:="),
}


class StoredFields:
    """The fields as the file stores them, and how to change the values to match."""

    def __init__(self, fields: QgsFields, path: Path, progress: Progress) -> None:
        self._progress, self._formula = progress, _FORMULAS.get(path.suffix.lower())
        self._has_quoted = False
        self.fields = QgsFields()
        self.converters: dict[int, Callable[[Any], Any]] = {}
        self.stored_as = _new_names(fields.names(), path, progress)
        for index, field in enumerate(fields.toList()):
            name = self._as_text(self.stored_as.get(field.name(), field.name()))
            field.setName(name)
            is_nested = field.type() in _NESTED and not is_geopackage(path)
            if is_nested:
                self.converters[index] = _flattened
            elif self._formula and field.type() == _Type.QString:
                self.converters[index] = self._as_text
            self.fields.append(QgsField(name, _Type.QString) if is_nested else field)

    def _as_text(self, value: Any) -> Any:
        if not (self._formula and isinstance(value, str) and self._formula.match(value)):
            return value
        if not self._has_quoted:
            self._has_quoted = True
            self._progress.info(
                tr(
                    "Text that a spreadsheet would take for a formula, such as “{text}”, was "
                    "written with an apostrophe in front.",
                    text=value[:40],
                )
            )
        return f"'{value}"


def _flattened(value: Any) -> str | None:
    if value is None or isinstance(value, QVariant):
        return None
    if isinstance(value, QByteArray):
        return value.data().hex() or None
    return json.dumps(value, ensure_ascii=False, default=lambda _: None)


def _new_names(names: list[str], path: Path, progress: Progress) -> dict[str, str]:
    """For the names that are too long, or that differ from an earlier one only in letter case."""
    is_shapefile = path.suffix.lower() in {".shp", ".dbf"}
    if is_shapefile and len(names) > _SHAPEFILE_FIELDS:
        raise InputError(
            tr(
                "A shapefile holds 255 fields, and this output has {count}. Use a GeoPackage.",
                count=len(names),
            )
        )
    most = _SHAPEFILE_NAME_BYTES if is_shapefile else 1000

    def cut(name: str, ending: str) -> str:
        return name.encode()[: most - len(ending)].decode(errors="ignore").rstrip() + ending

    first = {name.casefold(): name for name in reversed(names)}
    taken, renamed = set(first), {}
    for name in names:
        if len(name.encode()) > most or first[name.casefold()] != name:
            candidates = (cut(name, f"_{i}" if i else "") for i in count())
            renamed[name] = next(new for new in candidates if new.casefold() not in taken)
            taken.add(renamed[name].casefold())
    changes = listing((f"{old} → {new}" for old, new in renamed.items()), most=len(names))
    if renamed and is_shapefile:
        progress.warn(
            tr(
                "A shapefile's field names have at most 10 letters, so these were shortened: "
                "{names}. A GeoPackage keeps them whole.",
                names=changes,
            )
        )
    elif renamed:
        progress.warn(
            tr(
                "Names that differ only in letter case cannot share a file, so these fields were "
                "renamed: {names}.",
                names=changes,
            )
        )
    return renamed
