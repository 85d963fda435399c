import numpy as np
import pandas as pd
import pytest
from qgis.core import QgsProcessingException

from stationlens.core.sem.example import INDICATORS, indicator_scores, yearly_table
from stationlens.tests.support import Log, legend, make_layer, numbers, opened, run, values

YEARLY = pd.DataFrame({column.name: column.values for column in yearly_table(1)})
STATIONS = pd.DataFrame(indicator_scores(150, np.random.default_rng(0)), columns=INDICATORS)
MODEL = "pt =~ rail_km + buses; pt ~ a*permanent_pop; bus_share ~ b*pt + private_cars; ab := a*b"
QUICK = {"CHAINS": 16, "ITERATIONS": 300}
TEMPORARY = "TEMPORARY_OUTPUT"


def layer(table, points=None):
    return make_layer(points, columns=table.to_dict("list"))


def by_name(table, field):
    names = zip(*(values(table, key) for key in ("lhs", "op", "rhs")), strict=True)
    return dict(zip(map(" ".join, names), values(table, field), strict=True))


def test_sem_gives_lavaans_numbers(data, tmp_path):
    folder = data / "sem" / "ml_political_democracy"
    result = run(
        "sem",
        INPUT=str(folder / "data.csv"),
        MODEL=(folder / "model.lav").read_text(),
        EFFECTS=TEMPORARY,
        REPORT=str(tmp_path / "report.html"),
    )
    indices = [result[key] for key in ("CHI2", "DF", "CFI", "TLI", "RMSEA", "SRMR")]
    assert indices == pytest.approx([40.1795, 38, 0.99677, 0.99533, 0.02765, 0.05577], abs=1e-4)
    row = [
        by_name(result["OUTPUT"], key)["indirect := g1*b1"]
        for key in ("estimate", "se", "z", "std")
    ]
    assert row == pytest.approx([1.27276, 0.35758, 3.55933, 0.39581], abs=1e-4)
    assert by_name(result["OUTPUT"], "p")["ind60 =~ x1"] is None
    assert max(numbers(result["EFFECTS"], "estimate")) == pytest.approx(1.87324, abs=1e-4)
    assert "Path diagram" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_scores_return_to_their_own_rows_and_the_report_has_every_part(tmp_path):
    table = STATIONS.assign(buses=STATIONS.buses.mask(STATIONS.index == 7))
    points, log = [(i / 100, 0) for i in range(150)], Log()
    result = run(
        "bayesiansem",
        log,
        INPUT=layer(table, points),
        MODEL=MODEL,
        SCORES=str(tmp_path / "s.gpkg"),
        REPORT=str(tmp_path / "report.html"),
        **QUICK,
    )
    scores = pd.Series(numbers(result["SCORES"], "score_pt"))
    assert list(scores.index[scores.isna()]) == [7]
    assert scores.corr(table.rail_km + table.buses) > 0.98
    assert len(legend(result["SCORES"])) > 3
    assert "1 of 150 rows are left out" in log
    assert {"mean", "sd", "lower", "upper", "rhat", "ess"} <= set(result["OUTPUT"].fields().names())
    assert by_name(result["OUTPUT"], "lower")["ab := a*b"] > 0
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    for part in (
        "Prior against posterior",
        "Traces",
        "Autocorrelation",
        "Both methods",
        "1 of 150",
    ):
        assert part in page


def test_the_template_fits_each_city_from_a_spreadsheets_text(tmp_path):
    options = {name.upper(): name for name in INDICATORS} | {"CHAINS": 4, "ITERATIONS": 60}
    options |= {"GROUP_FIELD": "city", "TIME_FIELD": "year", "DIFFERENCE": True}
    typed = YEARLY.assign(
        year=YEARLY.year.map("{}年".format), gdp_tertiary=YEARLY.gdp_tertiary.map("{:,.2f}".format)
    )
    typed = pd.concat([typed[39::-1], typed[40:]])
    clean, messy = (run("modeshare", INPUT=layer(t), **options)["OUTPUT"] for t in (YEARLY, typed))
    assert values(clean, "hypothesis") == [f"H{i}" for i in range(1, 13)] * 2
    assert values(clean, "group") == ["Northport"] * 12 + ["Southbay"] * 12
    assert numbers(clean, "upper")[6] < 0
    # Chains this short have not converged, and the verdicts must say so.
    assert values(clean, "verdict")[6] == "Cannot be judged"
    assert numbers(messy, "mean") == pytest.approx(numbers(clean, "mean"))


@pytest.mark.parametrize("count", [2, 6])
def test_groups_are_compared_in_the_report_and_their_names_stay_text(tmp_path, count):
    names = ["</td><script>", "$x_{$", *"abcd"][:count]
    table, report = STATIONS.assign(line=names * (150 // count)), tmp_path / "report.html"
    result = run(
        "sem", INPUT=layer(table), MODEL="buses ~ rail_km", GROUP_FIELD="line", REPORT=str(report)
    )
    assert list(dict.fromkeys(values(result["OUTPUT"], "group"))) == names
    page = report.read_text(encoding="utf-8")
    assert ("side by side" if count == 2 else "How many groups") in page
    assert "<script>" not in page


@pytest.mark.parametrize("label", ["Total", "合计", ""])
def test_a_row_of_totals_is_no_year(tmp_path, label):
    table, log = YEARLY[["year", "buses", "rail_km"]][:20].round(1), Log()
    path = tmp_path / "yearly.csv"
    totals = f"{label},{table.buses.sum()},{table.rail_km.sum()}\n"
    path.write_text(table.to_csv(index=False) + totals, encoding="utf-8")
    result = run("sem", log, INPUT=str(path), MODEL="buses ~ rail_km")
    slope = np.polyfit(table.rail_km, table.buses, 1)[0]
    assert (result["N"], numbers(result["OUTPUT"], "estimate")[0]) == (20, pytest.approx(slope))
    assert "are totals of other rows" in log


def test_priors_can_be_set():
    result = run(
        "bayesiansem",
        INPUT=layer(STATIONS),
        MODEL=MODEL,
        PATH_MEAN="0.3, −0.7",
        PATH_VARIANCE=1e-6,
        LOADING_MEAN=2,
        LOADING_VARIANCE=1e-6,
        ERROR_SHAPE=1000,
        ERROR_RATE=1000,
        **QUICK,
    )
    means = by_name(result["OUTPUT"], "mean")
    names = "bus_share ~ pt", "bus_share ~ private_cars", "pt ~ permanent_pop", "pt =~ buses"
    assert [means[name] for name in names] == pytest.approx([0.3, -0.7, 0, 2], abs=0.01)
    assert means["buses ~~ buses"] == pytest.approx(1, abs=0.1)


def test_a_wishart_scale_is_read_row_by_row():
    result = run(
        "bayesiansem",
        INPUT=layer(STATIONS[:5]),
        MODEL="buses ~~ rail_km",
        WISHART_DF=1000,
        WISHART_SCALE="2000 -500; -500 1000",
        **QUICK,
    )
    assert sorted(numbers(result["OUTPUT"], "mean")) == pytest.approx([-0.5, 1, 2], abs=0.02)


def test_an_improper_fit_has_no_p_values(tmp_path):
    log, model = Log(), "f =~ a + b + c"
    correlation = [[1, 0.8, 0.8], [0.8, 1, 0.4], [0.8, 0.4, 1]]
    table = np.random.default_rng(0).multivariate_normal([0, 0, 0], correlation, 200)
    table = layer(pd.DataFrame(table, columns=[*"abc"]))
    result = run("sem", log, INPUT=table, MODEL=model, REPORT=str(tmp_path / "report.html"))
    assert set(values(opened(result["OUTPUT"]), "p")) == {None}
    assert result["ADMISSIBLE"] is False
    assert "negative variance for a" in log


@pytest.mark.parametrize(
    ("algorithm", "options", "message"),
    [
        ("sem", {"MODEL": "buses ~ rail_km +\n+ x"}, "line 2, character 1"),
        ("sem", {"MODEL": "buses ~ rial_km"}, "Did you mean “rail_km”"),
        ("sem", {"MODEL": "buses ~ city"}, "“city” holds text"),
        ("sem", {"MODEL": "buses ~ rail_km", "SCORES": TEMPORARY}, "no latent variable"),
        ("bayesiansem", {"MODEL": MODEL, "TIME_FIELD": "year"}, "choose a group field"),
        ("bayesiansem", {"MODEL": MODEL, "PATH_MEAN": "1, 2, 3"}, "no outcome has that many"),
        ("bayesiansem", {"MODEL": MODEL, "ITERATIONS": 100, "BURN_IN": 100}, "include the burn-in"),
    ],
)
def test_bad_input_gets_a_message_and_writes_nothing(tmp_path, algorithm, options, message):
    with pytest.raises(QgsProcessingException, match=message) as error:
        run(algorithm, INPUT=layer(YEARLY), OUTPUT=str(tmp_path / "fit.csv"), **options)
    assert "Traceback" not in str(error.value)
    assert not list(tmp_path.iterdir())


def mode_share(table, **options):
    fields = {name.upper(): name for name in INDICATORS}
    return run("modeshare", INPUT=layer(table), TIME_FIELD="year", **fields, **options)["OUTPUT"]


def test_a_bus_share_that_falls_as_the_total_rises_turns_no_sign():
    rising = YEARLY[YEARLY.city == YEARLY.city[0]]
    falling = rising.assign(bus_share=50 - rising.bus_share / 10)
    before, after = (mode_share(table, DIFFERENCE=True) for table in (rising, falling))
    assert numbers(after, "mean") == pytest.approx(numbers(before, "mean"), abs=0.1)
    assert values(after, "verdict")[3] == "Supported: negative"


def test_a_link_that_only_the_papers_priors_hide_depends_on_the_prior():
    years = YEARLY[YEARLY.city == YEARLY.city[0]][:12]
    assert years.permanent_pop.corr(years.gdp_tertiary) > 0.9
    assert values(mode_share(years, PRIORS=1, READING=1), "verdict")[11] == "Depends on the prior"
