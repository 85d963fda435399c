"""Coefficients and places in a planner's words."""

from __future__ import annotations

import numpy as np

from ...arrays import Bools, Floats
from ...formatting import Number, number_text
from ...i18n import tr
from ...regression.design import INTERCEPT
from ...regression.results import Fit


def is_multiplicative(fit: Fit) -> bool:
    """Whether the model is linear in a logarithm: of the outcome, a count's rate or the odds."""
    return fit.design.log_outcome or family(fit) != "gaussian"


def family(fit: Fit) -> str:
    return fit.family


def spread(fit: Fit, term: int) -> float:
    """A variable's standard deviation in its own units."""
    return float(fit.design.x[:, term].std(ddof=1) * fit.design.x_scale[term])


def effect(fit: Fit, term: int, coefficient: float) -> Number:
    """What one standard deviation more of a variable goes with: outcome units, or a percentage."""
    change = float(coefficient * fit.design.x[:, term].std(ddof=1) * fit.design.y_scale)
    sign = "+" if change > 0 else ""
    if is_multiplicative(fit):
        ratio = float(np.expm1(min(change, 700)))
        return Number(ratio, f"{sign}{number_text(100 * ratio, 2)}%")
    return Number(change, sign + number_text(change))


def effect_range(fit: Fit, term: int, coefficients: Floats) -> str:
    weakest, strongest = sorted([coefficients.min(), coefficients.max()], key=abs)
    low, high = effect(fit, term, weakest).text, effect(fit, term, strongest).text
    return low if low == high else tr("{low} to {high}", low=low, high=high)


def term_name(term: str) -> str:
    return tr("Intercept") if term == INTERCEPT else term


def outcome_words(fit: Fit, outcome: str) -> str:
    return tr("odds of {outcome}", outcome=outcome) if family(fit) == "binomial" else outcome


def where(points: Floats, chosen: Bools) -> str:
    """Where some stations lie among all of them, given metres east and north."""
    if chosen.mean() > 0.85:
        return tr("across the network")
    offsets = points - np.median(points, axis=0)
    reach = np.linalg.norm(offsets, axis=1)
    bearings = offsets / np.maximum(reach, 1e-9)[:, None]
    heading = bearings[chosen].mean(axis=0) - bearings[~chosen].mean(axis=0)
    relative_reach = np.mean(reach < np.median(reach[chosen]))
    if relative_reach < 0.25:
        return tr("mostly near the middle of the network")
    if np.linalg.norm(heading) > 0.55:
        compass = [
            tr("mostly in the east"), tr("mostly in the north-east"), tr("mostly in the north"),
            tr("mostly in the north-west"), tr("mostly in the west"),
            tr("mostly in the south-west"), tr("mostly in the south"),
            tr("mostly in the south-east"),
        ]  # fmt: skip
        return compass[round(float(np.arctan2(heading[1], heading[0])) / (np.pi / 4)) % 8]
    if relative_reach > 0.65:
        return tr("mostly on the outskirts")
    return tr("in several parts of the network")
