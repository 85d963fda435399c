"""What a report says is read back from its words, and checked against the data and the layers."""

import re
from dataclasses import replace
from functools import cache
from xml.etree import ElementTree

import numpy as np
import pytest

from stationlens.benchmarks.outcome_differences import city, rates
from stationlens.core.i18n import set_language
from stationlens.core.report.brief.content import brief_of
from stationlens.core.report.brief.pages import A4
from stationlens.core.report.catchments import circles_and_units
from stationlens.core.report.document import Bullets, Chart, Lead, Section, Table, Text
from stationlens.core.report.maps import Basemap
from stationlens.core.report.saving import drawing_of, save_report
from stationlens.core.report.study.assembly import report_of
from stationlens.core.space.backdrop import sketched_rails
from stationlens.core.space.buffers import station_buffers, thiessen_units
from stationlens.core.space.units import Stations
from stationlens.core.study.differences import differences
from stationlens.core.study.effects import Effects
from stationlens.core.study.layers import study_layers
from stationlens.core.study.sentences import Narrator
from stationlens.core.study.settings import StudySettings
from stationlens.core.study.stations import StationTable
from stationlens.core.study.study import compare_models
from stationlens.core.version import version
from stationlens.core.wording.labels import Labels

HOSTILE = "<script>{0}&"
ALIASES = {
    "riders": "Weekday entries",
    "pop": "Population (residents)",
    "lrt": "Light rail",
    "jobs": "Jobs",
    "bus": "Bus stops",
    "noise": HOSTILE,
}


@cache
def study(seed, outcomes=("riders",)):
    """Light rail has 80% fewer; jobs matter in the centre; bus stops only up to a point."""
    rng, n = np.random.default_rng(seed), 220
    km = rng.normal(0, 6, (n, 2))
    reach = np.hypot(*km.T)
    pop, jobs, bus, noise = np.exp(rng.normal([[9], [8], [4], [0]], 0.8, (4, n)))
    lrt = 1.0 * (rng.random(n) < 0.25)
    log = 0.5 * np.log(pop) + np.log(0.2) * lrt + 0.8 * np.log(np.minimum(bus, 55))
    log += 0.7 * np.exp(-((reach / 7) ** 2)) * (np.log(jobs) - 8) + rng.normal(0, 0.15, n)
    columns = {"riders": np.exp(log), "pop": pop, "lrt": lrt, "jobs": jobs, "bus": bus}
    columns |= {"noise": noise, "cbd_km": reach}
    columns["evening"] = columns["riders"] * pop**-0.2 * np.exp(rng.normal(0, 0.05, n))
    names = np.array([f"S{row} {HOSTILE}" for row in range(n)], object)
    table = StationTable(
        columns=columns, lonlat=km / 111, names=names, labels=Labels.from_aliases(ALIASES)
    )
    settings = StudySettings(models=("ols", "gwr", "svc"), folds=3)
    return compare_models(table, outcomes, [*ALIASES][1:], settings)


def blocks(sections, kind):
    for block in sections:
        if isinstance(block, Section):
            yield from blocks(block.blocks, kind)
        elif isinstance(block, kind):
            yield block


def said(report):
    return {item.partition(":")[0]: item for item in next(blocks(report.sections, Bullets)).items}


def figures(pattern, text):
    found = re.search(pattern.replace("#", r"([+−]?[\d,.]*\d)"), text)
    assert found, text
    return [float(each.replace("−", "-").replace(",", "")) for each in found.groups()]


@pytest.mark.parametrize("seed", range(3))
def test_effects_are_stated_in_natural_steps_and_match_what_was_planted(seed):
    sentences = said(report_of(study(seed)))
    size, low, high = figures(
        r"10% more goes with #% higher weekday entries \(95% interval #% to #%",
        sentences["Population"],
    )
    assert low < size < high and size == pytest.approx(100 * (1.1**0.5 - 1), abs=0.6)
    assert figures("yes against no goes with #% lower", sentences["Light rail"]) == [
        pytest.approx(80, abs=2)
    ]
    low, high = figures(r"no clear link .* interval #% to #%", sentences[HOSTILE])
    assert -1 < low < high < 1


@pytest.mark.parametrize("seed", range(3))
def test_a_threshold_is_given_in_the_variables_own_units(seed):
    pattern = r"(?:levels off|flattens|peaks) at about #: .* #% below .* #% above"
    at, below, above = figures(pattern, said(report_of(study(seed)))["Bus stops"])
    assert 35 < at < 85 and below == pytest.approx(7.9, abs=1.5) and abs(above) < 2


@pytest.mark.parametrize("seed", range(3))
def test_the_gradient_and_the_stations_named_are_those_of_the_layer(seed):
    found = study(seed)
    text, km = said(report_of(found))["Jobs"], found.stations.columns["cbd_km"]
    layer = {c.name: c.values for c in study_layers(found.results[0])["svc"].columns}
    effect, clear = layer["effect_jobs"], layer["sig_jobs"] > 0
    inner, near, outer, far = figures("#% within # km of the centre and #% over # km", text)
    assert inner == pytest.approx(effect[km <= near].mean(), rel=0.06)
    assert outer == pytest.approx(effect[km > far].mean(), abs=0.06)
    text = text.replace("every station", "220 of 220 stations")
    count, rows, low, high = figures(r"positive at # of # stations \(#% to #%\)", text)
    assert (count, rows) == (clear.sum(), 220)
    assert [low, high] == pytest.approx([effect[clear].min(), effect[clear].max()], rel=0.06)
    if "mostly" in text:
        (radius,) = figures("mostly within # km of the centre", text)
        assert (km[clear] <= radius).mean() >= 0.7


def test_the_legend_has_the_sentences_step_and_unit():
    found = study(0)
    layer = study_layers(found.results[0], found.stations.labels)["gwr"]
    style = next(each for each in layer.styles if each.name == "jobs")
    assert style.heading.startswith("Jobs, 10% more\ndifference in weekday entries (%)")
    table = {column.name: column.values for column in layer.columns}
    logs = {name: np.log(found.stations.columns[name]) for name in ("riders", "jobs")}
    elasticity = table["beta_jobs"] * logs["riders"].std() / logs["jobs"].std()
    for each in style.classes[:2]:
        low, high = figures("#% to #%", each.label)
        inside = 100 * (1.1 ** elasticity[each.members(table)] - 1)
        assert 0.95 * low <= inside.min() and inside.max() <= 1.05 * high


def test_the_first_screen_has_the_answer_the_error_a_chart_and_a_map(tmp_path):
    found = study(0)
    report = report_of(found)
    lead, trust, chart, first_map = report.sections[0].blocks[:4]
    assert isinstance(lead, Lead) and not chart.is_map and first_map.is_map
    assert re.search(
        "higher weekday entries: .*population.* lower weekday entries: light", lead.text
    )
    result = found.results[0]
    errors = result.validation.errors[result.best_fit.model.id]
    typical = 100 * np.median(np.abs(np.expm1(-errors)))
    assert figures("typically within #%", trust.text) == [pytest.approx(typical, abs=0.6)]
    assert all(section.folded for section in report.sections[1:])
    methods = " ".join(block.text for block in blocks(report.sections[-1:], Text))
    assert f"StationLens {version()}" in methods and "ln(pop" in methods

    save_report(report, page=tmp_path / "r.html")
    html = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "<script" not in html and len(html) < 600_000
    hover = ElementTree.fromstring(drawing_of(first_map).svg()).iterfind(".//{*}title")
    assert {tip.text.partition(":")[0] for tip in hover} == set(found.stations.names)


def test_no_map_has_one_colour():
    for chart in blocks(report_of(study(1)).sections, Chart):
        if chart.is_map:
            dots = re.findall(r'<g fill="none" stroke="(#\w+)"', drawing_of(chart).svg())
            assert len(set(dots) - {"#606060"}) > 1, chart.title


def test_a_model_that_cannot_predict_says_so_at_the_top():
    table = study(0).stations
    noise = np.exp(np.random.default_rng(5).normal(size=len(table)))
    table = replace(table, columns={**table.columns, "riders": noise})
    found = compare_models(table, ["riders"], ["pop"], StudySettings(models=("ols",), folds=3))
    lead, trust = report_of(found).sections[0].blocks[:2]
    assert "None of the variables" in lead.text and "do not use it for forecasts" in trust.text


def test_a_link_that_shows_only_with_another_variable_held_equal_names_it():
    table, (shared, own, noise) = study(0).stations, np.random.default_rng(1).normal(size=(3, 220))
    logs = {"jobs": shared, "pop": 0.7 * shared + 0.7 * own}
    logs["riders"] = logs["jobs"] - 0.3 * logs["pop"] + 0.2 * noise
    table = replace(table, columns={name: np.exp(5 + log) for name, log in logs.items()})
    found = compare_models(
        table, ["riders"], ["pop", "jobs"], StudySettings(models=("svc",), folds=2)
    )
    sentences = said(report_of(found))
    assert "lower weekday entries" in sentences["Population"]
    assert "with jobs held equal" in sentences["Population"] and "equal" not in sentences["Jobs"]


def test_a_groups_figure_is_the_joint_effect_and_says_which_way_the_others_move():
    table, (shared, own, noise) = study(0).stations, np.random.default_rng(1).normal(size=(3, 220))
    logs = {"jobs": shared, "pop": -shared + 0.1 * own}
    logs["riders"] = 0.3 * logs["jobs"] - 0.2 * logs["pop"] + 0.1 * noise
    table = replace(table, columns={name: np.exp(5 + log) for name, log in logs.items()})
    settings = StudySettings(models=("svc",), folds=2)
    found = compare_models(table, ["riders"], ["jobs", "pop"], settings)
    rows = {column.name: column.values for column in found.findings}
    sentence = rows["sentence"][list(rows["term"]).index("jobs")]
    assert figures("10% more goes with #% higher", sentence) == [pytest.approx(4.9, abs=0.3)]
    assert sentence.endswith("cannot be told apart from it: a fall in population.")


def test_a_weak_finding_among_many_variables_is_said_to_be_so():
    found = study(0)
    narrator = Narrator(Effects(found.results[0].design), found.stations.places)
    sure = next(each for each in found.results[0].findings if each.variable == "lrt")
    assert "chance" not in narrator.sentence(sure)
    assert "chance among 5 variables" in narrator.sentence(replace(sure, p=0.03))


def test_categories_are_written_as_in_the_layer():
    table = study(0).stations
    modes = np.where(table.columns["lrt"] == 1, "DLR", "Tube").astype(object)
    modes[np.flatnonzero(modes == "Tube")[0]] = "tube "
    table = replace(table, columns={**table.columns, "mode": modes})
    found = compare_models(table, ["riders"], ["mode"], StudySettings(models=("svc",), folds=2))
    assert "DLR against Tube goes with" in said(report_of(found))["mode"]


def test_svc_takes_no_part_in_the_comparison_by_aicc():
    tables = {table.title: table for table in blocks(report_of(study(0)).sections, Table)}
    ols, gwr, svc = (row[4:7] for row in tables["Comparison of the models"].rows)
    assert [cell.text for cell in svc] == ["–"] * 3
    assert min(ols[2].value, gwr[2].value) == 0


def test_many_outcomes_keep_a_few_tables_each():
    table, names = study(0).stations, [f"hour_{hour}" for hour in range(5)]
    noise = np.exp(np.random.default_rng(3).normal(0, 0.1, (5, 220)))
    hours = dict(zip(names, table.columns["riders"] * noise, strict=True))
    table = replace(table, columns={**table.columns, **hours})
    settings = StudySettings(models=("ols", "svc"), folds=2)
    report = report_of(compare_models(table, names, ["pop", "lrt"], settings))
    assert len(list(blocks(report.sections, Table))) <= 10


def test_circles_are_drawn_beside_the_areas_only_if_those_were_cut_from_them():
    lonlat = study(0).stations.lonlat
    stations = Stations(lonlat, [str(row) for row in range(220)])
    units, apart = thiessen_units(stations, radius=1500), station_buffers(stations, radius=1500)
    (chart,) = circles_and_units(Basemap(lonlat, units.shapes))
    assert "Circles of 1,500 m" in {each.text for each in drawing_of(chart).words}
    assert not circles_and_units(Basemap(lonlat, apart.shapes))


def test_an_effect_on_a_share_is_in_points_in_the_sentence_the_chart_and_the_table():
    table = study(0).stations
    rate = 0.4 + 0.12 * table.columns["lrt"] + np.random.default_rng(2).normal(0, 0.002, 220)
    labels = Labels.from_aliases({**ALIASES, "rate": "Transfer rate (0–1)"})
    table = replace(table, columns={**table.columns, "rate": rate}, labels=labels)
    settings = StudySettings(models=("ols",), folds=2, transform=False)
    found = compare_models(table, ["rate"], ["lrt"], settings)
    report = report_of(found)
    assert "transfer rate higher by 12 points" in said(report)["Light rail"]
    words = {each.text for each in drawing_of(next(blocks(report.sections, Chart))).words}
    assert {"+12", "Difference in transfer rate (% points)"} <= words
    columns = {column.name: column.values[0] for column in found.findings}
    assert (columns["effect"], columns["unit"]) == (pytest.approx(12, abs=0.2), "% points")


def test_outcomes_stand_side_by_side_and_the_planted_difference_is_named():
    report = report_of(study(0, ("riders", "evening")))
    table = next(blocks(report.sections, Table))
    assert table.header[3:5] == ["Weekday entries", "evening"] and len(table.rows) == 5
    assert [row[0] for row in table.rows if row[2].value < 0.001] == ["Population"]
    gap = figures("ratio of weekday entries to evening higher by #%", said(report)["Population"])
    assert gap == [pytest.approx(100 * (1.1**0.2 - 1), abs=0.2)]


def test_a_papers_tables_and_maps_span_the_outcomes():
    found = study(0, ("riders", "evening"))
    report = report_of(found)
    tables = {table.title: table for table in blocks(report.sections, Table)}
    x = np.column_stack([np.ones(220), found.results[1].design.x[:, 1:]])
    expected = np.linalg.lstsq(x, found.results[1].design.y, rcond=None)[0]
    stated = [row[1].value for row in tables["OLS before selection"].rows]
    assert stated == pytest.approx(expected, abs=1e-9)
    means = {row[0]: row[1] for row in tables["The outcomes and the variables"].rows}
    assert means["evening"] == pytest.approx(found.stations.columns["evening"].mean())
    (row,) = (row for row in tables["OLS of each outcome"].rows if row[0] == "Population")
    assert row[1].value > row[4].value > 0 and row[1].text.endswith("***")
    chart = next(c for c in blocks(report.sections[-4:], Chart) if c.title == "GWR: Population")
    words = [each.text for each in drawing_of(chart).words]
    assert words.count("Coefficient") == 1 and {"Weekday entries", "evening"} <= set(words)


def test_the_test_of_a_difference_holds_its_level_and_finds_a_small_one():
    shares = rates(25, stations=100)
    assert shares["white"] + shares["clustered"] <= 0.24 and shares["differing"] >= 0.7
    first = city(0, stations=60)[0]
    assert differences([first, first]) == ()


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_brief_fills_two_sheets_and_no_more(language):
    set_language(language)
    try:
        _, sheets = brief_of(study(0))
    finally:
        set_language("en")
    assert len(sheets) == 2
    for sheet in sheets:
        texts = list(ElementTree.fromstring(sheet.svg()).iterfind(".//{*}text"))
        depths = [float(text.get("y")) for text in texts]
        assert any(HOSTILE in text.text for text in texts if text.text)
        assert 0.6 * A4[1] < max(depths) < A4[1] - 20


def test_a_sketched_line_joins_its_stations_in_order_but_not_a_distant_namesake():
    east = np.array([3, 0, 2, 1, 4, 90]) / 100
    (line,) = sketched_rails(np.column_stack([east, 0 * east]), [np.ones(6, bool)])
    assert sorted(x for x, _ in line.coords) == [0, 0.01, 0.02, 0.03, 0.04]
    assert line.length == pytest.approx(0.04)
