"""A layer of lines as the network's tracks."""

from __future__ import annotations

import re

from ..layers.layer import MapLayer
from .tracks import Tracks

_LINE_NAME = re.compile(
    r"(line|route)?[ _]?(short_)?name|line|route|ref|线路?(名称?)?", re.IGNORECASE
)


def tracks_of(layer: MapLayer, field: str | None = None) -> Tracks:
    """A layer of lines, with its fields ``mode`` and ``departures`` if it has them."""
    field = field or next(filter(_LINE_NAME.fullmatch, layer.field_names), None)
    return Tracks.of_lines(
        layer.geometries,
        names=layer.texts(field) if field else None,
        modes=layer.texts("mode") if layer.has("mode") else None,
        departures=layer.numbers("departures") if layer.has("departures") else None,
        layer=layer.name,
    )
