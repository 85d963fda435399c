"""The file and layer that a destination names, in any form that the dialog and modeler pass."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any, NamedTuple

from qgis.core import (
    QgsDataSourceUri,
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingOutputLayerDefinition,
    QgsProperty,
    QgsProviderRegistry,
    QgsVectorFileWriter,
)

from ...core.errors import InputError
from ...core.i18n import tr
from ..read.sources import is_geopackage

_CONTAINERS = {".sqlite", ".db", ".xlsx", ".ods", ".kml", ".gml"}


class Address(NamedTuple):
    path: Path | None = None
    named: str = ""
    """The layer, if the user gave one."""
    is_temporary: bool = False
    appends: bool = False

    @property
    def layer(self) -> str:
        return self.named or (self.path.stem if self.path else "")

    @property
    def is_staged(self) -> bool:
        """Only QGIS can write to memory, into a database, or at the end of a layer."""
        if self.path is None or self.appends:
            return False
        return not (self.named and self.path.suffix.lower() in {".sqlite", ".db"})


def address_of(given: Any, context: QgsProcessingContext) -> Address:
    appends = isinstance(given, QgsProcessingOutputLayerDefinition) and given.useRemapping()
    if isinstance(given, QgsProcessingOutputLayerDefinition):
        given = given.sink
    if isinstance(given, QgsProperty):
        given = given.valueAsString(context.expressionContext())[0]
    text = re.sub(r"^ogr:(//)?", "", str(given or QgsProcessing.TEMPORARY_OUTPUT))
    if text == QgsProcessing.TEMPORARY_OUTPUT or text.startswith("memory:"):
        return Address(is_temporary=not appends, appends=appends)
    if text.startswith("dbname="):
        uri = QgsDataSourceUri(text)
        return Address(Path(uri.database()).absolute(), uri.table(), appends=appends)
    # A provider's name has two letters or more, and a Windows drive has one.
    if re.match(r"\w{2,}:|/vsi", text):
        return Address(appends=appends)
    parts = QgsProviderRegistry.instance().decodeUri("ogr", text)
    path = Path(parts["path"]).absolute()
    path = path if path.suffix else path.with_suffix(".gpkg")
    return Address(path, parts.get("layerName") or "", appends=appends)


def check_format(path: Path, layer: str) -> None:
    from .geopackage import check_layer_name, layer_names

    if is_geopackage(path):
        check_layer_name(path, layer)
    elif not QgsVectorFileWriter.driverForExtension(path.suffix):
        raise InputError(
            tr("QGIS cannot write layers as “{file}”. End the name with .gpkg.", file=path.name)
        )
    elif path.suffix.lower() in _CONTAINERS and len(layer_names(path)) > 1:
        raise InputError(
            tr(
                "“{file}” holds several layers or sheets, which would be lost. "
                "Choose a new file, or a GeoPackage.",
                file=path.name,
            )
        )
