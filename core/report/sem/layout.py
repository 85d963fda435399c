"""Where a path diagram's variables and arrows go, in inches.

The structural variables stand on two arcs that face each other, causes towards the left, so that
straight arrows between them cross the empty middle. Each has a band of its own that reaches out to
its indicators, which stand in a column on either side.
"""

from __future__ import annotations

import itertools
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...arrays import Bools, Floats
from ...sem.model import Model, Parameter
from ...sem.syntax import LOADING

LINE = 0.36
"""From one indicator to the next."""
MOST_REARRANGED = 12
_BENDS = np.array([0.0, 0.12, -0.12, 0.22, -0.22, 0.35, -0.35, 0.55, -0.55, 0.9, -0.9])
_ALONG = np.linspace(0, 1, 241)[:, None]


@dataclass(frozen=True)
class Node:
    centre: Floats
    half: Floats
    """Half its width and height."""
    oval: bool
    side: int = 0
    """−1 or 1 for an indicator in the left or right column."""

    def holds(self, points: Floats, margin: float = 0.0) -> Bools:
        scaled = np.abs(points - self.centre) / (self.half + margin)
        return np.asarray((np.hypot(*scaled.T) if self.oval else scaled.max(axis=1)) < 1)


def text_width(text: str) -> float:
    """At 8 points, without asking for a font that the viewer may not have."""
    return sum(0.115 if unicodedata.east_asian_width(c) in "WF" else 0.068 for c in text)


def place_nodes(
    model: Model, links: Sequence[Parameter], titles: Mapping[str, str]
) -> dict[str, Node]:
    owner: dict[str, str] = {}
    for link in links:
        if link.op == LOADING and link.rhs in model.observed:
            owner.setdefault(link.rhs, link.lhs)
    indicators = {
        name: [indicator for indicator in owner if owner[indicator] == name]
        for name in model.places
        if name not in owner and name in titles
    }
    ends = [(owner.get(p.source, p.source), owner.get(p.target, p.target), p) for p in links]
    between = [(a, b, link) for a, b, link in ends if a != b]
    least = 1.1 if len(indicators) <= 6 else 0.7
    heights = {name: max(len(own) * LINE + 0.25, least) for name, own in indicators.items()}
    left, right = _arrangement(list(indicators), between, heights, owner)
    inner = max(text_width(titles[name]) for name in indicators) / 2 + 0.16
    inner = max(inner, 0.45)
    outer = max((text_width(titles[name]) for name in owner), default=0) / 2 + 0.1
    spots = _spots(left, right, heights, stretch=1.4 if len(between) > 7 else 1.0)
    nodes = {}
    for name, (x, y) in spots.items():
        side = 1 if name in right else -1
        oval = name in model.latent
        nodes[name] = Node(
            np.array([x + side * inner, y]), np.array([inner, 0.27 if oval else 0.2]), oval
        )
    reach = max(abs(node.centre[0]) for node in nodes.values()) + inner + 0.75 + outer
    for name, own in indicators.items():
        side = 1 if name in right else -1
        for i, indicator in enumerate(own):
            centre = np.array([side * reach, spots[name][1] + ((len(own) - 1) / 2 - i) * LINE])
            nodes[indicator] = Node(centre, np.array([outer, 0.125]), False, side)
    return nodes


def _spots(
    left: Sequence[str], right: Sequence[str], heights: Mapping[str, float], stretch: float = 1.0
) -> dict[str, tuple[float, float]]:
    """Each variable's inner edge."""
    tallest = stretch * max(sum(heights[name] for name in column) for column in (left, right))
    spots = {}
    for side, column in ((-1, left), (1, right)):
        own = np.array([heights[name] for name in column])
        own = own + (tallest - own.sum()) / max(len(own), 1)
        ys = tallest / 2 - np.cumsum(own) + own / 2
        bulge = 1 - (ys / max(np.abs(ys).max(initial=0), 0.1)) ** 2
        for name, y, out in zip(column, ys, bulge, strict=True):
            spots[name] = side * (0.75 + (1.0 * out if len(column) > 2 else 0.3)), float(y)
    return spots


def _arrangement(
    names: list[str],
    links: Sequence[tuple[str, str, Parameter]],
    heights: Mapping[str, float],
    indicators: Mapping[str, str],
) -> tuple[list[str], list[str]]:
    """Start with causes before outcomes, and move one variable at a time while that helps."""
    depth = dict.fromkeys(names, 0)
    for _, (a, b, link) in itertools.product(names, links):
        if link.is_coefficient:
            depth[b] = min(max(depth[b], depth[a] + 1), len(names))
    ordered = sorted(names, key=lambda name: depth[name])
    half = (len(names) + 1) // 2
    causes = sum(not level for level in depth.values())
    splits = {half, causes} if len(names) <= MOST_REARRANGED else {half}

    def cost(order: Sequence[str | None]) -> float:
        left, right = _columns(order)
        return _clutter(left, right, links, heights, indicators)

    found = []
    for split in sorted(splits):
        order: list[str | None] = [*ordered[:split], None, *ordered[split:]]
        for _ in range(8 if len(names) <= MOST_REARRANGED else 0):
            best = min([order, *_moves(order)], key=cost)
            if best is order:
                break
            order = best
        found.append(order)
    return _columns(min(found, key=cost))


def _columns(order: Sequence[str | None]) -> tuple[list[str], list[str]]:
    """The names before the None stand on the left, and those after it on the right."""
    cut = order.index(None)
    return [str(name) for name in order[:cut]], [str(name) for name in order[cut + 1 :]]


def _moves(order: list[str | None]) -> list[list[str | None]]:
    moves = []
    for i, j in itertools.permutations(range(len(order)), 2):
        moved = order.copy()
        moved.insert(j, moved.pop(i))
        moves.append(moved)
        if i < j:
            swapped = order.copy()
            swapped[i], swapped[j] = order[j], order[i]
            moves.append(swapped)
    return moves


def _clutter(
    left: Sequence[str],
    right: Sequence[str],
    links: Sequence[tuple[str, str, Parameter]],
    heights: Mapping[str, float],
    indicators: Mapping[str, str],
) -> float:
    """Crossings, arrows that point leftwards or pass other variables, and height."""
    spots = _spots(left, right, heights)
    seat = {name: i for i, name in enumerate([*left, *reversed(right)])}
    chords = np.sort([(seat[a], seat[b]) for a, b, _ in links] or [(0, 0)], axis=1)
    low, high = chords[:, :1], chords[:, 1:]
    clutter = 0.5 * float(((low < low.T) & (high > low.T) & (high < high.T)).sum())
    for a, b, link in links:
        same_side = (a in left) == (b in left)
        clutter += same_side * (abs(seat[a] - seat[b]) - 1)
        if link.is_coefficient:
            clutter += 0.8 * same_side + 3 * (spots[b][0] < spots[a][0] - 0.01)
        if link.lhs in indicators or link.rhs in indicators:
            clutter += 3 * (not same_side)
    return clutter + max(sum(heights[name] for name in column) for column in (left, right))


def route_links(links: Sequence[Parameter], nodes: Mapping[str, Node]) -> list[Floats]:
    """Points along each arrow, from one outline to the other."""
    arrows = {(link.source, link.target) for link in links if link.is_coefficient}
    ends = [(nodes[link.source], nodes[link.target]) for link in links]
    routes: dict[int, Floats] = {}
    lanes: list[tuple[int, int, float, float]] = []
    for i in sorted(range(len(links)), key=lambda i: abs(ends[i][0].centre - ends[i][1].centre)[1]):
        link, (start, end) = links[i], ends[i]
        if start.side and start.side == end.side:
            low, high = sorted((start.centre[1], end.centre[1]))
            taken = {n for side, n, a, b in lanes if side == start.side and a <= high and low <= b}
            lane = min(set(range(len(taken) + 1)) - taken)
            lanes.append((start.side, lane, low, high))
            routes[i] = _around(start, end, lane)
        else:
            opposed = (link.target, link.source) in arrows
            if link.is_coefficient:
                aside = 0.22 * opposed
            else:
                aside = 0.6 if opposed or (link.source, link.target) in arrows else 0.1
            routes[i] = _across(start, end, nodes, aside, inwards=not link.is_coefficient)
    return [routes[i] for i in range(len(links))]


def _around(start: Node, end: Node, lane: int) -> Floats:
    """A loop outside a column of indicators. Loops that overlap take different lanes."""
    a, b = (node.centre + node.half * (node.side, 0) for node in (start, end))
    out, t = np.array([start.side * (0.55 + 0.42 * lane), 0]), _ALONG
    return np.asarray(a + (3 * t**2 - 2 * t**3) * (b - a) + 3 * t * (1 - t) * out)


def _across(
    start: Node, end: Node, nodes: Mapping[str, Node], aside: float, *, inwards: bool
) -> Floats:
    """The curve that misses the other variables, with its middle nearest to this far aside."""
    a, b = (node.centre - node.half * (node.side, 0) for node in (start, end))
    across = np.array([a[1] - b[1], b[0] - a[0]])
    if inwards and across @ (a + b) > 0:
        across = -across
    others = [node for node in nodes.values() if node is not start and node is not end]
    best, fewest = a + _ALONG * (b - a), np.inf
    for bend in _BENDS + 2 * aside / np.hypot(*across):
        points = a + _ALONG * (b - a) + 2 * _ALONG * (1 - _ALONG) * bend * across
        hits = sum(int(node.holds(points, 0.08).sum()) for node in others)
        if hits < fewest:
            best, fewest = points, hits
        if not hits:
            break
    outside = ~start.holds(best, 0.01) & ~end.holds(best, 0.01)
    return np.asarray(best[outside] if outside.sum() > 3 else best)


def place_labels(
    routes: Sequence[Floats], labels: Sequence[str], nodes: Mapping[str, Node]
) -> list[Floats]:
    """A point on each arrow, clear of variables, other labels and other arrows. Shortest first."""
    spots: dict[int, Floats] = {}
    halves = [np.array([text_width(label) / 2 + 0.03, 0.09]) for label in labels]
    shares = np.linspace(0.14, 0.86, 31)
    for i in sorted(range(len(routes)), key=lambda i: float(np.ptp(routes[i], axis=0).sum())):
        choices = routes[i][(shares * len(routes[i])).astype(int)]
        cost = 5 * np.abs(shares - 0.5)
        for node in nodes.values():
            cost += 50 * (np.abs(choices - node.centre) < node.half + halves[i] - 0.04).all(axis=1)
        for j, spot in spots.items():
            cost += 50 * (np.abs(choices - spot) < halves[i] + halves[j]).all(axis=1)
        for j, other in enumerate(routes):
            near = np.abs(other[::2] - choices[:, None]) < halves[i] + 0.02
            cost += 6 * near.all(axis=2).any(axis=1) * (j != i)
        spots[i] = choices[cost.argmin()]
    return [spots[i] for i in range(len(routes))]
