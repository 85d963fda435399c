import numpy as np

from stationlens.tests.support import numbers, opened, run


def test_a_feed_and_its_own_lines_agree(example_city):
    imported = run("importgtfs", FEED=example_city["GTFS"], STATIONS="memory:", LINES="memory:")
    stations = imported["STATIONS"]
    census = {"JOBS": example_city.layer("census"), "JOBS_FIELD": "jobs"}
    from_feed = run("measurenetwork", INPUT=stations, FEED=example_city["GTFS"], **census)
    from_lines = run("measurenetwork", INPUT=stations, LINES=imported["LINES"])["OUTPUT"]
    for field in ("n_lines", "departures"):
        np.testing.assert_array_equal(numbers(from_feed["OUTPUT"], field), numbers(stations, field))
    same = numbers(from_lines, "terminus") == numbers(from_feed["OUTPUT"], "terminus")
    assert same.all() and numbers(from_lines, "terminus").any()
    assert {"spacing_km", "job_served", "jobs_30min"} <= set(from_feed["VARIABLES"].split(";"))


def test_stations_alone_give_their_spacing(example_city):
    result = run("measurenetwork", INPUT=example_city.layer("stations"))
    assert result["VARIABLES"] == "spacing_km"
    assert (numbers(opened(result["OUTPUT"]), "spacing_km") > 0).all()
