"""Poisson GWR on synthetic cities: false findings with overdispersed counts, and speed.

Arguments: ``errors [CITIES]`` or ``speed [STATIONS ...]``.
"""

from __future__ import annotations

import sys
import time
from dataclasses import replace

import numpy as np

from ..core.arrays import Floats
from ..core.regression.design import Design
from ..core.regression.glm.model import fit_glm
from ..core.regression.inference.masking import pseudo_t_p
from ..core.regression.significance import local_tests
from ..core.statistics import false_discovery_rate
from .simulated_cities import RADIUS, Scenario, simulate

SCENARIO = Scenario(
    variables=(("white", "none"), ("clustered", "none"), ("white", "gradient")), effect=0.25
)
COUNTS = ("Poisson", "variance 20 × mean", "negative binomial")


def count_city(counts: str, seed: int, stations: int) -> Design:
    """Two variables with no effect, white and clustered, and a third whose effect is a gradient."""
    city = simulate(replace(SCENARIO, stations=stations), seed)
    design, random = city.design, np.random.default_rng([seed, 1])
    outwards = np.hypot(*design.coordinates.T) / RADIUS
    mean = np.exp(5 - outwards + (design.x[:, 1:] * city.effects).sum(axis=1))
    if counts != "Poisson":
        shape = 4 if counts == "negative binomial" else mean / 19
        mean = random.gamma(shape, mean / shape)
    return replace(design, y=random.poisson(mean).astype(float), y_centre=0, y_scale=1)


def rates(p_values: list[Floats]) -> str:
    masks = np.array([[false_discovery_rate(term) <= 0.05 for term in p.T] for p in p_values])
    white, clustered = masks.any(axis=2).mean(axis=0)[1:3]
    return f"{white:.0%}, {clustered:.0%}; {masks[:, 3].mean():.0%}"


def errors(cities: int = 100) -> None:
    print("counts, test: cities with a false finding (white, clustered); real effect found")
    for counts in COUNTS:
        designs = [count_city(counts, seed, 200) for seed in range(cities)]
        plain = [fit_glm(design, family="poisson", overdispersion=False) for design in designs]
        fits = [fit_glm(design, family="poisson") for design in designs]
        print(f"{counts}, classic pseudo-t:", rates([pseudo_t_p(fit.t) for fit in plain]))
        print(f"{counts}, pseudo-t with allowance:", rates([pseudo_t_p(fit.t) for fit in fits]))
        print(f"{counts}, score test:", rates([local_tests(fit).p for fit in fits]), flush=True)


def speed(*sizes: int) -> None:
    from mgwr.gwr import GWR
    from mgwr.sel_bw import Sel_BW
    from spglm.family import Poisson

    for stations in sizes or (300, 1000):
        design = count_city("Poisson", 1000, stations)
        started = time.process_time()
        ours = fit_glm(design, family="poisson")
        middle = time.process_time()
        given = design.coordinates, design.y[:, None], design.x[:, 1:]
        bandwidth = Sel_BW(*given, family=Poisson(), n_jobs=1).search()
        theirs = GWR(*given, bandwidth, family=Poisson(), n_jobs=1).fit()
        mine, peer = middle - started, time.process_time() - middle
        print(
            f"{stations} stations: {mine:.2f} s, mgwr {peer:.2f} s, {peer / mine:.1f}x; "
            f"AICc {ours.aicc:.2f} and {theirs.aicc:.2f}"
        )


if __name__ == "__main__":
    (errors if sys.argv[1] == "errors" else speed)(*map(int, sys.argv[2:]))
