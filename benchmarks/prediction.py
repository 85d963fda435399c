"""How often 95% prediction intervals cover unseen synthetic stations, and what validation costs.

python3 tools/dev.py run python -m stationlens.benchmarks.prediction [FIRST_SEED CITIES | TABLE]

A TABLE is a CSV file of x and y in metres, the outcome, and the variables.
"""

from __future__ import annotations

import sys
import time
from collections.abc import Callable

import numpy as np

from ..core.arrays import Bools, Floats
from ..core.prediction.predictor import Predictor
from ..core.prediction.validation import validate
from ..core.progress import SILENT
from ..core.regression.design import Design
from ..core.regression.models import MODELS
from ..core.regression.settings import DEFAULT_SETTINGS
from ..core.selection.screening import screen
from ..core.study.outcome import fit_models
from .local_tables import design_of, synthetic_design, synthetic_table

COMPARED = ("ols", "gwr", "mgwr")
UNSEEN = 200


def _predicted(model: str, seen: Floats, unseen: Floats) -> tuple[Floats, Bools]:
    """For the unseen rows (x, y, outcome, variables…): the prediction, and whether it covers."""
    design = design_of(seen)
    values = dict(zip(design.variables, unseen[:, 3:].T, strict=True))
    found = Predictor(MODELS[model].fit(design, DEFAULT_SETTINGS, SILENT)).at(values, unseen[:, :2])
    return found.predicted, (found.lower <= unseen[:, 2]) & (unseen[:, 2] <= found.upper)


def coverage(model: str, stations: int, seed: int) -> float:
    table: Floats = synthetic_table(stations + UNSEEN, seed=seed)
    return float(_predicted(model, table[:stations], table[stations:])[1].mean())


def coverage_by_level(model: str, table: Floats, seed: int) -> Floats:
    """In ten random folds: the quiet, middle and busy thirds."""
    folds = np.random.default_rng(seed).permutation(len(table)) % 10
    found = [_predicted(model, table[folds != fold], table[folds == fold]) for fold in range(10)]
    predicted, covered = np.hstack(found)
    return np.array([third.mean() for third in np.array_split(covered[predicted.argsort()], 3)])


def _cpu_seconds(job: Callable[[Design], None], design: Design) -> float:
    started = time.process_time()
    job(design)
    return time.process_time() - started


def _validate(design: Design) -> None:
    fits = fit_models(design, models=COMPARED).fits
    validate(design, fits, "random", select=lambda fold: screen(fold).modelled)


def _one_mgwr_fit(design: Design) -> None:
    from mgwr.gwr import MGWR
    from mgwr.sel_bw import Sel_BW

    data = (design.coordinates, design.y[:, None], design.x[:, 1:])
    selector = Sel_BW(*data, multi=True, n_jobs=1)
    selector.search()
    MGWR(*data, selector, n_jobs=1).fit()


def main(first_seed: int = 1000, cities: int = 30) -> None:
    from threadpoolctl import threadpool_limits

    threadpool_limits(1)
    print("| stations |", " | ".join(COMPARED), "|")
    for stations in (100, 300, 1000):
        seeds = range(first_seed, first_seed + (cities if stations < 1000 else cities // 3))
        found = np.array(
            [[coverage(model, stations, seed) for seed in seeds] for model in COMPARED]
        )
        cells = [f"{row.mean():.1%} ± {row.std(ddof=1) / len(row) ** 0.5:.1%}" for row in found]
        print(f"| {stations} |", " | ".join(cells), "|", flush=True)
    print("\n| city | three fits and their ten folds, s | one MGWR fit by mgwr, s | ratio |")
    for seed in range(first_seed, first_seed + 3):
        design = synthetic_design(300, seed=seed)
        ours, theirs = _cpu_seconds(_validate, design), _cpu_seconds(_one_mgwr_fit, design)
        print(f"| {seed} | {ours:.2f} | {theirs:.2f} | {theirs / ours:.1f} |", flush=True)


def on_a_table(path: str) -> None:
    table = np.loadtxt(path, delimiter=",", skiprows=1)
    for model in COMPARED:
        thirds = np.mean([coverage_by_level(model, table, seed) for seed in range(5)], axis=0)
        print(f"| {model} |", " | ".join(f"{share:.0%}" for share in thirds), "|")


if __name__ == "__main__":
    on_a_table(sys.argv[1]) if len(sys.argv) == 2 else main(*map(int, sys.argv[1:]))
