"""Which OpenStreetMap features make each map layer of a study. The choice is model-labelled."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

Tags: TypeAlias = Mapping[str, str]
Kind: TypeAlias = Literal["points", "lines", "multipolygons"]

_POI_KEYS = "amenity", "shop", "office", "tourism", "leisure"
_LANE_KEYS = "cycleway", "cycleway:left", "cycleway:right", "cycleway:both"
_PLACE_KEYS = *_POI_KEYS, "highway", "public_transport", "railway"

KEYS: Mapping[str, tuple[str, ...]] = {
    "points": _PLACE_KEYS,
    "lines": ("highway",),
    "multipolygons": (*_PLACE_KEYS, "landuse", "natural", "waterway"),
}
"""By kind of feature. One with none of these tags, such as a plain building, is in no theme."""

_NOT_STREETS = {
    "proposed", "planned", "construction", "abandoned", "disused", "razed", "no", "raceway",
    "platform", "bus_stop", "elevator", "rest_area", "services",
}  # fmt: skip
_NOT_DESTINATIONS = {
    "no", "vacant", "bench", "waste_basket", "waste_disposal", "recycling", "post_box", "shelter",
    "telephone", "drinking_water", "fountain", "clock", "toilets", "vending_machine", "bbq",
    "parking_space", "parking_entrance", "picnic_table", "information",
}  # fmt: skip


@dataclass(frozen=True)
class Theme:
    """A map layer: the features of some kinds to which `classify` gives a class."""

    kinds: tuple[Kind, ...]
    classify: Callable[[Tags], str | None]
    field: str = "category"
    carried: tuple[str, ...] = ("name",)


def _street(tags: Tags) -> str | None:
    return None if tags.get("highway") in _NOT_STREETS else tags.get("highway")


def _bike_lane(tags: Tags) -> str | None:
    street = _street(tags)
    if street == "cycleway" or (
        street in {"path", "footway"} and tags.get("bicycle") == "designated"
    ):
        return "cycleway"
    sides = {tags.get(key, "").removeprefix("opposite_") for key in _LANE_KEYS}
    return next((kind for kind in ("track", "lane") if street and kind in sides), None)


def _poi(tags: Tags) -> str | None:
    """Shops and offices are named so that the ready-made groupings know every kind of them."""
    for key in _POI_KEYS:
        value = tags.get(key)
        is_private = key == "leisure" and tags.get("access") == "private"
        if value and value not in _NOT_DESTINATIONS and not is_private:
            named = key if value == "yes" else value
            return {"shop": f"{value}_shop", "office": "office"}.get(key, named)
    return None


def _parking(tags: Tags) -> str | None:
    return "parking" if tags.get("amenity") == "parking" else None


def _bus_stop(tags: Tags) -> str | None:
    is_platform = tags.get("public_transport") == "platform" and tags.get("bus") == "yes"
    return "bus_stop" if is_platform or tags.get("highway") == "bus_stop" else None


def _station(tags: Tags) -> str | None:
    return tags.get("station", "train") if tags.get("railway") in {"station", "halt"} else None


def _entrance(tags: Tags) -> str | None:
    kind = tags.get("railway")
    return kind if kind in {"subway_entrance", "train_station_entrance"} else None


def _land_use(tags: Tags) -> str | None:
    return tags.get("landuse") or ("park" if tags.get("leisure") == "park" else None)


def _water(tags: Tags) -> str | None:
    is_water = tags.get("natural") == "water" or tags.get("waterway") == "riverbank"
    return "water" if is_water else None


_PLACES: tuple[Kind, ...] = "points", "multipolygons"

THEMES: Mapping[str, Theme] = {
    "STREETS": Theme(
        ("lines", "multipolygons"),
        _street,
        "highway",
        ("name", "bridge", "tunnel", "layer", "foot", "access", "motorroad"),
    ),
    "BIKE_LANES": Theme(("lines",), _bike_lane),
    "POIS": Theme(_PLACES, _poi),
    "PARKING": Theme(_PLACES, _parking),
    "BUS_STOPS": Theme(_PLACES, _bus_stop),
    "STATIONS": Theme(_PLACES, _station),
    "ENTRANCES": Theme(("points",), _entrance),
    "LAND_USE": Theme(("multipolygons",), _land_use),
    "WATER": Theme(("multipolygons",), _water),
}
