"""Known effects on the real cities' positions and logged variables.

Four of a city's variables are dealt a constant effect, a gradient, a change of sign and a hinge.
Three made-up ones have none: white noise, a clustered one, and one whose district part goes with an
unmeasured cause. Every other draw has heavy-tailed noise that is three times as large downtown.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.stats import zscore

from ...core.arrays import Floats
from ...core.regression.design import Design, prepare
from ...core.regression.mgwr import fit_mgwr
from ...core.regression.svc.model import fit_svc
from ...core.study.findings.evidence import findings
from ..error_rates import percent, write_row
from ..simulated_cities import random_surface
from .cities import City, Result

DRAWS = 100
SHAPES = ("constant", "gradient", "flip", "hinge")
NULLS = ("white", "clustered", "confounded")
EFFECT, LOCATION, CONFOUNDER, NOISE = 0.25, 0.35, 0.3, 0.45
"""Standard deviations, in the outcome's logarithm."""


def draw(
    real: Design, random: np.random.Generator, *, heavy: bool, confounder: float = CONFOUNDER
) -> tuple[Design, Floats]:
    """A design, and the true coefficients (n, 7), with NaN for the hinge."""
    places = real.coordinates - np.median(real.coordinates, axis=0)
    places = places / np.quantile(np.hypot(*places.T), 0.95)
    x = zscore(real.x[:, random.permutation(_continuous(real))[: len(SHAPES)]])
    white, district = random.normal(size=(4, real.n)), random_surface(places, 0.25, random)
    clustered = random_surface(places, random.uniform(0.15, 0.4), random) + 0.9 * white[1]
    x = np.column_stack([x, *map(zscore, (white[0], clustered, district + 0.9 * white[2]))])
    slopes = zscore(places @ random.normal(size=(2, 2)))
    effects = np.zeros(x.shape)
    effects[:, 0], effects[:, 1] = 1, 1 + 0.8 * slopes[:, 0]
    effects[:, 2] = 1.5 * np.tanh(1.5 * slopes[:, 1])
    effects *= EFFECT * random.choice([-1, 1], x.shape[1])
    noise = white[3]
    if heavy:
        spread = 1 + 2 * np.exp(-((np.hypot(*places.T) / 0.25) ** 2))
        noise = random.standard_t(4, real.n) * spread / np.sqrt(2 * np.mean(spread**2))
    y = (x * effects).sum(axis=1) + 2 * EFFECT * np.maximum(x[:, 3], 0) + NOISE * noise
    y += LOCATION * random_surface(places, 0.35, random) + confounder * district
    effects[:, 3] = np.nan
    table = {"y": y, **dict(zip(SHAPES + NULLS, x.T, strict=True))}
    return prepare(table, "y", SHAPES + NULLS, real.coordinates), effects


def has_enough(design: Design) -> bool:
    return len(_continuous(design)) >= len(SHAPES)


def _continuous(design: Design) -> list[int]:
    many = (j for j in range(1, len(design.terms)) if len(np.unique(design.x[:, j])) >= 10)
    return [j for j in many if design.terms[j] != "cbd_km"]


def measure(cities: Sequence[City], size: int, seed: int) -> list[Result]:
    designs = [d for city in cities if has_enough(d := city.design())]
    tally: dict[str, list[float]] = defaultdict(list)
    for number in range(DRAWS * size):
        real, random = designs[number // 2 % len(designs)], np.random.default_rng([seed, number])
        design, truth = draw(real, random, heavy=bool(number % 2))
        svc = fit_svc(design)
        for fit in (svc, fit_mgwr(design)):
            errors = np.abs(fit.coefficients[:, 1:] - truth / design.y_scale)
            known = np.isfinite(errors)
            tally[f"{fit.model} error"].append(np.mean(errors[known] ** 2) * design.y_scale**2)
            within = errors <= 1.96 * fit.standard_errors[:, 1:]
            tally[f"{fit.model} covers"].append(within[known].mean())
        for finding in findings(design, [svc]):
            name = finding.variable
            tally[f"{name} found"].append(finding.is_clear)
            tally[f"{name} between"].append(finding.strength == "between neighbours")
            tally[f"{name} varies"].append(finding.varies)
            tally[f"{name} curved"].append(finding.curve is not None)
    kinds = ("found", "between", "varies", "curved")
    write_row(["effect", "a finding, %", "between neighbours", "varies", "curved"])
    for name in SHAPES + NULLS:
        write_row([name, *(percent(tally[f"{name} {kind}"]) for kind in kinds)])
    ratio = np.sqrt(np.mean(tally["SVC error"]) / np.mean(tally["MGWR error"]))
    covers = f"{percent(tally['SVC covers'])}% (MGWR {percent(tally['MGWR covers'])}%)"
    return [
        ("Coefficient error over MGWR's", "0.75", f"{ratio:.2f}"),
        ("Local 95% intervals cover", "93% or more", covers),
        *(
            (
                f"False findings, {name}",
                "at most 6%",
                f"{percent(tally[f'{name} between'])}% between neighbours, "
                f"{percent(tally[f'{name} found'])}% of either strength",
            )
            for name in NULLS
        ),
    ]
