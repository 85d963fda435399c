"""Predicting at places, whose variables a study can supply or the planner has edited."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..errors import InputError
from ..i18n import listing, tr
from ..layers.layer import MapLayer
from ..prediction.predictor import Prediction, Predictor
from ..progress import SILENT, Progress
from ..regression.results import Fit
from ..regression.transforms import is_known
from ..space.ground import geocentric
from ..space.places import tree_of
from ..space.platforms import SAME_SPOT
from ..study.recipe import Recipe
from ..study.stations import TOTALS, StationTable
from .scenarios.network import Table, measured_again
from .scenarios.plan import Plan


def predicted_at(
    places: MapLayer,
    fit: Fit,
    positions: Floats,
    study: tuple[StationTable, Recipe] | None,
    progress: Progress = SILENT,
) -> Prediction:
    """``positions`` are in the fit's frame. The ``study`` supplies variables that places lack."""
    fields, table = fit.design.fields, {}
    if study and (absent := [name for name in fields if not places.has(name)]):
        table = _measured_at(places, absent, *study, progress.part(0, 0.5))
    table |= places.variables([name for name in fields if name not in table])
    prediction = Predictor(fit, progress=progress.part(0.5, 1)).at(table, positions)
    if np.isnan(prediction.centre).all():
        needs = np.array([*fit.design.variables, tr("a position")])
        raise InputError(
            tr(
                "Every row of “{layer}” lacks one of these: {fields}. Measure them first.",
                layer=places.name,
                fields=listing(needs[prediction.lacking.any(axis=0)]),
            )
        )
    return prediction


def _measured_at(
    places: MapLayer,
    fields: Sequence[str],
    stations: StationTable,
    recipe: Recipe,
    progress: Progress,
) -> Table:
    """At one of the study's stations, its values. The others are measured as if they all opened."""
    rows = _same_rows(places.lonlat, stations.lonlat)
    placed = np.isfinite(places.lonlat[:, 0])
    columns = dict(stations.columns)
    if (new := placed & (rows < 0)).any():
        shapes = places.geometries[new] if places.has_polygons else None
        planned = StationTable(
            columns={}, lonlat=places.lonlat[new], names=places.names[new], shapes=shapes
        )
        plan = Plan(planned=planned)
        plan.check(stations)
        columns = measured_again(stations, (), recipe, plan, progress).columns
        rows[new] = len(stations) + np.arange(new.sum())
        for name in fields:
            if not is_known(columns[name][rows[new]]).any():
                places.field(name)
        message = tr(
            "Measured by the study, as if all the new places had a station: {fields}.",
            fields=listing(fields),
        )
        progress.info(message)
    blank = {name: None if columns[name].dtype == object else np.nan for name in fields}
    return {name: np.where(placed, columns[name][rows], np.array(blank[name])) for name in fields}


def unseen_edits(places: MapLayer, stations: MapLayer, modelled: Sequence[str]) -> list[str]:
    """A warning if a station's total was edited, and nothing that the model reads."""
    totals = [
        name
        for name in stations.field_names
        if name.endswith(TOTALS) and name not in modelled and places.has(name)
        if places.is_numeric(name) and stations.is_numeric(name)
    ]
    if not totals:
        return []
    rows = _same_rows(places.lonlat, stations.lonlat)

    def differs(name: str) -> Bools:
        now, was = (layer.variables([name])[name] for layer in (places, stations))
        if object in (now.dtype, was.dtype):
            return np.asarray(now != was[rows])
        return np.asarray(~np.isclose(now, was[rows], rtol=1e-4, equal_nan=True))

    untouched = (rows >= 0) & ~np.any([differs(name) for name in modelled if places.has(name)], 0)
    edited = {name: found for name in totals if (found := differs(name) & untouched).any()}
    if not edited:
        return []
    return [
        tr(
            "The model cannot see the edits of {fields} at {stations}, as it reads only "
            "{variables}. Their effect is unknown, not 0. To add residents, jobs or stops, give "
            "them to Scenario as changes in land use.",
            fields=listing(edited),
            stations=listing(places.names[np.any(list(edited.values()), axis=0)]),
            variables=listing(modelled, 40),
        )
    ]


def _same_rows(places: Floats, stations: Floats) -> Ints:
    """The station at each place, or −1. Where several share a spot, the one in the place's row."""
    own, given = geocentric(stations), geocentric(places)
    placed, known = np.flatnonzero(np.isfinite(own[:, 0])), np.isfinite(given[:, 0])
    rows = np.full(len(places), -1, dtype=np.int64)
    metres, nearest = tree_of(own[placed]).query(given[known])
    rows[known] = np.where(metres <= SAME_SPOT, placed[nearest], -1)
    first = min(len(own), len(given))
    in_step = np.flatnonzero(np.linalg.norm(own[:first] - given[:first], axis=1) <= SAME_SPOT)
    rows[in_step] = in_step
    return rows
