"""The default test of local coefficients, and the test of their spatial variability."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st
from scipy import stats

from stationlens.benchmarks.simulated_cities import Scenario, simulate
from stationlens.core.errors import Cancelled
from stationlens.core.progress import Progress
from stationlens.core.regression.design import prepare
from stationlens.core.regression.engine.neighbourhoods import Neighbourhoods
from stationlens.core.regression.glm.model import fit_glm
from stationlens.core.regression.gwr import fit_gwr
from stationlens.core.regression.inference.location_trend import RIDGE, detrend, trend_neighbours
from stationlens.core.regression.inference.masking import pseudo_t_p
from stationlens.core.regression.mgwr import fit_mgwr
from stationlens.core.regression.ols import fit_ols
from stationlens.core.regression.settings import DEFAULT_SETTINGS, LocalSettings
from stationlens.core.regression.significance import local_tests
from stationlens.core.regression.variability import DRAWS, variability_test
from stationlens.core.statistics import false_discovery_rate

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

MIXED = Scenario(
    variables=(("white", "flip"), ("clustered", "constant"), ("clustered", "none")),
    stations=150,
    effect=0.8,
)


def shown(p):
    return np.column_stack([false_discovery_rate(column) < 0.05 for column in p.T])


def scatter(n=120, seed=0):
    """Places, two white variables and noise."""
    random = np.random.default_rng(seed)
    return random.uniform(0, 20_000, (n, 2)), *random.normal(size=(3, n))


def design_of(places, y, a, b, **options):
    return prepare({"y": y, "a": a, "b": b}, "y", ["a", "b"], places, **options)


@pytest.mark.parametrize(("n", "dimensions"), [(80, 2), (80, 3), (1600, 2)])
def test_the_trend_is_a_weighted_ridge_plane_at_each_station(n, dimensions):
    random = np.random.default_rng(1)
    places = random.uniform(0, 9000, (n, dimensions)) + 4e6
    values, weights = random.normal(size=(n, 2)), random.uniform(0.5, 2, n)
    rest, _ = detrend(Neighbourhoods(places, DEFAULT_SETTINGS), values, weights, 30)
    for row in range(0, n, n // 8):
        offsets = places - places[row]
        distances = np.linalg.norm(offsets, axis=1)
        w = weights * np.clip(1 - (distances / np.sort(distances)[29]) ** 2, 0, None) ** 2
        penalty = RIDGE * np.trace(np.cov(offsets.T, aweights=w, ddof=0)) * w.sum()
        basis = np.column_stack([np.ones(n), offsets])
        gram = basis.T * w @ basis + np.diag([0, *[penalty] * dimensions])
        plane = np.linalg.solve(gram, basis.T * w @ values)
        assert rest[row] == pytest.approx(values[row] - plane[0], abs=1e-4)


def test_the_trend_is_as_fine_as_the_outcome_needs():
    places, a, _, noise = scatter(400)
    around = Neighbourhoods(places, DEFAULT_SETTINGS)
    waves = np.sin(places / 1500).sum(axis=1)
    flat, rough = (np.column_stack([a, a + noise + size * waves]) for size in (0, 3))
    assert trend_neighbours(around, flat, np.ones(400)) == 300
    assert trend_neighbours(around, rough, np.ones(400)) == 20


def test_a_global_term_in_a_city_without_trend_is_tested_much_as_by_ols():
    places, a, b, noise = scatter(1000)
    design = design_of(places, 0.1 * a + 0.07 * b + noise, a, b)
    p = local_tests(fit_gwr(design, LocalSettings(global_terms=("a", "b")), bandwidth=900)).p
    assert np.ptp(p[:, 1:], axis=0) == pytest.approx([0, 0], abs=1e-12)
    assert stats.norm.isf(p[0, 1:] / 2) == pytest.approx(fit_ols(design).t[1:], abs=0.35)


@pytest.mark.parametrize("noise", ["equal", "downtown"])
def test_clustered_variables_with_no_effect_fool_pseudo_t_but_not_the_default(noise):
    scenario = replace(MIXED, noise=noise)
    fits = [fit_gwr(simulate(scenario, (7, city)).design) for city in range(60)]
    default = np.array([shown(local_tests(fit).p) for fit in fits])
    classic = np.array([pseudo_t_p(fit.t) * fit.term_enp < 0.05 for fit in fits])
    assert default[:, :, 3].any(axis=1).mean() <= 0.1
    assert classic[:, :, 3].any(axis=1).mean() > 0.4
    assert default[:, :, 1:3].mean() > 0.9 * classic[:, :, 1:3].mean()


def test_p_values_of_white_noise_are_neither_too_small_nor_wasteful():
    scenario = Scenario(variables=(("white", "none"),) * 4, stations=150, noise="downtown")
    designs = [simulate(scenario, (8, city)).design for city in range(60)]
    p = np.array([local_tests(fit_gwr(design, bandwidth=70)).p[:, 1:] for design in designs])
    assert 0.025 < np.mean(p < 0.05) < 0.055


@pytest.mark.parametrize("fit_model", [fit_gwr, fit_mgwr])
def test_nothing_is_significant_against_the_sign_that_is_shown(fit_model):
    fit = fit_model(simulate(MIXED, 2).design)
    assert shown(local_tests(fit).p)[:, 2].mean() > 0.5
    opposite = replace(fit, coefficients=-fit.coefficients)
    assert (local_tests(opposite).p[local_tests(fit).p[:, 2] < 1, 2] == 1).all()


@examples(max_examples=6)
@given(
    seed=st.integers(0, 1000),
    settings=st.sampled_from(
        [
            DEFAULT_SETTINGS,
            LocalSettings(kernel="gaussian", adaptive=False),
            LocalSettings(kernel="exponential", global_terms=("b",)),
        ]
    ),
)
def test_row_order_units_and_origins_do_not_matter(seed, settings):
    places, a, b, noise = scatter(90, seed)
    y = a * places[:, 0] / 1e4 + places[:, 1] / 1e4 + noise
    order = np.random.default_rng(seed).permutation(90)
    bandwidth = 45 if settings.adaptive else 5000
    other = design_of(
        places[order] + 5e5, 70 * y[order], 1e9 + a[order], -1e-6 * b[order], standardize=False
    )
    first = fit_gwr(design_of(places, y, a, b), settings, bandwidth=bandwidth)
    second = fit_gwr(other, settings, bandwidth=bandwidth)
    expected, found = local_tests(first), local_tests(second)
    assert found.p[:, 1:] == pytest.approx(expected.p[order, 1:], abs=1e-5)
    assert found.location_share[1:] == pytest.approx(expected.location_share[1:], abs=1e-5)
    varies = variability_test(first).p[1:]
    assert variability_test(second).p[1:] == pytest.approx(varies, abs=0.002, nan_ok=True)


def test_the_intercept_is_held_to_the_noise_around_it():
    places, a, b, noise = scatter(400)
    east = places[:, 0] > 10_000
    fit = fit_gwr(design_of(places, a + noise * np.where(east, 4, 1), a, b), bandwidth=60)
    ratio = stats.norm.isf(local_tests(fit).p[:, 0] / 2) / np.abs(fit.t[:, 0])
    # Pseudo-t assumes a standard deviation of √8.5 everywhere.
    assert np.median(ratio[places[:, 0] > 15_000]) == pytest.approx(8.5**0.5 / 4, rel=0.2)
    assert np.median(ratio[places[:, 0] < 5000]) == pytest.approx(8.5**0.5, rel=0.2)


def test_distance_to_the_centre_is_marked_and_clustered_variables_are_not():
    scenario = Scenario(
        variables=(("distance", "none"), ("clustered", "none"), ("density", "none"))
    )
    for city in range(5):
        tests = local_tests(fit_gwr(simulate(scenario, (9, city)).design))
        assert tests.confounded.tolist() == [False, True, False, False]


def test_in_chicago_only_the_distance_to_the_loop_is_marked(data):
    table = pd.read_csv(data / "mgwr_desktop" / "WD_800" / "WD_800.csv")
    places = table[["POINT_X", "POINT_Y"]].to_numpy() * 0.3048006
    table["to_loop"] = np.hypot(*(places - places[table.stationname == "Quincy/Wells"]).T)
    design = prepare(table, "avg_rides", ["TL", "RD", "LUM", "GBS", "TS", "ES", "to_loop"], places)
    assert local_tests(fit_gwr(design)).confounded.tolist() == [False] * 7 + [True]


def awkward_designs():
    places, a, b, noise = scatter()
    heaped, two_cities = places.copy(), places.copy()
    heaped[:80], two_cities[:60] = places[0], places[:60] + 2e6
    y = a + noise
    return {
        "25 stations": design_of(places[:25], (y + a)[:25], a[:25], b[:25]),
        "no noise": design_of(places, 2 * a, a, b),
        "one line": design_of(places * [1, 0], y, a, b),
        "80 at one spot": design_of(heaped, y, a, b),
        "a coordinate": design_of(places, y, a, places[:, 0]),
        "0/1 in the east": design_of(places, y, a, places[:, 0] > 18_000),
        "0/1 for the city": design_of(two_cities, y, a, np.arange(120) < 60),
    }


@pytest.mark.parametrize("fit_model", [fit_gwr, fit_mgwr])
@pytest.mark.parametrize("name", awkward_designs())
def test_awkward_tables_show_the_real_effect_only(name, fit_model):
    fit = fit_model(awkward_designs()[name])
    p, varies = local_tests(fit).p, variability_test(fit).p
    assert ((p >= 0) & (p <= 1)).all()
    assert shown(p)[:, 1].mean() > 0.9
    assert not shown(p)[:, 2].any()
    assert ((varies > 0) & (varies <= 1)).all()


def test_counts_are_tested_on_the_scale_of_their_rates():
    places, a, b, _ = scatter(150)
    random = np.random.default_rng(3)
    # The exposure rises with b, and the rate does not.
    exposure = 20 * np.exp(b)
    counts = random.poisson(exposure * np.exp(0.4 * a) * random.gamma(8, 1 / 8, 150))
    design = design_of(places, counts, a, b, scale_outcome=False)
    tests = local_tests(fit_glm(design, family="poisson", offset=exposure, bandwidth=100))
    assert shown(tests.p)[:, 1].all()
    assert not shown(tests.p)[:, 2].any()
    assert "approximation" in tests.notes[0]


@pytest.mark.parametrize("test", [local_tests, variability_test])
def test_cancelling_stops_the_tests(test):
    with pytest.raises(Cancelled):
        test(fit_gwr(simulate(MIXED, 1).design), progress=Progress(is_cancelled=lambda: True))


def test_constant_effects_are_seldom_said_to_vary_while_another_one_does():
    fits = [fit_gwr(simulate(MIXED, (10, city)).design) for city in range(60)]
    p = np.array([variability_test(fit, seed=city).p for city, fit in enumerate(fits)])
    assert np.mean(p[:, :2] <= 0.05) > 0.9
    assert np.mean(p[:, 2:] <= 0.05) <= 0.09
    assert 0.4 < p[:, 2:].mean() < 0.65


def test_variability_has_a_smallest_p_none_for_global_terms_and_follows_its_seed():
    fit = fit_mgwr(simulate(MIXED, 4).design, LocalSettings(global_terms=("x2",)))
    p = variability_test(fit).p
    assert p[1] == pytest.approx(1 / (DRAWS + 1), abs=0.002)
    assert p[1] > 0
    assert np.isnan(p).tolist() == [False, False, True, False]
    assert variability_test(fit).p[3] == p[3] != variability_test(fit, seed=2).p[3]


def test_a_large_table_is_pooled_into_the_same_cells_in_any_row_order():
    places, a, b, noise = scatter(1700)
    y = a * np.sin(places[:, 0] / 2000) + b + noise
    forwards, backwards = (
        variability_test(fit_gwr(design_of(places[s], y[s], a[s], b[s]), bandwidth=100)).p
        for s in (slice(None), slice(None, None, -1))
    )
    assert forwards == pytest.approx(backwards)
    assert forwards[1] < 0.01 < forwards[2]
