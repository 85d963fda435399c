"""A default study with its report from a cold qgis_process, beside QGIS's own start.

python3 tools/dev.py run python -m stationlens.benchmarks.cold_study [STATIONS] [RUNS]

QGIS's start is a run of its own algorithm that only logs a message. The city is synthetic. Each
figure is the median of the runs, which take turns, after one that compiles the code.
"""

from __future__ import annotations

import json
import resource
import subprocess
import sys
import tempfile
import time
from statistics import median
from typing import Any

from .contest import keep_bytecode


def timed(algorithm: str, inputs: dict[str, Any]) -> tuple[float, float]:
    """CPU and elapsed seconds."""
    before, started = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()
    given = json.dumps({"inputs": inputs}).encode()
    command = ["qgis_process", "run", algorithm, "-"]
    subprocess.run(command, input=given, capture_output=True, check=True)
    used = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    return used - before, time.perf_counter() - started


def calls(folder: str, run: int) -> dict[str, dict[str, Any]]:
    def layer(name: str) -> str:
        return f"{folder}/city.gpkg|layername={name}"

    def outputs(name: str) -> dict[str, str]:
        return {"OUTPUT": f"{folder}/{name}{run}.gpkg", "REPORT": f"{folder}/{name}{run}.html"}

    variables = ["pop_density", "job_density", "bus_density", "parking_density", "cbd_km"]
    return {
        "native:raisemessage": {"MESSAGE": "started"},
        "stationlens:comparemodels": {
            "INPUT": layer("units"), "DEPENDENT": "ridership", "EXPLANATORY": variables,
            **outputs("compared"),
        },
        "stationlens:study": {
            "INPUT": layer("stations"), "DEPENDENT": "ridership", "POPULATION": layer("census"),
            "POPULATION_FIELD": "population", "JOBS": layer("census"), "JOBS_FIELD": "jobs",
            "BUS_STOPS": layer("bus_stops"), "PARKING": layer("parking"), "CBD": layer("cbd"),
            **outputs("study"),
        },
    }  # fmt: skip


def main(stations: int = 300, runs: int = 5) -> None:
    times: dict[str, list[tuple[float, float]]] = {}
    keep_bytecode()
    with tempfile.TemporaryDirectory() as folder:
        timed("stationlens:examplecity", {"STATIONS": stations, "OUTPUT": folder})
        for run in range(runs + 1):
            for algorithm, inputs in calls(folder, run).items():
                times.setdefault(algorithm, []).append(timed(algorithm, inputs))
    medians = {name: [*map(median, zip(*each[1:], strict=True))] for name, each in times.items()}
    start = medians["native:raisemessage"]
    print(
        "| algorithm | CPU s | over the start | elapsed s | over the start |\n|---|--:|--:|--:|--:|"
    )
    for name, (cpu, elapsed) in medians.items():
        cells = f"{cpu:.2f} | {cpu / start[0]:.1f}x | {elapsed:.2f} | {elapsed / start[1]:.1f}x"
        print(f"| `{name}` | {cells} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
