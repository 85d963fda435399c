"""The part of a report that shows how the variables were chosen."""

from __future__ import annotations

import math
from collections.abc import Callable

from ..formatting import Number, fixed, number_text, p_value
from ..i18n import tr
from ..selection.screening import Screening, Verdict
from ..selection.settings import screening_summary
from .document import Block, Caution, Cell, Table, Text


def screening_blocks(screening: Screening, name_of: Callable[[str], str] = str) -> list[Block]:
    blocks: list[Block] = [Text(screening_summary(screening, name_of))]
    blocks += [Caution(note) for note in screening.notes]
    blocks.append(_candidates(screening, name_of))
    if screening.steps:
        blocks.append(_steps(screening, name_of))
    return blocks


def screening_method(screening: Screening) -> str:
    """The procedure and its thresholds, for a methods paragraph."""
    inflation = tr(
        "The variable with the highest variance inflation factor (VIF) was dropped until none was "
        "over {limit:g}.",
        limit=screening.max_vif,
    )
    if screening.method == "local":
        selection = tr(
            "The rest were selected stepwise by local fit: a variable entered if, with a varying "
            "or a constant effect, it lowered the AICc of a geographically weighted regression by "
            "more than 3 with an approximate F test at p < {enter:g}, and left if it no longer "
            "lowered it or p > {remove:g}. The fits shown let every effect vary.",
            enter=screening.p_enter,
            remove=screening.p_remove,
        )
    else:
        selection = tr(
            "The rest were selected by stepwise regression with partial F tests (enter at "
            "p < {enter:g}, remove at p > {remove:g}); those with p < {enter:g} in the final model "
            "were retained.",
            enter=screening.p_enter,
            remove=screening.p_remove,
        )
    return f"{inflation} {selection}"


def fate_labels() -> dict[Verdict, str]:
    return {
        "pinned": tr("Kept as asked"),
        "selected": tr("Selected"),
        "weak": tr("Entered, but too weak in the final model"),
        "removed": tr("Entered, then removed"),
        "not_entered": tr("Did not enter"),
        "collinear": tr("Dropped for its VIF"),
        "constant": tr("Too many gaps, or the same at every station"),
    }


def _candidates(screening: Screening, name_of: Callable[[str], str]) -> Table:
    def vif(value: float | None) -> Cell:
        if value is None:
            return None
        text = f"{value:.2f}" if value < 100 else number_text(value)
        return Number(value, text, marked=value > screening.max_vif)

    labels = fate_labels()
    rows: list[list[Cell]] = [
        [
            name_of(name),
            vif(screening.first_vif[name]),
            vif(screening.collinear.get(name)),
            vif(screening.final_vif.get(name)),
            p_value(screening.p.get(name, math.nan)),
            labels[screening.fate(name)],
        ]
        for name in dict.fromkeys([*screening.stepwise, *screening.final_vif, *screening.collinear])
    ]
    rows += [[name_of(name), *[None] * 4, labels["constant"]] for name in screening.design.dropped]
    return Table(
        tr("Candidate variables"),
        [
            tr("Variable"),
            tr("First VIF"),
            tr("VIF when dropped"),
            tr("Final VIF"),
            "p",
            tr("Result"),
        ],
        rows,
        note=tr(
            "A VIF of ∞ means that the other variables determine this one, as with shares that "
            "sum to 1. The final VIF and p are the variable's in the final model, or if it were "
            "added to it. "
            "Choosing variables on the same data makes p-values too small."
        ),
    )


def _steps(screening: Screening, name_of: Callable[[str], str]) -> Table:
    actions = {"enter": tr("Entered"), "remove": tr("Removed")}
    header = [tr("Step"), tr("Variable"), tr("Action"), "F", "p", "R²", tr("Adjusted R²"), "AICc"]
    rows: list[list[Cell]] = [
        [
            number,
            name_of(step.variable),
            actions[step.action],
            step.f,
            p_value(step.p),
            fixed(step.r2),
            fixed(step.adj_r2),
            fixed(step.aicc, 1),
            *([] if step.bandwidth is None else [fixed(step.bandwidth, 0)]),
        ]
        for number, step in enumerate(screening.steps, 1)
    ]
    if screening.method == "local":
        header.append(tr("Bandwidth"))
    return Table(tr("Steps of the selection"), header, rows, note=screening_method(screening))
