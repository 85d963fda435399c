"""Moran's I with 999 permutations beside esda's own, weights included and imports left out.

Arguments: numbers of stations. Then, how often local clusters are found in 400 synthetic cities.
"""

from __future__ import annotations

import sys
import time

import esda
import numpy as np
from libpysal.weights import KNN

from ..core.autocorrelation.moran import CLUSTERS, local_moran, moran
from ..core.autocorrelation.weights import nearest_neighbours
from .local_tables import synthetic_table


def compare(stations: int) -> None:
    table = synthetic_table(stations, seed=7)
    places, values = table[:, :2], table[:, 2]
    jobs = {
        "global": (
            lambda: moran(values, nearest_neighbours(places), permutations=999).i,
            lambda: esda.Moran(values, KNN(places, 8)).I,
        ),
        "local": (
            lambda: local_moran(values, nearest_neighbours(places)).i,
            lambda: esda.Moran_Local(values, KNN(places, 8), keep_simulations=False).Is,
        ),
    }
    for name, contestants in jobs.items():
        results, seconds = [], []
        for job in contestants * 3:
            started = time.process_time()
            results.append(np.asarray(job()))
            seconds.append(time.process_time() - started)
        np.testing.assert_allclose(results[0], results[1], atol=1e-10)
        ours, theirs = min(seconds[::2]), min(seconds[1::2])
        print(f"{name}, {stations}: {ours:.3f} s, esda {theirs:.3f} s, {theirs / ours:.1f}x")


def clusters() -> None:
    """Among 300 stations of normal noise, seven neighbours are raised by 3 SD, or none is."""
    random, places = np.random.default_rng(2027), synthetic_table(300, seed=7)[:, :2]
    weights, found = nearest_neighbours(places), []
    for seed in range(400):
        values = random.normal(size=300)
        false = bool(set(local_moran(values, weights, seed=seed).cluster) & set(CLUSTERS))
        near = np.linalg.norm(places - random.choice(places), axis=1).argsort()[:7]
        values[near] += 3
        found.append([false, "High-High" in local_moran(values, weights, seed=seed).cluster[near]])
    print("in noise: {:.1%}; the planted one: {:.1%}".format(*np.mean(found, axis=0)))


if __name__ == "__main__":
    for size in map(int, sys.argv[1:] or (300, 3000, 30_000)):
        compare(size)
    clusters()
