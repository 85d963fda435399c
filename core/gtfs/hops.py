"""The rides from each stop to the next on a typical weekday, with their times."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ..arrays import Floats, Texts
from ..progress import Progress
from .feed import open_feed
from .network import stop_positions
from .timetable import read_timetable


@dataclass(frozen=True)
class Hops:
    """One for each line and ordered pair of stops. `minutes` is NaN where no time is given."""

    line: Texts
    mode: Texts
    start: Floats
    end: Floats
    departures: Floats
    minutes: Floats


def read_hops(path: Path, progress: Progress) -> Hops:
    feed = open_feed(path)
    stops = feed.table("stops.txt", ["stop_id", "stop_lat", "stop_lon"])
    stops = stops.keyed("stop_id", progress=progress)
    timetable = read_timetable(feed, pd.Index(stops.rows.stop_id), None, progress, timed=True)
    lonlat, calls, lines = stop_positions(stops), timetable.calls, timetable.lines
    placed = np.append(np.isfinite(lonlat[:, 0]), False)
    calls = calls[(calls.visits > 0) & placed[calls.stop] & placed[calls.next]]
    names = lines["name"].where(
        ~lines["name"].duplicated(), lines["name"] + " #" + lines.index.astype(str)
    )
    return Hops(
        line=names.to_numpy(dtype=object)[calls.line],
        mode=lines["mode"].to_numpy(dtype=object)[calls.line],
        start=lonlat[calls.stop],
        end=lonlat[calls.next],
        departures=calls.departures.to_numpy(dtype=float),
        minutes=(calls.seconds / calls.timed.where(calls.timed > 0)).to_numpy(dtype=float) / 60,
    )
