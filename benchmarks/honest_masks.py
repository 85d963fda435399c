"""How often each masking rule shows an effect that is not there, and finds one that is.

For a variable with no effect, the figure is the share of cities in which any station is
significant. For a real effect, it is the share of the stations that have it where it is found.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..core.regression.design import Design
from ..core.regression.inference.masking import Correction, Rule
from ..core.regression.results import LocalFit
from ..core.selection.screening import screen
from ..core.study.local import masked
from .error_rates import arguments, cities, fitter, percent, write_row
from .simulated_cities import City, Scenario

RULES: tuple[Correction, ...] = ("fdr", "da_silva", "fdr_pseudo_t")

STANDARD = Scenario(
    variables=(
        ("clustered", "gradient"), ("white", "patch"),
        ("white", "none"), ("clustered", "none"), ("smooth", "none"),
    )
)  # fmt: skip
DOWNTOWN = Scenario(
    variables=(
        ("clustered", "constant"), ("clustered", "flip"),
        ("white", "none"), ("clustered", "none"), ("density", "none"),
    ),
    noise="downtown",
)  # fmt: skip
SCENARIOS = {
    "standard": STANDARD,
    "downtown-noise": DOWNTOWN,
    "standard-screened": STANDARD,
    "downtown-screened": DOWNTOWN,
    "strong-location": replace(STANDARD, intercept=3, effect=1),
    "heavy-tails": replace(DOWNTOWN, noise="heavy", intercept=0.4, effect=0.25),
    "correlated-noise": replace(STANDARD, noise="correlated", layout="scatter"),
    "collinear": replace(
        DOWNTOWN, variables=(*DOWNTOWN.variables, ("flag", "none")), correlation=0.6, effect=0.6
    ),
    "near-location": Scenario(
        variables=(("smooth", "constant"), ("surface", "none"), ("distance", "none")), effect=0.6
    ),
    "40-stations": replace(STANDARD, stations=40, effect=1),
    "100-stations": replace(STANDARD, stations=100, effect=0.6),
    "1000-stations": replace(STANDARD, stations=1000, effect=0.25),
    "3000-stations": replace(STANDARD, stations=3000, effect=0.2),
}


def measure(
    city: City, fit: Callable[[Design], LocalFit], screened: bool
) -> dict[tuple[str, str], float]:
    """The figures of one city, by variable and column. A variable screened out shows nothing."""
    design = city.design
    figures = {(name, column): 0.0 for name in design.variables for column in (*RULES, "kept")}
    if screened:
        design = design.with_variables(screen(design).selected)
    if not design.variables:
        return figures
    for shown in masked(fit(design)).terms[1:]:
        name = shown.term.name
        real = city.effects[:, city.design.variables.index(name)] != 0
        figures[name, "kept"], figures[name, "marked"] = 1, shown.term.confounded
        for rule in RULES:
            found = replace(shown, rule=Rule(correction=rule)).significant
            figures[name, rule] = float(found[real].mean() if real.any() else found.any())
            if real.any() and not real.all():
                figures[name, f"outside {rule}"] = found[~real].sum() / max(found.sum(), 1)
    return figures


def main() -> None:
    options = arguments(__doc__, SCENARIOS)
    columns = (*RULES, "marked", "kept", "outside fdr", "outside da_silva")
    write_row(["scenario", "variable", "effect", *columns])
    for name in options.scenarios:
        scenario, results = SCENARIOS[name], defaultdict(list)
        for city in cities(name, scenario, options.cities, options.seed):
            for key, figure in measure(city, fitter(options), "screened" in name).items():
                results[key].append(figure)
        for number, variable in enumerate(scenario.variables, start=1):
            cells = [percent(np.array(results[f"x{number}", column])) for column in columns]
            write_row([name, *variable, *cells])


if __name__ == "__main__":
    main()
