"""The study's variables, measured again once stations and lines have opened and closed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from ...arrays import Bools, Floats, Geometries, Ints, Texts
from ...network.survey import NetworkSurvey
from ...progress import Progress
from ...regression.transforms import as_field, is_known
from ...space.buffers import station_buffers
from ...space.ground import geocentric
from ...space.places import tree_of
from ...space.units import Stations, Units
from ...study.recipe import Recipe
from ...study.stations import StationTable
from ...tables.missing import as_modelled
from .openings import INFILL, kinds_of, termini
from .plan import Plan

Table = dict[str, NDArray[Any]]


@dataclass(frozen=True, kw_only=True)
class Future:
    """A row for each of the study's stations, and then for each planned one."""

    lonlat: Floats
    names: Texts
    shapes: Geometries
    is_planned: Bools
    is_closed: Bools
    columns: Table
    network: NetworkSurvey
    guessed: dict[str, Bools]
    """By variable: the planned stations that took the value of their neighbours."""

    @property
    def is_open(self) -> Bools:
        return np.asarray(np.isfinite(self.lonlat[:, 0]) & ~self.is_closed)

    @property
    def was_open(self) -> Bools:
        return np.asarray(np.isfinite(self.lonlat[:, 0]) & ~self.is_planned)

    @cached_property
    def is_end(self) -> Bools:
        return termini(self.xyz, self.is_open, self.network)

    @cached_property
    def xyz(self) -> Floats:
        return geocentric(self.lonlat)

    def stations(self, rows: Ints) -> Stations:
        return Stations(self.lonlat[rows], list(self.names[rows]))


def measured_again(
    table: StationTable, variables: Sequence[str], recipe: Recipe, plan: Plan, progress: Progress
) -> Future:
    """A planned station's own value of a variable comes before the measured one."""
    future = _laid_out(table, recipe, plan)
    changed = future.is_planned | future.is_closed
    if changed.any():
        _measure_areas(future, changed, recipe, progress.part(0, 0.7).quiet())
    if changed.any() or plan.lines is not None:
        _measure_network(future)
    if plan.planned is not None and plan.lines is None and future.network.tracks is not None:
        _infill_ends_no_line(future, table)
    if plan.planned is not None:
        _complete(future, plan.planned, variables)
    return future


def _laid_out(table: StationTable, recipe: Recipe, plan: Plan) -> Future:
    planned = plan.planned or StationTable(
        columns={}, lonlat=np.empty((0, 2)), names=np.empty(0, object)
    )
    count, rows = len(planned), np.arange(len(table) + len(planned))
    network = recipe.network or NetworkSurvey.of(Stations.at(table.lonlat))
    if (tracks := network.tracks) is not None:
        tracks = tracks if plan.lines is None else tracks + plan.lines
        network = replace(network, tracks=tracks.calling_at(planned.lonlat))
    shapes = [np.full(len(t), None) if t.shapes is None else t.shapes for t in (table, planned)]
    return Future(
        lonlat=np.vstack([table.lonlat, planned.lonlat]),
        names=np.append(table.names, planned.names),
        shapes=np.concatenate(shapes),
        is_planned=rows >= len(table),
        is_closed=np.isin(rows, plan.closed),
        columns={
            name: np.append(
                as_modelled(values), np.full(count, None if values.dtype == object else np.nan)
            )
            for name, values in table.columns.items()
        },
        network=network,
        guessed={},
    )


def _measure_areas(future: Future, changed: Bools, recipe: Recipe, progress: Progress) -> None:
    """Only near the changes, which keeps a click on the map quick in a large network."""
    xyz, anchors = future.xyz, _anchors(future, recipe)

    def touching(rows: Bools | Ints) -> Ints:
        """The open stations whose areas could meet those of these."""
        open_rows = np.flatnonzero(future.is_open)
        metres = tree_of(xyz[rows]).query(xyz[open_rows])[0]
        return np.asarray(open_rows[metres <= 2.01 * recipe.radius])

    if recipe.drawing:
        if not len(redrawn := touching(changed)):
            return
        rows = np.union1d(touching(redrawn), anchors)
        units = recipe.drawing(future.stations(rows), recipe.radius, progress)
        shapes = units.shapes[np.searchsorted(rows, redrawn)]
        same = np.isclose(shapely.area(shapes), shapely.area(future.shapes[redrawn]), 1e-4, 0)
        redrawn, shapes = redrawn[~same], shapes[~same]
        future.shapes[redrawn] = shapes
    else:
        redrawn = np.flatnonzero(future.is_planned)
        _give_circles(future)
    rows = np.union1d(redrawn, anchors)
    if not shapely.is_geometry(future.shapes[redrawn]).any():
        return
    units = Units.of(future.shapes[rows], lonlat=future.lonlat[rows])
    for column in [
        *units.columns(),
        *(recipe.survey.measure(units, progress) if recipe.survey else ()),
    ]:
        if column.name in future.columns:
            future.columns[column.name][redrawn] = column.values[np.searchsorted(rows, redrawn)]


def _measure_network(future: Future) -> None:
    network, columns, xyz, totals = future.network, future.columns, future.xyz, {}
    for prefix in network.dots:
        stored = np.array([columns[f"{prefix}_served"], columns[f"{prefix}_wider"]])
        totals[prefix] = network.served_again(prefix, xyz, future.was_open, future.is_open, stored)
    for column in network.columns(xyz[future.is_open], totals):
        if column.name in columns:
            columns[column.name][future.is_open] = column.values


def _infill_ends_no_line(future: Future, table: StationTable) -> None:
    """A station dropped beside a line is joined by a spur, but nobody planned a terminus."""
    if "terminus" not in future.columns:
        return
    new, old, xyz = future.is_planned, np.flatnonzero(future.was_open), future.xyz
    nearest = old[tree_of(xyz[old]).query(xyz[new])[1]]
    extends = table.columns["terminus"][nearest] == 1
    is_infill = kinds_of(xyz[new], xyz[old], future.is_end[new]) == INFILL
    future.columns["terminus"][np.flatnonzero(new)[is_infill & ~extends]] = 0


def _anchors(future: Future, recipe: Recipe) -> Ints:
    """For each layer, a station that has some of it: a layer that touches none is refused."""
    names = [f"{measure.prefix}_" for measure in recipe.survey.measures] if recipe.survey else []
    found = [
        np.where(future.is_open & ~future.is_planned, np.nan_to_num(values), -1).argmax()
        for name, values in future.columns.items()
        if name.startswith(tuple(names)) and name.endswith(("_count", "_cover", "_density"))
    ]
    return np.unique(np.array(found, dtype=np.int64))


def _give_circles(future: Future) -> None:
    """Of the usual area, to planned stations that lack the polygon that the others came with."""
    drawn = shapely.is_geometry(future.shapes)
    bare = np.flatnonzero(future.is_planned & ~drawn)
    if drawn.any() and len(bare):
        km2 = np.median(Units.of(future.shapes[drawn]).area_km2)
        radius = 1000 * float(km2 / np.pi) ** 0.5
        future.shapes[bare] = station_buffers(future.stations(bare), radius=radius).shapes


def _complete(future: Future, planned: StationTable, variables: Collection[str]) -> None:
    rows, xyz = np.flatnonzero(future.is_planned), future.xyz
    for name in variables:
        values = future.columns[name]
        if name in planned.columns:
            given = planned.columns[name]
            if values.dtype != object:
                given = as_modelled(np.append(as_field(given), values))[: len(rows)]
            known = is_known(given)
            values[rows[known]] = given[known]
        lacking = future.is_planned & ~is_known(values)
        donors = np.flatnonzero(~future.is_planned & is_known(values) & np.isfinite(xyz[:, 0]))
        if lacking.any():
            future.guessed[name] = lacking
            nearby = values[donors[tree_of(xyz[donors]).query(xyz[lacking], [1, 2, 3])[1]]]
            values[lacking] = _guesses(nearby, values[donors])


def _guesses(nearby: NDArray[Any], known: NDArray[Any]) -> NDArray[Any]:
    """From (stations, 3) values. Lines and the like get the least: a hub is not the rule."""
    if known.dtype == object:
        return np.array([Counter(each).most_common(1)[0][0] for each in nearby], dtype=object)
    is_rare_count = (known == known.round()).all() and 0 <= np.median(known) <= 2
    return np.asarray(nearby.min(axis=1) if is_rare_count else np.median(nearby, axis=1))
