"""Smaller cities, drawn from the real ones: the choice of model, and a confounder's chances."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...core.prediction.predictor import Predictor
from ...core.regression.design import Design
from ...core.study.analysis import analyse
from ...core.study.findings.evidence import findings
from ...core.study.settings import StudySettings
from ..error_rates import percent, write_row
from . import simulation
from .cities import City, Result

STATIONS = (12, 25, 60, 100, 200)
STUDIES, DRAWS = 10, 400
STRONG = 0.7
"""A confounder's standard deviation, in the outcome's logarithm."""


def measure(cities: Sequence[City], size: int, seed: int) -> list[Result]:
    designs, random = [city.design() for city in cities], np.random.default_rng(seed)
    write_row(["stations", "studies", "lowest error's RMSE over ours", "it covers", "ours"])
    covered = []
    for n in STATIONS:
        large = [design for design in designs if n <= 0.8 * design.n]
        found = np.array([_unseen(design, n, random) for design in large * STUDIES * size])
        ratio, (theirs, ours) = np.exp(np.log(found[:, 0]).mean()), found[:, 1:].mean(axis=0)
        write_row([n, len(found), f"{ratio:.3f}", f"{theirs:.1%}", f"{ours:.1%}"])
        covered.append(ours)
    return [
        ("Small cities' intervals cover", "93–97%", f"{min(covered):.1%} to {max(covered):.1%}"),
        *(_confounded(designs, n, DRAWS * size, random) for n in (40, 60, 100)),
    ]


def _unseen(whole: Design, n: int, random: np.random.Generator) -> tuple[float, float, float]:
    """At the other stations: the folds' winner's error over the best model's, and each's cover."""
    seen = random.permutation(whole.n) < n
    study = analyse(whole.on_rows(seen), StudySettings())
    check = study.validation
    winner = study.fit(min(check.errors, key=check.rmse)) if check else None
    table, real = {name: v[~seen] for name, v in whole.values.items()}, whole.observed[~seen]
    errors, covers = [], []
    for fit in (winner or study.best_fit, study.best_fit):
        found = Predictor(fit).at(table, whole.coordinates[~seen])
        errors.append(np.nanmean(np.log(found.predicted.clip(real.min() / 10) / real) ** 2))
        covers.append(np.mean((found.lower <= real) & (real <= found.upper)))
    return (errors[0] / errors[1]) ** 0.5, covers[0], covers[1]


def _confounded(
    designs: Sequence[Design], n: int, draws: int, random: np.random.Generator
) -> Result:
    large = [design for design in designs if design.n >= n]
    passed: list[bool] = []
    while len(passed) < draws:
        whole = large[random.integers(len(large))]
        real = whole.on_rows(random.permutation(whole.n) < n)
        if simulation.has_enough(real):
            design, _ = simulation.draw(real, random, heavy=len(passed) % 2 > 0, confounder=STRONG)
            strengths = {finding.variable: finding.strength for finding in findings(design)}
            passed.append(strengths["confounded"] == "between neighbours")
    name = f"A strong confounder is found between neighbours, at {n} stations"
    return name, "at most 6%", f"{percent(passed)}%"
