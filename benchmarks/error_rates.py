"""What the two error-rate simulations share: seeds, fitting, arguments and table cells."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import get_args
from zlib import crc32

import numpy as np
from numpy.typing import ArrayLike

from ..core.regression.design import Design
from ..core.regression.gwr import fit_gwr
from ..core.regression.mgwr import fit_mgwr
from ..core.regression.results import LocalFit
from ..core.regression.settings import Kernel, LocalSettings
from .simulated_cities import City, Scenario, simulate

MODELS: dict[str, Callable[..., LocalFit]] = {"GWR": fit_gwr, "MGWR": fit_mgwr}


def arguments(description: str | None, scenarios: Mapping[str, Scenario]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("model", choices=MODELS)
    parser.add_argument("cities", type=int, help="how many cities for each scenario")
    parser.add_argument("--scenarios", nargs="+", choices=scenarios, default=list(scenarios))
    parser.add_argument("--kernel", choices=get_args(Kernel), default="bisquare")
    parser.add_argument("--seed", type=int, default=2027, help="the tests were tuned on seed 1")
    return parser.parse_args()


def fitter(options: argparse.Namespace) -> Callable[[Design], LocalFit]:
    return lambda design: MODELS[options.model](design, LocalSettings(kernel=options.kernel))


def cities(name: str, scenario: Scenario, count: int, seed: int) -> Iterator[City]:
    """A scenario's cities are the same for each model, and whichever other scenarios are run."""
    for number in range(count):
        yield simulate(scenario, (seed, crc32(name.encode()), number))


def percent(outcomes: ArrayLike) -> str:
    """A mean over cities and its Monte Carlo standard error."""
    values = 100 * np.asarray(outcomes, dtype=float)
    if not len(values):
        return "–"
    return f"{values.mean():.1f} ± {values.std() / len(values) ** 0.5:.1f}"


def write_row(cells: Sequence[object]) -> None:
    """One line of a Markdown table, at once, as a run takes minutes."""
    sys.stdout.write("| " + " | ".join(map(str, cells)) + " |\n")
    sys.stdout.flush()
