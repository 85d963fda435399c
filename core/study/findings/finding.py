"""What is known of one variable's link with one outcome, as numbers that a report puts in words."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from ...arrays import Bools, Floats
from ...wording.steps import Step

Direction = Literal["higher", "lower", "mixed", "unclear"]
Strength = Literal["between neighbours", "with the district"]
Shape = Literal["levels off", "sets in", "peaks", "dips", "steepens", "flattens"]


@dataclass(frozen=True)
class Effect:
    """A difference in the outcome, with its 95% interval.

    It is a fraction if the finding is `relative`, 0.05 for 5% more, and else in outcome units.
    """

    estimate: float
    lower: float
    upper: float


@dataclass(frozen=True, kw_only=True)
class Curve:
    """How an effect that is shown to bend runs over the variable's range."""

    values: Floats
    """Rising, in the variable's own units."""
    effect: Floats
    """At each value, beside a station at the median; in the units of `Effect`."""
    lower: Floats
    upper: Floats
    threshold: float
    """The value at which it bends, in the variable's own units."""
    shape: Shape
    below: Effect
    """Of the finding's step, on either side of the threshold."""
    above: Effect


@dataclass(frozen=True, kw_only=True)
class Variation:
    """Where an effect that is shown to vary is felt. One value for each fitted station."""

    effect: Floats
    """Of the finding's step, in the units of `Effect`."""
    higher: Bools
    """Where more of the variable clearly goes with a higher outcome."""
    lower: Bools


@dataclass(frozen=True, kw_only=True)
class Group:
    """Variables that rise and fall together so closely that they share one finding."""

    variables: tuple[str, ...]
    """All its members, the most central first."""
    opposed: tuple[str, ...]
    """The members that fall as the first rises."""


@dataclass(frozen=True, kw_only=True)
class Finding:
    outcome: str
    variable: str
    """The term: a field, or one level of a category field."""
    field: str
    level: str | None = None
    """For a category: the level, and the one that it is compared with."""
    reference: str | None = None
    direction: Direction
    """Of the outcome where the variable is higher; mixed if that differs by place or by value."""
    strength: Strength | None
    """None if the direction is unclear."""
    step: Step
    relative: bool
    effect: Effect
    """Citywide, of the step, on the evidence that `strength` names.

    In a group it is the effect of this variable's step with the other members moving along.
    """
    p: float
    p_varies: float
    """NaN if the variable is too rare or the city too small for it to be tested."""
    p_curved: float
    location_share: float
    """How much of the variable's variance position alone explains; in a group, the mean."""
    group: Group | None = None
    curve: Curve | None = None
    variation: Variation | None = None
    hangs_on: str | None = None
    """The one station without which there would be no finding; the direction is then unclear."""

    @property
    def is_clear(self) -> bool:
        return self.direction != "unclear"

    @property
    def varies(self) -> bool:
        return self.variation is not None
