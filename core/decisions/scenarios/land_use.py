"""Residents, jobs and other things added to the land, and the variables that they move."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import shapely

from ...arrays import Bools, Floats, Ints
from ...i18n import tr
from ...measures.dots import Dots
from ...measures.measure import MIN_COVER
from ...network.served import served
from ...space.ground import geocentric, geographic
from ...space.places import tree_of
from ...space.shapes import area_km2, positions, present, repaired
from ...wording.labels import Label, Labels
from .network import Future, Table
from .openings import WALKABLE
from .plan import Addition

WORDS = {
    "pop": ("residents", "population", "people", "pop"),
    "job": ("jobs", "employment", "job"),
    "bus": ("bus_stops", "bus"),
    "poi": ("pois", "poi"),
    "parking": ("car_parks", "parking"),
}
"""What planners and their tables call the things that each prefix counts."""
_OF_PLACE = ("spacing_km", "cbd_km", "terminus", "centre_minutes", "jobs_30min")


@dataclass(frozen=True)
class Reach:
    """What an addition did: the stations that it is nearest to, and the columns that it moved."""

    what: str
    stations: Bools
    moved: tuple[str, ...]

    @property
    def is_people(self) -> bool:
        names = [self.what, *self.moved]
        return any(_moved_by(prefix, names) for prefix in ("pop", "job"))


def things_seen(variables: Collection[str]) -> list[str]:
    """What can be added that moves one of these variables: a planner's words, then the rest."""
    moved = {words[0]: _moved_by(words[0], variables) for words in WORDS.values()}
    covered = {*_OF_PLACE, *(name for names in moved.values() for name in names)}
    return [*(word for word in moved if moved[word]), *(v for v in variables if v not in covered)]


def thing_label(what: str, labels: Labels) -> Label:
    """Of one of the `things_seen`."""
    words = {
        "residents": tr("Residents"),
        "jobs": tr("Jobs"),
        "bus_stops": tr("Bus stops"),
        "pois": tr("Points of interest"),
        "car_parks": tr("Car parks"),
    }
    return Label(words[what]) if what in words else labels[what]


def is_counted(what: str, names: Collection[str]) -> bool:
    return bool(_moved_by(what, names))


def _prefix(what: str) -> str:
    word = re.sub(r"_(total|count)$", "", re.sub(r"\W+", "_", what.strip().casefold()))
    return next((prefix for prefix, words in WORDS.items() if word in words), word)


def _moved_by(what: str, names: Collection[str]) -> dict[str, str]:
    """The columns that count this thing, each with what follows the thing's name in its own."""
    prefix = _prefix(what)
    words = "|".join(map(re.escape, WORDS.get(prefix, [prefix])))
    pattern = rf"(?:{words})(?:_(total|count|density|km|served|wider|\d+m))?"
    found = {name: re.fullmatch(pattern, name.casefold()) for name in names}
    own = {name: "" for name in names if name.casefold() == what.strip().casefold()}
    return own | {name: match[1] or "" for name, match in found.items() if match}


def add_to(columns: Table, addition: Addition, future: Future) -> Reach:
    """Changes the columns in place."""
    rows = np.flatnonzero(future.is_open)
    xyz, dots = future.xyz[rows], _dots(addition, future.lonlat[rows])
    numeric = [name for name, values in columns.items() if values.dtype != object]
    moved = _moved_by(addition.what, numeric)
    if not len(dots.amounts):
        return Reach(addition.what, np.zeros(len(future.lonlat), bool), tuple(moved))
    metres, nearest = tree_of(xyz).query(dots.xyz)
    in_area, km2 = _in_areas(future, rows, dots)
    walkable = np.bincount(nearest, dots.amounts * (metres <= WALKABLE), len(rows))
    own = walkable if in_area is None else in_area
    amounts = dict(zip(("served", "wider"), served(dots, xyz), strict=True))
    cover = columns.get(f"{_prefix(addition.what).partition('_')[0]}_cover")
    km2 *= 1 if cover is None else cover[rows].clip(min=MIN_COVER)
    amounts |= {"": walkable, "total": own, "count": own, "density": own / km2}
    for name, kind in moved.items():
        values = columns[name]
        if kind == "km":
            if (built := dots.amounts > 0).any():
                values[rows] = np.minimum(
                    values[rows], tree_of(dots.xyz[built]).query(xyz)[0] / 1000
                )
            continue
        if kind not in amounts:
            circles = tree_of(dots.xyz).query_ball_point(xyz, float(kind[:-1]))
            amounts[kind] = np.array([dots.amounts[inside].sum() for inside in circles])
        floor = 0.0 if np.nanmin(values) >= 0 else -np.inf
        values[rows] = np.maximum(values[rows] + np.nan_to_num(amounts[kind]), floor)
    if "job_wider" in moved and "jobs_30min" in columns:
        totals = {"job": np.array([columns["job_served"][rows], columns["job_wider"][rows]])}
        again = {c.name: c.values for c in future.network.columns(xyz, totals)}
        columns["jobs_30min"][rows] = again.get("jobs_30min", columns["jobs_30min"][rows])
    return Reach(addition.what, np.isin(np.arange(len(future.lonlat)), rows[nearest]), tuple(moved))


def _dots(addition: Addition, near: Floats) -> Dots:
    usable = present(addition.shapes) & (np.nan_to_num(addition.amounts) != 0)
    shapes, amounts = addition.shapes[usable], addition.amounts[usable]
    areas = repaired(shapes)[0]
    is_area = present(areas)
    points = Dots(
        geocentric(positions(shapes[~is_area])), amounts[~is_area], np.zeros((~is_area).sum())
    )
    if not is_area.any():
        return points
    return points + Dots.of_polygons(areas[is_area], amounts[is_area], near)


def _in_areas(future: Future, rows: Ints, dots: Dots) -> tuple[Floats | None, Floats]:
    """The amount in each station's area, if they have areas; and its km²."""
    shapes = future.shapes[rows]
    if not present(shapes).any():
        return None, np.full(len(rows), np.pi * (WALKABLE / 1000) ** 2)
    dot, station = shapely.STRtree(shapes).query(shapely.points(geographic(dots.xyz)), "intersects")
    km2 = np.ones(len(rows))
    km2[np.unique(station)] = area_km2(shapes[np.unique(station)])
    return np.asarray(np.bincount(station, dots.amounts[dot], len(rows)), float), km2
