"""How far each effect reaches: the bandwidth chart, its table and the criterion's curves."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

import numpy as np

from ...formatting import fixed
from ...i18n import tr
from ...regression.inference.records import Curve
from ...regression.results import Bandwidth
from ...study.local import LocalResult
from ...symbology import BLUES, DISTINCT
from ..document import Block, Cell, Chart, Table, Text
from ..drawing import INK, PALE, SECOND
from ..drawing.canvas import Canvas
from ..drawing.plot import Axis, Plot, keys_above

Namer: TypeAlias = Callable[[str], str]

CRITERIA = {"aicc": "AICc", "cv": "CV", "aic": "AIC", "bic": "BIC"}


def bandwidth_blocks(results: Sequence[LocalResult], name_of: Namer) -> list[Block]:
    terms = len(results[0].terms)
    height = max(2.8, 1.2 + 0.26 * terms)
    blocks: list[Block] = [
        Text(
            tr(
                "A bandwidth is how far a station's estimate draws on other stations. A small one "
                "means an effect that changes over short distances; one that spans all stations "
                "means much the same effect everywhere."
            )
        )
    ]
    if results[-1].fit.multiscale:
        note = tr("Bars: MGWR, with 95% intervals. Dashed line: GWR's one bandwidth.")
        note = note if len(results) > 1 else tr("Bars: MGWR, with 95% intervals.")
        blocks.append(
            Chart(tr("Bandwidths"), partial(_bars, results, name_of), (4.9, height), note)
        )
    if any(curve for result in results for curve in result.curves):
        title = tr(
            "{criterion} by bandwidth", criterion=CRITERIA[results[0].fit.settings.criterion]
        )
        note = tr("Above each curve's lowest value. Dots mark the bandwidths used.")
        blocks.append(Chart(title, partial(_curves, results, name_of), (4.9, height), note))
    return [*blocks, _table(results, name_of)]


def _shown(result: LocalResult, name_of: Namer) -> list[tuple[str, Bandwidth, Curve | None]]:
    """MGWR's terms; for GWR, the shared bandwidth and any terms that are held global."""
    curves = result.curves or [None] * len(result.terms)
    names = map(name_of, result.fit.design.terms)
    rows = list(zip(names, result.fit.bandwidths, curves, strict=True))
    if result.fit.multiscale:
        return rows
    held = [row for row in rows if np.isinf(row[1].value)]
    shared = [row for row in rows if np.isfinite(row[1].value)][:1]
    name = tr("all other terms") if held else tr("all terms")
    return [*((name, bandwidth, curve) for _, bandwidth, curve in shared), *held]


def _table(results: Sequence[LocalResult], name_of: Namer) -> Table:
    rows: list[list[Cell]] = []
    for result in results:
        for name, bandwidth, curve in _shown(result, name_of):
            limits = [fixed(curve.lower, 0), fixed(curve.upper, 0)] if curve else [None, None]
            sizes = [fixed(bandwidth.value, 0), *limits, fixed(bandwidth.kilometres, 1)]
            rows.append([result.fit.model.label, name, *sizes, _remark(bandwidth)])
    header = [tr("Model"), tr("Term"), _unit(results), tr("95% from"), tr("95% to"), "km", ""]
    note = tr(
        "Intervals come from Akaike weights (Li, Fotheringham, Oshan and Wolf, 2020). The "
        "distance is the kernel's median radius over the stations."
    )
    return Table(tr("Bandwidths"), header, rows, note)


def _remark(bandwidth: Bandwidth) -> str:
    if np.isinf(bandwidth.value):
        return tr("held global")
    if bandwidth.is_global:
        return tr("global")
    bounds = {
        "lower": tr("at the search's lower bound"),
        "upper": tr("at the search's upper bound"),
    }
    return bounds[bandwidth.at_bound] if bandwidth.at_bound else ""


def _unit(results: Sequence[LocalResult]) -> str:
    return tr("Neighbours") if results[0].fit.settings.adaptive else tr("Metres")


def _bars(results: Sequence[LocalResult], name_of: Namer, canvas: Canvas) -> None:
    rows, fit = _shown(results[-1], name_of), results[-1].fit
    finite = [bandwidth.value for _, bandwidth, _ in rows if np.isfinite(bandwidth.value)]
    uppers = [curve.upper for _, _, curve in rows if curve]
    widest = fit.design.n if fit.settings.adaptive else max([*finite, *uppers], default=1.0)
    plot = Plot(canvas, Axis(0, widest, _unit(results)), Axis.rows([name for name, _, _ in rows]))
    for row, (_, bandwidth, curve) in enumerate(rows):
        colour = PALE if bandwidth.is_global else BLUES[0]
        plot.band([0, min(bandwidth.value, widest)], row - 0.3, row + 0.3, colour)
        if curve:
            plot.line([curve.lower, curve.upper], row, INK)
    for result in results[:-1]:
        plot.vertical(min(_shown(result, name_of)[0][1].value, widest), SECOND, dashed=True)


def _curves(results: Sequence[LocalResult], name_of: Namer, canvas: Canvas) -> None:
    criterion, lines = results[0].fit.settings.criterion, []
    for result in results:
        for index, (name, bandwidth, curve) in enumerate(_shown(result, name_of)):
            if curve is None:
                continue
            scores = np.where(np.isfinite(curve.scores), curve.scores, np.nan)
            key = name, DISTINCT[index % len(DISTINCT)]
            key = key if result.fit.multiscale else (result.fit.model.label, INK)
            lines.append((key, curve.bandwidths, scores - np.nanmin(scores), bandwidth.value))
    highest = max(float(np.nanmax(excess)) for _, _, excess, _ in lines) or 1.0
    highest = highest if criterion == "cv" else min(highest, 30)
    plot = Plot(
        keys_above(canvas, [key for key, *_ in lines]),
        Axis.around(np.concatenate([x for _, x, _, _ in lines]), _unit(results)),
        Axis.around([0, highest], f"Δ {CRITERIA[criterion]}"),
    )
    for (_, colour), x, excess, chosen in lines:
        plot.line(x, excess, colour, dashed=colour == INK)
        plot.dots(chosen, np.interp(chosen, x, excess), colour, 6)
