"""Which file, and which layer of it, a map layer is read from."""

from __future__ import annotations

import os
from pathlib import Path

from qgis.core import QgsMapLayer, QgsProviderRegistry

Place = tuple[Path, str | None]
"""A file, and a layer of it if one is named."""


def is_geopackage(path: Path) -> bool:
    return path.suffix.lower() == ".gpkg"


def file_of(layer: QgsMapLayer) -> Place | None:
    """The file that a layer is read from, and its name there if the source gives one."""
    parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    if not parts.get("path"):
        return None
    return Path(parts["path"]).resolve(), parts.get("layerName") or None


def layer_name(layer: QgsMapLayer) -> str:
    """QGIS names a layer that it opens from a path after the file, whichever layer it is."""
    path, inside = file_of(layer) or (None, None)
    return inside if path and inside and layer.name() == path.stem else layer.name()


def same_file(one: Path, other: Path) -> bool:
    """Also under another letter case, where the disk ignores it."""
    return one == other or (
        os.path.exists(one) and os.path.exists(other) and one.samefile(other)  # noqa: PTH110
    )
