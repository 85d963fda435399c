"""What the tests of a local model give back."""

from __future__ import annotations

from dataclasses import dataclass

from ...arrays import Bools, Floats

CONFOUNDED_SHARE = 0.9
"""From this share of variance explained by location, a variable cannot be told apart from it."""


@dataclass(frozen=True, kw_only=True)
class LocalTests:
    p: Floats
    """(n, p) two-sided; 1 where the evidence points against the coefficient's sign."""
    location_share: Floats
    """(p,) the share of each variable's variance that location explains; NaN for the intercept."""
    method: str
    """Translated sentences for a report's methods."""
    is_adjusted: bool = False
    """Whether ``p`` already allows for testing every station, so the default mask is p < α."""
    notes: tuple[str, ...] = ()

    @property
    def confounded(self) -> Bools:
        """(p,) which terms cannot be told apart from location. The intercept is never marked."""
        return self.location_share >= CONFOUNDED_SHARE


@dataclass(frozen=True, kw_only=True)
class Variability:
    p: Floats
    """(p,) for each effect being the same everywhere; NaN for a term that is held global."""
    method: str


@dataclass(frozen=True)
class Curve:
    """The criterion at rising bandwidths, without the singular ones, and a 95% interval.

    For an MGWR term the scores are those of its own fit, with the other terms held still, so their
    level is not the model's.
    """

    bandwidths: Floats
    scores: Floats
    lower: float
    upper: float
