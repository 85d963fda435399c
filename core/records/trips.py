"""Bike trips to and from each station, per weekday and per weekend day."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Column, Floats, Ints, Texts
from ..errors import InputError
from ..i18n import listing, tr
from ..progress import SILENT, Progress
from ..space.datum import convert
from ..space.entrances import AccessPoints, access_points
from ..tables.ledger import Ledger, RowStatus, log_ledger, stop_above, stop_if_mostly_faulty
from .bikes.alignment import check_alignment, check_same_city
from .bikes.counts import TripCounts
from .bikes.ends import SERVED_WITHIN, Entrances
from .coverage import Coverage
from .period import DayPart
from .table import Records
from .thresholds import Sensitivity
from .trip_scan import ACCESS, EGRESS, ScannedTrips, TripFormat, TripRules, TripScan


@dataclass(frozen=True)
class BikeTrips:
    names: Texts
    rules: TripRules
    per_day: Floats
    """(access or egress, weekday or weekend, station); NaN where the files do not tell."""
    per_part: Mapping[DayPart, Floats]
    """The same for each named period."""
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
        labels = {
            "access_weekday": tr("Bike trips to the station on weekdays"),
            "egress_weekday": tr("Bike trips from the station on weekdays"),
            "access_weekend": tr("Bike trips to the station at weekends"),
            "egress_weekend": tr("Bike trips from the station at weekends"),
        }

        def four(means: Floats) -> list[Column]:
            values = (means[way, weekend] for weekend in (0, 1) for way in (ACCESS, EGRESS))
            return [
                Column(name, own, tr("trips per day"), label)
                for (name, label), own in zip(labels.items(), values, strict=True)
            ]

        in_parts = (part.of(c) for part, means in self.per_part.items() for c in four(means))
        return [*four(self.per_day), *in_parts]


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
    index = Entrances(entrances or access_points(stations), stations)
    scan = TripScan(records, form, index, rules, progress.part(0, 0.9))
    with ExitStack() as stack:
        trips = stack.enter_context(closing(scan.run()))
        as_written = convert(trips.sample, "wgs84", form.datum)
        check_same_city(as_written, index)
        if _rounded_by_chance(trips):
            trips.close()
            trips = stack.enter_context(closing(scan.run(hundredths_are_coarse=False)))
        if check_datum:
            check_alignment(as_written, form.datum, index)
        coverage = Coverage.of(trips.timeline, rules.period)
        counts = TripCounts(len(stations), rules, coverage)
        for part in trips.near.parts(progress.part(0.9, 1)):
            trips.ledger.update(counts.add(part))
    _stop_if_unusable(trips, scan, rules, max_dropped, progress)

    within = counts.within()
    spot, (radii, chosen) = index.station_spot, rules.radii
    idle = np.flatnonzero(placed & ~within[:, :, chosen].any(axis=0)[spot])
    unserved = idle[~trips.locator.served(spot[idle])]
    known = np.where(placed, 1, np.nan)
    known[unserved] = np.nan
    access, egress = (
        Sensitivity(radii, chosen, within[way].sum(axis=0), within[way, spot] * known[:, None])
        for way in (ACCESS, EGRESS)
    )
    is_chosen = rules.period.has_day(coverage.days)
    result = BikeTrips(
        names,
        rules,
        counts.per_day()[..., spot] * known,
        {part: counts.per_day(part.minutes)[..., spot] * known for part in rules.period.parts},
        coverage.days[is_chosen].tolist(),
        np.bincount(coverage.weekend[is_chosen], minlength=2),
        counts.per_hour(),
        trips.lengths,
        (access, egress),
        int(trips.roundness[2]),
        trips.ledger,
    )
    _log(result, coverage, progress)
    _log_stations(names, placed=placed, spot=spot, unserved=unserved, progress=progress)
    return result


def _rounded_by_chance(trips: ScannedTrips) -> bool:
    """In a file of three decimals, 1 end in 100 falls on a multiple of 0.01° by chance."""
    hundredths, thousandths, _ = trips.roundness
    return bool(thousandths >= 300 and 0 < hundredths < 0.03 * thousandths)


def _stop_if_unusable(
    trips: ScannedTrips, scan: TripScan, rules: TripRules, limit: float, progress: Progress
) -> None:
    stop_if_mostly_faulty(trips.ledger, limit, _advice(scan))
    if not trips.lengths.any():
        raise InputError(
            tr("No trip lies in the chosen period: {period}.", period=rules.period.describe())
        )
    _check_lengths(trips, rules, limit, progress)


def _check_lengths(trips: ScannedTrips, rules: TripRules, limit: float, progress: Progress) -> None:
    """Half of a docked system's trips may exceed 2 km, so only a far larger share stops the run."""
    share = trips.ledger[RowStatus.TOO_LONG] / trips.lengths.sum()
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
        "Give each end as one column of geohashes, of points or of docks (DOCKS); or as two of "
        "degrees in the order lon,lat."
    )
    return {
        RowStatus.BAD_TIME: scan.clock.advice(),
        RowStatus.NO_POSITION: columns,
        RowStatus.BAD_POSITION: columns,
        RowStatus.FAR_APART: columns,
        RowStatus.COARSE: tr("Matching needs three decimals, or geohashes of seven characters."),
    }


def _log(result: BikeTrips, coverage: Coverage, progress: Progress) -> None:
    log_ledger(result.ledger, progress)
    coverage.log(progress)
    weekdays, weekend_days = result.day_counts
    progress.info(
        tr(
            "Weekdays counted: {weekdays}. Weekend days and holidays: {weekend}.",
            weekdays=weekdays,
            weekend=weekend_days,
        )
    )
    absent = [column.name for column in result.columns()[:4] if np.isnan(column.values).all()]
    if absent and result.rules.period.days == "all":
        progress.warn(
            tr("The files cover no whole day for {fields}, which are NULL.", fields=listing(absent))
        )
    if result.coarse_ends:
        progress.warn(
            tr(
                "{count:,} trip ends are given only to 0.01°, about a kilometre, and were matched "
                "to no station.",
                count=result.coarse_ends,
            )
        )
    if not any(result.ledger[status] for status in RowStatus if status.is_used):
        progress.warn(tr("No trip counts for any station. Check the datum, radius and limit."))


def _log_stations(
    names: Texts, *, placed: Bools, spot: Ints, unserved: Ints, progress: Progress
) -> None:
    if len(unserved):
        progress.warn(
            tr(
                "No trip comes within {metres:,g} m of these stations. They lie outside the "
                "service area, so their results are NULL: {names}.",
                metres=SERVED_WITHIN,
                names=listing(names[unserved]),
            )
        )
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
