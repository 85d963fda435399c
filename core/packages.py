"""The packages that QGIS may not have, and what to say when one is needed."""

from __future__ import annotations

import re
from importlib.util import find_spec
from typing import Literal, NamedTuple

from .i18n import tr


class Package(NamedTuple):
    name: str
    """The same for pip and for ``import``."""
    purpose: str
    oldest: int = 0
    """The first major version that will do."""
    for_study: bool = False
    """Whether a study cannot be run without it."""

    @property
    def requirement(self) -> str:
        return f"{self.name}>={self.oldest}" if self.oldest else self.name

    @property
    def version(self) -> str:
        """Empty if the package is absent, or does not say."""
        from importlib.metadata import distributions

        return next((found.version for found in distributions(name=self.name)), "")

    @property
    def state(self) -> Literal["present", "missing", "old"]:
        """Found without importing the package, which can take seconds."""
        spec = find_spec(self.name)
        # A folder that an uninstaller left behind is found too, but has no origin.
        if spec is None or spec.origin is None:
            return "missing"
        major = re.match(r"\d+", self.version) if self.oldest else None
        return "old" if major and int(major[0]) < self.oldest else "present"


def packages() -> list[Package]:
    """Every package that StationLens imports and QGIS does not always bring."""
    return [
        Package("numpy", tr("Every tool"), for_study=True),
        Package("scipy", tr("Every tool"), for_study=True),
        Package("shapely", tr("Station areas, measures and maps"), 2, for_study=True),
        Package("jinja2", tr("Reports"), for_study=True),
        Package("threadpoolctl", tr("Using several cores on large models")),
        Package("contourpy", tr("Walksheds")),
        Package("openpyxl", tr("A report's tables as a spreadsheet")),
        Package("pandas", tr("GTFS feeds, bike trips, and time zones in records")),
        Package("pyarrow", tr("Importing tables and GTFS feeds; trips, taps and ridership")),
        Package("mgwr", tr("The cross-check of GWR and MGWR")),
        Package("libpysal", tr("Further kinds of weights, and spatial lag and error models")),
        Package("esda", tr("Hot spots, Geary's C, bivariate Moran's I, and the cross-check")),
        Package("spreg", tr("Spatial lag and spatial error models")),
    ]


def missing_package_message(error: ModuleNotFoundError) -> str:
    return tr(
        "This needs the Python package “{package}”, which is not installed. Install it with "
        "Plugins ▸ StationLens ▸ Python packages.",
        package=(error.name or "").partition(".")[0],
    )
