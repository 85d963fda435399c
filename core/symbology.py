"""How a field is coloured. QGIS's renderers and the report's maps both draw from this."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import Bools, Column, Floats
from .formatting import number_text
from .i18n import tr

# Cynthia Brewer's colour-blind-safe RdBu and YlGnBu schemes (ColorBrewer), weakest first.
BLUES = ("#92c5de", "#4393c3", "#2166ac", "#053061")
REDS = ("#f4a582", "#d6604d", "#b2182b", "#67001f")
RISING = ("#ffffcc", "#a1dab4", "#41b6c4", "#2c7fb8", "#253494")
# Paul Tol's colour-blind-safe "muted" scheme, for kinds that have no order.
DISTINCT = ("#332288", "#88ccee", "#44aa99", "#117733", "#999933", "#cc6677", "#882255", "#aa4499")
NEAR_ZERO = "#f5ebd0"
GREY = "#c9c9c9"
NO_DATA = "#ffffff"
SLIVER = 0.02
"""A class with a smaller share of the coloured rows joins its neighbour."""


@dataclass(frozen=True)
class MapClass:
    """The rows whose ``field`` meets every condition that is set; all rows if it has no field."""

    label: str
    colour: str
    field: str | None = None
    above: float | None = None
    up_to: float | None = None
    equals: str | float | None = None
    is_null: bool = False
    given: str | None = None
    """Another field, which must have a value."""
    size: float | None = None
    """Overrides the style's."""
    suffix: str = ""
    """Follows the field's value where that is shown: "%"."""

    def members(self, table: Mapping[str, NDArray[Any]]) -> Bools:
        if self.field is None:
            return np.ones(len(next(iter(table.values()))), dtype=bool)
        values = table[self.field]
        chosen = _is_null(values) == self.is_null
        if self.above is not None:
            chosen &= values > self.above
        if self.up_to is not None:
            chosen &= values <= self.up_to
        if self.equals is not None:
            chosen &= values == self.equals
        if self.given is not None:
            chosen &= ~_is_null(table[self.given])
        return np.asarray(chosen)


@dataclass(frozen=True)
class Symbology:
    """A named style. The heading stands over the classes in the legend."""

    name: str
    heading: str
    classes: Sequence[MapClass]
    opacity: float = 1.0
    size: float | None = None
    """Millimetres: a point's diameter or a line's width, where the usual one does not suit."""
    outline: bool = True

    def shows_pattern(self, table: Mapping[str, NDArray[Any]]) -> bool:
        """Whether a map has two colours or more, and so says what a sentence could not."""
        return len({c.colour for c in self.classes if c.members(table).any()} - {NO_DATA}) > 1


def plain(name: str, colour: str, *, opacity: float = 1.0, size: float | None = None) -> Symbology:
    return Symbology(name, "", [MapClass(name, colour)], opacity, size)


def sequential(column: Column, heading: str = "") -> Symbology:
    """Up to five classes of about equal counts, light to dark."""
    values = np.asarray(column.values, dtype=float)
    known = values[np.isfinite(values)]
    classes = []
    if len(known):
        text = partial(number_text, digits=1 if is_whole(known) else 3)
        quantiles = np.quantile(known, [0.2, 0.4, 0.6, 0.8], method="lower")
        inner = sorted({b for q in quantiles if known.min() <= (b := _round(q)) < known.max()})
        shades = np.linspace(0, 4, len(inner) + 1).round().astype(int) if inner else [2]
        for (low, high), shade in zip(pairwise([None, *inner, None]), shades, strict=True):
            shaded = MapClass("", RISING[shade], column.name, low, high)
            inside = known[shaded.members({column.name: known})]
            if len(inside):
                classes.append(replace(shaded, label=_span(inside.min(), inside.max(), text)))
    return Symbology(column.name, heading or column.title, [*classes, *_gaps(column)])


def diverging(
    column: Column,
    heading: str = "",
    *,
    masked_from: Column | None = None,
    text: Callable[[float], str] = number_text,
    even: bool = False,
) -> Symbology:
    """Round steps over the values' range: red above zero, blue below.

    With ``masked_from``, rows that have a value there and none in ``column`` are drawn grey.
    Values whose differences mean nothing are ``even``, and get one shade for each sign.
    """
    values = np.asarray(column.values, dtype=float)
    known = values[np.isfinite(values)]
    classes = []
    if len(known):
        low, high = np.quantile(known, [0.02, 0.98])
        reach, both_signs = max(-low, high), known.min() <= 0 < known.max()
        # Nearly equal values get one middle shade: more would make a trifle look like a pattern.
        is_even = even or (not both_signs and high - low < 0.1 * reach)
        step = round_step((reach if both_signs else high - low) / len(REDS))
        for sign, shades in ((1, REDS), (-1, BLUES)):
            side = known[(known > 0) == (sign > 0)]
            if not len(side):
                continue
            edges = [] if is_even else _edges(side, step, max(2, SLIVER * len(known)))
            bounds = [0.0 if sign > 0 else None, *edges, None if sign > 0 else 0.0]
            ends = list(pairwise([side.min(), *edges, side.max()]))
            depths = np.linspace(0, 3, len(ends)).round()[::sign] if edges else np.ones(1)
            if both_signs and edges:
                depths = np.arange(len(ends), dtype=float)[::sign]
            for (above, up_to), span, depth in zip(pairwise(bounds), ends, depths, strict=True):
                label = _span(span[0], span[1], text)
                classes.append(MapClass(label, shades[int(depth)], column.name, above, up_to))
        classes.sort(key=lambda each: np.inf if each.above is None else -each.above)
    if masked_from is not None:
        label = tr("Not significant")
        classes.append(MapClass(label, GREY, column.name, is_null=True, given=masked_from.name))
    classes += _gaps(column if masked_from is None else masked_from)
    return Symbology(column.name, heading or column.title, classes)


def residual_classes(column: Column, heading: str) -> Symbology:
    """Standardised residuals, with the unremarkable middle left pale."""
    edges = [None, 2.5, 1.5, 0.5, -0.5, -1.5, -2.5, None]
    colours = [*REDS[2::-1], NEAR_ZERO, *BLUES[:3]]
    classes = [
        MapClass(_open_span(low, high), colour, column.name, low, high)
        for (high, low), colour in zip(pairwise(edges), colours, strict=True)
    ]
    return Symbology(column.name, heading, [*classes, *_gaps(column)])


def categories(
    column: Column, kinds: Mapping[Any, tuple[str, str]], heading: str = ""
) -> Symbology:
    """``kinds`` maps each value to its label and colour."""
    classes = [
        MapClass(label, colour, column.name, equals=value)
        for value, (label, colour) in kinds.items()
    ]
    return Symbology(column.name, heading or column.title, [*classes, *_gaps(column)])


def is_whole(values: Floats) -> bool:
    return bool(np.array_equal(values, values.round(), equal_nan=True))


def _edges(values: Floats, step: float, least: float) -> list[float]:
    """At most three multiples of the step, between which no class is narrow or nearly empty."""
    low, high = np.quantile(values, [0.02, 0.98])
    counts = range(int(np.ceil(low / step)), int(np.floor(high / step)) + 1)
    edges = [float(f"{k * step:.12g}") for k in counts[:6]]
    edges = [e for e in edges if values.min() + step / 4 <= e <= values.max() - step / 4]
    while edges:
        held = np.bincount(np.searchsorted(edges, values), minlength=len(edges) + 1)
        if held.min() >= least and len(edges) < len(REDS):
            break
        del edges[min(int(held.argmin()), len(edges) - 1)]
    return edges


def _is_null(values: NDArray[Any]) -> Bools:
    if values.dtype == object:
        return np.array([value is None for value in values], dtype=bool)
    return ~np.isfinite(values) if values.dtype.kind == "f" else np.zeros(len(values), dtype=bool)


def _gaps(column: Column) -> list[MapClass]:
    gap = MapClass(tr("No data"), NO_DATA, column.name, is_null=True)
    return [gap] if _is_null(column.values).any() else []


def _span(low: float, high: float, text: Callable[[float], str] = number_text) -> str:
    start, end = text(low), text(high)
    return start if start == end else tr("{low} to {high}", low=start, high=end)


def _open_span(low: float | None, high: float | None) -> str:
    if low is None or high is None:
        return f"> {low}" if high is None else f"≤ {high}".replace("-", "−")
    return tr("{low} to {high}", low=low, high=high).replace("-", "−")


def _round(value: float) -> float:
    return float(f"{value:.3g}")


def round_step(least: float, among: Sequence[float] = (1, 1.5, 2, 2.5, 3, 4, 5, 7.5)) -> float:
    """The smallest round step of at least this size."""
    if least <= 0:
        return 1.0
    steps: Floats = 10.0 ** np.floor(np.log10(least)) * np.array([*among, 10])
    return float(steps[steps >= least][0])
