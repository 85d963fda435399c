"""A QGIS project file that opens a study's layers, grouped and styled."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsLayerTreeGroup,
    QgsProject,
    QgsRectangle,
    QgsReferencedRectangle,
    QgsVectorLayer,
)

from ...core.errors import InputError
from ...core.i18n import tr
from ...core.symbology import Symbology
from ..styling.renderers import apply_styles
from .swapping import confirm_written, hidden_name


@dataclass(frozen=True)
class Entry:
    group: str
    title: str
    uri: str
    styles: Sequence[Symbology]


def save_project(path: Path, entries: Sequence[Entry]) -> None:
    # Layers are stored relative to the project's folder, so its draft must be in that folder.
    draft = path.with_name(hidden_name() + path.suffix)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        project = _project(entries)
        if not project.write(str(draft)):
            raise OSError(project.error())
        confirm_written(draft, path.name, sync=True)
        draft.replace(path)
    except (OSError, InputError) as error:
        raise InputError(
            tr(
                "The results were saved, but the project “{file}” was not. Check the free disk "
                "space, and close that file in other programs. ({reason})",
                file=path.name,
                reason=error,
            )
        ) from None
    finally:
        for leftover in path.parent.glob(f"{draft.stem}*"):
            leftover.unlink()


def _project(entries: Sequence[Entry]) -> QgsProject:
    project = QgsProject(capabilities=Qgis.ProjectCapabilities())
    root = project.layerTreeRoot()
    groups: dict[str, QgsLayerTreeGroup | None] = {"": root}
    for entry in entries:
        layer = QgsVectorLayer(entry.uri, entry.title, "ogr")
        apply_styles(layer, entry.styles)
        project.addMapLayer(layer, addToLegend=False)
        if entry.group not in groups:
            group = root.addGroup(entry.group)
            group.setItemVisibilityChecked(len(groups) == 1)
            groups[entry.group] = group
        is_first = not groups[entry.group].children()
        node = groups[entry.group].addLayer(layer)
        node.setItemVisibilityChecked(is_first)
        node.setExpanded(is_first)
        if layer.isSpatial() and not project.crs().isValid():
            _look_at(layer, project)
    for name, group in groups.items():
        if name:
            group.setIsMutuallyExclusive(True, 0)
    return project


def _look_at(layer: QgsVectorLayer, project: QgsProject) -> None:
    """A map in degrees would show circles as ellipses, so it gets its middle's UTM zone."""
    crs, view = layer.crs(), QgsRectangle(layer.extent())
    if crs.isGeographic() and view.width() < 12:
        zone = int((view.center().x() + 180) % 360 // 6) + 1
        crs = QgsCoordinateReferenceSystem(
            f"EPSG:{(32600 if view.yMaximum() > 0 else 32700) + zone}"
        )
        view = QgsCoordinateTransform(layer.crs(), crs, project).transformBoundingBox(view)
    view.scale(1.05)
    project.setCrs(crs)
    project.viewSettings().setDefaultViewExtent(QgsReferencedRectangle(view, crs))
