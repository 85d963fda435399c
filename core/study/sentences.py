"""A finding in words, in the order of its evidence: citywide, then its curve, then where."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..i18n import listing, sentences, tr
from ..wording.places import Places
from ..wording.steps import amount_text
from .effects import Effects
from .findings.finding import Curve, Effect, Finding, Variation

MOSTLY_LOCATION = 0.9
"""Of a variable's variance that position explains."""


@dataclass(frozen=True)
class Narrator:
    """``effects`` has the design with every offered variable, and ``places`` its rows."""

    effects: Effects
    places: Places

    def sentence(self, finding: Finding) -> str:
        parts = [self.headline(finding), self._strength(finding), self._group(finding)]
        if finding.curve is not None:
            parts.append(self._curve(finding, finding.curve))
        if finding.variation is not None:
            parts += self._variation(finding.variation)
        return sentences(parts)

    def headline(self, finding: Finding) -> str:
        """The first sentence, which can stand alone."""
        effects, effect = self.effects, finding.effect
        words = {
            "variable": effects.label(finding.variable).text,
            "step": finding.step.text,
            "outcome": effects.outcome.in_sentence,
            "interval": self.interval(effect),
        }
        if finding.direction == "unclear":
            return tr(
                "{variable}: no clear link with {outcome} (for {step}, 95% interval {interval}).",
                **words,
            )
        if finding.direction == "mixed":
            return tr(
                "{variable}: no one link with {outcome} holds throughout (on average {effect} for "
                "{step}, 95% interval {interval}).",
                effect=effects.text(effect.estimate),
                **words,
            )
        if effect.lower <= 0 <= effect.upper:
            return tr(
                "{variable}: the link with {outcome} is clear only in part (on average {effect} "
                "for {step}, 95% interval {interval}).",
                effect=effects.text(effect.estimate),
                **words,
            )
        return tr(
            "{variable}: {step} goes with {difference} (95% interval {interval}).",
            difference=self._difference(effect.estimate),
            **words,
        )

    def interval(self, effect: Effect) -> str:
        text = self.effects.text
        return tr("{low} to {high}", low=text(effect.lower), high=text(effect.upper))

    def _difference(self, effect: float) -> str:
        effects = self.effects
        words = {"size": effects.text(effect, signed=False), "outcome": effects.outcome.in_sentence}
        if effects.relative:
            if effect > 0:
                return tr("{size} higher {outcome}", **words)
            return tr("{size} lower {outcome}", **words)
        if effect > 0:
            return tr("{outcome} higher by {size}", **words)
        return tr("{outcome} lower by {size}", **words)

    def _strength(self, finding: Finding) -> str:
        if finding.hangs_on:
            return tr("What link there is rests on one station, {name}.", name=finding.hangs_on)
        if finding.strength == "between neighbours":
            return tr("It holds even between neighbouring stations.")
        if finding.strength == "with the district":
            return tr(
                "It is clear only between districts, so something else about them may explain it."
            )
        if finding.location_share > MOSTLY_LOCATION:
            return tr("Neighbouring stations differ too little in it to tell it from location.")
        if not finding.effect.lower <= 0 <= finding.effect.upper:
            return tr("That is too weak to count as a finding.")
        return ""

    def _group(self, finding: Finding) -> str:
        if finding.group is None:
            return ""
        others = [self.effects.name(v) for v in finding.group.variables if v != finding.variable]
        return tr(
            "It cannot be told apart from {variables}; the figure is for them moving together.",
            variables=listing(others, most=20),
        )

    def _curve(self, finding: Finding, curve: Curve) -> str:
        label, text = self.effects.label(finding.variable), self.effects.text
        at = {"value": amount_text(float(f"{curve.threshold:.2g}"), label)}
        shapes = {
            "levels off": tr("It levels off at about {value}", **at),
            "sets in": tr("It sets in at about {value}", **at),
            "peaks": tr("It peaks at about {value}", **at),
            "dips": tr("It is lowest at about {value}", **at),
            "steepens": tr("It steepens at about {value}", **at),
            "flattens": tr("It flattens at about {value}", **at),
        }
        return tr(
            "{bend}: the step goes with {below} below that, and {above} above.",
            bend=shapes[curve.shape],
            below=text(curve.below.estimate),
            above=text(curve.above.estimate),
        )

    def _variation(self, variation: Variation) -> list[str]:
        text, places = self.effects.text, self.places
        parts = [tr("It differs from place to place.")]
        if gradient := places.gradient(variation.effect):
            parts[0] = tr(
                "It differs from place to place, averaging {inner} {near} and {outer} {far}.",
                inner=text(gradient.inner),
                near=places.within(gradient.inner_km),
                outer=text(gradient.outer),
                far=places.beyond(gradient.outer_km),
            )
        sides = [(variation.higher, tr("positive")), (variation.lower, tr("negative"))]
        for side, sign in sorted(sides, key=lambda pair: -pair[0].sum()):
            if not side.any():
                continue
            low, high = (text(end) for end in np.quantile(variation.effect[side], [0, 1]))
            words = {"sign": sign, "count": side.sum(), "rows": len(side)}
            words["range"] = low if low == high else tr("{low} to {high}", low=low, high=high)
            if side.mean() > 0.85:
                part = tr("It is {sign} at {count:,} of {rows:,} stations ({range}).", **words)
            else:
                part = tr(
                    "It is {sign} at {count:,} of {rows:,} stations ({range}), {where}.",
                    where=places.where(side),
                    **words,
                )
            parts.append(part)
        return parts
