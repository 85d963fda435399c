"""Whether a variable's effect differs between outcomes that are counted at the same stations.

Two outcomes' intervals cannot be compared, as their errors rise and fall together. So the contrast
itself is modelled: at each station, one outcome's logarithm less the mean of the others'. What the
outcomes share cancels, and what is left gets the same model and test as any outcome.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats
from ..errors import InputError
from ..i18n import tr
from ..progress import SILENT, Progress
from ..regression.design import Design, prepare
from ..statistics import is_constant
from ..wording.labels import Labels
from ..wording.steps import Step, in_outcome_terms
from .findings.evidence import findings
from .findings.finding import Finding

LEVEL = 0.05


@dataclass(frozen=True, kw_only=True)
class Difference:
    variable: str
    p: float
    """Of the effect being the same for all, with Bonferroni's correction for their number."""
    differs: bool
    highest: str
    lowest: str
    """The outcomes with the most positive and the most negative effect."""
    step: Step
    gap: float
    """The step's effect on the ratio of those two if ``relative``, or else on their difference."""
    relative: bool


def differences(
    designs: Sequence[Design], labels: Labels | None = None, progress: Progress = SILENT
) -> tuple[Difference, ...]:
    """``designs`` come from one table. Empty if their outcomes have no common scale or rows."""
    shared = np.all([design.used for design in designs], axis=0)
    relative = any(design.log_outcome for design in designs)
    if len(designs) < 2 or not shared.any():
        return ()
    if relative and any(design.observed.min() < 0 for design in designs):
        return ()
    scaled = np.array([_on_common_scale(d, relative)[shared[d.used]] for d in designs])
    count = len(designs)
    contrasts = (scaled - scaled.mean(axis=0)) * count / (count - 1)
    try:
        found = [
            _findings_of(contrast, designs[0], shared, labels or Labels(), part)
            for contrast, part in progress.over(list(contrasts[: 1 if count == 2 else count]))
        ]
    except InputError:
        return ()
    outcomes = [design.outcome for design in designs]
    variables = dict.fromkeys(variable for each in found for variable in each)
    return tuple(_difference([f.get(v) for f in found], outcomes, relative) for v in variables)


def method() -> str:
    return tr(
        "To test whether an effect differs between outcomes at the same stations, each outcome "
        "less the mean of the others (in logarithms, if any outcome is) was modelled like an "
        "outcome itself; with more than two, the smallest p-value was multiplied by their number."
    )


def _on_common_scale(design: Design, relative: bool) -> Floats:
    values = design.observed
    if design.log_outcome or not relative:
        return design.transform.forward(values)
    return np.log(values + (0 if values.min() > 0 else np.median(values[values > 0]) / 10))


def _findings_of(
    contrast: Floats, first: Design, shared: Bools, labels: Labels, progress: Progress
) -> dict[str, Finding]:
    if is_constant(contrast) or np.ptp(contrast) < 1e-9 * first.y_scale:
        return {}
    rows = shared[first.used]
    table = {name: first.values[name][rows] for name in first.fields}
    # Being centred, it is never taken for a skewed outcome and logged again.
    table[first.outcome] = contrast - contrast.mean()
    design = prepare(
        table, first.outcome, first.fields, first.coordinates[rows], stations=first.stations[rows],
        transform=first.scaling.automatic, droppable=True,
    )  # fmt: skip
    return {f.variable: f for f in findings(design, labels=labels, progress=progress.quiet())}


def _difference(
    found: Sequence[Finding | None], outcomes: Sequence[str], relative: bool
) -> Difference:
    effects = np.array([finding.effect.estimate if finding else 0.0 for finding in found])
    effects = np.append(effects, -effects) if len(found) == 1 else effects
    surest = min(filter(None, found), key=lambda finding: finding.p)
    p, count = min(1.0, surest.p * len(found)), len(outcomes)
    gap = np.ptp(effects, keepdims=True) * (count - 1) / count
    return Difference(
        variable=surest.variable,
        p=p,
        differs=p < LEVEL and surest.is_clear,
        highest=outcomes[int(effects.argmax())],
        lowest=outcomes[int(effects.argmin())],
        step=surest.step,
        gap=float(in_outcome_terms(gap, relative=relative)[0]),
        relative=relative,
    )
