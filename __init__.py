"""StationLens: which features of a station's surroundings go with its use, where, how surely.

The functions take and give GeoDataFrames, and need no QGIS: see docs/python.md.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from qgis.gui import QgisInterface

    from .core.api.areas import station_buffers, thiessen_units, walksheds
    from .core.api.data import example_city, ridership
    from .core.api.decisions import predict, scenario, station_priorities
    from .core.api.measures import (
        built_environment,
        measure_areas,
        measure_distance,
        measure_lines,
        measure_network,
        measure_points,
    )
    from .core.api.models import gwr, mgwr, ols, svc
    from .core.api.neighbours import hotspots, local_moran, morans_i
    from .core.api.studies import Study, compare_models, study
    from .core.errors import InputError, StationLensWarning
    from .core.i18n import set_language
    from .plugin import Plugin

_MODULES = {
    "api.areas": "station_buffers thiessen_units walksheds",
    "api.data": "example_city ridership",
    "api.decisions": "predict scenario station_priorities",
    "api.measures": "built_environment measure_areas measure_distance measure_lines "
    "measure_network measure_points",
    "api.models": "gwr mgwr ols svc",
    "api.neighbours": "hotspots local_moran morans_i",
    "api.studies": "Study compare_models study",
    "errors": "InputError StationLensWarning",
    "i18n": "set_language",
}
__all__ = [
    "InputError", "StationLensWarning", "Study", "built_environment", "compare_models",
    "example_city", "gwr", "hotspots", "local_moran", "measure_areas", "measure_distance",
    "measure_lines", "measure_network", "measure_points", "mgwr", "morans_i", "ols", "predict",
    "ridership", "scenario", "set_language", "station_buffers", "station_priorities", "study",
    "svc", "thiessen_units", "walksheds",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    """QGIS imports this package as it starts, so nothing is loaded until it is used."""
    for module, names in _MODULES.items():
        if name in names.split():
            return getattr(import_module(f".core.{module}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__


def classFactory(iface: QgisInterface | None) -> Plugin:
    """QGIS's entry point."""
    from .plugin import Plugin

    return Plugin(iface)
