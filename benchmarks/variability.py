"""How often the test of spatial variability rejects at 5%, for constant and varying effects."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..core.regression.variability import variability_test
from .error_rates import arguments, cities, fitter, percent, write_row
from .simulated_cities import Scenario

OTHERS_VARY = Scenario(
    variables=(
        ("white", "constant"), ("clustered", "constant"),
        ("clustered", "gradient"), ("clustered", "flip"), ("white", "patch"),
    ),
    effect=0.5,
)  # fmt: skip
SCENARIOS = {
    "all-constant": Scenario(
        variables=(("white", "constant"), ("clustered", "constant")), intercept=0
    ),
    "small-all-constant": Scenario(
        variables=(("white", "constant"),) * 3, stations=100, layout="scatter", intercept=0
    ),
    "others-vary": OTHERS_VARY,
    "flat-intercept": replace(OTHERS_VARY, intercept=0),
    "strong-location": replace(OTHERS_VARY, intercept=3, effect=1),
    "downtown-noise": replace(OTHERS_VARY, noise="downtown"),
    "collinear": replace(OTHERS_VARY, correlation=0.6, noise="heavy"),
    "100-stations": replace(OTHERS_VARY, stations=100),
    "1000-stations": replace(OTHERS_VARY, stations=1000),
}


def main() -> None:
    options = arguments(__doc__, SCENARIOS)
    write_row(["scenario", "variable", "effect", "rejected"])
    for name in options.scenarios:
        scenario = SCENARIOS[name]
        p = [
            variability_test(fitter(options)(city.design), seed=number).p
            for number, city in enumerate(cities(name, scenario, options.cities, options.seed))
        ]
        intercept = ("intercept", "varying" if scenario.intercept else "constant")
        for term, column in zip((intercept, *scenario.variables), np.transpose(p), strict=True):
            write_row([name, *term, percent(column <= 0.05)])


if __name__ == "__main__":
    main()
