"""How often the test of a difference between outcomes rejects, on synthetic cities.

The outcomes share most of their noise, as peaks and day types do. Each has a smooth surface and
heavy-tailed noise of its own. Two variables have the same effect on all, and one has not.

    python3 tools/dev.py run python -m stationlens.benchmarks.outcome_differences [--cities 200]
"""

import argparse

import numpy as np

from stationlens.core.arrays import Floats
from stationlens.core.regression.design import Design, prepare
from stationlens.core.study.differences import differences

VARIABLES = ("white", "clustered", "differing")


def city(seed: int, stations: int = 200, outcomes: int = 2, gap: float = 0.05) -> list[Design]:
    rng = np.random.default_rng(seed)
    places = rng.normal(0, 5000, (stations, 2))

    def surface() -> Floats:
        waves = rng.normal(0, 1 / 4000, (2, 30))
        heights = np.cos(places @ waves + rng.uniform(0, 2 * np.pi, 30))
        return np.asarray(heights.sum(axis=1) / np.sqrt(15))

    white, clustered, differing = z = rng.normal(size=(3, stations))
    clustered *= 0.6
    clustered += 0.8 * surface()
    table = dict(zip(VARIABLES, np.exp(z), strict=True))
    shared = 8 + 0.3 * (white + clustered + differing) + 0.4 * surface()
    shared += rng.normal(0, 0.5, stations)
    for k in range(outcomes):
        own = 0.1 * surface() + 0.07 * rng.standard_t(4, stations) + gap * differing * (k == 0)
        table[f"y{k}"] = np.exp(shared + own)
    return [prepare(table, f"y{k}", VARIABLES, places, transform=True) for k in range(outcomes)]


def rates(cities: int, stations: int, outcomes: int = 2) -> dict[str, float]:
    found = [
        {d.variable: d.differs for d in differences(city(s, stations, outcomes))}
        for s in range(cities)
    ]
    return {variable: float(np.mean([each[variable] for each in found])) for variable in VARIABLES}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cities", type=int, default=200)
    cities = parser.parse_args().cities
    for stations, outcomes in ((100, 2), (300, 2), (200, 4)):
        shares = rates(cities, stations=stations, outcomes=outcomes)
        shown = ", ".join(f"{variable} {share:.1%}" for variable, share in shares.items())
        print(f"{stations} stations, {outcomes} outcomes: {shown}")
