"""The network's variables, which can be measured again for any other set of stations."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from ..arrays import Bools, Column, Floats
from ..errors import InputError
from ..i18n import tr
from ..measures.dots import Dots
from ..measures.measure import Measure
from ..progress import SILENT, Progress
from ..space.ground import geocentric
from ..space.places import tree_of
from ..space.units import Stations
from .served import CHOICE, served
from .tracks import Tracks

COMMUTE = 30.0
"""Minutes."""
_MAPPED = 800.0
"""Metres from a station within which a layer must have data."""
_NO_SHARE = 10 * CHOICE
"""Metres of extra walk at which a station's share of a dot is under 1 in 20,000."""
_FOR_MODELS = (
    "spacing_km", "n_lines", "terminus", "mode", "departures", "centre_minutes", "jobs_30min",
    "pop_served", "pop_wider", "job_served", "job_wider",
)  # fmt: skip


@dataclass(frozen=True)
class NetworkSurvey:
    """`dots` are by prefix, ``pop`` and ``job``. The `centre` is earth-centred."""

    centre: Floats
    tracks: Tracks | None
    dots: Mapping[str, Dots]
    gaps: Callable[[str], Floats]
    """Metres from each of a prefix's dots to the nearest station that the survey was made for."""

    @classmethod
    def of(
        cls,
        stations: Stations,
        *,
        measures: Sequence[Measure] = (),
        tracks: Tracks | None = None,
        centre: Sequence[float] | None = None,
    ) -> NetworkSurvey:
        """Without a `centre`, it is the station that has the most others close by."""
        lonlat = stations.lonlat[stations.placed]
        dots = {m.prefix: m.dots(lonlat) for m in measures if m.prefix in {"pop", "job"}}
        found, xyz = {key: d for key, d in dots.items() if d is not None}, geocentric(lonlat)
        middle = _hub(xyz) if centre is None else geocentric(np.array([centre]))[0]
        # Only a scenario asks for the gaps.
        return cls(middle, tracks, found, cache(lambda key: tree_of(xyz).query(found[key].xyz)[0]))

    def measure(self, stations: Stations, progress: Progress = SILENT) -> list[Column]:
        xyz = geocentric(stations.lonlat[stations.placed])
        totals = {prefix: _mapped(served(d, xyz), d, xyz) for prefix, d in self.dots.items()}
        progress.step(0.5)
        columns = self.columns(xyz, totals)
        lines = next((c.values for c in columns if c.name == "n_lines"), None)
        if lines is not None:
            unserved = np.zeros(len(stations), bool)
            unserved[stations.placed] = np.isnan(lines)
            _report_unserved(stations, unserved, progress)
        return [replace(c, values=_on_all_rows(c, stations)) for c in columns]

    def served_again(
        self, prefix: str, xyz: Floats, was: Bools, now: Bools, totals: Floats
    ) -> Floats:
        """From the (2, rows) totals of the stations that the survey `was` made for, to those `now`.

        Only the dots that a changed station could have a share of are shared out again.
        """
        dots, added, totals = self.dots[prefix], now & ~was, totals.copy()
        if (was != now).any():
            near = dots[
                tree_of(xyz[was != now]).query(dots.xyz)[0] <= self.gaps(prefix) + _NO_SHARE
            ]
            totals[:, added] = (
                _mapped(np.zeros((2, added.sum())), near, xyz[added]) if len(near.xyz) else np.nan
            )
            totals[:, was] -= served(near, xyz[was])
            totals[:, now] += served(near, xyz[now])
        return np.asarray(totals[:, now].clip(min=0))

    def columns(self, xyz: Floats, totals: Mapping[str, Floats]) -> list[Column]:
        """For earth-centred stations, given what `served` gives for each of the `dots`."""
        columns = [spacing(xyz)]
        if self.tracks is not None:
            columns += self._line_columns(self.tracks, xyz, totals.get("job"))
        labels = {
            "pop": (tr("Residents served on foot"), tr("Residents served from farther off")),
            "job": (tr("Jobs served on foot"), tr("Jobs served from farther off")),
        }
        for prefix, (near, wider) in totals.items():
            columns.append(Column(f"{prefix}_served", near, label=labels[prefix][0]))
            columns.append(Column(f"{prefix}_wider", wider, label=labels[prefix][1]))
        return columns

    def _line_columns(self, tracks: Tracks, xyz: Floats, jobs: Floats | None) -> list[Column]:
        from .service import Service

        service = Service.of(tracks, xyz)

        def column(name: str, values: Floats, label: str, unit: str = "") -> Column:
            return Column(name, np.where(service.n_lines > 0, values, np.nan), unit, label=label)

        minutes = service.minutes_to(self.centre)
        columns = [
            column("n_lines", service.n_lines.astype(float), tr("Number of lines")),
            column("terminus", service.terminus.astype(float), tr("End of the line")),
            column("centre_minutes", minutes, tr("Time to the centre"), tr("min")),
        ]
        if any(modes := service.station_mode):
            columns.append(Column("mode", modes, label=tr("Mode")))
        if np.isfinite(service.departures).any():
            departures = service.station_departures
            columns.append(column("departures", departures, tr("Departures"), tr("per day")))
        if jobs is not None:
            reached = service.within_reach(np.nan_to_num(jobs[1]), COMMUTE)
            columns.append(column("jobs_30min", reached, tr("Jobs within 30 minutes by rail")))
        return columns


def spacing(xyz: Floats) -> Column:
    """The distance from each earth-centred station to the nearest other."""
    km = tree_of(xyz).query(xyz, [2])[0][:, 0] / 1000
    label = tr("Distance to the next station")
    return Column("spacing_km", np.where(np.isfinite(km), km, np.nan), "km", label=label)


def network_variables(columns: Sequence[Column]) -> list[str]:
    """The names of those that vary."""
    return [
        column.name
        for column in columns
        if column.name in _FOR_MODELS and len({v for v in column.values if v == v} - {None}) > 1
    ]


def _hub(xyz: Floats) -> Floats:
    ranks = list(range(1, min(len(xyz), 12) + 1))
    spread = tree_of(xyz).query(xyz, ranks)[0].sum(axis=1).round(3)
    return np.asarray(xyz[np.lexsort((*xyz.T, spread))[0]])


def _mapped(totals: Floats, dots: Dots, xyz: Floats) -> Floats:
    """NaN at the stations that the layer stops short of."""
    if not len(dots.amounts):
        raise InputError(
            tr(
                "The population or jobs lie nowhere near the stations. Check that they are for "
                "the same city, and that the CRS of each layer is right."
            )
        )
    metres, nearest = tree_of(dots.xyz).query(xyz)
    return np.where(metres <= _MAPPED + dots.width[nearest], totals, np.nan)


def _on_all_rows(column: Column, stations: Stations) -> Floats:
    values = np.full(len(stations), None if column.values.dtype == object else np.nan)
    values[stations.placed] = column.values
    return values


def _report_unserved(stations: Stations, unserved: Bools, progress: Progress) -> None:
    if unserved.sum() == stations.placed.sum():
        raise InputError(
            tr(
                "No line calls at any of the stations. Check that the feed or the lines are for "
                "the same city, and that the CRS of each layer is right."
            )
        )
    if unserved.any():
        message = tr(
            "No line calls at {count} stations, so their line variables are NULL: {names}.",
            count=unserved.sum(),
            names=stations.listing(unserved),
        )
        progress.warn(message)
