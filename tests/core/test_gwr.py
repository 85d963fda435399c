"""GWR against mgwr, GWR4 and the textbook formulas."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from mgwr.gwr import GWR
from mgwr.sel_bw import Sel_BW, getDiag
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from stationlens.benchmarks.local_tables import synthetic_design
from stationlens.core.regression.design import prepare
from stationlens.core.regression.gwr import fit_gwr
from stationlens.core.regression.inference.smoothers import linear_maps
from stationlens.core.regression.settings import LocalSettings


def reference(design, bandwidth, settings):
    options = {"kernel": settings.kernel, "fixed": not settings.adaptive, "n_jobs": 1}
    return GWR(design.coordinates, design.y[:, None], design.x[:, 1:], bandwidth, **options).fit()


@pytest.mark.parametrize("kernel", ["bisquare", "gaussian", "exponential"])
@pytest.mark.parametrize(("adaptive", "bandwidth"), [(True, 45), (False, 42_000)])
def test_matches_mgwr_at_the_same_bandwidth(kernel, adaptive, bandwidth):
    design = synthetic_design(130, 3, seed=1)
    settings = LocalSettings(kernel=kernel, adaptive=adaptive)
    fit, expected = (
        fit_gwr(design, settings, bandwidth=bandwidth),
        reference(design, bandwidth, settings),
    )
    assert_allclose(fit.coefficients, expected.params, atol=1e-9)
    assert_allclose(fit.standard_errors, expected.bse, atol=1e-9)
    assert_allclose(fit.local_r2, expected.localR2[:, 0], atol=1e-9)
    assert_allclose(fit.leverage, expected.influ[:, 0], atol=1e-9)
    assert_allclose(fit.cooks_distance, expected.cooksD[:, 0], rtol=1e-6)
    assert_allclose([fit.aicc, fit.adj_r2], [expected.aicc, expected.adj_R2], atol=1e-8)


@pytest.mark.parametrize("bandwidth", [60, 1100])
def test_matches_mgwr_above_station_scale(bandwidth):
    design = synthetic_design(1600, 2, seed=2)
    fit, expected = (
        fit_gwr(design, bandwidth=bandwidth),
        reference(design, bandwidth, LocalSettings()),
    )
    assert_allclose(fit.coefficients, expected.params, atol=1e-9)
    assert_allclose(fit.standard_errors, expected.bse, atol=1e-9)


@pytest.mark.parametrize(
    ("run", "kernel", "adaptive", "bandwidth", "aicc"),
    [
        ("BS_NN", "bisquare", True, 90.398227, 896.462831),
        ("BS_F", "bisquare", False, 209267.688808, 894.982602),
        ("GS_NN", "gaussian", True, 49.460274, 896.184041),
        ("GS_F", "gaussian", False, 87308.298470, 895.290158),
    ],
)
def test_matches_gwr4_on_georgia(data, run, kernel, adaptive, bandwidth, aicc):
    table = pd.read_csv(data / "gwr4/georgia/GData_utm.csv")
    expected = pd.read_csv(data / f"gwr4/georgia/georgia_{run}_listwise.csv", skipinitialspace=True)
    variables = ["PctRural", "PctPov", "PctBlack"]
    design = prepare(table, "PctBach", variables, table[["X", "Y"]], standardize=False)
    settings = LocalSettings(kernel=kernel, adaptive=adaptive)
    fit = fit_gwr(design, settings, bandwidth=bandwidth)
    assert_allclose(fit.coefficients, expected[[f"est_{t}" for t in design.terms]], atol=1e-5)
    assert_allclose(fit.leverage, expected["influence"], atol=2e-6)
    assert_allclose(fit.local_r2, expected["localR2"], atol=2e-6)
    assert fit.aicc == pytest.approx(aicc, abs=1e-4)
    # GWR4 divides RSS by n − 2 tr S + tr SᵀS.
    hat = linear_maps(fit).fitted(np.eye(design.n))
    ratio = (design.n - fit.hat_trace) / (design.n - 2 * fit.hat_trace + np.sum(hat**2))
    errors = expected[[f"se_{term}" for term in design.terms]]
    assert_allclose(fit.standard_errors * np.sqrt(ratio), errors, atol=1e-5)
    assert fit_gwr(design, settings).aicc <= aicc + 0.01


@pytest.mark.parametrize(
    ("criterion", "name", "kernel", "adaptive"),
    [
        ("aicc", "AICc", "bisquare", True),
        ("aic", "AIC", "gaussian", True),
        ("bic", "BIC", "exponential", False),
        ("cv", "CV", "bisquare", False),
    ],
)
def test_search_ends_no_worse_than_mgwr(criterion, name, kernel, adaptive):
    design = synthetic_design(110, 2, seed=3)
    settings = LocalSettings(kernel=kernel, adaptive=adaptive, criterion=criterion)
    options = {"kernel": kernel, "fixed": not adaptive, "n_jobs": 1}
    theirs = Sel_BW(design.coordinates, design.y[:, None], design.x[:, 1:], **options)
    bandwidths = fit_gwr(design, settings).bandwidths[0].value, theirs.search(criterion=name)
    ours, best = (getDiag[name](reference(design, b, settings)) for b in bandwidths)
    assert ours <= best + (1e-4 if criterion == "cv" else 0.02)


@pytest.mark.parametrize("seed", range(3))
def test_search_finds_the_best_of_all_bandwidths(seed):
    design = synthetic_design(140, 3, seed=seed)
    every = [fit_gwr(design, bandwidth=k, inference=False).aicc for k in range(48, 141)]
    assert fit_gwr(design).aicc <= min(every) + 0.05


@pytest.mark.parametrize("n", [90, 1550])
@pytest.mark.parametrize("held", [("x2",), ("Intercept", "x3")])
def test_mixed_model_follows_the_textbook_formulas(n, held):
    design = synthetic_design(n, 3, seed=4)
    fit = fit_gwr(design, LocalSettings(global_terms=held), bandwidth=n // 2)
    is_held = np.isin(design.terms, held)
    local, fixed = design.x[:, ~is_held], design.x[:, is_held]
    distances = cdist(design.coordinates, design.coordinates)
    radii = np.sort(distances)[:, [n // 2 - 1]] * 1.0000001
    weighted = local.T * np.clip(1 - (distances / radii) ** 2, 0, None)[:, None] ** 2
    local_maps = np.linalg.inv(weighted @ local) @ weighted
    rest = np.eye(n) - np.einsum("ij,ijk->ik", local, local_maps)
    global_map = np.linalg.pinv(rest @ fixed) @ rest
    maps = np.empty((n, 4, n))
    maps[:, is_held], maps[:, ~is_held] = global_map, local_maps - local_maps @ fixed @ global_map
    assert_allclose(fit.coefficients, maps @ design.y, atol=1e-9)
    assert_allclose(fit.leverage, np.einsum("ij,iji->i", design.x, maps), atol=1e-9)
    assert_allclose(fit.standard_errors**2, fit.sigma2 * (maps**2).sum(axis=2), rtol=1e-7)
    assert [bandwidth.is_global for bandwidth in fit.bandwidths] == list(is_held)
    assert fit.term_enp.sum() == pytest.approx(fit.hat_trace)


def test_mixed_search_finds_the_best_of_all_bandwidths():
    design, settings = synthetic_design(120, 3, seed=5), LocalSettings(global_terms=("x2",))
    every = [fit_gwr(design, settings, bandwidth=k, inference=False).aicc for k in range(46, 121)]
    assert fit_gwr(design, settings).aicc <= min(every) + 0.05


def test_linear_maps_refit_other_outcomes():
    design = synthetic_design(80, 2, seed=6)
    fit = fit_gwr(design, bandwidth=40)
    outcomes = np.random.default_rng(0).normal(size=(80, 3))
    other = reference(replace(design, y=outcomes[:, 2]), 40, fit.settings)
    maps = linear_maps(fit)
    assert_allclose(maps.coefficients(outcomes)[:, :, 2].T, other.params, atol=1e-10)
    assert_allclose(maps.fitted(outcomes)[:, 2], other.predy[:, 0], atol=1e-10)
    assert_allclose((maps.dense() @ outcomes[:, 2]).T, other.params, atol=1e-10)
