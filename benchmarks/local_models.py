"""GWR and MGWR beside fastgwr, pygwmodel, pygwrx and mgwr.

speed [CASE ...]    CPU seconds, for the fit on one thread and for the whole QGIS algorithm
growth [CASE ...]   seconds, peak memory and the longest wait for a cancel, on all cores
threads [CASE ...]  wall seconds on one thread and on two
search [CITIES]     the AICc that the search ends at, less mgwr's

A case is MODEL:TABLE, then any of :gaussian, :exponential, :fixed and :cv. A table is a number of
synthetic rows, ROWSxVARIABLES, or a CSV file of east, north, outcome and variables.
"""

from __future__ import annotations

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import count
from pathlib import Path
from typing import Any, get_args

import numpy as np

from ..core.progress import SILENT, Progress
from ..core.regression.design import Design
from ..core.regression.engine.threads import one_blas_thread
from ..core.regression.gwr import fit_gwr
from ..core.regression.mgwr import fit_mgwr
from ..core.regression.results import LocalFit
from ..core.regression.settings import Criterion, Kernel, LocalSettings
from . import local_peers
from .local_tables import design_of, synthetic_design
from .peers import peer_folder

SEED = 2027
"""The engine was tuned on other seeds."""
PATIENCE = {"gwr": 12, "mgwr": 26}
CASES = {
    "speed": [
        "gwr:300", "gwr:1000", "gwr:3000", "gwr:10000", "mgwr:300", "mgwr:300x11", "mgwr:1000",
        "mgwr:3000", "gwr:1000:gaussian", "gwr:1000:exponential", "gwr:300:fixed",
        "gwr:1000:fixed", "gwr:3000:fixed",
        "gwr:1000:gaussian:fixed", "gwr:1000:cv", "mgwr:300:gaussian", "mgwr:300:exponential",
        "mgwr:300:gaussian:fixed", "mgwr:300:cv",
    ],
    "growth": ["gwr:10000", "gwr:30000", "gwr:100000", "mgwr:3000", "mgwr:10000", "mgwr:20000"],
    "threads": ["gwr:30000", "mgwr:10000"],
}  # fmt: skip


@dataclass(frozen=True)
class Case:
    name: str
    model: str
    design: Design
    settings: LocalSettings

    @classmethod
    def parse(cls, text: str) -> Case:
        model, table, *options = text.split(":")
        if Path(table).is_file():
            design = design_of(np.loadtxt(table, delimiter=",", skiprows=1))
        else:
            design = synthetic_design(*map(int, table.split("x")), seed=SEED)
        kernel: Kernel = next((each for each in get_args(Kernel) if each in options), "bisquare")
        criterion: Criterion = "cv" if "cv" in options else "aicc"
        settings = LocalSettings(
            kernel=kernel, adaptive="fixed" not in options, criterion=criterion
        )
        return cls(":".join([model, Path(table).stem, *options]), model, design, settings)

    def fit(self, threads: int | None = 1, progress: Progress = SILENT) -> LocalFit:
        fit = fit_mgwr if self.model == "mgwr" else fit_gwr
        # The engine keeps a table's distances while its array lives.
        fresh = replace(self.design, coordinates=self.design.coordinates.copy())
        return fit(fresh, replace(self.settings, threads=threads), progress=progress)

    def write(self, folder: str) -> Path:
        design, path = self.design, Path(folder, "table.csv")
        table = np.column_stack([design.coordinates, design.y, design.x[:, 1:]])
        header = ",".join(["east", "north", "y", *design.variables])
        np.savetxt(path, table, delimiter=",", header=header, comments="")
        return path


def quickest(run: Callable[[], Any], clock: Callable[[], float] = time.process_time) -> float:
    """The best of up to five runs, by the rule that the peers are timed with."""
    times: list[float] = []
    while len(times) < local_peers.MOST_RUNS and sum(times) < local_peers.ENOUGH_SECONDS:
        started = clock()
        run()
        times.append(clock() - started)
    return min(times)


@cache
def _peers_python() -> Path:
    return peer_folder("gwr-peers") / "bin" / "python"


def run_peer(peer: str, case: Case, table: Path, cap: float) -> dict[str, Any]:
    """Its ``seconds`` and ``aicc``; ``capped`` if it was stopped; nothing if it has no result."""
    settings = case.settings
    kind = "adaptive" if settings.adaptive else "fixed"
    job = [peer, case.model, settings.kernel, kind, settings.criterion, table, cap]
    variables = {
        **os.environ,
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
        "PYTHONPATH": "",
    }
    command = list(map(str, [_peers_python(), local_peers.__file__, *job]))
    done = subprocess.run(command, env=variables, capture_output=True, text=True, check=False)
    if done.returncode == -local_peers.OUT_OF_TIME:
        return {"seconds": cap, "capped": True}
    if done.returncode:
        print(f"{peer} failed on {case.name}: {done.stderr[-200:]}", file=sys.stderr)
        return {}
    return dict(json.loads(done.stdout.splitlines()[-1]))


def algorithm(case: Case, table: Path) -> Callable[[], Any]:
    """A run of the Processing algorithm from one GeoPackage to a new, styled one."""
    from .headless import start_qgis

    start_qgis()
    import processing
    from qgis.core import QgsProcessingFeedback

    points = {"INPUT": str(table), "XFIELD": "east", "YFIELD": "north", "TARGET_CRS": "EPSG:32650"}
    table.with_suffix(".csvt").write_text(",".join(["Real"] * (len(case.design.terms) + 2)))
    layer = str(table.with_suffix(".gpkg"))
    run = partial(processing.run, feedback=QgsProcessingFeedback(logFeedback=False))
    run("native:createpointslayerfromtable", {**points, "OUTPUT": layer})
    parameters = {
        "INPUT": layer,
        "DEPENDENT": "y",
        "EXPLANATORY": list(case.design.variables),
        "KERNEL": get_args(Kernel).index(case.settings.kernel),
        "BANDWIDTH_TYPE": int(not case.settings.adaptive),
        "CRITERION": get_args(Criterion).index(case.settings.criterion),
    }
    outputs = (str(table.with_name(f"result{number}.gpkg")) for number in count())
    return lambda: run(f"stationlens:{case.model}", {**parameters, "OUTPUT": next(outputs)})


def copying(layer: str) -> float:
    """CPU seconds in which QGIS itself copies a result, without its styles: a floor for ours."""
    import processing
    from qgis.core import QgsProcessingFeedback

    copy = partial(processing.run, "native:savefeatures", feedback=QgsProcessingFeedback(False))
    outputs = (str(Path(layer).with_name(f"copy{number}.gpkg")) for number in count())
    return quickest(lambda: copy({"INPUT": layer, "OUTPUT": next(outputs)}))


def speed(cases: list[str], peers: list[str], least_cap: float) -> None:
    """A peer is stopped once it is slower than another, or `PATIENCE` times the algorithm."""
    _heading(
        "case", "fit", "algorithm", "QGIS's copy", "fastest peer", "ratio", "algorithm's ratio",
        "AICc − peer's",
    )  # fmt: skip
    for case in map(Case.parse, cases):
        with tempfile.TemporaryDirectory() as folder, one_blas_thread():
            table, aicc = case.write(folder), case.fit().aicc
            ours, run = quickest(case.fit), algorithm(case, table)
            copy = copying(run()["OUTPUT"])  # imports are not timed, for the peers either
            whole = quickest(run)
            best: dict[str, Any] = {
                "seconds": max(least_cap, PATIENCE[case.model] * whole),
                "capped": True,
            }
            for peer in peers:
                found = run_peer(peer, case, table, best["seconds"])
                if found.get("seconds", np.inf) < best["seconds"]:
                    best = {**found, "peer": peer}
        over, theirs = ">" if "capped" in best else "", best["seconds"]
        _row(
            case.name,
            f"{ours:.3g}",
            f"{whole:.3g}",
            f"{copy:.3g}",
            f"{over}{theirs:.3g} {best.get('peer', '(all)')}",
            f"{over}{theirs / ours:.1f}",
            f"{over}{theirs / whole:.1f}",
            f"{aicc - best['aicc']:+.2f}" if "aicc" in best else "",
        )


def growth(cases: list[str]) -> None:
    """Each case has a process of its own, so that the peak memory is its own."""
    _heading(
        "case", "CPU seconds", "wall seconds", "peak GB", "longest wait to cancel", "bandwidths"
    )
    for case in cases:
        subprocess.run([sys.executable, "-m", __spec__.name, "one", case], check=True)


def one(case: Case) -> None:
    asked, started = [time.perf_counter()], time.process_time()

    def is_cancelled() -> bool:
        asked.append(time.perf_counter())
        return False

    fit = case.fit(None, Progress(is_cancelled=is_cancelled))
    _row(
        case.name,
        f"{time.process_time() - started:.1f}",
        f"{time.perf_counter() - asked[0]:.1f}",
        f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9:.2f}",
        f"{np.diff(np.sort(asked)).max():.2f}",
        ", ".join(dict.fromkeys(f"{bandwidth.value:.0f}" for bandwidth in fit.bandwidths)),
    )


def threads(cases: list[str]) -> None:
    _heading("case", "one thread", "two threads", "ratio", "same results")
    for case in map(Case.parse, cases):
        seconds, results = [], []
        for number in (1, 2):
            started = time.perf_counter()
            results.append(case.fit(number).t)
            seconds.append(time.perf_counter() - started)
        ratio = f"{seconds[0] / seconds[1]:.2f}"
        _row(
            case.name,
            *(f"{each:.1f}" for each in seconds),
            ratio,
            str(np.all(results[0] == results[1])),
        )


def search(cities: int) -> None:
    _heading("model", "cities", "lowest", "median", "highest")
    for model in ("gwr", "mgwr"):
        gaps = []
        for city in range(cities):
            design = synthetic_design(80 + 30 * (city % 5), 2 + city % 3, seed=SEED + city)
            case = Case(model, model, design, LocalSettings())
            with tempfile.TemporaryDirectory() as folder:
                gaps.append(
                    case.fit().aicc - run_peer("mgwr", case, case.write(folder), 600)["aicc"]
                )
        _row(model, str(cities), *(f"{gap:+.2f}" for gap in np.quantile(gaps, [0, 0.5, 1])))


def _heading(*names: str) -> None:
    _row(*names)
    _row(*["---"] * len(names))


def _row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("job", nargs="?", default="speed", choices=[*CASES, "search", "one"])
    parser.add_argument("cases", nargs="*")
    parser.add_argument("--peers", default=",".join(local_peers.PEERS))
    parser.add_argument("--cap", type=float, default=10, help="seconds that any peer may take")
    arguments = parser.parse_args()
    cases = arguments.cases or CASES.get(arguments.job, ["20"])
    jobs: dict[str, Callable[[], None]] = {
        "speed": lambda: speed(cases, arguments.peers.split(","), arguments.cap),
        "growth": lambda: growth(cases),
        "threads": lambda: threads(cases),
        "search": lambda: search(int(cases[0])),
        "one": lambda: one(Case.parse(cases[0])),
    }
    jobs[arguments.job]()


if __name__ == "__main__":
    main()
