import itertools

import numpy as np
import pandas as pd
import pytest

from stationlens.core.errors import InputError
from stationlens.core.progress import Progress
from stationlens.core.report.document import Chart
from stationlens.core.report.sem.diagram import path_diagram
from stationlens.core.report.sem.layout import place_nodes, route_links
from stationlens.core.sem.cautions import cautions
from stationlens.core.sem.chains import Sampling
from stationlens.core.sem.example import EFFECTS, INDICATORS, indicator_scores, yearly_table
from stationlens.core.sem.findings import Wording, verdict
from stationlens.core.sem.mode_share import HYPOTHESES, mode_share_model
from stationlens.core.sem.model import read_model
from stationlens.core.sem.sample import prepare_sample
from stationlens.core.sem.study import bayesian_sem, sem
from stationlens.core.sem.times import read_times
from stationlens.core.sem.trends import find_trends

YEARLY = pd.DataFrame({column.name: column.values for column in yearly_table(1)})
NORTH = YEARLY[YEARLY.city == "Northport"]
SIMPLE = "bus_share ~ buses"


def slope(study, group=0):
    return study.groups[group].fit.estimate[0]


def test_the_template_finds_the_examples_true_effects():
    table = dict(zip(INDICATORS, indicator_scores(50_000, np.random.default_rng(0)).T, strict=True))
    fit = sem(table, mode_share_model(INDICATORS, "paths").text).groups[0].fit
    found = {(q.lhs, q.rhs): fit.std[i] for i, q in enumerate(fit.quantities) if q.op == "~"}
    true = {(end, start): size for end in EFFECTS for start, size in EFFECTS[end].items()}
    assert found == pytest.approx(true, abs=0.03)


@pytest.mark.parametrize(("reading", "case"), [("equation", "a_n19"), ("paths", "b_h12_n19")])
def test_each_reading_is_the_reference_model(data, reading, case):
    ours = read_model(mode_share_model([f"y{i}" for i in range(1, 14)], reading).text)
    reference = read_model((data / "sem" / f"bayes_{case}" / "model.lav").read_text())
    assert {p.name for p in ours.parameters} == {p.name for p in reference.parameters}


@pytest.mark.parametrize("reading", ["equation", "paths"])
def test_hypotheses_link_what_the_paper_says(reading):
    model = read_model(mode_share_model(INDICATORS, reading).text)
    linked = [model.parameters[model.labelled()[label][0]] for label in HYPOTHESES]
    paper = "pop-share econ-share pt-share priv-share road-share pt-road priv-road pop-pt econ-pt "
    paper += "pop-priv econ-priv pop-econ"
    assert [{p.lhs, p.rhs} for p in linked] == [set(pair.split("-")) for pair in paper.split()]


def test_the_template_takes_any_field_names():
    fields = ["pop", "a`b", "two\nlines", "1", "x + y", "人口", *INDICATORS[6:]]
    template = mode_share_model(fields, "paths")
    assert [template.fields[name] for name in read_model(template.text).observed] == fields
    with pytest.raises(InputError, match="“buses” is chosen twice"):
        mode_share_model(["buses", *INDICATORS[1:]], "paths")


def test_unrelated_trends_are_not_called_supported_and_differencing_removes_them():
    random, model, years = np.random.default_rng(0), read_model("a ~ b"), np.arange(19)
    verdicts = {False: [], True: []}
    for _, difference in itertools.product(range(100), verdicts):
        table = {name: np.cumsum(1 + random.normal(size=19)) for name in "ab"}
        study = sem(table, model, time=years, difference=difference)
        verdicts[difference].append(verdict(study.groups[0], 0))
    assert verdicts[False].count("trend") >= 95
    assert verdicts[True].count("unclear") >= 85


def test_the_trend_test_has_its_stated_size():
    values = np.random.default_rng(0).normal(size=(1500, 12))
    table = {str(i): row for i, row in enumerate(values)}
    trends = find_trends(prepare_sample(table, list(table), time=np.arange(12)))
    assert np.mean(trends.p < 0.05) == pytest.approx(0.05, abs=0.015)


def test_trends_are_noticed_without_a_time_field():
    assert "choose a time field" in cautions(sem(NORTH, SIMPLE).groups[0], Wording())[0]


def test_differences_follow_time_and_skip_gaps():
    table = NORTH[NORTH.year != 2000].sample(frac=1, random_state=0)
    table.loc[table.year == 2010, "buses"] = np.nan
    warnings = []
    study = sem(
        table, SIMPLE, time=table.year, difference=True, progress=Progress(warn=warnings.append)
    )
    changes = (
        table.set_index("year").reindex(range(1985, 2025))[["buses", "bus_share"]].diff().dropna()
    )
    assert slope(study) == pytest.approx(np.polyfit(changes.buses, changes.bus_share, 1)[0])
    assert list(table.year.iloc[study.groups[0].rows]) == list(changes.index)
    assert warnings[0].startswith("1 of 39 rows")
    assert warnings[1].endswith("gap: 2.")


@pytest.mark.parametrize(
    "texts",
    [
        ["2018", "2019", "2020"],
        ["2018年", " 2019 ", "2020*"],
        ["FY2018", "FY2019", "FY2020"],
        ["2018/19", "2019/20", "2020/21"],
        ["31.12.2018", "31.12.2019", "31.12.2020"],
        ["2018-01-01", "2019/1/1", "2020-01-01T00:00:00"],
    ],
)
def test_years_as_people_write_them(texts):
    assert np.floor(read_times([*texts, None, "Total"], "year")) == pytest.approx(
        [2018, 2019, 2020, np.nan, np.nan], nan_ok=True
    )


@pytest.mark.parametrize(
    ("step", "spelling"),
    [
        *(("M", form) for form in ("%Y-%m", "%Y%m", "%b %Y", "%B-%y", "%YM%m", "%m/%Y", "%Y.%m")),
        *(("M", form) for form in ("01/%m/%Y", "%m/01/%Y", "%Y%m%d")),
        *(("Q", form) for form in ("%YQ%q", "Q%q %Y", "%Y-q%q", "%Y%q", "%Y-T%q", "%qQ%Y")),
    ],
)
def test_months_and_quarters_are_consecutive_however_they_are_written(step, spelling):
    periods = pd.period_range("2015-01", periods=40, freq=step)
    times = read_times([period.strftime(spelling) for period in periods], "t")
    assert (np.diff(times) > 0).all()
    assert len(sem(NORTH, SIMPLE, time=times, difference=True).groups[0].rows) == 39


def test_a_link_has_no_verdict_where_the_first_indicator_opposes_the_others():
    random = np.random.default_rng(0)
    cause = random.normal(size=200)
    table = {name: cause + random.normal(size=200) for name in "abcy"}
    table["a"] = -table["a"]
    for model, expected in (("a + b + c", "opposed"), ("b + a + c", "positive")):
        group = sem(table, f"f =~ {model}; y ~ f").groups[0]
        assert verdict(group, Wording().rows(group)[0]) == expected


def test_a_group_gets_what_it_would_get_alone_and_a_bad_one_is_named():
    table = pd.concat([YEARLY, YEARLY[:2].assign(city="Tiny"), YEARLY[:1].assign(city=" ")])
    names = [name.upper() + " " if row % 2 else name for row, name in enumerate(table.city)]
    warnings, sampling = [], Sampling(4, 50)
    study = bayesian_sem(
        table, SIMPLE, groups=names, sampling=sampling, progress=Progress(warn=warnings.append)
    )
    assert [group.name for group in study.groups] == ["Northport", "Southbay"]
    assert slope(study, 1) == slope(bayesian_sem(YEARLY[40:], SIMPLE, sampling=sampling))
    assert warnings[0].endswith("left out: 1.")
    assert warnings[1].startswith("Not fitted: Tiny. Too few rows")


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (SIMPLE, {"time": YEARLY.year}, "1995 occurs in 2 rows.*group field"),
        (SIMPLE, {"difference": True}, "needs a time field"),
        (
            "buses ~ year",
            {"time": YEARLY.year, "groups": YEARLY.city, "difference": True},
            "same amount.*year",
        ),
        (SIMPLE, {"groups": [None] * 70}, "0 different values"),
    ],
)
def test_times_and_groups_that_cannot_be_used(model, options, message):
    with pytest.raises(InputError, match=message):
        sem(YEARLY, model, **options)


def test_causes_that_lavaan_leaves_uncorrelated_are_pointed_out():
    table = dict(zip(INDICATORS, indicator_scores(300, np.random.default_rng(0)).T, strict=True))
    model = "pt =~ rail_km + buses; bus_share ~ pt + permanent_pop"
    assert "adding: permanent_pop ~~ pt" in cautions(sem(table, model).groups[0], Wording())[-1]
    assert cautions(sem(table, model + "; pt ~~ permanent_pop").groups[0], Wording()) == []


@pytest.mark.parametrize(
    "text",
    [
        mode_share_model(INDICATORS, "paths").text,
        mode_share_model(INDICATORS, "equation").text,
        "f =~ a + b; h =~ c + d; k =~ e + i; g =~ f + h + k; y ~ g + x; a ~~ c",
        "y ~ m + n + a + b + c + d; m + n ~ a + b + c + d",
    ],
)
def test_in_a_diagram_nothing_overlaps_a_variable(text):
    model = read_model(text)
    links = [p for p in model.parameters if not p.is_variance and p.lhs not in model.covariates]
    nodes = place_nodes(model, links, {name: name for name in model.variables})
    for first, second in itertools.combinations(nodes.values(), 2):
        assert (np.abs(first.centre - second.centre) > first.half + second.half).any()
    for link, points in zip(links, route_links(links, nodes), strict=True):
        assert not any(node.holds(points[1:-1]).any() for node in nodes.values()), link.name
        assert nodes[link.source].holds(points[:1], 0.05)
        assert nodes[link.target].holds(points[-1:], 0.05)


def test_a_model_with_no_arrows_still_has_a_diagram():
    assert isinstance(path_diagram(sem(NORTH, "buses ~~ buses").groups[0], Wording()), Chart)
