"""Where some stations are, in words that hold for most of them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Bools, Floats, Ints, Texts
from ..i18n import tr
from ..space.ground import Plane
from ..stations.lines import LINE_WORDS, line_key, split_lines
from .labels import Label
from .steps import amount_text

MOST = 0.7
"""A place is named only if it holds this share of the chosen stations."""
_LEAST_CONTRAST = 0.4
"""... and a share of the other stations that is smaller by this much."""
_PREFERENCE = 0.05
"""The gain in contrast for which a less telling kind of place is taken."""
_RADII = np.array([0.5, 1, 1.5, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 30, 40, 50, 75, 100])
_MOST_HUBS = 60


@dataclass(frozen=True)
class Place:
    text: str
    """Follows "mostly": "on line 4", "within 3 km of Howard"."""
    inside: Bools


@dataclass(frozen=True)
class Gradient:
    """The mean of some values within ``inner_km`` of the centre, and beyond ``outer_km``."""

    inner_km: float
    outer_km: float
    inner: float
    outer: float


@dataclass(frozen=True)
class Places:
    """Where each station is. Only `on_line` and `rows` suit rows that have no position."""

    lonlat: Floats
    names: Texts | None = None
    lines: Texts | None = None
    """Each station's lines, as a list in one text."""
    centre_km: Floats | None = None
    """Without it, distances are from the middle of the network."""

    def rows(self, chosen: Bools) -> Places:
        names, lines, km = self.names, self.lines, self.centre_km
        return Places(
            self.lonlat[chosen],
            None if names is None else names[chosen],
            None if lines is None else lines[chosen],
            None if km is None else km[chosen],
        )

    @cached_property
    def offsets(self) -> Floats:
        """Kilometres east and north of the middle of the network."""
        km = Plane.around(self.lonlat).to_metres(self.lonlat) / 1000
        return np.asarray(km - np.median(km, axis=0))

    @cached_property
    def _has_centre(self) -> bool:
        return self.centre_km is not None and bool(np.isfinite(self.centre_km).all())

    @cached_property
    def from_centre(self) -> Floats:
        if self.centre_km is not None and self._has_centre:
            return self.centre_km
        return np.asarray(np.hypot(*self.offsets.T))

    @property
    def centre(self) -> str:
        return tr("the centre") if self._has_centre else tr("the middle of the network")

    @cached_property
    def on_line(self) -> dict[str, Bools]:
        cells = [cell or "" for cell in (() if self.lines is None else self.lines)]
        listed, names = split_lines(cells), dict[str, str]()
        found: dict[str, Bools] = {}
        for row, cell in enumerate(cells):
            for line in listed[cell]:
                name = names.setdefault(line_key(line), line)
                found.setdefault(name, np.zeros(len(cells), bool))[row] = True
        return found

    def place(self, chosen: Bools) -> Place | None:
        """The place that best tells the chosen stations from the rest, if any does."""
        if chosen.sum() < 3 or chosen.all():
            return None
        best, least = None, _LEAST_CONTRAST
        for kind in (self._lines(), self._rings(), self._hubs(chosen), self._quarters()):
            scored = [(_contrast(place.inside, chosen), place) for place in kind]
            contrast, place = max(scored, key=lambda pair: pair[0], default=(0.0, None))
            if contrast >= least:
                best, least = place, contrast + _PREFERENCE
        return best

    def where(self, chosen: Bools) -> str:
        """Follows "at 20 of 300 stations, "."""
        if chosen.sum() <= 3 and self.names is not None:
            return tr("namely {stations}", stations=tr(", ").join(self.names[chosen]))
        if (place := self.place(chosen)) is None:
            return tr("in no one part of the network")
        if place.inside[chosen].all():
            return tr("all {place}", place=place.text)
        return tr("mostly {place}", place=place.text)

    def gradient(self, values: Floats) -> Gradient | None:
        """The inner and outer thirds of the stations, if the values follow the distance."""
        km = self.from_centre
        if len(km) < 15 or np.ptp(values) == 0 or np.ptp(km) == 0:
            return None
        ranks = [np.searchsorted(np.sort(each), each) for each in (km, values)]
        if abs(np.asarray(np.corrcoef(ranks))[0, 1]) < 0.5:
            return None
        near, far = (
            float(_RADII[np.abs(_RADII - q).argmin()]) for q in np.quantile(km, [1 / 3, 2 / 3])
        )
        inner, outer = values[km <= near], values[km > far]
        if min(len(inner), len(outer)) < 5:
            return None
        return Gradient(near, far, float(inner.mean()), float(outer.mean()))

    def landmarks(self, sizes: Floats, count: int = 9) -> Ints:
        """Rows to name on a map: the largest station, then large ones far from those named."""
        ranks = np.argsort(np.argsort(np.nan_to_num(sizes, nan=-np.inf))) + 1.0
        weight, apart, rows = (ranks / len(ranks)) ** 2, np.full(len(ranks), 1e9), []
        for _ in range(min(count, len(ranks))):
            rows.append(int((weight * apart).argmax()))
            apart = np.minimum(apart, np.hypot(*(self.offsets - self.offsets[rows[-1]]).T))
        return np.array(list(dict.fromkeys(rows)), dtype=np.int64)

    def within(self, km: float) -> str:
        return tr("within {distance} of {place}", distance=_km(km), place=self.centre)

    def beyond(self, km: float) -> str:
        return tr("over {distance} from {place}", distance=_km(km), place=self.centre)

    def _lines(self) -> Iterator[Place]:
        for line, inside in self.on_line.items():
            if re.search(rf"\b(?:{LINE_WORDS})\b|[线線]", line, re.IGNORECASE):
                yield Place(tr("on {line}", line=line), inside)
            elif (len(line) <= 3 and not line.istitle()) or len(line) == 1:
                yield Place(tr("on line {line}", line=line), inside)
            else:
                yield Place(tr("on the {line} line", line=line), inside)

    def _rings(self) -> Iterator[Place]:
        km = self.from_centre
        for index, radius in enumerate(_RADII):
            yield Place(self.within(radius), km <= radius)
            yield Place(self.beyond(radius), km > radius)
            for outer in _RADII[index + 1 :][_RADII[index + 1 :] < np.quantile(km, 0.9)]:
                text = tr(
                    "{near:g} to {distance} from {place}",
                    near=radius,
                    distance=_km(outer),
                    place=self.centre,
                )
                if (km <= radius).mean() >= 0.1:
                    yield Place(text, (km > radius) & (km <= outer))

    def _hubs(self, chosen: Bools) -> Iterator[Place]:
        """Circles small enough to be "around" a station whose name no other has."""
        if self.names is None:
            return
        counts = Counter(self.names.tolist())
        rows: Sequence[int] = [int(i) for i in np.flatnonzero(chosen) if counts[self.names[i]] == 1]
        radii = _RADII[0.7 * np.median(np.hypot(*self.offsets.T)) >= _RADII]
        for row in rows[:: len(rows) // _MOST_HUBS + 1]:
            km = np.hypot(*(self.offsets - self.offsets[row]).T)
            for radius in radii[radii >= np.quantile(km[chosen], MOST)][:3]:
                text = tr(
                    "within {distance} of {place}", distance=_km(radius), place=self.names[row]
                )
                yield Place(text, km <= radius)

    def _quarters(self) -> Iterator[Place]:
        compass = [
            tr("in the east"), tr("in the north-east"), tr("in the north"), tr("in the north-west"),
            tr("in the west"), tr("in the south-west"), tr("in the south"), tr("in the south-east"),
        ]  # fmt: skip
        bearing = np.arctan2(self.offsets[:, 1], self.offsets[:, 0])
        for index, text in enumerate(compass):
            yield Place(text, np.cos(bearing - index * np.pi / 4) >= np.cos(np.pi / 4))


def _contrast(inside: Bools, chosen: Bools) -> float:
    held = float(inside[chosen].mean())
    return held - float(inside[~chosen].mean()) if held >= MOST else 0.0


def _km(km: float) -> str:
    return amount_text(km, Label("", "km"))
