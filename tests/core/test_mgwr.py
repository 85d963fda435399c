"""MGWR against mgwr, the MGWR program and the defining equations."""

import re

import numpy as np
import pandas as pd
import pytest
from mgwr.gwr import MGWR
from mgwr.sel_bw import Sel_BW
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from stationlens.benchmarks.local_tables import design_of, synthetic_design, synthetic_table
from stationlens.core.errors import InputError
from stationlens.core.regression.design import prepare
from stationlens.core.regression.gwr import fit_gwr
from stationlens.core.regression.inference.smoothers import linear_maps
from stationlens.core.regression.mgwr import fit_mgwr
from stationlens.core.regression.settings import LocalSettings


def reference(design, settings, **search):
    data = design.coordinates, design.y[:, None], design.x[:, 1:]
    options = {"kernel": settings.kernel, "fixed": not settings.adaptive, "n_jobs": 1}
    selector = Sel_BW(*data, multi=True, **options)
    selector.search(**search)
    return MGWR(*data, selector, **options).fit()


def defining_maps(design, bandwidths):
    """Solve Cⱼ + Aⱼ Σₗ≠ⱼ diag(xₗ) Cₗ = Aⱼ as one system, for the adaptive bisquare."""
    (n, p), x = design.x.shape, design.x
    distances = cdist(design.coordinates, design.coordinates)
    alone = []
    for column, k in zip(x.T, bandwidths, strict=True):
        radii = np.inf if np.isinf(k) else np.sort(distances)[:, [int(k) - 1]] * 1.0000001
        weights = np.clip(1 - (distances / radii) ** 2, 0, None) ** 2
        alone.append(weights * column / (weights @ column**2)[:, None])
    blocks = [[np.eye(n) if j == k else alone[j] * x[:, k] for k in range(p)] for j in range(p)]
    return np.linalg.solve(np.block(blocks), np.vstack(alone)).reshape(p, n, n)


def assert_solves_the_equations(fit):
    maps = defining_maps(fit.design, [bandwidth.value for bandwidth in fit.bandwidths])
    assert fit.converged
    assert_allclose(fit.coefficients, (maps @ fit.design.y).T, atol=1e-7)
    assert_allclose(fit.standard_errors**2, fit.sigma2 * (maps**2).sum(axis=2).T, rtol=1e-6)
    assert_allclose(fit.term_enp, np.einsum("ij,jii->j", fit.design.x, maps), atol=1e-6)


@pytest.mark.parametrize(
    ("kernel", "adaptive", "bandwidths"),
    [
        ("bisquare", True, [30, 45, 70]),
        ("gaussian", False, [9000, 14_000, 60_000]),
        ("exponential", True, [12, 30, 70]),
    ],
)
def test_matches_mgwr_at_the_same_bandwidths(kernel, adaptive, bandwidths):
    design, settings = (
        synthetic_design(70, 2, seed=1),
        LocalSettings(kernel=kernel, adaptive=adaptive),
    )
    fit = fit_mgwr(design, settings, bandwidths=bandwidths)
    expected = reference(
        design, settings, multi_bw_min=bandwidths, multi_bw_max=bandwidths, tol_multi=1e-11
    )
    assert_allclose(fit.coefficients, expected.params, atol=1e-7)
    assert_allclose(fit.standard_errors, expected.bse, atol=1e-7)
    assert_allclose(fit.term_enp, expected.ENP_j, atol=1e-6)
    assert fit.aicc == pytest.approx(expected.aicc, abs=1e-6)


def test_search_ends_about_as_low_as_mgwr():
    design = synthetic_design(120, 2, seed=2)
    assert fit_mgwr(design).aicc <= reference(design, LocalSettings()).aicc + 1


@pytest.mark.parametrize("run", ["NWD_10min", "NWD_500", "WD_400_Thi", "WD_800"])
def test_matches_the_mgwr_program(data, run):
    folder = data / "mgwr_desktop" / run
    table, expected = pd.read_csv(folder / f"{run}.csv"), pd.read_csv(folder / f"{run}_results.csv")
    summary = (folder / f"{run}_summary.txt").read_text()
    terms = [column[5:] for column in expected if column.startswith("beta_")]
    rows = summary[summary.index("MGWR bandwidths") :]
    bandwidths = [float(re.search(rf"^{term} +(\S+)", rows, re.M)[1]) for term in terms]
    aicc = float(re.search(r"AICc: +(\S+)", rows)[1])
    table["y"] = expected["y"]
    scaled = bool(re.search(r"standardization: +On", summary))
    design = prepare(table, "y", terms[1:], expected[["x_coor", "y_coor"]], standardize=scaled)
    fit = fit_mgwr(design, bandwidths=bandwidths)
    # The program stops when RSS changes by less than 1e-5, short of the solution.
    assert_allclose(fit.coefficients, expected[[f"beta_{term}" for term in terms]], atol=0.03)
    assert_allclose(fit.standard_errors, expected[[f"se_{term}" for term in terms]], rtol=0.06)
    assert fit.aicc == pytest.approx(aicc, abs=0.1)
    assert fit_mgwr(design).aicc <= aicc + 1


def test_terms_can_be_held_global():
    design = synthetic_design(100, 3, seed=3)
    fit = fit_mgwr(design, LocalSettings(global_terms=("x2",)))
    assert_solves_the_equations(fit)
    assert np.ptp(fit.coefficients[:, 2]) < 1e-12
    again = fit_mgwr(design, bandwidths=[bandwidth.value for bandwidth in fit.bandwidths])
    assert_allclose(again.coefficients, fit.coefficients, atol=1e-9)


def test_a_variable_that_is_zero_at_some_rows_has_finite_standard_errors():
    table = synthetic_table(100, 2, seed=4)
    table[::3, 3] = 0
    assert_solves_the_equations(fit_mgwr(design_of(table, standardize=False)))


def test_two_distant_cities_whose_kernels_never_meet():
    table = synthetic_table(120, 2, seed=5)
    table[60:, 0] += 900_000
    assert_solves_the_equations(fit_mgwr(design_of(table), bandwidths=[30, 40, 100]))


def test_variables_far_from_zero_converge():
    table = synthetic_table(100, 2, seed=6)
    table[:, 3:] += [30, 8]
    design = design_of(table, standardize=False)
    fit = fit_mgwr(design, bandwidths=[45, 50, 90])
    assert_solves_the_equations(fit)
    bare = fit_mgwr(design, bandwidths=[45, 50, 90], inference=False)
    assert bare.converged
    assert_allclose(bare.coefficients, fit.coefficients, atol=1e-6)
    assert np.isnan(bare.standard_errors).all()


def test_a_variable_near_a_billion_is_refused_unless_standardised():
    table = synthetic_table(60, 2, seed=6)
    centred = fit_mgwr(design_of(table))
    table[:, 4] += 1e9
    assert_allclose(fit_mgwr(design_of(table)).coefficients, centred.coefficients, atol=1e-5)
    with pytest.raises(InputError, match=r"“x2”.*Standardise"):
        fit_mgwr(design_of(table, standardize=False))


def test_a_search_that_does_not_settle_says_so(monkeypatch):
    monkeypatch.setattr("stationlens.core.regression.engine.term_search.MOST_ROUNDS", 1)
    fit = fit_mgwr(synthetic_design(60, 2))
    assert not fit.converged
    assert "search for bandwidths did not converge" in fit.notes[0]


@pytest.mark.parametrize("n", [200, 520])
def test_comparing_whole_models_lowers_the_aicc_where_variables_are_alike(monkeypatch, n):
    table = synthetic_table(n, 4, seed=12)
    table[:, 3:] += 0.8 * table[:, 4:5]
    compared = fit_mgwr(design_of(table))
    monkeypatch.setattr("stationlens.core.regression.engine.term_search.MOST_ROWS_COMPARED", 0)
    assert compared.aicc < fit_mgwr(design_of(table)).aicc - 0.1


def test_backfitting_that_does_not_converge_says_so():
    design, settings = synthetic_design(1510, 1, seed=7), LocalSettings(max_sweeps=2)
    fit = fit_mgwr(design, settings, bandwidths=[50, 60])
    assert not fit.converged
    assert "did not converge in 2 sweeps" in fit.notes[0]


def test_starting_from_a_fitted_gwr_changes_nothing():
    design = synthetic_design(150, 3, seed=8)
    alone, started = fit_mgwr(design), fit_mgwr(design, start=fit_gwr(design))
    assert alone.bandwidths == started.bandwidths
    assert_allclose(alone.local_r2, started.local_r2)


def test_linear_maps_refit_other_outcomes():
    design, bandwidths = synthetic_design(80, 2, seed=9), [30, 50, 80]
    maps = linear_maps(fit_mgwr(design, bandwidths=bandwidths))
    expected = defining_maps(design, bandwidths)
    outcomes = np.random.default_rng(0).normal(size=(80, 3)) * [1, 1e-6, 0]
    assert_allclose(maps.coefficients(outcomes), expected @ outcomes, rtol=1e-6, atol=1e-15)
    assert_allclose(maps.dense(), expected, atol=1e-10)


def test_large_tables_estimate_inference_as_closely_as_they_say(monkeypatch):
    design, bandwidths = synthetic_design(1600, 2, seed=10), [70, 400, 1600]
    fit = fit_mgwr(design, bandwidths=bandwidths)
    for module in ("mgwr", "engine.smoother", "engine.mgwr_smoother"):
        monkeypatch.setattr(f"stationlens.core.regression.{module}.STATION_SCALE", 1600)
    exact = fit_mgwr(design, bandwidths=bandwidths)
    share, noise = map(float, re.search(r"about (\S+)%.*±([\d.]+)", fit.notes[-1]).groups())
    assert not exact.notes
    assert_allclose(fit.coefficients, exact.coefficients, atol=1e-8)
    errors = np.sqrt(np.mean((fit.standard_errors / exact.standard_errors - 1) ** 2, axis=0))
    assert errors.max() < 2 * share / 100 < 0.08
    assert abs(fit.hat_trace - exact.hat_trace) < 3 * noise < 1.5


def test_exact_inference_can_be_asked_for_on_large_tables(monkeypatch):
    for module in ("mgwr", "engine.smoother", "engine.mgwr_smoother"):
        monkeypatch.setattr(f"stationlens.core.regression.{module}.STATION_SCALE", 50)
    settings = LocalSettings(exact_inference=True)
    fit = fit_mgwr(synthetic_design(150, 2, seed=11), settings, bandwidths=[40, 60, np.inf])
    assert_solves_the_equations(fit)
    assert not fit.notes
