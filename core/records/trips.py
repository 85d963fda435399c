"""Bike trips to and from each station, per weekday and per weekend day."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Column, Floats, Ints, Texts
from ..errors import InputError
from ..i18n import listing, tr
from ..progress import SILENT, Progress
from ..space.datum import convert
from ..space.entrances import AccessPoints, access_points
from ..tables.dates import to_date
from ..tables.ledger import Ledger, RowStatus, log_ledger, stop_above, stop_if_mostly_faulty
from .bikes.alignment import check_alignment, check_same_city
from .bikes.ends import Entrances
from .table import Records
from .thresholds import Sensitivity, ratio
from .trip_scan import ACCESS, EGRESS, Assumptions, TripFormat, TripRules, TripScan, TripTotals

_STRAY_DAY = 1 / 500
"""Of the usual day's trips: a wrong date, or a few rows spilt over from the next file."""
_THIN_DAY = 1 / 5


@dataclass(frozen=True)
class BikeTrips:
    names: Texts
    rules: TripRules
    per_day: Floats
    """(access or egress, weekday or weekend, station); NaN for a type of day that is absent."""
    days: Sequence[int]
    """The days that were counted, from 1970."""
    day_counts: Ints
    """Weekdays, weekend days."""
    per_hour: Floats
    """(access or egress, weekday or weekend, hour of the start), per day."""
    lengths: Ints
    """Trips by Manhattan length in steps of `LENGTH_STEP`; the last holds all longer ones."""
    sensitivity: tuple[Sensitivity, Sensitivity]
    coarse_ends: int
    ledger: Ledger

    def columns(self) -> list[Column]:
        return [
            Column(f"{direction}_{day}", self.per_day[way, weekend], tr("trips per day"))
            for weekend, day in enumerate(("weekday", "weekend"))
            for way, direction in ((ACCESS, "access"), (EGRESS, "egress"))
        ]


def count_trips(
    records: Records,
    form: TripFormat,
    stations: Floats,
    *,
    names: Texts | None = None,
    entrances: AccessPoints | None = None,
    rules: TripRules | None = None,
    check_datum: bool = True,
    max_dropped: float = 0.5,
    progress: Progress = SILENT,
) -> BikeTrips:
    """Count trips that end (access) or start (egress) within the radius of an entrance.

    Stations are (n, 2) WGS 84 degrees. Without `entrances`, their own points stand in.
    """
    rules = rules or TripRules()
    names = np.arange(1, len(stations) + 1).astype(str).astype(object) if names is None else names
    placed = np.isfinite(stations).all(axis=1)
    if not placed.any():
        raise InputError(tr("No station has a position."))
    records.refuse_copies()
    index = Entrances(entrances or access_points(stations), stations)
    scan = TripScan(records, form, index, rules, progress)
    totals = scan.run(Assumptions())
    as_written = convert(totals.sample, "wgs84", form.datum)
    check_same_city(as_written, index)
    if (found := _assumptions_from(totals)) != Assumptions():
        totals = scan.run(found)
    if check_datum:
        check_alignment(as_written, form.datum, index)
    stop_if_mostly_faulty(totals.ledger, max_dropped, _advice(scan))

    days = np.array(sorted(set(totals.days) - found.stray_days), dtype=np.int64)
    if rules.period.days != "all":
        days = days[rules.period.is_weekend(days) == (rules.period.days == "weekend")]
    if not totals.lengths.any():
        raise InputError(
            tr("No trip lies in the chosen period: {period}.", period=rules.period.describe())
        )
    _check_lengths(totals, rules, max_dropped, progress)
    day_counts = np.bincount(rules.period.is_weekend(days), minlength=2)
    radii, chosen = rules.radii
    within = totals.by_station.cumsum(axis=-1)[..., :-1]
    by_row = np.where(placed[:, None], within[:, :, index.station_spot], np.nan)
    access, egress = (
        Sensitivity(radii, chosen, within[way].sum(axis=(0, 1)), by_row[way].sum(axis=0))
        for way in (ACCESS, EGRESS)
    )
    result = BikeTrips(
        names,
        rules,
        ratio(by_row[..., chosen], day_counts[:, None]),
        days.tolist(),
        day_counts,
        ratio(totals.by_hour, day_counts[:, None]),
        totals.lengths,
        (access, egress),
        int(totals.roundness[2]),
        totals.ledger,
    )
    _log(result, totals.days, progress)
    _log_stations(names, placed=placed, spot=index.station_spot, progress=progress)
    if (unserved := by_row[..., -1].sum(axis=(0, 1)) == 0).any():
        progress.warn(
            tr(
                "No counted trip comes within {metres:g} m of these stations, so they get 0: "
                "{names}. If they lie outside the service area, leave them out of the models.",
                metres=radii[-1],
                names=listing(names[unserved]),
            )
        )
    return result


def _assumptions_from(totals: TripTotals) -> Assumptions:
    """In a file of three decimals, 1 end in 100 falls on a multiple of 0.01° by chance."""
    hundredths, thousandths, _ = totals.roundness
    by_chance = thousandths >= 300 and 0 < hundredths < 0.03 * thousandths
    usual = _usual_day(totals.days)
    stray = frozenset(day for day, trips in totals.days.items() if trips < _STRAY_DAY * usual)
    return Assumptions(not by_chance, stray)


def _usual_day(trips_by_day: Counter[int]) -> int:
    """The size of the median trip's day, which any number of stray dates leaves alone."""
    sizes = np.sort([0, *trips_by_day.values()])
    return int(sizes[sizes.cumsum().searchsorted(sizes.sum() / 2)])


def _check_lengths(totals: TripTotals, rules: TripRules, limit: float, progress: Progress) -> None:
    """Half of a docked system's trips may exceed 2 km, so only a far larger share stops the run."""
    share = totals.ledger[RowStatus.TOO_LONG] / totals.lengths.sum()
    message = tr(
        "{share:.0%} of the trips are longer than the limit of {metres:,g} m (MAX_DISTANCE), and "
        "are dropped.",
        share=share,
        metres=rules.max_distance,
    )
    stop_above(max(limit, 0.9), share, message)
    if share > 0.5:
        progress.warn(message)


def _advice(scan: TripScan) -> dict[RowStatus, str]:
    columns = tr(
        "Give each end as one column of geohashes, or as two of degrees in the order lon,lat."
    )
    return {
        RowStatus.BAD_TIME: scan.clock.advice(),
        RowStatus.NO_POSITION: columns,
        RowStatus.BAD_POSITION: columns,
        RowStatus.FAR_APART: columns,
        RowStatus.COARSE: tr("Matching needs three decimals, or geohashes of seven characters."),
    }


def _log(result: BikeTrips, trips_by_day: Counter[int], progress: Progress) -> None:
    log_ledger(result.ledger, progress)
    weekdays, weekend_days = result.day_counts
    progress.info(
        tr(
            "Weekdays counted: {weekdays}. Weekend days and holidays: {weekend}.",
            weekdays=weekdays,
            weekend=weekend_days,
        )
    )
    if result.rules.period.days == "all" and not result.day_counts.all():
        absent = "access_weekend, egress_weekend" if weekdays else "access_weekday, egress_weekday"
        progress.warn(tr("The files have no day for {fields}, which are NULL.", fields=absent))
    if result.coarse_ends:
        progress.warn(
            tr(
                "{count:,} trip ends are given only to 0.01°, about a kilometre, and were matched "
                "to no station.",
                count=result.coarse_ends,
            )
        )
    usual = _usual_day(trips_by_day)
    if thin := [day for day in result.days if trips_by_day[day] < _THIN_DAY * usual]:
        progress.warn(
            tr(
                "These days have under a fifth of the usual trips, but count as whole days: "
                "{days}.",
                days=listing(f"{to_date(day)} ({trips_by_day[day]:,})" for day in thin),
            )
        )
    if not any(result.ledger[status] for status in RowStatus if status.is_used):
        progress.warn(tr("No trip counts for any station. Check the datum, radius and limit."))


def _log_stations(names: Texts, *, placed: Bools, spot: Ints, progress: Progress) -> None:
    if not placed.all():
        progress.warn(
            tr(
                "These stations have no position, so their results are NULL: {names}.",
                names=listing(names[~placed]),
            )
        )
    if (shared := np.bincount(spot)[spot] > 1).any():
        progress.warn(
            tr(
                "These rows share a spot, and each gets all of its trips: {names}. Run Merge "
                "stations first to model each station once.",
                names=listing(dict.fromkeys(names[shared])),
            )
        )
