"""The change in a variable for which its effect is stated, and that effect as text."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..formatting import number_text
from ..i18n import tr
from .labels import SHARE, Label

_SMALL_COUNT = 10
"""Below this typical value, a tenth more of something that is counted means nothing."""


@dataclass(frozen=True)
class Step:
    """From ``start`` to ``end``, in the variable's own units.

    The effect is the coefficient times the step on the model's scale: f(end) − f(start).
    """

    text: str
    start: float
    end: float
    is_repeatable: bool = True
    """Whether the text fits any starting value, as "1 km more" does and "1 against 0" does not."""

    def of(self, variable: str) -> str:
        return tr("{variable}, {step}", variable=variable, step=self.text)

    @property
    def is_proportional(self) -> bool:
        return self.text == tr("10% more")


def natural_step(values: Floats, label: Label, *, logged: bool = False) -> Step:
    """``values`` are in their own units; ``logged`` if the model takes their logarithm."""
    known = values[np.isfinite(values)]
    levels = np.unique(known)
    if set(levels.tolist()) <= {0.0, 1.0}:
        return Step(tr("yes against no"), 0.0, 1.0)
    if len(levels) == 2:
        return _against(float(levels[0]), float(levels[1]), label)
    is_count = bool((known == known.round()).all())
    typical = float(np.quantile(known, 0.5, method="lower"))
    size = _round_size(float(known.std()))
    size = max(size, 1.0) if is_count else size
    if not logged:
        return Step(_more(size, label), typical, typical + size)
    positive = float(np.quantile(np.abs(known[known != 0]), 0.5, method="lower"))
    is_small = is_count and positive < _SMALL_COUNT
    if levels[0] < 0 or (is_small and typical == 0):
        start = float(f"{round(typical / size) * size:.12g}")
        return _against(start, start + (1 if is_small else size), label)
    if is_small:
        return Step(tr("twice as many"), positive, 2 * positive)
    if label.unit == SHARE or (levels[-1] <= 1 and not label.unit):
        # "10% more" of a share would be read as ten points.
        return Step(tr("twice as much"), positive, 2 * positive)
    return Step(tr("10% more"), positive, 1.1 * positive)


def category_step(category: str, base: str) -> Step:
    return Step(tr("{one} against {other}", one=category, other=base), 0.0, 1.0)


def in_outcome_terms(change: Floats, *, relative: bool) -> Floats:
    """A change in the outcome's logarithm, if ``relative``, as a fraction: 0.05 for 5% more."""
    return np.expm1(np.minimum(change, 700)) if relative else change


def effect_text(effect: float, *, relative: bool, signed: bool = True) -> str:
    """An effect in the outcome's terms: "+4.2%" for a ``relative`` 0.042, or else "+120"."""
    shown = 100 * effect if relative else effect
    shown = float(f"{shown if signed else abs(shown):.2g}")
    if relative and -1 < effect < -0.99 and signed:
        shown = math.ceil(1000 * effect) / 10
    sign = "+" if signed and shown > 0 else ""
    return sign + number_text(shown, 3 if 99 < -shown < 100 else 2) + "%" * relative


def change_title(outcome: Label, *, relative: bool) -> str:
    """What the numbers of a legend or an axis are. Nothing is said to change: stations differ."""
    if relative:
        return tr("Difference in {outcome} (%)", outcome=outcome.in_sentence)
    unit = f" ({outcome.unit})" if outcome.unit else ""
    return tr("Difference in {outcome}", outcome=outcome.in_sentence) + unit


def amount_text(value: float, label: Label) -> str:
    """A variable's value with its unit."""
    if label.unit == SHARE:
        return _plain(100 * value) + "%"
    return f"{_plain(value)} {label.unit}".strip()


def _more(size: float, label: Label) -> str:
    if label.unit in (SHARE, "%"):
        points = 100 * size if label.unit == SHARE else size
        if math.isclose(points, 1):
            return tr("1 point more")
        return tr("{count} points more", count=_plain(points))
    noun, per, rest = label.unit.partition(" per ")
    if size == 1 and noun.endswith("s"):
        # Not "1 stops per km²": the label already says what is counted.
        label = Label(label.text, (per + rest).strip())
    if label.unit.startswith("per "):
        return tr("{count} more {per}", count=_plain(size), per=label.unit)
    return tr("{amount} more", amount=amount_text(size, label))


def _against(start: float, end: float, label: Label) -> Step:
    bare = label if label.unit == SHARE else Label("")
    text = tr("{one} against {other}", one=amount_text(end, label), other=amount_text(start, bare))
    return Step(text, start, end, is_repeatable=False)


def _round_size(spread: float) -> float:
    """The largest power of ten that is not much more than a standard deviation."""
    return float(10.0 ** math.floor(math.log10(2 * spread))) if spread > 0 else 1.0


def _plain(value: float) -> str:
    text = number_text(float(f"{value:.3g}") if value != round(value) else value)
    return text.rstrip("0").rstrip(".") if "." in text and "e" not in text else text
