"""Mean riders a day from a synthetic table by station, hour and fare, beside tuned pandas scripts.

The argument is the number of rows in millions, 2 by default; the file takes 50 MB a million.
pandas reads categories, with its own parser or pyarrow's, drops repeated rows, and groups once.
It looks for no closures or totals.
"""

from __future__ import annotations

import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from .contest import Job, best, column, ratios, serve, step

NAMES = [f"{n // 4 + 1} {('St', 'Av', 'Road', 'Square')[n % 4]}" for n in range(420)]
FARES = ["Full fare", "Seniors", "Students", "7-day pass", "30-day pass"]
FIELDS = ("riders_weekday", "riders_weekend", "riders_weekday_am", "riders_weekday_pm")


def write_table(folder: Path, millions: float) -> None:
    (folder / "stations.csv").write_text(
        "n,name,wkt\n"
        + "".join(f"{n},{name},POINT({n / 400 - 74} 40.7)\n" for n, name in enumerate(NAMES)),
        encoding="utf-8",
    )
    random = np.random.default_rng(1)
    hour, station, fare = np.indices((24, len(NAMES), len(FARES))).reshape(3, -1)
    mean = random.lognormal(3, 0.8, len(NAMES))[station] * (1.2 + np.sin(hour / 4 - 1.5))
    names, fares = pa.array(NAMES).take(station), pa.array(FARES).take(fare)
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
    with (folder / "table.csv").open("wb") as file:
        file.write(b"time,station,fare,riders\n")
        for day in pd.date_range("2023-01-02", periods=round(millions * 1e6 / len(hour))):
            times = pa.array([f"{day:%Y-%m-%d} {h:02}:00:00" for h in range(24)]).take(hour)
            riders = random.poisson(mean * (0.6 if day.weekday() > 4 else 1))
            pyarrow.csv.write_csv(pa.table([times, names, fares, riders], [*"abcd"]), file, options)


def stationlens(folder: Path) -> dict[str, list[float]]:
    stations = f"{(folder / 'stations.csv').as_uri()}?wktField=wkt&crs=EPSG:4326"
    layer = step(
        "stationlens:ridership",
        INPUT=f"delimitedtext://{stations}",
        NAME_FIELD="name",
        TABLE=str(folder / "table.csv"),
        STATION="station",
        COUNTS="riders",
        DATE="time",
    )
    return {field: column(layer, field, "n") for field in FIELDS}


def tuned_pandas(engine: Literal["c", "pyarrow"], folder: Path) -> dict[str, list[float]]:
    keys = ["time", "station", "fare"]
    types = dict.fromkeys(keys, "category") | {"riders": "int32"}
    table = pd.read_csv(folder / "table.csv", dtype=types, engine=engine).drop_duplicates(keys)
    hours = table.groupby(["time", "station"], observed=True).riders.sum().unstack()[NAMES]
    times = pd.DatetimeIndex(pd.to_datetime(hours.index.astype(str)))
    is_weekday = times.weekday < 5
    peaks = [is_weekday & (times.hour >= start) & (times.hour < start + 3) for start in (7, 16)]
    return {
        field: (hours[rows].sum() / times[rows].normalize().nunique()).tolist()
        for field, rows in zip(FIELDS, (is_weekday, ~is_weekday, *peaks), strict=True)
    }


JOBS: dict[str, Job] = {
    "ours": stationlens,
    "pandas-c": partial(tuned_pandas, "c"),
    "pandas-pyarrow": partial(tuned_pandas, "pyarrow"),
}


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        write_table(Path(name), float(sys.argv[1]) if len(sys.argv) > 1 else 2)
        ours, *peers = best("ridership", [*JOBS], Path(name), rounds=2)
        for job, peer in zip(list(JOBS)[1:], peers, strict=True):
            gap = max(np.abs(np.divide(ours[field], peer[field]) - 1).max() for field in FIELDS)
            print(f"{job}: {ratios(peer, ours)}; means differ by {gap:.0e}")


if __name__ == "__main__" and not serve(JOBS):
    main()
