from dataclasses import replace

import geopandas
import numpy as np
import pytest
import statsmodels.api as sm
from mgwr.gwr import GWR
from scipy import stats

from stationlens.benchmarks.local_tables import design_of, synthetic_design, synthetic_table
from stationlens.benchmarks.prediction import COMPARED, coverage
from stationlens.core.prediction.predictor import Predictor
from stationlens.core.progress import SILENT
from stationlens.core.regression import kernel_fit, models
from stationlens.core.regression.gwr import fit_gwr
from stationlens.core.regression.inference.noise import measured_noise
from stationlens.core.regression.mgwr import fit_mgwr
from stationlens.core.regression.settings import LocalSettings

TABLE = synthetic_table(160, 3, seed=8)
DESIGN, UNSEEN = design_of(TABLE[:120]), TABLE[120:]
VALUES = dict(zip(DESIGN.variables, UNSEEN[:, 3:].T, strict=True))


def fit_model(design, model, settings=None):
    return models.MODELS[model.lower()].fit(design, settings or LocalSettings(), SILENT)


def test_ols_intervals_are_statsmodels():
    theirs = sm.OLS(TABLE[:120, 2], sm.add_constant(TABLE[:120, 3:])).fit()
    frame = theirs.get_prediction(sm.add_constant(UNSEEN[:, 3:])).summary_frame()
    ours = Predictor(fit_model(DESIGN, "OLS")).at(VALUES, UNSEEN[:, :2])
    np.testing.assert_allclose(
        np.column_stack([ours.predicted, ours.lower, ours.upper]),
        frame[["mean", "obs_ci_lower", "obs_ci_upper"]],
    )


@pytest.mark.parametrize("kernel", ["bisquare", "gaussian"])
def test_gwr_predictions_are_mgwrs(kernel):
    x = (UNSEEN[:, 3:] - DESIGN.x_centre[1:]) / DESIGN.x_scale[1:]
    model = GWR(DESIGN.coordinates, DESIGN.y[:, None], DESIGN.x[:, 1:], 50, kernel=kernel, n_jobs=1)
    fit = fit_gwr(DESIGN, LocalSettings(kernel=kernel), bandwidth=50)
    ours = Predictor(fit).at(VALUES, UNSEEN[:, :2])
    np.testing.assert_allclose(
        ours.centre, model.predict(UNSEEN[:, :2], x).predictions[:, 0], atol=1e-7
    )


@pytest.mark.parametrize("model", COMPARED[1:])
@pytest.mark.parametrize("held", [(), ("x2",), ("Intercept",)])
def test_at_a_station_the_coefficients_are_that_stations(model, held):
    fit = fit_model(DESIGN, model, LocalSettings(global_terms=held))
    np.testing.assert_allclose(fit.coefficients_at(DESIGN.coordinates), fit.coefficients, atol=1e-6)


@pytest.mark.parametrize("model", COMPARED)
def test_intervals_cover_about_95_percent_of_unseen_stations(model):
    assert 0.93 <= np.mean([coverage(model, 200, seed) for seed in range(50, 60)]) <= 0.97


def test_measured_noise_misses_evenly_when_it_is_skewed_and_grows_with_the_prediction():
    random, misses = np.random.default_rng(1), []
    for _ in range(60):
        seen, unseen = np.sort(random.uniform(1, 10, (2, 300)))
        errors = np.array([seen, unseen]) * (random.gamma(4, 1 / 4, (2, 300)) - 1)
        noise = measured_noise(seen, errors[0], 290)
        scaled = errors[1] / noise.spread(unseen)
        misses.append([scaled < noise.limits[0], scaled > noise.limits[1]])
    by_side_and_third = np.reshape(misses, (60, 2, 3, 100)).mean(axis=(0, 3))
    np.testing.assert_allclose(by_side_and_third, 0.025, atol=0.012)


def test_even_normal_noise_gets_the_textbook_interval():
    predictions, errors = np.random.default_rng(2).normal(size=(2, 300))
    noise = measured_noise(predictions, errors, 290)
    assert noise.limits == pytest.approx(stats.t.interval(0.95, 290))
    assert noise.spread(np.array([-9, 0, 9])) == pytest.approx(np.sqrt(np.mean(errors**2)))


def test_chicagos_busiest_stations_get_wider_intervals_that_hold(data):
    stations = geopandas.read_file(data / "chicago/chicago.gpkg", layer="stations").to_crs(32616)
    columns = [stations.get_coordinates(), stations.weekday_entries, stations.n_lines]
    fit = fit_gwr(design_of(np.column_stack(columns)))
    found = Predictor(fit).left_out()
    quiet, _, busy = np.array_split(found.predicted.argsort(), 3)
    width, riders = found.upper - found.lower, stations.weekday_entries.to_numpy()
    assert np.median(width[busy]) > 2 * np.median(width[quiet])
    assert ((found.lower <= riders) & (riders <= found.upper))[busy].mean() > 0.92


def test_a_left_out_prediction_ignores_the_stations_own_outcome():
    changed = replace(DESIGN, y=DESIGN.y + 50 * (np.arange(DESIGN.n) == 7))
    for fit in (
        lambda d: fit_gwr(d, bandwidth=60),
        lambda d: fit_mgwr(d, bandwidths=[50, 60, 120, 90]),
    ):
        before, after = (Predictor(fit(d)).left_out().centre for d in (DESIGN, changed))
        assert after[7] == pytest.approx(before[7], abs=1e-6)
        assert np.abs(after - before).max() > 0.5


def test_estimated_interval_widths_are_close_to_exact_ones(monkeypatch):
    fit = fit_model(DESIGN, "MGWR")
    exact = Predictor(fit).at(VALUES, UNSEEN[:, :2]).standard_error
    monkeypatch.setattr(kernel_fit, "MOST_EXACT_ROWS", 0)
    fit = fit_model(DESIGN, "MGWR")
    np.testing.assert_allclose(Predictor(fit).at(VALUES, UNSEEN[:, :2]).standard_error, exact, 0.06)


def test_more_places_than_were_fitted_give_the_same_answer_twice_and_in_parts():
    places = synthetic_table(900, 3, seed=9)
    predictor = Predictor(fit_model(synthetic_design(60, 3, seed=9), "MGWR"))

    def at(rows):
        return predictor.at(
            dict(zip(DESIGN.variables, rows[:, 3:].T, strict=True)), rows[:, :2]
        ).upper

    np.testing.assert_array_equal(at(places), at(places))
    np.testing.assert_allclose(at(places)[:5], at(places[:5]))


def test_far_places_and_unseen_values_are_flagged_and_gaps_are_skipped():
    fit = fit_gwr(DESIGN, LocalSettings(adaptive=False), bandwidth=40_000)
    places = DESIGN.coordinates[0] + np.array([[0, 0], [3e5, 0], [0, 0], [0, 0]])
    values = {"x1": [0, 0, 40, 0], "x2": [0, 0, 0, np.nan], "x3": [0, 0, 0, 0]}
    found = Predictor(fit).at(values, places)
    assert found.remote.tolist() == [False, True, False, False]
    assert np.argwhere(found.unseen).tolist() == [[2, 0]]
    assert np.isfinite(found.upper).tolist() == [True, True, True, False]
