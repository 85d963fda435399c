"""Measure the default analysis against each of its targets.

DATA holds studies.csv (city, outcome, variables), and stations.csv in a folder for each city.
"""

from __future__ import annotations

import argparse
from pathlib import Path

from ...core.regression.engine.threads import one_blas_thread
from ..error_rates import write_row
from . import large, prediction, simulation, small, speed, stability
from .cities import read_cities

PARTS = {
    "prediction": prediction.measure,
    "best-model": prediction.measure_best,
    "simulation": simulation.measure,
    "stability": stability.measure,
    "small": small.measure,
    "speed": speed.measure,
    "large": large.measure,
}


@one_blas_thread()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--size", type=int, default=1, help="multiplies the repetitions")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--seed", type=int, default=2027, help="the model was tuned on 0 and 1")
    options = parser.parse_args()
    cities, results = read_cities(options.data), []
    for part in options.parts:
        print(f"\n{part}\n")
        results += PARTS[part](cities, options.size, options.seed)
    print()
    for row in [("", "target", "measured"), ("---",) * 3, *results]:
        write_row(row)


if __name__ == "__main__":
    main()
