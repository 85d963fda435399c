"""Processing jobs timed side by side, each in a fresh QGIS so that peak memory is its own."""

from __future__ import annotations

import atexit
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from .headless import start_qgis

Job = Callable[[Path], Mapping[str, Iterable[float]]]
"""Takes the folder of inputs, and returns the numbers to compare. A generator's are not timed."""


def step(algorithm: str, output: str = "OUTPUT", **parameters: Any) -> Any:
    import processing

    return processing.run(algorithm, {output: "TEMPORARY_OUTPUT", **parameters})[output]


def column(layer: Any, field: str, order: str) -> list[float]:
    return [row[field] or 0 for row in sorted(layer.getFeatures(), key=lambda row: row[order])]


def peak_megabytes() -> float:
    """This process's own; the high-water mark in `resource` starts from that of its parent."""
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def serve(jobs: Mapping[str, Job]) -> bool:
    """Run the job that `timed` asked for, if this process is one that it started."""
    if sys.argv[1:2] != ["--job"]:
        return False
    start_qgis()
    name, folder = sys.argv[2], Path(sys.argv[3])
    started, used = time.perf_counter(), time.process_time()
    numbers = jobs[name](folder)
    seconds, cpu = time.perf_counter() - started, time.process_time() - used
    result = {"seconds": seconds, "cpu": cpu, "megabytes": peak_megabytes()}
    compared = {key: list(values) for key, values in numbers.items()}
    if "--twice" in sys.argv:
        used = time.process_time()
        jobs[name](folder)
        result["again"] = time.process_time() - used
    (folder / f"{name}.json").write_text(json.dumps(result | compared))
    return True


@cache
def keep_bytecode() -> None:
    """Have later processes keep what they compile, as an installed plugin does."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    folder = os.environ["PYTHONPYCACHEPREFIX"] = tempfile.mkdtemp(prefix="stationlens-compiled-")
    atexit.register(shutil.rmtree, folder)


def best(module: str, names: Sequence[str], folder: Path, rounds: int = 3) -> list[dict[str, Any]]:
    """Each job's least figures, over rounds in which they take turns. The first also compiles."""
    runs = [[timed(module, name, folder, twice=True) for name in names] for _ in range(rounds)]
    return [
        own[-1] | {key: min(run[key] for run in own) for key in ("seconds", "cpu", "again")}
        for own in zip(*runs, strict=True)
    ]


def ratios(peer: Mapping[str, Any], ours: Mapping[str, Any]) -> str:
    first, later = (peer[key] / ours[key] for key in ("cpu", "again"))
    return (
        f"{first:.1f}x in the first run ({ours['cpu']:.2f} s), "
        f"{later:.1f}x in later ones ({ours['again']:.2f} s)"
    )


def timed(
    module: str, name: str, folder: Path, *, twice: bool = False, checkout: str = ""
) -> dict[str, Any]:
    """With `twice`, ``again`` is the CPU time of a second run. `checkout` is of another version."""
    keep_bytecode()
    command = [sys.executable, "-m", f"stationlens.benchmarks.{module}", "--job", name, str(folder)]
    if checkout:
        command[:1] = [sys.executable, "-E", f"{checkout}/tools/dev.py", "run", "python"]
    subprocess.run(command + ["--twice"] * twice, check=True, stdout=subprocess.DEVNULL)
    result: dict[str, Any] = json.loads((folder / f"{name}.json").read_text())
    line = "  {name:<14}{seconds:8.2f} s elapsed{cpu:8.2f} s CPU{megabytes:7.0f} MB"
    print(line.format(name=Path(checkout).name or name, **result), flush=True)
    return result
