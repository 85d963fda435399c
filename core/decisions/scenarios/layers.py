"""A scenario's plan, from the layers in which a planner draws it."""

from __future__ import annotations

import re

import numpy as np

from ...errors import InputError
from ...formatting import row_names
from ...i18n import listing, tr
from ...layers.layer import MapLayer
from ...network.lines import tracks_of
from ...space.shapes import present
from ...study.stations import TOTALS, StationTable
from ...study.study import Study
from .land_use import WORDS, is_counted, things_seen
from .plan import OPENING_FACTOR, Addition, Plan, rows_to_close

_NO_AMOUNT = re.compile(
    r"(.*_)?(f?id|objectid|year|phase|x|y|lon|lat|longitude|latitude)|shape_.*", re.IGNORECASE
)


def plan_of(
    study: Study,
    *,
    planned: MapLayer | None = None,
    closed: MapLayer | None = None,
    changes: MapLayer | None = None,
    lines: MapLayer | None = None,
    opening_factor: float | None = None,
) -> Plan:
    return Plan(
        planned=planned_table(planned, study) if planned else None,
        closed=rows_to_close(study.stations, closed.lonlat, closed.names) if closed else (),
        additions=additions_of(changes, study) if changes else (),
        lines=tracks_of(lines) if lines else None,
        opening_factor=opening_factor,
    )


def planned_table(layer: MapLayer, study: Study) -> StationTable:
    stored = study.stations.columns
    columns = {
        name: layer.texts(name)
        if name in stored and stored[name].dtype == object
        else layer.numbers(name)
        for name in (*study.variables, OPENING_FACTOR)
        if layer.has(name)
    }
    totals = [name for name in stored if name.endswith(TOTALS) and layer.has(name)]
    if ignored := [name for name in totals if name not in columns]:
        message = tr(
            "The planned stations' own {fields} are not used, as they are measured again. To "
            "add residents or jobs, give them as changes in land use.",
            fields=listing(ignored),
        )
        layer.progress.warn(message)
    unnamed = layer.names == row_names(len(layer))
    numbered = [tr("Planned {number}", number=row + 1) for row in range(len(layer))]
    return StationTable(
        columns=columns,
        lonlat=layer.lonlat,
        names=np.where(unnamed, np.array(numbered, dtype=object), layer.names),
        shapes=layer.geometries if layer.has_polygons else None,
    )


def additions_of(layer: MapLayer, study: Study) -> list[Addition]:
    """Every field of numbers is an amount to add, but for ids and coordinates."""
    known = [*study.stations.columns, *WORDS]
    additions = [
        Addition(field, layer.geometries, amounts)
        for field in layer.field_names
        if is_counted(field, known) or (layer.is_numeric(field) and not _NO_AMOUNT.fullmatch(field))
        if np.nan_to_num(amounts := layer.numbers(field)).any()
    ]
    if not additions:
        raise InputError(
            tr(
                "“{layer}” has no amounts to add. Give it a field of numbers called one of: "
                "{things}.",
                layer=layer.name,
                things=listing(things_seen(study.variables), 40),
            )
        )
    if not (placed := present(layer.geometries)).all():
        message = tr(
            "These changes have no position: {names}.", names=listing(layer.names[~placed])
        )
        raise InputError(message)
    return additions
