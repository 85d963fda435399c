"""Forecasts of real openings and closures, against what happened.

Each opening goes the default way: Study on the stations before it, and then Scenario. Whatever is
calibrated on openings is then scored with the city left out of its calibration.

    python3 tools/dev.py run python -m stationlens.benchmarks.backtest CITIES [--keep FOLDER]
"""

from __future__ import annotations

import argparse
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from qgis.core import QgsCoordinateTransformContext, QgsProcessingFeedback, QgsVectorLayer

from ..core.decisions.scenarios.effects import Z95
from ..core.decisions.scenarios.forecaster import Forecaster
from ..core.decisions.scenarios.openings import CALIBRATION, Calibration
from ..core.decisions.scenarios.plan import Plan
from ..core.decisions.scenarios.result import Forecast
from .headless import start_qgis
from .openings import Opening, closures, openings

NEAR = 1500.0
"""A neighbour is within so many metres of a new station, or the nearest to one."""


@dataclass(frozen=True)
class Case:
    """One opening, studied by its station `fields` or by its `layers` of population and jobs."""

    opening: Opening
    route: str
    forecaster: Forecaster
    plan: Plan
    shipped: pd.DataFrame
    """What the algorithm gave."""

    def forecast(self, calibration: Calibration) -> pd.DataFrame:
        forecaster = replace(self.forecaster, calibration=calibration)
        return self.scored(_frame(forecaster.forecast(self.plan)))

    def scored(self, table: pd.DataFrame) -> pd.DataFrame:
        opening = self.opening
        both = pd.concat([opening.existing, opening.planned], ignore_index=True)
        near = np.append(opening.neighbours(NEAR), np.zeros(len(opening.planned), bool))
        return table.assign(
            truth=both.truth, name=both.name, neighbour=near & both.truth.notna(),
            city=opening.city, year=opening.year, route=self.route, days=opening.days,
        )  # fmt: skip


def cases(found: Sequence[Opening], folder: Path) -> Iterator[Case]:
    import processing

    from ..core.decisions.scenarios.layers import planned_table
    from ..processing.algorithms.study.stored import open_study
    from ..processing.read.layers import Layer

    context, run = QgsCoordinateTransformContext(), processing.run
    quiet = QgsProcessingFeedback(False)
    for opening in found:
        routes: dict[str, dict[str, Any]] = {"fields": {"STATION_FIELDS": opening.fields}}
        if opening.zones:
            routes["layers"] = {
                "POPULATION": f"{opening.zones}|layername=population",
                "POPULATION_FIELD": "population",
                "JOBS": f"{opening.zones}|layername=jobs",
                "JOBS_FIELD": "jobs",
            }
        for route, given in routes.items():
            stem = folder / f"{opening.city}_{opening.year}_{route}"
            fields = ["name", *given.get("STATION_FIELDS", ())]
            study = stem.with_suffix(".gpkg")
            if not study.exists():
                today = _points(opening.existing, [*fields, "riders"], Path(f"{stem}_today.csv"))
                inputs = {"INPUT": today, "DEPENDENT": "riders", "OUTPUT": str(study)}
                run("stationlens:study", inputs | given, feedback=quiet)
            changed = (
                opening.planned
                if len(opening.planned)
                else opening.existing[opening.existing.closed]
            )
            source = _points(changed, fields, Path(f"{stem}_plan.csv"))
            inputs = {"STUDY": str(study), "PLANNED" if len(opening.planned) else "CLOSED": source}
            output = run("stationlens:scenario", inputs | {"OUTPUT": "memory:"}, feedback=quiet)[
                "OUTPUT"
            ]
            stored = open_study(study, context)
            layer = Layer(output, context, stored.progress)
            shipped = pd.DataFrame(layer.table(["before", "predicted", "lower", "upper"]))
            plan = Plan(closed=np.flatnonzero(opening.existing.closed).tolist())
            if len(opening.planned):
                plan = Plan(
                    planned=planned_table(Layer(source, context, stored.progress), stored.study)
                )
            forecaster = Forecaster(stored.study, stored.recipe)
            yield Case(
                opening, route, forecaster, plan, shipped.assign(status=layer.texts("status"))
            )


def _points(table: pd.DataFrame, fields: Sequence[str], path: Path) -> QgsVectorLayer:
    table[["lon", "lat", *fields]].to_csv(path, index=False, encoding="utf-8")
    uri = f"{path.as_uri()}?xField=lon&yField=lat&crs=EPSG:4326"
    return QgsVectorLayer(uri, path.stem, "delimitedtext")


def _frame(forecast: Forecast) -> pd.DataFrame:
    return pd.DataFrame({column.name: column.values for column in forecast.columns()})


def quantile(values: pd.Series, cities: pd.Series, share: float) -> float:
    """With every city weighing the same, however many stations it opened."""
    order = np.argsort(values.to_numpy())
    weights = 1 / cities.map(cities.value_counts()).to_numpy()[order]
    places = (weights.cumsum() - weights / 2) / weights.sum()
    return float(np.interp(share, places, values.to_numpy()[order]))


def factors_of(raw: pd.DataFrame) -> dict[str, float]:
    kinds = raw.groupby("opening")
    return {kind: quantile(own.truth / own.predicted, own.city, 0.5) for kind, own in kinds}


def calibrated(raw: pd.DataFrame) -> Calibration:
    """From the planned rows of forecasts with a factor of 1 and no spread.

    The spread comes from each city's errors under the other cities' factors. So few cities
    understate the tail, so it is made to cover 97.5%.
    """
    factor = pd.concat(
        own.opening.map(factors_of(raw[raw.city != city])) for city, own in raw.groupby("city")
    )
    errors = np.log(raw.truth / raw.predicted / factor)
    needed = np.sqrt((errors**2 - np.log(raw.upper / raw.predicted) ** 2).clip(lower=0))
    spread = quantile(needed, raw.city, 0.975) / Z95
    return replace(CALIBRATION, factors=factors_of(raw), spread=spread)


def neighbour_ratio(rows: pd.DataFrame) -> float:
    """The error in riders a day, over that of no change."""
    rows = rows[rows.neighbour]
    error, unchanged = ((rows[c] - rows.truth).abs() / rows.days for c in ("predicted", "before"))
    return float(error.sum() / unchanged.sum())


def with_best(
    calibration: Calibration, tried: pd.DataFrame, cities: Sequence[str], names: list[str]
) -> Calibration:
    """The settings whose neighbours' errors in these cities were least."""
    rows = tried[tried.city.isin(cities)].groupby(names)
    ratios = rows[["neighbour", "predicted", "before", "truth", "days"]].apply(neighbour_ratio)
    best = np.atleast_1d(ratios.idxmin())
    settings: dict[str, Any] = dict(zip(names, map(float, best), strict=True))
    return replace(calibration, **settings)


def summary(rows: pd.DataFrame) -> dict[str, float]:
    new = rows[rows.status == "planned"]
    ratio = new.predicted / new.truth
    return {
        "stations": len(new),
        "median error": (ratio - 1).abs().median(),
        "forecast / truth": ratio.median(),
        "covered": new.truth.between(new.lower, new.upper).mean(),
        "upper / forecast": (new.upper / new.predicted).median(),
        "neighbours": rows.neighbour.sum(),
        "error / no change": neighbour_ratio(rows),
    }


def show(title: str, rows: pd.DataFrame) -> None:
    groups = {f"{route}: all": part for route, part in rows.groupby("route")}
    groups["fields: cities with layers"] = rows[
        (rows.route == "fields") & rows.city.isin(rows.city[rows.route == "layers"])
    ]
    groups |= {f"{r}: {c}": part for (r, c), part in rows.groupby(["route", "city"])}
    table = pd.DataFrame({name: summary(part) for name, part in sorted(groups.items())}).T
    print(f"\n{title}\n{table.round(2).to_string()}")


def main(cities: Path, folder: Path) -> None:
    found = list(cases(list(openings(cities)), folder))
    names = sorted({case.opening.city for case in found})
    plain = replace(CALIBRATION, factors=dict.fromkeys(CALIBRATION.factors, 1.0), spread=0.0)
    raw = pd.concat([case.forecast(plain) for case in found], ignore_index=True)
    raw = raw[raw.status == "planned"]
    left_out = {city: calibrated(raw[raw.city != city]) for city in names}
    tried = pd.concat(
        case.forecast(replace(left_out[case.opening.city], drawn=d, overtaken=o)).assign(
            drawn=d, overtaken=o
        )
        for case in found
        if case.route == "fields"
        for d, o in product((0.5, 0.6, 0.7, 0.8), (0.2, 0.35, 0.5))
    )
    shares = ["drawn", "overtaken"]
    for city in names:
        left_out[city] = with_best(left_out[city], tried, [c for c in names if c != city], shares)
    scored = pd.concat(case.forecast(left_out[case.opening.city]) for case in found)
    listed = ["route", "city", "year", "name", "opening", "truth", "predicted", "lower", "upper"]
    print(scored[scored.status == "planned"][listed].round(0).to_string(index=False))
    show("Each city left out of its calibration", scored)
    show("As shipped", pd.concat(case.scored(case.shipped) for case in found))

    closed = list(cases(list(closures(cities)), folder))
    moves = pd.concat(
        case.forecast(replace(CALIBRATION, moved=m)).assign(moved=m, city=str(case.opening.year))
        for case in closed
        if case.route == "fields"
        for m in (0.5, 0.65, 0.8, 0.95)
    )
    years = sorted(set(moves.city))
    best = {
        y: with_best(CALIBRATION, moves, sorted({*years} - {y}), ["moved"]).moved for y in years
    }
    ratio = neighbour_ratio(moves[moves.moved == moves.city.map(best)])
    count = sum(len(case.plan.closed) for case in closed if case.route == "fields")
    print(f"\n{count} closures in Chicago, each year left out: error / no change {ratio:.2f}")
    whole = with_best(with_best(calibrated(raw), tried, names, shares), moves, years, ["moved"])
    print(f"\nCalibrated on all: {whole}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cities", type=Path, help="the folder with openings.csv")
    parser.add_argument("--keep", type=Path, help="a folder in which studies are kept and reused")
    options = parser.parse_args()
    application = start_qgis()
    with tempfile.TemporaryDirectory() as temporary:
        main(options.cities.resolve(), (options.keep or Path(temporary)).resolve())
