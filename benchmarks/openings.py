"""Real station openings and closures, each as the tables that a planner had beforehand."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from ..core.arrays import Bools, Floats
from ..core.space.ground import geocentric

TREND_BEYOND = 3000.0
"""Metres from every new station beyond which a station shows the system's own trend."""
_OF_LATEST_NETWORK = ("terminal", "other_stations")
_MORE = [
    ("washington", "weekday_entries_2013_10", "weekday_entries_2015_10", 2014, 2014),
    ("washington", "weekday_entries_2015_10", "weekday_entries_2024", 2022, 2022),
    ("bengaluru", "weekday_entries_before", "weekday_entries", 2025, 2025),
    ("sao_paulo", "weekday_entries_2018_10", "weekday_entries_2019_10", 2018.9, 2019.8),
    ("sao_paulo", "weekday_entries_2019_10", "weekday_entries_2024_10", 2019.9, 2022.5),
]
_CLOSURES = [
    ("2005-05", "2006-05"),
    ("2005-09", "2007-09"),
    ("2005-10", "2008-10"),
    ("2019-10", "2022-10"),
]


@dataclass(frozen=True)
class Opening:
    """`existing` has `riders`, the count before. `truth` is the count after, less the trend."""

    city: str
    year: int
    existing: pd.DataFrame
    planned: pd.DataFrame
    fields: list[str]
    zones: Path | None
    days: int = 1
    """That a count spans."""

    def neighbours(self, metres: float) -> Bools:
        """The existing stations within a distance of a changed one, and the nearest to each."""
        closed = self.existing.closed.to_numpy()
        changed = pd.concat([self.planned, self.existing[closed]])
        near = (_metres(self.existing, changed) <= metres) & ~closed
        near[
            np.flatnonzero(~closed)[KDTree(_xyz(self.existing[~closed])).query(_xyz(changed))[1]]
        ] = True
        return np.asarray(near)


def openings(folder: Path) -> Iterator[Opening]:
    listed = pd.read_csv(folder / "openings.csv", encoding="utf-8").itertuples(index=False)
    for city, before, after, first, last in [*listed, *_MORE]:
        table = pd.read_csv(folder / city / "stations.csv", encoding="utf-8")
        opened = _opened(table)
        is_new = opened.between(first, last) & (table[after] > 0)
        existing = table[~(opened >= first) & (table[before] > 0)].copy()
        existing["riders"], existing["closed"] = existing[before], False
        planned = table[is_new].copy()
        far = _metres(existing, planned) > TREND_BEYOND
        trend = (existing[after] / existing[before])[far].median()
        existing["truth"], planned["truth"] = existing[after] / trend, planned[after] / trend
        zones = folder / city / "zones.gpkg"
        days = 365 if before.startswith("annual") else 1
        fields = _fields(folder, city)
        yield Opening(
            city, int(first), existing, planned, fields, zones if zones.exists() else None, days
        )


def closures(folder: Path) -> Iterator[Opening]:
    """Chicago's stations that shut for rebuilding, with the same month a year or two before."""
    table = pd.read_csv(folder / "chicago/stations.csv", encoding="utf-8")
    months = pd.read_csv(folder / "chicago/by_month.csv", encoding="utf-8")
    weekday = months.pivot_table(index="id", columns="month", values="weekday").reindex(table.id)
    for before, after in _CLOSURES:
        existing = table.assign(riders=weekday[before].to_numpy(), truth=weekday[after].to_numpy())
        existing = existing[existing.riders > 0].copy()
        existing["closed"] = ~(existing.truth > 0.05 * existing.riders)
        far = _metres(existing, existing[existing.closed]) > TREND_BEYOND
        existing["truth"] /= (existing.truth / existing.riders)[far].median()
        yield Opening(
            "chicago", int(after[:4]), existing, table[:0], _fields(folder, "chicago"), None
        )


def _fields(folder: Path, city: str) -> list[str]:
    studies = pd.read_csv(folder / "studies.csv", index_col="city", encoding="utf-8")
    return [f for f in studies.variables[city].split(";") if not f.startswith(_OF_LATEST_NETWORK)]


def _opened(table: pd.DataFrame) -> pd.Series:
    if "first_month_counted" in table:
        month = pd.to_datetime(table.first_month_counted)
        return month.dt.year + (month.dt.month - 0.5) / 12
    return 2025 * table.opened_2025_08_11 if "opened_2025_08_11" in table else table.opened_year


def _metres(stations: pd.DataFrame, others: pd.DataFrame) -> Floats:
    return np.asarray(KDTree(_xyz(others)).query(_xyz(stations))[0])


def _xyz(table: pd.DataFrame) -> Floats:
    return geocentric(table[["lon", "lat"]].to_numpy(dtype=float))
