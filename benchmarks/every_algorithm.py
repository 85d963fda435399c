"""Every algorithm through every interface on the example city, with its report and files.

python3 tools/dev.py run python -m stationlens.benchmarks.every_algorithm STATIONS [ALGORITHM...]

Each cell has elapsed seconds and, in brackets, peak megabytes. qgis_process is a new process, so it
pays for starting QGIS and for the imports. The other three share a process in which that algorithm,
and no other, has run once before. The yearly table has a city for every 150 stations.
"""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsApplication,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelOutput,
)

from . import calls
from .contest import peak_megabytes
from .headless import start_qgis
from .raw_files import cities_as_csv

# A child's peak memory starts from its parent's, so a small process does the measuring.
MEASURE = """
import os, subprocess, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)
print("\\n", time.perf_counter() - started, usage.ru_maxrss / 1024, end="")
sys.exit(bool(status))
"""


def command(name: str, parameters: Mapping[str, Any]) -> tuple[dict[str, str], float, float]:
    """Results, seconds and peak megabytes."""
    line = [sys.executable, "-c", MEASURE, "qgis_process", "run", f"stationlens:{name}", "-"]
    given = json.dumps({"inputs": parameters})
    printed = subprocess.run(
        line, input=given, stdout=subprocess.PIPE, text=True, check=True
    ).stdout
    results, _, usage = printed.rpartition("\n")
    seconds, megabytes = map(float, usage.split())
    return json.loads(results)["results"], seconds, megabytes


def as_model(name: str, inputs: Mapping[str, Any], outputs: Mapping[str, str]) -> Any:
    step = QgsProcessingModelChildAlgorithm(f"stationlens:{name}")
    step.setChildId(name)
    for key, value in inputs.items():
        step.addParameterSources(
            key, [QgsProcessingModelChildParameterSource.fromStaticValue(value)]
        )
    kept: dict[str | None, QgsProcessingModelOutput] = {}
    for key in outputs:
        kept[key] = QgsProcessingModelOutput(key, key)
        kept[key].setChildId(name)
        kept[key].setChildOutputName(key)
    step.setModelOutputs(kept)
    model = QgsProcessingModelAlgorithm(name)
    model.addChildAlgorithm(step)
    model.updateDestinationParameters()
    return model


def cell(seconds: float, megabytes: float) -> str:
    return f"{seconds:.{1 if seconds > 1 else 2}f} ({megabytes:,.0f})"


def in_process(name: str, inputs: Mapping[str, Any], folder: Path) -> list[str]:
    """From Python, as a dialog's task, and as the one step of a model."""
    start_qgis()
    import processing

    def from_python(outputs: dict[str, str]) -> None:
        processing.run(f"stationlens:{name}", {**inputs, **outputs})

    def from_dialog(outputs: dict[str, str]) -> None:
        calls.in_background(calls.algorithm(name), {**inputs, **outputs})

    def from_model(outputs: dict[str, str]) -> None:
        lower = {key.lower(): path for key, path in outputs.items()}
        processing.run(as_model(name, inputs, outputs), lower)

    ways: list[Callable[[dict[str, str]], None]] = [
        from_python,
        from_python,
        from_dialog,
        from_model,
    ]
    cells = []
    for number, way in enumerate(ways):
        outputs = calls.outputs(name, folder / str(number))
        Path("/proc/self/clear_refs").write_text("5")  # Linux then measures the peak afresh.
        started = time.perf_counter()
        way(outputs)
        cells.append(cell(time.perf_counter() - started, peak_megabytes()))
    return cells[1:]


def main(stations: int, names: list[str]) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        city, _, _ = command("examplecity", {"STATIONS": stations, "OUTPUT": f"{folder}/city"})
        city["YEARLY"] = cities_as_csv(max(stations // 150, 1), folder / "yearly.csv")
        start_qgis()
        inputs = calls.inputs(city, f"{folder}/fitted.gpkg")
        inputs["examplecity"]["STATIONS"] = stations
        del inputs["comparemodels"]["FOLDS"], inputs["study"]["FOLDS"]
        del inputs["catchmentsensitivity"]["RADII"]
        command("gwr", {**inputs["gwr"], "OUTPUT": f"{folder}/fitted.gpkg"})
        print("| algorithm | Python | dialog | model | `qgis_process` |\n|---|--:|--:|--:|--:|")
        for name in names or inputs:
            with tempfile.TemporaryDirectory() as scratch:
                _, *used = command(name, inputs[name] | calls.outputs(name, Path(scratch)))
                line = [
                    sys.executable,
                    "-m",
                    __spec__.name,
                    name,
                    json.dumps(inputs[name]),
                    scratch,
                ]
                done = subprocess.run(line, capture_output=True, text=True, check=False)
            if done.returncode:
                sys.exit(f"{name} ended with {done.returncode}: {done.stderr}")
            print(f"| `{name}` | {done.stdout.splitlines()[-1]} | {cell(*used)} |", flush=True)


if __name__ == "__main__":
    first, *rest = sys.argv[1:]
    if first.isdigit():
        main(int(first), rest)
    else:
        print(" | ".join(in_process(first, json.loads(rest[0]), Path(rest[1]))))
        QgsApplication.exitQgis()  # or QGIS's cached transforms outlive PROJ, and crash
