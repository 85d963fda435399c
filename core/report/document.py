"""A report's content, apart from how it is saved. All text is plain, and escaped on output."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING, TypeAlias

from ..i18n import tr

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Number:
    """A cell that shows one text and exports its full value."""

    value: float
    text: str
    marked: bool = False


Cell: TypeAlias = str | int | float | Number | None


@dataclass(frozen=True)
class Text:
    text: str


@dataclass(frozen=True)
class Caution:
    """A paragraph that the reader must not miss."""

    text: str


@dataclass(frozen=True)
class Verbatim:
    """Text whose line breaks matter, such as a model's syntax."""

    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""

    def is_numeric(self, column: int) -> bool:
        cells = (row[column] for row in self.rows if column < len(row))
        return any(cell is not None and not isinstance(cell, str) for cell in cells)


@dataclass(frozen=True)
class Chart:
    """A figure, drawn only when it is saved. Narrow ones stand side by side on the page."""

    title: str
    draw: Callable[[Figure], None]
    size: tuple[float, float] = (7.0, 3.2)
    """Inches; the page is about 10 wide."""
    note: str = ""


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


Block: TypeAlias = Text | Caution | Verbatim | Bullets | Table | Chart | Section


@dataclass(frozen=True)
class Report:
    title: str
    sections: Sequence[Section]
    subtitle: str = ""


def about_layer(name: str) -> str:
    """A report's subtitle."""
    return tr("A StationLens report on layer “{layer}”", layer=name) if name else ""


def settings_table(settings: Sequence[tuple[str, str]]) -> Table:
    return Table(tr("Settings"), [tr("Setting"), tr("Value")], settings)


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


def cell_text(cell: Cell) -> str:
    if cell is None or isinstance(cell, str):
        return cell or ""
    if isinstance(cell, Number):
        return cell.text
    return f"{cell:,}" if isinstance(cell, Integral) else number_text(cell)
