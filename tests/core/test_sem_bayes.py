import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats

from stationlens.core.errors import Cancelled, InputError
from stationlens.core.progress import Progress
from stationlens.core.sem.chains import Sampling
from stationlens.core.sem.convergence import convergence
from stationlens.core.sem.gibbs import Pivots
from stationlens.core.sem.priors import PAPER, WEAK, Priors
from stationlens.core.sem.study import bayesian_sem, sem
from stationlens.core.sem.tables import score_columns

FIXTURES = Path(__file__).parent / "sem_fixtures"
TABLE = pd.read_csv(FIXTURES / "synthetic.csv")
TWO_FACTORS = "f =~ y1 + y2 + y3; h =~ y4 + y5 + y6; h ~ f"
SHORT = Sampling(chains=16, iterations=250)


def fitted(model, table=TABLE, sampling=SHORT, **options):
    return bayesian_sem(table, model, sampling=sampling, **options).groups[0].fit


def summaries(fit):
    return {
        q.name: (fit.mean[i], fit.sd[i], fit.lower[i], fit.upper[i])
        for i, q in enumerate(fit.quantities)
    }


def assert_same_posterior(ours, reference, name=""):
    mean, sd, lower, upper = reference
    assert ours[0] == pytest.approx(mean, abs=0.08 * sd), name
    assert ours[1] == pytest.approx(sd, rel=0.06), name
    assert ours[2:] == pytest.approx((lower, upper), abs=0.2 * sd), name


@pytest.mark.parametrize("name", ["a_n19", "a_n19_wishart_scale", "a_n200", "b_h12_n19"])
def test_the_papers_model_agrees_with_jags(data, name):
    folder = data / "sem" / f"bayes_{name}"
    expected = json.loads((folder / "expected.json").read_text())
    scale = tuple(map(tuple, expected["priors"]["wishart_R"]))
    priors = replace(PAPER, wishart_scale=scale) if "scale" in name else PAPER
    table = pd.read_csv(folder / "data.csv")
    fit = fitted((folder / "model.lav").read_text(), table, Sampling(), priors=priors)
    ours = {name.replace(" ", ""): values for name, values in summaries(fit).items()}
    for key, reference in (expected["parameters"] | expected["derived"]).items():
        kind, _, pair = key.rstrip(")").partition("(")
        if kind == "cor":
            row = list(ours).index(pair.replace(",", "~~"))
            assert fit.std[row] == pytest.approx(reference["mean"], abs=0.08 * reference["sd"])
        else:
            own = kind.join(reversed(pair.split("->"))) if pair else key
            assert_same_posterior(
                ours[own], [reference[k] for k in ("mean", "sd", "q025", "q975")], key
            )
    assert fit.converged


def test_every_other_feature_agrees_with_jags():
    model = """
        f =~ y1 + a*y2; h =~ y4 + a*y5; y4 ~~ 0.3*y4
        g =~ f + h; s =~ x2
        s ~ g + x1; y7 ~ s + g; y10 ~ s
    """
    priors = Priors(
        error_shape=2, error_rate=0.5, disturbance_shape=2, disturbance_rate=0.5, intercepts=False
    )
    study = bayesian_sem(TABLE[:30], model, priors=priors, sampling=Sampling(iterations=1200))
    expected = json.loads((FIXTURES / "jags.json").read_text())
    scores = {column.name: column.values for column in score_columns(study)}
    for name, row in (("g", 0), ("h", 1)):
        mean, sd, *_ = expected.pop(f"score of {name} in row {row + 1}")
        ours = scores[f"score_{name}"][row], scores[f"score_sd_{name}"][row]
        assert ours == pytest.approx((mean, sd), abs=0.06 * sd)
    ours = summaries(study.groups[0].fit)
    for name, reference in expected.items():
        assert_same_posterior(ours[name], reference, name)


def test_flat_priors_give_the_t_interval_of_least_squares():
    table = TABLE[:9]
    flat = Priors(path_variance=1e8, disturbance_shape=1e-8, disturbance_rate=1e-8)
    fit = fitted("y10 ~ x1", table, Sampling(iterations=600), priors=flat, standardize=False)
    line = stats.linregress(table.x1, table.y10)
    exact = stats.t(7, line.slope, line.stderr)
    assert_same_posterior(
        summaries(fit)["y10 ~ x1"], (exact.mean(), exact.std(), *exact.interval(0.95))
    )


def test_many_rows_give_the_maximum_likelihood_result():
    table = pd.concat([TABLE] * 300)
    model = "f =~ y1 + y2 + y3; h =~ y4 + y5 + y6; h ~ a*f + b*x1; a == 1 - 2*b; y7 ~ h"
    fit = fitted(model, table, Sampling(32, 500, 200), standardize=False)
    likelihood = sem(table, model).groups[0].fit
    assert (np.abs(fit.mean - likelihood.estimate) <= 0.15 * likelihood.se + 1e-9).all()
    # The posterior follows the observed information, and the standard errors the expected.
    assert fit.sd == pytest.approx(likelihood.se, rel=0.12, abs=1e-9)


def test_fewer_rows_than_variables_can_be_fitted():
    fit = fitted(TWO_FACTORS, TABLE[:5])
    assert np.isfinite(fit.upper).all()
    assert 0 < fit.predictive_p < 1


def test_an_indicator_that_runs_backwards_sticks_no_chain():
    plain, turned = (fitted(TWO_FACTORS, TABLE.assign(y1=sign * TABLE.y1)) for sign in (1, -1))
    assert turned.converged
    assert turned.mean[1:3] == pytest.approx(-plain.mean[1:3], abs=0.03)


def test_default_priors_do_not_drown_very_small_errors():
    random = np.random.default_rng(0)
    values = random.normal(size=20) + 0.03 * random.normal(size=(3, 20))
    fit = fitted("f =~ a + b + c", dict(zip("abc", values, strict=True)), standardize=False)
    for name in "abc":
        *_, lower, upper = summaries(fit)[f"{name} ~~ {name}"]
        assert lower < 0.03**2 < upper


def test_a_sign_that_the_prior_decides_is_flagged():
    noise = np.random.default_rng(3).normal(size=12)
    table = TABLE[:12].assign(near=TABLE.y1[:12] + 0.1 * noise)
    fit = fitted("y1 ~ near; y10 ~ prior('normal(3, 0.1)')*x3", table)
    assert list(fit.flips[:2]) == [False, True]
    assert fit.mean[1] == pytest.approx(3, abs=0.2)


def test_an_own_prior_is_in_the_units_of_the_results():
    model = "y3 ~ prior('normal(40, 0.001)')*x1; y3 ~~ prior('gamma(1e6, 7e6)')*y3"
    assert fitted(model, standardize=False).mean[:2] == pytest.approx([40, 7], rel=0.02)


def test_prior_draws_follow_the_stated_priors():
    fit = fitted("f =~ y1 + y2 + y3; h =~ y4 + y5 + y6; y7 ~ f", priors=PAPER)
    theta = fit.equations.prior_draws(4000, np.random.default_rng(0))
    draws = dict(
        zip((fit.quantities[row].name for row in fit.structure.free), theta.T, strict=True)
    )
    wishart = stats.invwishart(10, [[2, -1], [-1, 2]]).rvs(4000, random_state=1)
    assert stats.ks_2samp(draws["f ~~ h"], wishart[:, 0, 1]).pvalue > 0.01
    assert stats.kstest(draws["y1 ~~ y1"], stats.invgamma(6, scale=10).cdf).pvalue > 0.01
    assert stats.kstest(draws["f =~ y2"], stats.t(12, 0.8, (4 * 10 / 6) ** 0.5).cdf).pvalue > 0.01


def test_the_predictive_check_tells_a_wrong_model_from_a_right_one():
    assert fitted("f =~ y1 + y2 + y3 + y4 + y5 + y6").predictive_p < 0.01
    assert fitted(TWO_FACTORS).predictive_p > 0.05
    assert fitted("y10 ~ x1 + x2 + x3").predictive_p == pytest.approx(0.5, abs=0.07)


def test_a_seed_repeats_and_chains_that_are_too_short_say_so():
    first, again, other = (fitted(TWO_FACTORS, sampling=Sampling(2, 25, 0, s)) for s in (1, 1, 2))
    assert np.array_equal(first.mean, again.mean)
    assert not np.array_equal(first.mean, other.mean)
    assert not first.converged


def test_by_default_chains_go_on_until_they_agree():
    chains = fitted("f =~ y1 + y2; y10 ~ f", sampling=Sampling(chains=8)).chains
    assert chains.iterations > 1000
    assert chains.convergence.rhat.max() <= 1.01
    assert chains.burn_in == chains.iterations // 5
    assert chains.theta.shape[2] == chains.iterations - chains.burn_in


def test_cancelling_stops_a_long_run():
    shown = []
    progress = Progress(show=shown.append, is_cancelled=lambda: len(shown) > 3)
    with pytest.raises(Cancelled):
        fitted(TWO_FACTORS, sampling=Sampling(iterations=1_000_000), progress=progress)


@pytest.mark.parametrize("df", [3.0, 40.0])
def test_over_relaxation_keeps_the_chi_distribution(df):
    pivots = Pivots(np.random.default_rng(0))
    values = pivots.chi(np.ones(20_000), df)
    pivots.relaxation = -0.7
    for _ in range(15):
        before, values = values, pivots.chi(values, df)
    assert stats.kstest(values, stats.chi(df).cdf).pvalue > 0.01
    assert np.corrcoef(before, values)[0, 1] < -0.2


def test_effective_size_and_rhat_match_theory():
    noise = np.random.default_rng(0).normal(size=(4, 50_000))
    correlated = signal.lfilter([1], [1, -0.8], noise)
    one = np.array([[1], [0], [0], [0]])
    checked = convergence(
        np.array([noise, correlated, noise + one, noise * (1 + 2 * one), 0 * noise])
    )
    assert checked.bulk[:2] == pytest.approx([200_000, 200_000 * 0.2 / 1.8], rel=0.1)
    assert checked.tail[0] == pytest.approx(200_000, rel=0.1)
    assert checked.rhat[:2] == pytest.approx(1, abs=0.003)
    assert checked.rhat[2] == pytest.approx((1 + 1.5 / 7) ** 0.5, abs=0.01)
    assert checked.rhat[3] > 1.1
    assert np.isnan(checked.rhat[4])


@pytest.mark.parametrize(
    ("model", "priors", "message"),
    [
        ("y7 ~ y10 + x1; y10 ~ y7 + x2", WEAK, "loop through y7, y10"),
        ("f =~ NA*y1 + y2 + y3; f ~~ 1*f", WEAK, "“f” needs one fixed loading"),
        (TWO_FACTORS + "; y1 ~~ y4; y4 ~~ y2", WEAK, "“y1 ~~ y2” is not"),
        (TWO_FACTORS + "; y1 ~~ 0.1*y4", WEAK, "“y1 ~~ y4” is not"),
        (TWO_FACTORS + "; y1 ~~ v*y1; y2 ~~ v*y2", WEAK, "“y1 ~~ y1” is a variance"),
        (TWO_FACTORS + "; y2 ~~ 0*y2", WEAK, "“y2” is fixed at 0"),
        ("f =~ prior('normal(1, 1)')*y1 + y2 + y3", WEAK, "“f =~ y1” is fixed"),
        ("f =~ y1 + y2", WEAK, "not identified"),
        ("y1 ~~ y2", Priors(wishart_df=1), "must be above 1"),
        ("y1 ~~ y2", Priors(wishart_scale=((1, 2), (2, 1))), "positive definite"),
    ],
)
def test_what_the_sampler_cannot_handle_is_refused_by_name(model, priors, message):
    with pytest.raises(InputError, match=message):
        fitted(model, priors=priors)


def test_a_large_model_cannot_have_many_chains():
    names = [f"x{i}" for i in range(52)]
    table = dict(zip(names, np.random.default_rng(0).normal(size=(52, 60)), strict=True))
    with pytest.raises(InputError, match="at most 108 chains"):
        bayesian_sem(
            table, f"{'+'.join(names[:12])} ~ {'+'.join(names[12:])}", sampling=Sampling(109)
        )


def test_the_burn_in_must_leave_draws():
    with pytest.raises(InputError, match="include the burn-in"):
        Sampling(iterations=500, burn_in=500)
