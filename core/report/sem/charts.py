"""Charts of the chains, of priors against posteriors, and of groups side by side."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from ...arrays import Floats
from ...i18n import tr
from ...sem.bayes import BayesianFit
from ...sem.convergence import autocorrelation
from ...sem.study import Group
from ..document import Chart
from ..drawing import ACCENT, INK, PALE, SECOND
from ..drawing.canvas import Canvas
from ..drawing.plot import Axis, Plot, keys_above

COLOURS = (ACCENT, SECOND, "#1b7837", "#762a83")
MOST_PANELS = 12
COLUMNS = 4
PANEL = (2.8, 1.55)
"""Inches."""


def sampler_charts(fit: BayesianFit, titles: Mapping[int, str]) -> list[Chart]:
    """One panel in each chart for each of these parameters."""
    structure, chains = fit.structure, fit.chains
    rows = list(titles)[:MOST_PANELS]

    def parameters(theta: Floats) -> Floats:
        return np.asarray((structure.values(theta) * structure.units)[:, rows].T)

    draws = parameters(chains.pooled).reshape(len(rows), *chains.theta.shape[1:])
    prior = parameters(fit.equations.prior_draws(8000, np.random.default_rng(0)))

    def trace(i: int, canvas: Canvas, title: str) -> None:
        step = -(-draws.shape[2] // 200)
        iterations = chains.burn_in + chains.thinning * np.arange(1, draws.shape[2] + 1, step)
        shown = draws[i, :3, ::step]
        plot = Plot(canvas, Axis(chains.burn_in, chains.iterations), Axis.around(shown), title)
        for chain, colour in zip(shown, COLOURS, strict=False):
            plot.line(iterations, chain, colour, 0.5)

    def lags(i: int, canvas: Canvas, title: str) -> None:
        rho = autocorrelation(draws[i])[:26]
        lag = chains.thinning * np.arange(len(rho))
        x = Axis(-chains.thinning, lag[-1] + chains.thinning)
        plot = Plot(canvas, x, Axis(-1, 1.05), title)
        plot.horizontal(0)
        for at, height in zip(lag, rho, strict=True):
            plot.line(at, [0, height], ACCENT, 2.6)

    def densities(i: int, canvas: Canvas, title: str) -> None:
        ends = [0, *np.quantile(draws[i], [0.001, 0.999]), *np.quantile(prior[i], [0.1, 0.9])]
        span = min(ends), max(ends)
        (grid, before), (_, after) = _density(prior[i], *span), _density(draws[i].ravel(), *span)
        top = 1.05 * max(before.max(), after.max())
        plot = Plot(canvas, Axis(*span), Axis(0, top, ticks={}), title)
        plot.band(grid, 0, before, PALE)
        plot.vertical(0, INK)
        plot.line(grid, after, ACCENT, 1.8)

    names = [titles[row] for row in rows]
    return [
        panel_chart(
            tr("Prior against posterior"),
            names,
            densities,
            tr(
                "The prior is grey, the posterior blue. Where they are alike, the data said little."
            ),
        ),
        panel_chart(
            tr("Traces"),
            names,
            trace,
            tr("The first three chains, by iteration. They should overlap in one level band."),
        ),
        panel_chart(
            tr("Autocorrelation"),
            names,
            lags,
            tr(
                "By lag in iterations. It should die out quickly. Negative values come from "
                "over-relaxation, and do no harm."
            ),
        ),
    ]


def panel_chart(
    title: str, names: Sequence[str], panel: Callable[[int, Canvas, str], None], note: str
) -> Chart:
    columns, rows = min(COLUMNS, len(names)), -(-len(names) // COLUMNS)

    def draw(canvas: Canvas) -> None:
        for i, (name, cell) in enumerate(zip(names, canvas.cells(columns, rows), strict=False)):
            panel(i, cell, name)

    return Chart(title, draw, (PANEL[0] * columns, PANEL[1] * rows), note)


def _density(values: Floats, low: float, high: float) -> tuple[Floats, Floats]:
    """A histogram, smoothed with a normal kernel of Silverman's width."""
    counts, edges = np.histogram(values, 400, (2 * low - high, 2 * high - low))
    step = edges[1] - edges[0]
    spread = np.ptp(np.quantile(values, [0.25, 0.75])) / 1.34
    width = max(1.06 * spread * len(values) ** -0.2 / step, 0.5)
    kernel = np.exp(-0.5 * (np.arange(-40, 41) / width) ** 2)
    density = np.convolve(counts, kernel / kernel.sum(), "same") / (len(values) * step)
    return (edges[:-1] + step / 2)[133:267], density[133:267]


def side_by_side(groups: Sequence[Group], titles: Mapping[int, str]) -> Chart:
    rows = list(titles)

    def draw(canvas: Canvas) -> None:
        shown = list(zip(groups, COLOURS, strict=False))
        ends = [end[rows] for group in groups for end in (group.fit.lower, group.fit.upper)]
        canvas = keys_above(canvas, [(group.name, colour) for group, colour in shown])
        plot = Plot(canvas, Axis.around(np.append(ends, 0)), Axis.rows(list(titles.values())))
        plot.vertical(0)
        for i, (group, colour) in enumerate(shown):
            fit, y = group.fit, np.arange(len(rows)) + 0.18 * (i - (len(groups) - 1) / 2)
            for row, level in zip(rows, y, strict=True):
                plot.line([fit.lower[row], fit.upper[row]], level, colour, 1.7)
            plot.dots(fit.estimate[rows], y, colour, 6)

    height = 0.8 + len(rows) * (0.14 + 0.08 * len(groups))
    return Chart(tr("Estimates and 95% intervals, by group"), draw, (7.5, height))
