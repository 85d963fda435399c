import sys

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from mgwr.gwr import GWR
from pyproj import Transformer
from qgis.core import QgsProcessingException
from scipy.stats import zscore

from stationlens.tests.support import Log, legend, make_layer, numbers, opened, run, values

N = 120


@pytest.fixture(scope="module")
def table():
    """Synthetic: a's effect rises to the east, b's is constant, and noise has none."""
    rng = np.random.default_rng(5)
    east, north = rng.uniform(0, 20_000, (2, N))
    a, b, noise = rng.normal(size=(3, N))
    y = 500 + 100 * (east / 5000 - 1) * a + 60 * b + rng.normal(0, 30, N)
    xy = np.column_stack([east + 490_000, north + 6_650_000])
    return {"xy": xy, "y": y, "a": 10 + 3 * a, "b": b, "noise": noise}


def layer_of(table, crs="EPSG:32632", **changes):
    columns = {**table, "name": [f"Stop {row}" for row in range(N)], **changes}
    return make_layer(columns.pop("xy"), crs, name="stops", columns=columns)


def fit(algorithm, layer, log=None, **parameters):
    parameters = {"DEPENDENT": "y", "EXPLANATORY": ["a", "b"], **parameters}
    return run(algorithm, log, INPUT=layer, **parameters)


def test_ols_gives_statsmodels_numbers_in_the_outcomes_units(table):
    results = fit("ols", layer_of(table), COEFFICIENTS="TEMPORARY_OUTPUT")
    x = np.column_stack([table["a"], table["b"]])
    raw = sm.OLS(table["y"], sm.add_constant(x)).fit()
    scored = sm.OLS(zscore(table["y"]), sm.add_constant(zscore(x))).fit()
    layer, terms = results["OUTPUT"], results["COEFFICIENTS"]
    influence = raw.get_influence()
    np.testing.assert_allclose(numbers(layer, "predicted"), raw.fittedvalues)
    np.testing.assert_allclose(numbers(layer, "residual"), raw.resid)
    np.testing.assert_allclose(numbers(layer, "std_residual"), influence.resid_studentized_internal)
    np.testing.assert_allclose(numbers(layer, "cooks_d"), influence.cooks_distance[0])
    assert values(terms, "term") == ["Intercept", "a", "b"]
    np.testing.assert_allclose(numbers(terms, "estimate"), scored.params, atol=1e-12)
    np.testing.assert_allclose(numbers(terms, "p"), scored.pvalues)
    np.testing.assert_allclose(numbers(terms, "per_unit"), raw.params)
    assert (results["N"], results["ENP"]) == (N, 3)
    assert results["ADJ_R2"] == pytest.approx(raw.rsquared_adj)


def test_gwr_fields_are_mgwrs(table):
    results = fit("gwr", layer_of(table), BANDWIDTH=55, CORRECTION=1)
    x = zscore(np.column_stack([table["a"], table["b"]]))
    theirs = GWR(table["xy"], zscore(table["y"])[:, None], x, 55, n_jobs=1).fit()
    layer = results["OUTPUT"]
    for j, term in enumerate(["Intercept", "a", "b"]):
        np.testing.assert_allclose(numbers(layer, f"beta_{term}"), theirs.params[:, j], atol=1e-9)
        np.testing.assert_allclose(numbers(layer, f"se_{term}"), theirs.bse[:, j], atol=1e-9)
        kept = np.where(theirs.filter_tvals()[:, j] != 0, theirs.params[:, j], np.nan)
        np.testing.assert_allclose(numbers(layer, f"sig_{term}"), kept, atol=1e-9)
    np.testing.assert_allclose(numbers(layer, "local_r2"), theirs.localR2[:, 0], atol=1e-9)
    np.testing.assert_allclose(numbers(layer, "cooks_d"), theirs.cooksD[:, 0], atol=1e-9)
    assert (results["BANDWIDTH_USED"], results["AICC"]) == (55, pytest.approx(theirs.aicc))
    assert any("da Silva–Fotheringham, 5%" in label for label in legend(layer))
    assert {"Intercept", "a", "b"} < set(layer.styleManager().styles())


def test_mgwr_takes_back_the_bandwidths_that_it_reports(table):
    searched = fit("mgwr", layer_of(table), GLOBAL_TERMS=["b"])
    assert searched["BANDWIDTHS_USED"].endswith(",inf")
    assert np.ptp(numbers(searched["OUTPUT"], "beta_b")) < 1e-12
    given = fit("mgwr", layer_of(table), BANDWIDTHS=searched["BANDWIDTHS_USED"])
    assert given["AICC"] == pytest.approx(searched["AICC"], abs=1e-4)
    assert given["CONVERGED"]


@pytest.mark.parametrize("algorithm", ["gwr", "mgwr"])
def test_coefficients_do_not_depend_on_the_crs(table, algorithm):
    def coefficients(crs):
        xy = Transformer.from_crs(32632, crs, always_xy=True).transform(*table["xy"].T)
        layer = layer_of(table, crs, xy=np.column_stack(xy))
        return numbers(fit(algorithm, layer)["OUTPUT"], "beta_a")

    expected = coefficients("EPSG:32632")
    for crs in ("EPSG:4326", "EPSG:3857"):
        np.testing.assert_allclose(coefficients(crs), expected, atol=1e-4)


@pytest.mark.parametrize("algorithm", ["ols", "gwr", "mgwr"])
def test_incomplete_rows_stay_with_null_results_and_are_named(table, algorithm):
    y = [None, float("nan"), float("inf"), *table["y"][3:]]
    as_text = [f" {value!r}".replace(".", ",") for value in table["a"].tolist()]
    places = [*table["xy"][:-1], None]
    log = Log()
    results = fit(algorithm, layer_of(table, y=y, a=as_text, xy=places), log)
    clean = {name: column[3:-1] for name, column in table.items()}
    expected = fit(algorithm, make_layer(clean.pop("xy"), "EPSG:32632", columns=clean))
    predicted = values(results["OUTPUT"], "predicted")
    assert predicted[:3] + predicted[-1:] == [None] * 4
    np.testing.assert_allclose(predicted[3:-1], numbers(expected["OUTPUT"], "predicted"))
    assert "4 of 120 rows are left out for lack of y, a position: Stop 0, Stop 1" in log


@pytest.mark.parametrize("algorithm", ["ols", "gwr", "mgwr"])
@pytest.mark.parametrize(
    ("variables", "message"),
    [
        (["a", "flat"], "“flat” is 7 at every station"),
        (["a", "b", "twice"], "“twice” can be worked out from “a”"),
        (["a", "y"], "“y” is the outcome and also"),
        (["a", "name"], "“name” holds text, such as stop 0"),
        (["a", "empty"], "“empty” is empty in 120 rows"),
    ],
)
def test_unusable_variables_are_refused_by_name(table, tmp_path, algorithm, variables, message):
    layer = layer_of(table, flat=[7] * N, twice=2 * table["a"], empty=[None] * N)
    with pytest.raises(QgsProcessingException, match=message):
        fit(algorithm, layer, EXPLANATORY=variables, OUTPUT=str(tmp_path / "out.gpkg"))
    assert not list(tmp_path.iterdir())


def test_a_rerun_replaces_the_earlier_terms_and_keeps_the_users_own_fields(table):
    first = fit("gwr", layer_of(table, p_income=table["b"], t_min=table["b"]), DIAGNOSTICS=True)
    assert {"local_cn", "vif_a", "vdp_a"} < set(first["OUTPUT"].fields().names())
    second = fit("ols", first["OUTPUT"], EXPLANATORY=["b"])["OUTPUT"]
    assert second.fields().names() == [
        *("y", "a", "b", "noise", "name", "p_income", "t_min"),
        *("predicted", "residual", "std_residual", "leverage", "cooks_d"),
    ]


def test_odd_field_names_stay_text_and_nothing_needs_a_console(table, tmp_path, monkeypatch):
    odd = {"</script>": table["a"], "=1+1": table["b"], 'a"b {0}': table["noise"]}
    layer, report = layer_of(table, **odd), tmp_path / "report.html"
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", None)
        patch.setattr(sys, "stderr", None)
        results = fit(
            "mgwr", layer, EXPLANATORY=list(odd), OUTPUT=str(tmp_path / "out.gpkg"),
            REPORT=str(report), CHECK_WITH_MGWR=True,
        )  # fmt: skip
    output = opened(results["OUTPUT"])
    rules = output.renderer().rootRule().descendants()
    assert not any(rule.filter().hasParserError() for rule in rules if rule.filter())
    assert output.listStylesInDatabase()[0] == 6
    html = report.read_text(encoding="utf-8")
    assert "</script>" not in html
    assert "&lt;/script&gt;" in html
    assert "Refitted with mgwr" in html


def test_a_logged_outcome_is_predicted_in_its_own_units(table, tmp_path):
    y = np.exp(5 + 0.2 * table["b"] + 0.01 * table["noise"])
    report = tmp_path / "report.html"
    results = fit("ols", layer_of(table, y=y), LOG_OUTCOME=True, REPORT=str(report))
    np.testing.assert_allclose(numbers(results["OUTPUT"], "predicted"), y, rtol=0.05)
    expected = f"b: 1 more goes with {100 * np.expm1(0.2):.0f}% higher y"
    assert expected in report.read_text(encoding="utf-8")


@pytest.mark.parametrize("family", [1, 2])
def test_counts_and_yes_no_outcomes_recover_their_effect(table, tmp_path, family):
    rng = np.random.default_rng(2)
    exposure = rng.integers(200, 400, N)
    count = rng.poisson(exposure * np.exp(-2 + 0.5 * table["b"]))
    yes = (rng.random(N) < 1 / (1 + np.exp(-2 * table["b"]))).astype(int)
    layer = layer_of(table, y=[count, yes][family - 1], exposure=[None, *exposure[1:]])
    results = fit(
        "gwr", layer, FAMILY=family, OFFSET="exposure" if family == 1 else None, BANDWIDTH=110,
        STANDARDIZE=False, REPORT=str(tmp_path / "report.html"), TERMS="TEMPORARY_OUTPUT",
    )  # fmt: skip
    effect = np.nanmedian(numbers(results["OUTPUT"], "sig_b"))
    assert effect == pytest.approx([0.5, 2][family - 1], rel=[0.05, 0.4][family - 1])
    assert results["N"] == [N - 1, N][family - 1]
    html = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "of the deviance" in html
    assert "one equation for the whole city" not in html


@pytest.mark.parametrize("algorithm", ["gwr", "mgwr"])
@pytest.mark.parametrize("correction", range(4))
def test_masking_again_from_the_file_equals_fitting_with_that_rule(
    table, tmp_path, algorithm, correction
):
    options = {"EXPLANATORY": ["a", "b", "noise"]}
    rule = {"ALPHA": 0.01, "CORRECTION": correction}
    stored = fit(algorithm, layer_of(table), OUTPUT=str(tmp_path / "fit.gpkg"), **options)
    expected = fit(algorithm, layer_of(table), **options, **rule)["OUTPUT"]
    again = run("masksignificance", INPUT=stored["OUTPUT"], SUMMARY="TEMPORARY_OUTPUT", **rule)
    for field in ("sig_a", "padj_a", "sig_noise", "sig_Intercept"):
        np.testing.assert_allclose(numbers(again["OUTPUT"], field), numbers(expected, field))
    assert legend(again["OUTPUT"]) == legend(expected)
    shown = numbers(expected, "sig_a")
    assert values(again["SUMMARY"], "share_significant")[1] == np.isfinite(shown).mean()
    assert values(again["SUMMARY"], "sig_min")[1] == pytest.approx(np.nanmin(shown))


def test_a_gwr4_table_is_masked_by_its_own_t_values(data):
    file = data / "gwr4" / "georgia" / "georgia_BS_NN_listwise.csv"
    theirs = pd.read_csv(file, skipinitialspace=True)
    masked = run("masksignificance", INPUT=str(file), T_THRESHOLD=1.96)["OUTPUT"]
    expected = theirs["est_PctPov"].where(theirs["t_PctPov"].abs() > 1.96)
    assert 0 < expected.count() < len(expected)
    np.testing.assert_allclose(numbers(masked, "sig_PctPov"), expected)
    with pytest.raises(QgsProcessingException, match="ENP option"):
        run("masksignificance", INPUT=str(file), CORRECTION=1)


def test_an_mgwr_program_table_takes_its_effective_parameters(data):
    file = data / "mgwr_desktop" / "WD_800" / "WD_800_results.csv"
    theirs = pd.read_csv(file)
    terms = [name.removeprefix("beta_") for name in theirs if name.startswith("beta_")]
    enp = ",".join(["2.5"] * len(terms))
    masked = run("masksignificance", INPUT=str(file), CORRECTION=1, ENP=enp)["OUTPUT"]
    for term in terms:
        expected = theirs[f"beta_{term}"].where(theirs[f"p_{term}"] < 0.05 / 2.5)
        np.testing.assert_allclose(numbers(masked, f"sig_{term}"), expected)


def test_a_shapefile_is_masked_as_a_geopackage_is(table, tmp_path):
    fields = {
        "population_density": table["a"],
        "population_share": table["noise"],
        "east_km": table["xy"][:, 0] / 1000,
        "b": table["b"],
    }
    found = []
    for suffix in ("gpkg", "shp"):
        path = str(tmp_path / f"gwr.{suffix}")
        fit("gwr", layer_of(table, **fields), EXPLANATORY=list(fields), OUTPUT=path)
        summary = run("masksignificance", INPUT=path, SUMMARY="TEMPORARY_OUTPUT")["SUMMARY"]
        found.append([values(summary, name) for name in ("rule", "n_significant", "confounded")])
    assert found[0] == found[1]
    assert found[0][2] == [0, 0, 0, 1, 0]


def test_text_fields_are_variables_and_logarithms_are_taken_only_on_request(table):
    kinds = np.where(table["b"] > 0.5, "Hub", np.where(table["b"] < -0.5, "halt", "Local")).tolist()
    y = np.exp(table["y"] / 100)
    layer = layer_of(table, y=y, kind=kinds, lift=np.where(table["a"] > 10, "Y", "N").tolist())
    x = pd.get_dummies(pd.DataFrame({"kind": kinds, "lift": table["a"] > 10}), dtype=float)
    for options, outcome in (({}, y), ({"TRANSFORM": 0}, np.log(y))):
        results = fit("ols", layer, EXPLANATORY=["kind", "lift"], **options)
        assert results["R2"] == pytest.approx(
            1 - sm.OLS(outcome, x.astype(float)).fit(method="pinv").ssr / (N * outcome.var())
        )
