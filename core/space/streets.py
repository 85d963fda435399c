"""A street layer as a walker sees it: what can be walked, what is in the way, and at what level."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Bools, Geometries, Ints
from ..errors import InputError
from ..i18n import tr
from ..progress import SILENT, Progress
from ..tables.categories import Categories
from .given import given_values
from .paths import Paths

CLASS_FIELDS = ("highway", "fclass", "class", "road_class", "type", "category", "kind", "道路等级")
"""Names under which a street's class is looked for, in order."""
TAG_FIELDS = ("bridge", "tunnel", "layer", "foot", "access", "motorroad", "waterway", "railway")
"""OpenStreetMap tags that are used where the layer has them."""

_MOTORWAYS = ("motorway", "freeway", "expressway", "interstate", "高速", "快速路")
_UNBUILT = {"proposed", "planned", "construction", "abandoned", "razed", "raceway"}
_BUSES_ONLY = {"busway", "bus_guideway"}
_FORBIDDEN = {"no", "private"}
_ALLOWED = {"yes", "designated", "permissive", "destination", "customers", "official"}
_NO = {"", "no", "n", "false", "f", "0", "否"}


@dataclass(frozen=True)
class Streets:
    """Segments in WGS 84. `levels` go with the rows of the layer, and are 0 on the ground."""

    walkable: Paths
    levels: Ints
    barriers: Geometries
    """Motorways and waterways at ground level."""
    vertices_join: bool
    """In OpenStreetMap a shared node is a junction, whatever the levels of its ways."""

    @classmethod
    def of(
        cls,
        lines: Geometries | Paths,
        fields: Mapping[str, NDArray[Any]] | None = None,
        *,
        class_field: str | None = None,
        walk_motorways: bool = False,
        progress: Progress = SILENT,
    ) -> Streets:
        """Read `CLASS_FIELDS` (or `class_field`) and `TAG_FIELDS`, in any letter case."""
        paths = lines if isinstance(lines, Paths) else Paths.of(lines)
        tags = {
            name.casefold(): Categories.of(given_values(values, paths.count))
            for name, values in (fields or {}).items()
        }

        def tagged(name: str, test: Callable[[str], int]) -> Ints:
            if name not in tags:
                return np.zeros(paths.count, np.int64)
            return np.array([test(label) for label in tags[name].labels], np.int64)[
                tags[name].codes
            ]

        names = [class_field.casefold()] if class_field else [n for n in CLASS_FIELDS if n in tags]
        kind = next((n for n in names if tagged(n, _is_motorway).any()), names[0] if names else "")
        unless_allowed = tagged("foot", _ALLOWED.__contains__) == 0
        motorway = (tagged(kind, _is_motorway) > 0) & unless_allowed & (not walk_motorways)
        restricted = tagged("access", _FORBIDDEN.__contains__) | tagged(
            kind, _BUSES_ONLY.__contains__
        )
        restricted |= tagged("motorroad", _is_yes) * (not walk_motorways)
        closed: Bools = (restricted > 0) & unless_allowed
        closed |= (
            tagged(kind, _UNBUILT.__contains__) | tagged("foot", _FORBIDDEN.__contains__)
        ) > 0
        if "waterway" in tags or "railway" in tags:
            # A whole extract, where lines without a class are rivers, rails and borders.
            closed |= tagged(kind, "".__eq__) > 0
        levels = tagged("layer", _level)
        levels = np.where(levels, levels, tagged("bridge", _is_yes) - tagged("tunnel", _is_yes))
        drawn = np.bincount(paths.rows, minlength=paths.count) > 0
        walkable = drawn & ~motorway & ~closed
        if not walkable.any():
            raise InputError(
                tr("No line of the street network can be walked. Check its filter and classes.")
            )
        if not drawn.all():
            progress.warn(tr("Left out {count} streets that have no line.", count=(~drawn).sum()))
        if kind:
            message = tr(
                "By the field {field}, {motorways} lines are motorways and {closed} are closed or "
                "not streets. They are not walked.",
                field=kind,
                motorways=motorway.sum(),
                closed=(closed & ~motorway).sum(),
            )
            progress.info(message)
        elif not walk_motorways:
            progress.info(tr("The streets have no class field, so every line is walked."))
        water = closed & (tagged("waterway", {"river", "canal"}.__contains__) > 0)
        barriers = paths[((motorway | water) & (levels == 0))[paths.rows]].lines()
        is_osm = not {"highway", "fclass"}.isdisjoint(tags)
        return cls(paths[walkable[paths.rows]], levels, barriers, is_osm)


def _is_motorway(label: str) -> bool:
    return any(word in label for word in _MOTORWAYS)


def _is_yes(label: str) -> bool:
    return label not in _NO


def _level(label: str) -> int:
    return int(label) if label.removeprefix("-").isdecimal() and len(label) < 3 else 0
