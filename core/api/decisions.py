"""What a study says of other places, of its own stations, and of a plan."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
import shapely
from geopandas import GeoDataFrame

from ..decisions.priorities import prioritise
from ..decisions.scenarios.forecaster import Forecaster
from ..decisions.scenarios.layers import plan_of
from ..decisions.scenarios.openings import record
from ..decisions.scenarios.plan import MOST_FACTOR
from ..decisions.scenarios.result import Forecast
from ..report.decisions.scenario import headline, scenario_report
from ..report.saving import save_report
from .arguments import Between, checked
from .frames import LOG, Frame, table_of
from .studies import Study


class ScenarioResults(GeoDataFrame):  # type: ignore[misc]
    """The existing stations and then the planned ones, each under its own frame's index."""

    _internal_names_set = frozenset([*GeoDataFrame._internal_names_set, "_forecast"])
    _forecast: Forecast

    @property
    def net_new(self) -> float | None:
        """None for an outcome, such as a rate, that cannot be added up."""
        account = self._forecast.account
        return account.net if account else None

    def summary(self) -> str:
        return f"{headline(self._forecast)}\n{record()}"

    def save_report(self, path: str | Path) -> None:
        save_report(scenario_report(self._forecast, ()), page=Path(path))


@checked
def predict(
    study: Study, places: GeoDataFrame, *, outcome: str | None = None, model: str | None = None
) -> GeoDataFrame:
    """The outcome with its 95% interval, at places; variables that they lack are measured."""
    return study.predict(places, outcome=outcome, model=model)


@checked
def station_priorities(
    study: Study, *, outcome: str | None = None, model: str | None = None
) -> GeoDataFrame:
    """The stations, ranked by how surely they fall short of what their surroundings suggest."""
    models = study.models
    found = prioritise(
        models.fit(outcome, model), rule=models.settings.rule, labels=models.stations.labels
    )
    return study.layer.with_columns(found.columns())


@checked
def scenario(
    study: Study,
    *,
    planned: GeoDataFrame | None = None,
    closed: GeoDataFrame | None = None,
    changes: GeoDataFrame | None = None,
    lines: GeoDataFrame | None = None,
    opening_factor: Annotated[float, Between(0.01, MOST_FACTOR)] | None = None,
    outcome: str | None = None,
    model: str | None = None,
) -> ScenarioResults:
    """Each station's riders after stations open or close, and land use changes."""
    plan = plan_of(
        study.models, planned=Frame.maybe(planned, "planned"), closed=Frame.maybe(closed, "closed"),
        changes=Frame.maybe(changes, "changes"), lines=Frame.maybe(lines, "lines"),
        opening_factor=opening_factor,
    )  # fmt: skip
    forecast = Forecaster(study.models, study.recipe, outcome, model).forecast(plan, LOG)
    for caution in forecast.cautions:
        LOG.warn(caution)
    future, index = forecast.future, study.layer.frame.index
    table = pd.concat(
        [pd.Series(future.names, name="station"), table_of(forecast.columns())], axis=1
    )
    points = np.where(np.isnan(future.lonlat[:, 0]), np.array(None), shapely.points(future.lonlat))
    results = ScenarioResults(table, geometry=study.layer.as_series(points))
    results.index = index if planned is None else index.append(planned.index)
    results._forecast = forecast
    return results
