"""Which rows and fields reach a model, and on what scale."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stationlens.core.errors import InputError
from stationlens.core.prediction.predictor import Predictor
from stationlens.core.prediction.validation import assign_folds, validate
from stationlens.core.regression.design import prepare
from stationlens.core.regression.ols import fit_ols
from stationlens.core.selection.screening import screen
from stationlens.core.study.outcome import fit_models


def city(seed=0, n=80):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.uniform(0, 2e4, (n, 2)), columns=["east", "north"])
    frame["jobs"] = rng.lognormal(7, 1, n).round()
    frame["noise"] = rng.normal(size=n)
    frame["mode"] = rng.choice(["Metro", "Tram", "Rail"], n, p=[0.5, 0.3, 0.2])
    frame["step_free"] = rng.choice(["Y", "N"], n)
    level = np.log(frame.jobs) - 0.7 * (frame["mode"] == "Tram") + 0.4 * (frame.step_free == "Y")
    frame["riders"] = np.exp(level + rng.normal(0, 0.2, n)).round()
    return frame


def design_of(frame, variables=("jobs", "noise"), **options):
    return prepare(frame, "riders", variables, frame[["east", "north"]], **options)


def test_logarithms_and_categories_give_back_the_planted_effects():
    frame = city(n=300)
    design = design_of(frame, ["jobs", "mode", "step_free"], transform=True, standardize=False)
    found = dict(zip(design.terms, fit_ols(design).coefficients, strict=True))
    assert [found[term] for term in ("jobs", "mode_tram", "mode_rail", "step_free")] == (
        pytest.approx([1, -0.7, 0, 0.4], abs=0.08)
    )


def test_new_rows_come_in_their_own_units_and_spelling():
    frame = city()
    fit = fit_ols(design_of(frame, ["jobs", "mode", "step_free"], transform=True))
    new = frame.assign(mode=frame["mode"].str.upper(), step_free=frame.step_free == "Y")
    new.loc[0, "mode"], new.loc[1, "jobs"] = "Funicular", -99999
    found = Predictor(fit).at(new, frame[["east", "north"]].to_numpy())
    np.testing.assert_allclose(found.centre[2:], fit.fitted[2:])
    assert found.unseen.any(axis=1).tolist() == [True] + [False] * 79
    assert np.isnan(found.predicted[1])


@given(st.integers(0, 999), st.floats(0, 0.5))
def test_intervals_of_counts_never_reach_below_zero(seed, zeros):
    frame = city(seed)
    frame["riders"] *= np.random.default_rng(seed).uniform(size=80) > zeros
    fit = fit_ols(design_of(frame, transform=True))
    far = {"jobs": np.array([0.0, 1e6]), "noise": np.array([-9.0, 9.0])}
    assert (Predictor(fit).at(far, np.zeros((2, 2))).lower >= 0).all()
    assert (Predictor(fit).left_out().lower >= 0).all()


@given(st.integers(0, 999), st.sampled_from([0.0, 40.0]), st.integers(1, 80))
def test_repeated_rows_change_no_estimate(seed, apart, count):
    frame = city(seed)
    again = frame.sample(count, random_state=seed).eval(f"north = north + {apart}")
    design = design_of(pd.concat([frame, again]).sample(frac=1, random_state=seed))
    assert (design.n, len(design.repeats)) == (80, count)
    assert f"{count} of {80 + count} rows repeat" in design.warnings[0]
    np.testing.assert_allclose(fit_ols(design).p, fit_ols(design_of(frame)).p, atol=1e-9)


@pytest.mark.parametrize("change", ["jobs = jobs + 1\neast = east + 30", "riders = riders + 1"])
def test_platforms_that_only_partly_agree_are_refused_by_name(change):
    frame = pd.concat([city(), city().eval(change)])
    with pytest.raises(InputError, match=r"Stop 0, .*Merge stations"):
        design_of(frame, stations=[f"Stop {i}" for i in frame.index])


def test_neighbours_that_agree_by_chance_are_kept():
    rng = np.random.default_rng(1)
    table = {"y": rng.integers(0, 2, 400), "x": rng.integers(0, 2, 400)}
    assert prepare(table, "y", ["x"], rng.uniform(0, 2000, (400, 2))).n == 400


@pytest.mark.parametrize("code", [-99999, -9999, -666666666, 999999999])
def test_a_code_for_no_value_is_a_missing_value_and_counted(code):
    frame = city()
    coded = design_of(frame.assign(jobs=frame.jobs.mask(frame.index < 3, code)))
    assert fit_ols(coded).r2 == pytest.approx(fit_ols(design_of(frame[3:])).r2)
    assert f"3 of 80 rows are left out for lack of jobs (coded {code})" in coded.warnings[0]


@pytest.mark.parametrize("origin", [(-87.7, 41.8), (-0.2, 51.4), (35.6, 139.6), (-46.7, -23.6)])
def test_degrees_are_refused(origin):
    frame = city()
    with pytest.raises(InputError, match="longitude and latitude"):
        prepare(frame, "riders", ["jobs"], frame[["east", "north"]] / 1e5 + origin)


def test_a_shuffled_frame_is_read_by_position_and_series_that_disagree_are_refused():
    frame = city()
    shuffled = frame.sample(frac=1, random_state=0)
    design = design_of(shuffled, stations=shuffled.index.to_series().astype(str))
    np.testing.assert_array_equal(design.observed, frame.riders[design.stations.astype(int)])
    with pytest.raises(InputError, match="same index in different orders"):
        prepare(shuffled, "riders", ["jobs"], frame[["east", "north"]])


def test_a_candidate_that_is_the_same_everywhere_is_dropped_and_named():
    frame = city().assign(parking=0.0, city="Leeds", bus=np.nan)
    design = design_of(frame, ["jobs", "parking", "city", "bus"], droppable=True)
    assert screen(design, keep=["parking", "bus"]).fate("parking") == "constant"
    assert design.warnings[0].endswith("left out: parking, city, bus.")
    with pytest.raises(InputError, match="“parking” is 0 at every station"):
        design_of(frame, ["jobs", "parking"])


@pytest.mark.parametrize("select", [None, lambda fold: screen(fold, keep=["flag"]).modelled])
def test_a_variable_that_is_constant_or_determined_inside_a_fold_costs_no_station(select):
    frame = city()
    held = assign_folds(design_of(frame), "blocked", 4) == 0
    frame = frame.assign(flag=1.0 * held, twin=frame.noise + held * frame.jobs / 1e3)
    design = design_of(frame, ["jobs", "noise", "flag", "twin"], transform=True)
    fits = fit_models(design).fits
    found = validate(design, fits, "blocked", folds=4, select=select)
    assert (found.failed, len(found.errors)) == (0, len(fits))


def test_a_study_holds_global_what_no_kernel_can_see():
    frame = city()
    frame.loc[0, ["east", "north"]] = 6e4
    study = fit_models(design_of(frame.assign(airport=frame.index == 0), ["jobs", "airport"]))
    assert np.isinf(study.fit("gwr").bandwidths[2].value)
    assert "“airport” varies at too few stations" in study.fit("gwr").notes[-1]


def test_a_variable_that_is_left_out_as_constant_costs_no_station():
    frame = city()
    frame["flag"] = np.where(np.arange(len(frame)) < 10, np.nan, 0)
    design = design_of(frame, ["jobs", "flag"], transform=True, droppable=True)
    assert (design.n, design.dropped, design.left_out) == (len(frame), ("flag",), ())
