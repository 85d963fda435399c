"""Awkward tables, bad settings, threads and cancelling, for GWR and MGWR alike."""

import re
import sys
from dataclasses import replace

import numpy as np
import pyogrio
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_info, threadpool_limits

from stationlens.benchmarks.local_tables import design_of, synthetic_design, synthetic_table
from stationlens.core.errors import Cancelled, InputError
from stationlens.core.progress import Progress
from stationlens.core.regression.design import prepare
from stationlens.core.regression.engine import threads
from stationlens.core.regression.gwr import fit_gwr
from stationlens.core.regression.mgwr import fit_mgwr
from stationlens.core.regression.settings import LocalSettings
from stationlens.core.space.ground import ground_coordinates
from stationlens.core.study.outcome import fit_models

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
both = pytest.mark.parametrize("model", [fit_gwr, fit_mgwr])


def widths(fit):
    return [bandwidth.value for bandwidth in fit.bandwidths]


def assert_usable(fit):
    assert fit.converged
    assert np.isfinite([fit.coefficients, fit.t]).all()
    assert np.isfinite(fit.aicc)


def eastern_table():
    table = synthetic_table(150, 2, seed=1)
    table[:, 4] = table[:, 0] > np.quantile(table[:, 0], 0.9)
    return table


@both
@pytest.mark.parametrize("n", [12, 25, 45])
@pytest.mark.parametrize("adaptive", [True, False])
def test_small_systems_get_bounds_that_suit_them(model, n, adaptive):
    assert_usable(model(synthetic_design(n, 2, seed=n), LocalSettings(adaptive=adaptive)))


@pytest.mark.parametrize("kernel", ["gaussian", "exponential"])
def test_a_wide_kernels_search_reaches_the_best_of_all_bandwidths(kernel):
    design, wide = synthetic_design(200, 2, seed=3), LocalSettings(kernel=kernel)
    scores = {k: fit_gwr(design, wide, bandwidth=k, inference=False).aicc for k in range(3, 60)}
    best = min(scores, key=scores.get)
    assert best < 46, "the case must lie below a bisquare's bound"
    assert fit_gwr(design, wide).bandwidths[0].value == best


def test_standard_errors_hold_where_an_effect_rests_on_stations_of_tiny_weight():
    table = synthetic_table(300, 2, seed=1)
    table[:, 4] = table[:, 0] > np.quantile(table[:, 0], 0.55)
    design = design_of(table)
    fit = fit_gwr(design, LocalSettings(kernel="gaussian"), bandwidth=5)
    apart = cdist(design.coordinates, design.coordinates)
    roots = np.exp(-((apart / (1.0000001 * np.sort(apart)[:, 4:5])) ** 2) / 4)
    maps = np.linalg.pinv(roots[:, :, None] * design.x) * roots[:, None]
    assert_allclose(fit.standard_errors, np.linalg.norm(maps, axis=2) * fit.sigma2**0.5, rtol=1e-5)


@both
def test_too_few_rows_are_refused(model):
    with pytest.raises(InputError, match="at least 8 complete rows"):
        model(synthetic_design(7, 4))
    with pytest.raises(InputError, match="effective parameters for 8 stations"):
        model(synthetic_design(8, 4), LocalSettings(max_bandwidth=7, min_bandwidth=6))


def test_a_singular_bandwidth_is_skipped_or_if_given_names_the_cause():
    table = eastern_table()
    design = design_of(table)
    # The last neighbour has no weight, so one more is needed than reach the nearest eastern one.
    ranks = cdist(table[:, :2], table[:, :2]).argsort(axis=1)
    needed = table[ranks, 4].argmax(axis=1) + 2
    fit = fit_gwr(design)
    assert_usable(fit)
    assert widths(fit)[0] >= needed.max()
    assert "skipped" in fit.notes[0] and "“x2”" in fit.notes[0]
    with pytest.raises(InputError, match=rf"“x2”.*at least {needed.max()} neighbours") as error:
        fit_gwr(design, bandwidth=50)
    assert needed[int(re.search(r"row (\d+)", str(error.value))[1]) - 1] > 50
    assert widths(fit_gwr(design, LocalSettings(global_terms=("x2",))))[0] < needed.max()


def test_mgwr_skips_bandwidths_at_which_a_variable_is_all_zero():
    design = design_of(eastern_table(), standardize=False)
    fit = fit_mgwr(design)
    assert_usable(fit)
    assert "skipped" in fit.notes[0] and "“x2”" in fit.notes[0]
    with pytest.raises(InputError, match=r"50 neighbours.*“x2”.*row \d+.*at least"):
        fit_mgwr(design, bandwidths=[50, 50, 50])


@both
def test_a_search_in_which_every_bandwidth_is_singular_says_why(model):
    with pytest.raises(InputError, match=r"60 neighbours.*“x2”.*at least"):
        model(design_of(eastern_table(), standardize=False), LocalSettings(max_bandwidth=60))


@both
@pytest.mark.parametrize("adaptive", [True, False])
def test_chicago_where_most_outer_stations_have_one_line(data, model, adaptive):
    table = pyogrio.read_dataframe(data / "chicago/chicago.gpkg", layer="stations")
    places = ground_coordinates(table.get_coordinates().to_numpy())
    design = prepare(table, "log_entries", ["n_lines"], places, stations=table["name"])
    assert_usable(model(design, LocalSettings(adaptive=adaptive)))


@both
@pytest.mark.parametrize("kernel", ["bisquare", "gaussian"])
@pytest.mark.parametrize("adaptive", [True, False])
def test_eighty_rows_at_one_spot(model, kernel, adaptive):
    table = synthetic_table(130, 2, seed=2)
    table[:80, :2] = table[0, :2]
    assert_usable(model(design_of(table), LocalSettings(kernel=kernel, adaptive=adaptive)))
    table[:, :2] = table[0, :2]
    with pytest.raises(InputError, match="same spot"):
        model(design_of(table))


def test_rows_at_one_spot_that_outnumber_the_bandwidth_get_their_own_ols():
    table = synthetic_table(130, 2, seed=2)
    table[:80, :2] = 0
    design = design_of(table)
    expected = np.linalg.lstsq(design.x[:80], design.y[:80], rcond=None)[0]
    assert_allclose(fit_gwr(design, bandwidth=50).coefficients[:80], np.tile(expected, (80, 1)))


@pytest.mark.parametrize("held", [(), ("x1",), ("x2",)])
def test_a_variable_near_a_billion_has_the_slopes_it_has_when_centred(held):
    table = synthetic_table(100, 2, seed=3)
    table[:, 3] += 1e9
    options = LocalSettings(global_terms=held)
    far = fit_gwr(design_of(table, standardize=False), options)
    table[:, 3] -= 1e9
    centred = fit_gwr(design_of(table, standardize=False), options)
    assert widths(far) == widths(centred)
    assert_allclose(far.coefficients[:, 1:], centred.coefficients[:, 1:], atol=1e-8)
    assert_allclose(far.standard_errors[:, 1:], centred.standard_errors[:, 1:], rtol=1e-5)


@both
def test_a_fixed_bandwidth_reaches_from_a_remote_station(model):
    table = synthetic_table(90, 2, seed=4)
    table[0, 0] += 150_000
    fit = model(design_of(table), LocalSettings(adaptive=False))
    assert_usable(fit)
    assert min(widths(fit)) >= np.sort(cdist(table[:1, :2], table[:, :2]))[0, 3]


@pytest.mark.parametrize("kernel", ["gaussian", "exponential"])
def test_a_remote_station_that_sets_the_bound_is_named_and_has_sound_errors(kernel):
    table = synthetic_table(150, 3, seed=4)
    table[0, 0] += 150_000
    design = design_of(table)
    fit = fit_gwr(design, LocalSettings(kernel=kernel, adaptive=False))
    assert "set by row 1," in fit.notes[-1]
    z = cdist(table[:1, :2], table[:, :2])[0] / widths(fit)[0]
    roots = np.exp(-(z**2) / 4 if kernel == "gaussian" else -z / 2)
    own_map = np.linalg.pinv(design.x * roots[:, None]) * roots
    assert_allclose(fit.standard_errors[0] ** 2, fit.sigma2 * (own_map**2).sum(axis=1), rtol=1e-4)


@both
def test_an_outcome_that_is_fitted_exactly_gives_the_exact_coefficients(model):
    table = synthetic_table(70, 2, seed=5)
    table[:, 2] = 1 + 2 * table[:, 3] - table[:, 4]
    fit = model(design_of(table, standardize=False))
    assert fit.converged
    assert_allclose(fit.coefficients, np.tile([1, 2, -1], (70, 1)), atol=1e-8)


@both
@settings(max_examples=6)
@given(seed=st.integers(0, 10_000), adaptive=st.booleans(), on_grid=st.booleans())
def test_row_order_units_and_rotation_change_nothing(model, seed, adaptive, on_grid):
    table, options = synthetic_table(70, 2, seed=seed), LocalSettings(adaptive=adaptive)
    if on_grid:
        table[:, :2] = np.round(table[:, :2] / 3000) * 3000
    order = np.random.default_rng(seed).permutation(70)
    other = design_of(table[order] * [1, 1, 1e4, 1e-7, 1e6], standardize=False)
    turn = np.linalg.qr(np.random.default_rng(seed).normal(size=(3, 3)))[0][:2]
    fit = model(design_of(table, standardize=False), options)
    changed = model(replace(other, coordinates=other.coordinates @ turn), options)
    assert_allclose(widths(changed), widths(fit), rtol=1e-4)
    assert_allclose(changed.t, fit.t[order], atol=1e-3 if not adaptive else 1e-6)


def test_estimated_inference_depends_on_neither_threads_nor_row_order():
    table, order = synthetic_table(2100, 1, seed=6), np.random.default_rng(0).permutation(2100)
    one, two, shuffled = (
        fit_mgwr(design_of(rows), LocalSettings(threads=count))
        for rows, count in [(table, 1), (table, 2), (table[order], 1)]
    )
    assert widths(one) == widths(two) == widths(shuffled)
    assert_array_equal(one.t, two.t)
    assert_array_equal(one.local_r2, two.local_r2)
    assert_allclose(shuffled.t, one.t[order], rtol=1e-4)


@both
def test_a_result_at_a_bound_says_so(model):
    design = synthetic_design(100, 2, seed=7)
    narrow = model(design, LocalSettings(min_bandwidth=8, max_bandwidth=10))
    assert narrow.bandwidths[0].at_bound == "upper" and not narrow.bandwidths[0].is_global
    assert "upper bound, 10 neighbours" in narrow.notes[-1]
    wide = model(design, LocalSettings(min_bandwidth=100))
    assert wide.bandwidths[0].is_global and not wide.notes
    farthest = cdist(design.coordinates, design.coordinates).max(axis=1)
    assert wide.bandwidths[0].kilometres == pytest.approx(np.median(farthest) / 1000)


@pytest.mark.parametrize(
    ("options", "given_value", "message"),
    [
        ({}, 61, "from 2 to 60"),
        ({}, float("nan"), "impossible"),
        ({"adaptive": False}, 0, "above 0"),
        ({"adaptive": False}, 5, "cannot be estimated at row|effective parameters"),
        ({"global_terms": ("x9",)}, None, "“x9” cannot be held global"),
        ({"global_terms": ("Intercept", "x1")}, None, "use OLS"),
        ({"min_bandwidth": 50, "max_bandwidth": 40}, None, "above the largest"),
    ],
)
def test_bad_settings_are_named(options, given_value, message):
    design, several = synthetic_design(60, 1), None if given_value is None else [given_value] * 2
    with pytest.raises(InputError, match=message):
        fit_gwr(design, LocalSettings(**options), bandwidth=given_value)
    with pytest.raises(InputError, match=message):
        fit_mgwr(design, LocalSettings(**options), bandwidths=several)


def test_mgwr_needs_a_bandwidth_for_each_term():
    with pytest.raises(InputError, match="needs 2 bandwidths, for Intercept, x1"):
        fit_mgwr(synthetic_design(60, 1), bandwidths=[50])


@pytest.mark.parametrize(
    ("model", "n", "variables", "limit"),
    [
        (fit_gwr, 250_001, 1, "250,000 rows"),
        (fit_mgwr, 50_001, 1, "50,000"),
        (
            fit_models,
            50_001,
            1,
            "50,000 rows, and there are 50,001. Use a sample [^.]+. Other models",
        ),
        (fit_mgwr, 30_000, 11, "25,000 .* With fewer variables"),
        (fit_gwr, 99, 51, "50"),
    ],
)
def test_a_job_past_the_limit_is_refused(model, n, variables, limit):
    with pytest.raises(InputError, match=f"at most {limit}"):
        model(synthetic_design(n, variables))


@both
@pytest.mark.parametrize("n", [100, 2100])
def test_cancelling_stops_the_work_and_restores_the_library_threads(model, n):
    asked = []
    progress = Progress(is_cancelled=lambda: asked.append(1) or len(asked) > 20)
    with threadpool_limits(2, "blas"):
        with pytest.raises(Cancelled):
            model(synthetic_design(n, 2), LocalSettings(threads=2), progress=progress)
        assert {p["num_threads"] for p in threadpool_info() if p["user_api"] == "blas"} == {2}
    assert len(asked) < 30


@both
def test_runs_without_threadpoolctl_or_standard_streams(model, monkeypatch):
    design, shown = synthetic_design(60, 1), []
    expected = model(design).coefficients
    threads._controller.cache_clear()
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "threadpoolctl", None)
        patch.setattr(sys, "stdout", None)
        patch.setattr(sys, "stderr", None)
        fit = model(design, progress=Progress(show=shown.append))
    threads._controller.cache_clear()
    assert_allclose(fit.coefficients, expected)
    assert shown == sorted(shown) and shown[-1] == 1
