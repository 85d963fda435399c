"""A report's content, apart from how it is saved. All text is plain, and escaped on output."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING, TypeAlias

from ..formatting import Number, number_text
from ..i18n import tr

if TYPE_CHECKING:
    from .drawing.canvas import Canvas


MOST_BYTES = 1_700_000

Cell: TypeAlias = str | int | float | Number | None


@dataclass(frozen=True)
class Text:
    text: str


@dataclass(frozen=True)
class Lead:
    """The answer, in larger type."""

    text: str


@dataclass(frozen=True)
class Caution:
    """A paragraph that the reader must not miss. A page shows each once, where it first stands."""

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
    draw: Callable[[Canvas], None]
    size: tuple[float, float] = (7.0, 3.2)
    """Inches; the page is 12 wide."""
    note: str = ""
    is_map: bool = False
    """A map may be drawn at any size."""


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
    folded: bool = False
    """Shown as its title alone until it is clicked or printed."""


Block: TypeAlias = Lead | Text | Caution | Verbatim | Bullets | Table | Chart | Section


@dataclass(frozen=True)
class Report:
    title: str
    sections: Sequence[Section]
    subtitle: str = ""
    most_bytes: int = MOST_BYTES
    """Of its figures. Past it, the last maps no longer name their stations on hover."""


def about_layer(name: str) -> str:
    """A report's subtitle."""
    return tr("A StationLens report on layer “{layer}”", layer=name) if name else ""


def associations_caution() -> Caution:
    return Caution(
        tr(
            "These are associations, not causes. They show what goes together at these "
            "stations, and do not by themselves show what would happen if something changed."
        )
    )


def settings_table(settings: Sequence[tuple[str, str]]) -> Table:
    return Table(tr("Settings"), [tr("Setting"), tr("Value")], settings)


def cell_text(cell: Cell) -> str:
    if cell is None or isinstance(cell, str):
        return cell or ""
    if isinstance(cell, Number):
        return cell.text
    return (
        f"{cell:,}"
        if isinstance(cell, Integral)
        else number_text(cell, 1 if float(cell).is_integer() else 3)
    )
