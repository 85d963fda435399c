import re
import sys
from itertools import product

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from mgwr.sel_bw import Sel_BW
from spglm.family import Poisson

from stationlens.core.autocorrelation.weights import nearest_neighbours
from stationlens.core.errors import Cancelled, InputError
from stationlens.core.progress import Progress
from stationlens.core.regression.design import prepare
from stationlens.core.regression.glm.model import fit_glm
from stationlens.core.regression.inference.crosscheck import cross_check
from stationlens.core.regression.settings import LocalSettings

TOKYO = ("Tokyomortality.csv", "db2564", ["X_CENTROID", "Y_CENTROID"], "poisson")
CLEARWATER = ("landslides.csv", "Landslid", ["X", "Y"], "binomial")


RUNS = list(map("_".join, product(["tokyo", "clearwater"], ["BS", "GS"], ["F", "NN"])))


@pytest.mark.parametrize("run", [*RUNS, "tokyo_BS_NN_OFF"])
def test_matches_gwr4(data, run):
    folder = data / "gwr4" / run.partition("_")[0]
    file, outcome, place, family = TOKYO if "tokyo" in run else CLEARWATER
    table = pd.read_csv(folder / file)
    theirs = pd.read_csv(folder / f"{run}_listwise.csv", skipinitialspace=True)
    summary = (folder / f"{run}_summary.txt").read_text()

    def reported(label):
        return float(re.findall(rf"{label}:? +([\d.]+)", summary)[-1])

    variables = [name[4:] for name in theirs if name.startswith("est_")][1:]
    fit = fit_glm(
        prepare(table, outcome, variables, table[place], standardize=False),
        LocalSettings(kernel="bisquare" if "BS" in run else "gaussian", adaptive="NN" in run),
        family=family,
        offset=table["eb2564"].to_numpy() if "OFF" in run else None,
        bandwidth=reported("Bandwidth size"),
        overdispersion=False,
    )
    for ours, fields in [
        (fit.coefficients, "^est_"),
        (fit.standard_errors, "^se_"),
        (fit.fitted, "^yhat"),
        (fit.leverage, "^Ginfluence"),
        (fit.local_r2, "^localpdev"),
    ]:
        expected = theirs.filter(regex=fields).to_numpy().squeeze()
        np.testing.assert_allclose(ours, expected, 1e-4, 1e-4, err_msg=fields)
    assert fit.aicc == pytest.approx(reported("AICc"), rel=1e-4)
    assert fit.r2 == pytest.approx(reported("deviance explained"), rel=1e-4)


def city(seed=1, n=120, **changes):
    random = np.random.default_rng(seed)
    places, x = random.uniform(0, 1e4, (n, 2)), random.normal(size=n)
    mean = np.exp(3 + x * places[:, 0] / 2e4)
    table = {"y": random.poisson(mean), "x": x}
    table |= {name: make(table, places, random) for name, make in changes.items()}
    return prepare(table, "y", [v for v in table if v != "y"], places, scale_outcome=False)


def test_the_search_does_as_well_as_mgwrs_with_no_stdout_or_stderr(monkeypatch):
    design = city()
    peer = Sel_BW(
        design.coordinates, design.y[:, None], design.x[:, 1:], family=Poisson(), n_jobs=1
    )
    peer.search()
    monkeypatch.setattr(sys, "stdout", None)
    monkeypatch.setattr(sys, "stderr", None)
    assert fit_glm(design, family="poisson").aicc <= float(np.squeeze(peer.bw[1])) + 0.01


def test_errors_for_overdispersed_counts_match_the_spread_of_the_estimates():
    def counts(table, _, random):
        return random.poisson(np.exp(5 + table["x"]) * random.gamma(4, 1 / 4, len(table["x"])))

    everywhere = LocalSettings(adaptive=False)
    fits = [
        fit_glm(city(seed, 60, y=counts), everywhere, family="poisson", bandwidth=1e8)
        for seed in range(25)
    ]
    misses = np.array([fit.coefficients[0, 1] - fit.design.x_scale[1] for fit in fits])
    assert 0.7 < np.std(misses / [fit.standard_errors[0, 1] for fit in fits]) < 1.6
    plain = sm.GLM(fits[0].design.y, fits[0].design.x, sm.families.Poisson()).fit()
    assert fits[0].standard_errors[0, 1] > 5 * plain.bse[1]
    assert fits[0].dispersion == pytest.approx(plain.pearson_chi2 / plain.df_resid, rel=1e-5)
    assert fits[0].deviance_residuals == pytest.approx(plain.resid_deviance, abs=1e-4)


def test_overdispersion_is_not_taken_for_local_detail():
    design = city(y=lambda table, _, random: random.poisson(random.gamma(4, 100, 120)))
    plain = fit_glm(design, family="poisson", overdispersion=False)
    allowed = fit_glm(design, family="poisson")
    assert plain.bandwidths[0].at_bound == "lower"
    assert allowed.bandwidths[0].value > 100
    assert any("quasi-likelihood" in note for note in allowed.notes)


def east(_, places, random):
    return (places[:, 0] > 8000) * random.integers(0, 2, len(places))


@pytest.mark.parametrize(
    ("family", "changes", "cause"),
    [
        ("poisson", {"terminal": east}, "“terminal” cannot be estimated"),
        ("binomial", {"y": east}, "no finite estimate at row"),
        ("poisson", {"y": east}, "no finite estimate at row"),
    ],
)
def test_bandwidths_with_no_estimate_are_skipped_or_refused(family, changes, cause):
    fit = fit_glm(city(**changes), family=family)
    assert np.isfinite(fit.t).all()
    assert any("skipped" in note for note in fit.notes)
    with pytest.raises(InputError, match=cause):
        fit_glm(city(**changes), family=family, bandwidth=45)


@pytest.mark.parametrize(
    ("family", "outcome", "options", "message"),
    [
        (
            "poisson",
            lambda t, *_: t["y"] + 0.5,
            {},
            "“y” is negative or not a whole number at row 1",
        ),
        ("poisson", lambda t, *_: -t["y"], {}, "“y” is negative"),
        ("binomial", lambda t, *_: t["y"], {}, "outcome of 0 or 1"),
        ("binomial", lambda t, *_: t["x"] > 0, {}, "predict it perfectly"),
        ("binomial", lambda t, *_: t["y"] % 2, {"offset": np.ones(120)}, "Only the Poisson"),
        ("poisson", lambda t, *_: t["y"], {"offset": np.arange(120.0)}, "not above 0 at row 1\\."),
    ],
)
def test_bad_outcomes_are_refused_by_name(family, outcome, options, message):
    with pytest.raises(InputError, match=message):
        fit_glm(city(y=outcome), family=family, **options)


def test_too_many_rows_are_refused_and_a_search_can_be_cancelled():
    with pytest.raises(InputError, match="at most 5,000"):
        fit_glm(city(n=5001), family="poisson")
    shown = [0.0]
    progress = Progress(show=shown.append, is_cancelled=lambda: shown[-1] > 0.2)
    with pytest.raises(Cancelled):
        fit_glm(city(), family="poisson", progress=progress)
    assert shown[-1] < 0.3


def test_residual_moran_is_standard_normal_for_independent_counts():
    rng, z = np.random.default_rng(0), []
    places, x = rng.uniform(0, 2e4, (100, 2)), rng.normal(size=100)
    for _ in range(100):
        table = {"y": rng.negative_binomial(4, 4 / (4 + np.exp(4 + x / 2))), "x": x}
        design = prepare(table, "y", ["x"], places, scale_outcome=False)
        fit = fit_glm(design, family="poisson", bandwidth=30)
        z.append(fit.residual_moran(nearest_neighbours(places)).z)
    assert (np.mean(z), np.std(z)) == pytest.approx((0, 1), abs=0.3)


@pytest.mark.parametrize("family", ["poisson", "binomial"])
def test_the_cross_check_refits_with_mgwr(family):
    rng = np.random.default_rng(0)
    places, x = rng.uniform(0, 2e4, (120, 2)), rng.normal(size=120)
    y = rng.negative_binomial(4, 4 / (4 + np.exp(1.5 + x / 2)))
    table = {"y": y if family == "poisson" else y > 4, "x": x}
    design = prepare(table, "y", ["x"], places, scale_outcome=False)
    check = cross_check(fit_glm(design, family=family, bandwidth=80))
    assert max(check.coefficients, check.standard_errors, check.aicc) < 1e-4
