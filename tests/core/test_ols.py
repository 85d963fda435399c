import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.outliers_influence import variance_inflation_factor
from statsmodels.tools import eval_measures

from stationlens.core.errors import InputError
from stationlens.core.regression.design import prepare
from stationlens.core.regression.ols import fit_ols


def fit_table(table, **options):
    places = np.zeros((len(table["y"]), 2))
    return fit_ols(prepare(table, "y", [v for v in table if v != "y"], places, **options))


def random_table(seed, n=60, count=3):
    random = np.random.default_rng(seed)
    x = random.normal(5, 2, (n, count)) + random.normal(size=(n, 1))
    return {"y": x.sum(axis=1) + random.normal(size=n)} | {f"x{j}": x[:, j] for j in range(count)}


@given(st.integers(0, 999), st.integers(12, 200), st.integers(1, 6), st.booleans())
def test_matches_statsmodels(seed, n, count, standardize):
    fit = fit_table(random_table(seed, n, count), standardize=standardize)
    theirs = sm.OLS(fit.design.y, fit.design.x).fit()
    influence = theirs.get_influence()
    for ours, expected in [
        (fit.coefficients, theirs.params),
        (fit.standard_errors, theirs.bse),
        (fit.p, theirs.pvalues),
        (fit.citywide.interval(), theirs.conf_int()),
        ([fit.r2, fit.adj_r2], [theirs.rsquared, theirs.rsquared_adj]),
        ([fit.f, fit.f_p], [theirs.fvalue, theirs.f_pvalue]),
        (fit.aicc, eval_measures.aicc(theirs.llf, n, count + 2)),
        (fit.std_residuals, influence.resid_studentized_internal),
        (fit.cooks_distance, influence.cooks_distance[0]),
        (fit.vif[1:], [variance_inflation_factor(fit.design.x, j + 1) for j in range(count)]),
    ]:
        np.testing.assert_allclose(ours, expected, rtol=1e-7, atol=1e-10)


@pytest.mark.parametrize("standardize", [True, False])
def test_a_variable_near_a_billion_gives_the_slopes_of_the_centred_one(standardize):
    table = random_table(1)
    far = table["x0"] + 1e9
    near = fit_table(table | {"x0": far - 1e9}, standardize=standardize)
    fit = fit_table(table | {"x0": far}, standardize=standardize)
    np.testing.assert_allclose(fit.coefficients[1:], near.coefficients[1:], rtol=1e-9)
    np.testing.assert_allclose(fit.standard_errors[1:], near.standard_errors[1:], rtol=1e-9)


def test_a_model_with_no_variables_is_the_mean():
    y = random_table(2)["y"]
    fit = fit_table({"y": y}, standardize=False)
    assert fit.coefficients == pytest.approx([y.mean()])
    assert fit.standard_errors == pytest.approx([y.std(ddof=1) / len(y) ** 0.5])
    assert np.isnan(fit.f_p)


def test_a_column_twice_another_is_refused_by_name():
    table = random_table(3)
    with pytest.raises(InputError, match=r"“double” can be worked out from “x1”"):
        fit_table(table | {"double": 2 * table["x1"]})
