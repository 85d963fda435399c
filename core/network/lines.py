"""A feed or a layer of lines as the network's tracks."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..i18n import tr
from ..layers.layer import MapLayer
from .tracks import Tracks

_LINE_NAME = re.compile(
    r"(line|route)?[ _]?(short_)?name|line|route|ref|线路?(名称?)?", re.IGNORECASE
)


def tracks_from(
    lines: MapLayer | None, feed: str | Path | None, field: str | None = None, **of_feed: Any
) -> Tracks | None:
    """From whichever is given. ``of_feed`` are the options of `Tracks.of_feed`."""
    if feed and lines:
        raise InputError(tr("The feed and the lines would give the same variables. Choose one."))
    if feed:
        return Tracks.of_feed(Path(feed), **of_feed)
    return tracks_of(lines, field) if lines else None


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
