import numpy as np

from stationlens.core.decisions.choice import chosen_fit
from stationlens.core.decisions.priorities import prioritise
from stationlens.core.regression.design import prepare


def priorities():
    rng = np.random.default_rng(2)
    jobs, buses = rng.uniform(0, 10, (2, 80))
    jobs[:3], buses[:3] = (9, 5, 60), (5, 9, 5)
    riders = 100 + 30 * jobs + 20 * buses + rng.normal(0, 5, 80)
    riders[:3] = riders[0] - 60, riders[1] - 90, 500
    table = {"riders": riders, "jobs": jobs, "buses": buses}
    design = prepare(table, "riders", ["jobs", "buses"], rng.uniform(0, 9000, (80, 2)))
    return {c.name: c.values for c in prioritise(chosen_fit(design, "ols")).columns()}


def test_each_station_names_its_own_reason():
    found = priorities()
    assert found["factor"][:2].tolist() == ["jobs", "buses"]
    assert found["why"][1].startswith("buses 9, against a usual")


def test_a_station_unlike_all_others_is_flagged_and_not_ranked():
    found = priorities()
    assert (found["priority"][2], found["standing"][2]) == (None, "outside")
    assert found["outside"][2] == "jobs;expected" and np.isnan(found["expected"][2])
    assert sorted(filter(None, found["priority"])) == list(range(1, 80))
