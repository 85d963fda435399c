"""What the panels keep in the project, and beside a study."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, cast

from qgis.core import QgsProject

SCOPE = "stationlens"


def project() -> QgsProject:
    return cast(QgsProject, QgsProject.instance())


def report_of(study: Path) -> Path:
    return study.with_name(f"{study.stem}_report.html")


def recall(key: str, *paths: str) -> dict[str, Any]:
    """``paths`` are the settings that the project stores relative to its own file."""
    try:
        stored = json.loads(project().readEntry(SCOPE, key, "{}")[0])
    except ValueError:
        return {}
    if not isinstance(stored, dict):
        return {}
    return stored | {name: project().readPath(stored[name]) for name in paths if name in stored}


def remember(key: str, settings: dict[str, Any], *paths: str) -> None:
    relative = {name: project().writePath(settings[name]) for name in paths if name in settings}
    text = json.dumps(settings | relative, ensure_ascii=False, sort_keys=True)
    project().writeEntry(SCOPE, key, text)
