"""Trip files as operators publish them: overlapping, cut at odd hours, and naming their docks."""

from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stationlens.core.errors import InputError
from stationlens.core.records.bikes.docks import DockTable
from stationlens.core.records.period import Period
from stationlens.core.records.table import Records
from stationlens.core.records.trip_scan import TripFormat, TripRules
from stationlens.core.records.trips import count_trips
from stationlens.core.tables.ledger import RowStatus

STATIONS = np.array([[10.7513, 59.9124], [10.7702, 59.9124]])
AWAY = "10.7612,59.9163"
TUESDAY = datetime(2022, 5, 17)
HEADER = "started_at,start_lng,start_lat,end_lng,end_lat"
FORM = {
    "start_time": "started_at",
    "origin": "start_lng,start_lat",
    "destination": "end_lng,end_lat",
}


def trip(hours, station=0):
    return f"{TUESDAY + timedelta(hours=hours)},{AWAY},{','.join(map(str, STATIONS[station]))}"


def every_quarter(first, last):
    return [trip(quarter / 4) for quarter in range(int(4 * first), int(4 * last))]


def count(folder, *files, header=HEADER, period=None, **form):
    for number, rows in enumerate(files):
        (folder / f"{number}.csv").write_text("\n".join([header, *rows]), encoding="utf-8")
    rules = TripRules(period=period or Period.parse())
    return count_trips(Records.at(folder), TripFormat(**FORM | form), STATIONS, rules=rules)


def fields(result):
    return {column.name: column.values[0] for column in result.columns()}


@pytest.mark.parametrize(
    ("rows", "weekday", "weekend"),
    [
        (every_quarter(12, 36), 96, np.nan),
        (every_quarter(12.5, 84.5), 96, np.nan),
        (every_quarter(4, 28), 96, np.nan),
        (every_quarter(72, 97), 96, np.nan),
        (every_quarter(72, 108), 96, np.nan),
        (every_quarter(72, 132), 96, 96),
        (every_quarter(0, 33) + every_quarter(41, 72), 96, np.nan),
        (every_quarter(0, 48) + every_quarter(48, 72)[::16], (96 + 96 + 6) / 3, np.nan),
        ([trip(23.9)] + [trip(h + m / 60) for h in (32, 56) for m in range(200)], 200, np.nan),
        ([*every_quarter(0, 24), trip(2412)], 96, np.nan),
    ],
    ids=["noon to noon", "half past", "a service day", "an hour of Saturday", "half of Saturday",
         "Sunday to noon", "an outage", "a day of snow", "a spill", "a wrong date"],
)  # fmt: skip
def test_the_mean_is_over_the_time_that_is_covered(tmp_path, rows, weekday, weekend):
    found = fields(count(tmp_path, rows))
    np.testing.assert_allclose(
        [found["access_weekday"], found["access_weekend"]], [weekday, weekend]
    )


def test_one_run_gives_the_morning_and_the_evening(tmp_path):
    rows = [trip(7), trip(9.99), trip(10), trip(16), trip(31), trip(47.5)]
    found = fields(count(tmp_path, rows))
    assert [found[f"access_weekday{part}"] for part in ("", "_am", "_pm")] == [3, 1.5, 0.5]
    parts = [("Night", "23-1"), ("peak", "7-8"), ("peak", "16-17"), ("dawn", "4-5")]
    result = count(tmp_path, rows, period=Period.parse(parts=parts))
    found = [fields(result)[f"access_weekday_{name}"] for name in ("night", "peak", "dawn")]
    np.testing.assert_array_equal(found, [0.5, 1.5, np.nan])
    assert result.columns()[4].label == "Bike trips to the station on weekdays, 23:00–01:00"


TRIPS = st.lists(st.tuples(st.sampled_from([8, 8.5, 32, 104]), st.integers(0, 1)), min_size=4)


@given(TRIPS, st.randoms(use_true_random=False))
def test_trips_with_ids_count_once_however_they_are_repeated_and_split(
    tmp_path_factory, trips, rng
):
    rows = [f"r{number},{trip(*own)}" for number, own in enumerate(trips)]
    files = [[], [], []]
    for row in rng.sample(rows, len(rows)):
        for file in rng.choices(files, k=rng.randint(1, 2)):
            file.append(row)
    files = [file for file in files if file]
    # Alone in a file, a repeated row would look like a column that never varies.
    files = [file[:1] if len(set(file)) == 1 else file for file in files]
    result = count(tmp_path_factory.mktemp("trips"), *files, header="ride_id," + HEADER)
    for weekend, hours in enumerate(([8, 8.5, 32], [104])):
        own = [(hour // 24, station) for hour, station in trips if hour in hours]
        days = len({day for day, _ in own}) or np.nan
        expected = np.bincount([station for _, station in own], minlength=2) / days
        np.testing.assert_allclose(result.per_day[0, weekend], expected)
    assert result.ledger[RowStatus.REPEAT] == sum(map(len, files)) - len(trips)


@given(TRIPS, st.sampled_from([8.2, 20, 50]), st.sampled_from([0, 8.2, 20]))
def test_files_without_ids_may_overlap_and_companions_still_count(
    tmp_path_factory, trips, end, start
):
    whole = count(tmp_path_factory.mktemp("trips"), [trip(*own) for own in trips])
    first = [trip(*own) for own in trips if own[0] < max(start, end)]
    second = [trip(*own) for own in reversed(trips) if own[0] >= start]
    result = count(tmp_path_factory.mktemp("trips"), first, second)
    np.testing.assert_array_equal(result.per_day, whole.per_day)
    assert whole.ledger[RowStatus.ACCESS] == len(trips)


@pytest.mark.parametrize(
    "point",
    ["{{'type': 'Point', 'coordinates': [{0}, {1}]}}", "POINT ({0} {1})", "({1}, {0})", "{0},{1}"],
)
def test_a_point_in_one_cell(tmp_path, point):
    ends = point.format(*AWAY.split(",")), point.format(*STATIONS[0])
    rows = [";".join([str(TUESDAY), *ends])] * 4
    result = count(tmp_path, rows, header="started_at;a;b", origin="a", destination="b")
    assert fields(result)["access_weekday"] == 4


def test_docks_come_from_a_given_table_or_from_one_among_the_files(tmp_path):
    rows = [f"{TUESDAY},18,0383"] * 4 + [f"{TUESDAY},18,999"]
    ends = {"header": "started_at,a,b", "origin": "a", "destination": "b"}
    with pytest.raises(InputError, match="DOCKS"):
        count(tmp_path, rows, **ends)
    lonlat = np.array([[10.7612, 59.9163], STATIONS[0]])
    given_docks = DockTable("docks", {"racks": [383, 20], "code": [18.0, 383.0]}, lonlat)
    assert fields(count(tmp_path, rows, docks=given_docks, **ends))["access_weekday"] == 4
    (tmp_path / "stations.csv").write_text(f"id,lon,lat\n18,{AWAY}\n383,10.7513,59.9124\n")
    result = count(tmp_path, rows, **ends)
    assert (fields(result)["access_weekday"], result.ledger[RowStatus.BAD_POSITION]) == (4, 1)


def test_columns_that_the_operator_renamed(tmp_path):
    old = "starttime,start station longitude,start station latitude,end station longitude,y2"
    (tmp_path / "old.csv").write_text("\n".join([old, *[trip(32)] * 3]))
    result = count(tmp_path, [trip(8)], destination="end_lng,end_lat|y2")
    assert fields(result)["access_weekday"] == 2
