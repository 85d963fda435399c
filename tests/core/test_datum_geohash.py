import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stationlens.core.space import geohash
from stationlens.core.space.datum import DATUMS, convert
from stationlens.core.space.ground import geocentric


def metres_apart(a, b):
    return np.linalg.norm(geocentric(a) - geocentric(b), axis=1)


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [  # The test values that the coordtransform package and its ports share.
        ("wgs84", "gcj02", (116.41024449916938, 39.91640428150164)),
        ("gcj02", "bd09", (116.41036949371029, 39.92133699351021)),
    ],
)
def test_shifts_agree_with_another_implementation(source, target, expected):
    assert convert(np.array([[116.404, 39.915]]), source, target)[0] == pytest.approx(
        expected, abs=1e-9
    )


@given(st.floats(100, 121), st.floats(23, 41), st.permutations(DATUMS))
def test_there_and_back_is_within_a_centimetre(lon, lat, datums):
    point = np.array([[lon, lat]])
    there = convert(point, datums[0], datums[1])
    assert metres_apart(convert(there, datums[1], datums[0]), point)[0] < 0.01


def test_chinas_neighbours_are_not_moved_and_its_border_cities_are():
    abroad = {
        "Seoul": (126.98, 37.57), "Osaka": (135.5, 34.7), "Hanoi": (105.85, 21.03),
        "Delhi": (77.2, 28.6), "Almaty": (76.9, 43.2), "Manila": (121.0, 14.6),
        "Pyongyang": (125.75, 39.03), "Ulaanbaatar": (106.9, 47.9), "Vladivostok": (131.9, 43.1),
    }  # fmt: skip
    at_home = {
        "Shenzhen": (114.06, 22.54), "Dandong": (124.38, 40.12), "Sanya": (109.5, 18.25),
        "Kashgar": (75.99, 39.47), "Heihe": (127.5, 50.24), "Zhoushan": (122.2, 30.0),
        "Ruili": (97.85, 24.01), "Beijing": (116.4, 39.9),
    }  # fmt: skip
    points = np.array([*abroad.values(), *at_home.values()])
    moved = (convert(points, "gcj02", "wgs84") != points).any(axis=1)
    assert moved.tolist() == [False] * len(abroad) + [True] * len(at_home)


def test_missing_and_foreign_points_are_not_moved():
    points = np.array([[np.nan, np.nan], [-87.6, 41.9]])
    np.testing.assert_array_equal(convert(points, "bd09", "wgs84"), points)


def test_conversion_brings_beijings_two_station_lists_together(data):
    amap = pd.read_csv(data / "beijing/stations_by_line_gcj02.csv")
    osm = pd.read_csv(data / "beijing/stops_wgs84.txt").query("location_type == 1")
    both = amap.merge(osm, left_on="name", right_on="stop_name")
    shifted, true = both[["lon", "lat"]].to_numpy(), both[["stop_lon", "stop_lat"]].to_numpy()
    assert np.median(metres_apart(shifted, true)) > 500
    assert np.median(metres_apart(convert(shifted, "gcj02", "wgs84"), true)) < 35


def test_a_geohash_is_its_cells_centre():
    centres = geohash.decode(["ezs42", "U4PRUYDQQVJ"])
    assert centres[0] == pytest.approx([-5.60302734375, 42.60498046875], abs=1e-12)
    assert centres[1] == pytest.approx([10.40744, 57.64911], abs=1e-5)


def test_what_is_no_geohash_has_no_position():
    texts = ["wx4a", "wx4i", "wx4l", "wx4o", "", None, "北京", "wx 4", "w" * 13]
    assert np.isnan(geohash.decode(texts)).all()


@given(st.floats(-180, 180), st.floats(-90, 90), st.integers(1, 12))
def test_a_point_lies_in_the_cell_of_its_geohash(lon, lat, length):
    point = np.array([[lon, lat]])
    off = np.abs(geohash.decode(geohash.encode(point, length)) - point)
    assert (off <= geohash.cell_size(np.array([length])) / 2 + 1e-12).all()
