"""SVC against dense Gaussian algebra, planted truths, and tables that broke earlier versions."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize
from scipy.spatial.distance import cdist

from stationlens.benchmarks.simulated_cities import Scenario, simulate
from stationlens.core.errors import Cancelled, InputError
from stationlens.core.prediction.predictor import Predictor
from stationlens.core.progress import SILENT, Progress
from stationlens.core.regression.design import prepare
from stationlens.core.regression.svc import model, surface, variances
from stationlens.core.regression.svc.model import fit_svc
from stationlens.core.study.findings.evidence import findings

SCENARIO = Scenario(
    variables=(("clustered", "constant"), ("white", "flip"), ("white", "none"), ("flag", "none")),
    stations=150,
    effect=0.8,
)


@pytest.fixture(scope="module")
def city():
    return simulate(SCENARIO, 1)


@pytest.fixture(scope="module")
def fit(city):
    return fit_svc(city.design)


def kernel(distances, reach):
    u = np.sqrt(3) * distances / reach
    return (1 + u) * np.exp(-u)


def surface_covariance(posterior, these, sizes=None):
    layout, gaps = posterior.basis.layout, cdist(these, posterior.places)
    near, district = posterior.surface.variances if sizes is None else sizes
    return near * kernel(gaps, layout.near) + district * kernel(gaps, layout.district)


def dense(posterior, prior):
    columns = posterior.table[:, :-1]
    signal = surface_covariance(posterior, posterior.places) + columns * prior @ columns.T
    return columns, signal, signal + np.diag(posterior.surface.noise)


def test_fitted_values_and_left_out_errors_are_those_of_kriging(fit):
    posterior, order = fit.posterior, fit.scores.order
    _, signal, total = dense(posterior, posterior.prior)
    smoother = signal @ np.linalg.inv(total)
    np.testing.assert_allclose(fit.fitted[order], smoother @ posterior.y, atol=1e-7)
    np.testing.assert_allclose(fit.leverage[order], smoother.diagonal(), atol=1e-7)
    for row in (0, 77):
        rest = np.arange(len(order)) != row
        alone = total[row, rest] @ np.linalg.solve(total[np.ix_(rest, rest)], posterior.y[rest])
        assert fit.left_out().centre[order[row]] == pytest.approx(alone, abs=1e-7)


def test_predictions_and_their_variances_are_those_of_kriging(fit):
    posterior, places = fit.posterior, fit.posterior.places[:9] + 700
    columns, _, total = dense(posterior, posterior.prior)
    new = posterior.basis.at(posterior.z[9:18], places)
    cross = surface_covariance(posterior, places) + new * posterior.prior @ columns.T
    own = posterior.surface.variances.sum() + new**2 @ posterior.prior
    shares = np.linalg.solve(total, cross.T).T
    mean, variance = posterior.krige(posterior.forecast, posterior.z[9:18], places, SILENT, None)
    np.testing.assert_allclose(mean, shares @ posterior.y, atol=1e-7)
    np.testing.assert_allclose(variance, own - (shares * cross).sum(axis=1), atol=1e-7)


def test_effects_and_leaving_a_station_out_are_those_of_the_dense_posterior(fit):
    evidence, posterior = fit.evidence, fit.posterior
    prior = evidence.solution.prior
    columns, _, total = dense(posterior, prior)
    gain = np.linalg.solve(total, columns * prior).T
    np.testing.assert_allclose(fit.citywide.estimates, (gain @ posterior.y)[:5], atol=1e-7)
    plain = np.sqrt(np.diag(np.diag(prior) - gain @ columns * prior))[:5]
    assert (fit.citywide.standard_errors >= plain - 1e-7).all()
    np.testing.assert_allclose(fit.citywide.standard_errors, plain, rtol=0.25)
    np.testing.assert_allclose(fit.coefficients[:, 1:].mean(axis=0), fit.citywide.estimates[1:])
    np.testing.assert_allclose(
        fit.coefficients_at(fit.design.coordinates), fit.coefficients, atol=1e-7
    )


def test_the_search_ends_where_a_general_optimiser_does(city, monkeypatch):
    monkeypatch.setattr(variances, "GAIN", 1e-4)
    posterior = fit_svc(city.design.on_rows(np.arange(60)).with_variables(["x1", "x2"])).posterior
    basis, columns, y = posterior.basis, posterior.table[:, :-1], posterior.y
    tilts = posterior._tilts(posterior._seen)
    found = variances.fit_variances(
        y, columns, posterior.places, tilts, posterior.odd, basis, SILENT
    )
    typical = np.r_[[variances.SURFACE * basis.spread] * 2, basis.typical]

    def objective(logs):
        theta, slopes = np.exp(logs[:-3]), logs[-3:]
        total = surface_covariance(posterior, posterior.places, theta[:2])
        total += columns * basis.prior(theta[2:]) @ columns.T
        total += np.diag(found.odd * np.exp(tilts @ slopes))
        penalty = (np.sqrt(theta) / typical - logs[:-3] / 2).sum() - slopes[0]
        misfit = np.linalg.slogdet(total)[1] + y @ np.linalg.solve(total, y)
        return misfit / 2 + penalty + 2 * (slopes[1:] ** 2).sum()

    ours = np.r_[np.log(found.surface), np.log(found.components), found.noise]
    assert objective(ours) < optimize.minimize(objective, ours - 0.5).fun + 0.01


def test_it_recovers_planted_effects_and_says_which_vary(city, fit):
    misses = np.abs(fit.coefficients[:, 1:] - city.effects / city.design.y_scale)
    assert np.mean(misses < 2 * fit.standard_errors[:, 1:]) > 0.9
    assert np.corrcoef(fit.coefficients[:, 2], city.effects[:, 1])[0, 1] > 0.9
    assert fit.p_varies[2] < 1e-4 < 0.01 < fit.p_varies[1]
    shown = fit.tests().p < 0.05
    assert shown[:, 1].all()
    assert np.mean(fit.coefficients[shown[:, 2], 2] * city.effects[shown[:, 2], 1] > 0) > 0.95
    assert not shown[:, 3:].any()


def test_a_fold_and_the_contributions_give_the_prediction(city, fit):
    x, places = city.design.x[:20], city.design.coordinates[20:40] + 300
    centre, parts = fit.predict(x, places).centre, fit.contributions(x, places)
    np.testing.assert_allclose(fit.predict_fold(city.design, x, places, SILENT), centre, atol=1e-7)
    richer = x + 0.5 * np.eye(5)[2]
    change = fit.contributions(richer, places) - parts
    np.testing.assert_allclose(change[:, 2], fit.predict(richer, places).centre - centre, atol=1e-9)
    np.testing.assert_allclose(change[:, [0, 1, 3, 4]], 0, atol=1e-9)


@pytest.mark.parametrize("stations", [150, 700])
def test_the_order_of_rows_and_standardising_change_nothing(stations):
    design = simulate(replace(SCENARIO, stations=stations), 2).design
    rows = np.random.default_rng(0).permutation(stations)
    table = {name: 50 + 7 * column[rows] for name, column in design.values.items()}
    raw = prepare(table, "y", design.variables, design.coordinates[rows], standardize=False)
    one, other = fit_svc(design), fit_svc(raw)
    np.testing.assert_allclose(other.fitted, 50 + 7 * design.in_outcome_units(one.fitted)[rows])
    np.testing.assert_allclose(other.t[:, 1:], one.t[rows, 1:], atol=1e-6)


def test_the_approximation_stays_close_to_the_exact_fit(monkeypatch):
    design = simulate(replace(SCENARIO, stations=700, noise="correlated"), 3).design
    quick = fit_svc(design)
    monkeypatch.setattr(surface, "MOST_EXACT_ROWS", 700)
    exact = fit_svc(design)
    gaps = (quick.coefficients - exact.coefficients) / exact.standard_errors
    assert 0 < np.sqrt(np.mean(gaps**2)) < 0.3
    x, places = design.x[::9], design.coordinates[::9] + 200
    ours, theirs = quick.predict(x, places), exact.predict(x, places)
    assert np.abs((ours.centre - theirs.centre) / theirs.standard_error).max() < 0.5
    np.testing.assert_allclose(ours.standard_error, theirs.standard_error, rtol=0.25)


def awkward(kind, rng):
    n = {"20 stations": 20, "5 stations": 5, "more variables than stations": 25}.get(kind, 80)
    places, x = rng.uniform(0, 2e4, (n, 2)), rng.lognormal(size=(n, 40 if n == 25 else 3))
    y = x[:, 0] * rng.lognormal(6, 0.3, n)
    match kind:
        case "shared places":
            places = places[np.arange(n) // 4]
        case "one place":
            places = places[np.zeros(n, dtype=int)]
        case "two cities":
            places[::2] += 2e6
        case "one line":
            places[:, 1] = 0
        case "zeros":
            y = rng.poisson(y / 500).astype(float)
        case "rates":
            y = y / (y + 400)
        case "yes or no":
            y = 1.0 * (y > 400)
        case "no noise":
            y = 900 + 3 * x[:, 0]
        case "dependent":
            x[:, 2] = x[:, 1]
        case "constant":
            x[:, 1:] = 4
        case "one flagged":
            x[:, 1] = np.arange(n) == 3
    return {"y": y, **{f"x{j}": column for j, column in enumerate(x.T)}}, places


@pytest.mark.parametrize(
    "kind",
    [
        "20 stations", "5 stations", "more variables than stations", "shared places", "one place",
        "two cities", "one line", "zeros", "rates", "yes or no", "no noise", "dependent",
        "constant", "one flagged",
    ],
)  # fmt: skip
@pytest.mark.filterwarnings("error")
def test_awkward_tables_get_finite_answers_and_the_one_true_finding(kind):
    table, places = awkward(kind, np.random.default_rng(4))
    design = prepare(table, "y", list(table)[1:], places, transform=True, droppable=True)
    fit = fit_svc(design)
    new = Predictor(fit).at(table, places + 500)
    assert np.isfinite([fit.coefficients, fit.standard_errors, fit.tests().p]).all()
    assert np.isfinite([new.upper, fit.fitted, fit.std_residuals]).all()
    assert ((new.lower >= 0) & (new.lower <= new.predicted) & (new.predicted <= new.upper)).all()
    assert kind != "rates" or new.upper.max() <= 1
    found = {each.variable: each.direction for each in findings(design, [fit]) if each.is_clear}
    assert found == {"x0": "higher"} or (design.n < 30 and not found)


def test_a_model_of_location_alone_predicts(city):
    design = city.design.with_variables([])
    fit = fit_svc(design)
    assert np.std(fit.left_out_errors) < design.y.std()
    assert len(fit.predict(design.x[:0], design.coordinates[:0]).centre) == 0


def test_a_flag_on_one_line_carries_over_to_another():
    ratios = []
    for seed in range(6):
        rng, along = np.random.default_rng(seed), np.linspace(-1e4, 1e4, 15)
        light = [np.column_stack([along, np.full(15, north)]) for north in (9e3, -14e3)]
        places = np.vstack([rng.uniform(-1e4, 8e3, (100, 2)), *light])
        flag, jobs = 1.0 * (np.arange(130) >= 100), rng.lognormal(8, 1, 130)
        table = {"y": jobs**0.5 * rng.lognormal(4 - flag, 0.3), "jobs": jobs, "light": flag}
        design = prepare(table, "y", ["jobs", "light"], places, transform=True)
        new = Predictor(fit_svc(design.on_rows(np.arange(115)))).at(table, places)
        ratios.append(np.median(new.predicted[115:] / table["y"][115:]))
    assert 1 / 1.5 < min(ratios) < max(ratios) < 1.5


def test_a_variable_that_was_nearly_constant_does_not_run_away():
    rng = np.random.default_rng(5)
    places, students = rng.uniform(0, 2e4, (60, 2)), np.r_[3.0, 5.0, np.zeros(58)]
    table = {"y": rng.lognormal(8, 0.8, 60), "students": students}
    fit = fit_svc(prepare(table, "y", ["students"], places, log_outcome=True))
    new = Predictor(fit).at({"students": [30_000.0]}, places[:1] + 900)
    assert 10 < new.lower[0] < np.exp(8) < new.upper[0] < 1e6


def test_it_can_be_cancelled_and_refuses_too_many_rows(city, monkeypatch):
    with pytest.raises(Cancelled):
        fit_svc(city.design, progress=Progress(is_cancelled=lambda: True))
    monkeypatch.setattr(model, "MOST_ROWS", 100)
    with pytest.raises(InputError, match="at most 100 rows"):
        fit_svc(city.design)


def test_neighbours_are_still_neighbours_with_several_cities_in_a_layer():
    """x has no effect, and only goes with the district. It once held between neighbours always."""
    found = []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        places = rng.normal(0, 5000, (180, 2)) + np.repeat([0, 8e5, 2e6], 60)[:, None]
        alike = np.exp(-((cdist(places, places) / 4000) ** 2)) + 1e-6 * np.eye(180)
        district = np.linalg.cholesky(alike) @ rng.normal(size=180)
        x, w = district + rng.normal(0, 0.6, 180), rng.normal(size=180)
        y = 0.5 * district + 0.3 * w + rng.normal(0, 0.3, 180) + np.repeat([0, 1, -1], 60)
        each = findings(prepare({"y": y, "x": x, "w": w}, "y", ["x", "w"], places))
        found += [f.variable for f in each if f.strength == "between neighbours"]
    assert found.count("w") == 8 and found.count("x") <= 2


def test_too_many_variables_are_refused():
    rng = np.random.default_rng(0)
    table = {f"x{j}": rng.normal(size=20) for j in range(302)}
    with pytest.raises(InputError, match="at most 300 variables"):
        fit_svc(prepare(table, "x0", [*table][1:], rng.uniform(0, 9000, (20, 2))))
