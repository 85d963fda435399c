"""The explorer's numbers and maps, against the algorithms' own outputs and against mgwr."""

import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from qgis.core import QgsExpressionContextUtils, QgsRenderContext, QgsVectorLayer

from stationlens.core.symbology import BLUES, GREY, NO_DATA, REDS
from stationlens.tests.support import make_layer, numbers, run, values
from stationlens.ui.explorer.panel import Explorer
from stationlens.ui.explorer.station import weights_at


@pytest.fixture
def layer(project, study):
    return project.addMapLayer(QgsVectorLayer(f"{study}|layername=y_mgwr", "y: MGWR"))


@pytest.fixture
def explorer(project, iface, keep):
    return keep(Explorer(iface))


def pick(box, value):
    box.setCurrentIndex(box.findData(value))
    box.activated.emit(box.currentIndex())


def colours(layer):
    """As QGIS draws each row."""
    drawn, context = layer.renderer().clone(), QgsRenderContext()
    context.expressionContext().appendScope(QgsExpressionContextUtils.layerScope(layer))
    drawn.startRender(context, layer.fields())
    found = []
    for feature in layer.getFeatures():
        context.expressionContext().setFeature(feature)
        (symbol,) = drawn.symbolsForFeature(feature, context)
        found.append(symbol.color().name())
    drawn.stopRender(context)
    return np.array(found)


@pytest.mark.parametrize("rule", range(4))
def test_the_map_is_masked_as_the_algorithm_would_mask_it(layer, explorer, rule):
    explorer.open()
    pick(explorer.choices.models, "MGWR")
    explorer.choices.rules.setCurrentIndex(rule)
    counts = set()
    for place, alpha in ((0, 0.001), (9, 0.2)):
        explorer.choices.level.setValue(place)
        masked = run("masksignificance", INPUT=layer, CORRECTION=rule, ALPHA=alpha)["OUTPUT"]
        for term in ("x", 'z "b"'):
            pick(explorer.choices.maps, f"beta_{term}")
            expected, drawn = numbers(masked, f"sig_{term}"), colours(layer)
            assert (np.isin(drawn, REDS) == (expected > 0)).all()
            assert (np.isin(drawn, BLUES) == (expected < 0)).all()
            assert drawn[0] == NO_DATA and ((drawn == GREY) == np.isnan(expected))[1:].all()
            assert f"at {np.isfinite(expected).sum()} of 99" in explorer.summary.text()
        counts.add(np.isfinite(numbers(masked, "sig_x")).sum())
    assert len(counts) == 2


def test_a_filter_does_not_change_the_mask(project, study, explorer, tmp_path, capfd):
    # Filtering makes QGIS change the file's journal, so the other tests' file is left alone.
    layer = project.addMapLayer(QgsVectorLayer(f"{shutil.copy(study, tmp_path)}|layername=y_mgwr"))
    project.addMapLayer(QgsVectorLayer(layer.source().replace("y_mgwr", "y_ols")))
    explorer.open()
    pick(explorer.choices.models, "MGWR")
    whole = dict(zip(values(layer, "name"), colours(layer), strict=True))
    layer.setSubsetString("x > 0")
    explorer.open()
    assert list(colours(layer)) == [whole[name] for name in values(layer, "name")]
    capfd.readouterr()
    pick(explorer.choices.models, "OLS")
    explorer.open()
    assert "unable to open" not in capfd.readouterr().err


def test_a_stations_intervals_and_neighbours(layer, explorer, study):
    import statsmodels.api as sm
    from mgwr.kernels import Kernel

    explorer.open()
    pick(explorer.choices.models, "MGWR")
    pick(explorer.choices.maps, "beta_x")
    pick(explorer.stations, 57)
    effect = next(effect for effect in explorer.chart.effects if effect.term == "x")
    beta, se = numbers(layer, "beta_x")[57], numbers(layer, "se_x")[57]
    table = np.column_stack([numbers(layer, name) for name in ("y", "x", 'z "b"')])[1:]
    per_unit = table[:, 0].std() / table[:, 1].std()
    assert effect.step == "1 more"
    assert (effect.local.low, effect.local.high) == pytest.approx(
        per_unit * (beta + np.array([-1, 1]) * 1.98447 * se), rel=1e-4
    )
    explorer.choices.view.model.findings.clear()
    pick(explorer.stations, 57)
    citywide = next(effect.citywide for effect in explorer.chart.effects if effect.term == "x")
    interval = sm.OLS(table[:, 0], sm.add_constant(table[:, 1:])).fit().conf_int()[1]
    assert (citywide.low, citywide.high) == pytest.approx(interval)

    view = explorer.choices.view
    about = view.model.terms["x"]
    xy = np.array([[*feature.geometry().asPoint()] for feature in layer.getFeatures()])[1:]
    expected = Kernel(56, xy, about["bandwidth"], fixed=False, function="bisquare").kernel
    found = weights_at(57, explorer.choices.masked, about, view.rows)
    assert found == pytest.approx([0, *expected], abs=1e-9)
    assert f"draws on {about['bandwidth']:.0f} stations" in explorer.about_station.text()

    pick(explorer.stations, 0)
    assert "left out" in explorer.riders.text() and explorer.chart.isHidden()


def test_another_model_is_added_and_shown_in_place_of_the_first(project, layer, explorer):
    explorer.open()
    pick(explorer.choices.models, "OLS")
    assert [shown.name() for shown in project.layerTreeRoot().checkedLayers()] == ["y: OLS"]
    assert (
        explorer.choices.maps.currentText() == "Residuals"
        and not explorer.buttons.export.isEnabled()
    )
    pick(explorer.choices.models, "MGWR")
    assert project.layerTreeRoot().checkedLayers() == [layer]
    assert explorer.choices.maps.currentText() == "x"


def test_it_opens_on_a_finding_that_varies_in_the_reports_words_and_units(layer, explorer, study):
    explorer.open()
    table = f"{study}|layername=findings"
    assert explorer.choices.state()["model"] == "SVC"
    said = dict(zip(values(table, "term"), values(table, "sentence"), strict=True))
    assert explorer.summary.text().startswith(said["x"])
    pick(explorer.stations, 57)
    shown = explorer.choices.draw()
    for effect, term, citywide in zip(
        explorer.chart.effects, values(table, "term"), values(table, "effect"), strict=True
    ):
        assert effect.citywide.estimate == pytest.approx(citywide)
        assert effect.local.estimate == pytest.approx(numbers(shown, f"effect_{term}")[57])


def test_only_an_effect_that_is_shown_to_vary_gets_several_shades(layer, explorer):
    explorer.open()
    shades = {}
    for term in ("x", 'z "b"'):
        explorer.choices.show_term(term)
        shades[term] = set(colours(explorer.choices.draw())) - {GREY, NO_DATA}
    assert len(shades["x"]) > 1 and len(shades['z "b"']) == 1


def test_a_lone_layer_of_another_program_is_explored_as_far_as_it_can_be(project, explorer):
    explorer.open()
    assert "no study" in explorer.summary.text()
    t = np.linspace(-6, 6, 30)
    layer = make_layer([(10 + i / 100, 50) for i in range(30)], beta_a=t / 10, t_a=t)
    project.addMapLayer(layer)
    explorer.open()
    pick(explorer.choices.rules, "none")
    assert ((colours(layer) == GREY) == (abs(t) < 2.045)).all()
    pick(explorer.stations, 3)
    assert explorer.chart.effects[0].citywide is None
    pick(explorer.choices.rules, "da_silva")
    assert "effective number of parameters" in explorer.summary.text()


def test_a_station_shows_its_riders_beside_those_expected_without_it(project, explorer, tmp_path):
    import statsmodels.api as sm

    rng = np.random.default_rng(5)
    people = rng.lognormal(8, 1, 40)
    riders = np.round(3 * people**0.7 * rng.lognormal(0, 0.2, 40))
    stations = make_layer(rng.uniform(10, 10.1, (40, 2)), riders=riders, people=people)
    options = {"DEPENDENT": "riders", "EXPLANATORY": "people", "MODELS": [0]}
    best = run("comparemodels", INPUT=stations, OUTPUT=str(tmp_path / "s.gpkg"), **options)
    project.addMapLayer(QgsVectorLayer(best["BEST_LAYER"]))
    explorer.open()
    pick(explorer.stations, 0)
    others = sm.OLS(np.log(riders[1:]), sm.add_constant(np.log(people[1:]))).fit()
    expected = float(f"{np.exp(others.predict([1, np.log(people[0])])[0]):.3g}")
    assert f"riders: {riders[0]:,.0f}\n" in explorer.riders.text()
    assert f"other stations: {expected:,.0f} (" in explorer.riders.text()


def test_a_newer_study_still_shows_its_maps_and_says_why_they_are_bare(
    project, study, explorer, tmp_path
):
    path = shutil.copy(study, tmp_path)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE study_record SET value = '9' WHERE key = 'format'")
    project.addMapLayer(QgsVectorLayer(f"{path}|layername=y_mgwr"))
    explorer.open()
    assert "newer StationLens" in explorer.summary.text()
    assert "Significant at" in explorer.summary.text()
