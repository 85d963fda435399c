"""The findings as a table, with a row for each outcome and offered variable."""

from __future__ import annotations

from ...i18n import tr
from ..effects import Effects
from ..outcome import OutcomeStudy
from ..sentences import Narrator
from ..stations import StationTable
from ..tables import Row

FINDINGS: dict[str, type] = {
    "outcome": object, "variable": object, "term": object, "direction": object,
    "strength": object, "step": object, "effect": float, "lower": float, "upper": float,
    "unit": object, "p": float, "varies": int, "threshold": float, "group": object,
    "sentence": object,
}  # fmt: skip


def finding_rows(study: OutcomeStudy, stations: StationTable) -> list[Row]:
    """A category has a row for each level's term. Relative effects are in per cent."""
    design, effects = study.design, Effects(study.design, stations.labels)
    narrator = Narrator(effects, stations.places.rows(design.used))
    rows: list[Row] = []
    for finding in study.findings:
        factor, effect = effects.factor, finding.effect
        rows.append({
            "variable": finding.field, "term": finding.variable, "direction": finding.direction,
            "strength": finding.strength, "step": finding.step.text,
            "effect": factor * effect.estimate, "lower": factor * effect.lower,
            "upper": factor * effect.upper, "p": finding.p, "varies": finding.varies,
            "unit": effects.unit or None,
            "threshold": finding.curve and finding.curve.threshold,
            "group": finding.group and ";".join(finding.group.variables),
            "sentence": narrator.sentence(finding),
        })  # fmt: skip
    for field in design.dropped:
        label = stations.labels[field].text
        said = tr("{variable}: the same at every station.", variable=label)
        if field in design.sparse:
            said = tr("{variable}: left out, as too few stations have a value.", variable=label)
        rows.append({"variable": field, "direction": "unclear", "varies": False, "sentence": said})
    return [{"outcome": design.outcome, **row} for row in rows]
