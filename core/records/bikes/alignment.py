"""Whether trips and stations lie in the same datum, judged by how many trip ends meet entrances.

A wrong datum moves every end by several hundred metres. The map stays plausible, but the ends
that cluster at entrances fall beside them.
"""

from __future__ import annotations

import numpy as np

from ...arrays import Floats
from ...errors import InputError
from ...i18n import tr
from ...space.datum import DATUM_NAMES, DATUMS, Datum, convert
from .ends import Entrances

SAMPLE = 8_000
_NEAR = 150.0
_FAR_BETTER = 1.5
_STANDARD_ERRORS = 4
_FEWEST_STATIONS = 3


def check_alignment(sample: Floats, datum: Datum, entrances: Entrances) -> None:
    """Stop if a sample of ends, as the file gives them, fits far better when read otherwise."""

    def matches(lonlat: Floats) -> tuple[int, int]:
        station, metres = entrances.nearest(lonlat, _NEAR)
        near = np.isfinite(metres)
        return int(near.sum()), len(np.unique(station[near]))

    # With the layer in its own shifted datum, the trips fit when they are shifted likewise.
    readings = [(trips, layer) for layer in DATUMS for trips in DATUMS]
    readings = [(trips, layer) for trips, layer in readings if trips != layer or layer == "wgs84"]
    scores = {(trips, layer): matches(convert(sample, trips, layer)) for trips, layer in readings}
    chosen, _ = scores[datum, "wgs84"]
    trips, layer = max(scores, key=lambda reading: scores[reading][0])
    best, stations = scores[trips, layer]
    is_clear = best - chosen > _STANDARD_ERRORS * np.sqrt(best + chosen)
    if not (is_clear and best > _FAR_BETTER * chosen and stations >= _FEWEST_STATIONS):
        return

    if layer != "wgs84":
        remedy = tr(
            "The stations and entrances seem to be in {layer}, and the trips in {trips}: set "
            "their datum options so.",
            layer=DATUM_NAMES[layer],
            trips=DATUM_NAMES[trips],
        )
    elif trips == "wgs84":
        remedy = tr(
            "Trips and stations seem to share one datum: set the trips' datum (DATUM) to “As the "
            "CRS says”, or set the datum of the stations and entrances as well."
        )
    else:
        remedy = tr("The trips seem to be in {trips}: set DATUM to it.", trips=DATUM_NAMES[trips])
    raise InputError(
        tr(
            "The datum looks wrong. Of {sample:,} trip ends, {chosen:,} lie within {near:g} m of "
            "an entrance as chosen, and {best:,} in another datum. {remedy} If you are sure of "
            "your choice, switch off the datum check (CHECK_DATUM).",
            sample=len(sample),
            chosen=chosen,
            near=_NEAR,
            best=best,
            remedy=remedy,
        )
    )


def check_same_city(sample: Floats, entrances: Entrances) -> None:
    """Stop if no end is anywhere near a station."""

    def is_near(lonlat: Floats) -> bool:
        return bool(np.isfinite(entrances.nearest(lonlat, 50_000)[1]).any())

    if not len(sample) or is_near(sample):
        return
    if is_near(sample[:, ::-1]):
        raise InputError(
            tr("Longitude and latitude are swapped. Give the columns in the order lon,lat.")
        )
    raise InputError(
        tr(
            "No trip starts or ends within 50 km of a station. Check the origin and destination "
            "columns, and that the trips and the stations are of one city. If the columns hold "
            "the ids of docks, choose the table of docks (DOCKS)."
        )
    )
