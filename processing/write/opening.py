"""Showing written layers in the project. All of this runs on the main thread."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping, Sequence
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from qgis.core import (
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingLayerPostProcessorInterface,
    QgsProcessingUtils,
    QgsProject,
    QgsProviderRegistry,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QThread

from ..read.sources import file_of, is_geopackage, same_file

if TYPE_CHECKING:
    from ...core.symbology import Symbology


class Arrange(QgsProcessingLayerPostProcessorInterface):
    """Once QGIS has added a layer: hides it if need be, and puts its run's groups in order."""

    # QGIS owns the object, but loses its Python half unless a reference is kept.
    _waiting: ClassVar[deque[Arrange]] = deque(maxlen=1000)

    def __init__(self, visible: bool, groups: Sequence[str]) -> None:
        super().__init__()
        self.visible, self.groups = visible, groups
        self._waiting.append(self)

    def postProcessLayer(self, layer: Any, context: QgsProcessingContext, feedback: Any) -> None:
        node = context.project().layerTreeRoot().findLayer(layer.id())
        if node is None:
            return
        if not self.visible:
            node.setItemVisibilityChecked(False)
            node.setExpanded(False)
        if parent := node.parent().parent():
            self._order(parent)

    def _order(self, parent: Any) -> None:
        """QGIS stacks new groups by their layers' sources, the first of the alphabet lowest."""
        found = [group for group in parent.findGroups() if group.name() in self.groups]
        wanted = sorted(found, key=lambda group: self.groups.index(group.name()))
        if wanted != found:
            parent.insertChildNodes(parent.children().index(found[0]), [g.clone() for g in wanted])
            for group in found:
                parent.removeChildNode(group)


def layers_of(project: QgsProject | None) -> list[QgsMapLayer]:
    """None if a script runs the tool from a thread of its own, which must not touch them."""
    if project is None or project.thread() != QThread.currentThread():
        return []
    return list(project.mapLayers().values())


def show(
    uri: str,
    details: QgsProcessingContext.LayerDetails | None,
    styles: Sequence[Symbology],
    stored_as: Mapping[str, str] | None,
    context: QgsProcessingContext,
) -> None:
    """Refresh the layer where it is open. Otherwise open it, if there are ``details``."""
    from ..styling.renderers import apply_styles

    file, _, named = uri.partition("|layername=")
    path = Path(file).resolve()
    name = named or path.stem
    project = details.project if details else context.project()
    layers = [layer for layer in layers_of(project) if _shows(layer, path, name)]
    for layer in layers:
        source, registry = layer.source(), QgsProviderRegistry.instance()
        if named and not (parts := registry.decodeUri("ogr", source)).get("layerName"):
            # A source that names no layer means the file's first, and the new one is its last.
            source = registry.encodeUri("ogr", {**parts, "layerName": name})
        layer.reload()
        layer.setDataSource(source, layer.name(), layer.providerType())
    if details and not layers:
        context.addLayerToLoadOnCompletion(uri, details)
        loaded = QgsProcessingUtils.mapLayerFromString(uri, context, True, details.layerTypeHint)
        layers = [] if loaded is None else [loaded]
    for layer in layers:
        if isinstance(layer, QgsVectorLayer):
            apply_styles(layer, styles, stored_as)
            layer.triggerRepaint()


def group_apart(
    path: Path,
    details: QgsProcessingContext.LayerDetails,
    groups: list[str],
    context: QgsProcessingContext,
) -> None:
    """QGIS would add the layer to any group of that name, among another file's layers."""
    if not (details.groupName and layers_of(details.project)):
        return

    def is_free(name: str) -> bool:
        group = details.project.layerTreeRoot().findGroup(name)
        layers = [] if group is None else [node.layer() for node in group.findLayers()]
        places = [file_of(layer) for layer in layers if layer is not None]
        return not places or any(place and same_file(place[0], path.resolve()) for place in places)

    plain = details.groupName
    numbered = (f"{plain} ({path.stem} {number})" for number in count(2))
    details.groupName = next(filter(is_free, chain([plain, f"{plain} ({path.stem})"], numbered)))
    groups[:] = [details.groupName if name == plain else name for name in groups]


def withdraw(path: Path, name: str, context: QgsProcessingContext) -> None:
    """Take a deleted layer out of the project, with its group if that is then empty."""
    project = context.project()
    for layer in [layer for layer in layers_of(project) if _shows(layer, path, name)]:
        node = project.layerTreeRoot().findLayer(layer.id())
        group = None if node is None else node.parent()
        project.removeMapLayer(layer.id())
        if group is not None and not group.children() and (parent := group.parent()) is not None:
            parent.removeChildNode(group)


def forget_cached(path: Path, layer: str) -> None:
    """Make QGIS drop the handles that it shares on a GeoPackage, which know only its old layers.

    It does so when a read-only open finds the file newer than at the last open by layer name.
    """
    uri = f"{path}|layername={layer}"
    options = QgsVectorLayer.LayerOptions(loadDefaultStyle=False)
    QgsVectorLayer(uri, layer, "ogr", options)
    path.touch()
    options.forceReadOnly = True
    QgsVectorLayer(uri, layer, "ogr", options)


def _shows(layer: QgsMapLayer, path: Path, name: str) -> bool:
    file, inside = file_of(layer) or (None, None)
    if file is None or not same_file(file, path):
        return False
    if not is_geopackage(path):
        return True
    return isinstance(layer, QgsVectorLayer) and (inside or file.stem).casefold() == name.casefold()
