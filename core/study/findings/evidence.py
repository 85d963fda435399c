"""A finding for every offered variable, from one SVC model of them all. Nothing is selected."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays import Bools, Floats
from ...progress import SILENT, Progress
from ...regression.design import Design
from ...regression.engine.threads import one_blas_thread
from ...regression.inference.records import CONFOUNDED_SHARE
from ...regression.results import Fit
from ...regression.svc.evidence import Contrast, Test
from ...regression.svc.levels import (
    DISTRICT_LEVEL,
    FURTHER_LEVEL,
    LEVEL,
    USUAL_LEVEL,
    false_sign_rate,
)
from ...regression.svc.model import SVC, SvcFit, fit_svc
from ...wording.labels import Labels
from ...wording.steps import in_outcome_terms
from ..effects import Effects
from .curves import Hinge, hinge
from .finding import Curve, Direction, Effect, Finding, Group, Strength, Variation
from .groups import central_first, inseparable, joined, moving_with


@one_blas_thread()
def findings(
    design: Design,
    fits: Sequence[Fit] = (),
    labels: Labels | None = None,
    *,
    progress: Progress = SILENT,
) -> tuple[Finding, ...]:
    """The surest first. SVC is fitted unless it is among ``fits``; past its limit, none."""
    if not design.variables or design.n > SVC.most_rows(len(design.terms)):
        return ()
    fitted = (fit for fit in fits if isinstance(fit, SvcFit) and fit.design.terms == design.terms)
    fit = next(fitted, None) or fit_svc(design, progress=progress.quiet())
    judge = _Judge(fit, Effects(design, labels or Labels()))
    # Comparing neighbours tells a variable that differs between them from one that does not.
    smooth = fit.location_share[1:] >= CONFOUNDED_SHARE
    alike = np.where(_of_one_layer(design.variables), 1, judge.correlations)
    alike *= smooth[:, None] == smooth
    groups = joined(alike, inseparable(judge.correlations, design.n), judge.between)
    found = [judge.finding(j, group) for group, _ in progress.over(groups) for j in group]
    rank = {"between neighbours": 0, "with the district": 1, None: 2}
    return tuple(sorted(found, key=lambda f: (rank[f.strength], float(f"{f.p:.6g}"), f.variable)))


def _of_one_layer(variables: Sequence[str]) -> Bools:
    """Pairs that count the same people or jobs: each holding the other equal would hide both."""
    layers = np.array([re.sub(r"^(pop|job)_(density|served|wider)$", r"\1_", v) for v in variables])
    return np.asarray(layers[:, None] == layers)


@dataclass(frozen=True)
class _Judge:
    """Variables are counted from 0, so variable j is term j + 1."""

    fit: SvcFit
    effects: Effects

    @cached_property
    def correlations(self) -> Floats:
        z = self.fit.posterior.z
        return np.asarray(z.T @ z / len(z))

    def _along(self, j: int, group: list[int]) -> Floats:
        return np.pad(moving_with(self.correlations, j, group), (1, 0))

    def between(self, group: list[int]) -> Test:
        evidence, central = self.fit.evidence, central_first(self.correlations, group)[0]
        return evidence.contrast(evidence.between(self._along(central, group))).test

    def finding(self, j: int, group: list[int]) -> Finding:
        fit, evidence, along = self.fit, self.fit.evidence, self._along(j, group)
        design, term = fit.design, fit.design.variables[j]
        slope, share = evidence.between(along), float(fit.location_share[1:][group].mean())
        citywide = evidence.contrast(slope)
        strength: Strength = "between neighbours"
        signs, hangs_on = set(), None
        if citywide.test.holds(LEVEL):
            signs = {np.sign(citywide.estimate)}
            if not evidence.outlasts_district(along):
                strength = "with the district"
        elif (overall := evidence.contrast(evidence.overall(along))).test.holds(DISTRICT_LEVEL):
            citywide, signs, strength = overall, {np.sign(overall.estimate)}, "with the district"
            slope = evidence.overall(along)
        elif citywide.test.p < LEVEL:
            hangs_on = design.stations[fit.scores.order[citywide.test.row]]

        varies, bends = evidence.varies(along), evidence.bends(j + 1)
        curve = variation = None
        if share >= CONFOUNDED_SHARE:
            # Its curve or its local effects would be the map of the outcome under another name.
            strength = "with the district"
        else:
            if bends.holds(FURTHER_LEVEL) and (bent := hinge(evidence, j + 1, slope)).signs:
                curve, signs = self._curve(term, bent), signs | bent.signs
            if varies.holds(FURTHER_LEVEL) and (variation := self._variation(term, along)):
                sides = {1.0: variation.higher, -1.0: variation.lower}
                signs |= {sign for sign, side in sides.items() if side.any()}
        encoding = design.encoding_of(term)
        return Finding(
            outcome=design.outcome,
            variable=term,
            field=encoding.field,
            level=encoding.levels[encoding.terms.index(term)] if encoding.levels else None,
            reference=encoding.reference,
            direction=_direction(signs),
            strength=strength if signs else None,
            step=self.effects.step(term),
            relative=self.effects.relative,
            effect=self._effect(term, citywide),
            p=citywide.test.p,
            p_varies=varies.p,
            p_curved=bends.p,
            location_share=share,
            group=self._group(group),
            curve=curve,
            variation=variation,
            hangs_on=None if signs else hangs_on,
        )

    def _of_step(self, term: str, slopes: Floats) -> Floats:
        scale = self.fit.scores.per_term[self.fit.design.terms.index(term)]
        return self.effects.of_step(term, slopes * scale)

    def _effect(self, term: str, slope: Contrast) -> Effect:
        ends = slope.estimate + slope.margin * np.array([0.0, -1, 1])
        return Effect(*self._of_step(term, ends).tolist())

    def _group(self, group: list[int]) -> Group | None:
        if len(group) == 1:
            return None
        names, members = self.fit.design.variables, central_first(self.correlations, group)
        opposed = (j for j in members if self.correlations[members[0], j] < 0)
        return Group(
            variables=tuple(names[j] for j in members), opposed=tuple(names[j] for j in opposed)
        )

    def _curve(self, term: str, bent: Hinge) -> Curve:
        design = self.fit.design
        values = design.values[term]
        heights = bent.heights + np.outer([0, -1, 1], bent.margins)
        heights *= self.fit.scores.y_scale * design.y_scale
        effect, lower, upper = in_outcome_terms(heights, relative=self.effects.relative)
        return Curve(
            values=np.quantile(values, bent.shares, method="nearest"),
            effect=effect,
            lower=lower,
            upper=upper,
            threshold=float(np.quantile(values, bent.threshold, method="nearest")),
            shape=bent.shape,
            below=self._effect(term, bent.below),
            above=self._effect(term, bent.above),
        )

    def _variation(self, term: str, along: Floats) -> Variation | None:
        """None if the sign is sure nowhere."""
        evidence = self.fit.evidence
        surfaces = evidence.basis.surfaces.at(self.fit.design.coordinates)
        slopes, errors = evidence.local(along, surfaces)
        sure = false_sign_rate(slopes / errors) < USUAL_LEVEL
        if not sure.any():
            return None
        higher, lower = sure & (slopes > 0), sure & (slopes < 0)
        return Variation(effect=self._of_step(term, slopes), higher=higher, lower=lower)


def _direction(signs: set[float]) -> Direction:
    if len(signs) == 1:
        return "higher" if 1 in signs else "lower"
    return "mixed" if signs else "unclear"
