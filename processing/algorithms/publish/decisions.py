"""The printed maps of a layer of priorities or of a scenario."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ...styling.layout import Panel
    from ...styling.panels import Panels

NAMED = 10


def decision_panels(maker: Panels) -> list[Panel]:
    """None if the layer is of another kind."""
    import numpy as np

    from ....core.report.decisions.priorities import priority_styles
    from ....core.report.decisions.scenario import scenario_styles

    rows = maker.rows
    fields = ("priority", "standing", "factor")
    if all(map(rows.has, fields)):
        columns = list(map(maker.column, fields))
        styles, weight = priority_styles(columns, rows.labels), 1 / columns[0].values
    elif all(map(rows.has, fields := ("change_pct", "status", "predicted"))):
        columns = list(map(maker.column, fields))
        size = np.abs(columns[0].values)
        weight = np.where(columns[1].values == "existing", np.where(size >= 1, size, np.nan), 1e9)
        styles = scenario_styles(columns)
    else:
        return []
    named = np.argsort(-weight, kind="stable")[: min(NAMED, np.isfinite(weight).sum())]
    table = {column.name: column.values for column in columns}
    shown = [style for style in styles if style.shows_pattern(table)] or styles[:1]
    # A scenario is drawn around the stations that it changes.
    focus = [rows.features[row].id() for row in np.flatnonzero(np.isfinite(weight))]
    return [
        replace(maker.of_style(style, named), focus=focus * ("status" in fields)) for style in shown
    ]
