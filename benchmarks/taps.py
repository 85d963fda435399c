"""Transfer rates from synthetic taps in Shanghai's format, beside tuned pandas and DuckDB.

Without arguments, 4 million taps in UTF-8 and in GBK. With a number of millions, StationLens
alone on that many in GBK, to show its memory; the files take 58 MB a million.
"""

from __future__ import annotations

import importlib
import sys
import tempfile
from datetime import date, timedelta
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ..tools.environments import TAP_PEERS
from .contest import best, column, ratios, serve, step, timed

STATIONS, LINES, ROUTES = 300, 16, 1200
DAY_TAPS, FIRST_DAY = 4_000_000, date(2015, 4, 1)
NAMES = [f"{chr(0x5357 + n % 20)}{chr(0x6C5F + n // 20)}路" for n in range(STATIONS)]
FIELDS = ("entries", "exits", "bus_to_metro", "metro_to_bus")


def write_taps(folder: Path, day_count: int, encoding: str) -> None:
    """A file a day, all with the same journeys: each may have a bus before and after."""
    (folder / encoding).mkdir()
    (folder / "stations.csv").write_text(
        "n,name,wkt\n"
        + "".join(f"{n},{name},POINT({121 + n / 400} 31.2)\n" for n, name in enumerate(NAMES)),
        encoding="utf-8",
    )
    clock = pa.array([f"{s // 3600:02}:{s // 60 % 60:02}:{s % 60:02}" for s in range(86_400)])
    stops = [f"{line + 1}号线{name},地铁" for name in NAMES for line in range(LINES)]
    places = pa.array(stops + [f"{route}路,公交" for route in range(ROUTES)])
    fares = pa.array(["0.00,非优惠\n", "4.00,优惠\n", "2.00,非优惠\n"])
    random = np.random.default_rng(1)
    journeys = int(DAY_TAPS / 2.6)
    # A card makes one journey in the morning and one later.
    cards, is_later = divmod(np.arange(journeys, dtype=np.int64), 2)
    cards = 10**9 + 97 * cards
    entry = random.integers(7 * 3600, 13 * 3600, journeys) + 7 * 3600 * is_later
    leave = entry + random.integers(300, 3600, journeys)
    gap = random.gamma(2, 900, (2, journeys)).astype(int).clip(max=3 * 3600 - 1)
    station = random.integers(0, STATIONS, (2, journeys))
    bus = len(stops) + random.integers(0, ROUTES, (2, journeys))
    seconds = np.concatenate([entry, leave, entry - gap[0], leave + gap[1]])
    place = np.concatenate([*(station * LINES + station % LINES), *bus])
    buses = 2 * journeys + random.permutation(2 * journeys)[: DAY_TAPS - 2 * journeys]
    order = random.permutation(np.append(np.arange(2 * journeys), buses))
    lines = pc.binary_join_element_wise(
        pa.array(cards[order % journeys]).cast(pa.string()),
        str(FIRST_DAY),
        clock.take(seconds[order]),
        places.take(place[order]),
        fares.take((order // journeys).clip(max=2)),
        ",",
    )
    text = lines.buffers()[2].to_pybytes()[: pc.sum(pc.binary_length(lines)).as_py()]
    text = text.decode().encode(encoding)
    for day in (FIRST_DAY + timedelta(days) for days in range(day_count)):
        dated = text.replace(str(FIRST_DAY).encode(), str(day).encode())
        (folder / encoding / f"{day}.csv").write_bytes(dated)


def stationlens(encoding: str, folder: Path) -> dict[str, list[float]]:
    stations = f"{(folder / 'stations.csv').as_uri()}?wktField=wkt&crs=EPSG:4326"
    layer = step(
        "stationlens:transferrates",
        INPUT=f"delimitedtext://{stations}",
        NAME_FIELD="name",
        TAPS=str(folder / encoding),
        ENCODING=encoding,
        CARD="1",
        TIME="2,3",
        STATION="4",
        KIND="5",
        FARE="6",
        BUS_VALUE="公交",
        ENTRY_VALUE="地铁",
        EXIT_VALUE="地铁",
    )
    return {field: column(layer, field, "n") for field in FIELDS}


def tuned_pandas(encoding: str, folder: Path) -> dict[str, list[float]]:
    """Reads on all cores, works on each distinct text once, and sorts one array of integers."""
    (file,) = (folder / encoding).iterdir()
    taps = pd.read_csv(
        file, header=None, engine="pyarrow", dtype_backend="pyarrow", encoding=encoding
    )
    card, day, time, stop, mode, fare = (taps[column] for column in taps.columns[:6])
    days, of_day = (pa.array(column).cast(pa.int32()).to_numpy() for column in (day, time))
    when = (days - days.min()).astype(np.int64) * 86_400 + of_day
    kind = np.where((mode == "公交").to_numpy(bool), 1, np.where((fare == 0).to_numpy(bool), 2, 0))
    codes, stops = pd.factorize(stop)
    station = pd.Index(NAMES).get_indexer([name.partition("号线")[2] for name in stops])[codes] + 1
    packed = np.sort(((pd.factorize(card)[0] << 24 | when) << 2 | kind) << 10 | station)
    packed = packed[np.append(True, np.diff(packed) != 0)]
    station, kind, gap = (packed & 1023), packed >> 10 & 3, np.diff(packed >> 12)
    from_bus = np.append(False, (kind[:-1] == 1) & (gap <= 3600))
    to_bus = np.append((kind[1:] == 1) & (gap <= 1800), False)
    entries, exits = kind == 2, kind == 0
    chosen = entries, exits, entries & from_bus, exits & to_bus
    counts = (np.bincount(station[rows], minlength=STATIONS + 1)[1:].tolist() for rows in chosen)
    return dict(zip(FIELDS, counts, strict=True))


QUERY = """
WITH taps AS (
    SELECT DISTINCT column0 AS card, epoch(column1 + column2)::BIGINT AS moment,
        CASE WHEN column4 = '公交' THEN 1 WHEN column5 = 0 THEN 2 ELSE 0 END AS kind, n
    FROM records LEFT JOIN stations ON split_part(column3, '号线', 2) = name
), chains AS (
    SELECT n, kind,
        lag(kind) OVER card = 1 AND moment - lag(moment) OVER card <= 3600 AS from_bus,
        lead(kind) OVER card = 1 AND lead(moment) OVER card - moment <= 1800 AS to_bus
    FROM taps WINDOW card AS (PARTITION BY card ORDER BY moment, kind, n)
)
SELECT count_if(kind = 2), count_if(kind = 0), count_if(kind = 2 AND from_bus),
    count_if(kind = 0 AND to_bus)
FROM chains WHERE n IS NOT NULL GROUP BY n ORDER BY n
"""


def duckdb_query(encoding: str, folder: Path) -> dict[str, list[float]]:
    """DuckDB reads GBK only with a downloaded extension, so pyarrow reads that for it."""
    sys.path.append(str(next(TAP_PEERS.prefix.glob("lib/python3.12/site-packages"))))
    database = importlib.import_module("duckdb").connect()
    (file,) = (folder / encoding).iterdir()
    database.register("stations", pa.table({"n": range(STATIONS), "name": NAMES}))
    if encoding == "utf8":
        database.read_csv(str(file), header=False).create_view("records")
    else:
        names = [f"column{n}" for n in range(7)]
        options = pyarrow.csv.ReadOptions(column_names=names, encoding=encoding)
        database.register("records", pyarrow.csv.read_csv(file, options))
    counts = np.array(database.execute(QUERY).fetchall(), dtype=float)
    return dict(zip(FIELDS, counts.T.tolist(), strict=True))


PEERS = {"pandas": tuned_pandas, "duckdb": duckdb_query}
JOBS = {
    f"{label}-{encoding}": partial(job, encoding)
    for label, job in {"ours": stationlens, **PEERS}.items()
    for encoding in ("utf8", "gbk")
}


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if len(sys.argv) > 1:
            write_taps(folder, round(float(sys.argv[1]) * 1e6 / DAY_TAPS), "gbk")
            print(f"{sum(timed('taps', 'ours-gbk', folder)['entries']):,} entries")
            return
        TAP_PEERS.install()
        for encoding in ("utf8", "gbk"):
            write_taps(folder, 1, encoding)
            jobs = [f"{label}-{encoding}" for label in ("ours", *PEERS)]
            ours, *peers = best("taps", jobs, folder)
            for job, peer in zip(jobs[1:], peers, strict=True):
                same = all(ours[field] == peer[field] for field in FIELDS)
                print(f"{job}: {ratios(peer, ours)}; same counts: {same}")


if __name__ == "__main__" and not serve(JOBS):
    main()
