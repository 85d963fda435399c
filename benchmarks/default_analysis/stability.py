"""Whether findings last in subsamples, and whether entries and exits tell the same story."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...core.regression.design import Design
from ...core.study.findings.evidence import findings
from ..error_rates import write_row
from .cities import City, Result

SUBSAMPLES, SHARE, LASTING = 10, 0.8, 7
SURE = 0.001


def directions(design: Design) -> dict[str, str]:
    return {finding.variable: finding.direction for finding in findings(design)}


def measure(cities: Sequence[City], size: int, seed: int) -> list[Result]:
    write_row(["city", "variables", "findings", "that last", "the same from exits"])
    totals, agreements, sure, turned = np.zeros(3), [], [], 0
    for city in cities:
        design, random = city.design(), np.random.default_rng(seed)
        whole = directions(design)
        found = {name: way for name, way in whole.items() if way != "unclear"}
        again = []
        for _ in range(SUBSAMPLES * size):
            part = directions(design.on_rows(random.permutation(design.n) < SHARE * design.n))
            turned += sum(
                {part.get(name), way} == {"higher", "lower"} for name, way in found.items()
            )
            again.append([part.get(name) == way for name, way in found.items()])
        counts = np.reshape(again, (size, SUBSAMPLES, len(found))).sum(axis=1)
        lasting = (counts >= LASTING).sum() / size
        p = {finding.variable: finding.p for finding in findings(design)}
        sure += (counts >= LASTING)[:, [p[name] < SURE for name in found]].ravel().tolist()
        totals += len(whole), len(found), lasting
        same = []
        for entries, exits in _both_ways(city):
            one, other = directions(entries), directions(exits)
            same = [(one[name], other[name]) for name in one]
            agreements += same
        agreed = f"{sum(a == b for a, b in same)} of {len(same)}" if same else "–"
        write_row([city.name, len(whole), len(found), f"{lasting:.1f}", agreed])
    either = [a == b for a, b in agreements if {a, b} != {"unclear"}]
    return [
        (
            "Findings that last in 7 of 10 subsamples of 80%",
            "90%, with a third of the variables found",
            f"{totals[2] / totals[1]:.0%}, with {totals[1]:.0f} of {totals[0]:.0f} found; "
            f"{np.mean(sure):.0%} of the {len(sure) // size} with p < {SURE}; {turned} reversals",
        ),
        (
            "The same from entries as from exits",
            "9 in 10",
            f"{sum(a == b for a, b in agreements)} of {len(agreements)} variables; "
            f"{sum(either)} of the {len(either)} that are found in either",
        ),
    ]


def _both_ways(city: City) -> list[tuple[Design, Design]]:
    """Whole days' entries and exits, where the table has them or their parts."""
    if (exits := city.outcome.replace("entries", "exits")) != city.outcome and exits in city.table:
        return [(city.design(), city.design(exits))]
    periods = [name for name in city.table if "_exits_" in name]
    if len(periods) < 4:  # The two peaks alone are no day.
        return []
    table = city.table.assign(
        entries=city.table[[name.replace("exits", "entries") for name in periods]].sum(axis=1),
        exits=city.table[periods].sum(axis=1),
    )
    summed = City(city.name, table, "entries", city.variables)
    return [(summed.design(), summed.design("exits"))]
