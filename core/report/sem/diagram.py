"""The path diagram, with standardised estimates."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...arrays import Floats
from ...formatting import fixed
from ...i18n import tr
from ...sem.findings import Wording, is_clear, verdict
from ...sem.model import Parameter
from ...sem.study import Group
from ...sem.syntax import LOADING
from ...symbology import BLUES, REDS
from ..document import Block, Chart, Text
from ..drawing import INK, MUTED
from .layout import Node, place_labels, place_nodes, route_links

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_ARROWS = 120
LONGEST_NAME = 26
MARGIN = np.array([0.3, 0.15])


def path_diagram(group: Group, wording: Wording) -> Block:
    structure, fit = group.structure, group.fit
    model = structure.model
    rows = [
        row
        for row, p in enumerate(model.parameters)
        if not p.is_variance and p.lhs not in model.covariates
        if structure.is_free[row] or structure.offset[row]
    ]
    if len(rows) > MOST_ARROWS:
        return Text(tr("A diagram of more than {most} arrows is not drawn.", most=MOST_ARROWS))
    links = [model.parameters[row] for row in rows]
    titles = {name: _short(wording.title(name)) for name in model.variables}
    nodes = place_nodes(model, links, titles)
    routes = route_links(links, nodes)
    supported = [verdict(group, row) in ("positive", "negative") for row in rows]
    labels = [
        _label(link, fit.std[row], is_clear(fit, row))
        for link, row in zip(links, rows, strict=True)
    ]
    spots = place_labels(routes, labels, nodes)
    corners = [node.centre + way * node.half for node in nodes.values() for way in (-1, 1)]
    extent = np.vstack([*corners, *routes])
    low, high = extent.min(axis=0) - MARGIN, extent.max(axis=0) + MARGIN

    def draw(figure: Figure) -> None:
        figure.set_layout_engine("none")
        axes = figure.add_axes((0, 0, 1, 1), xlim=(low[0], high[0]), ylim=(low[1], high[1]))
        axes.set_axis_off()
        for name, node in nodes.items():
            _draw_node(axes, node, titles[name], None if node.side else fit.r_squared.get(name))
        for i, link in enumerate(links):
            colour, width = _look(link, float(fit.std[rows[i]]), supported[i])
            _draw_arrow(axes, routes[i], colour, width, both_ways=not link.is_coefficient)
            axes.text(
                spots[i][0], spots[i][1], labels[i], ha="center", va="center", size=7.5,
                color=colour if colour != MUTED else "#5a6773", zorder=4,
                bbox={"facecolor": "white", "edgecolor": "none", "pad": 0.8},
            )  # fmt: skip

    note = tr(
        "Standardised estimates. Ovals are latent, boxes observed, and dashed arrows are "
        "correlations. * marks a 95% interval that leaves out 0. Supported links are red if "
        "positive and blue if negative."
    )
    width, height = high - low
    return Chart(tr("Path diagram"), draw, (float(width), float(height)), note)


def _short(name: str) -> str:
    return name if len(name) <= LONGEST_NAME else name[: LONGEST_NAME - 1] + "…"


def _label(link: Parameter, value: float, starred: bool) -> str:
    number = fixed(value, 2).text + "*" * starred
    label = "" if link.op == LOADING or "~" in link.modifiers.label else link.modifiers.label
    return f"{label[:8]}: {number}" if label else number


def _look(link: Parameter, value: float, supported: bool) -> tuple[str, float]:
    if link.op == LOADING:
        return INK, 0.8
    if not supported:
        return MUTED, 0.8
    return (REDS if value > 0 else BLUES)[2], 0.9 + 1.3 * min(abs(value), 1)


def _draw_node(axes: Axes, node: Node, title: str, r_squared: float | None) -> None:
    from matplotlib.patches import Ellipse, Rectangle

    (x, y), (width, height) = node.centre, 2 * node.half
    shape = (
        Ellipse((x, y), width, height)
        if node.oval
        else Rectangle((x - width / 2, y - height / 2), width, height)
    )
    shape.set(facecolor="#e3eef8" if node.oval else "#f4f6f8", edgecolor=INK, lw=0.8, zorder=3)
    axes.add_artist(shape)
    if r_squared is not None:
        axes.text(x, y - 0.1, f"R² {fixed(r_squared, 2).text}", ha="center", va="center", size=6.5)
        y += 0.055
    axes.text(x, y, title, ha="center", va="center", size=8)


def _draw_arrow(axes: Axes, points: Floats, colour: str, width: float, *, both_ways: bool) -> None:
    from matplotlib.lines import Line2D
    from matplotlib.patches import Polygon

    length = 0.07 + 0.025 * width
    for _ in range(1 + both_ways):
        tip = points[-1]
        shaft = points[np.hypot(*(points - tip).T) >= length]
        points = shaft if len(shaft) > 1 else points[:2]
        across = (tip - points[-1])[::-1] * [0.36, -0.36]
        head = [tip, points[-1] + across, points[-1] - across]
        axes.add_artist(Polygon(head, facecolor=colour, zorder=2))
        points = points[::-1]
    dashes = (0, (3.5, 2)) if both_ways else "-"
    axes.add_artist(Line2D(*points.T, color=colour, lw=width, ls=dashes, zorder=1))
