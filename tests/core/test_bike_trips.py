from collections import Counter
from dataclasses import replace

import geopandas
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Geod

from stationlens.core.errors import InputError
from stationlens.core.progress import Progress
from stationlens.core.records import table
from stationlens.core.records.bikes import ends
from stationlens.core.records.period import Period
from stationlens.core.records.table import Records
from stationlens.core.records.trip_scan import TripFormat, TripRules
from stationlens.core.records.trips import count_trips
from stationlens.core.space import geohash
from stationlens.core.space.datum import convert
from stationlens.core.space.entrances import access_points
from stationlens.core.tables.ledger import RowStatus

GEOD = Geod(ellps="WGS84")
ORIGIN = (116.40345, 39.91234)
WEDNESDAY, SATURDAY = "2017-05-10 08:00:00", "2017-05-13 08:00:00"
FORM = TripFormat(start_time="t", origin="x0,y0", destination="x1,y1")
HASHED = TripFormat(start_time="t", origin="a", destination="b", datum="gcj02")


def east(*metres, of=ORIGIN):
    return np.array([GEOD.fwd(*of, 90, m)[:2] for m in metres])


def trip(start, end, time=WEDNESDAY, of=ORIGIN):
    return (time, *east(start, end, of=of).ravel())


def count(folder, rows, stations=None, form=FORM, **options):
    columns = ["t", "x0", "y0", "x1", "y1"] if "," in form.origin else ["t", "a", "b"]
    pd.DataFrame(rows, columns=columns).to_csv(folder / "trips.csv", index=False)
    return count_trips(
        Records.at(folder), form, east(0, 1000) if stations is None else stations, **options
    )


def by_the_definition(times, start, end, ways_in, stations, radius=150):
    """Trips per day, (direction, weekend, station), by geodesics to every entrance nearby."""

    def station_at(points):
        spots, spot = np.unique(points, axis=0, return_inverse=True)
        best, found = np.full(len(spots), radius + 1e-9), np.full(len(spots), -1)
        for (lon, lat), station in zip(ways_in.lonlat, ways_in.station, strict=True):
            rows = np.arange(*spots[:, 0].searchsorted([lon - 0.005, lon + 0.005]))
            rows = rows[np.abs(spots[rows, 1] - lat) < 0.004]
            metres = np.array(
                GEOD.inv(*spots[rows].T.tolist(), [lon] * len(rows), [lat] * len(rows))[2]
            )
            closer = metres < best[rows]
            best[rows[closer]], found[rows[closer]] = metres[closer], station
        found[(spots.round(2) == spots).all(axis=1)] = -1
        return found[spot.ravel()]

    middle = (start[:, 1] + end[:, 1]) / 2
    length = GEOD.inv(start[:, 0], middle, end[:, 0], middle)[2]
    length = length + GEOD.inv(start[:, 0], start[:, 1], start[:, 0], end[:, 1])[2]
    origin, destination = station_at(start), station_at(end)
    kept = (length <= 2000) & (origin != destination)
    weekend = (times.dt.dayofweek >= 5).to_numpy()
    return np.array(
        [
            [
                np.bincount(side[kept & (side >= 0) & (weekend == day_type)], minlength=stations)
                / (times[weekend == day_type].dt.date.nunique() or np.nan)
                for day_type in (False, True)
            ]
            for side in (destination, origin)
        ]
    )


def in_service_area(result, expected, ends, stations):
    """The expected counts with NaN where the result has it, which must be far from every trip."""
    outside = np.isnan(result.per_day[0, 0]) & np.isfinite(stations[:, 0])
    spots = np.unique(np.concatenate(ends).round(4), axis=0)
    for row in np.flatnonzero(outside):
        near = spots[np.abs(spots - stations[row]).max(axis=1) < 0.02]
        assert all(GEOD.inv(*stations[row], *spot)[2] > 900 for spot in near)
    return np.where(outside, np.nan, expected)


@given(st.integers(0, 10**6), st.sampled_from([75, 150]))
def test_random_trips_give_the_definitions_counts_at_every_radius(tmp_path_factory, seed, radius):
    random = np.random.default_rng(seed)
    stations, entrances, start, end = (
        ORIGIN + random.uniform(0, 0.015, (n, 2)) for n in (6, 10, 200, 200)
    )
    times = pd.Series(
        pd.Timestamp(WEDNESDAY) + pd.to_timedelta(24 * random.integers(0, 7, 200), "h")
    )
    ways_in = access_points(stations, entrances)
    result = count(
        tmp_path_factory.mktemp("trips"),
        list(zip(times, *start.T, *end.T, strict=True)),
        stations,
        entrances=ways_in,
        rules=TripRules(radius=radius),
    )
    assert result.per_day == pytest.approx(by_the_definition(times, start, end, ways_in, 6, radius))
    assert result.per_hour.sum(axis=2) == pytest.approx(result.per_day.sum(axis=2))
    assert result.ledger.total() == 201
    widest = result.day_counts @ by_the_definition(times, start, end, ways_in, 6, 300)
    assert [s.by_station[:, -1] for s in result.sensitivity] == pytest.approx(widest)


@given(st.randoms(use_true_random=False))
def test_row_order_changes_nothing_and_each_row_has_one_fate(tmp_path_factory, random):
    kinds = {
        RowStatus.ACCESS: trip(500, 0), RowStatus.EGRESS: trip(1000, 500, SATURDAY),
        RowStatus.ACCESS_AND_EGRESS: trip(0, 1000), RowStatus.ONE_STATION: trip(-50, 50),
        RowStatus.TOO_LONG: trip(0, 3000), RowStatus.NO_STATION_NEAR: trip(400, 600),
        RowStatus.BAD_TIME: trip(500, 0, "soon"), RowStatus.NO_POSITION: (WEDNESDAY, *ORIGIN, 0, 0),
    }  # fmt: skip
    statuses = [*kinds, *random.choices(list(kinds), k=30)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(table, "BLOCK_BYTES", 1000)
        first, second = (
            count(tmp_path_factory.mktemp("trips"), [kinds[f] for f in order], max_dropped=1)
            for order in (statuses, random.sample(statuses, len(statuses)))
        )
    assert +first.ledger == +second.ledger == Counter([RowStatus.HEADER, *statuses])
    np.testing.assert_array_equal(first.per_day, second.per_day)


def test_a_trip_that_ends_near_three_entrances_is_counted_once(tmp_path):
    stations = east(0, 250)
    ways_in = access_points(stations, east(40, 80, 200))
    result = count(tmp_path, [trip(-900, 110)], stations, entrances=ways_in)
    assert result.per_day[:, 0].tolist() == [[1, 0], [0, 0]]


@pytest.mark.parametrize("place", [ORIGIN, (10.1234, 60.1234), (179.9995, -16.5123)])
def test_radius_and_limit_are_metres_on_the_ground(tmp_path, place):
    rows = [trip(a, b, of=place) for a, b in [(900, 149.9), (900, 150.1), (1999, 0), (2001, 0)]]
    result = count(tmp_path, rows, east(0, of=place))
    assert (result.per_day[0, 0, 0], result.ledger[RowStatus.TOO_LONG]) == (2, 1)


def test_both_ends_at_one_station_count_only_on_request(tmp_path):
    rows = [trip(-50, 50), trip(0, 1000)]
    assert count(tmp_path, rows).per_day[:, 0].tolist() == [[0, 1], [1, 0]]
    as_the_paper = count(tmp_path, rows, rules=TripRules(count_one_station=True))
    assert as_the_paper.per_day[:, 0].tolist() == [[1, 1], [2, 0]]


def test_counts_are_per_day_of_each_type_and_null_without_such_a_day(tmp_path):
    rows = [trip(500, 0)] * 3 + [trip(500, 400, "2017-05-11 20:00:00"), trip(500, 0, SATURDAY)]

    def access(**period):
        return count(tmp_path, rows, rules=TripRules(period=Period.parse(**period))).per_day[
            0, :, 0
        ]

    assert access().tolist() == access(hours="7-9").tolist() == [1.5, 1]
    assert access(holidays="2017-05-11").tolist() == [3, 0.5]
    np.testing.assert_array_equal(access(days="weekday"), [1.5, np.nan])
    with pytest.raises(InputError, match="No trip lies in the chosen period"):
        access(hours="1-2")


def test_a_stray_date_does_not_halve_the_daily_counts(tmp_path):
    result = count(tmp_path, [trip(500, 0)] * 600 + [trip(500, 0, "2017-05-11 00:00:01")])
    assert (result.per_day[0, 0, 0], result.ledger[RowStatus.STRAY_DAY]) == (600, 1)


def test_a_rounded_end_matches_nothing_but_the_other_end_still_does(tmp_path):
    stations = np.array([[-87.6301, 41.8901], [-87.6234, 41.8912]])
    rows = [(WEDNESDAY, *stations[1], -87.63, 41.89), (WEDNESDAY, -87.635, 41.885, -87.63, 41.89)]
    result = count(tmp_path, rows, stations)
    assert result.per_day[:, 0].tolist() == [[0, 0], [0, 1]]
    assert (result.coarse_ends, result.ledger[RowStatus.COARSE]) == (2, 1)


def test_bad_ends_are_dropped_and_counted(tmp_path):
    near, far = geohash.encode(convert(east(0, 600), "wgs84", "gcj02"))
    bad = [near[:-1] + letter for letter in "ailo"]
    rows = [(WEDNESDAY, far, end) for end in [near, near.upper(), *bad, "", "s000000", near[:6]]]
    result = count(tmp_path, rows, form=HASHED, max_dropped=0.9)
    assert +result.ledger == {
        RowStatus.HEADER: 1,
        RowStatus.ACCESS: 2,
        RowStatus.BAD_POSITION: 4,
        RowStatus.NO_POSITION: 2,
        RowStatus.COARSE: 1,
    }
    rows = [(WEDNESDAY, *ORIGIN, *end) for end in [(0, 0), (None, None), (39.9, 116.4)]]
    with pytest.raises(InputError, match=r"empty or at \(0, 0\): 2; .*latitude: 1"):
        count(tmp_path, rows)


def test_remembered_geohashes_give_the_same_counts_as_fresh_ones(tmp_path, monkeypatch):
    random = np.random.default_rng(1)
    # The second city's cells end in the same four characters as the first's.
    cities = np.array([ORIGIN, np.add(ORIGIN, [360 / 2**8, 0])])
    start = cities[random.integers(0, 2, 600)] + random.normal(0, 0.002, (600, 2))
    cells = [geohash.encode(convert(p, "wgs84", "gcj02")) for p in (start, np.add(start, 0.004))]
    rows = [(WEDNESDAY, a, b) for a, b in zip(*cells, strict=True)]
    points = [convert(geohash.decode(side), "gcj02", "wgs84") for side in cells]
    times = pd.Series([pd.Timestamp(WEDNESDAY)] * 600)
    expected = by_the_definition(times, *points, access_points(cities), 2)
    monkeypatch.setattr(table, "BLOCK_BYTES", 1000)
    for room in (10_000, 100):
        monkeypatch.setattr(ends, "_MOST_KNOWN", room)
        np.testing.assert_array_equal(count(tmp_path, rows, cities, HASHED).per_day, expected)


def test_swapped_coordinates_and_another_city_are_named(tmp_path):
    rows = [(WEDNESDAY, 41.8812, -87.6312, 41.8834, -87.6355)]
    with pytest.raises(InputError, match="swapped"):
        count(tmp_path, rows, np.array([[-87.63, 41.88]]))
    with pytest.raises(InputError, match="one city"):
        count(tmp_path, rows)


def test_a_run_that_would_drop_nearly_all_as_too_long_stops(tmp_path):
    with pytest.raises(InputError, match=r"100% of the trips are longer than the limit of 2 m"):
        count(tmp_path, [trip(500, 0)], rules=TripRules(max_distance=2))
    with pytest.raises(InputError, match=r"500 km apart: 1.*order lon,lat\.$"):
        count(
            tmp_path, [(WEDNESDAY, -87.631, 41.881, 41.883, -87.635)], np.array([[-87.63, 41.88]])
        )


def test_an_unpacked_copy_is_not_counted_twice(tmp_path):
    rows = [trip(500, 0)] * 30
    pd.DataFrame(rows, columns=["t", "x0", "y0", "x1", "y1"]).to_csv(
        tmp_path / "t.zip", index=False
    )
    result = count(tmp_path, rows)
    assert (result.per_day[0, 0, 0], result.ledger[RowStatus.REPEAT]) == (30, 30)


def test_rows_at_one_spot_share_its_trips_and_one_without_a_position_is_null(tmp_path):
    log = []
    stations = np.vstack([east(0, 0), [np.nan, np.nan]])
    result = count(tmp_path, [trip(500, 0)], stations, progress=Progress(warn=log.append))
    np.testing.assert_array_equal(result.per_day[0, 0], [1, 1, np.nan])
    assert "Merge stations" in log[-1]


def test_divvys_trips_as_published(data):
    stations, entrances = (
        geopandas.read_file(data / "chicago/chicago.gpkg", layer=name).get_coordinates().to_numpy()
        for name in ("stations", "entrances")
    )
    path, ways_in = data / "chicago/202101-divvy-tripdata.zip", access_points(stations, entrances)
    form = TripFormat(
        start_time="started_at", origin="start_lng,start_lat", destination="end_lng,end_lat"
    )
    result = count_trips(Records.at(path), form, stations, entrances=ways_in)
    columns = ["start_lng", "start_lat", "end_lng", "end_lat"]
    trips = pd.read_csv(path, usecols=["started_at", *columns], parse_dates=["started_at"]).dropna()
    points = np.hsplit(trips[columns].to_numpy(), 2)
    expected = by_the_definition(trips["started_at"], *points, ways_in, len(stations))
    np.testing.assert_allclose(result.per_day, in_service_area(result, expected, points, stations))
    assert (result.ledger.total(), result.ledger[RowStatus.NO_POSITION]) == (96_835, 103)
    assert result.day_counts.tolist() == [21, 10]


def test_shanghais_trips_of_three_decimals_are_not_taken_for_rounded(data):
    stations = pd.read_csv(data / "shanghai/stations_gcj02.csv")[["lng", "lat"]].to_numpy()
    stations, path = convert(stations, "gcj02", "wgs84"), data / "shanghai/mobike_gcj02.csv"
    form = TripFormat(start_time="ST", origin="SX,SY", destination="EX,EY", datum="gcj02")
    result = count_trips(Records.at(path), form, stations)
    trips = pd.read_csv(path, parse_dates=["ST"])
    points = [convert(trips[[f"{e}X", f"{e}Y"]].to_numpy(), "gcj02", "wgs84") for e in "SE"]
    expected = by_the_definition(trips["ST"], *points, access_points(stations), len(stations))
    np.testing.assert_allclose(result.per_day, in_service_area(result, expected, points, stations))
    assert result.coarse_ends == 0 < np.nansum(expected)
    with pytest.raises(InputError, match="trips seem to be in GCJ-02"):
        count_trips(Records.at(path), replace(form, datum="wgs84"), stations)


@pytest.fixture(scope="module")
def beijing(data, tmp_path_factory):
    """The day's real flows as one row a trip, with the geohashes of their places."""
    places = pd.read_csv(data / "beijing/mobike_places_gcj02.csv", index_col="id")
    cells = pd.Series(geohash.encode(places[["merge_lon", "merge_lat"]].to_numpy()), places.index)
    flows = pd.read_csv(data / "beijing/mobike_flows.csv")
    flows = flows.loc[flows.index.repeat(flows["weight"])]
    trips = pd.DataFrame(
        {"t": WEDNESDAY, "a": flows["start"].map(cells), "b": flows["end"].map(cells)}
    )
    path = tmp_path_factory.mktemp("beijing") / "trips.parquet"
    trips.to_parquet(path, index=False)
    stops = pd.read_csv(data / "beijing/stops_wgs84.txt")
    stations, entrances = (
        stops.loc[stops["location_type"] == kind, ["stop_lon", "stop_lat"]].to_numpy()
        for kind in (1, 2)
    )
    return trips, Records.at(path), stations, entrances


def test_beijings_trips(beijing):
    trips, records, stations, entrances = beijing
    ways_in = access_points(stations, entrances)
    result = count_trips(records, HASHED, stations, entrances=ways_in)
    points = [convert(geohash.decode(trips[end].tolist()), "gcj02", "wgs84") for end in "ab"]
    expected = by_the_definition(pd.to_datetime(trips["t"]), *points, ways_in, len(stations))
    expected[..., np.isnan(stations[:, 0])] = np.nan
    # Some stations are listed twice at one spot, and both rows get its trips.
    _, first, spot = np.unique(stations, axis=0, return_index=True, return_inverse=True)
    expected = in_service_area(result, expected[..., first[spot.ravel()]], points, stations)
    np.testing.assert_array_equal(result.per_day, expected)
    assert result.ledger.total() == 262_514


@pytest.mark.parametrize(
    ("trips_as", "layer_in", "message"),
    [
        ("wgs84", "wgs84", "trips seem to be in GCJ-02"),
        ("bd09", "wgs84", "trips seem to be in GCJ-02"),
        ("gcj02", "gcj02", "share one datum"),
        ("gcj02", "bd09", "entrances seem to be in BD-09, and the trips in GCJ-02"),
    ],
)
def test_a_wrong_datum_stops_the_run(beijing, trips_as, layer_in, message):
    _, records, *layers = beijing
    stations, entrances = (convert(points, "wgs84", layer_in) for points in layers)
    form = replace(HASHED, datum=trips_as)
    with pytest.raises(InputError, match=message):
        count_trips(records, form, stations, entrances=access_points(stations, entrances))


def test_a_station_is_null_outside_the_service_area_and_zero_inside(tmp_path):
    warnings = []
    names, progress = np.array(["Here", "Idle", "Far"], object), Progress(warn=warnings.append)
    found = count(tmp_path, [trip(0, 500)], east(0, 1200, 9000), names=names, progress=progress)
    np.testing.assert_array_equal(found.per_day[:, 0], [[0, 0, np.nan], [1, 0, np.nan]])
    assert any("their results are NULL: Far." in warning for warning in warnings)
