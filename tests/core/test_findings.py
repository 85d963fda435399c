"""Findings on synthetic cities whose truth is known."""

import numpy as np
import pytest

from stationlens.benchmarks.simulated_cities import random_surface
from stationlens.core.regression.design import prepare
from stationlens.core.regression.svc.evidence import FREE_DISTRICT
from stationlens.core.regression.svc.model import fit_svc
from stationlens.core.regression.svc.solution import Solution
from stationlens.core.study.findings.evidence import findings
from stationlens.core.study.local import masked

N = 200


def city(seed=0, n=N):
    rng = np.random.default_rng(seed)
    return rng, rng.uniform(-1, 1, (n, 2)), rng.lognormal(8, 0.9, n), rng.normal(7, 0.3, n)


def design_of(places, logs, **variables):
    table, names = {"riders": np.exp(logs), **variables}, [f"S{i}" for i in range(len(logs))]
    return prepare(table, "riders", list(variables), places * 1e4, stations=names, transform=True)


def found(places, logs, **variables):
    return {each.variable: each for each in findings(design_of(places, logs, **variables))}


def confounded(seed, n):
    """Shops have no effect, but go with a district that has one."""
    rng, places, _, noise = city(seed, n)
    district = random_surface(places, 0.5, rng)
    return design_of(places, noise + 0.5 * district, shops=district + 0.8 * rng.normal(size=n))


def test_every_variable_gets_an_interval_that_holds_its_true_effect():
    rng, places, jobs, noise = city()
    kinds = rng.choice(["Subway", "Elevated", "Surface"], N, p=[0.5, 0.3, 0.2])
    all_of = found(
        places, noise + 0.5 * np.log(jobs) - 0.7 * (kinds == "Surface"),
        jobs=jobs, kind=kinds, luck=rng.normal(size=N), cbd_km=10 * np.hypot(*places.T),
    )  # fmt: skip
    truth = {"jobs": 1.1**0.5 - 1, "kind_surface": np.expm1(-0.7)}
    assert list(all_of)[:2] == list(truth)
    assert set(all_of) == {*truth, "kind_elevated", "luck", "cbd_km"}
    for name, each in all_of.items():
        assert each.effect.lower < truth.get(name, 0) < each.effect.upper
        assert each.strength == ("between neighbours" if name in truth else None)
        assert not (each.varies or each.curve or each.group)
    surface = all_of["kind_surface"]
    assert (surface.direction, surface.level, surface.reference) == ("lower", "surface", "subway")


def test_a_threshold_is_a_curve_and_not_a_place():
    _, places, jobs, noise = city(1)
    noise = 1.5 * noise
    each = found(places, noise + np.log(np.minimum(jobs, 4000)), jobs=jobs)["jobs"]
    assert (each.direction, each.curve.shape, each.varies) == ("higher", "levels off", False)
    assert 2500 < each.curve.threshold < 6000
    assert each.curve.below.estimate == pytest.approx(0.1, abs=0.03)
    true = np.minimum(each.curve.values, 4000) / min(np.median(jobs), 4000) - 1
    assert np.mean((each.curve.lower - 0.02 <= true) & (true <= each.curve.upper + 0.02)) > 0.8


def test_a_change_of_sign_is_placed_where_the_map_shows_it():
    _, places, jobs, noise = city(2)
    design = design_of(places, noise + 0.6 * places[:, 0] * (np.log(jobs) - 8), jobs=jobs)
    (each,), shown = findings(design), masked(fit_svc(design)).terms[1].coefficients
    assert (each.direction, each.curve) == ("mixed", None)
    assert places[each.variation.higher, 0].mean() > 0.4 > -0.4
    assert places[each.variation.lower, 0].mean() < -0.4
    np.testing.assert_array_equal(shown > 0, each.variation.higher)
    np.testing.assert_array_equal(shown < 0, each.variation.lower)


def test_what_only_goes_with_the_district_is_not_said_to_hold_between_neighbours():
    strengths = [findings(confounded(seed, 120))[0].strength for seed in range(20)]
    assert strengths.count("between neighbours") <= 3 < strengths.count("with the district")


def test_outlasting_the_district_is_the_test_of_a_model_with_that_term_unshrunk():
    verdicts = []
    for seed in range(40):
        design = confounded(seed, 40)
        fit = fit_svc(design)
        evidence, prior = fit.evidence, fit.evidence.solution.prior.copy()
        prior[evidence.basis.district[1]] = (FREE_DISTRICT * evidence.basis.spread) ** 2
        again = Solution(fit.posterior.equations, prior)
        t = again.weights[1] / np.linalg.norm(again.root[:, 1])
        expected = t * evidence.solution.weights[1] > 0 and evidence.p(t) < 0.1
        assert evidence.outlasts_district(np.array([0.0, 1])) == expected
        (each,) = findings(design, [fit])
        if evidence.contrast(evidence.between(np.array([0.0, 1]))).test.holds(0.04):
            verdicts.append(expected)
            assert each.strength == ("between neighbours" if expected else "with the district")
    assert False in verdicts


def test_twins_and_a_sum_are_groups_with_the_effect_of_moving_together():
    rng, places, jobs, noise = city(3)
    one, two, apart = rng.normal(size=(3, N))
    all_of = found(
        places, noise + 0.5 * np.log(jobs), jobs=jobs, shops=jobs * rng.lognormal(0, 0.1, N),
        one=one, two=two, both=one + two, apart=apart,
    )  # fmt: skip
    for name in ("jobs", "shops"):
        assert set(all_of[name].group.variables) == {"jobs", "shops"}
        assert all_of[name].effect.estimate == pytest.approx(1.1**0.5 - 1, abs=0.008)
    assert all_of["one"].group.variables[0] == "both"
    assert len(all_of["one"].group.variables) == 3
    assert all_of["apart"].group is None


@pytest.mark.parametrize("error", [-7, 5])
def test_one_odd_station_neither_makes_nor_breaks_a_finding(error):
    rng, places, jobs, noise = city(4, 90)
    logs, luck, airport = noise + 0.3 * np.log(jobs), rng.normal(size=90), np.arange(90) == 0
    logs[0], luck[0] = logs[0] + error, 6
    for odd in ({"luck": luck}, {"airport": airport}):
        all_of = found(places, logs, jobs=jobs, **odd)
        assert [name for name, each in all_of.items() if each.is_clear] == ["jobs"]
        assert all_of["jobs"].effect.estimate == pytest.approx(1.1**0.3 - 1, abs=0.01)
    assert all_of["airport"].hangs_on in ("S0", None)


def test_a_strong_effect_shows_among_more_variables_than_stations():
    rng, places, jobs, noise = city(5, 60)
    others = {f"x{j}": rng.normal(size=60) for j in range(70)}
    all_of = found(places, noise + np.log(jobs), jobs=jobs, **others)
    assert [name for name, each in all_of.items() if each.is_clear] == ["jobs"]
