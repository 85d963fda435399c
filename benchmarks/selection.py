"""How often each kind of variable is selected, by global and by local fit, in synthetic cities.

Argument: the number of cities.
"""

from __future__ import annotations

import sys
import time

import numpy as np

from ..core.selection.local import select_locally
from ..core.selection.screening import screen
from .simulated_cities import Scenario, simulate

SCENARIO = Scenario(
    variables=(
        ("white", "constant"),
        ("white", "flip"),
        ("white", "none"),
        ("clustered", "none"),
    )
)


def main(cities: int = 200) -> None:
    designs = [simulate(SCENARIO, seed).design for seed in range(cities)]
    print("pattern and effect:", *SCENARIO.variables)
    for method in screen, select_locally:
        started = time.process_time()
        kept = [np.isin(design.variables, method(design).selected) for design in designs]
        each = (time.process_time() - started) / cities
        shares = (f"{share:.1%}" for share in np.mean(kept, axis=0))
        print(f"{method.__name__}:", *shares, f"({each:.3f} s a city)", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
