"""False findings and power on a real table's stations and variables.

First a made-up clustered variable joins the real model, where it can have no effect. Then each
real variable in turn gets a constant effect of 0.5 in a made-up outcome, whose trend and noise
have standard deviations of 0.7 and 0.45.
"""

from __future__ import annotations

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd

from ..core.arrays import Bools
from ..core.regression.design import Design, prepare
from ..core.regression.inference.masking import Rule
from ..core.study.local import masked
from .error_rates import MODELS, percent, write_row
from .simulated_cities import random_surface


def shown(model: str, design: Design, term: int) -> list[Bools]:
    """Where the default rule, and da Silva and Fotheringham's, find the term significant."""
    default = masked(MODELS[model](design)).terms[term]
    return [default.significant, replace(default, rule=Rule(correction="da_silva")).significant]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=MODELS)
    parser.add_argument("draws", type=int)
    parser.add_argument("table", help="a CSV file")
    parser.add_argument("columns", nargs="+", help="projected x and y, outcome, variables")
    options = parser.parse_args()
    east, north, outcome, *variables = options.columns
    table, random = pd.read_csv(options.table), np.random.default_rng(2027)
    design = prepare(table, outcome, variables, table[[east, north]])
    table, places = table[design.used], design.coordinates - design.coordinates.mean(axis=0)
    places /= np.hypot(*places.T).max()

    write_row(["variable", "default", "da Silva and Fotheringham"])
    false = []
    for _ in range(options.draws):
        made_up = random_surface(places, 0.25, random) + 0.9 * random.normal(size=design.n)
        wider = table.assign(made_up=made_up), outcome, [*variables, "made_up"], design.coordinates
        false.append(np.any(shown(options.model, prepare(*wider), -1), axis=1))
    write_row(["made up: false findings", *map(percent, np.transpose(false))])
    for term, name in enumerate(variables, start=1):
        found = []
        for _ in range(options.draws):
            rest = 0.7 * random_surface(places, 0.25, random) + 0.45 * random.normal(size=design.n)
            planted = replace(design, y=0.5 * design.x[:, term] + rest)
            found.append(np.mean(shown(options.model, planted, term), axis=1))
        write_row([f"{name}: found", *map(percent, np.transpose(found))])


if __name__ == "__main__":
    main()
