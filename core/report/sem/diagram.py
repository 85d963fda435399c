"""The path diagram, with standardised estimates."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from ...arrays import Floats
from ...formatting import fixed
from ...i18n import tr
from ...sem.findings import Wording, is_clear, verdict
from ...sem.model import Model, Parameter
from ...sem.study import Group
from ...sem.syntax import LOADING
from ...symbology import BLUES, REDS
from ..document import Block, Chart, Text
from ..drawing import INK, MUTED, SOFT_INK
from ..drawing.canvas import Canvas
from .layout import Node, place_labels, place_nodes, route_links

MOST_ARROWS = 120
LONGEST_NAME = 26
MARGIN = np.array([0.3, 0.15])


def assumed_diagram(group: Group, wording: Wording) -> Block | None:
    """The hypotheses alone, with no estimate."""
    model = group.structure.model
    links = [model.parameters[row] for row in wording.rows(group)]
    if not wording.hypotheses:
        return None
    labels = [link.modifiers.label for link in links]
    note = tr("Solid arrows are paths, and dashed ones are correlations.")
    looks = [(INK, 1.0)] * len(links)
    return _diagram(tr("The theoretical model"), note, model, wording, links, labels, looks, {})


def path_diagram(group: Group, wording: Wording) -> Block:
    structure, fit = group.structure, group.fit
    model = structure.model
    links = {
        row: p
        for row, p in enumerate(model.parameters)
        if not p.is_variance and p.lhs not in model.covariates
        if structure.is_free[row] or structure.offset[row]
    }
    if len(links) > MOST_ARROWS:
        return Text(tr("A diagram of more than {most} arrows is not drawn.", most=MOST_ARROWS))
    labels = [_label(link, fit.std[row], is_clear(fit, row)) for row, link in links.items()]
    looks = [
        _look(link, float(fit.std[row]), verdict(group, row, wording) in ("positive", "negative"))
        for row, link in links.items()
    ]
    note = tr(
        "Standardised estimates. Ovals are latent, boxes observed, and dashed arrows are "
        "correlations. * marks a 95% interval that leaves out 0. Supported links are red if "
        "positive and blue if negative."
    )
    return _diagram(
        tr("Path diagram"), note, model, wording, [*links.values()], labels, looks, fit.r_squared
    )


def _diagram(
    title: str,
    note: str,
    model: Model,
    wording: Wording,
    links: Sequence[Parameter],
    labels: Sequence[str],
    looks: Sequence[tuple[str, float]],
    explained: Mapping[str, float],
) -> Chart:
    has_loadings = any(link.op == LOADING for link in links)
    names = model.variables if has_loadings or not model.latent else model.latent
    titles = {name: _short(wording.title(name)) for name in names}
    nodes = place_nodes(model, links, titles)
    routes = route_links(links, nodes)
    spots = place_labels(routes, labels, nodes)
    corners = [node.centre + way * node.half for node in nodes.values() for way in (-1, 1)]
    extent = np.vstack([*corners, *routes])
    low, high = extent.min(axis=0) - MARGIN, extent.max(axis=0) + MARGIN

    def draw(canvas: Canvas) -> None:
        scale = canvas.width / (high - low)[0]

        def pixels(inches: Floats) -> Floats:
            return np.asarray((inches - [low[0], high[1]]) * [scale, -scale])

        for link, route, look in zip(links, routes, looks, strict=True):
            _draw_arrow(canvas, pixels(route), *look, both_ways=not link.is_coefficient)
        for name, node in nodes.items():
            r_squared = None if node.side else explained.get(name)
            width, height = 2 * scale * node.half
            left, top = pixels(node.centre) - scale * node.half
            box = canvas.part(left, top, width, height)
            _draw_node(box, node, titles[name], r_squared)
        for spot, label, (colour, _) in zip(spots, labels, looks, strict=True):
            (x, y), width = pixels(np.asarray(spot)), canvas.text_width(label, 10)
            canvas.box(x - width / 2 - 1, y - 6, width + 2, 12, "#ffffff")
            colour = SOFT_INK if colour == MUTED else colour
            canvas.text(x, y, label, size=10, anchor="middle", colour=colour)

    width, height = high - low
    return Chart(title, draw, (float(width), float(height)), note)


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


def _draw_node(box: Canvas, node: Node, title: str, r_squared: float | None) -> None:
    x, y = box.width / 2, box.height / 2
    if node.oval:
        box.oval(x, y, x, y, "#e3eef8", INK)
    else:
        box.box(0, 0, box.width, box.height, "#f4f6f8", INK)
    if r_squared is not None:
        box.text(x, y + 9, f"R² {fixed(r_squared, 2).text}", size=9, anchor="middle")
        y -= 5
    box.text(x, y, title, anchor="middle")


def _draw_arrow(
    canvas: Canvas, points: Floats, colour: str, width: float, *, both_ways: bool
) -> None:
    length = 6.7 + 2.4 * width
    for _ in range(1 + both_ways):
        tip = points[-1]
        shaft = points[np.hypot(*(points - tip).T) >= length]
        points = shaft if len(shaft) > 1 else points[:2]
        across = (tip - points[-1])[::-1] * [0.36, -0.36]
        canvas.shape([[tip, points[-1] + across, points[-1] - across]], colour)
        points = points[::-1]
    canvas.line(points, colour, 1.3 * width, dashed=both_ways)
