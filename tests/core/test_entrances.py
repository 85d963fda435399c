import numpy as np
import pytest

from stationlens.core.errors import InputError
from stationlens.core.progress import Progress
from stationlens.core.space.entrances import access_points, assign_entrances


def north(*metres):
    """Points on a meridian at the equator, where a degree is 110,574 m."""
    return np.array([[10.0, m / 110_574] for m in metres])


def test_an_entrance_goes_to_the_nearest_station_within_500_m():
    log = []
    owners = assign_entrances(
        north(0, np.nan, 800),
        north(399, 401, 1299, 1301, np.nan),
        progress=Progress(warn=log.append),
    )
    assert owners.tolist() == [0, 2, 2, -1, -1]
    assert log[0].startswith("2 of 5 entrances")


def test_an_id_outranks_distance():
    owners = assign_entrances(
        north(0, 800),
        north(10, 20, 30),
        station_ids=np.array([1.0, 2.0], object),
        parent_ids=np.array(["2", None, "9"], object),
    )
    assert owners.tolist() == [1, 0, -1]


def test_rows_at_one_spot_share_entrances_and_a_bare_station_uses_its_point():
    points = access_points(north(0, 5000, 0, np.nan), north(50, -50))
    assert points.station.tolist() == [0, 0, 1, 2, 2]
    np.testing.assert_array_equal(points.lonlat, north(50, -50, 5000, 50, -50))


def test_entrances_of_another_city_are_refused():
    with pytest.raises(InputError, match="No entrance belongs"):
        access_points(north(0), north(90_000))
