"""Errors at left-out stations in ten random folds, beside three stock scikit-learn models.

The peers get the same logged variables, and the coordinates. Errors are those of logarithms.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from importlib import import_module

import numpy as np

from ...core.arrays import Floats
from ...core.prediction.predictor import Predictor
from ...core.prediction.validation import assign_folds
from ...core.regression.design import Design
from ...core.regression.results import Fit
from ...core.regression.svc.model import fit_svc
from ...core.study.analysis import analyse
from ...core.study.settings import StudySettings
from ..error_rates import write_row
from .cities import City, Result

FOLDS = 10


def measure(cities: Sequence[City], size: int, seed: int) -> list[Result]:
    return _compare("SVC", fit_svc, cities, range(seed, seed + size))


def measure_best(cities: Sequence[City], size: int, seed: int) -> list[Result]:
    """A whole default study in each fold, which chooses its model by folds of its own."""

    def best(fold: Design) -> Fit:
        return analyse(fold, StudySettings()).best_fit

    return _compare("The study's best model", best, cities, range(seed, seed + size))


def _compare(
    name: str, fit: Callable[[Design], Fit], cities: Sequence[City], seeds: range
) -> list[Result]:
    write_row(["city", "stations", name, "linear", "forest", "boosted", "ratio", "covered"])
    ratios, covered, lowest = [], [], np.inf
    for city in cities:
        design = city.design()
        found = np.hstack([_left_out(design, fit, seed) for seed in seeds])
        observed = np.tile(design.observed, len(seeds))
        errors = np.sqrt(np.mean(np.log(found[2:] / observed) ** 2, axis=1))
        ratios.append(errors[0] / errors[1:].min())
        covered.append(np.mean((found[0] <= observed) & (observed <= found[1])))
        lowest = min(lowest, found[0].min())
        write_row([city.name, design.n, *(f"{v:.3f}" for v in (*errors, ratios[-1], covered[-1]))])
    return [
        (
            f"{name}: error over the best peer's",
            "mean 0.97, at most 1.1",
            f"mean {np.mean(ratios):.3f}, at most {max(ratios):.3f}",
        ),
        (
            f"{name}: 95% prediction intervals",
            "cover 93–97%, never below 0",
            f"mean {np.mean(covered):.1%}, from {min(covered):.1%} to {max(covered):.1%}; "
            f"lowest bound {lowest:.3g}",
        ),
    ]


def _left_out(design: Design, fit: Callable[[Design], Fit], seed: int) -> Floats:
    """Our lower bounds, upper bounds and predictions, and then each peer's predictions."""
    linear, trees = map(import_module, ("sklearn.linear_model", "sklearn.ensemble"))
    peers = [
        linear.LinearRegression(),
        trees.RandomForestRegressor(random_state=0),
        trees.GradientBoostingRegressor(random_state=0),
    ]
    found, fold_of = np.empty((6, design.n)), assign_folds(design, "random", FOLDS, seed)
    for held in fold_of == np.arange(FOLDS)[:, None]:
        fold = design.on_rows(~held)
        table = {name: column[held] for name, column in design.values.items()}
        ours = Predictor(fit(fold)).at(table, design.coordinates[held])
        found[:3, held] = ours.lower, ours.upper, ours.predicted
        x = np.hstack([fold.terms_at(design.values, design.n)[:, 1:], design.coordinates / 1e4])
        for row, peer in zip(found[3:], peers, strict=True):
            row[held] = np.exp(peer.fit(x[~held], np.log(fold.observed)).predict(x[held]))
    return found
