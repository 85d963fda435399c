from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from libpysal.weights import KNN
from scipy import stats
from spreg.ml_error import BaseML_Error
from spreg.ml_lag import BaseML_Lag

from stationlens.core.autocorrelation.weights import nearest_neighbours
from stationlens.core.errors import InputError
from stationlens.core.regression.design import prepare
from stationlens.core.regression.ols import fit_ols
from stationlens.core.regression.spatial_baselines import fit_spatial


def lagged_city(n=150, shift=0.0):
    random = np.random.default_rng(1)
    places, x = random.uniform(0, 1e4, (n, 2)), random.normal(3, 2, n)
    weights = nearest_neighbours(places)
    y = np.linalg.solve(np.eye(n) - 0.6 * weights.matrix.toarray(), 5 + x + random.normal(size=n))
    return prepare({"y": y, "x": x + shift}, "y", ["x"], places, standardize=False), weights


def row_standardised(places):
    weights = KNN(places, 8)
    weights.transform = "r"
    return weights


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("model", "peer"), [("lag", BaseML_Lag), ("error", BaseML_Error)])
def test_matches_spreg_on_the_raw_values_and_prints_nothing(model, peer, capfd):
    design, weights = lagged_city()
    fit = fit_spatial(design, weights, model)
    assert capfd.readouterr() == ("", "")
    theirs = peer(design.y[:, None], design.x, row_standardised(design.coordinates))
    errors = np.sqrt(np.diag(theirs.vm))
    r2 = np.corrcoef(design.y, theirs.predy.ravel())[0, 1] ** 2
    np.testing.assert_allclose(fit.coefficients, theirs.betas.ravel(), rtol=1e-5)
    np.testing.assert_allclose(fit.standard_errors, errors, rtol=1e-4)
    np.testing.assert_allclose(
        fit.citywide.p, 2 * stats.norm.sf(abs(theirs.betas.ravel()) / errors), atol=1e-6
    )
    assert (fit.log_likelihood, fit.pseudo_r2) == pytest.approx(
        (float(np.squeeze(theirs.logll)), r2)
    )
    assert fit.residuals.var() == pytest.approx(float(np.squeeze(theirs.sig2)), rel=1e-5)
    far = fit_spatial(*lagged_city(shift=1e9), model)
    np.testing.assert_allclose(far.coefficients[1:], fit.coefficients[1:], rtol=1e-5)


def test_aicc_is_on_the_footing_of_ols():
    design, weights = lagged_city()
    fit = fit_spatial(design, weights, "lag")
    plain = sm.OLS(design.y, design.x).fit()
    as_ols = replace(fit, coefficients=plain.params, log_likelihood=plain.llf)
    assert as_ols.aicc == pytest.approx(fit_ols(design).aicc)
    assert fit.aicc < fit_spatial(design, weights, "error").aicc < as_ols.aicc


def test_too_many_stations_are_refused():
    values = np.random.default_rng(2).normal(size=(2001, 2))
    design = prepare({"y": values[:, 0], "x": values[:, 1]}, "y", ["x"], values)
    with pytest.raises(InputError, match="at most 2,000"):
        fit_spatial(design, nearest_neighbours(values), "lag")
