"""Numbers as a reader sees them, in sentences, tables and legends."""

from __future__ import annotations

import math
from dataclasses import dataclass

from .i18n import tr


@dataclass(frozen=True)
class Number:
    """A cell that shows one text and exports its full value."""

    value: float
    text: str
    marked: bool = False


def number_text(value: float, digits: int = 3) -> str:
    """A number for reading: about ``digits`` significant figures, and whole numbers in full."""
    if not math.isfinite(value):
        return "–" if math.isnan(value) else "∞" if value > 0 else "−∞"
    if value == 0:
        return "0"
    magnitude = math.floor(math.log10(abs(value)))
    if not -5 <= magnitude < 12:
        return f"{value:.{digits - 1}e}".replace("-", "−")
    return f"{value:,.{max(0, digits - 1 - magnitude)}f}".replace("-", "−")


def fixed(value: float, decimals: int = 3, *, marked: bool = False) -> Number:
    """A cell with a set number of decimals."""
    text = f"{value:,.{decimals}f}".replace("-", "−") if math.isfinite(value) else "–"
    return Number(value, text, marked)


def percent(share: float, decimals: int = 0) -> Number:
    return Number(share, f"{share:.{decimals}%}" if math.isfinite(share) else "–")


def p_value(p: float) -> Number:
    return Number(p, "< 0.001") if p < 0.001 else fixed(p)


def stars(p: float) -> str:
    """Both papers' marks: *** for p ≤ 0.01, ** for p ≤ 0.05, * for p ≤ 0.1."""
    return "*" * sum(bool(p <= level) for level in (0.01, 0.05, 0.1))


def row_names(count: int) -> list[str]:
    """What to call stations that have no name."""
    pattern = tr("row {number}", number="{}")
    return [pattern.format(number) for number in range(1, count + 1)]
