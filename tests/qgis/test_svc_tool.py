"""The varying-coefficient tool, on a synthetic city with an elasticity and a change of sign."""

import numpy as np
import pytest

from stationlens.tests.support import make_layer, numbers, run, values

N = 150


@pytest.fixture(scope="module")
def city():
    rng = np.random.default_rng(1)
    xy, jobs, parking = rng.uniform(-1, 1, (N, 2)), rng.lognormal(8, 0.5, N), rng.normal(size=N)
    lift = rng.choice(["Y", "N"], N)
    riders = jobs**0.8 * np.exp(0.7 * xy[:, 0] * parking + rng.normal(0, 0.25, N))
    columns = {"riders": riders, "jobs": jobs, "parking": parking, "lift": lift.tolist()}
    columns["twice"] = 2 * jobs
    return xy, columns, make_layer(1e4 * xy + 5e5, "EPSG:32632", columns=columns)


def fit(layer, *variables, **options):
    outputs = {"EFFECTS": "TEMPORARY_OUTPUT", "TERMS": "TEMPORARY_OUTPUT", **options}
    return run("svc", INPUT=layer, DEPENDENT="riders", EXPLANATORY=list(variables), **outputs)


def test_it_gives_the_planted_effects_in_its_table_and_on_its_map(city):
    xy, columns, layer = city
    results = fit(layer, "jobs", "parking", "lift", STANDARDIZE=False)
    effects, mapped = results["EFFECTS"], results["OUTPUT"]
    assert values(effects, "term") == ["Intercept", "jobs", "parking", "lift"]
    truth = [0.8, 0.7 * xy[:, 0].mean(), 0]
    assert (numbers(effects, "lower")[1:] < truth).all()
    assert (numbers(effects, "upper")[1:] > truth).all()
    assert (numbers(effects, "p_varies")[1:] < 0.001).tolist() == [False, True, False]
    shown = numbers(mapped, "sig_parking")
    assert np.mean(shown * xy[:, 0] > 0) > 0.7 > 0.02 > np.mean(shown * xy[:, 0] < 0)
    assert np.isnan(numbers(mapped, "sig_lift")).all()
    np.testing.assert_allclose(
        numbers(mapped, "predicted") + numbers(mapped, "residual"), columns["riders"]
    )


def test_it_has_gwrs_fields(city):
    ours, theirs = (
        run(tool, INPUT=city[2], DEPENDENT="riders", EXPLANATORY=["parking"])["OUTPUT"]
        for tool in ("svc", "gwr")
    )
    assert set(values(ours, "beta_parking")) != set(values(theirs, "beta_parking"))
    assert set(theirs.fields().names()) <= set(ours.fields().names())


def test_its_report_groups_variables_that_other_models_refuse(city, tmp_path):
    fit(city[2], "jobs", "twice", REPORT=str(page := tmp_path / "report.html"))
    assert "cannot be told apart" in page.read_text(encoding="utf-8")
