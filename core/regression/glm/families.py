"""The two kinds of outcome that are not continuous: counts, and yes or no."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import special

from ...arrays import Bools, Floats
from ...errors import InputError
from ...i18n import listing, tr
from ..design import Design

FamilyName = Literal["poisson", "binomial"]


@dataclass(frozen=True)
class Family:
    """A distribution with its canonical link, so that the variance is also d mean / d link."""

    name: FamilyName
    link: Callable[[Floats], Floats]
    mean: Callable[[Floats], Floats]
    variance: Callable[[Floats], Floats]
    deviance: Callable[[Floats, Floats], Floats]
    """Each row's share, from the outcome and its mean."""
    start: Callable[[Floats], Floats]
    """The means that ``mgwr`` starts from."""


FAMILIES: dict[FamilyName, Family] = {
    "poisson": Family(
        "poisson",
        np.log,
        # The cap keeps an extrapolation to a station with no weight from becoming 0 × ∞.
        lambda link: np.exp(np.minimum(link, 200)),
        lambda mean: mean,
        lambda y, mean: 2 * special.kl_div(y, mean),
        lambda y: (y + y.mean()) / 2,
    ),
    "binomial": Family(
        "binomial",
        special.logit,
        special.expit,
        lambda mean: mean * (1 - mean),
        lambda y, mean: -2 * np.log(np.maximum(np.where(y == 1, mean, 1 - mean), 1e-300)),
        lambda y: (y + 0.5) / 2,
    ),
}


def check_outcome(design: Design, family: FamilyName, exposure: Floats | None, offset: str) -> None:
    """Refuse an outcome or exposure that the family cannot have. ``offset`` names its field."""
    y = design.y

    def where(rows: Bools) -> dict[str, object]:
        return {"field": design.outcome, "stations": listing(design.stations[rows], 3)}

    if design.log_outcome or (design.y_centre, design.y_scale) != (0, 1):
        raise InputError(
            tr("Poisson and binomial models take the outcome as it is. Switch its logarithm off.")
        )
    if family == "binomial" and (rows := (y != 0) & (y != 1)).any():
        raise InputError(
            tr(
                "A binomial model needs an outcome of 0 or 1, and “{field}” is neither at "
                "{stations}. Recode it, or use the Gaussian family for a share.",
                **where(rows),
            )
        )
    if (rows := (y < 0) | (np.abs(y - y.round()) > 1e-6)).any():
        raise InputError(
            tr(
                "A Poisson model needs counts, and “{field}” is negative or not a whole number at "
                "{stations}. Use totals, with the number of days as the offset, or use the "
                "Gaussian family.",
                **where(rows),
            )
        )
    if exposure is not None and family == "binomial":
        raise InputError(tr("Only the Poisson family takes an offset. Leave it empty."))
    if exposure is not None and (rows := ~(np.isfinite(exposure) & (exposure > 0))).any():
        raise InputError(
            tr(
                "The offset “{field}” is not above 0 at {stations}. Give the exposure itself, such "
                "as entries or population, and not its logarithm; filter out rows with none.",
                **where(rows) | {"field": offset},
            )
        )
