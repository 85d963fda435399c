"""A scenario's layers: those that make its plan, and the one that holds its forecast."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from qgis.core import Qgis
from qgis.PyQt.QtCore import QMetaType

from ....core.errors import InputError
from ....core.i18n import listing, tr

if TYPE_CHECKING:
    from ....core.decisions.scenarios.plan import Addition
    from ....core.decisions.scenarios.result import Forecast
    from ....core.study.stations import StationTable
    from ....core.study.study import Study
    from ...read.layers import Layer
    from ...write.output_layer import OutputLayer

_NO_AMOUNT = re.compile(
    r"(.*_)?(f?id|objectid|year|phase|x|y|lon|lat|longitude|latitude)|shape_.*", re.IGNORECASE
)


def planned_table(layer: Layer, study: Study) -> StationTable:
    import numpy as np

    from ....core.decisions.scenarios.plan import OPENING_FACTOR
    from ....core.formatting import row_names
    from ....core.study.stations import StationTable

    stored = study.stations.columns
    columns = {
        name: layer.texts(name)
        if name in stored and stored[name].dtype == object
        else layer.numbers(name)
        for name in (*study.variables, OPENING_FACTOR)
        if layer.has(name)
    }
    totals = [name for name in stored if name.endswith(("_total", "_count")) and layer.has(name)]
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
        shapes=layer.geometries if layer.shape == Qgis.GeometryType.Polygon else None,
    )


def additions_of(layer: Layer, study: Study) -> list[Addition]:
    """Every field of numbers is an amount to add, but for ids and coordinates."""
    import numpy as np

    from ....core.decisions.scenarios.land_use import WORDS, is_counted, things_seen
    from ....core.decisions.scenarios.plan import Addition
    from ....core.space.shapes import present

    known = [*study.stations.columns, *WORDS]
    additions = [
        Addition(field.name(), layer.geometries, amounts)
        for field in layer.fields
        if is_counted(field.name(), known)
        or (field.isNumeric() and not _NO_AMOUNT.fullmatch(field.name()))
        if np.nan_to_num(amounts := layer.numbers(field.name())).any()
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


def forecast_layer(forecast: Forecast, stations: Layer, planned: Layer | None) -> OutputLayer:
    """Points, with the fields of both layers, the variables as they would be, and the results."""
    import numpy as np
    import shapely

    from ....core.arrays import Column
    from ....core.report.decisions.scenario import scenario_styles
    from ...write.output_layer import OutputLayer

    future, results = forecast.future, forecast.columns()
    columns = {"station": Column("station", future.names, label=tr("Station"))}
    for name in [*stations.fields.names(), *(planned.fields.names() if planned else ())]:
        if name.casefold() not in {*columns, "fid"}:
            values = forecast.variables.get(name)
            label = stations.labels[name]
            if values is None or name == forecast.field:
                values = _carried(name, stations, planned, len(future.names))
            columns[name.casefold()] = Column(name, values, label.unit, label.text)
    columns = {key: c for key, c in columns.items() if key not in {r.name for r in results}}
    placed = np.isfinite(future.lonlat[:, 0])
    return OutputLayer(
        [*columns.values(), *results],
        styles=scenario_styles(results),
        geometries=np.where(placed, shapely.points(future.lonlat), np.array(None)),
        shape=Qgis.WkbType.Point,
        crs=stations.crs,
    )


def _carried(name: str, stations: Layer, planned: Layer | None, rows: int) -> Any:
    """Numbers if both layers have numbers there, and whole ones if both have those."""
    import numpy as np

    parts = [(0, stations), (len(stations), planned)]
    having = [(first, layer) for first, layer in parts if layer and layer.has(name)]
    fields = [layer.fields.field(layer.field(name)) for _, layer in having]
    is_number = all(field.isNumeric() for field in fields)
    values = np.full(rows, np.nan if is_number else None)
    for first, layer in having:
        values[first : first + len(layer)] = layer.numbers(name) if is_number else layer.texts(name)
    if not is_number or any(field.type() == QMetaType.Type.Double for field in fields):
        return values
    return np.array([None if np.isnan(value) else int(value) for value in values], dtype=object)
