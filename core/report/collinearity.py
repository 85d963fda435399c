"""The part of a report that shows where variables cannot be told apart."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..arrays import Column
from ..formatting import Number, fixed, number_text
from ..i18n import tr
from ..regression.inference.collinearity import (
    HIGH_CONDITION,
    HIGH_PROPORTION,
    HIGH_VIF,
    Collinearity,
)
from ..symbology import NO_DATA, REDS, RISING, MapClass, Symbology
from .document import Block, Caution, Cell, Table, Text
from .maps import Basemap


def condition_style(column: Column) -> Symbology:
    """Fixed classes, so that red always means over the usual limit."""
    name, high = column.name, HIGH_CONDITION
    classes = [
        MapClass(f"> {high}", REDS[2], name, high),
        MapClass(tr("{low} to {high}", low=10, high=high), RISING[2], name, 10, high),
        MapClass("≤ 10", RISING[0], name, up_to=10),
    ]
    if np.isnan(column.values).any():
        classes.append(MapClass(tr("No data"), NO_DATA, name, is_null=True))
    return Symbology(name, tr("Local condition number"), classes)


def collinearity_blocks(
    found: Collinearity, basemap: Basemap | None = None, name: Callable[[str], str] = str
) -> list[Block]:
    """With a basemap of the input's rows, there is a map if any condition number is high."""
    blocks: list[Block] = [(Caution if found.affected.any() else Text)(found.sentence)]
    blocks.append(_table(found, name))
    if basemap is not None and found.condition.max() > HIGH_CONDITION:
        column = Column("local_cn", found.design.on_all_rows(found.condition))
        style = condition_style(column)
        if style.shows_pattern({column.name: column.values}):
            blocks.append(basemap.chart(style.heading, style, [column]))
    return blocks


def _table(found: Collinearity, name: Callable[[str], str]) -> Table:
    worst, at_fault = int(found.condition.argmax()), found.at_fault.sum(axis=0)
    vif = np.column_stack([np.full(found.design.n, np.nan), found.vif])
    rows: list[list[Cell]] = [
        [
            name(term),
            *(
                Number(value, number_text(value), marked=value > HIGH_VIF)
                for value in (float(np.median(vif[:, j])), float(vif[:, j].max()))
            ),
            fixed(found.proportions[worst, j], 2),
            int(at_fault[j]),
        ]
        for j, term in enumerate(found.design.terms)
    ]
    header = [
        tr("Term"),
        tr("Median local VIF"),
        tr("Highest local VIF"),
        tr("Variance proportion"),
        tr("Stations where it is at fault"),
    ]
    note = tr(
        "The condition number has a median of {median} and is highest, {highest}, at {station}; "
        "the variance proportions are that station's. A term is at fault where its local VIF is "
        "over {vif}, or where the condition number is over {condition} and its proportion is over "
        "{proportion}.",
        median=number_text(float(np.median(found.condition))),
        highest=number_text(found.condition[worst]),
        station=found.design.stations[worst],
        vif=HIGH_VIF,
        condition=HIGH_CONDITION,
        proportion=HIGH_PROPORTION,
    )
    return Table(tr("Local collinearity"), header, rows, note)
