"""A finding in words, in the order of its evidence: citywide, then its curve, then where."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Floats
from ..i18n import listing, sentences, tr
from ..regression.inference.records import CONFOUNDED_SHARE
from ..wording.places import Places
from ..wording.steps import Step, amount_text
from .effects import Effects
from .findings.finding import Curve, Effect, Finding, Variation

CHANCE_FINDINGS = 0.1
"""How many findings as strong as this one chance may give in a study, before that is said."""


def sign_of(finding: Finding) -> int:
    """0 unless one direction is clear for the city as a whole."""
    if (
        finding.direction in ("mixed", "unclear")
        or finding.effect.lower <= 0 <= finding.effect.upper
    ):
        return 0
    return 1 if finding.effect.estimate > 0 else -1


@dataclass(frozen=True)
class Narrator:
    """``effects`` has the design with every offered variable, and ``places`` its rows."""

    effects: Effects
    places: Places

    def sentence(self, finding: Finding) -> str:
        parts = [self.headline(finding), self._strength(finding), self._group(finding)]
        if other := self.rests_on(finding):
            parts.append(
                tr(
                    "That is with {other} held equal; taken alone, it shows no such link.",
                    other=other,
                )
            )
        if finding.curve is not None:
            parts.append(self._curve(finding, finding.curve))
        if finding.variation is not None:
            parts += [self.unevenness(finding.variation), *self.stations(finding.variation)]
        return sentences(parts)

    def headline(self, finding: Finding) -> str:
        """The first sentence, which can stand alone."""
        effect = finding.effect
        if sign_of(finding) and (finding.curve or finding.variation):
            return tr(
                "{variable}: on average, {step} goes with {difference} (95% interval {interval}).",
                difference=self._difference(effect.estimate),
                **self._words(finding.variable, finding.step, effect),
            )
        if sign_of(finding) or not finding.is_clear:
            return self.citywide(finding.variable, finding.step, effect, is_clear=finding.is_clear)
        words = self._words(finding.variable, finding.step, effect)
        words["effect"] = self.effects.text(effect.estimate)
        if finding.direction == "mixed":
            return tr(
                "{variable}: the link with {outcome} runs both ways (on average {effect} for "
                "{step}, 95% interval {interval}).",
                **words,
            )
        return tr(
            "{variable}: the link with {outcome} is clear only in part (on average {effect} "
            "for {step}, 95% interval {interval}).",
            **words,
        )

    def may_be_chance(self, finding: Finding) -> bool:
        """Each variable is tested by itself, so among many an idle one will often pass."""
        is_plain = finding.strength == "between neighbours" and not (
            finding.curve or finding.varies
        )
        return is_plain and finding.p * len(self.effects.design.variables) > CHANCE_FINDINGS

    def companions(self, finding: Finding) -> list[str]:
        """The other members of its group."""
        members = finding.group.variables if finding.group else ()
        return [member for member in members if member != finding.variable]

    def rests_on(self, finding: Finding) -> str:
        """The variable that hides a clear link from a plain comparison of stations, if one does.

        Without this, a reader would take the finding for something that a map of the two shows.
        """
        design, sign = self.effects.design, sign_of(finding)
        if not sign or finding.group or len(design.variables) < 2:
            return ""
        own, correlations = design.variables.index(finding.variable), self._correlations
        if sign * correlations[own, -1] > 0:
            return ""
        slopes = np.linalg.lstsq(correlations[:-1, :-1], correlations[:-1, -1], rcond=1e-6)[0]
        hiding = -sign * correlations[own, :-1] * slopes
        hiding[own] = 0
        other = design.variables[hiding.argmax()]
        return self.effects.in_sentence(other) if hiding.max() > 0.05 else ""

    @cached_property
    def _correlations(self) -> Floats:
        """Of the variables, and last the outcome."""
        design = self.effects.design
        return np.asarray(np.corrcoef([*design.x.T[1:], design.y]))

    def citywide(self, term: str, step: Step, effect: Effect, *, is_clear: bool) -> str:
        words = self._words(term, step, effect)
        if not is_clear:
            return tr(
                "{variable}: no clear link with {outcome} (for {step}, 95% interval {interval}).",
                **words,
            )
        return tr(
            "{variable}: {step} goes with {difference} (95% interval {interval}).",
            difference=self._difference(effect.estimate),
            **words,
        )

    def _words(self, term: str, step: Step, effect: Effect) -> dict[str, str]:
        return {
            "variable": self.effects.label(term).text,
            "step": step.text,
            "outcome": self.effects.outcome.in_sentence,
            "interval": self.interval(effect),
        }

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
        if finding.is_clear and not sign_of(finding):
            return ""
        if self.may_be_chance(finding):
            return tr(
                "It shows between neighbouring stations, but weakly enough to be chance among "
                "{count} variables.",
                count=len(self.effects.design.variables),
            )
        if finding.strength == "between neighbours":
            return tr("It holds even between neighbouring stations.")
        if finding.strength == "with the district":
            return tr("It may only reflect other differences between districts.")
        if finding.location_share >= CONFOUNDED_SHARE:
            return tr("Neighbouring stations differ too little in it to tell it from location.")
        if not finding.effect.lower <= 0 <= finding.effect.upper:
            return tr("That is too weak to count as a finding.")
        return ""

    def _group(self, finding: Finding) -> str:
        if finding.group is None:
            return ""
        opposed, moves = finding.group.opposed, []
        for other in self.companions(finding):
            name = self.effects.in_sentence(other)
            if (other in opposed) == (finding.variable in opposed):
                moves.append(tr("a rise in {variable}", variable=name))
            else:
                moves.append(tr("a fall in {variable}", variable=name))
        return tr(
            "The figure includes what comes with it and cannot be told apart from it: {moves}.",
            moves=listing(moves, most=20),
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
        step, ends = finding.step, curve.values[[0, -1]]
        is_plain = self.effects.design.encoding_of(finding.variable).transform.kind == "none"
        overshoots = is_plain and step.end - step.start > np.abs(ends - curve.threshold).min()
        if overshoots or not step.is_repeatable:
            return tr("{phrase}.", phrase=shapes[curve.shape])
        return tr(
            "{bend}: {step} goes with {below} below that, and {above} above.",
            step=finding.step.text,
            bend=shapes[curve.shape],
            below=text(curve.below.estimate),
            above=text(curve.above.estimate),
        )

    def unevenness(self, variation: Variation) -> str:
        """For an effect that is shown to vary: its gradient from the centre, if it has one."""
        text, places = self.effects.text, self.places
        if (gradient := places.gradient(variation.effect)) is None:
            return tr("It differs from place to place.")
        return tr(
            "It differs from place to place, averaging {inner} {near} and {outer} {far}.",
            inner=text(gradient.inner),
            near=places.within(gradient.inner_km),
            outer=text(gradient.outer),
            far=places.beyond(gradient.outer_km),
        )

    def stations(self, variation: Variation) -> list[str]:
        text, places, parts = self.effects.text, self.places, []
        sides = [(variation.higher, tr("positive")), (variation.lower, tr("negative"))]
        for side, sign in sorted(sides, key=lambda pair: -pair[0].sum()):
            if not side.any():
                continue
            low, high = (text(end) for end in np.quantile(variation.effect[side], [0, 1]))
            words = {"sign": sign, "count": side.sum(), "rows": len(side)}
            words["range"] = low if low == high else tr("{low} to {high}", low=low, high=high)
            if side.all():
                part = tr("It is {sign} at every station ({range}).", **words)
            elif side.mean() > 0.85 or (side.mean() > 0.5 and not places.place(side)):
                part = tr("It is {sign} at {count:,} of {rows:,} stations ({range}).", **words)
            else:
                part = tr(
                    "It is {sign} at {count:,} of {rows:,} stations ({range}), {where}.",
                    where=places.where(side),
                    **words,
                )
            parts.append(part)
        return parts
