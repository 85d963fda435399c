import numpy as np
import pytest

from stationlens.core.regression.design import prepare
from stationlens.core.regression.gwr import fit_gwr
from stationlens.core.report.screening import screening_blocks
from stationlens.core.selection.local import select_locally
from stationlens.core.selection.screening import screen

NAMES = ["steady", "flips", "noise1", "noise2", "noise3"]


def city(seed, n=150, order=NAMES):
    random = np.random.default_rng(seed)
    places = random.uniform(-5000, 5000, (n, 2))
    table = dict(zip(NAMES, random.normal(size=(5, n)), strict=True))
    flipping = table["flips"] * np.tanh(places[:, 0] / 2000)
    table["y"] = table["steady"] + flipping + random.normal(size=n)
    return prepare(table, "y", order, places)


def test_keeps_a_flipping_effect_that_the_global_screen_drops_and_rarely_noise():
    designs = [city(seed) for seed in range(20)]
    local = [set(select_locally(design).selected) for design in designs]
    assert all(names >= {"steady", "flips"} for names in local)
    assert np.mean([len(names) - 2 for names in local]) / 3 < 0.1
    assert sum("flips" in screen(design).selected for design in designs) <= 7


def test_steps_report_the_gwr_of_their_variables_in_any_column_order():
    found = select_locally(city(1), keep=["noise1"])
    assert found.selected == ("flips", "noise1", "steady")
    fit, last = fit_gwr(city(1).with_variables(found.selected)), found.steps[-1]
    assert (last.aicc, last.r2, last.adj_r2) == pytest.approx((fit.aicc, fit.r2, fit.adj_r2))
    assert last.bandwidth == fit.bandwidths[0].value
    other = select_locally(city(1, order=NAMES[::-1]), keep=["noise1"])
    assert [step.variable for step in other.steps] == [step.variable for step in found.steps]
    assert screening_blocks(found)[-1].header[-1] == "Bandwidth"


@pytest.mark.parametrize("n", [5, 8, 25])
def test_few_stations_still_give_a_result(n):
    found = select_locally(city(2, n))
    assert len(found.stepwise) <= n - 4
