"""How a model's results are mapped."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..arrays import Column
from ..i18n import tr
from ..regression.design import INTERCEPT
from ..regression.inference.masking import MaskedTerm
from ..symbology import Symbology, diverging, residual_classes, sequential


def term_style(masked: MaskedTerm, coefficients: Column, significant: Column) -> Symbology:
    """Significant coefficients about zero, the rest grey, under a heading that names the rule."""
    lines = [tr("{term}: local coefficient", term=masked.term.name), mask_caption(masked)]
    if masked.term.confounded:
        lines.append(location_caption())
    style = diverging(significant, "\n".join(lines), masked_from=coefficients)
    return replace(style, name=masked.term.name)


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
