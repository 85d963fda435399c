"""QGIS renderers and styles from core's symbology. Only qgis.core, so that they work headless."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from qgis.core import (
    Qgis,
    QgsAbstractVectorLayerLabeling,
    QgsExpression,
    QgsFeatureRenderer,
    QgsFillSymbol,
    QgsLineSymbol,
    QgsMapLayerStyle,
    QgsMarkerSymbol,
    QgsReadWriteContext,
    QgsRuleBasedRenderer,
    QgsSingleSymbolRenderer,
    QgsVectorLayer,
)
from qgis.PyQt.QtXml import QDomDocument

from ...core.symbology import GREY, NO_DATA, MapClass, Symbology

_OWN_STYLES = "stationlens/styles"


def renderer(
    style: Symbology, shape: Qgis.GeometryType, stored_as: Mapping[str, str] | None = None
) -> QgsFeatureRenderer:
    """``stored_as`` gives the names that fields have in the file, where those differ."""
    symbols = [
        _symbol(shape, c.colour, c.size or style.size, style.opacity, style.outline).clone()
        for c in style.classes
    ]
    if [c.field for c in style.classes] == [None]:
        return QgsSingleSymbolRenderer(symbols[0])
    # A rule with no symbol is a legend's only way to show a heading. As the classes' parent it
    # would start folded.
    root = QgsRuleBasedRenderer.Rule(None)
    if style.heading:
        root.appendChild(QgsRuleBasedRenderer.Rule(None, label=style.heading))
    for map_class, symbol in zip(style.classes, symbols, strict=True):
        condition = _condition(map_class, stored_as or {})
        root.appendChild(QgsRuleBasedRenderer.Rule(symbol, 0, 0, condition, map_class.label))
    return QgsRuleBasedRenderer(root)


def style_xml(
    drawn: QgsFeatureRenderer, names: QgsAbstractVectorLayerLabeling | None = None
) -> str:
    """A QML document that holds only the renderer, and any labels."""
    document = QDomDocument("qgis")
    root = document.createElement("qgis")
    root.setAttribute("version", Qgis.version())
    root.setAttribute("styleCategories", "Symbology")
    root.appendChild(drawn.save(document, QgsReadWriteContext()))
    if names is not None:
        root.setAttribute("styleCategories", "Symbology|Labeling")
        root.setAttribute("labelsEnabled", "1")
        root.appendChild(names.save(document, QgsReadWriteContext()))
    document.appendChild(root)
    return str(document.toString(0))


def apply_styles(
    layer: QgsVectorLayer, styles: Sequence[Symbology], stored_as: Mapping[str, str] | None = None
) -> None:
    """Make these the layer's named styles, in place of an earlier run's, and show the first."""
    if not styles or not layer.isSpatial():
        return
    manager = layer.styleManager()
    initial, names = manager.currentStyle(), [style.name for style in styles]
    for name in {*layer.customProperty(_OWN_STYLES, []), *names} - {initial}:
        manager.removeStyle(name)
    manager.renameStyle(initial, names[0])
    layer.setCustomProperty(_OWN_STYLES, names)
    for style in styles[1:]:
        drawn = renderer(style, layer.geometryType(), stored_as)
        manager.addStyle(style.name, QgsMapLayerStyle(style_xml(drawn)))
    layer.setRenderer(renderer(styles[0], layer.geometryType(), stored_as))


@lru_cache(maxsize=256)
def _symbol(
    shape: Qgis.GeometryType, colour: str, size: float | None, opacity: float, edged: bool
) -> Any:
    symbol: Any
    if shape == Qgis.GeometryType.Point:
        outline = {"outline_color": "#404040", "outline_width": "0.15"}
        outline["outline_style"] = "solid" if edged and (size or 3) >= 1 else "no"
        symbol = QgsMarkerSymbol.createSimple({"color": colour, "size": str(size or 3), **outline})
    elif shape == Qgis.GeometryType.Line:
        symbol = QgsLineSymbol.createSimple({"color": colour, "width": str(size or 0.4)})
    else:
        outline = {"outline_color": "#707070", "outline_width": "0.1"}
        outline["outline_style"] = "solid" if edged else "no"
        symbol = QgsFillSymbol.createSimple({"color": colour, **outline})
    symbol.setOpacity(opacity)
    # Where stations overlap, those with a value are drawn over those without.
    symbol.symbolLayer(0).setRenderingPass(colour not in {GREY, NO_DATA})
    return symbol


def _condition(map_class: MapClass, stored_as: Mapping[str, str]) -> str:
    def quoted(field: str) -> str:
        return QgsExpression.quotedColumnRef(stored_as.get(field, field))

    if map_class.field is None:
        return ""
    field = quoted(map_class.field)
    tests = []
    if map_class.above is not None:
        tests.append(f"{field} > {float(map_class.above)!r}")
    if map_class.up_to is not None:
        tests.append(f"{field} <= {float(map_class.up_to)!r}")
    if map_class.equals is not None:
        tests.append(f"{field} = {QgsExpression.quotedValue(map_class.equals)}")
    if not tests:
        tests.append(f"{field} IS NULL" if map_class.is_null else f"{field} IS NOT NULL")
    if map_class.given is not None:
        tests.append(f"{quoted(map_class.given)} IS NOT NULL")
    return " AND ".join(tests)
