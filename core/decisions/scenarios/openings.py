"""How real openings differed from mature stations like them, and how well they were forecast.

Every number here comes from ``benchmarks/backtest.py``, which prints them.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ...arrays import Bools, Floats, Texts
from ...i18n import tr
from ...network.survey import NetworkSurvey
from ...space.places import tree_of

INFILL, TERMINUS, EXTENSION = "infill", "terminus", "extension"
WALKABLE = 800.0
_NEIGHBOURS = 12


@dataclass(frozen=True, kw_only=True)
class Calibration:
    factors: Mapping[str, float]
    """By kind of opening: its early riders, over those of a mature station like it."""
    spread: float
    """The standard deviation, in logarithms, that an opening adds to the model's own."""
    drawn: float
    """The share of a new station's riders who had used one that was as near."""
    overtaken: float
    """The share of its riders that a terminus loses when the line goes on."""
    moved: float
    """The share of a closed station's riders who go to another that is as near."""


CALIBRATION = Calibration(
    factors={INFILL: 0.98, TERMINUS: 0.5, EXTENSION: 0.38},
    spread=0.35,
    drawn=0.8,
    overtaken=0.5,
    moved=0.65,
)


def record() -> str:
    """To be shown beside every forecast."""
    return tr(
        "This method was tried on {stations} real openings in {cities} cities, each city left "
        "out of its calibration: half the forecasts were within {error:.0%} of the real count, "
        "and {covered:.0%} of the intervals held it. At neighbouring stations, the error was "
        "{neighbours:.0%} of that of assuming no change.",
        stations=53,
        cities=7,
        error=0.44,
        covered=0.92,
        neighbours=0.70,
    )


def kind_labels() -> dict[str, str]:
    return {
        INFILL: tr("Among today's stations"),
        TERMINUS: tr("End of an extension"),
        EXTENSION: tr("Along an extension"),
    }


def kinds_of(planned: Floats, old: Floats, is_end: Bools) -> Texts:
    """Infill is within a walk of an old station, or between two. Positions are in metres."""
    metres, way = _around(planned, old, 0)
    opposite = (np.einsum("ik,ijk->ij", way[:, 0], way) < -0.5) & (metres <= 3 * metres[:, :1])
    is_infill = (metres[:, 0] <= WALKABLE) | opposite.any(axis=1)
    return np.select([is_infill, is_end], [INFILL, TERMINUS], EXTENSION).astype(object)


def termini(xyz: Floats, running: Bools, network: NetworkSurvey | None) -> Bools:
    """Which of the running stations end a line: by the lines, or else by where they lie."""
    from ...network.service import Service

    ends, tracks = np.zeros(len(xyz), bool), network.tracks if network else None
    ends[running] = Service.of(tracks, xyz[running]).terminus if tracks else line_ends(xyz[running])
    return ends


def line_ends(stations: Floats) -> Bools:
    """Where the stations nearby all lie to one side, which needs no map of the lines."""
    metres, way = _around(stations, stations, 1)
    reach = 3 * np.maximum(metres[:, :1], np.median(metres[:, 0]))
    beyond = (np.einsum("ik,ijk->ij", way[:, 0], way) < -0.1) & (metres <= reach)
    return np.asarray(~beyond.any(axis=1) & (metres[:, 0] > 0))


def _around(places: Floats, stations: Floats, skipped: int) -> tuple[Floats, Floats]:
    """The distances, (m, k), and unit directions, (m, k, 3), of the nearest stations."""
    ranks = list(range(1 + skipped, min(_NEIGHBOURS, len(stations)) + 1))
    metres, nearest = tree_of(stations).query(places, ranks)
    return metres, (stations[nearest] - places[:, None]) / metres.clip(min=1e-9)[..., None]
