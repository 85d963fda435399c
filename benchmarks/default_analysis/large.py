"""The error of the approximation that large tables get, and its time and memory."""

from __future__ import annotations

import time
import tracemalloc
from collections.abc import Sequence
from unittest.mock import patch

import numpy as np

from ...core.regression.svc import surface
from ...core.regression.svc.model import fit_svc
from ..error_rates import write_row
from ..simulated_cities import Pattern, Scenario, Shape, simulate
from .cities import City, Result

VARIABLES: tuple[tuple[Pattern, Shape], ...] = (
    ("clustered", "gradient"), ("white", "patch"), ("clustered", "constant"), ("density", "flip"),
    ("flag", "constant"), ("white", "none"), ("clustered", "none"), ("smooth", "none"),
    ("density", "constant"),
)  # fmt: skip


def synthetic(stations: int) -> Scenario:
    return Scenario(variables=VARIABLES, stations=stations, noise="correlated")


def measure(cities: Sequence[City], size: int, seed: int) -> list[Result]:
    designs = {c.name: d for c in cities if (d := c.design()).n > surface.MOST_EXACT_ROWS}
    for number in range(size):
        designs[f"synthetic {number}"] = simulate(synthetic(2000), (seed, number)).design
    write_row(["table", "rows", "citywide", "local", "standard errors", "left-out error"])
    gaps = []
    for name, design in designs.items():
        quick = fit_svc(design)
        with patch.object(surface, "MOST_EXACT_ROWS", design.n):
            exact = fit_svc(design)
        errors = exact.standard_errors[:, 1:]
        citywide = quick.citywide.estimates - exact.citywide.estimates
        gaps.append([
            np.abs(citywide / exact.citywide.standard_errors)[1:].max(),
            np.sqrt(np.mean(((quick.coefficients - exact.coefficients)[:, 1:] / errors) ** 2)),
            np.mean(np.abs(quick.standard_errors[:, 1:] / errors - 1)),
            np.linalg.norm(quick.left_out_errors) / np.linalg.norm(exact.left_out_errors) - 1,
        ])  # fmt: skip
        write_row([name, design.n, *(f"{gap:.3f}" for gap in gaps[-1])])
    city = simulate(synthetic(50_000), seed)
    tracemalloc.start()
    started = time.process_time()
    fit = fit_svc(city.design)
    seconds, megabytes = time.process_time() - started, tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    misses = np.abs(fit.coefficients[:, 1:] - city.effects / city.design.y_scale)
    covered = np.mean(misses <= 1.96 * fit.standard_errors[:, 1:])
    worst = "citywide {:.2f} and local {:.2f} standard errors; those {:.0%}; left-out error {:+.1%}"
    return [
        ("The approximation beside the exact fit", "–", worst.format(*np.max(gaps, axis=0))),
        (
            "50,000 rows and 9 variables",
            "2 GB",
            f"{megabytes:.0f} MB of arrays, {seconds:.1f} CPU-s; intervals cover {covered:.0%}",
        ),
    ]
