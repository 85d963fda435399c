"""The layer that holds a scenario's forecast."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from qgis.core import Qgis
from qgis.PyQt.QtCore import QMetaType

from ....core.i18n import tr

if TYPE_CHECKING:
    from ....core.decisions.scenarios.result import Forecast
    from ...read.layers import Layer
    from ...write.output_layer import OutputLayer


def forecast_layer(forecast: Forecast, stations: Layer, planned: Layer | None) -> OutputLayer:
    """Points, with the fields of both layers, the variables as they would be, and the results."""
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
    return OutputLayer(
        [*columns.values(), *results],
        styles=scenario_styles(results),
        geometries=future.lonlat,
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
