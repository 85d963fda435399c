"""How a model's results are mapped."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ..arrays import Column
from ..formatting import number_text
from ..i18n import tr
from ..regression.design import INTERCEPT
from ..regression.inference.masking import MaskedTerm
from ..symbology import GREY, NO_DATA, Symbology, diverging, residual_classes, sequential


def term_style(
    masked: MaskedTerm,
    coefficients: Column,
    significant: Column,
    effects: Column | None = None,
    *,
    p_varies: float | None = None,
) -> Symbology:
    """Significant values about zero, the rest grey, under a heading that names the rule.

    The classes are of the ``effects`` of a natural step, if the layer has them. A model with a
    test of its own shrinks an effect that is not shown to vary, and what is left gets one shade.
    """
    even = masked.term.p_model is not None and (p_varies or 0) > 0.05
    name = tr("Intercept") if masked.term.name == INTERCEPT else masked.term.name
    title = tr("{term}: local coefficient", term=name) if effects is None else effects.title
    lines = [*title.replace("：", ": ").rsplit(": ", effects is not None), mask_caption(masked)]
    heading = "\n".join(lines + [location_caption()] * masked.term.confounded)
    if effects is None:
        style = diverging(significant, heading, masked_from=coefficients)
    else:
        style = effect_style(effects, significant, heading, even=even)
    return replace(style, name=masked.term.name)


def effect_style(
    effects: Column, significant: Column, heading: str, *, even: bool = False
) -> Symbology:
    """The effects at the rows that have a value in ``significant``."""
    suffix = "%" if effects.unit == "%" else ""
    shown = replace(
        effects, values=np.where(np.isfinite(significant.values), effects.values, np.nan)
    )
    style = diverging(shown, heading, masked_from=effects, text=partial(_signed, suffix), even=even)
    classes = []
    for each in style.classes:
        if each.colour == GREY:
            classes.append(replace(each, field=significant.name))
        else:
            given = None if each.is_null else significant.name
            classes.append(replace(each, given=given, suffix=suffix))
    return replace(style, classes=classes)


def unmapped(name: str, style: Symbology, columns: Sequence[Column]) -> str:
    """What to say in place of a map that would have one colour; nothing if it has more."""
    table = {column.name: column.values for column in columns}
    if style.shows_pattern(table):
        return ""
    drawn = [c for c in style.classes if c.colour not in (GREY, NO_DATA) and c.members(table).any()]
    if not drawn:
        return tr("{variable} (significant nowhere)", variable=name)
    return tr("{variable} ({values} at every station)", variable=name, values=drawn[0].label)


def _signed(suffix: str, value: float) -> str:
    text = number_text(float(f"{value:.3g}"))
    text = text.rstrip("0").rstrip(".") if "." in text and "e" not in text else text
    return "+" * bool(value > 0) + text + suffix * bool(value != 0)


def mask_caption(masked: MaskedTerm) -> str:
    return tr("Mask: {rule}", rule=masked.rule_name)


def location_caption() -> str:
    return tr("⚠ Cannot be told apart from location")


def residual_style(column: Column) -> Symbology:
    heading = tr("Standardised residual\nRed: more than predicted")
    return replace(residual_classes(column, heading), name=tr("Residuals"))


def local_r2_style(column: Column) -> Symbology:
    return replace(sequential(column, tr("Local R²")), name=tr("Local R²"))


def most_telling_first(terms: Sequence[MaskedTerm]) -> list[MaskedTerm]:
    """The order of the styles: a layer opens on the effect that holds and varies most widely."""

    def rank(masked: MaskedTerm) -> tuple[bool, bool, bool, float]:
        shown = masked.term.coefficients[masked.significant]
        spread = float(shown.max() - shown.min()) / float(abs(shown).max()) if len(shown) else 0
        is_intercept = masked.term.name.casefold() == INTERCEPT.casefold()
        breadth = masked.share * (0.1 + spread)
        return masked.term.confounded, not breadth, is_intercept, -breadth

    return sorted(terms, key=rank)
